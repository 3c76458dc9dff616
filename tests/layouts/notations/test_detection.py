"""What a comment says of another notation does not change how a text is read."""

import numpy as np
import pytest
from support.sources import LOAD, refusal

import tilescope as ts

BLOCKED = (
    "#ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [8, 4], warpsPerCTA = [1, 1], order = [1, 0]}>"
)
MENTIONS = [
    "ported from a tile_distribution_encoding",
    "as make_naive_tensor_descriptor gives it",
    "like WarpGemmMfmaF16F16F32M32N32K8",
    "was Layout<Shape<_4,_4>>, or (4,4):(4,1)",
    "see #ttg.amd_mfma and tensor<8x8xf16>",
    "after tcgen05.ld.sync.aligned.32x32b.x2.b32",
    "as block_gemm(v_mfma_f32_32x32x8_f16, warps=2x2)",
    "feeds v_mfma_f32_16x16x4_f32",
]


@pytest.mark.parametrize("mention", MENTIONS)
@pytest.mark.parametrize(
    ("text", "comment", "shape"),
    [
        (LOAD, "//", None),
        ("using L = Layout<Shape<_32,_2>, Stride<_1,_32>>;", "//", (8, 8)),
        ("tv = cute.make_layout((32, 2), stride=(1, 32))", "#", (8, 8)),
        (BLOCKED, "//", (8, 8)),
        ("layout = gl.BlockedLayout([1, 2], [8, 4], [1, 1], [1, 0])", "#", (8, 8)),
        ("c = __builtin_amdgcn_mfma_f32_32x32x8f16(a, b, c, 0, 0, 0);", "//", None),
    ],
)
def test_a_comment_does_not_choose_a_layouts_notation(text, comment, shape, mention):
    commented = ts.parse(f"{comment} {mention}\n{text}", shape=shape)
    assert np.array_equal(commented.coords, ts.parse(text, shape=shape).coords)


@pytest.mark.parametrize("mention", MENTIONS)
@pytest.mark.parametrize(
    "text",
    [
        "row * 8 + col",
        "row < 9 ? (col < 9 ? (row * 8 + col) : (0)) : (1)",
        "int Swizzle(int row, int col) { return row * 8 + col; }",
        "using L = Layout<Shape<_8,_8>, Stride<_8,_1>>;",
        "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>",
    ],
)
def test_a_comment_does_not_choose_a_memorys_notation(text, mention):
    assert ts.parse_memory(f"// {mention}\n{text}", shape=(8, 8)).offsets.ravel().tolist() == list(range(64))


def test_pythons_division_is_no_comment():
    text = "x = gl.arange(0, 64 // 2, layout=gl.BlockedLayout([1], [32], [1], [0]))"
    assert ts.parse(text, shape=(32,)).coords.ravel().tolist() == list(range(32))


@pytest.mark.parametrize(
    "text",
    [
        "namespace ck { template <class S> using Plain = Layout<S, int>; }",
        "#include <ck_tile/core.hpp>\nusing Tile = S<4, 2, 1>;",
        "int steps = split ? math::ceil(Depth) : 1;",
    ],
)
def test_cpp_with_no_layout_is_not_taken_for_cute(text):
    assert "found no layout" in refusal(text).problem
