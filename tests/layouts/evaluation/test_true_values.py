"""Ordinary code that is easy to misread gives its true value, or a question that a define answers."""

import numpy as np
import pytest
from support.sources import holding, needs, value_of

import tilescope as ts

SETUP = """class Kernel:
    def _setup(self):
        self.vec = 4

    def __call__(self):
        self.vec = 8; self._setup()
        tile = cute.make_layout((2, self.vec))
"""


def python_size(text, **options):
    return ts.parse_memory(f"{text}\ntile = cute.make_layout((2, vec))", **options).shape[1]


def cpp_size(text, **options):
    return ts.parse_memory(f"{text}\nauto tile = make_layout(make_shape(2, n));", **options).shape[1]


@pytest.mark.parametrize(
    "text",
    [
        "(m, vec), stages = (32, 4), 2",
        "vec = 1_6\nvec //= 4",
        "v = (2, 8, 4)\nvec = v[-1]",
        "vec = 1 << (3 - 1).bit_length()",
        "import math\nvec = int(math.sqrt(16))",
        "vec = -2 ** 2 + 8",
    ],
)
def test_python_gives_what_cpython_does(text):
    names = {}
    exec(text, names)
    assert python_size(text) == names["vec"] == 4


def test_an_attribute_is_what_a_method_last_set():
    assert ts.parse_memory(SETUP).shape == (2, 4)


@pytest.mark.parametrize("value", ['{"f16": 8, "f32": 4}["f32"]', 'int("4")', "4 if (1, 2) < (1, 3) else 8"])
def test_valid_python_that_is_not_computed_is_a_question_and_no_error(value):
    with pytest.raises(ts.MissingSymbols):
        python_size(f"vec = {value}")
    assert python_size(f"vec = {value}", define={"vec": 4}) == 4


def test_a_default_counts_only_if_the_text_does_not_call_the_function():
    text = "def kernel(vec=8):\n    tile = cute.make_layout((2, vec))\n"
    assert ts.parse_memory(text).shape == (2, 8)
    assert ts.parse_memory(text + "kernel(4)").shape == (2, 4)
    with pytest.raises(ts.MissingSymbols, match="vec"):
        ts.parse_memory(text + "kernel(4)\nkernel(2)")


@pytest.mark.parametrize(
    ("head", "with_default", "with_argument"),
    [
        ("template <int n = 8> void f()", "f<>();", "f<4>();"),
        ("void f(int m, int n = 8)", "f(1);", "f(1, 4);"),
    ],
)
def test_a_default_of_cpp_counts_only_if_the_text_passes_nothing_else(head, with_default, with_argument):
    text = head + " { auto tile = make_layout(make_shape(2, n)); }\n"
    assert ts.parse_memory(text + with_default).shape == (2, 8)
    assert ts.parse_memory(text + with_argument).shape == (2, 4)
    with pytest.raises(ts.MissingSymbols):
        ts.parse_memory(f"{text}{with_argument}\n{with_default}")


@pytest.mark.parametrize("then", ["self.tune()", "super().__init__()", "tune(self)"])
def test_an_attribute_that_init_may_go_on_to_change_is_a_question(then):
    text = """class Kernel(Base):
    def __init__(self):
        self.vec = 8
        {}
    def __call__(self):
        tile = cute.make_layout((2, self.vec))
"""
    assert ts.parse_memory(text.format("pass")).shape == (2, 8)
    with pytest.raises(ts.MissingSymbols, match=r"self\.vec"):
        ts.parse_memory(text.format(then))


@pytest.mark.parametrize(
    ("line", "size"),
    [
        ("from mine import ceil_div", "ceil_div(7, 2)"),
        ("from mine import *", "max(1, 4)"),
        ("import mine as math", "math.gcd(4, 8)"),
    ],
)
def test_a_known_name_from_an_unknown_module_is_a_stated_assumption(line, size):
    (note,) = ts.parse_memory(
        f"import cutlass.cute as cute\n{line}\ntile = cute.make_layout((2, {size}))"
    ).notes
    assert "mine" in note and "assumed" in note


def test_a_word_of_cpp_in_a_comment_does_not_make_python_cpp():
    assert ts.parse_memory("vec = 16 // 4  # using halves\nmake_layout((2, vec))").shape == (2, 4)


@pytest.mark.parametrize(
    "text",
    [
        "int n = 8; auto&& r = n; r = 4;",
        "int n = 8; HALVE;",
        "int n = 8; input >> n;",
        "__constant__ int n = 8;",
        'int n = 8;\n#include "halve.inc"',
        "int n = 4; { int (n); n = 8; }",
        "int n = 8; int (&r) = n; r = 4;",
        "int n = 8; std::add_lvalue_reference_t<int> r = n; r = 4;",
    ],
)
def test_cpp_that_may_change_a_variable_is_a_question(text):
    with pytest.raises(ts.MissingSymbols) as raised:
        cpp_size(text)
    assert raised.value.names == ("n",)
    assert cpp_size(text, define={"n": 4}) == 4


@pytest.mark.parametrize(
    "text",
    [
        "constexpr int N = 8, col = 0; int n = col < N >> 1 ? col + 4 : col - 4;",
        "int n = -std::min<int>(3u, -4);",
        "typedef unsigned char Byte, *Bytes; Byte n = 260;",
        "int n = compl -5;",
        "template <class T> T twice(T x) { return 2 * x; } int n = -twice(~(1 == 1));",
    ],
)
def test_cpp_gives_what_the_standard_says(text):
    assert cpp_size(text) == value_of("n", text) == 4


def test_the_same_operators_in_an_index_formula():
    row, col = np.indices((4, 8))
    text = "row * 8 + 4 + std::min<int>(3u, -4) + (col < N >> 1 ? col + 4 : col - 4)"
    assert np.array_equal(ts.parse_memory(text, shape="4x8", define={"N": 8}).offsets, row * 8 + (col ^ 4))


def test_an_answer_has_the_spans_that_it_used():
    text = f"constexpr int k = 2;\nconstexpr int unused = 5;\nconstexpr int n = k * 4;\nusing Probe = {holding('n')};"
    spans = ts.parse(text).spans
    assert [span.line for span in spans] == [1, 3, 4]
    assert spans[1].text[spans[1].column :][: spans[1].length] == "k * 4"


@pytest.mark.parametrize("header", ['"/home/me/config.h"', "<me/config.h>", r'"C:\me\config.h"'])
def test_a_default_after_an_include_names_the_headers_and_no_path(header):
    text = f"#include <cstdint>\n#include {header}\n#include <last.h>\n#ifndef N\n#define N 8\n#endif\n"
    (note,) = ts.parse({"/home/me/k.hpp": f"{text}using Probe = {holding('N')};"}, arch="gfx942").notes
    assert note == "N has its default; it is assumed not to be defined in config.h and last.h."


def test_a_later_name_of_a_typedef_is_asked_for():
    assert needs(f"typedef short A, B; constexpr int n = sizeof(B); using Probe = {holding('n')};") == {"B"}
