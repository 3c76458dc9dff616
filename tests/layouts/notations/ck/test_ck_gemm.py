"""CK's warp GEMMs, selectors and XDL traits, against what CK itself computes."""

import re
from itertools import product

import numpy as np
import pytest
from reference.digest_tables import cases, digest
from support.sources import holding, needs, refusal

import tilescope as ts
from tilescope.layouts.evaluation.evaluator import Evaluator
from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.notations.ck.document import CkDocument
from tilescope.layouts.notations.ck.gemm.selectors import select_mfma, select_wmma
from tilescope.layouts.notations.ck.gemm.warp_names import ALIASES
from tilescope.layouts.notations.document import Request
from tilescope.layouts.syntax.tokens import Span, Tokens

SPELLED = {"f64": "double", "f32": "float", "f16": "half_t", "bf16": "bhalf_t"}
SPELLED |= {"i8": "int8_t", "i32": "int32_t", "fp8": "f8_t", "bf8": "bf8_t"}
PTX = {"i8": "s8", "i32": "s32", "fp8": "e4m3", "bf8": "e5m2"}
MFMA_CONSTANTS = [
    "group_size",
    "num_groups_per_blk",
    "num_regs_per_blk",
    "num_threads_per_blk",
    "wave_size",
    "num_input_blks",
    "num_output_blks",
    "m_per_blk",
    "n_per_blk",
    "k_per_blk",
    "is_k_reduction",
]
TABLE = {"USE_NEW_UNIFIED_FRAMEWORK": 0}
FLAGS = ("false", "true")
TILE = {"BlockSize": 256, "MPerBlock": 128, "NPerBlock": 128, "KPerBlock": 32, "DataType": "half_t"}
PRESET = "BlockwisGemmXdlTraits_32x32Xdl_2x2XdlPerWave_8K1"

BLOCK_GEMM = """
template <typename Problem, typename Policy>
struct Tiles
{
    static constexpr auto choice = Policy::template Choose<Problem>();
    using WG = remove_cvref_t<decltype(choice.template at<0>())>;
    static constexpr index_t Down = choice.template at<1>(), Across = choice.template at<2>();

    static constexpr auto Accumulator()
    {
        constexpr index_t Rows = Problem::kM / (Down * WG::kM), Columns = Problem::kN / (Across * WG::kN);
        using Warps = tile_distribution_encoding<sequence<>,
            tuple<sequence<Rows, Down>, sequence<Columns, Across>>,
            tuple<sequence<1, 2>>, tuple<sequence<1, 1>>, sequence<1, 2>, sequence<0, 0>>;
        return detail::make_embed_tile_distribution_encoding(Warps{}, typename WG::CWarpDstrEncoding{});
    }
};
"""
BLOCK_NAMES = {"Problem::kM": 128, "Problem::kN": 128, "Down": 2, "Across": 2}


def evaluator(arch, define=None):
    """A function from a C++ expression to its value, or to None if it is refused."""
    program = CkDocument(Request.of("", define=define, arch=arch)).catalogue.main.program

    def value(text):
        ev, tokens = (
            Evaluator(program),
            Tokens.of(re.sub(r"\b(?=Single|Double|Quad)", "WGAttrNumAccessEnum::", text)),
        )
        try:
            return ev.value(ev.parser(Span(len(tokens)), ev.root, tokens).whole(), ev.root)
        except ts.LayoutError:
            return None

    return value


def warp_gemm_digest(value, text):
    if value(f"{text}::kM") is None:
        return None
    gemm = value(text)
    numbers = [gemm.member(name) for name in ("kM", "kN", "kK", "kKPerThread")]
    numbers.append(gemm.member("get_num_of_access").run(None))
    types = [gemm.member(f"{operand}DataType").name for operand in "ABC"]
    return digest([numbers, types, [str(gemm.member(f"{operand}WarpDstrEncoding")) for operand in "ABC"]])


def observed(name, target):
    return {text: rest for text, targets, *rest in cases(name) if target in targets.split()}


def tables(value, text):
    gemm = value(text)
    return [gemm.member(f"{operand}WarpDstrEncoding").encoding.layout().coords.tolist() for operand in "ABC"]


@pytest.mark.parametrize("target", ["gfx942", "gfx950"])
def test_every_mfma_warp_gemm_has_the_members_that_clang_found(target):
    value, due = evaluator(target, TABLE), observed("ck/observed-warp-gemms", target)
    assert {text: [warp_gemm_digest(value, text)] for text in due} == due
    assert {text.partition("<")[0] for text in due} <= {*ALIASES, "WarpGemmDispatcher", "WarpGemmImpl"}


@pytest.mark.parametrize("define", [None, TABLE])
@pytest.mark.parametrize("target", ["gfx1100", "gfx1200"])
def test_every_wmma_warp_gemm_has_the_tables_that_clang_found(target, define):
    value, due = evaluator(target, define), observed("ck/observed-warp-gemms", target)
    assert len(due) > 10 and {text: [digest(tables(value, text))] for text in due} == due


@pytest.mark.parametrize("target", ["gfx942", "gfx950"])
def test_the_unified_rule_gives_the_tables_of_the_entries_that_clang_found(target):
    rule, table = evaluator(target), evaluator(target, TABLE)
    texts = [text for text in observed("ck/observed-warp-gemms", target) if "Dispatcher" in text]
    assert len(texts) > 50 and [text for text in texts if tables(rule, text) != tables(table, text)] == []


@pytest.mark.parametrize(
    "arguments",
    [
        "half_t, half_t, half_t, 16, 16, 16, false",
        "half_t, bf16_t, float, 16, 16, 16, false",
        "half_t, half_t, float, 32, 16, 16, false",
        "half_t, half_t, float, 16, 16, 48, false",
        "half_t, half_t, float, 16, 16, 8, false",
        "half_t, half_t, float, 16, 16, 16, false, true",
        "half_t, half_t, float, 32, 32, 16, false, false, false, Single, Single, true",
        "bf16_t, bf16_t, float, 32, 32, 16, false, false, true",
        "pk_fp4_t, pk_fp4_t, float, 16, 16, 64, false",
    ],
)
def test_the_dispatcher_refuses_what_neither_its_rule_nor_its_table_has(arguments):
    assert evaluator("gfx950")(f"WarpGemmDispatcher<{arguments}>") is None


@pytest.mark.parametrize(
    ("use", "case"),
    [
        (use, case)
        for case in cases("ck/encodings")
        if case["id"].startswith("warp-")
        for use in case["used_by"]
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_warp_gemms_give_the_tables_that_ck_computes(use, case):
    name, operand = use.split("-")
    assert digest(ts.parse(name, operand=operand).coords) == case["coords_digest"]


@pytest.mark.parametrize("case", cases("ck/xdl"), ids=lambda case: case["id"])
def test_xdl_traits_give_the_tables_that_ck_computes(case):
    five = ", ".join(
        f"Number<{case[name]}>" for name in ("MPerXDL", "NPerXDL", "MXdlPerWave", "NXdlPerWave", "K1")
    )
    define = {name: case[name] for name in TILE if name in case} | {"DataType": SPELLED[case["dtype"]]}
    for text, operand in product(filter(None, (case["name"], f"BlockwisGemmXdlTraits<{five}>")), "ABC"):
        layout = ts.parse(text, define=define, operand=operand)
        assert (list(layout.shape), digest(layout.coords)) == (
            case[operand]["shape"],
            case[operand]["coords_digest"],
        )
        assert (
            "MWaves = {MWaves}, NWaves = {NWaves} and KPerThread = {KPerThread}.".format(**case)
            in layout.notes[1]
        )
        assert f"selects {case['instruction'].replace('xf32', 'f32')}," in layout.notes[1]


@pytest.mark.parametrize("case", cases("ck/selectors"), ids=lambda case: case["id"])
def test_selectors_choose_what_ck_does(case):
    arch, (m, n) = find_arch(case["target"]), (case["m"], case["n"])
    a, b, *c = (case[name] for name in "abc" if name in case)
    if c:
        selection = select_wmma(arch, *(PTX.get(name, name) for name in (a, b, *c)), m, n)
        text = f"WmmaSelector<{SPELLED[a]}, {SPELLED[b]}, {SPELLED[c[0]]}, {m}, {n}>"
    else:
        selection = select_mfma(arch, PTX.get(a, a), m, n, PTX.get(b, b))
        text = f"MfmaSelector<{SPELLED[a]}, {m}, {n}, {SPELLED[b]}>"
        assert selection.k == case["KPerXdlops"]
    assert selection.entry == case["instruction"].replace("xf32", "f32")  # CK has since respelled plain f32.
    constants = set(case) - {"id", "source", "target", "selector", *"abcmn", "instruction", "KPerXdlops"}
    assert {name: selection.constants[name] for name in constants} == {name: case[name] for name in constants}

    eight_bit = a in ("fp8", "bf8") and case["target"] in ("gfx908", "gfx90a")
    if eight_bit or (a, case["target"]) == ("f64", "gfx908"):
        assert f"{selection.entry} without checking the target" in refusal(text, arch=case["target"]).problem
        return
    if case["target"].startswith("gfx12") and c in (["f16"], ["bf16"]):
        assert f"gfx11's {selection.entry}" in refusal(text, arch=case["target"]).problem
        return
    # CK's entries are named after clang's builtins, but for the 8-bit types' spelling.
    builtin = re.sub(r"(?<=x16|x32)_?(b?f8)(b?f8)", r"_\1_\2", selection.entry).replace("_f8", "_fp8")
    builtin = re.sub(r"(32x32x16|16x16x32)i8", r"\1_i8", builtin).removesuffix("_gfx12")
    for operand in "ABC":
        due = ts.parse(
            f"v_{builtin}" if c else f"__builtin_amdgcn_{builtin}", arch=arch.name, operand=operand
        )
        assert np.array_equal(ts.parse(text, arch=case["target"], operand=operand).coords, due.coords)


@pytest.mark.parametrize("target", ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200"])
def test_mfma_selector_agrees_with_clang_on_every_combination(target):
    types = [
        (a, a) for a in ["double", "float", "tf32_t", "half_t", "bhalf_t", "int8_t", "f4_t", "f6_t", "bf6_t"]
    ]
    types += [*product(("f8_t", "bf8_t"), repeat=2), ("half_t", "bhalf_t")]
    shapes = ("16, 16", "32, 32", "64, 64", "32, 64", "16, 64", "8, 64", "4, 64", "16, 32")
    value, found = evaluator(target), {}
    for (a, b), shape, single_rate, scaled in product(types, shapes, FLAGS, FLAGS):
        text = f"MfmaSelector<{a}, {shape}, {b}, {single_rate}, {scaled}>"
        if entry := value(f"{text}::selected_mfma"):
            numbers = [*map(entry.member, MFMA_CONSTANTS), value(f"{text}::GetKPerXdlops()")]
            found[text] = [str(entry), digest([int(number) for number in numbers])]
    # Since CK 1.2, float and tf32_t take is_single_rate_mfma, and gfx950 has entries of its own for tf32_t.
    newer = r"<(float|tf32_t), (16, 16|32, 32), \w+, true, false>"
    newer += r"|<tf32_t" if target == "gfx950" else ""
    due = observed("ck/observed-selectors", target)
    assert {text: found[text] for text in found if not re.search(newer, text)} == {
        text: due[text] for text in due if not re.search(newer, text)
    }


@pytest.mark.parametrize("target", ["gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250"])
def test_a_warp_gemms_registers_multiply_correctly_through_its_instruction(target):
    """Feed each lane's values to the instruction in order, as CK does, and read C through CK's encoding."""
    rng, checked = np.random.default_rng(3), 0
    for name in CkDocument(Request.of("", arch=target)).library.gemm.warp_gemms:
        a, b, c = (ts.parse(name, operand=operand, arch=target) for operand in "ABC")
        issued = re.search(r"issues (v_(?:mfma|wmma)\w+)", " ".join(c.notes))
        if not issued or "M4N64" in name or "M64N4" in name or "32x32x128" in name:
            continue
        left, right = rng.integers(-9, 9, a.shape), rng.integers(-9, 9, b.shape)
        registers = [matrix[tuple(np.moveaxis(x.coords, -1, 0))] for matrix, x in ((left, a), (right, b))]
        first, second = registers[::-1] if "swapped" in " ".join(c.notes) else registers
        maps = [ts.parse(issued[1], operand=operand, arch=target) for operand in "ABD"]
        result, width = np.zeros(maps[2].shape, int), maps[0].values
        for start in range(0, a.values, width):
            inputs = [np.zeros(x.shape, int) for x in maps[:2]]
            for matrix, x, held in zip(inputs, maps, (first, second), strict=False):
                matrix[tuple(np.moveaxis(x.coords, -1, 0))] = held[:, start : start + width]
            result += inputs[0] @ inputs[1]
        got = result[tuple(np.moveaxis(maps[2].coords, -1, 0))]
        assert np.array_equal(got, (left @ right.T)[tuple(np.moveaxis(c.coords, -1, 0))]), name
        checked += 1
    assert checked >= 3


@pytest.mark.parametrize(
    "gemm",
    [
        "WarpGemmMfmaF16F16F32M32N32K8",
        "ck_tile::WarpGemmMfmaF16F16F32M32N32K16",
        "WarpGemmMfmaF16F16F32M32N32K16<WGAttrNumAccessEnum::Double>",
        "warpgemmmfmabf16bf16f32m32n32k8",
        "WarpGemmDispatcher<half_t, half_t, float, 32, 32, 16, false>",
        "WarpGemmMfmaDispatcher<fp8_t, fp8_t, float, 32, 32, 16, false>",
        "WarpGemmImpl<WarpGemmAtrributeMfmaIterateK<WarpGemmAttributeMfmaImplF16F16F32M32N32K8, 2>>",
    ],
)
def test_defining_wg_makes_a_block_gemm_evaluate(gemm):
    due = next(case for case in cases("ck/xdl") if case["id"] == "xdl-32x32-2x2-k1-8-f16-128x128x32")
    layout = ts.parse(BLOCK_GEMM, define=BLOCK_NAMES | {"WG": gemm})
    assert digest(layout.coords) == due["C"]["coords_digest"]
    assert any("issues v_mfma_f32_32x32x" in note for note in layout.notes)


def test_a_define_reaches_the_traits_that_a_block_gemm_takes_its_names_from():
    text = """template <typename Policy> struct Block {
        template <typename P> struct Sizes {
            using WG = remove_cvref_t<decltype(P::choice.template at<0>())>;
            static constexpr index_t Trips = 128 / WG::kM;
            static_assert(Trips * WG::kM == 128);
        };
        using Mine = Sizes<Policy>;
        using WG = remove_cvref_t<typename Mine::WG>;
        static constexpr auto Make() { return HOLDING{}; }
    };""".replace("HOLDING", holding("Mine::Trips"))
    assert ts.parse(text, define={"WG": "WarpGemmMfmaF16F16F32M32N32K8"}).values == 4


def test_a_misspelled_encoding_is_not_taken_for_the_accumulator():
    assert needs("WarpGemmMfmaF16F16F32M32N32K8::AWarpEncoding")


@pytest.mark.parametrize(
    "text",
    [
        "MfmaSelector<fp8, 32, 32>",
        "MfmaSelector<ck::f8_fnuz_t, 32, 32>",
        "decltype(WarpGemmMfma_f32_32x32x16_fp8_fp8())",
    ],
)
def test_other_spellings_reach_the_same_instruction(text):
    due = ts.parse("v_mfma_f32_32x32x16_fp8_fp8", operand="A")
    assert np.array_equal(ts.parse(text, operand="A").coords, due.coords)


def test_an_unknown_warp_gemm_is_asked_for_whole_unless_its_members_are_being_given():
    assert needs(BLOCK_GEMM, define=BLOCK_NAMES) == {"WG"}
    assert needs(BLOCK_GEMM, define=BLOCK_NAMES | {"WG::kM": 32}) == {"WG::kN", "WG::CWarpDstrEncoding"}
    with pytest.raises(ts.MissingSymbols) as raised:
        ts.parse(BLOCK_GEMM, define=BLOCK_NAMES, arch="rdna4")
    assert "WarpGemmWmma_f32_16x16x16_f16_f16" in raised.value.needs[0].options


def test_the_dispatcher_asks_for_all_its_arguments_at_once():
    text = "using G = WarpGemmDispatcher<typename P::A, typename P::A, float, P::M, P::M, 16,"
    text += " P::Swap, false, false, Reads>;"
    assert needs(text) == {"P::A", "P::M", "P::Swap", "Reads"}
    layout = ts.parse(
        text, define={"P::A": "bf16", "P::M": 32, "P::Swap": True, "Reads": "Double"}, operand="a"
    )
    assert (layout.dims, layout.dtype) == (("m", "k"), "bf16")
    assert layout.coords[32, :, 1].tolist() == [4, 5, 6, 7, 12, 13, 14, 15]


def test_gemm_types_are_listed_only_where_no_encoding_is():
    alias = "using First = WarpGemmMfmaF16F16F32M16N16K16;\n"
    assert [(entry.name, entry.shape) for entry in ts.scan(alias, derived=True)] == [("First", (16, 16))]
    assert [entry.name for entry in ts.scan(alias + BLOCK_GEMM)] == ["Warps"]
    assert ts.parse(alias + BLOCK_GEMM, pick="First", operand="B").dims == ("n", "k")
    assert ts.parse(alias + "using Left = typename First::AWarpDstrEncoding;").dims == ("m", "k")


def test_two_names_of_one_warp_gemm_are_the_same_type():
    value = evaluator("gfx942")
    dispatched = "WarpGemmDispatcher<half_t, half_t, float, 32, 32, 8, false>"
    assert value(f"is_same_v<{dispatched}, WarpGemmMfmaF16F16F32M32N32K8>") is True
    assert value(f"is_same_v<WarpGemmMfmaF16F16F32M32N32K16, {dispatched}>") is False


def test_a_warp_gemm_that_the_text_defines_wins():
    text = """namespace ck_tile { struct WarpGemmMfmaF16F16F32M32N32K8 {
        using CWarpDstrEncoding = typename WarpGemmMfmaF16F16F32M16N16K16::CWarpDstrEncoding; };
        using Mine = WarpGemmMfmaF16F16F32M32N32K8; }"""
    assert ts.parse(text, pick="Mine").shape == (16, 16)


def test_xdl_traits_read_the_tile_from_the_text_around_them():
    text = """using DataType = ck::half_t;
    constexpr ck::index_t MPerBlock = 32, NPerBlock = 64, KPerBlock = 64;
    struct Skinny
        : ck::wrapper::BlockwisGemmXdlTraits<Number<16>, Number<16>, Number<2>, Number<1>, Number<8>> {};"""
    due = next(case for case in cases("ck/xdl") if case["id"] == "xdl-16x16-2x1-k1-8-f16-32x64x64")
    assert needs(text) == {"BlockSize"}
    assert needs(f"ck::wrapper::{PRESET}") == set(TILE)
    layout = ts.parse(text, define={"BlockSize": 256}, pick="Skinny", operand="B")
    assert digest(layout.coords) == due["B"]["coords_digest"]


@pytest.mark.parametrize(
    ("text", "changes", "words"),
    [
        (PRESET, {"BlockSize": 128}, "BlockSize = 128, but the tile takes 2 × 2 waves of 64, which is 256"),
        (PRESET, {"MPerBlock": 96}, "MPerBlock = 96 is not a multiple of .* use 64 or 128"),
        (PRESET, {"NPerBlock": 32, "KPerBlock": 8}, "NPerBlock = 32 .* Also, KPerBlock = 8 .* use 16"),
        (PRESET, {"MPerBlock": 512, "NPerBlock": 512, "BlockSize": 4096}, "at most 1,024"),
        (PRESET, {"KPerBlock": 0}, "KPerBlock is 0"),
        (PRESET, {"DataType": "double"}, "no 32x32 entry for double; it has 16x16"),
        (PRESET.replace("8K1", "4K1"), {"DataType": "int8_t"}, "K1 = 4 is not a multiple of the 8 values"),
        ("BlockwisGemmXdlTraits<64, 64, 1, 1, 4>", {}, "multi-block"),
        (PRESET.replace("2x2X", "4x4X"), {}, "the nearest are BlockwisGemmXdlTraits_32x32Xdl_"),
        (PRESET.replace("wis", "wise"), {}, f"the nearest are {PRESET}"),
    ],
)
def test_xdl_traits_that_do_not_fit_are_explained(text, changes, words):
    assert re.search(words, refusal(text, define=TILE | changes).problem)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (PRESET, {"arch": "gfx1100", "define": TILE}, "needs MFMA"),
        ("WmmaSelector<half_t, half_t, float, 16, 16>", {}, "give the architecture"),
        (
            "WmmaSelector<half_t, half_t, float, 16, 16>",
            {"arch": "gfx942"},
            "gfx942 has no 16x16x16 f16 WMMA",
        ),
        ("WmmaSelector<half_t, half_t, float, 16, 16>", {"arch": "rdna3", "wave": 64}, "waves of 32 only"),
        ("WmmaSelector<half_t, half_t, float, 32, 32>", {"arch": "rdna3"}, "every WMMA is 16x16"),
        ("WmmaSelector<half_t, bhalf_t, float, 16, 16>", {"arch": "rdna3"}, "it has <half_t, half_t, float>"),
        ("WmmaSelector<f8_t, f8_t, float, 16, 16>", {"arch": "rdna3"}, "try gfx1200"),
        ("WmmaSelector<half_t, half_t, half_t, 16, 16>", {"arch": "rdna4"}, "multiplies nothing"),
        ("WmmaSelector<int4_t, int4_t, int, 16, 16>", {"arch": "rdna3"}, "does not define it"),
        ("MfmaSelector<float, 16, 16>", {"arch": "rdna4"}, "placeholder wmma_unsupport_16x16_gfx12"),
        ("MfmaSelector<half_t, 32, 32>", {"arch": "H100"}, "for AMD's GPUs"),
        ("MfmaSelector<half_t, 32, 32>", {"arch": "gfx1250"}, "gfx1250 has no 32x32x8"),
        ("MfmaSelector<half_t, 32>", {}, "it takes 3 to 10"),
        ("WarpGemmDispatcher", {}, "needs its arguments"),
        ("WarpGemmWmma_f32_16x16x16_f16_f16<true>", {}, "give the architecture"),
        ("WarpGemmMfmaF16F16F32M32N32K9", {}, "the nearest are WarpGemmMfmaF16F16F32M32N32K8"),
        ("WarpGemmMfmaF16F16F32M32N32K8<2>", {}, "takes no template argument"),
        ("WarpGemmMfmaF16F16F32M32N32K8", {"operand": "index"}, "use one of A, B, C"),
        ("WarpGemmMfmaF16F16F32M32N32K8::AWarpDstr", {"operand": "B"}, "no operands"),
        ("WarpGemmDispatcher<half_t, half_t, float, 32, 32, 4, false>", {}, "it has .*32x32x8, 32x32x16"),
        ("WarpGemmDispatcher<half_t, half_t, float, 4, 64, 16, true>", {}, "with TransposeC; it has no flag"),
        (BLOCK_GEMM, {"define": BLOCK_NAMES | {"WG": "WarpGemmMfmaF16M32N32K8"}}, "the nearest are"),
        (BLOCK_GEMM, {"define": BLOCK_NAMES | {"WG": "v_mfma_f32_32x32x8_f16"}}, "is not a warp GEMM"),
    ],
)
def test_what_has_no_instruction_says_why(text, options, words):
    assert re.search(words, refusal(text, **options).problem)


def test_what_ck_compiles_but_cannot_run_is_drawn_with_a_warning():
    assert "gfx942 has no 16x16x128" in ts.parse("WarpGemmMfma_f32_16x16x128_fp8_fp8").warnings[0]
    assert not ts.parse("WarpGemmMfma_f32_16x16x128_fp8_fp8", arch="gfx950").warnings


def test_a_selector_passes_its_types_on_as_formats():
    layout = ts.parse("MfmaSelector<f4_t, 16, 16, f4_t, false, true>", arch="gfx950", operand="B")
    assert (layout.dtype, layout.dims, layout.slots[-1]) == ("e2m1", ("k", "n"), "v3[31:28]")
