"""Find the statements around some tokens, without reading the rest of a long text."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from .statements import Block, Declaration, Outline, Statement, Variable

_STOP = attrgetter("span.stop")


class Placed(NamedTuple):
    statement: Statement
    holders: tuple[Declaration, ...]  # The declarations around it, outermost first, and itself if it is one.
    branched: bool  # It stands in a branch or a loop of the last of those.


def _start(statement: Statement) -> int:
    """In `Tile a, b;` the type is b's too."""
    if isinstance(statement, Variable) and statement.type:
        return min(statement.span.start, statement.type.start)
    return statement.span.start


def around(
    outline: Outline,
    block: Block,
    positions: Sequence[int],
    holders: tuple[Declaration, ...] = (),
    branched: bool = False,
) -> Iterator[Placed]:
    """The statements that hold any of some rising positions, in the order of the text."""
    statements, index = block.statements, 0
    while index < len(statements):
        statement = statements[index]
        at = bisect_left(positions, _start(statement))
        if at == len(positions):
            return
        if positions[at] >= statement.span.stop:
            index = bisect_left(statements, positions[at] + 1, index + 1, key=_STOP)
            continue
        index += 1
        declares = isinstance(statement, Declaration)
        inner = (*holders, statement) if isinstance(statement, Declaration) else holders
        yield Placed(statement, inner, branched and not declares)
        for body in statement.bodies:
            if bisect_left(positions, body.start) < bisect_left(positions, body.stop):
                yield from around(outline, outline.block(body), positions, inner, not declares)
