"""CK Tile's windows, from their types and from the instructions that the compiler made of them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...core.access import Access
from ...core.errors import LayoutError
from ...core.evidence import Level
from ...core.layout import Layout
from ...core.memory import Memory
from ...core.wording import all_of, plural
from ...notations.ck.compiled_types import WINDOWS, ViewType, WindowType
from ...syntax.printed_types import PrintedType, member_function
from ...tracing.compilers.calls import Call, Use, Uses
from ...tracing.trace import Place
from ..assembly import AccessRequest, assemble
from ..conflicts import count_access
from ..vectors import Unfit
from .declared import RUN_TIME_STRIDES, Findings, SharedTile, placed_part, with_counts
from .lines import short_place
from .report import LineAccess, Part

_OWNER = re.compile(rf"\b(?:{'|'.join(WINDOWS)})<")
_BITS = re.compile(r"_[biuf](8|16|32|64|96|128)(?=_|\b)")
_DWORDS = re.compile(r"dword(?:x(\d))?")
_TWO_ADDRESSES = re.compile(r"(?:read|write)2|_2addr")
_NEARBY = 20  # Lines.
_DIRECT = "a load straight to LDS writes its lanes one after another, by no known rule of banks"
_ORIGIN = (
    "A window's origin is a run-time value, so each is counted at (0, 0), for one load or store of the whole "
    "window."
)


@dataclass(eq=False)
class WindowUse:
    """One member of one type of window, with all its overloads and calls."""

    window: PrintedType
    member: str
    lds: PrintedType | None  # The window that an asynchronous load fills.
    calls: list[Call] = field(default_factory=list)
    emitted: Counter[str] = field(default_factory=Counter)
    access: LineAccess | None = None

    @property
    def direction(self) -> str:
        return "load" if "load" in self.member else "store"


class Issued(NamedTuple):
    """The instruction that moves most of a window's bytes."""

    opcode: str
    lane_bytes: int | None
    others: tuple[str, ...]


def opcode_bytes(opcode: str) -> int | None:
    """What a lane moves at each of its addresses."""
    if "_pk_" in opcode:
        return 4
    if dwords := _DWORDS.search(opcode):
        return 4 * int(dwords[1] or 1)
    if bits := _BITS.search(opcode):
        return int(bits[1]) // 8
    return 2 if "short" in opcode else 1 if "byte" in opcode else 4 if "atomic" in opcode else None


def _direction(opcode: str) -> str:
    return "load" if re.search("read|load", opcode) else "store"


def _issued(emitted: Counter[str], space: str, direction: str) -> Issued | None:
    moved = Counter[str]()
    for opcode, count in emitted.items():
        if (space == "shared") == opcode.startswith("ds_") and _direction(opcode) == direction:
            moved[opcode] = count * (opcode_bytes(opcode) or 0) * (2 if _TWO_ADDRESSES.search(opcode) else 1)
    if not moved:
        return None
    first, *others = (opcode for opcode, _ in moved.most_common())
    width = opcode_bytes(first)
    return Issued(first, width, tuple(one for one in others if opcode_bytes(one) != width))


def window_uses(uses: Sequence[Use], found: Findings) -> list[WindowUse]:
    merged: dict[object, WindowUse] = {}
    for use in uses:
        if (calls := found.reached(use.calls)) and (signature := member_function(use.name, _OWNER)):
            member, parameters = signature
            assert member.outer
            name = member.name.removesuffix("_with_offset")
            filled = (one for one in parameters if one.name.startswith("tile_window"))
            lds = next(filled, None) if name.startswith("async") else None
            own = merged.setdefault((member.outer, name, lds), WindowUse(member.outer, name, lds))
            own.calls = sorted({*own.calls, *calls})
            for kernel in found.chosen.intersection(use.emitted):
                own.emitted.update(use.emitted[kernel])
    return sorted(merged.values(), key=lambda one: (one.calls[0].place, one.calls[0].callers))


def add_windows(windows: Sequence[WindowUse], found: Findings) -> None:
    for use in windows:
        try:
            _add_window(use, found)
        except LayoutError as error:
            found.unread(use.calls[0], f"a window's {use.member}", error.problem)
    if any(use.access and use.access.space == "shared" for use in windows):
        found.notes.append(_ORIGIN)


def _add_window(use: WindowUse, found: Findings) -> None:
    window = WindowType.of(use.window)
    view, dtype = window.view, window.view.dtype
    if view.space not in ("global", "lds", "generic"):
        return
    in_lds = view.space == "lds" or (view.space == "generic" and any(one[:3] == "ds_" for one in use.emitted))
    space, direction = "shared" if in_lds else "global", use.direction
    layout = replace(window.encoding.layout(), arch=found.arch.name, dtype=dtype.name if dtype else None)
    issued = _issued(use.emitted, space, direction)
    width = issued.lane_bytes if issued else window.lane_bytes

    def add(space: str, direction: str, view: ViewType, part: Part, **facts: Any) -> LineAccess:
        call = use.calls[0]
        declared = found.declared(
            use.calls,
            "tile window",
            use.member,
            distribution=str(window.encoding),
            tensors=((part.tensor, str(view.descriptor)),),
            lane_bytes=window.lane_bytes,
        )
        facts["evidence"] = "; ".join(filter(None, (facts.get("evidence"), _width_evidence(issued))))
        found.accesses.append(
            LineAccess(
                file=call.place.file,
                line=call.place.line,
                callers=call.callers,
                space=space,
                direction=direction,
                instruction=issued.opcode if issued else use.member,
                parts=(part,),
                declared=declared,
                **facts,
            )
        )
        return found.accesses[-1]

    if in_lds:
        part, facts = _in_lds(use, window, layout, issued, found)
        use.access = add(space, direction, view, part, **facts)
        return
    use.access = add(space, direction, view, placed_part(layout, None, None, width), doubt=RUN_TIME_STRIDES)
    if use.lds:
        filled = ViewType.of(use.lds.arg(0))
        try:
            memory = filled.descriptor.memory(filled.dtype)
        except LayoutError:
            part = placed_part(layout, None, None, width)
        else:
            shared = found.shared_tile(memory, "LDS", "ck", filled.descriptor)
            shared.obstacle = "a load straight to LDS fills it, which fixes where each lane writes"
            # The raw form's window has the axes (issue, warp, lane), and not those of the distribution.
            part = placed_part(layout, None if use.member.endswith("raw") else memory, shared.tile, width)
        add("shared", "store", filled, part, doubt=_DIRECT)


def _width_evidence(issued: Issued | None) -> str:
    if issued is None:
        return "the width is CK's own, since no instruction in the assembly is marked as this window's"
    others = f", which also has some {all_of(issued.others)}" if issued.others else ""
    return f"the width is that of the compiler's assembly{others}"


def _in_lds(
    use: WindowUse, window: WindowType, layout: Layout, issued: Issued | None, found: Findings
) -> tuple[Part, dict[str, Any]]:
    """The part, and what its access is to say of the count."""
    width = issued.lane_bytes if issued else window.lane_bytes
    try:
        memory = window.view.descriptor.memory(window.view.dtype)
    except LayoutError as error:
        return placed_part(layout, None, None, width), {"doubt": error.problem}
    shared = found.shared_tile(memory, "LDS", "ck", window.view.descriptor)
    shared.directions.add(use.direction)
    part = placed_part(layout, memory, shared.tile, width)
    try:
        return _counted(use, window, part, issued, shared, found)
    except LayoutError as error:
        shared.obstacle = "one of its windows is not counted"
        return part, {"doubt": error.problem}


def _counted(
    use: WindowUse, window: WindowType, part: Part, issued: Issued | None, shared: SharedTile, found: Findings
) -> tuple[Part, dict[str, Any]]:
    layout, memory, tile = part.layout, part.memory, shared.tile.memory
    assert layout and tile
    if window.view.dtype is None:
        raise LayoutError(f"the size of its element, {window.view.element}, is not known")
    if use.member.startswith("update"):
        raise LayoutError("no rule of banks is known for atomic updates")
    if "transpose" in use.member and issued is None:
        raise LayoutError(f"the compiler emits no transposing load for it on {found.arch.name}")
    if memory is None:
        raise LayoutError("the window reaches past its descriptor")

    def access(over: Memory, lane_bytes: int | None) -> Access:
        request = AccessRequest(layout, "ld" if use.direction == "load" else "st", lane_bytes)
        return assemble([request], over, found.arch.name)[0]

    width, is_bound = part.lane_bytes, issued is None
    try:
        counted = count_access(access(memory, width))
    except Unfit:
        # The compiler joined pieces of several loads or stores, so one window does not show its vectors.
        if not width or width <= (window.lane_bytes or 0):
            raise
        width, is_bound = window.lane_bytes, True
        counted = count_access(access(memory, width))
    shared.accesses.append(access(tile, width))
    shared.ways = max(shared.ways, counted.ways)
    _warn_of_other_origins(use, shared.accesses[-1], counted.ways, found)
    evidence = counted.evidence
    if issued and _TWO_ADDRESSES.search(issued.opcode):
        evidence = f"{Level.ASSUMED}: each of an instruction's two addresses counts as a plain access"
    elif "transpose" in use.member:
        evidence = f"{Level.ASSUMED}: a transposing load counts as a plain one of the same addresses"
    facts = {"evidence": evidence, "upper_bound": is_bound}
    return replace(with_counts(part, counted), lane_bytes=part.lane_bytes), facts


def _warn_of_other_origins(use: WindowUse, over_tile: Access, ways: int, found: Findings) -> None:
    if over_tile.layout.shape == over_tile.memory.shape:
        return
    try:
        worst = count_access(over_tile).ways
    except LayoutError:  # It does not cover the descriptor by repeating.
        return
    if worst > ways:
        found.warnings.append(
            f"{short_place(*use.calls[0].place)}: elsewhere in its descriptor, this window would have a "
            f"{worst}-way conflict."
        )


def add_loose(unit: Uses, windows: Sequence[WindowUse], found: Findings) -> None:
    """LDS that is reached by a plain pointer has no type to read, and is listed without a count."""

    def is_of_a_window(place: Place, opcode: str) -> bool:
        """An instruction that the compiler joined may get the line that uses its value."""
        calls = (call.place for use in windows if opcode in use.emitted for call in use.calls)
        return any(file == place.file and abs(line - place.line) <= _NEARBY for file, line in calls)

    own = {(one.place, one.opcode) for one in unit.loose if one.kernel in found.chosen}
    loose = sorted(one for one in own if not is_of_a_window(*one))
    found.accesses += (
        LineAccess(
            file=place.file,
            line=place.line,
            space="shared",
            direction=_direction(opcode),
            instruction=opcode,
            parts=(Part(lane_bytes=opcode_bytes(opcode)),),
            evidence="",
            doubt="it goes through no tile window",
        )
        for place, opcode in loose
    )
    if loose:
        lines = plural(len({place for place, _ in loose}), "line")
        found.notes.append(f"LDS is also reached by pointer, on {lines}. Trace the block to count that.")
