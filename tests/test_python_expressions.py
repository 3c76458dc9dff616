"""Python source in a CuTe or Gluon text means what it means to Python."""

import pytest
from helpers import needs

import tilescope as ts


def source(statements):
    return f"{statements}\ntile = cute.make_layout((32, n), stride=(1, 32))"


def by_python(statements):
    names = {}
    exec(statements, names)
    return names["n"]


@pytest.mark.parametrize(
    "statements",
    [
        "n = int(7 / 2 * 2)",
        "n = (-7) // 2 + 9",
        "n = -7 % 4",
        "n = 0 or 4",
        "n = 2 and 6",
        "n = 2 if 1 < 9 < 4 else 3",
        "n = 2 if (1 < 9) < 4 else 3",
        "n = 2 if 6 & 2 == 2 else 3",
        "n = (1 << 31 >> 29) + 8",
        "n = 65536 * 65536 // 2**30",
        "a, b = 2, 3\na, b = b, a\nn = a * 10 + b",
    ],
)
def test_the_value_is_pythons(statements):
    n = by_python(statements)
    assert ts.parse(source(statements), shape=(32, n)).values == n


@pytest.mark.parametrize(
    "statements",
    [
        "n = 2\nm = n = 4",
        "sizes = [2, 4]\nsizes.reverse()\nn = sizes[0]",
        "sizes = [2, 4]\nsizes[0] += 1\nn = sizes[0]",
        "n = 2\nn >>= 1",
        "n = 2\nwith stages() as n:\n    pass",
    ],
)
def test_a_name_that_changes_is_asked_for(statements):
    assert needs(source(statements), shape=(32, 2))


def test_a_line_of_cpp_divides_as_cpp_does():
    assert ts.parse("Layout<Shape<_32, Int<-7 / 2 + 9>>>", shape=(32, 6)).values == 6
