"""The page's state, and the answer that follows from it."""

from __future__ import annotations

from functools import partial
from typing import ClassVar

import param

from ....layouts.core import stored
from ....layouts.core.query import Query
from ....layouts.core.stored import Field
from ....layouts.hardware.tmem.shapes import KINDS
from ....layouts.hardware.tmem.shared_descriptor import MAJORS
from ...figures.figure import Pick
from ...widgets.choices import Arrival
from ...widgets.page import Host, PageStore
from . import jobs
from .jobs import Answer

MOJO_VIEWS = ("blocks", "C", "A")


class Store(PageStore):
    FIELDS: ClassVar = {
        "tab": Field("plan", stored.among(jobs.TABS)),
        "selected": Field(None, stored.optional(Pick.restore)),
        "plan": stored.TEXT,
        "step": stored.OPTIONAL_INTEGER,
        "editor": Field("table", stored.among(("table", "toml"))),
        "access": Field(Query(), Query.restore),
        "descriptor": stored.TEXT,
        "kind": Field("f16", stored.among(tuple(KINDS))),
        "opcode": stored.OPTIONAL_INTEGER,
        "rows": Field(64, stored.integer),
        "dtype": Field("f16", stored.text),
        "major": Field("K", stored.among(MAJORS)),
        "mojo": Field(Query(), Query.restore),
        "mojo_view": Field("blocks", stored.among(MOJO_VIEWS)),
        "mojo_step": stored.OPTIONAL_INTEGER,
    }

    answer = param.Parameter(Answer())

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.arrival = Arrival(self)
        self._answers = self.latest(
            self._answered, lambda error: self._answered(Answer(self.tab, problem=error))
        )
        self.param.watch(self._ask, [*(set(self.FIELDS) - {"selected", "editor"}), "revision"])

    @property
    def state(self) -> jobs.State:
        return {name: getattr(self, name) for name in self.FIELDS}

    def _ask(self, *_: object) -> None:
        self._answers.run(partial(jobs.answer, self.state))

    def _answered(self, answer: Answer) -> None:
        self.answer = answer
        if answer.drawn:
            self.arrival.answered(answer.lacking)
