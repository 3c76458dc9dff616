"""The one adapter from a Figure's marks to Bokeh glyphs."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import panel as pn
from bokeh import models
from bokeh.models import ColumnDataSource, FixedTicker, LinearAxis, Range1d, glyphs

from ..figures.colours import ink_on, mix, solid
from ..figures.drawing.plots import Frame, ticks
from ..figures.marks import Box, Chart, Dot, Line, Link, Plot, Text
from ..figures.themes import THEMES, Theme

_FONT = "Roboto, sans-serif"
_WORDS: dict[str, Any] = {"x": "x", "y": "y", "text": "text", "text_baseline": "middle"}
_WORDS |= {"text_font": {"value": _FONT}, "text_align": "center"}
_CURVE: dict[str, Any] = {name: name for name in ("x0", "y0", "x1", "y1")} | {"line_color": "colour"}
_BENT: dict[str, Any] = {"cx0": "x0", "cx1": "x1", "cy0": "middle", "cy1": "middle"}
_BOX: dict[str, Any] = {name: name for name in ("x", "y", "width", "height")}

Columns = dict[str, list[Any]]

# From the bottom layer to the top. A plot gets a layer when it first has marks for it.
_LAYERS: dict[str, Callable[[], Any]] = {
    "bars": lambda: glyphs.Quad(
        left="x0",
        right="x1",
        bottom="y0",
        top="y1",
        fill_color="fill",
        line_color="edge",
        line_width=0.6,
        hatch_pattern="hatch",
        hatch_color="ink",
        hatch_alpha=0.4,
        hatch_scale=8,
    ),
    "links": lambda: glyphs.Bezier(**_CURVE, **_BENT, line_width=2),
    "dashed links": lambda: glyphs.Bezier(**_CURVE, **_BENT, line_width=1.5, line_dash="dashed"),
    "lines": lambda: glyphs.Segment(**_CURVE, line_width=1.3),
    "dashed lines": lambda: glyphs.Segment(**_CURVE, line_width=1.3, line_dash="dashed"),
    "boxes": lambda: glyphs.Rect(
        **_BOX, fill_color="colour", line_color="colour", fill_alpha=0.18, border_radius=5
    ),
    "dots": lambda: glyphs.Scatter(x="x", y="y", size="size", fill_color="colour", line_color=None),
    "texts": lambda: glyphs.Text(**_WORDS, text_font_size="size", text_font_style="style", text_color="ink"),
}
_LEVELS = {"bars": "underlay", "texts": "annotation"}


def _columns(names: Sequence[str], marks: Sequence[Sequence[Any]]) -> Columns:
    return {name: [mark[index] for mark in marks] for index, name in enumerate(names)}


def _texts(texts: Sequence[tuple[Text, str]]) -> Columns:
    """Each comes with its ink."""
    rows = [(*text[:3], f"{text.size}px", "bold" if text.bold else "normal", ink) for text, ink in texts]
    return _columns(("x", "y", "text", "size", "style", "ink"), rows)


def _chart_layers(chart: Chart, theme: Theme) -> dict[str, Columns]:
    layers = {"boxes": _columns(Box._fields, chart.boxes)}
    for name, dashed in (("links", False), ("dashed links", True)):
        links = [(*link, (link.y0 + link.y1) / 2) for link in chart.links if link.dashed == dashed]
        layers[name] = _columns((*Link._fields, "middle"), links)
    layers["texts"] = _texts([(text, theme.ink) for text in chart.texts])
    return layers


def _plot_layers(plot: Plot, theme: Theme) -> dict[str, Columns]:
    frame, bars, texts = Frame(plot, plot.width, plot.height), [], []
    for bar in (bar for bar in plot.bars if bar.y0 != bar.y1):
        fill = solid(bar.colour, theme.paper)
        bars.append((*bar[:4], fill, mix(fill, "#000000", 0.3), ink_on(fill), "/" if bar.hatched else " "))
        if size := int(frame.text_size(bar)):
            text = Text((bar.x0 + bar.x1) / 2, (bar.y0 + bar.y1) / 2, bar.text, size)
            texts.append((text, ink_on(fill)))
    return {
        "bars": _columns(("x0", "x1", "y0", "y1", "fill", "edge", "ink", "hatch"), bars),
        "lines": _columns(Line._fields, [line for line in plot.lines if not line.dashed]),
        "dashed lines": _columns(Line._fields, [line for line in plot.lines if line.dashed]),
        "dots": _columns(Dot._fields, plot.dots),
        "texts": _texts(texts),
    }


def _verbatim(text: str) -> str:
    """Bokeh reads an axis's text between $$, \\[ or \\( as TeX. A space of no width breaks those up."""
    return re.sub(r"[$\\<]", "\\g<0>\u200b", text)


class ChartPane:
    """A Bokeh plot that is built once and refilled."""

    def __init__(self) -> None:
        self._ranges = Range1d(0, 1), Range1d(1, 0)
        self.plot = models.Plot(
            x_range=self._ranges[0],
            y_range=self._ranges[1],
            toolbar_location=None,
            min_border=0,
            sizing_mode="stretch_both",
            outline_line_alpha=0,
            background_fill_alpha=0,
            border_fill_alpha=0,
        )
        self._sources: dict[str, ColumnDataSource] = {}
        self._axes: list[tuple[LinearAxis, FixedTicker]] = []
        self._rules: models.Grid | None = None
        self._shown: tuple[Chart | Plot, bool] | None = None
        self.pane = pn.pane.Bokeh(self.plot, sizing_mode=self.plot.sizing_mode, margin=0)
        self.pane.stylesheets = [":host { opacity: var(--answer, 1); }"]

    def show(self, chart: Chart | Plot, dark: bool) -> None:
        if self._shown is not None and self._shown[0] is chart and self._shown[1] == dark:
            return
        self._shown, theme = (chart, dark), THEMES["dark" if dark else "light"]
        if isinstance(chart, Plot):
            for scale, bounds in zip((chart.x, chart.y), self._ranges, strict=True):
                bounds.update(start=scale.start, end=scale.end)
            self._show_axes(chart, theme)
            self._fill(_plot_layers(chart, theme))
        else:
            self._ranges[0].update(start=-2, end=chart.width + 6)
            self._ranges[1].update(start=chart.height, end=0)
            self._fill(_chart_layers(chart, theme))
        for guide in (*(axis for axis, _ in self._axes), *filter(None, [self._rules])):
            guide.visible = isinstance(chart, Plot)

    def _fill(self, layers: Mapping[str, Columns]) -> None:
        for name, glyph in _LAYERS.items():
            source = self._sources.get(name)
            columns = layers.get(name) or {column: [] for column in (source.data if source else ())}
            if source is None and any(columns.values()):
                self._sources[name] = ColumnDataSource(data=dict(columns))
                self.plot.add_glyph(self._sources[name], glyph(), level=_LEVELS.get(name, "glyph"))
            elif source is not None and source.data != columns:
                source.data = dict(columns)

    def _show_axes(self, plot: Plot, theme: Theme) -> None:
        if self._rules is None:
            for side in ("below", "left"):
                ticker = FixedTicker()
                axis = LinearAxis(ticker=ticker, major_tick_in=0, major_tick_out=3, axis_label_standoff=3)
                axis.update(axis_label_text_font=_FONT, axis_label_text_font_style="normal")
                axis.update(axis_label_text_font_size="12px", major_label_text_font=_FONT)
                axis.update(axis_line_alpha=0.6, major_tick_line_alpha=0.6)
                # The ticks are chosen for the width that the plot wishes, and it may get less.
                axis.major_label_policy = models.NoOverlap(min_distance=1)
                self.plot.add_layout(axis, side)
                self._axes.append((axis, ticker))
            self._rules = models.Grid(dimension=1, ticker=self._axes[1][1], level="image")
            self.plot.add_layout(self._rules)
            self.plot.update(min_border_top=7, min_border_right=12)
        self._rules.grid_line_color = theme.rule
        scales = ticks(plot.x, plot.width, False), ticks(plot.y, plot.height, True)
        for (axis, ticker), scale, marks in zip(self._axes, (plot.x, plot.y), scales, strict=True):
            ticker.ticks = [float(place) for place, _ in marks]
            axis.update(
                axis_label=_verbatim(scale.title) or None,
                major_label_overrides={float(place): _verbatim(text) for place, text in marks},
                axis_label_text_color=theme.faint,
                major_label_text_color=theme.faint,
                major_tick_line_color=theme.faint if scale is plot.x else None,
                axis_line_color=theme.faint if scale is plot.x else None,
            )
