"""The options by which `tilescope confirm` takes layouts, a memory and accesses of the user's own."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

import click

from ...layouts.core.arch import Arch
from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.memory import Memory
from ...layouts.notations.reading import parse
from ...layouts.probes.own import Access, clock_probes, feeding_probes, indexing_probe, memory_for
from ...layouts.probes.probe import Probe
from . import options

_ACCESSES = {"write": "st", "read": "ld"}
_OPERANDS = ("a", "b", "d")


@dataclass(frozen=True)
class Own:
    layout: Layout | None
    memory: Memory | None
    accesses: list[Access]
    instruction: str | None
    operands: dict[str, Layout]

    def __bool__(self) -> bool:
        return bool(self.layout or self.accesses or self.operands)

    def probes(self, arch: Arch) -> list[Probe]:
        staged = [("your layout", self.layout)] if self.layout else []
        staged += [(access.label, access.layout) for access in self.accesses]
        probes = [indexing_probe(arch, label, layout, self.memory) for label, layout in staged]
        if self.instruction:
            probes += feeding_probes(arch, self.instruction, self.operands)
        if self.accesses and self.memory:
            probes += clock_probes(arch, self.accesses, self.memory)
        return probes


def _own(given: dict[str, Any], arch: str | None) -> Own:
    def layout(name: str, prefix: str, operand: str | None = None) -> Layout:
        chosen = {"pick": given[f"{prefix}pick"], "operand": given.get(f"{prefix}operand")}
        texts = options.read_texts([given[name]])
        shape = given["shape"] if name == "layout" else given.get(f"{prefix}shape")
        return parse(texts, define=given["define"], arch=arch, wave=given["wave"], shape=shape, **chosen)

    main = layout("layout", "") if given["layout"] else None
    operands = {name.upper(): layout(name, f"{name}_") for name in _OPERANDS if given[name]}
    accesses = [
        Access(f"the {name}", layout(name, f"{name}_"), given[f"{name}_op"])
        for name in _ACCESSES
        if given[name]
    ]
    layouts = [*filter(None, [main]), *(access.layout for access in accesses)]
    if bool(operands) != bool(given["instruction"]):
        raise LayoutError("--instruction goes with one or more of --a, --b and --d, the layouts to feed it")
    if accesses and not given["memory"]:
        raise LayoutError("--read and --write need --memory, such as row_major or 'Swizzle<3,3,3>'")
    if given["memory"] and not layouts:
        raise LayoutError("--memory needs a layout to pass through it; give --layout, --read or --write")
    memory = None
    if given["memory"]:
        chosen = {name: given[name] for name in ("shape", "dtype", "define")}
        memory = memory_for(options.read_texts([given["memory"]]), layouts, arch=arch, **chosen)
    return Own(main, memory, accesses, given["instruction"], operands)


def own_options(command: options.Command) -> options.Command:
    """The command receives `own` and `arch`."""

    @functools.wraps(command)
    def run(arch: str | None, **given: Any) -> None:
        command(own=_own(given, arch), arch=arch, **given)

    return options.together(
        click.option("--layout", metavar="LAYOUT", help="Check this layout's index arithmetic."),
        click.option("--pick", metavar="NAME|LINE", help="Which layout, when the text holds several."),
        click.option("--operand", help="For an instruction or a GEMM: A, B or D."),
        click.option("--memory", metavar="MEMORY", help="Pass the layouts through this shared memory."),
        click.option("--shape", metavar="128x64", help="The tile's shape, where the text does not give it."),
        click.option("--dtype", help="The memory's element type."),
        *(
            click.option(f"--{name}", metavar="LAYOUT", help=f"Time this {name}, before and after the fix.")
            for name in _ACCESSES
        ),
        *(click.option(f"--{name}-op", default=op, metavar="OP") for name, op in _ACCESSES.items()),
        click.option("--instruction", metavar="NAME", help="Feed --a, --b and --d to this instruction."),
        *(click.option(f"--{name}", metavar="LAYOUT") for name in _OPERANDS),
        *(
            click.option(f"--{name}-{what}", hidden=True)
            for name in (*_ACCESSES, *_OPERANDS)
            for what in ("pick", "operand", "shape")
        ),
        options.target_options,
    )(run)
