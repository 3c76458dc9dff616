"""The sizes past which input is refused, before anything is allocated for it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from itertools import islice
from typing import TypeVar

from .errors import LayoutError, LimitError, Location

T = TypeVar("T")

TEXT_BYTES = 4 * 2**20
NESTING = 200
OPERATORS = 2000  # The depth of one evaluation, in which each operator of a long sum is a level.
SLOTS = 2**22
AXES = 8
STEPS = 40_000
MACRO_TOKENS = 100_000


def check_size(count: int, what: str) -> None:
    """Refuse a table of more than SLOTS entries."""
    if count > SLOTS:
        amount = f"{count:,}" if count < 10**18 else "over 10^18"
        raise LimitError(f"this layout has {amount} {what}; the limit is {SLOTS:,} (2^22)")


def too_large(what: str) -> LimitError:
    return LimitError(f"{what} is longer than the limit of {TEXT_BYTES // 2**20} MB")


def at_most(most: int, items: Iterable[T], nouns: str) -> list[T]:
    """All the items of a text. Past the limit, no further one is looked for."""
    found = list(islice(items, most + 1))
    if len(found) > most:
        raise too_many(most, nouns)
    return found


def too_many(most: int, nouns: str) -> LimitError:
    return LimitError(f"the text holds more {nouns} than the limit of {most:,}; give less of it")


def check_axes(count: int) -> None:
    if count > AXES:
        raise LayoutError(f"a tile has at most {AXES} dimensions")


def too_long() -> LimitError:
    return LimitError(f"evaluating this text takes more than the limit of {STEPS:,} steps")


def too_deep(location: Location | None = None) -> LimitError:
    return LimitError(f"the text nests deeper than the limit of {NESTING} levels", location)


@contextmanager
def nesting_limit() -> Iterator[None]:
    """Refuse text that nests so deeply that Python's stack runs out."""
    try:
        yield
    except RecursionError:
        raise too_deep() from None


def with_stack_room(step: Callable[[], T]) -> T:
    """Run a recursive step, in a new thread if this one has used half of its stack.

    Python counts the depth for each thread, so deep text needs no change to the process's recursion limit.
    """
    try:
        sys._getframe(sys.getrecursionlimit() // 2)
    except ValueError:
        pass
    else:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(copy_context().run, step).result()
    return step()
