"""Which of a CK text's layouts is meant where no pick says."""

import pytest
from support.sources import LOAD, encoding, refusal

import tilescope as ts
from tilescope.layouts.core.query import Query
from tilescope.layouts.notations.reading import read

OUTER = encoding([], [[2, 4], [1]], [[1]], [[1]], [1, 2], [0, 0])  # 8 x 1
INNER = encoding([], [[8], [8, 2]], [[1, 2]], [[0, 0]], [2], [1])  # 8 x 16
POLICY = f"""struct Policy {{
    static constexpr auto MakeX() {{ return make_static_tile_distribution({LOAD}{{}}); }}
    static constexpr auto MakeGamma() {{ return make_static_tile_distribution({INNER}{{}}); }}
    static constexpr int GetSmemSize() {{
        using x_tile = decltype(make_static_distributed_tensor<float>(MakeX()));
        return sizeof(x_tile);
    }}
}};"""


def test_a_function_that_another_layout_builds_on_is_offered_too():
    offered = "MakeX (line 2), MakeGamma (line 3), x_tile (line 5)"
    assert refusal(POLICY).problem == f"the text holds 3 layouts; pick one of {offered}"


def test_the_functions_of_an_included_header_are_not_offered():
    header = f"constexpr auto MakeOther() {{ return make_static_tile_distribution({LOAD}{{}}); }}"
    problem = refusal({"other.hpp": header, "policy.hpp": f'#include "other.hpp"\n{POLICY}'}).problem
    assert "MakeX" in problem and "MakeOther" not in problem


def test_two_encodings_of_one_statement_are_offered_under_their_own_names():
    problem = refusal(f"launch({OUTER}{{}},\n{INNER}{{}});").problem
    assert problem.endswith("encoding@1 (line 1), encoding@2 (line 2)")


@pytest.mark.parametrize("start", ["", "return "])
@pytest.mark.parametrize(
    ("call", "shape"),
    [
        (f"make_embed_tile_distribution_encoding({OUTER}{{}}, {INNER}{{}})", (8 * 8, 1 * 16)),
        (f"make_reduce_tile_distribution_encoding({LOAD}{{}}, sequence<1>{{}})", (128,)),
        (f"make_static_tile_distribution({INNER}{{}})", (8, 16)),
    ],
)
def test_an_editor_starts_at_the_result_of_a_bare_call_and_not_at_its_argument(start, call, shape):
    text = f"{start}{call};"
    assert read(Query.of(text)).layout.shape == ts.parse(text).shape == shape
