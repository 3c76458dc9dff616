"""A variable's value at one place: that of its last assignment, if nothing else may have changed it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ..core.errors import MissingSymbols
from ..syntax.nodes import Binary, Call, Literal, Name
from ..syntax.python.expressions import SELF
from ..syntax.statements import (
    Assignment,
    Branch,
    Declaration,
    Expression,
    Function,
    Nested,
    Record,
    Statement,
    Variable,
)
from ..syntax.tokens import Span
from . import effects, operators, python
from .effects import Effects, Use, covers
from .frames import Evaluation, Frame
from .objects import Overloads
from .scopes import enter, enter_block
from .values import Group, Unsupported, Value


class Changed(Unsupported):
    """A statement that is not followed may change the variable."""

    def __init__(self, ev: Evaluation, statement: Statement, needs: MissingSymbols | None = None) -> None:
        super().__init__(f"it may change at {ev.tokens.locate(statement.span)}")
        self.statement = statement
        self.needs = needs  # What would decide the branch in which it changes.


class Flow:
    """One variable in one activation of its scope. `first` gives its value before any assignment."""

    def __init__(
        self, ev: Evaluation, variable: Declaration, home: Frame, first: Callable[[], Value]
    ) -> None:
        self._ev = ev
        self._variable = variable
        self._name = variable.name
        self._home = home
        self._first = first
        # C++ knows a variable from its declaration on, and Python in all of its function.
        self._start = 0 if ev.program.is_python else variable.span.stop

    def value(self, frame: Frame, position: int) -> Value:
        """Raises Changed if it is not known."""
        program = self._ev.program
        if covers(effects.shared_in(program, self._home.block), self._name):
            sharing = (s for s in self._home.block.statements if covers(self._effects(s).shared, self._name))
            raise Changed(self._ev, next(sharing))
        chain = list(frame.chain())
        inner = chain[: chain.index(self._home)] if self._home in chain else None
        deferred = [outer for outer in inner or () if outer.is_deferred]
        if inner is None or deferred or position < self._start:
            # The code runs at some other time, so the variable must not change after that code.
            outermost = deferred[-1] if deferred else None
            frame = (outermost and outermost.parent) or self._home
            return self._settled(frame, self._place_of(outermost, position) if outermost else position)
        lendings = list(self._lendings(frame, position))
        self._check_lent(lendings, None)
        return self._check_lent(lendings, self._before(frame, position))

    def changes(self) -> list[Statement]:
        """The statements of its scope that may give it a new value."""
        return [s for s in self._home.block.statements if s.span.start >= self._start and self._assigns(s)]

    def _effects(self, statement: Statement) -> Effects:
        return effects.of_statement(self._ev.program, statement)

    def _assigns(self, statement: Statement) -> bool:
        return covers(self._effects(statement).assigned, self._name)

    def _place_of(self, frame: Frame, position: int) -> int:
        """A token of the statement that holds a frame."""
        return (
            frame.block.span.start
            if frame.block.span
            else frame.owner.span.start
            if frame.owner
            else position
        )

    def _earlier(self, frame: Frame, position: int) -> list[Statement]:
        """The statements of a frame that end before a token, and follow the declaration."""
        statements = frame.block.statements
        end = bisect_right(statements, position, key=lambda statement: statement.span.stop)
        start = bisect_right(statements, self._start, key=lambda statement: statement.span.stop)
        self._ev.spend((end - start) // 32)
        return statements[start:end]

    def _settled(self, frame: Frame, position: int) -> Value:
        changes, everything = self.changes(), self._earlier(self._home, len(self._ev.tokens) + 1)
        holder = self._home.block.at(position)
        later = [statement for statement in changes if statement.span.stop > position]
        lendings = [(statement, self._effects(statement)) for statement in everything]
        self._check_lent(lendings, None)
        if (
            later
            and self._ev.program.is_python
            and changes == later[:1]
            and isinstance(later[0], Declaration)
        ):
            return self._check_lent(lendings, self._after(later[0], self._home))  # It is assigned only once.
        # In the branch that holds the code, an assignment before that code is as good as one outside it.
        if later == [holder] and isinstance(holder, Branch) and not self._assigned_from(holder, position):
            later = []
        if later:
            raise Changed(self._ev, later[0])
        return self._check_lent(lendings, self._before(frame, position))

    def _assigned_from(self, branch: Branch, position: int) -> bool:
        inner = (s for body in branch.bodies for s in self._ev.outline.block(body).statements)
        return any(statement.span.stop > position and self._assigns(statement) for statement in inner)

    def _lendings(self, frame: Frame, position: int) -> Iterator[tuple[Statement, Effects]]:
        """All that may have run before a token, with its effects."""
        while True:
            yield from ((statement, self._effects(statement)) for statement in self._earlier(frame, position))
            current = frame.block.at(position)
            if current and current is not self._variable:
                own = effects.of_expressions(self._ev.program, current)
                is_loop = isinstance(current, Nested) and current.header is not None
                in_own = not any(position in body for body in current.bodies)
                if self._name in own.assigned and in_own:
                    raise Changed(self._ev, current)
                # An unknown macro around an expression gets its value, whatever it does afterwards.
                named = Effects(lent={name: use for name, use in own.lent.items() if name == self._name})
                yield current, self._effects(current) if is_loop else named if in_own else own
            if frame is self._home or frame.parent is None:
                return
            frame, position = frame.parent, self._place_of(frame, position)

    def _check_lent(self, lendings: list[tuple[Statement, Effects]], value: Value | None) -> Value:
        """C++ can change whatever it has a reference to, and Python only a list."""
        if not self._ev.program.is_python:
            least = Use.LENT if value is None else None
        elif isinstance(value, Group) and (value.is_list or value.holds_list):
            least = Use.PARTS if value.holds_list else Use.LENT
        else:
            least = None
        for statement, found in lendings if least else ():
            if covers([name for name, use in found.lent.items() if least and use >= least], self._name):
                raise Changed(self._ev, statement)
        return value

    def _before(self, frame: Frame, position: int) -> Value:
        for statement in reversed(self._earlier(frame, position)):
            if self._assigns(statement):
                return self._after(statement, frame)
        if frame is self._home or frame.parent is None:
            return self._first()
        owner = frame.owner
        is_loop = isinstance(owner, Nested) and owner.header is not None
        if owner and (self._assigns(owner) if is_loop else self._assigned_in_header(owner)):
            raise Changed(self._ev, owner)
        return self._before(frame.parent, owner.span.start if owner else position)

    def _assigned_in_header(self, statement: Statement) -> bool:
        return covers(effects.of_expressions(self._ev.program, statement).assigned, self._name)

    def _after(self, statement: Statement, frame: Frame) -> Value:
        key = self._name, statement
        if key not in frame.values:
            frame.values[key] = self._ev.deeper(partial(self._run, statement, frame), statement.span)
        return frame.values[key]

    def _run(self, statement: Statement, frame: Frame) -> Value:
        ev, tokens = self._ev, self._ev.tokens
        match statement:
            case Variable(value=Span()) if statement.name == self._name:
                return ev.initial(statement, frame)
            case Function() if statement.name == self._name:
                return Overloads((statement,), frame)
            case Assignment() if tokens.within(statement.target) == [self._name]:
                node = (
                    ev.at(statement.value, frame).node
                    if statement.value
                    else Literal(tokens, statement.span, 1)
                )
                if statement.operator:
                    target = Name(tokens, statement.target, self._name)
                    node = Binary(tokens, statement.span, statement.operator, target, node)
                return ev.converted(
                    ev.value(node, frame), getattr(self._variable, "type", Span(0)), self._home
                )
            case Nested(header=None):
                return self._through(statement, statement.body, frame)
            case Branch() if not self._assigned_in_header(statement):
                return self._branch(statement, frame)
            case Expression() if self._name.startswith(SELF) and (method := self._method(statement, frame)):
                first = partial(self._before, frame, statement.span.start)
                return Flow(ev, self._variable, method, first).value(method, method.block.span.stop)
        raise Changed(ev, statement)

    def _branch(self, branch: Branch, frame: Frame) -> Value:
        ev = self._ev
        try:
            outcome = (python.truth if ev.program.is_python else operators.test)(
                ev.at(branch.condition, frame)
            )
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

    def _method(self, statement: Expression, frame: Frame) -> Frame | None:
        """The frame of a call such as `self._setup()`, if the text has that method and it runs to its end."""
        ev = self._ev
        match ev.outline.parsed.get(statement.span):
            case Call(callee=Name(word=word), arguments=()) if word.startswith(SELF):
                declared = ev.program.declarations(word.removeprefix(SELF))
            case _:
                return None
        owner = next((outer for outer in frame.chain() if isinstance(outer.owner, Record)), None)
        if not (owner and len(declared) == 1 and declared[0] in owner.block.statements):
            return None
        method = declared[0]
        if (
            not isinstance(method, Function)
            or method.decorators
            or ev.tokens.places_in("return", method.body)
        ):
            return None
        return enter(ev.outline, owner, method)


def reassignment(ev: Evaluation, variable: Variable) -> Statement | None:
    """A later statement that may give another value to the variable that is declared at the pick."""

    def first_in(statements: Iterable[Statement]) -> Statement | None:
        for statement in statements:
            if variable.name in effects.of_statement(ev.program, statement).assigned:
                inner = (inner for body in statement.bodies for inner in ev.outline.block(body).statements)
                return first_in(inner) or statement
        return None

    for frame in ev.home.chain():
        found = first_in(s for s in frame.block.statements if s.span.start >= variable.span.stop)
        if found or frame.block.hoisted or not ev.program.is_python:
            return found
    return None
