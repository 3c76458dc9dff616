"""CuTe's tensors and partitions, against CuTe on a CPU and what the Python DSL and FlyDSL print."""

import json

import pytest
from reference.digest_tables import cases
from support.terminal import run

import tilescope as ts

KERNEL = """
auto atom = composition(Swizzle<BITS,3,3>{}, Layout<Shape<_8,_64>, Stride<_64,_1>>{});
auto sA = make_tensor(make_smem_ptr<half_t>(smem), tile_to_shape(atom, Shape<_128,_64,_3>{}));
auto g2s = make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>, half_t>{},
                           Layout<Shape<_16,_8>, Stride<_8,_1>>{}, Layout<Shape<_1,_8>>{});
auto mma = make_tiled_mma(SM80_16x8x16_F16F16F16F16_TN{}, Layout<Shape<_2,_2>>{}, Tile<_32,_32,_16>{});
auto s2r = make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, mma);
Tensor tAsA = g2s.get_slice(threadIdx.x).partition_D(sA);
Tensor tXsA = s2r.get_slice(threadIdx.x).partition_S(sA);
"""
LAUNCHED = """
template <class L, class T> __global__ void fill(float* p, L shape, T threads) {
  Tensor sA = make_tensor(make_smem_ptr(p), shape);
  Tensor tAsA = local_partition(sA, threads, threadIdx.x);
}
void columns(float* p) {
  auto sA = make_layout(Shape<_32,_8>{});
  fill<<<1, 32>>>(p, sA, make_layout(Shape<_32,_1>{}));
}
"""
BY_ROWS = """
void rows(float* p) {
  auto sA = make_layout(Shape<_32,_8>{}, LayoutRight{});
  fill<<<1, 32>>>(p, sA, make_layout(Shape<_32,_1>{}));
}
"""
FLY = """
import flydsl.expr as fx
atom = fx.make_mma_atom(fx.rocdl.MFMA(16, 16, 16, fx.Float16))
along_k = fx.make_layout((4, 4, 2), (1, 8, 4))
mma = fx.make_tiled_mma(atom, fx.make_layout((1, 4, 1), (0, 1, 0)), fx.make_tile(None, None, along_k))
load = fx.make_tiled_copy_A(fx.make_copy_atom(fx.UniversalCopy128b(), fx.Float16), mma)
cells = fx.make_view(fx.make_coord(0, 0), fx.make_identity_layout((64, 64)))
tid = fx.thread_idx.x
of_c = mma.thr_slice(tid).partition_C(cells)
of_b = mma.thr_slice(tid).partition_B(cells)
of_s = load.get_slice(tid).partition_S(cells)
"""
# Types in the form that the DSL 4.8.1 writes. The last is its result for the partition.
MLIR = """
!copy = !cute.tiled_copy<!cute_nvgpu.atom.simt_async_copy<f16, cache = global, 128 b>, \
layout_copy_tv = <"((4,32),8):((256,1),32)">, tiler_mn = <"[32:1;32:1]">>
!whole = !cute.memref<f16, smem, align<16>, S<2,4,3>, "((8,16),(32,1),(1,4)):((32,256),(1,0),(0,4096))">
!part = !cute.memref<f16, smem, align<16>, S<2,4,3>, "((8,1),4,1,(1,4)):((1,0),1024,0,(0,4096))">
%dst = cute.tiled.copy.partition_D(%copy, %view, %coord) : (!copy, !whole, !cute.coord<"?">) -> !part
"""


@pytest.mark.parametrize("case", cases("cute/tensors"), ids=lambda case: case["id"])
def test_a_text_gives_what_cute_gives(case):
    found, expected = getattr(ts, case["call"])(case["text"], **case["options"]), case["expect"]
    assert list(found.shape) == expected["shape"]
    if case["call"] == "parse":
        assert (found.threads, found.values) == (expected["threads"], expected["values"])
        assert [[t, v, found.coords[t, v].tolist()] for t, v, _ in expected["spots"]] == expected["spots"]
    else:
        assert [[at, found.offsets[tuple(at)]] for at, _ in expected["spots"]] == expected["spots"]


@pytest.mark.parametrize(("bits", "ways"), [(3, 1), (0, 8)])
def test_a_partition_brings_its_memory_and_its_instruction(bits, ways):
    """Rows of 128 bytes start in one bank, so the 8 rows of a matrix collide unless they are swizzled."""
    counted = ts.conflicts(ts.parse(KERNEL, pick="tXsA", define={"BITS": bits}))
    assert (str(counted.plan.op), counted.memory.shape, counted.ways) == ("ldmatrix.x4", (128, 64), ways)


def test_a_partition_is_counted_on_another_memory_that_is_given():
    layout = ts.parse(KERNEL, pick="tXsA", define={"BITS": 3})
    assert ts.conflicts(layout, ts.parse_memory("row_major", shape=(128, 64), dtype="f16")).ways == 8


def test_banks_finds_the_accesses_of_a_kernel_and_their_fix():
    report = json.loads(run("banks", "--memory", KERNEL, "-D", "BITS=0", "--solve", "--json").stdout)
    assert [(one["name"], one["ways"]) for one in report["accesses"]] == [("write", 1), ("read", 8)]
    assert "Swizzle<3,3,3>" in json.dumps(report["fixes"][0]).replace(" ", "")


def test_banks_finds_the_memory_of_a_partition():
    printed = run("banks", "--read", KERNEL, "--read-pick", "tXsA", "-D", "BITS=3").stdout
    assert "sA: 128x64 f16" in printed and "ldmatrix.x4 is conflict-free" in printed


@pytest.mark.parametrize(
    ("bits", "pick", "thread", "printed"),
    [
        (3, "tAsA", 49, "(0x370) o ((_8,_1),_8,_1,(_1,_3)):((_1,_0),_1024,_0,(_0,_8192))"),
        (3, "tXsA", 49, "(0x880) o ((_8,_1),_4,(_2,_2),(_1,_3)):((_1,_0),_2048,(16,32),(_0,_8192))"),
        (0, "tXsA", 9, "(0x480) o ((_8,_1),_4,_4,(_1,_3)):((_1,_0),_2048,_16,(_0,_8192))"),
    ],
)
def test_a_share_is_what_cute_prints(bits, pick, thread, printed):
    """As CUTLASS 4.7.0 prints them on a CPU, less the address of the aligned array."""
    layout = ts.parse(KERNEL, pick=pick, define={"BITS": bits})
    assert layout.partition.share(thread) == f"smem_ptr[16b]{printed}"


def test_who_prints_the_share_of_the_holder():
    """Thread 9 copies columns 8 to 15 of row 1, which start 144 bytes in."""
    printed = run("who", KERNEL, "--pick", "tAsA", "-D", "BITS=0", "1,8,0").stdout
    assert (
        "thread 9 has smem_ptr[16b](0x90) o ((_8,_1),_8,_1,(_1,_3)):((_1,_0),_1024,_0,(_0,_8192))" in printed
    )


def test_a_kernel_takes_its_layouts_from_its_launch():
    assert ts.conflicts(ts.parse(LAUNCHED, pick="tAsA")).ways == 1


def test_a_kernel_that_is_launched_in_two_ways_asks_which():
    """One float a lane, in rows of 8 floats: every fourth row starts in the same bank."""
    with pytest.raises(ts.MissingSymbols) as raised:
        ts.parse(LAUNCHED + BY_ROWS, pick="tAsA")
    assert [(need.name, need.options) for need in raised.value.needs] == [
        ("fill.caller", ("columns", "rows"))
    ]
    layout = ts.parse(LAUNCHED + BY_ROWS, pick="tAsA", define={"fill.caller": "rows"})
    assert ts.conflicts(layout, lane_bytes=4).ways == 8


@pytest.mark.parametrize(("arch", "rows"), [("sm_75", 8), ("sm_80", 16)])
def test_the_arch_sets_cuda_arch(arch, rows):
    text = """
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
using SmemLayout = Layout<Shape<_16,_8>>;
#else
using SmemLayout = Layout<Shape<_8,_8>>;
#endif
"""
    assert ts.parse_memory(text, arch=arch).shape == (rows, 8)


@pytest.mark.parametrize(
    ("pick", "thread", "printed"),
    [
        ("of_c", 101, "Tensor<(8,21), ((4,1),4,1):((1E0,0),16E0,0)>"),
        ("of_b", 101, "Tensor<(21,16), (4,1,(2,2)):(1E1,0,(4E1,32E1))>"),
        ("of_s", 37, "Tensor<(5,16), ((8,1),4,2):((1E1,0),16E0,32E1)>"),
    ],
)
def test_a_share_is_what_flydsl_prints(pick, thread, printed):
    """As FlyDSL 0.4.2 prints them for gfx942."""
    layout = ts.parse(FLY, pick=pick)
    assert (layout.lanes, layout.partition.share(thread)) == (64, printed)


def test_the_dsls_mlir_gives_its_own_result_type():
    layout = ts.parse(MLIR, pick="dst")
    assert (layout.shape, layout.threads) == ((128, 32, 4), 128)
    assert "((8,1),4,1,(1,4)):((1,0),1024,0,(0,4096))" in layout.partition.share(0)
    assert ts.conflicts(layout).plan.op.is_async


TILER = """
import cutlass.cute as cute
class Gemm:
    def setup(self):
        self.rows = 16
    def other(self):
        return 1
    def __call__(self):
        self.setup()
        {}
        tile = cute.make_layout((self.rows, 8))
"""


@pytest.mark.parametrize("statement", ["self.other()", "n = self.other()", "log(self.rows)"])
def test_an_attribute_holds_while_self_stays_in_its_class(statement):
    assert ts.parse_memory(TILER.format(statement), pick="tile").shape == (16, 8)


@pytest.mark.parametrize("statement", ["tune(self)", "tune(kernel=self)", "self.tune()"])
def test_an_attribute_is_asked_for_once_unseen_code_has_had_self(statement):
    with pytest.raises(ts.MissingSymbols) as raised:
        ts.parse_memory(TILER.format(statement), pick="tile")
    assert raised.value.names == ("self.rows",)


def needs(text, **options):
    with pytest.raises(ts.MissingSymbols) as raised:
        ts.parse(text, **options)
    return raised.value.names


@pytest.mark.parametrize(
    ("vector", "pointer"),
    [
        ("thrust::device_vector", "cells.data().get()"),
        ("thrust::device_vector", "thrust::raw_pointer_cast(cells.data())"),
        ("std::vector", "cells.data()"),
    ],
)
def test_a_kernel_takes_its_element_type_from_the_hosts_vector(vector, pointer):
    text = f"""
template <class T> __global__ void fill(T const* p) {{
  auto sA = tile_to_shape(GMMA::Layout_K_SW128_Atom<T>{{}}, Shape<_8,_128>{{}});
}}
int main() {{
  using Cell = cutlass::half_t;
  {vector}<Cell> cells(4096);
  fill<<<1, 32>>>({pointer});
}}"""
    assert ts.parse_memory(text, pick="sA").offsets[0, 64] == 8 * 64
    with pytest.raises(ts.MissingSymbols):
        ts.parse_memory(text.replace(vector, "my::vector"), pick="sA")


def test_one_tile_is_drawn_until_the_count_of_tiles_is_given():
    text = """
Tensor mA = make_tensor(make_gmem_ptr(p), make_shape(M, K));
Tensor gA = local_tile(mA, Shape<_32,_8>{}, make_coord(blockIdx.x, _));
Tensor tAgA = local_partition(gA, Layout<Shape<_32,_1>>{}, threadIdx.x);"""
    one = ts.parse(text)
    assert one.shape == (32, 8) and any("depends on K" in note for note in one.notes)
    assert ts.parse(text, define={"K": 24}).shape == (32, 8, 3)


def test_a_width_is_asked_for_as_its_type():
    text = """
import cutlass.cute as cute
def run_of(dtype):
    return cute.make_layout((32, 128 // dtype.width))
def launch(mA):
    tv = run_of(mA.element_type)
"""
    assert needs(text, pick="tv") == ("mA.element_type",)
    for define in ({"mA.element_type": "f16"}, {"dtype.width": 16}):
        assert ts.parse_memory(text, pick="tv", define=define).shape == (32, 8)


def test_the_major_of_a_view_is_not_that_of_its_namesake():
    text = """import cutlass.cute as cute
def launch(mC):
    mC = cute.make_tensor(mC.iterator, cute.select(mC.layout, mode=[1, 0]))
    rows = 8 if utils.LayoutEnum.from_tensor(mC) == utils.LayoutEnum.ROW_MAJOR else 4
    tv = cute.make_layout((rows, 2))
"""
    assert needs(text, pick="tv", define={"mC.major": "COL_MAJOR"}) == ("mC.major@4",)
    assert ts.parse_memory(text, pick="tv", define={"mC.major@4": "ROW_MAJOR"}).shape == (8, 2)


def test_a_mode_of_a_layout_that_is_not_known_yet_is_asked_for():
    text = """
using Tiles = decltype(tiled_divide(Layout<Shape<_8,_8,_2>>{}.with_shape(Shape<_8,_8,Int<stages>>{}), Shape<_4,_4>{}));
using Last = decltype(make_layout(make_shape(_2{}, shape<3>(Tiles{}))));"""
    assert needs(text, pick="Last") == ("stages",)


def test_a_length_of_a_layout_is_not_listed_as_one():
    text = """import cutlass.cute as cute
whole = cute.make_composed_layout(cute.make_swizzle(1, 3, 3), 0, cute.make_layout((8, 16)))
runs = whole.outer.shape[1] // 8
"""
    assert [entry.name for entry in ts.scan(text, memories=True)] == ["whole"]


def test_a_copy_that_is_none_says_that_its_code_does_not_run():
    text = """import cutlass.cute as cute
copy = None if by_tma else cute.make_tiled_copy_tv(atom, cute.make_layout((32, 1)), cute.make_layout((1, 4)))
mine = copy.get_slice(0).partition_S(cute.make_identity_tensor((32, 4)))
"""
    with pytest.raises(ts.LayoutError, match="does not run"):
        ts.parse(text, pick="mine", define={"by_tma": True})


def test_a_method_that_overrides_its_bases_is_followed_unless_it_is_overridden_in_turn():
    text = """import cutlass.cute as cute
class Base:
    def rows(self):
        return 4
class Tall(Base):
    def rows(self):
        return 16
    def __call__(self):
        tile = cute.make_layout((self.rows(), 8))
"""
    assert ts.parse_memory(text).shape == (16, 8)
    assert needs(text + "class Taller(Tall):\n    def rows(self):\n        return 32\n", pick="tile")


def test_a_recast_tensor_still_says_that_its_start_is_not_known():
    text = """auto sA = make_tensor(make_smem_ptr<half_t>(p) + n, Layout<Shape<_8,_8>>{});
auto sB = recast<float>(sA);"""
    assert any("taken to be aligned" in note for note in ts.parse_memory(text, pick="sB").notes)
