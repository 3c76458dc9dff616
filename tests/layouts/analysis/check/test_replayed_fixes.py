"""A fix holds for all of a buffer's accesses. The law: put into the kernel, it gives the counts that it claims."""

import numpy as np
import pytest
from support.ptx import kernel

import tilescope as ts

ROW, COLUMN = "div.u32 %r1, %r0, 16;", "rem.u32 %r2, %r0, 16;"


def word(index):
    """Puts the address of a word of the tile in %r9."""
    return f"mov.u32 %r9, tile; mad.lo.u32 %r9, {index}, 4, %r9;"


def on_tile(body, words, **launch):
    return ts.check(kernel(body, f".shared .align 16 .b8 tile[{4 * words}];"), **launch)


def wavefronts(checked):
    return sum(one.wavefronts for one in checked.accesses if one.space == "shared")


def transpose(rows_of_data):
    """A 16 x 16 tile is written by rows and read by columns. Rows past the data are zeros."""
    body = f"""{ROW} {COLUMN} setp.lt.u32 %p1, %r1, {rows_of_data}; mov.u32 %r3, 0; @%p1 ld.global.b32 %r3, [%rd2];
    {word("%r0")} st.shared.b32 [%r9], %r3; bar.sync 0;
    mad.lo.u32 %r4, %r2, 16, %r1; {word("%r4")} ld.shared.b32 %r5, [%r9]; st.global.b32 [%rd3], %r5;"""
    return on_tile(body, 256, block=256, args=[f"{rows_of_data}x16 f32", "16x16 f32"])


@pytest.mark.parametrize("rows", [15, 8])
def test_no_fix_folds_rows_of_zeros_onto_the_data(rows):
    assert transpose(16).tiles[0].fixes[0].ways == 1
    remedy = transpose(rows).tiles[0].remedy
    assert not remedy.fixes and f"{(16 - rows) * 16 * 4} bytes outside" in remedy.finding


def rounds(offsets):
    """Each round reads and writes the tile in place, at another stride. `offsets` is its memory, as a table."""
    table = f".const .align 4 .u32 offsets[128] = {{{', '.join(map(str, offsets))}}};"

    def at(index):
        look_up = f"mov.u64 %rd5, offsets; mad.wide.u32 %rd5, {index}, 4, %rd5; ld.const.u32 %r8, [%rd5];"
        return look_up + word("%r8")

    body = f"""ld.global.b32 %r3, [%rd2]; {at("%r0")} st.shared.b32 [%r9], %r3; mov.u32 %r6, 4;
    again: bar.sync 0; mul.lo.u32 %r4, %r0, %r6; setp.lt.u32 %p1, %r4, 128; setp.lt.and.u32 %p1, %r0, 32, %p1;
    rem.u32 %r4, %r4, 128; {at("%r4")}
    @%p1 ld.shared.f32 %r5, [%r9]; mul.f32 %r5, %r5, %r5;
    @%p1 st.shared.f32 [%r9], %r5;
    shr.u32 %r6, %r6, 1; setp.ne.u32 %p2, %r6, 0; @%p2 bra again;
    bar.sync 0; {at("%r0")} ld.shared.b32 %r5, [%r9]; st.global.b32 [%rd3], %r5;"""
    text = kernel(body, f"{table} .shared .align 16 .b8 tile[1024];")
    return ts.check(text, block=128, args=["128 f32", "128 f32"])


def test_a_fix_gives_what_it_claims_in_every_round():
    before = rounds(range(128))
    # Four warps fill the tile and empty it, and one reads and writes it at strides of 4, 2 and 1.
    assert wavefronts(before) == 2 * 4 + 2 * (4 + 2 + 1)
    fixes = [fix for tile in before.tiles for fix in tile.fixes]
    assert fixes and fixes[0].ways == 1
    for fix in fixes:
        after = rounds(fix.memory.offsets.tolist())
        assert (fix.before, fix.wavefronts, fix.ways) == (wavefronts(before), wavefronts(after), after.ways)
        assert len(np.unique(fix.memory.offsets)) == 128


def test_each_stage_is_replayed():
    body = f"""{ROW} {COLUMN} mad.lo.u32 %r4, %r2, 16, %r1; mov.u32 %r6, 0;
    again: ld.global.b32 %r3, [%rd2]; add.u32 %r7, %r0, %r6; {word("%r7")} st.shared.b32 [%r9], %r3; bar.sync 0;
    add.u32 %r7, %r4, %r6; {word("%r7")} ld.shared.b32 %r5, [%r9]; st.global.b32 [%rd3], %r5;
    add.u64 %rd2, %rd2, 1024; add.u64 %rd3, %rd3, 1024; add.u32 %r6, %r6, 256;
    setp.lt.u32 %p1, %r6, 512; @%p1 bra again;"""
    (tile,) = on_tile(body, 512, block=256, args=["32x16 f32", "32x16 f32"]).tiles
    # Eight warps write and read each of two stages. A read has 8 words in each of its banks.
    assert (tile.fixes[0].before, tile.fixes[0].wavefronts) == (16 + 16 * 8, 16 + 16)
    assert "2 such tiles" in tile.remedy.finding


def test_a_copy_of_half_lines_is_blamed_on_global_memory():
    body = f"""div.u32 %r1, %r0, 4; rem.u32 %r2, %r0, 4; mad.wide.u32 %rd4, %r1, 256, %rd0;
    mad.wide.u32 %rd4, %r2, 16, %rd4; shl.b32 %r4, %r0, 2; {word("%r4")}
    cp.async.cg.shared.global [%r9], [%rd4], 16; cp.async.wait_all; bar.sync 0;
    ld.shared.v4.b32 {{%r10, %r11, %r12, %r13}}, [%r9]; mad.wide.u32 %rd5, %r0, 16, %rd1;
    st.global.v4.b32 [%rd5], {{%r10, %r11, %r12, %r13}};"""
    remedy = on_tile(body, 128, block=32, args=["8x64 f32", "8x16 f32"]).tiles[0].remedy
    assert not remedy.fixes and "each 128-byte line of global memory" in remedy.finding
