"""What differs between the targets that have tensor memory."""

import json

import pytest
from support.sources import refusal
from support.terminal import run
from support.tmem_cases import buffer

import tilescope as ts
from tilescope.app.figures.tmem import instruction_figure, map_figure
from tilescope.app.pages.tensor_memory.editing import edited
from tilescope.layouts.hardware.tmem.atlas import entries
from tilescope.layouts.hardware.tmem.instruction_descriptor import decode_instruction
from tilescope.layouts.hardware.tmem.shared_descriptor import decode_shared

ALL = {"sm_100", "sm_103", "sm_107", "sm_110"}
WIDE = buffer("acc", 512) + buffer("scales", 48, role="raw")


@pytest.mark.parametrize(
    ("arch", "capacity"), [(None, 512), ("B300", 512), ("sm_107a", 576), ("sm_110", 512)]
)
def test_a_plan_is_held_to_its_targets_columns(arch, capacity):
    """The capacities are those of the CuTe DSL 4.9 and the PTX manual."""
    report = ts.tmem_plan(WIDE, arch=arch)
    assert (report.capacity, report.fits, report.excess) == (capacity, capacity > 560, max(0, 560 - capacity))
    assert next(map_figure(ts.tmem_plan(buffer("acc", 8), arch=arch)).grids).classes.shape[1] == capacity
    assert bool(next(map_figure(report).grids).outlines) == (not report.fits)
    assert ts.tmem_plan(report.plan.to_toml()).capacity == capacity
    result = run("tmem", WIDE, "--json", *(("--arch", arch) if arch else ()))
    assert (result.exit_code, json.loads(result.stdout)["capacity"]) == (1 - report.fits, capacity)


@pytest.mark.parametrize(
    ("width", "allocated", "ctas"), [(32, 32, 16), (64, 64, 8), (512, 512, 1), (513, 576, 1), (576, 576, 1)]
)
def test_only_an_exclusive_allocation_reaches_the_last_64_columns_of_sm_107(width, allocated, ctas):
    report = ts.tmem_plan('arch = "sm_107"\n' + buffer("all", width, role="raw"))
    assert (report.allocated, report.ctas_per_sm) == (allocated, ctas)
    assert any("exclusive" in warning for warning in report.warnings) == (width > 512)


def test_remedies_keep_the_target():
    settings = ("-D", "head_dim=192", "-D", "tile_n=128", "--arch", "sm_107", "--json")
    fixes = json.loads(run("tmem", "fa4-forward", *settings).stdout)["fixes"]
    assert ("Set tile_n = 96", 576) in [(fix["change"], fix["columns"]) for fix in fixes]
    assert all(ts.tmem_plan(fix["plan"]).arch == "sm_107" for fix in fixes)


def test_the_target_is_written_into_a_plan_beside_its_comments():
    text = edited(f"# Mine.\n{WIDE}", {"arch": "sm_107"})
    assert "# Mine." in text and ts.tmem_plan(text).fits
    assert not ts.tmem_plan(text, arch="sm_100").fits


def test_a_target_without_tensor_memory_is_refused_at_its_line():
    with pytest.raises(ts.LayoutError, match="no tensor memory") as raised:
        ts.tmem_plan(f'version = 1\narch = "H100"\n{WIDE}')
    assert raised.value.location.line == 2


@pytest.mark.parametrize(
    ("text", "targets"),
    [  # The opcodes by ptxas 13.4, and the rest by the PTX manual's notes on targets.
        ("tcgen05.mma.cta_group::1.kind::f16 m128n128", ALL),
        ("tcgen05.mma.cta_group::1.kind::i8 m128n128", {"sm_100", "sm_110"}),
        ("tcgen05.mma.cta_group::1.kind::mxf4 m128n128k96", {"sm_103", "sm_107"}),
        ("tcgen05.mma.cta_group::1.kind::mxf4 m128n128k128", {"sm_107"}),
        ("tcgen05.mma.cta_group::1.kind::f8f6f4 idesc=0x28400410", {"sm_107"}),
        ("tcgen05.mma.cta_group::1.kind::mxf4 idesc=0x08a01480", ALL),
        ("tcgen05.mma.sp.cta_group::1.kind::mxf4 idesc=0x08a00484", ALL - {"sm_107"}),
        ("tcgen05.mma.sp.cta_group::1.kind::mxf4 idesc=0x08a01484", {"sm_107"}),
        ("tcgen05.ld.16x32bx2.x2 510", ALL),
        ("tmem(accumulator, 128x64) via tcgen05.ld.32x32b.x8", ALL),
    ],
)
def test_an_instruction_is_read_only_for_the_targets_that_have_it(text, targets):
    assert ts.parse(text).arch == min(targets)
    assert all(ts.parse(text, arch=arch).arch == arch for arch in targets)
    assert all(f"not {arch}" in refusal(text, arch=arch).problem for arch in ALL - targets)


def test_a_load_or_a_buffer_may_reach_column_575_on_sm_107_only():
    load, wide = "tcgen05.ld.16x32bx2.x2 574", "tmem(raw, 128x576)"
    assert ts.parse(load, arch="sm_107").coords[16, 1].tolist() == [0, 575]
    assert "sm_100 has 512" in refusal(load).problem
    assert [len(ts.parse(wide, arch=arch).warnings) for arch in ("sm_100", "sm_107")] == [1, 0]


def test_sparse_fp4_has_an_index_for_every_8_elements_but_for_every_4_on_sm_107():
    text = "tcgen05.mma.sp.cta_group::1.kind::mxf4 m128n64"
    shapes = [ts.parse(text, operand="index", arch=arch).shape for arch in ("sm_100", "sm_107")]
    assert shapes == [(128, 128 // 8), (128, 128 // 4)]
    entry = next(entry for entry in entries() if entry.sparse and ".kind::mxf4." in entry.name)
    assert next(instruction_figure(entry.on("sm_107"), "index").grids).classes.shape == (128, 32)


def test_a_descriptor_for_another_target_exits_1():
    assert run("tmem", "0x28400410", "--kind", "f8f6f4", "--arch", "sm_107").exit_code == 0
    result = run("tmem", "0x28400410", "--kind", "f8f6f4", "--arch", "B200")
    assert result.exit_code == 1 and "for sm_107, not sm_100" in result.stdout
    assert "version 0" in decode_instruction("0x08a01480", "mxf4").warnings_on("sm_100")[0]


def test_a_shared_descriptor_of_sm_107_reaches_past_256_kib():
    found = decode_shared("0x4000404000014040")
    assert (found.arch, found.start_bytes, str(found)) == ("sm_107", 0x40400, "0x4000404000014040")
    assert found.addresses(8, "f16", "K")[0, 0] == 0x40400
    assert decode_shared("0x4000404000010040", "sm_110").start_bytes == 0x400
