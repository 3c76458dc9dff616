"""The web server."""

from __future__ import annotations

import errno
import logging
from collections.abc import Callable

import panel as pn
from panel.io.server import get_server
from tornado.process import task_id
from tornado.web import RequestHandler

from ...layouts.core.errors import LayoutError
from . import pool
from .explore import jobs
from .shell import build
from .tuning import tune_process


class _Health(RequestHandler):
    def get(self) -> None:
        self.write({"status": "ok"})


def serve(address: str, port: int, processes: int, origins: list[str], ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `ready` gets the page's address once."""
    pn.extension("codeeditor")  # For Ace itself, which our editor drives.
    pn.config.respect_explicit_sizing = True
    logging.getLogger("bokeh").setLevel(logging.WARNING)
    tune_process()
    try:
        server = get_server(
            build,
            address=address,
            port=port,
            title="tilescope",
            location=False,  # The Address component keeps the history.
            num_procs=processes,
            websocket_origin=[f"localhost:{port}", *origins] if origins else None,
            extra_patterns=[("/healthz", _Health)],
            compress_response=True,
        )
    except OSError as error:
        hint = "; choose another with --port" if error.errno == errno.EADDRINUSE else ""
        raise LayoutError(f"cannot listen on {address}:{port}: {error.strerror}{hint}") from None
    server.start()
    pool.warm_up(jobs.__name__)
    if not task_id():
        host = "localhost" if address in ("0.0.0.0", "::") else f"[{address}]" if ":" in address else address
        ready(f"http://{host}:{server.port}/")
    server.run_until_shutdown()
