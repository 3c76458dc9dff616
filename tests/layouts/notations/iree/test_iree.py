"""IREE's nested_layout as people have it. tests/layouts/notations/test_languages.py has IREE's own tables."""

import numpy as np
import pytest
from support.sources import refusal

import tilescope as ts

SUMS = """#iree_vector_ext.nested_layout<
  subgroup_tile = [1, 1], batch_tile = [1, 1], outer_tile = [1, 1],  // One instruction.
  thread_tile = [4, 16], element_tile = [4, 1], subgroup_strides = [0, 0], thread_strides = [16, 1]
>"""
HALF = SUMS.replace("[4, 16]", "[2, 16]")


def test_the_accumulator_of_an_mfma_in_both_spellings():
    expected = ts.parse("v_mfma_f32_16x16x16_f16", arch="gfx942").coords
    for text in (SUMS, SUMS.replace("thread_tile", "threads_per_outer")):
        assert np.array_equal(ts.parse(text).coords, expected)


def test_the_size_of_a_subgroup_is_asked_for_unless_the_text_settles_it():
    assert refusal(HALF).option == "wave"
    assert ts.parse(HALF, arch="gfx942").threads == 64
    assert ts.parse(f"#info = #iree_codegen.translation_info<subgroup_size = 32>\n{HALF}").threads == 32


def test_a_module_lists_its_layouts_by_alias_or_line():
    text = f"#sums = {SUMS}\n// #old = {SUMS.splitlines()[0]}\n%a = to_layout %b to layout({HALF})"
    assert [(entry.name, entry.shape) for entry in ts.scan(text, wave=64)] == [
        ("sums", (16, 16)),
        ("layout@6", (8, 16)),
    ]
    assert ts.parse(text, pick="#sums").name == "sums"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("batch_tile", "batch_tiles", "did you mean batch_tile"),
        ("outer_tile = [1, 1],", "", "lacks outer_tile"),
        ("[4, 1]", "[4]", "differ in length"),
        ("[16, 1]", "[0, 1]", "may be 0 only"),
        ("[16, 1]", "[4, 1]", "overlap"),
        ("[16, 1]", "[32, 1]", "128 lanes"),
        ("\n>", "", "expected a key"),
    ],
)
def test_a_mistake_in_a_nested_layout_is_named(old, new, words):
    assert words in str(refusal(SUMS.replace(old, new), wave=64))
