"""What each of a kernel's parameters is. The metadata gives only sizes, so this looks at their uses."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from ...syntax.amd import Argument, Kernel, Statement, integer
from ..launch import Parameter, ParameterKind
from .accesses import WIDTH, Width
from .code import Code
from .decoding import plain_opcode, registers_of, result_count
from .start import user_registers

_MOVES = re.compile(r"[sv]_(mov_b|cselect|cndmask|readfirstlane|accvgpr|pk_mov)")
# The high word of a pointer that goes in also comes out.
_PASSING = re.compile(
    r"[sv]_((add|sub)([bc]_|_co_ci|_nc_u64)|(and|or)_b32|pack_ll|lshl_add_u64|mad_(co_)?[iu]64)"
)
# Their sources may be floats or integers, whatever type they name.
_OF_EITHER = re.compile(r"[sv]_((and|or|xor)_b32|pack|perm|mfma|ldexp|cmpx?_class)|ds_|\w+_(store|atomic)")
_LOAD = re.compile(rf"(s|global|flat)_load_({WIDTH})")
_ADDRESSING = re.compile(r"(global|flat|buffer|s_buffer|s)_(load|store|atomic)")
_MOST_ORIGINS = 8
_MOST_VISITS = 8  # Of one block.
_GRID_IN_PACKET = range(12, 24)


class _Origin(NamedTuple):
    """What a register holds of the arguments."""

    role: str  # "arguments" or "packet" for a pointer into those, "value", or "derived" from a value.
    offset: int
    size: int = 4


_State = dict[str, frozenset[_Origin]]


class Uses:
    """Follows the arguments from their loads to their first uses, along all ways through the code."""

    def __init__(self, kernel: Kernel, code: Code) -> None:
        self.found: dict[tuple[int, int], set[str]] = defaultdict(set)  # By offset and size.
        self._kernel, self._reads_packet = kernel, False
        states: dict[int, _State] = {0: self._at_start(kernel)}
        waiting, visits = {0}, dict.fromkeys(code.graph.ends, 0)
        while waiting:
            waiting.remove(block := min(waiting))
            state, end = dict(states[block]), code.graph.ends[block]
            visits[block] += 1
            for statement in code.statements[block:end]:
                for half in statement.halves() if state else ():
                    self._read(half, state)
            for target in (one for one in code.jumps.get(end - 1, (end,)) if one in visits):
                before = states.get(target, {})
                after = before | {name: own | before.get(name, own) for name, own in state.items()}
                if (target not in states or after != before) and visits[target] < _MOST_VISITS:
                    states[target] = after
                    waiting.add(target)

    @staticmethod
    def _at_start(kernel: Kernel) -> _State:
        state: dict[str, _Origin] = {}
        first = kernel.settings.get("user_sgpr_kernarg_preload_offset", 0)
        for name, own in user_registers(kernel):
            if name == "preload":
                state |= {f"s{one}": _Origin("value", 4 * at) for at, one in enumerate(own, first)}
            elif role := {"kernarg_segment_ptr": "arguments", "dispatch_ptr": "packet"}.get(name):
                state[f"s{own[0]}"] = _Origin(role, 0)
        return {name: frozenset([origin]) for name, origin in state.items()}

    def _read(self, statement: Statement, state: _State) -> None:
        name, (operands, modifiers) = plain_opcode(statement.opcode), statement.parts()
        registers, count = [registers_of(text) for text in operands], result_count(name, operands, modifiers)
        if state.keys().isdisjoint(one for own in registers for one in own) and "lane_" not in name:
            return
        if name.startswith(("v_writelane", "v_readlane")) and len(operands) == 3:
            # A spilled scalar register keeps its value in one lane.
            side = int(name[2] == "r")
            registers[side], name = [f"{operands[side]} lane {operands[2]}"], "s_mov_b32"
        targets, sources = [one for own in registers[:count] for one in own], registers[count:]
        is_update = re.match(r"s_(addk|mulk|bitset)|[sv]_(f?mac|dot\dc)", name)
        new: dict[str, set[_Origin]] = defaultdict(set)
        for place, own in enumerate(registers[:1] + sources if is_update else sources):
            for at, register in enumerate(own):
                target = targets[at] if at < len(targets) and len(own) == len(registers[0]) else ""
                for origin in state.get(register, ()):
                    if origin.role in ("arguments", "packet"):
                        self._through(origin, name, operands, modifiers, targets, new)
                    elif _MOVES.match(name):
                        new[target].add(origin)
                    else:
                        self._used(origin, name, at == 1 and _is_address(name, place, len(own)))
                        is_shifted = name == "v_lshl_add_u64" and place == 0 and operands[2:3] != ["0"]
                        if _PASSING.match(name) and not is_shifted:
                            new[target].add(origin._replace(role="derived"))
        for target in targets:
            state.pop(target, None)
            if new.get(target):
                state[target] = frozenset(sorted(new[target])[:_MOST_ORIGINS])

    def _through(
        self,
        pointer: _Origin,
        name: str,
        operands: list[str],
        modifiers: dict[str, str],
        targets: list[str],
        new: dict[str, set[_Origin]],
    ) -> None:
        """An instruction that takes a pointer into the arguments or the dispatch packet."""
        offset = pointer.offset + sum(
            integer(text) or 0 for text in (*operands[2:], modifiers.get("offset", ""))
        )
        if load := _LOAD.fullmatch(name):
            size = min(Width.of(load[2]).size, 4)
            for at, target in enumerate(targets):
                if pointer.role == "arguments":
                    new[target].add(_Origin("value", offset + 4 * at, size))
                else:
                    self._reads_packet |= offset + 4 * at in _GRID_IN_PACKET
        elif targets and _MOVES.match(name):
            new[targets[0]].add(pointer)
        elif targets and re.match(r"s_add_(co_|nc_)?u", name):
            new[targets[0]].add(pointer._replace(offset=offset))

    def _used(self, origin: _Origin, name: str, is_high_address: bool) -> None:
        if is_high_address and origin.offset % 8 == 4:
            self.found[origin.offset - 4, 8].add("pointer")
        elif origin.role == "value":
            is_float = re.search(r"_b?f(16|32|64)$", name)
            use = "bits" if _OF_EITHER.match(name) else "float" if is_float else "integer"
            self.found[origin.offset, origin.size].add(use)

    def within(self, argument: Argument) -> dict[tuple[int, int], set[str]]:
        start, end = argument.offset, argument.offset + argument.size
        return {(at, size): uses for (at, size), uses in self.found.items() if at < end and start < at + size}

    @property
    def reads_grid(self) -> bool:
        """HIP's blockDim.x reads the count of blocks too, but only to compare it."""
        counts = (one for one in self._kernel.arguments if one.kind.startswith("hidden_block_count"))
        remainders = (one for one in self._kernel.arguments if one.kind.startswith("hidden_remainder"))
        return self._reads_packet or (any(map(self.within, counts)) and not any(map(self.within, remainders)))


def _is_address(name: str, place: int, registers: int) -> bool:
    """Whether a source, counted after the results, is a pointer or a buffer resource."""
    found = _ADDRESSING.match(name)
    if not found:
        return False
    if "buffer" in found[1]:
        return registers == 4 and (place > 0 or found[2] == "load")
    return registers == 2 and (found[2] == "load" or place != 1)


def _kind(uses: set[str]) -> ParameterKind:
    if "pointer" in uses:
        return "pointer"
    shown = uses - {"bits"}
    return (
        "float"
        if shown == {"float"}
        else "integer"
        if shown == {"integer"}
        else "number"
        if uses
        else "unused"
    )


def _parameter(argument: Argument, number: int, uses: Uses) -> Parameter:
    plain, found = f"param_{number}", uses.within(argument)
    name = re.sub(r"\.coerce\d*$", "", argument.name) or plain
    whole = Parameter(name, argument.offset, argument.size, "pointer", aliases=(plain,))
    if argument.kind == "global_buffer":
        return whole
    if argument.size <= 8:
        return whole._replace(kind=_kind({use for own in found.values() for use in own}))
    pointers = [at for (at, _), own in found.items() if "pointer" in own]
    fields = tuple(
        Parameter(f"{name}+{at - whole.offset}", at, min(size, whole.offset + whole.size - at), _kind(own))
        for (at, size), own in sorted(found.items())
        if at >= whole.offset and ("pointer" in own or not any(0 <= at - first < 8 for first in pointers))
    )
    return whole._replace(kind="struct" if fields else "unused", fields=fields)


def parameters_of(kernel: Kernel, uses: Uses, is_python: bool) -> list[Parameter]:
    listed = [one for one in kernel.arguments if not one.kind.startswith("hidden_")]
    found = [_parameter(one, number, uses) for number, one in enumerate(listed)]
    # Triton appends up to two pointers, which most kernels do not use.
    for index in range(len(found) - 1, max(len(found) - 3, -1), -1) if is_python else ():
        if listed[index].kind != "global_buffer" or uses.within(listed[index]):
            break
        found[index] = found[index]._replace(hidden=True)
    return found
