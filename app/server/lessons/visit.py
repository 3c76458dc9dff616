"""What one browser may ask, and the answers. Its first message, `hello`, settles its role."""

from __future__ import annotations

import hmac
import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from ....layouts.core.errors import LayoutError, LimitError
from ....layouts.core.wording import quoted
from ...workshop import results
from ...workshop.invitation import qr_image
from ...workshop.lesson import Lesson, Step
from ...workshop.rooms import Attempt, Attendee
from . import jobs
from .hub import Hub

LONGEST_TEXT = 20_000
_LONGEST_WORD = 200
_LONGEST_VIEW = 4000

Message = Mapping[str, Any]


def _text(message: Message, key: str, longest: int = _LONGEST_WORD) -> str:
    value = message.get(key, "")
    if not isinstance(value, str):
        raise LayoutError(f"'{key}' must be text")
    if len(value) > longest:
        raise LimitError(f"the {key} is longer than the limit of {longest:,} characters")
    return value.encode(errors="replace").decode()  # JSON can carry half a surrogate pair; SQLite cannot.


def _edited(message: Message) -> str | None:
    return None if message.get("text") is None else _text(message, "text", LONGEST_TEXT)


class Visit:
    """A learner on their own, an attendee, or a presenter."""

    def __init__(self, hub: Hub, push: Callable[[str, Any], None]) -> None:
        self._hub = hub
        self.push = push
        self._room = ""
        self._attendee: Attendee | None = None
        self.presents = False
        self._allowed: dict[str, Callable[[Message], Awaitable[Any]]] = {"hello": self._hello}

    def end(self) -> None:
        self._hub.leave(self._room, self)

    async def reply_to(self, message: Message) -> Any:
        ask = _text(message, "ask")
        if ask in self._allowed:
            return await self._allowed[ask](message)
        if ask in self._presenting:
            raise LayoutError("only the presenter's link can do that")
        raise LayoutError(f"{quoted(ask)} cannot be asked now; reload the page")

    @property
    def _presenting(self) -> dict[str, Callable[[Message], Awaitable[Any]]]:
        return {"steer": self._steer, "reveal": self._reveal, "results": self._results, "qr": self._qr}

    async def _hello(self, message: Message) -> dict[str, Any]:
        hub, welcome = self._hub, dict(self._hub.outline)
        allowed: dict[str, Callable[[Message], Awaitable[Any]]] = {
            "ping": self._ping,
            "open": self._open,
            "draw": self._draw,
            "answer": self._answer,
            "review": self._review,
            "solution": self._solution,
        }
        if "room" in message:
            room = hub.rooms.find(_text(message, "room"))
            if "secret" in message:
                if not hmac.compare_digest(_text(message, "secret").encode(), room.secret.encode()):
                    raise LayoutError(
                        "this is not the presenter's link; copy the whole of it from the terminal"
                    )
                self.presents = True
                allowed |= self._presenting
                welcome["base"] = hub.join_base
            else:
                if len(token := _text(message, "token")) < 16:
                    raise LayoutError("an attendee needs a random token of 16 characters or more")
                self._attendee = await hub.on_disk(hub.rooms.join, room.code, token)
                welcome |= {"name": self._attendee.name, "solved": hub.rooms.solved(self._attendee.id)}
                allowed["rename"] = self._rename
            self._room = room.code
            hub.enter(room.code, self)
            welcome["stage"] = hub.rooms.stage(room.code)._asdict()
        self._allowed = allowed
        return welcome

    def _step(self, message: Message) -> tuple[Lesson, Step]:
        lesson = self._hub.course.lesson(_text(message, "lesson"))
        return lesson, lesson.step(_text(message, "step"))

    async def _ping(self, message: Message) -> None:
        pass

    async def _open(self, message: Message) -> dict[str, Any]:
        return jobs.describe(self._step(message)[1]) | {"picture": await self._draw(message)}

    async def _draw(self, message: Message) -> dict[str, Any]:
        step, text = self._step(message)[1], _edited(message)
        return await (self._hub.picture(step) if text is None else self._hub.compute(jobs.draw, step, text))

    async def _review(self, message: Message) -> dict[str, Any]:
        """The verdict on an answer, which is not recorded."""
        verdict, _ = await self._hub.compute(jobs.judge, self._step(message)[1], _edited(message) or "")
        return verdict

    async def _answer(self, message: Message) -> dict[str, Any]:
        """The reply is the acknowledgement, so the answer is on disk first."""
        (lesson, step), text = self._step(message), _edited(message) or ""
        verdict, meaning = await self._hub.compute(jobs.judge, step, text)
        if self._attendee and "problem" not in verdict:
            if not (key := _text(message, "key")):
                raise LayoutError("an answer needs a key of its own")
            answer = Attempt(key, lesson.id, step.id, text, meaning, verdict["right"])
            await self._hub.on_disk(self._hub.rooms.record, self._room, self._attendee.id, answer)
        return verdict

    async def _solution(self, message: Message) -> dict[str, Any]:
        lesson, step = self._step(message)
        room = self._room or self._hub.room  # Solutions stay hidden on the Learn page too.
        is_public = not room or self.presents
        if not is_public and f"{lesson.id}/{step.id}" not in self._hub.rooms.stage(room).revealed:
            raise LayoutError("the presenter has not revealed this solution")
        text = step.exercise.solution if step.exercise else ""
        return await self._review({**message, "text": text}) | {"text": text}

    async def _rename(self, message: Message) -> None:
        assert self._attendee
        name = " ".join(_text(message, "name", 80).split())
        await self._hub.on_disk(self._hub.rooms.rename, self._attendee.id, name)

    async def _steer(self, message: Message) -> None:
        """With no lesson, the room is shown the contents. `by` tells a presenter's windows apart."""
        place: dict[str, Any] = {"by": _text(message, "by")}
        if message.get("lesson"):
            lesson, step = self._step(message)
            place |= {"lesson": lesson.id, "step": step.id}
            if len(json.dumps(message.get("view"))) > _LONGEST_VIEW:
                raise LimitError(f"the view is longer than the limit of {_LONGEST_VIEW:,} characters")
            if step.exercise is None:  # Else the presenter's text and pin would be the answer.
                place |= {"text": _edited(message), "view": message.get("view")}
        await self._hub.on_disk(self._hub.rooms.steer, self._room, place)
        self._hub.spread_news()

    async def _reveal(self, message: Message) -> None:
        lesson, step = self._step(message)
        await self._hub.on_disk(
            self._hub.rooms.reveal, self._room, lesson.id, step.id, bool(message.get("shown"))
        )
        self._hub.spread_news()

    async def _results(self, message: Message) -> str:
        return await self._hub.on_disk(results.to_csv, self._hub.rooms, self._room, self._hub.course)

    async def _qr(self, message: Message) -> str:
        return qr_image(_text(message, "link", 500))
