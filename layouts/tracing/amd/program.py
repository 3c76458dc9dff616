"""AMD's instructions as steps of the scheduler: exec, branches, calls and barriers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from math import inf

import numpy as np

from ...core.wording import quoted
from ...hardware.arch import Arch
from ...syntax.amd import Kernel, Statement
from ..cells import REGION_BITS, Mask, Value, cells_of
from ..flow_graph import END
from ..launch import Launch
from ..machine import IF_DATA, AnySpace, Fault, Machine, Unread
from ..scheduler import UNDECIDED, Branch, Region, Step, Wait
from ..spaces import SharedMemory
from ..symbols import plain_name
from ..trace import Place, SharedBuffer, Site
from .accesses import WIDTH, Width
from .code import PAST_THE_END, WAITS, Code
from .decoding import Instruction, family, plain_opcode, registers_of, result_count
from .lanes import with_dpp
from .start import argument_cells, dispatch_packet, fill_registers
from .waves import Condition, Waves

_CODE = 0x7D00 << 32  # The address of the first instruction. Each takes one byte.
_IGNORES_EXEC = re.compile(r"s_|v_(s_|readlane|readfirstlane|writelane)")
_DPP = re.compile(r"\b(quad_perm|dpp8|row_(?!mask)|wave_)")
_ACCESS = re.compile(
    rf"(ds|global|flat|buffer|scratch)_(read|load|write|store|atomic)?(?:2st64|2|_2addr_stride64|_2addr|_lds)?_?({WIDTH})?"
)
_SPACES: dict[str, tuple[AnySpace, ...]] = {"ds": ("shared",), "scratch": ("local",)}
_SPACES |= {"flat": ("global", "shared", "local"), "global": ("global",), "buffer": ("global", "local")}
# Without ROCm's device libraries, these stay as calls.
_LIBRARY = re.compile(r"__ockl_(get_(group_id|local_id|local_size|num_groups)|mul_hi_u32)")
_LOAD = re.compile(r"ds_(read|load)_|(global|flat|buffer)_load_")
_POLLS = re.compile(r"_atomic_|_rtn_|\b(glc|sc[01])\b|SCOPE_")
_FENCE = re.compile(r"atomic_work_item_fence")  # HIP 5 calls it for __syncthreads, beside the barrier.


class AmdProgram:
    def __init__(
        self,
        kernel: Kernel,
        code: Code,
        name: str,
        arch: Arch,
        launch: Launch,
        buffers: Sequence[SharedBuffer],
    ) -> None:
        self._assembly, self._code, self.graph = kernel.assembly, code, code.graph
        self._block_of = {end - 1: start for start, end in code.graph.ends.items()}
        places = cache(lambda frames: tuple(Place(*frame) for frame in frames))
        self.sites = [Site(one.opcode, one.line, places(one.frames)) for one in code.statements]
        shared = SharedMemory(0, gaps=False)
        shared.buffers += buffers
        arguments = launch.constant("the arguments", argument_cells(kernel, launch))
        packet = launch.constant("the dispatch packet", dispatch_packet(launch))
        self.machine = Machine(name, arch, kernel.lanes, launch, shared)
        if not kernel.settings.get("uses_dynamic_stack"):
            self.machine.local.declared = kernel.settings.get("private_segment_fixed_size") or None
        self._waves = Waves(self.machine, self._address_of)
        self._addresses: dict[tuple[str, bool], int] = {}
        self._outside: list[str] = []  # Symbols that the text does not define.
        fill_registers(self._waves, kernel, arguments, packet)

    def _address_of(self, symbol: str, is_indirect: bool) -> int:
        if (symbol, is_indirect) not in self._addresses:
            self._addresses[symbol, is_indirect] = self._placed(symbol, is_indirect)
        return self._addresses[symbol, is_indirect]

    def _placed(self, symbol: str, is_indirect: bool) -> int:
        machine = self.machine
        if is_indirect:
            cells = cells_of(np.array(self._address_of(symbol, False)), 8)
        elif symbol in self._code.labels:
            return _CODE + self._code.labels[symbol]
        elif symbol not in self._assembly.symbols:
            self._outside.append(symbol)
            return _CODE - len(self._outside)
        else:
            cells = np.array(list(self._assembly.data(symbol)), np.int64)
        address = machine.launch.place(plain_name(symbol)).address
        if cells.any():  # A variable of zeros is for the host to fill, so it is data.
            machine.memory.write(np.array(address), cells)
        (machine.memory.read_only if is_indirect else self._waves.variables).add(address >> REGION_BITS)
        return address

    def step(self, pc: int) -> Step:
        waves = self._waves
        step = self._control(pc) if pc in self._code.jumps else self._plain(self._code.statements[pc])
        if self._may_poll(pc):
            step = self._polling(step)
        if pc not in self.graph.ends:
            return step

        def entering() -> Branch | Wait | None:
            waves.enter()
            return step()

        return entering

    def _may_poll(self, pc: int) -> bool:
        """Whether it is a load in a loop, and the only access of its basic block."""
        statements = self._code.statements
        if not _LOAD.match(statements[pc].opcode):
            return False
        start = next(at for at in range(pc, -1, -1) if at in self.graph.ends)
        others = (statements[at].opcode for at in range(start, self.graph.ends[start]) if at != pc)
        return self.graph.in_loop(start) and not any(map(_ACCESS.match, others))

    def _polling(self, load: Step) -> Step:
        """Assembly does not mark a volatile access, so the store that sets a flag cannot be told."""
        machine, transfers = self.machine, self.machine.trace.transfers

        def step() -> None:
            count = len(transfers)
            load()
            if any(machine.is_flag(one.addresses, one.cells) for one in transfers[count:]):
                machine.lose_wait(machine.site)

        return step

    def _plain(self, statement: Statement) -> Step:
        waves, halves = self._waves, [Instruction(self._waves, half) for half in statement.halves()]
        first = halves[0]
        if _IGNORES_EXEC.match(first.name):
            inner = first.decoded()

            def scalar() -> None:
                waves.as_scalar()
                inner()

            return scalar
        if halves[1:]:
            inner = _together(waves, halves)
        else:
            inner = with_dpp(first) if _DPP.search(statement.text) else first.decoded()

        def vector() -> None:
            if waves.as_vector():
                inner()
            else:
                for name in first.masks:
                    waves.write_scalar(name, waves.alu.constant(0))

        return vector

    def _control(self, pc: int) -> Step:
        waves, targets = self._waves, self._code.jumps[pc]
        one = Instruction(waves, self._code.statements[pc])
        if one.name == PAST_THE_END:
            raise Unread("the function ends without s_endpgm")
        if one.name in WAITS:
            return lambda: self._wait(one.name)
        if one.name == "s_trap":
            return self._trap
        if one.name in ("s_swappc_b64", "s_setpc_b64"):
            return self._jump(pc, one)
        if not targets:
            raise Unread("its label is not defined")
        if not one.name.startswith("s_cbranch_"):
            return lambda: Branch([(targets[0], waves.running)])
        test = one.name.removeprefix("s_cbranch_")
        names = {"scc": ["scc"], "vcc": waves.vcc, "exec": waves.exec}.get(re.sub(r"(n?z|0|1)$", "", test))
        if names is None:
            raise Unread(f"the instruction {quoted(one.opcode)} is not known")
        # Skipping what no lane runs only saves time. It is the end of a loop that has to be decided.
        goes_round = self.graph.rank(self._block_of[pc], targets[0])[-1] == inf
        may_run_anyway = names == waves.exec and not goes_round and not self._leaving_mask(pc)

        def branch() -> Branch:
            is_set = waves.nonzero([waves.read(name) for name in names]).within(waves.running)
            is_set = Condition(is_set.possible) if may_run_anyway else is_set
            holds, unsure = (is_set if test.endswith(("nz", "1")) else is_set.negated()).within(waves.running)
            return Branch([(targets[0], holds), *([] if unsure is None else [(UNDECIDED, unsure)])])

        return branch

    def _leaving_mask(self, pc: int) -> list[str]:
        """If a branch on exec ends a loop: the registers that gather the lanes which have left it."""
        for statement in reversed(self._code.statements[max(pc - 64, 0) : pc]):
            operands = statement.parts()[0]
            if (
                statement.opcode.startswith(("s_cbranch", "s_branch", "v_cmpx"))
                or "saveexec" in statement.opcode
            ):
                break
            if operands and operands[0].startswith("exec"):
                is_loop = statement.opcode.startswith(("s_andn2_b", "s_and_not1_b")) and len(operands) == 3
                return registers_of(operands[2]) if is_loop else []
        return []

    def _wait(self, name: str) -> Wait | None:
        waves = self._waves
        waves.as_scalar()
        if name != "s_sleep":
            return waves.barriers.arrive(0, waves.running)
        self.machine.epoch += 1
        self.machine.lose_wait(self.machine.site)
        if self.machine.everyone:
            return None
        return Wait("for other waves", np.zeros_like, lambda: None, idle=False)

    def _trap(self) -> None:
        waves = self._waves
        if (sure := waves.lanes_of(waves.exec).holds & waves.running).any():
            raise Fault("trap", f"Thread {sure.argmax()} reaches a trap or a failed assertion.")

    def _jump(self, pc: int, one: Instruction) -> Step:
        waves, machine, is_call = self._waves, self.machine, one.name == "s_swappc_b64"
        get, put = one.whole(int(is_call), 2), one.whole_target(0, 2)

        def step() -> Branch:
            waves.as_scalar()
            running, targets = waves.running, machine.known(get(), "target") - _CODE
            if is_call:
                put(waves.alu.constant(_CODE + pc + 1, 8))
            ways: list[tuple[int, Mask]] = []
            for target in np.unique(targets[running]).tolist():
                if target in self._code.jumps[pc]:
                    ways.append((target, running & (targets == target)))
                elif is_call and 0 < -target <= len(self._outside) and (targets[running] == target).all():
                    self._call_outside(self._outside[-target - 1])
                else:
                    raise Unread("where it jumps to is not known")
            return Branch(ways)

        return step

    def _call_outside(self, symbol: str) -> None:
        waves, launch = self._waves, self.machine.launch
        called = _LIBRARY.fullmatch(symbol)
        if _FENCE.search(symbol):
            return
        if not called:
            raise Unread(f"it calls {quoted(symbol)}, which is not in the text")
        if not waves.as_vector():
            return
        if not called[2]:
            waves.write_vector("v0", waves.alu.high_product(waves.read("v0"), waves.read("v1"), False))
            return
        of_block = {"group_id": launch.index, "local_size": launch.block, "num_groups": launch.whole_grid}
        own = of_block.get(called[2], self.machine.thread_ids)
        axis = np.minimum(self.machine.known(waves.read("v0"), "axis"), 2)
        waves.write_vector("v0", Value(4, np.choose(axis, own).astype(np.int64)))
        waves.write_vector("v1", waves.alu.constant(0))

    def skip(self, pc: int, region: Region) -> None:
        """Compilers leave exec as it was where the ways of a branch meet, so that is not forgotten."""
        waves, machine, statement = self._waves, self.machine, self._code.statements[pc]
        waves.enter()
        if statement.opcode in WAITS or (region == "loop" and _POLLS.search(statement.text)):
            machine.lose_wait(self.sites[pc])
        for half in statement.halves() if pc not in self._code.jumps else ():
            name, (operands, modifiers) = plain_opcode(half.opcode), half.parts()
            results = [
                one
                for text in operands[: result_count(name, operands, modifiers)]
                for one in registers_of(text)
            ]
            if name.startswith("s_or_b") and results and results == self._gathering(pc):
                continue
            if "movreld" in name:
                results = list(waves.registers)
            for register in (*results, *(["scc"] if name[0] == "s" else ())):
                if register not in waves.exec:
                    waves.write_scalar(register, waves.undefined)
            self._skip_access(pc, name, "lds" in modifiers or "_lds_" in name)
        if statement.opcode == "s_swappc_b64":
            for space in _SPACES["flat"]:
                machine.forget(space)

    def _gathering(self, pc: int) -> list[str]:
        end = next((at for at in range(pc, len(self.sites)) if at in self._code.jumps), END)
        return (
            self._leaving_mask(end) if self._code.statements[end].opcode.startswith("s_cbranch_exec") else []
        )

    def _skip_access(self, pc: int, name: str, goes_to_lds: bool) -> None:
        machine, found = self.machine, _ACCESS.match(name)
        forgotten = () if family(name) else _SPACES["flat"]
        if found and found[2]:
            spaces, is_load = _SPACES[found[1]], found[2] in ("read", "load")
            size = Width.of(found[3]).size if found[3] else 4
            machine.uncounted(
                self.sites[pc],
                spaces[0],
                is_load,
                size,
                IF_DATA,
                strength="atomic" if "atomic" in name else "plain",
            )
            forgotten = ("shared",) if goes_to_lds else () if is_load else spaces
        elif name.startswith("ds_") and not re.search("permute|swizzle|nop", name):
            machine.uncounted(
                self.sites[pc],
                "shared",
                False,
                4,
                IF_DATA,
                strength="plain" if re.search("write|store|read|load", name) else "atomic",
            )
            forgotten = ("shared",)
        for space in forgotten:
            machine.forget(space)


def _together(waves: Waves, halves: list[Instruction]) -> Step:
    """Both halves of a v_dual read before either writes."""
    if len(halves) != 2:
        raise Unread("v_dual takes two instructions")
    (first, second), (name,) = (half.decoded() for half in halves), halves[0].registers(0, 1)

    def step() -> None:
        before = waves.read(name)
        first()
        after, waves.registers[name] = waves.read(name), before
        second()
        waves.registers[name] = after

    return step
