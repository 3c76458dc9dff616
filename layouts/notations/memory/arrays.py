"""Arrays in C: their declarations, and the loads and stores that a statement makes of them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...core.dtypes import dtype_named
from ...evaluation.frames import Evaluation, Frame
from ...syntax import nodes
from ...syntax.nodes import Binary, Call, Conditional, Index, Name, Node, PointerCast, Unary
from ...syntax.statements import Assignment, Branch, Expression, Return, Statement, Variable
from ...syntax.tokens import Span, Tokens

# "update" is a load and a store, as `+=` makes. "element" is `tile[i]` alone, and "address" is `&tile[i]`.
Role = Literal["load", "store", "update", "element", "address"]

AFTER_A_CAST = (
    "an index after a cast may count other units than elements; "
    "index the array itself, as in *(float4*)&tile[row * 64 + col]"
)
_VECTOR = re.compile(r"(?:__)?(?:nv_)?u?(char|short|int|float|double|half|bfloat16)([1-4])")
_PACKED = re.compile(r"\w*?long[1-4]|\w+\dx\d++(?:_\w+)?|pk_\w++")
_KEEPS_ADDRESS = ("__cvta_generic_to_shared", "cast_smem_ptr_to_uint", "uint32_t", "size_t")
# Any other function may take a reference, and then store through it or read more than one element.
_TAKES_VALUES = re.compile(
    r"(?:__h?|f)?(?:fma|max|min|abs|add|mul|exp2?|log2?|r?sqrt)f?|static_cast|make_[a-z]+\d|__[a-z]+\d*2[a-z]+\w*"
)


class Subscript(NamedTuple):
    """One use of an array, such as `tile[row][col]`."""

    array: Name
    indices: tuple[Node, ...]
    role: Role
    frame: Frame
    is_alone: bool  # It is all of one side of its statement.
    is_conditional: bool  # It stands in a branch of `?:`, or after `&&` or `||`.
    cast: Span | None  # The type that a pointer cast moves, in place of one element.
    counts_cast: bool = False  # Its one index follows a cast of the whole array, and so counts that type.

    @property
    def span(self) -> Span:
        return Span(self.array.span.start, self.indices[-1].span.stop + 1)


def subscripts(ev: Evaluation, statement: Statement, frame: Frame) -> Iterator[Subscript]:
    """Those whose meaning is certain. The caller refuses any other mention of its array."""

    def walk(
        node: Node, role: Role, alone: bool, conditional: bool, cast: Span | None
    ) -> Iterator[Subscript]:
        match node:
            case (
                Unary(operator="*", operand=pointer)
                | Index(container=PointerCast() as pointer, index=nodes.Literal(value=0))
            ):
                if element := _pointee(pointer):
                    moved = pointer.type if isinstance(pointer, PointerCast) else None
                    yield from walk(element, role, alone, conditional, cast or moved)
            case PointerCast(reference=True):
                yield from walk(node.operand, role, alone, conditional, cast or node.type)
            case _ if element := _pointee(node):
                if alone:
                    yield from walk(element, "address", alone, conditional, None)
            case Index():
                array, indices = _unnested(node)
                if isinstance(array, Name) and not array.owner:
                    yield Subscript(array, indices, role, frame, alone, conditional, cast)
                elif isinstance(array, PointerCast):
                    whole = array.operand
                    if not isinstance(whole, Name) or whole.owner or array.reference or indices[1:] or cast:
                        raise node.error(AFTER_A_CAST)
                    yield Subscript(whole, indices, role, frame, alone, conditional, array.type, True)
                for index in indices:
                    yield from walk(index, "load", False, conditional, None)
            case _ if role in ("load", "element"):
                for operand, may_be_skipped in _operands(node):
                    yield from walk(operand, "load", False, conditional or may_be_skipped, None)

    for span, role in _sides(ev.tokens, statement):
        if "[" in ev.tokens.within(span):
            yield from walk(ev.at(span, frame).node, role, True, False, None)


def _sides(tokens: Tokens, statement: Statement) -> list[tuple[Span, Role]]:
    match statement:
        case Assignment(value=Span() as value):
            return [(statement.target, "update" if statement.operator else "store"), (value, "load")]
        case Expression():
            return [(statement.span, "element")]
        case Variable(value=Span() as value) if "&" not in tokens.spell(statement.type):
            return [(value, "load")]
        case Return(value=span) | Branch(condition=span):
            return [(span, "load")]
    return []


def _unnested(node: Node) -> tuple[Node, tuple[Node, ...]]:
    indices: tuple[Node, ...] = ()
    while isinstance(node, Index):
        indices = (node.index, *indices)
        node = node.container
    return node, indices


def _pointee(node: Node) -> Index | None:
    """The element whose address an expression is, through casts."""
    match node:
        case Unary(operator="&", operand=Index() as element):
            return element
        case PointerCast(reference=False):
            return _pointee(node.operand)
        case Call(callee=Name(word=word), arguments=(pointer,)) if word in _KEEPS_ADDRESS:
            return _pointee(pointer)
    return None


def _operands(node: Node) -> list[tuple[Node, bool]]:
    """The operands that are only read, each with whether some lanes may skip it."""
    match node:
        case Binary():
            return [(node.left, False), (node.right, node.operator in ("&&", "||"))]
        case Conditional():
            return [(node.condition, False), (node.then, True), (node.otherwise, True)]
        case Unary(operator="-" | "+" | "~" | "!"):
            return [(node.operand, False)]
        case Call(callee=Name(word=word)) if _TAKES_VALUES.fullmatch(word) or dtype_named(word):
            return [(argument, False) for argument in node.arguments]
    return []


def name_position(tokens: Tokens, variable: Variable) -> int:
    return tokens.places_in(variable.name, Span(variable.type.stop, variable.span.stop))[0]


def declared_lengths(tokens: Tokens, variable: Variable) -> list[Span]:
    """What stands in each pair of brackets of a declaration."""
    lengths, opener = [], name_position(tokens, variable) + 1
    while tokens[opener] == "[":
        lengths.append(tokens.inside(opener))
        opener = tokens.after(opener)
    return lengths


def declared_type(tokens: Tokens, array: Variable) -> Span:
    """The tokens that end with the name of its elements' type."""
    if tokens[name_position(tokens, array) - 1] == "*":
        raise tokens.error(f"{array.name} holds pointers; declare it with an integer type", array.span)
    return array.type[:-1] if tokens[array.type.stop - 1] in ("__shared__", "volatile") else array.type


def type_bytes(tokens: Tokens, type: Span) -> int | None:
    """The size of a scalar or of a vector such as float4. None for a name of the user's own."""
    if vector := _VECTOR.fullmatch(tokens[type.stop - 1]):
        scalar, count = dtype_named(vector[1]), int(vector[2])
    else:
        scalar, count = dtype_named(tokens.spell(type[-2:])) or dtype_named(tokens[type.stop - 1]), 1
    return scalar.bits * scalar.packed * count // 8 or None if scalar else None


def element_type(tokens: Tokens, type: Span) -> str | None:
    """The type of a tile's element. None for a name of the user's own."""
    word = tokens[type.stop - 1]
    dtype = dtype_named(tokens.spell(type[-2:])) or dtype_named(word)
    if _VECTOR.fullmatch(word) or (dtype.packed > 1 if dtype else _PACKED.fullmatch(word)):
        advice = "declare the array with the type of one, and longer rows"
        raise tokens.error(f"each {word} holds several elements; {advice}", type[-1:])
    return dtype.name if dtype else None
