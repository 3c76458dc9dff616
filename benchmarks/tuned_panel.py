"""The peer of workshop.py: a Material page, tuned as ours is, whose edits do no layout work.

It has fifteen widgets, four lazy tabs, and two grids that are sent a ready-made 128x128 table on each edit.
"""

import gc
import sys
import zlib

import numpy as np
import panel as pn
import panel_material_ui as mui
from panel.io.server import get_server
from panel.util.parameters import edit_readonly
from param.parameterized import edit_constant
from tornado.process import task_id

from tilescope.app.server.tuning import tune_process
from tilescope.app.widgets.components import Views

TABLE = zlib.compress(np.arange(128 * 128, dtype=np.uint16).tobytes(), 1)


def page() -> mui.Page:
    box = mui.TextInput(label="Layout", value="ready")
    grids = [Views(lambda message: None) for _ in range(2)]

    def show(event) -> None:
        with pn.io.hold():
            for grid in grids:
                grid.table = {"key": event.new, "elements": TABLE}

    box.param.watch(show, "value")
    widgets = [mui.Select(label=f"Choice {n}", options=["a", "b", "c"]) for n in range(5)]
    widgets += [mui.IntSlider(label=f"Number {n}", end=64) for n in range(5)]
    widgets += [mui.Button(label=f"Action {n}") for n in range(4)]
    tabs = mui.Tabs(
        ("Grids", pn.Row(*grids)), *((f"Tab {n}", pn.pane.Str("")) for n in range(3)), dynamic=True
    )
    made = mui.Page(title="peer", sidebar=[box, *widgets], main=[tabs], busy_indicator=None)
    with edit_constant(made), edit_readonly(made):  # Else each edit would update every visitor's page.
        made.busy = False
    return made


if __name__ == "__main__":
    gc.set_threshold(50_000)  # As the command line does.
    tune_process()
    server = get_server(page, address="127.0.0.1", port=0, location=False, num_procs=int(sys.argv[1]))
    server.start()
    if not task_id():
        print(f"http://127.0.0.1:{server.port}/", flush=True)
    server.io_loop.start()
