"""A Markdown file to a Lesson. It is only ever read as data."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from markdown_it.token import Token

from ...layouts.core.errors import LayoutError, LimitError, Location
from ...layouts.core.wording import nearest_names, quoted
from ...layouts.syntax.source import decode
from . import prose
from .blocks import Block, File, lines_of
from .declarations import read_exercise, read_view
from .lesson import VERSION, Lesson, Step

LESSON_BYTES = 256 * 2**10
# Markdown would take a heading with a no-break space after its ## for prose.
_SPACES = str.maketrans({"\u00a0": " ", "\u202f": " ", "\ufeff": "", "\u200b": ""})
_HEADER = (
    f'a lesson starts with +++, then version = {VERSION} and title = "...", then +++, each on its own line'
)
_MARK = "+++"  # Above and below the header.
_DECLARING = ("view", "exercise")
_EXERCISE_KEY = re.compile(r"^[\s>]*(kind|ask|solution)\s*=", re.MULTILINE | re.IGNORECASE)


def slug(words: str) -> str:
    return re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", words).lower()).strip("-")


def _header(file: File) -> Block:
    marks = [row for row, line in enumerate(file.lines) if line.strip() == _MARK]
    first = next((row for row, line in enumerate(file.lines) if line.strip()), 0)
    if len(marks) < 2 or marks[0] != first:
        raise LayoutError(_HEADER, file.place(first))
    header = Block.read(file, range(marks[0] + 1, marks[1]))
    header.require(["version"], "a lesson")
    if (version := header.get("version", int)) != VERSION:
        raise header.error(
            "version", f"this tilescope reads lessons of version {VERSION}, not {quoted(version)}"
        )
    header.allow(("version", "title", "summary", "minutes"), "a lesson")
    header.require(["title"], "a lesson")
    return header


def _row(token: Token) -> int:
    return token.map[0] if token.map else 0


def _fence_words(token: Token) -> list[str]:
    """Such as ['cpp', 'name=tile', 'hidden']; none if the token is no fenced block."""
    return token.info.split() if token.type == "fence" else []


def _collect_named_blocks(file: File, tokens: Sequence[Token]) -> None:
    for token in tokens:
        first, end = token.map or (0, 0)
        if token.type == "fence" and token.content.count("\n") >= end - first - 1:
            raise LayoutError(f"this block is never closed; end it with {token.markup}", file.place(first))
        for word in _fence_words(token):
            if word.startswith("name="):
                name = word.removeprefix("name=").strip("\"'")
                if name in file.texts:
                    raise LayoutError(f"two blocks are named {quoted(name)}", file.place(first))
                file.texts[name], file.rows[name] = token.content.rstrip("\n"), range(first + 1, end - 1)


def _refuse_misspelt_fence(file: File, token: Token) -> None:
    """What was meant for an exercise, or to be hidden, would be printed as prose, solution and all."""
    first, *rest = [word.lower() for word in _fence_words(token)] or [""]
    if first in (*_DECLARING, "markdown", "md"):
        return
    place = file.place(_row(token))
    meant = nearest_names(first, _DECLARING, likeness=0.74)
    meant += [
        near for word in rest if word != "hidden" for near in nearest_names(word, ["hidden"], likeness=0.8)
    ]
    if meant:
        raise LayoutError(f"this fence has a misspelt word; did you mean '{meant[0]}'?", place)
    keys = {key.lower() for key in _EXERCISE_KEY.findall(token.content)}
    if "solution" in keys and len(keys) > 1:
        raise LayoutError(
            "this would print its solution as prose; an exercise starts with ```exercise", place
        )


def _code_used(file: File, value: object) -> list[list[Location]]:
    """The lines of each named code block that a value of a view or an exercise refers to."""
    names = [name for name in re.findall(r"@([\w-]+)", str(value)) if name in file.rows]
    return [list(map(file.place, file.rows[name])) for name in names]


def _sections(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    """What stands before the first '## ' heading, then each heading with what follows it."""
    starts = [i for i, t in enumerate(tokens) if t.type == "heading_open" and t.tag == "h2" and not t.level]
    return [tokens[start:end] for start, end in zip([0, *starts], [*starts, len(tokens)], strict=True)]


def _step(file: File, section: Sequence[Token], folder: Path | None) -> Step:
    heading = file.place(_row(section[0]))
    title = "".join(child.content for child in section[1].children or ())
    if not slug(title):
        raise LayoutError("a step needs a title after its ##", heading)
    blocks: dict[str, Block] = {}
    html = []
    part: list[Token] = []
    for token in section[3:]:
        words = _fence_words(token)
        _refuse_misspelt_fence(file, token)
        if words and (kind := words[0].lower()) in _DECLARING and token.map:
            if kind in blocks or token.level:
                problem = f"a step has one {kind}, outside any list or quotation; start a new step with ##"
                raise LayoutError(problem, file.place(_row(token)))
            blocks[kind] = Block.read(file, range(token.map[0] + 1, token.map[1] - 1))
        elif "hidden" not in words:
            part.append(token)
        if part and not token.level and token.nesting <= 0:  # A paragraph, list or table is complete.
            html.append(prose.render(part, folder, file.place(_row(part[0]))))
            part = []
    view = read_view(blocks["view"], folder) if "view" in blocks else None
    exercise = None
    if block := blocks.get("exercise"):
        exercise, view = read_exercise(
            block, view, lambda key, text: prose.render(prose.MARKDOWN.parse(text), folder, block.place(key))
        )
    places: dict[str, Location] = {"": heading}
    code: dict[str, list[list[Location]]] = {}
    for kind, declared in blocks.items():
        code |= {f"{kind}.{key}": _code_used(file, value) for key, value in declared.values.items()}
        places |= {kind: declared.place()} | {f"{kind}.{key}": declared.place(key) for key in declared.values}
    return Step(slug(title), title, "".join(html), view, exercise, places, code)


def read_lesson(
    data: bytes, name: str, folder: Path | None = None
) -> tuple[Lesson | None, list[LayoutError]]:
    """The lesson with those steps that could be read, and a problem for each of the rest."""
    try:
        if len(data) > LESSON_BYTES:
            raise LimitError(f"{name} is longer than a lesson's limit of {LESSON_BYTES // 2**10} kB")
        file = File(name, lines_of(decode(data, name).translate(_SPACES)))
        header = _header(file)
        facts = header.get("title", str) or "", header.get("summary", str) or "", header.get("minutes", int)
        body = header.rows.stop + 1
        tokens = prose.MARKDOWN.parse("\n" * body + "\n".join(file.lines[body:]) + "\n")
        _collect_named_blocks(file, tokens)
        before, *sections = _sections(tokens)
        stray = next((token for token in before if "hidden" not in _fence_words(token)), None)
        if stray or not sections:
            place = file.place(_row(stray) if stray else body - 1)
            raise LayoutError(
                "everything in a lesson belongs to a step; start one with '## Its title'", place
            )
    except LayoutError as error:
        return None, [error]
    steps: dict[str, Step] = {}
    problems = []
    for section in sections:
        try:
            step = _step(file, section, folder)
            if steps.setdefault(step.id, step) is not step:
                raise LayoutError(
                    "an earlier step has this title; progress is kept by title", step.places[""]
                )
        except LayoutError as error:
            problems.append(error)
    stem = slug(Path(name).stem)
    return Lesson(re.sub(r"^\d+-", "", stem) or "lesson", *facts, tuple(steps.values())), problems
