"""Assembly that is written out here: single instructions against AMD's manuals, and text that is damaged."""

import random
import re

import numpy as np
import pytest
from test_amd_reference import CASES

import tilescope as ts
from tilescope.layouts.tracing.launch import MissingArguments

LANE = np.arange(64)


def assembly(body, arch="gfx942", lanes=64):
    """A kernel (int* out, const int* in) with its pointers in s[4:7]. It stores v1 to out[thread]."""
    load, store = ("b128", "b32") if arch.startswith("gfx1") else ("dwordx4", "dword")
    pointers = "".join(f"      - {{.offset: {at}, .size: 8, .value_kind: global_buffer}}\n" for at in (0, 8))
    return f"""\t.amdgcn_target "amdgcn-amd-amdhsa--{arch}"
k:
\ts_load_{load} s[4:7], s[0:1], 0x0
\tv_lshlrev_b32 v20, 2, v0
{body.replace("; ", chr(10))}
\tglobal_store_{store} v20, v1, s[4:5]
\ts_endpgm
\t.amdhsa_kernel k
\t\t.amdhsa_user_sgpr_kernarg_segment_ptr 1
\t.end_amdhsa_kernel
\t.amdgpu_metadata
amdhsa.kernels:
  - .args:
{pointers}    .symbol: k.kd
    .wavefront_size: {lanes}
\t.end_amdgpu_metadata
"""


def check(body, arch="gfx942", lanes=64, block=64):
    return ts.check(assembly(body, arch, lanes), block=block, args=[f"{block} s32"] * 2)


def stored(body, arch="gfx942", lanes=64):
    kernel = check(body, arch, lanes)
    assert not kernel.warnings
    cells = kernel.listing.trace.transfers[-1].cells
    assert ((cells >= 0) & (cells < 256)).all()
    return (cells << 8 * np.arange(4)).sum(axis=1)


FULL = "v_mov_b32 v1, 0xaabbccdd; v_mov_b32 v2, 0x11223384; "
ON_CDNA = {
    FULL + "v_perm_b32 v1, v1, v2, 0x0c0d0400": 0x00FFDD84,
    FULL + "v_perm_b32 v1, v1, v2, 0x0b0a0908": 0xFFFF0000,
    FULL + "v_add_u16 v1, v1, v2": 0x0061,
    FULL + "v_mad_u16 v1, v2, 2, 0 op_sel:[1,0,0,1]": 0x2244CCDD,
    FULL
    + "v_mov_b32_sdwa v1, sext(v2) dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_0": 0xFF84CCDD,
    FULL + "v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_0": 0xFFFF8400,
    FULL + "v_pk_sub_u16 v1, v1, v2 op_sel:[1,0] op_sel_hi:[0,1]": 0xBBBB7737,
    FULL + "v_alignbyte_b32 v1, v1, v2, 1": 0xDD112233,
    FULL + "v_sub_u32 v1, v2, v1 clamp": 0,
    FULL + "v_bfe_i32 v1, v2, 4, 4": 0xFFFFFFF8,
    FULL + "v_mul_i32_i24 v1, v1, 2": 0xFF7799BA,
    FULL + "v_bitop3_b32 v1, v1, v2, 0xff bitop3:0xe4": 0x112233DD,
    FULL + "v_swap_b32 v1, v2": 0x11223384,
    FULL + "v_xor_b32 v1, v1, v1; v_cndmask_b32_e64 v1, -1.0, -|v2|, exec": 0x91223384,
    "s_movk_i32 s8, 0x8000; s_addk_i32 s8, 0xffff; v_mov_b32 v1, s8": 0xFFFF7FFF,
    "s_mov_b64 s[8:9], -1; s_add_u32 s8, s8, 1; s_addc_u32 s9, 5, 0; v_mov_b32 v1, s9": 6,
    "s_mov_b32 s8, 0; s_bitset1_b32 s8, 35; s_bitcmp0_b32 s8, 3; s_cselect_b32 s8, 1, s8; v_mov_b32 v1, s8": 8,
    FULL
    + "s_mov_b32 s8, 1; s_set_gpr_idx_on s8, gpr_idx(SRC0); v_mov_b32 v1, v1; s_set_gpr_idx_off": 0x11223384,
    "s_mov_b32 m0, 2; s_nop 0; s_movreld_b32 s8, 17; v_mov_b32 v1, s10": 17,
    "v_writelane_b32 v3, 41, 7; v_readlane_b32 s8, v3, 7; v_mov_b32 v1, s8": 41,
    "v_mov_b32 v1, 99; v_mov_b32_dpp v1, v0 row_shr:2 row_mask:0xf bank_mask:0xf": np.where(
        LANE % 16 < 2, 99, LANE - 2
    ),
    "v_mov_b32_dpp v1, v0 row_shl:1 bound_ctrl:1": np.where(LANE % 16 == 15, 0, LANE + 1),
    "v_mov_b32 v1, 99; v_mov_b32_dpp v1, v0 row_bcast:15 row_mask:0xa": np.choose(
        LANE // 16, [99, 15, 99, 47]
    ),
    "v_mov_b32 v1, 99; v_mov_b32_dpp v1, v0 row_bcast:31 row_mask:0xc": np.where(LANE < 32, 99, 31),
    "v_mov_b32_dpp v1, v0 wave_ror:1": (LANE - 1) % 64,
    "v_add_u32_dpp v1, v0, v0 quad_perm:[1,0,3,2]": LANE + (LANE ^ 1),
    'ds_swizzle_b32 v1, v0 offset:swizzle(BITMASK_PERM,"01pip")': LANE & 32 | 8 | (LANE & 7) ^ 2,
    "ds_swizzle_b32 v1, v0 offset:swizzle(BROADCAST,8,3)": LANE // 8 * 8 + 3,
    "v_mov_b32 v1, v0; v_add_u32 v2, 64, v0; v_permlane16_swap_b32 v1, v2": np.where(
        LANE & 16, LANE + 48, LANE
    ),
    "v_mov_b32 v1, 0; v_cmpx_gt_u32 vcc, 9, v0; v_mov_b32 v1, 1; s_mov_b64 exec, -1": LANE < 9,
    # A comparison writes 0 for idle lanes, also where all are idle.
    "s_mov_b64 vcc, -1; s_mov_b64 exec, 0; v_cmp_eq_u32 vcc, v0, v0; s_mov_b64 exec, -1; v_cndmask_b32 v1, 4, 5, vcc": 4,
    # Nothing has written v3, and the low word does not depend on it.
    "v_mov_b32 v2, 7; v_mad_u64_u32 v[4:5], vcc, v0, 3, v[2:3]; v_mov_b32 v1, v4": 3 * LANE + 7,
    "v_lshlrev_b32 v2, 3, v0; ds_write2_b32 v2, v0, v20 offset1:1; ds_read_b32 v1, v2 offset:2*2": 4 * LANE,
    "v_mov_b32 v1, -1; ds_write_b32 v20, v0; ds_read_u8_d16_hi v1, v20": LANE << 16 | 0xFFFF,
    "scratch_store_dword off, v0, off offset:8; s_mov_b32 s8, 4; scratch_load_dword v1, off, s8 offset:4": LANE,
}
ON_RDNA = {
    FULL + "v_add_nc_u16 v1, v1, v2": 0xAABB0061,
    FULL + "v_mov_b16 v1.h, v2.l": 0x3384CCDD,
    FULL + "v_dual_mov_b32 v2, v1 :: v_dual_add_nc_u32 v1, 1, v2": 0x11223385,
    FULL + "v_cmp_eq_u16 vcc_lo, 0x1122, v2.h; v_cndmask_b16 v1.l, 0, v2.h, vcc_lo": 0xAABB1122,
    "v_mov_b32 v1, 0; v_cmpx_lt_u32 40, v0; v_mov_b32 v1, 1; s_mov_b32 exec_lo, -1": LANE > 40,
    "v_mov_b32_dpp v1, v0 row_xmask:5": LANE ^ 5,
    "v_mov_b32_dpp v1, v0 dpp8:[7,6,5,4,3,2,1,0]": LANE ^ 7,
    "v_permlane16_b32 v1, v0, 0x01234567, 0x89abcdef": LANE ^ 7,
    "s_cvt_f32_u32 s8, 12; s_mul_f32 s8, s8, 0.5; s_cvt_u32_f32 s8, s8; v_mov_b32 v1, s8": 6,
    "s_mov_b32 s8, 0xf0; s_and_not1_b32 s8, s8, 0x30; s_pack_ll_b32_b16 s8, 1, s8; v_mov_b32 v1, s8": 0xC00001,
}


@pytest.mark.parametrize("body", ON_CDNA)
def test_an_instruction_of_cdna(body):
    assert (stored(body, "gfx950") == ON_CDNA[body]).all()


@pytest.mark.parametrize("body", ON_RDNA)
def test_an_instruction_of_rdna(body):
    assert (stored(body, "gfx1200", 32) == ON_RDNA[body]).all()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("v_new_b32 v1, v0", "'v_new_b32' is not known"),
        ("ds_write_b32 v20, v0 gds", "'gds' of ds_write_b32 is not understood"),
        ("v_mov_b32 v1, v0, v0", "is not understood"),
        ("v_mov_b32 v1, stride", "'stride' of v_mov_b32 is not understood"),
        (".rept 2; v_mov_b32 v1, v0; .endr", "'.rept' is not known"),
        ("s_branch nowhere", "label is not defined"),
    ],
)
def test_what_is_not_understood_stops_the_trace_and_is_named(body, words):
    kernel = check(body)
    assert words in kernel.warnings[0]
    assert (kernel.computes, kernel.problems) == (None, [])


def test_equal_offsets_are_one_access_and_an_unaligned_one_has_no_count():
    kernel = check("v_mov_b32 v1, 0; ds_write2_b32 v20, v0, v0 offset0:3 offset1:3; ds_read_b64 v[2:3], v20")
    store, load = kernel.accesses[:2]
    assert (store.executed, store.lane_bytes, store.wavefronts, load.wavefronts) == (1, 4, 2, None)
    assert "not aligned" in load.evidence


def test_a_store_that_depends_on_data_is_not_counted_and_the_next_is():
    kernel = check(
        "global_load_dword v1, v20, s[6:7]; v_cmp_gt_i32 vcc, 0, v1; s_and_saveexec_b64 s[8:9], vcc; "
        "ds_write_b32 v20, v1; s_xor_b64 exec, exec, s[8:9]; ds_write_b16 v20, v1; "
        "s_or_b64 exec, exec, s[8:9]; ds_write_b8 v20, v1"
    )
    assert [one.wavefronts for one in kernel.accesses if one.space == "shared"] == [None, None, 2]


def test_a_loop_over_the_distinct_values_of_data_ends():
    kernel = check(
        "global_load_dword v1, v20, s[6:7]; s_mov_b64 s[10:11], exec; again: v_readfirstlane_b32 s8, v1; "
        "v_cmp_eq_u32 vcc, s8, v1; s_and_saveexec_b64 vcc, vcc; s_xor_b64 exec, exec, vcc; "
        "s_cbranch_execnz again; s_mov_b64 exec, s[10:11]; ds_write_b32 v20, v1"
    )
    assert (kernel.computes, kernel.problems, kernel.accesses[1].wavefronts) == ("copy", [], 2)


def test_it_asks_at_once_for_all_that_the_text_does_not_say():
    with pytest.raises(MissingArguments) as caught:
        ts.check(CASES["gfx942/hgemm_xor"]["text"])
    assert [need.name for need in caught.value.needs] == ["block", "param_3"]
    kernel = ts.check(CASES["gfx942/triton_flip_64x64_f32"]["text"])
    assert (kernel.block, kernel.ways, kernel.computes) == ((256,), 2, None)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("k:\n  v_mov_b32 v0, 0\n  s_endpgm\n", {}, "has no .amdhsa_kernel"),
        (assembly("").partition("\t.amdgpu_metadata")[0], {}, "lacks its .amdgpu_metadata"),
        (re.sub(r"(?m)^[ \t]+", "", assembly("")), {}, "keep its indentation"),
        (assembly(""), {"arch": "gfx1100"}, "gfx1100 does not run"),
        (assembly(""), {"arch": "H100"}, "sm_90 does not run"),
        (assembly("", "gfx1030"), {}, "'gfx1030' cannot be checked"),
        (assembly("") + assembly("", "gfx90a"), {}, "code for gfx942 and gfx90a"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_text_that_cannot_run_says_why(text, options, words):
    with pytest.raises(ts.LayoutError, match=re.escape(words)):
        ts.check(text, block=64, **options)


def test_one_target_of_a_bundle_keeps_its_lines():
    text = assembly("v_mov_b32 v1, 0") + assembly("v_mov_b32 v1, 0", "gfx90a")
    (store,) = ts.check(text, block=64, arch="MI250").accesses
    assert "global_store" in text.split("\n")[store.line - 1]
    assert store.line > text.count("\n") // 2


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.expandtabs(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_text_as_people_save_it(save):
    case = CASES["gfx942/transpose_xor"]
    assert ts.check(save(case["text"]), block=256, args=case["args"]).computes == "transpose"


_WORDS = "0 -1 0xffffffff 99999999999999999999 1.0 v0 v[0:3] v[3:1] s[0:1] s[0:15] a0 exec vcc null off m0 |v1| -v2 v1.h offset:-4 offset:65535 offen idxen lds clamp op_sel:[1,1,1,1] row_shr:1 dst_sel:BYTE_3 cbsz:2 blgp:3 :: [ ( .LBB0_1 k@rel32@lo+4"


def damaged(text, draw):
    lines, words = text.split("\n"), _WORDS.split()
    code = [at for at, line in enumerate(lines) if re.match(r"\s+[a-z]", line)]
    for _ in range(draw.randint(1, 3)):
        at = draw.choice(code) if draw.random() < 0.8 else draw.randrange(len(lines))
        parts = re.split(r"([\s,]+)", lines[at])
        other = re.split(r"([\s,]+)", lines[draw.choice(code)])
        place = draw.randrange(len(parts))
        match draw.randrange(6):
            case 0:
                parts = other
            case 1:
                parts[2:3] = other[2:3]
            case 2:
                parts = parts[:place]
            case 3:
                parts.append(" " + draw.choice(words))
            case _:
                parts[place // 2 * 2] = draw.choice(words)
        lines[at] = "".join(parts)
    return "\n".join(lines)


def try_damaged(seed):
    draw = random.Random(seed)
    if seed % 2:
        body = draw.choice([*ON_CDNA, *ON_RDNA])
        text, given = assembly(body, *(("gfx950", 64) if body in ON_CDNA else ("gfx1200", 32))), {"block": 64}
    else:
        case = CASES[
            draw.choice([name for name in CASES if re.search("transpose_p|flip_64|32x32x64|gemm_xor", name)])
        ]
        text, given = case["text"], {"block": case["block"], "args": case["args"]}
    try:
        return ts.check(damaged(text, draw), **given).headline
    except ts.LayoutError as error:
        return str(error)


def test_damaged_assembly_gives_a_report_or_an_error():
    assert len({try_damaged(seed) for seed in range(40)}) > 5
