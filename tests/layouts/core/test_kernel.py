"""Several notations list together, and each thing that is found knows what it is."""

import json
import pickle

import pytest
from support.terminal import run

import tilescope as ts
from tilescope.layouts.core.kernel import WrongKind
from tilescope.layouts.core.query import Query
from tilescope.layouts.notations.reading import read

CUTE = """using SmemLayoutQ = decltype(tile_to_shape(
    composition(Swizzle<3,3,3>{}, Layout<Shape<_8,_64>,Stride<_64,_1>>{}), Shape<_128,_128>{}));
using Mma = decltype(make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}));
"""
GLUON = """from triton.experimental.gluon import language as gl
blocked = gl.BlockedLayout([1, 8], [4, 8], [4, 1], [1, 0])
stage = gl.SwizzledSharedLayout(8, 1, 8, [1, 0])
"""
LDMATRIX = "ldmatrix.sync.aligned.m8n8.x4.shared.b16"
BOTH = {"gemm.cu": CUTE, "copy.py": GLUON}
TENSOR_TYPE = (
    "note: [with Engine = cute::ViewEngine<cute::swizzle_ptr<cute::Swizzle<2, 4, 3>, "
    "cute::smem_ptr<cutlass::half_t *>>>; Lay = cute::Layout<cute::tuple<cute::C<16>, cute::C<32>>, "
    "cute::tuple<cute::C<32>, cute::C<1>>>]"
)
TMEM_COPY = """Tiled Copy
  Tiler MN:        ((4,32):(32,1),8:1)
  TV Layout tiled: ((32,4),(8,32)):((0,1),(128,4))
Copy Atom
  ThrID:           32:1
  TV Layout Src:   (32,256):(0,1)
  TV Layout Dst:   (32,8):(8,1)
  Value type:      f32
"""


def kinds(text):
    return {entry.name: entry.kind for entry in ts.scan(text, memories=True)}


def printed(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_cute_file_and_a_gluon_file_list_together():
    assert kinds(BOTH) == {
        "SmemLayoutQ": "shared memory",
        "Mma": "ownership",
        "blocked": "ownership",
        "stage": "shared memory",
    }
    assert ts.parse(BOTH, pick="Mma").coords[5, 0].tolist() == [1, 2]  # As the PTX manual draws it.
    assert ts.parse(BOTH, pick="blocked", shape="16x64").coords[9, 0].tolist() == [1, 8]
    assert ts.parse_memory(BOTH, pick="SmemLayoutQ").offsets[17, 5] == 1101
    assert ts.parse_memory(BOTH, pick="stage", shape="8x64").offsets[1, 0] == 72
    assert read(Query(tuple(BOTH.items()), pick="blocked", shape="16x64")).notation == "triton"
    with pytest.raises(ts.LayoutError, match=r"pick one of SmemLayoutQ .*blocked"):
        ts.parse(BOTH)


def test_a_name_that_two_files_have_is_told_apart_by_its_file():
    files = {"a.cu": CUTE.replace("Mma =", "blocked ="), "b.py": GLUON}
    assert {"a.cu:blocked", "b.py:blocked"} <= set(kinds(files))
    assert ts.parse(files, pick="a.cu:blocked").shape == (16, 8)
    with pytest.raises(ts.LayoutError, match="pick one of"):
        ts.parse(files, pick="blocked")


def test_a_header_of_constants_serves_the_files_of_its_language():
    files = {"sizes.h": "constexpr int kRows = 8;\n", "a.cu": "using Smem = Layout<Shape<Int<kRows>,_4>>;\n"}
    assert ts.scan(files | {"b.py": GLUON})[0].shape == (8, 4)


def test_a_layout_and_the_instruction_beside_it_list_together():
    text = CUTE + f'asm volatile("{LDMATRIX} {{%0,%1,%2,%3}}, [%4];");\n'
    entries = {entry.name: entry for entry in ts.scan(text)}
    assert list(entries) == ["SmemLayoutQ", "Mma", LDMATRIX]
    assert entries["Mma"].instruction == "SM80_16x8x16_F32F16F16F32_TN"
    assert entries["Mma"].dims == ("m", "n")
    assert (ts.parse(text, pick=LDMATRIX).coords == ts.parse(LDMATRIX).coords).all()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Sw<2,4,3> o smem_ptr[16b](unset) o (_16,_32):(_32,_1)", {"shape": (16, 32)}),
        ("Sw<3,3,3> o _0 o (_8,_64):(_64,_1)", {"shape": (8, 64)}),
        ("Sw<3,3,3> o _0 o (_8,_64):(_64,_1)", {}),
        ("using SmemLayoutA = Layout<Shape<_32,_8>, Stride<_8,_1>>;", {"shape": (16, 16)}),
        (CUTE.replace("SmemLayoutQ", "Q"), {"pick": "Q", "shape": (256, 64)}),
        (CUTE, {"pick": "SmemLayoutQ", "shape": (128, 128)}),
        (GLUON, {"pick": "stage", "shape": (16, 64)}),
        ("pad(8)", {"shape": (16, 64)}),
    ],
)
def test_a_memory_is_never_drawn_as_threads(text, options):
    with pytest.raises(WrongKind, match="as a memory") as refusal:
        ts.parse(text, **options)
    assert pickle.loads(pickle.dumps(refusal.value)).kind == "shared memory"


def test_a_swizzled_thread_layout_with_the_sizes_of_its_tile_still_parses_back():
    layout = ts.parse("tv_layout = Sw<2,0,5> o 0 o (32,8):(1,32)", shape=(32, 8))
    assert layout.coords[0, 1].tolist() == [1, 1]  # Index 32 becomes 33.
    assert (ts.parse(layout.to("cute"), shape=(32, 8)).coords == layout.coords).all()


@pytest.mark.parametrize(
    "text",
    [
        "tensor<ptr<f32, tmem, align<16>> o (128,8):(65536,1)>",
        "tmem_[32b](0x0000.0000) o (_128,_8):(_65536,_1)",
        "tmem_layout = cute.make_layout((128, 8), stride=(65536, 1))",
    ],
)
def test_a_tensor_in_tensor_memory_has_no_banks(text):
    assert list(kinds(text).values()) == ["tensor memory"]
    with pytest.raises(WrongKind, match="tensor memory"):
        ts.parse_memory(text, shape=(128, 8))


def test_a_swizzle_on_the_pointer_of_a_tensors_type_is_kept():
    """The offsets are those of CuTe's own tensor, compiled and run."""
    offsets = ts.parse_memory(TENSOR_TYPE, dtype="f16").offsets
    assert (offsets.shape, offsets[1, 0], offsets[2, 0], offsets[5, 9]) == ((16, 32), 32, 72, 185)
    assert [entry.unit for entry in ts.scan(TENSOR_TYPE)] == ["bytes"]


def test_a_tensor_keeps_the_swizzle_of_its_pointer():
    """Column 2 of f16 starts at byte 32 and is not moved; column 8 starts at byte 128 and moves by 16."""
    text = "auto t = make_tensor(make_smem_ptr(p, Swizzle<3,4,3>{}), Layout<Shape<_8,_64>>{});"
    offsets = ts.parse_memory(text, pick="t", dtype="f16").offsets
    assert (offsets[0, 2], offsets[0, 8]) == (16, 72)


def test_the_printed_copy_from_tensor_memory_has_its_register_side():
    """The DSL's partition_D of an identity tensor gives thread t row t."""
    layout = ts.parse(TMEM_COPY, operand="D")
    assert (layout.shape, layout.threads, layout.values) == ((128, 8), 128, 8)
    assert (layout.coords[37, 3].tolist(), layout.coords[100, 7].tolist()) == ([37, 3], [100, 7])
    assert any("side in tensor memory" in note for note in ts.parse(TMEM_COPY).notes)


@pytest.mark.parametrize("beside", ["", "using L = Layout<Shape<_8,_8>>;\n"])
@pytest.mark.parametrize("pick", [None, "layout@1.2", "Order"])
def test_the_older_cks_sequence_is_no_swizzle(beside, pick):
    text = (
        "using G = DeviceGemm_Xdl_CShuffle<Row, 256, S<4, 64, 1>, S<1, 0, 2>, 8>;\nusing Order = S<1,0,2>;\n"
    )
    with pytest.raises(ts.LayoutError):
        ts.parse_memory(text + beside, pick=pick, shape=(256, 32), dtype="f16")


def test_scan_lists_memories_as_memories():
    assert "1 memory\n  SmemLayoutQ  line 1\n    shared memory, 128x128" in printed("scan", CUTE)
    groups = json.loads(printed("scan", GLUON, "--json"))
    assert [[entry["name"] for entry in groups[key]] for key in ("layouts", "memories")] == [
        ["blocked"],
        ["stage"],
    ]


def test_show_draws_a_memory_as_offsets():
    """Row 17 starts at 17 * 64, and the swizzle moves its first 8 elements on by 8."""
    assert json.loads(printed("show", CUTE, "--pick", "SmemLayoutQ", "--json"))["offsets"][17][5] == 1101
    drawn = printed("show", "Sw<1,0,1> o 0 o (2,2):(2,1)")
    assert drawn.startswith("Shared memory") and ["1", "3", "2"] in [
        line.split() for line in drawn.splitlines()
    ]


def test_what_cannot_be_evaluated_is_still_listed_as_what_it_is():
    assert kinds("using SmemLayoutK = Layout<Shape<Int<kRows>,_8>>;") == {"SmemLayoutK": "shared memory"}
    gluon = GLUON + "acc: gl.constexpr = TensorMemoryLayout((128, 128), col_stride=1)\n"
    ttgir = "#tmem = #ttng.tensor_memory_encoding<blockM = 128, blockN = 128, colStride = 1>\n"
    assert (kinds(gluon)["acc"], kinds(ttgir)) == ("tensor memory", {"tmem": "tensor memory"})
