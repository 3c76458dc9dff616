"""The child process and the HIP back end, through the real bindings and a stand-in runtime."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading

import pytest
from support.probing import confirm, stand_in

from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.probes.report import Card
from tilescope.layouts.probes.runner import Job, Runner, gpu_lock
from tilescope.layouts.probes.suite import suite

pytestmark = pytest.mark.compiler

DIGITS, TABLE = suite(find_arch("gfx942"), 0, "indexing")


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    environment, script = stand_in(tmp_path_factory.mktemp("hip"))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        patch.setattr("tempfile.tempdir", environment["TMPDIR"])
        yield script


@pytest.fixture(scope="module")
def runner(runtime):
    runner = Runner()
    yield runner
    runner.stop()


def child_pid(runner):
    return runner._child.process.pid if runner._child else None


def job(runner, *probes):
    return Job(probes, "gfx942", runner.survey().card(0), 0)


def statuses(report):
    return [result.status for result in report.results]


def test_cards_are_found_with_their_targets(runner):
    assert runner.survey().cards == (
        Card("First stand-in", "gfx942", "HIP 6.3.42134, ROCm 6.3.1-48", 0),
        Card("Second <b>stand-in</b>", "gfx1100", "HIP 6.3.42134, ROCm 6.3.1-48", 1),
    )


def test_results_come_from_what_the_runtime_returned_and_the_child_is_reused(runner):
    assert statuses(runner.run(job(runner, TABLE, DIGITS))) == ["passed", "failed"]
    first = child_pid(runner)
    assert runner.run(job(runner, TABLE)).succeeded
    assert child_pid(runner) == first != os.getpid()


@pytest.mark.parametrize(("order", "words"), [("f", "hipErrorIllegalAddress"), ("c", "ended with status -6")])
def test_a_fault_costs_only_its_own_probe(runner, runtime, order, words):
    runtime.write_text(f".{order}")
    pids = []
    report = runner.run(job(runner, TABLE, TABLE, TABLE), on_result=lambda _: pids.append(child_pid(runner)))
    assert statuses(report) == ["passed", "error", "passed"]
    assert words in report.results[1].summary
    assert pids[0] != pids[2]
    assert not report.succeeded


def test_a_hang_is_stopped_and_its_process_is_gone(runner, runtime):
    assert runner.run(job(runner, TABLE)).succeeded
    runtime.write_text("h")
    hung = child_pid(runner)
    assert runner.run(job(runner, TABLE), timeout=1).results[0].summary == "It was stopped after 1 s."
    with pytest.raises(ProcessLookupError):
        os.kill(hung, 0)
    runtime.write_text("")
    assert runner.run(job(runner, TABLE)).succeeded


def test_cancelling_keeps_what_was_found_and_is_no_success(runner, runtime):
    runtime.write_text(".h")
    cancel = threading.Event()
    report = runner.run(job(runner, TABLE, TABLE), on_result=lambda _: cancel.set(), cancel=cancel)
    assert (statuses(report), report.succeeded) == (["passed"], False)
    assert report.verdict.endswith("1 not finished.")
    runtime.write_text("")
    assert statuses(runner.run(job(runner, DIGITS))) == ["failed"]


def test_a_child_that_ended_while_idle_is_replaced(runner):
    runner.run(job(runner, TABLE))
    os.kill(child_pid(runner), signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):  # The runner may have noticed first.
        os.waitid(os.P_PID, child_pid(runner), os.WEXITED | os.WNOWAIT)
    assert runner.run(job(runner, TABLE)).succeeded


def started(*arguments):
    command = [sys.executable, "-m", "tilescope", "confirm", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_another_process_waits_for_its_turn(runtime):
    with gpu_lock(pytest.fail):
        other = started("table", "--gpu", "1")
        assert "Waiting for another run" in other.stderr.readline()
    assert "1 of 1 probe passed on Second" in other.communicate()[0]
    assert other.returncode == 0


def test_an_interrupt_still_gives_a_report(runtime):
    with gpu_lock(pytest.fail):
        other = started("table", "--json")
        other.stderr.readline()
        other.send_signal(signal.SIGINT)
        report = json.loads(other.communicate()[0])
    assert (other.returncode, report["planned"], report["results"]) == (1, 1, [])


def test_a_failed_run_exits_with_1_and_its_report_opens_elsewhere(runtime, tmp_path):
    done = confirm("indexing", "--report", tmp_path / "r.json", "-o", tmp_path / "r.svg")
    assert done.returncode == 1
    assert "failed   a sample with digits" in done.stdout
    assert "had not yet run" in done.stdout
    assert "On the card" in (tmp_path / "r.svg").read_text()
    assert confirm("--open", tmp_path / "r.json", LD_LIBRARY_PATH="").stdout == done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("--gpu 2", 2, "there is no card 2"),
        ("--arch sm_90", 3, "add --compile-only"),
        ("--cards", 0, "1: Second"),
    ],
)
def test_choosing_a_card(runtime, arguments, status, words):
    done = confirm(*arguments.split())
    assert done.returncode == status
    assert words in done.stdout + done.stderr
