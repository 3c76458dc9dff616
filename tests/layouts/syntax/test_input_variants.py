"""Every kind of input, as people really paste or save it, gives what the clean text gives."""

import click
import numpy as np
import pytest
from support import samples

import tilescope as ts
from tilescope.app.cli import main
from tilescope.app.cli.commands.figures import entries_in
from tilescope.app.workshop.reading import read_lesson


def prefixed(prefix):
    return lambda text: "\n".join(prefix + line for line in text.splitlines())


VARIANTS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "UTF-8 file with a mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "CRLF": lambda text: text.replace("\n", "\r\n") + "\r\n",
    "tabs": lambda text: text.replace("  ", "\t").replace(", ", ",\t"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0") + "\u00a0",
    "curly quotes": lambda text: "".join(part + "“”"[i % 2] for i, part in enumerate(text.split('"')))[:-1],
    "fence": lambda text: f"Try this:\n\n```text\n{text}\n```\nThanks.\n",
    "backticks": lambda text: text if "\n" in text else f"`{text}`",
    "indented": prefixed("    "),
    "quoted": prefixed("> "),
    "added lines": prefixed("+"),
    "hunk": lambda text: "--- a/k\n+++ b/k\n@@ -1 +1,9 @@\n-gone\n" + prefixed("+")(text),
    "CI log": prefixed("2026-03-01T10:20:30.1234567Z "),
    "colours": lambda text: f"\x1b[1m{text}\x1b[0m",
}
NOT_TOML = ("curly quotes", "no-break spaces")
variants = pytest.mark.parametrize("variant", VARIANTS)


@variants
@pytest.mark.parametrize("name", samples.NOTATIONS)
def test_layouts(name, variant):
    query = samples.NOTATIONS[name]
    clean, changed = (ts.parse(text, **query.options) for text in (query.text, VARIANTS[variant](query.text)))
    assert np.array_equal(changed.coords, clean.coords)


@variants
@pytest.mark.parametrize("text", samples.MEMORIES, ids=lambda text: text[:14])
def test_memories(text, variant):
    clean, changed = (
        ts.parse_memory(given, shape=(64, 64), dtype="f16") for given in (text, VARIANTS[variant](text))
    )
    assert np.array_equal(changed.offsets, clean.offsets)


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name not in NOT_TOML])
def test_plans(variant):
    plan = ts.tmem_plan(VARIANTS[variant](samples.PLANS[0]))
    assert (plan.columns, plan.fits) == (128 + 256, True)


@pytest.mark.parametrize(
    "name", ["ptx", "wgmma", "ldmatrix", "atom", "mfma", "builtin", "block", "tcgen05.ld", "tcgen05.mma"]
)
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_names_in_another_letter_case(name, case):
    query = samples.NOTATIONS[name]
    other = query._replace(
        arch=query.arch and case(query.arch), operand=query.operand and case(query.operand)
    )
    assert np.array_equal(
        ts.parse(case(query.text), **other.options).coords, ts.parse(query.text, **query.options).coords
    )


@pytest.mark.parametrize(
    "shape", ["128×64", "128 X 64", "(128, 64)", "[128,64]", [128, 64], np.array([128, 64])]
)
def test_shapes(shape):
    assert ts.parse(samples.BLOCKED, shape=shape).shape == (128, 64)
    assert ts.parse_memory("pad(8)", shape=shape, dtype="FP16").offsets.shape == (128, 64)


def as_file(text):
    return text if isinstance(text, bytes) else text.encode()


@pytest.mark.parametrize(
    "variant", ["UTF-8 file with a mark", "UTF-16", "UTF-16 without a mark", "CRLF", "tabs"]
)
def test_lessons_and_manifests(variant):
    lesson = '+++\nversion = 1\ntitle = "T"\n+++\n\n## Step\n\n```view\nlayout = "ldmatrix.x2"\n```'
    read, problems = read_lesson(as_file(VARIANTS[variant](lesson)), "a.md")
    assert not problems and read.steps[0].view.layout.query.text == "ldmatrix.x2"
    manifest = '[[figure]]\noutput = "a.svg"\nlayout = "ldmatrix.x2"'
    (entry,) = entries_in(as_file(VARIANTS[variant](manifest)), "a.toml", click.Context(main))
    assert entry.arguments == ["--output=a.svg", "--", "ldmatrix.x2"]


@pytest.mark.parametrize("variant", NOT_TOML)
def test_a_word_processors_characters_in_toml_are_named(variant):
    with pytest.raises(ts.LayoutError, match=variant):
        ts.tmem_plan(VARIANTS[variant](samples.PLANS[0]))
    with pytest.raises(ts.LayoutError, match=variant):
        entries_in(VARIANTS[variant]('folder = "out"').encode(), "a.toml", click.Context(main))
