"""The web server."""

from __future__ import annotations

import errno
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import panel as pn
import psutil
from panel.io.server import get_server
from panel.theme import Design
from tornado.ioloop import PeriodicCallback
from tornado.netutil import bind_sockets
from tornado.process import task_id
from tornado.web import RequestHandler

from ...layouts.core.errors import LayoutError
from . import pool
from .assets import Asset
from .gate import Gate, OwnNames, keep_needed_routes
from .lessons.hub import Hub
from .lessons.routes import routes
from .tuning import tune_process

_STOP_SECONDS = 5  # A process that takes longer to stop is killed.


class Listening(NamedTuple):
    """Where and how to serve."""

    address: str
    port: int
    processes: int
    origins: Sequence[str]
    prefix: str  # Such as "/course".
    allow_remote_probes: bool
    allow_remote_compiling: bool


class _Health(RequestHandler):
    def get(self) -> None:
        self.write({"status": "ok"})


@contextmanager
def _binding(listening: Listening) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "; choose another with --port" if error.errno == errno.EADDRINUSE else ""
        raise LayoutError(
            f"cannot listen on {listening.address}:{listening.port}: {error.strerror}{hint}"
        ) from None


def check_port(listening: Listening) -> None:
    """Raise if `serve` could not listen, for a caller that must know before it changes any file."""
    with _binding(listening):
        for bound in bind_sockets(listening.port, listening.address):
            bound.close()


@contextmanager
def _until_stopped(forks: bool) -> Iterator[None]:
    """Ctrl+C, SIGTERM and a closed terminal all end the block, and the processes that it forked."""
    parent = os.getpid()
    stops = signal.SIGINT, signal.SIGTERM
    for stop in stops:  # Once a process is serving, Panel and Bokeh take these over.
        signal.signal(stop, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # Not under nohup.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with suppress(KeyboardInterrupt):
        yield
    for stop in stops:  # A second signal must not cut short what the caller has to save.
        signal.signal(stop, signal.SIG_IGN)
    if forks and os.getpid() == parent:
        children = psutil.Process().children()
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    end(child)
            _, children = psutil.wait_procs(children, _STOP_SECONDS)


def serve(
    listening: Listening,
    page: Callable[[], Any],
    preload: Sequence[str],
    hub: Hub,
    ready: Callable[[str], None],
    started: Callable[[str], None],
) -> None:
    """Serve until stopped. Each process returns from here, and the first only after those that it forked.

    `page` builds a visitor's page, and the workers import the modules in `preload` before the first job.
    Every serving process calls `started` with the page's address, and then one of them calls `ready`.
    """
    address, port, processes, origins, prefix, *_ = listening
    pn.config.design = Design  # It is bare. Panel's default has stylesheets for widgets that we do not use.
    pn.config.respect_explicit_sizing = True
    pn.config.browser_info = False
    logging.getLogger("bokeh").setLevel(logging.WARNING)
    tune_process()
    keep_needed_routes()
    parent = os.getpid()
    with _until_stopped(forks=processes > 1):
        with _binding(listening):
            server = get_server(
                page,
                address=address,
                port=port,
                prefix=prefix,
                title="tilescope",
                location=False,  # The header keeps the history.
                num_procs=processes,
                extra_patterns=[("/healthz", _Health), (r"/frame/\w+/([\w.-]+)", Asset), *routes(hub)],
                compress_response=True,
                websocket_compression_level=1,
                unused_session_lifetime_milliseconds=60_000,  # Time for a slow browser to connect.
            )
        server._http.request_callback = Gate(server._tornado, OwnNames(address, origins))
        server.start()
        pool.running_pool(preload=preload)
        if os.getpid() != parent:  # It would otherwise outlive a parent that was killed, and keep the port.
            PeriodicCallback(lambda: None if os.getppid() == parent else server.io_loop.stop(), 200).start()
        host = "localhost" if address in ("0.0.0.0", "::") else f"[{address}]" if ":" in address else address
        url = f"http://{host}:{server.port}{prefix}/"
        started(url)
        if not task_id():
            ready(url)
        server.run_until_shutdown()
