"""When the pick is a GEMM type: which operand is meant, and what to ask for if it is not defined."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....core.errors import LayoutError, MissingSymbols, Need
from ....core.layout import Layout
from ....core.operands import tile_operand
from ....core.wording import quoted
from ....evaluation import members
from ....evaluation.defines import Defines
from ....evaluation.frames import Argument
from ....evaluation.objects import Builtin, Instance
from ....evaluation.scopes import declared_in
from ....evaluation.values import Unknown
from ..objects import Defaulted, GemmFacts, Operands, Tile, as_tile
from .words import GEMM_TYPE, OPERAND_MEMBERS

if TYPE_CHECKING:
    from ..library import CkLibrary

_WARP_GEMM_MEMBER = re.compile(r"(WG\d?|WarpGemm\d?)::.+")
_USUAL_MEMBERS = ("kM", "kN", "kK", *OPERAND_MEMBERS)


class _Written(Operands):
    """A warp GEMM that the text itself defines."""

    def about(self, picked: Argument) -> GemmFacts:
        return GemmFacts(str(picked.node))

    def operand(self, name: str, picked: Argument) -> Tile:
        value = members.of_struct(picked.evaluator, picked.value(), f"{name}WarpDstrEncoding")
        if value is None:
            raise picked.node.error(f"{quoted(picked.node)} has no {name}WarpDstrEncoding")
        return as_tile(picked.holding(value))


def operands_of(picked: Argument, library: CkLibrary) -> Operands | None:
    value = Defaulted.settle(picked).value()
    if isinstance(value, Instance) and declared_in(picked.evaluator, value.frame, "CWarpDstrEncoding"):
        return _Written()
    if isinstance(value, Unknown | Builtin):
        path = value.path if isinstance(value, Unknown) else str(picked.node)
        word = next((word for word in path.partition("<")[0].split("::") if GEMM_TYPE.match(word)), None)
        if word and (isinstance(value, Builtin) or library.name(word) is None):
            raise picked.node.error(library.gemm.unknown(word))
    return value if isinstance(value, Operands) else None


def operand_of(gemm: Operands, wanted: str | None, picked: Argument) -> Tile | Layout:
    names = gemm.about(picked).operands
    word = names[0] if wanted is None else tile_operand(wanted) or str(wanted).strip()
    name = next((name for name in names if name.lower() == word.lower()), None)
    if name is None:
        raise LayoutError(f"there is no operand {quoted(wanted)}; use one of {', '.join(sorted(names))}")
    return gemm.operand(name, picked)


def as_whole_gemms(needs: Sequence[Need], defines: Defines, library: CkLibrary) -> LayoutError:
    """Ask for WG where WG's encodings are missing, unless the user is giving its members one by one."""
    parts = [need.name.rpartition("::") for need in needs]
    owners = {owner for owner, _, member in parts if owner and member in OPERAND_MEMBERS}
    owners = {owner for owner in owners if not any(f"{owner}::{m}" in defines for m in _USUAL_MEMBERS)}
    if given := next((owner for owner in owners if owner in defines), None):
        example = next(name for name in library.gemm.warp_gemms if "f16" in name.lower())
        return LayoutError(
            f"{given} is given as {quoted(defines.raw(given))}, which is not a warp GEMM; "
            f"try one such as {example}"
        )
    asked = []
    for need in needs:
        if owner := next((owner for owner in owners if need.name.startswith(f"{owner}::")), None):
            why = f"it is a warp GEMM; name one, or define {need.name} and its other members"
            need = Need(owner, "choice", library.gemm.warp_gemms, why)
        elif found := _WARP_GEMM_MEMBER.fullmatch(need.name):
            need = need._replace(
                why=need.why or f"{found[1]} is not defined; naming a warp GEMM gives all its members"
            )
        asked.append(need)
    return MissingSymbols(asked)
