"""Shrink the vendors' tables to the cases in this folder: python digest_tables.py TABLES_FOLDER [SET...]

Each case keeps its input and source; a large table becomes a digest and a few of its entries.
Each shrink_*.py beside this file says how, for its sets. None of them imports tilescope,
so no expected value can come from the product.
"""

import gzip
import hashlib
import importlib
import json
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
TABLES = ("coords", "detail")


def digest(table):
    text = json.dumps(
        table.tolist() if isinstance(table, np.ndarray) else table, sort_keys=True, separators=(",", ":")
    )
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def path_of(name):
    return HERE / f"{name.replace('/', '-')}.json"


def cases(name):
    """The cases of one set, such as 'ck/ops'."""
    return json.loads(path_of(name).read_text())["cases"]


def shrink(record, sources):
    case = {key: value for key, value in record.items() if key not in (*TABLES, "older")}
    source = json.dumps(record["source"], sort_keys=True)
    case["source"] = sources.setdefault(source, len(sources))
    case |= {f"{key}_digest": digest(record[key]) for key in TABLES if key in record}
    coords = record.get("coords", [])
    threads = sorted({len(coords) // 3, len(coords) - 1}) if coords else []
    if samples := [
        [thread, len(coords[thread]) - 1, coords[thread][-1]] for thread in threads if coords[thread]
    ]:
        case["samples"] = samples  # Thread, value, element.
    return case


def write(name, sources, found):
    """Replaces a set's sources and cases. Its `remake` stays, so a new set starts as a file with only that."""
    path = path_of(name)
    remake, head = (json.dumps(part, indent=1) for part in (json.loads(path.read_text())["remake"], sources))
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in found)
    path.write_text(f'{{"remake": {remake},\n"sources": {head},\n"cases": [\n{lines}\n]}}\n')


def main(folder, wanted):
    sys.path.insert(0, str(HERE.parent))
    sets = dict.fromkeys(("ck/encodings", "ck/ops", "ck/invalid", "ck/moves"), shrink)
    for module in sorted(HERE.glob("shrink_*.py")):
        sets |= importlib.import_module(f"reference.{module.stem}").SETS
    for name in wanted or sets:
        sources = {}
        with gzip.open(folder / f"{name}.jsonl.gz") as lines:
            found = [sets[name](json.loads(line), sources) for line in lines]
        write(name, list(map(json.loads, sources)), found)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
