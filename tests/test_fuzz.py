import pytest
from support.fuzzing import TARGETS, fuzz


@pytest.mark.filterwarnings("ignore:Nothing here depends on")
@pytest.mark.parametrize("target", TARGETS)
def test_mutated_input_gives_a_result_or_a_layout_error(target):
    faults, outcomes, _ = fuzz(target, 25 * TARGETS[target][1], seed="quick")
    assert not faults
    assert outcomes["read"]  # Else the mutations only test the first check.
