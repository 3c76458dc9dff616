"""The MLIR that the Python DSL compiles to, and FlyDSL's types: tiled MMAs and copies, and their partitions.

A type there holds a whole layout, so each operation is read from the types of its operands.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ...core.dtypes import DType, find_dtype
from ...core.errors import LayoutError, Location
from ...core.kernel import Listed
from ...core.layout import CopyAtom
from ...core.limits import at_most
from ...core.wording import quoted
from ...evaluation.frames import Argument
from ...evaluation.values import Value
from ...hardware.arch import Arch
from ...syntax.source import Source
from ..script import Script, distinct_names
from . import copy_atoms, fly, mma_atoms, partitions, tensor_memory
from .partition_calls import fragment
from .sites import Sort
from .slicing import as_coord
from .strided import Strided
from .tensor_arguments import tensor_over, with_swizzle
from .tensors import COORDINATES, SHARED, TMEM, Pointer, Tensor
from .terms import Term, as_strided, as_tiler
from .tiled import Copy, Mma, TiledCopy, TiledMma, TmemUse, as_tile

SIGN = re.compile(r"!cute\.tiled_(?:copy|mma)<|(?:!fly\.tiled_(?:copy|mma)|Tiled(?:Copy|Mma))<!fly\.")
_MOST_ENTRIES = 1000
_ALIAS = re.compile(r"^[ \t]*+!(\w++) = (.++)", re.M)
_OPERATION = re.compile(
    r"^[ \t]*+%(?P<name>[\w.$-]++) = cute\.(?P<kind>tiled\.copy\.(?:partition_[SD]|retile)"
    r"|tiled\.mma\.partition [ABC]|mma\.make_fragment [ABC]|slice)"
    r" ?\((?P<operands>[^()\n]*+)\)[^:\n]*+: \(?(?P<types>.++)",
    re.M,
)
_DEFINITION = re.compile(r"^[ \t]*+%([\w.$-]++) = ", re.M)
_TYPE = re.compile(
    r'!(?:[\w.]++<(?:"[^"\n]*+"|->|[^<>"\n]|<(?:"[^"\n]*+"|->|[^<>"\n]|<[^<>\n]*+>)*+>)*+>|\w++)'
)
_MEMREF = re.compile(r'!cute\.memref<(\w++), (\w++)(?:, align<\d++>)?(?:, (S<[-\d, ]++>))?, "([^"\n]++)">')
_COORDINATES = re.compile(r'!cute\.coord_tensor<"[^"\n]*+", "([^"\n]++)">')
_COORD = re.compile(r'!cute\.coord<"([^"\n]++)">')
_LAYOUT = r'(?:\w++ = |!fly\.layout)?<"?([(\d][^"<>\n]*+)"?>'
_TILE = r'(?:\w++ = |!fly\.tile)?<"?\[([^\]\n]*+)\]"?>'
_TILED = re.compile(rf"[!\w.]++<(?P<atom>![^\n]{{1,400}}?>), {_LAYOUT}(?:, {_TILE})?>")
_MMA = re.compile(
    r"\.(?P<family>sm\d++|cdna\d|atom)\.\w++<(?P<shape>\d++x\d++x\d++),"
    r".*?\((?P<a>\w++), (?P<b>\w++)(?:, |\) -> )(?P<c>\w++)"
)
_ELEMENT_TYPES = re.compile(r"ab_major = \(\w++, \w++\), ")


class Found(NamedTuple):
    name: str
    location: Location
    evaluate: Callable[[], TiledMma | TiledCopy | Tensor]
    sort: Sort = Sort.LAYOUT


def _mma(text: str, arch: Arch | None) -> Mma:
    if "universal_fma" in text:
        return mma_atoms.SCALAR
    found = _MMA.search(_ELEMENT_TYPES.sub("", text))
    if not found or re.search("sparse|scale[d<]|_bs", text):
        raise LayoutError(f"tilescope does not know the MMA {quoted(text)}")
    shape = tuple(map(int, found["shape"].split("x")))
    a, b, sums = map(find_dtype, found.group("a", "b", "c"))
    if found["family"].startswith("cdna") and a == b:
        return fly.mfma(shape, a, arch)
    if found["family"] == "sm90":
        return mma_atoms.warpgroup_mma(shape, a, b, sums, "frag_kind = rs" in text)
    if "num_cta" in text:
        return mma_atoms.tcgen05_mma(
            shape, (a, b, sums), TmemUse(2 if "num_cta = 2" in text else 1, "= ts" in text)
        )
    return mma_atoms.warp_mma(shape, a, b, sums)


def _copy(text: str) -> Copy | None:
    """A copy atom that counts elements; None if it is not known."""
    if found := re.search(r"!fly\w*+\.(?:universal|cdna3\.buffer)_copy<(\d++)[^<>]*+>, (\d++)>", text):
        return copy_atoms.in_elements(fly.plain_copy(int(found[1])), DType(f"u{found[2]}", int(found[2])))
    if not (found := re.match(r"!cute_nvgpu\.atom\.(\w++)<(?:val_type = )?(\w++)(.*)>", text)):
        return None
    kind, dtype, rest = found[1], find_dtype(found[2]), found[3]
    bits, copy = re.search(r"(\d++) b\b", rest), None
    if kind == "universal_copy":
        copy = copy_atoms.plain_copy(int(bits[1]), CopyAtom(kind)) if bits else copy_atoms.vectorizing(128)
    elif kind == "simt_async_copy" and bits:
        instruction = "cp.async.cg" if "global" in rest else "cp.async.ca"
        copy = copy_atoms.plain_copy(int(bits[1]), CopyAtom(kind, instruction))
    elif matrices := re.fullmatch(
        r', mode = <"\(8,8\)">(?:, sz_pattern = u16)?, num_matrices = (\d), ([nt])', rest
    ):
        copy = copy_atoms.matrix_copy(int(matrices[1]), matrices[2] == "t", kind == "stsm")
    elif shape := re.fullmatch(r", (\d++) DP, (\d++) bit, x(\d++)(, (?:un)?pack.*)?", rest):
        word = f"SM100_TMEM_{kind[5:].upper()}_{shape[1]}dp{shape[2]}b{shape[3]}x{'_16b' if shape[4] else ''}"
        copy = tensor_memory.copy_named(word)
    return copy and copy_atoms.in_elements(copy, dtype)


class Module:
    def __init__(self, source: Source, script: Script, arch: Arch | None) -> None:
        """`script` evaluates the layouts, and holds none of the text itself."""
        self._source, self._text, self._script, self._arch = source, source.text, script, arch
        self._aliases = {found[1]: found.start(2) for found in _ALIAS.finditer(self._text)}
        operations = at_most(20 * _MOST_ENTRIES, _OPERATION.finditer(self._text), "operations on tensors")
        self._operations = {found.start(): found for found in operations}
        self._definitions = defaultdict[str, list[int]](list)
        for found in _DEFINITION.finditer(self._text):
            self._definitions[found[1]].append(found.start())

    def _part(self, found: re.Match[str], group: int) -> Argument:
        return self._script.between(self._source, *found.span(group))

    def _type(self, pattern: re.Pattern[str], at: int) -> re.Match[str] | None:
        """The type that starts at an offset, or that an alias there stands for."""
        alias = re.match(r"!(\w++)(?![.<])", self._text[at : at + 200])
        return pattern.match(self._text, self._aliases.get(alias[1], at) if alias else at)

    def _tiler(self, found: re.Match[str]) -> tuple[Strided | None, ...]:
        entries = re.finditer(r"[^;|]++", found[3] or "")
        spans = (
            (entry[0].strip(), found.start(3) + entry.start(), found.start(3) + entry.end())
            for entry in entries
        )
        modes = (
            None if word in ("_", "*") else as_tiler(self._script.between(self._source, *span))
            for word, *span in spans
        )
        return tuple(Strided.compact(mode) if isinstance(mode, int) else mode for mode in modes)  # type: ignore[misc]

    def _tiled(self, at: int) -> TiledMma | TiledCopy:
        if not (found := self._type(_TILED, at)):
            raise LayoutError("this type is not read; give the whole module, with the aliases at its top")
        layout = as_strided(self._part(found, 2))
        if "copy" not in found[0].partition("<")[0].lower():
            return mma_atoms.tiled(_mma(found["atom"], self._arch), layout, self._tiler(found))
        tile = as_tile(self._tiler(found))
        if copy := _copy(found["atom"]):
            return TiledCopy(layout, tile, copy.atom, copy.dtype, copy.instruction)
        return TiledCopy(layout, tile, None, None, CopyAtom("in this type"))

    def _typed_tensor(self, at: int) -> Tensor:
        if found := self._type(_COORDINATES, at):
            return tensor_over(Pointer(COORDINATES), self._part(found, 1).of(Term, "type", "a layout"))
        if not (found := self._type(_MEMREF, at)):
            raise LayoutError(
                "this tensor's type is not read; give the whole module, with the aliases at its top"
            )
        pointer = with_swizzle(
            Pointer(found[2], find_dtype(found[1])), self._part(found, 3) if found[3] else None
        )
        return tensor_over(pointer, self._part(found, 4).of(Term, "type", "a layout"))

    def _operands(self, operation: re.Match[str]) -> list[tuple[str, int]]:
        """Each operand's name, and where its type stands."""
        types = (found.start() for found in _TYPE.finditer(self._text, *operation.span("types")))
        return list(zip(re.findall(r"%([\w.$-]++)", operation["operands"]), types, strict=False))

    def _definition(self, name: str, before: int) -> int | None:
        places = self._definitions.get(name, [])
        index = bisect_left(places, before)
        return places[index - 1] if index else None

    def _holder(self, name: str, before: int) -> re.Match[str] | None:
        """The operation that gives a value its threads, or that slices one which has them."""
        at = self._definition(name, before)
        operation = None if at is None else self._operations.get(at)
        if operation and operation["kind"] == "slice":
            operands = self._operands(operation)
            return operation if operands and self._holder(operands[0][0], operation.start()) else None
        return operation

    def _tensor(self, name: str, type: int, before: int) -> Tensor:
        holder = self._holder(name, before)
        return self._result(holder) if holder else self._typed_tensor(type)

    def _result(self, operation: re.Match[str]) -> Tensor:
        self._script.budget.spend(200)
        kind, operands = operation["kind"], self._operands(operation)
        if len(operands) < 2:
            raise LayoutError("this operation is cut off")
        if kind == "slice":
            if not (coord := self._type(_COORD, operands[1][1])):
                raise LayoutError("this slice's coordinate is not read")
            return self._tensor(*operands[0], operation.start())[as_coord(self._part(coord, 1))]
        tiled, (name, type) = self._tiled(operands[0][1]), operands[1]
        tensor = self._tensor(name, type, operation.start())
        if isinstance(tiled, TiledCopy) and "retile" in kind:
            return partitions.retiled(tiled, tensor)
        if isinstance(tiled, TiledCopy) != ("copy" in kind):
            raise LayoutError(f"this operation does not take {tiled.noun}")
        if isinstance(tiled, TiledCopy):
            return partitions.by_copy(tiled, kind[-1], tensor, name=name)
        if "partition" in kind:
            return partitions.by_mma(tiled, kind[-1], tensor, name=name)
        return fragment(tiled, kind[-1], tensor)

    def _found(self) -> Iterator[Found]:
        locate, seen = self._source.locate, set[Value]()
        names = {at: name for name, at in self._aliases.items()}
        for found in SIGN.finditer(self._text):
            if (whole := _TILED.match(self._text, found.start())) is None or whole[0] not in seen:
                seen.add(whole and whole[0])
                name = names.get(found.start(), "tiled_copy" if "copy" in found[0].lower() else "tiled_mma")
                yield Found(name, locate(*found.span()), partial(self._tiled, found.start()))
        for at, operation in self._operations.items():
            if operation["kind"] == "slice":
                continue
            for name, type in self._operands(operation)[1:2]:
                memref, defined = self._type(_MEMREF, type), self._definition(name, at)
                if (
                    memref
                    and memref[2] in (SHARED, TMEM)
                    and not self._holder(name, at)
                    and (name, defined) not in seen
                ):
                    seen.add((name, defined))
                    start = self._text.index("%", at if defined is None else defined)
                    yield Found(
                        name,
                        locate(start, start + len(name) + 1),
                        partial(self._typed_tensor, type),
                        Sort.STORED,
                    )
            yield Found(
                operation["name"],
                locate(*operation.span("name")),
                partial(self._result, operation),
                Sort.HELD,
            )

    def found(self) -> list[Found]:
        every = sorted(at_most(_MOST_ENTRIES, self._found(), "layouts"), key=lambda one: one.location[:2])
        names = distinct_names([Listed(one.name, one.location) for one in every])
        return [one._replace(name=name) for one, name in zip(every, names, strict=True)]
