"""Lists, text boxes, buttons and tabs that follow a store.

Panel's own widgets echo a value back when their options change, which would pass for the user's
choice. These send only what the user does, and a visitor's page builds them much faster.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import panel as pn
import param

from ...layouts.core.errors import LayoutError
from ..figures.assets import stylesheet
from .answers import Codes
from .components import Component, Receive, column, filling, rendered_by
from .store import Store

T = TypeVar("T", int, tuple[int, ...])
S = TypeVar("S", bound=Store[Any, Any])
_TAB_ROOM = {"min-height": "272px"}  # The titles, and what static/js/piece.js brings into the window.


class Controls(Component):
    """The component of one control, or of a toolbar. A message has the number of its control as {part}."""

    parts = param.String(doc="What each control shows, as JSON, since Bokeh would walk through a list.")
    groups = param.List([], doc="A toolbar's nested rows, with {part, style} for each control.")
    _esm = rendered_by("controls")
    _stylesheets: ClassVar = [stylesheet("controls", "field", "piece")]

    def __init__(self, controls: Sequence[Control], **params: Any) -> None:
        self._controls = controls
        super().__init__(self._pass_on, margin=0, **params)
        for control in controls:
            control.drawn_by = self
        self.refresh()

    def refresh(self) -> None:
        self.parts = json.dumps([control.shown for control in self._controls])
        if (visible := not all(control.shown["hidden"] for control in self._controls)) != self.visible:
            self.visible = visible

    def _pass_on(self, message: dict[str, Any]) -> None:
        if isinstance(part := message.get("part"), int) and 0 <= part < len(self._controls):
            self._controls[part].receive(message)


class Control:
    """The server's side of a field or a piece, which static/js/field.js and piece.js draw.

    A field is a list or a box. It sends {text}, with {base} or {enter} from a box. A piece is a button,
    a switch, a row of tabs or links, a block of code or a table. It sends {chosen}.
    """

    def __init__(self, receive: Receive, size: dict[str, Any], **shown: Any) -> None:
        self.receive, self.size = receive, size
        self.shown = {"hidden": False, **shown}
        self.drawn_by: Controls | None = None

    def __panel__(self) -> Controls:
        return self.box

    @property
    def box(self) -> Controls:
        """Its component. It gets one of its own unless it is in a toolbar."""
        return self.drawn_by or Controls([self], **self.size)

    def change(self, **shown: Any) -> None:
        """Set anything that it shows, such as `label`.

        A box's `invalid` and a button's `disabled` are the words that say why, or else empty.
        """
        if (new := self.shown | shown) != self.shown:
            self.shown = new
            if self.drawn_by:
                self.drawn_by.refresh()

    def set_visible(self, visible: bool) -> None:
        self.change(hidden=not visible)


class _Field(Control):
    def __init__(self, receive: Receive, width: int | None, **shown: Any) -> None:
        size = {"width": width} if width else {"sizing_mode": "stretch_width", "min_width": 60}
        super().__init__(receive, {"height": 32, **size}, text="", **shown)


class _Piece(Control):
    def __init__(self, press: Callable[[Any], object], stretch: bool, **shown: Any) -> None:
        size = {"sizing_mode": "stretch_width"} if stretch else {"align": "center"}
        super().__init__(lambda message: press(message.get("chosen")), size, **shown)


def toolbar(*parts: Control | tuple[Any, ...], **params: Any) -> Controls:
    """A row of controls as one component, since each component costs every visitor 2 ms of the server's time.

    A tuple is a group that stays on one line, and a tuple within that has no gaps.
    """
    controls: list[Control] = []

    def placed(part: Control | tuple[Any, ...]) -> Any:
        if isinstance(part, tuple):
            return [*map(placed, part)]
        controls.append(part)
        widths = {name: part.size.get(name) for name in ("width", "min_width", "max_width")}
        style = {name.replace("_", "-"): f"{pixels}px" for name, pixels in widths.items() if pixels}
        flex = "1 1 0" if "sizing_mode" in part.size else "none"
        return {"part": len(controls) - 1, "style": {"flex": flex, "width": "auto", **style}}

    groups = placed(parts)
    return Controls(controls, groups=groups, sizing_mode="stretch_width", **params)


def labelled(options: Iterable[Any]) -> dict[str, Any]:
    """Options by their labels: a mapping's keys, or else each one's own text."""
    return dict(options) if isinstance(options, Mapping) else {str(option): option for option in options}


def _label_of(options: Mapping[str, Any], value: Any) -> str | None:
    return next((label for label, option in options.items() if option == value), None)


class Picker(_Field):
    def __init__(self, label: str, choose: Callable[[Any], object], width: int | None = None) -> None:
        super().__init__(self._receive, width, label=label, options=[])
        self._choose = choose
        self._options: Mapping[str, Any] = {}

    def _receive(self, message: dict[str, Any]) -> None:
        if (text := str(message.get("text"))) in self._options:
            self.change(text=text)
            self._choose(self._options[text])

    def show(self, options: Iterable[Any], value: Any) -> None:
        self._options = labelled(options)
        self.change(options=list(self._options), text=_label_of(self._options, value) or "")


class TextBox(_Field):
    """`typed` hears every change, and `entered` the Enter key."""

    def __init__(
        self,
        label: str,
        typed: Callable[[str], object] = str,
        entered: Callable[[str], object] = str,
        width: int | None = None,
        hint: str = "",
    ) -> None:
        super().__init__(self._receive, width, label=label, hint=hint, revision=0)
        self._typed, self._entered = typed, entered
        self.text = ""

    def _receive(self, message: dict[str, Any]) -> None:
        self.text = str(message.get("text", ""))
        if message.get("base") != self.shown["revision"]:  # The box may show something else by now.
            self._send_text()
        self._typed(self.text)
        if message.get("enter"):
            self._entered(self.text)

    def show(self, text: str, unless_typed: bool = False) -> None:
        """With `unless_typed`, spaces around what was typed do not count as a difference."""
        if text != (self.text.strip() if unless_typed else self.text):
            self.text = text
            self._send_text()

    def _send_text(self) -> None:
        self.change(text=self.text, revision=self.shown["revision"] + 1)


class Numbers(TextBox, Generic[T]):
    """A box for what `read` gives: a whole number or a few, or else nothing. `wanted` says which."""

    def __init__(
        self,
        label: str,
        hint: str,
        width: int,
        read: Callable[[str, str], T],
        wanted: str,
        choose: Callable[[T | None], object],
    ) -> None:
        super().__init__(label, self._typed_in, width=width, hint=hint)
        self._read: Callable[[str, str], T] = read
        self._choose: Callable[[T | None], object] = choose
        self._numbers: T | None = None
        self._wanted = wanted

    def _typed_in(self, text: str) -> None:
        try:
            self._numbers = self._read(text, "") if text.strip() else None
        except LayoutError:
            self.change(invalid=f"Type {self._wanted}")
        else:
            self.change(invalid="")
            self._choose(self._numbers)

    def show_numbers(self, value: T | None, problem: str) -> None:
        self.change(invalid=problem)
        if value != self._numbers:
            self._numbers = value
            numbers = value if isinstance(value, tuple) else [value]
            self.show("" if value is None else ", ".join(map(str, numbers)))


class Button(_Piece):
    """`kind` is "primary", "plain" or "quiet". `title` names a button whose label is only a sign."""

    def __init__(
        self, label: str, on_click: Callable[[], object], kind: str = "plain", title: str = ""
    ) -> None:
        super().__init__(lambda _: on_click(), False, piece="button", label=label, kind=kind, title=title)


class Toggle(_Piece):
    def __init__(self, label: str, choose: Callable[[bool], object], on: bool = False) -> None:
        self._choose = choose
        super().__init__(self._flip, False, piece="toggle", label=label, on=on)

    def _flip(self, on: Any) -> None:
        self.show(bool(on))
        self._choose(bool(on))

    def show(self, on: bool) -> None:
        self.change(on=on)


class Links(_Piece):
    """A label, and a row of choices: buttons ("links", "strip"), or one of several ("tabs", "segments")."""

    def __init__(self, label: str, choose: Callable[[Any], object], piece: str = "links") -> None:
        self._options: Mapping[str, Any] = {}
        self._choose = choose
        super().__init__(self._pressed, piece != "segments", piece=piece, label=label, options=[])

    def _pressed(self, text: Any) -> None:
        if isinstance(text, str) and text in self._options:
            self._choose(self._options[text])

    def show(self, options: Mapping[str, Any], value: Any = None) -> None:
        self._options = options
        self.change(options=list(options), active=_label_of(options, value))
        self.set_visible(bool(options))


def tabbed(
    store: S,
    field: str,
    tabs: Mapping[str, tuple[str, Callable[[S], Any]]],
    choose: Callable[[str], object] | None = None,
    fill: bool = False,
) -> pn.Column:
    """`tabs` maps each value of a field to a title and a builder. A tab is built when first opened.

    `choose` hears a click, in place of the field being set. With `fill`, a tab takes all the height.
    """
    bar = Links("", choose or store.setter(field), "tabs")
    bar.box.styles = {"flex": "none"}
    built: dict[str, pn.Column] = {}
    size: dict[str, Any] = {"sizing_mode": "stretch_both" if fill else "stretch_width", "margin": 0}
    # The least height keeps the page from scrolling back while a tab's content is on its way.
    whole = filling(bar, gap=4) if fill else pn.Column(bar, styles={"gap": "8px", **_TAB_ROOM}, **size)
    scrolls = {"min-height": "0", "overflow": "hidden auto", "padding-top": "9px"} if fill else {}

    def show(chosen: str) -> None:
        bar.show({title: key for key, (title, _) in tabs.items()}, chosen)
        for key, panel in built.items():
            panel.visible = key == chosen
        if chosen not in built:
            built[chosen] = pn.Column(tabs[chosen][1](store), styles=scrolls, **size)
            whole.append(built[chosen])

    store.show(field, show)
    return whole


class Code(_Piece):
    """Text to copy."""

    def __init__(self, label: str = "", text: str = "") -> None:
        super().__init__(str, True, piece="code", label=label, text=text)

    def show(self, text: str, label: str | None = None, copyable: bool = True) -> None:
        """Text that is not `copyable` is a remark, such as why there is no code."""
        self.change(text=text, remark=not copyable, **{} if label is None else {"label": label})


class CodeList:
    """As many blocks of code as there are. A block is built when it is first needed."""

    def __init__(self) -> None:
        self._blocks: list[Code] = []
        self._column = column(gap=8)

    def __panel__(self) -> pn.Column:
        return self._column

    def show(self, codes: Codes) -> None:
        added = [Code() for _ in codes[len(self._blocks) :]]
        self._blocks += added
        for index, block in enumerate(self._blocks):
            block.set_visible(index < len(codes))
        for block, (label, text, copyable) in zip(self._blocks, codes, strict=False):
            block.show(text, label, copyable)
        if added:
            self._column.extend(added)
        self._column.visible = bool(codes)


class Table(_Piece):
    """Rows of text; `choose` hears the index of a clicked one. Without a `height` it grows to fit."""

    def __init__(
        self,
        columns: Sequence[str],
        choose: Callable[[int], object] | None = None,
        height: int | str | None = None,
        label: str = "",
    ) -> None:
        self._choose = choose
        limit = f"{height}px" if isinstance(height, int) else height
        shown = {"columns": list(columns), "rows": [], "height": limit, "clickable": choose is not None}
        super().__init__(self._pressed, True, piece="table", label=label, **shown)

    def _pressed(self, row: Any) -> None:
        """The rows may have changed since the click, so the row is found by its cells."""
        if self._choose and isinstance(row, dict):
            rows = self.shown["rows"]
            same = [index for index, cells in enumerate(rows) if cells == row.get("cells")]
            if same:
                self._choose(next((index for index in same if index == row.get("index")), same[0]))

    def show(self, rows: Sequence[Sequence[object]], selected: int | None = None) -> None:
        self.change(rows=[[str(cell) for cell in row] for row in rows], active=selected)
