"""From TTGIR to its report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from ....core.errors import LayoutError, MissingOption
from ....core.evidence import AS_TRITON
from ....core.limits import nesting_limit
from ....core.wording import all_of, sentence
from ....hardware.arch import Arch, find_arch
from ....notations.triton.attributes import DISTRIBUTED
from ....notations.triton.program import Program, short_name
from ....syntax.mlir import Operation
from ....syntax.source import Source
from ....tracing.launch import Launch
from ....tracing.trace import Place, Site
from ....tracing.ttgir.run import GRID, STAND_IN, Interpreter, Stopped, parameters_of, stand_ins
from ...tmem.planner import PlanReport
from ...tmem.ttgir_plan import allocations_of, plan_of
from ..lines import Lines
from ..report import CheckedKernel, LineAccess, LineProduct, Operand, Problem, Window
from ..request import CheckRequest
from .buffers import tiles_of
from .moves import Move, Target
from .operations import Operations

EVIDENCE = (
    "One program's integers and pointers were computed on the CPU. TTGIR has no instructions yet, so each "
    "is the one that Triton's lowering would choose. Check the kernel's PTX for those that were emitted."
)
_VERDICT = "What it computes is not followed in TTGIR; check its PTX for that."
_CONVERSIONS = {
    "same": "is free: every element stays in its register",
    "registers": "is free: it only renames registers",
    "lanes": "stays within warps, where Triton shuffles and uses no shared memory",
    "shared": "goes through shared memory, whose layout and instructions Triton chooses when it lowers it",
}
_MAY_JOIN = (
    "ptxas may join accesses of shared memory that are narrower than 16 bytes, which makes them cheaper."
)
_MAY_TRANSPOSE = (
    "Where a narrow read transposes, Triton may emit ldmatrix.m16n16.trans or ds_read_tr in its place."
)


def _arch(request: CheckRequest, program: Program) -> Arch:
    own = find_arch(program.module.target) if program.module.target else None
    if (arch := request.arch or own) is None:
        raise MissingOption("this TTGIR names no target; give arch, such as sm_90 or gfx942", "arch")
    if own and own.vendor != arch.vendor:
        raise LayoutError(f"this TTGIR was compiled for {own.name}, and {arch.name} does not run that")
    return arch


class _Checker:
    def __init__(self, request: CheckRequest) -> None:
        self._request, self._program = request, Program(Source.read({request.name: request.text}))
        self._name, self._function = self._program.kernel(request.kernel)
        if "tensor<" in request.text and not self._program.module.encodings:
            raise LayoutError(
                "no tensor here has an encoding; give the .ttgir stage, as kernel.asm['ttgir'] has it"
            )
        self._target, self._lines = Target(_arch(request, self._program)), Lines(request.name)
        self._site = cache(self._site_of)
        self._block = (
            self._stated("threads-per-warp") or self._target.arch.wave(None),
            self._stated("num-warps") or 4,
        )
        self._operations = Operations(self._program, self._target, self._block)

    def _stated(self, key: str) -> int | None:
        found = (
            outer.number(f"{dialect}.{key}")
            for outer in self._function.around()
            for dialect in ("ttg", "triton_gpu")
        )
        return next(filter(None, found), None)

    def _site_of(self, operation: Operation) -> Site:
        frames = tuple(Place(*frame) for frame in self._program.listing.frames(operation))
        return Site(operation.name, operation.location.line, frames)

    def _where(self, operation: Operation) -> str:
        return self._lines.name(self._site(operation))

    def _launch(self) -> Launch:
        """Specialised warps come on top of the module's own, so the block that is given may be larger."""
        is_specialised = any(short_name(one) == "warp_specialize" for one in self._function.walk())
        block = None if is_specialised else self._request.block
        request = replace(self._request, block=block, defaults=stand_ins(self._function))
        return request.launch(parameters_of(self._function), required=(self._block[0] * self._block[1],))

    def check(self) -> CheckedKernel:
        launch, operations, arch = self._launch(), self._operations, self._target.arch.name
        interpreter, warnings = Interpreter(self._program, launch, operations.visit), []
        try:
            interpreter.run(self._function)
        except Stopped as stopped:
            warnings.append(
                f"{self._where(stopped.operation)}: the program was stopped here, after "
                f"{interpreter.operations - 1:,} operations. The counts are for those; "
                "give smaller arguments."
            )
        moves, is_stopped = operations.moves(launch), bool(warnings)
        warnings += (
            f"{self._where(one)}: {one.name} is not counted: {why}." for one, why in operations.unread.items()
        )
        kernel = CheckedKernel(
            name=self._name,
            arch=arch,
            block=launch.block[:1],
            args={name: text for name, text in launch.arguments.items() if name not in launch.defaulted},
            tiles=tiles_of(moves, arch),
            accesses=self._accesses(moves),
            products=list(self._products()),
            verdict=_VERDICT,
            warnings=list(dict.fromkeys(warnings)),
            notes=list(dict.fromkeys([*launch.notes, *self._notes(launch, moves)])),
            evidence=EVIDENCE,
            instructions=interpreter.operations,
            stopped=is_stopped,
            unfollowed=bool(operations.unread),
            kernels=self._program.kernels,
        )
        self._add_tensor_memory(kernel)
        if self._request.name in kernel.files or not kernel.files:
            kernel.sources = {self._request.name: self._request.text}
        return kernel

    def _accesses(self, moves: Sequence[Move]) -> list[LineAccess]:
        groups: dict[object, list[Move]] = {}
        for move in moves:
            place = self._lines.of(self._site(move.operation))
            groups.setdefault((place, move.instruction, move.space, move.is_load), []).append(move)
        return list(map(self._access, groups.values()))

    def _access(self, moves: Sequence[Move]) -> LineAccess:
        first, site, operations = moves[0], self._site(moves[0].operation), self._operations
        paces = [operations.paces[move.operation] for move in moves]
        pointed = [
            operations.globals[move.operation] for move in moves if move.operation in operations.globals
        ]
        doubt, evidence = next((move.doubt for move in moves if move.doubt), ""), first.evidence
        if any(pace.once for pace in paces):
            evidence += "; for one pass of a loop whose length is not known"
        if assumed := sorted({name for access in pointed for name in access.assumed}):
            evidence += f"; with a stand-in for {all_of(assumed)}"
        calls: dict[object, list[Move]] = {}
        for move in moves:
            calls.setdefault(self._lines.callers(self._site(move.operation)), []).append(move)
        file, line = self._lines.of(site)
        return LineAccess(
            file=file,
            line=line,
            space=first.space,
            direction="load" if first.is_load else "store",
            instruction=first.instruction,
            parts=tuple(move.part for move in moves),
            evidence=sentence(f"not counted: {doubt}") if doubt else evidence,
            doubt=doubt,
            upper_bound=any(pace.perhaps for pace in paces)
            or any(access.masked_by_data for access in pointed),
            callers=self._lines.callers(site),
            calls=tuple(map(self._access, calls.values())) if len(calls) > 1 else (),
        )

    def _products(self) -> Iterator[LineProduct]:
        """Each dot, with the operands that are in registers. `executed` counts its runs by warps."""
        for operation, times in self._operations.times.items():
            if short_name(operation) in ("dot", "warp_group_dot"):
                with suppress(LayoutError):
                    values = [*operation.operands[:2], *operation.results[:1]]
                    operands = tuple(
                        Operand(
                            role, Window.whole(value.name, type.shape), self._target.registers(type).layout
                        )
                        for role, value, type in zip(
                            "ABD", values, self._program.types(operation), strict=False
                        )
                        if type.attribute.kind in DISTRIBUTED
                    )
                    file, line = self._lines.of(self._site(operation))
                    runs = times * (operands[-1].layout.warps if operands else 1)
                    yield LineProduct(
                        file=file,
                        line=line,
                        instruction=operation.name,
                        executed=runs,
                        operands=operands,
                        evidence=AS_TRITON,
                    )

    def _notes(self, launch: Launch, moves: Sequence[Move]) -> Iterator[str]:
        operations = self._operations
        for operation, kind in operations.conversions.items():
            yield (
                f"{self._where(operation)}: the conversion to {operation.results[0].name} "
                f"{_CONVERSIONS[kind]}."
            )
        paces = [operations.paces[move.operation] for move in moves]
        assumed = {name for access in operations.globals.values() for name in access.assumed}
        if lacking := [name for name in (*launch.defaulted, GRID) if name in assumed]:
            yield (
                f"With no value for {all_of(lacking)}, addresses and masks take {STAND_IN:,}, or "
                f"{STAND_IN + 1:,} where that is no multiple of 16. Give the arguments for their own counts."
            )
        if any(pace.once for pace in paces):
            wanted = (
                f" It may depend on {all_of(launch.defaulted[:8])}, which can be given."
                if launch.defaulted
                else ""
            )
            yield f"A loop whose length is not known is counted for one pass.{wanted}"
        if any(pace.perhaps for pace in paces):
            yield "Where a condition is not known, both ways are counted, so those counts are an upper bound."
        narrow = [
            move
            for move in moves
            if move.part.op in ("ld", "st") and move.space == "shared" and (move.part.lane_bytes or 16) < 16
        ]
        arch = self._target.arch
        if narrow and arch.vendor == "NVIDIA":
            yield _MAY_JOIN
        elif narrow:
            yield "The compiler may pair narrow accesses of LDS into ds_read2 and ds_write2."
        if any(move.is_load and (move.part.lane_bytes or 0) < 4 for move in narrow) and (
            arch.sm >= 100 or arch.family == "cdna4"
        ):
            yield _MAY_TRANSPOSE
        if any("trans" in move.part.op and (move.part.ways or 0) > 1 for move in moves):
            yield (
                "For a transposing ldmatrix or stmatrix, Triton 3.9 may pair other registers, with "
                "fewer conflicts."
            )
        if (self._stated("num-ctas") or 1) > 1:
            yield "The kernel runs in clusters, and only the first CTA of a cluster is counted."

    def _add_tensor_memory(self, kernel: CheckedKernel) -> None:
        try:
            allocations = allocations_of(self._program, self._function)
        except LayoutError as error:
            kernel.warnings.append(f"Tensor memory is not planned: {error.problem}.")
            return
        if not allocations:
            return
        kernel.tmem = report = PlanReport(plan_of(self._program, self._name, allocations, self._where))
        kernel.notes.append(
            "Tensor memory is placed as Triton places it. Its steps are in the order of the text."
        )
        over = next((one for one in allocations if one.end > report.capacity), allocations[-1])
        file, line = self._lines.of(self._site(over.operation))
        kernel.problems += (Problem("tensor memory", file, line, text) for text in report.problems)


def check_ttgir(request: CheckRequest) -> CheckedKernel:
    with nesting_limit():
        return _Checker(request).check()
