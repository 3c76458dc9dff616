"""The TOML that any layout or memory can be written as."""

from dataclasses import fields, replace

import numpy as np
import pytest
from support import samples
from support.samples import SHUFFLED, WITH_GAPS
from support.sources import LOAD

import tilescope as ts
from tilescope.layouts.core.kernel import WrongKind
from tilescope.layouts.core.memory import Memory
from tilescope.layouts.notations.evaluated import layout_query
from tilescope.layouts.notations.memory.evaluated import memory_toml
from tilescope.layouts.notations.reading import read

# The map itself is compared as a table; the rest is about the text that is gone.
LEFT_OUT = {
    "thread_digits",
    "value_digits",
    "table",
    "offsets",
    "form",
    "formula",
    "notes",
    "spans",
    "source",
    "copy_atom",
    "partition",
}


def facts(thing):
    return {field.name: getattr(thing, field.name) for field in fields(thing) if field.name not in LEFT_OUT}


def assert_same(found, layout):
    assert np.array_equal(found.coords, layout.coords) and found.has_digits == layout.has_digits
    if atom := layout.copy_atom:
        assert found.copy_atom[:-1] == atom[:-1]
        if atom.registers:
            assert_same(found.copy_atom.registers, atom.registers)
    assert found.group_shape == layout.group_shape
    assert facts(found) | {"group": 1} == facts(layout) | {"group": 1}


@pytest.mark.parametrize("query", samples.layouts(), ids=lambda query: query.text[:30])
def test_a_layout_comes_back_with_every_field(query):
    layout = read(query).layout
    if layout is None:  # The example asks for values first, or is a memory.
        assert isinstance(read(query).problem, ts.MissingSymbols | WrongKind)
        return
    for one in (layout, layout.transposed()) if layout.shape[1:] else (layout,):
        assert_same(ts.parse(layout_query(one).text), one)


def test_a_copy_atom_comes_back():
    mma = "make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})"
    layout = ts.parse(f"make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{{}}, {mma})", operand="S")
    assert layout.copy_atom.registers
    assert_same(ts.parse(layout_query(layout).text), layout)


def test_a_table_with_empty_slots_comes_back():
    assert_same(ts.parse(layout_query(WITH_GAPS).text), WITH_GAPS)


def test_the_names_of_an_encodings_lengths_come_back():
    layout = ts.parse(LOAD)
    named = replace(layout, origin=replace(layout.origin, labels={layout.origin.components[1]: "kLanes"}))
    assert ts.parse(layout_query(named).text).origin.labels == named.origin.labels


def test_stored_text_opens():
    text = """[tilescope.layout]
version = 1
shape = [4, 8]
dims = ["m", "n"]
lanes = 8
thread_digits = [[2, -1, 1], [4, 0, 1]]
value_digits = [[8, 1, 1]]
"""
    assert [(owner.thread, owner.value) for owner in ts.parse(text).owners((3, 5))] == [(3, 5), (7, 5)]
    memory = ts.parse_memory('[tilescope.memory]\nshape = [2, 2]\nformula = "row * 3 + col"\nspace = 6')
    assert memory.offsets.tolist() == [[0, 1], [3, 4]]


def test_an_edited_map_loses_its_evidence():
    layout = ts.parse("mma.m16n8k16.row.col.f32.f16.f16.f32")
    text = layout_query(layout).text
    assert ts.parse(text).evidence == layout.evidence != ""
    edited = text.replace("thread_digits = [[8, 0, 1], [4, 1, 2]]", "thread_digits = [[4, 1, 2], [8, 0, 1]]")
    assert edited != text and ts.parse(edited).evidence == ""


@pytest.mark.parametrize("text", samples.MEMORIES)
def test_a_memory_comes_back_with_every_field(text):
    memory = ts.parse_memory(text, shape=(64, 64), dtype="f16", define={"N": 64} if " N " in text else None)
    found = ts.parse_memory(memory_toml(memory))
    assert np.array_equal(found.offsets, memory.offsets) and facts(found) == facts(memory)


def test_a_memory_with_no_formula_comes_back():
    assert np.array_equal(ts.parse_memory(memory_toml(Memory(offsets=SHUFFLED))).offsets, SHUFFLED)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("version = 1", "version = 2", "newer"),
        ("threads = 32", "threads = 31", "damaged"),
        ("threads = 32", "threads = 4000000", "limit"),
        ('elements = "', 'elements = "!AAAA', "damaged"),
        ("shape = [8, 12]", "shape = [8, 2]", "outside"),
        ("shape = [8, 12]", "shape = [8, -2]", "'shape' is not valid"),
        ('dims = ["a", "b"]', 'dims = ["a"]', "a name for each dimension"),
        ("lanes = 32", "lanes = 0", "lanes"),
        ("lanes = 32", "lanes = 32\nctas = 5", "ctas"),
        ("lanes = 32", "lane = 32", "no key 'lane'"),
        ("elements =", "value_digits = [[2, 2, 1]]\n#", "axis 2"),
        ("elements =", "value_digits = [[9, 0, 1]]\n#", "outside"),
        ("elements =", "thread_bases = [[1]]\n#", "each basis"),
        (".layout]", ".memory]", "is a memory"),
    ],
)
def test_a_mistake_is_named(old, new, problem):
    with pytest.raises(ts.LayoutError, match=problem):
        ts.parse(layout_query(WITH_GAPS).text.replace(old, new))
