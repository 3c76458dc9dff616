"""The judging code, on what an H100 really gave back: as it was, corrupted, and against wrong maps."""

import numpy as np
import pytest
from reference.record_dumps import NAMES
from support.probing import MMA, recorded
from support.sources import encoding

import tilescope as ts
from tilescope.layouts.analysis.banks import Traffic
from tilescope.layouts.core.layout import Layout
from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.probes.clock import AccessClock, RandomClock, rules_of
from tilescope.layouts.probes.judging import conclude
from tilescope.layouts.probes.kernel import (
    Kernel,
    builtin_name,
    found_in,
    initialiser,
    opcode_string,
    register_list,
)
from tilescope.layouts.probes.number_formats import number_format, pack_densely, unpack_densely
from tilescope.layouts.probes.operands import operand_probes
from tilescope.layouts.probes.probe import UNTOUCHED
from tilescope.layouts.probes.suite import suite
from tilescope.layouts.probes.user_probes import feeding_probes, staging_probe

WGMMA = "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16"
HOPPER = find_arch("H100")


@pytest.mark.parametrize("name", NAMES)
def test_the_recorded_dumps_pass_and_reject_wrong_maps(name):
    result = conclude(*recorded(name))
    assert result.status == "passed", result.summary
    assert result.wrong_maps_rejected >= 1


def test_every_kind_of_probe_of_the_h100_is_recorded():
    assert {recorded(name)[0].kind for name in NAMES} == {probe.kind for probe in suite(HOPPER, 0)}


def rolled(words):
    return np.roll(words, 1, axis=-1) if words.ndim < 3 else np.roll(words, 1, axis=1)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("corrupt", [rolled, np.zeros_like, lambda words: np.full_like(words, UNTOUCHED)])
def test_a_corrupted_dump_fails(name, corrupt):
    probe, dumps = recorded(name)
    for which in {0, len(dumps) - 1}:
        spoiled = [
            dump._replace(received=corrupt(dump.received)) if n == which else dump
            for n, dump in enumerate(dumps)
        ]
        result = conclude(probe, spoiled)
        assert (result.status, result.maps) == ("failed", ())


def test_one_flipped_bit_is_found_and_placed():
    probe, (dump,) = recorded(MMA)
    received = dump.received.copy()
    received[40, 13, 2] ^= 1
    mismatch = conclude(probe, [dump._replace(received=received)]).mismatch
    assert np.argwhere(np.array(mismatch.drawn) != mismatch.observed).tolist() == [[13, 2]]


def test_the_map_that_is_read_is_the_one_in_the_ptx_manual():
    probe, dumps = recorded("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16")
    lane, value = np.ogrid[:32, :4]
    manual = value // 2 * 64 + (2 * (lane % 4) + value % 2) * 8 + lane // 4
    assert (probe.read(dumps)["D"] == manual).all()


def test_tma_rejects_a_swizzle_of_offsets_where_the_card_swizzles_addresses():
    probe, dumps = recorded("tma swizzle=128")
    drawn = probe.drawn()
    wrong = drawn["a 16x64 u16 box at byte 128"].copy()
    wrong[1:17] = drawn["a 16x64 u16 box at byte 0"][:16]
    assert not probe.judge(dumps)(drawn | {"a 16x64 u16 box at byte 128": wrong}).passed


def test_the_clock_rejects_the_textbook_rule_which_has_no_pairing():
    probe, dumps = recorded("banks of ld.shared.b128")
    textbook = probe.rule._replace(paired_phases=())
    addresses = dumps[0].sent[: dumps[0].received.shape[1], :32].view(np.int32).astype(np.int64)
    finding = probe.judge(dumps)(
        {"cycles": np.array([Traffic(textbook, one[None]).cycles for one in addresses])}
    )
    assert not finding.passed
    assert "missed the prediction" in finding.summary


def test_a_clock_that_another_process_disturbed_gives_no_verdict_on_the_rule():
    probe, (dump,) = recorded("banks of ld.shared.b128")

    def status(*delays):
        received = dump.received.copy()
        received[:, 20] += np.array(delays, np.uint32) * 32 * 1024  # Cycles for each access of each warp.
        return conclude(probe, [dump._replace(received=received)]).status

    assert [status(0, 9, 5), status(3, 9, 5), status(3, 3, 3)] == ["passed", "error", "failed"]


def test_a_probe_that_accepts_a_wrong_map_does_not_pass(monkeypatch):
    probe, dumps = recorded(MMA)
    monkeypatch.setattr(type(probe), "wrong", lambda self, drawn: [drawn])
    assert conclude(probe, dumps).status == "error"


def test_each_run_has_over_a_thousand_fresh_and_different_patterns():
    def patterns(seed):
        clocks = [RandomClock(rule, seed) for rule in rules_of(HOPPER)]
        return {(clock.name, row.tobytes()) for clock in clocks for row in clock.patterns()[0]}

    first, second = patterns(1), patterns(2)
    assert len(first - second) >= 1000


def test_moving_a_large_tile_into_shared_memory_keeps_every_count():
    random = np.random.default_rng(0)
    for rule in (rule for arch in (HOPPER, find_arch("gfx950")) for rule in rules_of(arch)):
        addresses = RandomClock(rule, 0).patterns()[0]
        far = np.where(addresses < 0, -1, addresses + addresses // 256 * 2**20 + 256 * random.integers(99))
        moved, counts = AccessClock(rule, "", far).patterns()
        assert moved.max() < 2**14
        assert Traffic(rule, moved).costs.sum(axis=1) @ counts == Traffic(rule, far).wavefronts


def changed(operand, change, instruction=MMA):
    """The instruction's own map, with its coordinates changed."""
    own = ts.parse(instruction, operand=operand)
    coords = np.stack(change(*np.moveaxis(own.coords, -1, 0)), axis=-1)
    return Layout.from_table(coords, shape=coords.max(axis=(0, 1)) + 1, lanes=32, dims=("x", "y"))


def fed(instruction=MMA, **layouts):
    base, dumps = recorded(instruction)
    (probe,) = operand_probes(base, layouts, "mine")
    return conclude(probe, dumps)


@pytest.mark.parametrize(
    ("operand", "change", "causes"),
    [
        ("A", lambda m, k: (k, m), ["Transposed"]),
        ("A", lambda m, k: (m ^ 1, k), ["Rows are permuted"]),
        ("A", lambda m, k: (m, k ^ 2), ["The k order differs"]),
        ("A", lambda m, k: (15 - m, k ^ 2), ["Rows are permuted", "The k order differs"]),
        ("A", lambda m, k: (k ^ 2, m), ["Transposed", "The k order differs"]),
        ("B", lambda k, n: (k ^ 8, n), ["The k order differs"]),
        ("D", lambda m, n: (m, 7 - n), ["Columns are permuted"]),
        ("A", lambda m, k: (m ^ k % 2 * 8, k), ["Each thread holds the right elements"]),
        ("A", lambda m, k: (m ^ k % 2, k), ["Each thread is right but for m"]),
        ("A", lambda m, k: (m ^ k % 2, k ^ m // 2 % 2 * 2), []),
    ],
)
def test_a_wrong_operand_is_rejected_and_its_cause_named(operand, change, causes):
    result = fed(**{operand: changed(operand, change)})
    assert result.status == "failed"
    assert len(result.mismatch.causes) == len(causes)
    assert all(named.startswith(cause) for named, cause in zip(result.mismatch.causes, causes, strict=True))
    assert np.array_equal(result.mismatch.layouts()[1].coords, ts.parse(MMA, operand=operand).coords)


def test_one_k_order_in_both_operands_passes_but_not_where_b_is_in_shared_memory():
    result = fed(A=changed("A", lambda m, k: (m, k ^ 6)), B=changed("B", lambda k, n: (k ^ 6, n)))
    assert (result.status, result.maps) == ("passed", ())
    assert "not the manual's" in result.summary
    assert fed(WGMMA, A=changed("A", lambda m, k: (m, k ^ 6), WGMMA)).status == "failed"


def test_a_layout_that_holds_an_element_twice_is_rejected():
    assert fed(A=changed("A", lambda m, k: (m, np.where(k == 3, 2, k)))).status == "failed"


def test_b_as_n_by_k_is_turned_and_says_so():
    result = fed(B=changed("B", lambda k, n: (n, k)))
    assert result.status == "passed"
    assert "read as (n, k)" in result.summary


def test_a_block_of_several_warps_and_repeats_is_cut_into_fragments():
    mma = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 2], instrShape = [16, 8]}>"
    result = fed(D=ts.parse(mma, shape=(64, 32)))
    assert result.status == "passed"
    assert "16 fragments" in result.summary


def dot_operand(index, width, shape):
    mma = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 2], instrShape = [16, 8]}>"
    return ts.parse(f"#ttg.dot_op<{{opIdx = {index}, parent = {mma}, kWidth = {width}}}>", shape=shape)


def test_tritons_operands_pass_and_those_that_it_reorders_get_no_verdict():
    assert fed(A=dot_operand(0, 2, (32, 64)), B=dot_operand(1, 2, (32, 16))).status == "passed"
    with pytest.raises(ts.LayoutError, match="only kWidth = 2"):
        fed(A=dot_operand(0, 4, (32, 32)))


def repeated(operand, shape, *changes):
    """One fragment for each change, one after another in the registers."""
    coords = np.concatenate([changed(operand, change).coords for change in changes], axis=1)
    return Layout.from_table(coords, shape=shape, lanes=32, dims=("x", "y"))


@pytest.mark.parametrize(
    ("columns", "words"),
    [((0, 8), None), ((0, 0), "only 128 of the 256 elements"), ((0, 4, 8), "overlap in part")],
)
def test_fragments_that_are_each_right_must_also_tile(columns, words):
    result = fed(D=repeated("D", (16, 16), *(lambda m, n, first=first: (m, n + first) for first in columns)))
    assert result.status == ("failed" if words else "passed")
    assert (words or "2 fragments") in result.summary


def test_each_instruction_must_get_the_same_k_of_a_and_b():
    a = repeated("A", (16, 32), lambda m, k: (m, 2 * k), lambda m, k: (m, 2 * k + 1))
    alike = repeated("B", (32, 8), lambda k, n: (2 * k, n), lambda k, n: (2 * k + 1, n))
    in_halves = repeated("B", (32, 8), lambda k, n: (k, n), lambda k, n: (k + 16, n))
    assert fed(A=a, B=alike).status == "passed"
    result = fed(A=a, B=in_halves)
    assert result.status == "failed"
    assert "a fragment of A holds k = 0, 2, 4" in result.summary


@pytest.mark.parametrize(
    ("arch", "instruction", "text", "shape"),
    [  # CuTe's SM80_8x8_Row, and the B of CK's WarpGemmAttributeMfmaImplF16F16F32M16N16K16.
        ("sm_90", "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", "((_4,_8),_2):((_16,_1),_8)", (8, 8)),
        (
            "gfx942",
            "v_mfma_f32_16x16x16_f16",
            encoding([], [[16], [4, 4]], [[2, 1]], [[0, 0]], [2], [1]),
            None,
        ),
    ],
)
def test_a_square_b_of_cute_or_ck_is_n_by_k(arch, instruction, text, shape):
    layout, own = ts.parse(text, shape=shape, arch=arch), ts.parse(instruction, operand="B", arch=arch)
    for given in (layout, layout.transposed()):
        (probe,) = feeding_probes(find_arch(arch), instruction, {"B": given})
        assert np.array_equal(probe.given["B"], own.elements())
        assert "of B were read as" in probe.remark


@pytest.mark.parametrize(
    ("arch", "instruction"),
    [
        ("sm_90", "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32"),
        ("gfx942", "v_smfmac_f32_16x16x32_f16"),
        ("gfx942", "v_mfma_f32_4x4x4_16b_f16"),
        ("gfx1100", "v_wmma_f32_16x16x16_f16"),
    ],
)
def test_an_instructions_own_a_and_b_fit_together(arch, instruction):
    layouts = {role: ts.parse(instruction, operand=role, arch=arch) for role in "AB"}
    (probe,) = feeding_probes(find_arch(arch), instruction, layouts)
    assert (probe.misfit, probe.remark) == ("", "")


@pytest.mark.parametrize(
    ("instruction", "operand", "text", "words"),
    [
        (MMA, "A", "v_mfma_f32_16x16x16_f16", "64 to a warp"),
        (MMA, "A", MMA, "no whole number"),
        (MMA, "sfa", MMA, "no operand"),
        (WGMMA, "B", MMA, "never in registers"),
        ("ldmatrix.sync.aligned.m8n8.x4.shared.b16", "D", MMA, "not a product"),
        ("v_mfma_f32_16x16x16_f16", "D", MMA, "sm_90 has no"),
    ],
)
def test_what_cannot_be_fed_is_refused(instruction, operand, text, words):
    with pytest.raises(ts.LayoutError, match=words):
        feeding_probes(HOPPER, instruction, {operand: ts.parse(text)})


def test_a_memory_smaller_than_the_layout_is_refused():
    with pytest.raises(ts.LayoutError, match="does not fit"):
        staging_probe(HOPPER, ts.parse(MMA), ts.parse_memory("row_major", shape=(8, 8)))


@pytest.mark.parametrize(
    ("dtype", "options", "minus_three"),
    [  # From IEEE 754, the OCP formats, AMD's FNUZ and the PTX manual's packing of e2m1.
        ("f64", {}, 0xC008000000000000),
        ("tf32", {}, 0xC0400000),
        ("bf16", {}, 0xC040),
        ("f16", {}, 0xC200),
        ("e4m3", {}, 0xC4),
        ("e5m2", {}, 0xC2),
        ("e4m3", {"generation": "cdna3"}, 0xCC),
        ("e5m2", {"generation": "cdna3"}, 0xC6),
        ("e3m2", {}, 0b110010),
        ("e2m3", {}, 0b110100),
        ("e2m1", {}, 0b1101),
        ("e2m1", {"slot_bits": 8}, 0b110100),
        ("s4", {}, 0xD),
    ],
)
def test_numbers_have_their_formats_bits(dtype, options, minus_three):
    coding, numbers = number_format(dtype, **options), np.arange(-3, 4)
    assert int(coding.encode(-3)) == minus_three
    assert (coding.decode(coding.encode(numbers)) == numbers).all()


def test_six_bit_values_straddle_registers():
    codes = np.arange(32, 64)
    words = pack_densely(codes, 6)
    assert int.from_bytes(words.tobytes(), "little") == sum(
        int(code) << 6 * n for n, code in enumerate(codes)
    )
    assert (unpack_densely(words, 6) == codes).all()


@pytest.mark.parametrize(
    ("make", "given"),
    [
        *((lambda setting: Kernel.of("mma.cu", "", SETTING=setting), odd) for odd in ("1", 1.5, 2**31, None)),
        (opcode_string, 'mma"); evil("'),
        (opcode_string, "mma\n"),
        (builtin_name, "__builtin_trap"),
        (builtin_name, "__builtin_amdgcn_x()"),
        (initialiser, [["1"]]),
        (lambda first: register_list(first, 1), "0"),
    ],
)
def test_only_numbers_and_opcodes_reach_kernel_source(make, given):
    with pytest.raises((TypeError, ValueError)):
        make(given)


def test_an_instruction_counts_only_in_its_own_kernel():
    kernels = [Kernel.of("mma.hip", name) for name in ("v_mfma_f32_4x4x2bf16", "v_mfma_f32_4x4x4bf16")]
    assembly = "probe_0: ; @probe_0\n v_mfma_f32_4x4x2bf16 a[0:3]\n v_mfma_f32_4x4x4bf16 a\nprobe_1:\n v_mfma_f32_4x4x4bf16_1k a"
    assert found_in(assembly, kernels) == [True, False]
