"""Explore's grids are coloured in the browser. Each cell must get a holder that the engine names."""

import base64

import numpy as np
import pytest
from support.sources import encoding

import tilescope as ts
from tilescope.app.figures.assets import script
from tilescope.app.figures.ownership import Look
from tilescope.app.widgets import payload

PAINT = """async ([code, facts, packed, look]) => {
    const { Ownership, fromDigits, unpack } = await import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
    facts = JSON.parse(facts);
    const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
    const table = new Ownership(facts, packed ? await unpack(bytes) : fromDigits(facts.digits));
    look = { ...look, ...JSON.parse(look.colours) };
    const { tile } = table.pictures(look, new Int32Array(look.classes), { paper: "#ffffff", hole: "#ff0000" });
    const cells = Array.from({ length: table.size }, (_, cell) => cell);
    const alphas = (name) => {
        const data = tile.masks[name]?.getContext("2d").getImageData(0, 0, tile.columns, tile.rows).data;
        return cells.map((cell) => Boolean(data?.[4 * cell + 3]));
    };
    return {
        drawn: [...table.drawn], lit: cells.map((cell) => tile.run(cell) >= 0),
        copies: alphas("copies"), holes: alphas("holes"), holders: cells.map((cell) => [...table.slotsOf(cell)]),
    };
}"""
LAYOUTS = {
    "once each": lambda: ts.parse(encoding([], [[2, 8], [8, 2]], [[1], [1, 2]], [[0], [1, 0]], [2], [1])),
    "copies": lambda: ts.parse(encoding([2], [[8], [8, 2]], [[0], [1, 2]], [[0], [0, 0]], [2], [1])),
    "holes": lambda: ts.parse(encoding([], [[2, 3, 8], [8, 2]], [[1], [1, 2]], [[0], [2, 0]], [2], [1])),
    "sparse": lambda: ts.parse("v_smfmac_f32_16x16x32_f16", operand="A"),
    "a table": lambda: ts.Layout.from_bases(
        [(1, 1), (0, 1), (0, 0)], [(2, 1)], shape=(4, 2), lanes=4, dims=("a", "b")
    ),
}


@pytest.mark.parametrize("look", [Look(), Look(value=1), Look(thread=5), Look(warp=1, value=0)], ids=str)
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_cell_shows_its_first_holder_that_is_not_faded(profile, name, look):
    layout = LAYOUTS[name]()
    table, page = payload.table(layout, None), profile.new_page()
    packed = base64.b64encode(table["packed"] or b"").decode()
    code = script("dom") + script("ownership")
    found = page.evaluate(PAINT, [code, table["facts"], packed, payload.look(layout, look, "")])
    page.close()
    for cell, at in enumerate(np.ndindex(layout.shape)):
        slots = [owner.thread * layout.values + owner.value for owner in layout.owners(at)]
        lit = [slot for slot in slots if look.shows(*np.divmod(slot, layout.values), layout.lanes)]
        assert {key: cells[cell] for key, cells in found.items()} == {
            "drawn": [*lit, *slots, -1][0],
            "lit": bool(lit),
            "copies": len(slots) > 1,
            "holes": not slots,
            "holders": slots,
        }
