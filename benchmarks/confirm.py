"""The whole suite of probes on this machine's GPU, compiling included, beside compiling alone.

The targets are for an H100: every probe passes, in under 60 s, with at least 1,000 random bank patterns.
"""

import json
import os
import subprocess
import sys
from typing import Any

from timing import medians, verdict

NO_GPU = 3


def confirm(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "tilescope", "confirm", "--json", *arguments]
    environment = os.environ | {"CUDA_CACHE_DISABLE": "1"}  # Or later rounds would not compile.
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


def main() -> bool:
    found = confirm("--cards")
    if found.returncode == NO_GPU:
        print("not run: there is no usable GPU")
        return True
    card = json.loads(found.stdout)["cards"][0]
    reports: list[dict[str, Any]] = []
    whole, compiling = medians(
        3,
        lambda: reports.append(json.loads(confirm().stdout)),
        lambda: confirm("--compile-only", "--arch", card["arch"]),
    )
    results = [result for report in reports for result in report["results"]]
    passed = [result for result in results if result["status"] == "passed"]
    timings = [result["timings"] for result in passed if result["timings"]]
    patterns = sum(sum(timing["counts"]) for timing in timings)
    error = max(
        (abs(a - b) for t in timings for a, b in zip(t["predicted"], t["measured"], strict=True)), default=0
    )
    print(f"{card['name']}, driver {card['driver']}, {os.cpu_count()} cores, {len(reports)} runs")
    targets = [
        verdict(len(passed) == len(results), f"{len(passed):,} of {len(results):,} probes passed"),
        verdict(whole < 60, f"the suite takes {whole:.1f} s; compiling alone takes {compiling:.1f} s"),
        verdict(
            patterns >= 1000 * len(reports),
            f"{patterns:,} random bank patterns were as predicted, to within {error:.2f} cycles",
        ),
    ]
    return all(targets)


if __name__ == "__main__":
    sys.exit(not main())
