"""The options that every export has: what each takes, what it refuses, and how it is stored."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilescope as ts
from tilescope.app.figures.figure import Pick
from tilescope.app.figures.options import NAMES, Crop, Options

# The name, a value that a user may give, and what docs/reference/export.md says it means. An inch is 96 pixels.
TAKEN = [
    ("title", "A = B; 3,5", "A = B; 3,5"),
    ("title", False, ""),
    ("caption", "one\ntwo", "one\ntwo"),
    ("legend", False, False),
    ("labels", "runs", "runs"),
    ("labels", True, "all"),
    ("panels", "A, D", ("A", "D")),
    ("panels", ["B"], ("B",)),
    ("crop", "0:32,8:", (Crop("", 0, 32, 8, None),)),
    ("crop", {"A": ((1, 2), (3, 4)), "D": "5:6,:7"}, (Crop("A", 1, 2, 3, 4), Crop("D", 5, 6, 0, 7))),
    ("select", (3, 5), Pick("", 3, 5)),
    ("select", "D=0,12", Pick("D", 0, 12)),
    ("theme", "dark", "dark"),
    ("theme", "grey", "print"),
    ("width", "2in", 192),
    ("width", "127mm", 480),
    ("width", "150pt", 200),
    ("width", "page", 662.4),
    ("scale", 0.5, 0.5),
]
REFUSED = {
    "title": [3, ["a"]],
    "caption": [2.5],
    "legend": ["perhaps"],
    "labels": ["some"],
    "crop": ["0:32", "a:b,c:d", 7],
    "select": ["3", "-1,2", (1, 2, 3, 4)],
    "theme": ["sepia"],
    "width": [300, "1in", "101in", "wide"],
    "scale": [0, 17, "2", float("nan")],
    "embed": ["perhaps"],
}


def reopened(options):
    return Options.read(json.loads(json.dumps(options.stored())))


@pytest.mark.parametrize(("name", "value", "meaning"), TAKEN)
def test_an_option_means_what_the_manual_says_and_comes_back_from_a_file(name, value, meaning):
    options = Options.read({name: value})
    assert options == reopened(options) == Options(**{name: meaning}) != Options()


@pytest.mark.parametrize(("name", "value"), [(name, value) for name in REFUSED for value in REFUSED[name]])
def test_a_bad_option_is_refused_by_its_name(name, value):
    with pytest.raises(ts.LayoutError, match="cell" if name == "select" else name):
        Options.read({name: value})


def test_every_option_has_a_case_and_consent_to_embed_is_never_stored():
    assert {name for name, *_ in TAKEN} | {"embed"} == set(NAMES)
    assert Options.read({"embed": True}).embed and Options(embed=True).stored() == {}


WORDS = st.lists(st.sampled_from([*"09:,.=;- \n", "12", "in", "mm", "D", "page"]), max_size=8).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["", "D", "a=b"]), inner, max_size=2)
    ),
    max_leaves=5,
)


@given(VALUES)
def test_any_other_value_is_refused_or_comes_back_too(value):
    for name, *_ in TAKEN:
        try:
            options = Options.read({name: value})
        except ts.LayoutError:
            continue
        assert reopened(options) == options
