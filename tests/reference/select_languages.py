"""Pick out the cases of Triton's tensor memory, Mojo, TileLang, IREE and TTGIR: python select_languages.py TABLES_FOLDER

They are small, so each is kept whole.
"""

import gzip
import json
import sys
from pathlib import Path

from digest_tables import write


def records(name, folder="notations"):
    with gzip.open(Path(sys.argv[1]) / folder / f"{name}.jsonl.gz") as lines:
        return list(map(json.loads, lines))


def write_set(name, found):
    sources = list(dict.fromkeys(case["source"] for case in found))
    write(name, sources, [case | {"source": sources.index(case["source"])} for case in found])


write_set(
    "notations/languages",
    [
        case
        for case in records("notations")
        if "CUTLASS" not in case["source"] and "CuTe" not in case["source"]
    ],
)
write_set(
    "triton/plans", [case | {"source": f"Triton {case['triton']}, for sm_100"} for case in records("plans")]
)
profiled = [case for case in records("nvidia", "kernels") if case.get("ttgir")]
kept = ("id", "ttgir", "block", "args", "counted")
write_set(
    "triton/profiled",
    [
        {key: case[key] for key in kept} | {"source": "Triton 3.6 on an H100, by Nsight Compute"}
        for case in profiled
    ],
)
