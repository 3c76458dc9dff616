"""A checked kernel on a card: its block runs on small integers, and its traced addresses are timed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from math import prod

import numpy as np

from ..core.memory import Longs
from ..tracing.launch import Tensor
from .kernel import Kernel
from .number_formats import NumberFormat, Numbers, number_format
from .probe import BlockLaunch, Dump, Finding, Judge, Launch, Probe, Tables, Words

CLAIMS = ("other", "copy", "transpose", "product")
_ALIGNMENT = 256
# How far storing a sum in a narrow type may change it, relative to its size.
_MOST_ROUNDING = {"bf16": 2**-8, "f16": 2**-11, "e4m3": 2**-4, "e5m2": 2**-3}


def starts_of(sizes: Sequence[int]) -> list[int]:
    """Where each tensor lies in the one buffer that holds them all, and last that buffer's size."""
    return [0, *np.cumsum([-(-size // _ALIGNMENT) * _ALIGNMENT + _ALIGNMENT for size in sizes]).tolist()]


@dataclass(frozen=True, eq=False)
class BlockProbe(Probe):
    """The card's numbers are judged by numpy alone. All that the trace gives is which elements are stored."""

    kind = "block"

    title: str
    launch: BlockLaunch  # With no data yet.
    tensors: Sequence[tuple[Tensor, int]]  # Those with a shape, and where each starts in the data.
    stored: dict[str, Longs]  # For each output, the row-major indices of the elements that the block stores.
    computes: str
    family: str  # The card's, which decides how its 8-bit floats are coded.

    @property
    def name(self) -> str:
        return f"one block of {self.title}"

    @property
    def opcode(self) -> str:
        return self.launch.entry

    def kernels(self) -> list[Kernel]:
        return []

    def launches(self, random: np.random.Generator) -> list[Launch]:
        return []

    def _coding(self, tensor: Tensor) -> NumberFormat:
        return number_format(tensor.dtype, generation=self.family)

    def block_launch(self, random: np.random.Generator) -> BlockLaunch:
        data = np.zeros(self.launch.data_bytes, np.uint8)
        for tensor, start in self.tensors:
            coding = self._coding(tensor)
            numbers = random.integers(-2 * coding.signed, 3, prod(tensor.shape))
            data[start : start + tensor.bytes] = (
                coding.encode(numbers).astype(f"<u{tensor.size}").view(np.uint8)
            )
        return self.launch._replace(sent=data.view(np.uint32))

    def _numbers(self, words: Words) -> dict[str, Numbers]:
        data = words.view(np.uint8)
        return {
            tensor.name: self._coding(tensor)
            .decode(data[start : start + tensor.bytes].view(f"<u{tensor.size}").astype(np.uint64))
            .reshape(tensor.shape)
            for tensor, start in self.tensors
        }

    def drawn(self) -> Tables:
        return {"computes": np.array([CLAIMS.index(self.computes)])}

    def wrong(self, drawn: Tables) -> Iterator[Tables]:
        yield {"computes": np.array([CLAIMS.index("product" if self.computes == "other" else "other")])}

    def judge(self, dumps: Sequence[Dump]) -> Judge:
        before, after = self._numbers(dumps[0].sent), self._numbers(dumps[0].received)
        found, strays = set(CLAIMS), 0
        for tensor, _ in self.tensors:
            index = self.stored.get(tensor.name, np.zeros(0, np.int64))
            strays += int(np.delete(before[tensor.name] != after[tensor.name], index).sum())
            if index.size:
                found &= _matching(before, after[tensor.name], index, _MOST_ROUNDING.get(tensor.dtype, 0))
        count = sum(map(len, self.stored.values()))
        words = f"a {' and a '.join(sorted(found))}" if found else "no copy, transpose or product"

        def judge(drawn: Tables) -> Finding:
            claimed = CLAIMS[int(drawn["computes"][0])]
            if strays:
                return Finding(
                    False, f"The card changed {strays:,} elements that the trace does not store to."
                )
            if claimed in found or (claimed == "other" and not found):
                return Finding(
                    True, f"On small integers, the {count:,} stored elements are {words}, as traced."
                )
            return Finding(False, f"On small integers, the card's result is {words}, which the trace denies.")

        return judge


def _matching(inputs: dict[str, Numbers], output: Numbers, index: Longs, rounding: float) -> set[str]:
    """Which of a copy, a transpose and a product some elements of an output are."""
    at, got, found = np.unravel_index(index, output.shape), output.ravel()[index], set()

    def gives(array: Numbers, where: Sequence[Longs]) -> bool:
        inside = array.ndim == len(where) and all(
            own.max() < size for own, size in zip(where, array.shape, strict=True)
        )
        return inside and bool((np.abs(array[tuple(where)] - got) <= rounding * np.abs(got)).all())

    for source in inputs.values():
        if gives(source, at) or gives(source.ravel(), [index]):
            found.add("copy")
        if source.ndim > 1 and gives(source.swapaxes(-1, -2), at):
            found.add("transpose")
    matrices = [one for one in inputs.values() if one.ndim > 1]
    pairs = [*permutations(matrices, 2), *((one, one) for one in matrices)] if output.ndim > 1 else []
    for (a, b), turn_a, turn_b in product(pairs, (False, True), (False, True)):
        a, b = a.swapaxes(-1, -2) if turn_a else a, b.swapaxes(-1, -2) if turn_b else b
        batches = a.shape[:-2] == b.shape[:-2] or 2 in (a.ndim, b.ndim)
        if batches and a.shape[-1] == b.shape[-2]:
            whole = a[..., : at[-2].max() + 1, :] @ b[..., : at[-1].max() + 1]
            if gives(whole, at[-whole.ndim :]):
                found.add("product")
    return found
