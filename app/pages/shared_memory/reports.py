"""The page's findings, as HTML and as rows of text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ....layouts.analysis.async_copy import AsyncCopy
from ....layouts.analysis.banks import Phase, Traffic
from ....layouts.analysis.coalescing import Coalescing
from ....layouts.analysis.conflicts import Conflicts
from ....layouts.analysis.solver.search import Fix
from ....layouts.analysis.tile import SharedTile
from ....layouts.core.access import Access
from ....layouts.core.memory import Memory
from ....layouts.core.storage import storage
from ....layouts.core.wording import plural, sentence, shape_text, spans
from ....layouts.hardware.bank_rules import counters_note
from ....layouts.hardware.shared_ops import Uncounted
from ....layouts.hardware.tma import tma_verdict
from ....layouts.notations.memory.writing import code_axes
from ...widgets import markup
from ...widgets.markup import Html, join, tag

FIX_COLUMNS = ("Memory", "Wavefronts", "Worst phase", "Bytes", "Bytes a lane", "By TMA")
PHASE_COLUMNS = ("Phase", "Lanes", "Wavefronts", "Collisions")


def _ways(ways: int) -> str:
    return "conflict-free" if ways <= 1 else f"{ways}-way"


def _badge(evidence: str, of: str = "") -> Html:
    """A badge of evidence, with room for its level and the name of a GPU."""
    return markup.brief_evidence(evidence, of, room=40)


def _of_operand(access: Access) -> str:
    return f" for operand {access.operand}" if access.operand else ""


def _verdict(name: str, traffic: Traffic, of: str = "") -> Html:
    state = tag("b.good" if traffic.ways <= 1 else "b.bad", _ways(traffic.ways))
    counts = plural(traffic.wavefronts, "wavefront")
    if traffic.ways > 1:
        counts += f"; ideal {traffic.ideal:,}"
    if isinstance(traffic, AsyncCopy):
        counts += f"; {plural(traffic.sectors, 'sector')}"
    return join(
        f"{name} ", tag("code", traffic.rule.name), " is ", state, of, tag("span.faint", f" ({counts})")
    )


def traffic_finding(traffic: Traffic, assumed: Sequence[str]) -> Html:
    rule = traffic.rule
    facts = [("banks", rule.banks), ("phases", len(traffic.groups(0))), ("ideal wavefronts", traffic.ideal)]
    paired = ["Each lane shares its address with a neighbour, so this load's phases are twice as wide."]
    notes = paired if traffic.groups(0) == rule.paired_phases else []
    return join(
        tag("h1", _verdict("This", traffic)),
        markup.facts(*facts, _badge(rule.evidence)),
        markup.remarks((), [*notes, *assumed, *filter(None, [counters_note([rule])])]),
    )


def finding(found: SharedTile) -> Html:
    memory, facts = found.memory, storage(found.memory)
    verdicts = []
    for access, result, _ in found.outcomes:
        name, of = f"The {access.name}", _of_operand(access)
        if isinstance(result, Conflicts):
            verdicts.append(join(_verdict(name, result.traffic, of), ". "))
        elif isinstance(result, Uncounted):
            verdicts.append(join(f"{name} ", tag("code", result.instruction), f" has no count{of}. "))
    chips: list[Html | tuple[str, object]] = [("tile", f"{shape_text(memory.shape)} {memory.dtype or ''}")]
    if memory.dtype:
        chips += [
            ("bytes", f"{memory.bytes:,}"),
            markup.fact("unused", f"{facts.wasted * memory.bits // 8:,}", facts.wasted > 0),
        ]
    accesses = [one.access for one in found.outcomes]
    chips += ((f"{one.name}'s axes", " × ".join(one.layout.dims)) for one in accesses)
    axes = [f"{one.name.capitalize()}: {one.axes}" for one in accesses if one.operand == "B"]
    copies = [
        f"{name.capitalize()}: {one.copied_from}" for name, one in found.counted.items() if one.copied_from
    ]
    evidence = {name: one.traffic.rule.evidence for name, one in found.counted.items()}
    if len(set(evidence.values())) == 1:
        chips.append(_badge(next(iter(evidence.values()))))
    else:
        chips += (_badge(text, f"{name}: ") for name, text in evidence.items())
    unfit = (
        f"The {one.access.name}{_of_operand(one.access)}: {one.result}."
        for one in found.outcomes
        if not isinstance(one.result, Conflicts)
    )
    alone = "" if found.outcomes else " Give a write or a read to count its conflicts."
    return join(
        tag("h1", *verdicts or [tag("b", memory.name), tag("span.faint", alone)]),
        markup.facts(*chips),
        *(tag("p.remark.error", text, style="margin-top: 5px") for text in unfit),
        markup.remarks(
            found.warnings, [*axes, *copies, *memory.notes, *(one.hint for one in found.outcomes if one.hint)]
        ),
    )


def advice(found: SharedTile, chosen: Fix | None) -> Html:
    """One line on the best fix, or on the one that was chosen in its place."""
    fix = chosen or found.fixes[0]
    if not (chosen or found.improves):
        clean = fix.ways <= 1
        text = "Nothing to fix: every phase takes one wavefront." if clean else found.fixes.finding
        return tag("p.remark.good" if clean else "p.remark.warning", text, style="margin: 0")
    counts = f" is {_ways(fix.ways)}: {plural(fix.wavefronts, 'wavefront')} in all, {fix.bytes:,} bytes."
    rest = "" if chosen or fix.ways <= 1 else " Nothing found is conflict-free; Fixes says why."
    head = "Chosen: " if chosen else "Best fix: "
    kind = "p.remark.good" if fix.ways <= 1 else "p.remark.warning"
    return tag(kind, head, tag("b", fix.memory.name), counts, rest, style="margin: 0")


def _on_nvidia(fix: Fix) -> bool:
    return fix.accesses[0].traffic.rule.arch.vendor == "NVIDIA"


def fix_row(fix: Fix, is_current: bool) -> tuple[object, ...]:
    return (
        f"{fix.memory.name} (in use)" if is_current else fix.memory.name,
        f"{fix.wavefronts:,}",
        _ways(fix.ways),
        f"{fix.bytes:,}",
        ", ".join(str(access.lane_bytes) for access in fix.accesses),
        ("yes" if fix.tma.possible else "no") if _on_nvidia(fix) else "–",
    )


def fix_remarks(found: SharedTile, fix: Fix | None, coded: Memory) -> Html:
    """What stands between the table and the code of the memory `coded`."""
    ranked = (
        f"{found.fixes.tried:,} memories were ranked by wavefronts, then bytes, then simplicity. "
        "None narrows a vector."
    )
    failed = [found.fixes.finding] if found.fixes[0].ways > 1 else []
    tma = [fix.tma.text] if fix and _on_nvidia(fix) else []
    whose = ", the memory in use" if coded is found.memory else ""
    label = tag("p", "The code is for ", tag("b", coded.name), f"{whose}. {code_axes(coded)}".rstrip())
    return join(markup.remarks(failed, [*tma, ranked]), label)


def step(phase: Phase, where: str) -> Html:
    return tag("p", tag("span.faint", sentence(where), " ") if where else "", sentence(phase))


def phase_title(phase: Phase) -> str:
    return f"{phase.number}: {_ways(phase.cost) if phase.lanes else 'no lanes'}"


def phase_row(phase: Phase) -> tuple[object, ...]:
    collisions = phase.cause or "; ".join(map(str, phase.collisions))
    return phase.number, spans(phase.lanes) or "none", phase.cost, collisions or "none"


def memory(found: SharedTile) -> Html:
    stored, facts = found.memory, storage(found.memory)
    rows = [
        ("size", found.summary),
        ("element space", f"{facts.reserved:,}"),
        ("overlapping elements", f"{facts.overlaps:,}"),
        ("whole vectors", f"{plural(facts.vector, 'element')} along axis {facts.axis}"),
        ("TMA", tma_verdict(stored).text),
        *([("evidence", stored.evidence)] if stored.evidence else []),
        *((f"evidence, {name}", one.traffic.rule.evidence) for name, one in found.counted.items()),
    ]
    layouts = (
        f"{one.name.capitalize()}: {note}" for one, _, _ in found.outcomes for note in one.layout.notes
    )
    return join(
        markup.listing(rows),
        markup.remarks(stored.warnings, [*found.notes, *layouts, *filter(None, [code_axes(stored)])]),
    )


def global_memory(counted: Mapping[str, Coalescing], pitch: int, copies: Mapping[str, Conflicts]) -> Html:
    """`copies` are the accesses by cp.async, whose sectors depend on shared memory too."""
    copied = [tag("p", f"The {name}: {one}. {one.copied_from}") for name, one in copies.items()]
    if not counted:
        hint = "Give a write or a read. Its layout is the one that touches global memory."
        return join(*copied or [tag("p.faint", hint)])
    lead = f"If each layout moved its tile to or from a global matrix with a pitch of {pitch:,} elements:"
    evidence = next(iter(counted.values())).evidence
    return join(
        *copied,
        tag("p", lead),
        markup.listing((f"the {name}'s layout", one) for name, one in counted.items()),
        markup.facts(_badge(evidence), ("sizes", evidence.rpartition(": ")[2])),
    )
