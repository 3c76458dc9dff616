"""Panel's defaults that do not suit many visitors. They touch internals, so tests hold them."""

from __future__ import annotations

import gc
import warnings
from typing import Any

import panel as pn
import panel_material_ui as mui
from panel.io.resources import LOCAL_DIST
from panel.util.parameters import edit_readonly
from param.parameterized import edit_constant


def tune_process() -> None:
    pn.reactive.Syncable._debounce = 0  # Our components debounce in the browser; 50 ms more is only lag.
    # The theme recolours Bokeh's charts in the browser, which then sends back models that the server has.
    warnings.filterwarnings("ignore", "reference already known")
    gc.freeze()
    gc.set_threshold(50_000)


def unlink_busy(page: mui.Page) -> None:
    """Every Page follows one process-wide flag, so each edit would otherwise update every visitor's page."""
    with edit_constant(page), edit_readonly(page):
        page.busy = False


def keep_styles_local(document: Any) -> None:
    """Panel learns this as it writes the HTML. A websocket that reaches another process would get its CDN."""
    document._template_variables["dist_url"] = LOCAL_DIST
