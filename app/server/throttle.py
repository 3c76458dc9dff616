"""Limits on how often one visitor may ask for something."""

from __future__ import annotations

import time
from collections import OrderedDict
from collections.abc import Hashable

_REMEMBERED = 10_000


class Throttle:
    """Each asker may make `burst` requests at once, and `rate` a second from then on."""

    def __init__(self, rate: float, burst: int) -> None:
        self.rate, self._burst = rate, burst
        self._spent: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def allows(self, asker: Hashable = None, cost: float = 1) -> bool:
        now = time.monotonic()
        spent, then = self._spent.pop(asker, (0.0, now))
        spent = max(0.0, spent - (now - then) * self.rate)
        allowed = spent + cost <= self._burst
        self._spent[asker] = (spent + cost if allowed else spent), now
        if len(self._spent) > _REMEMBERED:
            self._spent.popitem(last=False)
        return allowed
