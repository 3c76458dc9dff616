"""C++'s mangled names, as their authors wrote them."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ..core.errors import MissingOption
from ..core.wording import quoted

_LONGEST_SHOWN = 120
MOST_LISTED = 40


def _names(symbol: str, position: int) -> list[str]:
    """The run of length-prefixed names that starts at a position."""
    names = []
    while length := re.match(r"L?([1-9]\d{0,3})", symbol[position:]):
        position += length.end() + int(length[1])
        names.append(symbol[position - int(length[1]) : position])
    return names


def plain_name(symbol: str) -> str:
    """A function's or a variable's own name, with no namespace or template arguments. It needs no tool."""
    if symbol.startswith("_ZZ"):  # A function's own variable comes last, perhaps with a number after it.
        bare = re.sub(r"_\d$", "", symbol)
        ends = (
            found
            for found in re.finditer(r"E([1-9]\d{0,3})", bare)
            if found.end() + int(found[1]) == len(bare)
        )
        return next((bare[found.end() :] for found in ends), symbol)
    start = re.match(r"_ZN?", symbol)
    names = _names(symbol, start.end()) if start else []
    # Outside a namespace, what follows the first name is the parameters' types.
    return names[-1 if symbol.startswith("_ZN") else 0] if names else symbol


def split_list(text: str) -> list[str]:
    """C++ at its commas outside all brackets."""
    items, depth, start = [], 0, 0
    for mark in re.finditer(r"->|[<>()\[\]{},]", text):
        depth += (mark[0] in "<([{") - (mark[0] in ">)]}")
        if mark[0] == "," and depth == 0:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*items, text[start:].strip()] if text.strip() else []


class Signature(NamedTuple):
    symbol: str
    name: str  # With its namespace and template arguments, if a demangler is at hand.
    types: tuple[str, ...] | None = None

    @property
    def shown(self) -> str:
        name = self.name.replace("(anonymous namespace)::", "")
        return name if len(name) <= _LONGEST_SHOWN else f"{plain_name(self.symbol)}<...>"


def _demanglers(compiler: str) -> Iterator[list[str]]:
    """LLVM's knows the most, and ROCm keeps it beside its clang."""
    folder = Path(compiler).resolve().parent
    beside = (folder, folder.parent / "llvm" / "bin") if compiler else ()
    path = os.pathsep.join([*map(str, beside), *os.get_exec_path()])
    for name, *options in (("llvm-cxxfilt",), ("c++filt", "--no-recurse-limit")):
        if tool := shutil.which(name, path=path):
            yield [tool, *options]


def demangled(symbols: Sequence[str], compiler: str = "") -> list[str]:
    """A name that no demangler at hand can read stays as it is."""
    texts = {symbol: symbol for symbol in symbols}
    # Older demanglers do not know _BitInt, which is CK's fp8, so it gets a name that they do.
    respelled = (str, lambda symbol: symbol.replace("DB8_", "u3fp8").replace("DU8_", "u3bf8"))
    for command, spell in product(_demanglers(compiler), respelled):
        left = [one for one, text in texts.items() if one == text and re.fullmatch(r"_Z[\w$]{1,60000}", one)]
        if not left:
            break
        given = "".join(f"{spell(symbol)}\n" for symbol in left)
        lines = subprocess.run(command, input=given, capture_output=True, text=True, check=False).stdout
        if len(read := lines.splitlines()) == len(left):
            texts |= {one: text for one, text in zip(left, read, strict=True) if not text.startswith("_Z")}
    return [texts[symbol] for symbol in symbols]


def signatures(symbols: Sequence[str]) -> list[Signature]:
    return list(map(_signature, symbols, demangled(symbols)))


def _signature(symbol: str, text: str) -> Signature:
    depth = 0
    for mark in reversed(list(re.finditer(r"[()]", text))) if text.endswith(")") else ():
        depth += 1 if mark[0] == ")" else -1
        if depth == 0:
            name = text[: mark.start()].removeprefix("void ")
            return Signature(symbol, name, tuple(split_list(text[mark.end() : -1])))
    return Signature(symbol, plain_name(symbol))


def matching(kernels: Sequence[Signature], wanted: str) -> list[Signature]:
    """The kernels that a name means: a symbol, a name with or without its template arguments, or #2."""

    def squeezed(name: str) -> str:
        return re.sub(r"\s|(?<=\d)[uUlL]+\b", "", name)

    word = squeezed(wanted)
    if re.fullmatch(r"#\d{1,5}", word):
        return list(kernels[int(word[1:]) - 1 :][:1]) if int(word[1:]) else []
    exact = [one for one in kernels if word == one.symbol or f"::{squeezed(one.name)}".endswith(f"::{word}")]
    return exact or [one for one in kernels if plain_name(one.symbol) == word.rpartition("::")[2]]


def choices(kernels: Sequence[Signature]) -> list[str]:
    """For each kernel, the shortest name that means only it."""
    names = ((plain_name(one.symbol), one.shown, f"#{place}") for place, one in enumerate(kernels, 1))
    return [
        next(name for name in own if matching(kernels, name) == [one])
        for one, own in zip(kernels, names, strict=True)
    ]


def chosen(kernels: Sequence[Signature], wanted: str | None) -> Signature:
    found = matching(kernels, wanted) if wanted else list(kernels)
    if len(found) == 1:
        return found[0]
    if not kernels:
        problem = "the text has no kernel; if it is a template, name an instance of it, such as gemm<128, 64>"
        raise MissingOption(problem, "kernel")
    names = [name for name, one in zip(choices(kernels), kernels, strict=True) if one in found or not found]
    problem = f"the text has {len(found)} kernels" if found else f"no kernel is called {quoted(wanted)}"
    listed = (f"\n  {name}{_difference(kernels, name)}" for name in names[:MOST_LISTED])
    raise MissingOption(f"{problem}; choose one of{''.join(listed)}", "kernel", names)


def _difference(kernels: Sequence[Signature], choice: str) -> str:
    """For an instance that is too long to name: where its name parts from that of the other instances."""
    if not choice.startswith("#"):
        return ""
    own = kernels[int(choice[1:]) - 1]
    name = plain_name(own.symbol)
    letters = zip(*(one.name for one in kernels if plain_name(one.symbol) == name), strict=False)
    start = next((place for place, column in enumerate(letters) if len(set(column)) > 1), 0)
    start = max(own.name.rfind(", ", 0, start), own.name.find("<"), 0) + 1
    return f"  {name}<... {own.name[start : start + 80].strip()} ...>"
