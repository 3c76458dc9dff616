"""A layout in a few figures, and in one sentence."""

import numpy as np
import pytest

from tilescope.layouts.analysis.ownership import finding, summarise
from tilescope.layouts.core.layout import Layout


def holding(elements, length):
    return Layout.from_elements(np.array(elements), shape=(length,), dims=("x",), lanes=32)


def test_neighbours_that_make_no_vector_are_not_denied():
    layout = holding([[0, 1, 3], [4, 5, 7]], 8)
    assert finding(layout, summarise(layout)).endswith("3 values per thread, which form no vectors.")


@pytest.mark.parametrize(("held", "text"), [(1, "<0.1%"), (1024, "25%"), (4095, ">99.9%"), (4096, "100%")])
def test_coverage_is_a_plain_percentage(held, text):
    assert summarise(holding([range(held)], 4096)).coverage == text
