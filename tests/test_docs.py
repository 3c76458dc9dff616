"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin, get_type_hints

import click
import pytest
from click.testing import CliRunner

import tilescope as ts
from tilescope.app.cli import main
from tilescope.app.states import STATES, Colour, Operation, Pick
from tilescope.layouts.core.query import Pairs, Query

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
REFERENCE = ROOT / "docs/reference"
BLOCK = re.compile(r"^(`{3,})(\w*)(?: +(\S+))?\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
SERVERS = ("serve", "workshop")


def commands(block):
    """Each `$ tilescope` line, with the output that is shown under it."""
    for entry in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, _, shown = entry.partition("\n")
        program, *arguments = shlex.split(line, comments=True)
        if program == "tilescope":
            yield arguments, shown


def squeezed(text):
    return " ".join(text.split())


def run(arguments, shown):
    """A command may find a fault (1) or lack a GPU (3). Only one shown to fail may get bad input."""
    arguments = [*arguments, "--help"] if arguments[0] in SERVERS else arguments
    result = CliRunner().invoke(main, arguments, catch_exceptions=False, env={"COLUMNS": "120"})
    assert (result.exit_code == 2) == shown.startswith("error"), (arguments, result.output)
    if arguments[0] not in (*SERVERS, "confirm"):  # What those print depends on the machine.
        for part in re.split(r"\.\.\.|…|\n", shown):
            assert squeezed(part) in squeezed(result.output), (arguments, result.output)


def with_its_marks(page):
    compiles = re.search(r"^\$ tilescope check \S+\.cu ", page.read_text("utf-8"), re.MULTILINE)
    return pytest.param(page, id=page.name, marks=[pytest.mark.compiler] if compiles else [])


@pytest.mark.parametrize("page", list(map(with_its_marks, PAGES)))
def test_examples_run(page, tmp_path, monkeypatch):
    """A block that is headed with a file's name, as in ```toml plan.toml, is saved for the later ones."""
    shutil.copytree(ROOT / "static/examples", tmp_path / "static/examples")
    shutil.copytree(ROOT / "static/kernel", tmp_path / "static/kernel")
    monkeypatch.chdir(tmp_path)
    names = {}
    for _, language, file, block in BLOCK.findall(page.read_text("utf-8")):
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(block, "utf-8")
        elif language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "console":
            for arguments, shown in commands(block):
                run(arguments, shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings]


def leaves(command, words=()):
    """Each command, with the words that call it."""
    if not isinstance(command, click.Group):
        return [(words, command)]
    context = click.Context(command)
    names = command.list_commands(context)
    return [leaf for name in names for leaf in leaves(command.get_command(context, name), (*words, name))]


def test_the_reference_has_every_command_option_and_public_name_and_no_others():
    text = (REFERENCE / "commands.md").read_text("utf-8")
    found = leaves(main)
    assert [words for words, _ in found if f"`{' '.join(words)}" not in text] == []
    flags = {
        flag for _, command in found for option in command.params for flag in option.opts if flag[0] == "-"
    }
    named = set(re.findall(r"(?<=[` ])--?[A-Za-z][a-z-]*(?=[` ])", text))
    assert named == flags | {"--help", "--version"}
    python = (REFERENCE / "python.md").read_text("utf-8")
    assert [name for name in ts.__all__ if not re.search(rf"`{name}[`(]", python)] == []


def spelled(hint):
    """A field's type, as the page of formats writes it."""
    named = {Query: "query", Pick: "cell", Colour: "colour", Pairs: "pairs", tuple[Operation, ...]: "pairs"}
    origin, parts = get_origin(hint), get_args(hint)
    if hint in named or origin is None:
        return named.get(hint) or hint.__name__
    if origin in (Literal, Annotated):
        return " | ".join(word or '""' for word in (parts if origin is Literal else parts[1]))
    return f"[{spelled(parts[0])}]" if origin is tuple else f"{spelled(parts[0])}?"


def test_the_page_of_formats_has_each_field_of_a_link_with_its_type():
    text = (REFERENCE / "formats.md").read_text("utf-8")
    block = next(block for *_, block in BLOCK.findall(text) if block.startswith("explore\n"))
    written = {page: {} for page in STATES}
    for pages, rows in re.findall(r"^(\S.*)\n((?:  .*\n)+)", block, re.MULTILINE):
        for names, kind in re.findall(r"^  (\S.*?)  +(.*?) *(?:[=#].*)?$", rows, re.MULTILINE):
            for page in pages.split(", "):
                written[page] |= dict.fromkeys(names.split(", "), kind)
    for page, state in STATES.items():
        hints = get_type_hints(state, include_extras=True)
        assert written[page] == {field.name: spelled(hints[field.name]) for field in fields(state)}


def test_the_manuals_pictures_are_what_their_manifest_gives():
    result = CliRunner().invoke(main, ["figures", str(ROOT / "docs/figures/figures.toml"), "--check"])
    assert result.exit_code == 0, f"{result.output}Run: tilescope figures docs/figures/figures.toml"
