"""A kernel's report as JSON."""

import json
import random

import numpy as np
import pytest
from support.kernels import CASES, checked

import tilescope as ts
from tilescope.layouts.analysis.check.stored import report_json


@pytest.mark.parametrize(
    "name", ["hgemm_async_padded", "hgemm_no_trans", "gather", "triton_attend_128x64x64"]
)
def test_a_report_opens_whole(name):
    kernel = checked(name)
    opened = ts.check(report_json(kernel))
    assert (repr(opened), opened.verdict, opened.warnings) == (repr(kernel), kernel.verdict, kernel.warnings)
    for old, new in zip(kernel.accesses, opened.accesses, strict=True):
        assert (repr(old), old.evidence, str(old.worst.worst)) == (
            repr(new),
            new.evidence,
            str(new.worst.worst),
        )
        assert old.layout is new.layout or np.array_equal(old.layout.coords, new.layout.coords)
        assert old.memory is new.memory or np.array_equal(old.memory.offsets, new.memory.offsets)
    assert [list(map(str, tile.fixes)) for tile in opened.tiles] == [
        list(map(str, tile.fixes)) for tile in kernel.tiles
    ]
    for old, new in zip(kernel.problems, opened.problems, strict=True):
        assert str(old) == str(new) and np.array_equal(old.mismatch.actual, new.mismatch.actual)


def test_only_an_embedded_report_has_the_source_and_its_path():
    case = CASES["transpose_plain"]
    kernel = ts.check(
        case["text"].replace("kernels.cu", "/home/secret/kernels.cu"), block=case["block"], args=case["args"]
    )
    kernel.sources = {"/home/secret/kernels.cu": "// a secret"}
    assert "secret" not in report_json(kernel) and "kernels.cu" in report_json(kernel)
    assert ts.check(report_json(kernel, embed=True)).sources == kernel.sources


def test_a_newer_or_cut_off_report_says_so():
    text = report_json(checked("points"))
    with pytest.raises(ts.LayoutError, match="newer"):
        ts.check(text.replace('"version": 1', '"version": 2'))
    with pytest.raises(ts.LayoutError, match="cut off"):
        ts.check(text[:-200])


def test_a_damaged_report_opens_or_is_refused():
    chance, text, refused = random.Random(0), report_json(checked("hgemm_no_trans")), 0
    for _ in range(150):
        table = holder = json.loads(text)
        key = chance.choice(["accesses", "tiles", "problems", "products", *table])
        while isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.9:
            holder = holder[key]
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = chance.choice([None, -1, 0, 10**30, "x", [], {}, 1.5, [[1]]])
        try:
            opened = ts.check(json.dumps(table))
        except ts.LayoutError:
            refused += 1
        else:
            assert opened.headline and all(map(repr, opened.accesses))
    assert refused > 50
