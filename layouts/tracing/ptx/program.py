"""A PTX kernel as one list of instructions, with its calls inlined and its variables placed."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ...core.errors import LimitError
from ...core.wording import quoted
from ...hardware.arch import Arch
from ...syntax.ptx import NAME, Function, Scope, Statement, split_operands
from ..cells import Mask, Value
from ..flow_graph import END, FlowGraph
from ..launch import Launch
from ..machine import IF_DATA, AnySpace, Fault, Machine, Unread
from ..scheduler import UNDECIDED, Branch, Region, Step, Wait
from ..spaces import SharedMemory
from ..trace import Place, Site
from .block import Block, Call
from .decoding import OPCODES, Instruction, family
from .loads import access_of, may_wait, possible_addresses, strength_of
from .tcgen05 import TensorMemory

MOST_STATEMENTS = 500_000
_RESERVED_BYTES = 1024  # The start of shared memory is the system's.
_MOST_CALL_DEPTH = 100
_CONTROL = ("bra", "brx", "ret", "exit", "trap", "call")
_WITHOUT_RESULT = ("bra", "brx", "call", "nanosleep")
# They change more than registers and what they address, so they cannot run as a mere possibility.
_MUST_BE_SURE = ("bar", "barrier", "mbarrier", "cp", "wgmma", "tcgen05", "tensormap")
_CALL = re.compile(rf"\s*(?:\(([^)]*)\)\s*,)?\s*({NAME})\s*(?:,\s*\(([^)]*)\))?")


class _Line(NamedTuple):
    call: Call
    statement: Statement
    callee: Call | None


class PtxProgram:
    def __init__(self, kernel: Function, name: str, arch: Arch, launch: Launch) -> None:
        self._module = kernel.module
        self._lines: list[_Line] = []
        self.sites: list[Site] = []
        self._places: dict[object, tuple[Place, ...]] = {}
        self._functions: dict[Function, None] = {}
        self.block = Block(Machine(name, arch, 32, launch, SharedMemory(_RESERVED_BYTES, gaps=True)))
        entry, own = Call(kernel), kernel.body[1][0]
        for variable, parameter in zip(kernel.parameters, launch.parameters, strict=True):
            entry.addresses[own, variable.name] = launch.parameter_address + parameter.offset
        self._inline(entry, 0, 0)
        self._place_shared()
        self._jumps = {
            pc: targets for pc in range(len(self._lines)) if (targets := self._targets(pc)) is not None
        }
        self.graph = FlowGraph(len(self._lines), self._jumps)
        self._block_of = {end - 1: start for start, end in self.graph.ends.items()}

    def _inline(self, call: Call, stack: int, depth: int) -> None:
        statements, scopes = call.function.body
        self._functions[call.function] = None
        tops: dict[Scope | None, int] = {}
        for scope in scopes:
            top = tops.get(scope.outer, stack)
            for variable in scope.variables.values():
                if variable.space in ("local", "param") and (scope, variable.name) not in call.addresses:
                    top = -(-top // variable.alignment) * variable.alignment
                    call.addresses[scope, variable.name], top = top, top + (variable.size or 0)
            tops[scope] = top
        local = self.block.machine.local
        local.declared = max(local.declared or 0, *tops.values())
        if len(self._lines) + len(statements) > MOST_STATEMENTS:
            raise LimitError(
                f"with its calls inlined, the kernel is past the limit of {MOST_STATEMENTS:,} instructions"
            )
        for statement in statements:
            call.pcs.append(len(self._lines))
            frames = self._frames(statement, call)
            callee = self._callee(call, statement, frames) if statement.opcode[:4] == "call" else None
            callee = callee if depth < _MOST_CALL_DEPTH else None
            self._lines.append(_Line(call, statement, callee))
            self.sites.append(Site(statement.opcode, statement.line, frames))
            if callee:
                self._inline(callee, tops[statement.scope], depth + 1)
        call.pcs.append(len(self._lines))

    def _frames(self, statement: Statement, call: Call) -> tuple[Place, ...]:
        if statement.frames not in self._places:
            files = self._module.files
            self._places[statement.frames] = tuple(
                Place(files.get(file, ""), line) for file, line in statement.frames
            )
        return self._places[statement.frames] + call.frames

    def _callee(self, call: Call, statement: Statement, frames: tuple[Place, ...]) -> Call | None:
        """A call that can be inlined. Its parameters are the caller's variables."""
        match = _CALL.match(statement.operands)
        function = self._module.functions.get(match[2]) if match else None
        outer: Call | None = call
        while outer and outer.function is not function:
            outer = outer.caller
        if not match or not function or not function.span or outer:
            return None
        callee = Call(function, frames, caller=call)
        given = [
            statement.scope.find(name)
            for listed in (match[1], match[3])
            for name in split_operands(listed or "")
        ]
        own = (*function.results, *function.parameters)
        if len(given) != len(own) or any(variable.space != "param" for variable in own):
            return None
        for variable, found in zip(own, given, strict=True):
            if not found or (found[0], found[1].name) not in call.addresses:
                return None
            callee.addresses[function.body[1][0], variable.name] = call.addresses[found[0], found[1].name]
        return callee

    def _place_shared(self) -> None:
        """The kernel has the shared variables that it names, and all dynamic ones start at one address."""
        code, shared = self._module.code, self.block.machine.shared
        scopes = [self._module.scope, *(scope for function in self._functions for scope in function.body[1])]
        texts = [code[slice(*function.span)] for function in self._functions if function.span]
        used = [
            (scope, variable)
            for scope in scopes
            for variable in scope.variables.values()
            if variable.space == "shared"
            and any(re.search(rf"{re.escape(variable.name)}(?![\w$])", text) for text in texts)
        ]
        for scope, variable in used:
            if variable.size is not None:
                address = shared.declare(variable.name, variable.size, variable.alignment)
                self.block.addresses[scope, variable.name] = address
        if dynamic := [(scope, variable) for scope, variable in used if variable.size is None]:
            start = shared.declare(dynamic[0][1].name, None, max(16, *(one.alignment for _, one in dynamic)))
            self.block.addresses |= {(scope, variable.name): start for scope, variable in dynamic}

    def _label(self, line: _Line, name: str) -> int | None:
        found = (scope.labels[name] for scope in line.statement.scope.outwards() if name in scope.labels)
        return next((line.call.pcs[index] for index in found), None)

    def _targets(self, pc: int) -> list[int] | None:
        """Where an instruction that ends a block may go. The last is where threads go that do not run it."""
        line = call, statement, callee = self._lines[pc]
        name = statement.opcode.partition(".")[0]
        if name not in _CONTROL:
            return [pc + 1] if may_wait(statement.opcode) else None
        targets: list[int | None] = []
        if name == "bra":
            targets = [self._label(line, statement.operands.strip())]
        elif name == "brx":
            listed = statement.operands.rpartition(",")[2].strip()
            labels = next(
                (
                    one.target_lists[listed]
                    for one in statement.scope.outwards()
                    if listed in one.target_lists
                ),
                [],
            )
            targets = [self._label(line, label) for label in labels]
        elif name in ("ret", "exit"):
            targets = [call.pcs[-1] if name == "ret" and call.caller else END]
        elif name == "call" and "__assertfail" not in statement.operands:
            targets = [pc + 1]
        if statement.guard:
            targets.append(callee.pcs[-1] if callee else pc + 1)
        return [] if None in targets else [target for target in targets if target is not None]

    def _instruction(self, pc: int) -> Instruction:
        call, statement, _ = self._lines[pc]
        in_loop = pc in self._block_of and self.graph.in_loop(self._block_of[pc])
        return Instruction(self.block, call, statement, in_loop)

    def step(self, pc: int) -> Step:
        instruction, guard = self._instruction(pc), self._lines[pc].statement.guard
        if instruction.name in _CONTROL:
            return self._control(pc, instruction, guard)
        if not guard:
            return self._decoded(instruction)
        machine, get = self.block.machine, instruction.reader(guard, "pred")
        steps: list[Step] = []

        def guarded() -> Branch | Wait | None:
            before = machine.active, machine.everyone
            holds, unsure = _holds(machine, get())
            threads = holds if unsure is None else holds | unsure
            count = np.count_nonzero(threads)
            if not count:
                return None
            if unsure is not None and instruction.name in _MUST_BE_SURE:
                raise Unread(IF_DATA)
            if not steps:
                steps.append(self._decoded(instruction))
            machine.active, machine.unsure = threads, unsure
            machine.everyone = before[1] and count == np.count_nonzero(before[0])
            outcome = steps[0]()
            if outcome is None:
                (machine.active, machine.everyone), machine.unsure = before, None
            return outcome

        return guarded

    @staticmethod
    def _decoded(instruction: Instruction) -> Step:
        name = family(instruction.opcode)
        if not name:
            raise Unread(f"the instruction {quoted(instruction.opcode)} is not known")
        return OPCODES[name](instruction)

    def _control(self, pc: int, instruction: Instruction, guard: str) -> Step:
        machine, targets, (_, statement, callee) = self.block.machine, self._jumps[pc], self._lines[pc]
        get = instruction.reader(guard or "1", "pred")
        is_fatal = instruction.name == "trap" or "__assertfail" in statement.operands
        if not targets and not is_fatal:
            raise Unread("its label is not defined")
        index = instruction.source(0, "u32") if instruction.name == "brx" else None

        def step() -> Branch:
            holds, unsure = _holds(machine, get()) if guard else (machine.active, None)
            ways: list[tuple[int, Mask]] = []
            if is_fatal and holds.any():
                raise Fault("trap", f"Thread {holds.argmax()} reaches a trap or a failed assertion.")
            if instruction.name == "call" and not callee and not is_fatal:
                _call_outside(statement)
            if index is not None:
                chosen = index().known_in(holds)
                if chosen is None or (chosen[holds] >= len(targets) - bool(guard)).any():
                    return Branch([(UNDECIDED, machine.active)])
                ways += [(targets[case], holds & (chosen == case)) for case in np.unique(chosen[holds])]
            elif not is_fatal:
                ways.append((targets[0], holds))
            if callee and guard:
                ways.append((targets[-1], machine.active & ~(holds if unsure is None else holds | unsure)))
            return Branch(ways if unsure is None else [*ways, (UNDECIDED, unsure)])

        return step

    def skip(self, pc: int, region: Region) -> None:
        instruction, site, machine = self._instruction(pc), self.sites[pc], self.block.machine
        first = instruction.operands[0] if instruction.operands else ""
        is_barrier = instruction.name in ("bar", "barrier", "mbarrier") and "warp" not in instruction.words
        if is_barrier or (region == "loop" and instruction.name != "bar" and may_wait(instruction.opcode)):
            machine.lose_wait(site)
        is_direct = region == "block" and not self._lines[pc].statement.guard
        possible = possible_addresses(instruction) if is_direct else None
        if instruction.name not in _WITHOUT_RESULT and instruction.name[:3] != "bar" and first[:1] != "[":
            for name in re.findall(NAME, first):
                if size := instruction.size_of(name):
                    instruction.writer(name)(machine.unknown(size))
        spaces: tuple[AnySpace, ...] = ()
        if access := access_of(instruction):
            space, is_load, size = access
            machine.uncounted(
                site,
                space or "global",
                is_load,
                size,
                IF_DATA,
                strength=strength_of(instruction),
                possible=possible,
            )
            spaces = () if is_load else (space,) if space else ("shared", "global", "local")
        elif instruction.name == "call":
            is_harmless = self._lines[pc].callee or "vprintf" in self._lines[pc].statement.operands
            spaces = () if is_harmless else ("shared", "global", "local")
        elif instruction.name not in _CONTROL:
            is_known = bool(family(instruction.opcode))
            if instruction.name in _MUST_BE_SURE or not is_known:
                may_store = (
                    not is_known
                    or instruction.one_of("global", "shared", "shared::cta", "shared::cluster") == "global"
                )
                spaces = ("shared", "global") if may_store else ("shared",)
                self.block.unit(TensorMemory).forget()
        for space in spaces:
            machine.forget(space)


def _holds(machine: Machine, predicate: Value) -> tuple[Mask, Mask | None]:
    """The active threads in which a predicate holds, and those in which that depends on data."""
    if (bits := predicate.known_in(machine.active)) is not None:
        return machine.active & (bits != 0), None
    bits, known = predicate.partly()
    return machine.active & known & (bits != 0), machine.active & ~known


def _call_outside(statement: Statement) -> None:
    """Of the functions that cannot be inlined, only printf is known to change nothing."""
    match = _CALL.match(statement.operands)
    if not match or match[2] != "vprintf":
        called = quoted(match[2] if match else statement.operands.strip())
        raise Unread(f"the call of {called} is recursive, indirect, or of a function that is not in the text")
