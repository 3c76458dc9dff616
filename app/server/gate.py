"""What every request must pass before it is routed, and which visitors count as being on this machine.

A web page elsewhere can point a name of its own at this server, and the browser would then let it read the
replies. So only the server's own names are answered. An IP address cannot be pointed anywhere.
"""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

import panel as pn
from bokeh.server.urls import per_app_patterns
from bokeh.util.token import get_session_id
from panel.io.server import DocHandler, WSHandler
from tornado.httputil import HTTPMessageDelegate, HTTPServerRequest, split_host_and_port
from tornado.routing import Router
from tornado.web import Application, RequestHandler

_FORWARDED = ("Forwarded", "X-Forwarded-For", "X-Real-Ip", "X-Forwarded-Host", "Via")
_SESSION_CHOICES = {"bokeh-session-id", "bokeh-token"}
_full_name = cache(socket.getfqdn)  # It may ask DNS, so it waits until it is needed.


def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """None for a name. An address may be in brackets, as in a URL."""
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = ip_address(host)
    return address.is_loopback if address else host == "localhost"


class OwnNames:
    """`address` is where the server listens, and `origins` are its public names, each as HOST[:PORT]."""

    def __init__(self, address: str, origins: Sequence[str]) -> None:
        self._address = address.lower()
        self._origins = [origin.lower() for origin in origins]

    def has_host(self, name: str) -> bool:
        """Ports do not count, since tunnels and containers change them."""
        public = (split_host_and_port(origin)[0] for origin in self._origins)
        if is_loopback(name) or any(_matches(name, pattern) for pattern in public):
            return True
        if is_loopback(self._address):
            return False
        if ip_address(name):  # A container cannot know the address that it is published at.
            return True
        own = socket.gethostname().lower()
        short = own.partition(".")[0]
        if name in (self._address, own, short, f"{short}.local"):
            return True
        return name.startswith(f"{short}.") and name == _full_name().lower()

    def has_page(self, origin: str, host: str) -> bool:
        """Whether a page from `origin` may open a websocket to `host`. Here ports do count."""
        scheme, _, place = origin.lower().partition("://")
        spellings = (place, f"{place}:{443 if scheme == 'https' else 80}")
        listed = any(_matches(spelling, pattern) for spelling in spellings for pattern in self._origins)
        return listed or place == host.lower()

    def is_local(self, request: HTTPServerRequest) -> bool:
        """A proxy on this machine connects by loopback too, and need not say that it is one."""
        if self._origins or any(name in request.headers for name in _FORWARDED):
            return False
        return is_loopback(request.remote_ip or "") and is_loopback(request.host_name)


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or ("*" in pattern and fnmatchcase(name, pattern))


def session_request() -> Any:
    """The request that opened the current Panel session."""
    return pn.state.curdoc.session_context.request  # type: ignore[union-attr]


def is_local(request: Any) -> bool:
    """Whether the gate found the connection local. A session's headers come from a token, and may lie."""
    return bool(request.from_this_machine)


class _Refusal(RequestHandler):
    def initialize(self, why: str) -> None:
        self._why = why

    def prepare(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(self._why)


class Gate(Router):
    def __init__(self, application: Application, names: OwnNames) -> None:
        self._application, self._names = application, names

    def _objection(self, request: HTTPServerRequest) -> str | None:
        origin = request.headers.get("Origin")
        if not self._names.has_host(request.host_name):
            return f"This server is not called {request.host_name}. If it should be, start it with --origin."
        if "Upgrade" in request.headers and origin and not self._names.has_page(origin, request.host):
            return "Only this server's own pages may connect. Name a proxy with --origin."
        if _SESSION_CHOICES & {*request.query_arguments, *map(str.lower, request.headers)}:
            # Whoever made such a link could watch the session of whoever opened it.
            return "A link cannot choose its session."
        return None

    def find_handler(self, request: HTTPServerRequest, **kwargs: Any) -> HTTPMessageDelegate:
        if why := self._objection(request):
            return self._application.get_handler_delegate(request, _Refusal, {"why": why})
        vars(request)["from_this_machine"] = self._names.is_local(request)
        return self._application.find_handler(request, **kwargs)


class _SessionSocket(WSHandler):
    def check_origin(self, origin: str) -> bool:
        return True  # The gate has checked it.

    async def _async_open(self, token: str) -> None:
        """Only a local connection may join a session that a local visitor opened."""
        wanted = get_session_id(token)
        sessions: Any = self.application_context.sessions
        opened_by = (one.document.session_context.request for one in sessions if one.id == wanted)
        if any(map(is_local, opened_by)) and not is_local(self.request):
            self.close(1008, "This session belongs to another visitor")
        else:
            await super()._async_open(token)


def keep_needed_routes() -> None:
    """Of Bokeh's routes, the page and its websocket. /autoload.js would hand a session to any site."""
    per_app_patterns[:] = [(r"/ws", _SessionSocket), (r"/?", DocHandler)]
