"""PTX's arithmetic gives a card's bits, and on data its tags say nothing that those bits deny."""

import json
from functools import cache

import numpy as np
import pytest
from support import ROOT, ptx

from tilescope.layouts.tracing.cells import COMPUTED, FIRST_TAG, SIGN, bits_of, cells_of, is_known

ON_THE_CARD = json.loads((ROOT / "tests" / "reference" / "ptx-results.json").read_text())["cases"]


@cache
def cells(as_data):
    return dict(zip(ptx.FORMS, ptx.stored_cells(ptx.check_forms(ptx.FORMS, as_data)), strict=True))


def test_every_form_was_run_on_the_card():
    assert [case["form"] for case in ON_THE_CARD] == list(ptx.FORMS)


def test_known_operands_give_the_cards_bits():
    wrong = [
        case["form"]
        for case in ON_THE_CARD
        if ptx.digest(bits_of(cells(False)[case["form"]])) != case["digest"]
    ]
    assert wrong == []
    assert all(is_known(own).all() for own in cells(False).values())


def test_a_byte_that_is_traced_to_an_input_has_that_inputs_value():
    inputs = cells_of(ptx.operands().view(np.int64), 8).ravel()
    for form in ptx.FORMS:
        tagged, true = cells(True)[form], cells(False)[form]
        moved = (tagged >= FIRST_TAG) & (tagged < COMPUTED)
        assert np.array_equal(inputs[tagged[moved] - FIRST_TAG], true[moved]), form
        assert np.array_equal(tagged[is_known(tagged)], true[is_known(tagged)]), form
        assert set(true[tagged == SIGN]) <= {0, 255}, form


@pytest.mark.parametrize(
    "form",
    [
        "shl.b32 d, a, 16",
        "shr.u32 d, a, 8",
        "bfe.u32 d, a, 8, 16",
        "bfi.b32 d, a, b, 8, 16",
        "and.b32 d, a, 0x00ffff00",
        "prmt.b32 d, a, b, 0x5410",
        "shf.r.wrap.b32 d, a, b, 8",
        "lop3.b32 d, a, b, 0xffff, 228",
        "mov.b32 d, {i, j}",
        "shfl.sync.bfly.b32 d, a, n, 31, -1",
        "movmatrix.sync.aligned.m8n8.trans.b16 d, a",
    ],
)
def test_moving_whole_bytes_keeps_their_tags(form):
    tagged = cells(True)[form]
    assert tagged.min() >= 0 and FIRST_TAG <= tagged.max() < COMPUTED
