"""One instruction, from a name and perhaps a target; or the reason there is none, with the nearest."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from math import log2

from ...core.errors import LayoutError, MissingOption
from ...core.wording import either, quoted
from ..arch import Arch, find_arch
from .catalogue import LONGEST_SEARCH, instructions
from .instruction import Instruction
from .spellings import named

_SHAPE = re.compile(r"(\d{1,4})x(\d{1,4})x(\d{1,4})|m(\d{1,4})n(\d{1,4})k(\d{1,4})")
_WORD = re.compile(
    r"smfmac|mfma|swmmac|wgmma|wmma|ldmatrix|stmatrix|ds_read|scale|trans|kind::\w+|f8f6f4|col\.row|"
    r"[bxt]?f(?:16|32|64)|[fb][fp]8|iu[48]|[isub](?:32|16|[1468])|u?e\dm\d|(?<![a-z])sp|\bx[124]\b|\bmma\b"
)
_SYNONYMS = {"fp16": "f16", "fp32": "f32", "fp64": "f64", "ldsm": ".ldmatrix.", "stsm": ".stmatrix."}
_NVIDIA = re.compile(r"(wg)?mma|(ld|st)matrix|(cute::)?sm\d")


@lru_cache(maxsize=4096)
def _features(name: str) -> tuple[frozenset[tuple[str, int]], tuple[int, ...]]:
    """Its words, each with a count of those like it before it; and its shape."""
    for word, meaning in _SYNONYMS.items():
        name = name.replace(word, meaning)
    shape = _SHAPE.search(name)
    lengths = tuple(int(length) for length in shape.groups() if length) if shape else ()
    words = _WORD.findall(_SHAPE.sub(" ", name))
    return frozenset((word, words[:place].count(word)) for place, word in enumerate(words)), lengths


def nearest(name: str, arch: Arch | None = None, count: int = 4) -> list[Instruction]:
    """The instructions most like a name: by opcode, types and shape, and then by spelling."""
    name = name.lower()[:LONGEST_SEARCH]
    words, lengths = _features(name)
    vendor = "NVIDIA" if _NVIDIA.match(name) else "AMD"
    is_atom = bool(re.match(r"(cute::)?sm\d", name))

    def spelling(instruction: Instruction) -> str:
        return (instruction.cute if is_atom and instruction.cute else instruction.name).lower()

    def distance(instruction: Instruction) -> float:
        its_words, its_lengths = _features(spelling(instruction))
        apart = [abs(log2(max(a, 1) / b)) for a, b in zip(lengths, its_lengths, strict=False)]
        shape = sum(0.6 + gap / 2 for gap in apart if gap)
        return 2 * len(words - its_words) + len(its_words - words) / 2 + shape

    def unmatched(instruction: Instruction) -> float:
        blocks = SequenceMatcher(None, name, spelling(instruction)).get_matching_blocks()
        return 1 - sum(block.size for block in blocks) / max(len(name), 1)

    candidates = {
        found.name: found
        for found in instructions()
        if (arch.name in found.targets if arch else found.vendor == vendor)
    }
    close = sorted(candidates.values(), key=distance)[: 4 * count]
    return sorted(close, key=lambda found: distance(found) + unmatched(found))[:count]


def _suggestions(name: str, arch: Arch | None) -> str:
    names = [instruction.name for instruction in nearest(name, arch)]
    return f"the nearest{f' on {arch.name}' if arch else ''} are:\n  " + "\n  ".join(names)


def _generation(instruction: Instruction) -> str:
    """Its generation, or a target such as gfx1251 if the first of that generation lacks it."""
    first = find_arch(instruction.generation).name
    return instruction.generation if first in instruction.targets else instruction.targets[0]


def where(found: Sequence[Instruction]) -> str:
    """The targets of some records, in few words."""
    first = found[0]
    if first.vendor == "AMD":
        return ", ".join(dict.fromkeys(map(_generation, found)))
    if first.specific:
        return ", ".join(f"{target}a" for target in first.targets)
    return f"{first.targets[0]} and later"


def _with_wave(found: list[Instruction], wave: int | None) -> list[Instruction]:
    """The records for one wave size. The default is the smallest, as it is for the compiler."""
    sizes = sorted({instruction.lanes for instruction in found})
    if wave is not None and wave not in sizes:
        raise LayoutError(
            f"{found[0].name}, as it is named here, runs {either(sizes)} lanes to a warp, not {quoted(wave)}"
        )
    return [instruction for instruction in found if instruction.lanes == (sizes[0] if wave is None else wave)]


def find(name: str, arch: str | None = None, wave: int | None = None) -> Instruction:
    """The instruction with this mnemonic, clang builtin, PTX spelling or CuTe atom."""
    target = None if arch is None else find_arch(arch)
    name = str(name).strip()
    everywhere = named(name) if len(name) <= LONGEST_SEARCH else []
    if name.lower().startswith("wmma."):
        raise LayoutError("NVIDIA does not specify who holds what under wmma; name a form of mma.sync")
    if not everywhere:
        raise LayoutError(
            f"{quoted(name)} is not the full name of an instruction; {_suggestions(name, target)}"
        )
    found = [
        instruction for instruction in everywhere if target is None or target.name in instruction.targets
    ]
    if target is not None and not found:
        raise LayoutError(
            f"{target.name} has no {quoted(name)}, which is for {where(everywhere)}; "
            + _suggestions(everywhere[0].name, target)
        )
    found = _with_wave(found, wave)
    if target is not None:
        return found[0].on(target.name)
    if len({instruction.rule for instruction in found}) > 1:
        choices = [instruction.arch for instruction in found]
        options = " or ".join(f"{instruction.generation} ({instruction.arch})" for instruction in found)
        problem = f"the maps of {found[0].name} depend on the architecture; give arch: {options}"
        raise MissingOption(problem, "arch", choices)
    # Its own spelling counts before one that a later generation merely accepts; then the usual target.
    own = [instruction for instruction in found if instruction.name == name.lower()] or found
    return next((instruction for instruction in own if instruction.arch == "gfx942"), own[-1])
