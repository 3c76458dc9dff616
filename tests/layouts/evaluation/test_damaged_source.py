"""A CK function with one word changed gives the encoding that a compiler makes of it, or no answer."""

import random
import re
import subprocess

import numpy as np
import pytest
from support.programs import program
from support.sources import LOAD, LOAD_NAMES, LOAD_SOURCE

import tilescope as ts

SOURCE = re.sub(r" //.*", "", LOAD_SOURCE)
WORDS = list(re.finditer(r"\w+|::|==|\S", SOURCE))
# A word that is replaced by one of its own kind usually leaves the program valid.
KINDS = [
    [*"01248", "16", "32"],
    ["Run", "Wide", "Deep", "Warps", "Trips"],
    ["kM", "kK", "kBlockSize"],
    [*"*/%+-;>"],
]
JUNK = [
    "",
    *'[]?:"&.(){},',
    "\n#if X\n",
    "\n#else\n",
    "\n#define Run(",
    "...",
    "struct",
    "enum",
    "/*",
    "if",
]

BEFORE = """#define CK_TILE_HOST_DEVICE
using index_t = int;
template <int...> struct sequence {};
template <class...> struct tuple {};
template <class...> struct tile_distribution_encoding {};
template <class T> using remove_cvref_t = T;
template <class T> constexpr T make_static_tile_distribution(T encoding) { return encoding; }
constexpr int get_warp_size() { return 64; }
struct Given { static constexpr int kM = 128, kK = 64, kBlockSize = 256; using ADataType = short; };
template <class> struct Shown;
"""
AFTER = "Shown<decltype(MakeLoad<Given>())> shown;"


def answers(count, replacement):
    """Each damaged text that tilescope answers, with that answer."""
    chance = random.Random(0)
    for _ in range(count):
        word = chance.choice(WORDS)
        text = SOURCE[: word.start()] + f" {replacement(chance, word[0])} " + SOURCE[word.end() :]
        try:
            layout = ts.parse(text, define=LOAD_NAMES)
        except ts.LayoutError:
            continue
        yield text, layout


def compiled(text):
    """The encoding, from g++'s complaint about `Shown`; None if it has any other complaint."""
    command = [program("g++"), "-std=c++20", "-fsyntax-only", "-w", "-xc++", "-"]
    log = subprocess.run(command, input=BEFORE + text + AFTER, capture_output=True, text=True).stderr
    shown = re.search(r"Shown<(tile_distribution_encoding<.*>)\s*> shown", log)
    return shown[1] if shown and log.count("error:") == 1 else None


def same(a, b):
    return a.shape == b.shape and np.array_equal(a.coords, b.coords)


def test_junk_in_place_of_a_word_is_refused_or_changes_nothing():
    whole = ts.parse(LOAD)
    assert same(ts.parse(SOURCE, define=LOAD_NAMES), whole)
    found = list(answers(400, lambda chance, word: chance.choice(JUNK)))
    assert len(found) < 200
    assert [text for text, layout in found if not same(layout, whole)] == []


@pytest.mark.compiler
def test_another_number_name_or_operator_gives_the_compilers_encoding():
    def alike(chance, word):
        return chance.choice(next((kind for kind in KINDS if word in kind), [word]))

    found, changed = dict(answers(1200, alike)), 0
    for text, layout in found.items():
        if text.replace(" ", "") == SOURCE.replace(" ", ""):
            continue
        if encoding := compiled(text):
            assert same(layout, ts.parse(encoding)), text
            changed += not same(layout, ts.parse(LOAD))
        else:
            assert layout.warnings or same(layout, ts.parse(LOAD)), text
    assert changed >= 10
