"""Constant expressions, name lookup and templates. Expected values follow from C++'s rules."""

import pytest
from support.sources import holding, needs, refusal, value_of

# Each follows `constexpr int N = 2;`. The values are g++'s.
_NAMESPACES = [
    ("a::x", "namespace a { constexpr int x = N; constexpr int N = 7; }", 2),
    ("a::x", "namespace a { constexpr int N = 7; constexpr int x = N; }", 7),
    ("a::x", "namespace a { constexpr int N = 7; constexpr int x = ::N; }", 2),
    ("a::f()", "namespace a { constexpr int f() { return N; } } namespace a { constexpr int N = 7; }", 2),
    ("a::n", "namespace a { constexpr int n = 3; } namespace b::a { constexpr int n = 9; }", 3),
    (
        "b::x",
        "namespace b { namespace a { constexpr int n = 9; } constexpr int x = a::n; } "
        "namespace a { constexpr int n = 3; }",
        9,
    ),
    (
        "a::g()",
        "constexpr int f() { return 3; } "
        "namespace a { constexpr int g() { return f(); } constexpr int f() { return 9; } }",
        3,
    ),
    (
        "a::g()",
        "constexpr int f() { return 3; } "
        "namespace a { constexpr int f(); constexpr int g() { return f(); } constexpr int f() { return 9; } }",
        9,
    ),
    (
        "a::T::n",
        "struct S { static constexpr int n = 3; }; "
        "namespace a { struct S; using T = S; struct S { static constexpr int n = 9; }; }",
        9,
    ),
]


@pytest.mark.parametrize(
    ("expression", "before", "expected"),
    [
        ("7 / 2", "", 3),
        ("-7 / 2 + 5", "", 2),
        ("-7 % 4 + 5", "", 2),
        ("1 << 3 | 0x2 ^ 0b1", "", 11),
        ("(64 >> 2) + 010 + 1'0u", "", 34),
        ("(0u - 1) / 0x40000000", "", 3),
        ("(-1 < sizeof(int)) + 1", "", 1),
        ("N", "constexpr index_t N = 16 * 0.3;", 4),
        ("N", "constexpr uint8_t N = 260;", 4),
        ("N + 1", "constexpr bool N = 7;", 2),
        ("N", "constexpr index_t A = 2, N{A * 3};", 6),
        ("N", "constexpr index_t A = 2; constexpr index_t N(A * 4);", 8),
        ("A < 4 ? 2 : 3", "constexpr int A = 1;", 2),
        ("S::a < 4 ? 2 : 3", "struct S { static constexpr int a = 9; };", 3),
        ("(index_t)2.9 + static_cast<index_t>(1.5) + int(1.1)", "", 4),
        ("(true and not false) + (1 or 1 / 0)", "", 2),
        ("sizeof(bf16_t) + sizeof(unsigned long) + sizeof(pk_int4_t)", "", 11),
        ("numeric_traits<pk_int4_t>::PackedSize", "", 2),
        ("ck_tile::min(9, 4, 6) * std::max<index_t>(1, 2)", "", 8),
        ("integer_divide_ceil(9, 4) + integer_least_multiple(5, 4) + next_power_of_two(5)", "", 19),
        ("number<3>{} * number<2>::value + I1.value", "static constexpr auto I1 = number<1>{};", 7),
        ("T::at(number<1>{}) + T{}[0] + T::size()", "using T = sequence<4, 8>;", 14),
        ("t.template at<1>()", "constexpr auto t = make_tuple(Unknown{}, 5);", 5),
        ("b", "constexpr auto [a, b] = make_tuple(4, 5);", 5),
        ("sizeof(T)", "typedef float U; using T = std::conditional_t<(2 > 1), const U&, Missing>;", 4),
        ("std::is_same_v<fp16_t, half_t> + std::is_same<float, int>::value + 1", "", 2),
        ("Half(10)", "constexpr int Half(int x) { return x / 2; }", 5),
        ("F(4)", "constexpr int F(int n) { if (n < 2) return 1; return n * F(n - 1); }", 24),
        ("G<float>()", "template <class T, int B = 16> constexpr auto G() { return B / sizeof(T); }", 4),
        ("G(number<3>{})", "template <int N> constexpr int G(number<N>) { return N + 1; }", 4),
        (
            "G<int>()",
            "template <class> constexpr int G() { return 1; } template <> constexpr int G<int>() { return 2; }",
            2,
        ),
        (
            "N",
            "constexpr int A = 3; constexpr int N = [&]() { if constexpr(A > 2) return 7; else return 1; }();",
            7,
        ),
        ("f(2)", "constexpr auto f = [](auto x) { return x * 5; };", 10),
        (
            "D::n",
            "struct B { static constexpr int m = 3; }; struct D : public B { static constexpr int n = m + 1; };",
            4,
        ),
        (
            "W<sequence<2, 9>>::n",
            "template <class> struct W; template <int A, int B> struct W<sequence<A, B>> { static constexpr int n = B; };",
            9,
        ),
        (
            "C<1, 2, 3>::n",
            "template <int... Ns> struct C { static constexpr int n = sizeof...(Ns) + sequence<Ns...>::at(2); };",
            6,
        ),
        ("v<3>", "template <int N> constexpr int v = N * N;", 9),
        ("(int)E::c + d", "enum class E { a, b = 4, c }; enum { z, d };", 6),
        ("a::n + b::n", "namespace a { constexpr int n = 1; } namespace b { constexpr int n = 4; }", 5),
        *((name, f"constexpr int N = 2; {text}", value) for name, text, value in _NAMESPACES),
        ("TWICE(1 + 2) + N", "#define N 3\n#define TWICE(x) \\\n  (2 * (x))", 9),
        ("N", "/* constexpr int N = 1; */ // constexpr int N = 2;\nconstexpr int N = /* 3 */ 4;", 4),
        (
            "N",
            "#if 0\nconstexpr int N = 1;\n#elif defined(__gfx94__)\nconstexpr int N = 2;\n#else\nconstexpr int N = 3;\n#endif",
            2,
        ),
        ("N", "#ifndef N\n#define N 6\n#endif", 6),
        ("N", "[[maybe_unused]] static inline __attribute__((used)) constexpr ck_tile::index_t N = 5;", 5),
        ("N", "namespace ck_tile { template <int...> struct sequence {}; }\nconstexpr int N = 5;", 5),
    ],
)
def test_constant_expression(expression, before, expected):
    assert value_of(f"({expression})", before) == expected


@pytest.mark.parametrize(
    "types",
    [
        "const float, float",
        "float const, float",
        "char, int8_t",
        "bf16_t, ushort",
    ],
)
def test_a_comparison_of_types_that_is_not_tracked_is_asked_for(types):
    before = f"constexpr bool same = std::is_same_v<{types}>;"
    assert needs(f"{before} using Probe = {holding('(1 + same)')};") == {"same"}


DEFAULTED = "template <class T, int N = 1> struct S { static constexpr int v = 1; };"


@pytest.mark.parametrize(
    ("before", "expression", "value"),
    [
        (DEFAULTED + "template <> struct S<float> { static constexpr int v = 2; };", "S<float>::v", 2),
        (DEFAULTED + "template <> struct S<float> { static constexpr int v = 2; };", "S<float, 1>::v", 2),
        (DEFAULTED + "template <> struct S<float> { static constexpr int v = 2; };", "S<float, 3>::v", 1),
        (
            "template <class T, bool B = false> constexpr int V = 1; template <> constexpr int V<int> = 3;",
            "V<int>",
            3,
        ),
        ("constexpr int K = 2; struct S { static constexpr int K = 5, J = ::K; };", "S::J", 2),
        (
            "constexpr int K = 3; template <class T> struct B { static constexpr int K = 7; };"
            "template <class T> struct D : B<T> { static constexpr int v = K; };",
            "D<int>::v",
            3,
        ),
    ],
)
def test_specialisations_and_lookup_follow_cpp(before, expression, value):
    assert value_of(expression, before) == value


@pytest.mark.parametrize(
    ("before", "expression"),
    [
        ("typedef half_t eight __attribute__((ext_vector_type(8)));", "sizeof(eight)"),
        ("using four = __attribute__((vector_size(16))) float;", "sizeof(four)"),
        ("constexpr auto f() { auto t = make_tuple(1, 2); t.at(number<0>{}) = 7; return t; }", "f().at(0)"),
        ("constexpr void g(int& x) { x = 5; } constexpr int f(int y) { g(y); return y; }", "f(1)"),
        (DEFAULTED + "template <class T> struct S<const T> { static constexpr int v = 2; };", "S<float>::v"),
        (DEFAULTED + "template <> constexpr int S<float>::v = 4;", "S<float>::v"),
    ],
)
def test_what_the_evaluator_cannot_follow_is_asked_for_and_not_guessed(before, expression):
    assert needs(f"{before}\nusing Probe = {holding(expression)};", pick="Probe")


@pytest.mark.parametrize(
    ("types", "same"),
    [
        ("A<1>::In, A<2>::In", False),
        ("A<1>::In, A<1>::In", True),
        ("B<int, float>, B<int, float>", True),
        ("B<int>, B<int, float>", False),
    ],
)
def test_structs_are_the_same_type_if_all_their_arguments_are(types, same):
    before = "template <int N> struct A { struct In {}; }; template <class... T> struct B {};"
    assert value_of(f"(1 + is_same_v<{types}>)", before) == 1 + same


@pytest.mark.parametrize(
    ("expression", "problem"),
    [
        (
            "integer_divide_ceil(4, Zero)",
            "division by zero in 'integer_divide_ceil(4, Zero)', where Zero = 0",
        ),
        ("sequence<>{}[Zero]", "there is no entry 0 among 0"),
        ("int(1e30)", "does not fit s32"),
    ],
)
def test_a_call_that_fails_says_why(expression, problem):
    assert problem in refusal(f"constexpr int Zero = 0; using Probe = {holding(expression)};").problem


@pytest.mark.parametrize("size", ["half_t", 0])
def test_a_pattern_refuses_a_warp_size_that_is_none(size):
    pattern = "tile_distribution_encoding_pattern_2d<256, 64, 64, 8, tile_distribution_pattern::thread_raked>"
    assert refusal(f"using P = {pattern};", define={"get_warp_size()": size})
