"""Write a Layout or a Memory's offsets as a Triton encoding."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, permutations, product
from math import prod
from typing import Any

import numpy as np

from ...core.bits import is_power_of_two, powers_below
from ...core.digits import xor_table
from ...core.errors import LayoutError
from ...core.layout import Layout
from ...core.limits import AXES
from ...core.memory import Longs, Memory, first_part
from ...core.wording import shape_text
from . import distributed, shared
from .attributes import Attribute, Row
from .distributed import Bases
from .gluon import CONSTRUCTORS, keys_of

_MOST_TRIES = 3000


def _refusal(why: str) -> LayoutError:
    return LayoutError(f"Triton cannot express this: {why}")


def _check_shape(shape: Row) -> None:
    if not all(map(is_power_of_two, shape)) or len(shape) > AXES:
        raise _refusal(f"its tiles have lengths that are powers of two, and this one is {shape_text(shape)}")


def _rows(table: Any) -> list[Row]:
    return [tuple(row) for row in table.tolist()]


def bases_in(layout: Layout) -> Bases:
    """The bases whose XORs give a layout."""
    _check_shape(layout.shape)
    counts = {"threads": layout.threads, "values in each": layout.values, "lanes": layout.lanes}
    for noun, count in counts.items():
        if not is_power_of_two(count):
            raise _refusal(f"it counts in bits, and this layout has {count} {noun}")
    coords, rank = layout.coords, len(layout.shape)
    if coords.min() < 0:
        raise _refusal(
            "some slots hold nothing, and in Triton every register of every thread holds an element"
        )
    threads = _rows(coords[powers_below(layout.threads), 0])
    values = _rows(coords[0, powers_below(layout.values)])
    wrong = np.argwhere((coords != xor_table(threads, rank)[:, None] ^ xor_table(values, rank)).any(axis=2))
    if len(wrong):
        thread, value = wrong[0]
        raise _refusal(
            f"its layouts XOR one basis for each bit of the thread and value, but thread {thread} holds "
            f"{tuple(coords[thread, value].tolist())} in value {value}, which no such bases give"
        )
    if (held := np.count_nonzero(np.bincount(layout.elements().ravel()))) != prod(layout.shape):
        raise _refusal(
            f"its layouts cover their tensor, and this one holds {held:,} of {prod(layout.shape):,} elements"
        )
    lanes, warps = len(powers_below(layout.lanes)), len(threads) - len(powers_below(layout.ctas))
    return Bases(values, threads[:lanes], threads[lanes:warps], threads[max(lanes, warps) :])


def _counts(bases: list[Row], shape: Row) -> Iterator[Row]:
    """Each way to count bases by dimension. Those that are zero may lie past the end of any."""
    real = [sum(bool(basis[axis]) for basis in bases) for axis in range(len(shape))]
    spare = len(bases) - sum(real)
    for extra in product(range(spare + 1), repeat=len(shape)) if spare >= 0 else ():
        if sum(extra) == spare:
            yield tuple(1 << (count + more) for count, more in zip(real, extra, strict=True))


def _blocked_candidates(bases: Bases, shape: Row) -> Iterator[Attribute]:
    rank = len(shape)
    part = [min((b[axis] for b in bases.block if b[axis]), default=shape[axis]) for axis in range(rank)]
    ctas = tuple(
        tuple(step // length for step, length in zip(basis, part, strict=True)) for basis in bases.block
    )
    # A thread's block ends where the first lane or warp starts; with none that way, it may end anywhere.
    first = [[b[axis] for b in bases.lane + bases.warp if b[axis]][:1] for axis in range(rank)]
    choices = [steps or powers_below(2 * length)[::-1] for steps, length in zip(first, part, strict=True)]
    for order in permutations(reversed(range(rank))):
        for sizes, lanes, warps in product(
            islice(product(*choices), 200), _counts(bases.lane, shape), _counts(bases.warp, shape)
        ):
            fields = {"sizePerThread": sizes, "threadsPerWarp": lanes, "warpsPerCTA": warps, "order": order}
            yield Attribute("blocked", fields | ({"CGALayout": ctas} if ctas else {}))


def encoding_of(layout: Layout) -> Attribute:
    """blocked where the layout is one, and else linear."""
    bases, shape = bases_in(layout), layout.shape
    if bases.plain and all(map(any, bases.register)) and len(shape) <= 4:
        for candidate in islice(_blocked_candidates(bases, shape), _MOST_TRIES):
            if distributed.bases_of(candidate, shape) == bases:
                return candidate
    return Attribute(
        "linear" if bases.plain else "generic_linear", {k: tuple(v) for k, v in bases._asdict().items()}
    )


def gluon_text(attribute: Attribute, shape: Row) -> str:
    """A blocked or linear encoding as a call of Gluon's constructor."""
    name = "BlockedLayout" if attribute.kind == "blocked" else "DistributedLinearLayout"
    fields = attribute.fields | {"shape": shape}
    pairs = keys_of(" ".join(CONSTRUCTORS[name][1:])).items()
    arguments = (f"{word}={np.array(fields[key]).tolist()}" for word, key in pairs if key in fields)
    return f"gl.{name}({', '.join(arguments)})"


def _orders(rank: int) -> Iterator[Row]:
    return islice(permutations(reversed(range(rank))), 24)


def _swizzle_candidates(offsets: Longs, bits: int | None) -> Iterator[Attribute]:
    shape = offsets.shape
    for order in _orders(len(shape)):
        # What each bit of the row XORs into the column: none, then vec, 2 vec and so on.
        edge = np.moveaxis(offsets, order[1 % len(shape)], 0).reshape(shape[order[1 % len(shape)]], -1)[:, 0]
        flips = [int(edge[row]) % shape[order[0]] for row in powers_below(len(edge))] if order[1:] else []
        first = next((bit for bit, flip in enumerate(flips) if flip), 0)
        vec = flips[first] if any(flips) else 1
        for kind in ("swizzled_shared", "amd_rotating_shared") if is_power_of_two(vec) else ():
            for phases in powers_below(2 << len(flips) - first) if any(flips) else (1,):
                if phases == 1 or flips[first + phases.bit_length() - 2] in (vec * phases // 2, 0):
                    yield Attribute(
                        kind, {"vec": vec, "perPhase": 1 << first, "maxPhase": phases, "order": order}
                    )
    for span, transposed in product((128, 64, 32, 0), (False, True)) if bits and len(shape) == 2 else ():
        yield Attribute(
            "nvmma_shared", {"swizzlingByteWidth": span, "transposed": transposed, "elementBitWidth": bits}
        )


def _gives(attribute: Attribute, memory: Memory) -> bool:
    try:
        found = shared.placement(attribute, memory.shape)
    except LayoutError:
        return False
    return np.array_equal(found.offsets, memory.offsets) and found.cta_bases == memory.cta_bases


def _pads(ordered: Longs) -> tuple[tuple[int, int], ...]:
    """The padding after each interval, from the gaps between the offsets in rising order."""
    pads, before = [], 0
    for interval in powers_below(len(ordered)):
        gap = int(ordered[interval] - ordered[interval - 1]) - 1
        if gap != before:
            pads.append((interval, gap - before))
        before = gap
    return tuple(pads)


def write_shared(memory: Memory) -> str:
    """The simplest shared encoding that gives these offsets."""
    _check_shape(memory.shape)
    offsets, blocks = memory.of_one_cta().offsets, memory.cta_bases
    shape, by_offset = offsets.shape, np.argsort(offsets, axis=None)
    ordered = offsets.ravel()[by_offset]
    if (np.diff(ordered) == 0).any():
        raise _refusal("several elements share an offset")
    if ordered[0]:
        raise _refusal(f"its tiles start at offset 0, and this one at {ordered[0]}")
    pads = _pads(ordered)
    if odd := [pad for _, pad in pads if not is_power_of_two(pad)]:
        raise _refusal(f"it pads only by powers of two, and this memory needs a padding of {odd[0]}")
    places = np.unravel_index(by_offset[powers_below(offsets.size)], shape)
    kept = first_part(memory.shape, blocks)
    bases = tuple(_rows(np.stack([indices[at] for indices, at in zip(kept, places, strict=True)], axis=-1)))
    if pads:
        plain = [
            Attribute("padded_shared", {"order": o, "shape": memory.shape}, pads) for o in _orders(len(shape))
        ]
        general = Attribute("padded_shared", {"offset": bases, "block": blocks}, pads)
    else:
        plain = list(_swizzle_candidates(offsets, memory.bits if memory.dtype else None))
        general = Attribute(
            "shared_linear", {"offset": bases, **({"block": blocks} if blocks else {}), "alignment": 16}
        )
    if blocks:
        parts = tuple(_rows(np.array(blocks) // shape))
        plain = [replace(one, fields=one.fields | {"CGALayout": parts}) for one in plain]
    for candidate in (*plain, general):
        if _gives(candidate, memory):
            return str(candidate)
    raise _refusal(
        "its memories XOR the bits of a coordinate and then pad at even intervals, and this one does not"
    )
