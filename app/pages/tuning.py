"""Panel's defaults that do not suit many visitors. Both touch internals, so tests hold them."""

from __future__ import annotations

import gc

import panel as pn
import panel_material_ui as mui
from panel.util.parameters import edit_readonly
from param.parameterized import edit_constant


def tune_process() -> None:
    pn.reactive.Syncable._debounce = 0  # Our components debounce in the browser; 50 ms more is only lag.
    gc.freeze()
    gc.set_threshold(50_000)


def unlink_busy(page: mui.Page) -> None:
    """Every Page follows one process-wide flag, so each edit would otherwise update every visitor's page."""
    with edit_constant(page), edit_readonly(page):
        page.busy = False
