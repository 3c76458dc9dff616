"""Figures of a checked kernel: the way that its data takes, and each line's pictures."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from ....layouts.analysis.check.report import CheckedKernel
from ....layouts.core.arguments import whole
from ....layouts.core.errors import LayoutError
from ....layouts.core.wording import all_of, quoted
from ...states import KernelState
from ..figure import Figure
from ..views import View, instance_of
from . import notebook, overview
from .focus import Focus, problem_key
from .pictures import PICTURES
from .stages import Stages, lines_of, urgency
from .state import kernel_state

_ELEMENT = re.compile(r"\s*([^()\[\]]+?)\s*[(\[]\s*(\d{1,9}(?:\s*,\s*\d{1,9})*)\s*,?\s*[)\]]\s*")


def read_element(text: object) -> tuple[str, tuple[int, ...]]:
    """A tensor's name and a coordinate, from text such as 'A(3, 5)'."""
    if not (found := _ELEMENT.fullmatch(str(text))):
        raise LayoutError(f"{quoted(text)} is not an element; write one as A(3, 5)")
    return found[1], tuple(map(int, found[2].split(",")))


def figure_of(focus: Focus, view: str) -> Figure:
    if view == "flow":
        return overview.flow(focus.stages)
    return overview.report(focus) if view == "report" else PICTURES[view](focus).figure


def _focus(kernel: CheckedKernel, view: str, line: Any = None, follow: Any = None, fix: Any = 0) -> Focus:
    """On the most urgent finding that has this view, of one line if one is named."""
    stages, state = Stages(kernel), KernelState(fix=whole(fix, "a fix's number", 0, 9))
    if follow is not None:
        tensor, at = read_element(follow)
        kernel.follow(tensor, at)  # It says why an element cannot be followed.
        state = replace(state, tensor=tensor, at=at, view="element")
    elif view == "element":
        raise LayoutError("the element view needs follow, such as 'A(3, 5)'")
    lines = {problem_key(number): [one.line] for number, one in enumerate(kernel.problems)}
    lines |= {one.key: [at for _, at in lines_of(one)] for one in sorted(stages.all, key=urgency)}
    if line is not None:
        known, line = sorted({at for own in lines.values() for at in own}), whole(line, "line", 0, 2**31)
        if line not in known:
            raise LayoutError(f"line {line} has no access, MMA or problem; those are on {all_of(known[:40])}")
        lines = {key: own for key, own in lines.items() if line in own}
    for key in lines or [""]:
        focus = Focus(stages, replace(state, chosen=key))
        if view not in PICTURES:
            return focus
        if view in focus.views:
            return Focus(stages, replace(focus.state, view=view))
    raise LayoutError(f"{'this kernel' if line is None else f'line {line}'} has nothing for the {view} view")


def _view(name: str) -> View:
    def build(kernel: CheckedKernel, **options: Any) -> Figure:
        return figure_of(_focus(kernel, name, **options), name)

    def state(kernel: CheckedKernel, **options: Any) -> KernelState:
        chosen = _focus(kernel, name, **options).state
        return replace(kernel_state(kernel), **{one: getattr(chosen, one) for one in KernelState.CHOICES})

    return View(name, instance_of(CheckedKernel), build, state, ("line", "follow", "fix"), notebook.bundle)


VIEWS = tuple(map(_view, ("report", "flow", *PICTURES)))
