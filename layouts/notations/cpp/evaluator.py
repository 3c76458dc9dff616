"""Evaluate expressions lazily: only what a value depends on is ever looked at."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ...core import limits
from ...core.dtypes import DTYPES, DType
from ...core.errors import Kind, LayoutError, MissingSymbols, Need
from ...core.limits import too_deep
from ...core.wording import quoted
from . import calls, comparison, members, operators
from .changes import entry_may_change, may_change
from .naming import Naming
from .outline import SPECIFIERS
from .parser import INTEGER_WORDS, Parser
from .program import Program
from .scopes import Found, Frame, at_top
from .statements import Function, Parameter, Record, Variable
from .syntax import Binary, Call, Conditional, Expand, Index, Lambda, Literal, Name, Node, Unary, leaves_of
from .tokens import Span, Tokens, is_name
from .values import (
    Argument,
    Builtin,
    Closure,
    Instance,
    Object,
    Pack,
    Tag,
    Unknown,
    Unnamed,
    Unsupported,
    Value,
    if_known,
)

_BUSY = object()
_VECTOR = re.compile(r"\(\s*+\(\s*+_*(ext_vector_type|vector_size)")


class _Circular(LayoutError):
    pass


class Evaluator:
    """One evaluation of a program. It holds every result, so it serves one pick."""

    parser_type = Parser
    blocks_are_scopes = True  # What a branch or a loop declares ends with it.

    def __init__(self, program: Program) -> None:
        self.program = program
        self.tokens = program.tokens
        self.outline = program.outline
        self.defines = program.defines
        self.library = program.library
        self.root = self.home = Frame(None, program.top)  # `home` is the innermost frame of the pick.
        self.naming = Naming(self)
        self.warnings: dict[str, None] = {}
        self.notes: dict[str, None] = {}
        self.guessing = 0  # How many unknown conditions lie around the current expression.
        self.checking: set[Record] = set()  # The structs whose assertions are being checked.
        self.steps = 0
        self._depth = 0
        self._given: dict[str, Value] = {}

    def warn(self, text: str) -> None:
        self.warnings[text] = None

    def note(self, text: str) -> None:
        self.notes[text] = None

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > limits.STEPS:
            raise limits.too_long()

    def deeper(self, step: Callable[[], Value], span: Span) -> Value:
        """Run a step that follows a declaration or a call, within the limit on nesting."""
        if self._depth >= limits.NESTING:
            raise too_deep(self.tokens.locate(span))
        self._depth += 1
        try:
            return step()
        finally:
            self._depth -= 1

    def parser(self, span: Span, frame: Frame, tokens: Tokens | None = None) -> Parser:
        def is_template(word: str, position: int) -> bool | None:
            found = self.lookup(word, position if tokens is None else len(self.tokens), frame, bases=False)
            if found is None:
                return True if isinstance(self.library.name(word), Builtin) else None
            first = found.declarations[0]
            if isinstance(first, Parameter):
                return self.tokens[first.span.start] == "template"
            return any(declaration.template is not None for declaration in found.declarations)

        return self.parser_type(self.tokens if tokens is None else tokens, span, is_template)

    def at(self, span: Span, frame: Frame) -> Argument:
        """The expression in a span of the program."""
        where = (span.start, span.stop)
        if where not in self.program.parsed:
            self.spend(len(span) // 8)
            self.program.parsed[where] = self.parser(span, frame).whole()
        return Argument(self.program.parsed[where], frame, self)

    def apart(self, tokens: Tokens, frame: Frame | None = None) -> Argument:
        """An expression from outside the program, which may use its names."""
        frame = frame or self.root
        return Argument(self.parser(Span(len(tokens)), frame, tokens).whole(), frame, self)

    def arguments(self, nodes: Sequence[Node], frame: Frame) -> tuple[Argument, ...]:
        found: list[Argument] = []
        self.steps += len(nodes) // 2
        for node in nodes:
            if isinstance(node, Literal):
                found.append(Argument(node, frame, self, node.value))
            elif not isinstance(node, Expand):
                found.append(Argument(node, frame, self))
            elif isinstance(pack := self.value(node.pattern, frame), Pack):
                self.spend(len(pack.items))
                found += pack.items
            else:
                raise Unsupported("it expands a parameter pack")
        return tuple(found)

    def value(self, node: Node, frame: Frame) -> Value:
        self.spend()
        try:
            match node:
                case Name():
                    return members.name(self, node, frame)
                case Literal():
                    return node.value
                case Call():
                    return calls.call(self, node, frame)
                case Binary(operator="==" | "!="):
                    left, right = self.arguments((node.left, node.right), frame)
                    return comparison.equal(left, right) == (node.operator == "==")
                case Binary() | Unary() | Conditional() | Index():
                    return operators.apply(self, node, frame)
                case Lambda():
                    return Closure(node, frame)
            raise Unsupported("it is not a constant expression that tilescope evaluates")
        except ArithmeticError as error:
            raise self.explained(error, node, frame) from None
        except Unsupported as error:
            path = error.path or self.naming.in_place(node, frame)
            return self.unknown(node, path, named=False, why=str(error))

    def unknown(self, node: Node, path: str, named: bool, dependent: bool = False, why: str = "") -> Value:
        """What the user gave for something that the text does not define, or else an Unknown."""
        spellings = self.naming.spellings(str(node), path)
        for spelling in spellings:
            if spelling in self.defines:
                return self.given(spelling)
        return Unknown(spellings[0], path, named, dependent, why)

    def explained(self, error: ArithmeticError, node: Node, frame: Frame) -> LayoutError:
        inputs = node.arguments if isinstance(node, Call) else [node]
        leaves = [leaf for part in inputs for leaf in leaves_of(part) if leaf is not node]
        return node.error(f"{error} in {quoted(node)}{self.values_of(leaves, frame)}")

    def values_of(self, leaves: Iterable[Node], frame: Frame) -> str:
        """Such as ', where K0 = 0, M = 64'."""
        shown = {}
        for leaf in leaves:
            value = if_known(partial(self.value, leaf, frame))
            if not isinstance(value, Unknown | Builtin | None) and self.naming.path(value) != str(leaf):
                shown[str(leaf)] = self.naming.path(value)
        return ", where " + ", ".join(f"{name} = {value}" for name, value in shown.items()) if shown else ""

    def given(self, name: str) -> Value:
        """The value of one of the user's defines."""
        raw = self.defines.raw(name)
        if not isinstance(raw, str):
            return raw
        if self._given.get(name) is _BUSY:
            raise LayoutError(f"the value given for {name} depends on itself")
        if name not in self._given:
            self._given[name] = _BUSY
            try:
                self._given[name] = self.deeper(partial(self._read_given, name, raw), Span(0))
            except BaseException:
                del self._given[name]
                raise
        return self._given[name]

    def _read_given(self, name: str, text: str) -> Value:
        tokens = Tokens.of(text, f"the value of {name}")
        if re.fullmatch(r"[A-Za-z_]\w*+(::\w++)*+", text):
            found = self.lookup(tokens[0], len(self.tokens), self.root)
            if found and len(tokens) == 1:
                return members.declared(self, found, len(self.tokens), None)
            if not found and (text == name or text not in self.defines):
                word = tokens.words[-1]
                enum = self.library.name(tokens[len(tokens) - 3])  # As in WGAttrNumAccessEnum::Double.
                if isinstance(enum, Object) and (item := enum.member(word)) is not None:
                    return item
                return self.library.loosely(word) or Tag(word, known=False)
        return self.apart(tokens).value()

    def lookup(self, word: str, position: int, frame: Frame, bases: bool = True) -> Found | None:
        """The declarations that a plain name refers to at a token."""
        hidden = None  # What C++ would not find counts only if nothing else has the name.
        outer = frame
        while outer.parent:
            found = outer.declared(word, position)
            if isinstance(outer.owner, Record) and (later := outer.members(word, position)):
                # A struct's later members are visible only in the bodies of its functions.
                if found or any(isinstance(inner.owner, Function) for inner in frame.chain()):
                    return Found(later, outer)
                hidden = hidden or Found(later, outer)
            elif found:
                return Found(found, outer)
            if bases and isinstance(outer.owner, Record) and outer.owner.bases:
                inherited = members.inherited(self, outer, word)
                hides = inherited or members.inherits_from_library(self, outer, word)
                if hides and not members.has_dependent_base(self, outer):
                    return inherited
                hidden = hidden or inherited
            outer = outer.parent
        found = at_top(self.tokens, frame, word, position) if word in outer.block.names else []
        return Found(found, outer) if found else hidden

    def variable(self, variable: Variable, frame: Frame) -> Value:
        """A variable's, alias's or parameter's value, computed once for each frame."""
        if variable not in frame.values:
            frame.values[variable] = _BUSY
            try:
                frame.values[variable] = self.deeper(partial(self._variable, variable, frame), variable.span)
            except _Circular:
                del frame.values[variable]  # It may only have been reached while comparing names.
                raise
            except LayoutError as error:
                frame.values[variable] = error
            except BaseException:
                del frame.values[variable]
                raise
        value = frame.values[variable]
        if value is _BUSY:
            raise _Circular(
                f"{variable.name} is defined in terms of itself", self.tokens.locate(variable.span)
            )
        if isinstance(value, LayoutError):
            raise value.with_traceback(None)
        return value

    def _variable(self, variable: Variable, frame: Frame) -> Value:
        if isinstance(variable, Parameter) and variable.name in frame.bound:
            return self.initial(variable, frame)  # The caller's to choose, not the user's.
        name = self.naming.of_variable(variable, frame)
        for spelling in (self.naming.long_name(variable, frame), name) if self.defines else ():
            if spelling in self.defines:
                return self.converted(self.given(spelling), variable.type, frame)
        try:
            value = self.initial(variable, frame)
        except MissingSymbols as missing:
            unnamed = [need for need in missing.needs if isinstance(need, Unnamed)]
            if not unnamed:
                raise
            kind = self._kind(variable)
            raise MissingSymbols(
                [Need(name, kind, why=unnamed[0].why or f"it depends on {unnamed[0].name}")]
            ) from None
        except Unsupported as error:
            value = Unknown(name, self.naming.long_name(variable, frame), why=str(error))
            if not (variable.constant or frame.picked):  # A callee's working variable: ask for its result.
                return value._replace(named=False, why=f"it depends on {name}, which changes")
        if isinstance(value, Unknown) and not value.named:
            return value._replace(name=name, named=True, why=value.why or f"it is {value.name}")
        return value

    def _kind(self, variable: Variable) -> Kind:
        if not variable.type:
            return "type"
        return "flag" if self.tokens[variable.type.stop - 1] == "bool" else "number"

    def initial(self, variable: Variable, frame: Frame) -> Value:
        """The value that the text gives a variable."""
        if isinstance(variable, Parameter) and variable.name in frame.bound:
            bound = frame.bound[variable.name]
            if bound is None:
                raise Unsupported(f"tilescope does not deduce its parameter {variable.name}")
            value = bound.value()
        elif isinstance(variable, Parameter) and not (variable.value and frame.picked):
            return Unknown(variable.name, variable.name, named=False, dependent=True, why="it is a parameter")
        elif variable.value:
            value = self.at(variable.value, frame).value()
            if isinstance(variable, Parameter) and not isinstance(value, Unknown):
                self.note(f"{variable.name} takes its default, {self.tokens.spell(variable.value)}.")
        else:
            value = self.type_in(variable.type, frame)
            if value is None or isinstance(value, DType):
                raise Unsupported("the text gives it no value")
            return value
        if variable.part is not None:
            value = operators.item(value, variable.part)
        is_alias = not variable.type and variable.part is None
        if (
            isinstance(value, int | float | Unknown)
            and not is_alias
            and may_change(self.program, variable, frame)
        ):
            raise Unsupported("it is not a constant")
        if (
            hasattr(value, "items")
            and not variable.constant
            and entry_may_change(self.tokens, variable, frame)
        ):
            raise Unsupported("its entries change")
        if isinstance(value, DType) and _VECTOR.search(self._as_in_source(variable.span)):
            raise Unsupported("it is a vector type")
        return self.converted(value, variable.type, frame)

    def _as_in_source(self, statement: Span) -> str:
        """A statement's text up to its ';', with the attributes that the preprocessor drops."""
        offsets = self.tokens.offsets
        end = offsets[statement.stop] if statement.stop < len(offsets) else None
        return self.tokens.source.text[offsets[statement.start] : end]

    def type_in(self, span: Span, frame: Frame) -> Value | None:
        """The type among a declaration's specifiers; None if it is left to be deduced."""
        tokens = self.tokens
        kept = [index for index in span if tokens.words[index] not in SPECIFIERS]
        if not kept or tokens.words[kept[-1]] in ("auto", "typename", "class", "...", "*"):
            return None
        if len(kept) == 1 and (dtype := self._element_type(kept[0], frame)):
            return dtype
        # A name before the type's own is a macro that the text does not define.
        while (
            kept[1:] and tokens[kept[0]] not in INTEGER_WORDS and all(is_name(tokens[at]) for at in kept[:2])
        ):
            del kept[0]
        return self.at(Span(kept[0], kept[-1] + 1), frame).value()

    def _element_type(self, at: int, frame: Frame) -> DType | None:
        """The type that one word names. Nearly every constant has one, so it is not parsed."""
        word = self.tokens.words[at]
        if word in ("int", "bool", "float", "double"):  # Nothing can hide a keyword.
            return DTYPES[word]
        value = self.library.name(word)
        is_free = isinstance(value, DType) and not (word in self.defines or self.lookup(word, at, frame))
        return value if is_free else None

    def converted(self, value: Value, type: Span, frame: Frame) -> Value:
        """A number as its declared type holds it."""
        if not (type and isinstance(value, int | float)):
            return value
        target = if_known(partial(self.type_in, type, frame))
        if isinstance(target, DType):
            return operators.cast(value, target)
        if isinstance(target, Instance):
            raise Unsupported("it builds an object from a number")
        if isinstance(target, Unknown) and isinstance(value, float):
            raise Unsupported(f"it is converted to {target.name}, which the text does not define")
        return value
