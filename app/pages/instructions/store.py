"""The Instructions page's store: the search, the chosen instruction, and the block GEMM."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.core.wording import quoted
from ....layouts.hardware.instructions.instruction import Instruction
from ....layouts.hardware.instructions.sheet import Entry
from ...figures.product.grids import Variant
from ...states import InstructionsState
from ...widgets.host import Host
from ...widgets.store import Store
from . import jobs
from .gemm import jobs as gemm_jobs
from .gemm.forms import DEFAULTS
from .jobs import Filters, InstructionsAnswer, MapsPicture, SearchResult


class InstructionsStore(Store[InstructionsState, InstructionsAnswer]):
    NOT_ASKED, SUBJECT = (*Filters._fields, "selected", "gemm_selected", "gemm_operand"), ("tab",)
    TEXTS = ("gemm_entries",)

    found = SearchResult()  # What fits the filters.
    selection = ""  # HTML, as is `gemm_selection`.
    gemm_selection = ""

    def __init__(self, host: Host) -> None:
        super().__init__(host, InstructionsState(), InstructionsAnswer(), jobs.answer)
        del self.own.titles["chosen"]  # It is chosen from the list, so it is never text that was typed.
        self._narrowed = False  # The visitor has narrowed the list, so the picture should show one of it.
        self._handed = self.runner(self.open)
        self.derive("found", [*Filters._fields, "revision"], self._search_job)
        self.derive("selection", ["answer", "selected"], self._selection_job, lambda _: "")
        self.derive("gemm_selection", ["answer", "gemm_selected"], self._gemm_selection_job)
        self.watch(["found"], self._choose_among_found)

    def open(self, state: InstructionsState) -> None:
        for key, _ in state.gemm_entries:
            if key not in DEFAULTS:
                raise LayoutError(f"this link fills in {quoted(key)}, which no form of the block GEMM has")
        super().open(state)

    @property
    def maps(self) -> MapsPicture:
        return self.picture if isinstance(self.picture, MapsPicture) else MapsPicture()

    @property
    def gemm(self) -> gemm_jobs.GemmPicture | None:
        return self.picture if isinstance(self.picture, gemm_jobs.GemmPicture) else None

    @property
    def sides(self) -> tuple[Variant, ...]:
        return self.answer.sides or self.maps.sides

    @property
    def instruction(self) -> Instruction | None:
        return self.sides[0].instruction if self.sides else None

    def follow_tab(self, tab: str, callback: Callable[[], object]) -> None:
        """Call for each answer about this tab."""
        self.follow(["answer"], lambda: callback() if self.answered.tab == tab else None)

    def narrow(self, name: str, value: str) -> None:
        """Set a filter."""
        self._narrowed = True
        self.change(**{name: value})

    def choose(self, instruction: Instruction) -> None:
        """Show another instruction. A variant of the present one keeps the modifiers that it also has."""
        now, legal = self.instruction, instruction.modifiers
        variant = now is not None and (
            now.name == instruction.name or now.builtin == instruction.builtin != ""
        )
        kept = self.sides[0].modifiers if variant else ()
        side = Variant(
            instruction, tuple((name, value) for name, value in kept if value in legal.get(name, ()))
        )
        self.change(chosen=side.query(), **{} if variant else {"block": 0, "beside": None})

    def choose_entry(self, entry: Entry) -> None:
        """Show the entry's member for the filter's target, or else the one most like the present one.

        It is in the default wave size, as `parse` has it, unless the search has ruled that out.
        """
        now = self.instruction
        named = self.found.pasted
        if named and any(member.name == named.instruction.name for member in entry.members):
            self.change(chosen=named.query(), block=0, beside=None)
            return

        def unlike(member: Instruction) -> tuple[bool, ...]:
            here = now is not None and now.arch in member.targets
            return not here, member.arch != "gfx942", member.lanes != 32, member.n != 64

        member = min(entry.members, key=unlike)
        self.choose(member.on(self.state.arch) if self.state.arch in member.targets else member)

    def modify(self, name: str, value: int | None) -> None:
        side = self.sides[0]
        modifiers = dict(side.modifiers) | {name: value}
        if name == "cbsz" and side.instruction.blocks > 1:  # ABID must stay within the group.
            modifiers["abid"] = (modifiers.get("abid") or 0) % (1 << (value or 0))
        given = tuple((key, number) for key, number in modifiers.items() if number is not None)
        self.change(chosen=side._replace(modifiers=given).query())

    def take(self, query: Query) -> None:
        self._handed.run(partial(jobs.state_for, query))

    def _search_job(self) -> Callable[[], SearchResult]:
        filters, now = Filters(*(getattr(self.state, name) for name in Filters._fields)), self.instruction
        return partial(jobs.look_for, filters, now.generation if now else "")

    def _choose_among_found(self) -> None:
        found, narrowed, self._narrowed = self.found, self._narrowed, False
        if narrowed and found.pasted:
            self.change(chosen=found.pasted.query(), block=0, beside=None)
        if not narrowed or found.pasted or found.remark:
            return
        now = self.instruction
        listed = (member for entry in found.entries for member in entry.members)
        if now is None or now.with_shared_a(False).on("") not in listed:
            same = (entry for entry in found.entries if now and entry.name == now.name)
            self.choose_entry(next(same, found.entries[0]))
        elif self.state.arch in now.targets and self.state.arch != now.arch:
            self.choose(now.on(self.state.arch))

    def _selection_job(self) -> Callable[[], str] | None:
        if self.state.tab != "maps" or self.stale:
            return None
        return partial(jobs.selected, self.state) if self.sides else str

    def _gemm_selection_job(self) -> Callable[[], str] | None:
        if self.gemm is None or self.stale:
            return None
        return partial(gemm_jobs.selected, self.gemm.query, self.state.gemm_selected)
