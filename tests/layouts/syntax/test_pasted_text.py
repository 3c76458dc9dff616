"""Text as people and machines really deliver it, and text past the limits."""

import html

import pytest
from reference.digest_tables import cases
from support.sources import LOAD, LOAD_NAMES, LOAD_SOURCE, encoding, holding, refusal, value_of

import tilescope as ts


def prefixed(margin):
    return "".join(
        margin.format(number) + line for number, line in enumerate(LOAD_SOURCE.splitlines(True), 8)
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LOAD_SOURCE,
        LOAD_SOURCE.replace("\n", "\r\n"),
        LOAD_SOURCE.replace("\n", "\r"),
        LOAD_SOURCE.replace("    ", "\t"),
        LOAD_SOURCE.replace(" ", "\u00a0"),
        LOAD_SOURCE.replace("Run", "Ru\u200bn"),
        LOAD_SOURCE.replace('"rows', "“rows").replace('over"', "over”"),
        *(LOAD_SOURCE.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32")),
        ("// größe\n" + LOAD_SOURCE).encode("cp1252"),
        html.escape(LOAD_SOURCE),
        f"Here's what I have (it's short):\n```cpp\n{LOAD_SOURCE}```\nWhy?",
        f"`{LOAD}`",
        *map(prefixed, ["> ", "+", "{:3} | ", "{}:", "{:6}\t", "2026-01-05T10:11:12.1234567Z "]),
        "--- a/p.hpp\n+++ b/p.hpp\n@@ -1,9 +1,9 @@\n"
        + prefixed(" ").replace("     static_", "-    constexpr index_t Run = 1;\n+    static_"),
    ],
    ids=lambda text: f"{type(text).__name__}-{len(text)}",
)
def test_the_same_layout_however_it_was_saved(text):
    assert ts.parse(text, define=LOAD_NAMES).owners((17, 40)) == [(141, 0, 2, 13, 0)]


def test_a_binary_file_and_empty_text_are_named():
    assert "binary file" in refusal({"a.out": b"\x7fELF\x02\x01\x01\0\0\0\0\0"}).problem
    assert "no code" in refusal(" // nothing\n").problem
    assert "found no layout" in refusal("int main() {}").problem


@pytest.mark.parametrize("shape", [(128, 64), [128, 64], "128x64", "128 × 64", "(128, 64)"])
def test_a_shape_that_agrees_is_ignored(shape):
    assert ts.parse(LOAD, shape=shape).shape == (128, 64)


def test_a_shape_that_disagrees_is_an_error():
    assert "128x64 tile, not 64x128" in refusal(LOAD, shape=(64, 128)).problem


PRINTED = cases("ck/observed-patterns")[0]["printed"][0]
QUALIFIED = (
    LOAD.replace("tile_", "ck_tile::tile_")
    .replace("sequence", "ck_tile::sequence")
    .replace("tuple", "ck_tile::tuple")
)


def test_a_printed_distribution_among_other_output():
    text = f"[0] tile_distribution{{tile_distribution_encoding: {PRINTED}, ps_ys_to_xs_: x{{sequence<9>,\ntuple<sequence<1>>}}}}\n"
    assert ts.parse(text * 64).shape == (128, 64)


def test_a_damaged_printout_is_refused():
    assert "cut off" in refusal(PRINTED[:150]).problem
    assert "NDimX: 3" in refusal(PRINTED.replace("NDimX: 2", "NDimX: 3")).problem


@pytest.mark.parametrize(
    "text",
    [
        f"k.hip:9:3: error: implicit instantiation of undefined template 'Peek<{QUALIFIED}>'\n    9 |   Peek<D> p;\n      |   ^",
        f"k.hip:9:3: error: no viable conversion from '{holding('N')}' (aka '{LOAD}') to 'int'",
        f"\x1b[1mk.hip:9:3: \x1b[0;1;31merror: \x1b[0m'ck_tile::tile_distribution<A<sequence<3>>, B, {QUALIFIED}, C>' is bad",
        f"k.cpp:9:3: error: aggregate ‘Peek<{QUALIFIED.replace('>>', '> >')} > p’ has incomplete type",
        f"k.hip:4:1: note: in '{LOAD}'\n    4 |  using D = tile_distribution_encoding<sequence<>,\nk.hip:5:1: note: '{QUALIFIED}'",
    ],
)
def test_a_compilers_message(text):
    assert ts.parse(text).to("ck") == LOAD


@pytest.mark.parametrize("gap", ["[...]", "(no argument)", "[2 * ...]"])
def test_a_message_with_entries_left_out_is_refused(gap):
    assert (
        "-fno-elide-type" in refusal(f"note: no known conversion from '{LOAD.replace('4, 4', gap)}'").problem
    )


def test_a_comment_that_mentions_an_error_is_no_message():
    text = LOAD_SOURCE.replace("// rows", "// note: rows").replace("rows are", "error: rows are")
    assert ts.parse(text, define=LOAD_NAMES).shape == (128, 64)


def chain(length):
    return "constexpr int a0 = 1;" + "".join(f"constexpr int a{i + 1} = a{i} + 1;" for i in range(length))


def test_long_chains_and_deep_brackets_within_the_limit():
    assert value_of("a190", chain(190)) == 191
    assert value_of("(" * 190 + "3" + ")" * 190) == 3


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(" " * (4 * 2**20 + 1), id="text"),
        pytest.param(holding("(" * 300 + "1" + ")" * 300), id="brackets"),
        pytest.param(holding("-" + " -" * 300 + "1"), id="prefixes"),
        pytest.param("tile_distribution_encoding<" * 300, id="angles"),
        pytest.param("if (x) " * 9000 + LOAD, id="statements"),
        pytest.param(chain(300) + holding("a300"), id="chain"),
        pytest.param(holding("1" + " + 1" * 60000), id="sum"),
        pytest.param("constexpr int f(int n) { return f(n + 1); }" + holding("f(0)"), id="recursion"),
        pytest.param(
            "constexpr int f(int n) { return n ? f(n - 1) + f(n - 1) : 0; }" + holding("f(60)"), id="steps"
        ),
        pytest.param("template <int N> struct S : S<N + 1> {};" + holding("S<0>::n"), id="bases"),
        pytest.param(
            "#define M0 1\n" + "".join(f"#define M{i + 1} M{i} + M{i}\n" for i in range(40)) + holding("M40"),
            id="macros",
        ),
        pytest.param(holding("1 << 4000"), id="shift"),
        pytest.param(holding(2**16 + 1), id="slots"),
        pytest.param(encoding([], [[64, 1, 2**30]], [[1]], [[0]], [1], [1]), id="elements"),
        pytest.param(encoding([2**30], [[1]], [[0]], [[0]], [1], [0]), id="copies"),
    ],
)
def test_past_a_limit(text):
    assert "limit" in refusal(text).problem


@pytest.mark.parametrize(
    "text", ["8 + row * 16 + col\n", "16 * row + col + 8\n", "3 + row * 16 +\n40 + col - 35"]
)
def test_a_number_that_starts_a_formula_is_no_line_number(text):
    assert ts.parse_memory(text, shape=(4, 16)).offsets.ravel().tolist() == list(range(8, 72))
