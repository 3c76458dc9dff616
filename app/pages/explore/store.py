"""Explore's state, and the results that follow from it. Views read these parameters and set the state's."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import param

from ....layouts.core import limits
from ....layouts.core.errors import LayoutError, LimitError
from ....layouts.notations.source import decode
from ...figures.ownership import Look
from ..pool import Latest
from . import jobs, reports, state
from .examples import examples
from .jobs import Answer
from .state import FIELDS, Question


class Store(param.Parameterized):
    """It also has a parameter for each of `state.FIELDS`."""

    answer = param.Parameter(Answer(), doc="About the text as it is now.")
    picture = param.Parameter(None, doc="The last good one.")
    selection = param.String(doc="HTML.")
    moves = param.String(doc="HTML.")
    file = param.Dict({}, doc="The last download.")
    complaint = param.Parameter(None, doc="Why a link, a dropped file or a download was refused.")
    revision = param.Integer(0, doc="Counts the times that the text was set other than by typing.")
    example = param.String(doc="The example that the text came from.")
    dark = param.Boolean()

    def __init__(self, schedule: Callable[[Callable[[], None]], Any]) -> None:
        super().__init__()
        self._answers = Latest(schedule, self._answered, lambda error: self._answered(Answer(problem=error)))
        self._selections, self._moves = (self._reporter(schedule, name) for name in ("selection", "moves"))
        self._downloads = Latest(schedule, self._downloaded, self.complain, seconds=60)
        self.param.watch(self._ask, [*Question._fields, "axes", "revision"])
        self.param.watch(self._select, ["picture", "at", "slot", "warp", "thread", "value"])
        self.param.watch(self._compare, ["picture", "other"])

    def _reporter(self, schedule: Callable[[Callable[[], None]], Any], name: str) -> Latest[str]:
        show = partial(setattr, self, name)
        return Latest(schedule, lambda html: show(str(html)), lambda error: show(reports.problem(error)))

    @property
    def question(self) -> Question:
        return Question(*(getattr(self, name) for name in Question._fields))

    @property
    def look(self) -> Look:
        """The look, without what does not exist in the picture's layout. Typing on may bring it back."""
        layout, chosen = self.picture.layout, {}
        for name in ("warp", "thread", "value", "at"):
            try:
                Look(**{name: getattr(self, name)}).check(layout)
                chosen[name] = getattr(self, name)
            except LayoutError:
                continue
        return Look(self.colour, self.picture.axes, **chosen)

    def snapshot(self) -> dict[str, Any]:
        return state.stored({name: getattr(self, name) for name in FIELDS})

    def load(self, given: Mapping[str, Any]) -> None:
        whole = state.checked(given)
        example = next((title for title, known in examples().items() if known["files"] == whole["files"]), "")
        # The last good picture is of other text now, so it must not stay.
        gone = {} if whole["files"] == self.files else {"picture": None, "answer": Answer()}
        self.param.update(**whole, **gone, example=example, complaint=None, revision=self.revision + 1)

    def complain(self, error: LayoutError) -> None:
        self.complaint = error

    def _own_names(self) -> dict[str, Any]:
        """The changes for when new code takes an example's place: its values must not carry over."""
        given = examples()[self.example]["define"] if self.example else ()
        define = tuple(pair for pair in self.define if pair not in given)
        return {"define": define, "example": "", "pick": "", "steps": (), "other": "", "picture": None}

    def edit(self, name: str, text: str, replaced: bool) -> None:
        files = tuple((other, text if other == name else old) for other, old in self.files)
        self.param.update(files=files, **self._own_names() if replaced and self.example else {})

    def drop(self, dropped: Sequence[tuple[str, str | None]]) -> None:
        """Add files, given in base64. They replace an example, and join anything else."""
        files = {name: text for name, text in self.files if text.strip() and not self.example}
        for name, data in dropped:
            if data is None:
                raise LayoutError(f"{name} could not be read; drop files, not folders")
            files[name] = decode(base64.b64decode(data), name).replace("\r\n", "\n")
        if sum(map(len, files.values())) > limits.TEXT_BYTES:
            raise LimitError(f"together these files pass the limit of {limits.TEXT_BYTES // 2**20} MB")
        changes = self._own_names() if self.example else {}
        self.param.update(files=tuple(files.items()), revision=self.revision + 1, **changes)

    def close(self, name: str) -> None:
        files = tuple(file for file in self.files if file[0] != name) or FIELDS["files"][0]
        self.param.update(files=files, revision=self.revision + 1, picture=None)

    def give(self, values: Mapping[str, str]) -> None:
        define = dict(self.define) | {name: value.strip() for name, value in values.items()}
        self.define = tuple((name, value) for name, value in define.items() if value)

    def step_value(self, step: int) -> None:
        """Go to the next or the previous register; past either end, show them all."""
        if self.picture:
            count, now = self.picture.layout.values, self.look.value
            place = ((count if now is None else now) + step) % (count + 1)
            self.value = None if place == count else place

    def download(self, format: str, view: str) -> None:
        if self.picture is None or self.answer.problem:
            self.complain(LayoutError("there is nothing to download until the text gives a layout"))
        else:
            self._downloads.run(partial(jobs.download, self.picture.layout, format, view, self.look))

    def _downloaded(self, file: dict[str, Any]) -> None:
        self.file = file | {"number": self.file.get("number", 0) + 1}

    def _ask(self, *_: object) -> None:
        self.complaint = None
        self._answers.run(partial(jobs.answer, self.question, self.axes))

    def _answered(self, answer: Answer) -> None:
        self.param.update(answer=answer, picture=answer.picture or self.picture)

    def _select(self, *_: object) -> None:
        if self.picture is None:
            self._selections.run(str)
        else:
            look = (
                self.look if self.look.at == self.at else Look(at=self.at)
            )  # Which then says what is wrong.
            self._selections.run(partial(reports.selection, self.picture.layout, look, self.slot))

    def _compare(self, *_: object) -> None:
        if self.picture and self.other.strip():
            self._moves.run(partial(jobs.register_moves, self.question, self.picture.layout, self.other))
        elif self.moves:
            self._moves.run(str)


for _name, (_default, _) in FIELDS.items():
    Store.param.add_parameter(_name, param.Parameter(_default))
