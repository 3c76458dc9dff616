"""Instantiations of SM100TensorAccumulatorTS in Mojo source.

The source's names and the struct's parameters are apart, though both often have a BN. A definition of BN
is for the source's name if there is one, and else for the parameter; struct.BN is always the parameter.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...core.errors import LayoutError, Location, MissingSymbols, pointing_at
from ...core.kernel import LayoutKind, Listed, Pick
from ...core.layout import Layout
from ...core.limits import at_most
from ...core.names import note_text
from ...evaluation.defines import Define
from ...evaluation.frames import Argument, Evaluation, Frame
from ...evaluation.scopes import frame_at
from ...evaluation.values import Unknown, Unnamed, Value, gather
from ...hardware.tmem.geometry import ARCH, tmem_target
from ...syntax.mojo import MojoOutline
from ...syntax.nodes import Call, Expand, Keyword
from ...syntax.source import Text
from ...syntax.statements import Variable
from ...syntax.tokens import Span
from ..document import Document, Request
from ..script import check_words
from ..tmem.document import on_target
from .accumulator import Accumulator, accumulator_ts
from .library import MojoEvaluator
from .parameters import NAMES, RENAMED, REQUIRED, STRUCT, need

PARAMETER = "struct."  # Before a defined name that is meant for the struct's parameter.
_MOST_INSTANTIATIONS = 64


class Instantiation(NamedTuple):
    name: str
    location: Location
    span: Span  # From the struct's name to its closing bracket.


class MojoDocument(Document):
    notation = "mojo"
    kind = LayoutKind.TENSOR

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        check_words(request.source)
        self._outline = MojoOutline(request.source)
        self._tokens = self._outline.tokens
        if request.define:
            note_text(" ".join([*self._tokens.places, PARAMETER, *NAMES]))
        self._uses = self._instantiations()

    def listed(self) -> Sequence[Listed]:
        return [Listed(use.name, use.location) for use in self._uses]

    def operands(self, pick: Pick) -> Sequence[str]:
        """A comes first if the text goes on to the struct's type of A."""
        end = self._uses[self.choose(pick)].span.stop
        return ("A", "C") if self._tokens.words[end : end + 2] == [".", "a_t"] else ("C", "A")

    def parameters(self, pick: Pick) -> dict[str, int | str]:
        return self._evaluate(pick)[0]

    def accumulator(self, pick: Pick) -> Accumulator:
        with pointing_at(self._uses[self.choose(pick)].location):
            return accumulator_ts(**self.parameters(pick))

    def layout(self, pick: Pick) -> Layout:
        arch = tmem_target(self.request.arch or ARCH)
        layout = self.accumulator(pick).layout(self.request.operand or self.operands(pick)[0])
        return on_target(replace(layout, arch=arch, spans=self._evaluate(pick)[1]), self.request)

    def _instantiations(self) -> list[Instantiation]:
        tokens = self._tokens
        named = tokens.positions(word for word in tokens.places if word.lower() == STRUCT.lower())
        opened = (at for at in named if tokens[at + 1] == "[" and tokens[at - 1] != "struct")
        starts = at_most(_MOST_INSTANTIATIONS, opened, "instantiations")
        if not starts:
            raise LayoutError(f"there is no instantiation here, such as {STRUCT}[DType.bfloat16, ...]")
        uses: list[Instantiation] = []
        for at in starts:
            location = tokens.source.locate(tokens.offsets[at], tokens.offsets[at + 1])
            name = self._name_at(at)
            if any(other.name == name for other in uses):
                name += f"#{len(uses) + 1}"
            uses.append(Instantiation(name, location, Span(at, tokens.after(at + 1))))
        return uses

    def _name_at(self, position: int) -> str:
        """The alias or variable in whose declaration a token stands."""
        block = frame_at(self._outline, Frame(None, self._outline.top), position).block
        statement = block.at(position)
        return statement.name if isinstance(statement, Variable) else STRUCT

    def _arguments(self, ev: Evaluation, use: Instantiation) -> dict[str, Argument]:
        if use.span.stop > len(self._tokens) or self._tokens[use.span.stop - 1] != "]":
            raise LayoutError("a bracket is not closed")
        call = ev.at(use.span, ev.home)
        if not isinstance(call.node, Call) or any(isinstance(node, Expand) for node in call.node.arguments):
            raise LayoutError("cannot read these parameters; give values in order, then NAME=VALUE pairs")
        if len(call.node.arguments) > len(NAMES):
            raise LayoutError(f"{STRUCT} has {len(NAMES)} parameters, not {len(call.node.arguments)}")
        arguments = {}
        for name, node in zip(NAMES, call.node.arguments, strict=False):
            if isinstance(node, Keyword):
                name, node = RENAMED.get(node.name, node.name), node.value
            if name in arguments:
                raise LayoutError(f"{name} is given twice")
            arguments[name] = call.sibling(node)
        if missing := [name for name in REQUIRED if name not in arguments]:
            other = " (the later struct of this name, which has no BM and BN, is not covered)"
            raise LayoutError(f"this gives no {', '.join(missing)}{other if missing[1:] else ''}")
        return arguments

    def _evaluate(self, pick: Pick) -> tuple[dict[str, int | str], tuple[Location, ...]]:
        """The parameters, and the expressions that they were computed from."""
        use, ev = self._uses[self.choose(pick)], MojoEvaluator(self._outline, self.defines)
        ev.home = frame_at(self._outline, ev.root, use.span.start)
        arguments = self._arguments(ev, use)
        names = [*arguments, *(name for name in NAMES if self._key(name) in self.defines)]
        values = gather(partial(self._value, ev, name, arguments) for name in names)
        plain = (value if isinstance(value, int) else str(value) for value in values)
        return dict(zip(names, plain, strict=True)), ev.spans

    def _value(self, ev: Evaluation, parameter: str, arguments: dict[str, Argument]) -> Value:
        """What has no name in the source, such as the result of a call, is asked for as the parameter."""
        key = self._key(parameter)
        if key in self.defines:
            return ev.given(key)
        try:
            value = arguments[parameter].value()
        except MissingSymbols as missing:
            needs = (need(key, parameter) if isinstance(one, Unnamed) else one for one in missing.needs)
            raise MissingSymbols(needs) from None
        if isinstance(value, Unknown):
            raise MissingSymbols([need(value.name if value.named else key, parameter)])
        return value

    def _key(self, parameter: str) -> str:
        """The name by which a definition gives a parameter its value."""
        spellings = [parameter, *(later for later, name in RENAMED.items() if name == parameter)]
        keys = [PARAMETER + name for name in spellings]
        free = [name for name in spellings if not self._is_source_name(name)]
        usual = parameter if parameter in free else keys[0]
        return next((key for key in (*keys, *free) if key in self.defines), usual)

    def _is_source_name(self, name: str) -> bool:
        """Whether the text has it, other than as a keyword (BN=) or as a member of something (config.BN)."""
        tokens = self._tokens
        return name in self._outline.aliases or any(
            tokens[at + 1] != "=" and (tokens[at - 1] != "." or tokens[at - 2] == "Self")
            for at in tokens.places.get(name, ())
        )


def read_accumulator(text: Text, define: Define | None = None) -> Accumulator:
    """The only instantiation of a text."""
    document = MojoDocument(Request.of(text, define=define))
    if others := document.listed()[1:]:
        raise LayoutError(f"the text has {len(others) + 1} instantiations; keep one", others[0].location)
    return document.accumulator(None)
