"""Layouts that claim to be an instruction's operands, fed to the instruction itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.errors import LayoutError, LimitError
from ..core.layout import Layout
from ..core.wording import plural, shape_text
from .judging import mismatch
from .kernel import Kernel
from .mma import InstructionProbe
from .probe import Dump, Finding, Judge, Launch, Probe, Table, Tables, with_two_swapped

_MOST_FRAGMENTS = 16


def _fragments(layout: Layout, like: Layout) -> list[Table]:
    """The coordinates that each different instruction gets, with its own rows and columns numbered from 0.

    A larger layout is cut by warps and by consecutive values, as a kernel would feed it.
    """
    if (layout.threads, layout.values) == (like.threads, like.values) and sorted(layout.shape) == sorted(
        like.shape
    ):
        return [layout.coords]
    sizes = (like.threads, layout.values // like.values, like.values, len(like.shape))
    cut = layout.coords.reshape(-1, *sizes).swapaxes(1, 2).reshape(-1, *like.coords.shape)
    if (cut < 0).any():
        raise LayoutError("this layout has empty slots, so it cannot be cut into fragments; give just one")
    steps = np.gcd.reduce(np.maximum(like.coords, 0), axis=(0, 1))  # AMD's sparse A names every fourth k.
    found: dict[bytes, Table] = {}
    for piece in {piece.tobytes(): piece for piece in cut - cut.min(axis=(1, 2), keepdims=True)}.values():
        ranks = [np.unique(axis, return_inverse=True)[1] for axis in piece.reshape(-1, len(steps)).T]
        ranked = (np.stack(ranks, axis=-1) * steps).reshape(piece.shape)
        found[ranked.tobytes()] = ranked
        if len(found) > _MOST_FRAGMENTS:
            raise LimitError(f"this layout has more than the limit of {_MOST_FRAGMENTS} different fragments")
    return list(found.values())


def fragments_of(layout: Layout, like: Layout, wanted: str) -> tuple[list[Table], bool]:
    """A layout as maps of the operand `like`, and whether its last two axes had to be swapped for that."""
    sizes = f"{like.threads} threads x {plural(like.values, 'value')} of a {shape_text(like.shape)} tile"
    fits = layout.threads % like.threads == layout.values % like.values == 0 < layout.threads * layout.values
    if not fits or len(layout.shape) != len(like.shape) or layout.lanes != like.lanes:
        raise LayoutError(
            f"{wanted} is {sizes}, {like.lanes} lanes to a warp. This layout is {layout.threads:,} x "
            f"{layout.values:,} of a {shape_text(layout.shape)} tile, {layout.lanes} to a warp, "
            "which is no whole number of those"
        )
    for swapped in (True, False) if layout.dims[-2:] == like.dims[:-3:-1] else (False, True):
        pieces = _fragments(layout.transposed() if swapped else layout, like)
        if all((piece.max(axis=(0, 1)) < like.shape).all() for piece in pieces):
            tables = (np.ravel_multi_index(tuple(np.moveaxis(p, -1, 0)), like.shape, "clip") for p in pieces)
            return [
                np.where(p[..., 0] < 0, -1, table) for p, table in zip(pieces, tables, strict=True)
            ], swapped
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
            if finding.passed:
                renumbered = " The numbering is not the manual's, but it is alike in each operand." * bool(
                    differing
                )
                return Finding(True, finding.summary + renumbered + self.remark)
            if not (reference := compare(ours)).passed:
                return reference._replace(
                    summary=f"tilescope's own maps fail on this card. {reference.summary}"
                )
            role, slots = differing[0], ours[differing[0]].size
            summary = (
                f"The product is wrong with this layout, and right with the instruction's own. In "
                f"{int((drawn[role] != ours[role]).sum()):,} of {plural(slots, 'slot')}, "
                f"the two differ on which element of {role} is there.{self.remark}"
            )
            like = self.base.products[0].operands[role].layout
            picture = mismatch(role, like, drawn[role], ours[role])
            if role == "B" and picture and any(cause.startswith("Transposed") for cause in picture.causes):
                summary += " CK and CuTe write B as (n, k); if yours is written so, have its axes swapped."
            return Finding(False, summary, picture)

        return judge


def operand_probes(base: InstructionProbe, layouts: Mapping[str, Layout], label: str) -> list[OperandProbe]:
    """One for each different fragment. `layouts` is by operand, under any of its usual names."""
    instruction, fragments, remark = base.instruction, {}, ""
    for name, layout in layouts.items():
        role = instruction.operand(name)
        role = role if role in instruction.operands else "D"
        if len(role) > 1:
            raise LayoutError(f"a layout can be fed as A, B or D, but not as {role}")
        like = base.products[0].operands[role].layout
        fragments[role], swapped = fragments_of(layout, like, f"{role} of {instruction.name}")
        if swapped:
            remark += f" The layout of {role} was read as ({', '.join(like.dims[:-3:-1])})."
        if layout.threads * layout.values > like.threads * like.values:
            count = layout.threads * layout.values // (like.threads * like.values)
            remark += (
                f" {role} was cut into {count:,} fragments, each judged within its own rows and columns."
            )
    count = max(map(len, fragments.values()))
    return [
        OperandProbe(
            base,
            {role: tables[turn % len(tables)] for role, tables in fragments.items()},
            label + f", fragment {turn + 1}" * (count > 1),
            remark,
        )
        for turn in range(count)
    ]
