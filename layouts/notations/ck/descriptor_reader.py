"""Find and evaluate a tensor descriptor in CK's source, of CK Tile or of the older library."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

from ...core.errors import Kind, LayoutError
from ...core.evidence import AS_CK
from ...core.kernel import Listed, Pick
from ...core.memory import Memory
from ...core.wording import plural
from ...evaluation.frames import Argument
from ...evaluation.objects import Builtin, Use
from ...evaluation.program import Program
from ...evaluation.standard import constant
from ...evaluation.values import Value, gather, gather_each, settled
from ..document import Document, Memories, Request
from . import descriptors
from .catalogue import Catalogue
from .descriptors import Descriptor, Lengths, Link, Transform
from .document import CkDocument
from .lds_layouts import ck_banks
from .library import DEFAULT_ARCH, CkLibrary
from .sequences import Tup, as_index
from .sites import Site, Sites

T = TypeVar("T")
_NAIVE = "make_naive_tensor_descriptor"
_MOST_LENGTHS = 64
_MERGES = ("", "_v1_carry_check", "_v2_magic_division", "_v3_division_mod", "_v4_no_carry")


def _entries(argument: Argument, kind: type[T], ask: Kind, wanted: str) -> list[T]:
    """The entries of a make_tuple(...) or a sequence."""
    items = settled(partial(argument.of, Tup, "tuple", f"a tuple of {wanted}s")).items
    return gather(partial(argument.holding(item).of, kind, ask, f"a tuple of {wanted}s") for item in items)


def _lengths(argument: Argument) -> Lengths:
    lengths = _entries(argument, int, "number", "number")
    if len(lengths) > _MOST_LENGTHS:
        raise argument.node.error(f"this has more than the limit of {_MOST_LENGTHS} numbers")
    return tuple(as_index(argument.holding(length)) for length in lengths)


def _maker(make: Callable[..., Value], kinds: str, optional: int = 0) -> Builtin:
    """`kinds` has t for each tuple argument and n for each number. Optional ones never change an offset."""

    def run(use: Use) -> Value:
        given = use.take(len(kinds), most=len(kinds) + optional)
        readers = (_lengths if kind == "t" else as_index for kind in kinds)
        return make(*gather(map(partial, readers, given)))

    return Builtin(run)


def _packed(lengths: Lengths, start: int = 0) -> Descriptor:
    return Descriptor.naive(lengths, descriptors.packed_strides(lengths), start)


def _aligned(lengths: Lengths, align: int) -> Descriptor:
    if align < 1 or not lengths:
        raise LayoutError("an aligned descriptor needs lengths, and an alignment of 1 or more")
    rounded = (*lengths[:-1], -(-lengths[-1] // align) * align)
    return Descriptor.naive(lengths, descriptors.packed_strides(rounded))


def _xor(use: Use) -> Value:
    """The older library's make_xor_transform takes no modulo; it is known by the nearest `Sequence<`."""
    tokens = use.node.tokens
    places = tokens.positions(("Sequence", "sequence"))
    nearest = min(bisect_left(places, use.node.span.start), len(places) - 1)
    older = bool(places) and tokens[places[nearest]] == "Sequence"
    if older:
        use.evaluator.note("This is the older CK library, whose make_xor_transform takes no modulo.")
    return _maker(partial(descriptors.xor, modulo=not older), "t").run(use)


def _descriptor(argument: Argument) -> Descriptor:
    return settled(partial(argument.of, Descriptor, "type", "a tensor descriptor"))


def _dimensions(argument: Argument) -> list[Lengths]:
    return [_lengths(argument.holding(row)) for row in _entries(argument, Tup, "sequence", "sequence")]


def _transformed(use: Use) -> Value:
    old, transforms, lower, upper = use.take(4)
    descriptor, *columns = gather_each(
        partial(_descriptor, old),
        partial(_entries, transforms, Transform, "type", "transform"),
        partial(_dimensions, lower),
        partial(_dimensions, upper),
    )
    if len({len(column) for column in columns}) > 1:
        found, lows, ups = map(len, columns)
        counts = f"{plural(found, 'transform')}, but {lows} old and {ups} new sequences"
        raise use.node.error(f"this call has {counts}; each transform needs one of each")
    return descriptor.transformed(list(map(Link, *columns)))


MAKERS: dict[str, Value] = {
    _NAIVE: _maker(Descriptor.naive, "tt", 2),
    f"{_NAIVE}_with_offset": _maker(Descriptor.naive, "ttn", 2),
    f"{_NAIVE}_packed": _maker(_packed, "t", 1),
    f"{_NAIVE}_packed_with_offset": _maker(_packed, "tn", 1),
    f"{_NAIVE}_aligned": _maker(_aligned, "tn"),
    "transform_tensor_descriptor": Builtin(_transformed),
}
_TRANSFORMS: dict[str, Value] = {
    "pass_through_transform": _maker(descriptors.shifted, "n"),
    "pad_transform": _maker(descriptors.pad, "nnn", 1),
    "left_pad_transform": _maker(lambda length, left: descriptors.pad(length, left, 0), "nn", 1),
    "right_pad_transform": _maker(lambda length, right: descriptors.pad(length, 0, right), "nn", 1),
    "offset_transform": _maker(descriptors.shifted, "nn"),
    "slice_transform": _maker(lambda _, begin, end: descriptors.shifted(end - begin, begin), "nnn"),
    "embed_transform": _maker(descriptors.embed, "tt"),
    "unmerge_transform": _maker(descriptors.unmerge, "t", 1),
    **{f"merge_transform{version}": _maker(descriptors.merge, "t") for version in _MERGES},
    "xor_transform": Builtin(_xor),
    "xor_with_modulo_transform": _maker(descriptors.xor, "t"),
    "modulo_transform": _maker(descriptors.modulo, "nn"),
    "freeze_transform": _maker(descriptors.freeze, "n"),
    "insert_transform": _maker(lambda length: descriptors.replicate((length,)), "n"),
    "replicate_transform": _maker(descriptors.replicate, "t"),
}
_NAMES: dict[str, Value] = {
    **MAKERS,
    **{f"make_{name}": transform for name, transform in _TRANSFORMS.items()},
    "make_tensor_view": Builtin(lambda use: _descriptor(use.take(2)[1])),
    "get_n_words_per_128b": constant(4),
}


class _Library(CkLibrary):
    def name(self, word: str) -> Value | None:
        if word == "get_n_lds_banks":
            return constant(ck_banks(self.arch))
        return _NAMES.get(word) or super().name(word)


class _Sites(Sites):
    """The functions and variables whose value is a descriptor."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._makers = set(MAKERS)

    @cached_property
    def written(self) -> list[Site]:
        return []


class _Descriptors(CkDocument):
    library_type = _Library
    sites_type = _Sites


def open_memories(request: Request, beside: Document | None = None) -> Memories:
    """`beside` may be the same text's layouts, whose tokens and statements then serve these too."""
    document = _Descriptors(request, beside.catalogue.main if isinstance(beside, CkDocument) else None)
    return Memories(partial(_listed, document.catalogue), partial(_memory, document))


def _listed(catalogue: Catalogue) -> list[Listed]:
    """Each descriptor, with those that nothing builds on last."""
    choices = sorted(catalogue.choices, key=lambda choice: choice.site in catalogue.main.sites.final)
    return [Listed(choice.name, choice.location) for choice in choices]


def _memory(document: CkDocument, pick: Pick) -> Memory:
    if not document.catalogue.main.sites.built:
        raise LayoutError(f"found no descriptor; paste a call of {_NAIVE}, or the function that makes one")
    choice = document.catalogue.find(pick)
    with document.evaluating(choice) as picked:
        ev, descriptor = picked.evaluator, _descriptor(picked)
    name = choice.site.holders[-1].name if choice.site.holders else "a CK descriptor"
    memory = descriptor.memory(name=name, evidence=AS_CK)
    if memory.absent is not None:
        ev.warn(
            f"A pad transform adds {plural(int(memory.absent.sum()), 'element')} that CK calls invalid "
            "and never stores. They are shown at the offsets that CK calculates for them."
        )
    assumes = document.request.arch is None and bool(
        ev.tokens.positions(("get_n_lds_banks", "get_warp_size"))
    )
    if assumes:
        ev.note(f"No architecture was given, so this is for {DEFAULT_ARCH}, with 32 banks and 64 lanes.")
    return replace(
        memory,
        assumed_arch=DEFAULT_ARCH if assumes else None,
        warnings=tuple(ev.warnings),
        notes=tuple(ev.notes),
        spans=ev.spans,
    )
