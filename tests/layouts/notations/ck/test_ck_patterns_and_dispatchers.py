"""What CK's develop branch has beyond CK 1.2: wide rows, the unified dispatcher, and gfx1250."""

import re

import numpy as np
import pytest
from reference.digest_tables import cases, digest
from support.sources import holding, refusal

import tilescope as ts
from tilescope.layouts.core.errors import MissingOption

UNEQUAL = "WarpGemmDispatcher<half_t, half_t, float, 32, 32, 16, false, false, false, Double, Single"


def qualified(text):
    return re.sub(r"\b(?=Default|Single|Double|Quad|Octa|Packed)", "WGAttrNumAccessEnum::", text)


def k_of_lane(text, operand, lane, **options):
    return ts.parse(qualified(text), operand=operand, **options).coords[lane, :, 1].tolist()


@pytest.mark.parametrize(("text", "target", "encoding"), cases("ck/develop-patterns"))
def test_a_row_wider_than_a_warp_reads(text, target, encoding):
    layout = ts.parse(text, arch=target)
    assert layout.to("ck") == ts.parse(encoding, arch=target).to("ck") and not layout.warnings


def test_a_row_must_be_whole_reads_of_a_warp():
    text = "tile_distribution_encoding_pattern_2d<256, 16, 384, 4, thread_raked>"
    assert "a multiple of the 256 columns" in refusal(text).problem


@pytest.mark.parametrize("case", cases("ck/develop-warp-gemms"), ids=lambda case: f"{case[1]}-{case[0]}")
def test_the_dispatcher_gives_cks_tables(case):
    text, target, *due = case
    layouts = [ts.parse(qualified(text), arch=target, operand=operand) for operand in "ABC"]
    assert [digest(layout.coords) for layout in layouts] == due


def test_gfx1250_gets_a_wmma_of_32_lanes():
    text = "WarpGemmDispatcher<half_t, half_t, float, 16, 16, 32, false>"
    for operand in "AC":
        layout, due = (
            ts.parse(t, arch="gfx1250", operand=operand) for t in (text, "v_wmma_f32_16x16x32_f16")
        )
        assert layout.lanes == 32 and np.array_equal(layout.coords, due.coords) and not layout.warnings
        assert "issues v_wmma_f32_16x16x32_f16 once" in layout.notes[0]


@pytest.mark.parametrize("target", ["gfx950", "gfx1250"])
def test_mixed_widths_follow_the_instruction(target):
    text = "WarpGemmDispatcher<fp8_t, pk_fp4_t, float, 16, 16, 128, false>"
    name = f"v_{'mfma' if target == 'gfx950' else 'wmma'}_f32_16x16x128_f8f6f4"
    a, b = (ts.parse(text, arch=target, operand=operand) for operand in "AB")
    assert np.array_equal(a.coords, ts.parse(name, operand="A", modifiers={"format": "fp8"}).coords)
    assert np.array_equal(
        b.coords[..., ::-1], ts.parse(name, operand="B", modifiers={"format": "fp4"}).coords
    )


def test_unequal_accesses_are_packed_on_request_or_by_the_table():
    assert k_of_lane(f"{UNEQUAL}>", "A", 32) == [4, 5, 6, 7, 12, 13, 14, 15]
    assert "different values of k" in ts.parse(qualified(f"{UNEQUAL}>")).warnings[0]
    table = {"define": {"USE_NEW_UNIFIED_FRAMEWORK": 0}}
    for text, options in ((f"{UNEQUAL}, false, true>", {}), (f"{UNEQUAL}>", table)):
        for operand in "AB":
            assert k_of_lane(text, operand, 32, **options) == list(range(8, 16))
        assert not ts.parse(qualified(text), **options).warnings


def test_a_policy_may_choose_a_packed_access():
    text = """constexpr auto reads = Narrow ? PackedDouble : Default;
    using WG = WarpGemmDispatcher<fp8_t, pk_fp4_t, float, 16, 16, 128, false, false, false, reads, reads>;"""
    due = [*range(16, 32), *range(48, 64), *range(80, 96), *range(112, 128)]
    assert k_of_lane(text, "A", 16, arch="gfx1250", define={"Narrow": True}, pick="WG") == due
    sizes = f"{text}\nusing E = {holding('WG::kBKPack / WG::kAKPack')};"
    assert ts.parse(qualified(sizes), arch="gfx1250", define={"Narrow": False}).values == 2


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("WarpGemmWmma_f32_16x16x32_f16_f16", ("gfx1250",)),
        ("WarpGemmWmma_f32_16x16x16_f16_f16", ("gfx1100", "gfx1200")),
        ("WarpGemmDispatcher<fp8_t, fp8_t, float, 16, 16, 16, false>", ("gfx1200",)),
        ("WarpGemmDispatcher<fp8_t, fp8_t, half_t, 16, 16, 64, false>", ("gfx1250",)),
        ("WarpGemmDispatcher<fp8_t, pk_fp4_t, float, 16, 16, 128, false>", ("gfx950",)),
        ("WmmaSelector<half_t, half_t, float, 16, 16>", ("gfx1100", "gfx1200", "gfx1250")),
    ],
)
def test_the_target_is_asked_for_when_the_default_has_no_answer(text, targets):
    error = refusal(text)
    assert isinstance(error, MissingOption) and " or ".join(targets) in error.problem


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("WarpGemmMfmaF16F16F32M32N32K8", "gfx1250"),
        ("WarpGemmMfmaF16F16F32M32N32K8", "gfx1100"),
        ("WarpGemmDispatcher<half_t, half_t, float, 32, 32, 8, false>", "gfx1200"),
        ("WarpGemmDispatcher<half_t, half_t, float, 16, 16, 16, false>", "gfx1250"),
        ("WarpGemmDispatcher<int8_t, int8_t, int32_t, 16, 16, 16, false>", "gfx942"),
        ("WarpGemmWmma_f32_16x16x16_f16_f16", "gfx942"),
        ("WarpGemmWmma_f32_16x16x16_f8_f8", "gfx1100"),
        ("WarpGemmWmma_f32_16x16x32_f16_f16", "gfx1200"),
        ("MfmaSelector<half_t, 32, 32>", "gfx1250"),
        ("MfmaSelector<f8_t, 16, 16, f8_t, false, false, half_t>", "gfx950"),
    ],
)
def test_another_targets_map_is_never_drawn(text, target):
    assert re.search(f"{target} has no|on {target}, .* no entry", refusal(text, arch=target).problem)


# Read from xdlops_gemm.hpp at commit 120ecdc of rocm-libraries, and wmma_gemm.hpp at 48ee9c1.
@pytest.mark.parametrize(
    ("text", "target", "entry", "k_per_blk"),
    [
        ("MfmaSelector<tf32_t, 32, 32>", "gfx950", "mfma_f32_32x32x16xf32", 8),
        ("MfmaSelector<tf32_t, 16, 16, tf32_t, true>", "gfx950", "mfma_f32_16x16x32xf32", 8),
        ("MfmaSelector<float, 32, 32, float, true>", "gfx942", "mfma_f32_32x32x2f32", 1),
        ("MfmaSelector<f8_t, 16, 16, f4_t, false, true>", "gfx950", "mfma_scale_f32_16x16x128f8f6f4", 32),
        ("MfmaSelector<float, 16, 16>", "gfx1250", "wmma_f32_16x16x4_f32_gfx125", 2),
        ("MfmaSelector<half_t, 16, 16>", "gfx1250", "wmma_f32_16x16x32_f16_gfx125", 16),
        ("MfmaSelector<bhalf_t, 16, 16, bhalf_t, true>", "gfx1251", "wmma_f32_16x16x32_bf16_gfx125", 16),
        ("MfmaSelector<int8_t, 16, 16>", "gfx1250", "wmma_i32_16x16x64_iu8_gfx125", 32),
        ("MfmaSelector<f8_t, 16, 16, bf8_t>", "gfx1250", "wmma_f32_16x16x128_f8bf8_gfx125", 64),
        ("MfmaSelector<bf8_t, 16, 16, f8_t, true>", "gfx1250", "wmma_f32_16x16x64_bf8f8_gfx125", 32),
        (
            "MfmaSelector<f8_t, 16, 16, f8_t, true, false, half_t>",
            "gfx1250",
            "wmma_f16_16x16x64_f8f8_gfx125",
            32,
        ),
        (
            "MfmaSelector<f4_t, 16, 16, f8_t, false, true>",
            "gfx1250",
            "wmma_scale_f32_16x16x128_f8f6f4_gfx125",
            64,
        ),
        (
            "MfmaSelector<f4_t, 16, 16, f4_t, false, true, float, 16, e8m0_bexp_t, e8m0_bexp_t>",
            "gfx1250",
            "wmma_scale16_f32_16x16x128_f8f6f4_gfx125",
            64,
        ),
        ("WmmaSelector<float, float, float, 16, 16>", "gfx1250", "wmma_f32_16x16x4_f32_gfx12", 2),
        ("WmmaSelector<half_t, half_t, half_t, 16, 16>", "gfx1250", "wmma_f16_16x16x32_f16_gfx12", 16),
        ("WmmaSelector<f8_t, bf8_t, float, 16, 16>", "gfx1250", "wmma_f32_16x16x64_f8bf8_gfx12", 32),
        ("WmmaSelector<int8_t, int8_t, int, 16, 16>", "gfx1200", "wmma_i32_16x16x16_iu8_gfx12", 8),
    ],
)
def test_selectors_have_the_newer_entries(text, target, entry, k_per_blk):
    layout = ts.parse(text, arch=target, operand="A")
    assert layout.notes[0].startswith(f"CK selects {entry},") and layout.values == k_per_blk
    member = f"{text}::selected_{text[:4].lower()}.k_per_blk"
    assert ts.parse(holding(member), arch=target).values == k_per_blk


@pytest.mark.parametrize(
    "text",
    [
        "tile_distribution_encoding_pattern_2d<256, 16, 512, 4, thread_raked>",
        "WarpGemmDispatcher<half_t, half_t, float, 16, 16, 32, false>",
        "MfmaSelector<half_t, 32, 32>",
    ],
)
def test_a_built_in_answer_names_cks_version_and_the_target(text):
    notes = " ".join(ts.parse(text).notes)
    assert "develop branch (rocm-libraries 0149199)" in notes and "this is for gfx942" in notes


@pytest.mark.parametrize(
    ("target", "values"), [("gfx1250", 4), ("gfx1251", 4), ("gfx1200", 2), ("gfx942", 1)]
)
def test_cks_macros_for_groups_of_targets(target, values):
    text = "#if defined(__gfx125__)\n#define N 4\n#elif defined(__gfx120__)\n#define N 2\n#else\n#define N 1\n#endif\n"
    assert ts.parse(text + holding("N"), arch=target).values == values
