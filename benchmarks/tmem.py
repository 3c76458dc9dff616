"""The TMEM planner on seeded plans, beside first fit in every order; and on plans too large for that."""

import random
import sys
from functools import partial
from pathlib import Path

from timing import medians, verdict

import tilescope as ts

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.tmem_cases import fewest_columns, seeded_plan


def main() -> bool:
    small = [seeded_plan(random.Random(seed), 7) for seed in range(20)]

    def planned(cases: list) -> list:
        return [ts.tmem_plan(case.text) for case in cases]

    def searched() -> list[int]:
        return [fewest_columns(case) for case in small]

    same = [report.columns for report in planned(small)] == searched()
    theirs, ours = (taken / len(small) for taken in medians(3, searched, partial(planned, small)))
    figures = (
        f"{ours * 1e3:.1f} ms a plan, brute force {theirs * 1e3:.0f} ms: {theirs / ours:.0f}x (target 10x)"
    )
    met = verdict(
        same and theirs > 10 * ours, f"7 buffers, {'the same' if same else 'other'} columns: {figures}"
    )
    for count in (12, 24, 128):
        cases = [seeded_plan(random.Random(seed), count) for seed in range(10)]
        proven = sum(report.at_least == report.columns for report in planned(cases))
        slowest = max(medians(1, *(partial(planned, [case]) for case in cases)))
        figures = f"{proven} of {len(cases)} proven best, the slowest in {slowest:.2f} s (target 1 s)"
        met &= verdict(slowest < 1, f"{count} buffers: {figures}")
    return met


if __name__ == "__main__":
    sys.exit(not main())
