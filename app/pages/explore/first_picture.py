"""The picture of Explore's first example, as static/js/shell/first_picture.js takes it with the page."""

from __future__ import annotations

from functools import cache
from typing import Any

from ...figures.assets import stylesheet
from ...figures.ownership import Look
from ...states import ExploreState
from ...widgets import payload
from . import jobs
from .examples import examples
from .picture import HEIGHT


@cache
def first_picture() -> dict[str, Any]:
    state = ExploreState.restore(next(iter(examples().values())))
    picture = jobs.answer(state).picture
    assert picture is not None
    views = {
        "table": picture.table,
        "look": payload.look(picture.layout, Look(state.colour), picture.table["key"]),
        "selection": {"at": state.at},
        "beside": state.view,
    }
    styles = {name: stylesheet(name) for name in ("reports", "views")}
    return {"headline": picture.headline, "views": views, "styles": styles, "height": HEIGHT}
