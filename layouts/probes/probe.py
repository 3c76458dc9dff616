"""What every probe is: kernels, their input, the maps we drew, and a judge of what came back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.evidence import Claim
from ..core.layout import Layout
from ..core.memory import Memory
from ..tracing.launch import Tensor
from .kernel import Kernel
from .report import Mismatch, Timings

Words = NDArray[np.uint32]
Table = NDArray[np.integer]
Tables = dict[str, Table]

UNTOUCHED = 0xFFFFFFFF  # What the received words hold before a kernel runs.
ALIGNMENT_BYTES = 1024  # Room that a launch leaves for aligned_shared() in portable.h.
ALL_SHARED = -1  # As much shared memory as a block may have, which keeps other blocks off its SM.


class Box(NamedTuple):
    """A TMA tensor map over the sent words. Its lengths end with the columns."""

    start_bytes: int
    element_bytes: int
    tensor: tuple[int, ...]
    box: tuple[int, ...]
    swizzle_bytes: int


class Launch(NamedTuple):
    """Every kernel takes the sent words and the received ones, then a tensor map if there is a box."""

    kernel: Kernel
    blocks: int
    threads: int
    sent: Words
    received_shape: tuple[int, ...]
    shared_bytes: int = 0
    box: Box | None = None

    def blank(self) -> Words:
        """The received words, before the kernel runs."""
        return np.full(self.received_shape, UNTOUCHED, np.uint32)

    def sizes(self, all_shared_bytes: int) -> tuple[int, ...]:
        """The grid, the block and the bytes of shared memory, as both vendors' runtimes take them."""
        shared_bytes = all_shared_bytes if self.shared_bytes == ALL_SHARED else self.shared_bytes
        return self.blocks, 1, 1, self.threads, 1, 1, shared_bytes


class Pointer(NamedTuple):
    """An argument that holds the address of a tensor, or of its tensor map, or that map itself."""

    offset: int  # In the arguments.
    start: int  # Of the tensor, in the data.
    tensor: Tensor
    is_inline_map: bool


class BlockLaunch(NamedTuple):
    """One block of a user's kernel. All of its tensors lie in one buffer, which is sent and read back."""

    image: bytes
    entry: str
    block: tuple[int, int, int]
    has_dynamic_shared: bool
    arguments: bytes
    offsets: tuple[int, ...]  # Of each parameter in `arguments`.
    pointers: tuple[Pointer, ...]
    data_bytes: int
    sent: Words = np.zeros(0, np.uint32)


class Dump(NamedTuple):
    """All that a judge may see of a launch, so that it can be recorded and judged again without a GPU."""

    sent: Words
    received: Words


class Finding(NamedTuple):
    passed: bool
    summary: str
    mismatch: Mismatch | None = None
    timings: Timings | None = None
    conclusive: bool = True  # False: the dumps neither confirm the maps nor refute them.


Judge = Callable[[Tables], Finding]


class Probe(ABC):
    """Subclasses are small frozen dataclasses, which travel to the child process and do their work there."""

    kind: ClassVar[str]  # A key of methods.KINDS.

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def opcode(self) -> str:
        return self.kernels()[0].instruction

    def block_launch(self, random: np.random.Generator) -> BlockLaunch | None:
        """For a probe of a user's own kernel, which has none of ours."""
        return None

    @property
    def oldest_compiler(self) -> tuple[int, ...]:
        """The compiler release that the probe needs. With an older one it is skipped."""
        return ()

    @abstractmethod
    def kernels(self) -> Sequence[Kernel]: ...

    @abstractmethod
    def launches(self, random: np.random.Generator) -> Sequence[Launch]: ...

    @abstractmethod
    def drawn(self) -> Tables:
        """What tilescope says the hardware does. Maps are [thread, value] -> element, with -1 for none."""

    @abstractmethod
    def judge(self, dumps: Sequence[Dump]) -> Judge:
        """Decode the dumps once, so that any number of maps can be judged against them."""

    def claims(self) -> Sequence[Claim]:
        """The maps that a pass confirms."""
        return ()

    def pictures(self) -> Mapping[str, Layout | Memory]:
        """The same maps, by title, to be drawn."""
        return {}

    def wrong(self, drawn: Tables) -> Iterator[Tables]:
        """Deliberately wrong maps. A pass counts only if the same dumps reject every one."""
        for name, table in drawn.items():
            yield drawn | {name: with_two_swapped(table)}


def with_two_swapped(table: Table) -> Table:
    """The least wrong map that still covers the tile: two slots trade their elements."""
    flat = table.flatten()
    held = np.flatnonzero(flat >= 0)
    first = held[len(held) // 3]
    others = held[flat[held] != flat[first]]
    if others.size:
        second = others[2 * len(others) // 3]
        flat[[first, second]] = flat[[second, first]]
    else:
        flat[first] = -1
    return flat.reshape(table.shape)


def joined(*parts: NDArray[np.generic]) -> Words:
    """[block, word]: each part's bytes for one block, one after the other."""
    rows = [np.ascontiguousarray(part).reshape(len(part), -1).view(np.uint32) for part in parts]
    return np.concatenate(rows, axis=1)
