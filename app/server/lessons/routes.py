"""The addresses that lessons need beside Panel's: the player's websocket, a room's page, and handouts."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from tornado.ioloop import IOLoop
from tornado.web import RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from ....layouts.core.errors import LayoutError, LimitError
from ...figures.assets import STATIC, page_style, script
from ..pool import internal_error
from ..throttle import Throttle
from .hub import Hub
from .messages import LONGEST_TEXT
from .visit import Visit

_PER_SECOND, _BURST = 20, 100  # Messages from one browser.
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self' ws: wss:; "
    "font-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'"
)


def _no_constants(word: str) -> None:
    raise ValueError(f"browsers cannot read {word} back")


class _Socket(WebSocketHandler):
    """Takes {id, ask, ...}, and gives {id, result} or {id, error}, in order. News is {news, content}."""

    max_message_size = 8 * LONGEST_TEXT
    ping_interval = 25  # Under the minute after which proxies drop a quiet connection.

    def initialize(self, hub: Hub) -> None:
        self._visit = Visit(hub, self._push)
        self._requests = Throttle(_PER_SECOND, _BURST)

    def check_origin(self, origin: str) -> bool:
        return True  # The server's gate has checked it.

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)

    async def _send(self, message: dict[str, Any]) -> None:
        with suppress(WebSocketClosedError):  # The browser asks again when it is back.
            await self.write_message(json.dumps(message))

    def _push(self, news: str, content: Any) -> None:
        IOLoop.current().add_callback(self._send, {"news": news, "content": content})

    async def _outcome(self, asked: dict[str, Any]) -> dict[str, Any]:
        try:
            if not self._requests.allows():
                raise LimitError(f"the limit is {_PER_SECOND} requests a second; wait a moment")
            return {"result": await self._visit.reply_to(asked)}
        except LayoutError as error:
            return {"error": str(error)}
        except sqlite3.Error as error:
            return {"error": f"the server could not use its rooms file: {error}"}
        except Exception as error:  # Closing the socket would only make the browser ask the same again.
            return {"error": str(internal_error(error))}

    async def on_message(self, message: str | bytes) -> None:
        try:
            asked = json.loads(message, parse_constant=_no_constants)
            reply = {"id": int(asked["id"])}
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            self.close(1007, "a message is a JSON object with an id")
            return
        # No more is read until this is sent, so a browser that does not listen cannot fill the memory.
        await self._send(reply | await self._outcome(asked))
        if self.ws_connection is None:  # It closed while it was joining.
            self._visit.end()

    def on_close(self) -> None:
        self._visit.end()


class _Asset(RequestHandler):
    def initialize(self, kind: str, content: Callable[[], str]) -> None:
        self._kind, self._content = kind, content

    def get(self) -> None:
        self.set_header("Content-Type", f"{self._kind}; charset=utf-8")
        self.set_header("Cache-Control", "no-cache")
        self.set_header("Content-Security-Policy", _POLICY)
        self.write(self._content())


class _Printed(RequestHandler):
    def initialize(self, hub: Hub) -> None:
        self._hub = hub

    async def get(self, name: str, form: str) -> None:
        try:
            page = await self._hub.printed(self._hub.course.lesson(name), form)
        except LayoutError as error:
            self.set_status(503 if isinstance(error, LimitError) else 404)
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            page = str(error)
        self.write(page)


def routes(hub: Hub) -> list[tuple[str, type[RequestHandler], dict[str, Any]]]:
    """Every address in these pages is relative, so any prefix works."""
    assets = {
        r"/(?:join|present)/\w+": ("text/html", partial((STATIC / "html" / "room.html").read_text, "utf-8")),
        r"/learn/room\.js": ("text/javascript", partial(script, "learn/main")),
        r"/learn/room\.css": ("text/css", partial(page_style, "views", "figure", "learn", "room")),
        r"/learn/logo\.svg": ("image/svg+xml", partial((STATIC / "logo.svg").read_text, "utf-8")),
    }
    return [
        ("/learn/socket", _Socket, {"hub": hub}),
        (r"/learn/([^/]+)-(handout|worksheet)\.html", _Printed, {"hub": hub}),
        *((pattern, _Asset, {"kind": kind, "content": read}) for pattern, (kind, read) in assets.items()),
    ]
