"""Whether a variable keeps its first value. Statements are not run, so one that may not is asked for."""

from __future__ import annotations

from collections.abc import Iterator

from .program import Program
from .scopes import Frame
from .statements import Declaration, Function, Parameter, Record, Variable
from .tokens import CLOSERS, Span, Tokens, is_name

_CHANGES = frozenset(("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", "++", "--"))
_READS_ONLY = frozenset(("min", "max", "if", "constexpr", "sizeof", "decltype", "static_assert", "return"))
_CHANGES_ARGUMENTS = frozenset(("swap", "exchange", "tie", "ref"))
_REACH = 200  # How many tokens back the bracket around a name is sought.


def _uses(tokens: Tokens, variable: Variable, frame: Frame) -> Iterator[int]:
    block = frame.block.span
    later = tokens.places_in(variable.name, Span(max(variable.span.stop, block.start), block.stop))
    return (index for index in later if tokens[index - 1] not in ("::", ".", "using"))


def _is_assigned(tokens: Tokens, after: int) -> bool:
    return tokens[after] in _CHANGES or (tokens[after], tokens[after + 1]) == (">", ">=")


def may_change(program: Program, variable: Variable, frame: Frame) -> bool:
    tokens = program.tokens
    if not isinstance(variable, Parameter):
        if isinstance(frame.owner, Record):  # A constructor may set what is not static.
            return not (variable.constant and {"static", "constexpr"} & set(tokens.within(variable.type)))
        if variable.constant:
            return False
    elif isinstance(frame.owner, Declaration) and variable in (frame.owner.template or ()):
        return False
    # Parameters and the parts of a tuple are passed on all the time, so there it takes a further sign.
    trusting = isinstance(variable, Parameter) or variable.part is not None
    for index in _uses(tokens, variable, frame):
        before, after = tokens[index - 1], tokens[index + 1]
        if _is_assigned(tokens, index + 1) or before in ("++", "--"):
            return True
        if (
            before in ("=", "{", "(") and tokens[index - 3] == "&" and _names_reference(tokens, index - 2)
        ) or (before == "&" and tokens[index - 2] in "(,="):
            return True
        if after in (":", ")") and _is_assigned_as_a_group(tokens, index):
            return True
        passed = before in ("(", ",") and after in (")", ",") and tokens[index - 2] not in _READS_ONLY
        if passed and (not trusting or _call_may_change(program, index, frame)):
            return True
    return False


def _names_reference(tokens: Tokens, at: int) -> bool:
    """Whether the name after a '&' is being declared, as in `int& r{x}` and unlike `mask & f(x)`."""
    start = at - 2
    while is_name(tokens[start]) or tokens[start] in ("::", "<", ">"):
        start -= 1
    return tokens[at + 1] == "=" or (tokens[start] in (";", "{", "}") and tokens[start + 1] != "return")


def _is_assigned_as_a_group(tokens: Tokens, index: int) -> bool:
    """As in `(test ? a : b) = 1`, and unlike `table(a) = 1`."""
    opener = _opener_around(tokens, index)
    is_call = is_name(tokens[opener - 1]) or tokens[opener - 1] in (">", ")", "]")
    return not is_call and _is_assigned(tokens, tokens.after(opener))


def _opener_around(tokens: Tokens, index: int) -> int:
    openers = (at for at in range(index - 1, max(index - _REACH, 0), -1) if tokens[at] in CLOSERS)
    return next((at for at in openers if tokens.partners[at] > index), index)


def _call_may_change(program: Program, argument: int, frame: Frame) -> bool:
    """Whether the call around an argument is made for its effect, or may take a reference."""
    tokens = program.tokens
    opener = _opener_around(tokens, argument)
    if tokens[opener] != "(":
        return False
    name, start = tokens[opener - 1], opener - 1
    while tokens[start - 1] == "::":
        start -= 2
    if name in _CHANGES_ARGUMENTS:
        return True
    if is_name(name) and name not in _READS_ONLY and tokens[start - 1] in (";", "{", "}"):
        return True
    declared = (found for outer in frame.chain() for found in outer.block.names.get(name, ()))
    parameters = (one for found in declared if isinstance(found, Function) for one in found.parameters)
    return any(_is_reference(tokens, parameter.type) for parameter in parameters)


def _is_reference(tokens: Tokens, type: Span) -> bool:
    words = tokens.within(type)
    return "&" in words and "const" not in words


def entry_may_change(tokens: Tokens, variable: Variable, frame: Frame) -> bool:
    """Whether something is assigned to a part of a list, as in `sizes(i) = 1` or `sizes.at(i) = 1`."""
    for index in _uses(tokens, variable, frame):
        at = index + 1
        while tokens[at] in (".", "(", "[", "template") or tokens[at - 1] in (".", "template"):
            at = tokens.after(at)
            at = (tokens.angle_end(at, frame.block.span.stop) or at) + 1 if tokens[at] == "<" else at
        if _is_assigned(tokens, at) or tokens[index - 1] in ("++", "--"):
            return True
    return False
