"""The options by which `tilescope confirm` takes layouts, a memory and accesses of the user's own."""

from __future__ import annotations

from .....layouts.core.errors import LayoutError
from .....layouts.core.layout import Layout
from .....layouts.hardware.arch import Arch
from .....layouts.notations.reading import parse, parse_query, read
from .....layouts.probes.probe import Probe
from .....layouts.probes.user_probes import access_probes, feeding_probes, memory_for, staging_probe
from ... import options
from ...accesses import access_options, check_accesses, given_tile, query_of
from ...command import refuse
from ...options import TARGET, Given, some
from ...texts import OWN_OPTIONS, blaming, read_formula, read_texts

_own = options.section("A layout of your own")
own_options = options.together(
    _own("--layout", metavar="LAYOUT", help="Check this layout's index arithmetic."),
    _own("--transposed", is_flag=True, help="Swap its axes."),
    _own("--instruction", metavar="NAME", help="Feed the layout to this instruction."),
    _own("--as", "role", metavar="A|B|D", help="As which operand; by default --operand."),
    _own("--b", metavar="LAYOUT", help="Feed this as B too, in place of the instruction's own map."),
    _own("--b-pick", metavar="NAME|LINE", help="Which layout, of several."),
    _own("--b-operand", metavar="A|B|D", help="Its operand, if it has several; by default B."),
    _own("--b-shape", metavar="16x8", help="Its shape, where the text does not give it."),
    _own("--b-transposed", is_flag=True, help="Swap its axes."),
    _own("--memory", metavar="MEMORY", help="The memory that it or the accesses use, such as pad(8)."),
    _own("--memory-pick", metavar="NAME|LINE", help="Which memory, when the text holds several."),
    _own("--fix", metavar="MEMORY", help="Time the accesses on this too; by default the solver's best."),
    access_options,
    options.together(options.pick, options.operand, options.shape, options.dtype, options.target),
)


def _check(given: Given) -> None:
    check_accesses(given)
    accessed = given["write"] or given["read"]
    for names, why, met in (
        (["instruction", "pick", "transposed"], "goes with --layout", given["layout"]),
        (["instruction"], "needs --as A, B or D", given["role"] or given["operand"]),
        (["role", "b"], "goes with --instruction", given["instruction"]),
        (["b_pick", "b_operand", "b_shape", "b_transposed"], "goes with --b", given["b"]),
        (
            ["memory", "operand", "shape"],
            "goes with --layout, --read or --write",
            given["layout"] or accessed,
        ),
        (["memory_pick"], "goes with --memory", given["memory"]),
        (["fix"], "goes with --read or --write", accessed),
    ):
        if not met:
            refuse(names, why)


def _partner(given: Given) -> Layout:
    """The layout of --b."""
    query = query_of(given["b"], {name: given[f"b_{name}"] for name in OWN_OPTIONS}, given)
    with blaming("B", "b"):
        if not query.operand and "B" in read(query).operands:
            query = query._replace(operand="B")
        layout = parse_query(query)
    return layout.transposed() if given["b_transposed"] else layout


class UserLayouts:
    """What the user asks to check; false if nothing. Bad text is refused before a card is looked for."""

    def __init__(self, given: Given) -> None:
        _check(given)
        self._given, self._accessed = given, bool(given["write"] or given["read"])
        self._layout = None
        if given["layout"]:
            layout = parse(read_texts([given["layout"]]), **some(given, *TARGET, *OWN_OPTIONS))
            self._layout = layout.transposed() if given["transposed"] else layout
        self._operands = {}
        if self._layout and given["instruction"] and (role := given["role"] or given["operand"]):
            self._operands[role.strip().upper()] = self._layout
        if given["b"] and "B" in self._operands:
            raise LayoutError("B is given twice, by --as and by --b; give --layout as A or D")
        if given["b"]:
            self._operands["B"] = _partner(given)

    def __bool__(self) -> bool:
        return self._layout is not None or self._accessed

    def probes(self, arch: Arch) -> list[Probe]:
        given, probes, memory = self._given, list[Probe](), None
        if self._operands:
            probes += feeding_probes(arch, given["instruction"], self._operands)
        if self._layout and given["memory"]:
            chosen = some(given, "dtype", "axes", "define", "arch") | {"pick": given["memory_pick"]}
            memory = memory_for(read_formula(given["memory"]), self._layout, **chosen)
        if self._layout:
            probes.append(staging_probe(arch, self._layout, memory))
        if self._accessed:
            asked = given | {"arch": arch.name, "pick": given["memory_pick"]}
            now = given_tile(given["memory"] or "row_major", asked)
            fixed = given_tile(given["fix"], asked | now.options | {"pick": None}) if given["fix"] else None
            probes += access_probes(arch, now, fixed)
        return probes
