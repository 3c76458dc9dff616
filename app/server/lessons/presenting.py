"""What only a room's presenter may ask."""

from __future__ import annotations

import hmac
import json
from typing import Any

from ....layouts.core.errors import LayoutError
from ...workshop import board, questions, results
from ...workshop.invitation import qr_image
from ...workshop.rooms import Room
from .hub import Hub
from .messages import Asks, Message, edited_text, number_in, text_in


def is_secret(room: Room, given: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), room.secret.encode())


class Presenting:
    def __init__(self, hub: Hub, code: str) -> None:
        self._hub, self._code = hub, code

    @property
    def asks(self) -> Asks:
        return {
            "steer": self._steer,
            "reveal": self._reveal,
            "results": self._results,
            "qr": self._qr,
            "question": self._question,
            "preview": self._preview,
            "show": self._show,
            "dismiss": self._dismiss,
            "rooms": self._rooms,
            "name": self._name,
            "reopen": self._reopen,
        }

    @property
    def _board(self) -> board.Board:
        return board.Board(self._hub.rooms, self._code)

    async def _steer(self, message: Message) -> None:
        """With no lesson, the room is shown the contents. `by` tells a presenter's windows apart."""
        hub, by, view = self._hub, text_in(message, "by"), board.checked_view(message.get("view"))
        lesson, name = text_in(message, "lesson"), text_in(message, "step")
        if board.shows_view(message):
            hub.board_picture(self._code)
            return await hub.write(self._board.go, board.VIEW, view, by)
        if lesson == board.LESSON:
            return await hub.write(self._board.go, self._board.question(name).id, None, by)
        place: dict[str, Any] = {"by": by}
        if lesson:
            step = hub.step(self._code, lesson, name)
            place |= {"lesson": lesson, "step": name, "number": hub.course.lesson(lesson).steps.index(step)}
            if step.exercise is None:  # Else the presenter's text and pin would be the answer.
                place |= {"text": edited_text(message), "view": view}
        await hub.write(hub.rooms.steer, self._code, place)

    async def _reveal(self, message: Message) -> None:
        lesson = text_in(message, "lesson")
        step = self._hub.step(self._code, lesson, text_in(message, "step"))
        if lesson != board.LESSON:
            self._require_open()
        await self._hub.write(self._hub.rooms.reveal, self._code, lesson, step.id, bool(message.get("shown")))

    async def _qr(self, message: Message) -> str:
        return qr_image(text_in(message, "link", 500))

    async def _question(self, message: Message) -> None:
        layout = self._board.on_show()[1].layout
        subject = await self._hub.compute(questions.subject_of, layout, text_in(message, "about"))
        await self._hub.write(self._board.ask, layout, subject)

    async def _preview(self, message: Message) -> Any:
        return json.loads(self._board.sent(number_in(message, "offer")).picture)

    async def _show(self, message: Message) -> None:
        await self._hub.write(self._board.show, number_in(message, "offer"))

    async def _dismiss(self, message: Message) -> None:
        await self._hub.write(self._board.dismiss, number_in(message, "offer"))

    def _require_open(self) -> None:
        if self._code != self._hub.room:
            raise LayoutError(f"another room is open on this server; `--room {self._code}` reopens this one")

    def _room_in(self, message: Message) -> Room:
        """By default the presenter's own. The other rooms are only for the presenter of the open one."""
        room = self._hub.rooms.find(text_in(message, "code") or self._code)
        if room.code != self._code:
            self._require_open()
        return room

    async def _results(self, message: Message) -> str:
        hub = self._hub
        return await hub.on_disk(results.to_csv, hub.rooms, self._room_in(message).code, hub.course)

    async def _rooms(self, message: Message) -> list[dict[str, Any]]:
        listed, is_open = await self._hub.on_disk(self._hub.rooms.listed), self._code == self._hub.room
        return [room._asdict() for room in listed if is_open or room.code == self._code]

    async def _name(self, message: Message) -> None:
        await self._hub.on_disk(self._hub.rooms.name, self._room_in(message).code, text_in(message, "name"))

    async def _reopen(self, message: Message) -> dict[str, str]:
        """With no code, a new room."""
        self._require_open()
        room = (
            self._room_in(message) if message.get("code") else await self._hub.on_disk(self._hub.rooms.create)
        )
        await self._hub.reopen(room.code)
        return room._asdict()
