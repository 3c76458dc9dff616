"""What orders the accesses of two warps, as vector clocks.

A warp's own time goes up whenever it releases. An access of warp v at time t is ordered before all that warp
w does once `now[w, v] >= t`. The lanes of one warp share a clock.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .cells import Mask

Times = NDArray[np.int32]


class Clocks:
    def __init__(self, warps: int) -> None:
        self.now: Times = np.eye(warps, dtype=np.int32)  # Transfers keep it, so it is never changed in place.
        self.start: Times = np.zeros(warps, np.int32)
        self._vouched = np.zeros_like(self.now)

    def _warps(self, threads: Mask) -> Mask:
        return np.asarray(threads.reshape(len(self.now), -1).any(axis=1))

    def release(self, threads: Mask, earlier: Times | None = None) -> Times:
        """All that some threads have done or seen, joined with what was released earlier."""
        warps = self._warps(threads)
        seen = np.maximum(self.now, self._vouched)[warps].max(axis=0, initial=0)
        self.now = self.now + np.diag(warps)
        return np.asarray(seen if earlier is None else np.maximum(seen, earlier))

    def acquire(self, threads: Mask, released: Times) -> None:
        self.now = np.maximum(self.now, self._warps(threads)[:, None] * released)

    def vouch(self, threads: Mask) -> None:
        """Any of these warps may now release for all of them, as one thread does for a warpgroup's MMA."""
        self._vouched[self._warps(threads)] = self.release(threads)
