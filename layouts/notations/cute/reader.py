"""Read CuTe text: list what it holds, and evaluate what is picked."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from ...core.errors import LayoutError, Location, pointing_at
from ...core.kernel import LayoutKind, Listed, Pick, WrongKind
from ...core.layout import Layout
from ...core.memory import Swizzle
from ...core.wording import either
from ...evaluation.defines import Define
from ...evaluation.frames import Argument
from ...evaluation.objects import Use
from ...evaluation.values import Group, if_known
from ...hardware.arch import find_arch
from ...syntax.source import Source, Text
from ..document import Document, Request
from ..script import Site, check_words
from ..unread import UnreadCode
from . import fly, mlir, operations, printed_tensors, printouts, tensor_lowering
from .library import CuteLibrary
from .lowering import CuteValue, check_has_banks, kind_of, lowered, names_shared_layout, target_of
from .shares import Dialect
from .sites import CuteScript, Sort
from .strided import Composed, Strided
from .tensor_arguments import SHARED_TENSOR, Unshaped, placed_by_name
from .tensors import SHARED, Tensor
from .terms import Term, as_nested, checked
from .tiled import ThreadSlice, TiledCopy, TiledMma

PAIR = "thread-value pair"

# What holds a layout, or asks about it, and leaves its offsets as they are.
_HARMLESS = re.compile(
    r"\w*print\w*|(?:make|allocate|get)_tensor|Tensor|(?:co)?size(?:_v)?|rank|static_assert|make_view"
    r"|get_(?:thread_)?slice|thr_slice|\w*partition\w*|make_fragment_[ABC]"
)
_THREADS = re.compile(r"(?i)thr|^t$")
_VALUES = re.compile(r"(?i)val|^v$")


class Evaluated(NamedTuple):
    thing: CuteValue
    name: str
    location: Location
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    unread: UnreadCode = UnreadCode()
    spans: tuple[Location, ...] = ()


class _Choice(NamedTuple):
    listed: Listed
    evaluate: Callable[[], Evaluated]
    final: bool  # It is a layout that no other is built from.
    sort: Sort = Sort.LAYOUT
    is_shown: bool = True  # Else it is not listed, and only its name picks it.
    site: Site | None = None


def _paired(threads: Argument, values: Argument) -> Term:
    use = Use(threads.node, threads.frame, threads.evaluator, ())
    with pointing_at(use.node.tokens.locate(use.node.span)):
        return operations.thread_value(use, threads, values)


def _thing(argument: Argument) -> CuteValue:
    value = argument.value()
    if isinstance(value, Unshaped):
        raise value.lacks
    if isinstance(value, ThreadSlice):
        return value.tiled
    items = value.items if isinstance(value, Group) else ()
    if len(items) == 2 and isinstance(items[1], Term):
        if items[1].tile and not isinstance(items[0], Term):  # What make_layout_tv returns.
            return items[1]
        if isinstance(items[0], Group) and (tile := if_known(partial(as_nested, argument.holding(items[0])))):
            return replace(checked(items[1]), tile=Strided.compact(tile).mode_sizes)  # As that is printed.
        if value.bare:
            return _paired(*map(argument.holding, items))
    thing: CuteValue = argument.of((Term, TiledMma, TiledCopy, Tensor), "type", "a CuTe layout")  # type: ignore[assignment]
    return checked(thing) if isinstance(thing, Term) else thing


def _no_offsets(noun: str, location: Location) -> WrongKind:
    problem = f"this is {noun}, which says what threads hold and gives no offsets"
    return WrongKind(problem, LayoutKind.OWNERSHIP, location)


class CuteDocument(Document):
    notation = "cute"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        check_words(request.source)
        self._evaluated: dict[int, Evaluated] = {}
        self._is_fly, is_mlir = (bool(sign.search(request.source.code)) for sign in (fly.SIGN, mlir.SIGN))
        arch = None if request.arch is None else find_arch(request.arch)
        text = Source.of("") if is_mlir else request.source
        source = self._source = text.rewritten(lambda _, text: printed_tensors.with_printed_tensors(text))
        self._printouts = printouts.printouts(source)
        parts, at = list[str](), 0
        for span in (printout.span for printout in self._printouts):
            parts += source.text[at : span.start], re.sub(r"[^\n]", " ", source.text[span.start : span.stop])
            at = span.stop
        rest = Source("".join(parts) + source.text[at:], source.files, source.notes)
        self.script = CuteScript(rest, self.defines, (fly.FlyLibrary if self._is_fly else CuteLibrary)(arch))
        self._module = mlir.Module(request.source, self.script, arch) if is_mlir else None

    @property
    def _dialect(self) -> Dialect:
        return Dialect.FLY if self._is_fly else Dialect.DSL if self.script.is_python else Dialect.CPP

    def _compiled(self, found: mlir.Found) -> Evaluated:
        with pointing_at(found.location):
            return Evaluated(found.evaluate(), found.name, found.location, tuple(self.request.source.notes))

    def _printout(self, printout: printouts.Printout, name: str) -> Evaluated:
        thing = printouts.evaluate(printout, self._source, self.script)
        return Evaluated(thing, name, printout.location, tuple(self._source.notes))

    def _site(self, site: Site) -> Evaluated:
        argument = self.script.evaluate(site)
        thing, ev = _thing(argument), argument.evaluator
        name = site.variable_name
        if isinstance(thing, Tensor):
            thing = placed_by_name(thing, name, ev)
        is_last = site in self.script.final and not isinstance(thing, Tensor)
        unread = UnreadCode.of(ev, site, _HARMLESS, is_last)
        is_swizzle = isinstance(thing, Term) and isinstance(thing.function, Swizzle)
        if site.inline and is_swizzle and not unread.doubt:
            unread = UnreadCode("what it swizzles is not understood")
        notes = (*self._source.notes, *ev.notes, *unread.notes)
        return Evaluated(
            thing, name, site.location, notes, (*ev.warnings, *unread.warnings), unread, ev.spans
        )

    def _pair(self, threads: Site, values: Site) -> Evaluated:
        first, second = self.script.evaluate(threads), self.script.evaluate(values)
        term, both = _paired(first, second), (first.evaluator, second.evaluator)
        made = term.made and term.made._replace(text=f"make_layout_tv({threads.name}, {values.name})")
        note = f"{threads.name} is read as the thread layout and {values.name} as the value layout."
        notes = dict.fromkeys((*self._source.notes, *(text for ev in both for text in ev.notes), note))
        warnings = dict.fromkeys(text for ev in both for text in ev.warnings)
        spans = dict.fromkeys(span for ev in both for span in ev.spans)
        return Evaluated(
            replace(term, made=made), PAIR, values.location, (*notes,), (*warnings,), spans=(*spans,)
        )

    @cached_property
    def _choices(self) -> list[_Choice]:
        if self._module:
            return [
                _Choice(
                    Listed(one.name, one.location),
                    partial(self._compiled, one),
                    one.sort is Sort.LAYOUT,
                    one.sort,
                )
                for one in self._module.found()
            ]
        script = self.script
        choices = list[_Choice]()
        final = [site for site in script.final if script.sort_of(site) is Sort.LAYOUT]
        # Where the code builds its own, a printout in a comment only shows what that printed once.
        is_echo = "make_tiled_" in self._source.code and not printouts.has_heading(self._source.code)
        for printout in self._printouts:
            alone = sum(other.kind == printout.kind for other in self._printouts) == 1
            name = printout.kind if alone else f"{printout.kind}@{printout.location.line}.{len(choices) + 1}"
            listed = Listed(name, printout.location)
            choices.append(
                _Choice(listed, partial(self._printout, printout, name), not is_echo, is_shown=not is_echo)
            )
        pair = [[site for site in final if role.search(site.name)] for role in (_THREADS, _VALUES)]
        paired = len(final) == 2 and [len(sites) for sites in pair] == [1, 1] and pair[0] != pair[1]
        last = {site.name for site in final if not paired}
        for site in sorted((*script.sites, *script.further), key=lambda site: site.span.start):
            listed, evaluate = site.listed, partial(self._site, site)
            choices.append(
                _Choice(
                    listed, evaluate, site.name in last, script.sort_of(site), script.is_shown(site), site
                )
            )
        if paired:
            listed = Listed(PAIR, final[1].location, derived=True)
            choices.append(_Choice(listed, partial(self._pair, pair[0][0], pair[1][0]), True))
        return choices

    @property
    def _final(self) -> list[str]:
        """The names of the layouts that no other is built from."""
        return [choice.listed.name for choice in self._choices if choice.final]

    def _named(self, sort: Sort) -> list[str]:
        return [choice.listed.name for choice in self._choices if choice.sort is sort]

    def listed(self) -> list[Listed]:
        return [choice.listed for choice in self._choices if choice.is_shown]

    def listed_memories(self) -> list[Listed]:
        """All that may be a memory, with the shared tensors last."""
        shown = [choice for choice in self._choices if choice.is_shown]
        return [
            choice.listed for sort in (Sort.LAYOUT, Sort.STORED) for choice in shown if choice.sort is sort
        ]

    def has(self, pick: str) -> bool:
        return super().has(pick) or any(pick == choice.listed.name for choice in self._choices)

    def nearest(self, pick: str | None) -> str | None:
        kept = super().nearest(pick)
        if kept in (None, pick):
            return kept
        return self._default(Sort.HELD) or next(iter(self._named(Sort.HELD)[:1] or self._final[-1:]), kept)

    def _default(self, wanted: Sort) -> str | None:
        """With no pick: the one partition or shared tensor that the others lead to, else the one layout."""
        tensors = [choice for choice in self._choices if choice.sort is wanted]
        used = {word for choice in tensors if choice.site for word in self.script.words_of(choice.site)}
        last = [choice.listed.name for choice in tensors if choice.listed.name not in used]
        is_plain = len(last) == 1 and self.request.operand is None
        if is_plain and (len(self._final) != 1 or if_known(partial(self.evaluate, last[0])) is not None):
            return last[0]
        return self._final[0] if len(self._final) == 1 else None

    def evaluate(self, pick: Pick, wanted: Sort = Sort.HELD) -> Evaluated:
        if not self._choices:
            raise LayoutError(
                "this looks like CuTe, but no layout was found in it. Write one as (4,8):(8,1), as "
                "Layout<Shape<_4,_8>, Stride<_8,_1>> or as cute.make_layout((4,8), stride=(8,1))"
            )
        names = [choice.listed.name for choice in self._choices]
        word = self._default(wanted) if pick is None else pick
        index = names.index(word if word in names else self.listed()[self.choose(word)].name)
        if index not in self._evaluated:
            self._evaluated = {index: self._choices[index].evaluate()}
        evaluated = self._evaluated[index]
        evaluated.unread.check(pick, evaluated.location, "paste what CuTe's print gives for the whole")
        if (
            pick is None
            and wanted is Sort.HELD
            and self._choices[index].sort is not wanted
            and self._named(wanted)
        ):
            note = f"For a partition, pick {either(self._named(wanted)[:8])}."
            return evaluated._replace(notes=(*evaluated.notes, note))
        return evaluated

    def term(self, pick: Pick) -> tuple[Term, Evaluated]:
        """A layout as a function, with the operation that made it."""
        evaluated = self.evaluate(pick, Sort.LAYOUT if self._final else Sort.STORED)
        thing = evaluated.thing
        if isinstance(thing, Tensor) and not thing.holding:
            return checked(replace(thing.term, space=thing.pointer.space)), evaluated
        if not isinstance(thing, Term):
            raise _no_offsets("a partition" if isinstance(thing, Tensor) else thing.noun, evaluated.location)
        return thing, evaluated

    def memory(self, pick: Pick) -> tuple[Term | Tensor, Evaluated]:
        """A layout or a tensor that is to stand for shared memory."""
        evaluated = self.evaluate(pick, Sort.STORED)
        thing = evaluated.thing
        if not isinstance(thing, Term | Tensor):
            raise _no_offsets(thing.noun, evaluated.location)
        with pointing_at(evaluated.location):
            check_has_banks(thing, evaluated.name)
        pointer = printed_tensors.SWIZZLED_POINTER.search(self._source.code)
        if pointer and isinstance(thing, Term) and isinstance(thing.function, Strided):
            why = "a pointer in this text has a swizzle, which is no part of it"
            if not evaluated.name:
                raise LayoutError(
                    f"{why}; paste what CuTe's print gives for the whole tensor", evaluated.location
                )
            evaluated = evaluated._replace(warnings=(*evaluated.warnings, *UnreadCode(why).warnings))
        return thing, evaluated

    def partitions(self) -> list[tuple[Listed, str]]:
        """Each partition that the text may access, with 'write' or 'read' as the text uses it."""
        held = (choice for choice in self._choices if choice.sort is Sort.HELD)
        found = ((one.listed, self.script.direction(one.site) if one.site else "read") for one in held)
        return [(listed, direction) for listed, direction in found if direction]

    def is_shared(self, pick: Pick) -> bool:
        thing = self.evaluate(pick).thing
        return isinstance(thing, Tensor) and thing.pointer.space == SHARED

    def operands(self, pick: Pick) -> Sequence[str]:
        thing = self.evaluate(pick).thing
        return () if isinstance(thing, Term | Tensor) else thing.operands

    def kind_of(self, name: str) -> LayoutKind:
        if name in self._named(Sort.HELD):
            return LayoutKind.OWNERSHIP
        is_shared = (
            SHARED_TENSOR.match(name) if name in self._named(Sort.STORED) else names_shared_layout(name)
        )
        return LayoutKind.SHARED if is_shared else LayoutKind.UNKNOWN

    def facts(self, name: str) -> dict[str, Any]:
        evaluated = self.evaluate(name)
        thing = evaluated.thing
        if isinstance(thing, Tensor):
            return self._tensor_facts(name, thing)
        if not isinstance(thing, Term):
            atom = {"instruction": thing.atom.instruction} if isinstance(thing, TiledMma) else {}
            in_lanes = isinstance(thing, TiledMma) and thing.atom.tmem
            return (
                super().facts(name) | {"kind": LayoutKind.TENSOR if in_lanes else LayoutKind.OWNERSHIP} | atom
            )
        kind, function = kind_of(thing, evaluated.name), thing.function
        if kind is LayoutKind.OWNERSHIP or (kind is LayoutKind.UNKNOWN and not self._is_part(name)):
            return super().facts(name) | {"kind": kind}
        on_bytes = isinstance(function, Composed) and function.pointer_bits and function.swizzle.bits
        if isinstance(function, Swizzle):
            return {"kind": kind} if self._is_part(name) else {"kind": kind, "needs": ("shape",)}
        return {"kind": kind, "unit": "bytes" if on_bytes else "elements", "shape": function.mode_sizes}

    def _is_part(self, name: str) -> bool:
        """Whether a layout only goes into a kernel's copies or tensors, and so covers no tile itself."""
        if "tv" in name.lower() or not (
            self._named(Sort.HELD) or self.script.mentions_any("make_tiled_copy")
        ):
            return False
        return name not in self._final or bool(self._named(Sort.HELD))

    def _tensor_facts(self, name: str, tensor: Tensor) -> dict[str, Any]:
        kind = tensor_lowering.kind_of(tensor)
        if tensor.lacks and kind is LayoutKind.UNKNOWN:
            raise tensor.lacks.missing()
        if kind in (LayoutKind.SHARED, LayoutKind.UNKNOWN):
            unit = "bytes" if tensor.pointer.swizzle and tensor.pointer.swizzle.bits else "elements"
            return {"kind": kind, "unit": unit, "shape": tensor.layout.mode_sizes}
        found = super().facts(name) | {"kind": kind}
        return found | {
            "instruction": found["instruction"] or (tensor.holding and tensor.holding.instruction) or ""
        }

    def _pick_of(self, tensor: str, used: Location | None) -> str:
        """Of the tensors that have one name, the last before a use. It is empty if none is listed."""
        named = [one.listed for one in self._choices if one.listed.name.partition("@")[0] == tensor]
        before = [one for one in named if used and one.location and one.location.line <= used.line]
        return next((one.name for one in reversed(before or named)), "")

    def layout(self, pick: Pick) -> Layout:
        thing, name, location, notes, warnings, _, spans = self.evaluate(pick)
        with pointing_at(location):
            target = target_of(self.request, self._dialect)
            layout = lowered(thing, self.request, target, notes, name=name, warnings=warnings, spans=spans)
        if layout.partition:
            tensor = self._pick_of(layout.partition.tensor, location)
            layout = replace(layout, partition=layout.partition._replace(tensor=tensor))
        is_summed = isinstance(thing, Tensor) and layout.has_digits  # It was built with no table.
        self.script.budget.spend(
            (layout.threads + layout.values if is_summed else layout.threads * layout.values) // 64
        )
        return layout


def open_cute(text: Text, define: Define | None = None) -> CuteDocument:
    return CuteDocument(Request.of(text, define=define))
