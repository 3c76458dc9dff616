"""The options by which `tilescope confirm` takes layouts, a memory and accesses of the user's own."""

from __future__ import annotations

from typing import Any

import click

from ...layouts.core.arch import Arch
from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.notations.reading import parse
from ...layouts.probes.own import access_probes, feeding_probes, memory_for, staging_probe
from ...layouts.probes.probe import Probe
from . import options
from ._banks_input import files, read_study, role_options

own_options = options.together(
    click.option("--layout", metavar="LAYOUT", help="Check this layout's index arithmetic."),
    click.option("--pick", metavar="NAME|LINE", help="Which layout, when the text holds several."),
    click.option("--operand", metavar="A|B|D", help="For an instruction or a GEMM, which of its layouts."),
    click.option("--shape", metavar="128x64", help="The tile's shape, where the text does not give it."),
    click.option("--transposed", is_flag=True, help="Swap the layout's axes."),
    click.option("--instruction", metavar="NAME", help="Feed the layout to this instruction."),
    click.option("--as", "role", metavar="A|B|D", help="As which operand; by default --operand."),
    click.option("--b", metavar="LAYOUT", help="Feed this as B too, in place of the instruction's own map."),
    click.option("--b-pick", metavar="NAME|LINE", help="Which layout, of several."),
    click.option("--b-shape", metavar="16x8", help="Its shape, where the text does not give it."),
    click.option("--b-transposed", is_flag=True, help="Swap its axes."),
    click.option("--memory", metavar="MEMORY", help="Pass the layout through this memory, such as pad(8)."),
    click.option("--memory-pick", metavar="NAME|LINE", help="Which memory, when the text holds several."),
    click.option("--dtype", metavar="f16", help="The memory's element type, where nothing else gives it."),
    role_options("write", "st"),
    role_options("read", "ld"),
    click.option(
        "--fix", metavar="MEMORY", help="Time the accesses on this too; by default the solver's best."
    ),
    options.target_options,
)


class Own:
    """It is false if the user gave nothing. Its layout is read before any card is looked for."""

    def __init__(self, given: dict[str, Any]) -> None:
        self._given, self._accessed = given, bool(given["write"] or given["read"])
        needs = {
            "--instruction needs --layout, the layout to feed it": ("instruction", given["layout"]),
            "--instruction needs --as A, B or D": ("instruction", given["role"] or given["operand"]),
            "--as goes with --instruction": ("role", given["instruction"]),
            "--b goes with --instruction": ("b", given["instruction"]),
            "--memory needs --layout, --read or --write": ("memory", given["layout"] or self._accessed),
            "--fix needs --read or --write": ("fix", self._accessed),
        }
        for problem, (option, met) in needs.items():
            if given[option] and not met:
                raise LayoutError(problem)
        self._layout = self._read("layout", "") if given["layout"] else None
        self._operands = {}
        if self._layout and given["instruction"]:
            self._operands[(given["role"] or given["operand"]).strip().upper()] = self._layout
        if given["b"] and "B" in self._operands:
            raise LayoutError("B is given twice, by --as and by --b; give --layout as A or D")
        if given["b"]:
            self._operands["B"] = self._read("b", "b_")

    def __bool__(self) -> bool:
        return self._layout is not None or self._accessed

    def _read(self, option: str, prefix: str) -> Layout:
        given = self._given
        chosen = {name: given[name] for name in ("define", "arch", "wave")}
        chosen |= {name: given.get(prefix + name) for name in ("pick", "operand", "shape")}
        layout = parse(options.read_texts([given[option]]), **chosen)
        return layout.transposed() if given[f"{prefix}transposed"] else layout

    def probes(self, arch: Arch) -> list[Probe]:
        given, probes, memory = self._given, list[Probe](), None
        if self._operands:
            probes += feeding_probes(arch, given["instruction"], self._operands)
        if self._layout and given["memory"]:
            chosen = {name: given[name] for name in ("dtype", "define", "arch")}
            memory = memory_for(
                dict(files(given["memory"])), self._layout, pick=given["memory_pick"], **chosen
            )
        if self._layout:
            probes.append(staging_probe(arch, self._layout, memory))
        if self._accessed:
            asked = given | {"arch": arch.name, "op": "ld", "lane_bytes": None, "pick": given["memory_pick"]}
            now = read_study(asked | {"memory": given["memory"] or "row_major"})
            tile = {"shape": now.memory.shape, "dtype": now.memory.dtype, "pick": None}
            fixed = read_study(asked | tile | {"memory": given["fix"]}) if given["fix"] else None
            probes += access_probes(arch, now, fixed)
        return probes
