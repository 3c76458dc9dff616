"""How soon input past each limit is refused, with the process's memory capped at 1 GB."""

import os
import resource
import sys
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Each thread reserves address space, which is what is capped.
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import pytest
from support.excesses import MB, excesses
from support.sources import holding
from timing import verdict

import tilescope as ts


def after_valid_code() -> None:
    """No target: such a limit is met only once the text has been read, as it would be for an answer."""
    functions = "".join(f"int function_{n}(int a, int b) {{ return a * b; }}\n" for n in range(MB // 14))
    start = time.perf_counter()
    with pytest.raises(ts.LayoutError, match="limit is"):
        ts.parse(f"{functions}using E = {holding(2**20)};")
    seconds = time.perf_counter() - start
    print(f"     too many slots, after {len(functions) / MB:.1f} MB of valid functions: {seconds:.1f} s")


def main() -> bool:
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    times = {}
    for name, attempt in excesses().items():
        start = time.perf_counter()
        try:
            attempt()
        except ts.LayoutError:
            times[name] = time.perf_counter() - start
        else:
            return verdict(False, f"{name} was not refused")
    after_valid_code()
    slowest = max(times, key=times.__getitem__)
    figures = f"the slowest, {slowest}, in {times[slowest] * 1e3:.0f} ms (target 1 s)"
    return verdict(times[slowest] < 1, f"{len(times)} inputs past a limit are refused: {figures}")


if __name__ == "__main__":
    sys.exit(not main())
