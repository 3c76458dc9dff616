"""A block GEMM from any instruction: warps side by side, each repeating the instruction."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import prod

import numpy as np

from ...core.digits import Digit, Ints
from ...core.errors import LayoutError
from ...core.evidence import by_rule
from ...core.layout import Layout
from ...core.wording import plural, shape_text
from ..arch import ARCHS, Arch
from .fragment import REGISTER_BITS, slot_name
from .instruction import Instruction

MOST_THREADS = 1024
# Each choice of arrangement, with its default first.
CHOICES = {
    "warp_order": ("row", "column"),  # Whether warp 1 is beside warp 0, or below it.
    "spread": ("interleaved", "contiguous"),  # Whether a warp's repeats alternate with other warps'.
    "k_order": ("stepped", "packed"),  # Whether a lane's runs of k in successive repeats are neighbours.
}
_SPANS = {"A": "mk", "index": "mk", "sfa": "mk", "B": "kn", "sfb": "kn", "C": "mn", "D": "mn"}
# The registers that one SIMD has for each lane of a wave32.
_RDNA_FILES = {
    **dict.fromkeys(("gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201"), 1536),
    **dict.fromkeys(("gfx1102", "gfx1103", "gfx1150", "gfx1152"), 1024),
}


def register_limit(arch: Arch, lanes: int, threads: int) -> int | None:
    """The most 32-bit registers that each thread of a block can have; None if it is not known.

    A block's warps are spread over four register files, each of which is handed out in steps.
    The figures are what NVRTC 13.0 (sm_90) and clang 19 (CDNA1 to CDNA3, and RDNA in WGP mode) allot to a
    kernel that spills at a fixed block size. Other NVIDIA and CDNA targets are assumed to be the same.
    """
    if arch.vendor == "NVIDIA":
        most, file, step = 255, 512, 8
    elif arch.family.startswith("cdna"):
        most, file, step = 512, 512, 8  # Vector and accumulation registers together.
    elif arch.name in _RDNA_FILES:
        file = _RDNA_FILES[arch.name] * 32 // lanes
        most, step = 256, file // 64
    else:
        return None
    return min(most, file // -(-threads // (4 * lanes)) // step * step)


@dataclass(frozen=True)
class BlockGemm:
    """An instruction, repeated by a grid of warps. For wgmma, `warps` counts warpgroups."""

    instruction: Instruction
    warps: tuple[int, int] = (1, 1)
    repeats: tuple[int, int, int] = (1, 1, 1)
    warp_order: str = "row"
    spread: str = "interleaved"
    k_order: str = "stepped"
    modifiers: tuple[tuple[str, int | str], ...] = ()

    def __post_init__(self) -> None:
        instruction = self.instruction
        if not instruction.is_product:
            raise LayoutError(
                f"{instruction.name} moves data and multiplies nothing; name an MMA, MFMA or WMMA"
            )
        if min(*self.warps, *self.repeats) < 1:
            raise LayoutError(f"each count of {self.unit}s and of repeats must be 1 or more")
        if self.threads > MOST_THREADS:
            raise LayoutError(
                f"{self.warps[0]} × {self.warps[1]} {self.unit}s are {self.threads:,} threads, "
                f"and a block has at most {MOST_THREADS:,}; "
                f"use at most {MOST_THREADS // instruction.threads} {self.unit}s"
            )
        if self.k_order == "packed" and not can_pack(instruction):
            raise LayoutError(
                "packing renumbers k, which needs both inputs in registers, dense and without block scales; "
                f"use k_order=stepped for {instruction.name}"
            )

    @classmethod
    def repeats_for(
        cls, instruction: Instruction, warps: tuple[int, int], tile: tuple[int, ...]
    ) -> tuple[int, int, int]:
        """The repeats that cover a tile of m, n and perhaps k."""
        steps = cls(instruction, warps).tile
        for axis, length, step in zip("mnk", tile, steps, strict=False):
            if length < 1 or length % step:
                raise LayoutError(
                    f"the tile's {axis} = {length} is not a multiple of the {step} that one repeat covers; "
                    f"use {nearest_multiples(length, step)}"
                )
        m, n, k = (length // step for length, step in zip((*tile, steps[2]), steps, strict=False))
        return m, n, k

    @property
    def unit(self) -> str:
        return unit_of(self.instruction)

    @property
    def threads(self) -> int:
        return prod(self.warps) * self.instruction.threads

    @property
    def tile(self) -> tuple[int, int, int]:
        (warps_m, warps_n), (m, n, k), one = self.warps, self.repeats, self.instruction
        return warps_m * m * one.m, warps_n * n * one.n, k * one.k

    def __str__(self) -> str:
        """Text that parses back."""
        one = self.instruction
        options: dict[str, object] = {
            f"{self.unit}s": shape_text(self.warps),
            "repeats": shape_text(self.repeats),
        }
        options |= {name: getattr(self, name) for name in CHOICES if getattr(self, name) != CHOICES[name][0]}
        options |= dict(self.modifiers) | {"arch": one.arch}
        if one.generation.startswith("rdna"):
            options["wave"] = one.lanes
        return (
            f"block_gemm({one.spelling}, {', '.join(f'{name}={value}' for name, value in options.items())})"
        )

    def _repeats(self, operand: str) -> dict[str, int]:
        """The repeats along each of an operand's two axes, slowest first. k is always the fastest."""
        counts = zip("mnk", self.repeats, strict=True)
        return {axis: count for axis, count in counts if axis in _SPANS[operand]}

    def registers(self) -> dict[str, int]:
        """For each operand that is in registers, how many a thread needs to hold the whole tile's."""
        return {
            operand: prod(self._repeats(operand).values()) * self._per_repeat(operand)
            for operand in self.instruction.operands
            if operand != "C"
        }

    def _per_repeat(self, operand: str) -> int:
        return self.instruction.fragment(operand, dict(self.modifiers)).registers

    @property
    def least_registers(self) -> int:
        """The accumulator, and one repeat of everything else. wgmma may read A from shared memory."""
        inputs = [
            name for name in self.registers() if name != "D" and (name, self.unit) != ("A", "warpgroup")
        ]
        return self.registers().get("D", 0) + sum(map(self._per_repeat, inputs))

    @property
    def register_limit(self) -> int | None:
        return register_limit(ARCHS[self.instruction.arch], self.instruction.lanes, self.threads)

    def warnings(self) -> tuple[str, ...]:
        least, limit = self.least_registers, self.register_limit
        if limit and self.instruction.generation == "cdna1" and least <= limit:
            least, limit = self.registers().get("D", 0), limit // 2  # Only one half can accumulate.
        if limit is None or least <= limit:
            return ()
        return (
            f"A thread needs at least {least:,} registers, but in a block of {self.threads:,} on "
            f"{self.instruction.arch} it can have {limit}, so they would spill. Use fewer repeats.",
        )

    def layout(self, operand: str | None = None) -> Layout:
        """An operand for the whole block. A value is (repeats..., the instruction's own value)."""
        name = self.instruction.operand(operand)
        inner = self.instruction.layout(name, dict(self.modifiers))
        shape, warps, repeats = self._outer(name, inner)
        whole = Layout(
            shape=shape,
            dims=inner.dims,
            lanes=inner.lanes,
            thread_digits=(*warps, Digit(inner.threads, None)),
            value_digits=(*repeats, Digit(inner.values, None)),
        )
        if inner.has_digits and not self._packs(name):
            threads, values = (*warps, *_own(inner.thread_digits)), (*repeats, *_own(inner.value_digits))
            whole = replace(whole, thread_digits=threads, value_digits=values)
        else:
            fragments = np.tile(
                self._fragment(name, inner), (prod(self.warps), whole.values // inner.values, 1)
            )
            coords = np.where(fragments < 0, -1, whole.coords + fragments)
            whole = Layout.from_table(coords, shape=shape, dims=inner.dims, lanes=inner.lanes)
        return replace(
            inner,
            shape=shape,
            thread_digits=whole.thread_digits,
            value_digits=whole.value_digits,
            table=whole.table,
            slots=self._slots(name),
            name=f"{name} of a {shape_text(self.tile)} block GEMM",
            evidence=f"{by_rule(inner.evidence)}, for one instruction's map",
            warnings=(*inner.warnings, *self.warnings()),
            notes=(self.summary(), *inner.notes),
        )

    def _outer(self, operand: str, inner: Layout) -> tuple[tuple[int, ...], list[Digit], list[Digit]]:
        """The block's shape, and the digits that choose a warp and a repeat."""
        shape, rank, spans = list(inner.shape), len(inner.shape), _SPANS[operand]
        counts = dict(zip("mn", self.warps, strict=True))
        warps = {axis: Digit(count, None, name=f"{self.unit} along {axis}") for axis, count in counts.items()}
        repeats = []
        for axis, count in self._repeats(operand).items():
            dim, sharing = rank - 2 + spans.index(axis), counts.get(axis, 1)
            length = shape[dim]
            shape[dim] *= count * sharing
            step, apart = (
                (length * sharing, length) if self.spread == "interleaved" else (length, length * count)
            )
            if axis == "k":
                step = self._run if self._packs(operand) else length
            else:
                warps[axis] = warps[axis]._replace(axis=dim, step=apart)
            repeats.append(Digit(count, dim, step, f"repeat along {axis}"))
        return tuple(shape), [warps[axis] for axis in ("mn" if self.warp_order == "row" else "nm")], repeats

    def _packs(self, operand: str) -> bool:
        return self.k_order == "packed" and operand in ("A", "B") and self.repeats[2] > 1

    @property
    def _run(self) -> int:
        """How many neighbours along k a lane's first values of A are."""
        ks = self.instruction.layout("A", dict(self.modifiers)).coords[0, :, -1]
        breaks = np.flatnonzero(ks != np.arange(len(ks)))
        return int(breaks[0]) if breaks.size else len(ks)

    def _fragment(self, operand: str, inner: Layout) -> Ints:
        """One repeat's table. Packed, it leaves room after each run for the other repeats' runs."""
        coords = inner.coords.copy()
        if self._packs(operand):
            ks, run = coords[..., inner.dims.index("k")], self._run
            ks += np.maximum(ks, 0) // run * run * (self.repeats[2] - 1)
        return coords

    def _slots(self, operand: str) -> tuple[str, ...]:
        fragment = self.instruction.fragment(operand, dict(self.modifiers))
        prefix, size = self.instruction.slots(fragment)[0][0], fragment.registers * REGISTER_BITS
        return tuple(
            slot_name(prefix, repeat * size + offset, fragment.bits)
            for repeat in range(prod(self._repeats(operand).values()))
            for offset in fragment.offsets
        )

    def summary(self) -> str:
        registers = ", ".join(f"{count:,} for {name}" for name, count in self.registers().items())
        times = "once" if max(self.repeats) == 1 else plural(prod(self.repeats), "time")
        return (
            f"Each of {plural(prod(self.warps), self.unit)} issues {self.instruction.name} "
            f"{times} for the {shape_text(self.tile)} tile. Registers per thread: {registers}."
        )


def nearest_multiples(length: int, step: int) -> str:
    """Such as '96 or 128': the lengths to suggest in place of one that does not fit."""
    below = length // step * step
    return f"{below} or {below + step}" if below > 0 else str(step)


def unit_of(instruction: Instruction) -> str:
    """The group of threads that issues an instruction."""
    return "warpgroup" if instruction.warps > 1 else "warp"


def can_pack(instruction: Instruction) -> bool:
    return not (instruction.sparse or instruction.scaled) and {"A", "B"} <= set(instruction.operands)


def _own(digits: tuple[Digit, ...]) -> list[Digit]:
    """An instruction's digits. Its thread and value numbers are no longer the block's."""
    return [
        digit._replace(name=f"fragment {digit.name}") if digit.name.startswith(("value", "thread")) else digit
        for digit in digits
    ]
