"""Arguments that stand for text: a file, '-' for standard input, or the text itself."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from ...layouts.core import limits
from ...layouts.core.errors import LayoutError, LimitError, MissingOption, MissingPick, MissingSymbols
from ...layouts.syntax.includes import SOURCE, Folder
from ...layouts.syntax.source import SUFFIXES, decode, decoded_files

Texts = dict[str, str | bytes]  # By file name, which is empty for the first that has none.

OWN_OPTIONS = ("pick", "operand", "shape")  # Where a command has several layouts, each has these.
_MOST_FILES = 50_000
_FORMULA = r"\b(?:row|col|lane|threadIdx|x[0-7])\b(?!\.\w\w)"


def files_read() -> list[str]:
    """The paths that the running command has read so far."""
    paths: list[str] = click.get_current_context().meta.setdefault("files read", [])
    return paths


def read_file(path: str, limit: int = limits.TEXT_BYTES) -> bytes:
    """Up to one byte past the limit, so that the caller can refuse it."""
    if path == "-":  # Several arguments may name it.
        kept: dict[str, bytes] = click.get_current_context().meta
        if "standard input" not in kept:
            kept["standard input"] = sys.stdin.buffer.read(limit + 1) if sys.stdin else b""
        return kept["standard input"]
    try:
        with open(path, "rb") as file:
            files_read().append(path)
            return file.read(limit + 1)
    except FileNotFoundError:
        raise no_file(path) from None
    except IsADirectoryError:
        raise LayoutError(
            f"{path} is a folder; give one of its files, which `tilescope scan` lists"
        ) from None
    except OSError as error:
        raise LayoutError(f"cannot read {path}: {error.strerror}") from None


def no_file(path: str) -> LayoutError:
    return LayoutError(f"there is no file {path}")


def is_file(argument: str) -> bool:
    """Whether an argument names a file that exists, or looks like a path."""
    if argument == "-" or os.path.exists(argument):
        return True
    is_name = re.fullmatch(r"[^<>(){}\n]*+(?<!\s)", argument)
    return bool(is_name and re.search(rf"\.({SUFFIXES})$|/", argument))


def read_texts(arguments: Sequence[str], files: Sequence[str] = ()) -> Texts:
    """`files` are further arguments, and never text. Of a folder, only what the rest includes is read."""
    folders = [path for path in files if os.path.isdir(path)]
    files = [path for path in files if path not in folders]
    texts: Texts = {}
    for number, argument in enumerate([*arguments, *files], 1):
        in_file = number > len(arguments) or is_file(argument)
        name = argument if in_file and argument != "-" else f"argument {number}" if texts else ""
        texts[name] = read_file(argument) if in_file else argument
    if folders:
        return read_folders(folders).included_by(dict(decoded_files(texts))) | texts
    return texts


def read_folders(roots: Sequence[str]) -> Folder:
    """Their source files, but for hidden ones."""
    paths: list[str] = []
    for root in roots:
        for parent, inner, names in os.walk(root):
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            sources = (os.path.join(parent, name) for name in sorted(names) if SOURCE.fullmatch(name))
            paths += filter(os.path.isfile, map(os.path.normpath, sources))
            if len(paths) > _MOST_FILES:
                raise LimitError(
                    f"{root} has more source files than the limit of {_MOST_FILES:,}; give a part of it"
                )
    return Folder(dict.fromkeys(paths), lambda path: decode(read_file(path), path))


def read_formula(argument: str) -> Texts:
    """As `read_texts`, for a memory or addresses. A '/' in a formula does not make it a path."""
    is_formula = re.search(_FORMULA, argument) and not os.path.exists(argument)
    return {"": argument} if is_formula else read_texts([argument])


@contextmanager
def blaming(which: str, prefix: str) -> Iterator[None]:
    """An error says which of several layouts it is about, and names that one's own options."""
    try:
        yield
    except MissingSymbols:
        raise
    except MissingOption as missing:
        option = f"{prefix}-{missing.option}" if missing.option in OWN_OPTIONS else missing.option
        raise MissingOption(f"{which}: {missing.problem}", option, missing.choices) from None
    except LayoutError as error:
        hint = f", with --{prefix}-pick" if isinstance(error, MissingPick) else ""
        raise LayoutError(f"{which}: {error.problem}{hint}", error.location) from None
