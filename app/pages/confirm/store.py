"""The Confirm page's state: a form, the run that it starts, and the report on show."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.core.wording import quoted
from ....layouts.hardware.arch import find_arch
from ....layouts.probes.report import Card, Report, Result, read_report
from ....layouts.probes.runner import Job, Survey
from ....layouts.probes.suite import new_seed
from ....layouts.tracing.compilers.nvcc import target_of
from ...figures.confirm import most_telling, report_state
from ...states import ConfirmState
from ...widgets import markup
from ...widgets.host import Host
from ...widgets.store import Store
from . import details
from .examples import examples, recorded
from .plans import FORM, READS, ProbePlan, plan, same_check, state_for
from .running import Progress, Run, look_for_cards

_USUAL_TARGET = "sm_90"
_MOST_REPORTS = 8  # Of the visitor's own, which are kept for Back and Forward.
_KEPT = "confirm.report"  # What the browser keeps the visitor's last report under.
_FROM_EXPORT = "of an export"  # The name of an export's report until that has been read.
NOT_ALLOWED = (
    "Only a visitor on the server's own machine may start probes. "
    "Its host can allow others with --allow-remote-probes."
)


class OpenReport(NamedTuple):
    report: Report
    origin: str  # Where it came from, in words.
    form: ConfirmState | None = None  # The form that was run, if known.


def _reopened(text: str, form: ConfirmState | None) -> OpenReport:
    return OpenReport(read_report(text), "Only the results that an export drew", form)


def _name(report: Report) -> str:
    """What a link holds of a report of the visitor's own. It is enough to find the file again."""
    return f"for {report.target[:20]} of {report.date[:20]} (seed {report.seed})"


def _packed(shown: OpenReport) -> str:
    """For the browser to keep, so that a run outlives a reload and the server."""
    form = shown.form and shown.form.stored()
    return json.dumps({"report": shown.report.to_json(), "origin": shown.origin, "form": form})


def _unpacked(kept: str, name: str) -> OpenReport | None:
    """None unless it is the report of this name."""
    with suppress(ValueError, TypeError, KeyError):
        given = json.loads(kept)
        report, form = read_report(given["report"]), given["form"] and ConfirmState.restore(given["form"])
        if _name(report) == name:
            return OpenReport(report, str(given["origin"]), form)
    return None


def _is_for(report: Report, arch: str) -> bool:
    try:
        return find_arch(report.target) == find_arch(arch)
    except LayoutError:
        return False


class ConfirmStore(Store[ConfirmState, ProbePlan]):
    NOT_ASKED = ("recording", "own_report", "probe")

    survey: Survey | None = None  # None until the cards have been looked for.
    card: Card | None = None  # With none, the probes are only compiled, for the state's `arch`.
    progress: Progress | None = None  # Of the run, while there is one.
    trouble: LayoutError | None = None  # Why the last run could not start.
    shown: OpenReport | None = None
    detail = details.ResultDetail()

    def __init__(self, host: Host) -> None:
        super().__init__(host, ConfirmState(), ProbePlan())
        self.allowed = host.is_local or host.settings.allow_remote_probes
        self._run: Run | None = None
        self._own: dict[str, OpenReport] = {}
        self._handed, self._exports = self.runner(self.open), self.runner(self._take_report)
        self._packing = self.runner(partial(host.keep, _KEPT))
        self.watch(["card"], self.ask)
        self.watch([*FORM, "arch", "card", "revision"], partial(self.publish, trouble=None))
        self.derive(
            "detail",
            ["shown", "probe", "words"],
            self._detail_job,
            lambda error: details.ResultDetail(markup.problem(error)),
        )
        if self.allowed:
            look_for_cards(host.schedule, self._surveyed)

    def job(self) -> Callable[[], ProbePlan]:
        return partial(plan, self.state, self.target)

    def example_title(self) -> str:
        example = examples()[self.state.recording]
        return example.title if self._shows_recording and same_check(example.form, self.state) else ""

    @property
    def stale(self) -> bool:
        """Whether the report on show could pass for a verdict on a layout or target that it never saw."""
        if self.shown is None:
            return False
        report, _, made_from = self.shown
        if self.state.arch and not self.card and not _is_for(report, self.state.arch):
            return True
        if made_from is not None and same_check(made_from, self.state):
            return False
        if self.state.tab != "suite":  # Probes of two different layouts have the same names.
            return True
        if made_from is None and not self.state.words.strip():  # The form asks for nothing in particular.
            return False
        names = {result.name for result in report.results}
        return not self.answer.names or not names.issuperset(self.answer.names)

    @property
    def target(self) -> str:
        return self.card.arch if self.card else self.state.arch or _USUAL_TARGET

    @property
    def result(self) -> Result | None:
        """The selected result, or else the one that the words name, or else the most telling."""
        if self.shown is None:
            return None
        report = self.shown.report
        for name in (self.state.probe, self.state.words.strip()):
            if named := [result for result in report.results if result.name == name]:
                return named[0]
        return most_telling(report)

    def exported(self) -> ConfirmState:
        """A report of the visitor's own goes with the form that gave it, if that is known."""
        result, shown = self.result, self.shown
        if result is None or shown is None:
            return self.state
        if self._shows_recording:
            return replace(self.state, probe=result.name, report="")
        form = {name: getattr(shown.form, name) for name in FORM} if shown.form else {}
        return replace(report_state(shown.report, probe=result.name), **form)

    def open(self, state: ConfirmState) -> None:
        if state.recording not in examples():
            raise LayoutError("the stored value of 'recording' is not valid")
        text = state.report
        if text is not None:  # Unlike a link, an export replaces the report on show.
            state = replace(state, report=None, own_report=_FROM_EXPORT if text else "")
        elif self.shown and state.recording == self.state.recording and not state.own_report:
            state = replace(state, own_report=self.state.own_report)  # A hand-over keeps one's own report.
        self._open_with_report(state)
        if text:
            self._exports.run(partial(_reopened, text, state if FORM & state.stored().keys() else None))
        elif state.probe and self.result and self.result.name != state.probe:
            lacking = f"this link names the probe {quoted(state.probe)}, which the report on show lacks"
            self.host.complain(LayoutError(lacking))

    def _open_with_report(self, state: ConfirmState) -> None:
        """A shipped report never stands in for one of the visitor's own that this page does not have."""
        if state.own_report:
            shown = self._own.get(state.own_report)
            if shown is None and (kept := self.host.kept.get(_KEPT)):
                self._exports.run(partial(_unpacked, kept, state.own_report))
        else:
            origin = "The shipped report" if state.recording == "suite" else "A recorded example"
            shown = OpenReport(recorded(state.recording), origin, examples()[state.recording].form)
        with self.batch():
            if shown != self.shown:
                self.publish(shown=shown)
            super().open(state)

    def _surveyed(self, survey: Survey) -> None:
        cards = sorted(survey.usable, key=lambda card: card.arch != self.state.arch)
        self.publish(survey=survey, card=cards[0] if cards else None)

    @property
    def _shows_recording(self) -> bool:
        return self.shown is not None and self.shown.report is recorded(self.state.recording)

    def take(self, query: Query) -> None:
        """While the visitor is filling in the operand tab, the layout becomes its operand."""
        if self.state.tab == "operand" and not self.example:
            self.open(replace(self.state, layout=query))
        else:
            self._handed.run(partial(state_for, query))

    def open_tab(self, tab: str) -> None:
        """A tab with no layout, or only another tab's example, opens on an example of its own."""
        form = self.state.restore(self.state.stored() | {"tab": tab})
        ours = {name: one for name, one in examples().items() if one.form.tab == tab}
        layouts = [value for name in READS[tab] if isinstance(value := getattr(form, name), Query)]
        same = [name for name, one in ours.items() if tab == "suite" or same_check(one.form, form)]
        is_empty = bool(layouts) and not any(query.text.strip() for query in layouts)
        only_ours = set(READS[tab]) - set(READS[self.state.tab])
        is_borrowed = self.example and layouts and not same and not only_ours & form.stored().keys()
        if is_empty or is_borrowed:
            self.open_example(next(iter(ours.values())).title)
        elif same and self._shows_recording and same[0] != self.state.recording:
            self.open(replace(form, recording=same[0], probe=""))
        else:
            self.change(tab=tab)

    def open_example(self, title: str) -> None:
        """What the other tabs alone hold is kept."""
        name, form = next((name, one.form) for name, one in examples().items() if one.title == title)
        fields = {field: getattr(form, field) for field in ("tab", *READS[form.tab])}
        self._open_with_report(
            replace(self.state, **fields, recording=name, own_report="", probe="", arch="")
        )

    def _take_report(self, shown: OpenReport | None) -> None:
        if shown:
            self._keep(shown)

    def _keep(self, shown: OpenReport, **changes: str) -> None:
        name = _name(shown.report)
        others = [entry for entry in self._own.items() if entry[0] != name]
        self._own = dict([*others, (name, shown)][-_MOST_REPORTS:])
        with self.batch():
            self.publish(shown=shown)
            self.change(own_report=name, **changes)
        self._packing.run(partial(_packed, shown))

    def show_report(self, shown: OpenReport) -> None:
        """The report that a link asked for opens on the link's result."""
        self._keep(shown, probe=self.state.probe if _name(shown.report) == self.state.own_report else "")

    def open_report(self, files: dict[str, str]) -> None:
        if len(files) != 1:
            raise LayoutError("drop one report at a time")
        ((name, text),) = files.items()

        def show(report: Report) -> None:
            if self.example:  # The form holds nothing of the visitor's, and would only be marked unchecked.
                self.change(tab="suite", words="")
            self.show_report(OpenReport(report, f"From the file {name}"))

        self.runner(show).run(partial(read_report, text))

    def _detail_job(self) -> Callable[[], details.ResultDetail]:
        if self.shown is None:
            return details.ResultDetail
        return partial(details.detail, self.shown.report, self.result, self.shown.form)

    def start(self) -> None:
        if not self.allowed:
            raise LayoutError(NOT_ALLOWED)
        if self._run is not None:
            return
        self._run = run = Run(self.host.schedule, self._advance)
        self.publish(progress=Progress(), trouble=None)
        form, card, target, seed = self.state, self.card, self.target, new_seed()

        def planned(found: ProbePlan) -> None:
            if run.cancelled.is_set() or not found.probes:
                self._end(found.problem)
            else:
                job = Job(found.probes, target_of(find_arch(target)), card, seed)
                run.start(job, partial(self._end, form=form))

        self.runner(planned, self._end).run(partial(plan, form, target, seed))

    def cancel(self) -> None:
        if self._run is not None:
            self._run.cancelled.set()

    def _advance(self, progress: Progress) -> None:
        if self._run is not None:
            self.publish(progress=progress)

    def _end(self, outcome: Report | LayoutError | None, form: ConfirmState | None = None) -> None:
        self._run = None
        self.publish(progress=None, trouble=None if isinstance(outcome, Report) else outcome)
        if isinstance(outcome, Report):
            self.show_report(OpenReport(outcome, "This run", form))
