"""A kernel and the functions that it may call, as one list of instructions with its branches."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ...core.errors import LimitError
from ...syntax.amd import MOST_STATEMENTS, SYMBOL, Kernel, Statement
from ..flow_graph import END, FlowGraph

PAST_THE_END = "the function's end"  # The opcode of a statement that follows each function.
WAITS = ("s_barrier", "s_barrier_wait", "s_sleep")
_RELOCATED = re.compile(rf"({SYMBOL})@\w*rel32@lo|\(({SYMBOL})-\.Lpost_getpc")
_INDEXED_MOVES = {"gpr_idx(SRC0)": "v_movrels_b32", "gpr_idx(DST)": "v_movreld_b32"}
_ADDEND = re.compile(r"(rel32@(?:lo|hi))([+-]\d{1,9})")


def _absolute(statements: list[Statement]) -> Iterator[Statement]:
    """What is added to a symbol includes its distance from s_getpc, which is taken off here."""
    distance = 0
    for statement in statements:
        distance = 0 if statement.opcode == "s_getpc_b64" else distance + 4
        if found := _ADDEND.search(statement.text):
            text = statement.text.replace(found[0], f"{found[1]}{int(found[2]) - distance:+}")
            statement, distance = statement._replace(text=text), distance + 4
        yield statement


def _indexed(statements: Iterable[Statement]) -> Iterator[Statement]:
    """CDNA indexes registers by a mode, and RDNA by v_movrel. Any other use of that mode is not known."""
    mode = ""
    for statement in statements:
        if statement.opcode.startswith("s_set_gpr_idx_o"):
            mode = statement.text.partition(",")[2].strip()
        elif mode and statement.opcode.startswith("v_"):
            is_move = statement.opcode in ("v_mov_b32", "v_mov_b32_e32")
            opcode = _INDEXED_MOVES.get(mode) if is_move else None
            statement = statement._replace(opcode=opcode or f"{statement.opcode} with {mode}")
        yield statement


class Code:
    def __init__(self, kernel: Kernel) -> None:
        assembly = kernel.assembly
        self.statements: list[Statement] = []
        self.labels: dict[str, int] = {}
        functions, far = [kernel.symbol], set[str]()
        for function in functions:  # The list grows as functions name others.
            statements, labels = assembly.body(function)
            self.labels |= {label: len(self.statements) + pc for label, pc in labels.items()}
            self.statements += [
                *_indexed(_absolute(statements)),
                Statement(PAST_THE_END, "", statements[-1].line if statements else 1),
            ]
            if len(self.statements) > MOST_STATEMENTS:
                raise LimitError(
                    f"with its calls, the kernel is past the limit of {MOST_STATEMENTS:,} instructions"
                )
            for found in (
                _RELOCATED.search(one.text) for one in statements if one.opcode.startswith("s_add")
            ):
                if found and found[2]:
                    far.add(found[2])
                elif (
                    found
                    and found[1] not in functions
                    and found[1] in assembly.functions & assembly.symbols.keys()
                ):
                    functions.append(found[1])
        self.statements = [
            one._replace(opcode="s_trap", text="2") if self._leads_to_halt(one) else one
            for one in self.statements
        ]
        self._entries = [self.labels[function] for function in functions[1:]]
        self._far = [self.labels[label] for label in sorted(far) if label in self.labels]
        self._returns = [pc + 1 for pc, one in enumerate(self.statements) if one.opcode == "s_swappc_b64"]
        self._kernel_end = min(self._entries, default=len(self.statements))
        self.jumps = {pc: to for pc in range(len(self.statements)) if (to := self._targets(pc)) is not None}
        self.graph = FlowGraph(len(self.statements), self.jumps)

    def _leads_to_halt(self, statement: Statement) -> bool:
        """Whether it stands for s_trap. For gfx11, LLVM branches to code that halts the wave."""
        if statement.opcode != "s_cbranch_execnz" or (pc := self.labels.get(statement.text.strip())) is None:
            return False
        return [one.opcode for one in self.statements[pc : pc + 2]] == ["s_trap", "s_sendmsg_rtn_b32"]

    def _targets(self, pc: int) -> list[int] | None:
        """Where an instruction that ends a block may go. A branch's own target comes first."""
        name, text, *_ = self.statements[pc]
        if name in WAITS or name == "s_trap":
            return [pc + 1]
        if name == "s_branch" or name.startswith("s_cbranch_"):
            target = self.labels.get(text.strip())
            return [] if target is None else [target] if name == "s_branch" else [target, pc + 1]
        if name == "s_swappc_b64":
            return [*self._entries, pc + 1]
        if name == "s_setpc_b64":
            return self._far if pc < self._kernel_end else [*self._far, *self._entries, *self._returns]
        return [END] if name.startswith("s_endpgm") else [] if name == PAST_THE_END else None
