"""Reading a compile command, and the cache. No compiler runs here."""

import json
import os
import time

import pytest

from tilescope import LayoutError
from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.tracing.compilers import cache
from tilescope.layouts.tracing.compilers.command import database_entry, read_command


@pytest.fixture
def build(tmp_path, monkeypatch):
    for name in ("hipcc", "nvcc", "clang++-19"):
        (tmp_path / name).touch(0o755)
    for name in ("gemm.cpp", "other.cpp"):
        (tmp_path / name).touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("TILESCOPE_CACHE", str(tmp_path / "cache"))
    return tmp_path


@pytest.mark.parametrize(
    ("words", "kept", "targets"),
    [
        ("hipcc -O3 --offload-arch=gfx942 -Iinclude -c gemm.cpp -o gemm.o", "-O3 -Iinclude", "gfx942"),
        ("ccache hipcc -MD -MT a.o -MF a.o.d -MP -ogemm.o -x hip gemm.cpp", "-x hip", ""),
        ("hipcc --offload-arch=gfx90a,gfx942:xnack+ --amdgpu-target=gfx950 gemm.cpp", "", "gfx90a gfx942:xnack+ gfx950"),
        ("hipcc -save-temps=obj -ftime-trace -Wp,-MD,a.d -MJ a.json -fgpu-rdc -gsplit-dwarf gemm.cpp", "", ""),
        ("hipcc -mllvm -amdgpu-early-inline-all=true -include pre.h gemm.cpp", "-mllvm -amdgpu-early-inline-all=true -include pre.h", ""),
        ("clang++-19 -D N=4 -isystem a.h gemm.cpp a.o libb.so.1 -lm -Wl,-rpath,x", "-D N=4 -isystem a.h", ""),
        ("nvcc -gencode arch=compute_90a,code=sm_90a -gencode=arch=compute_80,code=sm_80 gemm.cpp", "", "sm_90a sm_80"),
        ("nvcc --generate-code=arch=compute_80,code=[compute_80,sm_80] -x cu -rdc=true gemm.cpp", "-x cu", "sm_80"),
        ("nvcc -arch sm_89 --keep --keep-dir out -odir out -dc -Xcompiler -fPIC -t 4 gemm.cpp", "-Xcompiler -fPIC", "sm_89"),
    ],
)  # fmt: skip
def test_what_writes_a_file_or_chooses_the_output_is_dropped(build, words, kept, targets):
    command = read_command(words, build)
    assert (command.source, command.options, command.targets) == (
        "gemm.cpp",
        (*kept.split(),),
        (*targets.split(),),
    )


def test_a_response_file_is_read_since_it_may_name_the_output(build):
    (build / "flags.rsp").write_text('-I"my headers"\n-o gemm.o')
    assert read_command("hipcc @flags.rsp gemm.cpp", build).options == ("-Imy headers",)
    (build / "flags.rsp").write_text("@flags.rsp")
    with pytest.raises(LayoutError, match="response files"):
        read_command("hipcc @flags.rsp gemm.cpp", build)


def test_a_target_keeps_the_spelling_of_the_command(build):
    command = read_command("hipcc --offload-arch=gfx90a --offload-arch=gfx942:xnack+ gemm.cpp", build)
    assert command.words[-1] == "--offload-arch=gfx90a"
    assert command.for_arch(find_arch("MI300X")).words[-1] == "--offload-arch=gfx942:xnack+"
    assert command.for_arch(find_arch("gfx950")).words[-1] == "--offload-arch=gfx950"


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("", "is empty"),
        ("make gemm", "hipcc, clang or nvcc, not 'make'"),
        ("hipcc -O3", "compiles no source"),
        ("hipcc gemm.cpp other.cpp", "put gemm.cpp or other.cpp before the --"),
        ("hipcc lost.cpp", "there is no file"),
        ("amdclang++ gemm.cpp", "no amdclang"),
        ("hipcc 'gemm.cpp", "cannot be split"),
    ],
)
def test_a_bad_command_says_why(build, words, problem):
    with pytest.raises(LayoutError, match=problem):
        read_command(words, build)


def test_an_entry_of_the_compile_commands_runs_in_its_own_folder(build):
    (build / "out").mkdir()
    entries = [
        {"directory": str(build / "out"), "file": "../gemm.cpp", "command": 'hipcc "-DN=4" -c ../gemm.cpp'},
        {"directory": str(build), "file": str(build / "other.cpp"), "arguments": ["nvcc", "other.cpp"]},
    ]
    (build / "out" / "compile_commands.json").write_text(json.dumps(entries), "utf-8-sig")
    command, count = database_entry(build / "out", str(build / "gemm.cpp"))
    assert (command.folder, command.options, count) == (str(build / "out"), ("-DN=4",), 1)
    assert database_entry(build / "out" / "compile_commands.json", "other.cpp")[0].is_nvcc
    with pytest.raises(LayoutError, match="a header has none"):
        database_entry(build / "out", "policy.hpp")
    (build / "out" / "compile_commands.json").write_text('{"version": 1}')
    with pytest.raises(LayoutError, match="no list of compile commands"):
        database_entry(build / "out", "gemm.cpp")


class Counting:
    def __init__(self, build):
        (build / "first").mkdir()
        (build / "second" / "ops").mkdir(parents=True)
        self.build, self.header, self.runs = build, build / "second" / "ops" / "a.h", 0
        self.header.write_text("1")

    def __call__(self, *options, meanwhile=lambda: None):
        def make():
            self.runs += 1
            meanwhile()
            return cache.Made(self.runs, ["second/ops/a.h"])

        command = [str(self.build / "hipcc"), "-Ifirst", "-I", "second", *options]
        return cache.cached(command, str(self.build), "step", make)


def test_the_cache_holds_until_a_header_an_option_or_the_compiler_changes(build, monkeypatch):
    run = Counting(build)
    assert [run(), run(), run("-O2"), run()] == [1, 1, 2, 1]
    before = run.header.stat()
    run.header.write_text("2")
    os.utime(run.header, ns=(before.st_atime_ns, before.st_mtime_ns))  # The same size and time.
    assert [run(), run()] == [3, 3]
    (build / "hipcc").write_text("newer")
    assert run() == 4
    monkeypatch.setenv("HIPCC_COMPILE_FLAGS_APPEND", "-DN=2")
    assert run() == 5


def test_a_new_header_that_hides_an_old_one_is_noticed(build):
    run = Counting(build)
    run()
    (build / "first" / "notes.txt").touch()
    assert run() == 1
    (build / "first" / "ops").mkdir()
    (build / "first" / "ops" / "a.h").touch()
    assert run() == 2


def test_a_header_that_is_saved_during_the_compile_is_not_taken_as_read(build):
    run = Counting(build)
    run(meanwhile=lambda: os.utime(run.header, ns=(time.time_ns(),) * 2))
    assert run() == 2


def test_a_damaged_or_full_cache_only_costs_a_compile(build, monkeypatch):
    run = Counting(build)
    run()
    (entry,) = cache.cache_folder().iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    assert [run(), run()] == [2, 2]
    os.utime(entry, (0, 0))
    monkeypatch.setattr(cache, "MOST_BYTES", entry.stat().st_size + 20)
    assert [run("-O2"), run("-O2"), run()] == [3, 3, 4]


def test_a_make_rule_may_have_spaces_in_its_paths():
    assert cache.prerequisites("unit: a.cpp \\\n  my\\ folder/b.h c$$.h\n") == [
        "a.cpp",
        "my folder/b.h",
        "c$.h",
    ]
