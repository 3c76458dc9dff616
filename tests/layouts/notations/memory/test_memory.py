"""Memory text in every form, and the way back to text."""

import pickle
import re
import subprocess

import numpy as np
import pytest
from reference.digest_tables import cases, digest
from support.programs import program

import tilescope as ts
from tilescope.layouts.core.storage import storage
from tilescope.layouts.hardware.tma import tma_verdict

ROW, COL = np.indices((16, 64))
SWIZZLED = ROW * 64 + (COL ^ ROW % 8 * 8)


def tile(text, shape=(16, 64), dtype="f16", **options):
    return ts.parse_memory(text, shape=shape, dtype=dtype, **options)


def assert_written_back(memory, *notations):
    for notation in notations:
        again = ts.parse_memory(memory.to(notation), shape=memory.shape)
        assert np.array_equal(again.offsets, memory.offsets)


def test_every_tma_box_dumped_on_the_h100():
    for number, case in enumerate(cases("h100/tma")):
        text = f"tma(swizzle={case['swizzle_bytes']}, base={case['shared_address']})"
        memory = tile(text, case["shape"], f"u{case['element_bits']}")
        assert (digest(memory.offsets), memory.offsets[-1, -1]) == (case["offsets_digest"], case["last"])
        assert tma_verdict(memory).possible and memory.evidence.startswith("rule measured")
        assert_written_back(memory, *["c"] * (number % 3 == 0))


def test_tma_pads_narrow_boxes_and_shifts_with_its_base():
    untyped = ts.parse_memory("tma(swizzle=0, base=1024)", shape=(5, 24))
    assert (untyped.dtype, untyped.offsets.ravel().tolist()) == (None, list(range(5 * 24)))
    narrow = tile("tma(swizzle=128)", (16, 16))
    assert (narrow.bytes, storage(narrow).wasted) == (16 * 128, 16 * 48)
    assert "shifted" in tile("tma(swizzle=128, base=1152)").notes[0]
    strips = tile("tma(SWIZZLE_128B, box_cols=64)", (16, 128))
    assert np.array_equal(strips.offsets, np.hstack([SWIZZLED, SWIZZLED + 1024]))
    assert not tma_verdict(tile("Swizzle<3,3,4>", (16, 128))).possible


def ck_source(case):
    """A descriptor that is built in the steps that the case's kind names."""
    if case["kind"].startswith("padded"):
        return """constexpr index_t Blocks = M / Group;
        constexpr auto stored = make_naive_tensor_descriptor(make_tuple(K / KPack, Blocks, Group, KPack),
            make_tuple(Blocks * (Group + 1) * KPack, (Group + 1) * KPack, KPack, 1), number<KPack>{}, number<1>{});
        constexpr auto tile = transform_tensor_descriptor(stored,
            make_tuple(make_merge_transform(make_tuple(Blocks, Group)), make_merge_transform(make_tuple(K / KPack, KPack))),
            make_tuple(sequence<1, 2>{}, sequence<0, 3>{}), make_tuple(sequence<0>{}, sequence<1>{}));"""
    return """template <typename T> constexpr auto Make() {
        constexpr index_t L = max(1UL, get_n_lds_banks() * 4 / K / sizeof(T)), C = K / KPack;
        constexpr auto lines = make_naive_tensor_descriptor_packed(make_tuple(M / L, C * L, KPack));
        constexpr auto mixed = transform_tensor_descriptor(lines,
            make_tuple(make_xor_transform(make_tuple(M / L, C * L)), make_pass_through_transform(KPack)),
            make_tuple(sequence<0, 1>{}, sequence<2>{}), make_tuple(sequence<0, 1>{}, sequence<2>{}));
        constexpr auto split = transform_tensor_descriptor(mixed,
            make_tuple(make_pass_through_transform(M / L), make_unmerge_transform(Old ? make_tuple(C, L) : make_tuple(L, C)),
                       make_pass_through_transform(KPack)),
            make_tuple(sequence<0>{}, sequence<1>{}, sequence<2>{}),
            make_tuple(sequence<0>{}, std::conditional_t<Old, sequence<2, 1>, sequence<1, 2>>{}, sequence<3>{}));
        return transform_tensor_descriptor(split,
            make_tuple(make_merge_transform(make_tuple(M / L, L)), make_merge_transform(make_tuple(C, KPack))),
            make_tuple(sequence<0, 1>{}, sequence<2, 3>{}), make_tuple(sequence<0>{}, sequence<1>{}));
    }"""


@pytest.mark.parametrize("case", cases("ck/lds"), ids=lambda case: case["id"])
def test_cks_lds_layouts_by_name_and_from_source(case):
    given, (rows, cols), old = case["params"], case["shape"], case["kind"] == "xor_interleaved"
    group, arch = given.get("rows_per_group", rows), "gfx950" if given.get("banks") == 64 else "gfx942"
    dtype = {1: "fp8_t", 2: "half_t"}[given["element_bytes"]]
    names = [f"ck_pad(KPack={given['KPack']}, group={group})"]
    if "MLdsLayer" in given:
        head = f"ck_xor(KPack={given['KPack']}{', interleaved=true' * old}"
        names = [f"{head})", f"{head}, MLdsLayer={given['MLdsLayer']})"]
    define = {"M": rows, "K": cols, "KPack": given["KPack"], "Group": group, "T": dtype, "Old": old}
    define = {name: value for name, value in define.items() if name in re.findall(r"\w+", ck_source(case))}
    pasted = ts.parse_memory(ck_source(case), define=define, arch=arch)
    for memory in (pasted, *(tile(name, case["shape"], dtype, arch=arch) for name in names)):
        assert (digest(memory.offsets), memory.offsets[-1, -1]) == (case["offsets_digest"], case["last"])
        assert memory.elements_reserved == case["element_space_size"]
    assert_written_back(pasted, "c", "cute", "ck")


@pytest.mark.parametrize("case", cases("ck/observed-descriptors"), ids=lambda case: case["id"])
def test_each_transform_as_ck_itself_computes_it(case):
    """A case with a `memory` is text that to("ck") wrote, so CK has checked the writer too."""
    memory = ts.parse_memory(case["text"])
    assert (list(memory.shape), digest(memory.offsets)) == (case["shape"], case["offsets_digest"])
    assert memory.elements_reserved == case["element_space_size"]
    if "memory" in case:
        written = tile(case["memory"], case["shape"], None).to("ck")
        assert digest(ts.parse_memory(written).offsets) == case["offsets_digest"]


def test_descriptors_ask_for_names_and_for_a_choice():
    with pytest.raises(ts.MissingSymbols) as raised:
        ts.parse_memory(ck_source({"kind": "padded"}), define={"M": 64})
    assert set(raised.value.names) == {"K", "KPack", "Group"}
    two = "\n".join(
        f"auto {n} = make_naive_tensor_descriptor_packed(make_tuple(4, {len(n)}));" for n in ("a", "bb")
    )
    with pytest.raises(ts.LayoutError, match="pick one of a"):
        ts.parse_memory(two)
    assert [ts.parse_memory(two, pick=pick).shape for pick in ("a", 2)] == [(4, 1), (4, 2)]


def test_the_older_librarys_xor_takes_no_modulo():
    text = """transform_tensor_descriptor(make_naive_tensor_descriptor(make_tuple(Number<4>{}, Number<2>{}), make_tuple(8, 1)),
        make_tuple(XOR(make_tuple(4, 2))), make_tuple(Sequence<0, 1>{}), make_tuple(Sequence<0, 1>{}))"""
    assert ts.parse_memory(text.replace("XOR", "make_xor_transform")).offsets[3, 0] == 24 + 3
    mixed = "using Order = sequence<0, 1>;\nauto lds = " + text.replace("XOR", "make_xor_transform") + ";"
    assert ts.parse_memory(mixed).offsets[3, 0] == 24 + 3
    assert ts.parse_memory(text.replace("XOR", "make_xor_with_modulo_transform")).offsets[3, 0] == 24 + 1


@pytest.mark.parametrize(
    "text",
    [
        "Swizzle<3,3,3>",
        "cute::Swizzle<3, 3, 3>{}",
        "tma(swizzle=128, base=0)",
        "TMA(128B)",
        "ck_xor(KPack=8, MLdsLayer=1)",
        "Sw<3,3,3> o _0 o (_16,_64):(_64,_1)",
        "Sw<3,4,3> o smem_ptr[16b](unset) o (_16,_64):(_64,_1)",
        "GMMA::Layout_K_SW128_Atom<half_t>",
        "#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>",
        "row * 64 + (col ^ ((row & 7) << 3))",
        "smem[row × 64 + (col / 8 ^ row % 8) * 8 + col % 8];",
        "smem[row * 64 + (col ^ row % 8 * 8)] = value;",
        "int low = row < 8 ? row : row - 8;\nreturn row * 64 + (col ^ (row < 2 ? low : 0) * 8 ^ (row > 1) * low * 8);",
        "int at = row * 64 + col;\nat ^= (at >> 3) & 0x38;",
        "#define COLS 64\n__device__ int place(int row, int col) { col ^= row % 8 * 8; return row * COLS + col; }",
        "int phase(int r) { return r % 8; }\nint place(int row, int col) { return row * 64 + (col ^ phase(row) * 8); }",
        "```c\r\n\ufeffrow\u00a0* 64 +\t(col ^ row % 8 * 8)\r\n```",
        "- row * 64 + col\n+ row * 64 + (col ^ row % 8 * 8)",
        "Swizzle<3,3,3>".encode("utf-16"),
    ],
)
def test_one_swizzle_in_many_spellings(text):
    assert np.array_equal(tile(text).offsets, SWIZZLED)


@pytest.mark.parametrize(
    ("text", "offsets"),
    [
        ("row_major", ROW * 64 + COL),
        ("Row-Major", ROW * 64 + COL),
        ("col_major", ROW + COL * 16),
        ("col_major(pad=2)", ROW + COL * 18),
        ("pad(8)", ROW * 72 + COL),
        ("PAD( 16 / sizeof(half_t) );", ROW * 72 + COL),
        ("pad(8, every=4)", ROW * 64 + ROW // 4 * 8 + COL),
        ("__shared__ half tile[16][64 + 8];", ROW * 72 + COL),
        ("col + row * Pitch", ROW * 80 + COL),
        ("i * Pitch + j", ROW * 80 + COL),
    ],
)
def test_plain_and_padded_tiles(text, offsets):
    memory = tile(text, define={"Pitch": 80, "i": "row", "j": "col"})
    assert np.array_equal(memory.offsets, offsets)
    assert_written_back(memory, "c", "cute", "ck")


def test_bytes_and_elements_are_kept_apart():
    in_elements = tile("Swizzle<3,4,3>")
    assert not np.array_equal(in_elements.offsets, SWIZZLED)
    assert "on f16 is Swizzle<3,3,3>" in in_elements.notes[0]
    with pytest.raises(ts.LayoutError, match="elements of 16 bits, not f32"):
        tile("GMMA::Layout_K_SW128_Atom<half_t>", dtype="f32")


def test_later_modes_fold_only_when_asked():
    text = "(_4,_8,_2):(_8,_1,_32)"
    assert ts.parse_memory(text).shape == (4, 8, 2)
    assert ts.parse_memory(text, shape=(4, 16)).offsets[1, 9] == 8 + 1 + 32
    assert_written_back(ts.parse_memory(text), "c", "cute", "ck")


FORMULAS = [
    "(row - 5) / 2 * 100 + (col - 9) % 4",
    "(row - 1u) % 5 + (col - 3 < 0u) + (-row >> 1) + ~col",
    "(row ? 640 / row : -1) + (col && 64 / col > 3) + !row",
    "(uint8_t)(row * 40 + col) + (int8_t)(col * 9) + (long)row * 3000000000 / 7",
    "row & 3 << 1 | col ^ 5 + row * sizeof(float)",
    "row * 64 + (col + row * 3) % 64",
]


@pytest.mark.compiler
def test_formulas_and_written_c_agree_with_a_c_compiler(tmp_path):
    named = [
        "pad(8, every=2)",
        "Swizzle<2,0,-3>",
        "tma(128, base=384)",
        "ck_xor(KPack=4, MLdsLayer=2, interleaved=1)",
    ]
    memories = [tile(text) for text in (*FORMULAS, *named, "Sw<2,2,3> o 10 o (_16,_64):(_72,_1)")]
    pairs = [*zip(FORMULAS, memories, strict=False), *((memory.to("c"), memory) for memory in memories)]
    loop = 'for (int row = 0; row < 16; row++) for (int col = 0; col < 64; col++) printf("%ld ", (long)({}));'
    body = "\n".join(loop.format(text) for text, _ in pairs)
    (tmp_path / "a.cpp").write_text(f"#include <stdint.h>\n#include <stdio.h>\nint main() {{\n{body}\n}}\n")
    subprocess.run([program("g++", "clang++"), "-w", "a.cpp", "-o", "a"], cwd=tmp_path, check=True)
    printed = np.array(subprocess.check_output([tmp_path / "a"]).split(), np.int64).reshape(-1, 16, 64)
    for (text, memory), expected in zip(pairs, printed, strict=True):
        assert np.array_equal(memory.offsets, expected), text


@pytest.mark.parametrize("seed", range(15))
def test_any_invertible_xor_map_is_written_back(seed):
    rng = np.random.default_rng(seed)
    images = [1 << int(bit) for bit in rng.permutation(8)]
    for _ in range(seed):
        first, second = rng.choice(8, 2, replace=False)
        images[first] ^= images[second]
    offsets = np.zeros(1, int)
    for image in images:
        offsets = np.concatenate([offsets, offsets ^ image])
    assert_written_back(ts.Memory(offsets=offsets.reshape(16, 16)), "c", "cute", "ck", "triton")


def test_what_a_notation_cannot_express_is_refused():
    rotated = tile(FORMULAS[-1])
    for notation in ("cute", "ck", "triton", "rust"):
        with pytest.raises(ts.LayoutError):
            rotated.to(notation)


def test_overlaps_waste_and_broken_vectors_are_reported():
    assert "(0, 60) and (1, 0) are both at offset 60" in tile("row * 60 + col").warnings[0]
    assert (tile("pad(8)").bytes, storage(tile("pad(8)")).wasted, tile("pad(8)").warnings) == (2288, 120, ())
    assert "only runs of 2 elements" in tile("pad(2)").warnings[0]
    assert tile("col_major").warnings == ()


def test_a_memory_is_read_only_and_can_be_turned_and_pickled():
    memory = pickle.loads(pickle.dumps(tile("Swizzle<3,3,3>").transposed()))
    assert np.array_equal(memory.offsets, SWIZZLED.T)
    assert_written_back(memory, "c", "cute", "ck")
    with pytest.raises(ValueError, match="read-only"):
        tile("pad(8)").offsets[0, 0] = 1


PACKED = "make_naive_tensor_descriptor_packed(make_tuple(16, 64))"
THROUGH = "make_pass_through_transform(16)"


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("", {}, "no memory here"),
        ("rowmajr", {}, "did you mean row_major"),
        ("hello there, world", {}, "not a memory"),
        ("i * 64 + j", {}, "such as i=row"),
        ("row_major", {"shape": None}, "give shape"),
        ("row_major", {"shape": (0, 4)}, "at least 1"),
        ("row_major", {"shape": (4096, 4096)}, "limit"),
        ("pad", {}, "as in pad"),
        ("pad(-1)", {}, "cannot be -1"),
        ("pad(8", {}, "must end"),
        ("pad(8) + 1", {}, "stand alone"),
        ("pad(8, rows=2)", {}, "takes pad, every"),
        ("pad(8, every=3)", {}, "does not divide"),
        ("pad(N)", {}, "does not define N"),
        ("tma(swizzle=128)", {"dtype": None}, "give dtype"),
        ("tma(swizzle=48)", {}, "32, 64 or 128"),
        ("tma(swizzle=64)", {}, "box_cols=32"),
        ("tma(swizzle=128, base=64)", {}, "multiple of 128"),
        ("tma(swizzle=0)", {"shape": (16, 4)}, "multiple of 16"),
        ("tma(swizzle=0)", {"shape": (272, 8)}, "at most 256"),
        ("ck_xor(KPack=7, MLdsLayer=1)", {}, "do not fit"),
        ("(_4,_8):(_8,_1)", {}, "4x8 tile, not 16x64"),
        ("row * 64 + col", {"shape": (4, 4, 4)}, "its axes are x0, x1, x2"),
        ("row / (col - 3)", {}, "division by zero"),
        ("row << 31 << col", {}, "overflows"),
        ("row * 0.5 + col", {}, "whole number"),
        ("row * 64 +", {}, "line 1"),
        ("int at = col;\nfor (int i = 0; i < 2; i++) at += row;\nreturn at;", {}, "at may change here"),
        ("std::swap(row, col);\nreturn row * 16 + col;", {}, "row may change here"),
        ("int at = col;\nint& same = at;\nsame += row;\nreturn at;", {}, "at may change here"),
        ("int a(int row) { return row; }\nint b(int col) { return col; }", {}, "several functions"),
        ("row + col" + " ^ col + row" * 60, {"shape": (2048, 2048)}, "limit"),
        ("row" + " + col" * 20000, {}, "100,000 characters"),
        ("tile_distribution_encoding<>", {}, "not a memory"),
        (f"transform_tensor_descriptor({PACKED}, make_tuple({THROUGH}), make_tuple(sequence<0>{{}}), "
         "make_tuple(sequence<0>{}))", {}, "each of 0 to 1 must appear once"),
        (f"transform_tensor_descriptor({PACKED}, make_tuple({THROUGH}), make_tuple(sequence<0, 1>{{}}), "
         "make_tuple(sequence<0>{}))", {}, "takes 1 old dimension"),
        ("make_naive_tensor_descriptor(make_tuple(4, 4), make_tuple(1))", {}, "2 lengths but 1 stride"),
        ("make_naive_tensor_descriptor_packed(make_tuple(65536, 65536))", {"shape": None}, "limit"),
    ],
    ids=lambda value: str(value)[:30],
)  # fmt: skip
def test_bad_text_says_why(text, options, words):
    with pytest.raises(ts.LayoutError, match=words):
        tile(text, **options)
