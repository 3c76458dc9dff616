"""The Kernel page's store. It decides when a source is checked, and whether a compiler may start for it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from typing import Any

from ....layouts.analysis.check.entry import Language, language_of
from ....layouts.core.errors import LayoutError
from ....layouts.core.query import NO_TEXT, Pairs, Query
from ...figures.kernel.state import base_name, digest, with_report
from ...server.pool import Latest
from ...states import KernelState, Pick
from ...widgets.answers import Answer
from ...widgets.host import Host
from ...widgets.store import Store
from . import checking, jobs
from .checking import Checked
from .gallery import examples, report_of
from .jobs import KernelAnswer, KernelPicture
from .opening import is_report, state_of_report

_TYPING_SECONDS = 0.6  # A check waits for this pause.
_COMPILING_SECONDS, _TRACING_SECONDS = 180, 30
_MOST_KEPT = 32  # Reports that need not be made again.
_MOST_OWN = 200  # Digests of the visitor's own inputs.
_PASTED = ("kernel.cu", "kernel.hip")
_OWN = "kernel.own"  # What the browser keeps the digests of the visitor's own inputs under.


class Status(Enum):
    EMPTY = auto()
    CURRENT = auto()  # The report is an example's, or was made in this visit.
    STORED = auto()  # It came with a link or a file.
    CHECKING = auto()
    HELD = auto()  # The source came with a link, and waits until the visitor asks for a check.
    REFUSED = auto()  # It is source, and this visitor may not compile.
    FAILED = auto()


class KernelStore(Store[KernelState, KernelAnswer]):
    NOT_ASKED = (*KernelState.INPUTS, *KernelState.DERIVED)

    picture: KernelPicture | None
    status = Status.EMPTY
    on_show = ""  # The report on show. Unless the status is CURRENT or STORED, it is of an earlier input.
    outcome = Checked()  # Of the last check.

    def __init__(self, host: Host) -> None:
        super().__init__(host, KernelState(), Answer())
        self.is_allowed = host.is_local or host.settings.allow_remote_compiling
        self._is_own = False  # The visitor gave the source, or asked for it to be checked.
        self._is_opening = False
        self._known: dict[str, Checked] = {}  # By the digest of the inputs.
        seconds = _COMPILING_SECONDS if self.is_allowed else _TRACING_SECONDS
        self._checks: Latest[Checked] = Latest(host.schedule, self._take_check, self._take_failure, seconds)
        self._started = ""  # The digest of the last check that was started.
        self._handing: Latest[Any] = self.runner(host.open)
        self.watch([*KernelState.INPUTS, "revision"], self._inputs_changed)
        self.watch(["on_show"], self._report_changed)

    @property
    def shown(self) -> KernelState:
        """The report on show and what is chosen in it, which is all that a picture needs."""
        return KernelState(
            report=self.on_show, **{name: getattr(self.state, name) for name in self.state.CHOICES}
        )

    @property
    def has_source(self) -> bool:
        return bool(self.state.source.text.strip())

    @property
    def _language(self) -> Language | None:
        return language_of(next(iter(checking.in_order(self.state).values()), ""))

    @property
    def needs_compiler(self) -> bool:
        return bool((language := self._language) and language.is_source)

    @property
    def stale(self) -> bool:
        is_current = self.status in (Status.CURRENT, Status.STORED)
        return self.picture is not None and not (is_current and self.picture.report == self.on_show)

    @property
    def subject(self) -> str:
        return str(hash(self.shown))

    @property
    def could_be_exact(self) -> bool:
        """Whether some counts are upper bounds only because a link's PTX was kept from ptxas."""
        if self._is_own or not (self.is_allowed and self.picture and self.picture.lacks_widths):
            return False
        return bool((language := self._language) and language.name == "ptx")

    def tab_of(self, file: str) -> str | None:
        """The editor's name for a file of the report. Pasted source gets a name when it is compiled."""
        names = [name for name, text in self.state.source.files if text.strip()]
        same = (name for name in names if base_name(name) == base_name(file))
        return next(same, "" if "" in names and file in _PASTED else None)

    @property
    def unseen(self) -> list[str]:
        """The files that the report has lines of and the editor lacks."""
        files = dict.fromkeys(mark["file"] for mark in self.picture.marks) if self.picture else {}
        return [base_name(file) for file in files if file and self.tab_of(file) is None]

    def job(self) -> Callable[[], KernelAnswer]:
        return partial(jobs.answer, self.shown)

    def example_title(self) -> str:
        example = examples().get(digest(self.state))
        return example.title if example else ""

    def exported(self) -> KernelState:
        return with_report(self.state, self.on_show)

    def open(self, state: KernelState) -> None:
        """A link, an export or restored work. It is the visitor's own only if this tab has compiled it."""
        is_ours = digest(state) in examples() or state.source._replace(arch=None) == Query()
        self._open(state, is_own=is_ours or digest(state) in self.host.kept.get(_OWN, "").split())

    def open_example(self, title: str) -> None:
        self.open(next(one.state for one in examples().values() if one.title == title))

    def open_files(self, files: Mapping[str, str]) -> None:
        """The visitor's own files take the place of everything."""
        if any(map(is_report, files.values())):
            self.open(state_of_report(files))
        else:
            self._open(KernelState(source=Query(tuple(files.items()))), is_own=True)

    def _open(self, state: KernelState, is_own: bool) -> None:
        self._is_own, self._is_opening = is_own, True
        with self.batch():
            self.publish(on_show="", outcome=Checked())
            super().open(state)

    def set_files(self, files: Pairs) -> None:
        self.type_in(source=self.state.source._replace(files=files or NO_TEXT))

    def replace_text(self, text: str) -> None:
        """All of the editor's text is new. The launch stays only for a kernel of the same name."""
        name = self.picture.name.partition("<")[0] if self.picture else ""
        if self.has_source and name and name in text:
            self.set_files(((self.state.source.files[0][0], text),))
        else:  # The editor's Undo can bring a link's source back, so new text is trusted only if the old was.
            with self.unremarked():
                self._open(KernelState(source=Query.of(text)), self._is_own)

    def attach(self, files: Pairs) -> None:
        """Give a report the source that it was made from, so that its lines can be marked."""
        source = self.state.source._replace(files=files)
        self._open(with_report(replace(self.state, source=source), self.on_show), is_own=False)

    def check_here(self) -> None:
        """The visitor has asked for a check, so this source may be compiled."""
        self._is_own = True
        self._remember(digest(self.state))
        self._check(digest(self.state))

    def _remember(self, key: str) -> None:
        """So that a reload or a lost connection does not make the visitor's own source a stranger's."""
        kept = self.host.kept.get(_OWN, "").split()
        if key not in kept:
            self.host.keep(_OWN, " ".join([*kept[-_MOST_OWN:], key]))

    def _inputs_changed(self) -> None:
        key, is_opening, self._is_opening = digest(self.state), self._is_opening, False
        state, has_source = self.state, self.has_source
        if key in examples() or not (state.checked == key or (is_opening and not has_source)):
            self.change(report="", checked="")
        if self._is_own and has_source and key not in examples():
            self._remember(key)
        if key in examples():
            self.publish(on_show=report_of(key), status=Status.CURRENT, outcome=Checked())
        elif key in self._known:
            self._show_check(self._known[key])
        elif self.state.report:
            status = Status.CURRENT if self._is_own and has_source else Status.STORED
            self.publish(on_show=self.state.report, status=status)
        elif not has_source:
            self.publish(on_show="", status=Status.EMPTY, outcome=Checked())
        elif self.needs_compiler and not (self.is_allowed and self._is_own):
            self.publish(status=Status.HELD if self.is_allowed else Status.REFUSED)
        else:
            self.publish(status=Status.CHECKING)
            self.host.schedule(partial(self._check_if_due, key), 0.01 if is_opening else _TYPING_SECONDS)

    def _check_if_due(self, key: str) -> None:
        if self.status is Status.CHECKING and key == digest(self.state):
            self._check(key)

    def _check(self, key: str) -> None:
        self._started = key
        self.publish(status=Status.CHECKING)
        inputs = KernelState(**{name: getattr(self.state, name) for name in KernelState.INPUTS})
        self._checks.run(partial(checking.check, inputs, self.is_allowed and self._is_own))

    def _take_failure(self, error: LayoutError) -> None:
        self._take_check(Checked(problem=error))

    def _take_check(self, checked: Checked) -> None:
        if checked.report:
            self._known = dict([*self._known.items(), (self._started, checked)][-_MOST_KEPT:])
        if self._started == digest(self.state):
            self._show_check(checked)

    def _show_check(self, checked: Checked) -> None:
        """A check that failed early keeps the kernels and parameters that the last one found."""
        learnt = {name: getattr(self.outcome, name) for name in ("kernels", "parameters")}
        checked = checked._replace(
            **{name: old for name, old in learnt.items() if getattr(checked, name) is None}
        )
        with self.batch():
            self.publish(outcome=checked, status=Status.FAILED if checked.problem else Status.CURRENT)
            if checked.report:
                self.change(report=checked.report, checked=digest(self.state))
                self.publish(on_show=checked.report)

    def _report_changed(self) -> None:
        if not self.on_show:
            self.forget_picture()
        self.ask()

    def choose(self, key: str) -> None:
        """Choose a stage or a problem. That closes the element's view, which shows all stages."""
        self.change(chosen=key, fix=0, view="" if self.state.view == "element" else self.state.view)

    def choose_among(self, keys: list[str]) -> None:
        """The first of a line's stages, or the next if one of them is in view."""
        now = next(
            (place for place, key in enumerate(keys) if self.picture and key in self.picture.chosen), -1
        )
        self.choose(keys[(now + 1) % len(keys)])

    def follow_pick(self, pick: Pick | None) -> None:
        elements = self.picture.elements.get(pick.panel) if self.picture and pick else None
        tensor, at = (elements and pick and elements.at(pick)) or ("", None)
        self.change(tensor=tensor, at=at)

    def hand_over(self, page: str) -> None:
        self._handing.run(partial(jobs.handed, self.shown, page))
