"""The store behind every page: a typed state goes in, a job runs in the pool, and one answer comes out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

from ...layouts.core.errors import LayoutError
from ...layouts.core.wording import all_of
from ..server.pool import Latest
from ..states import ViewState
from .answers import Answer
from .host import Host
from .own_text import OwnText

T = TypeVar("T")
S = TypeVar("S", bound=ViewState)
A = TypeVar("A", bound=Answer[Any])


class Store(Generic[S, A]):
    """Views read a store, and call `change` or `open`. Links and exports hold `state`, and nothing else.

    It calls its followers once for each batch of changes, in the order in which they began to follow.
    """

    NOT_ASKED: ClassVar[Collection[str]] = ()  # Fields, such as a pin, whose change needs no new answer.
    SUBJECT: ClassVar[Collection[str]] = ()  # Fields, such as a tab, whose change ends the last good picture.
    TEXTS: ClassVar[Collection[str]] = ()  # Fields that the visitor types in, beside those that are a Query.

    dark = False
    revision = 0  # Counts the times that a whole state was opened.
    example = ""  # The title of the example that the state is, if any.
    picture: Any = None  # The answer's; while the input has a mistake, the last good one.

    def __init__(self, host: Host, state: S, answer: A, compute: Callable[[S], A] | None = None) -> None:
        """The state and the answer are blank. `compute` gives a state's answer, and runs in the pool."""
        self._followers: list[tuple[frozenset[str], Callable[[], object]]] = []
        self._unannounced: set[str] = set()
        self._batching = False
        self.host, self.state, self.answer = host, state, answer
        self.answered = state  # The state that `answer` is about.
        self._blank_state, self._blank_answer, self._compute = state, answer, compute
        self._last_good: Any = None
        self.own = OwnText(state, self.TEXTS)
        self._remarks = True
        self._asked = [field.name for field in fields(state) if field.name not in self.NOT_ASKED]
        self._just_opened = True  # No good answer has come since a whole state was opened.
        self._answers = self.runner(self._take_answer, lambda error: self._take_answer(self.refusal(error)))
        self.watch([*self._asked, "revision"], self.ask)

    def watch(self, names: Collection[str], callback: Callable[[], object]) -> None:
        """Call whenever one of these attributes, or of the state's fields, changes."""
        self._followers.append((frozenset(names), callback))

    def follow(self, names: Collection[str], callback: Callable[[], object]) -> None:
        """As `watch`, and call now too."""
        self.watch(names, callback)
        callback()

    def show(self, field: str, display: Callable[[Any], object]) -> None:
        """Call with a field's value, now and whenever it changes."""
        self.follow([field], lambda: display(getattr(self.state, field)))

    def publish(self, **values: Any) -> None:
        """Set attributes, and tell their followers."""
        with self.batch():
            for name, value in values.items():
                if getattr(self, name) is not value:
                    setattr(self, name, value)
                    self._unannounced.add(name)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Followers hear of the changes within at the end. What they change in turn is the next round."""
        if self._batching:
            yield
            return
        self._batching = True
        try:
            yield
            while self._unannounced:
                changed, self._unannounced = self._unannounced, set()
                for names, callback in tuple(self._followers):
                    if names & changed:
                        callback()
        finally:
            self._batching = False

    def job(self) -> Callable[[], A] | None:
        """A pure function of the state, ready to be sent to a worker."""
        return self._compute and partial(self._compute, self.state)

    def example_title(self) -> str:
        return ""

    def refusal(self, error: LayoutError) -> A:
        """The answer when the job raised, or ran out of time."""
        return replace(self._blank_answer, problem=error)

    def lacking(self) -> Mapping[str, str]:
        return self.answer.lacking

    @property
    def stale(self) -> bool:
        """Whether the picture is of an earlier input. The shell then dims all that shows an answer."""
        return self.picture is not self.answer.picture

    @property
    def pending(self) -> bool:
        """Whether a newer answer is on its way."""
        return self._answers.running

    @property
    def shares_answers(self) -> bool:
        """Whether other visitors are likely to ask the same, so that a job's result is kept for them."""
        return False

    @property
    def subject(self) -> str:
        """It changes with the input, so that what was written about one picture does not pass to the next."""
        return str(hash((self.state.page, *(getattr(self.state, name) for name in self._asked))))

    def change(self, **values: Any) -> None:
        """Edit some fields. If that replaces text of the visitor's own, they are told, and can undo it."""
        self._set_state(replace(self.state, **values))

    def type_in(self, **values: Any) -> None:
        """As `change`, for what the visitor is typing."""
        with self.unremarked():
            self.change(**values)
        self.own.add(self.state, values)

    @contextmanager
    def unremarked(self) -> Iterator[None]:
        """The visitor means to lose whatever the changes within replace."""
        remarks, self._remarks = self._remarks, False
        try:
            yield
        finally:
            self._remarks = remarks

    def setter(self, name: str) -> Callable[[Any], None]:
        return lambda value: self.change(**{name: value})

    def open(self, state: S) -> None:
        """Replace the whole state, as a link, an example or another page does."""
        with self.batch():
            self._just_opened = True
            self.forget_picture()
            self.publish(revision=self.revision + 1)
            self._set_state(state)
            if not self.example:
                self.own.add(state)

    def load(self, given: Mapping[str, Any]) -> None:
        """As `open`, for stored fields. They are checked, and those left out get their defaults."""
        self.open(self.state.restore(given))

    def exported(self) -> S:
        """The whole state for an export, which may hold more than a link does."""
        return self.state

    def forget_picture(self) -> None:
        """The input is now another thing, so its mistakes must not keep the old picture up."""
        self._last_good = None

    def runner(
        self, deliver: Callable[[T], None], fail: Callable[[LayoutError], None] | None = None
    ) -> Latest[T]:
        """It runs jobs in the pool, and drops each result that a newer job supersedes."""
        return Latest(self.host.schedule, deliver, fail or self.host.complain)

    def derive(
        self,
        name: str,
        sources: Collection[str],
        job: Callable[[], Callable[[], Any] | None],
        refused: Callable[[LayoutError], Any] | None = None,
    ) -> None:
        """Keep an attribute up to date by a job of its own, for a detail that must not delay the answer.

        `job` gives None while the detail is not wanted. `refused` makes its value from an error.
        """
        wanted: Callable[[], Any] | None = None

        def take(value: Any) -> None:
            if wanted:  # Otherwise the input has moved on, with no newer job to supersede this one.
                self.publish(**{name: value})

        def ask() -> None:
            nonlocal wanted
            if wanted := job():
                runner.run(wanted, self.shares_answers)

        runner = self.runner(take, None if refused is None else lambda error: take(refused(error)))
        self.watch(sources, ask)

    def ask(self) -> None:
        if job := self.job():
            self._answers.run(job, self.shares_answers)

    def _set_state(self, state: S) -> None:
        """Every change of the state passes through here."""
        changed = {name for name, value in vars(state).items() if value != getattr(self.state, name)}
        with self.batch():
            if changed:
                if (lost := self.own.lose(self.state, state)) and self._remarks:
                    self.host.offer_undo(lost)
                self._unannounced |= changed
                self.publish(state=state)
            if (title := self.example_title()) != self.example:
                self.publish(example=title)

    def _take_answer(self, answer: A) -> None:
        if any(getattr(self.state, name) != getattr(self.answered, name) for name in self.SUBJECT):
            self.forget_picture()
        if answer.picture:
            self._last_good = None if answer.problem else answer.picture
        self.publish(answered=self.state, answer=answer, picture=answer.picture or self._last_good)
        if answer.picture and not answer.problem:
            self._settle_choices(self.lacking())

    def _settle_choices(self, lacking: Mapping[str, str]) -> None:
        """A link's choices that do not exist are reported. Those that an edit removed are reset."""
        just_opened, self._just_opened = self._just_opened, False
        if lacking and just_opened:
            names = all_of(lacking.values())
            self.host.complain(
                LayoutError(
                    f"this link names {names}, which its input does not have, so the default is shown"
                )
            )
        elif lacking:
            self.change(**{name: getattr(self._blank_state, name) for name in lacking})
