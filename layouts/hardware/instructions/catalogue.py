"""All instructions, and the search through them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain

from ...core.dtypes import find_dtype
from ...core.errors import LayoutError, LimitError
from ...core.wording import quoted
from ..arch import ARCHS, find_arch
from .amd_table import amd_instructions
from .instruction import Instruction
from .modifiers import FORMATS
from .nvidia_table import nvidia_instructions
from .spellings import named

Test = Callable[[Instruction], bool]

VENDORS = ("AMD", "NVIDIA")
LONGEST_SEARCH = 300
_SHAPE = re.compile(r"(\d{1,4})[x*×](\d{1,4})(?:[x*×](\d{1,4}))?|m(\d{1,4})n(\d{1,4})(?:k(\d{1,4}))?")
_EITHER = {"iu8": ("s8", "u8"), "iu4": ("s4", "u4"), "f8f6f4": tuple(FORMATS.values())}
_KINDS: dict[str, Test] = {
    "sparse": lambda instruction: instruction.sparse,
    "dense": lambda instruction: instruction.is_product and not instruction.sparse,
    "scaled": lambda instruction: instruction.scaled,
    "copy": lambda instruction: not instruction.is_product,
}


@cache
def instructions() -> tuple[Instruction, ...]:
    return (*amd_instructions(), *nvidia_instructions())


def input_types(instruction: Instruction) -> set[str]:
    """Every type that A or B may have."""
    return {dtype for name in (instruction.a, instruction.b) for dtype in _EITHER.get(name, (name,))}


def _of_vendor(name: str) -> Test:
    vendor = name.strip().upper()
    if vendor not in VENDORS:
        raise LayoutError(f"{quoted(name)} is not a vendor; use {' or '.join(VENDORS)}")
    return lambda instruction: instruction.vendor == vendor


def _of_arch(name: str) -> Test:
    target = find_arch(name).name
    return lambda instruction: target in instruction.targets


def _of_type(name: str, results_too: bool = False) -> Test:
    names = {find_dtype(name).name, name.strip().lower()}  # A copy's elements are bits, such as b16.
    return lambda found: (
        bool(names & {found.a, found.b, *input_types(found)}) or (results_too and found.d in names)
    )


def _of_shape(text: str) -> Test:
    found = _SHAPE.fullmatch(re.sub(r"\s", "", text.lower()))
    if not found:
        raise LayoutError(f"{quoted(text)} is not a shape; write MxN or MxNxK, such as 16x16 or 16x8x16")
    lengths = tuple(int(length) for length in found.groups() if length)
    return lambda instruction: (instruction.m, instruction.n, instruction.k)[: len(lengths)] == lengths


def _names(instruction: Instruction) -> str:
    return f"{instruction.name} {instruction.builtin} {instruction.cute}".lower()


def _identity(instruction: Instruction) -> tuple[object, ...]:
    """A builtin names one generation and wave size of its mnemonic."""
    return instruction.name, instruction.targets, instruction.lanes


def words_of(text: str) -> list[str]:
    """The arguments of a CuTe atom stay with it."""
    return list(dict.fromkeys(re.findall(r"[^\s,<]+(?:<[^>]*>)?", text.lower())))


def _of_word(word: str, among: Sequence[Instruction]) -> Test:
    """A word is a kind, a family, a vendor, a target, a type or a shape; or else part of a name."""
    if word in _KINDS:
        return _KINDS[word]
    if any(word == instruction.family for instruction in among):
        return lambda instruction: word in (instruction.family, instruction.family.partition(".")[0])
    if word in ("cdna", "rdna"):
        return lambda instruction: ARCHS[instruction.targets[0]].family.startswith(word)
    for read in (_of_vendor, _of_arch, _of_shape, lambda word: _of_type(word, results_too=True)):
        with suppress(LayoutError):
            return read(word)
    with suppress(LayoutError):
        if exact := set(map(_identity, named(word))):
            return lambda instruction: _identity(instruction) in exact
    whole = any(word in _names(instruction) for instruction in among)
    pieces = [word] if whole else word.split(".")  # PTX qualifiers may come in any order.
    return lambda instruction: all(piece in _names(instruction) for piece in pieces)


def search(
    words: str = "",
    *,
    vendor: str | None = None,
    arch: str | None = None,
    dtype: str | None = None,
    shape: str | None = None,
    wave: int | None = None,
    among: Iterable[Instruction] | None = None,
) -> list[Instruction]:
    """The instructions that fit every word and every filter. `dtype` is the type of an input."""
    if len(words) > LONGEST_SEARCH:
        raise LimitError(f"the search is longer than the limit of {LONGEST_SEARCH} characters")
    found = list(instructions() if among is None else among)
    if " " in words.strip():  # A tcgen05 name is two words, each of which fits others too.
        found = [instruction for instruction in found if instruction.name == words.strip()] or found
    filters = ((_of_vendor, vendor), (_of_arch, arch), (_of_type, dtype), (_of_shape, shape))
    tests = [read(given) for read, given in filters if given]
    if wave is not None:
        tests.append(lambda instruction: instruction.lanes == wave)
    for test in chain(tests, map(partial(_of_word, among=found), words_of(words))):
        if not (found := list(filter(test, found))):
            break
    return found
