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
from collections.abc import Iterator
from pathlib import Path

import tilescope as ts
from tilescope.layouts.core.errors import Need

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from reference.digest_tables import cases, digest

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


def policies() -> Iterator[tuple[str, str, str, dict[str, int | str]]]:
    """Reference cases that came from CK's policies: id, header, pick, and the values that give it."""
    for case in cases("ck/encodings"):
        words = case["id"].split("-")
        if words[0] == "pattern":
            call = f"make_{'shuffled_' * (words[-1] == 'shuffled')}2d_static_tile_distribution()"
            arguments = f"{', '.join(words[3:7])}, ck_tile::tile_distribution_pattern::{words[1]}_raked"
            use = f"auto it = ck_tile::tile_distribution_encoding_pattern_2d<{arguments}>::{call};"
            yield case["id"], "static_encoding_pattern.hpp", use, {}
        elif words[:2] == ["gemm", "v1"]:
            rows, k = map(int, words[-1].split("x"))
            pick = {"a": "MakeADramTileDistribution", "b": "MakeShuffledBRegBlockDistribution"}[words[2]]
            define: dict[str, int | str] = {"kBlockSize": 256, "VectorLoadSize": 16, "BlockGemmShape::kK": k}
            define |= {"BlockGemmShape::kM": rows, "BlockGemmShape::kN": rows}
            define |= {f"{x}Layout": "RowMajor" for x in "AB"} | {f"{x}DataType": "half_t" for x in "AB"}
            define = {f"Problem::{name}": value for name, value in define.items()}
            yield case["id"], "gemm_pipeline_agmem_bgmem_creg_v1_default_policy.hpp", pick, define
        elif words[0] == "layernorm":
            sizes = {"4x768": (1, 4, 1, 1, 3, 1, 64, 4), "2x1024": (1, 2, 1, 1, 1, 2, 64, 8)}[words[2]]
            names = [
                f"S::{part}_{x}"
                for x in "MN"
                for part in ("Repeat", "WarpPerBlock", "ThreadPerWarp", "Vector")
            ]
            pick = {"x": "MakeXBlockTileDistribution", "gamma": "MakeGammaBetaBlockTileDistribution"}[
                words[1]
            ]
            yield (
                case["id"],
                "layernorm2d_fwd_pipeline_default_policy.hpp",
                pick,
                dict(zip(names, sizes, strict=True)),
            )


def reproduced(folder: Path) -> str:
    due = {case["id"]: case["coords_digest"] for case in cases("ck/encodings")}
    same = []
    for name, header, pick, define in policies():
        files = {header: next(folder.rglob(header)).read_text()}
        if " " in pick:  # Code that uses the header.
            files["use.cpp"], pick = pick, "it"
        same.append(digest(ts.parse(files, pick=pick, define=define).coords) == due[name])
        if not same[-1]:
            print(f"differs from CK's own table: {name}")
    return f"{sum(same)} of {len(same)}"


def main(folder: Path) -> None:
    print(f"reference cases reproduced from the headers: {reproduced(folder)}")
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
