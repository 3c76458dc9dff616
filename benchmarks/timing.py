"""What the benchmarks share."""

import statistics
import time
from collections.abc import Callable


def medians(rounds: int, *steps: Callable[[], object]) -> list[float]:
    """Each step's median time in seconds. They take turns, so that a busy moment hits all alike."""
    times: list[list[float]] = [[] for _ in steps]
    for _ in range(rounds):
        for step, taken in zip(steps, times, strict=True):
            start = time.perf_counter()
            step()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def load_text(n: int) -> str:
    """An n x n tile that 256 threads load in vectors of 8, as source with symbols."""
    return f"""constexpr index_t N = {n}, K1 = 8;
constexpr index_t K0 = min(N / K1, get_warp_size()), K2 = N / (K0 * K1);
constexpr index_t M2 = get_warp_size() / K0;
constexpr index_t M0 = N / (4 * M2);
using Load = tile_distribution_encoding<sequence<>, tuple<sequence<M0, 4, M2>, sequence<K2, K0, K1>>,
    tuple<sequence<1>, sequence<1, 2>>, tuple<sequence<1>, sequence<2, 1>>,
    sequence<1, 2, 2>, sequence<0, 0, 2>>;
"""


def verdict(met: bool, text: str) -> bool:
    print(f"{'ok  ' if met else 'MISS'} {text}")
    return met
