"""The solver, where one access can use only a column-major tile."""

import tilescope as ts


def test_a_writer_is_not_held_to_its_width_in_a_tile_that_the_reader_cannot_use():
    accumulator = ts.parse("mma.m16n8k16.f32.f16.f16.f32", operand="D")
    down_columns = ts.parse("(32,4):(4,1)", shape=(16, 8))
    best = ts.solve([(accumulator, "st"), (down_columns, "ld", 16)], dtype="f32", arch="sm_90")[0]
    assert [one.lane_bytes for one in best.accesses] == [4, 16]
    assert (best.memory.offsets[1::4] == best.memory.offsets[::4] + 1).all()
