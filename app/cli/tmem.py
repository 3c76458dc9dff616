"""tilescope tmem"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import click

from ...layouts.core.arguments import whole
from ...layouts.core.errors import LayoutError, quoted
from ...layouts.core.wording import either, shape_text
from ...layouts.notations.source import Source, Text
from ...layouts.tmem.fields import Field, is_wide
from ...layouts.tmem.geometry import COLUMNS, LANES
from ...layouts.tmem.instruction_descriptor import decode_instruction, readings
from ...layouts.tmem.mojo import Accumulator
from ...layouts.tmem.mojo_parameters import STRUCT
from ...layouts.tmem.mojo_steps import steps
from ...layouts.tmem.mojo_text import read_accumulator
from ...layouts.tmem.planner import PlanReport, tmem_plan
from ...layouts.tmem.presets import PRESETS
from ...layouts.tmem.shapes import KINDS
from ...layouts.tmem.shared_descriptor import decode_shared
from . import options
from ._saving import Output, with_output
from .output import CHECK_FAILED, aligned, print_json, printable

_BAR = 32  # Characters for 512 columns.
_table = partial(aligned, indent="  ")


def _say(lines: Iterable[str], warnings: Iterable[str] = ()) -> None:
    click.echo(printable("\n".join(lines)))
    for warning in warnings:
        click.echo(printable(f"warning: {warning}"), err=True)


def _bar(column: int, end: int, columns: int) -> str:
    unit = COLUMNS // _BAR * -(-columns // (2 * COLUMNS))
    cells = range(0, max(columns, COLUMNS), unit)
    marks = ("#" if column < at + unit and at < end else "." if at < COLUMNS else " " for at in cells)
    return "".join("|" * (at - unit < COLUMNS <= at) + mark for at, mark in zip(cells, marks, strict=True))


def _plan_lines(report: PlanReport) -> Iterator[str]:
    yield from filter(None, (report.plan.title, report.finding))
    rows = [
        (
            b.name,
            b.role,
            shape_text(b.shape),
            b.dtype,
            placed.span,
            b.lifetime,
            _bar(*placed[1:], report.columns),
        )
        for placed in report.placed
        for b in [placed.buffer]
    ]
    yield from ("", *_table([("buffer", "role", "shape", "dtype", "columns", "live", ""), *rows]), "")
    if not report.excess:
        yield f"Cells used: {report.cells:,} of the {report.allocated * LANES:,} allocated."
    yield from (f"problem: {problem}" for problem in report.problems)
    if report.fixes:
        yield "Each of these would fit; --fix N --toml prints its plan:"
        yield from (f"  {n}. {fix.change} ({fix.columns} columns)" for n, fix in enumerate(report.fixes, 1))
    yield f"Evidence: {report.evidence}."


def _plan(
    text: Text, fix: int | None, pin: bool, toml: bool, as_json: bool, picture: dict[str, Any], output: Output
) -> bool:
    report = tmem_plan(text)
    if fix is not None:
        if not report.fixes:
            raise LayoutError("there is no fix for this plan; leave --fix out")
        report = PlanReport(report.fixes[whole(fix, "--fix", 1, len(report.fixes)) - 1].plan)
    output.save(report, **picture)
    if toml or pin:
        click.echo((report.pinned() if pin else report.plan).to_toml(), nl=False)
    elif as_json:
        print_json({"kind": "tmem plan", **report.facts()})
    else:
        _say(_plan_lines(report), report.warnings)
    return report.fits


def _accumulator(found: Accumulator, as_json: bool, picture: dict[str, Any], output: Output) -> bool:
    output.save(found, **picture)
    if as_json:
        print_json(
            {"kind": "tmem accumulator", **found.facts(), "steps": [s._asdict() for s in steps(found)]}
        )
        return not found.hazards
    sequence = [(n, s.actor, s.call, s.phase, s.detail) for n, s in enumerate(steps(found))]
    lines = [STRUCT, *_table(found.aliases().items()), "", *_table(found.places().items()), ""]
    lines += [*_table([("step", "who", "does", "phase", ""), *sequence]), ""]
    lines += [f"hazard {name}: {text}" for name, text in found.hazard_texts.items()] or ["No hazards."]
    _say([*lines, f"Evidence: {found.evidence}."], found.warnings)
    return not found.hazards


def _field_lines(fields: Sequence[Field]) -> list[str]:
    return _table([("bits", "field", "raw", ""), *((f.bits, f.name, f.raw, f.meaning) for f in fields)])


def _shared(text: str, tile: dict[str, Any], as_json: bool, output: Output) -> bool:
    descriptor = decode_shared(text)
    if output and None in tile.values():
        raise LayoutError("a descriptor does not say its tile; to draw it, give --rows, --dtype and --major")
    output.save(descriptor, **tile)
    if as_json:
        fields = [field._asdict() for field in descriptor.fields()]
        print_json({"kind": "shared descriptor", **vars(descriptor), "fields": fields})
    else:
        title = f"{descriptor} is a shared-memory descriptor for {descriptor.arch}"
        _say([title, *_field_lines(descriptor.fields())], descriptor.warnings)
    return True


def _instruction(text: str, kind: str | None, as_json: bool, output: Output) -> bool:
    found = [decode_instruction(text, kind)] if kind else readings(text)
    if not found:
        raise LayoutError(f"no kind of tcgen05.mma takes {quoted(text.strip())}; give --kind to see why")
    if output and found[1:]:
        raise LayoutError(f"to draw it, give --kind {either(descriptor.kind for descriptor in found)}")
    output.save(found[0])
    facts, lines = [], []
    for descriptor in found:
        names, fields = [mma.name for mma in descriptor.opcodes()], descriptor.fields()
        listed = [field._asdict() for field in fields]
        facts.append(
            {**vars(descriptor), "fields": listed, "instructions": names, "problems": descriptor.problems}
        )
        lines += ["", f"{descriptor} under kind::{descriptor.kind}", *_field_lines(fields)]
        lines += [*(f"  fits {name}" for name in names), *(f"problem: {why}" for why in descriptor.problems)]
    if as_json:
        print_json({"kind": "instruction descriptor", "readings": facts})
    else:
        _say(lines[1:])
    return not found[0].problems


def _preset_help() -> str:
    rows = [
        (name, " ".join(f"{parameter.name}={parameter.default}" for parameter in preset.parameters))
        for name, preset in PRESETS.items()
    ]
    return "\b\nPresets, with the defaults that -D changes:\n" + "\n".join(_table(rows))


@click.command("tmem", epilog=_preset_help())
@click.argument("plan")
@options.define_option
@click.option("--fix", type=int, metavar="N", help="Apply the Nth change that would fit.")
@click.option("--toml", is_flag=True, help="Print the plan as TOML.")
@click.option("--pin", is_flag=True, help="Print it with every buffer's column written in.")
@click.option("--view", help="The picture: plan, map or timeline; for Mojo, blocks or holders.")
@click.option("--operand", metavar="C|A", help="The operand that the view holders shows.")
@click.option("--step", type=int, help="The step that the picture shows.")
@click.option("--kind", metavar="|".join(list(KINDS)[:4]) + "|...", help="The kind that reads an idesc.")
@click.option("--rows", type=int, help="M or N of a shared-memory descriptor's tile, for its picture.")
@click.option("--dtype", help="That tile's element type.")
@click.option("--major", metavar="K|MN", help="That tile's contiguous dimension.")
@options.as_json
@with_output
def command(plan: str, define: dict[str, str], as_json: bool, output: Output, **given: Any) -> None:
    """Check that a PLAN fits in Blackwell's tensor memory.

    PLAN is TOML (text, a file, or - for standard input) or a preset's name. It may also be a descriptor
    in hex, or an instantiation of Mojo's SM100TensorAccumulatorTS.

    Exits with 1 if the plan does not fit, live buffers overlap, or there is a hazard.
    """
    picture = {name: given[name] for name in ("view", "step", "operand") if given[name] is not None}
    preset = PRESETS.get(plan.strip().lower())
    texts: Text = preset.plan(**define).to_toml() if preset else options.read_texts([plan])
    text = Source.read(texts).text
    if STRUCT.lower() in text.lower() and "[[buffer]]" not in text:
        fine = _accumulator(read_accumulator(texts, define), as_json, picture, output)
    elif re.fullmatch(r"\s*+(\w++\s*+[=:]\s*+(?=0[xX]))?-?[0-9][\w';]*+\s*+", text):
        tile = {name: given[name] for name in ("rows", "dtype", "major")}
        fine = (
            _shared(text, tile, as_json, output)
            if is_wide(text)
            else _instruction(text, given["kind"], as_json, output)
        )
    elif re.fullmatch(r"[\w.-]+", text):
        raise LayoutError(f"there is no file or preset {quoted(text)}; the presets are {either(PRESETS)}")
    elif define and not preset:
        raise LayoutError("-D sets a preset's parameters; a plan has none, so edit its buffers")
    else:
        fine = _plan(texts, given["fix"], given["pin"], given["toml"], as_json, picture, output)
    if not fine:
        click.get_current_context().exit(CHECK_FAILED)
