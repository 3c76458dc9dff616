"""Explore's findings, as HTML."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ....layouts.analysis.arithmetic import Equation, Term, work_out
from ....layouts.analysis.ownership import finding, summarise
from ....layouts.core.layout import Layout
from ....layouts.core.wording import coordinate, plural
from ....layouts.notations.ck import detail
from ....layouts.notations.ck.encoding import Encoding
from ....layouts.notations.ck.moves import Verdict
from ...figures.ownership import Look, share_of
from ...widgets.markup import Html, evidence, fact, facts, join, listing, remarks, tag

_MOST_HOLDERS = 1024
_MOST_MOVES = 512
_BETWEEN_PARTS = re.compile(r"(?<=encoding<)|(?<=>,) (?=tuple|sequence<[^<>]*>(, sequence<[^<>]*>)?>$)")
_HOW_WE_KNOW = (
    "These rules give the same tables as Composable Kernel's own headers, compiled and run on a CPU, "
    "for every reference case. This layout has not been run on a GPU."
)


def headline(layout: Layout) -> Html:
    summary = summarise(layout)
    how = _HOW_WE_KNOW if isinstance(layout.origin, Encoding) and not layout.slots else ""
    ctas = f", in {layout.ctas} CTAs" if layout.ctas > 1 else ""
    return join(
        tag("h1", finding(layout, summary)),
        facts(
            ("elements per thread", f"{summary.values_per_thread:,}"),
            ("vector width", summary.vector_width),
            ("replication", summary.replication),
            fact("coverage", summary.coverage, summary.held < summary.elements or not summary.held),
            ("warps", f"{layout.warps} × {layout.lanes} lanes{ctas}"),
            evidence(layout.evidence, how),
        ),
        remarks(layout.warnings, layout.notes),
    )


def _term(term: Term) -> Html:
    hint = term.name + (": any digit here gives another holder" if term.free else "")
    named = term.name not in ("warp", "lane")
    short = [tag("small", term.name.partition(" ")[0])] if named else []
    kind = f"span.term.{term.role}{'.free' if term.free else ''}"
    return tag(kind, tag("b", term.digit), f"×{term.weight}", *short, title=hint)


def _equation(equation: Equation) -> Html:
    terms = [part for term in equation.terms for part in (" + ", _term(term))][1:]
    return tag(
        "tr", tag("th", f"{equation.name} = {equation.total}"), tag("td", "= " if terms else "", *terms)
    )


def selection(layout: Layout, look: Look) -> Html:
    share = share_of(layout, look)
    printed = (
        [tag("p.holders", tag("b", f"Thread {share[0]}"), " has ", tag("code", share[1]))] if share else []
    )
    return join(_holders(layout, look), *printed)


def _holders(layout: Layout, look: Look) -> Html:
    """Every holder of the selected element, and the arithmetic for the one in focus."""
    if look.at is None:
        return tag(
            "p.faint", "Click a cell, or type an element, to see who holds it and why, digit by digit."
        )
    slots = layout.slots_holding(look.at)
    element = tag("b", f"Element {coordinate(look.at)}")
    if not slots.size:
        return tag("p.holders", element, " has no owner.")
    first = look.holders(layout)[0]
    owner = layout.owner(first)
    parts = [tag("p.holders", element, f" is held by {layout.describe(owner)}.")]
    if slots.size > 1:
        others = "; ".join(str(layout.owner(other)) for other in slots[slots != first][:_MOST_HOLDERS])
        rest = "; … (tilescope who lists them all)" if slots.size > _MOST_HOLDERS + 1 else "."
        parts.append(tag("p.more", f"And by {plural(slots.size - 1, 'other')}: {others}{rest}"))
    return join(*parts, tag("table.sums", *map(_equation, work_out(layout, owner))))


def tables(encoding: Encoding) -> Html:
    chain = detail.adaptor(encoding)

    def named(ids: Sequence[int]) -> str:
        return ", ".join(f"{chain.names[number]} #{number}" for number in ids) or "nothing"

    roles = ("warp id", "lane id")[-len(encoding.ps) :]
    partition = [
        (f"P{p}", f"{role}, length {length}")
        for p, (role, length) in enumerate(zip(roles, encoding.p_lengths, strict=True))
    ]
    transforms = [
        (f"{step.kind} {list(step.lengths)}", f"{named(step.upper)} → {named(step.lower)}")
        for step in chain.transforms
    ]
    transforms += [
        ("top", named(chain.top)),
        (f"Y to D: unmerge {list(encoding.y_lengths)}", "the register offset"),
    ]
    left = tag(
        "div",
        tag("h3", "The encoding, with its values (click to select)"),
        tag("pre", _BETWEEN_PARTS.sub("\n    ", str(encoding))),
        tag("h3", "Partition index"),
        listing(partition),
        tag("h3", "Distributed spans"),
        listing((f"X{x}", span) for x, span in enumerate(detail.spans(encoding))),
        tag("h3", "Adaptor chain, with hidden ids; evaluated from the last transform to the first"),
        listing(transforms),
    )
    rows = [(f"{name}_", str(value).lower()) for name, value in detail.tables(encoding).items()]
    return tag(
        "div.columns", left, tag("div", tag("h3", "tile_distribution_encoding::detail"), listing(rows))
    )


def move_verdict(verdict: Verdict) -> Html:
    tone = ".good" if verdict.consistent else ".warning" if verdict.applies else ""
    words = ("is true", "is false") if verdict.function.startswith("is_") else ("applies", "does not apply")
    parts = [tag("code", verdict.function), " ", tag("b", f"{words[not verdict.applies]}. "), verdict.reason]
    if moves := verdict.from_register:
        cells = (
            tag("span.kept" if out == source else "span", f"v{out} ← v{source}")
            for out, source in enumerate(moves[:_MOST_MOVES])
        )
        parts += [
            " Out ← in:",
            tag("div.moves", *cells, f"and {len(moves) - _MOST_MOVES} more" if moves[_MOST_MOVES:] else ""),
        ]
    return tag(f"div.remark{tone}", *parts)
