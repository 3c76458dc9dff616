"""The atlas's state, and the results that follow from it."""

from __future__ import annotations

from functools import partial
from typing import ClassVar, cast

import param

from ....layouts.core import stored
from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.core.stored import Field
from ....layouts.hardware.instructions.instruction import Instruction
from ....layouts.hardware.instructions.sheet import Entry
from ...figures.figure import Pick
from ...figures.product.grids import Side
from ...widgets.choices import Arrival
from ...widgets.page import Host, PageStore
from . import jobs
from .gemm.state import FIELDS as GEMM_FIELDS
from .jobs import Answer, Filters, Found, Question

TABS = {"Maps": "maps", "Block GEMM": "gemm"}


class Store(PageStore):
    FIELDS: ClassVar = {
        "chosen": Field(Query.of("v_mfma_f32_16x16x16_f16"), Query.restore),
        "beside": Field(None, stored.optional(Query.restore)),
        "operand": stored.OPTIONAL_TEXT,
        "block": Field(0, stored.integer),
        "selected": Field(None, stored.optional(Pick.restore)),
        "tab": Field("maps", stored.among(list(TABS.values()))),
        **dict.fromkeys(Filters._fields, stored.TEXT),
        **GEMM_FIELDS,
    }

    found = param.Parameter(Found(), doc="What fits the filters.")
    answer = param.Parameter(Answer(), doc="The last good one.")
    problem = param.Parameter(None, doc="Why the answer is not about the present state.")
    selection = param.String(doc="HTML.")

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._following = False  # The user has narrowed the list, so the picture should show one of it.
        self._arrival = Arrival(self)
        self._searches = self.latest(self._listed)
        self._answers = self.latest(self._answered, self._refused)
        self._selections = self.latest(partial(setattr, self, "selection"), lambda _: None)
        self._handed = self.latest(self.load)
        self.param.watch(self._search, [*Filters._fields, "revision"])
        self.param.watch(self._ask, ["chosen", "beside", "operand", "block", "revision"])
        self.param.watch(self._describe, ["answer", "selected"])

    @property
    def question(self) -> Question:
        return Question(self.chosen, self.beside, self.operand, self.block, self.selected)

    @property
    def instruction(self) -> Instruction | None:
        sides: tuple[Side, ...] = self.answer.sides
        return sides[0].instruction if sides else None

    @property
    def settled(self) -> Query | None:
        """The chosen instruction by its own name; as it was given if it is none; None while it is read."""
        if self.problem:
            return cast(Query, self.chosen)
        answer: Answer = self.answer
        return answer.sides[0].query() if answer.asked == self.chosen else None

    def narrow(self, name: str, value: str) -> None:
        """Set a filter."""
        self._following = True
        setattr(self, name, value)

    def choose(self, instruction: Instruction) -> None:
        """Show another instruction. A variant of the present one keeps the modifiers that it also has."""
        now, legal = self.instruction, instruction.modifiers
        variant = now is not None and (
            now.name == instruction.name or now.builtin == instruction.builtin != ""
        )
        kept = self.answer.sides[0].modifiers if variant else ()
        side = Side(instruction, tuple((name, value) for name, value in kept if value in legal.get(name, ())))
        self.param.update(chosen=side.query(), **{} if variant else {"block": 0, "beside": None})

    def choose_entry(self, entry: Entry) -> None:
        """The member for the filter's target; or else the one that is most like the present instruction.

        It is in the default wave size, as `parse` has it, unless the search has ruled that out.
        """
        now = self.instruction
        named = self.found.pasted
        if named and any(member.name == named.instruction.name for member in entry.members):
            self.param.update(chosen=named.query(), block=0, beside=None)
            return

        def unlike(member: Instruction) -> tuple[bool, ...]:
            here = now is not None and now.arch in member.targets
            return not here, member.arch != "gfx942", member.lanes != 32, member.n != 64

        member = min(entry.members, key=unlike)
        self.choose(member.on(self.arch) if self.arch in member.targets else member)

    def modify(self, name: str, value: int | None) -> None:
        side = self.answer.sides[0]
        modifiers = dict(side.modifiers) | {name: value}
        if name == "cbsz" and side.instruction.blocks > 1:  # ABID must stay within the group.
            modifiers["abid"] = (modifiers.get("abid") or 0) % (1 << (value or 0))
        given = tuple((key, number) for key, number in modifiers.items() if number is not None)
        self.chosen = side._replace(modifiers=given).query()

    def take(self, query: Query) -> None:
        self._handed.run(partial(jobs.arrival, query))

    def _search(self, *_: object) -> None:
        filters, now = Filters(*(getattr(self, name) for name in Filters._fields)), self.instruction
        self._searches.run(partial(jobs.look_for, filters, now.generation if now else ""))

    def _listed(self, found: Found) -> None:
        self.found, following, self._following = found, self._following, False
        if following and found.pasted:
            self.param.update(chosen=found.pasted.query(), block=0, beside=None)
        if not following or found.pasted or found.remark:
            return
        now = self.instruction
        if now is None or not any(
            now.with_shared_a(False).on("") in entry.members for entry in found.entries
        ):
            same = (entry for entry in found.entries if now and entry.name == now.name)
            self.choose_entry(next(same, found.entries[0]))
        elif self.arch in now.targets and self.arch != now.arch:
            self.choose(now.on(self.arch))

    def _ask(self, *_: object) -> None:
        self._answers.run(partial(jobs.answer, self.question))

    def _answered(self, answer: Answer) -> None:
        self.param.update(answer=answer, problem=None)
        self._arrival.answered(answer.lacking)

    def _refused(self, error: LayoutError) -> None:
        self.param.update(answer=Answer() if self._arrival.unanswered else self.answer, problem=error)

    def _describe(self, *_: object) -> None:
        self._selections.run(partial(jobs.selected, self.question) if self.answer.sides else str)
