"""Index code in C: an expression, a few statements or a function, evaluated for all elements at once."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from keyword import iskeyword
from typing import NamedTuple

from ...core.errors import LayoutError, LimitError, Location, MissingSymbols
from ...core.wording import all_of, quoted
from ...evaluation import calls
from ...evaluation.defines import Define, Defines
from ...evaluation.evaluator import Evaluator
from ...evaluation.frames import Argument, Frame
from ...evaluation.preprocess import Preprocessor
from ...evaluation.scopes import frame_at
from ...evaluation.values import Unsupported, Value, settled
from ...evaluation.varying import Mask, Varying
from ...syntax.cpp.macros import Macro
from ...syntax.nodes import Name, Node
from ...syntax.source import COMMENT, Source
from ...syntax.statements import Assignment, Branch, Expression, Function, Return, Statement, Variable
from ...syntax.tokens import Span
from ..ck.library import CkLibrary
from .guards import narrow_to

_LONGEST = 100_000
MOST_LISTED = 6
SHARED = "__shared__"
_LOOK_BACK = 400  # In characters.
_TWO_WORDS = re.compile(r"\b(\w++)[ \t]++(?=(\w++))")
_JARGON = re.compile(r"\w++-major|\d++[A-Z]B?")
_HEAD = re.compile(r"#|(?:\} *)?else$|(?:\} *)?(?:else +)?(?:if|for|while) *\(")


def check_length(text: str) -> None:
    if len(text) > _LONGEST:
        raise LimitError(f"a formula or a list of addresses is limited to {_LONGEST:,} characters")


class _Library(CkLibrary):
    """C++ and CK's helpers. A formula knows no target's warp size, and needs to see what is `__shared__`."""

    def name(self, word: str) -> Value | None:
        return None if "warp" in word.lower() else super().name(word)

    def macro(self, name: str) -> Macro | bool | None:
        if name == "__align__":
            return Macro((), ("bytes",))
        return None if name == SHARED else super().macro(name)


class Offsets(NamedTuple):
    """What a formula gives."""

    value: Varying
    live: Mask  # The lanes or elements that get as far as it.
    type: Span | None = None  # If it is the index of a declared array: the type of that array's elements.
    doubt: str = ""  # Why another statement may be the one that is meant.


def whole_number(argument: Argument) -> Varying | int:
    value = argument.value()
    return value if isinstance(value, Varying) else argument.of(int, "number", "a whole number")


class Formula:
    """`inputs` are the arrays that the text may use. They win over its own declarations of them."""

    def __init__(
        self,
        source: Source,
        inputs: Mapping[str, Value],
        define: Define | None,
        arch: str | None = None,
        live: Mask = True,
    ) -> None:
        check_length(source.text)
        if inputs:
            _check_divisions(source)
        defines = Defines({name: value for name, value in (define or {}).items() if name not in inputs})
        self.ev = Evaluator(Preprocessor(source, defines, _Library(arch or "sm_90")).program(inputs))
        self.live = live
        self.tokens = self.ev.tokens

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self.ev.notes)

    @property
    def spans(self) -> tuple[Location, ...]:
        return self.ev.spans

    def constant(self, span: Span) -> Argument:
        """The expression in some of the text's tokens."""
        return self.ev.at(span, self.frame_at(span.start))

    def declarations(self, word: str) -> list[Variable]:
        """The variables, in any scope, whose declarations have a word."""
        return [found for found in self.ev.program.statements_with(word) if isinstance(found, Variable)]

    def number(self, pick: str | int | None = None) -> Offsets:
        """The value of the picked function or variable, or else of the last statement."""
        ev, statement = self.ev, self._picked(pick)
        self.check_settled(statement.span)
        ev.live = self.live
        with self.evaluating(statement.span):
            value = settled(partial(self._evaluate, statement))
        argument = Argument(Node(ev.tokens, statement.span), ev.root, ev, value)
        others = self._passed_over(statement)[:MOST_LISTED] if pick is None else []
        doubt = f"only the last statement was read, without {all_of(others)}" if others else ""
        return Offsets(Varying.of(settled(partial(whole_number, argument))), ev.live, doubt=doubt)

    @contextmanager
    def evaluating(self, span: Span) -> Iterator[None]:
        try:
            yield
        except (Unsupported, ArithmeticError) as error:
            raise self.tokens.error(f"this cannot be evaluated: {error}", span) from None

    def frame_at(self, position: int) -> Frame:
        return frame_at(self.ev.outline, self.ev.root, position)

    def check_settled(self, span: Span) -> None:
        """Ask for what decides an #if around some tokens."""
        if doubts := self.tokens.doubts_in(span):
            raise MissingSymbols(doubts)

    def _picked(self, pick: str | int | None) -> Statement:
        tokens, statements = self.tokens, self.ev.root.block.statements
        if not statements:
            raise LayoutError("there is no formula here")
        named = {s.name: s for s in statements if isinstance(s, Function | Variable)}
        at_line = (s for s in statements if str(tokens.line(s.span)) == str(pick))
        if pick is not None and (found := named.get(str(pick)) or next(at_line, None)):
            return found
        if pick is not None and named:
            raise LayoutError(
                f"nothing here is called {quoted(pick)}; pick one of {', '.join([*named][:12])}"
            )
        last = ([s for s in statements if isinstance(s, Return)] or statements)[-1]
        called = set(tokens.within(last.span))
        for name, statement in reversed(named.items()):
            if name in called:
                called.update(tokens.within(statement.span))
        others = [name for name, s in named.items() if isinstance(s, Function) and name not in called]
        if others and isinstance(last, Function):
            listed = ", ".join([*others[:12], last.name])
            raise LayoutError(f"the text holds several functions; pick one of {listed}")
        return last

    def _evaluate(self, statement: Statement) -> Value:
        ev = self.ev
        if isinstance(statement, Function):
            return calls.unbound(ev, statement, ev.root)
        if isinstance(statement, Return | Branch):
            return calls.result(ev, ev.root)
        narrow_to(ev, ev.root, statement.span.start)
        if isinstance(statement, Variable):
            name = statement.name
        elif isinstance(statement, Assignment) and len(statement.target) == 1:
            name = ev.tokens[statement.target.start]
        else:
            return ev.at(statement.span, ev.root).value()
        return ev.value(Name(ev.tokens, Span(len(ev.tokens), len(ev.tokens)), name), ev.root)

    def _passed_over(self, last: Statement) -> list[str]:
        """The other statements that could be the formula: they use the inputs, and nothing uses them."""
        tokens, found, varying = self.tokens, [], set(self.ev.program.inputs)
        for statement in self.ev.root.block.statements:
            if varying.isdisjoint(tokens.within(statement.span)) or statement is last:
                continue
            if isinstance(statement, Variable):
                varying.add(statement.name)
                unused = len(tokens.places[statement.name]) == 1
            else:
                unused = type(statement) is Expression and tokens[statement.span.start] != "assert"
            if unused:
                found.append(quoted(tokens.as_written(statement.span)))
        return found


def _check_divisions(source: Source) -> None:
    """Refuse a comment in the middle of an expression, unless it is prose: it may be Python's `//`."""
    text = source.text
    for comment in COMMENT.finditer(text):
        before = text[max(comment.start() - _LOOK_BACK, 0) : comment.start()]
        is_in_brackets = before.count("(") > before.count(")") or before.count("[") > before.count("]")
        line = (before.rstrip() if is_in_brackets else before).rpartition("\n")[2].strip()
        if not comment[0].startswith("//") or not re.match(r"[\w)\]]", line[-1:]):
            continue
        ends_head = not is_in_brackets and (_HEAD.match(line) or text[comment.end() :].lstrip()[:1] == "{")
        if not ends_head and _may_be_divisor(comment[0][2:]):
            raise LayoutError(
                "in C, // starts a comment; for a division write /, and before a comment end the "
                "statement with ;",
                source.locate(*comment.span()),
            )


def _may_be_divisor(comment: str) -> bool:
    rest = re.split(r"#|;|//|/\*", comment, maxsplit=1)[0].strip()
    is_prose = any(not any(map(iskeyword, pair)) for pair in _TWO_WORDS.findall(rest))
    return bool(re.match(r"[-+~]* *[\w(]", rest)) and not is_prose and not _JARGON.fullmatch(rest)
