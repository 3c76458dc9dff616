"""Shared memory in Triton's notation: an attribute, a memdesc, a whole TTGIR file, or Gluon."""

from __future__ import annotations

from functools import partial

from ...core.dtypes import find_dtype
from ...core.evidence import AS_TRITON
from ...core.kernel import LayoutKind, Pick, WrongKind
from ...core.memory import Form, Memory, first_part
from ...core.wording import shape_text
from ..document import Memories, Request
from . import shared
from .attributes import SHARED, TENSOR
from .reader import TritonDocument, open_triton


def open_memories(request: Request) -> Memories:
    document = open_triton(request, memories=True)
    return Memories(document.listed, partial(_memory, document))


def _memory(document: TritonDocument, pick: Pick) -> Memory:
    request = document.request
    (attribute, own, own_dtype), _, notes, warnings, spans = document.picked(pick)
    if attribute.kind in TENSOR:
        problem = "this is in tensor memory, which has lanes and columns but no banks; show it as a layout"
        raise WrongKind(problem, LayoutKind.TENSOR, attribute.location)
    if attribute.kind not in SHARED:
        raise WrongKind.ownership(attribute.kind, attribute.location)
    tile = own or shared.own_shape(attribute) or request.need_shape("a Triton encoding")
    rank = shared.rank_of(attribute) or len(tile)
    if own and len(own) > rank:
        tile = own[-rank:]
        notes += (f"The memdesc holds {shape_text(own[:-rank])} such tiles; this is one of them.",)
    named, stated_bits = own_dtype or request.dtype, shared.stated_bits(attribute)
    offsets, swizzles, cta_bases = shared.placement(
        attribute, tile, find_dtype(named).bits if named else None
    )
    if cta_bases:
        part = shape_text(map(len, first_part(tile, cta_bases)))
        notes += (f"The tile is split among CTAs. Each keeps a {part} part in its own shared memory.",)
    return Memory(
        offsets=offsets,
        form=Form.confirmed(offsets, swizzles),
        dtype=own_dtype or (f"u{stated_bits}" if stated_bits else None),
        name=str(attribute),
        cta_bases=cta_bases,
        evidence=AS_TRITON,
        library="Triton",
        notes=notes,
        warnings=warnings,
        spans=spans,
    )
