"""Controls that each show one field of a store, and set it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import panel as pn

from .components import report
from .controls import Links, Picker, TextBox, Toggle, labelled
from .store import Store

_LONGEST_LABEL = 80


def listed(options: Iterable[Any], value: Any) -> dict[str, Any]:
    """Options by their labels. A value that is not among them, as from a link, joins them."""
    named = labelled(options)
    return named if value in named.values() else named | {str(value)[:_LONGEST_LABEL]: value}


def picker(
    store: Store[Any, Any], field: str, label: str, options: Iterable[Any], width: int | None = None
) -> Picker:
    control = Picker(label, store.setter(field), width)
    store.show(field, lambda value: control.show(listed(options, value), value))
    return control


def text_box(
    store: Store[Any, Any], field: str, label: str, hint: str = "", width: int | None = None
) -> TextBox:
    control = TextBox(label, lambda text: store.type_in(**{field: text}), width=width, hint=hint)
    control.change(path=[field])
    store.show(field, control.show)
    return control


def toggle(store: Store[Any, Any], field: str, label: str) -> Toggle:
    control = Toggle(label, store.setter(field))
    store.show(field, control.show)
    return control


def segments(store: Store[Any, Any], field: str, label: str, options: Mapping[str, Any]) -> Links:
    control = Links(label, store.setter(field), "segments")
    store.show(field, lambda value: control.show(options, value))
    return control


def html(store: Store[Any, Any], name: str, **params: Any) -> pn.pane.HTML:
    """A pane that shows one of the store's attributes."""
    pane = report(**params)
    store.follow([name], lambda: setattr(pane, "object", getattr(store, name)))
    return pane


def example_list(
    store: Store[Any, Any], titles: Iterable[str], open_example: Callable[[str], object]
) -> Picker:
    """The list of examples. It names one only while the store says that this is on show."""
    control = Picker("Example", lambda title: open_example(title) if title else None)
    options = {title: title for title in titles}

    def show() -> None:
        chosen = options.get(store.example, "")
        control.show(options if chosen else {"Choose an example…": ""} | options, chosen)

    store.follow(["example"], show)
    return control
