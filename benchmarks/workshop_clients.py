"""Clients that do what a browser does, but for painting: one for a room, and one for a Panel page."""

import asyncio
import itertools
import json
import re
import secrets
import time
from typing import Any

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

PATIENCE = 180  # Seconds. A client that waits longer counts as dropped.


async def fetch(url: str) -> str:
    reply = await AsyncHTTPClient(max_clients=2000).fetch(
        url, connect_timeout=PATIENCE, request_timeout=PATIENCE
    )
    return reply.body.decode()


class Client:
    """Reads its socket until that closes, and hands each message to `heard`."""

    dropped = False

    async def connect(self, url: str, subprotocols: list[str] | None = None) -> None:
        request = HTTPRequest(
            url.replace("http", "ws", 1), connect_timeout=PATIENCE, request_timeout=PATIENCE
        )
        self.waiting: dict[Any, asyncio.Future[Any]] = {}
        self.socket = await websocket_connect(request, subprotocols=subprotocols)
        self.reader = asyncio.create_task(self._read())

    async def _read(self) -> None:
        while (message := await self.socket.read_message()) is not None:
            self.heard(message)
        self.dropped = True

    def expect(self, key: Any) -> asyncio.Future[Any]:
        self.waiting[key] = asyncio.get_running_loop().create_future()
        return self.waiting[key]

    def fulfil(self, key: Any, value: Any) -> None:
        if (future := self.waiting.pop(key, None)) and not future.done():
            future.set_result(value)

    def heard(self, message: str | bytes) -> None:
        raise NotImplementedError

    async def join(self) -> None:
        raise NotImplementedError

    async def edit(self, text: str, check: bool) -> None:
        raise NotImplementedError


class RoomClient(Client):
    """An attendee who follows the presenter or, given the secret, the presenter."""

    def __init__(self, base: str, room: str, secret: str = "") -> None:
        self.base, self.room = base, room
        self.identity = {"secret": secret} if secret else {"token": secrets.token_hex(16)}
        self.ids = itertools.count(1)
        self.place: dict[str, str] = {}
        self.arrivals: dict[str, float] = {}  # When the step of each steering had arrived, picture and all.
        self.following: set[asyncio.Task[None]] = set()
        self.acknowledged = 0
        self.boards: dict[str, float] = {}  # When each picture of the board had arrived, by its finding.

    async def ask(self, ask: str, **details: Any) -> Any:
        number = next(self.ids)
        answered = self.expect(number)
        self.socket.write_message(json.dumps({"id": number, "ask": ask, **details}))
        reply = await answered
        if "error" in reply or "problem" in (reply["result"] or ()):
            raise RuntimeError(reply)
        return reply["result"]

    def heard(self, message: str | bytes) -> None:
        reply = json.loads(message)
        if reply.get("news") == "stage" and self.place and "token" in self.identity:
            self.following.add(asyncio.create_task(self.follow(reply["content"]["place"])))
        self.fulfil(reply.get("id"), reply)

    async def follow(self, place: dict[str, str]) -> None:
        self.place = {"lesson": place["lesson"], "step": place["step"]}
        picture = (await self.ask("open", **self.place))["picture"]
        assert picture["figure"]
        if "board" in picture:
            self.boards.setdefault(picture["caption"][0], time.perf_counter())
        self.arrivals.setdefault(place["by"], time.perf_counter())

    async def join(self) -> None:
        await fetch(f"{self.base}join/{self.room}")
        await asyncio.gather(
            *(fetch(f"{self.base}learn/{name}") for name in ("room.js", "room.css", "logo.svg"))
        )
        await self.connect(f"{self.base}learn/socket")
        place = (await self.ask("hello", room=self.room, **self.identity))["stage"]["place"]
        if place:
            await self.follow(place)

    async def edit(self, text: str, check: bool) -> None:
        """Redraw the tile and the register table or, with `check`, have the layout marked and stored."""
        if check:
            place = {"lesson": "reading-a-ck-encoding", "step": "the-order-within-p"}
            reply = (await self.ask("answer", **place, text=text, key=secrets.token_hex(8)))["picture"]
            self.acknowledged += 1
        else:
            reply = await self.ask(
                "draw", lesson="replication-and-reduction", step="a-digit-that-goes-nowhere", text=text
            )
        assert reply["figure"]


class PanelClient(Client):
    """It loads the page, but none of Panel's scripts, which spares the peer that work."""

    def __init__(self, base: str) -> None:
        self.base = base
        self.pulling = False

    def send(self, kind: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": secrets.token_hex(4), "msgtype": kind}, {}, content):
            self.socket.write_message(json.dumps(part))

    def heard(self, message: str | bytes) -> None:
        if isinstance(message, bytes):
            return
        if '"ACK"' in message:
            self.fulfil("ack", None)
        elif '"roots"' in message:
            self.fulfil("document", json.loads(message))
        elif found := re.search(r'\["key", ?"(\w+)"\]', message):
            self.fulfil(found[1], None)

    async def join(self) -> None:
        token = re.search(r'"token":\s*"([^"]+)"', await fetch(self.base))[1]
        await self.connect(f"{self.base}ws", ["bokeh", token])
        await self.expect("ack")
        document = self.expect("document")
        self.send("PULL-DOC-REQ", {})
        self.box = _with_value(await document, "ready")
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        self.send(
            "PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": ready}]}
        )

    async def edit(self, text: str, check: bool) -> None:
        key = secrets.token_hex(6)
        echoed = self.expect(key)
        change = {"kind": "ModelChanged", "model": {"id": self.box}, "attr": "value", "new": key}
        self.send("PATCH-DOC", {"events": [change]})
        await echoed


def _with_value(tree: Any, value: str) -> str | None:
    """The id of the model whose value this is."""
    if isinstance(tree, dict) and "id" in tree and tree.get("attributes", {}).get("value") == value:
        return tree["id"]
    children = tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    return next(filter(None, (_with_value(child, value) for child in children)), None)
