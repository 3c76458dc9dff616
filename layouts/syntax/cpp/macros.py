"""Macros, and their expansion."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...core import limits
from ...core.errors import LimitError
from ...core.limits import too_deep

_REST = "__VA_ARGS__"
_LONGEST_WORD = 1000  # Pasting can double a word at each level.


class Macro(NamedTuple):
    body: tuple[str, ...]
    parameters: tuple[str, ...] | None = None
    variadic: bool = False  # Its last parameter takes all the arguments that are left.

    @classmethod
    def with_parameters(cls, words: list[str]) -> Macro:
        """From the words that follow the '(' of its definition."""
        close = words.index(")")
        names = [word for word in words[:close] if word not in (",", "...")]
        variadic = "..." in words[:close]
        if variadic and (close == 1 or words[close - 2] == ","):
            names.append(_REST)
        return cls(tuple(words[close + 1 :]), tuple(names), variadic)


class _Unexpandable(str):
    """A macro's name in its own expansion. It is never expanded, wherever it ends up."""


class Expander:
    def __init__(self, macro: Callable[[str], Macro | None]) -> None:
        self._macro = macro
        self._spent = 0

    def expand(self, words: list[str], active: tuple[str, ...] = ()) -> list[str]:
        """`active` are the macros that these words came from."""
        if len(active) > limits.NESTING:
            raise too_deep()
        expanded: list[str] = []
        index = 0
        while index < len(words):
            new, index = self.expand_at(words, index, active)
            expanded += new
        return expanded

    def expand_at(self, words: list[str], index: int, active: tuple[str, ...] = ()) -> tuple[list[str], int]:
        """What the word at `index` and its arguments become, and where they end."""
        result, end = [words[index]], index + 1
        # An expansion may end in the name of a macro whose arguments follow in the text.
        while result and not isinstance(name := result[-1], _Unexpandable) and (macro := self._macro(name)):
            if name in active:
                return [*result[:-1], _Unexpandable(name)], end
            arguments: dict[str, list[str]] = {}
            if macro.parameters is not None:
                lists, after = _arguments(words, end)
                self._spend(after - end)
                if lists is None:
                    break
                arguments, end = _bind(macro, lists), after
            result[-1:] = self._replacement(macro, arguments, active, name)
        return result, end

    def _replacement(
        self, macro: Macro, arguments: Mapping[str, list[str]], active: tuple[str, ...], name: str
    ) -> list[str]:
        expanded = {word: self.expand(given, (*active, "")) for word, given in arguments.items()}
        self._spend(1 + sum(len(expanded[word]) if word in expanded else 1 for word in macro.body))
        return self.expand(_substitute(macro.body, arguments, expanded), (*active, name))

    def _spend(self, count: int) -> None:
        self._spent += count
        if self._spent > limits.MACRO_TOKENS:
            raise LimitError(f"the macros expand past the limit of {limits.MACRO_TOKENS:,} tokens")


def _arguments(words: list[str], index: int) -> tuple[list[list[str]] | None, int]:
    """The arguments of a macro call that opens at `index`, and where it ends."""
    if words[index : index + 1] != ["("]:
        return None, index
    lists: list[list[str]] = [[]]
    depth = 0
    for end in range(index + 1, min(len(words), index + limits.MACRO_TOKENS + 1)):
        word = words[end]
        if depth == 0 and word == ")":
            return lists, end + 1
        depth += (word == "(") - (word == ")")
        if depth == 0 and word == ",":
            lists.append([])
        else:
            lists[-1].append(word)
    return None, len(words)


def _bind(macro: Macro, lists: list[list[str]]) -> dict[str, list[str]]:
    parameters = macro.parameters or ()
    bound = dict(zip(parameters, lists, strict=False))
    if macro.variadic:
        bound[parameters[-1]] = [word for words in lists[len(parameters) - 1 :] for word in (",", *words)][1:]
    return bound


def _substitute(
    body: tuple[str, ...], raw: Mapping[str, list[str]], expanded: Mapping[str, list[str]]
) -> list[str]:
    words: list[str] = []
    for before, word, after in zip(("", *body), body, (*body[1:], ""), strict=False):
        pasted = "##" in (before, after)
        new = (raw.get(word, [word]) or [""]) if pasted else expanded.get(word, [word])
        if before == "##" and words[-1:] == [","]:  # GNU's comma, which goes if nothing follows it.
            words[-1:] = [",", *new] if new[0] else []
        elif before == "##" and words:
            words[-1:] = [(words[-1] + new[0])[:_LONGEST_WORD], *new[1:]]
        elif word != "##":
            words += new
    return list(filter(None, words))
