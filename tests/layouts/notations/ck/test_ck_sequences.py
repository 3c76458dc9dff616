"""CK's functions on sequences and tuples. Each value is clang's, with CK's own headers."""

import pytest
from support.sources import encoding, needs, refusal, value_of

import tilescope as ts

SPREAD = encoding([], [[2, 32], [2, 4]], [[2, 1]], [[0, 1]], [1, 2], [0, 1])
BEFORE = f"""using T = sequence<2, 3, 4>;
constexpr auto spread = make_static_tile_distribution({SPREAD}{{}});
"""
VALUES = {
    "T::reverse().at(0)": 4,
    "T::pop_front().at(0) + T::pop_back().size() + T::push_back(number<7>{}).back()": 12,
    "T::push_front(sequence<9, 8>{}).at(1)": 8,
    "T::extract(sequence<2, 0>{}).at(0)": 4,
    "T::transform([](auto x) { return x * x; }).at(1)": 9,
    "T::sum() + T::product()": 33,
    "reduce_on_sequence(T{}, multiplies{}, number<1>{})": 24,
    "container_reduce(spread.get_lengths(), std::multiplies<index_t>{}, 1)": 512,
    "container_reduce(T{}, plus{}, 1)": 10,
    "generate_sequence_v2([](auto i) { return number<i * 2 + 1>{}; }, number<3>{}).at(2)": 5,
    "generate_tuple([](auto i) { return number<i + 6>{}; }, number<3>{}).at(number<2>{})": 8,
    "arithmetic_sequence_gen<2, 9, 2>::type::back()": 6,
    "arithmetic_sequence_gen<9, 2, -3>::type::back()": 6,
    "uniform_sequence_gen<3, 5>::type::sum()": 15,
    "make_index_sequence<4>::at(3)": 3,
    "sequence_merge_t<sequence<1>, sequence<5, 6>>::at(2)": 6,
    "to_sequence(spread.get_ys_to_d_descriptor().get_lengths()).at(1)": 4,
    "1 + is_detected<is_tuple, tuple<float>>::value + 2 * is_detected<is_tuple, T>::value": 2,
    "WarpGemmMfma_f32_16x16x128_fp4<>::AWarpTensor::get_thread_buffer_size()": 16,
}


@pytest.mark.parametrize(("expression", "value"), VALUES.items())
def test_a_function_of_sequences_has_clangs_value(expression, value):
    assert value_of(f"({expression})", BEFORE) == value


def test_a_generated_order_of_ys_shuffles_the_registers():
    text = f"""{BEFORE}
    constexpr auto backwards = generate_sequence_v2([](auto y) {{ return number<1 - y>{{}}; }}, number<2>{{}});
    using Turned = tile_distribution_encoding_shuffle_t<decltype(spread)::DstrEncode, decltype(backwards)>;"""
    assert ts.parse(text).coords[0, :3].tolist() == [[0, 0], [32, 0], [0, 1]]


def test_whether_an_unknown_type_is_a_tuple_is_asked():
    text = "constexpr bool several = is_detected<is_tuple, Inputs>::value;\n"
    assert needs(text + encoding([], [[64, "(1 + several)"]], [[1]], [[0]], [1], [1])) == {"several"}


@pytest.mark.parametrize(
    "expression",
    [
        "make_index_sequence<2000000000>::size()",
        "uniform_sequence_gen<2000000000, 1>::type::size()",
        "generate_tuple([](auto i) { return i; }, 2000000000).size()",
    ],
)
def test_a_huge_sequence_is_refused_before_it_is_made(expression):
    assert "limit" in refusal(encoding([], [[64, expression]], [[1]], [[0]], [1], [1])).problem
