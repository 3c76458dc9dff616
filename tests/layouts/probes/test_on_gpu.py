"""On a real card. These are the only tests that skip, where there is none."""

import json
from dataclasses import dataclass

import pytest
from support.probing import MMA, confirm
from support.sources import LOAD, encoding

from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.probes.runner import RUNNER, Job
from tilescope.layouts.probes.tma import Load, TmaProbe
from tilescope.layouts.tracing.compilers.nvcc import target_of

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def card():
    cards = RUNNER.survey().usable
    return cards[0] if cards else pytest.skip("there is no usable GPU")


@pytest.fixture
def nvidia(card):
    if not card.arch.startswith("sm_") or int(card.arch[3:]) < 80:
        pytest.skip("this needs sm_80 or later")


def results(*arguments):
    done = confirm("--json", *arguments)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["results"]


def statuses(*arguments):
    return [result["status"] for result in results(*arguments)]


def test_the_whole_suite_passes(card):
    assert not [result for result in results() if result["status"] not in ("passed", "skipped")]


@pytest.mark.parametrize(
    ("layout", "memory"),
    [
        (LOAD, "Swizzle<3,3,3>"),
        (encoding([2], [[3, 32], [5]], [[0, 1]], [[0, 1]], [1, 2], [0, 0]), "pad(3)"),
        (
            encoding([], [[16, 16, 8], [32, 8, 8]], [[1], [1, 2]], [[1], [2, 1]], [1, 2, 2], [0, 0, 2]),
            "col_major",
        ),
    ],
    ids=["a block's load", "copies and odd sizes", "the largest tile"],
)
def test_a_ck_encoding_loads_as_drawn(card, layout, memory):
    assert statuses("--layout", layout, "--memory", memory) == ["passed"]


def test_a_memory_that_overlaps_fails(card):
    (result,) = results("--layout", LOAD, "--memory", "row * 60 + col")
    assert (result["status"], "overlaps" in result["summary"]) == ("failed", True)


def test_a_transposed_operand_fails_and_is_named(nvidia):
    arguments = ("--layout", MMA, "--operand", "A", "--instruction", MMA)
    assert statuses(*arguments) == ["passed", "passed"]
    assert (
        results(*arguments, "--transposed", "--as", "A")[0]["status"] == "passed"
    )  # Its axes are named (k, m).
    cute = "((_4,_8),(_2,_2,_2)):((_2,_16),(_1,_128,_8))"
    found = results("--layout", cute, "--shape", "16x16", "--instruction", MMA, "--as", "A")[0]
    assert found["mismatch"]["causes"][0].startswith("Transposed")


def test_the_solvers_fix_makes_ldmatrix_eight_times_as_fast(nvidia):
    found = results("--shape", "512x256", "--read", MMA, "--operand", "A", "--read-op", "ldmatrix")
    before, after = (result["timings"]["measured"][0] for result in found if result["timings"])
    assert {result["status"] for result in found} == {"passed"}
    assert round(before / after) == 8


@dataclass(frozen=True)
class Misaligned(TmaProbe):
    """After this fault, every later call in the same process fails too."""

    _loads = (Load(8, 128, 2, 64),)


def test_a_real_fault_does_not_reach_the_next_probe(card):
    if not card.arch.startswith("sm_") or int(card.arch[3:]) < 90:
        pytest.skip("this needs TMA")
    report = RUNNER.run(Job((Misaligned(128), TmaProbe(128)), target_of(find_arch(card.arch)), card, 0))
    assert [result.status for result in report.results] == ["error", "passed"]
    assert "MISALIGNED_ADDRESS" in report.results[0].summary
