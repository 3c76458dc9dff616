"""What Python programs give in place of text, and what a notebook shows of the results."""

import subprocess
import sys
from dataclasses import make_dataclass

import nbclient
import nbformat
import numpy as np
import pytest
import tensor_layouts as tl
from support.samples import BLOCKED
from support.sources import LOAD, needs, refusal

import tilescope as ts

MMA = "mma.m16n8k8.f32.f16.f16.f32"
WARP = {"threads": 32, "values": 4}


def accumulator(thread, value):
    return thread // 4 + 8 * (value // 2), thread % 4 * 2 + value % 2


def gluon(name, **fields):
    """A stand-in with the name and the fields of one of Gluon's dataclasses."""
    return make_dataclass(name, fields)(**fields)


def test_an_array_a_list_and_a_function_give_the_layout():
    expected = ts.parse(MMA)
    for given, define in ((expected.coords, None), (expected.coords.tolist(), None), (accumulator, WARP)):
        layout = ts.parse(given, define=define, arch="sm_80")
        assert ts.compare(layout, expected).kind == "same" and layout.has_digits and not layout.warnings
    assert needs(accumulator) == {"threads", "values"}


def test_a_function_may_leave_slots_empty_and_give_one_coordinate():
    layout = ts.parse(
        lambda thread, value: thread if thread < 8 else None, define={"threads": 64, "values": 1}, wave=64
    )
    assert (layout.shape, layout.warps, layout.coords[8, 0].tolist()) == ((8,), 1, [-1])


def test_an_array_and_a_function_give_the_memory():
    padded = ts.parse_memory("pad(8)", shape=(16, 64)).offsets
    assert np.array_equal(ts.parse_memory(padded).offsets, padded)
    memory = ts.parse_memory(lambda row, col: row * 72 + col, shape=(16, 64), dtype="f16")
    assert np.array_equal(memory.offsets, padded) and memory.to("c") == "row * 72 + col"
    assert "overlap" in ts.parse_memory([[0, 1], [1, 2]]).warnings[0]


def test_the_objects_of_tensor_layouts_give_what_calling_them_gives():
    plain = tl.Layout(((2, 4), 16), ((16, 32), 1))
    for thing in (
        plain,
        tl.compose(tl.Swizzle(2, 1, 3), plain),
        tl.ComposedLayout(tl.Swizzle(2, 1, 3), plain, offset=16),
    ):
        assert ts.parse_memory(thing).offsets.tolist() == [
            [thing(row, col) for col in range(16)] for row in range(8)
        ]
    assert (
        ts.parse_memory(tl.Layout((8,), (2,))).offsets[3]
        == ts.parse_memory(tl.Tensor(tl.Layout(8, 2))).offsets[3]
        == 6
    )
    threads = tl.Layout(((4, 8), (2, 2)), ((32, 1), (16, 8)))
    assert np.array_equal(ts.parse(threads, shape=(16, 8)).coords, ts.parse(MMA).coords)


def test_an_atom_of_tensor_layouts_gives_each_operand():
    from tensor_layouts.atoms_nv import SM80_16x8x16_F32F16F16F32_TN as atom

    for operand in "AC":
        expected = ts.parse("mma.m16n8k16.f32.f16.f16.f32", operand=operand)
        assert np.array_equal(ts.parse(atom, operand=operand).coords, expected.coords)


def test_a_gluon_object_gives_what_its_attribute_gives():
    blocked = gluon(
        "BlockedLayout",
        size_per_thread=[1, 8],
        threads_per_warp=[4, 8],
        warps_per_cta=[4, 1],
        order=[1, 0],
        cga_layout=[],
    )
    sliced = gluon("SliceLayout", dim=gluon("constexpr", value=1), parent=blocked)
    expected = ts.parse(f"#ttg.slice<{{dim = 1, parent = {BLOCKED}}}>", shape=(64,))
    assert np.array_equal(ts.parse(sliced, shape=(64,)).coords, expected.coords)


def test_no_library_is_imported_to_read_an_object():
    script = "import sys, types, tilescope as ts; ts.parse_memory(types.SimpleNamespace(shape=(4, 8), stride=(8, 1))); assert not {'tensor_layouts', 'triton', 'cutlass'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_path_is_read_and_a_string_is_never_opened(tmp_path):
    header, constants = tmp_path / "load.hpp", tmp_path / "sizes.hpp"
    header.write_text(f"using Load = {LOAD.replace('4, 4, 8', 'kTrips, 4, 8')};", encoding="utf-16")
    constants.write_text("constexpr int kTrips = 4;")
    assert ts.parse([constants, header]).shape == ts.parse(header, define={"kTrips": 4}).shape == (128, 64)
    assert ts.scan(header)[0].file == str(header)
    for call in (ts.parse, ts.parse_memory, ts.scan):
        for name in (str(header), "kernel.cu", r"C:\My Kernels\gemm.py", "../build/out"):
            with pytest.raises(ts.LayoutError, match=r"pathlib\.Path"):
                call(name)
        with pytest.raises(ts.LayoutError, match="cannot read"):
            call(tmp_path / "absent.cu")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (np.zeros((32, 4), int), "thread, value and dimension"),
        (np.zeros((32, 4, 2)), "whole numbers"),
        ([[[0, 0]], [[0]]], "no array"),
        (np.full((1, 1, 2), 10**6), "limit"),
        (lambda thread, value: 1 // value, "fails for (0, 0)"),
        (lambda thread, value: (thread / 2, value), "whole numbers"),
        (object(), "no description of a layout"),
    ],
)
def test_a_mistaken_object_is_named(given, words):
    assert words in str(refusal(given, define=WARP if callable(given) else None))


def test_a_real_notebook_shows_tables_and_keeps_text_as_text():
    cells = [
        f"import tilescope as ts\nts.scan({{'<b>a.hpp': 'using Load = {LOAD};'}})",
        "ts.solve([(ts.parse('mma.m16n8k16.f32.f16.f16.f32', operand='A'), 'ldmatrix')], shape=(64, 64))",
        "ts.parse(lambda thread, value: (thread, value), define={'threads': 32, 'values': 2})",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    scanned, solved, drawn = (cell.outputs[0].data for cell in nbclient.execute(notebook).cells)
    assert all(part in scanned["text/html"] for part in ("<table>", ">Load<", ">128x64<", "&lt;b&gt;a.hpp"))
    assert all(part in solved["text/html"] for part in ("<table>", ">wavefronts<", "Swizzle&lt;3,3,3&gt;"))
    assert "image/svg+xml" in drawn
