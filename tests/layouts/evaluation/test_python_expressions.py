"""Python source in a CuTe or Gluon text means what it means to Python."""

import pytest
from support.sources import needs, refusal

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
        "n = 2\nm = n = 4",
        "n = 16\nn >>= 1\nn //= 2",
        "(m, n), stages = (32, 4), 2",
        "v = [8, 4]\nn = v[-1] * len(v[:1])",
        "n = 1_6",
        "n = 8\nif n > 4: n = 2\nelif n > 2: n = 3\nelse: n = 5",
        "n = 3\nif n > 4:\n    n = 2\nelif n > 3:\n    n = 7\nelse:\n    n += 2",
        "def f(a, b=3):\n    if a is None:\n        return b\n    a *= b\n    return a\nn = f(None) + f(2, b=5)",
        "def f():\n    return k\nk = 6\nn = f()",
        "import math\nn = math.prod((*[2, 3], 2)) + max([1, 2]) + math.ceil(3 / 2)",
        "n = 2 if 'a' == \"a\" and 3 in (1, 3) else 5  # é",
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
        "sizes = [2, 4]\nsizes.reverse()\nn = sizes[0]",
        "sizes = [2, 4]\nsizes[0] += 1\nn = sizes[0]",
        "n = 2\nfor i in range(3):\n    n += 1",
        "n = 2\ntry:\n    n = int(text)\nexcept ValueError:\n    pass",
        "n = 2\nfrom config import n",
        "n = 2\nfrom config import *",
        "n = 2\nglobals()['n'] = 4",
        "n = 2\nprint(f'{(n := 4)}')",
        "n = 2\n_, *rest, n = 1, 2, 4",
        "n = 2\nalias n += 2",
        "sizes = [2]\nsame = sizes\nsame[0] = 4\nn = sizes[0]",
        "sizes = same = [2]\nsame[0] = 4\nn = sizes[0]",
        "sizes = [[2]]\nfirst = sizes[0]\nfirst.insert(0, 4)\nn = sizes[0][0]",
        "def grow(xs):\n    xs += [4]\nsizes = [2]\ngrow(sizes)\nn = len(sizes)",
        "@doubled\ndef two():\n    return 2\nn = two()",
        "n = 2\nwith stages() as n:\n    pass",
    ],
)
def test_a_name_that_changes_is_asked_for(statements):
    assert needs(source(statements), shape=(32, 2))


def test_a_line_of_cpp_divides_as_cpp_does():
    assert ts.parse("Layout<Shape<_32, Int<-7 / 2 + 9>>>", shape=(32, 6)).values == 6


KERNEL = """class Kernel:
    def __init__(self):
        self.rows = 32

    def _setup(self):
        {}

    def __call__(self):
        self.vec = 8
        self._setup()
        tile = cute.make_layout((self.rows, self.vec))
"""


@pytest.mark.parametrize(("body", "vec"), [("self.vec = 4", 4), ("self.stages = 2", 8)])
def test_a_method_is_followed(body, vec):
    assert ts.parse_memory(KERNEL.format(body)).shape == (32, vec)


@pytest.mark.parametrize("body", ["self.tune()", "tune(self)", "if self.wide: self.vec = 4"])
def test_an_attribute_that_unread_code_can_reach_is_asked_for(body):
    with pytest.raises(ts.MissingSymbols) as missing:
        ts.parse_memory(KERNEL.format(body))
    assert missing.value.names == (("self.wide",) if "wide" in body else ("self.rows", "self.vec"))


def test_a_text_that_could_be_either_language_is_refused_where_they_differ():
    assert ts.parse_memory("make_layout(make_shape(8 / 2, 4))").shape == (4, 4)
    with pytest.raises(ts.LayoutError, match=r"3 in C\+\+ and 3\.5 in Python"):
        ts.parse_memory("make_layout(make_shape(7 / 2, 4))")


def test_a_given_value_starts_a_name_that_the_text_only_updates():
    assert ts.parse_memory(source("n = n // 2"), define={"n": 8}).shape == (32, 4)
    assert ts.parse_memory(source("n = 2\nif wide:\n    n *= 2"), define={"n": 8}).shape == (32, 8)


@pytest.mark.parametrize(
    ("call", "keyword"),
    [("cute.make_layout((8, 8)).compose(tiler=4)", "tiler"), ("cute.make_layout(max(4, 8, key=abs))", "key")],
)
def test_a_keyword_that_a_call_does_not_read_is_not_asked_for_as_a_name(call, keyword):
    problem = refusal(f"import cutlass.cute as cute\nlayout = {call}").problem
    assert f"keyword arguments, such as {keyword}=, are not read" in problem
