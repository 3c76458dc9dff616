"""Layouts that claim to be an instruction's operands, fed to the instruction itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from ..core.errors import LayoutError, LimitError
from ..core.evidence import AS_CUTE, AS_TRITON
from ..core.layout import Layout
from ..core.wording import plural, shape_text, spans
from .judging import mismatch
from .kernel import Kernel
from .mma import InstructionProbe
from .probe import Dump, Finding, Judge, Launch, Probe, Table, Tables, with_two_swapped

_MOST_FRAGMENTS = 16


class Fragments(NamedTuple):
    """A layout as one operand of an instruction."""

    tables: list[Table]  # Each different fragment, as a map of the operand.
    layout: Layout  # With its axes in the operand's order.
    cut: Table  # [fragment, thread, value, axis]: coordinates in the layout's tile.


def _cut(layout: Layout, like: Layout) -> Table:
    """The layout's coordinates, cut by warps and by consecutive values as a kernel would feed them."""
    sizes = (like.threads, layout.values // like.values, like.values, len(like.shape))
    return layout.coords.reshape(-1, *sizes).swapaxes(1, 2).reshape(-1, *like.coords.shape)


def _steps(like: Layout) -> Table:
    """The distance between neighbouring coordinates on each axis: 4 along k in AMD's sparse A."""
    return np.asarray(np.maximum(np.gcd.reduce(np.maximum(like.coords, 0), axis=(0, 1)), 1))


def _fragments(layout: Layout, like: Layout) -> list[Table]:
    """The coordinates that each different instruction gets, with its own rows and columns numbered from 0."""
    if layout.coords.shape == like.coords.shape and sorted(layout.shape) == sorted(like.shape):
        return [layout.coords]
    cut, steps = _cut(layout, like), _steps(like)
    if (cut < 0).any():
        raise LayoutError("this layout has empty slots, so it cannot be cut into fragments; give just one")
    found: dict[bytes, Table] = {}
    for piece in {piece.tobytes(): piece for piece in cut - cut.min(axis=(1, 2), keepdims=True)}.values():
        ranks = [np.unique(axis, return_inverse=True)[1] for axis in piece.reshape(-1, len(steps)).T]
        ranked = (np.stack(ranks, axis=-1) * steps).reshape(piece.shape)
        found[ranked.tobytes()] = ranked
        if len(found) > _MOST_FRAGMENTS:
            raise LimitError(f"this layout has more than the limit of {_MOST_FRAGMENTS} different fragments")
    return list(found.values())


def _axes_are_swapped(layout: Layout, like: Layout) -> bool:
    """Judged by the axes' names. CK's encodings and CuTe's bare layouts have none, and their B is (n, k)."""
    bare = layout.dims == ("X0", "X1") or (
        layout.dims == ("m", "n") and layout.evidence == AS_CUTE and not layout.name
    )
    return layout.dims[-2:] == like.dims[:-3:-1] or (bare and like.dims == ("k", "n"))


def fragments_of(layout: Layout, like: Layout, wanted: str) -> Fragments:
    """A layout as maps of the operand `like`. Its axes meet by their meaning, if the sizes allow that."""
    sizes = f"{like.threads} threads x {plural(like.values, 'value')} of a {shape_text(like.shape)} tile"
    fits = layout.threads % like.threads == layout.values % like.values == 0 < layout.threads * layout.values
    if not fits or len(layout.shape) != len(like.shape) or layout.lanes != like.lanes:
        raise LayoutError(
            f"{wanted} is {sizes}, {like.lanes} lanes to a warp. This layout is {layout.threads:,} x "
            f"{layout.values:,} of a {shape_text(layout.shape)} tile, {layout.lanes} to a warp, "
            "which is no whole number of those"
        )
    for swapped in (True, False) if _axes_are_swapped(layout, like) else (False, True):
        turned = layout.transposed() if swapped else layout
        pieces = _fragments(turned, like)
        if all((piece.max(axis=(0, 1)) < like.shape).all() for piece in pieces):
            tables = (np.ravel_multi_index(tuple(np.moveaxis(p, -1, 0)), like.shape, "clip") for p in pieces)
            maps = [np.where(p[..., 0] < 0, -1, table) for p, table in zip(pieces, tables, strict=True)]
            return Fragments(maps, turned, _cut(turned, like))
    spread = shape_text(tuple(_fragments(layout, like)[0].max(axis=(0, 1)) + 1))
    raise LayoutError(
        f"{wanted} is {sizes}, but that many of this layout's values spread over {spread} elements"
    )


@dataclass(frozen=True, eq=False)
class OperandProbe(Probe):
    kind = "operand"

    base: InstructionProbe
    given: Mapping[str, Table]
    label: str
    remark: str = ""
    misfit: str = ""  # Why the fragments do not make up one product, even if each is right.

    @property
    def name(self) -> str:
        return f"{self.label} as {' and '.join(self.given)} of {self.base.name}"

    def kernels(self) -> Sequence[Kernel]:
        return self.base.kernels()

    def launches(self, random: np.random.Generator) -> Sequence[Launch]:
        return self.base.launches(random)

    def drawn(self) -> Tables:
        return self.base.drawn() | dict(self.given)

    def wrong(self, drawn: Tables) -> Iterator[Tables]:
        return (drawn | {role: with_two_swapped(drawn[role])} for role in self.given)

    def judge(self, dumps: Sequence[Dump]) -> Judge:
        compare, ours = self.base.judge(dumps), self.base.drawn()

        def judge(drawn: Tables) -> Finding:
            finding = compare(drawn)
            differing = [role for role in self.given if not np.array_equal(drawn[role], ours[role])]
            if finding.passed and self.misfit:
                return Finding(False, f"Each fragment is right by itself, but {self.misfit}.{self.remark}")
            if finding.passed:
                renumbered = " The numbering is not the manual's, but it is alike in each operand."
                return Finding(True, finding.summary + (renumbered if differing else "") + self.remark)
            if not (reference := compare(ours)).passed:
                summary = f"tilescope's own maps fail on this card. {reference.summary}"
                return reference._replace(summary=summary)
            role, slots = differing[0], ours[differing[0]].size
            summary = (
                f"The product is wrong with this layout, and right with the instruction's own. In "
                f"{int((drawn[role] != ours[role]).sum()):,} of {plural(slots, 'slot')}, "
                f"the two differ on which element of {role} is there.{self.remark}"
            )
            like = self.base.products[0].operands[role].layout
            return Finding(False, summary, mismatch(role, like, drawn[role], ours[role]))

        return judge


def _neighbours_along_k(a: Layout) -> int:
    """How many of a thread's first values are consecutive along k."""
    steps = np.diff(a.coords[0], axis=0)
    return 1 + int(np.cumprod((steps == np.eye(len(a.shape))[-1]).all(axis=1)).sum())


def _refuse_reordered(layout: Layout, like: Layout, name: str) -> None:
    """Triton reorders NVIDIA's A if kWidth is large, so feeding it in order would fail a right layout."""
    if layout.evidence == AS_TRITON and layout.dims == like.dims:
        width, packed = _neighbours_along_k(layout), _neighbours_along_k(like)
        if width > packed:
            raise LayoutError(
                f"kWidth is {width}, and a register of {name} holds {packed} of A's elements. Triton "
                f"reorders such values before it feeds them, so only kWidth = {packed} can be checked"
            )


def _tiling_fault(role: str, fed: Fragments, like: Layout) -> str:
    """Two fragments are copies of each other or share nothing, and together they cover the tile."""
    elements = np.ravel_multi_index(tuple(np.moveaxis(fed.cut, -1, 0)), fed.layout.shape)
    pieces = {piece.tobytes(): piece for piece in map(np.unique, elements)}.values()
    held, whole = len(np.unique(elements)), prod(fed.layout.shape) // prod(_steps(like).tolist())
    if held < whole:
        return f"together they hold only {held:,} of the {whole:,} elements of {role}"
    return f"some fragments of {role} overlap in part" if sum(map(len, pieces)) > held else ""


def _k_groups(positions: Table, width: int) -> set[tuple[int, ...]]:
    """The k that each fragment sums over. In a sparse A, one position stands for `width` of them."""
    found = {tuple(np.unique(piece[piece >= 0]).tolist()) for piece in positions}
    return {tuple(first + step for first in firsts for step in range(width)) for firsts in found}


def _k_fault(a: Fragments, b: Fragments, like_a: Layout, k: int) -> str:
    """Each instruction must get the same k of both. The tiles may differ in their length along k."""
    compressed = k // like_a.shape[-1]  # NVIDIA's sparse A has half the columns.
    step = int(_steps(like_a)[-1])
    in_a, in_b = _k_groups(a.cut[..., -1] * compressed, step * compressed), _k_groups(b.cut[..., -2], 1)
    for role, other, ours, theirs in (("A", "B", in_a, in_b), ("B", "A", in_b, in_a)):
        last = max((ks[-1] for ks in theirs if ks), default=-1)
        if lone := sorted(ks for ks in ours - theirs if ks and ks[0] <= last):
            return f"a fragment of {role} holds k = {spans(lone[0])}, and none of {other} holds just those"
    return ""


def operand_probes(base: InstructionProbe, layouts: Mapping[str, Layout], label: str) -> list[OperandProbe]:
    """A probe for each different fragment. The keys of `layouts` are operands' names, in any spelling."""
    instruction, remark, faults = base.instruction, "", []
    fed: dict[str, Fragments] = {}
    for name, layout in layouts.items():
        role = instruction.operand(name)
        role = role if role in instruction.operands else "D"
        if len(role) > 1:
            raise LayoutError(f"a layout can be fed as A, B or D, but not as {role}")
        like = base.products[0].operands[role].layout
        fed[role] = found = fragments_of(layout, like, f"{role} of {instruction.name}")
        if role == "A" and instruction.vendor == "NVIDIA":
            _refuse_reordered(layout, like, instruction.name)
        if layout.dims != like.dims or found.layout is not layout:
            meanings = like.dims if found.layout is layout else (*like.dims[:-2], *like.dims[:-3:-1])
            remark += f" The axes ({', '.join(layout.dims)}) of {role} were read as ({', '.join(meanings)})."
        if len(found.cut) > 1:
            remark += f" {role} was cut into {len(found.cut):,} fragments."
            faults.append(_tiling_fault(role, found, like))
    if "A" in fed and "B" in fed:
        faults.append(_k_fault(fed["A"], fed["B"], base.products[0].operands["A"].layout, instruction.k))
    count = max(len(found.tables) for found in fed.values())
    return [
        OperandProbe(
            base,
            {role: found.tables[number % len(found.tables)] for role, found in fed.items()},
            f"{label}, fragment {number + 1}" if count > 1 else label,
            remark,
            "; ".join(filter(None, faults)),
        )
        for number in range(count)
    ]
