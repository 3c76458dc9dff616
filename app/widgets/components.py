"""The parts of a page that run in the browser. Each has its module in static/js."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar
from weakref import WeakKeyDictionary, WeakMethod

import panel as pn
import param
from panel.custom import JSComponent

from ..figures.assets import stylesheet
from ..server import assets

Receive = Callable[[dict[str, Any]], object]
_GUARDS: WeakKeyDictionary[Any, WeakMethod[Any]] = WeakKeyDictionary()


def guard_messages(document: Any, guard: Callable[[Receive, dict[str, Any]], None]) -> None:
    """Have a visitor's method decide whether, and how, each of that visitor's messages is handled."""
    _GUARDS[document] = WeakMethod(guard)


def rendered_by(module: str) -> str:
    """A component's `_esm`. The browser has the module already, so each instance sends only its name."""
    assert module in assets.COMPONENTS
    return f'export const render = (parts) => window[Symbol.for("tilescope.components")]("{module}")(parts);'


class Component(JSComponent):
    """A component whose messages, always JSON objects, go to `receive`."""

    _bundle_path: ClassVar = None  # Panel would search the disk for one, for every instance.

    def __init__(self, receive: Receive, **params: Any) -> None:
        super().__init__(**params)  # type: ignore[no-untyped-call]
        self._receive = receive

    def _handle_msg(self, data: Any) -> None:
        if isinstance(data, dict):
            known = _GUARDS.get(pn.state.curdoc) if pn.state.curdoc else None
            if guard := known and known():
                guard(self._receive, data)
            else:
                self._receive(data)

    def reply(self, **message: Any) -> None:
        """Unlike a parameter, a message leaves no copy in the session."""
        self._send_msg(message)


class Wire(Component):
    """The line to the shell in the browser. Sends {token}, {restore}, {page}, {dark}, {drop} and {paste}."""

    _esm = rendered_by("wire")


class Editor(Component):
    """Sends {edit, text, replaced, base}, {drop}, {close} and {refused}; with `lines`, {file, line}."""

    shown = param.Dict({}, doc="{title, mode, placeholder, field, query, lines}")
    loaded = param.Dict({"files": [["", ""]]}, doc="{files, number, front}")
    marks = param.Dict({})
    _esm = rendered_by("editor")
    _stylesheets: ClassVar = [stylesheet("source", "line_marks")]


class Names(Component):
    """Sends {names: {name: value}}; an empty value removes the name."""

    form = param.Dict({"fields": []})
    _esm = rendered_by("names")
    _stylesheets: ClassVar = [stylesheet("source")]


class Views(Component):
    """The tile, its structure and the register table. Its keys send {thread}, {warp} and {step}."""

    table = param.Dict({})
    look = param.Dict({})
    selection = param.Dict({}, doc="{at, slot}, or empty.")
    beside = param.String("structure", doc="Or registers.")
    notice = param.String()
    dark = param.Boolean()
    _esm = rendered_by("views")
    _stylesheets: ClassVar = [stylesheet("views")]


def _css(gap: int, styles: dict[str, str]) -> dict[str, str]:
    return {"gap": f"{gap}px"} | {name.replace("_", "-"): value for name, value in styles.items()}


def row(*parts: Any, gap: int = 8, **styles: str) -> pn.Row:
    """`styles` are CSS properties, with _ for -, here and in the columns."""
    return pn.Row(*parts, sizing_mode="stretch_width", margin=0, styles=_css(gap, styles))


def wrapping(*parts: Any, gap: str = "10px 8px", **styles: str) -> pn.Row:
    """A row whose parts go on to another line if they must."""
    return pn.Row(
        *parts,
        sizing_mode="stretch_width",
        margin=0,
        styles=_css(0, styles | {"flex_wrap": "wrap", "gap": gap}),
    )


def column(*parts: Any, gap: int = 10, flex: str = "none", **styles: str) -> pn.Column:
    return pn.Column(*parts, sizing_mode="stretch_width", margin=0, styles=_css(gap, styles | {"flex": flex}))


def filling(*parts: Any, gap: int = 10) -> pn.Column:
    """A column that takes all the height that there is."""
    return pn.Column(*parts, sizing_mode="stretch_both", margin=0, styles=_css(gap, {"min_height": "0"}))


def main_column(*parts: Any, gap: int = 2, **styles: str) -> pn.Column:
    """All of a page beside its sidebar."""
    styles = _css(gap, {"padding": "10px 16px", **styles})
    return pn.Column(*parts, sizing_mode="stretch_width", margin=0, styles=styles)


def show_if_any(pane: pn.pane.HTML, html: str) -> None:
    """An empty pane is hidden, so that it leaves no gap."""
    pane.param.update(object=html, visible=bool(html))


def report(**params: Any) -> pn.pane.HTML:
    """A pane for HTML from `markup`, which escapes every user's word."""
    params = {"sizing_mode": "stretch_width", "margin": 0} | params
    return pn.pane.HTML(stylesheets=[stylesheet("reports")], **params)
