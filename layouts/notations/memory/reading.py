"""The way in for memories: text in any notation to a Memory."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from ...core.access import with_axes
from ...core.arguments import name_or_line, word
from ...core.dtypes import find_dtype
from ...core.errors import LayoutError, MissingSymbols
from ...core.kernel import Kernel, LayoutKind, Listed, Pick, WrongKind
from ...core.layout import Layout
from ...core.limits import nesting_limit
from ...core.memory import Memory, axis_names, element_bits
from ...core.names import checked_names, note_text
from ...core.storage import storage
from ...core.wording import nearest_names, quoted, sentence, shape_text
from ...evaluation.defines import Define, Defines
from ...evaluation.varying import Varying
from ...hardware.arch import find_arch
from ...syntax.shapes import Shape, read_shape
from ...syntax.source import Source, Text
from .. import live
from ..ck.instances.kinds import INSTANCE
from ..cute.detection import holds_cute_memory
from ..detection import by_notation, load
from ..document import Document, Given, Memories, Request
from ..evaluated import table_in
from ..mojo.detection import PRINTED_SWIZZLE, holds_layouts
from ..tilelang.detection import holds_memories
from ..triton.detection import is_triton
from .arrays import element_type
from .evaluated import memory_of
from .formula import Formula, check_length
from .named import NAMES, read_named
from .shared_accesses import SharedAccesses

FORMS = "row_major, pad(8), Swizzle<3,3,3>, tma(swizzle=128), a formula in row and col, or CuTe, Triton or CK"

_DESCRIPTOR = re.compile(r"_tensor_descriptor(?:(?<=\bmake_naive.{18})|(?<=\btransform.{18}))")
_PRINTED_DESCRIPTOR = re.compile(
    r"escriptor<(?:(?<=tensor_descriptor<)|(?<=TensorDescriptor<))[\w: ]*[tT]uple<"
)
_BYTES = re.compile(r"(?i)sizeof|byte|addr|ptr|\bchar\b")
_LONGEST_NAME = 70
_DESCRIPTORS = "ck.descriptor_reader"


def parse_memory(
    text: Given,
    *,
    shape: Shape | None = None,
    dtype: str | None = None,
    define: Define | None = None,
    pick: str | int | None = None,
    arch: str | None = None,
    axes: str | None = None,
) -> Memory:
    """The shared-memory layout that a text describes.

    `text` is row_major, col_major, pad(8), Swizzle<3,3,3>, tma(swizzle=128, base=0),
    ck_xor(KPack=8, MLdsLayer=2), a C expression in `row` and `col`, or pasted CuTe, Triton, CK, Mojo or
    TileLang.
    It may also be a Path, a library's layout object, an array of offsets, or a function of the coordinates.
    `shape` and `dtype` are needed where the text does not give them and the offsets depend on them.
    `axes` is "n,k" or "k,n" for a tile of operand B that is not in its library's order.
    """
    Defines(define)  # It is checked here, since not every notation needs it.
    written = live.text_of(text)
    request = Request.of(
        written or "",
        shape=None if shape is None else read_shape(shape),
        dtype=None if dtype is None else find_dtype(dtype).name,
        define=define,
        arch=None if arch is None else find_arch(arch).name,
    )
    with nesting_limit(), live.noticing_paths(text), checked_names(define) as names:
        note_text(request.source.code)
        if written is None:
            memory = _shaped(live.memory_of(text, request), request)
        else:
            memory = _shaped(_read(*_selected(request, name_or_line(pick))), request)
    if request.dtype and memory.dtype and element_bits(request.dtype) != memory.bits:
        raise LayoutError(
            f"the text is for elements of {memory.bits} bits, not {request.dtype}; leave dtype out"
        )
    name = " ".join((memory.name or _own_name(memory, request)).split())
    memory = replace(
        memory,
        dtype=request.dtype or memory.dtype,
        arch=request.arch,
        name=name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "...",
        notes=tuple(dict.fromkeys((*request.source.notes, *memory.notes))),
    )
    if axes is not None and word(axes, "axes"):
        memory = with_axes(memory, axes)
    warnings = (*memory.warnings, *storage(memory).warnings, *names.warnings)
    return replace(memory, warnings=tuple(dict.fromkeys(warnings)))


def _own_name(memory: Memory, request: Request) -> str:
    """A lone expression names itself. Pictures show the name, so it never holds comments or other code."""
    code = request.source.code.strip().rstrip(";")
    return (memory.formula or "the memory") if re.search(r"[;\n#\"']", code) else code[:1000]


def _library(source: Source) -> str | None:
    """The module whose `open_memories` takes a text."""
    if _PRINTED_DESCRIPTOR.search(source.text):
        return "ck.printed_memories"
    if _DESCRIPTOR.search(source.code):
        return _DESCRIPTORS
    if INSTANCE.search(source.code):
        return "ck.instances.memories"
    if holds_layouts(source) or PRINTED_SWIZZLE.fullmatch(source.code):
        return "mojo.reader"
    if holds_memories(source):
        return "tilelang.memories"
    if is_triton(source.code):
        return "triton.memories"
    return "cute.memories" if holds_cute_memory(source) else None


def _open_memories(request: Request, beside: Document | None = None) -> Memories | None:
    if (library := _library(request.source)) is None:
        return None
    opening: Callable[..., Memories] = load(f"{library}:open_memories")
    return opening(request, beside) if library == _DESCRIPTORS else opening(request)


def has_memories(source: Source) -> bool:
    """Whether it looks like a library's text that has some."""
    return _library(source) is not None


def listed_memories(text: Text, define: Define | None = None, arch: str | None = None) -> Sequence[Listed]:
    """What `pick` can choose among in a library's text. It is empty for any other, or broken, text."""
    with suppress(LayoutError):
        return MemoryDocument(Request.of(text, define=define, arch=arch)).listed()
    return ()


def _selected(request: Request, pick: Pick) -> tuple[Request, Pick]:
    """Where the files are in several notations, the request for those that hold the picked memory."""
    groups = by_notation(request)
    if not groups[1:]:
        return request, pick
    document, own = Kernel(sections=tuple(map(MemoryDocument, groups))).select(pick)
    return document.request, own


def _read(request: Request, pick: Pick) -> Memory:
    text = request.source.text
    if not text.strip():
        raise LayoutError(f"there is no memory here; give {FORMS}")
    table, code = table_in(request.given), request.source.code
    if table and table[0] == "memory":
        return memory_of(table[1], parse_memory)
    if table or (
        "tile_distribution_encoding" in code
        and not _DESCRIPTOR.search(code)
        and not _PRINTED_DESCRIPTOR.search(text)
    ):
        raise WrongKind(
            f"this is a distribution over threads, not a memory; give {FORMS}", LayoutKind.OWNERSHIP
        )
    if named := read_named(request):
        return named
    memories = _open_memories(request)
    return memories.read(pick) if memories else _formula(request, pick)


def _formula(request: Request, pick: Pick) -> Memory:
    text = request.source.text
    check_length(text)
    head = re.fullmatch(r"\s*+([A-Za-z_]\w{0,40})\s*+(?:\([^()]*+\)\s*+)?", text)
    given = " ".join(map(str, (request.define or {}).values()))
    if not re.search(r"\b(?:row|col|x[0-7])\b", f"{text} {given}"):
        near = nearest_names(head[1], (*NAMES, "Swizzle")) if head else ()
        hint = f"did you mean {near[0]}?" if near else f"give {FORMS}"
        if re.search(r"[*+^]", text) and not near:
            hint = "write the formula in row and col, or define its own names as those, such as i=row"
        raise LayoutError(f"{quoted(' '.join(text[:200].split()))} is not a memory; {hint}")
    shape = request.need_shape("a formula")
    axes = np.indices(shape, np.int64, sparse=True)
    inputs = {name: Varying(axis, name) for name, axis in zip(axis_names(len(shape)), axes, strict=True)}
    try:
        formula = Formula(request.source, inputs, request.define, request.arch)
        shared = SharedAccesses(formula)
        accesses = shared.picked(pick)
        found = shared.index(accesses) if accesses else formula.number(pick)
    except MissingSymbols as missing:
        if wrong := [name for name in missing.names if re.fullmatch(r"row|col|x[0-7]", name)]:
            names = ", ".join(inputs)
            raise LayoutError(f"a {shape_text(shape)} tile has no {wrong[0]}; its axes are {names}") from None
        raise
    offsets = np.broadcast_to(found.value.numbers, shape)
    if not np.all(found.live):
        skipped = tuple(np.argwhere(~np.broadcast_to(found.live, shape))[0].tolist())
        raise LayoutError(f"an if gives element {skipped} no offset; give the shape that it lets through")
    if not accesses and _BYTES.search(request.source.code) and (step := np.gcd.reduce(offsets, None)) > 1:
        raise LayoutError(
            f"every offset is a multiple of {step}, so this seems to count bytes, and a memory counts "
            "elements; divide by the element's size, or if it does count elements, write smem[…] around it"
        )
    return Memory(
        offsets=offsets,
        dtype=element_type(formula.tokens, found.type) if found.type else None,
        formula=found.value.text,
        notes=formula.notes,
        spans=formula.spans,
        warnings=(sentence(found.doubt),) if found.doubt else (),
    )


def _shaped(memory: Memory, request: Request) -> Memory:
    """The memory in the shape that was asked for, which may join later axes as CuTe's pictures do."""
    own, wanted = memory.shape, request.shape
    if wanted is None or wanted == own:
        return memory
    if memory.cta_bases or wanted != (own[0], prod(own[1:])):
        repeats = len(own) == len(wanted) and memory.library == "CuTe" and not np.remainder(wanted, own).any()
        raise LayoutError(
            f"the text describes a {shape_text(own)} tile, not {shape_text(wanted)}; leave the shape out"
            + (", or repeat it with CuTe's tile_to_shape" if repeats else "")
        )
    form = memory.form and memory.form._replace(modes=(memory.form.modes[0], sum(memory.form.modes[1:], ())))
    absent = None if memory.absent is None else memory.absent.reshape(wanted, order="F")
    offsets = memory.offsets.reshape(wanted, order="F")
    return replace(memory, offsets=offsets, form=form, formula="", absent=absent)


class MemoryDocument(Document):
    """The memories of a text, as a Kernel lists them; without those that the document `beside` has."""

    kind = LayoutKind.SHARED
    notation = "memory"

    def __init__(self, request: Request, beside: Document | None = None) -> None:
        super().__init__(request)
        self._beside = beside

    @cached_property
    def _memories(self) -> Memories | None:
        return _open_memories(self.request._replace(shape=None), self._beside)

    @cached_property
    def _listed(self) -> list[Listed]:
        taken = {listed.name for listed in self._beside.listed()} if self._beside else ()
        with suppress(LayoutError), nesting_limit():
            every = self._memories.listed() if self._memories else ()
            return [listed for listed in every if listed.name not in taken]
        return []

    def listed(self) -> Sequence[Listed]:
        return self._listed

    def layout(self, pick: Pick) -> Layout:
        listed = self._listed[self.choose(pick)]
        raise WrongKind.memory(listed.name, listed.location)

    def facts(self, name: str) -> dict[str, Any]:
        assert self._memories is not None
        return {"shape": self._memories.read(name).shape}
