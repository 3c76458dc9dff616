"""gfx1250's WMMA, against Triton, Composable Kernel's traits and clang."""

import subprocess

import numpy as np
import pytest
from reference.digest_tables import cases
from support.programs import program
from support.sources import refusal

import tilescope as ts
from tilescope.layouts.hardware.instructions.catalogue import search

MIXED = "v_wmma_f32_16x16x128_f8f6f4"


def table(registers, lanes):
    """[lane, value, dim], from bases that combine by XOR."""

    def spanned(bases):
        points = np.zeros((1, 2), int)
        for basis in bases:
            points = np.concatenate([points, points ^ basis])
        return points

    return spanned(lanes)[:, None] ^ spanned(registers)[None]


def test_the_encoding_of_32_rows_has_tritons_bases():
    for case in cases("triton/wmma"):
        registers, *threads = case["bases"]
        expected = table(registers, [basis for part in threads for basis in part])
        assert np.array_equal(ts.parse(case["gluon"], shape=case["shape"]).coords, expected), case["gluon"]


def test_only_version_3_has_32_rows():
    text = "#ttg.amd_wmma<{version = 2, isTranspose = false, ctaLayout = {}, instrShape = [32, 16, 128]}>"
    assert "version 3" in refusal(text, shape=(32, 16)).problem


def test_mixed_operands_and_scales_are_where_triton_puts_them():
    for case in cases("triton/gfx1250"):
        operand, expected = case["operand"], table(*case["bases"][:2])
        opcode = "wmma_scale16" if case.get("block") == 16 else "wmma_scale"
        name = f"v_{opcode}_f32_{case['m']}x16x128_{'f4' if case['m'] == 32 else 'f8f6f4'}"
        modifiers = {"format": case["format"]} if case["m"] == 16 else {}
        coords = ts.parse(name, operand=operand, modifiers=modifiers).coords
        if operand in ("A", "B") and case["format"] == "fp4":
            byte = np.array([1, 2] if operand == "A" else [2, 1])
            assert np.array_equal(coords[:, ::2] // byte, coords[:, 1::2] // byte)
            coords = coords[:, ::2] // byte
        if operand == "sfb":
            coords = coords[..., ::-1]  # Triton has n first.
        if operand == "sfb" or (operand, case["m"]) == ("sfa", 16):  # Triton fills both halves of the wave.
            upper = ts.parse(name, operand=operand, modifiers={f"matrix_{operand[-1]}_scale": 1}).coords
            assert (coords[16:] < 0).all() and (upper[:16] < 0).all()
            coords = np.maximum(coords, upper[..., ::-1] if operand == "sfb" else upper)
        assert np.array_equal(coords, expected), (name, operand)


@pytest.mark.parametrize(
    ("name", "modifiers", "run"),
    [
        ("v_wmma_i32_16x16x64_iu8", {}, 8),
        ("v_wmma_f16_16x16x64_fp8_bf8", {}, 8),
        ("v_wmma_f32_16x16x128_bf8_bf8", {}, 8),
        (MIXED, {"format": "bf8"}, 16),
        (MIXED, {"format": "fp4"}, 32),
    ],
)
def test_k_is_split_as_in_cks_traits(name, modifiers, run):
    """CK cuts k into (kK0PerLane, 2 sets of lanes, kK1PerLane), and `run` is the last of those."""
    a, b = (ts.parse(name, operand=operand, modifiers=modifiers).coords for operand in "AB")
    ks = np.arange(2 * a.shape[1]).reshape(-1, 2, run)
    for lane in range(32):
        assert a[lane].tolist() == [[lane % 16, k] for k in ks[:, lane // 16].ravel()]
    assert np.array_equal(a, b[..., ::-1])


CALLS = [
    "c[t] = __builtin_amdgcn_wmma_f32_16x16x128_f8f6f4(4, a[t], 2, a[t + 1], 0, c[t]);",
    "c[t] = __builtin_amdgcn_wmma_scale_f32_16x16x128_f8f6f4(4, a[t], 1, a[t + 1], 0, c[t], 1, 2, s[t], 0, 1, s[t + 1], true, false);",
    "c[t] = __builtin_amdgcn_wmma_scale16_f32_16x16x128_f8f6f4(0, a[t], 3, a[t + 1], 0, c[t], 0, 0, l[t], 1, 0, l[t + 1], false, true);",
    "d[t] = __builtin_amdgcn_wmma_scale_f32_32x16x128_f4(a[t], b[t], 2, d[t], 0, 2, s[t], 1, 2, s[t + 1], false, false);",
    "b[t] = __builtin_amdgcn_wmma_i32_16x16x64_iu8(true, b[t + 1], false, b[t + 2], b[t], false, false);",
]


@pytest.mark.compiler
def test_a_call_and_the_line_that_clang_makes_of_it_have_the_same_maps_and_registers():
    source = f"""
        template <class T, int N> using V = T __attribute__((ext_vector_type(N)));
        extern "C" __attribute__((global))
        void k(V<int, 16>* a, V<int, 8>* b, V<float, 8>* c, V<float, 16>* d, int* s, long* l) {{
            int t = __builtin_amdgcn_workitem_id_x();
            {" ".join(CALLS)}
        }}"""
    options = "-x hip -nogpulib -nogpuinc --cuda-device-only --offload-arch=gfx1251 -O2 -S -o - -"
    command = [program("clang-22"), *options.split()]
    assembly = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    lines = [line for line in assembly.splitlines() if "v_wmma" in line]
    for call, line in zip(CALLS, lines, strict=True):
        for operand in ("D", "A", "B", *(("sfa", "sfb") if "scale" in call else ())):
            called, listed = (ts.parse(text, operand=operand) for text in (call, line))
            assert (called.dtype, called.slots) == (listed.dtype, listed.slots)
            assert np.array_equal(called.coords, listed.coords)
        [instruction] = search(line.split()[0])
        for operand, registers in zip("DAB", line.split(",")[:3], strict=True):
            first, last = map(int, registers.rpartition("[")[2].strip("]").split(":"))
            layout = ts.parse(line, operand=operand)
            bits = layout.values * instruction.fragment(operand, formats_in(line)).bits
            assert bits == 32 * (last - first + 1)


def formats_in(line):
    return dict(word.split(":") for word in line.split() if "_fmt:MATRIX_FMT" in word)


def test_gfx1251_adds_f64():
    only = {one.name for one in search(arch="gfx1251")} ^ {one.name for one in search(arch="gfx1250")}
    assert only == {"v_wmma_f64_16x16x4_f64"}
    assert "which is for gfx1251" in refusal("v_wmma_f64_16x16x4_f64", arch="gfx1250").problem
    # LLVM gives it 16 registers of D and 4 of each input; rocjitsu puts D[9][3] in lane 19's second pair.
    d, a = (ts.parse("v_wmma_f64_16x16x4_f64", operand=operand) for operand in "DA")
    assert (d.slots[-1], a.slots[-1], d.coords[19, 1].tolist()) == ("v[15:14]", "v[3:2]", [9, 3])
