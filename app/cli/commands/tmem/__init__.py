"""tilescope tmem"""

from __future__ import annotations

import re
from typing import Any

import click

from .....layouts.analysis.tmem.planner import PlanReport, tmem_plan
from .....layouts.analysis.tmem.presets import PRESETS
from .....layouts.core.arguments import whole
from .....layouts.core.errors import LayoutError
from .....layouts.core.query import Query, as_pairs
from .....layouts.core.wording import either, quoted
from .....layouts.hardware.tmem.fields import is_wide
from .....layouts.hardware.tmem.geometry import TARGETS, tmem_target
from .....layouts.hardware.tmem.instruction_descriptor import decode_instruction, readings
from .....layouts.hardware.tmem.shapes import KINDS
from .....layouts.hardware.tmem.shared_descriptor import decode_shared
from .....layouts.notations.mojo.document import read_accumulator
from .....layouts.notations.mojo.parameters import STRUCT
from .....layouts.notations.mojo.steps import steps
from .....layouts.syntax.source import Source, Text, decoded_files
from ... import options
from ...command import Command, refuse
from ...options import Given, some
from ...output import Remarks, aligned, exit_unless, print_remarks, print_report, using_names
from ...saving import Output, picture_option, with_output
from ...texts import read_texts
from .report import (
    accumulator_lines,
    descriptor_json,
    instruction_json,
    instruction_lines,
    plan_lines,
    shared_lines,
)

_DESCRIPTOR = r"\s*+(\w++\s*+[=:]\s*+(?=0[xX]))?-?[0-9][\w';]*+\s*+"
_TILE = ("rows", "dtype", "major")
_OWN = ("arch", "define", "fix", "toml", "pin", "kind", "opcode", "step", "operand", *_TILE)


def _only(what: str, *names: str) -> None:
    """Refuse the options that are for other sorts of input."""
    refuse(set(_OWN) - set(names), f"does not apply to {what}")


def _plan(text: Text, given: Given, output: Output) -> bool:
    _only("a plan", "arch", "define", "fix", "toml", "pin", "step")
    found = tmem_plan(text, arch=given["arch"])
    if given["fix"] is not None:
        if not found.fixes:
            raise LayoutError("there is no fix for this plan; leave --fix out")
        found = PlanReport(found.fixes[whole(given["fix"], "--fix", 1, len(found.fixes)) - 1].plan)
    as_toml, remarks = given["toml"] or given["pin"], Remarks(found.warnings)
    if as_toml:
        refuse(["as_json"], "does not go with --toml or --pin")
    if given["fix"] is None and given["arch"] is None:  # Else the plan that is drawn is not the text's.
        output = output.embedding(plan=Query(decoded_files(text)).text)
    output.save(found, **some(given, "view", "step"))
    if as_toml:
        click.echo((found.pinned() if given["pin"] else found.plan).to_toml(), nl=False)
        print_remarks(Remarks([*found.problems, *found.warnings]))
    else:
        print_report("tmem plan", found.facts(), plan_lines(found), remarks)
    return found.fits


def _accumulator(text: Text, given: Given, output: Output) -> bool:
    _only("Mojo's accumulator", "define", "step", "operand")
    with using_names(given["define"]):
        found = read_accumulator(text, given["define"])
    source = Query(decoded_files(text), as_pairs(given["define"]))
    output.embedding(mojo=source).save(found, **some(given, "view", "step", "operand"))
    facts = found.facts() | {"steps": [step._asdict() for step in steps(found)]}
    print_report("tmem accumulator", facts, accumulator_lines(found), Remarks(found.warnings))
    return not found.hazards


def _shared(text: str, given: Given, output: Output) -> bool:
    _only("a shared-memory descriptor", "arch", *_TILE)
    descriptor, tile = decode_shared(text, given["arch"]), some(given, *_TILE)
    if output and None in tile.values():
        raise LayoutError("a descriptor does not say its tile; to draw it, give --rows, --dtype and --major")
    output.save(descriptor, view=given["view"], **tile)
    facts, lines = descriptor_json(descriptor), shared_lines(descriptor)
    print_report("shared descriptor", facts, lines, Remarks(descriptor.warnings))
    return True


def _instruction(text: str, given: Given, output: Output) -> bool:
    _only("an instruction descriptor", "arch", "kind", "opcode")
    arch = None if given["arch"] is None else tmem_target(given["arch"])
    found = [decode_instruction(text, given["kind"])] if given["kind"] else readings(text, arch)
    if not found:
        raise LayoutError(f"no kind of tcgen05.mma takes {quoted(text.strip())}; give --kind to see why")
    if output and found[1:]:
        raise LayoutError(f"to draw it, give --kind {either(descriptor.kind for descriptor in found)}")
    output.save(found[0], **some(given, "view", "opcode"))
    remarks = Remarks(list(dict.fromkeys(warning for one in found for warning in one.warnings_on(arch))))
    facts = {"readings": [instruction_json(one, arch) for one in found]}
    lines = [line for one in found for line in ("", *instruction_lines(one, arch))]
    kinds = either(one.kind for one in found)
    lead = f"The opcode's kind decides what this means. It may be {kinds}; choose with --kind."
    print_report("instruction descriptor", facts, [lead, *lines] if found[1:] else lines[1:], remarks)
    return not found[0].problems_on(arch)


def _preset_help() -> str:
    rows = [
        (name, " ".join(f"{parameter.name}={parameter.default}" for parameter in preset.parameters))
        for name, preset in PRESETS.items()
    ]
    return "\b\nPresets, with the defaults that -D changes:\n" + "\n".join(aligned(rows, "  "))


@click.command("tmem", cls=Command, epilog=_preset_help())
@click.argument("plan")
@click.option("--arch", metavar="NAME", help=f"The target: {either(TARGETS)}. A plan may name its own.")
@click.option("--fix", type=int, metavar="N", help="Apply the Nth change that would fit.")
@click.option("--toml", is_flag=True, help="Print the plan as TOML.")
@click.option("--pin", is_flag=True, help="Print it with every buffer's column written in.")
@click.option("--kind", metavar="KIND", help=f"Read an instruction descriptor as {either(KINDS)}.")
@options.as_json
@options.define
@with_output(
    picture_option("--view", metavar="NAME", help="plan, map or timeline; for Mojo, blocks or holders."),
    picture_option("--step", type=int, metavar="N", help="The step to draw."),
    picture_option("--operand", metavar="C|A", help="The operand that the view holders shows."),
    picture_option("--opcode", type=int, metavar="N", help="Of an instruction descriptor; by default 0."),
    picture_option("--rows", type=int, metavar="N", help="M or N of a shared-memory descriptor's tile."),
    picture_option("--dtype", metavar="TYPE", help="That tile's element type."),
    picture_option("--major", metavar="K|MN", help="That tile's contiguous dimension."),
)
def command(plan: str, output: Output, **given: Any) -> None:
    """Check that a plan fits in tensor memory.

    PLAN is TOML (text, a file, or - for standard input) or a preset's name. It may also be a descriptor
    in hex, or an instantiation of Mojo's SM100TensorAccumulatorTS.

    Exits with 1 if the plan does not fit, live buffers overlap, or there is a hazard.
    """
    if preset := PRESETS.get(plan.strip().lower()):
        exit_unless(_plan(preset.plan(**given["define"]).to_toml(), given, output))
        return
    texts = read_texts([plan])
    text = Source.read(texts).text
    if STRUCT.lower() in text.lower() and "[[buffer]]" not in text:
        exit_unless(_accumulator(texts, given, output))
    elif re.fullmatch(_DESCRIPTOR, text):
        exit_unless((_shared if is_wide(text) else _instruction)(text, given, output))
    elif re.fullmatch(r"[\w.-]+", text):
        raise LayoutError(f"there is no file or preset {quoted(text)}; the presets are {either(PRESETS)}")
    else:
        refuse(["define"], "sets a preset's parameters; a plan has none, so edit its buffers")
        exit_unless(_plan(texts, given, output))
