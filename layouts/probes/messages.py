"""What passes between the child process and its parent, besides results."""

from __future__ import annotations

from typing import NamedTuple

from ..core.errors import LayoutError
from ..hardware.arch import ARCHS
from .backends.base import Unavailable
from .probe import Probe
from .report import Card


class Survey(NamedTuple):
    """The cards of this machine. The child sends it when the request is None."""

    cards: tuple[Card, ...]
    missing: tuple[str, ...]  # For each vendor with no card, why.

    @property
    def usable(self) -> tuple[Card, ...]:
        return tuple(card for card in self.cards if card.arch in ARCHS)

    def card(self, number: int) -> Card:
        if not self.cards:
            raise Unavailable("\n  ".join(("no usable GPU was found", *self.missing)))
        if not 0 <= number < len(self.cards):
            known = "; ".join(f"{number}: {card}" for number, card in enumerate(self.cards))
            raise LayoutError(f"there is no card {number}; the cards are {known}")
        return self.cards[number]


class Job(NamedTuple):
    """The child answers Unavailable, or else Ready and then a Result for each probe until one faults."""

    probes: tuple[Probe, ...]
    target: str  # As the compiler spells it.
    card: Card | None  # None: only compile.
    seed: int


class Ready(NamedTuple):
    compiler: str


class Faulted(NamedTuple):
    """The child sends this and exits, since a fault may have left the runtime unusable."""

    why: str
