"""The parts of a page that run in the browser. Each has its module in static/js."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import panel as pn
import param
from panel.custom import JSComponent

from .assets import script, stylesheet


class Component(JSComponent):
    """A component whose messages, always JSON objects, go to `receive`."""

    def __init__(self, receive: Callable[[dict[str, Any]], None], **params: Any) -> None:
        super().__init__(**params)
        self._receive = receive

    def _handle_msg(self, data: Any) -> None:
        if isinstance(data, dict):
            self._receive(data)


class Address(Component):
    """Keeps the address in step with the page. It sends {token} on arrival, Back and Forward."""

    entry = param.Dict({}, doc="{token, arrival}; an arrival's token is only kept for the copy button.")
    file = param.Dict({}, doc="{name, data}: deflated bytes to save.")
    _esm = script("address")
    _stylesheets: ClassVar = [stylesheet()]


class Editor(Component):
    """Sends {edit, text, replaced}, {drop}, {close} and {refused}. What is typed is never echoed back."""

    loaded = param.Dict({"files": [["", ""]]})
    marks = param.Dict({})
    dark = param.Boolean()
    _esm = script("editor")
    _stylesheets: ClassVar = [stylesheet("source")]


class Names(Component):
    """Sends {name: value}; an empty value removes the name."""

    form = param.Dict({"fields": []})
    _esm = script("names")
    _stylesheets: ClassVar = [stylesheet("source")]


class Views(Component):
    """The tile and the register table. Its keys send {thread}, {warp} and {step}."""

    table = param.Dict({})
    look = param.Dict({})
    selection = param.Dict({}, doc="{at, slot}, or empty.")
    notice = param.String()
    dark = param.Boolean()
    _esm = script("views")
    _stylesheets: ClassVar = [stylesheet("views")]


def report(**params: Any) -> pn.pane.HTML:
    """A pane for HTML from `markup`, which escapes every user's word."""
    params = {"sizing_mode": "stretch_width", "margin": 0} | params
    return pn.pane.HTML(disable_math=True, stylesheets=[stylesheet("reports")], **params)
