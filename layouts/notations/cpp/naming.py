"""Which name stands for what.

One spelling can mean two things, such as the `K1` of two functions. The first meaning keeps the
short name and the others get longer ones, so that a value given for one never reaches another.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ...core.errors import LayoutError, LimitError
from .defines import key
from .members import declared_in
from .scopes import Frame
from .statements import Declaration, Function, Parameter, Record, Variable
from .syntax import Name, Node
from .values import (
    Argument,
    EnumType,
    Instance,
    Namespace,
    Overloads,
    Pack,
    Unknown,
    Unsupported,
    Value,
    if_known,
)

if TYPE_CHECKING:
    from .evaluator import Evaluator

_LONGEST = 400  # Characters of a path; nested templates would otherwise double it at each level.


class Naming:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._paths: dict[str, str] = {}  # Spelling to the path that took it.
        self._spellings: dict[str, list[str]] = {}
        self._holders: dict[str, tuple[Variable, Frame]] = {}

    def spellings(self, spelled: str, path: str) -> list[str]:
        """The names that may define a member or a call. The first is the one to ask for."""
        known = self._spellings.setdefault(path, [])
        if self._paths.setdefault(key(spelled), path) == path and spelled not in known:
            known.append(spelled)
        return [*known, path]

    def of_variable(self, variable: Variable, frame: Frame) -> str:
        """A variable's short name if it has the right to it, else its long one."""
        if variable.name not in self._holders:
            # What the name means at the user's pick comes first.
            home = self._evaluator.home
            found = self._evaluator.lookup(variable.name, home.block.span.stop, home)
            first = found.declarations[-1] if found else None
            holder = (first, found.frame) if found and isinstance(first, Variable) else (variable, frame)
            self._holders[variable.name] = holder
        holder = self._holders[variable.name]
        if holder == (variable, frame):
            return variable.name
        sources = self._source(*holder, frame), self._source(variable, frame, frame)
        if sources[0] == sources[1] or self._meaning(*sources[0]) == self._meaning(*sources[1]):
            return variable.name
        long = self.long_name(variable, frame)
        if long == variable.name or long == self.long_name(*holder):
            where = self._evaluator.tokens.locate(variable.span)
            long += f"@{where.line if where else 0}"
        if variable.name in self._evaluator.defines and long not in self._evaluator.defines:
            self._evaluator.note(
                f"The value given for {variable.name} does not apply to {long}, which differs."
            )
        return long

    def long_name(self, variable: Variable, frame: Frame) -> str:
        for outer in frame.chain():
            if isinstance(outer.owner, Function | Record):
                return f"{self._activation(outer)}::{variable.name}"
        return "::".join((*variable.namespace[-1:], variable.name))

    def _source(self, variable: Variable, frame: Frame, asking: Frame) -> tuple[Variable, Frame]:
        """Follow `K = Traits::K` to the variable that it only passes on."""
        ev = self._evaluator
        ev.spend()
        if (
            not variable.value
            or variable.name not in ev.tokens.words[variable.value.stop - 2 : variable.value.stop]
        ):
            return variable, frame
        node = if_known(partial(ev.at, variable.value, frame))
        name = node.node if node else None
        while isinstance(name, Name) and name.word == "remove_cvref_t" and name.arguments:
            name = name.arguments[0]
        if isinstance(name, Name) and name.word == variable.name and name.owner:
            making = self._is_instance(asking, name.owner, frame)
            owner = Instance(asking) if making else if_known(partial(ev.value, name.owner, frame))
            found = declared_in(ev, owner.frame, name.word) if isinstance(owner, Instance) else None
            if found and isinstance(inner := found.declarations[-1], Variable) and found.frame is not frame:
                return self._source(inner, found.frame, asking)
        return variable, frame

    def _is_instance(self, instance: Frame, alias: Node, frame: Frame) -> bool:
        """Whether a frame is that of `using Alias = S<...>`, which has no value while S is being checked."""
        ev = self._evaluator
        found = (
            ev.lookup(alias.word, alias.span.start, frame)
            if isinstance(alias, Name) and not alias.owner
            else None
        )
        declared = found.declarations[-1] if found else None
        if not (
            found and isinstance(declared, Variable) and declared.value and isinstance(instance.owner, Record)
        ):
            return False
        value = if_known(partial(ev.at, declared.value, found.frame))
        written = (value.node.arguments or ()) if value and isinstance(value.node, Name) else ()
        return any(
            given and given.node in written and given.frame is found.frame
            for given in instance.bound.values()
        )

    def in_place(self, node: Node, frame: Frame) -> str:
        """A path for an expression that cannot be evaluated: its text, and where it stands."""
        inside = [self._activation(outer) for outer in frame.chain() if outer.bound]
        return "::".join((*inside[::-1], str(node)))

    def _meaning(self, variable: Variable, frame: Frame) -> object:
        """Equal for two variables that surely have the same value."""
        if isinstance(variable, Parameter) and variable.name not in frame.bound:
            return variable.name
        if (variable, "meaning") not in frame.values:
            frame.values[variable, "meaning"] = (variable, frame)  # In case it depends on itself.
            try:
                value = self._evaluator.initial(variable, frame)
                meaning: object = value.path if isinstance(value, Unknown) else (type(value), value)
            except LimitError:
                raise
            except (LayoutError, Unsupported) as error:
                text = self._evaluator.tokens.spell(variable.value or variable.span)
                bound = [self._arguments(outer) for outer in frame.chain()]
                meaning = (text, getattr(error, "names", None), [words for words in bound if words])
            frame.values[variable, "meaning"] = meaning
        return frame.values[variable, "meaning"]

    def _arguments(self, frame: Frame) -> str:
        """A frame's arguments, unless each only passes on a name of the same spelling."""
        if "arguments" not in frame.values:
            frame.values["arguments"] = ""
            given = {name: self.argument(bound) if bound else "?" for name, bound in frame.bound.items()}
            if any(name != path for name, path in given.items()):
                frame.values["arguments"] = f"<{', '.join(given.values())}>"
        return str(frame.values["arguments"])

    def _activation(self, frame: Frame) -> str:
        name = frame.owner.name if isinstance(frame.owner, Declaration) else ""
        outer = frame.parent
        if outer and isinstance(outer.owner, Record) and self._arguments(outer):
            name = f"{self._activation(outer)}::{name}"
        return name + self._arguments(frame)

    def argument(self, argument: Argument) -> str:
        return if_known(lambda: self.path(argument.value())) or str(argument.node)

    def path(self, value: Value) -> str:
        """A value in words that no different value shares."""
        if isinstance(value, Unknown):
            text = value.path
        elif isinstance(value, Instance):
            text = self._activation(value.frame)
        elif isinstance(value, Pack):
            text = ", ".join(map(self.argument, value.items))
        elif isinstance(value, Namespace):
            text = "::".join(value.path)
        elif isinstance(value, EnumType):
            text = value.declaration.name
        elif isinstance(value, Overloads):
            owner = f"{self._activation(value.frame)}::" if value.frame.owner else ""
            text = owner + value.declarations[0].name + self.template(value.template or None)
        else:
            text = str(value).lower() if isinstance(value, bool) else str(value)
        return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}...{hash(text):x}"

    def template(self, arguments: tuple[Argument, ...] | None) -> str:
        return "" if arguments is None else f"<{', '.join(map(self.argument, arguments))}>"
