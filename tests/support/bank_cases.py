"""Layouts and a brute force for the bank tests and the solver's benchmark."""

import math
from itertools import product

import numpy as np

import tilescope as ts

MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"


def rows_of(shape, run, lanes=32, warps=4, down=False):
    """Each thread takes `run` neighbours of a row. Threads fill a row first, or with `down` a column."""
    runs = shape[1] // run
    number = np.arange(shape[0] * runs).reshape(-1, lanes * warps).T
    row, place = (number % shape[0], number // shape[0]) if down else divmod(number, runs)
    col = place[..., None] * run + np.arange(run)
    coords = np.stack(np.broadcast_arrays(row[..., None], col), axis=-1).reshape(lanes * warps, -1, 2)
    return ts.Layout.from_table(coords, shape=shape, lanes=lanes, dims=("row", "col"))


def sixteen_rows():
    """A wave reads 16 rows by 32 columns, 8 neighbours a lane, as for two v_mfma_f32_16x16x16_f16."""
    return rows_of((16, 32), 8, lanes=64, warps=1, down=True)


def from_bits(shape, lane_bits, value_bits):
    """One warp. Each entry is the row-major number of the element that this bit alone selects."""
    threads, values = ([divmod(int(bits), shape[1]) for bits in part] for part in (lane_bits, value_bits))
    return ts.Layout.from_bases(threads, values, shape=shape, lanes=2 ** len(threads), dims=("row", "col"))


def brute_force(accesses, shape, dtype, arch, at_most=math.inf):
    """The fewest wavefronts of any Swizzle<B,M,S> or row pad that narrows no vector, and how many it tried.

    The answer is capped at `at_most`, so a memory is dropped as soon as its first accesses exceed that.
    """
    row, col = np.indices(shape)
    plain = row * shape[1] + col

    def counted(offsets):
        memory = ts.Memory(offsets=offsets, dtype=dtype)
        return (ts.conflicts(layout, memory, op=op, arch=arch) for layout, op in accesses)

    def wavefronts(offsets):
        total = 0
        for count, lane_bytes in zip(counted(offsets), widths, strict=True):
            total += count.wavefronts if count.lane_bytes >= lane_bytes else math.inf
            if total > at_most:
                break
        return min(total, at_most)

    base = list(counted(plain))
    widths, bits = [one.lane_bytes for one in base], base[0].memory.bits
    run, width = max(widths) * 8 // bits, int(plain.max()).bit_length()
    tables = [plain + row * pad for pad in range(0, 256 * 8 // bits + 1, run)]
    for b, m, s in product(range(1, width), range(run.bit_length() - 1, width), range(-width, width)):
        if b <= abs(s) and b + m + abs(s) <= width:
            tables.append(plain ^ (plain >> m + max(s, 0) & 2**b - 1) << m - min(s, 0))
    return min(map(wavefronts, tables)), len(tables)
