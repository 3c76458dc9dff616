"""In a workshop, the header's button that sends a page's view to the room, or offers it to the presenter."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, NamedTuple

import param
from tornado.ioloop import IOLoop

from ...layouts.core.errors import LayoutError
from ..figures.assets import stylesheet
from ..server.lessons.hub import Hub
from ..server.lessons.presenting import is_secret
from ..server.lessons.sending import PageView, to_send
from ..server.pool import Latest
from ..workshop.board import Board, Sent, checked_view
from .components import Component, rendered_by
from .export_dialog import state_job
from .host import Host
from .page import Page

_DRAWN_FROM = ("state", "answer", "picture", "detail", "details")  # A store's attributes.
_WATCH_SECONDS = 1  # How soon a tab learns that the room has moved on.


class RoomBox(Component):
    """Sends {ask: list, send, resume, move or stop; secret or token, sender, view, source, shown}."""

    room = param.String()
    _esm = rendered_by("learn/sender")
    _stylesheets: ClassVar = [stylesheet("sender")]


class _Sending(NamedTuple):
    page: Page
    board: Board
    attendee: int | None  # None for the presenter.
    sender: str
    view: str  # An export's title; empty for whichever is on the screen.
    with_source: bool


class RoomButton:
    """`current` gives the open page. The room follows only the page that was sent, and no other."""

    def __init__(self, host: Host, hub: Hub, current: Callable[[], Page | None]) -> None:
        self._host, self._hub, self._current = host, hub, current
        self.box = RoomBox(self._heard, room=hub.room, margin=0, align="center")
        self._runner: Latest[Sent]
        self._sending: _Sending | None = None
        self._has_arrived = False  # The room has been brought to this view, so what follows are edits.
        self._is_live = False  # That is on disk, too.
        self._is_due = self._is_watching = False
        self._last: Sent | None = None
        self._shown: object = None  # The pin and the zoom.
        self._watched: set[Page] = set()

    def _attendee(self, message: dict[str, Any]) -> int | None:
        room = self._hub.rooms.find(self.box.room)
        if is_secret(room, str(message.get("secret"))):
            return None
        token = str(message.get("token")).encode(errors="replace").decode()
        if attendee := self._hub.rooms.attendee(room.code, token):
            return attendee.id
        raise LayoutError("open the room's link in this browser first")

    def _heard(self, message: dict[str, Any]) -> None:
        page = self._current()
        match message:
            case {"ask": "list"}:
                self.box.reply(views=list(page.exports()) if page else [])
            case {"ask": "send" | "resume" as ask, "sender": str(sender), "view": str(view)} if page:
                if self.box.room != self._hub.room:
                    raise LayoutError("another room has been opened; reload this page")
                board, with_source = Board(self._hub.rooms, self.box.room), message.get("source") is True
                attendee, self._shown = self._attendee(message), checked_view(message.get("shown"))
                if ask == "send" and not page.exports():
                    raise LayoutError("this page has no picture to send just now")
                if ask == "resume" and (attendee or not board.follows(sender[:64])):
                    return self._stop()
                self._start(_Sending(page, board, attendee, sender[:64], view, with_source), ask == "resume")
            case {"ask": "move", "shown": shown} if self._sending and self._has_arrived:
                self._shown = checked_view(shown)
                self._write(self._sending, None)
            case {"ask": "stop"}:
                self._stop()

    def _start(self, sending: _Sending, has_arrived: bool) -> None:
        # A picture that is still being drawn for an earlier order may have the source in it.
        self._runner = Latest(self._host.schedule, partial(self._drawn, sending), self._failed)
        self._sending, self._has_arrived, self._is_live, self._last = sending, has_arrived, False, None
        if sending.page not in self._watched:
            self._watched.add(sending.page)
            sending.page.store.watch(_DRAWN_FROM, self._changed)
        self._draw()

    def _changed(self) -> None:
        if self._sending and self._sending.attendee is None and not self._is_due:
            self._is_due = True
            self._host.schedule(self._draw)

    def _draw(self) -> None:
        """While the input has a mistake, the room keeps the last good picture."""
        self._is_due = False
        if (sending := self._sending) is None:
            return
        page = sending.page
        if page is not self._current():
            self._stop()
        elif not page.store.pending and (builders := page.exports()):
            title = sending.view if sending.view in builders else page.on_screen()
            state = state_job(page, title, sending.with_source)
            view = PageView(page.title, builders[title], state, page.layout_on_screen(), sending.with_source)
            self._runner.run(partial(to_send, view))

    def _drawn(self, sending: _Sending, sent: Sent) -> None:
        if sending is self._sending and sent != self._last:
            self._last = sent
            self._write(sending, sent)

    def _write(self, sending: _Sending, sent: Sent | None) -> None:
        action: Callable[[], object]
        if sent and sending.attendee is not None:
            action = partial(sending.board.offer, sending.attendee, sent)
        elif sent and not self._has_arrived:
            action, self._has_arrived = partial(sending.board.send, sending.sender, sent, self._shown), True
        else:
            action = partial(sending.board.edit, sending.sender, sent, self._shown)

        async def write() -> None:
            try:
                await self._hub.write(action)
            except sqlite3.Error as error:
                problem = LayoutError(f"the server could not use its rooms file: {error}")
                self._host.schedule(partial(self._failed, problem))
            else:
                if sent:
                    self._host.schedule(partial(self._written, sending))

        IOLoop.current().add_callback(write)

    def _written(self, sending: _Sending) -> None:
        if sending is not self._sending:
            return
        if sending.attendee is not None:
            self._sending = None
            self.box.reply(state="offered")
        elif not self._is_live:
            self._is_live = True
            self.box.reply(state="live")
            if not self._is_watching:
                self._watch()

    def _watch(self) -> None:
        sending = self._sending
        self._is_watching = bool(sending)
        if sending:
            self._host.schedule(self._watch, _WATCH_SECONDS)
            if self._is_live and (
                sending.page is not self._current() or not sending.board.follows(sending.sender)
            ):
                self._stop()

    def _stop(self) -> None:
        self._sending = None
        self.box.reply(state="idle")

    def _failed(self, error: LayoutError) -> None:
        self._host.complain(error)
        if not self._has_arrived:
            self._stop()
