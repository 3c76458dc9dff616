"""Descriptors and windows as compilers print them. A type must give what the source that makes it does."""

import numpy as np
import pytest

import tilescope as ts


def c(*numbers):
    return f"tuple<{', '.join(f'constant<{number}>' for number in numbers)}>"


SOURCE = """
constexpr auto plain = make_naive_tensor_descriptor(make_tuple(8, 16, 8), make_tuple(8, 64, 1));
constexpr auto mixed = transform_tensor_descriptor(plain,
    make_tuple(make_xor_transform(make_tuple(16, 8)), make_pass_through_transform(8)),
    make_tuple(sequence<1, 0>{}, sequence<2>{}), make_tuple(sequence<1, 0>{}, sequence<2>{}));
constexpr auto tile = transform_tensor_descriptor(mixed,
    make_tuple(make_pass_through_transform(16), make_merge_transform(make_tuple(8, 8))),
    make_tuple(sequence<1>{}, sequence<0, 2>{}), make_tuple(sequence<0>{}, sequence<1>{}));
"""
DESCRIPTOR = (
    f"tensor_descriptor<tuple<embed<{c(8, 16, 8)}, {c(8, 64, 1)}, false>, xor_t<{c(16, 8)} >, "
    "pass_through<constant<8> >, pass_through<constant<16>>, merge_v2_magic_division<tuple<int, int>>>, "
    "tuple<sequence<0>, sequence<2, 1>, sequence<3>, sequence<4>, sequence<5, 6>>, "
    "tuple<sequence<1, 2, 3>, sequence<4, 5>, sequence<6>, sequence<7>, sequence<8>>, sequence<7, 8>, "
    "constant<1024L>, sequence<-1, -1, -1, 4, -1, -1, -1, -1, -1>, sequence<-1, -1, -1, 1, -1, -1, -1, -1, -1>>"
)
ENCODING = (
    "tile_distribution_encoding<sequence<>, tuple<sequence<2, 8>, sequence<8, 8>>, tuple<sequence<1, 2>>, "
    "tuple<sequence<1, 0>>, sequence<1, 2>, sequence<0, 1>>"
)
REGISTERS = (
    f"tensor_descriptor<tuple<unmerge<{c(2, 8)}, false>>, tuple<sequence<0>>, tuple<sequence<1, 2>>, "
    "sequence<1, 2>, constant<16>, sequence<-1, -1, -1>, sequence<-1, -1, -1>>"
)


def window(space="ck_tile::address_space_enum::lds"):
    return (
        f"ck_tile::tile_window_with_static_distribution<ck_tile::tensor_view<ck_tile::buffer_view<{space}, "
        f"_Float16, constant<1024>, true>, const ck_tile::{DESCRIPTOR} &>, {c(16, 64)}, "
        f"ck_tile::tile_distribution<ck_tile::tensor_adaptor<tuple<replicate<tuple<>>>>, {REGISTERS}, {ENCODING}, "
        "detail::tile_distribution_detail<tuple<sequence<>>>>, 1>"
    )


@pytest.mark.parametrize(
    "text",
    [
        DESCRIPTOR,
        window(),
        window("(ck_tile::address_space_enum)2"),
        f"gemm.cpp:7:9: error: no member named 'lode' in '{window()}'\n    7 | w.lode(tensor_descriptor<tuple<\n",
        f"gemm.cpp:7:9: note: candidate 'LdsWindow' (aka '{window()}') is not viable",
        DESCRIPTOR.replace("tensor_d", "ck::TensorD").replace("tuple", "Tuple").replace("sequence", "Sequence")
        .replace("constant<", "integral_constant<int, ").replace("embed", "Embed").replace("xor_t", "Xor"),
    ],
)  # fmt: skip
def test_a_printed_descriptor_has_the_offsets_of_its_source(text):
    memory = ts.parse_memory(text)
    assert np.array_equal(memory.offsets, ts.parse_memory(SOURCE, pick="tile").offsets)
    assert memory.offsets[3, 17] == 3 * 64 + (2 ^ 3) * 8 + 1


def test_a_window_gives_its_distribution_its_element_and_the_vectors_that_ck_is_promised():
    layout, memory = ts.parse(window()), ts.parse_memory(window())
    assert np.array_equal(layout.coords, ts.parse(ENCODING).coords) and not layout.warnings
    assert (memory.dtype, ts.conflicts(layout, memory).lane_bytes) == ("f16", 8)
    assert [entry.shape for entry in ts.scan(window(), memories=True)] == [(16, 64), (16, 64)]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (DESCRIPTOR[:200], "cut off"),
        (DESCRIPTOR.replace(c(8, 64, 1), "tuple<int, int, constant<1>>"), "embed has run-time values"),
        (DESCRIPTOR.replace("xor_t", "indexing"), "'indexing' is not known"),
        (DESCRIPTOR.replace("sequence<0>", "[...]"), "-fno-elide-type"),
        (DESCRIPTOR.replace("sequence<5, 6>", "sequence<5, 9>"), "does not join"),
        ("tensor_descriptor<tuple<>>", "lacks its argument"),
    ],
)
def test_what_a_type_does_not_say_is_not_guessed(text, problem):
    with pytest.raises(ts.LayoutError, match=problem):
        ts.parse_memory(text)
