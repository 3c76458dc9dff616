"""An argument reaches the kernel as the type that its parameter has."""

import pytest
from support.ptx import kernel

import tilescope as ts

# Lane t stores to word t * %r1, which takes gcd(%r1, 32) wavefronts.
STRIDED = "mov.u32 %r2, s; mul.lo.u32 %r3, %r0, %r1; mad.lo.u32 %r3, %r3, 4, %r2; st.shared.u32 [%r3], %r0;"


def ways(declared, body, value):
    text = kernel(
        f"{{ .reg .b32 v; .reg .b16 h; {body} }} {STRIDED}",
        ".shared .align 4 .b8 s[8192];",
        ("in", "out", f".{declared} n"),
    )
    checked = ts.check(text, block=32, args=["16x64 f32", "32 f32", value])
    return checked.ways, " ".join(checked.notes)


@pytest.mark.parametrize("declared", ["u32", "b32"])
@pytest.mark.parametrize(
    "use",
    [
        "cvt.rn.f32.s32 %r4, v; div.rn.f32 %r4, %r4, %r4;",
        "cvt.rn.f32.u32 %r4, v; rsqrt.approx.f32 %r4, %r4;",
        "wmma.load.a.sync.aligned.row.m16n16k16.global.f16 {%r4, %r4, %r4, %r4, %r4, %r4, %r4, %r4}, [%rd0], v;",
    ],
)
def test_an_integer_beside_floats_stays_an_integer(declared, use):
    body = f"ld.param.b32 v, [n]; and.b32 %r1, v, 63; {use}"
    assert ways(declared, body, 16)[0] == 16
    with pytest.raises(ts.MissingSymbols, match="a whole number"):
        ways(declared, body, None)


@pytest.mark.parametrize(("declared", "value"), [("f32", "2"), ("b32", "2.0"), ("u32", "0x40000000")])
def test_the_declaration_decides_and_else_the_spelling(declared, value):
    """2.0f is 0x40000000, and its top byte over 8 is 8."""
    assert (
        ways(declared, "ld.param.b32 v, [n]; prmt.b32 %r1, v, 0, 0x4443; shr.u32 %r1, %r1, 3;", value)[0] == 8
    )


def test_a_type_that_nothing_shows_is_asked_for_and_its_reading_is_stated():
    body = "ld.param.b32 v, [n]; and.b32 %r1, v, 63;"
    with pytest.raises(ts.MissingSymbols, match="does not show its type"):
        ways("b32", body, None)
    count, notes = ways("b32", body, 4)
    assert count == 4 and "passed as an integer" in notes


@pytest.mark.parametrize(("dtype", "count"), [("f16", 4), ("bf16", 1)])
def test_a_narrow_float_has_its_own_bits(dtype, count):
    """1.0 is 0x3C00 as an f16 and 0x3F80 as a bf16, so the pitches are 60 and 63."""
    body = f"ld.param.b16 h, [n]; cvt.f32.{dtype} %r4, h; mov.b32 v, {{h, h}}; st.global.b32 [%rd3], v;"
    assert (
        ways("b16", body + "ld.param.b16 h, [n]; cvt.u32.u16 v, h; prmt.b32 %r1, v, 0, 0x4441;", 1)[0]
        == count
    )


@pytest.mark.compiler
@pytest.mark.parametrize("linkage", ["", 'extern "C"'])
def test_in_source_the_declaration_decides(linkage):
    text = f"""typedef int length;
    {linkage} __global__ void k(const float in[], float out[], length n) {{
        __shared__ float s[32 * 64];
        s[threadIdx.x * (n & 63)] = in[threadIdx.x] / n;
        __syncthreads();
        out[threadIdx.x] = s[(31 - threadIdx.x) * (n & 63)];
    }}"""
    assert [ts.check(text, block=32, args=["32 f32", "32 f32", n]).ways for n in (32, 33)] == [32, 1]
