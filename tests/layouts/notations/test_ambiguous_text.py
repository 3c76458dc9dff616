"""Text of which only a part could be read. That part alone would be a plausible wrong answer."""

import numpy as np
import pytest

import tilescope as ts

ROW, COL = np.indices((8, 64))
SHARED = "#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>"
SQUARE = "Layout<Shape<_8,_64>>{}"


def memory(text, **options):
    return ts.parse_memory(text, **{"shape": (8, 64)} | options)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("row * 64 + col // 2", "starts a comment"),
        ("col + row // 2 * 64", "starts a comment"),
        ("int V = 8;\nrow * 64 + col//V", "starts a comment"),
        ("tile[row][col ^ row]", "a length for each index"),
        ("col_major Swizzle<3,3,3>", "what it swizzles"),
        (f"auto wide = recast_layout<half_t, float>({SQUARE});", "inside recast_layout"),
        (f"auto part = local_tile(make_tensor(p, {SQUARE}), tiler, 0);", "inside local_tile"),
        ("__shared__ half2 tile[8][65];", "holds several elements"),
        ("__shared__ float4 tile[8][65];", "holds several elements"),
    ],
)
def test_refused(text, words):
    with pytest.raises(ts.LayoutError, match=words):
        memory(text)


@pytest.mark.parametrize(
    "text",
    [
        "row * 64 + col // row-major",
        "row * 64 + col // 64 halves to a row",
        "row * 64 + col; // 64",
        "#define PITCH 64 // 72\nrow * PITCH + col",
        "&tile[row * 64 + col]",
        "/* no gaps */ pad(0) // 8",
        "make_tensor(make_smem_ptr(p), Layout<Shape<_8,_64>, Stride<_64,_1>>{})",
        "raw_ptr(0x0000000000000400: f16, smem, align<1024>) o (8,64):(64,1) = \n  ( 1.0, 2.0 )",
    ],
)
def test_read_whole(text):
    found = memory(text)
    assert np.array_equal(found.offsets, ROW * 64 + COL) and not found.warnings


def test_what_may_be_either_gets_a_warning():
    assert "inside transposed(…)" in memory(f"transposed({SQUARE})", pick=1).warnings[0]


def test_the_dsls_print_of_an_mma_layout_swizzles_bytes():
    printed = "S<3,4,3> o 0 o (8,64):(64,1)"
    assert np.array_equal(memory(printed, dtype="f16").offsets, (ROW * 64 + COL) ^ (ROW << 3))
    # No MMA's rows of floats are 256 bytes long, so there it counts elements, as CuTe's composition does.
    assert np.array_equal(memory(printed, dtype="f32").offsets, (ROW * 64 + COL) ^ (ROW // 2 << 4))
    with pytest.raises(ts.LayoutError, match="give dtype"):
        memory(printed)


@pytest.mark.parametrize(
    "text",
    [
        "sK: tensor<ptr<bf16, smem, align<1024>, S<3,4,3>> o (8,64):(64,1)>",
        "tensor(raw_ptr(0x0000000000000800: f16, smem, align<1024>, S<3,4,3>) o (8,64):(64,1), data=\n [[",
        '!k = !cute.memref<f16, smem, align<1024>, S<3,4,3>, "(8,64):(64,1)">',
        "SWIZZLE<3, 3, 3>",
        f"!ttg.memdesc<8x16xf16, {SHARED}, #smem, mutable, 3x8x64>",
    ],
)
def test_the_128_byte_swizzle_on_16_bit_elements(text):
    """As an H100's TMA writes it: the row's number is XORed onto that of each 16-byte piece."""
    found = memory(text) if "SWIZZLE" in text else ts.parse_memory(text)
    assert np.array_equal(found.offsets, ROW * 64 + (COL ^ ROW * 8))


def test_a_pointer_gives_the_width_of_an_element():
    text = "smem_ptr[32b](0x7f00) o (8,64):(64,1)"
    assert memory(text).bytes == 8 * 64 * 4
    with pytest.raises(ts.LayoutError, match="elements of 32 bits"):
        memory(text, dtype="f16")


@pytest.mark.parametrize(
    ("in_shared", "in_tmem"),
    [
        [f"SM100_MMA_TF32_{source}<tfloat32_t, tfloat32_t, float, 128, 64>" for source in ("SS", "TS")],
        [f"tcgen05.mma.cta_group::1.kind::tf32 [%r1], {a}, %rd2, %r3, p;" for a in ("%rd1", "[%r2]")],
    ],
)
def test_a_is_in_tensor_memory_only_if_the_text_puts_it_there(in_shared, in_tmem):
    assert ts.parse(in_tmem, operand="A", shape=(128, 8)).values == 8
    with pytest.raises(ts.LayoutError, match="A is in shared memory"):
        ts.parse(in_shared, operand="A", shape=(128, 8))


def test_mojos_operands_in_any_letter_case():
    sizes = {"MMA_M": 128, "MMA_N": 128, "BM": 128, "BN": 128, "BK": 64, "num_consumer_threads": 256}
    accumulator = ts.accumulator_ts(operand_type="bfloat16", accum_type="float32", **sizes)
    assert [accumulator.layout(name).shape for name in ("a", "d")] == [(128, 64), (128, 128)]
    with pytest.raises(ts.LayoutError, match="C or A"):
        accumulator.layout("B")


def test_a_tensor_is_not_silently_a_thread_value_layout():
    with pytest.raises(ts.LayoutError, match="is a tensor"):
        ts.parse("tCrC: ptr[32b](0x7f00) o (4,8):(1,4)", shape=(4, 8))


@pytest.mark.parametrize("options", [{"arch": "gfx942"}, {"arch": "sm_75"}, {"wave": 64}])
def test_a_tiled_mma_keeps_to_the_targets_of_its_atom(options):
    with pytest.raises(ts.LayoutError, match=r"has no|runs 32 lanes"):
        ts.parse("make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2,_2>>{})", **options)


def test_an_octal_offset_is_not_read_as_decimal():
    with pytest.raises(ts.LayoutError, match="'010'"):
        ts.parse("tcgen05.ld.sync.aligned.16x32bx2.x1.b32 {%r0}, [%r9], 010;")


BLOCKS = "v_mfma_f32_32x32x1f32"


@pytest.mark.parametrize(
    "text",
    [
        f'asm("{BLOCKS} %0, %1, %2, %3 "\n    "cbsz:1 abid:1" : "=v"(d));',
        f"{BLOCKS} a[0:31], v0, v1, a[0:31] cbsz: 1 abid: 1",
        f"{BLOCKS} a[0:31], v0, v1, a[0:31] cbsz=1 abid=1",
        "d = mfma_f32_32x32x1f32(a, b, c, 1, 1, 0);",
        "%d = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float %b, <32 x float> %c, i32 1, i32 1, i32 0)",
        "%d = rocdl.mfma.f32.32x32x1f32 %a, %b, %c, 1, 1, 0 : (f32, f32, vector<32xf32>) -> vector<32xf32>",
    ],
)
def test_modifiers_are_read_wherever_they_are_written(text):
    assert (ts.parse(text, operand="A").coords[..., 0] == 1).all()  # Every lane gets block 1's A.


@pytest.mark.parametrize(
    "text",
    [
        f'asm("{BLOCKS} %0, %1, %2, %3 cbsz:%4" : "=v"(d));',
        f"{BLOCKS} a[0:31], v0, v1, a[0:31] cbsz:1 abid:0+1",
        "%d = rocdl.mfma.f32.32x32x1f32 %a, %b, %c, %x, %y, %z : (f32, f32, vector<32xf32>, i32, i32, i32)",
    ],
)
def test_modifiers_that_are_no_literals_are_not_taken_for_zero(text):
    with pytest.raises(ts.LayoutError, match=r"whole number|does not define %x"):
        ts.parse(text, operand="A")
    assert ts.parse(text, operand="A", modifiers={"cbsz": 1, "abid": 1, "blgp": 0}).coords[0, 0, 0] == 1


@pytest.mark.parametrize(
    "text",
    [
        f'asm("{BLOCKS} %0, %1, %2, %3\\n" "v_mfma_f32_16x16x1f32 %4, %1, %2, %4 cbsz:1");',
        "declare <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float, float, <32 x float>, i32 immarg, i32, i32)",
    ],
)
def test_modifiers_are_not_borrowed(text):
    found = ts.parse(text, operand="A", pick=ts.scan(text)[0].name)
    assert found.coords[::32, 0, 0].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("before", "depth"),
    [
        ("alias BK = 128\nfn kernel():", 128),
        ("alias BK = 128\nfn kernel():\n    alias BK = 64", 64),
        ("alias BK = TILE\nalias TILE = 128\nfn kernel():\n    alias TILE = 64", 128),
        ("fn launch():\n    alias BK = 128\nfn kernel():", None),
        ("alias BK = 128\nfn kernel[\n    BK: Int,\n]():", None),
    ],
)
def test_mojo_sees_only_the_aliases_in_scope(before, depth):
    text = f"{before}\n    alias acc = SM100TensorAccumulatorTS[DType.float16, DType.float32, 64, 64, 64, 64, BK, 128]"
    assert ts.scan(text)[0].needs == (() if depth else ("BK",))
    assert ts.parse(text, operand="A", define={} if depth else {"BK": 256}).shape == (64, depth or 256)


@pytest.mark.parametrize("first", ["(1 ? row : 1u)", "(row < 0 ? 1u : row)", "(row + min(0, 1u))"])
def test_a_way_that_is_not_taken_still_gives_its_type(first):
    """C makes the result unsigned, so row 0 wraps around to 2^32 - 1, of which 7 remains."""
    assert memory(f"({first} - 1) % 8 * 64 + col").offsets[:2, 0].tolist() == [7 * 64, 0]
