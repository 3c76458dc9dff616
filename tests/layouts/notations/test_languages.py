"""Triton's tensor memory, Mojo, TileLang and IREE, against what their own code gives."""

import pytest
from reference.digest_tables import cases

import tilescope as ts


@pytest.mark.parametrize("case", cases("notations/languages"), ids=lambda case: case["id"])
def test_a_text_gives_its_vendors_answer(case):
    found, expected = getattr(ts, case["call"])(case["text"], **case["options"]), case["expect"]
    assert list(found.shape) == expected["shape"]
    if case["call"] == "parse":
        assert (found.threads, found.values) == (expected["threads"], expected["values"])
        assert [[t, v, found.coords[t, v].tolist()] for t, v, _ in expected["spots"]] == expected["spots"]
    else:
        assert [[at, found.offsets[tuple(at)]] for at, _ in expected["spots"]] == expected["spots"]
