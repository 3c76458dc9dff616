"""One interactive HTML file, which asks the network for nothing."""

from __future__ import annotations

from dataclasses import replace
from html import escape
from string import Template

from ..assets import STATIC, page_style, script, script_source
from ..drawing.items import one_line
from ..embedded import inert_json
from ..figure import Figure
from ..options import Options
from ..payload import portable, sized_for

_USUAL_ROOM = 1240, 540


def write(figure: Figure, options: Options, record: str) -> str:
    """A crop becomes the zoom that the file opens with."""
    if options.labels == "none":
        bare = {
            grid.name: replace(
                grid, labels=(), zones=None, run_label=None, readout=grid.readout or grid.labels
            )
            for grid in figure.grids
        }
        figure = figure.with_panels(bare)
    extents = {
        name: [down.start, down.stop, across.start, across.stop]
        for name, (down, across) in options.windows().items()
    }
    data = {
        "payload": portable(sized_for(figure, *_USUAL_ROOM), legend=options.legend),
        "theme": options.theme,
        "windows": extents,
    }
    code, title = script("figure_file"), escape(one_line(figure.title))
    return Template((STATIC / "html" / "figure.html").read_text("utf-8")).substitute(
        theme=options.theme,
        record=record,
        scripts=script_source(code),
        title=title or "tilescope",
        style=page_style("views", "figure", "figure_file"),
        heading=title and f"<h1>{title}</h1>",
        caption="".join(f"<p>{escape(one_line(line))}</p>" for line in figure.caption),
        data=inert_json(data),
        script=code,
    )
