"""One good input of each kind, for tests that change it."""

from functools import cache

import numpy as np

from support.sources import LOAD
from tilescope.app.pages.explore.examples import examples
from tilescope.layouts.core.layout import Layout
from tilescope.layouts.core.query import Query

SHUFFLED = np.random.default_rng(3).permutation(96).reshape(32, 3)
WITH_GAPS = Layout.from_elements(
    np.where(SHUFFLED % 7, SHUFFLED, -1), shape=(8, 12), dims=("a", "b"), lanes=32, name='"\x7f\né\U0001f600'
)
BLOCKED = (
    "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
)
MMA = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 2], instrShape = [16, 8]}>"
MFMA = "#ttg.amd_mfma<{version = 3, warpsPerCTA = [2, 2], instrShape = [32, 32, 8], isTransposed = true}>"
TTGIR = f"""#blocked = {BLOCKED}
#mma = {MMA}
module attributes {{"ttg.num-warps" = 4 : i32, ttg.target = "cuda:80", "ttg.threads-per-warp" = 32 : i32}} {{
  tt.func @turn(%x: tensor<64x64xf16, #blocked>) {{
    %y = ttg.convert_layout %x : tensor<64x64xf16, #blocked> -> tensor<64x64xf16, #mma>
    tt.return
  }}
}}
"""
MOJO = """alias Scores = SM100TensorAccumulatorTS[
    DType.bfloat16, DType.float32, MMA_M=128, MMA_N=64, BM=128, BN=64, BK=64,
    num_softmax_threads=128, transpose_b=False,
]
"""
XDL = {"BlockSize": 256, "MPerBlock": 128, "NPerBlock": 128, "KPerBlock": 32, "DataType": "half_t"}

NOTATIONS = {
    "ck": Query.of(LOAD),
    "ptx": Query.of("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", operand="A"),
    "sparse": Query.of("mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32", operand="index"),
    "asm": Query.of(
        'asm("wgmma.mma_async.sp.sync.aligned.m64n8k32.f16.f16.f16 {%0, %1}, %2, %3, %4, %5, 1, 1, 1, 0, 0;"\n'
        '    : "+r"(d[0]), "+r"(d[1]) : "l"(a), "l"(b), "r"(e), "n"(1));\n',
        operand="index",
    ),
    "wgmma": Query.of("wgmma.mma_async.sync.aligned.m64n24k16.f32.bf16.bf16"),
    "ldmatrix": Query.of("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16"),
    "atom": Query.of("SM80_16x8x16_F32F16F16F32_TN"),
    "mfma": Query.of("v_mfma_f32_32x32x8_f16", arch="gfx942", operand="B"),
    "builtin": Query.of("__builtin_amdgcn_wmma_f32_16x16x16_f16_w32", arch="gfx1100"),
    "selector": Query.of("WmmaSelector<half_t, half_t, float, 16, 16>", arch="gfx1200"),
    "warp gemm": Query.of("WarpGemmDispatcher<half_t, half_t, float, 32, 32, 16, true>"),
    "xdl": Query.of("BlockwisGemmXdlTraits<32, 32, 2, 2, 8>", XDL),
    "block": Query.of("block_gemm(v_mfma_f32_32x32x8_f16, warps=2x2, repeats=2x2x4)", arch="gfx942"),
    "cute": Query.of("((_4,_8),(_2,_2)):((_32,_1),(_16,_8))", shape="16x8"),
    "cute type": Query.of("Layout<Shape<Shape<_4,_8>,_4>, Stride<Stride<_32,_1>,_8>>", shape="16x8"),
    "cute dsl": Query.of("tv = cute.make_layout(((4, 8), 4), stride=((32, 1), 8))", shape="16x8"),
    "cute algebra": Query.of("composition((32,4):(4,1), logical_divide(128:1, 32:1))", shape="16x8"),
    "blocked": Query.of(BLOCKED, shape="64x64"),
    "dot operand": Query.of(f"#ttg.dot_op<{{opIdx = 0, parent = {MFMA}, kWidth = 4}}>", shape="64x32"),
    "linear": Query.of(
        "#ttg.linear<{register = [[1, 1]], lane = [[0, 1], [0, 2], [0, 4], [2, 0], [4, 0]], warp = [], block = []}>",
        shape="8x8",
    ),
    "gluon": Query.of("gl.SliceLayout(1, gl.BlockedLayout([1, 8], [4, 8], [4, 1], [1, 0]))", shape="64"),
    "ttgir": Query.of(TTGIR, pick="mma"),
    "tcgen05.ld": Query.of("tcgen05.ld.sync.aligned.16x256b.x2.b32"),
    "tcgen05.mma": Query.of("tcgen05.mma.cta_group::1.kind::f16 m128n64k16"),
    "mojo": Query.of(MOJO),
    "triton tmem": Query.of(
        "#ttng.tensor_memory_encoding<blockM = 64, blockN = 16, colStride = 1>", shape="64x32"
    ),
    "formula": Query.of(
        "row = lane / 4 + 8 * (value / 2);\ncol = lane % 4 * 2 + value % 2;", {"threads": 32, "values": 4}
    ),
    "mojo tensor": Query.of(
        "comptime crew = Layout.row_major(8, 4)\nvar tile = LayoutTensor[DType.float32, Layout.col_major(16, 16)](ptr)\n"
        "var mine = tile.vectorize[2, 2]().distribute[crew](thread_idx.x)\n"
    ),
    "tilelang": Query.of(
        "T.Fragment((8, 16), forward_thread_fn=lambda i, j: i * 4 + j // 2 % 4).repeat([2, 1])"
    ),
    "tilelang print": Query.of(
        "Fragment((8, 8) -> (2,), replicate: 1, thread: 32, forward_thread: _i * 4 + _j // 2, forward_index: (_j % 2,))"
    ),
    "iree": Query.of(
        "#iree_vector_ext.nested_layout<subgroup_tile = [2, 1], batch_tile = [1, 2], outer_tile = [1, 1],\n"
        "  thread_tile = [4, 16], element_tile = [4, 1], subgroup_strides = [1, 0], thread_strides = [16, 1]>"
    ),
}

MEMORIES = [
    "row_major",
    "pad(8)",
    "Swizzle<3,3,3>",
    "Sw<3,3,3> o _0 o (_64,_64):(_64,_1)",
    "tile_to_shape(GMMA::Layout_K_SW128_Atom<half_t>{}, Shape<_64,_64>{})",
    "tma(swizzle=128, base=256)",
    "ComposedLayout(Layout.row_major(64, 64), make_ldmatrix_swizzle[DType.float16, 64, 3]())",
    "#ttg.swizzled_shared<{vec = 8, perPhase = 2, maxPhase = 4, order = [1, 0], CGALayout = [[0, 1]]}>",
    "ck_xor(KPack=8, MLdsLayer=2)",
    "row * 64 + ((col / 8) ^ (row % 8)) * 8 + (col & 7)",
    "__shared__ half t[64][72];\nout[row * N + col] = t[row][col ^ (row & 7)];",
    "#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>",
    """constexpr auto packs = make_naive_tensor_descriptor(
    make_tuple(number<8>{}, number<64>{}, number<8>{}), make_tuple(number<520>{}, number<8>{}, number<1>{}));
constexpr auto tile = transform_tensor_descriptor(packs,
    make_tuple(make_pass_through_transform(number<64>{}), make_merge_transform(make_tuple(number<8>{}, number<8>{}))),
    make_tuple(sequence<1>{}, sequence<0, 2>{}), make_tuple(sequence<0>{}, sequence<1>{}));
""",
]
ADDRESSES = ["(lane % 8) * 128 + (lane >> 3) * 16", ", ".join(str(16 * lane) for lane in range(32))]
DESCRIPTORS = ["0x4000404000010040", "0x08200010", "136314896u"]
PLANS = [
    """version = 1

[[buffer]]
name = "scores"
role = "accumulator"
shape = [128, 128]
dtype = "f32"
live = [0, 1]

[[buffer]]
name = "weights"
role = "a"
shape = [128, 64]
dtype = "bf16"
column = 32
shares = ["scores"]
live = [[1, 2], [3, 0]]

[[buffer]]
name = "out"
role = "accumulator"
shape = [64, 256]
dtype = "f32"
lane = 16
"""
]


@cache
def layouts():
    small = [state["source"] for title, state in examples().items() if "1024" not in title]
    return [*NOTATIONS.values(), *small]
