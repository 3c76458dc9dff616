"""Instantiations of SM100TensorAccumulatorTS in Mojo source, with the aliases that they use.

Mojo's constant expressions are Python's, so `ast` parses them. Nothing is executed.

The source's names and the struct's parameters are apart, though both often have a BN. A definition of BN
is for the source's name if there is one, and else for the parameter; struct.BN is always the parameter.
"""

from __future__ import annotations

import ast
import operator
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ...core import limits
from ...core.dtypes import dtype_named
from ...core.errors import LayoutError, LimitError, Location, MissingSymbols, pointing_at
from ...core.names import note_text
from ...core.wording import quoted
from ...evaluation.defines import Define, Defines
from ...evaluation.values import gather
from ...syntax.source import Source, Text
from .accumulator import Accumulator, accumulator_ts
from .parameters import NAMES, RENAMED, REQUIRED, STRUCT, need
from .scopes import Scopes

Value = int | str
PARAMETER = "struct."  # Before a defined name that is meant for the struct's parameter.
_USE = re.compile(rf"(struct\s{{1,9}})?\b{STRUCT}\s*+\[", re.IGNORECASE)
_ALIAS = re.compile(r"^[ \t]*+(?:alias|comptime|var)[ \t]++(\w++)[^=\n]*+=", re.MULTILINE)
_LOOP = re.compile(
    r"^[ \t]*+(?:comptime[ ])?for[ ](\w++)", re.MULTILINE
)  # No value follows, so it is asked for.
_LONGEST = 4000  # Characters of one expression.
_MOST_USES = 64
_MOST_DEFINITIONS = 100  # A name with more is asked for.
_ENUMS = ("DType", "TensorMapSwizzle")
_OPERATORS: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: lambda a, b: a // b if b else 0,  # As in Mojo.
    ast.Mod: lambda a, b: a % b if b else 0,
    ast.LShift: lambda a, b: a << min(max(b, 0), 64),
    ast.RShift: lambda a, b: a >> max(b, 0),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[tuple[str, int], Callable[..., int]] = {
    **{(cast, 1): int for cast in ("Int", "UInt", "UInt32", "Int32")},
    ("min", 2): min,
    ("max", 2): max,
    ("ceildiv", 2): lambda a, b: -(-a // b) if b else 0,
    ("align_up", 2): lambda a, b: -(-a // b) * b if b else 0,
}


class _Unknown(Exception):
    """An expression that only the compiler can evaluate. It is asked for by the name it is given to."""


class Use(NamedTuple):
    name: str
    location: Location
    start: int  # Of the opening bracket.


def _extent(text: str, start: int, to_bracket: bool) -> str:
    """From `start` to where its bracket closes, or else to the end of its logical line."""
    depth = 0
    for found in re.finditer(r"[()\[\]\n]|\Z", piece := text[start : start + _LONGEST]):
        depth += (found[0] in ("(", "[")) - (found[0] in (")", "]"))
        if depth == 0 and (to_bracket or found[0] in ("\n", "")):
            return piece[: found.end()]
    raise LayoutError(f"a bracket is not closed within {_LONGEST:,} characters")


def _parsed(text: str) -> ast.expr | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class MojoText:
    def __init__(self, source: Source, define: Define | None = None) -> None:
        self.source, self.defines = source, Defines(define)
        self.text = re.sub(r'""".*?(?:"""|\Z)|#[^\n]*', _blanked, source.text, flags=re.DOTALL)
        self._aliases: dict[str, list[int]] = {}
        for found in (*_ALIAS.finditer(self.text), *_LOOP.finditer(self.text)):
            self._aliases.setdefault(found[1], []).append(found.end())
        if define:
            note_text(" ".join([self.text, PARAMETER, *NAMES]))
        self._scopes = Scopes(self.text)
        self._at = 0  # Where the expression that is being evaluated stands.
        self._open: list[str] = []  # The aliases being evaluated.
        self._parameter, self._steps = "", 0

    def uses(self) -> list[Use]:
        found = [use for use in _USE.finditer(self.text) if not use[1]]
        if len(found) > _MOST_USES:
            raise LimitError(f"the text has more than the limit of {_MOST_USES} instantiations")
        if not found:
            raise LayoutError(f"there is no instantiation here, such as {STRUCT}[DType.bfloat16, ...]")
        uses: list[Use] = []
        for use in found:
            location = self.source.locate(use.start(), use.end() - 1)
            alias = _ALIAS.match(location.text)
            name = alias[1] if alias else STRUCT
            taken = any(other.name == name for other in uses)
            uses.append(Use(f"{name}#{len(uses) + 1}" if taken else name, location, use.end() - 1))
        return uses

    def names_a(self, use: Use) -> bool:
        """Whether the text goes on to the struct's type of A."""
        with pointing_at(use.location):
            end = use.start + len(_extent(self.text, use.start, to_bracket=True))
        return self.text.startswith(".a_t", end)

    def _arguments(self, use: Use) -> dict[str, ast.expr]:
        call = _parsed(f"f({_extent(self.text, use.start, to_bracket=True)[1:-1]})")
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise LayoutError("cannot read these parameters; give values in order, then NAME=VALUE pairs")
        if len(call.args) > len(NAMES):
            raise LayoutError(f"{STRUCT} has {len(NAMES)} parameters, not {len(call.args)}")
        arguments = dict(zip(NAMES, call.args, strict=False))
        for keyword in call.keywords:
            if (name := RENAMED.get(keyword.arg or "", keyword.arg or "**")) in arguments:
                raise LayoutError(f"{name} is given twice")
            arguments[name] = keyword.value
        if missing := [name for name in REQUIRED if name not in arguments]:
            other = " (the later struct of this name, which has no BM and BN, is not covered)"
            raise LayoutError(f"this gives no {', '.join(missing)}{other * (len(missing) > 1)}")
        return arguments

    def parameters(self, use: Use) -> dict[str, Value]:
        arguments, self._at = self._arguments(use), use.start
        names = [*arguments, *(name for name in NAMES if self._key(name) in self.defines)]
        given = gather(partial(self._argument, name, arguments.get(name)) for name in names)
        return dict(zip(names, given, strict=True))

    def _key(self, parameter: str) -> str:
        """The name by which a definition gives a parameter its value."""
        spellings = [parameter, *(later for later, name in RENAMED.items() if name == parameter)]
        keys = [PARAMETER + name for name in spellings]
        free = [name for name in spellings if not self._is_source_name(name)]
        usual = parameter if parameter in free else keys[0]
        return next((key for key in (*keys, *free) if key in self.defines), usual)

    def _is_source_name(self, name: str) -> bool:
        """Whether the text has it, other than as a keyword (BN=) or as a member of something (config.BN)."""
        return name in self._aliases or bool(
            re.search(rf"(?:\bSelf\.|(?<![\w.])){name}\b(?!\s*+=[^=])", self.text)
        )

    def _argument(self, name: str, node: ast.expr | None) -> Value:
        self._parameter, self._open = name, []
        return self._named(self._key(name), node)

    def accumulator(self, use: Use) -> Accumulator:
        try:
            with pointing_at(use.location):
                return accumulator_ts(**self.parameters(use))
        except RecursionError:
            raise limits.too_deep() from None

    def _defined(self, name: str) -> Value:
        value = self.defines.raw(name)
        return int(value) if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,18}", value) else value

    def _named(self, name: str, node: ast.expr | None) -> Value:
        """The value that a parameter or an alias is given. A definition of its name wins."""
        if name in self.defines:
            return self._defined(name)
        try:
            return self._value(node)
        except _Unknown:
            raise MissingSymbols([need(name, self._parameter)]) from None

    def _alias(self, name: str) -> Value:
        if len(self._open) > limits.NESTING:
            raise limits.too_deep()
        word, outer = name.removeprefix("Self."), self._at
        if name not in self.defines and word in self.defines:
            return self._defined(word)
        every = [] if name in self._open else self._aliases.get(word, [])
        starts = self._scopes.visible(word, every, outer) if len(every) <= _MOST_DEFINITIONS else []
        self._steps += 100 * len(starts) + len(every)
        texts = {_extent(self.text, start, to_bracket=False).strip() for start in starts}
        self._open.append(name)
        self._at = starts[0] if starts else outer
        try:  # A name with several different definitions is asked for.
            return self._named(name, _parsed(texts.pop()) if len(texts) == 1 else None)
        finally:
            self._open.pop()
            self._at = outer

    def _all(self, *nodes: ast.expr) -> list[Any]:
        return gather(partial(self._value, node) for node in nodes)

    def _numbers(self, *nodes: ast.expr) -> list[int]:
        values = self._all(*nodes)
        for value in values:
            if isinstance(value, str) or abs(value) >= 2**63:
                raise LayoutError(f"arithmetic needs numbers of at most 64 bits, not {quoted(value)[:30]}")
        return values

    def _value(self, node: ast.expr | None) -> Value:
        self._steps += 1
        if self._steps > limits.STEPS:
            raise limits.too_long()
        match node:
            case ast.Constant(value=int() as number) if abs(number) < 2**63:
                return number
            case ast.Attribute(value=ast.Name(id=owner), attr=member) if owner in _ENUMS:
                return member
            case ast.Name() | ast.Attribute(value=ast.Name()):
                return self._alias(ast.unparse(node))
            case ast.UnaryOp(op=ast.USub() | ast.Not() as op, operand=inner):
                (number,) = self._numbers(inner)
                return -number if isinstance(op, ast.USub) else not number
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as op], comparators=[right]):
                first, second = map(_canonical, self._all(left, right))
                return (first == second) == isinstance(op, ast.Eq)
            case (
                ast.BinOp(left=left, op=sign, right=right)
                | ast.Compare(left=left, ops=[sign], comparators=[right])
            ) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](*self._numbers(left, right))
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return self._value(body if self._numbers(test)[0] else orelse)
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if (name, len(args)) in _FUNCTIONS:
                return _FUNCTIONS[name, len(args)](*self._numbers(*args))
        raise _Unknown


def _canonical(value: Value) -> object:
    """So that a defined 'bf16' equals DType.bfloat16, and '128B' equals SWIZZLE_128B."""
    if not isinstance(value, str):
        return value
    return dtype_named(value) or value.rpartition(".")[2].upper().removeprefix("SWIZZLE_")


def _blanked(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


def read_accumulator(text: Text, define: Define | None = None) -> Accumulator:
    """The only instantiation of a text."""
    mojo = MojoText(Source.read(text), define)
    first, *others = mojo.uses()
    if others:
        raise LayoutError(f"the text has {len(others) + 1} instantiations; keep one", others[0].location)
    return mojo.accumulator(first)
