"""How much of Composable Kernel's own source can be read: python benchmarks/ck_headers.py CK_FOLDER

An encoding is *found* if `scan` lists its line, and *gives a table* if answering the names that are
asked for leads to one with no empty list. A seeded search plays the user: it tries usual values
until the header's own static_asserts hold.
"""

import json
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

import tilescope as ts
from tilescope.layouts.core.errors import Need

ATTEMPTS = 150
WARP_TILE = (
    "tile_distribution_encoding<sequence<>, tuple<sequence<32>, sequence<2, 4>>, "
    "tuple<sequence<2, 1>>, tuple<sequence<0, 0>>, sequence<2>, sequence<1>>"
)
# Usual values, by the look of a name. The first pattern that matches counts.
USUAL = (
    (r"BlockSize$", (256,)),
    (r"(?i)(wa(rp|ve)_?size)", (64,)),
    (r"Lane|(WG|WarpGemm|Impl)::k[MNK]$|PerXdl", (16, 32, 4, 2, 8)),
    (r"(?i)PerBlock$|Shape::k[MNK]|Headdim|k[MNK]\d$|PerTile|Block_", (128, 64, 32, 256)),
    (r"(?i)warp|wave", (4, 1, 2)),
    (r"(?i)vec|pack|align", (8, 4, 16, 2)),
    (r"", (1, 2, 4, 8, 16, 64)),
)


def answer(need: Need, rng: random.Random) -> int | bool | str:
    if need.options:
        return rng.choice(need.options)
    if need.kind in ("sequence", "tuple"):
        row = (
            "sequence<1>"
            if "Major" in need.name
            else "sequence<0>"
            if "Minor" in need.name
            else "sequence<4>"
        )
        return f"tuple<{row}>" if need.kind == "tuple" else row
    if need.kind == "number":
        return rng.choice(next(values for pattern, values in USUAL if re.search(pattern, need.name)))
    return {"flag": rng.random() < 0.5, "type": "half_t", "encoding": WARP_TILE}.get(need.kind, 1)


def rounds_to_table(text: str, name: str) -> int | str:
    """How many rounds of answers gave a table, or why none did."""
    problem = "the table stayed empty"
    for attempt in range(ATTEMPTS):
        rng, define = random.Random(attempt), {}
        for rounds in range(8):
            try:
                if ts.parse(text, pick=name, define=define).coords.size:
                    return rounds
                break
            except ts.MissingSymbols as missing:
                define |= {need.name: answer(need, rng) for need in missing.needs}
            except ts.LayoutError as error:
                problem = error.problem
                if "no P dimension" in problem:
                    return problem
                break
    return problem


def written_lines(text: str) -> list[int]:
    """Where encodings are written, by plain search outside comments."""
    code = re.sub(r"//.*|/\*(?s:.*?)\*/", lambda comment: "\n" * comment[0].count("\n"), text)
    return [
        code.count("\n", 0, found.start()) + 1
        for found in re.finditer(r"\btile_distribution_encoding<", code)
    ]


def main(folder: Path) -> None:
    written = found = 0
    rounds: Counter[int] = Counter()
    scanning = 0.0
    for path in sorted(folder.rglob("*.[hc]pp")):
        text = path.read_text(errors="replace")
        if not (lines := written_lines(text)):
            continue
        start = time.perf_counter()
        entries = [entry for entry in ts.scan(text) if entry.line in lines]
        scanning += time.perf_counter() - start
        written, found = written + len(lines), found + len(entries)
        for line in set(lines) - {entry.line for entry in entries}:
            print(f"not listed: {path.name}:{line}")
        for entry in entries:
            outcome = rounds_to_table(text, entry.name)
            if isinstance(outcome, int):
                rounds[outcome] += 1
            else:
                print(f"no table: {path.name}:{entry.line}: {outcome[:160]}")
    figures = {
        "written": written,
        "found": found,
        "tables": rounds.total(),
        "rounds": dict(sorted(rounds.items())),
    }
    print(json.dumps(figures | {"scan_seconds": round(scanning, 1)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
