"""A Pratt parser for one C++ expression or type."""

from __future__ import annotations

from collections.abc import Callable, Container
from functools import partial

from ...core import limits
from ...core.dtypes import DTYPES
from ...core.errors import LayoutError, MissingSymbols
from ...core.limits import too_deep
from ...core.wording import quoted
from ..nodes import (
    Binary,
    Call,
    Conditional,
    Expand,
    Index,
    Lambda,
    Literal,
    Name,
    Node,
    PointerCast,
    Unary,
    Unread,
)
from ..tokens import CLOSERS, Span, Tokens, is_name
from .numbers import literal

# What a name is known to be, where it stands: True a template, False a value or a plain type.
IsTemplate = Callable[[str, int], bool | None]


# How tightly each operator binds, loosest first.
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_POWER = {operator: power for power, level in enumerate(_LEVELS, 1) for operator in level.split()}
INTEGER_WORDS = frozenset(("unsigned", "signed", "long", "short", "char", "int"))
_PREFIX_POWER = max(_POWER.values()) + 1
_WORDS = {"and": "&&", "or": "||", "not": "!", "bitand": "&", "bitor": "|", "xor": "^", "not_eq": "!="}
_WORDS["compl"] = "~"
_PREFIX = frozenset(("-", "+", "!", "not", "~", "compl", "*", "&"))
_INFIX = frozenset((*_POWER, *_WORDS, "?"))
_POSTFIX = frozenset(("::", ".", "->", "(", "{", "[", "const", "volatile"))
_IGNORED = frozenset(("typename", "const", "volatile", "struct", "class", "template", "::"))
_KEYWORDS = frozenset(("constexpr", "static", "using", "return", "if", "else", "auto", "static_assert"))
_RESERVED = _KEYWORDS | INTEGER_WORDS | _IGNORED | {"true", "false", "sizeof", "not", "compl"}
_POINTER_CASTS = ("reinterpret_cast", "const_cast", "static_cast")
_STACK_CHECK = 12  # The levels of nesting between two looks at the stack.
_AFTER_WORD = frozenset(("", ",", ")", ">", "/", "+", "%"))


def lambda_at(tokens: Tokens, index: int) -> Lambda | None:
    """The lambda whose capture list opens at `index`, if there is one."""
    before = tokens[index - 1]
    if tokens[index] != "[" or before in (")", "]") or (is_name(before) and before != "return"):
        return None
    at, parameters = tokens.after(index), Span(0)
    declares = [tokens[i - 1] for i in tokens.inside(index) if tokens[i] in ("=", "{", "(")]
    if tokens[at] == "<":
        end = tokens.angle_end(at, len(tokens)) or at
        declares += [tokens[i - 1] for i in range(at, end + 1) if tokens[i] in (",", "=", ">")]
        at = end + 1
    if tokens[at] == "(":
        parameters, at = tokens.inside(at), tokens.after(at)
    qualifiers = at
    while is_name(tokens[at]) or tokens[at] in ("->", "::", "<", ">", "(", "&"):
        at = tokens.after(at)
    if tokens[at] != "{":
        return None
    span, returns = Span(index, tokens.after(at)), tokens.trailing_type(Span(qualifiers, at))
    return Lambda(tokens, span, parameters, tokens.inside(at), returns, tuple(filter(is_name, declares)))


def _starts_word(word: str) -> bool:
    return word[:1].isalnum() or word[:1] == "_"


class Parser:
    """Reads from the start of a span, and never past its end."""

    def __init__(self, tokens: Tokens, span: Span, is_template: IsTemplate) -> None:
        self._tokens = tokens
        self._stop = min(span.stop, len(tokens.words))
        self._is_template = is_template
        self._depth = 0
        self._taken = 0
        self._open_angles = 0
        self._go(span.start)

    def whole(self) -> Node:
        """The span as one expression."""
        node = self._item(in_angles=False)
        self._expect_end()
        return node

    def head(self) -> Node:
        """The name at the start of the span, with any calls and members that follow it."""
        return self._postfix()

    def _go(self, at: int) -> None:
        self._at = at
        self._word = self._tokens.words[at] if at < self._stop else ""

    def _peek(self, ahead: int) -> str:
        return self._tokens.words[self._at + ahead] if self._at + ahead < self._stop else ""

    def _take(self) -> str:
        word, at = self._word, self._at
        if at in self._tokens.doubts:
            raise MissingSymbols(self._tokens.doubts[at])
        self._taken += 1
        if self._taken > limits.STEPS:
            raise limits.too_long()
        self._at = at = at + 1
        self._word = self._tokens.words[at] if at < self._stop else ""
        return word

    def _unexpected(self, wanted: str) -> LayoutError:
        if doubts := self._tokens.doubts.get(self._at):
            return MissingSymbols(doubts)
        found = self._tokens[self._at]
        problem = f"expected {wanted}, " + (f"not {quoted(found)}" if found else "but the text ends here")
        if found in _KEYWORDS:
            problem += "; is a ';' missing before it?"
        return self._tokens.error(problem, Span(self._at, self._at + 1))

    def _expect(self, word: str, or_else: str = "") -> None:
        if self._word != word:
            raise self._unexpected(f"'{word}' or '{or_else}'" if or_else else f"'{word}'")
        self._take()

    def _expect_end(self) -> None:
        if self._at < self._stop:
            raise self._unexpected("an operator or the end of the expression")

    def _since(self, start: int) -> tuple[Tokens, Span]:
        return self._tokens, Span(start, self._at)

    def _item(self, in_angles: bool) -> Node:
        start = self._at
        node = self._expression(0, in_angles)
        if self._word == "...":
            self._take()
            return Expand(*self._since(start), node)
        return node

    def _expression(self, floor: int, in_angles: bool = False) -> Node:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise too_deep(self._tokens.locate(Span(self._at, self._at + 1)))
        if self._depth % _STACK_CHECK:
            node = self._operators(floor, in_angles)
        else:
            node = limits.with_stack_room(partial(self._operators, floor, in_angles))
        self._depth -= 1
        return node

    def _operators(self, floor: int, in_angles: bool) -> Node:
        start = self._at
        node = self._lone_word() or self._prefix(in_angles)
        while self._word in _INFIX and not (in_angles and self._word == ">"):
            shifts = self._word == ">" and self._peek(1) == ">"
            operator = ">>" if shifts else _WORDS.get(self._word, self._word)
            if operator in ("&", "&&", "*") and self._ends_type(in_angles):
                self._take()  # A reference changes no value, and a pointer has none.
                node = Unread(*self._since(start)) if operator == "*" else node
            elif _POWER.get(operator, 0) > floor:
                node = self._infix(start, operator, node, in_angles)
            elif operator == "?" and floor == 0:
                self._take()
                then = self._expression(0)
                self._expect(":")
                otherwise = self._expression(0, in_angles)
                node = Conditional(*self._since(start), node, then, otherwise)
            else:
                break
        return node

    def _infix(self, start: int, operator: str, left: Node, in_angles: bool) -> Node:
        for _ in range(2 if operator == ">>" else 1):
            self._take()
        right = self._expression(_POWER[operator], in_angles)
        return Binary(*self._since(start), operator, left, right)

    def _lone_word(self, followers: Container[str] = _AFTER_WORD) -> Node | None:
        """A number or a name that nothing is attached to. Most are, so this is the fast path."""
        word, at = self._word, self._at
        if (self._tokens.words[at + 1] if at + 1 < self._stop else "") not in followers:
            return None
        if word.isdigit():
            return self._number()
        if word.isidentifier() and word not in _RESERVED:
            return Name(self._tokens, Span(at, at + 1), self._take())
        return None

    def _ends_type(self, in_angles: bool) -> bool:
        """Whether the next token is the last of a template argument, which the whole span may be."""
        return (in_angles or self._at + 1 == self._stop) and self._tokens[self._at + 1] in (">", ",", "...")

    def _prefix(self, in_angles: bool) -> Node:
        if self._word not in _PREFIX:
            return self._postfix()
        start, word = self._at, self._take()
        operand = self._expression(_PREFIX_POWER, in_angles)
        return Unary(*self._since(start), _WORDS.get(word, word), operand)

    def _postfix(self) -> Node:
        start = self._at
        node = self._primary()
        while self._word in _POSTFIX and not isinstance(node, Literal):
            word = self._take()
            if word in ("::", ".", "->"):
                node = self._name(start, node)
            elif word == "[":
                index = self._expression(0)
                self._expect("]")
                node = Index(*self._since(start), node, index)
            elif word in CLOSERS:
                arguments = self._list(CLOSERS[word])
                node = Call(*self._since(start), node, arguments)
        return node

    def _list(self, closer: str) -> tuple[Node, ...]:
        items: list[Node] = []
        while self._word != closer:
            if items:
                self._expect(",", closer)
                if self._word == closer == "}":
                    break
            items.append(self._lone_word((",", closer)) or self._item(closer == ">"))
        self._take()
        return tuple(items)

    def _primary(self) -> Node:
        while self._word in _IGNORED:
            self._take()
        start, word = self._at, self._word
        if word in _POINTER_CASTS and (cast := self._named_pointer_cast()):
            return cast
        if word not in _RESERVED and is_name(word):
            return self._name(start, None)
        if word[:1].isdigit() or (word[:1] == "." and word[1:2].isdigit()):
            return self._number()
        if word == "(":
            return self._parenthesis()
        if word in ("true", "false"):
            self._take()
            return Literal(*self._since(start), word == "true")
        if word[:1] == '"':
            text = ""
            while self._word[:1] == '"':
                text += self._take()[1:].removesuffix('"')
            return Literal(*self._since(start), text)
        if word in INTEGER_WORDS:
            return self._integer_type()
        if word == "sizeof":
            self._take()
            word += self._take() if self._word == "..." else ""
            return Name(*self._since(start), word)
        if function := lambda_at(self._tokens, start):
            self._go(function.span.stop)
            return function
        if word == "{" or (word[:1] == "'" and len(word) > 1):
            self._go(self._tokens.after(start))
            return Unread(*self._since(start))
        raise self._unexpected("a value")

    def _number(self) -> Node:
        span, word = Span(self._at, self._at + 1), self._take()
        try:
            value = literal(word)
        except ValueError:
            raise self._tokens.error(f"{quoted(word)} is not a C++ number", span) from None
        return Unread(self._tokens, span) if value is None else Literal(self._tokens, span, value)

    def _integer_type(self) -> Node:
        start, words = self._at, []
        while self._word in INTEGER_WORDS or self._word in ("const", "double"):
            words.append(self._take())
        if "double" in words:
            return Unread(*self._since(start))
        bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
        return Name(*self._since(start), f"uint{bits}_t" if "unsigned" in words else f"int{bits}_t")

    def _named_pointer_cast(self) -> Node | None:
        """Such as `reinterpret_cast<float4*>(tile)`; None for a cast to a number."""
        tokens, start = self._tokens, self._at
        end = tokens.angle_end(start + 1, self._stop) if self._peek(1) == "<" else None
        if end is None or tokens[end - 1] not in ("*", "&", "&&") or tokens[end + 1] != "(":
            return None
        self._go(end + 2)
        operand = self._expression(0)
        self._expect(")")
        return PointerCast(*self._since(start), Span(start + 2, end - 1), operand, tokens[end - 1] != "*")

    def _parenthesis(self) -> Node:
        start, inside = self._at, self._tokens.inside(self._at)
        if (last := self._tokens[inside.stop - 1]) in ("*", "&") and len(inside) > 1:
            self._go(inside.stop + 1)
            operand = self._expression(_PREFIX_POWER)
            return PointerCast(*self._since(start), inside[:-1], operand, last == "&")
        dots = self._tokens.find("...", inside) if "..." in self._tokens.places else None
        if dots is not None and self._tokens[dots - 1] != "sizeof":
            self._go(inside.stop + 1)
            return Unread(*self._since(start))
        self._take()
        node = self._expression(0)
        self._expect(")")
        if isinstance(node, Name) and self._is_cast(node):
            operand = self._expression(_PREFIX_POWER)
            return Call(*self._since(start), node, (operand,))
        return node

    def _is_cast(self, name: Name) -> bool:
        """Whether a name in parentheses is a type, as in (index_t)x, going by what follows."""
        if self._word in ("-", "+"):
            return name.word in DTYPES and name.word.endswith(("_t", "float", "double", "bool"))
        word = self._word
        return word in ("~", "!") or (_starts_word(word) and word not in _WORDS and word not in _KEYWORDS)

    def _name(self, start: int, owner: Node | None) -> Name:
        declared = self._word == "template"
        if declared:
            self._take()
        if (owner or declared) and not is_name(self._word):
            raise self._unexpected("a name")
        word, arguments = self._take(), None
        if self._word == "<" and (declared or self._opens_arguments(word, owner)):
            self._take()
            self._open_angles += 1
            arguments = self._list(">")
            self._open_angles -= 1
        rooted = owner is None and self._tokens[start - 1] == "::"
        return Name(self._tokens, Span(start, self._at), word, owner, arguments, rooted)

    def _opens_arguments(self, word: str, owner: Node | None) -> bool:
        """Whether the '<' after a name opens template arguments, or is less-than."""
        known = self._is_template(word, self._at - 1)
        if known is not None and (known or owner is None):
            return known
        end = self._tokens.angle_end(self._at, self._stop)
        if end is None:
            return False
        following = self._tokens[end + 1]
        if following in ("(", "{", "::") or end + 1 == self._stop:
            return True
        if following == ">" and not self._open_angles and end + 2 < self._stop:  # It is `a < b >> c`.
            return False
        # C++ reads `T::x <` as less-than when T is a type; what else can own a name is a namespace.
        if isinstance(owner, Name) and (owner.owner or owner.word[0].isupper()) and not word[0].isupper():
            return False
        return following == "const" or following in _WORDS or not _starts_word(following)
