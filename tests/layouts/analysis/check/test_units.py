"""Checking by a compile command. CK's windows are compared with a run of CK's own code on a CPU."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from reference.digest_tables import cases
from support import ck_toolchain
from support.programs import program
from support.terminal import run

import tilescope as ts
from tilescope.app.pages.kernel.gallery import FOLDER
from tilescope.layouts.analysis.check.stored import report_json
from tilescope.layouts.tracing.compilers.calls import readable_names
from tilescope.layouts.tracing.compilers.tools import nvidia_tool, run_tool

REFERENCE = Path(__file__).parents[3] / "reference"
WINDOWS = cases("ck/windows")
COLUMN = """\
#include "pitch.h"
__global__ void column(const float* in, float* out) {
  __shared__ float tile[32 * PITCH];
  tile[LANE * PITCH] = in[LANE];
  BARRIER;
  out[LANE] = tile[(31 - LANE) * PITCH];
}
"""
# Only the shapes of CuTe's types, since its own headers are in no package that CI installs.
CUTE = """\
namespace cute {
template <auto> struct C {};
template <class...> struct tuple {};
template <class, class> struct Layout {};
template <class> struct smem_ptr {};
template <class> struct ViewEngine {};
template <class, class> struct Tensor {};
template <class, class> struct UniversalCopy {};
template <class, class> struct Copy_Atom {};
template <class, class, class> struct TiledCopy {};
struct SM80_16x8x16_F32F16F16F32_TN {};
template <class> struct MMA_Atom {};
template <class, class, class> struct TiledMMA {};
template <class, class> struct ThrCopy {
  template <class T> __device__ __forceinline__ void partition_S(T&&) const {}
  template <class T> __device__ __forceinline__ void partition_D(T&&) const {}
};
template <class, class> struct ThrMMA { template <class T> __device__ void partition_A(T&&) const {} };
}
using namespace cute;
template <int... n> using T = tuple<C<n>...>;
using Atom = Copy_Atom<UniversalCopy<float, float>, float>;
using Rows = TiledCopy<Atom, Layout<T<32, 1>, T<1, 0>>, T<1, 32>>;
using Columns = TiledCopy<Atom, Layout<T<32, 1>, T<1, 0>>, T<32, 1>>;
using Mma = TiledMMA<MMA_Atom<SM80_16x8x16_F32F16F16F32_TN>, Layout<T<2, 1, 1>, T<1, 0, 0>>, T<32, 8, 16>>;
__global__ void turn() {
  Tensor<ViewEngine<smem_ptr<float*>>, Layout<T<32, 32>, T<32, 1>>> tile;
  ThrCopy<Rows, int>{}.partition_D(tile);
  ThrCopy<Columns, int>{}.partition_S(tile);
  ThrMMA<Mma, int>{}.partition_A(tile);
}
"""


def shared(kernel):
    return [access for access in kernel.accesses if access.space == "shared"]


def nvcc():
    return nvidia_tool("nvcc") or program("nvcc")


def tree(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.compiler
@pytest.mark.parametrize("unit", sorted({window["unit"] for window in WINDOWS}))
def test_every_window_of_a_ck_unit_is_found_and_reopens(unit):
    command = [*ck_toolchain.required(), "-c", unit, "-o", "unit.o"]
    text = report_json(ts.check_command(command, folder=REFERENCE / "ck_units"))
    kernel = ts.check(text)
    assert report_json(kernel) == text and str(ck_toolchain.CK) not in text
    windows = [window for window in WINDOWS if window["unit"] == unit]
    assert len(shared(kernel)) == len(windows) and not kernel.warnings
    for window in windows:
        (access,) = (
            one
            for one in shared(kernel)
            if [f"{file}:{line}" for file, line in ((one.file, one.line), *one.declared.lines)]
            == window["lines"]
            if list(one.layout.shape) == window["shape"]
            if all(
                list(one.layout.coords[thread, value]) == at for thread, value, at in window["layout_spots"]
            )
            if all(one.memory.offsets[tuple(at)] == offset for at, offset in window["memory_spots"])
        )
        found = (
            access.direction,
            access.memory.dtype,
            access.lane_bytes,
            access.declared.lane_bytes,
            access.ways,
        )
        assert found == tuple(
            map(window.get, ("direction", "dtype", "lane_bytes", "type_lane_bytes", "ways"))
        )
        assert (ts.parse(access.declared.distribution).coords == access.layout.coords).all()
        assert (
            ts.parse_memory(access.declared.tensors[0][1]).offsets == access.worst.tile.memory.offsets
        ).all()


@pytest.mark.compiler
def test_the_universal_gemms_fragments_are_those_of_its_shape():
    """The unit asks for 128x64x64 in 2x2 warps of 32x32x16."""
    command = [*ck_toolchain.required(), "-c", "gemm_f16.hip", "-o", "unit.o"]
    block, warp = ts.check_command(command, folder=REFERENCE / "ck_units").products
    assert [one.layout.shape for one in block.operands] == [(128, 64), (64, 64), (128, 64)]
    assert block.instruction == warp.instruction == "v_mfma_f32_32x32x8_f16"
    for one, name in zip(warp.operands, "ABC", strict=True):
        assert (one.layout.coords == ts.parse("WarpGemmMfmaF16F16F32M32N32K16<>", operand=name).coords).all()


@pytest.mark.compiler
def test_a_fix_compiles_in_ck_keeps_the_widths_and_the_product_and_ends_the_conflicts(tmp_path):
    before = ts.check((FOLDER / "ck_gemm.json").read_text())
    source = (FOLDER / "ck_gemm.cpp").read_text()
    fixed = re.sub(r"(?s)CK_TILE_HOST_DEVICE .*?\n}", before.tiles[0].fixes[0].code, source, count=1)
    (tmp_path / "fixed.cpp").write_text(fixed)
    args = ["64x128 f16", "64x128 f16", "64x64 f32", 64, 64, 128]
    after = ts.check_command([*ck_toolchain.required(), "fixed.cpp"], folder=tmp_path, block=256, args=args)
    assert (before.ways, after.ways, after.computes) == (8, 1, "product")
    assert {(one.lane_bytes, bool(one.declared)) for one in shared(after)} == {(16, True), (16, False)}


@pytest.fixture(params=["clang", "nvcc"])
def plain(request, tmp_path, monkeypatch):
    """A build tree with a kernel that has no CK or CuTe, and its command."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "include").mkdir()
    (tmp_path / "column.cu").write_text(COLUMN)
    outputs = ["-Iinclude", "-MD", "-MF", "column.d", "-c", "column.cu", "-o", "column.o"]
    if request.param == "nvcc":
        names, command = (
            "#define LANE threadIdx.x\n#define BARRIER __syncthreads()",
            [nvcc(), "-arch=sm_80", "--keep"],
        )
    else:
        names = (
            "#define __global__ __attribute__((global))\n#define __shared__ __attribute__((shared))\n"
            "#define LANE __builtin_amdgcn_workitem_id_x()\n#define BARRIER __builtin_amdgcn_s_barrier()"
        )
        options = (
            "-x hip -O3 --offload-arch=gfx942 --offload-arch=gfx90a -nogpuinc -nogpulib -save-temps -Werror"
        )
        command = [program("clang++-22"), *options.split()]
    (tmp_path / "include" / "pitch.h").write_text(f"{names}\n#define PITCH 32\n")
    return [*command, *outputs]


@pytest.mark.compiler
def test_a_plain_kernel_is_traced_with_nothing_written_and_again_when_a_header_changes(
    plain, tmp_path, monkeypatch
):
    before = tree(tmp_path)
    first = run("check", "--block", 32, "--json", "--max-ways", 1, "--", *plain)
    assert (first.exit_code, ts.check(first.stdout).ways, tree(tmp_path)) == (1, 32, before)
    entry = {"directory": str(tmp_path), "file": "column.cu", "command": shlex.join(plain)}
    (tmp_path / "compile_commands.json").write_text(json.dumps([entry]))
    with monkeypatch.context() as patch:
        for module in ("units", "hip", "nvcc"):
            patch.setattr(f"tilescope.layouts.tracing.compilers.{module}.run_tool", None)
        assert run("check", "column.cu", "-p", ".", "--block", 32, "--json").stdout == first.stdout
    header = tmp_path / "include" / "pitch.h"
    header.write_text(header.read_text().replace("PITCH 32", "PITCH 33"))
    assert "no bank conflicts" in run("check", "compile_commands.json", "column.cu", "--block", 32).stdout


@pytest.mark.compiler
def test_a_failed_compile_shows_the_compilers_message(plain, tmp_path):
    (tmp_path / "column.cu").write_text(COLUMN.replace("in[LANE]", "inn[LANE]"))
    result = run("check", "--", *plain)
    assert result.exit_code == 2 and re.search(r"column\.cu.4.*error.*inn", result.stderr)


@pytest.mark.compiler
def test_cutes_copies_and_mmas_come_with_the_tensors_that_they_partition(tmp_path):
    (tmp_path / "turn.cu").write_text(CUTE)
    kernel = ts.check(
        report_json(ts.check_command([nvcc(), "-std=c++17", "-arch=sm_80", "turn.cu"], folder=tmp_path))
    )
    assert [(one.line, one.direction, one.ways) for one in kernel.accesses] == [
        (28, "store", 1),
        (29, "load", 32),
    ]
    (tile,), (mma,) = kernel.tiles, kernel.products
    assert tile.fixes[0].ways == 1 and ts.parse_memory(tile.fixes[0].code).shape == (32, 32)
    assert [one.layout.shape for one in mma.operands] == [(32, 16), (16, 8), (32, 8)]
    assert [(side, ts.parse_memory(text).shape) for side, text in mma.declared.tensors] == [("A", (32, 32))]


def test_ctrl_c_ends_the_compiler_and_leaves_no_file(tmp_path):
    for name in ("scratch", "cache"):
        (tmp_path / name).mkdir()
    (tmp_path / "slow.cpp").touch()
    (tmp_path / "hipcc").write_text("#!/bin/sh\nsleep 600 &\necho $! > pid.new\nmv pid.new pid\nwait\n")
    (tmp_path / "hipcc").chmod(0o755)
    with subprocess.Popen(
        [sys.executable, "-m", "tilescope", "check", "--", "./hipcc", "slow.cpp"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path / "scratch"), "TILESCOPE_CACHE": str(tmp_path / "cache")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while not (tmp_path / "pid").exists() and process.poll() is None:
            time.sleep(0.05)
        compiler = psutil.Process(int((tmp_path / "pid").read_text()))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert not psutil.wait_procs([compiler], 1)[1] or compiler.status() == psutil.STATUS_ZOMBIE
    assert not [*(tmp_path / "scratch").iterdir(), *(tmp_path / "cache").iterdir()]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([], "give a FILE, or a compile command"),
        (["a.cpp", "a.hpp", "--", "hipcc", "a.cpp"], "finds its own headers"),
        (["-p", "build", "--", "hipcc", "a.cpp"], "one compile command"),
        (["-p", "build"], "which file"),
    ],
)
def test_a_muddled_request_says_what_to_give(arguments, problem):
    result = run("check", *arguments)
    assert result.exit_code == 2 and problem in result.stderr


@pytest.mark.compiler
def test_a_ck_unit_with_only_host_code_says_so(tmp_path):
    """CK's header for flushing the instruction cache has a kernel, which is not the user's."""
    (tmp_path / "main.cpp").write_text('#include "ck_tile/host/flush_icache.hpp"\nint main() {}\n')
    with pytest.raises(ts.LayoutError, match="has only host code"):
        ts.check_command([*ck_toolchain.required(), "-c", "main.cpp"], folder=tmp_path)


@pytest.mark.compiler
def test_a_unit_whose_only_kernel_is_an_unused_template_is_host_code_until_an_instance_is_named(
    plain, tmp_path
):
    (tmp_path / "include" / "column.h").write_text(COLUMN.replace("__global__", "template <int> __global__"))
    (tmp_path / "column.cu").write_text('#include "column.h"\nint main() {}\n')
    with pytest.raises(ts.LayoutError, match=r"has only host code.*name an instance"):
        ts.check_command(plain)
    assert ts.check_command(plain, kernel="column<4>", block=32).ways == 32


@pytest.mark.compiler
def test_a_command_for_the_host_alone_says_what_to_add(tmp_path):
    (tmp_path / "main.cpp").write_text("int main() {}\n")
    with pytest.raises(ts.LayoutError, match="add -x hip"):
        ts.check_command([program("clang++-22"), "-c", "main.cpp"], folder=tmp_path)


@pytest.mark.compiler
def test_the_only_kernel_beside_cks_own_is_traced(tmp_path):
    source = (
        '#include "ck_tile/host/flush_icache.hpp"\n__global__ void fill(int* out) { out[threadIdx.x] = 0; }\n'
    )
    (tmp_path / "main.cpp").write_text(source)
    kernel = ts.check_command([*ck_toolchain.required(), "-c", "main.cpp"], folder=tmp_path, block=64)
    assert (kernel.name, [one.direction for one in kernel.accesses]) == ("fill", ["store"])


def test_a_windows_member_is_read_though_its_arguments_are_too_new_for_the_demangler():
    window = "_ZNK7ck_tile36tile_window_with_static_distributionIifE"
    load, filling = (f"{window}{member}IQnew_formEEvv" for member in ("4load", "10async_load"))
    assert readable_names([load, filling]) == [
        "ck_tile::tile_window_with_static_distribution<int, float>::load() const",
        filling,
    ]


def test_a_compiler_that_is_killed_says_so(tmp_path):
    passed, output = run_tool(["sh", "-c", "kill -9 $$"], tmp_path)
    assert not passed and "sh was ended by signal 9" in output
