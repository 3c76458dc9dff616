"""What one browser may ask, and the answers. Its first message, `hello`, settles its role."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....layouts.core.errors import LayoutError
from ....layouts.core.wording import quoted
from ...workshop import board, results
from ...workshop.lesson import Step
from ...workshop.rooms import LONGEST_NAME, Attempt, Attendee
from . import jobs
from .hub import Hub
from .messages import Asks, Message, edited_text, text_in
from .presenting import Presenting, is_secret


class Visit:
    """A learner on their own, an attendee, or a presenter."""

    def __init__(self, hub: Hub, push: Callable[[str, Any], None]) -> None:
        self._hub = hub
        self.push = push
        self._room = ""
        self._attendee: Attendee | None = None
        self.presents = False
        self._allowed: Asks = {"hello": self._hello}

    def end(self) -> None:
        self._hub.leave(self._room, self)

    async def reply_to(self, message: Message) -> Any:
        ask = text_in(message, "ask")
        if ask in self._allowed:
            return await self._allowed[ask](message)
        if ask in Presenting(self._hub, self._room).asks:
            raise LayoutError("only the presenter's link can do that")
        raise LayoutError(f"{quoted(ask)} cannot be asked now; reload the page")

    @property
    def asks(self) -> Asks:
        """What anyone may ask."""
        return {
            "ping": self._ping,
            "open": self._open,
            "draw": self._draw,
            "answer": self._answer,
            "review": self._review,
            "solution": self._solution,
            "heat": self._heat,
        }

    async def _hello(self, message: Message) -> dict[str, Any]:
        hub, welcome, allowed = self._hub, dict(self._hub.outline), self.asks
        if "room" in message:
            room = hub.rooms.find(text_in(message, "room"))
            if "secret" in message:
                # The link may have been cut off in a browser that remembers the whole of it.
                if not any(is_secret(room, text_in(message, key)) for key in ("secret", "remembered")):
                    raise LayoutError(
                        "this is not the presenter's link; copy the whole of it from the terminal"
                    )
                self.presents = True
                allowed |= Presenting(hub, room.code).asks
                welcome |= {"base": hub.join_base, "secret": room.secret}
            else:
                if len(token := text_in(message, "token")) < 16:
                    raise LayoutError("an attendee needs a random token of 16 characters or more")
                self._attendee = await hub.on_disk(hub.rooms.join, room.code, token)
                welcome |= {"name": self._attendee.name, "solved": hub.rooms.solved(self._attendee.id)}
                allowed["rename"] = self._rename
            self._room = room.code
            hub.enter(room.code, self)
            welcome["stage"] = hub.rooms.stage(room.code)._asdict()
        self._allowed = allowed
        return welcome

    def _step(self, message: Message) -> tuple[str, Step]:
        """The name of the lesson that a message is about, and the step."""
        lesson = text_in(message, "lesson")
        return lesson, self._hub.step(self._room, lesson, text_in(message, "step"))

    def _is_revealed(self, lesson: str, step: Step) -> bool:
        """The room that is open decides, so that the link of an earlier class shows no solution."""
        room = self._room if lesson == board.LESSON else self._hub.room
        return not self._hub.has_rooms or bool(
            room and f"{lesson}/{step.id}" in self._hub.rooms.stage(room).revealed
        )

    def _require_revealed(self, lesson: str, step: Step) -> None:
        if not (self.presents or self._is_revealed(lesson, step)):
            raise LayoutError("the presenter has not revealed this solution")

    async def _ping(self, message: Message) -> None:
        pass

    async def _open(self, message: Message) -> dict[str, Any]:
        picture = await self._draw(message)
        words = (
            {"title": "", "prose": ""} if board.shows_view(message) else jobs.describe(self._step(message)[1])
        )
        return words | {"picture": picture}

    def _board_picture(self) -> dict[str, Any]:
        """Only while it is shown, since it has the answer to a question that is made from it."""
        if not (self._room and (self.presents or board.shows_view(self._hub.rooms.stage(self._room).place))):
            raise LayoutError("the presenter is not showing the board")
        return self._hub.board_picture(self._room)

    async def _draw(self, message: Message) -> dict[str, Any]:
        if board.shows_view(message):
            return self._board_picture()
        (lesson, step), text = self._step(message), edited_text(message)
        picture = await (
            self._hub.picture(step) if text is None else self._hub.compute(jobs.draw, step, text)
        )
        if step.exercise and not self._is_revealed(lesson, step):
            return picture | {"link": None}  # The Shared memory page would open with the fix.
        return picture

    async def _review(self, message: Message) -> dict[str, Any]:
        """The verdict on an answer, which is not recorded."""
        verdict, _ = await self._hub.compute(jobs.judge, self._step(message)[1], edited_text(message) or "")
        return verdict

    async def _answer(self, message: Message) -> dict[str, Any]:
        """The reply is the acknowledgement, so the answer is on disk first."""
        (lesson, step), text = self._step(message), edited_text(message) or ""
        verdict, meaning = await self._hub.compute(jobs.judge, step, text)
        if self._attendee and "problem" not in verdict:
            if not (key := text_in(message, "key")):
                raise LayoutError("an answer needs a key of its own")
            answer = Attempt(key, lesson, step.id, text, meaning, verdict["right"], step.edition)
            await self._hub.on_disk(self._hub.rooms.record, self._room, self._attendee.id, answer)
        return verdict

    async def _solution(self, message: Message) -> dict[str, Any]:
        lesson, step = self._step(message)
        self._require_revealed(lesson, step)
        text = step.exercise.solution if step.exercise else ""
        verdict = await self._review({**message, "text": text}) | {"text": text}
        if lesson == board.LESSON:
            verdict["picture"] = await self._heat(message)
        return verdict

    async def _heat(self, message: Message) -> dict[str, Any]:
        """The class's answers. Most of them are right, so they are kept back with the solution."""
        lesson, step = self._step(message)
        self._require_revealed(lesson, step)
        meanings = results.first_answers(self._hub.rooms, self._room, lesson, step.id)
        return await self._hub.compute(jobs.heat_map, step, meanings, self._is_revealed(lesson, step))

    async def _rename(self, message: Message) -> None:
        assert self._attendee
        name = " ".join(text_in(message, "name", LONGEST_NAME).split())
        await self._hub.on_disk(self._hub.rooms.rename, self._attendee.id, name)
