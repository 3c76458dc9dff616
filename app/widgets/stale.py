"""While the input has a mistake, the last good results stay, and are marked as such."""

from __future__ import annotations

from typing import Any

from ...layouts.core.errors import LayoutError, MissingSymbols
from ...layouts.core.wording import plural
from .figure_view import FigureView


def dim(stale: bool, *panes: Any) -> None:
    opacity = "0.4" if stale else "1"
    for pane in panes:
        if pane.styles.get("opacity", "1") != opacity:
            pane.styles = pane.styles | {"opacity": opacity}


def mark_stale(problem: LayoutError | None, picture: FigureView, kept: bool, *findings: Any) -> None:
    """`kept` says that an earlier picture is still up. `findings` are the panes that speak of it."""
    if problem is None:
        notice = ""
    elif isinstance(problem, MissingSymbols):
        notice = f"Fill in {plural(len(problem.names), 'name')} beside the source."
    else:
        notice = f"{problem.problem.rstrip('.')}."  # It may begin with code, so it gets no capital.
    stale = problem is not None and kept
    picture.notice = notice + " This is the last good picture." * stale
    dim(stale, *findings)
