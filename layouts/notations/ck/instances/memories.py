"""The tiles of A and B in LDS, for each instance in a text."""

from __future__ import annotations

from functools import partial

from ....core.errors import MissingPick
from ....core.kernel import Listed, Pick
from ....core.memory import Memory
from ...document import Memories, Request
from ..document import CkDocument
from ..objects import OPERAND_DIMS
from .instance import EVIDENCE, FOLLOWS, Instance
from .kinds import KINDS


def open_memories(request: Request) -> Memories:
    document = CkDocument(request)
    return Memories(partial(_listed, document), partial(_memory, document))


def _listed(document: CkDocument) -> list[Listed]:
    choices = [one for one in document.catalogue.choices if one.tokens[one.site.span.start] in KINDS]
    return [
        Listed(f"{one.name}.{side}" if choices[1:] else side, one.location)
        for one in choices
        for side in "AB"
    ]


def _memory(document: CkDocument, pick: Pick) -> Memory:
    """A pick is A or B, after an instance's name or line and a dot if the text has several."""
    instance, _, side = str(pick or "").strip().rpartition(".")
    side = side.upper()
    if side not in ("A", "B"):
        names = ", ".join(listed.name for listed in _listed(document)[:6])
        raise MissingPick(f"an instance has A and B in LDS; pick one, such as {names}")
    with document.evaluating(document.catalogue.find(instance or None)) as picked:
        gemm = picked.of(Instance, "type", Instance.noun)
        descriptor, dtype = gemm.lds(side), gemm.stored_type(side)
    return descriptor.memory(
        dtype=dtype,
        name=f"{side} of {gemm.name}",
        evidence=EVIDENCE,
        dims=OPERAND_DIMS["B"] if side == "B" else (),
        warnings=tuple(picked.evaluator.warnings),
        notes=(*picked.evaluator.notes, FOLLOWS),
        spans=picked.evaluator.spans,
    )
