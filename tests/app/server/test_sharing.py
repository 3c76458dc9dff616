"""Visitors who open the same example share its jobs' results, and nothing else."""

import pickle
from collections import deque
from concurrent.futures import Future
from functools import partial

import pytest
from support.sources import LOAD
from support.visiting import Visitor

from tilescope.app.pages.explore import jobs
from tilescope.app.pages.explore.page import Explore
from tilescope.app.server import pool
from tilescope.layouts.core.errors import LayoutError, LimitError


class Workers:
    """In place of the pool and of the event loop. A job runs only when the test lets it."""

    def __init__(self):
        self.started, self.running, self.callbacks = [], deque(), deque()

    def submit(self, job, **_):
        self.started.append(job.func if isinstance(job, partial) else job)
        self.running.append((pickle.dumps(job), future := Future()))
        return future

    def settle(self):
        while self.callbacks or self.running:
            if self.callbacks:
                self.callbacks.popleft()()
                continue
            job, future = self.running.popleft()
            try:
                future.set_result(pickle.loads(pickle.dumps(pickle.loads(job)())))
            except LayoutError as error:
                future.set_exception(error)

    def open_explore(self):
        visitor = Visitor()
        visitor.schedule = lambda callback, after=0: self.callbacks.append(callback)
        page = Explore(visitor)
        page.store.load(page.example())
        return page.store


@pytest.fixture
def workers(monkeypatch):
    found = Workers()
    monkeypatch.setattr(pool, "submit", found.submit)
    monkeypatch.setattr(pool, "_shared", {})
    return found


def test_visitors_who_open_the_same_example_run_each_of_its_jobs_once(workers):
    first, meanwhile = workers.open_explore(), workers.open_explore()
    workers.settle()
    later = workers.open_explore()
    assert workers.started.count(jobs.answer) == 1 and len(workers.started) == len(set(workers.started))
    for store in (first, meanwhile, later):
        assert store.picture.layout.shape == (128, 64) and store.details.wiring and store.selection


def test_a_failed_job_is_run_again_for_the_next_visitor(workers):
    first = workers.open_explore()
    workers.running.popleft()[1].set_exception(LimitError("too slow"))
    workers.settle()
    second = workers.open_explore()
    workers.settle()
    assert workers.started.count(jobs.answer) == 2
    assert (first.picture, first.answer.problem.problem) == (None, "too slow")
    assert second.picture and second.answer.problem is None


def test_one_visitors_changes_reach_no_other(workers):
    first, second = workers.open_explore(), workers.open_explore()
    workers.settle()
    before = pickle.dumps((second.state, second.answer, second.details, second.selection))
    for change in ({"at": (0, 1), "thread": 3}, {"axes": (1, 0)}, {"steps": (("reduce", "1"),)}):
        first.change(**change)
        workers.settle()
    assert first.picture.layout.shape == (128,)
    for store in (second, workers.open_explore()):
        assert pickle.dumps((store.state, store.answer, store.details, store.selection)) == before


def test_shared_jobs_count_towards_a_visitors_two_workers(workers):
    schedule, results = workers.callbacks.append, []
    for number in range(4):
        pool.Latest(schedule, results.append, results.append).run(partial(int, number), shared=True)
    assert len(workers.running) == 2
    workers.settle()
    assert results == [0, 1, 2, 3]


def test_what_is_typed_beside_an_example_is_not_kept_for_others(workers):
    store = workers.open_explore()
    workers.settle()
    store.change(other=LOAD)
    workers.settle()
    assert "shuffle_tile" in store.moves
    assert not any(LOAD.encode() in key for key in pool._shared)


def test_a_detail_that_is_no_longer_wanted_is_dropped(workers):
    store = workers.open_explore()
    workers.settle()
    store.change(other=LOAD)
    store.change(other="")
    workers.settle()
    assert store.moves == ""
