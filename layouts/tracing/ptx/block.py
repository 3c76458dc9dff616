"""What a block of PTX has beyond the machine: registers, variables, and the state of its barriers."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ...core.memory import Longs
from ...syntax.ptx import TYPE_BYTES, Function, Scope, Variable, integer
from ..cells import REGION_BITS, UNKNOWN, Value
from ..launch import NO_GRID
from ..machine import Machine, Unread
from ..trace import Place
from .generic_pointers import shared_pointers

T = TypeVar("T")

_MOST_INITIAL_BYTES = 1 << 20


@dataclass(eq=False)
class Call:
    """The kernel, or one call of a function. Calls are inlined, so each has its own registers and labels."""

    function: Function
    frames: tuple[Place, ...] = ()
    addresses: dict[tuple[Scope, str], int] = field(default_factory=dict)  # Of variables on the stack.
    pcs: list[int] = field(default_factory=list)  # Of each statement, and last of the end.
    caller: Call | None = None

    @cached_property
    def shared_pointers(self) -> set[str]:
        return shared_pointers(self.function)


class Block:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.registers: list[Value | None] = []
        self.addresses: dict[tuple[Scope, str], int] = {}  # Of variables that all threads share.
        self._slots: dict[tuple[Call, Scope, str], int] = {}
        self._units: dict[object, Any] = {}

    def slot(self, call: Call, scope: Scope, name: str) -> int:
        slot = self._slots.setdefault((call, scope, name), len(self.registers))
        if slot == len(self.registers):
            self.registers.append(None)
        return slot

    def unit(self, kind: Callable[[Machine], T]) -> T:
        """The block's one instance of some state, such as its barriers."""
        if kind not in self._units:
            self._units[kind] = kind(self.machine)
        unit: T = self._units[kind]
        return unit

    def address(self, call: Call, scope: Scope, variable: Variable) -> int:
        key = scope, variable.name
        if key in call.addresses:
            return call.addresses[key]
        if key not in self.addresses:
            if variable.space not in ("global", "const"):
                raise Unread(f"the address of {variable.name} is not known")
            address = self.addresses[key] = self.machine.launch.place(variable.name).address
            if variable.initial is not None:
                self.machine.memory.write(np.array(address), _initial_cells(variable))
            if variable.space == "const":
                self.machine.memory.read_only.add(address >> REGION_BITS)
        return self.addresses[key]

    def special(self, name: str, size: int) -> Value | None:
        """A special register, such as %tid.x."""
        machine, launch = self.machine, self.machine.launch
        stem, _, axis = name[1:].partition(".")
        thread, bit, grid = machine.thread, 1 << machine.lane, launch.whole_grid
        triples: dict[str, Any] = {"tid": machine.thread_ids, "ntid": launch.block}
        triples |= {"ctaid": launch.index, "clusterid": launch.index, "nctaid": grid, "nclusterid": grid}
        triples |= {"cluster_ctaid": (0, 0, 0), "cluster_nctaid": (1, 1, 1)}
        singles: dict[str, Any] = {
            "laneid": machine.lane,
            "warpid": thread // 32,
            "cluster_ctarank": 0,
            "cluster_nctarank": 1,
        }
        singles |= {"lanemask_eq": bit, "lanemask_lt": bit - 1, "lanemask_le": 2 * bit - 1}
        singles |= {"lanemask_ge": 2**32 - bit, "lanemask_gt": 2**32 - 2 * bit}
        number = (
            triples[stem]["xyz".index(axis)]
            if stem in triples and axis in tuple("xyz")
            else singles.get(name[1:])
        )
        if number is None:
            is_special = re.fullmatch(
                r"clock\w*|globaltimer\w*|n?smid|nwarpid|gridid|envreg\d+|\w+_smem_\w+", stem
            )
            return machine.unknown(size) if is_special else None
        if stem in ("nctaid", "nclusterid") and launch.grid is None:
            machine.note(NO_GRID)
        if "cluster" in stem:
            machine.note(
                "The kernel reads its place in a cluster. The block is taken to be a cluster of its own."
            )
        return Value(4, np.zeros(machine.threads, np.int64) + number).resized(size)


def literal_bits(text: str, dtype: str) -> int | None:
    """The bits of a number that is written out, as an operand of this type."""
    if re.fullmatch(r"0[fF][\da-fA-F]{8}", text):
        bits = int(text[2:], 16)
        return bits if dtype != "f64" else int(np.float64(np.uint32(bits).view(np.float32)).view(np.uint64))
    if re.fullmatch(r"0[dD][\da-fA-F]{16}", text):
        bits = int(text[2:], 16)
        return bits if dtype != "f32" else int(np.float32(np.uint64(bits).view(np.float64)).view(np.uint32))
    if dtype in ("f32", "f64") and re.fullmatch(r"[-+]?\d{1,30}(\.\d{0,30})?([eE][-+]?\d)?", text):
        return int(np.array(float(text), f"f{TYPE_BYTES[dtype]}").view(f"u{TYPE_BYTES[dtype]}"))
    return 32 if text == "WARP_SZ" else integer(text)


def _initial_cells(variable: Variable) -> Longs:
    size, cells = TYPE_BYTES[variable.type], list[int]()
    for word in re.sub(r"[{}\s]", "", variable.initial or "").split(",")[:_MOST_INITIAL_BYTES]:
        bits = literal_bits(word, variable.type)
        cells += [UNKNOWN if bits is None else bits >> 8 * place & 0xFF for place in range(size)]
    return np.array(cells + [0] * (min(variable.size or 0, _MOST_INITIAL_BYTES) - len(cells)), np.int64)
