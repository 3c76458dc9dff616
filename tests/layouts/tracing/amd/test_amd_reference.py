"""Kernels from clang and Triton, against the counts of a separate interpreter. No card was used for those."""

import gzip
import json
from collections import Counter
from functools import cache

import pytest
from support import ROOT

import tilescope as ts

with gzip.open(ROOT / "tests" / "reference" / "amd-kernels.jsonl.gz", "rt") as lines:
    CASES = {case["id"]: case for case in map(json.loads, lines)}


@cache
def checked(name):
    case = CASES[name]
    return ts.check(case["text"], **{key: case[key] for key in ("kernel", "block", "args", "arch")})


@pytest.mark.parametrize("name", CASES)
def test_lds_counts(name):
    rows, accesses = CASES[name]["lds"], [one for one in checked(name).accesses if one.space == "shared"]
    # The reference keeps a reduction in Triton's own file, and line 0 where it stands. We name the caller.
    lines = {(one.file, one.line, one.instruction): one for one in accesses}
    moved = {row["instruction"] for row in rows if row["file"] == "standard.py" or not row["line"]}
    expected, found = Counter(), Counter()
    for row in rows:
        counts = row.get("assumed", row)
        expected += {
            (row["instruction"], "executed"): row["executed"],
            (row["instruction"], "wavefronts"): counts["wavefronts"],
        }
        if row["instruction"] not in moved:
            access = lines[row["file"], row["line"], row["instruction"]]
            assert (access.executed, access.wavefronts, access.ways) == (
                row["executed"],
                counts["wavefronts"],
                counts["ways"],
            )
    for one in accesses:
        found += {
            (one.instruction, "executed"): one.executed,
            (one.instruction, "wavefronts"): one.wavefronts,
        }
        is_assumed = any("assumed" in row for row in rows if row["instruction"] == one.instruction)
        assert one.evidence.startswith("assumed") == is_assumed
    assert found == expected


@pytest.mark.parametrize("name", CASES)
def test_right_or_wrong(name):
    kernel, right = checked(name), CASES[name]["right"]
    assert not kernel.warnings
    assert bool(kernel.problems) == (right is False)
    wanted = "transpose" if "transpose" in name or "flip" in name else "product"
    assert kernel.computes == (wanted if right else "other")
    assert "Nothing here has run on an AMD card" in kernel.evidence


def test_a_tile_that_is_read_transposed_is_solved_by_its_addresses():
    tiles = checked("gfx950/triton_matmul_64x64x64_f16_s2").tiles
    (tile,) = (one for one in tiles if one.window.tensor == "param_1")
    assert tile.fixes[0].ways == 1


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("gfx950/triton_matmul_64x64x64_f16_s2", "ds_read_b64_tr_b16", "ds_read_b64"),
        ("gfx942/triton_matmul_32x32x32_f32_s2", "offset1:160", "offset1:161"),
        ("gfx1200/triton_matmul_64x64x32_f16_s2", "ds_load_u16_d16_hi", "ds_load_u16_d16"),
    ],
)
def test_a_changed_instruction_makes_the_product_wrong(name, right, wrong):
    kernel = ts.check(CASES[name]["text"].replace(right, wrong), args=CASES[name]["args"])
    assert kernel.computes != "product"
    assert kernel.problems
