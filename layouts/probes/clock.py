"""Bank conflicts by the clock, which needs no profiler: on random patterns, and on a user's own accesses."""

from __future__ import annotations

import zlib
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..analysis.banks import INACTIVE, Traffic, distinct
from ..core.errors import LayoutError
from ..core.evidence import Claim
from ..core.memory import Longs
from ..core.wording import plural
from ..hardware.arch import Arch
from ..hardware.bank_rules import BankRule, bank_rule, check_op
from ..hardware.shared_ops import LANE_BYTES, MATRIX_ROWS, WORD_BYTES, Op
from .judging import claim
from .kernel import Kernel, register_list
from .number_formats import Numbers
from .probe import ALL_SHARED, Dump, Finding, Judge, Launch, Probe, Table, Tables
from .report import TOLERANCE_CYCLES, Timings

_THREADS, ROUNDS = 1024, 64
_ACCESSES_PER_WARP = ROUNDS * 16
_REPEATS = 3  # The quickest counts, in case another process had the GPU for a moment.
LINE_BYTES = 256  # Moving an address by a multiple of this keeps its bank on every card.
_PTX_TYPES = {1: "u8", 2: "u16", 4: "b32", 8: "v2.b32", 16: "v4.b32"}
REFERENCES = 3
_DISTURBED = (
    "The same accesses took different times, so the clock proves nothing. "
    "Run it again while no other process uses the card."
)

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
    step = rule.alignment_bytes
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
    """[pattern, lane] of byte addresses that reach every clause of a rule. All differ, and none is idle."""
    found: dict[bytes, Longs] = {}
    while len(found) < count:
        addresses = _pattern(rule, random)
        if addresses.max() != INACTIVE:
            found[addresses.tobytes()] = addresses
    return np.array(list(found.values()))


def rules_of(arch: Arch) -> Iterator[BankRule]:
    """Every access that a target has, and whose banks we claim to know."""
    widths = (*LANE_BYTES, 12) if arch.vendor == "AMD" else LANE_BYTES
    ops = [Op(kind, lane_bytes=width) for kind in ("ld", "st") for width in widths]
    ops += [
        Op(kind, count, trans, 16)
        for kind in ("ldmatrix", "stmatrix")
        for count in (1, 2, 4)
        for trans in (False, True)
    ]
    for op in ops:
        try:
            check_op(op, arch)
        except LayoutError:
            continue
        yield from (bank_rule(op, arch, wave) for wave in arch.waves)


def _kernel(rule: BankRule) -> Kernel:
    op, registers = rule.op, -(-rule.lane_bytes // WORD_BYTES)
    if rule.arch.vendor == "AMD":
        opcode = rule.name
    elif op.is_matrix:
        registers = len(rule.phases)
        opcode = f"{op.kind}.sync.aligned.m8n8.x{registers}{'.trans' if op.trans else ''}.shared.b16"
    else:
        opcode = f"{op.kind}.volatile.shared.{_PTX_TYPES[rule.lane_bytes]}"
    return Kernel.with_opcode(
        "clock.hip" if rule.arch.vendor == "AMD" else "clock.cu",
        opcode,
        rule.wave,
        LIST=register_list(0, registers, braces=op.is_matrix or registers > 1),
        REGISTERS=registers,
        STORES=not op.is_load,
        LANES=rule.wave,
        ROUNDS=ROUNDS,
    )


def predicted_cycles(rule: BankRule, addresses: Longs) -> Longs:
    return np.array([Traffic(rule, pattern[None]).cycles for pattern in addresses])


@dataclass(frozen=True)
class ClockProbe(Probe):
    """Three reference patterns go first: one with no conflict, one with some, and the worst."""

    rule: BankRule

    @abstractmethod
    def patterns(self) -> tuple[Longs, Longs]:
        """Byte addresses as [pattern, lane], and how often each pattern occurs."""

    @abstractmethod
    def summary(self, measured: float, counts: Longs) -> str:
        """What a pass says, given the total of the measured cycles."""

    @cached_property
    def timed(self) -> tuple[Longs, Longs]:
        """The references, and then the patterns."""
        strides = (self.rule.unit_bytes, 4 * self.rule.unit_bytes, LINE_BYTES)
        addresses, counts = self.patterns()
        references = np.outer(strides, np.arange(self.rule.wave))
        return np.concatenate([references, addresses]), np.pad(counts, (REFERENCES, 0))

    def kernels(self) -> list[Kernel]:
        return [_kernel(self.rule)]

    def launches(self, random: np.random.Generator) -> list[Launch]:
        addresses = self.timed[0]
        if self.rule.op.is_matrix:  # Unused lanes get addresses that would conflict if the card read them.
            addresses = np.where(addresses == INACTIVE, np.arange(self.rule.wave) * 128, addresses)
        sent = np.tile(np.pad(addresses, ((0, 0), (0, 1))).astype(np.uint32), (_REPEATS, 1))
        return [Launch(self.kernels()[0], len(sent), _THREADS, sent, (_REPEATS, len(addresses)), ALL_SHARED)]

    def drawn(self) -> Tables:
        return {"cycles": predicted_cycles(self.rule, self.timed[0])}

    def wrong(self, drawn: Tables) -> Iterator[Tables]:
        yield {"cycles": predicted_cycles(self.rule._replace(banks=self.rule.banks // 2), self.timed[0])}

    def _scaled(self, ticks: Numbers, cycles: Table) -> tuple[Numbers, Numbers]:
        """Measured and predicted cycles. On Hopper a wavefront is known to take exactly one tick."""
        if self.rule.arch.family == "hopper":
            return ticks, cycles.astype(float)
        measured = ticks * cycles[REFERENCES - 1] / max(ticks[REFERENCES - 1], 1e-9)
        return measured, np.maximum(cycles, measured[0])

    def judge(self, dumps: Sequence[Dump]) -> Judge:
        accesses = _THREADS // self.rule.wave * _ACCESSES_PER_WARP
        ticks, next_quickest = np.sort(dumps[0].received, axis=0)[:2] / accesses
        addresses, counts = self.timed

        def judge(drawn: Tables) -> Finding:
            measured, predicted = self._scaled(ticks, drawn["cycles"])
            missed = np.abs(measured - predicted) > TOLERANCE_CYCLES
            points: Counter[tuple[float, float]] = Counter()
            for index in np.flatnonzero((counts > 0) | missed):
                point = round(float(predicted[index]), 2), round(float(measured[index]), 2)
                points[point] += int(counts[index])
            timings = Timings(
                *zip(*((*point, count) for point, count in sorted(points.items())), strict=True)
            )
            if not missed.any():
                summary = self.summary(float(np.rint(measured) @ counts), counts)
                return Finding(True, summary, timings=timings)
            unsteady = (next_quickest - ticks) * measured > TOLERANCE_CYCLES * ticks
            if unsteady[:REFERENCES].any() or unsteady[missed].all():
                return Finding(False, _DISTURBED, conclusive=False)
            worst = int(np.abs(measured - predicted).argmax())
            lanes = " ".join("-" if address < 0 else str(address) for address in addresses[worst])
            summary = (
                f"{int(missed.sum()):,} of {plural(len(missed), 'pattern')} missed the prediction. The worst "
                f"took {measured[worst]:.2f} cycles, not {predicted[worst]:.3g}, with the addresses {lanes}."
            )
            return Finding(False, summary, timings=timings)

        return judge


@dataclass(frozen=True)
class RandomClock(ClockProbe):
    kind = "clock"

    seed: int

    @property
    def name(self) -> str:
        wave = "" if self.rule.wave == self.rule.arch.waves[0] else " wave64"
        return f"banks of {self.rule.name}{wave}"

    def patterns(self) -> tuple[Longs, Longs]:
        count = 192 if self.rule.paired_phases else 64
        random = np.random.default_rng([self.seed, zlib.crc32(self.name.encode())])
        return random_patterns(self.rule, count, random), np.ones(count, np.int64)

    def summary(self, measured: float, counts: Longs) -> str:
        return f"All {int(counts.sum())} random patterns took the predicted cycles."

    def claims(self) -> list[Claim]:
        return [claim(self.rule.subject, "", self.rule.table)]


@dataclass(frozen=True, eq=False)
class AccessClock(ClockProbe):
    """Every instruction with which a layout reads or writes a memory."""

    kind = "access"

    label: str
    addresses: Longs

    @property
    def name(self) -> str:
        return f"{self.label}: {self.rule.name}"

    def patterns(self) -> tuple[Longs, Longs]:
        """Each instruction's lines are moved together, so that a tile of any size fits in shared memory."""
        lines, within = np.divmod(self.addresses, LINE_BYTES)
        ranks = np.empty_like(lines)
        np.put_along_axis(ranks, np.argsort(lines, axis=1), distinct(lines)[1].cumsum(axis=1) - 1, axis=1)
        moved = np.where(self.addresses < 0, INACTIVE, ranks * LINE_BYTES + within)
        return np.unique(moved[moved.max(axis=1) >= 0], axis=0, return_counts=True)

    def summary(self, measured: float, counts: Longs) -> str:
        ways = Traffic(self.rule, self.addresses).ways
        conflicts = "conflict-free" if ways <= 1 else f"with {ways}-way conflicts"
        instructions = plural(int(counts.sum()), "instruction")
        return f"{instructions} took {measured:,.0f} cycles, {conflicts}, as predicted."
