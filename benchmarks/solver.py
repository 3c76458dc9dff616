"""The solver on 128x128 write and read pairs, beside a brute force over every swizzle and row pad."""

import sys
from functools import partial
from pathlib import Path

from timing import medians, verdict

import tilescope as ts

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.bank_cases import MMA, brute_force, rows_of, sixteen_rows

SHAPE = (128, 128)


def main() -> bool:
    cases = (
        (
            "f16, rows then ldmatrix",
            "f16",
            "sm_90",
            rows_of(SHAPE, 8),
            ts.parse(MMA, operand="A"),
            "ldmatrix",
        ),
        ("f16, rows then ds_read_b128", "f16", "gfx942", rows_of(SHAPE, 8, lanes=64), sixteen_rows(), "ld"),
        ("f32, a transpose", "f32", "sm_90", rows_of(SHAPE, 1), rows_of(SHAPE, 1).transposed(), "ld"),
    )
    met = True
    for name, dtype, arch, write, read, op in cases:
        accesses = [(write, "st"), (read, op)]
        solve = partial(ts.solve, accesses, dtype=dtype, shape=SHAPE, arch=arch)
        search = partial(brute_force, accesses, SHAPE, dtype, arch)
        best, (fewest, tried) = solve()[0], search()
        theirs, ours = medians(5, search, solve)
        figures = (
            f"{ours * 1e3:.0f} ms for {best.wavefronts} wavefronts, brute force over {tried} memories "
            f"{theirs * 1e3:.0f} ms for {fewest}: {theirs / ours:.0f}x (target 10x)"
        )
        met &= verdict(theirs / ours >= 10 and best.wavefronts <= fewest, f"solve 128x128 {name}: {figures}")
    return met


if __name__ == "__main__":
    sys.exit(not main())
