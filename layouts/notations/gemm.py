"""Any text with operands as one whole product: its three layouts, and the figures that describe it."""

from __future__ import annotations

import re
from math import prod
from typing import NamedTuple

from ..core.dtypes import find_dtype
from ..core.errors import LayoutError
from ..core.layout import Layout
from ..core.limits import nesting_limit
from ..core.query import Query
from ..core.wording import shape_text
from ..hardware.arch import find_arch
from ..hardware.instructions.block import BlockGemm, register_limit
from ..hardware.instructions.fragment import REGISTER_BITS
from ..hardware.instructions.modifiers import checked
from ..hardware.instructions.sheet import cycles_of
from .block.document import EXAMPLE, BlockDocument
from .ck.document import CkDocument
from .ck.objects import GemmFacts
from .evaluated import EvaluatedDocument
from .instruction.document import InstructionDocument
from .reading import parse_query, select

Facts = dict[str, int | str]


class Gemm(NamedTuple):
    """A is (m, k), B is (k, n) and C is (m, n), whatever order the text's own notation has."""

    title: str
    query: Query  # With an operand, it gives one of the layouts in the text's own order.
    operands: dict[str, Layout]  # Those that have a map.
    absent: dict[str, str]  # For each other input, why it has none.
    tile: tuple[int, int, int]
    grain: tuple[int, int]  # The part of C that one instruction, or one warp GEMM, computes.
    registers: dict[str, int]  # Per thread, to hold the whole tile of each operand.
    facts: Facts  # What else the kind of text has to say.
    alone: Query | None = None  # If the text only names an instruction: that, with its target and modifiers.
    is_built: bool = False  # `query` is the block_gemm(...) that we wrote, and not the user's text.

    @property
    def register_limit(self) -> int | None:
        result = self.operands["C"]
        arch = find_arch(str(result.arch))
        return register_limit(arch, result.lanes, result.threads)

    @property
    def evidence(self) -> tuple[str, ...]:
        """Each kind that an operand has, with the operands if they differ."""
        kinds: dict[str, list[str]] = {}
        for name, layout in self.operands.items():
            kinds.setdefault(layout.evidence, []).append(name)
        return tuple(
            f"{kind} ({', '.join(names)})" if len(kinds) > 1 else kind for kind, names in kinds.items()
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(text for layout in self.operands.values() for text in layout.warnings))

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(text for layout in self.operands.values() for text in layout.notes))


def gemm_in(query: Query) -> Gemm:
    query = query._replace(operand=None)
    with nesting_limit():
        document, pick = select(query)
        if isinstance(document, InstructionDocument):
            one, modifiers = document.instruction(pick), document.modifiers(pick)
            alone = Query.of(one.spelling, arch=one.arch, wave=one.lanes, modifiers=modifiers)
            return _built(BlockGemm(one, modifiers=tuple(modifiers.items())))._replace(alone=alone)
        if isinstance(document, BlockDocument):
            return _built(document.gemm(pick))
        if isinstance(document, EvaluatedDocument) and (keys := document.gemm):
            grain = (keys["grain"][0], keys["grain"][1]) if keys["grain"][1:] else None
            return _of_operands(query, GemmFacts(keys["title"], grain=grain))
        if isinstance(document, CkDocument) and (about := document.resolve(pick).about):
            return _of_operands(query, about)
    raise LayoutError(
        f"this text is not a whole product; give an instruction, {EXAMPLE}, or one of CK's warp GEMMs, "
        "selectors or XDL traits"
    )


def _built(block: BlockGemm) -> Gemm:
    one = block.instruction
    absent = {name: reason for name, reason in one.absent.items() if name in ("A", "B")}
    operands = {name: block.layout(name.replace("C", "D")) for name in "ABC" if name not in absent}
    facts: Facts = {
        f"{block.unit}s": shape_text(block.warps, " × "),
        "repeats": shape_text(block.repeats, " × "),
        f"issues per {block.unit}": prod(block.repeats),
    }
    if cycles := cycles_of(one, checked(one.name, one.modifiers, dict(block.modifiers))):
        facts["cycles of issue"] = prod(block.repeats) * cycles
    registers = {name.replace("D", "C"): count for name, count in block.registers().items()}
    query, grain = Query.of(str(block)), (one.m, one.n)
    return Gemm(one.name, query, operands, absent, block.tile, grain, registers, facts, is_built=True)


def _of_operands(query: Query, about: GemmFacts) -> Gemm:
    operands = {name: parse_query(query._replace(operand=name)) for name in "ABC"}
    if any(len(layout.shape) < 2 or not (layout.dtype and layout.arch) for layout in operands.values()):
        raise LayoutError("each operand of a product needs two dimensions, a dtype and an arch")
    registers = {name: _registers(layout) for name, layout in operands.items()}
    if operands["B"].dims[-1] == "k":
        operands["B"] = operands["B"].transposed()
    (m, n), k = operands["C"].shape[-2:], operands["A"].shape[-1]
    return Gemm(
        about.title, query, operands, {}, (m, n, k), about.grain or (m, n), registers, dict(about.facts)
    )


def _registers(layout: Layout) -> int:
    if layout.slots:  # An instruction may leave gaps between its values.
        return int(re.findall(r"\d+", layout.slots[-1])[0]) + 1
    return -(-layout.values * find_dtype(str(layout.dtype)).bits // REGISTER_BITS)
