"""A variable's value at one place: that of its last assignment, if nothing else may have changed it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ..core.errors import MissingSymbols
from ..syntax.nodes import Binary, Literal, Name
from ..syntax.python.expressions import SELF
from ..syntax.statements import (
    Assignment,
    Branch,
    Declaration,
    Expression,
    Function,
    Nested,
    Parameter,
    Statement,
    Variable,
)
from ..syntax.tokens import Span
from . import declarations, operators, python_calls
from .effects.analysis import Effects, Escape
from .frames import Evaluation, Frame, some_of
from .objects import Overloads
from .scopes import enter_block
from .values import Group, Unsupported, Value

# Another thread or the host may change such a variable at any time.
_SHARED_STORAGE = frozenset(("volatile", "__shared__", "__device__", "__constant__", "__managed__"))

Past = list[tuple[Statement, Effects]]  # The statements that may have run, with what each may have done.


class Changed(Unsupported):
    """A statement that is not followed may change the variable."""

    def __init__(self, ev: Evaluation, statement: Statement, needs: MissingSymbols | None = None) -> None:
        super().__init__(f"it may change at {ev.tokens.locate(statement.span)}")
        self.statement = statement
        self.needs = needs  # With these names given, the branch that changes it could be decided.


def _repeats(statement: Statement | None) -> bool:
    return isinstance(statement, Nested) and statement.repeats


def _start_of(frame: Frame, otherwise: int) -> int:
    """A token of the statement that holds a frame."""
    if frame.block.span:
        return frame.block.span.start
    return frame.owner.span.start if frame.owner else otherwise


class Flow:
    """One variable in one activation of its scope. `first` gives its value before any assignment."""

    def __init__(self, ev: Evaluation, variable: Variable, home: Frame, first: Callable[[], Value]) -> None:
        self._ev = ev
        self._effects = ev.program.effects
        self._is_python = ev.program.is_python
        self._variable = variable
        self._name = variable.name
        self._home = home
        self._first = first
        # C++ knows a variable from its declaration on, and Python in all of its function.
        self._start = 0 if self._is_python else variable.span.stop

    def value(self, frame: Frame | None, position: int) -> Value:
        """Its value at a token of a frame. Without a frame, the token may run at any time.

        It raises Changed if the value is not known.
        """
        if early_writer := self._effects.early_writer(self._home.block, self._name):
            raise Changed(self._ev, early_writer)
        if not _SHARED_STORAGE.isdisjoint(self._ev.tokens.within(self._variable.type)):
            raise Changed(self._ev, self._variable)
        if declarations.is_static_local(self._ev, self._variable, self._home):
            return self._at_any_time(self._home, self._start)  # An earlier call may have changed it.
        if frame and (place := self._place_in_scope(frame, position)):
            past = list(self._past(*place))
            if self._is_python and isinstance(self._variable, Parameter) and self._variable.value:
                past += self._everything()  # All calls share the list that is its default.
            return self._checked(past, partial(self._before, *place))
        chain = list(frame.chain()) if frame else []
        inner = chain[: chain.index(self._home)] if self._home in chain else []
        deferred = next((outer for outer in reversed(inner) if outer.is_deferred), None)
        if deferred and deferred.parent and not self._is_hidden(deferred.parent, position):
            return self._at_any_time(deferred.parent, _start_of(deferred, position))
        return self._at_any_time(self._home, position)

    def changes(self) -> list[Statement]:
        """The statements of its scope that may give it a new value."""
        return [s for s in self._home.block.statements if s.span.start >= self._start and self._assigns(s)]

    def _assigns(self, statement: Statement) -> bool:
        return self._effects.of(statement).assigns(self._name)

    def _assigns_early(self, statement: Statement) -> bool:
        """Whether its expressions may assign the variable, as a walrus does."""
        return self._effects.of_expressions(statement).assigns(self._name)

    def _place_in_scope(self, frame: Frame, position: int) -> tuple[Frame, int] | None:
        """The token of the variable's own scope that is running when an inner one is, if known."""
        for outer in frame.chain():
            if outer is self._home:
                is_plain = position >= self._start and not self._is_hidden(frame, position)
                return (frame, position) if is_plain else None
            if outer.is_deferred:
                return self._place_in_scope(*outer.called_at) if outer.called_at else None
        return None

    def _is_hidden(self, frame: Frame, position: int) -> bool:
        """Whether an inner variable has the same name, as it may where `::n` is written."""
        while frame is not self._home and frame.parent:
            if frame.declared(self._name, position):
                return True
            frame = frame.parent
        return False

    def _earlier(self, frame: Frame, position: int) -> list[Statement]:
        """The statements of a frame that end before a token, and follow the declaration."""
        start, end = (bisect_right(frame.block.stops, at) for at in (self._start, position))
        self._ev.spend(max(end - start, 0) // 32)
        return frame.block.statements[start:end]

    def _everything(self) -> Past:
        return [(s, self._effects.of(s)) for s in self._earlier(self._home, len(self._ev.tokens) + 1)]

    def _past(self, frame: Frame, position: int) -> Iterator[tuple[Statement, Effects]]:
        """All that may have run before a token."""
        while True:
            yield from ((s, self._effects.of(s)) for s in self._earlier(frame, position))
            for current in frame.block.all_at(position):
                yield current, self._effects_so_far(current, position)
            if frame is self._home or frame.parent is None:
                return
            frame, position = frame.parent, _start_of(frame, position)

    def _effects_so_far(self, statement: Statement, position: int) -> Effects:
        """What a statement may have done by the time that it comes to one of its tokens."""
        in_body = any(position in body for body in statement.bodies)
        if _repeats(statement):
            done = self._effects.of(statement)
        elif in_body:
            done = self._effects.of_expressions(statement)
        else:
            done = self._effects.before(statement, position)
        if not in_body and done.assigns(self._name):
            raise Changed(self._ev, statement)
        return done

    def _at_any_time(self, frame: Frame, position: int) -> Value:
        """Its value inside a function that may run at any time, so that no later statement may assign it."""
        changes, holder = self.changes(), self._home.block.at(position)
        later = [statement for statement in changes if statement.span.stop > position]
        if not later or (
            later == [holder] and frame is not self._home and self._ends_before(later[0], position)
        ):
            return self._checked(self._everything(), partial(self._before, frame, position))
        is_only_value = changes == later[:1] and not isinstance(self._variable, Parameter)
        if self._is_python and is_only_value and isinstance(later[0], Declaration):
            return self._checked(self._everything(), partial(self._after, later[0], self._home))
        raise Changed(self._ev, later[0])

    def _ends_before(self, holder: Statement, position: int) -> bool:
        """Whether a branch makes all its assignments before a token in it."""
        inner = (s for body in holder.bodies for s in self._ev.outline.block(body).statements)
        return isinstance(holder, Branch) and not any(
            s.span.stop > position and self._assigns(s) for s in inner
        )

    def _checked(self, past: Past, follow: Callable[[], Value]) -> Value:
        """The value that its assignments give it, unless it has escaped. In Python only a list can escape."""
        if self._is_python:
            value = follow()
            if isinstance(value, Group) and value.is_mutable:
                self._refuse_escapes(past, Escape.PARTS if value.holds_list else Escape.WHOLE)
            return value
        self._refuse_escapes(past, Escape.WHOLE)
        value = follow()
        if assumed_pure := sorted(set().union(*(effects.assumed_pure for _, effects in past))):
            names = some_of(assumed_pure)
            self._ev.note(f"The text does not define {names}; that is assumed to change no variable.")
        return value

    def _refuse_escapes(self, past: Past, least: Escape) -> None:
        for statement, effects in past:
            if effects.escapes(self._name, least) or effects.shares(self._name):
                raise Changed(self._ev, statement)

    def _before(self, frame: Frame, position: int) -> Value:
        for statement in reversed(self._earlier(frame, position)):
            if self._assigns(statement):
                return self._after(statement, frame)
        if frame is self._home or frame.parent is None:
            return self._first()
        owner = frame.owner
        if owner and (self._assigns(owner) if _repeats(owner) else self._assigns_early(owner)):
            raise Changed(self._ev, owner)
        return self._before(frame.parent, owner.span.start if owner else position)

    def _after(self, statement: Statement, frame: Frame) -> Value:
        key = self._variable, statement
        if key not in frame.values:
            frame.values[key] = self._ev.deeper(partial(self._run, statement, frame), statement.span)
        return frame.values[key]

    def _run(self, statement: Statement, frame: Frame) -> Value:
        ev = self._ev
        if doubts := ev.tokens.doubts_in(statement.span):
            raise Changed(ev, statement, MissingSymbols(doubts))
        match statement:
            case Expression() if self._name.startswith(SELF):
                if method := python_calls.method_run_by(ev, statement, frame):
                    first = partial(self._before, frame, statement.span.start)
                    return Flow(ev, self._variable, method, first).value(method, method.block.span.stop)
            case _ if self._assigns_early(statement):
                pass
            case Variable(value=Span()):
                return ev.initial(statement, frame)
            case Function():
                return Overloads((statement,), frame)
            case Assignment() if not self._is_ambiguous():
                return self._assigned(statement, frame)
            case Nested(header=None):
                return self._through(statement, statement.body, frame)
            case Branch():
                return self._branch(statement, frame)
        raise Changed(ev, statement)

    def _is_ambiguous(self) -> bool:
        """Whether another namespace has a variable of this name, which an assignment may mean."""
        namesakes = self._home.block.names.get(self._name, ())
        return any(other.namespace != self._variable.namespace for other in namesakes)

    def _assigned(self, statement: Assignment, frame: Frame) -> Value:
        ev, tokens = self._ev, self._ev.tokens
        node = ev.at(statement.value, frame).node if statement.value else Literal(tokens, statement.span, 1)
        if statement.operator:
            target = Name(tokens, statement.target, self._name)
            node = Binary(tokens, statement.span, statement.operator, target, node)
        return declarations.stored(ev, ev.value(node, frame), self._variable, self._home, self._first)

    def _branch(self, branch: Branch, frame: Frame) -> Value:
        ev = self._ev
        try:
            outcome = operators.test(ev.at(branch.condition, frame))
        except MissingSymbols as missing:
            raise Changed(ev, branch, missing) from None
        ways = (partial(self._through, branch, body, frame) for body in (branch.then, branch.otherwise))
        return operators.choose(ev, lambda: outcome, *ways)

    def _through(self, statement: Statement, body: Span | None, frame: Frame) -> Value:
        """The value at the end of one body of a statement."""
        if not body:
            return self._before(frame, statement.span.start)
        inner = enter_block(self._ev.outline, frame, statement, body)
        namesakes = inner.block.names.get(self._name)
        return self._before(inner, namesakes[0].span.start if namesakes else body.stop)


def reassignment(ev: Evaluation, variable: Variable) -> Statement | None:
    """A later statement that may give another value to the variable that is declared at the pick."""

    def first_in(statements: Iterable[Statement]) -> Statement | None:
        for statement in statements:
            if variable.name in ev.program.effects.of(statement).assigned:
                inner = (inner for body in statement.bodies for inner in ev.outline.block(body).statements)
                return first_in(inner) or statement
        return None

    if not ev.tokens.places_in(variable.name.removeprefix(SELF), Span(variable.span.stop, len(ev.tokens))):
        return None
    for frame in ev.home.chain():
        found = first_in(s for s in frame.block.statements if s.span.start >= variable.span.stop)
        if found or frame.block.hoisted or not ev.program.is_python:
            return found
    return None
