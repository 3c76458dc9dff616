"""What print(tiled_mma) and print(tiled_copy) write, in C++ and in the Python DSL."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...core.errors import LayoutError, Location, pointing_at
from ...core.limits import at_most
from ...core.wording import quoted, squeezed
from ...evaluation.frames import Argument
from ...syntax.source import Source
from ..script import Script
from . import algebra
from .copy_atoms import printed_instruction
from .strided import Strided, size, wrapped
from .terms import as_nested, as_strided, as_tiler
from .tiled import CopySides, MmaAtom, TiledCopy, TiledMma, as_tile

# Between two lines, a log or a comment may put a prefix.
_GAP = r"(?:[\s/*#]|\[[^\]\n]{1,60}+\]:?){0,400}+"
_HEADING = re.compile(
    rf"\b(Tiled ?MMA|Tiled ?Copy|MMA[_ ]Atom|Copy[_ ]Atom){_GAP}(?=(?:Thr|Tiler)[\w ]{{0,20}}+:)"
)
_FIELD = re.compile(
    _GAP + r"([A-Z][A-Za-z_ ]{2,20}+):[ \t]*+(.{0,4000}?)"
    r"(?=[ \t](?:[A-Z][A-Za-z_ ]{2,20}+:|(?:MMA|Copy)[_ ]Atom)|$)",
    re.M,
)
# Each field as C++ prints it, with the Python DSL's spelling.
_FIELDS = {
    "TiledMMA": {"ThrLayoutVMNK": "Thr Layout VMNK", "PermutationMNK": "Permutation MNK"},
    "MMA_Atom": {"ThrID": "", "Shape_MNK": "Shape MNK"} | {f"Layout{x}_TV": f"TV Layout {x}" for x in "ABC"},
    "TiledCopy": {"Tiler_MN": "Tiler MN", "TiledLayout_TV": "TV Layout tiled"},
    "Copy_Atom": {"ThrID": "", "ValLayoutRef": "", "ValueType": "Value type"}
    | {f"ValLayout{side}": f"TV Layout {side}" for side in ("Src", "Dst")},
}
_MOST_HEADINGS = 400
_ATOMS = {"TiledMMA": "MMA_Atom", "TiledCopy": "Copy_Atom"}


class Printout(NamedTuple):
    kind: str
    span: range  # Of offsets, as are the fields.
    fields: dict[str, range]
    location: Location


_KINDS = {squeezed(kind): kind for kind in _FIELDS}


def _section(source: Source, heading: re.Match[str]) -> Printout:
    kind, at, fields = _KINDS[squeezed(heading[1])], heading.end(), dict[str, range]()
    known = {squeezed(label): name for name, other in _FIELDS[kind].items() for label in (name, other)}
    while found := _FIELD.match(source.text, at):
        name = known.get(squeezed(found[1]))
        if name is None and re.match(r"Thr(?!Idx|VMNK)|Layout|Val|Tile|Shape|Perm|TV", found[1]):
            raise LayoutError(
                f"{quoted(found[1])} is not a field of {kind}; it has {', '.join(_FIELDS[kind])}",
                source.locate(*found.span(1)),
            )
        if name is None or name in fields:
            break
        fields[name], at = range(*found.span(2)), found.end()
    return Printout(kind, range(heading.start(), at), fields, source.locate(*heading.span(1)))


def has_heading(text: str) -> bool:
    return bool(_HEADING.search(text))


def printouts(source: Source) -> list[Printout]:
    """Each printout, with the atom that follows a TiledMMA or a TiledCopy as a part of it."""
    found: list[Printout] = []
    for heading in at_most(_MOST_HEADINGS, _HEADING.finditer(source.text), "printed atoms and tilings"):
        section = _section(source, heading)
        if found and _ATOMS.get(found[-1].kind) == section.kind and "ThrID" not in found[-1].fields:
            tiled = found.pop()
            span = range(tiled.span.start, section.span.stop)
            section = tiled._replace(span=span, fields=tiled.fields | section.fields)
        found.append(section)
    return found


def evaluate(printout: Printout, source: Source, script: Script) -> TiledMma | TiledCopy:
    def field(name: str) -> Argument:
        span = printout.fields.get(name)
        if not span:
            raise LayoutError(
                f"this {printout.kind} lacks {name}; paste the whole printout", printout.location
            )
        return script.between(source, span.start, span.stop)

    with pointing_at(printout.location):
        if printout.kind in ("TiledMMA", "MMA_Atom"):
            shape = tuple(map(size, wrapped(as_nested(field("Shape_MNK")))))
            layouts = {operand: as_strided(field(f"Layout{operand}_TV")) for operand in "ABC"}
            atom = MmaAtom(as_strided(field("ThrID")), shape, layouts)
            if printout.kind == "MMA_Atom":
                return TiledMma(atom, Strided.of([atom.threads, *[algebra.UNIT] * 3]), (None,) * 3)
            entries = as_tiler(field("PermutationMNK"))
            return TiledMma(
                atom, as_strided(field("ThrLayoutVMNK")), entries if isinstance(entries, tuple) else ()
            )
        copy, instruction = None, None
        if "ThrID" in printout.fields:
            sides = [as_strided(field(f"ValLayout{side}")) for side in ("Src", "Dst")]
            instruction = printed_instruction(sides[0], sides[1], _bits(printout, source))
            if "ValLayoutRef" in printout.fields:
                copy = CopySides(sides[0], sides[1], as_strided(field("ValLayoutRef")))
            else:
                copy = _with_reference(sides[0], sides[1], is_tiled=printout.kind == "TiledCopy")
        if printout.kind == "Copy_Atom" and copy:
            return TiledCopy(copy.reference, (copy.reference.cosize,), copy, None, instruction)
        layout, tiler = as_strided(field("TiledLayout_TV")), as_tile(as_tiler(field("Tiler_MN")))
        return TiledCopy(layout, tiler, copy, None, instruction)


def _with_reference(source: Strided, destination: Strided, is_tiled: bool) -> CopySides | None:
    """Python does not print which side is the reference. For tcgen05 it is the one in tensor memory."""
    copy = CopySides(source, destination, destination)
    if not is_tiled or source == destination or copy.in_tensor_memory == "D":
        return copy
    return copy._replace(reference=source) if copy.in_tensor_memory else None


def _bits(printout: Printout, source: Source) -> int | None:
    """The width of a copy atom's element, which C++ prints as 16b and Python as f16."""
    span = printout.fields.get("ValueType", range(0))
    found = re.match(r"[A-Za-z]{0,2}(128|64|32|16|8|4)(?!\d)", source.text[span.start : span.stop].strip())
    return int(found[1]) if found else None
