"""Links, the process pool and the server, without a browser."""

import base64
import json
import os
import queue
import socket
import subprocess
import sys
import time
import urllib.request
import zlib
from functools import partial

import panel as pn
import psutil
import pytest
from bokeh.document import Document
from support.browsing import serving

import tilescope as ts
from tilescope.app.server import links, pool
from tilescope.app.server.throttle import Throttle
from tilescope.app.widgets.controls import Table
from tilescope.app.widgets.markup import tag
from tilescope.layouts.core.query import Query


def token(data):
    """Version 1, as docs/reference/formats.md defines it."""
    return "v1." + base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")


def test_a_link_is_what_the_format_says():
    state = {"page": "explore", "source": {"files": [["é.hpp", "a\n<b>"]], "wave": 32}}
    assert links.decode(token(json.dumps(state).encode())) == state
    assert links.decode(links.encode(state)) == state
    assert Query.restore(state["source"]) == Query(files=(("é.hpp", "a\n<b>"),), wave=32)


def test_a_link_survives_being_wrapped_by_mail():
    whole = links.encode({"at": list(range(50))})
    assert links.decode(f"{whole[:30]}%0A {whole[30:]}") == {"at": list(range(50))}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("top", "not a tilescope link"),
        ("v2.abc", "newer"),
        (token(b'{"at": [1]}')[:-5], "cut short"),
        (token(b"[1]"), "damaged"),
        (token(b"[" * 100_000), "damaged"),
        (token(b" " * 2**26), "limit"),
    ],
    ids=range(6),
)
def test_a_bad_link_names_its_fault(given, cause):
    with pytest.raises(ts.LayoutError, match=cause):
        links.decode(given)


@pytest.mark.parametrize(
    "stored", [{"files": "x"}, {"files": [["a"]]}, {"wave": "32"}, {"define": [["a", 1]]}]
)
def test_a_stored_query_is_checked(stored):
    with pytest.raises(ts.LayoutError, match=next(iter(stored))):
        Query.restore(stored)


def test_a_job_past_its_deadline_is_stopped_and_the_pool_goes_on():
    with pytest.raises(ts.LayoutError, match="longer than the limit"):
        pool.submit(partial(time.sleep, 60), 0.05).result()
    assert pool.submit(partial(pow, 2, 5), 30).result() == 32


def test_a_deadline_stops_native_code():
    with pytest.raises(ts.LayoutError, match="longer than the limit"):
        pool.submit(partial(sum, range(10**15)), 0.05).result(60)  # No signal handler runs inside `sum`.


def test_a_deadline_stops_the_children_of_a_job():
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()}).recv(1)"
        job = pool.submit(partial(subprocess.run, [sys.executable, "-S", "-c", code]), 2)
        server.settimeout(60)
        with server.accept()[0] as child:
            child.settimeout(60)
            assert child.recv(1) == b""  # Its end closes only when it dies.
    assert isinstance(job.exception(60), ts.LayoutError)


def test_a_crash_is_reported_and_the_pool_goes_on():
    with pytest.raises(ts.LayoutError, match="tilescope itself failed"):
        pool.submit(partial(os._exit, 3)).result(60)
    assert pool.submit(partial(pow, 2, 5)).result(60) == 32


def test_a_killed_workers_job_is_tried_again(tmp_path):
    once = f"import os; os.path.exists(mark := {str(tmp_path / 'tried')!r}) or (os.mkdir(mark), os.kill(os.getpid(), 9))"
    assert pool.submit(partial(exec, once, {})).result(60) is None
    assert (tmp_path / "tried").exists()


def test_the_pool_goes_on_after_an_idle_worker_is_killed():
    broken = pool.running_pool()
    psutil.Process(pool.submit(os.getpid).result(60)).kill()
    deadline = time.monotonic() + 10  # A pool that still runs other jobs replaces the worker instead.
    while broken.active and time.monotonic() < deadline:
        time.sleep(0.02)
    assert pool.submit(partial(pow, 2, 5)).result(60) == 32


def test_a_superseded_result_is_dropped():
    callbacks, results = queue.Queue(), []
    latest = pool.Latest(callbacks.put, results.append, results.append)
    for number in range(5):
        latest.run(partial(int, number))
    while not results:
        callbacks.get(timeout=60)()
    assert results == [4]


def test_panel_still_has_the_internals_that_are_tuned():
    assert hasattr(pn.reactive.Syncable, "_debounce")
    assert hasattr(pn.Column, "_compute_sizing_mode")
    assert hasattr(Document(), "_template_variables")


def test_markup_escapes_text_and_attributes():
    assert (
        tag("p.a", "<i>", tag("b", "&"), title='"') == '<p class="a" title="&quot;">&lt;i&gt;<b>&amp;</b></p>'
    )


def test_several_processes_serve_under_a_prefix():
    with serving("serve", "--prefix", "course/", "--processes", "2") as (base, _):
        assert base.endswith("/course/")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert json.load(opener.open(base + "healthz")) == {"status": "ok"}
        assert b"tilescope" in opener.open(base).read()


def test_a_busy_port_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [
            sys.executable,
            "-m",
            "tilescope",
            "serve",
            "--no-browser",
            "--port",
            str(taken.getsockname()[1]),
        ]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2 and "--port" in result.stderr


def test_one_visitor_cannot_fill_the_pool():
    theirs, mine, results = queue.Queue(), queue.Queue(), []
    hogs = [pool.Latest(theirs.put, str, str, seconds=3) for _ in range(2 * pool.WORKERS)]
    for hog in hogs:
        hog.run(partial(time.sleep, 60))
    pool.Latest(mine.put, results.append, results.append).run(partial(int, 7))
    mine.get(timeout=60)()
    assert results == [7]
    assert theirs.qsize() <= 2  # No more were ever started.


def test_a_throttle_allows_a_burst_and_then_its_rate(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    throttle = Throttle(rate=2, burst=5)
    assert [throttle.allows("a") for _ in range(7)] == [True] * 5 + [False] * 2
    assert throttle.allows("b")
    clock[0] += 1
    assert [throttle.allows("a") for _ in range(3)] == [True, True, False]


def test_a_click_on_a_table_that_has_since_changed_means_the_row_that_was_seen():
    chosen = []
    table = Table(["name"], chosen.append)
    table.show([["b"], ["c"], ["c"]])
    for index, name in ((1, "b"), (0, "a"), (2, "c")):
        table.receive({"chosen": {"index": index, "cells": [name]}})
    assert chosen == [0, 2]
