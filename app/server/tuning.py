"""Panel's defaults that do not suit many visitors. They touch internals, so tests hold them."""

from __future__ import annotations

import gc
import sys
import warnings
from typing import Any

import panel as pn
import panel_material_ui as mui
from bokeh.settings import settings
from panel.custom import JSComponent
from panel.io.resources import LOCAL_DIST
from panel.io.state import set_curdoc
from panel.layout.base import Panel
from panel.util.parameters import edit_readonly
from param.parameterized import edit_constant

_inferred_sizing: Any = Panel._compute_sizing_mode


def _sizing_without_least_width(layout: Panel, children: Any, props: dict[str, Any]) -> dict[str, Any]:
    """Panel makes a layout as wide as its parts need, hidden ones too, and a sidebar then cuts it off."""
    sizing: dict[str, Any] = _inferred_sizing(layout, children, props)
    return {name: value for name, value in sizing.items() if name != "min_width"}


def tune_process() -> None:
    Panel._compute_sizing_mode = _sizing_without_least_width  # type: ignore[method-assign, assignment]
    pn.reactive.Syncable._debounce = 0  # Our components debounce in the browser; 50 ms more is only lag.
    # If the browser's first message after it got a model is about that model, it sends the whole model back.
    warnings.filterwarnings("ignore", "reference already known")
    # Each update asks a model for attributes that it lacks, and Bokeh would search for similar names.
    settings.perform_error_diagnostics.set_value(False)
    sys.setswitchinterval(0.0005)  # The pool's threads hand a job over; by default each waits 5 ms to run.
    gc.freeze()
    gc.set_threshold(50_000)


class QuickHtml(pn.pane.HTML):
    """Panel's pane works out all its properties and its theme again for each new text."""

    priority = False

    def _update(self, ref: str, model: Any) -> None:
        model.text = self._transform_object(self.object)["object"]


class QuickComponent(JSComponent):
    """Panel raises and lowers its busy flag around each message, which takes longer than most handlers."""

    def _process_bokeh_event(self, doc: Any, event: Any) -> None:
        with set_curdoc(doc):
            self._process_event(event)


def unlink_busy(page: mui.Page) -> None:
    """Every Page follows one process-wide flag, so each edit would otherwise update every visitor's page."""
    with edit_constant(page), edit_readonly(page):
        page.busy = False


def keep_styles_local(document: Any) -> None:
    """Panel learns this as it writes the HTML. A websocket that reaches another process would get its CDN."""
    document._template_variables["dist_url"] = LOCAL_DIST
