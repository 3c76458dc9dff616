"""A tile in shared memory with its writes and reads, from their texts to their counts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

from ..core.access import B_ORDERS, DEFAULT_MATRIX, Access, GlobalMatrix, holds_b, read_order, usual_b_order
from ..core.errors import LayoutError, MissingOption
from ..core.layout import Layout
from ..core.memory import Memory, count_distinct, packed
from ..core.operands import operand_named
from ..core.query import Query
from ..core.storage import storage
from ..core.wording import either, plural, shape_text
from ..hardware.bank_rules import counters_note
from ..hardware.shared_ops import Uncounted, parse_op
from ..notations.memory.reading import parse_memory
from ..notations.reading import Reading, parse_query
from ..syntax.shapes import read_shape
from ..syntax.source import Text
from .assembly import AccessRequest, assemble, naming_access, one_stage, wider_op
from .conflicts import Conflicts, count_access
from .solver.search import Fixes, common_dtype, covering_shape, fixes_for
from .vectors import Unfit


class Outcome(NamedTuple):
    access: Access
    result: Conflicts | Unfit | Uncounted
    hint: str = ""


@dataclass(frozen=True, eq=False)
class SharedTile:
    memory: Memory
    outcomes: tuple[Outcome, ...]
    arch: str | None
    defaults: tuple[str, ...] = ()  # Notes on the shape and the type, where the layouts gave them.

    @property
    def counted(self) -> dict[str, Conflicts]:
        return {one.access.name: one.result for one in self.outcomes if isinstance(one.result, Conflicts)}

    @property
    def copies(self) -> dict[str, Conflicts]:
        """The counted accesses that are cp.async."""
        return {name: one for name, one in self.counted.items() if one.plan.op.is_async}

    @property
    def worst(self) -> str:
        """The name of the counted access that loses most wavefronts; of equals, the last."""
        counted = self.counted
        return max(
            reversed(counted), key=lambda name: counted[name].wavefronts - counted[name].ideal, default=""
        )

    @cached_property
    def fixes(self) -> Fixes:
        return fixes_for([outcome.access for outcome in self.outcomes])

    @property
    def axes(self) -> str:
        """'n,k' or 'k,n' for a tile of operand B, and otherwise empty."""
        return ",".join(self.memory.b_order)

    @property
    def options(self) -> dict[str, Any]:
        """The options of `read_tile` that put the same tile in another memory."""
        return {"shape": self.memory.shape, "dtype": self.memory.dtype, "axes": self.axes}

    @property
    def improves(self) -> bool:
        """Whether the best fix is better than the memory in use."""
        best, counted = self.fixes[0], self.counted.values()
        if len(counted) < len(self.outcomes) or storage(self.memory).overlaps:
            return True
        narrow = any(now.lane_bytes < new.lane_bytes for now, new in zip(counted, best.accesses, strict=True))
        in_use = sum(one.wavefronts for one in counted), self.memory.bytes
        return narrow or (best.wavefronts, best.bytes) < in_use

    @property
    def summary(self) -> str:
        """The memory's size, and what of it is wasted."""
        memory, facts = self.memory, storage(self.memory)
        tile = " ".join(filter(None, (shape_text(memory.shape), memory.dtype)))
        if memory.dtype is None:
            return f"{tile} in {plural(facts.reserved, 'element')}, {facts.wasted:,} of them unused"
        return f"{tile} in {plural(memory.bytes, 'byte')}, {facts.wasted * memory.bits // 8:,} of them unused"

    @property
    def warnings(self) -> list[str]:
        own = [f"{name.capitalize()}: {text}" for name, one in self.counted.items() for text in one.warnings]
        # Each access warns of the vectors that it loses, which replaces the memory's general warning.
        replaced = storage(self.memory).vector_warning if self.outcomes else ""
        general = [text for text in self.memory.warnings if text != replaced]
        layouts = [
            f"{a.name.capitalize()}: {text}" for a, _, _ in self.outcomes for text in a.layout.warnings
        ]
        return [*general, *own, *layouts]

    @property
    def notes(self) -> list[str]:
        own = [
            f"{access.name.capitalize()}: {text}"
            for access, result, _ in self.outcomes
            for text in (result.notes if isinstance(result, Conflicts) else [access.axes])
        ]
        hints = [one.hint for one in self.outcomes]
        counters = counters_note(one.traffic.rule for one in self.counted.values())
        return [*self.defaults, *self.memory.notes, *own, *filter(None, [*hints, counters])]


def known_memory(text: Text, **options: Any) -> Memory | None:
    """The memory, if its shape is known without the layouts. Only its shape and its axes are sure."""
    with suppress(LayoutError):
        return _memory(text, options, {"dtype": lambda: "u8"})  # The layouts may yet give the type.
    with suppress(LayoutError):
        return Memory.of(packed(read_shape(options["shape"]))) if options.get("shape") else None
    return None


def own_accesses(memory: Query) -> tuple[str | None, dict[str, list[str]]]:
    """The CuTe tensor that a kernel partitions, and the partitions' names under 'write' and 'read'."""
    if not any("partition" in text for _, text in memory.files):
        return memory.pick, {}
    from ..notations.cute.accesses import partitioned  # CuTe is loaded only for its texts.

    found, roles = partitioned(memory), dict[str, list[str]]()
    for one in found:
        roles.setdefault(one.role, []).append(one.name)
    return found[0].tensor if found else memory.pick, roles


def tensor_of(layout: Layout | None) -> str | None:
    """The name of the shared CuTe tensor that a layout partitions."""
    partition = layout and layout.partition
    return partition.tensor if partition and partition.memory and partition.tensor else None


def in_tile(query: Query, memory: Memory | None, transposed: bool = False) -> Query:
    """A query that lacks a shape gets the tile's, but only if its layout then holds the whole tile."""
    try:
        parse_query(query)
    except MissingOption as missing:
        if missing.option == "shape" and memory:
            with suppress(LayoutError):
                return _covering(query, memory, transposed) or query
    except LayoutError:
        pass
    return query


def _covering(query: Query, memory: Memory, transposed: bool) -> Query | None:
    turned = (*memory.shape[:-2], *memory.shape[:-3:-1])
    sized = query._replace(shape=shape_text(turned if transposed else memory.shape))
    layout = parse_query(sized)
    if not transposed and holds_b(layout) and usual_b_order([layout], memory) == layout.dims[:-3:-1]:
        sized = query._replace(shape=shape_text(turned))
        layout = parse_query(sized)
    elements = layout.elements()
    return sized if count_distinct(elements[elements >= 0]) == prod(memory.shape) else None


def request_of(
    name: str, query: Query, reading: Reading, op: str | None, lane_bytes: int | None, transposed: bool
) -> AccessRequest:
    """The access that a query asks for, given its reading. `name` starts with 'read' or 'write'."""
    layout, is_load = reading.layout, name.startswith("read")
    assert layout is not None
    offered = [one for one in reading.operands if one in ("A", "B", "C", "D")]
    of_product = bool({"A", "B"} & set(offered)) or (bool(offered) and layout.dims[-2:] == ("m", "n"))
    of_product = of_product and "Ref" not in reading.operands
    if of_product and is_load and not query.operand:
        raise MissingOption(
            f"say which operand of this product is read: {either(sorted(offered))}",
            "operand",
            sorted(offered),
        )
    operand = (operand_named(query.operand) or reading.operands[0]) if of_product else ""
    location = next((entry.location for entry in reading.listed if entry.name == reading.pick), None)
    layout = layout.transposed() if transposed else layout
    return AccessRequest(layout, op, lane_bytes, is_load, name, operand, location)


def read_tile(
    text: Text, requests: Sequence[AccessRequest], matrix: GlobalMatrix = DEFAULT_MATRIX, **options: Any
) -> SharedTile:
    """`options` are parse_memory's. The layouts give the shape, element type and GPU if nothing else does."""
    layouts, defaults = [one_stage(request.layout) for request in requests], dict[str, str]()
    order = read_order(options["axes"]) if options.get("axes") else ()

    def dtype() -> str:
        defaults["dtype"] = f"The element type, {(found := common_dtype(layouts, None))}, is the layouts'."
        return found

    def shape() -> tuple[int, ...]:
        found = covering_shape(layouts, order)
        defaults["shape"] = f"The shape, {shape_text(found)}, is the layouts'."
        return found

    arch = options.get("arch") or _arch(layouts)
    options["arch"] = arch
    memory = _memory(text, options, {"shape": shape, "dtype": dtype} if layouts else {})
    if "shape" in defaults and not order and memory.library:
        order = B_ORDERS[memory.library]
        memory = _memory(text, options | {"shape": shape()}, {"dtype": dtype})
    if layouts and memory.dtype is None:
        memory = _memory(text, options | {"shape": memory.shape, "dtype": dtype()}, {})
    accesses = assemble(requests, memory, arch, matrix)
    outcomes = tuple(map(_outcome, accesses))
    return SharedTile(accesses[0].memory if accesses else memory, outcomes, arch, tuple(defaults.values()))


def _arch(layouts: Sequence[Layout]) -> str | None:
    """The layouts' GPU. All NVIDIA GPUs have the same bank rule, so of several the newest is taken."""
    usual = next((layout.partition.arch for layout in layouts if layout.partition), None)
    named = sorted({layout.arch for layout in layouts if layout.arch}, key=lambda name: (len(name), name))
    if named[1:] and not all(name.startswith("sm_") for name in named):
        raise MissingOption(
            f"the layouts are for {' and '.join(named)}; give the one arch to count for", "arch"
        )
    return named[-1] if named else usual


def _memory(text: Text, options: dict[str, Any], fallbacks: dict[str, Callable[[], Any]]) -> Memory:
    try:
        return parse_memory(text, **options)
    except MissingOption as missing:
        if missing.option not in fallbacks:
            raise
        return _memory(text, options | {missing.option: fallbacks.pop(missing.option)()}, fallbacks)


def _outcome(access: Access) -> Outcome:
    with naming_access(access.name):
        try:
            result = count_access(access)
        except (Unfit, Uncounted) as why:
            return Outcome(access, why)
    op = parse_op(access.instruction, access.lane_bytes)
    wider = wider_op(result.cover, access.memory, op, result.traffic.rule.arch)
    if wider is None:
        return Outcome(access, result)
    hint = f"The {access.name} could use {wider}"
    with suppress(Uncounted):
        hint += f"; then {count_access(replace(access, instruction=str(wider)))}"
    return Outcome(access, result, f"{hint}.")
