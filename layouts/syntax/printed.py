"""The C++ expression grammar, widened to CuTe's printed layouts, tuples and keyword arguments."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .cpp.parser import INTEGER_WORDS, Parser, lambda_at
from .nodes import Call, Keyword, Literal, Name, Node, PythonOperation, Unread
from .tokens import CLOSERS, Span, is_name

# Builtins that only the grammar can name.
TUPLE, COMMAS, PRINTED, CHAIN, POINTER = "(tuple)", "(commas)", "(shape:stride)", "(o)", "(pointer)"
BASIS, RUN_TIME = "(basis)", "(run time)"

_POINTER = re.compile(r"\w*ptr")
_BITS = re.compile(r"(\d{1,4})b")
_ADDRESS = re.compile(r"0x([0-9a-fA-F]{1,16})(?:\.([0-9a-fA-F]{4}))?")  # Tensor memory's is lane.column.
_FLY_BASIS = re.compile(r"\d{1,9}(?:E\d{1,2})++")


class PrintedParser(Parser):
    _choices = 0  # How many '?' still wait for their ':'.
    _in_printed = False

    def whole(self) -> Node:
        start, items = self._at, [self._item(in_angles=False)]
        while self._word == ",":
            self._take()
            items += [self._item(in_angles=False)] if self._word else []
        self._expect_end()
        return (
            items[0] if self._at == items[0].span.stop or not items[1:] else self._call(COMMAS, start, items)
        )

    def _call(self, word: str, start: int, arguments: Sequence[Node]) -> Call:
        return Call(*self._since(start), Name(*self._since(start), word), tuple(arguments))

    def _take(self) -> str:
        word = super()._take()
        self._choices += (word == "?") - (word == ":" and self._choices > 0)
        return word

    def _item(self, in_angles: bool) -> Node:
        start = self._at
        if is_name(self._word) and self._peek(1) == "=":
            name = self._take()
            self._take()
            value = self._chain(in_angles)
            return Keyword(*self._since(start), name, value)
        return self._chain(in_angles)

    def _chain(self, in_angles: bool) -> Node:
        """`a o b o c`."""
        start, links = self._at, [super()._item(in_angles)]
        while self._word == "o" or self._at_pointer():
            self._go(self._at + (self._word == "o"))
            links.append(super()._item(in_angles))
        return self._call(CHAIN, start, links) if links[1:] else links[0]

    def _prefix(self, in_angles: bool) -> Node:
        if self._at_printed():
            return self._printed()
        if self._word == "_" and self._peek(1) == "-":  # CuTe prints a constant -1 as _-1.
            self._take()
        start = self._at
        if self._in_printed and _FLY_BASIS.fullmatch(self._word):  # FlyDSL prints 8@1 as 8E1.
            numbers = self._take().split("E")
            return self._call(BASIS, start, [Literal(*self._since(start), int(word)) for word in numbers])
        return self._with_axes(start, super()._prefix(in_angles))

    def _with_axes(self, start: int, scale: Node) -> Node:
        """A stride such as 8@1."""
        parts = [scale]
        while self._word == "@" and self._peek(1).isdigit():
            self._take()
            parts.append(self._number())
        return self._call(BASIS, start, parts) if parts[1:] else scale

    def _infix(self, start: int, operator: str, left: Node, in_angles: bool) -> Node:
        """Sizes in a printed layout may be written with Python's `//` and `**`."""
        if operator not in ("/", "*") or self._peek(1) != operator:
            return super()._infix(start, operator, left, in_angles)
        self._go(self._at + 2)
        right = self._prefix(in_angles)
        chained = self._word == self._peek(1) == "*"
        if chained or (operator == "*" and len(left.span) > 1):
            raise self._tokens.error("put this power in parentheses", Span(start, self._at))
        return PythonOperation(*self._since(start), operator * 2, (left, right))

    def _primary(self) -> Node:
        start, word = self._at, self._word
        if word == "?":
            self._go(self._tokens.after(start + 1) if self._peek(1) == "{" else start + 1)  # As in ?{div=8}.
            return self._call(RUN_TIME, start, [Literal(*self._since(start), 0)])
        if self._at_pointer():
            return self._pointer()
        if word == "<" or (word == "[" and not lambda_at(self._tokens, start)):
            self._take()
            return self._call(TUPLE, start, self._list(CLOSERS.get(word, ">")))
        return super()._primary()

    def _list(self, closer: str) -> tuple[Node, ...]:
        items: list[Node] = []
        while self._word != closer:
            items.append(self._item(in_angles=closer == ">"))
            if self._word != closer:
                self._expect(",", closer)
        self._take()
        return tuple(items)

    def _parenthesis(self) -> Node:
        start, inside = self._at, self._tokens.inside(self._at)
        single = len(self._tokens.split(inside)) == 1 and self._tokens[inside.stop - 1] != ","
        following = self._tokens[inside.stop + 1]
        # In a printed layout, (8) is a tuple of one, unless arithmetic goes on around it.
        alone = self._tokens[start - 1] in ("(", ",", ":") and following in (")", ",")
        last = self._tokens[inside.stop - 1]
        is_type = last in ("*", "&") or last in INTEGER_WORDS or last.endswith("_t")
        casts = is_type or (is_name(following) and following != "o")
        if single and casts:
            return super()._parenthesis()
        self._take()
        items = self._list(")")
        grouping = single and len(items) == 1 and not (self._in_printed and alone)
        return items[0] if grouping else self._call(TUPLE, start, items)

    def _at_printed(self) -> bool:
        word = self._word
        if self._choices or self._in_printed or not (word == "(" or word[:1].isalnum() or word[:1] == "_"):
            return False
        colon = self._tokens.after(self._at)
        return colon < self._stop and self._tokens[colon] == ":"

    def _printed(self) -> Node:
        start, self._in_printed = self._at, True
        shape = self._printed_half()
        self._expect(":")
        stride = self._printed_half()
        self._in_printed = False
        return self._call(PRINTED, start, (shape, stride))

    def _printed_half(self) -> Node:
        start = self._at
        if self._word != "(":
            return self._prefix(in_angles=True)
        self._take()
        return self._call(TUPLE, start, self._list(")"))

    def _at_pointer(self) -> bool:
        return bool(
            self._peek(1) == "[" and _POINTER.fullmatch(self._word) and _BITS.fullmatch(self._peek(2))
        )

    def _pointer(self) -> Node:
        """Such as smem_ptr[16b](0x7f00): its element width and address."""
        start = self._at
        self._go(self._at + 2)
        bits = int(self._take()[:-1])
        self._expect("]")
        address = 0
        if self._word == "(":
            found = _ADDRESS.fullmatch(self._peek(1))
            address = int("".join(found.groups("")), 16) if found else 0
            self._go(min(self._tokens.after(self._at), self._stop))
        return self._call(POINTER, start, [Literal(*self._since(start), value) for value in (bits, address)])


class CppWithPrintouts(PrintedParser):
    """For a text in C++. Outside a printed layout, `(a, b)` is the comma operator and no tuple."""

    def _parenthesis(self) -> Node:
        node = super()._parenthesis()
        is_tuple = isinstance(node, Call) and isinstance(node.callee, Name) and node.callee.word == TUPLE
        return Unread(node.tokens, node.span) if is_tuple and not self._in_printed else node
