"""The Confirm page's state: a form, the run that it starts, and the report on show."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple

import param

from ....layouts.core import stored
from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.core.stored import Field
from ....layouts.core.wording import quoted
from ....layouts.hardware.arch import find_arch
from ....layouts.probes.messages import Job, Survey
from ....layouts.probes.report import Card, Report, Result, read_report
from ....layouts.probes.suite import compiler_target, new_seed
from ...figures.confirm import most_telling, report_state
from ...widgets import markup
from ...widgets.page import Host, PageStore
from . import details
from .examples import examples, recorded
from .plans import FORM, READS, Plan, arrival, plan, same_check
from .running import Progress, Run, look_for_cards

USUAL_TARGET = "sm_90"
_REPORTS_KEPT = 8  # Of the visitor's own, for Back and Forward.
_FROM_EXPORT = "of an export"  # Stands for its name until it has been read.
NOT_ALLOWED = (
    "Only a visitor on the server's own machine may start probes. "
    "Its host can allow others with --allow-remote-probes."
)


class Shown(NamedTuple):
    report: Report
    origin: str  # Where it came from, in words.
    form: Mapping[str, Any] | None = None  # That gave it, if known.


def _reopened(text: str, form: Mapping[str, Any] | None) -> Shown:
    return Shown(read_report(text), "Only the results that an export drew", form)


def _name(report: Report) -> str:
    """What a link holds of a report of the visitor's own. It is enough to find the file again."""
    return f"for {report.target[:20]} of {report.date[:20]} (seed {report.seed})"


def _recording(value: Any) -> str:
    return stored.among(tuple(examples()))(value)


def _is_for(report: Report, arch: str) -> bool:
    try:
        return find_arch(report.target) == find_arch(arch)
    except LayoutError:
        return False


class Store(PageStore):
    FIELDS: ClassVar = FORM | {
        "arch": stored.TEXT,
        "recording": Field("suite", _recording),
        "own_report": stored.TEXT,
        "probe": stored.TEXT,
    }

    survey = param.Parameter(None, doc="None until the cards have been looked for.")
    card = param.Parameter(None, doc="None: only compile, for `arch`.")
    plan = param.Parameter(Plan())
    progress = param.Parameter(None, doc="Of the run, while there is one.")
    trouble = param.Parameter(None, doc="Why the last run could not start.")
    shown = param.Parameter(None)
    detail = param.Parameter(details.Detail())

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.allowed = host.is_local or host.settings.allow_remote_probes
        self._run: Run | None = None
        self._own: dict[str, Shown] = {}
        self._plans = self.latest(partial(setattr, self, "plan"), self._unplanned)
        self._details = self.latest(partial(setattr, self, "detail"), self._undescribed)
        self._handed = self.latest(self.load)
        self._exports = self.latest(self._keep)
        self.param.watch(self._plan, [*FORM, "arch", "card", "revision"])
        self.param.watch(self._find_report, "revision")
        self.param.watch(self._describe, ["shown", "probe", "words"])
        self.param.watch(self._name_example, [*FORM, "shown", "revision"])
        if self.allowed:
            look_for_cards(host.schedule, self._surveyed)

    @property
    def form(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FORM}

    @property
    def outdated(self) -> bool:
        """Whether the report on show could pass for a verdict on a layout or target that it never saw."""
        if self.shown is None:
            return False
        report, _, made_from = self.shown
        if self.arch and not self.card and not _is_for(report, self.arch):
            return True
        if made_from is not None and same_check(made_from, self.form):
            return False
        if self.tab != "suite":  # Probes of two different layouts have the same names.
            return True
        if made_from is None and not self.words.strip():  # The form asks for nothing in particular.
            return False
        names = {result.name for result in report.results}
        return not self.plan.names or not names.issuperset(self.plan.names)

    @property
    def target(self) -> str:
        card: Card | None = self.card
        return card.arch if card else self.arch or USUAL_TARGET

    @property
    def result(self) -> Result | None:
        """The selected one; else one that the words ask for; else the most telling."""
        if self.shown is None:
            return None
        report: Report = self.shown.report
        for name in (self.probe, self.words.strip()):
            if named := [result for result in report.results if result.name == name]:
                return named[0]
        return most_telling(report)

    def exported(self) -> dict[str, Any]:
        """A report of the visitor's own goes with the form that gave it, if that is known."""
        result, shown = self.result, self.shown
        if result is None:
            return self.snapshot()
        if self._shows_recording:
            return self.snapshot() | {"probe": result.name, "report": ""}
        form = shown.form and stored.store(FORM, SimpleNamespace(**shown.form))
        return {**(form or {}), **report_state(shown.report, probe=result.name).stored()}

    def load(self, given: Mapping[str, Any]) -> None:
        text = stored.restore({"report": stored.TEXT}, given)["report"]
        if "report" in given:  # Unlike a link, an export replaces the report on show.
            given = {**given, "own_report": _FROM_EXPORT if text else ""}
        elif self.shown and given.get("recording", "suite") == self.recording:
            given = {"own_report": self.own_report, **given}  # A hand-over leaves one's own report on show.
        super().load(given)
        if text:
            form = self.form if FORM.keys() & given.keys() else None
            self._exports.run(partial(_reopened, text, form))
        elif self.probe and self.result and self.result.name != self.probe:
            self.complain(
                LayoutError(f"this link names the probe {quoted(self.probe)}, which the report on show lacks")
            )

    def _surveyed(self, survey: Survey) -> None:
        cards = sorted(survey.usable, key=lambda card: card.arch != self.arch)
        self.param.update(survey=survey, card=cards[0] if cards else None)

    def _plan(self, *_: object) -> None:
        self.trouble = None
        self._plans.run(partial(plan, self.form, self.target))

    def _unplanned(self, error: LayoutError) -> None:
        self.plan = Plan(problem=error)

    def _name_example(self, *_: object) -> None:
        example = examples()[self.recording]
        on_show = self._shows_recording and same_check(example.form, self.form)
        self.example = example.title if on_show else ""

    @property
    def _shows_recording(self) -> bool:
        return self.shown is not None and self.shown.report is recorded(self.recording)

    def take(self, query: Query) -> None:
        """While an operand is being put together, the layout is that."""
        if self.tab == "operand" and not self.example:
            self.load(self.snapshot() | {"layout": query})
        else:
            self._handed.run(partial(arrival, query))

    def open_tab(self, tab: str) -> None:
        """One with no layout yet opens on an example. One that holds an example gets its recording."""
        form = self.form | {"tab": tab}
        ours = {name: one for name, one in examples().items() if one.form["tab"] == tab}
        layouts = [value for name in READS[tab] if isinstance(value := form[name], Query)]
        same = [name for name, one in ours.items() if tab == "suite" or same_check(one.form, form)]
        if layouts and not any(query.text.strip() for query in layouts):
            self.open_example(next(iter(ours.values())).title)
        elif same and self._shows_recording and same[0] != self.recording:
            self.load(self.snapshot() | {"tab": tab, "recording": same[0], "probe": ""})
        else:
            self.tab = tab

    def open_example(self, title: str) -> None:
        """What the other tabs alone hold is kept."""
        name, form = next((name, one.form) for name, one in examples().items() if one.title == title)
        fields = {field: form[field] for field in ("tab", *READS[form["tab"]])}
        self.load(self.form | fields | {"recording": name, "own_report": ""})

    def _find_report(self, *_: object) -> None:
        """A shipped report never stands in for one of the visitor's own that this page does not have."""
        if self.own_report:
            shown = self._own.get(self.own_report)
        else:
            origin = "The shipped report" if self.recording == "suite" else "A recorded example"
            shown = Shown(recorded(self.recording), origin, examples()[self.recording].form)
        if shown != self.shown:
            self.shown = shown

    def _keep(self, shown: Shown, **changes: str) -> None:
        name = _name(shown.report)
        others = [entry for entry in self._own.items() if entry[0] != name]
        self._own = dict([*others, (name, shown)][-_REPORTS_KEPT:])
        self.param.update(shown=shown, own_report=name, **changes)

    def show(self, shown: Shown) -> None:
        """The report that a link asked for opens on the link's result."""
        self._keep(shown, probe=self.probe if _name(shown.report) == self.own_report else "")

    def open_report(self, files: dict[str, str]) -> None:
        if len(files) != 1:
            raise LayoutError("drop one report at a time")
        ((name, text),) = files.items()

        def show(report: Report) -> None:
            if self.example:  # The form holds nothing of the visitor's, and would only be marked unchecked.
                self.param.update(tab="suite", words="")
            self.show(Shown(report, f"From the file {name}"))

        self.latest(show).run(partial(read_report, text))

    def _describe(self, *_: object) -> None:
        if self.shown is None:
            self._details.run(details.Detail)
        else:
            self._details.run(partial(details.detail, self.shown.report, self.result, self.shown.form))

    def _undescribed(self, error: LayoutError) -> None:
        self.detail = details.Detail(markup.problem(error))

    def start(self) -> None:
        if not self.allowed:
            raise LayoutError(NOT_ALLOWED)
        if self._run is not None:
            return
        self._run = run = Run(self.host.schedule, self._advance)
        self.param.update(progress=Progress(), trouble=None)
        form, card, target, seed = self.form, self.card, self.target, new_seed()

        def planned(found: Plan) -> None:
            if run.cancelled.is_set() or not found.probes:
                self._end(found.problem)
            else:
                job = Job(found.probes, compiler_target(find_arch(target)), card, seed)
                run.start(job, partial(self._end, form=form))

        self.latest(planned, self._end).run(partial(plan, form, target, seed))

    def cancel(self) -> None:
        if self._run is not None:
            self._run.cancelled.set()

    def _advance(self, progress: Progress) -> None:
        if self._run is not None:
            self.progress = progress

    def _end(self, outcome: Report | LayoutError | None, **about: Any) -> None:
        self._run = None
        self.param.update(progress=None, trouble=None if isinstance(outcome, Report) else outcome)
        if isinstance(outcome, Report):
            self.show(Shown(outcome, "This run", **about))
