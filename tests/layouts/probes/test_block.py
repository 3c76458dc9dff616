"""How a block's numbers are judged. numpy stands in for the card."""

import numpy as np
import pytest
from support.kernels import check
from support.programs import program

import tilescope as ts
from tilescope.layouts.analysis.check.stored import report_json
from tilescope.layouts.probes import block_plan
from tilescope.layouts.probes.backends.base import Unavailable
from tilescope.layouts.probes.judging import conclude
from tilescope.layouts.probes.probe import Dump
from tilescope.layouts.probes.report import FAILED, PASSED, Card

H100 = Card("NVIDIA H100", "sm_90", "")
FP8_PRODUCT = """
__global__ void product(const long* a, const long* b, float* c) {
  using Sums = float __attribute__((ext_vector_type(4)));
  const int lane = threadIdx.x, own = lane % 16 * 4 + lane / 16;
  const Sums d = __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(a[own], b[own], Sums{}, 0, 0, 0);
  for (int i = 0; i < 4; ++i) c[(lane / 16 * 4 + i) * 16 + lane % 16] = d[i];
}
"""


@pytest.fixture(autouse=True)
def no_assembler(monkeypatch):
    monkeypatch.setattr(block_plan, "machine_code", lambda *_: None)


def judged(name, card_does):
    probe = block_plan.confirmation(check(name), H100, 0).job.probes[0]
    sent = probe.block_launch(np.random.default_rng(0)).sent
    received = sent.copy()
    arrays = (
        received.view(np.uint8)[start : start + tensor.bytes].view(f"f{tensor.size}").reshape(tensor.shape)
        for tensor, start in probe.tensors
    )
    card_does(*arrays)
    return conclude(probe, [Dump(sent, received)]).status


def multiplies(a, b, c):
    c[:] = a.astype("f4") @ b.astype("f4")


def misplaces_two(a, b, c):
    multiplies(a, b, c)
    c[[3, 4]] = c[[4, 3]]


def overwrites_an_input(a, b, c):
    multiplies(a, b, c)
    a[0, 0] = 9


@pytest.mark.parametrize(
    ("name", "card_does", "status"),
    [
        ("hgemm_xor", multiplies, PASSED),
        ("hgemm_xor", misplaces_two, FAILED),
        ("hgemm_xor", overwrites_an_input, FAILED),
        ("hgemm_no_trans", multiplies, FAILED),
        ("hgemm_no_trans", misplaces_two, PASSED),
        ("transpose_half", lambda a, b: np.copyto(b, a.T), PASSED),
        ("transpose_half", lambda a, b: np.copyto(b, a), FAILED),
    ],
)
def test_the_cards_numbers_must_agree_with_the_trace(name, card_does, status):
    assert judged(name, card_does) == status


@pytest.mark.compiler
@pytest.mark.parametrize(("arch", "bias"), [("gfx942", 8), ("gfx950", 7)])
def test_fp8_is_coded_as_the_card_reads_it(arch, bias, monkeypatch):
    """CDNA3's E4M3 is FNUZ, whose exponent has a bias of 8. CDNA4's is OCP's, with a bias of 7."""
    program("clang-22", "hipcc")
    monkeypatch.setattr(block_plan, "code_object", lambda *_: b"")
    kernel = ts.check(FP8_PRODUCT, arch=arch, block=64, args=["16x32 e4m3", "16x32 e4m3", "16x16 f32"])
    probe = block_plan.confirmation(kernel, Card("Instinct", arch, ""), 0).job.probes[0]
    sent = probe.block_launch(np.random.default_rng(0)).sent
    received = sent.copy()
    a, b, c = (received.view(np.uint8)[start : start + tensor.bytes] for tensor, start in probe.tensors)

    def numbers(codes):
        size = np.ldexp(1 + (codes & 7) / 8, (codes >> 3 & 15).astype(int) - bias)
        return np.where(codes == 0, 0, np.where(codes >> 7, -size, size)).reshape(16, 32)

    c.view("f4")[:] = (numbers(a) @ numbers(b).T).ravel()
    assert (kernel.computes, conclude(probe, [Dump(sent, received)]).status) == ("product", PASSED)


def test_a_block_that_could_harm_the_card_is_only_timed():
    kernel = check("hgemm_xor", args=["64x64 f16", "64x64 f16", "64x64 f32", 128])
    planned = block_plan.confirmation(kernel, H100, 0)
    assert "out of bounds" in planned.left_out
    assert {probe.kind for probe in planned.job.probes} == {"access"}


def test_another_card_or_a_stored_report_cannot_confirm():
    with pytest.raises(Unavailable, match="for sm_90"):
        block_plan.confirmation(check("points"), Card("B200", "sm_100", ""), 0)
    with pytest.raises(ts.LayoutError, match="traced here"):
        block_plan.confirmation(ts.check(report_json(check("points"))), H100, 0)
