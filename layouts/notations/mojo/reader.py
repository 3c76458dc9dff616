"""The layouts, swizzles and distributed tensors of a Mojo text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ...core.errors import LayoutError, pointing_at
from ...core.evidence import Level
from ...core.kernel import LayoutKind, Listed, Pick, WrongKind
from ...core.layout import Layout
from ...core.limits import at_most
from ...core.memory import Memory, Swizzle, packed
from ...evaluation.frames import Argument
from ...evaluation.program import Budget
from ...evaluation.scopes import frame_at
from ...evaluation.values import Unsupported
from ...syntax.mojo import MojoOutline
from ...syntax.source import Source
from ...syntax.tokens import Span, is_name
from ..document import Document, Memories, Request
from ..script import MOST_SITES, check_words, distinct_names
from ..warps import target_facts
from .detection import PRINTED_LAYOUT, PRINTED_SWIZZLE, has_accumulator, is_printed
from .document import MojoDocument
from .layouts import MAKERS, TensorType
from .library import MojoEvaluator
from .tensors import METHODS, Distributed, Stored

AS_MOJO = f"{Level.VENDOR} (Mojo)"
_KINDS = "a layout, a swizzle or a tensor"


class Site(NamedTuple):
    listed: Listed
    span: Span
    variable: str = ""


def _as_code(source: Source) -> Source:
    """A print as the call that makes it."""
    if PRINTED_SWIZZLE.fullmatch(source.code):
        return source.rewritten(lambda _, text: re.sub(r"\(", "Swizzle(", text, count=1))
    if is_printed(source.code):
        return source.rewritten(lambda _, text: PRINTED_LAYOUT.sub(r"Layout(\1,\2)", source.code))
    return source


class LayoutsDocument(Document):
    notation = "mojo layouts"
    kind = LayoutKind.UNKNOWN

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        check_words(request.source)
        self._outline = MojoOutline(_as_code(request.source), followed={*MAKERS, *METHODS})
        self._tokens = self._outline.tokens
        self._budget = Budget()

    def listed(self) -> Sequence[Listed]:
        return [site.listed for site in self._sites]

    def _is_layout(self, span: Span, known: set[str]) -> bool:
        """Whether an expression is a name with calls and members, which makes or passes on a layout."""
        tokens, at, words = self._tokens, span.start, list[str]()
        while at < span.stop:
            if is_name(tokens[at]) and (at == span.start or tokens[at - 1] == "."):
                words.append(tokens[at])
            elif tokens[at] not in ("(", "[", ".") or at == span.start:
                return False
            at = tokens.after(at)
        if words[1:]:
            return words[-1] in METHODS or words[-1] in MAKERS
        return bool(words) and (words[0] in MAKERS if span[1:] else words[0] in known)

    def _distributed_in(self, span: Span) -> Iterator[Span]:
        """Each `tensor.distribute[...](id)` within a longer statement."""
        tokens = self._tokens
        openers = {tokens.after(at) - 1: at for at in span if tokens[at] in ("(", "[")}
        for at in tokens.places_in("distribute", span):
            start = at
            while tokens[start - 1] == "." and start - 2 in span:
                start -= 2
                while start in openers:
                    start = openers[start] - 1
            if start < at and start in span and tokens[at + 1] == "[":
                yield Span(start, min(tokens.after(tokens.after(at + 1)), span.stop))

    def _found(self) -> Iterator[tuple[str, Span]]:
        known = set[str]()
        for name, value in self._outline.values:
            if self._is_layout(value, known):
                known.add(name)
                yield name, value
            elif self._tokens.places_in("distribute", value):
                yield from (("", inner) for inner in self._distributed_in(value))

    @cached_property
    def _sites(self) -> list[Site]:
        sites = []
        for variable, span in at_most(MOST_SITES, self._found(), "layouts"):
            location = self._tokens.locate(span)
            assert location is not None
            sites.append(Site(Listed(variable, location), span, variable))
        names = distinct_names([site.listed for site in sites])
        return [
            site._replace(listed=site.listed._replace(name=name))
            for site, name in zip(sites, names, strict=True)
        ]

    def _distributes(self, site: Site) -> bool:
        return bool(self._tokens.places_in("distribute", site.span))

    def _site(self, pick: Pick, distributed: bool) -> Site:
        """Without a pick: the one of the kind that is wanted, on which no other of that kind builds."""
        if not self._sites:
            raise LayoutError(
                "this looks like Mojo, but no layout is made in it; write one as Layout.row_major(4, 8)"
            )
        alike = [site for site in self._sites if self._distributes(site) == distributed] or self._sites
        used = {word for site in alike for word in self._tokens.within(site.span)}
        final = [site for site in alike if site.variable not in used]
        return final[0] if pick is None and len(final) == 1 else self._sites[self.choose(pick)]

    def nearest(self, pick: str | None) -> str | None:
        first = next((site.listed.name for site in self._sites if self._distributes(site)), None)
        return first if first and self._sites[1:] and not (pick and self.has(pick)) else super().nearest(pick)

    def _evaluate(self, site: Site) -> Argument:
        ev = MojoEvaluator(self._outline, self.defines)
        ev.home = frame_at(self._outline, ev.root, site.span.start)
        try:
            argument = ev.at(site.span, ev.home)
            if isinstance(tensor_type := argument.value(), TensorType):
                argument = argument.holding(tensor_type.tensor)
            argument.of((Stored, Distributed), "encoding", _KINDS)
        except Unsupported as error:
            raise self._tokens.error(f"this cannot be evaluated: {error}", site.span) from None
        finally:
            self._budget.spend(20 + ev.steps)
        return argument

    def _facts(self, site: Site, argument: Argument) -> dict[str, Any]:
        ev = argument.evaluator
        notes = (*self.request.source.notes, *ev.notes)
        return {
            "name": site.variable,
            "evidence": AS_MOJO,
            "notes": notes,
            "spans": ev.spans,
            "dtype": argument.value().dtype,
        }

    def layout(self, pick: Pick) -> Layout:
        site = self._site(pick, distributed=True)
        argument = self._evaluate(site)
        if not isinstance(value := argument.value(), Distributed):
            raise WrongKind.memory(site.variable or "this", site.listed.location)
        dims = tuple(f"dim{axis}" for axis in range(len(value.shape)))
        return Layout.from_table(
            value.coords,
            shape=value.shape,
            dims=dims,
            **target_facts(self.request),
            **self._facts(site, argument),
        )

    def memory(self, pick: Pick) -> Memory:
        site = self._site(pick, distributed=False)
        argument = self._evaluate(site)
        if not isinstance(value := argument.value(), Stored):
            raise WrongKind.ownership(site.variable or "this", site.listed.location)
        with pointing_at(site.listed.location):
            if isinstance(function := value.function, Swizzle):
                form = packed(self.request.need_shape(str(function)))._replace(swizzles=(function,))
            else:
                form = value.form()
            return Memory.of(form, **self._facts(site, argument))

    def kind_of(self, name: str) -> LayoutKind:
        return LayoutKind.OWNERSHIP if self._distributes(self._sites[self.choose(name)]) else self.kind

    def facts(self, name: str) -> dict[str, Any]:
        value = self._evaluate(self._sites[self.choose(name)]).value()
        if isinstance(value, Distributed):
            return {"shape": value.shape, "kind": LayoutKind.OWNERSHIP}
        if isinstance(value.function, Swizzle):
            return {"kind": LayoutKind.SHARED}
        return {"shape": value.shape}


def open_mojo(request: Request) -> Document:
    return MojoDocument(request) if has_accumulator(request.source) else LayoutsDocument(request)


def open_memories(request: Request) -> Memories:
    document = LayoutsDocument(request)
    return Memories(document.listed, document.memory)
