"""From a block's Trace to its report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...core.evidence import Level, level_of
from ...core.wording import all_of, sentence
from ...tracing.trace import Place, Product, Trace, Transfer
from .blame import Blame
from .costs import counted
from .flow import Flow
from .gaps import output_gaps
from .hazards import Hazards
from .joining import Joined, Widths, joined
from .lines import Lines, short_place
from .misplacement import output_problems
from .operands import operand_problems
from .remedies import Remedies
from .report import CheckedKernel, LineAccess, LineProduct, Operand, Part, Problem
from .tensor_memory import traced_plan
from .tiles import Moves, TileFinder, first_elements
from .verdict import UNRECOGNISED, verdict
from .windows import layout_of, window_of

EVIDENCE = (
    "One block was run on the CPU, with its addresses computed and its data only tagged. Asynchronous copies "
    "and MMAs land at once there, so a missing wait for one is not found."
)
_UNDEFINED = ("race", "out of bounds", "unwritten", "barrier")  # With these, a GPU's result may be anything.
_JOINED = "; ptxas joins these into accesses of {} bytes"
_MAY_JOIN = "; an upper bound, since ptxas may join these with their neighbours, or drop a repeated one"


def explain(
    trace: Trace,
    lines: Lines,
    names: Mapping[str, str],
    ask_assembler: Callable[[], Widths | None] | None = None,
) -> CheckedKernel:
    """`names` has the buffers' names in the source. `ask_assembler` is for a listing that is not final."""
    flow, launch = Flow(trace), trace.launch
    wide = joined(trace.transfers, ask_assembler) if ask_assembler else Joined(trace.transfers, set(), set())
    accesses, moves, shares = _accesses(flow, lines, wide)
    finder = TileFinder(flow, moves, dict(names))
    tiles = finder.find()
    finder.place(shares)
    computes, words = verdict(flow)
    blame = Blame(flow, lines)
    hazards = Hazards(blame, names)
    problems, cautions = _problems(blame, hazards, computes)
    if computes and any(problem.kind in _UNDEFINED for problem in problems):
        computes, words = None, "What it computes is not defined, until its problems are mended."
    elif words.endswith(UNRECOGNISED) and not problems:
        words += " That is no fault: only those three are recognised."
    misread = {problem.mismatch.tensor for problem in problems if problem.mismatch}
    remedies = Remedies(trace, wide.transfers, finder)
    for tile in tiles:
        tile.solve = partial(remedies.of, tile, tile.window.tensor in misread)
    plan, plan_notes = traced_plan(trace, lines)
    uncounted = (one for one in accesses if one.doubt and one.lane_bytes)
    warnings = [f"{lines.name(remark.site)}: {remark.text}" for remark in trace.unread]
    warnings += (
        f"{short_place(one.file, one.line)}: {one.instruction} is not counted, since {one.doubt}."
        for one in uncounted
    )
    warnings += cautions
    notes = [*launch.notes, *trace.notes, *plan_notes, *_without_line(accesses)]
    if any(access.upper_bound for access in accesses):
        notes.append("Some counts are an upper bound: ptxas joins narrow accesses, and drops repeated ones.")
    unset = [
        one.name for whole in launch.parameters for one in whole.fields or (whole,) if one.kind == "float"
    ]
    if computes == "other" and (unset := [name for name in unset if name not in launch.arguments]):
        notes.append(f"{all_of(unset)} had no value, and could be any number.")
    return CheckedKernel(
        name=trace.name,
        arch=trace.arch.name,
        block=launch.block[: max(axis + 1 for axis in range(3) if not axis or launch.block[axis] > 1)],
        args=launch.arguments,
        accesses=accesses,
        products=list(_products(flow, lines)),
        tiles=tiles,
        computes=computes,
        verdict=words,
        problems=problems,
        tmem=plan,
        warnings=list(dict.fromkeys(warnings)),
        notes=notes,
        evidence=EVIDENCE,
        instructions=trace.instructions,
        stopped=not trace.finished,
        unfollowed=bool(trace.unread) or hazards.has_unchecked_races,
    )


def _problems(blame: Blame, hazards: Hazards, computes: str | None) -> tuple[list[Problem], list[str]]:
    """With the warnings about what may be one."""
    problems = [blame.problem(*fault) for fault in blame.flow.trace.faults] + hazards.problems
    if computes in ("other", None):
        # One fault upstream explains a wrong output, so the output is judged last.
        problems += operand_problems(blame)
        if computes and all(problem.kind == "race" for problem in problems):
            problems += output_problems(blame)
    gaps, warnings = ([], []) if problems else output_gaps(blame, computes)
    problems += gaps
    first = {
        (one.kind, one.file, one.line, one.mismatch and one.mismatch.tensor): one
        for one in reversed(problems)
    }
    return [problem for problem in problems if problem in first.values()], hazards.warnings + warnings


def _without_line(accesses: Sequence[LineAccess]) -> Iterator[str]:
    for number, access in enumerate(accesses):
        if not access.line:
            sides = ("after", reversed(accesses[:number])), ("before", accesses[number:])
            nearest = ((word, next((one for one in side if one.line), None)) for word, side in sides)
            around = [
                f"{word} the access on {short_place(one.file, one.line)}" for word, one in nearest if one
            ]
            when = f" It first runs {all_of(around)}." if around else ""
            yield f"One {access.instruction} has no line, as when the compiler makes one of two.{when}"


def _accesses(flow: Flow, lines: Lines, wide: Joined) -> tuple[list[LineAccess], list[Moves], list[Moves]]:
    """With the moves of their parts, and those of their calls' parts."""
    groups: dict[tuple[Place, str, str, bool], dict[object, Moves]] = defaultdict(dict)
    for one, (address, tag, dtype) in zip(wide.transfers, first_elements(flow, wide.transfers), strict=True):
        tensor = flow.tensors.of(address if one.space == "global" else tag)
        place, width = lines.of(one.site), one.cells.shape[1]
        parts = groups[place, one.site.instruction, one.space, one.is_load]
        key = tensor, dtype, width, one.op, one.part if one.bulk else 0
        if key not in parts:
            name = f"{one.site.instruction} on line {place.line}"
            parts[key] = Moves(
                Part(tensor=tensor.name if tensor else ""), name, tensor if tag else None, dtype
            )
        parts[key].transfers.append(one)
        parts[key].firsts.append((address, tag))
    accesses = [_access(flow.trace, lines, list(parts.values()), wide) for parts in groups.values()]
    shares = []
    for access, parts in zip(accesses, groups.values(), strict=True):
        calls = _by_call(lines, list(parts.values()))
        access.calls = tuple(_access(flow.trace, lines, call, wide) for call in calls)
        shares += [moves for call in calls for moves in call]
    return accesses, [moves for parts in groups.values() for moves in parts.values()], shares


def _by_call(lines: Lines, every: Sequence[Moves]) -> list[list[Moves]]:
    """An access's moves for each way in which it was inlined; none if there is only one."""
    calls: dict[tuple[Place, ...], dict[Moves, Moves]] = defaultdict(dict)
    for moves in every:
        for one, first in zip(moves.transfers, moves.firsts, strict=True):
            call = calls[lines.callers(one.site)]
            if moves not in call:
                call[moves] = replace(moves, transfers=[], firsts=[])
            call[moves].transfers.append(one)
            call[moves].firsts.append(first)
    return [list(call.values()) for call in calls.values()] if len(calls) > 1 else []


def _access(trace: Trace, lines: Lines, every: Sequence[Moves], wide: Joined) -> LineAccess:
    evidences, doubts = [], []
    for moves in every:
        tensor = moves.part.tensor
        moves.part, evidence, doubt = counted(trace, moves.transfers)
        moves.part.tensor = tensor
        evidences += [evidence] if evidence else []
        doubts += [doubt] if doubt else []
    transfers: list[Transfer] = [one for moves in every for one in moves.transfers]
    first, sites = transfers[0], {one.site for one in transfers}
    evidence = max(evidences, key=lambda text: list(Level).index(level_of(text) or Level.ASSUMED), default="")
    if sites & wide.widened:
        evidence += _JOINED.format(max(one.cells.shape[1] for one in transfers))
    if sites & wide.unsure:
        evidence += _MAY_JOIN
    file, line = lines.of(first.site)
    return LineAccess(
        file=file,
        line=line,
        space=first.space,
        direction="load" if first.is_load else "store",
        instruction=first.site.instruction,
        parts=tuple(moves.part for moves in every),
        evidence=sentence(f"not counted: {doubts[0]}") if doubts else evidence,
        doubt=doubts[0] if doubts else "",
        upper_bound=bool(sites & wide.unsure),
        callers=lines.callers(first.site),
    )


def _products(flow: Flow, lines: Lines) -> Iterator[LineProduct]:
    by_line: dict[tuple[Place, str], list[Product]] = defaultdict(list)
    for step in flow.trace.steps:
        if isinstance(step, Product):
            by_line[lines.of(step.site), step.site.instruction].append(step)
    for ((file, line), instruction), steps in by_line.items():
        first = [
            step
            for step in steps
            if step.epoch == steps[0].epoch and step.fragments.keys() == steps[0].fragments.keys()
        ]
        operands = (
            _operand(flow, role, first, f"{role} of the MMA on line {line}")
            for role in sorted(steps[0].fragments)
        )
        yield LineProduct(
            file=file,
            line=line,
            instruction=instruction,
            executed=sum(len(step.warps) for step in steps),
            operands=tuple(filter(None, operands)),
            evidence=steps[0].evidence,
        )


def _operand(flow: Flow, role: str, steps: Sequence[Product], name: str) -> Operand | None:
    if role == "D":
        elements = flow.destinations.elements
        tags = np.concatenate(
            [elements[one.first :][: one.count].reshape(len(one.warps), -1) for one in steps]
        )
    else:
        refs = np.concatenate([one.a if role == "A" else one.b for one in steps])
        tags = flow.elements(refs.reshape(len(refs), -1))
    tensor, index = flow.tensors.commonest(tags), steps[0].fragments[role]
    if not tensor or not (window := window_of(tensor, tags)):
        return None
    held, warps = np.where(index >= 0, tags[:, index], 0), np.concatenate([one.warps for one in steps])
    dtype = steps[0].dtype if role == "D" else tensor.dtype
    found = layout_of(tensor, window, held, warps, name=name, arch=flow.trace.arch.name, dtype=dtype)
    return found and Operand(role, window, *found)
