"""A room's live board: any page's view, the views that attendees offer, and questions made from a view.

To the player the board is one more lesson. Its step `view` is the picture, and each question is an exercise.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...layouts.core.errors import LayoutError, LimitError
from .lesson import Step
from .questions import question
from .rooms import Rooms

LESSON, VIEW = "live_board", "view"  # No lesson's name has an underscore.
_ON_SHOW = 0  # In place of an attendee.
_LONGEST_VIEW = 4000
_GONE = "that view has been withdrawn or replaced"


class Sent(NamedTuple):
    """A view as it comes from a page."""

    title: str
    layout: str  # Its one layout, evaluated; empty if it has none or several.
    picture: str  # JSON: {figure, caption, link, texts}.


def checked_view(view: object) -> object:
    """A pin and a zoom, which the server only passes on."""
    try:
        text = json.dumps(view, allow_nan=False)
    except (TypeError, ValueError):
        raise LayoutError("a pin and a zoom are plain numbers") from None
    if len(text) > _LONGEST_VIEW:
        raise LimitError(f"the view is longer than the limit of {_LONGEST_VIEW:,} characters")
    return view


def shows_view(place: Mapping[str, Any]) -> bool:
    return (place.get("lesson"), place.get("step")) == (LESSON, VIEW)


class Board:
    def __init__(self, rooms: Rooms, code: str) -> None:
        self._rooms, self._code = rooms, code

    def _put(self, attendee: int, sender: str, sent: Sent) -> None:
        self._rooms.run(
            "INSERT OR REPLACE INTO boards (room, attendee, sender, title, layout, picture)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            *(self._code, attendee, sender, *sent),
        )

    def go(self, step: str, view: object = None, by: str = "") -> None:
        """Bring the room to the board. Its place keeps the step of a lesson to go back to."""
        now = self._rooms.stage(self._code).place
        lesson = {name: now[name] for name in ("lesson", "step", "number") if name in now}
        back = now.get("back", {}) if now.get("lesson") == LESSON else lesson
        self._rooms.steer(self._code, {"lesson": LESSON, "step": step, "back": back, "view": view, "by": by})

    def send(self, sender: str, sent: Sent, view: object) -> None:
        with self._rooms.transaction():
            self._put(_ON_SHOW, sender, sent)
            self.go(VIEW, view)

    def follows(self, sender: str) -> bool:
        """Whether the room is looking at this tab's view."""
        query = "SELECT 1 FROM boards WHERE room = ? AND NOT attendee AND sender = ?"
        return shows_view(self._rooms.stage(self._code).place) and bool(
            self._rooms.one(query, self._code, sender)
        )

    def edit(self, sender: str, sent: Sent | None, view: object) -> None:
        """An edit never pulls back a room that has moved on."""
        with self._rooms.transaction():
            if self.follows(sender):
                if sent:
                    self._put(_ON_SHOW, sender, sent)
                self.go(VIEW, view)

    def offer(self, attendee: int, sent: Sent) -> None:
        """It takes the place of that attendee's last offer."""
        self._put(attendee, "", sent)

    def offers(self) -> list[dict[str, Any]]:
        query = "SELECT id, attendee, title FROM boards WHERE room = ? AND attendee ORDER BY id"
        rows, names = self._rooms.run(query, self._code).fetchall(), self._rooms.names(self._code)
        return [{"id": number, "name": names[attendee], "title": title} for number, attendee, title in rows]

    def dismiss(self, offer: int) -> None:
        self._rooms.run("DELETE FROM boards WHERE room = ? AND id = ? AND attendee", self._code, offer)

    def show(self, offer: int) -> None:
        """Show an offer. It goes by its id, so that the room sees the one that the presenter looked at."""
        with self._rooms.transaction():
            self._put(_ON_SHOW, "", self.sent(offer))
            self.dismiss(offer)
            self.go(VIEW)

    def sent(self, number: int) -> Sent:
        query = "SELECT title, layout, picture FROM boards WHERE room = ? AND id = ?"
        if (row := self._rooms.one(query, self._code, number)) is None:
            raise LayoutError(_GONE)
        return Sent(*row)

    def on_show(self) -> tuple[int, Sent]:
        """The view on show, after its id."""
        query = "SELECT id, title, layout, picture FROM boards WHERE room = ? AND NOT attendee"
        if (row := self._rooms.one(query, self._code)) is None:
            raise LayoutError("nothing is on the board; send a view from any page of the app")
        return row[0], Sent(*row[1:])

    def ask(self, layout: str, subject: Mapping[str, Any]) -> None:
        """Bring the room to a new question."""
        with self._rooms.transaction():
            number = 1 + self._rooms.one("SELECT count(*) FROM questions WHERE room = ?", self._code)[0]
            step = f"{number:02}-{question(layout, subject).id}"
            self._rooms.run(
                "INSERT INTO questions VALUES (?, ?, ?, ?)", self._code, step, layout, json.dumps(subject)
            )
            self.go(step)

    def question(self, step: str) -> Step:
        row = self._rooms.one(
            "SELECT layout, subject FROM questions WHERE room = ? AND step = ?", self._code, step
        )
        if row is None:
            raise LayoutError("the board has no such question")
        return question(row[0], json.loads(row[1]), step)
