"""Code that is not followed makes a question of a variable, and what a missing header may change is stated."""

import pytest
from support.sources import holding, needs, value_of

import tilescope as ts

LAYOUT = "\ntile = cute.make_layout((2, n))"


def python_size(text):
    return ts.parse_memory(text + LAYOUT).shape[1]


@pytest.mark.parametrize(
    "text",
    [
        "def f():\n    return k\nk = 2\nn = f()\nk = 5\nn += f()",
        "sizes = [8, 4]\nm, n = sizes",
        "n = -7 % 4;\nm = 2;\nn = n * m;",
        "def f(x):\n    return 1 if x < 2 else x + f(x // 2)\nn = f(9)",
    ],
)
def test_the_value_is_pythons(text):
    names = {}
    exec(text, names)
    assert python_size(text) == names["n"]


@pytest.mark.parametrize(
    "text",
    [
        "n = 2\ndef f():\n    n = 1\n    def g():\n        global n\n        n = 4\n    g()\nf()",
        "k = 2\ndef f():\n    from config import k\n    return k\nn = f()",
        "from math import floor as ceil\nn = ceil(7 / 2)",
        "def f(seen=[1]):\n    k = seen[0]\n    seen[0] += 1\n    return k\nn = f() + f()",
        "a = [2]\nb, c = a, 1\na[0] = 4\nn = b[0]",
        "a = [2]\nb = cutlass.const_expr(a)\nb[0] = 4\nn = a[0]",
        "a = [2]\n@register(a)\ndef f():\n    pass\nn = a[0]",
        "later = ((n := i) for i in range(4))\nn = 2\nsum(later)",
        "n = 2 if 'a\\n' == 'a\\t' else 4",
    ],
)
def test_python_that_is_not_followed_is_asked_about(text):
    with pytest.raises(ts.MissingSymbols):
        python_size(text)


def test_a_method_starts_with_the_attributes_of_its_caller():
    text = """class Kernel:
    def _setup(self, parts):
        self.vec //= parts
        self.rows = self._rows()

    def _rows(self):
        return 128 // self.vec

    def __call__(self):
        self.vec = 8
        self._setup(2)
        tile = cute.make_layout((self.rows, self.vec))
"""
    assert ts.parse_memory(text).shape == (32, 4)


@pytest.mark.parametrize(
    ("before", "n"),
    [
        ("int n = 8; if (n > 4) do { n = 2; } while (0); else n = 3;", 2),
        ("int n = 8; { (void)n; n = 4; }", 4),
        ("auto n = 8; n = 2.5; n *= 2;", 4),
        ("int n = 8; int a, b; a = b = 1; switch (a) { case 1: b = 2; }", 8),
        ('int n = 8; auto code = R"(\nn = 1; n = 2;\n)";', 8),
        (
            "constexpr int k = 3; struct S { static const int k = 5; }; int S::f() { return k; } int n = f();",
            5,
        ),
    ],
)
def test_the_value_is_that_of_cpp(before, n):
    assert value_of("n", before) == n


@pytest.mark.parametrize(
    "before",
    [
        "int n = 8; int& at() { return n; } at() = 4;",
        "int n = 8; void set(int n) { ::n = n; }",
        "int next() { static int k = 0; k += 1; return k; } int n = next() + next();",
        "int f(int k) { if (k) goto out; return 1; out: return 2; } int n = f(1);",
        "int n = 8;\n#ifdef WIDE\n++n;\n#endif",
        "int n = 8; std::cin.get(n);",
    ],
)
def test_cpp_that_is_not_followed_is_asked_about(before):
    assert needs(f"{before}\nusing Probe = {holding('n')};") == {"n"}


def test_the_comma_operator_makes_no_tuple():
    with pytest.raises(ts.MissingSymbols):
        ts.parse_memory("auto n = (3, 4);\nauto tile = make_layout(make_shape(2, n));")


@pytest.mark.parametrize("declaration", ["constexpr int n{8} * 2;", "constexpr int n(8) 2;", "int n = 8 2;"])
def test_tokens_left_over_are_refused(declaration):
    with pytest.raises(ts.LayoutError, match="expected"):
        value_of("n", declaration)


DEFAULT = '#include "config.hpp"\n#ifndef WIDTH\n#define WIDTH 4\n#endif\n'


@pytest.mark.parametrize(
    ("before", "assumed"),
    [
        (DEFAULT + "#define TWICE (2 * WIDTH)\nconstexpr int n = TWICE;", "config.hpp"),
        (DEFAULT + "int n = 8;\n#if WIDTH > 4\nn = 2;\n#endif", "config.hpp"),
        (
            "constexpr int k = 8; struct A : Base {}; struct S : A { static const int v = k; }; int n = S::v;",
            "Base",
        ),
        ("constexpr int k = 8; int Policy::f() { return k; } constexpr int n = f();", "Policy"),
        ("constexpr int f(int k) { if (k) { LEAVE; } return 8; } constexpr int n = f(1);", "LEAVE"),
        ("int n = 8; int m = NEXT;", "NEXT"),
        ("int n = 8; count_t m = n;", "count_t"),
    ],
)
def test_an_assumption_names_what_the_text_lacks(before, assumed):
    layout = ts.parse(f"{before}\nusing Probe = {holding('n')};", arch="gfx942")
    (note,) = layout.notes
    assert layout.values == 8 and assumed in note and "assum" in note


def test_a_formula_states_its_assumptions():
    (note,) = ts.parse_memory("Count pitch = 9; return row * pitch + col;", shape="4x8").notes
    assert "Count" in note
