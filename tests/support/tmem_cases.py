"""Seeded TMEM plans, and their optimum by brute force. Nothing here uses the planner."""

import itertools
from typing import NamedTuple

STEPS = 9


class Case(NamedTuple):
    text: str
    widths: list
    fixed: dict  # Columns that are given by hand.
    rivals: set  # Pairs that are live together.


def buffer(name, width, extra="", rows=128, role="accumulator"):
    return (
        f'[[buffer]]\nname = "{name}"\nrole = "{role}"\nshape = [{rows}, {width}]\ndtype = "f32"\n{extra}\n'
    )


def seeded_plan(rng, count):
    """Each buffer has one or two intervals, which may wrap. In a third of the plans, one has a column."""
    widths = [rng.choice([2, 6, 8, 16, 24, 40, 64, 72]) for _ in range(count)]
    firsts = [rng.sample(range(STEPS), rng.choice([1, 1, 2])) for _ in range(count)]
    lives = [[[first, (first + rng.randrange(3)) % STEPS] for first in some] for some in firsts]
    fixed = {0: rng.choice([0, 10, 32])} if rng.randrange(3) == 0 else {}
    alive = [{(a + i) % STEPS for a, b in live for i in range((b - a) % STEPS + 1)} for live in lives]
    rivals = {(i, j) for i, j in itertools.permutations(range(count), 2) if alive[i] & alive[j]}
    extras = [f"live = {live}\n" + f"column = {fixed.get(i)}" * (i in fixed) for i, live in enumerate(lives)]
    text = "".join(buffer(i, widths[i], extras[i], role="raw") for i in range(count))
    return Case(text, widths, fixed, rivals)


def fewest_columns(case):
    """First fit in every order. Some order gives the optimum: that of an optimal placement's columns."""
    widths, ends = case.widths, []
    for order in itertools.permutations(set(range(len(widths))) - set(case.fixed)):
        starts = dict(case.fixed)
        for i in order:
            spans = [(at, at + widths[j]) for j, at in starts.items() if (i, j) in case.rivals]
            candidates = (0, *(-(-end // 4) * 4 for _, end in spans))
            starts[i] = min(at for at in candidates if all(at + widths[i] <= a or b <= at for a, b in spans))
        ends.append(max(at + widths[i] for i, at in starts.items()))
    return min(ends)
