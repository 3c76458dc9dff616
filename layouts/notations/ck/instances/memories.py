"""The tiles of A and B in LDS, for each instance in a text."""

from __future__ import annotations

from ....core.errors import MissingPick
from ....core.kernel import Listed, Pick
from ....core.memory import Form, Memory
from ...document import Request
from ..document import CkDocument
from ..objects import OPERAND_DIMS
from .instance import EVIDENCE, FOLLOWS, Instance
from .kinds import KINDS


def listed_memories(request: Request) -> list[Listed]:
    choices = [
        one for one in CkDocument(request).catalogue.choices if one.tokens[one.site.span.start] in KINDS
    ]
    return [
        Listed(f"{one.name}.{side}" if choices[1:] else side, one.location)
        for one in choices
        for side in "AB"
    ]


def read_memory(request: Request, pick: Pick) -> Memory:
    """A pick is A or B, after an instance's name or line and a dot if the text has several."""
    document = CkDocument(request)
    instance, _, side = str(pick or "").strip().rpartition(".")
    side = side.upper()
    if side not in ("A", "B"):
        names = ", ".join(listed.name for listed in listed_memories(request)[:6])
        raise MissingPick(f"an instance has A and B in LDS; pick one, such as {names}")
    with document.evaluating(document.catalogue.find(instance or None)) as picked:
        gemm = picked.of(Instance, "type", Instance.noun)
        descriptor, dtype = gemm.lds(side), gemm.stored_type(side)
    offsets = descriptor.offsets()[0]
    return Memory(
        offsets=offsets,
        dtype=dtype,
        form=Form.confirmed(offsets, descriptor.swizzles()),
        space=descriptor.space,
        name=f"{side} of {gemm.name}",
        evidence=EVIDENCE,
        library="CK",
        dims=OPERAND_DIMS["B"] if side == "B" else (),
        warnings=tuple(picked.evaluator.warnings),
        notes=(*picked.evaluator.notes, FOLLOWS),
        spans=picked.evaluator.spans,
    )
