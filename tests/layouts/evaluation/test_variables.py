"""A C++ variable has the value that its statements give it, or is asked for."""

import sys

import numpy as np
import pytest
from support.sources import holding, needs, value_of

import tilescope as ts

ROW, COL = np.indices((4, 8))


@pytest.mark.parametrize(
    ("before", "n"),
    [
        ("int n = 8; n = 4;", 4),
        ("int n = 8; n >>= 1; ++n; n--; n *= 3;", 12),
        ("int n = 8; if (n > 4) { n = 2; } else n = 3;", 2),
        ("int n = 8; { n = 6; int n = 1; n = 2; }", 6),
        ("unsigned char n = 250; n += 10;", 4),
        ('int n = 8; int m = n; m = 2; printf("%d", n);', 8),
        ("int twice(int x) { x *= 2; return x; } int n = 3; n = twice(n);", 6),
        ("constexpr int n = 8; HALVE; update(n);", 8),
    ],
)
def test_assignments_are_followed(before, n):
    assert value_of("n", before) == n


@pytest.mark.parametrize(
    "between",
    [
        "auto&& r = n; r = 4;",
        "int& r = n; n = 2; r = 4;",
        "using R = int&; R r = n; r = 4;",
        "int m = 1, &r = n; r = 4;",
        "int* p = &n; *p = 4;",
        "HALVE;",
        "halve();",
        "int m = HALVED();",
        "update(n);",
        "std::cin >> n;",
        "int m = (n = 4);",
        "int m = n++;",
        "auto f = [&] { n = 4; }; f();",
        "void f() { n = 4; }",
        "for (int i = 0; i < 2; ++i) n /= 2;",
        "if (small) n = 4;",
        "goto over; n = 4; over: ;",
    ],
)
def test_a_variable_that_unread_code_can_reach_is_asked_for(between):
    text = f"int n = 8; {between}\nusing Probe = {holding('n')};"
    assert needs(text) == {"n"}
    assert ts.parse(text, define={"n": 4}).values == 4


@pytest.mark.parametrize(
    ("text", "offsets"),
    [
        ("row * 16 + (col < N >> 1 ? col + 4 : col - 4)", ROW * 16 + (COL + 4) % 8),
        ("row * N + col + 4 + std::min<int>(3u, -4)", ROW * 8 + COL),
        ("int at = col; if (row > 1) at ^= 1; return row * N + at;", ROW * 8 + (COL ^ (ROW > 1))),
        (
            "int f(int row, int col) { if (row == 0) return col; return N * row + (col ^ 2); }",
            ROW * 8 + (COL ^ 2 * (ROW > 0)),
        ),
    ],
)
def test_a_formula_has_the_same_evaluator(text, offsets):
    assert np.array_equal(ts.parse_memory(text, shape="4x8", define={"N": 8}).offsets, offsets)


@pytest.mark.parametrize(
    ("before", "assumed"),
    [
        ("constexpr Count n = 8;", "Count"),
        ('#include "config.hpp"\n#ifndef n\n#define n 8\n#endif', "config.hpp"),
        (
            "constexpr int k = 8; struct S : Base { static constexpr int v = k; }; constexpr int n = S::v;",
            "Base",
        ),
        ("constexpr int f() { CHECK_SIZES; return 8; } constexpr int n = f();", "CHECK_SIZES"),
    ],
)
def test_what_rests_on_a_missing_header_is_stated(before, assumed):
    layout = ts.parse(f"{before}\nusing Probe = {holding('n')};", arch="gfx942")
    (note,) = layout.notes
    assert layout.values == 8 and assumed in note and "assum" in note


def test_deep_text_is_read_without_a_change_to_the_recursion_limit(monkeypatch):
    monkeypatch.setattr(sys, "setrecursionlimit", None)
    chain = "".join(f"constexpr int n{i + 1} = n{i} + 1;" for i in range(150))
    assert value_of("(" * 150 + "n150" + ")" * 150, f"constexpr int n0 = 0; {chain}") == 150
