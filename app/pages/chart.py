"""The one adapter from a Figure's marks to Bokeh glyphs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import panel as pn
from bokeh.models import ColumnDataSource, Plot, Range1d, glyphs

from ..figures.figure import Box, Chart, Gauge, Link, Text

_FONT = {"text_font": {"value": "Roboto, sans-serif"}, "text_align": "center", "text_baseline": "middle"}


def _columns(kind: Any, marks: Sequence[tuple[Any, ...]]) -> dict[str, list[Any]]:
    return {name: [mark[index] for mark in marks] for index, name in enumerate(kind._fields)}


class ChartPane:
    """A Bokeh plot that is built once and refilled. The browser finds its gauges by name."""

    def __init__(self, height: int) -> None:
        self._x, self._y = Range1d(0, 1), Range1d(1, 0)
        self._plot = Plot(
            x_range=self._x, y_range=self._y, toolbar_location=None, min_border=0, height=height
        )
        self._plot.update(
            sizing_mode="stretch_width", outline_line_alpha=0, background_fill_alpha=0, border_fill_alpha=0
        )
        self._sources = {
            name: ColumnDataSource(name=name) for name in ("solid", "dashed", "boxes", "texts", "gauges")
        }
        self.show(Chart(1, 1), dark=False)
        curve = {
            "x0": "x0",
            "y0": "y0",
            "x1": "x1",
            "y1": "y1",
            "cx0": "x0",
            "cx1": "x1",
            "cy0": "middle",
            "cy1": "middle",
        }
        box = {
            "x": "x",
            "y": "y",
            "width": "width",
            "height": "height",
            "fill_color": "colour",
            "line_color": "colour",
        }
        words = {"x": "x", "y": "y", "text": "text", **_FONT}
        badge = {
            "background_fill_color": "#d1001f",
            "background_fill_alpha": "alpha",
            "padding": (4, 2),
            "border_radius": 7,
        }
        made: dict[str, Any] = {
            "solid": glyphs.Bezier(**curve, line_color="colour", line_width=2),
            "dashed": glyphs.Bezier(**curve, line_color="colour", line_width=1.5, line_dash="dashed"),
            "boxes": glyphs.Rect(**box, fill_alpha=0.18, border_radius=5),
            "texts": glyphs.Text(**words, text_font_size="size", text_font_style="style", text_color="ink"),
            "gauges": glyphs.Text(
                **words,
                **badge,
                text_font_size="11px",
                text_font_style="bold",
                text_color="white",
                text_alpha="alpha",
            ),
        }
        for name, glyph in made.items():
            self._plot.add_glyph(self._sources[name], glyph)
        self.pane = pn.pane.Bokeh(self._plot, sizing_mode="stretch_width", margin=0)

    def show(self, chart: Chart, dark: bool) -> None:
        self._x.update(start=-2, end=chart.width + 6)
        self._y.update(start=chart.height, end=0)
        data = {"boxes": _columns(Box, chart.boxes)}
        for name, dashed in (("solid", False), ("dashed", True)):
            links = [link for link in chart.links if link.dashed == dashed]
            data[name] = _columns(Link, links) | {"middle": [(link.y0 + link.y1) / 2 for link in links]}
        data["texts"] = _columns(Text, chart.texts) | {
            "size": [f"{text.size}px" for text in chart.texts],
            "style": ["bold" if text.bold else "normal" for text in chart.texts],
            "ink": ["#e8ebf0" if dark else "#1c2330"] * len(chart.texts),
        }
        data["gauges"] = _columns(Gauge, chart.gauges) | {
            "text": [""] * len(chart.gauges),
            "alpha": [0] * len(chart.gauges),
        }
        for name, columns in data.items():
            self._sources[name].data = dict(columns)
