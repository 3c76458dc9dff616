"""Lists, text boxes, buttons and tabs that follow a store.

Panel's own widgets echo a value back when their options change, which would pass for the user's
choice. These send only what the user does, and a visitor's page builds them much faster.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import panel as pn
import param

from ...layouts.core.errors import LayoutError
from ..figures.assets import stylesheet
from .answers import Codes
from .components import Component, column, filling, rendered_by
from .store import Store

T = TypeVar("T", int, tuple[int, ...])
S = TypeVar("S", bound=Store[Any, Any])
_TAB_ROOM = {"min-height": "272px"}  # The titles, and what static/js/piece.js brings into the window.


class Field(Component):
    """Sends {text}, with {base} or {enter} from a box. It is a list if `shown` has options."""

    shown = param.Dict({})
    _esm = rendered_by("field")
    _stylesheets: ClassVar = [stylesheet("field")]


class Piece(Component):
    """A button, switch, row of tabs or links, block of code or table, as `shown` says. It sends {chosen}."""

    shown = param.Dict({})
    _esm = rendered_by("piece")
    _stylesheets: ClassVar = [stylesheet("piece")]


class Control:
    """The server's side of one `Field` or `Piece`."""

    piece: Field | Piece

    def __panel__(self) -> Field | Piece:
        return self.piece

    def change(self, **shown: Any) -> None:
        """Set anything that static/js/field.js or piece.js shows, such as `label`.

        A box's `invalid` and a button's `disabled` are the words that say why, or else empty.
        """
        if (new := self.piece.shown | shown) != self.piece.shown:  # Param's own comparison is far slower.
            self.piece.shown = new

    def set_visible(self, visible: bool) -> None:
        self.piece.visible = visible


def _field(receive: Callable[[dict[str, Any]], None], width: int | None, **shown: Any) -> Field:
    size = {"width": width} if width else {"sizing_mode": "stretch_width", "min_width": 60}
    return Field(receive, shown={"text": "", **shown}, margin=0, height=32, **size)


def _piece(press: Callable[[Any], object], stretch: bool, **shown: Any) -> Piece:
    size = {"sizing_mode": "stretch_width"} if stretch else {"align": "center"}
    return Piece(lambda message: press(message.get("chosen")), shown=shown, margin=0, **size)


def labelled(options: Iterable[Any]) -> dict[str, Any]:
    """Options by their labels: a mapping's keys, or else each one's own text."""
    return dict(options) if isinstance(options, Mapping) else {str(option): option for option in options}


def _label_of(options: Mapping[str, Any], value: Any) -> str | None:
    return next((label for label, option in options.items() if option == value), None)


class Picker(Control):
    def __init__(self, label: str, choose: Callable[[Any], object], width: int | None = None) -> None:
        self.piece = _field(self._receive, width, label=label, options=[])
        self._choose = choose
        self._options: Mapping[str, Any] = {}

    def _receive(self, message: dict[str, Any]) -> None:
        if (text := str(message.get("text"))) in self._options:
            self.change(text=text)
            self._choose(self._options[text])

    def show(self, options: Iterable[Any], value: Any) -> None:
        self._options = labelled(options)
        self.change(options=list(self._options), text=_label_of(self._options, value) or "")


class TextBox(Control):
    """`typed` hears every change, and `entered` the Enter key."""

    def __init__(
        self,
        label: str,
        typed: Callable[[str], object] = str,
        entered: Callable[[str], object] = str,
        width: int | None = None,
        hint: str = "",
    ) -> None:
        self.piece = _field(self._receive, width, label=label, hint=hint, revision=0)
        self._typed, self._entered = typed, entered
        self.text = ""

    def _receive(self, message: dict[str, Any]) -> None:
        self.text = str(message.get("text", ""))
        if message.get("base") != self.piece.shown["revision"]:  # The box may show something else by now.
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
        self.change(text=self.text, revision=self.piece.shown["revision"] + 1)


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


class Button(Control):
    """`kind` is "primary", "plain" or "quiet". `title` names a button whose label is only a sign."""

    def __init__(
        self, label: str, on_click: Callable[[], object], kind: str = "plain", title: str = ""
    ) -> None:
        self.piece = _piece(lambda _: on_click(), False, piece="button", label=label, kind=kind, title=title)


class Toggle(Control):
    def __init__(self, label: str, choose: Callable[[bool], object], on: bool = False) -> None:
        self._choose = choose
        self.piece = _piece(self._flip, False, piece="toggle", label=label, on=on)

    def _flip(self, on: Any) -> None:
        self.show(bool(on))
        self._choose(bool(on))

    def show(self, on: bool) -> None:
        self.change(on=on)


class Links(Control):
    """A label, and a row of choices: buttons ("links", "strip"), or one of several ("tabs", "segments")."""

    def __init__(self, label: str, choose: Callable[[Any], object], piece: str = "links") -> None:
        self._options: Mapping[str, Any] = {}
        self._choose = choose
        self.piece = _piece(self._pressed, piece != "segments", piece=piece, label=label, options=[])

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
    bar.piece.styles = {"flex": "none"}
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


class Code(Control):
    """Text to copy."""

    def __init__(self, label: str = "", text: str = "") -> None:
        self.piece = _piece(str, True, piece="code", label=label, text=text)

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


class Table(Control):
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
        self.piece = _piece(self._pressed, True, piece="table", label=label, **shown)

    def _pressed(self, row: Any) -> None:
        """The rows may have changed since the click, so the row is found by its cells."""
        if self._choose and isinstance(row, dict):
            rows = self.piece.shown["rows"]
            same = [index for index, cells in enumerate(rows) if cells == row.get("cells")]
            if same:
                self._choose(next((index for index in same if index == row.get("index")), same[0]))

    def show(self, rows: Sequence[Sequence[object]], selected: int | None = None) -> None:
        self.change(rows=[[str(cell) for cell in row] for row in rows], active=selected)
