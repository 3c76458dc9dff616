"""The sizes past which input is refused, before anything is allocated for it."""

from .errors import LayoutError, LimitError, Location

TEXT_BYTES = 4 * 2**20
NESTING = 200
SLOTS = 2**22
AXES = 8
STEPS = 40_000
MACRO_TOKENS = 100_000


def check_size(count: int, what: str) -> None:
    """Refuse a table of more than SLOTS entries."""
    if count > SLOTS:
        amount = f"{count:,}" if count < 10**18 else "over 10^18"
        raise LimitError(f"this layout has {amount} {what}; the limit is {SLOTS:,} (2^22)")


def check_axes(count: int) -> None:
    if count > AXES:
        raise LayoutError(f"a tile has at most {AXES} dimensions")


def too_long() -> LimitError:
    return LimitError(f"evaluating this text takes more than the limit of {STEPS:,} steps")


def too_deep(location: Location | None = None) -> LimitError:
    return LimitError(f"the text nests deeper than the limit of {NESTING} levels", location)
