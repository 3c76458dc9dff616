"""A Pratt parser for one C++ expression or type."""

from __future__ import annotations

from collections.abc import Callable

from ...core import limits
from ...core.errors import LayoutError, MissingSymbols, quoted
from ...core.limits import too_deep
from . import arithmetic
from .syntax import Binary, Call, Choice, Expand, Index, Lambda, Literal, Name, Node, Unary, Unread
from .tokens import CLOSERS, Span, Tokens, is_name

# What a name is known to be, where it stands: True a template, False a value or a plain type.
IsTemplate = Callable[[str, int], bool | None]

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_POWER = {operator: power for power, level in enumerate(_LEVELS, 1) for operator in level.split()}
_PREFIX_POWER = len(_LEVELS) + 1
_WORDS = {"and": "&&", "or": "||", "not": "!", "bitand": "&", "bitor": "|", "xor": "^", "not_eq": "!="}
_IGNORED = frozenset(("typename", "const", "volatile", "struct", "class", "template", "::"))
_INTEGER_WORDS = frozenset(("unsigned", "signed", "long", "short", "char", "int"))
_KEYWORDS = frozenset(("constexpr", "static", "using", "return", "if", "else", "auto", "static_assert"))


def lambda_at(tokens: Tokens, index: int) -> Lambda | None:
    """The lambda whose capture list opens at `index`, if there is one."""
    before = tokens[index - 1]
    if tokens[index] != "[" or before in (")", "]") or (is_name(before) and before != "return"):
        return None
    at, parameters = tokens.after(index), Span(0)
    if tokens[at] == "<":
        at = (tokens.angle_end(at, len(tokens)) or at) + 1
    if tokens[at] == "(":
        parameters, at = tokens.inside(at), tokens.after(at)
    while is_name(tokens[at]) or tokens[at] in ("->", "::", "<", ">", "(", "&"):
        at = tokens.after(at)
    if tokens[at] != "{":
        return None
    return Lambda(tokens, Span(index, tokens.after(at)), parameters, tokens.inside(at))


class Parser:
    """Reads from the start of a span, and never past its end."""

    def __init__(self, tokens: Tokens, span: Span, is_template: IsTemplate) -> None:
        self._tokens = tokens
        self._at = span.start
        self._stop = min(span.stop, len(tokens))
        self._is_template = is_template
        self._depth = 0
        self._taken = 0

    def whole(self) -> Node:
        """The span as one expression."""
        node = self._item(in_angles=False)
        if self._at < self._stop:
            raise self._unexpected("an operator or the end of the expression")
        return node

    def head(self) -> Node:
        """The name at the start of the span, with any calls and members that follow it."""
        return self._postfix()

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens.words[self._at + ahead] if self._at + ahead < self._stop else ""

    def _take(self) -> str:
        if doubts := self._tokens.doubts.get(self._at):
            raise MissingSymbols(doubts)
        self._taken += 1
        if self._taken > limits.STEPS:
            raise limits.too_long()
        self._at += 1
        return self._tokens.words[self._at - 1]

    def _unexpected(self, wanted: str) -> LayoutError:
        if doubts := self._tokens.doubts.get(self._at):
            return MissingSymbols(doubts)
        found = self._tokens[self._at]
        problem = f"expected {wanted}, " + (f"not {quoted(found)}" if found else "but the text ends here")
        if found in _KEYWORDS:
            problem += "; is a ';' missing before it?"
        return self._tokens.error(problem, Span(self._at, self._at + 1))

    def _expect(self, word: str, wanted: str = "") -> None:
        if self._peek() != word:
            raise self._unexpected(wanted or f"'{word}'")
        self._take()

    def _since(self, start: int) -> tuple[Tokens, Span]:
        return self._tokens, Span(start, self._at)

    def _item(self, in_angles: bool) -> Node:
        start = self._at
        node = self._expression(0, in_angles)
        if self._peek() == "...":
            self._take()
            return Expand(*self._since(start), node)
        return node

    def _operator(self, in_angles: bool) -> tuple[str, int]:
        """The binary operator that comes next, and how many tokens spell it."""
        word = self._peek()
        if word == ">":
            return ("", 0) if in_angles else (">>", 2) if self._peek(1) == ">" else (">", 1)
        return _WORDS.get(word, word), 1

    def _expression(self, floor: int, in_angles: bool = False) -> Node:
        start = self._at
        self._depth += 1
        if self._depth > limits.NESTING:
            raise too_deep(self._tokens.locate(Span(start, start + 1)))
        node = self._prefix(in_angles)
        while True:
            operator, length = self._operator(in_angles)
            power = _POWER.get(operator, 0)
            if operator in ("&", "&&", "*") and self._peek(1) in (">", ",", "...") and in_angles:
                self._take()  # The end of a type: a reference changes nothing, and a pointer has no value.
                node = Unread(*self._since(start)) if operator == "*" else node
            elif power > floor:
                for _ in range(length):
                    self._take()
                right = self._expression(power, in_angles)
                node = Binary(*self._since(start), operator, node, right)
            elif operator == "?" and floor == 0:
                self._take()
                then = self._expression(0)
                self._expect(":")
                otherwise = self._expression(0, in_angles)
                node = Choice(*self._since(start), node, then, otherwise)
            else:
                self._depth -= 1
                return node

    def _prefix(self, in_angles: bool) -> Node:
        start, operator = self._at, _WORDS.get(self._peek(), self._peek())
        if operator not in ("-", "+", "!", "~", "*", "&"):
            return self._postfix()
        self._take()
        operand = self._expression(_PREFIX_POWER, in_angles)
        return (
            Unread(*self._since(start)) if operator in "*&" else Unary(*self._since(start), operator, operand)
        )

    def _postfix(self) -> Node:
        start = self._at
        node = self._primary()
        while True:
            word = self._peek()
            if word in ("::", ".", "->") and not isinstance(node, Literal):
                self._take()
                node = self._name(start, node)
            elif word in ("(", "{") and not isinstance(node, Literal):
                arguments = self._list(CLOSERS[self._take()])
                node = Call(*self._since(start), node, arguments)
            elif word == "[":
                self._take()
                index = self._expression(0)
                self._expect("]")
                node = Index(*self._since(start), node, index)
            elif word == "const":
                self._take()
            else:
                return node

    def _list(self, closer: str) -> tuple[Node, ...]:
        items: list[Node] = []
        while self._peek() != closer:
            if items:
                self._expect(",", f"',' or '{closer}'")
                if self._peek() == closer == "}":
                    break
            items.append(self._item(in_angles=closer == ">"))
        self._take()
        return tuple(items)

    def _primary(self) -> Node:
        while self._peek() in _IGNORED:
            self._take()
        start, word = self._at, self._peek()
        if word[:1].isdigit() or (word[:1] == "." and word[1:2].isdigit()):
            self._take()
            try:
                return Literal(*self._since(start), arithmetic.literal(word))
            except ValueError:
                raise self._tokens.error(
                    f"{quoted(word)} is not a C++ number", Span(start, self._at)
                ) from None
        if word in ("true", "false"):
            self._take()
            return Literal(*self._since(start), word == "true")
        if word[:1] == '"':
            text = ""
            while self._peek()[:1] == '"':
                text += self._take()[1:].removesuffix('"')
            return Literal(*self._since(start), text)
        if word in _INTEGER_WORDS:
            words = []
            while self._peek() in _INTEGER_WORDS:
                words.append(self._take())
            bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
            return Name(*self._since(start), f"{'u' * ('unsigned' in words)}int{bits}_t")
        if word == "sizeof" and self._peek(1) == "...":
            self._at += 2
            return Name(*self._since(start), "sizeof...")
        if is_name(word) and word not in _KEYWORDS:
            return self._name(start, None)
        if word == "(":
            return self._parenthesis()
        if function := lambda_at(self._tokens, start):
            self._at = function.span.stop
            return function
        if word == "{" or (word[:1] == "'" and len(word) > 1):
            self._at = self._tokens.after(start)
            return Unread(*self._since(start))
        raise self._unexpected("a value")

    def _parenthesis(self) -> Node:
        start, inside = self._at, self._tokens.inside(self._at)
        dots = self._tokens.find("...", inside)
        if dots is not None and self._tokens[dots - 1] != "sizeof":
            self._at = inside.stop + 1
            return Unread(*self._since(start))
        self._take()
        node = self._expression(0)
        self._expect(")")
        following = self._peek()
        starts_value = following[:1].isalnum() or following[:1] == "_"
        if isinstance(node, Name) and starts_value and following not in _WORDS and following not in _KEYWORDS:
            operand = self._postfix()  # A cast, such as (index_t)x.
            return Call(*self._since(start), node, (operand,))
        return node

    def _name(self, start: int, owner: Node | None) -> Name:
        declared = self._peek() == "template"
        if declared:
            self._take()
        if not is_name(self._peek()):
            raise self._unexpected("a name")
        word, arguments = self._take(), None
        if self._peek() == "<" and (declared or self._opens_arguments(word, owner)):
            self._take()
            arguments = self._list(">")
        return Name(*self._since(start), word, owner, arguments)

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
        # C++ reads `T::x <` as less-than when T is a type; what else can own a name is a namespace.
        if isinstance(owner, Name) and (owner.owner or owner.word[0].isupper()) and not word[0].isupper():
            return False
        return (
            following == "const"
            or following in _WORDS
            or not (following[:1].isalnum() or following[:1] == "_")
        )
