"""The web server."""

from __future__ import annotations

import errno
import logging
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import panel as pn
from panel.io.server import get_server
from tornado.ioloop import PeriodicCallback
from tornado.process import task_id
from tornado.web import RequestHandler

from ...layouts.core.errors import LayoutError
from . import pool
from .directory import pages
from .explore import jobs
from .page import Settings
from .shell import build
from .tuning import tune_process


class Listening(NamedTuple):
    """Where and how to serve."""

    address: str
    port: int
    processes: int
    origins: Sequence[str]
    settings: Settings


class _Health(RequestHandler):
    def get(self) -> None:
        self.write({"status": "ok"})


def _leave_with(parent: int) -> None:
    """A forked server would otherwise outlive a parent that was killed, and keep the port."""
    if os.getppid() != parent:
        os._exit(0)


def serve(listening: Listening, ready: Callable[[str], None], routes: Sequence[Any] | None = None) -> None:
    """Serve until interrupted. `ready` gets the page's address once. `routes` replace those of Learn."""
    address, port, processes, origins, settings = listening
    pn.extension("codeeditor")  # For Ace itself, which our editor drives.
    pn.config.respect_explicit_sizing = True
    logging.getLogger("bokeh").setLevel(logging.WARNING)
    if routes is None:
        routes = [route for page in pages().values() for route in page.routes(origins)]
    pages()  # Imported before any fork, and before the first visitor.
    tune_process()
    parent = os.getpid()
    try:
        server = get_server(
            lambda: build(settings),
            address=address,
            port=port,
            prefix=settings.prefix,
            title="tilescope",
            location=False,  # The header keeps the history.
            num_procs=processes,
            websocket_origin=[f"localhost:{port}", f"127.0.0.1:{port}", *origins] if origins else None,
            extra_patterns=[("/healthz", _Health), *routes],
            compress_response=True,
            unused_session_lifetime_milliseconds=60_000,  # Time for a slow browser to connect.
        )
    except OSError as error:
        hint = "; choose another with --port" if error.errno == errno.EADDRINUSE else ""
        raise LayoutError(f"cannot listen on {address}:{port}: {error.strerror}{hint}") from None
    server.start()
    pool.warm_up(jobs.__name__)
    if os.getpid() != parent:
        PeriodicCallback(partial(_leave_with, parent), 200).start()
    if not task_id():
        host = "localhost" if address in ("0.0.0.0", "::") else f"[{address}]" if ":" in address else address
        ready(f"http://{host}:{server.port}{settings.prefix}/")
    server.run_until_shutdown()
