"""Turns what a check found at an instruction into a Problem, and finds the instructions behind a value."""

from __future__ import annotations

import numpy as np

from ...tracing.cells import TAG_MASK
from ...tracing.trace import Site, Transfer
from .flow import Flow
from .lines import Lines
from .report import Mismatch, Problem


class Blame:
    def __init__(self, flow: Flow, lines: Lines) -> None:
        self.flow, self.lines = flow, lines

    def problem(self, kind: str, site: Site, text: str, mismatch: Mismatch | None = None) -> Problem:
        return Problem(kind, *self.lines.of(site), text, mismatch, self.lines.callers(site))

    def load_of(self, ref: int, warp: int | None = None) -> tuple[Transfer, int] | None:
        """The first read of shared memory that gave a value, to a warp if one is named; and its address."""
        trace = self.flow.trace
        for tag in dict.fromkeys((ref & TAG_MASK, int(self.flow.describe(np.array([ref])).elements[0]))):
            for one in trace.transfers:
                if tag and one.space == "shared" and one.is_load:
                    there = (one.cells == tag) & (one.addresses >= 0)[:, None]
                    if warp is not None and not one.bulk:
                        there &= (np.arange(len(there)) // trace.lanes == warp)[:, None]
                    if there.any():
                        row, place = np.argwhere(there)[0]
                        return one, int(one.addresses[row] + place)
        return None

    def store_before(self, load: Transfer, address: int) -> Transfer | None:
        """The last write of a shared address before a read of it."""
        transfers = self.flow.trace.transfers
        for one in reversed(transfers[: transfers.index(load)]):
            distance = address - one.addresses[one.addresses >= 0]
            if (
                one.space == "shared"
                and not one.is_load
                and ((distance >= 0) & (distance < one.cells.shape[1])).any()
            ):
                return one
        return None
