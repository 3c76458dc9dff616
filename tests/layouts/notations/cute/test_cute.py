"""CuTe's notation, against CuTe's own tables and prints."""

import itertools
import random

import numpy as np
import pytest
from reference.digest_tables import cases, digest
from support.sources import needs, refusal

import tilescope as ts
from tilescope.layouts.notations.cute import algebra
from tilescope.layouts.notations.cute.detection import is_cute
from tilescope.layouts.notations.cute.reader import open_cute
from tilescope.layouts.notations.cute.strided import Strided
from tilescope.layouts.notations.cute.worked import work_through

CASES = cases("nvidia/cute")
PRINTS = {case["id"].removeprefix("print/"): case for case in CASES if case["kind"] == "print"}
ACCUMULATOR = "((_4,_8),(_2,_2)):((_32,_1),(_16,_8))"
MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"


def function_of(text, define=None, pick=None):
    return open_cute(text, define).term(pick)[0].function


def printed(text, **options):
    return str(function_of(text, **options)).replace("_", "")


def same(first, second):
    return first.shape == second.shape and np.array_equal(first.coords, second.coords)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_every_spelling_gives_cutes_table(case):
    for text in case["texts"]:
        if case["kind"] == "memory":
            offsets = ts.parse_memory(text, shape=case["shape"]).offsets
            assert digest(offsets) == case["offsets_digest"]
        elif case["kind"] == "tv":
            assert digest(ts.parse(text, shape=case["shape"]).coords) == case["coords_digest"]
        for operand, (shape, expected) in case.get("operands", {}).items():
            layout = ts.parse(text, operand=operand)
            assert (list(layout.shape), digest(layout.coords)) == (shape, expected)


def test_the_algebra_prints_what_cute_prints():
    for case in cases("cute/algebra"):
        if case["printed"] is None:
            with pytest.raises(ts.LayoutError):
                function_of(case["text"])
        else:
            assert str(function_of(case["text"])) == case["printed"], case["text"]


def injective(rng, rank, gaps=0.0):
    lengths = [rng.choice([1, 2, 2, 4, 8]) for _ in range(rank)]
    steps, reach = {}, 1
    for leaf in rng.sample(range(rank), rank):
        reach *= 2 if rng.random() < gaps else 1
        steps[leaf], reach = reach, reach * lengths[leaf]
    return Strided(tuple(lengths), tuple(steps[leaf] for leaf in range(rank)))


@pytest.mark.parametrize("seed", range(40))
def test_the_algebra_keeps_its_laws(seed):
    rng = random.Random(seed)
    a, block = injective(rng, 4, gaps=0.3), injective(rng, 2, gaps=0.3)
    b = Strided.of(rng.sample(Strided.compact(tuple(rng.sample(a.shape, 4))).modes, 2))
    line = a.line()
    assert np.array_equal(algebra.coalesce(a).line(), line)
    assert np.array_equal(algebra.composition(a, b).line(), line[b.line()])
    rest = algebra.complement(a, 2 * a.cosize)
    assert (np.diff(rest.line()) > 0).all()
    assert sorted(Strided.of([a, rest]).line()) == list(range(a.size * rest.size))
    right = algebra.right_inverse(a).line()
    assert np.array_equal(line[right], np.arange(len(right))) and len(right) not in line
    assert np.array_equal(algebra.left_inverse(a).line()[line], np.arange(a.size))
    divided = algebra.logical_divide(a, b).offsets()
    assert np.array_equal(divided[:, 0], line[b.line()]) and sorted(divided.ravel()) == sorted(line)
    for product in (algebra.logical_product, algebra.blocked_product, algebra.raked_product):
        copies = product(block, b).line()
        assert len(set(copies)) == block.size * b.size and set(block.line()) <= set(copies)


def test_an_expression_keeps_its_operands_and_says_when_its_law_fails():
    worked = work_through(open_cute("logical_divide(24:1, 4:2)"), None)
    assert [(o.role, str(o.function)) for o in worked.operands] == [("A", "_24:_1"), ("B", "_4:_2")]
    assert worked.law and not worked.warnings
    uneven = work_through(open_cute("logical_divide(10:1, 4:1)"), None)
    assert not uneven.law and "do not fill A evenly" in uneven.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "((4, 8), (2, 2)) : ((32, 1), (16, 8))",
        f"tCrC: {ACCUMULATOR}",
        f"[rank 0] layout = {ACCUMULATOR}",
        f"`{ACCUMULATOR}`",
        f'"{ACCUMULATOR}"',
        f"\ufeff```cpp\r\n{ACCUMULATOR}\r\n```\r\n",
        f"{ACCUMULATOR}\n      0    1\n   +----+----+\n 0 |  0 | 16 |\n",
        '!cute.layout<"((4,8),(2,2)):((32,1),(16,8))">',
        "cute.make_layout(((4, 8), (2, 2)), stride=((32, 1), (16, 8)))",
        "Layout(((4, 8), (2, 2)), ((32, 1), (16, 8)))",
        "make_layout(make_layout(make_shape(4, 8), make_stride(32, 1)), (2,2):(16,8))",
        "Layout<Shape<Shape<_4,_8>,\n  Shape<_2,_2>>,\n  Stride<Stride<_32,_1>, Stride<Int<16>,_8>>\n>",
        "const cute::Layout<cute::tuple<cute::tuple<cute::C<4>, cute::C<8>>, cute::tuple<cute::C<2>, "
        "cute::C<2>>>, cute::tuple<cute::tuple<cute::C<32>, cute::C<1>>, cute::tuple<cute::C<16>, cute::C<8>>>>",
        "auto tv = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}).get_layoutC_TV();",
    ],
)
def test_the_accumulator_in_the_ways_that_people_paste_it(text):
    assert same(ts.parse(text, shape="16×8"), ts.parse(MMA))


def test_a_printout_survives_a_log_and_a_lost_line_break():
    text = PRINTS["tiledmma-1"]["texts"][0]
    logged = "".join(f"[worker 3] {line}\n" for line in text.splitlines())
    for variant in (logged, " ".join(text.split()), f"mma:\n{text}\ndone in 3 s"):
        assert same(ts.parse(variant, operand="b"), ts.parse(text, operand="B"))
    assert "lacks LayoutC_TV" in str(refusal(text[: text.index("  LayoutC_TV")]))
    assert "not a field of MMA_Atom" in str(refusal(text.replace("LayoutB_TV", "LayoutX_TV")))


def test_the_python_dsl_prints_and_builds_the_same_tiled_mma():
    case = PRINTS["tiledmma-1"]
    text = case["texts"][0].replace("TiledMMA", "Tiled MMA").replace("ThrLayoutVMNK", "Thr Layout VMNK")
    for operand in "ABC":
        text = text.replace(f"Layout{operand}_TV", f"TV Layout {operand}")
    text = text.replace("PermutationMNK", "Permutation MNK").replace("_MNK", " MNK").replace("_Atom", " Atom")
    source = """
op = cute.nvgpu.warp.MmaF16BF16Op(cutlass.Float16, cutlass.Float32, (16, 8, 16))
mma = cute.make_tiled_mma(op, (2, 2, 1), permutation_mnk=(32, 32, 16))
"""
    for variant, operand in itertools.product((text.replace("_", ""), source), "ABC"):
        assert digest(ts.parse(variant, operand=operand).coords) == case["operands"][operand][1]


@pytest.mark.parametrize(
    "text",
    [
        "(16,8):(8,1), (1,8):(0,1)",
        "thr_layout: (16,8):(8,1)\nval_layout: (1,8):(0,1)",
        "using Threads = Layout<Shape<_16,_8>, Stride<_8,_1>>;\nusing Values = Layout<Shape<_1,_8>>;",
        "tiler, tv = cute.make_layout_tv(cute.make_ordered_layout((16, 8), order=(1, 0)), cute.make_layout((1, 8)))",
        "cute.make_tiled_copy(atom, cute.make_layout(((8, 16), 8), stride=((128, 1), 16)), (16, 64))",
    ],
)
def test_a_thread_and_a_value_layout_need_no_shape(text):
    assert digest(ts.parse(text).coords) == PRINTS["tiledcopy-0"]["operands"]["Ref"][1]


TRAITS = """
template <int kRows, int kDepth, class Element = cutlass::half_t>
struct Traits {
  static constexpr int kRun = sizeof(cute::uint128_t) / sizeof(Element);
  static constexpr int kAcross = kDepth / kRun;
  using Atom = decltype(composition(Swizzle<kDepth == 32 ? 2 : 3, 3, 3>{},
                                    Layout<Shape<_8, Int<kDepth>>, Stride<Int<kDepth>, _1>>{}));
  using Tile = decltype(tile_to_shape(Atom{}, Shape<Int<kRows>, Int<kDepth>>{}));
  using Load = decltype(make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<cute::uint128_t>, Element>{},
      Layout<Shape<Int<128 / kAcross>, Int<kAcross>>, Stride<Int<kAcross>, _1>>{}, Layout<Shape<_1, Int<kRun>>>{}));
};
"""


def test_a_header_is_scanned_and_asks_only_for_what_a_layout_needs():
    found = {entry.name: (entry.line, set(entry.needs)) for entry in ts.scan(TRAITS)}
    assert found == {"Atom": (6, {"kDepth"}), "Tile": (8, {"kDepth", "kRows"}), "Load": (9, {"kDepth"})}
    load = ts.parse(TRAITS, pick="Load", define={"kDepth": 64})
    assert digest(load.coords) == PRINTS["tiledcopy-0"]["operands"]["Ref"][1]
    tile = ts.parse_memory(TRAITS, pick="Tile", define={"kDepth": 64, "kRows": 16})
    assert np.array_equal(tile.offsets, ts.parse_memory("Swizzle<3,3,3>", shape=(16, 64)).offsets)


def test_python_rounds_down_and_never_guesses_a_name_that_may_change():
    assert printed("n = -(-9 // 2)  # rounds up\ncute.make_layout((n, 7 % -4 + 3))") == "(5,2):(1,5)"
    for change in ("if wide:\n    n = 8", "n = grown(n)", "for i in range(3):\n    n = n + 1", "n, m = f()"):
        assert needs(f"n = 4\n{change}\ncute.make_layout((32, n))", shape=(32, 8)) == {"n"}
    loop = "n = 4\nfor i in range(3):\n    tv = cute.make_layout((32, n))\n    n = 8"
    assert needs(loop, shape=(32, 8)) == {"n"}
    method = "n = 4\nclass K:\n    def f(self, n):\n        self.tv = cute.make_layout((self.threads, n))"
    assert needs(method, shape=(32, 8)) == {"n", "self.threads"}
    assert printed(method, define={"n": 2, "self.threads": 32}) == "(32,2):(1,32)"
    assert needs("make_layout(make_shape(S, size))", shape=(32, 8)) == {"S", "size"}


def test_a_static_integer_stays_known_when_it_is_passed_on_but_a_plain_one_does_not():
    source = "void f() { auto rows = %s; auto twice = rows * _2{}; grow(rows); auto l = make_layout(make_shape(rows, twice)); }"
    assert printed(source % "Int<4>{}") == "(4,8):(1,4)"
    assert "rows" in needs(source % "4", shape=(4, 8))


def test_a_comment_does_not_decide_the_language():
    cpp = "/*\nfrom the manual of cute.Layout\n*/\nconstexpr int a = 8; // 2\nconstexpr int b = 4;\n"
    assert printed(cpp + "auto l = make_layout(make_shape(a, b));") == "(8,4):(1,8)"
    assert printed("# using auto strides\na = 8 // 2\ncute.make_layout((a, 4))") == "(4,4):(1,4)"


def test_python_powers_and_repeated_lists():
    assert printed("cute.make_layout((2**3 * 2, -(2**1) + 4) + (3,) * 2)") == "(16,2,3,3):(1,16,32,96)"
    for text in ("(2**9999, 2)", "(2,) * 10**9", "(2**-1, 2)"):
        refusal(f"cute.make_layout({text})", shape=(8, 8))


def test_ck_code_with_its_own_make_layout_is_left_to_ck():
    assert not is_cute("auto tile = ck::wrapper::make_layout(shape, strides);")


def test_a_flood_of_layouts_is_refused():
    for line in ("(4,4):(1,4)\n", "using A = Layout<_4>;\n"):
        assert "limit" in str(refusal(line * 30_000, shape=(4, 4)))


def test_a_misaligned_pointer_shifts_the_swizzle():
    # Row 1 of the 128-byte pattern starts with chunk 1.
    text = "Sw<3,4,3>_smem_ptr[16b](0x7f0000000080) o (_2,_64):(_64,_1)"
    assert ts.parse_memory(text).offsets[0, 0] == 64 + 8


@pytest.mark.parametrize(
    ("text", "shape", "words"),
    [
        (ACCUMULATOR, None, "give the shape"),
        (ACCUMULATOR, (8, 8), "a 8x8 tile has 64"),
        ("(4,8):(1,4,32)", (4, 8), "has 2 modes but its stride (1,4,32) has 3"),
        ("(4,(2,4)):(1,4)", (4, 8), "must nest alike"),
        ("(4,8,2):(1,4,32)", (8, 8), "two modes"),
        ("(4,0):(1,4)", (4, 8), "must be 1 or more"),
        ("(?,8):(1,4)", (4, 8), "only known at run time"),
        ("(4,8):(1@0,4)", (4, 8), "count coordinates"),
        ("(4,8):(-1,4)", (4, 8), "from -3"),
        ("Sw<3,3,1> o _0 o (8,8):(8,1)", (8, 8), "no swizzle"),
        ("(65536,65536):(1,65536)", (8, 8), "limit"),
        ("cute.make_layout((4, 8), strides=(8, 1))", (4, 8), "'strides' is not a known argument"),
        ("complement((2,2):(1,1), 8)", (4, 8), "overlap"),
        ("tile_to_shape((8,8):(8,1), (12,16))", (12, 16), "do not fill"),
        ("(4,8):(1,8), (1,2):(0,1)", None, "each thread from 0 to 31 exactly once"),
        ("make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<_2>{}, Tile<_24>{})", None, "not a multiple"),
    ],
)
def test_a_mistake_is_named(text, shape, words):
    assert words in str(refusal(text, shape=shape))


@pytest.mark.parametrize(
    ("atom", "instruction"),
    [
        ("SM90_64x64x16_F32F16F16_SS<GMMA::Major::K, GMMA::Major::K>", "wgmma.m64n64k16.f32.f16.f16"),
        ("SM90::GMMA::MMA_64x64x32_F32E4M3E4M3_SS_TN<>", "wgmma.m64n64k32.f32.e4m3.e4m3"),
        (
            "SM120_16x8x32_TN<float_e4m3_t, float_e2m1_t, float>",
            "mma.m16n8k32.kind::f8f6f4.f32.e4m3.e2m1.f32",
        ),
    ],
)
def test_one_atom_tiles_to_its_instructions_accumulator(atom, instruction):
    assert ts.compare(ts.parse(f"make_tiled_mma({atom}{{}})"), ts.parse(instruction)).kind == "same"


def test_an_a_in_shared_memory_is_every_threads():
    a = ts.parse("make_tiled_mma(SM90_64x8x16_F32F16F16_SS<GMMA::Major::K, GMMA::Major::K>{})", operand="A")
    assert len(a.owners((17, 3))) == 128 and "shared memory" in a.notes[0]


DSL = "import cutlass\nimport cutlass.cute as cute\nfrom cutlass.cute.nvgpu import cpasync, warp\n"


def copy_by(op, before=""):
    atom = f"cute.make_copy_atom({op}, cutlass.Int8, num_bits_per_copy=128)"
    layouts = "cute.make_layout((8, 4), stride=(4, 1)), cute.make_layout((1, 16))"
    return ts.parse(f"{DSL}{before}\ncopy = cute.make_tiled_copy_tv({atom}, {layouts})")


@pytest.mark.parametrize(("is_reused", "instruction"), [(True, "cp.async.ca"), (False, "cp.async.cg")])
def test_the_cache_mode_is_evaluated(is_reused, instruction):
    mode = f"cpasync.LoadCacheMode.ALWAYS if {is_reused} else cpasync.LoadCacheMode.GLOBAL"
    assert copy_by(f"cpasync.CopyG2SOp(cache_mode={mode})").copy_atom.instruction == instruction
    assert copy_by("cpasync.CopyG2SOp(mode)", f"mode = {mode}").copy_atom.instruction == instruction


def test_a_cache_mode_that_the_text_lacks_is_noted():
    assert any("cache mode is not known" in note for note in copy_by("cpasync.CopyG2SOp(mode)").notes)


def test_keywords_may_come_in_any_order():
    op = "warp.LdMatrix8x16x8bOp(unpack_bits=None, transpose=False, num_matrices=4)"
    assert copy_by(op).copy_atom.instruction == "ldmatrix.x4"
    whole = "cute.make_layout((2, 3, 4))"
    assert (
        printed(f"{DSL}x = cute.coalesce(cute.slice_(coord=(None, 0, None), src={whole}))") == "(2,4):(1,6)"
    )
    given = "element_type=cutlass.Float16, major_mode_size=64, layout=utils.LayoutEnum.ROW_MAJOR"
    atom = f"cute.make_smem_layout_atom(sm90_utils.get_smem_layout_atom({given}), cutlass.Float16)"
    assert ts.parse_memory(f"{DSL}x = {atom}").shape == (8, 64)
    given = "offset_or_outer=fx.make_layout((8, 8), (8, 1)), inner=fx.SwizzleType.get(3, 0, 3)"
    assert (
        ts.parse_memory(f"import flydsl.expr as fx\nx = fx.make_composed_layout({given})").offsets[1, 0] == 9
    )


def test_the_end_of_a_range_of_modes_is_not_taken_for_its_begin():
    with pytest.raises(ts.LayoutError, match="give its begin too"):
        function_of(f"{DSL}x = cute.group_modes(cute.make_layout((2, 3, 4)), end=2)")
