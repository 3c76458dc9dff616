"""`check --confirm` on a real card."""

import pytest
from support.kernels import CASES, check

from tilescope.layouts.probes.block_plan import add_results, confirmation
from tilescope.layouts.probes.report import PASSED
from tilescope.layouts.probes.runner import RUNNER

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def card():
    found = [one for one in RUNNER.survey().cards if one.arch == "sm_90"]
    if not found:
        pytest.skip("there is no card of sm_90")
    return found[0]


@pytest.mark.parametrize("name", CASES)
def test_the_card_confirms_what_each_kernel_computes_and_what_its_accesses_cost(card, name):
    kernel = check(name)
    planned = confirmation(kernel, card, seed=1)
    report = RUNNER.run(planned.job)
    assert [result.summary for result in report.results if result.status != PASSED] == []
    assert bool(planned.left_out) == (CASES[name]["right"] is None)
    add_results(kernel, planned, report)
    assert all(access.evidence.startswith(f"measured on {card.name}") for access in planned.timed.values())


def test_the_card_refutes_a_false_claim(card):
    kernel = check("hgemm_no_trans")
    kernel.computes, kernel.problems = "product", []
    planned = confirmation(kernel, card, seed=1)
    add_results(kernel, planned, RUNNER.run(planned.job))
    assert [problem.kind for problem in kernel.problems] == ["refuted"]
