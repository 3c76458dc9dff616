"""Two waves of 64 lanes, of which each reads what the other writes. Only s_barrier orders them."""

import pytest
from test_amd_assembly import assembly, check

import tilescope as ts

WRITE = (
    "global_load_dword v2, v20, s[6:7]; ds_write_b32 v20, v2; v_xor_b32 v3, 0x100, v20; v_mov_b32 v4, 0x400"
)
READ = "ds_read_b32 v1, v3"


@pytest.mark.parametrize(
    ("between", "expected"),
    [("s_barrier", []), ("s_waitcnt 0", ["race"]), ("global_atomic_add v20, v2, s[6:7]", ["race"])],
)
def test_only_a_barrier_orders_two_waves(between, expected):
    assert [one.kind for one in check(f"{WRITE}; {between}; {READ}", block=128).problems] == expected


def test_a_spin_on_a_flag_is_not_judged():
    spin = ".Lspin:; ds_read_b32 v5, v4; v_cmp_eq_u32 vcc, 0, v5; s_cbranch_vccnz .Lspin"
    checked = check(f"{WRITE}; ds_write_b32 v4, v4; {spin}; {READ}", block=128)
    assert not checked.problems and "Races were not checked" in checked.warnings[0]


@pytest.mark.parametrize(("offset", "expected"), [(28, []), (32, ["out of bounds"])])
def test_scratch_memory_ends(offset, expected):
    text = assembly(f"v_mov_b32 v1, {offset}; scratch_store_dword v1, v1, off")
    text = text.replace(
        "\t.end_amdhsa_kernel", "\t\t.amdhsa_private_segment_fixed_size 32\n\t.end_amdhsa_kernel"
    )
    assert [one.kind for one in ts.check(text, block=64, args=["64 s32"] * 2).problems] == expected
