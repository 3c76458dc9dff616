"""Pick out the cases of CuTe's tensors and selectors: python select_cute.py TABLES_FOLDER

They are small, so each is kept whole.
"""

import gzip
import json
import sys
from pathlib import Path

from digest_tables import write

REPORTS = ("R13", "R14", "R19", "R20", "R21", "R22", "R23")

folder = Path(sys.argv[1])
with gzip.open(folder / "notations" / "notations.jsonl.gz") as lines:
    found = [case for case in map(json.loads, lines) if case["source"].startswith(("CUTLASS", "CuTe"))]
reported = map(json.loads, (folder / "reports" / "cases.jsonl").read_text().splitlines())
found += (case for case in reported if case["id"] in REPORTS)
sources = list(dict.fromkeys(case["source"] for case in found))
kept = ("id", "call", "text", "options", "expect")
cases = [{key: case[key] for key in kept} | {"source": sources.index(case["source"])} for case in found]
write("cute/tensors", sources, cases)
