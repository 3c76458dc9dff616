"""The kernels that were profiled on an H100."""

import gzip
import json
from functools import cache

import tilescope as ts
from support import ROOT

with gzip.open(ROOT / "tests" / "reference" / "h100-kernels.jsonl.gz", "rt") as _file:
    CASES = {case["id"]: case for case in map(json.loads, _file)}


def check(name, **changes):
    case = CASES[name]
    return ts.check(case["text"], **{key: case[key] for key in ("kernel", "block", "args")} | changes)


checked = cache(check)  # For tests that only read the result.
