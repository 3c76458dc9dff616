"""The variable that an expression names, found without evaluating it."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from ..syntax.nodes import Name
from ..syntax.statements import Parameter, Statement, Variable
from .frames import Argument, Evaluation, Frame
from .objects import Instance, Namespace
from .scopes import Found, declarations_of, declared_in, file_level, nearest, position_of
from .values import Unsupported, if_known


class Declared(NamedTuple):
    variable: Variable
    frame: Frame

    @property
    def is_bound(self) -> bool:
        return isinstance(self.variable, Parameter) and self.variable.name in self.frame.bound


def variable_named(expression: Argument) -> Declared | None:
    """The variable, alias or parameter that an expression names, without evaluating that."""
    node = expression.node
    try:
        return if_known(partial(_variable_named, expression, node)) if isinstance(node, Name) else None
    except Unsupported:
        return None


def _variable_named(expression: Argument, node: Name) -> Declared | None:
    ev, position = expression.evaluator, position_of(expression.evaluator, node)
    if node.owner is None:
        found = declarations_of(ev, node, expression.frame)
    elif isinstance(owner := expression.beside(node.owner).value(), Namespace):
        found = Found(file_level(ev.tokens, ev.root, node.word, position, owner.path), ev.root)
    else:
        found = declared_in(ev, owner.frame, node.word) if isinstance(owner, Instance) else None
    if not (found and found.declarations and all(isinstance(d, Variable) for d in found.declarations)):
        return None
    chosen: Statement | None
    if node.arguments is None:
        chosen, frame = nearest(ev, found.declarations, position), found.frame
    else:
        frame = ev.specialised(*found, ev.arguments(node.arguments, expression.frame))
        chosen = frame.owner
    return Declared(chosen, frame) if isinstance(chosen, Variable) else None


def source_of(ev: Evaluation, named: Declared) -> Argument | None:
    """The expression that gives a variable its value."""
    variable, frame = named
    if named.is_bound:
        return frame.bound[variable.name]
    return if_known(partial(ev.at, variable.value, frame)) if variable.value and not variable.part else None
