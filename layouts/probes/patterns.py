"""Random shared-memory access patterns, made to reach every clause of a bank rule."""

from __future__ import annotations

import numpy as np

from ..analysis.banks import INACTIVE
from ..core.memory import Longs
from ..hardware.bank_rules import BankRule
from ..hardware.shared_ops import MATRIX_ROWS, WORD_BYTES

_SPANS_BYTES = (64, 128, 256, 512, 2048, 16384)
# Which lane of its quad each lane takes its address from. The first two pair a load; the others nearly do.
_QUADS = np.array([(0, 0, 2, 2), (0, 1, 0, 1), (0, 1, 1, 0), (0, 0, 0, 3), (0, 0, 2, 3), (0, 1, 2, 3)])


def _shared_in_quads(addresses: Longs, random: np.random.Generator) -> Longs:
    kinds = np.full(len(addresses) // 4, random.integers(2))
    match random.integers(4):
        case 0:
            kinds[random.integers(len(kinds))] = random.integers(len(_QUADS))
        case 1:
            kinds[len(kinds) // 2 :] = random.integers(len(_QUADS))
    return np.take_along_axis(addresses.reshape(-1, 4), _QUADS[kinds], axis=1).ravel()


def _pattern(rule: BankRule, random: np.random.Generator) -> Longs:
    step = rule.unit_bytes if rule.lane_bytes > WORD_BYTES else rule.lane_bytes
    addresses = random.integers(random.choice(_SPANS_BYTES) // step, size=rule.wave) * step
    match random.integers(5):
        case 0:  # Evenly spaced.
            addresses = (np.arange(rule.wave) * random.integers(1, 17) + random.integers(32)) * step
        case 1:  # Crowded into a few banks.
            places = random.integers(random.integers(1, 5), size=rule.wave)
            addresses = random.integers(64, size=rule.wave) * rule.banks * WORD_BYTES + places * step
    if random.random() < 0.5:
        addresses = _shared_in_quads(addresses, random)
    if rule.op.is_matrix:
        addresses[len(rule.phases) * MATRIX_ROWS :] = INACTIVE
    elif random.random() < 0.4:
        run = random.choice((1, 8))
        addresses[(random.random(rule.wave // run) < 0.5).repeat(run)] = INACTIVE
    return addresses


def random_patterns(rule: BankRule, count: int, random: np.random.Generator) -> Longs:
    """[pattern, lane] of byte addresses. All differ, and each has an active lane."""
    found: dict[bytes, Longs] = {}
    while len(found) < count:
        addresses = _pattern(rule, random)
        if addresses.max() != INACTIVE:
            found[addresses.tobytes()] = addresses
    return np.array(list(found.values()))
