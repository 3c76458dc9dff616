"""Real source: the C++ around an encoding. Expected values follow from the language's rules."""

import pickle

import pytest
from support.sources import LOAD, LOAD_NAMES, LOAD_SOURCE, holding, needs, refusal, value_of

import tilescope as ts


def test_a_policy_asks_for_all_its_names_at_once():
    assert needs(LOAD_SOURCE) == set(LOAD_NAMES)


def test_element_17_40_is_warp_2_lane_13():
    layout = ts.parse(LOAD_SOURCE, define=LOAD_NAMES)
    assert layout.owners((17, 40)) == [(141, 0, 2, 13, 0)]
    assert (layout.shape, layout.lanes, layout.warnings) == ((128, 64), 64, ())
    assert "gfx942" in layout.notes[0]


@pytest.mark.parametrize(
    ("arch", "lanes"), [("MI300X", 64), ("gfx90a:xnack-", 64), ("RDNA3", 32), ("gfx1201", 32)]
)
def test_the_target_sets_the_warp_size(arch, lanes):
    assert value_of("get_warp_size()", arch=arch) == lanes


def test_wave64_exists_only_where_the_target_has_it():
    assert value_of("get_warp_size()", arch="gfx1100", wave=64) == 64
    assert "not '32'" in refusal(LOAD, wave=32).problem
    assert "has 32 lanes" in ts.parse(LOAD, arch="gfx1100").warnings[0]


BRANCHES = f"""template <typename P> constexpr auto Make() {{
    constexpr index_t Both = P::both;
    if constexpr(std::is_same_v<typename P::Order, tensor_layout::gemm::RowMajor>) {{
        return {holding("Both * P::rows")}{{}};
    }} else {{
        static_assert(P::columns % 2 == 0);
        return {holding("Both * P::columns")}{{}};
    }}
}}"""


def test_a_branchs_names_follow_its_condition():
    assert needs(BRANCHES) == {"P::Order", "P::both"}
    assert needs(BRANCHES, define={"P::Order": "RowMajor", "P::both": 2}) == {"P::rows"}
    assert ts.parse(BRANCHES, define={"P::Order": "columnmajor", "P::both": 2, "P::columns": 4}).values == 8


def test_picking_a_branch_that_is_not_taken_warns():
    layout = ts.parse(BRANCHES, pick=4, define={"P::Order": "ColumnMajor", "P::both": 1, "P::rows": 3})
    assert layout.values == 3 and "does not take this branch" in layout.warnings[0]


@pytest.mark.parametrize("order", ["Rowmajr", 4])
def test_a_misspelt_type_does_not_take_the_other_branch(order):
    assert "RowMajor or ColumnMajor" in refusal(BRANCHES, define={"P::Order": order, "P::both": 1}).problem


def test_a_failed_static_assert_shows_its_values():
    error = refusal(LOAD_SOURCE, define=LOAD_NAMES | {"Problem::kM": 100})
    assert error.location.line == 10
    for part in (
        "Trips * Warps * Deep == Problem::kM",
        "Trips = 3",
        "Deep = 8",
        "Problem::kM = 100",
        "rows are left over",
    ):
        assert part in error.problem


def test_a_static_assert_that_cannot_be_evaluated_is_passed_over():
    assert value_of(2, "static_assert(Unknown::x == 1); static_assert(requires { f(); });") == 2


def test_static_assert_false_counts_only_in_the_taken_branch():
    text = f'template <int N> auto f() {{ if constexpr(N > 4) {{ static_assert(false, "too big"); }} return {holding("N")}{{}}; }}'
    assert ts.parse(text, pick="f", define={"N": 4}).values == 4
    assert "too big" in refusal(text, pick="f", define={"N": 5}).problem


def test_a_define_wins_and_an_unused_one_changes_nothing():
    assert ts.parse(LOAD_SOURCE, define=LOAD_NAMES | {"Run": "2 * 2", "Other": 1}).values == 32
    assert ts.parse(LOAD_SOURCE, define=LOAD_NAMES | {"Run": 4}).coords[1, 0].tolist() == [0, 4]
    assert value_of("S::n", "struct S { static constexpr int n = 1; };", define={"S::n": 3}) == 3
    assert value_of("N", "#define N 1", define={"N": 3}) == 3


@pytest.mark.parametrize("name", ["S::Vector_N", "Problem::Shape::Vector_N", "typename S :: Vector_N"])
def test_a_member_may_be_defined_through_its_alias_or_not(name):
    assert value_of("S::Vector_N", "using S = typename Problem::Shape;", define={name: 4}) == 4


@pytest.mark.parametrize(
    "before",
    [
        "constexpr auto config = Policy::template Get<P>(); constexpr index_t N = config.template at<1>();",
        "constexpr index_t N = 2 * Width<P>() + 1;",
        "constexpr int Sum() { int s = 0; for(int i = 0; i < 4; ++i) s += i; return s; } constexpr int N = Sum();",
        "constexpr int First() { for(int i = 2; i < 4; ++i) return i; return 9; } constexpr int N = First();",
        "constexpr int Twice(int x) { while (x < 4) x *= 2; return x; } constexpr int N = Twice(2);",
        "int N = 1; grow(N);",
        "int N = 1; grow(N);",
        "constexpr int F(int) { return 1; } constexpr int F(float) { return 2; } constexpr int N = F(1);",
        "struct Big { int a, b; }; constexpr int N = sizeof(Big);",
    ],
)
def test_what_cannot_be_evaluated_is_asked_for_by_its_variable(before):
    assert needs(f"{before}\nusing Probe = {holding('N')};") == {"N"}
    assert value_of("N", before, define={"N": 5}) == 5


def test_one_name_in_two_functions_is_two_questions():
    text = f"""template <class P> constexpr int Inner() {{ constexpr int K = P::InnerWidth(); return K; }}
    template <class P> constexpr auto Make() {{ constexpr int K = P::OuterWidth(); return {holding("Inner<P>() * K")}{{}}; }}"""
    assert needs(text) == {"K", "Inner::K"}
    assert ts.parse(text, define={"K": 2, "Inner::K": 3}).values == 6


def test_a_define_does_not_reach_a_callees_own_variable():
    text = f"""constexpr int Inner() {{ constexpr int K = 3; return K; }}
    constexpr auto Make() {{ constexpr int K = Unknown(); return {holding("Inner() * K")}{{}}; }}"""
    assert ts.parse(text, define={"K": 2}).values == 6


def test_one_spelling_for_two_types_is_two_questions():
    before = "template <class T> constexpr int Width() { return T::width; }"
    expression = "Width<typename P::A>() * Width<typename P::B>()"
    assert needs(f"{before} using E = {holding(expression)};") == {"T::width", "P::B::width"}
    assert value_of(expression, before, define={"T::width": 2, "P::B::width": 5}) == 10


def test_a_name_that_is_only_passed_on_is_one_question():
    before = "template <class P> struct Traits { static constexpr int W = P::Get(); }; constexpr int W = Traits<Q>::W;"
    assert needs(f"{before} using E = {holding('W')};") == {"W"}


def test_an_enumerator_is_given_by_name():
    expression = "(P::bias == BiasEnum::ALIBI ? 2 : 3)"
    assert needs(holding(expression)) == {"P::bias"}
    assert [value_of(expression, define={"P::bias": word}) for word in ("ALIBI", "BiasEnum::NO_BIAS")] == [
        2,
        3,
    ]


def test_a_struct_of_the_text_can_be_the_problem():
    members = "static constexpr index_t kM = 128, kK = 64, kBlockSize = 256; using ADataType = half_t;"
    files = {"policy.hpp": LOAD_SOURCE, "problem.hpp": f"struct Mine {{ {members} }};"}
    assert ts.parse(files, define={"Problem": "Mine"}).shape == (128, 64)
    assert ts.parse(files | {"use.cpp": "constexpr auto d = MakeLoad<Mine>();"}).shape == (128, 64)


CONDITIONAL = f"""auto Make() {{
#if WIDE
    return {holding(8)}{{}};
#else
    return {holding(2)}{{}};
#endif
}}"""


def test_an_unknown_macro_is_asked_for_only_when_it_matters():
    assert needs(CONDITIONAL) == {"WIDE"}
    assert [ts.parse(CONDITIONAL, define={"WIDE": flag}).values for flag in (1, 0)] == [8, 2]
    assert value_of(3, "#if WIDE\nvoid f() {\n#else\nvoid g() {\n#endif\n}") == 3


def test_ifdef_asks_whether_the_macro_is_defined():
    text = CONDITIONAL.replace("#if ", "#ifdef ")
    assert needs(text) == {"defined(WIDE)"}
    assert [ts.parse(text, define=given).values for given in ({"WIDE": 0}, {"defined(WIDE)": False})] == [
        8,
        2,
    ]


def test_a_macro_defined_under_an_unknown_condition_is_not_guessed():
    before = "#if FAST\n#define N 8\n#else\n#define N 2\n#endif"
    assert needs(f"{before}\nusing E = {holding('N')};") == {"FAST"}
    assert value_of("N", before, define={"FAST": True}) == 8


def test_scan_lists_each_branch_with_its_own_line_and_needs():
    entries = ts.scan(BRANCHES)
    assert [(entry.line, set(entry.needs)) for entry in entries] == [
        (4, {"P::both", "P::rows"}),
        (7, {"P::both", "P::columns"}),
    ]
    assert [ts.parse(BRANCHES, pick=e.name, define=dict.fromkeys(e.needs, 2)).values for e in entries] == [
        4,
        4,
    ]
    assert [entry.name for entry in ts.scan(BRANCHES, derived=True) if entry.derived] == ["Make"]


def test_scan_lists_other_targets_branches_but_not_dead_code():
    text = (
        CONDITIONAL.replace("WIDE", "defined(__gfx950__)")
        + f"\n#if 0\nusing Old = {holding(5)};\n#endif\n// {holding(6)}"
    )
    assert [(entry.line, entry.shape) for entry in ts.scan(text)] == [(3, (512,)), (5, (128,))]
    assert "does not select" in ts.parse(text, pick=3).warnings[0]


def test_several_layouts_need_a_pick():
    files = {
        "a.hpp": f"struct A {{ using E = {holding(1)}; }};",
        "b.hpp": f"struct B {{ using E = {holding(2)}; }};",
    }
    assert [(entry.name, entry.file) for entry in ts.scan(files)] == [("A::E", "a.hpp"), ("B::E", "b.hpp")]
    assert "A::E (a.hpp:1), B::E (b.hpp:1)" in refusal(files).problem
    assert "declared 2 times" in refusal(files, pick="E").problem
    assert [ts.parse(files, pick=pick).values for pick in ("A::E", "b.hpp:1")] == [1, 2]


def test_a_body_without_its_head_or_its_last_brace():
    lines = LOAD_SOURCE.splitlines()
    for part in (lines[3:-1], lines[:-1], lines[3:]):
        assert ts.parse("\n".join(part), define=LOAD_NAMES).shape == (128, 64)


def test_a_window_or_tensor_stands_for_its_distribution():
    text = f"""void kernel(const half_t* p) {{
        auto window = make_tile_window(view, lengths, {{0, 0}}, make_static_tile_distribution({LOAD}{{}}));
        auto tile = load_tile(window);
        auto sums = block_tile_reduce<float>(tile, sequence<1>{{}}, add, 0.f);
        auto half = get_slice_tile(make_static_distributed_tensor<float>(tile.get_tile_distribution()), sequence<0, 0>{{}}, sequence<64, 64>{{}});
    }}"""
    assert [ts.parse(text, pick=name).shape for name in ("window", "tile", "sums")] == [
        (128, 64),
        (128, 64),
        (128,),
    ]
    assert "whole" in refusal(text, pick="half").problem


def test_an_outer_encoding_points_to_what_embeds_it():
    outer = "tile_distribution_encoding<sequence<>, tuple<sequence<2>>, tuple<>, tuple<>, sequence<1>, sequence<0>>"
    text = f"using Outer = {outer};\nauto whole = make_embed_tile_distribution_encoding(Outer{{}}, typename WG::CWarpDstrEncoding{{}});"
    assert "pick whole" in refusal(text, pick="Outer").problem
    assert ts.parse(text, define={"WG::CWarpDstrEncoding": holding(3)}).values == 6


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (f"constexpr int K = 0;\nusing E = {holding('8 / K')};", 2, "division by zero in '8/K', where K = 0"),
        (f"constexpr int K = 1 << 30;\nusing E = {holding('K * 4')};", 2, "overflows a 32-bit"),
        (f"constexpr int K = 4 +;\nusing E = {holding('K')};", 1, "expected a value"),
        (f"constexpr int K = 4\nconstexpr int L = 2;\nusing E = {holding('K')};", 2, "';' missing"),
        (f"constexpr int A = B;\nconstexpr int B = A;\nusing E = {holding('A')};", 1, "in terms of itself"),
        (holding("half_t"), 1, "should be a whole number, but it is the type f16"),
        (holding(-2), 1, "argument 2 (HsLengthss): a length is negative"),
        (LOAD[:-20], 1, "the text ends here"),
        (LOAD.replace("sequence<>, ", ""), 1, "takes six arguments"),
        (LOAD.replace("sequence<>", "tuple<>"), 1, "argument 1 (RsLengths)"),
        (LOAD.replace("encoding", "encodng"), 1, "did you mean tile_distribution_encoding"),
    ],
)
def test_a_mistake_is_located(text, line, words):
    error = refusal(text)
    assert words in error.problem and error.location.line == line and "^" in str(error)


def test_errors_survive_the_trip_between_processes():
    for text in (LOAD_SOURCE, LOAD[:-20], f"{LOAD};{holding(1)};"):
        with pytest.raises(ts.LayoutError) as raised:
            ts.parse(text)
        copy = pickle.loads(pickle.dumps(raised.value))
        assert (type(copy), str(copy)) == (type(raised.value), str(raised.value))


def test_a_defined_enumerator_of_the_library_is_not_taken_for_a_type():
    assert value_of("static_cast<int>(Reads)", define={"Reads": "WGAttrNumAccessEnum::Double"}) == 2


def test_tensors_that_are_declared_together_are_each_listed():
    text = f"using Tile = decltype(make_static_distributed_tensor<float>({LOAD}{{}})); Tile ping, pong;"
    assert {"ping", "pong"} <= {entry.name for entry in ts.scan(text, derived=True)}
