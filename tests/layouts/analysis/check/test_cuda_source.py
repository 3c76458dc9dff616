"""CUDA source as people have it, and the bugs that they make in it."""

import pytest
from support.ptx import line_of

import tilescope as ts
from tilescope.layouts.core.errors import MissingOption
from tilescope.layouts.tracing.compilers import nvcc
from tilescope.layouts.tracing.compilers.tools import CompileError, NoCompiler

pytestmark = pytest.mark.compiler
SQUARE = ["32x32 f32"] * 2
TURN = """
__global__ void turn(const float* in, float* out) {
    __shared__ float tile[SIZE];
    int x = threadIdx.x, y = threadIdx.y;
    tile[WRITE] = in[y * 32 + x];
    BARRIER;
    out[y * 32 + x] = tile[READ];
}
"""
PLAIN = {"SIZE": 1024, "WRITE": "y*32+x", "READ": "x*32+y", "BARRIER": "__syncthreads()"}
GEMM = """
__global__ void gemm(const float* A, const float* B, float* C) {
    int i = threadIdx.y, j = threadIdx.x;
    float sum = 0;
    for (int k = 0; k < DEPTH; ++k)
        sum += A[i * 16 + k] * B[OTHER_K * 8 + j];
    C[PLACE] = RESULT;
}
"""


def turn(**changes):
    text = "".join(f"#define {name} {value}\n" for name, value in (PLAIN | changes).items()) + TURN
    return text, ts.check(text, block="32x32", args=SQUARE)


def gemm(**changes):
    define = {"DEPTH": 16, "OTHER_K": "k", "PLACE": "i*8+j", "RESULT": "sum"} | changes
    return ts.check(GEMM, block="8x8", args=["8x16 f32", "16x8 f32", "8x8 f32"], define=define)


def test_the_fix_pasted_into_the_kernel_removes_its_conflict():
    _, before = turn()
    code = before.tiles[0].fixes[0].code
    _, after = turn(**{"AT(row,col)": f"({code})", "WRITE": "AT(y,x)", "READ": "AT(x,y)", "SIZE": 2048})
    assert (before.ways, after.ways, after.computes, after.problems) == (32, 1, "transpose", [])


def test_a_fix_keeps_the_kernels_vectors_whole():
    text = """__global__ void k(const float* in, float* out) {
        __shared__ __align__(16) float tile[16][64];
        for (int i = threadIdx.x; i < 1024; i += 256) tile[i % 16][i / 16] = in[i];
        __syncthreads();
        for (int k = 0; k < 16; ++k) ((float4*)out)[k * 256 + threadIdx.x] = ((float4*)tile[k])[threadIdx.x / 16];
    }"""
    fixes = ts.check(text, block=256, args=["64x16 f32", "16x1024 f32"]).tiles[0].fixes
    assert fixes
    for fix in fixes:
        runs = fix.memory.offsets.reshape(16, 4, 16)
        assert (runs[:, 0] % 4 == 0).all() and all((runs[:, i] == runs[:, 0] + i).all() for i in range(4))


@pytest.mark.parametrize(
    ("bug", "kind", "words"),
    [
        ({"WRITE": "y*32+(x^y)"}, "swizzle", "tile[READ]"),
        ({"SIZE": 1056, "READ": "x*33+y"}, "unwritten", "tile[READ]"),
        ({"READ": "x*32+y+32"}, "out of bounds", "tile[READ]"),
        ({"WRITE": "y*33+x", "READ": "x*33+y"}, "out of bounds", "tile[WRITE]"),
        ({"BARRIER": ""}, "race", "tile[READ]"),
    ],
)
def test_a_bug_in_a_transpose_is_found_at_its_line(bug, kind, words):
    text, kernel = turn(**bug)
    assert [(one.kind, one.line) for one in kernel.problems] == [(kind, line_of(text, words))]


@pytest.mark.parametrize("read", ["y*32+31-x", "y*32+(x+y)%32", "(31-x)*32+y"])
def test_another_rearrangement_is_no_problem(read):
    _, kernel = turn(READ=read)
    assert (kernel.computes, kernel.problems) == ("other", [])


@pytest.mark.parametrize(
    ("change", "computes", "faults", "words"),
    [
        ({"PLACE": "j*8+i"}, "product", [], "all 16 k of B(k, i) A(j, k)"),
        ({"RESULT": "(sum>0?2*sum:0)"}, "other", [], "but scaled"),
        ({"DEPTH": 8}, "other", [], "8 products"),
        ({"OTHER_K": "((k+1)%16)"}, "other", [("operands", 6)], ""),
        ({"PLACE": "i*8+(j+1)%8"}, "other", [("misplaced", 7)], ""),
        ({"DEPTH": 17}, None, [("out of bounds", 6)], ""),
    ],
)
def test_a_scalar_product_is_judged_by_its_terms(change, computes, faults, words):
    kernel = gemm(**change)
    assert (kernel.computes, [(one.kind, one.line) for one in kernel.problems]) == (computes, faults)
    assert words in kernel.verdict


def test_a_file_with_a_header_a_template_and_host_code_needs_only_its_tensors(tmp_path):
    (tmp_path / "place.cuh").write_text("""template <int PAD> __device__ void put(float* tile, float value) {
        tile[threadIdx.x * (32 + PAD) + threadIdx.y] = value;
    }""")
    (tmp_path / "main.cu").write_text("""#include <cstdio>
    #include "place.cuh"
    constexpr int SIDE = 32;
    template <int PAD> __global__ void turn(const float* in, float* out, int n) {
        __shared__ float tile[SIDE * (SIDE + PAD)];
        put<PAD>(tile, in[threadIdx.y * n + threadIdx.x]);
        __syncthreads();
        out[threadIdx.y * n + threadIdx.x] = tile[threadIdx.y * (SIDE + PAD) + threadIdx.x];
    }
    int main() {
        const int n = SIDE;
        dim3 grid(1), block(SIDE, SIDE);
        turn<0><<<grid, block>>>(nullptr, nullptr, n);
        printf("done");
    }""")
    kernel = ts.check(tmp_path / "main.cu", args={"in": "32x32 f32", "out": "32x32 f32"})
    (write,) = (one for one in kernel.accesses if one.ways == 32)
    assert (write.file, write.line, write.callers) == (
        str(tmp_path / "place.cuh"),
        2,
        ((str(tmp_path / "main.cu"), 6),),
    )
    assert (kernel.computes, kernel.block, kernel.args["n"]) == ("transpose", (32, 32), "32")
    assert ts.check(tmp_path / "main.cu", kernel="turn<SIDE - 31>").ways == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["main.cu", "place.cuh"]


@pytest.mark.parametrize(
    "host",
    [
        "void run(int n) { k<<<1, n>>>(0); }",
        "void run() { dim3 block(32); block.y = 4; k<<<1, block>>>(0); }",
        "void run() { k<<<1, 32>>>(0); k<<<1, 64>>>(0); }",
        "void grow(dim3&); void run() { dim3 block(32); grow(block); k<<<1, block>>>(0); }",
    ],
)
def test_a_block_that_the_source_does_not_fix_is_asked_for(host):
    with pytest.raises(ts.MissingSymbols) as missing:
        ts.check("__global__ void k(float* out) { out[threadIdx.x] = 0; }\n" + host)
    assert missing.value.names == ("block",)


def test_the_fields_of_a_struct_are_asked_for_at_once_and_given_by_name():
    text = """struct Base { const float* __restrict__ in; const int* lengths; };
    struct Sizes { int unused, pitch[2]; };
    struct Params : Base { bool flip; Sizes sizes; long long count; float* out; };
    __global__ void k(Params p) {
        int x = threadIdx.x, y = threadIdx.y;
        if (x < (p.lengths ? p.lengths[y] : p.count)) p.out[y * p.sizes.pitch[1] + x] = p.in[p.flip ? x * 8 + y : y * 8 + x];
    }"""
    with pytest.raises(ts.MissingSymbols) as missing:
        ts.check(text)
    assert missing.value.names == ("block", "p.lengths", "p.flip", "p.sizes.pitch+4", "p.count")
    args = {
        "p": {"in": "8x8 f32", "flip": True, "sizes.pitch+4": 8, "sizes.unused": 1},
        "lengths": 0,
        "count": 8,
    }
    assert ts.check(text, block=[8, 8], args=args | {"out": "8x8 f32"}).computes == "transpose"


def test_a_pytorch_extension_compiles_without_pytorch():
    text = """#include <torch/extension.h>
    __global__ void move(const float* in, float* out) { out[threadIdx.x] = in[threadIdx.x]; }
    torch::Tensor run(torch::Tensor x) {
        auto y = torch::empty_like(x);
        move<<<1, 64>>>(x.data_ptr<float>(), y.data_ptr<float>());
        return y;
    }
    PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", &run); }"""
    kernel = ts.check(text, args=["1x64 f32"] * 2)
    assert kernel.computes == "copy" and "torch/extension.h" in " ".join(kernel.notes)


def test_a_compilers_error_is_at_its_line():
    with pytest.raises(CompileError, match="tlie") as error:
        ts.check({"a.cu": "__global__ void k(float* out) {\n    out[0] = tlie;\n}"})
    assert error.value.location[:2] == ("a.cu", 2)


def test_several_kernels_are_offered():
    with pytest.raises(MissingOption) as missing:
        ts.check(
            "__global__ void a(int* p) { *p = 0; } namespace n { __global__ void b(int* p) { *p = 1; } }"
        )
    assert (missing.value.option, missing.value.choices) == ("kernel", ("a", "b"))


@pytest.mark.parametrize(
    "given", [{"kernel": "k<1>; int x"}, {"define": {"N": "$(id)"}}, {"define": {"N;": 1}}]
)
def test_a_name_or_a_value_stays_text(given):
    with pytest.raises(ts.LayoutError, match=r"is not the name|cannot go to the compiler"):
        ts.check("template <int N> __global__ void k() {}", block=1, **given)


def test_with_no_compiler_the_message_says_how_to_get_one(monkeypatch):
    monkeypatch.setattr(nvcc, "nvidia_tool", lambda name: None)
    with pytest.raises(NoCompiler, match=r"(?s)pip install.*nvidia-cuda-nvcc.*PTX needs no compiler"):
        ts.check("__global__ void k() {}")


IDIOMS = """
#include <cuda_fp16.h>
#define EACH for (int at = threadIdx.x, i = at / 8, j = at % 8; at < 64; at += 64)
__global__ void bytes(const int* A, const int* B, int* C) {
    EACH { int sum = 0; for (int k = 0; k < 4; ++k) sum = __dp4a(A[i * 4 + k], B[j * 4 + k], sum); C[at] = sum; }
}
__global__ void pairs(const half2* A, const half2* B, half* C) {
    EACH { half2 sum{}; for (int k = 0; k < 8; ++k) sum = __hfma2(A[i * 8 + k], B[j * 8 + k], sum); C[at] = sum.x + sum.y; }
}
__global__ void masked(const unsigned* A, const float* B, float* C) {
    EACH { float sum = 0; for (int k = 0; k < 16; ++k) sum += __uint_as_float(A[i * 16 + k] & ~1u) * B[j * 16 + k]; C[at] = sum; }
}
__global__ void elementwise(const float* A, const float* B, float* C) { EACH C[at] = A[at] * B[at]; }
"""


@pytest.mark.parametrize(
    ("name", "dtypes", "computes"),
    [
        ("bytes", ("s8", "s32"), "product"),
        ("pairs", ("f16", "f16"), "product"),
        ("masked", ("f32", "f32"), None),
        ("elementwise", ("f32", "f32"), "other"),
    ],
)
def test_a_product_is_never_called_something_else(name, dtypes, computes):
    args = [f"8x16 {dtypes[0]}"] * 2 + [f"8x8 {dtypes[1]}"]
    kernel = ts.check(IDIOMS, kernel=name, block=64, args=args)
    assert (kernel.computes, kernel.problems) == (computes, [])
