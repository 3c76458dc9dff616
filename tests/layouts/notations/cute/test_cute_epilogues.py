"""The helpers that choose an epilogue's tile and copies, against what the Python DSL prints of them."""

import numpy as np
import pytest
from reference.digest_tables import cases
from reference.epilogue_text import EPILOGUE

import tilescope as ts

HOPPER = """
import cutlass.utils.hopper_helpers as helpers
atom = helpers.sm90_get_smem_store_op(utils.LayoutEnum.{}, cutlass.{}, cutlass.Float32)
copy = cute.make_tiled_copy_tv(atom, cute.make_layout((8, 4), stride=(4, 1)), cute.make_layout((1, 8)))
"""


@pytest.mark.parametrize("case", cases("cute/epilogues"), ids=lambda case: str([*case["fields"].values()]))
def test_an_epilogue_has_the_tile_and_the_copies_that_the_dsl_chooses(case):
    fields = case["fields"]
    text = EPILOGUE.format(**fields)
    tiles = (ts.parse_memory(text, pick="across"), ts.parse_memory(case["across"]))
    assert np.array_equal(*(tile.offsets for tile in tiles))
    found, printed = ts.parse(text, pick="store"), ts.parse(case["store"])
    assert np.array_equal(found.coords, printed.coords)
    assert found.copy_atom.instruction == printed.copy_atom.instruction
    is_stmatrix_of_bytes = (fields["output"], fields["major"]) == ("Float8E5M2", "COL_MAJOR")
    assert is_stmatrix_of_bytes == any("is not known" in note for note in found.notes)


@pytest.mark.parametrize(
    ("major", "output", "instruction"),
    [
        ("ROW_MAJOR", "Float16", "stmatrix.x4"),
        ("COL_MAJOR", "BFloat16", "stmatrix.x4.trans"),
        ("ROW_MAJOR", "Float32", ""),
    ],
)
def test_hopper_stores_16_bits_by_stmatrix(major, output, instruction):
    assert ts.parse(HOPPER.format(major, output), pick="copy").copy_atom.instruction == instruction
