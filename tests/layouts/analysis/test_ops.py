"""Shared-memory instructions by the names that PTX, SASS and AMD's assembly give them."""

import pytest

import tilescope as ts
from tilescope.layouts.hardware.shared_ops import parse_op


@pytest.mark.parametrize(
    ("text", "op", "lane_bytes"),
    [
        ("LDS", "ld", 4),
        ("LDS.U8", "ld", 1),
        ("LDS.S16", "ld", 2),
        ("LDS.U16", "ld", 2),
        ("LDS.U.128", "ld", 16),
        ("STS.64", "st", 8),
        ("@!P0 LDS.128 R4, [R2+0x10] ;", "ld", 16),
        ("LDSM.16.M88", "ldmatrix.x1", 16),
        ("LDSM.16.M88.2", "ldmatrix.x2", 16),
        ("LDSM.16.MT88.4", "ldmatrix.x4.trans", 16),
        ("STSM.16.M88.4", "stmatrix.x4", 16),
        ("LDGSTS.E", "cp.async.ca", 4),
        ("LDGSTS.E.64", "cp.async.ca", 8),
        ("LDGSTS.E.LTC128B.128", "cp.async.ca", 16),
        ("LDGSTS.E.BYPASS.128", "cp.async.cg", 16),
        ("ld.relaxed.cta.shared::cta.v2.u32", "ld", 8),
        ("@%p1 st.shared.v4.b32 [%r1], {%r2, %r3, %r4, %r5};", "st", 16),
        ("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16", "ldmatrix.x2.trans", 16),
        ("cp.async.cg.shared.global.L2::128B", "cp.async.cg", 16),
        ("cp.async.ca.shared.global [ %r1 + 0 ], [ %rd2 + 0 ], 0x8, %r3;", "cp.async.ca", 8),
        ("cp.async.ca.shared::cta.global", "cp.async.ca", None),
        ("ds_read_u16_d16_hi", "ld", 2),
        ("ds_store_b96", "st", 12),
        ("ds_read_b128 v[0:3], v4 offset:16", "ld", 16),
    ],
)
def test_a_name_gives_the_instruction_and_its_width(text, op, lane_bytes):
    found = parse_op(text)
    assert (str(found), found.lane_bytes) == (op, lane_bytes)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("LDG.E.128", "is not an access"),
        ("ld.global.v4.f32", "is not an access"),
        ("ld.shared::cluster.u32", "is not an access"),
        ("cp.async.bulk.shared::cluster.global", "is not an access"),
        ("ldmatrix x2", "is not an access"),
        ("LDSM.8.M1616.2", "is not an access"),
        ("LDGSTS.E.BYPASS.64", "copies 16 bytes a lane, not 8"),
        ("LDGSTS.E.BYPASS.128.ZFILL", "has no count"),
        ("ds_load_tr16_b128", "has no count"),
        ("ds_read2st64_b64", "count each as a ds_read_b64"),
    ],
)
def test_other_instructions_are_not_taken_for_these(text, words):
    with pytest.raises(ts.LayoutError, match=words):
        parse_op(text)


def test_a_sass_name_counts_at_its_own_width():
    assert ts.wavefronts(range(0, 512, 16), op="STS.128", arch="H100") == 4
    with pytest.raises(ts.LayoutError, match="stands for 4 bytes"):
        ts.wavefronts(range(0, 512, 16), op="LDS", lane_bytes=16, arch="H100")
