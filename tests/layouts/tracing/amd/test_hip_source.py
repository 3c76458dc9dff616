"""HIP source, compiled by clang for each target. The kernels' results are known by construction."""

import shutil
from pathlib import Path

import pytest
from integer_programs import SCALARS, THREADS, program, traced_values
from support import ROOT, programs

import tilescope as ts
from tilescope.layouts.tracing.compilers.tools import NoCompiler

pytestmark = pytest.mark.compiler

TARGETS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200")
KERNELS = Path(__file__).with_name("kernels.hip")


@pytest.fixture(autouse=True)
def _compiler():
    programs.program("clang-22", "hipcc")


@pytest.fixture(params=TARGETS)
def check(request):
    def run(kernel, block, *args):
        return ts.check(KERNELS, kernel=kernel, block=block, args=args, arch=request.param)

    run.arch, run.lanes = request.param, 32 if request.param.startswith("gfx1") else 64
    return run


def outcome(kernel):
    return kernel.computes, kernel.problems, kernel.warnings


@pytest.mark.parametrize("arch", TARGETS)
def test_integer_expressions_have_the_values_that_c_gives_them(arch):
    source, _, values = program(arch, 30)
    kernel = ts.check(source, arch=arch, block=THREADS, args=["9999 u64", *SCALARS])
    assert traced_values(kernel, 30) == values


def test_elements_keep_their_identity_through_packing_and_conversion(check):
    pairs = "s8 s8, s8 f32, s16 s32, f16 f16, f16 f32, f32 f16, f32 bf16, bf16 f32, f64 f64"
    for number, pair in enumerate(pairs.split(", "), 1):
        kernel = check(f"#{number}", 64, *(f"32x32 {dtype}" for dtype in pair.split()), 32)
        assert outcome(kernel) == ("transpose", [], []), pair


def test_products_without_matrix_instructions(check):
    for number, pair in enumerate(["f32 f32", "f16 f32", "f16 f16", "s8 s32", "f64 f64"], 10):
        given, total = pair.split()
        kernel = check(
            f"#{number}", "16x16", f"13x21 {given}", f"21x11 {given}", f"13x11 {total}", 13, 11, 21
        )
        assert outcome(kernel) == ("product", [], []), pair


def test_one_matrix_instruction_right_and_wrong(check):
    tensors = "16x16 f16", "16x16 f16", "16x16 f32"
    assert outcome(check("one_mma", check.lanes, *tensors, 0)) == ("product", [], [])
    assert check("one_mma", check.lanes, *tensors, 1).problems


@pytest.mark.parametrize("check", TARGETS[:3], indirect=True)
def test_an_mfma_of_several_blocks(check):
    assert outcome(check("by_blocks", 64, "64x4 f16", "4x4 f16", "64x4 f32")) == ("product", [], [])


@pytest.mark.parametrize("check", TARGETS[:3], indirect=True)
def test_a_load_straight_to_lds_is_an_assumed_store(check):
    kernel = check("direct", 256, "16x16 f32", "16x16 f32")
    (store,) = (one for one in kernel.accesses if (one.space, one.direction) == ("shared", "store"))
    assert outcome(kernel) == ("transpose", [], [])
    assert (store.executed, store.lane_bytes, store.wavefronts, store.ways) == (4, 4, 8, 1)
    assert store.evidence.startswith("assumed")


def test_moves_between_lanes_undo_each_other(check):
    assert outcome(check("round_trip", 128, "128 s32", "128 s32")) == ("copy", [], [])


def test_all_lanes_meet_again_after_branches_on_data(check):
    kernel = check("after_branches", 64, "192 f32", "64 f32")
    store, load = (one for one in kernel.accesses if one.space == "shared")
    assert (store.ways, store.wavefronts, load.ways) == (32, 64, 32)
    assert not kernel.problems


def test_an_address_from_data_is_named_and_not_counted(check):
    kernel = check("by_data", 64, "64 s32", "64 s32")
    assert [one.ways for one in kernel.accesses if one.space == "shared"] == [1, None, 1]
    assert kernel.computes is None
    assert not kernel.problems


def test_a_missing_barrier_is_a_race(check):
    assert "race" in [problem.kind for problem in check("no_barrier", 256, "256 f32", "256 f32").problems]


def test_buffers_have_their_names_in_the_source(check):
    kernel = check("buffers", 64, "8x8 s8", "8x8 f32", "8x8 f32", "8x8 f64", "8x8 f32")
    found = {tile.window.tensor: tile.buffer for tile in kernel.tiles}
    assert found == {"a": "bytes", "b": "first", "c": "second", "d": "rest"}
    assert not kernel.problems


def test_calls_generic_pointers_and_constant_tables(check):
    assert outcome(check("through_a_call", 64, "64 f32", "64 f32")) == ("copy", [], [])


def test_a_buffer_drops_what_lies_past_its_end(check):
    kernel = check("bounded", 64, "102 s32", "102 s32", 102)
    assert outcome(kernel) == ("copy", [], [])
    assert kernel.verdict.startswith("Each element of out")


WHOLE_PROGRAM = """
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include <cassert>
#include <vector>
struct Shape { int rows, cols; };
struct Job { const __half* in; long spare[12]; float* out; Shape shape; };
template <int T> __global__ void turn(Job job, int shift) {
    __shared__ float tile[T][T + 1];
    assert(shift == 0);
    tile[threadIdx.y][threadIdx.x] = __half2float(job.in[threadIdx.y * job.shape.cols + threadIdx.x + shift]);
    __syncthreads();
    job.out[threadIdx.y * job.shape.rows + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
int main() {
    Job job;
    std::vector<float> host(256);
    hipMalloc(&job.out, 1024);
    LAUNCH;
    hipMemcpy(host.data(), job.out, 1024, hipMemcpyDeviceToHost);
    printf("%f", host[0]);
}
"""


@pytest.mark.parametrize(
    "launch",
    [
        "turn<16><<<1, dim3(16, 16)>>>(job, 0)",
        "hipLaunchKernelGGL(turn<16>, dim3(1), dim3(16, 16), 0, 0, job, 0)",
    ],
)
def test_a_whole_program_gives_its_launch_and_its_fields_names(launch):
    args = {"in": "16x16 f16", "job.out": "16x16 f32", "rows": 16, "job.shape.cols": 16}
    kernel = ts.check(WHOLE_PROGRAM.replace("LAUNCH", launch), args=args)
    assert (kernel.arch, kernel.block, kernel.args["shift"]) == ("gfx942", (16, 16), "0")
    assert outcome(kernel) == ("transpose", [], [])
    assert {(one.file, one.line) for one in kernel.accesses} == {("kernel.hip", 11), ("kernel.hip", 13)}


def test_a_cuda_kernel_with_no_header_compiles_for_an_amd_target():
    args = {"in": "64x64 f32", "out": "64x64 f32", "n": 64}
    kernel = ts.check(
        ROOT / "static" / "kernel" / "transpose.cu", arch="MI300X", block="32x8", args=args, index="1x0"
    )
    assert (kernel.arch, kernel.computes, kernel.ways) == ("gfx942", "transpose", 32)


def test_the_fix_for_the_gallerys_kernel_ends_its_conflicts():
    text = (ROOT / "static" / "kernel" / "mfma_gemm.hip").read_text()
    given = {"block": 256, "args": ["64x128 f16", "64x128 f16", "64x64 f32", 64, 128]}
    before = ts.check(text, **given)
    after = ts.check(text.replace("row * 64 + col", before.tiles[0].fixes[0].code), **given)
    assert (before.computes, before.ways, after.computes, after.ways) == ("product", 8, "product", 1)


def test_a_compile_error_is_at_its_line():
    with pytest.raises(ts.LayoutError, match="undeclared identifier 'y'") as caught:
        ts.check("__global__ void k(int* x) {\n  x[threadIdx.x] = y;\n}", arch="gfx942", block=64)
    assert caught.value.location.line == 2


def test_without_a_compiler_it_says_how_to_get_one(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *given, **options: None)
    with pytest.raises(NoCompiler, match="apt install clang-22"):
        ts.check("__global__ void k() {}", arch="gfx942")


@pytest.mark.parametrize(
    ("header", "pair", "word"), [("fp16", "half2", "half"), ("bf16", "__hip_bfloat162", "bfloat16")]
)
def test_hips_functions_on_pairs_move_the_halves_that_they_name(header, pair, word):
    """Each thread transposes a 2x2 block."""
    source = f"""#include <hip/hip_runtime.h>
#include <hip/hip_{header}.h>
__global__ void turn(const {pair}* in, {pair}* out) {{
    const int i = threadIdx.x / 8, j = threadIdx.x % 8;
    assert(i < 8);
    const {pair} upper = in[16 * i + j], lower = in[16 * i + 8 + j];
    out[16 * j + i] = __lows2{word}2(upper, lower);
    out[16 * j + 8 + i] = __lowhigh2highlow(__highs2{word}2(lower, upper));
}}"""
    args = [f"16x16 {header.replace('fp', 'f')}"] * 2
    assert outcome(ts.check(source, arch="gfx942", block=64, args=args)) == ("transpose", [], [])


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
def test_an_assertion_on_data_does_not_stop_the_trace(arch):
    source = """__global__ void copy(const float* in, float* out) {
    out[threadIdx.x] = in[threadIdx.x];
    assert(in[64 + threadIdx.x] < 100);
}"""
    kernel = ts.check(source, arch=arch, block=64, args=["2x64 f32", "1x64 f32"])
    assert not kernel.problems and not kernel.warnings
