"""Times AMD's two-address, transposing and direct-to-LDS instructions against the plain rule for them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..analysis.banks import INACTIVE
from ..core.evidence import Claim
from ..core.memory import Longs
from ..hardware.arch import Arch
from ..hardware.bank_rules import BankRule, bank_rule
from ..hardware.lds_forms import Form, forms_of, subject_of
from ..hardware.shared_ops import WORD_BYTES, Op
from .clock import LINE_BYTES, REFERENCES, ROUNDS, RandomClock, predicted_cycles
from .judging import claim
from .kernel import Kernel, opcode_string
from .probe import Dump, Judge, Launch, Tables


@dataclass(frozen=True)
class FormClock(RandomClock):
    """A plain read of 4 bytes gives the scale, so a form that is twice as dear as we think does not pass.

    A direct load is slower than LDS, which would hide its write. So each is issued beside that plain read at
    its worst, and what it adds is its share of the banks' time.
    """

    form: Form

    @property
    def name(self) -> str:
        return super().name.replace(self.rule.name, self.form.name)

    @cached_property
    def _plain(self) -> RandomClock:
        return RandomClock(
            bank_rule(Op("ld", lane_bytes=WORD_BYTES), self.rule.arch, self.rule.wave), self.seed
        )

    @property
    def _borrowed(self) -> slice:
        """The references that are the plain read's."""
        return slice(0 if self.form.is_direct else REFERENCES - 1, REFERENCES)

    def patterns(self) -> tuple[Longs, Longs]:
        addresses, size = super().patterns()[0], self.rule.lane_bytes
        if self.form.is_direct:
            addresses = np.add.outer(np.arange(0, LINE_BYTES, size), size * np.arange(self.rule.wave))
        elif not self.form.second:  # A transposing read needs every lane.
            addresses = addresses[(addresses != INACTIVE).all(axis=1)]
        return addresses, np.ones(len(addresses), np.int64)

    def kernels(self) -> list[Kernel]:
        form, lanes = self.form, self.rule.wave
        own = Kernel.with_opcode(
            "direct_clock.hip" if form.is_direct else "clock.hip",
            form.name,
            lanes,
            REGISTERS=self.rule.lane_bytes // WORD_BYTES * (2 if form.second and form.plain.is_load else 1),
            STORES=not form.plain.is_load,
            PAIRED=bool(form.second),
            LANES=lanes,
            ROUNDS=ROUNDS,
            READ=opcode_string(self._plain.rule.name),
        )
        return [own, *self._plain.kernels()]

    def launches(self, random: np.random.Generator) -> list[Launch]:
        return [*super().launches(random), *self._plain.launches(random)]

    def _tables(self, rule: BankRule) -> Tables:
        addresses, plain = self.timed[0], self._plain.drawn()["cycles"]
        cycles = predicted_cycles(rule, addresses)
        if self.form.second:
            cycles += predicted_cycles(rule, np.where(addresses < 0, INACTIVE, addresses + self.form.second))
        if self.form.is_direct:
            cycles += plain[REFERENCES - 1]
        cycles[self._borrowed] = plain[self._borrowed]
        return {"cycles": cycles}

    def drawn(self) -> Tables:
        return self._tables(self.rule)

    def wrong(self, drawn: Tables) -> Iterator[Tables]:
        yield self._tables(self.rule._replace(banks=self.rule.banks // 2))

    def judge(self, dumps: Sequence[Dump]) -> Judge:
        own, plain = dumps
        received = own.received.copy()
        received[:, self._borrowed] = plain.received[:, self._borrowed]
        return super().judge([own._replace(received=received)])

    def summary(self, measured: float, counts: Longs) -> str:
        accesses = f"two {self.rule.name}" if self.form.second else f"one {self.rule.name}"
        return f"All {int(counts.sum())} patterns took the cycles of {accesses}."

    def claims(self) -> list[Claim]:
        return [claim(subject_of(self.form.name, self.rule.arch), "", self.rule.table)]


def form_clocks(arch: Arch, seed: int) -> Iterator[FormClock]:
    for form in forms_of(arch):
        yield from (FormClock(bank_rule(form.plain, arch, wave), seed, form) for wave in arch.waves)
