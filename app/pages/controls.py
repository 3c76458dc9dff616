"""Lists and text boxes that follow a store.

Panel's own widgets echo a value back when their options change, which would pass for the user's
choice. These send only what the user does.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import panel as pn
import param

from ...layouts.core.errors import LayoutError
from ...layouts.notations.source import numbers
from .assets import script, stylesheet
from .components import Component


class Field(Component):
    """Sends {text}, with {enter} if that key was pressed. It is a list if `shown` has options."""

    shown = param.Dict({})
    _esm = script("field")
    _stylesheets: ClassVar = [stylesheet("field")]


class _Control(pn.viewable.Viewer):
    def __init__(self, width: int | None, **shown: Any) -> None:
        super().__init__()
        size = {"width": width} if width else {"sizing_mode": "stretch_width", "min_width": 60}
        self._field = Field(self._receive, shown={"text": "", **shown}, margin=0, height=32, **size)

    def __panel__(self) -> Field:
        return self._field

    def _receive(self, message: dict[str, Any]) -> None:
        raise NotImplementedError

    def change(self, **shown: Any) -> None:
        """Set the label, hint or anything else that static/js/field.js shows."""
        self._field.shown = self._field.shown | shown


class Picker(_Control):
    def __init__(self, label: str, choose: Callable[[Any], object], width: int | None = None) -> None:
        super().__init__(width, label=label, options=[])
        self._choose = choose
        self._options: Mapping[str, Any] = {}

    def _receive(self, message: dict[str, Any]) -> None:
        if (text := str(message.get("text"))) in self._options:
            self.change(text=text)
            self._choose(self._options[text])

    def show(self, options: Mapping[str, Any], value: Any) -> None:
        self._options = options
        self.change(
            options=list(options), text=next((text for text in options if options[text] == value), "")
        )


class TextBox(_Control):
    """`typed` hears every change, and `entered` the Enter key."""

    def __init__(
        self,
        label: str,
        typed: Callable[[str], object] = str,
        entered: Callable[[str], object] = str,
        width: int | None = None,
        hint: str = "",
    ) -> None:
        super().__init__(width, label=label, hint=hint, revision=0)
        self._typed, self._entered = typed, entered
        self.text = ""

    def _receive(self, message: dict[str, Any]) -> None:
        self.text = str(message.get("text", ""))
        self._typed(self.text)
        if message.get("enter"):
            self._entered(self.text)

    def show(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.change(text=text, revision=self._field.shown["revision"] + 1)


class Numbers(TextBox):
    """A box for a few whole numbers, or none."""

    def __init__(
        self, label: str, hint: str, width: int, choose: Callable[[tuple[int, ...] | None], object]
    ) -> None:
        super().__init__(label, self._read, width=width, hint=hint)
        self._choose = choose
        self._numbers: tuple[int, ...] | None = None

    def _read(self, text: str) -> None:
        try:
            self._numbers = numbers(text, "") if text.strip() else None
        except LayoutError:
            self.change(invalid=True)
        else:
            self.change(invalid=False)
            self._choose(self._numbers)

    def show_numbers(self, value: tuple[int, ...] | None, valid: bool) -> None:
        self.change(invalid=not valid)
        if value != self._numbers:
            self._numbers = value
            self.show(", ".join(map(str, value or ())))
