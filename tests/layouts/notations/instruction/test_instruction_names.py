"""The names that people have at hand, the modifiers written beside them, and what is refused."""

import json
import random

import numpy as np
import pytest
from support.sources import refusal
from support.terminal import run

import tilescope as ts
from tilescope.layouts.core.errors import MissingOption
from tilescope.layouts.hardware.instructions.catalogue import instructions, search
from tilescope.layouts.hardware.instructions.lookup import find

HALF = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
MFMA = "v_mfma_f32_32x32x8_f16"
BLOCKS = "v_mfma_f32_4x4x1_16b_f32"
WIDE = "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16"
MIXED = "v_mfma_scale_f32_16x16x128_f8f6f4"


def named(text, **options):
    return ts.parse(text, **options).name.rpartition(" ")[0]


def test_every_record_is_found_by_each_of_its_names():
    for one in instructions():
        for name in filter(None, (one.name, one.cute, one.builtin * (one.a != "f8f6f4" or one.scaled))):
            assert find(name, one.arch, one.lanes) == one.on(one.arch), name


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("V_MFMA_F32_32X32X8_F16", MFMA),
        ("mfma_f32_32x32x8f16", MFMA),
        ("__builtin_amdgcn_mfma_f32_32x32x8f16", MFMA),
        ("llvm.amdgcn.mfma.f32.32x32x8f16", MFMA),
        ("%5 = rocdl.mfma.f32.32x32x8f16 %a, %b, %c", MFMA),
        ("\ufeff v_mfma_f32_32×32×8_f16\u00a0\r\n", MFMA),
        ("```asm\n\tv_mfma_f32_32x32x8_f16 a[0:15], v[2:3], v[4:5], a[0:15]\n```", MFMA),
        ("`v_mfma_f32_32x32x8_f16`", MFMA),
        (MFMA.encode("utf-16"), MFMA),
        ("v_mfma_f32_32x32x8f16", "v_mfma_f32_32x32x8f16"),
        ("__builtin_amdgcn_wmma_f16_16x16x16_f16_tied_w64", "v_wmma_f16_16x16x16_f16"),
        ("__builtin_amdgcn_ds_read_tr16_b64_v4bf16", "ds_read_b64_tr_b16"),
        ("mma.m16n8k16.f32.f16.f16.f32", HALF),
        ("mma.f32.f16.f16.f32.row.col.m16n8k16.aligned.sync", HALF),
        (
            f'asm volatile("{HALF} {{%0,%1,%2,%3}}, {{%4,%5,%6,%7}}, {{%8,%9}}, {{%0,%1,%2,%3}};\\n" : "+f"(d));',
            HALF,
        ),
        ('asm("mma.sync.aligned.m16n8k16.row.col"\n    ".f32.f16.f16.f32 {%0}" : "+f"(d));', HALF),
        ("cute::SM80_16x8x16_F32F16F16F32_TN{}", HALF),
        ("using Atom = MMA_Atom<SM80_16x8x16_F32F16F16F32_TN>;", HALF),
        ("SM90_64x128x16_F32BF16BF16_SS<GMMA::Major::K, GMMA::Major::MN>", WIDE),
        ("SM90::GMMA::MMA_64x128x16_F32BF16BF16_RS", WIDE),
        ("SM90::MMA_16x8x4_F64F64F64F64_TN", "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"),
        ("ldmatrix.x4.trans", "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16"),
        ("stmatrix.sync.aligned.x2.m8n8.shared::cta.b16", "stmatrix.sync.aligned.m8n8.x2.shared.b16"),
        (
            "mma.sp.sync.aligned.m16n8k64.row.col.satfinite.s32.u8.s8.s32",
            "mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.u8.s8.s32",
        ),
    ],
)
def test_spellings(text, name):
    assert named(text) == name


def test_the_old_spelling_is_the_new_instruction_on_cdna3():
    assert named("v_mfma_f32_32x32x4bf16_1k", arch="MI300X") == "v_mfma_f32_32x32x4_2b_bf16"


def test_a_mnemonic_with_two_maps_asks_for_the_architecture():
    with pytest.raises(MissingOption) as asked:
        ts.parse("v_wmma_f32_16x16x16_f16")
    assert (asked.value.option, asked.value.choices) == ("arch", ("gfx1100", "gfx1200"))


def test_a_builtin_says_its_generation_and_wave_size():
    layout = ts.parse("__builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12")
    assert (layout.arch, layout.lanes) == ("gfx1200", 64)
    assert "64 lanes" in refusal("__builtin_amdgcn_wmma_f32_16x16x16_f16_w64", wave=32).problem


def test_a_line_of_assembly_shows_its_wave_size():
    lines = (f"v_wmma_f32_16x16x16_f16 v[0:{last}], v[8:15], v[16:23], v[0:{last}]" for last in (7, 3))
    assert [ts.parse(line, arch="gfx1100").lanes for line in lines] == [32, 64]


def test_defaults_are_stated():
    assert any("wave32" in note for note in ts.parse("v_wmma_i32_16x16x32_iu4").notes)
    assert any("gfx942" in note for note in ts.parse(MFMA).notes)
    assert any("fp8" in note for note in ts.parse(MIXED, operand="A").notes)
    assert not ts.parse(MFMA, arch="gfx950").notes


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("v_mfma_f32_32x32x9_f16", {}, MFMA),
        ("v_mfma_f32_16x16x32_f16", {"arch": "gfx942"}, "which is for cdna4"),
        ("v_mfma_f32_16x16x8_xf32", {"arch": "gfx950"}, "which is for cdna3"),
        ("v_mfma_f32_32x32x8_f16", {"arch": "gfx90a"}, "v_mfma_f32_32x32x8f16"),
        ("mma.sync.aligned.m16n8k16.col.row.f32.f16.f16.f32", {}, HALF),
        ("mma.sync.aligned.m16n8k16.row.col.f32.f16.bf16.f32", {}, HALF),
        (f"{HALF}.satfinite", {}, HALF),
        (f"{HALF}.popc", {}, HALF),
        ("mma.sync.aligned.m16n8k16", {}, HALF),
        ("mma.m8n8k4.f32.f16.f16.f32", {}, "m8n8k4.row.col.f32.f16.f16.f32"),
        ("mma.m16n8k16.f32.tf32.tf32.f32", {}, "m16n8k8.row.col.f32.tf32"),
        (HALF, {"arch": "sm_75"}, "sm_80 and later"),
        (HALF, {"wave": 64}, "32 lanes"),
        ("wgmma.mma_async.sync.aligned.m64n40k32.s32.s8.s8", {}, "m64n48k32.s32.s8.s8"),
        ("wgmma.mma_async.sync.aligned.m64n264k16.f32.f16.f16", {}, "m64n256k16.f32.f16.f16"),
        (WIDE, {"arch": "B200"}, "sm_90a"),
        (WIDE, {"operand": "B"}, "shared memory"),
        ("SM90_64x8x16_F32F16F16_SS", {"operand": "A"}, "_RS atom"),
        ("SM70_16x8x16_F32F16F16F32_TN", {}, HALF),
        ("SM100_U8x16_LDSM_T", {}, "shuffles bytes"),
        ("ldmatrix.x3", {}, "ldmatrix.sync.aligned.m8n8.x"),
        ("ldmatrix.x2.x4", {}, "ldmatrix.sync.aligned.m8n8.x"),
        ("wgmma", {}, "wgmma.mma_async"),
        ("v_swmmac_f32_16x16x64_f16", {}, "unknown"),
        ("__builtin_amdgcn_mfma_f32_4x4x1f32(a, b, c, 2, 1", {}, "whole call"),
        ("__builtin_amdgcn_mfma_f32_4x4x1f32(a, b, c, 2, 1)", {}, "6 arguments"),
        (MFMA, {"operand": "index"}, "it has A, B, D"),
        (MFMA, {"modifiers": {"cbsz": 1}}, "takes none"),
        (BLOCKS, {"modifiers": {"cbsz": 5}}, "0 to 4"),
        (BLOCKS, {"modifiers": {"cbsz": 1, "abid": 2}}, "raise cbsz to 2"),
        (BLOCKS, {"modifiers": {"blgp": -1}}, "whole number"),
        (BLOCKS, {"modifiers": {"blgp": 1.5}}, "whole number"),
        (MIXED, {"operand": "A", "modifiers": {"format": "f16"}}, "fp8, bf8, fp6, bf6, fp4"),
        (MIXED, {"operand": "B", "modifiers": {"format": "fp4", "blgp": 2}}, "blgp = 2 makes B fp6"),
    ],
)
def test_what_is_refused_says_what_would_work(text, options, words):
    assert words in refusal(text, **options).problem


@pytest.mark.parametrize(
    ("line", "options", "modifiers"),
    [
        (f"{BLOCKS} a[0:3], v0, v1, a[0:3] cbsz:2 abid:3 blgp:1", {"operand": "A"}, {"cbsz": 2, "abid": 3}),
        (f"{BLOCKS} a[0:3], v0, v1, a[0:3] blgp:5 ; blgp:2", {"operand": "B"}, {"blgp": 5}),
        (
            "d = __builtin_amdgcn_mfma_f32_4x4x1f32(f(x, 1), as<vec<float, 1>>(p->b[0]),\n  d, 4, 9, 0);",
            {"operand": "A"},
            {"cbsz": 4, "abid": 9},
        ),
        (
            "d = __builtin_amdgcn_mfma_f32_4x4x1f32(a, b, d, /*cbsz*/ 0, 0, 0x3);",
            {"operand": "B"},
            {"blgp": 3},
        ),
        (
            "v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7] op_sel:[0,0,1]",
            {"arch": "rdna3"},
            {"opsel": 4},
        ),
        ("__builtin_amdgcn_wmma_f16_16x16x16_f16_w32(a, b, c, true)", {}, {"opsel": 4}),
        (
            "v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[12:19], v20 index_key:1",
            {"operand": "K"},
            {"opsel": 1},
        ),
        (
            f"{MIXED} v[0:3], v[4:7], v[8:13], v[0:3], v20, v21 cbsz:4 blgp:2",
            {"operand": "B"},
            {"format": "e2m3"},
        ),
        (
            f"{MIXED} v[0:3], v[4:11], v[12:19], v[0:3], v20, v21 op_sel_hi:[0,1,0]",
            {"operand": "sfb"},
            {"opsel": 2},
        ),
    ],
)
def test_modifiers_in_the_text_count(line, options, modifiers):
    written = ts.parse(line, **options)
    name, options = named(line, **options), options | {"arch": written.arch}
    given, plain = ts.parse(name, modifiers=modifiers, **options), ts.parse(name, **options)
    assert (written.coords.tolist(), written.slots) == (given.coords.tolist(), given.slots)
    assert (written.coords.tolist(), written.slots) != (plain.coords.tolist(), plain.slots)


def test_a_modifier_that_is_a_name_is_asked_for():
    call = "__builtin_amdgcn_mfma_f32_4x4x1f32(a, b, c, kGroup, 0, 0)"
    with pytest.raises(ts.MissingSymbols) as missing:
        ts.parse(call, operand="A")
    assert missing.value.names == ("kGroup",)
    expected = ts.parse(BLOCKS, operand="A", modifiers={"cbsz": 2}).coords
    assert np.array_equal(ts.parse(call, operand="A", define={"kGroup": 2}).coords, expected)
    assert np.array_equal(ts.parse(call, operand="A", modifiers={"cbsz": 2}).coords, expected)


def test_a_listing_gives_each_instruction_once_and_names_its_own_target():
    listing = """.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"
        ; v_wmma_f32_16x16x16_bf16 was here
        v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]
        v_add_f32 v0, v0, v1
        v_wmma_f32_16x16x16_f16 v[16:23], v[8:11], v[12:15], v[16:23]
        v_wmma_i32_16x16x16_iu8 v[0:7], v[8:9], v[12:13], v[0:7] neg_lo:[1,0,0]
    """
    assert [(entry.name, entry.line) for entry in ts.scan(listing)] == [
        ("v_wmma_f32_16x16x16_f16", 3),
        ("v_wmma_i32_16x16x16_iu8 neg_lo:[1,0,0]", 6),
    ]
    assert "pick one of" in refusal(listing).problem
    assert ts.parse(listing, pick=3).arch == "gfx1201"
    assert any("A is signed" in note for note in ts.parse(listing, pick=6, operand="A").notes)


def test_a_mangled_name_is_refused_or_is_still_the_same_instruction():
    rng, records = random.Random(11), instructions()
    pieces = [
        "",
        ".",
        "_",
        "x",
        "0",
        "9" * 30,
        "::",
        "<",
        ">",
        " cbsz:",
        "(",
        ",",
        "[",
        "é",
        "\n",
        " neg:[",
        "\0",
    ]
    answered = 0
    for _ in range(150):
        one = rng.choice(records)
        text = whole = rng.choice(
            [name for name in (one.name, one.cute, f"{one.builtin}(a, b, c, 1, 0, 0)") if len(name) > 20]
            or [one.name]
        )
        for _ in range(rng.randrange(3)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(pieces) + text[at + rng.randrange(3) :]
        try:
            layout = ts.parse(text, operand=(operand := rng.choice([None, "A", "E"])))
        except ts.LayoutError:
            continue
        assert layout.coords.tolist() == ts.parse(whole, operand=operand).coords.tolist(), text
        answered += 1
    assert answered > 20


@pytest.mark.parametrize("arch", ["sm_107a", "sm_110"])
def test_the_newer_targets_have_the_warp_instructions_of_sm_100(arch):
    """ptxas 13.5 takes the same 137 of the atlas's 287 forms for each of the three."""
    names = {one.name for one in search(arch=arch)}
    assert names == {one.name for one in search(arch="sm_100")} and len(names) == 137


def test_search():
    def names(*arguments, **filters):
        return {one.name for one in search(*arguments, **filters)}

    assert names("MI300X fp64") == {"v_mfma_f64_16x16x4_f64", "v_mfma_f64_4x4x4_4b_f64"}
    assert names(vendor="nvidia", dtype="tf32", shape="m16n8k4") == {
        "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32"
    }
    assert names("sparse rdna4 int8_t") == {"v_swmmac_i32_16x16x32_iu8"}
    assert names("SM80_16x8x16_F32F16F16F32_TN") == {HALF}
    assert len(names("wgmma dense bf16")) == 32
    assert len(names("wgmma dense s32.s8.s8")) == 18  # As many as ptxas takes.
    assert names("V100") == names("m8n8k4 f16")


def test_list_prints_a_line_for_each_name_and_one_for_all_of_wgmmas_widths():
    lines = run("list", "bf16", "--arch", "H100", "dense").stdout.splitlines()[1:]
    assert [line.split()[-1] for line in lines] == [
        "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32",
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32",
        "wgmma.mma_async.sync.aligned.m64nNk16.f32.bf16.bf16",
    ]


def test_list_of_one_instruction_gives_its_facts_and_formulas():
    text = run("list", MFMA, "--arch", "gfx942").stdout
    for words in (
        "16,384",
        "__builtin_amdgcn_mfma_f32_32x32x8f16",
        "16 registers",
        "int n = lane % 32;",
        "Calculator",
    ):
        assert words in text


def test_list_as_json():
    document = json.loads(run("list", "v_wmma_f16_16x16x16_f16", "--wave", "64", "--json").stdout)
    assert document["version"] == 1
    facts = [(one["targets"][0], one["cycles"], one["registers"]) for one in document["instructions"]]
    assert facts == [("gfx1100", 32, {"A": 8, "B": 8, "D": 4}), ("gfx1200", 16, {"A": 2, "B": 2, "D": 2})]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["v_mfma_f32_32x32x9_f16"], MFMA),
        (["mfma", "nvidia"], "leave out"),
        (["--shape", "big"], "MxN"),
        (["--dtype", "quad"], "element type"),
        (["x" * 400], "limit"),
    ],
)
def test_list_refuses(arguments, words):
    result = run("list", *arguments)
    assert (result.exit_code, words in result.stderr) == (2, True)


def test_who_and_show_take_instructions():
    who = run("who", BLOCKS, "1,2,0", "--operand", "A", "-M", "cbsz=1", "-M", "abid=1", "--json")
    assert [(owner["lane"], owner["slot"]) for owner in json.loads(who.stdout)["owners"]] == [
        (2, "v0"),
        (6, "v0"),
    ]
    assert "T31" in run("show", "SM75_U32x1_LDSM_N").stdout
