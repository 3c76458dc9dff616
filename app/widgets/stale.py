"""While the input has a mistake, the last good results stay, and are marked as such."""

from __future__ import annotations

from typing import Any

from ...layouts.core.errors import MissingSymbols
from ...layouts.core.wording import plural
from .figure_view import FigureView
from .store import Store

LAST_GOOD = "This is the last good picture."


def dim(stale: bool, *panes: Any) -> None:
    opacity = "0.4" if stale else "1"
    for pane in panes:
        if pane.styles.get("opacity", "1") != opacity:
            pane.styles = pane.styles | {"opacity": opacity}


def mark_stale(store: Store[Any, Any], picture: FigureView, *findings: Any) -> None:
    """Say over the picture what is wrong. `findings` are the panes that speak of the picture."""
    problem = store.answer.problem
    if problem is None:
        notice = ""
    elif isinstance(problem, MissingSymbols):
        notice = f"Fill in {plural(len(problem.names), 'name')} beside the source."
    else:
        notice = f"{problem.problem.rstrip('.')}."  # It may begin with code, so it gets no capital.
    picture.notice = f"{notice} {LAST_GOOD}" if store.stale else notice
    dim(store.stale, *findings)
