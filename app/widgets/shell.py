"""One visitor's pages, tied to the address and to each other."""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as mui
from panel.io.state import set_curdoc

from ...layouts.core.errors import LayoutError, LimitError
from ...layouts.core.wording import quoted
from ..figures.assets import STATIC
from ..figures.embedded import read_record
from ..server import links, pool, uploads
from ..server.gate import is_local, session_request
from ..server.throttle import Throttle
from ..server.tuning import keep_styles_local, unlink_busy
from ..states import ViewState, restore_state
from .components import Bar, filling, guard_messages
from .controls import Links
from .export_dialog import ExportDialog
from .page import Page, Settings

_SHARED = {"shape": {"borderRadius": 6}, "typography": {"fontSize": 13, "button": {"textTransform": "none"}}}
_NIGHT = {"default": "#14181f", "paper": "#14181f"}
_THEME = {
    "light": {**_SHARED, "palette": {"primary": {"main": "#0072b2"}}},
    "dark": {**_SHARED, "palette": {"primary": {"main": "#56b4e9"}, "background": _NIGHT}},
}
_STYLE = {
    "& .header": {
        "backgroundColor": "#1c2330",
        "backgroundImage": "none",
        "boxShadow": "none",
        "color": "#fff",
    },
    "& .MuiToolbar-root": {"minHeight": "46px", "height": "46px"},
    "& .title": {"fontSize": "19px", "fontWeight": 500},
    "& .logo": {"height": "24px !important", "padding": 0},
    "& .MuiToolbar-root > .MuiBox-root:has(.child-wrapper)": {"minWidth": 0},
    "@media (max-width: 900px)": {"& .title": {"display": "none"}},
    "& .sidebar": {"backgroundImage": "none"},
}
_OPENINGS = Throttle(rate=4, burst=150)  # For each address; a class behind one proxy shares them.
_USUAL_SECONDS = 0.01  # A change usually keeps the server busy for this long.
_LINK_SECONDS = 0.1  # The link waits this long for an answer, so that one message carries both.
_NARROWEST_SIDEBAR = 350


def frame(header: list[Any], sidebar: Any, main: Any) -> mui.Page:
    page = mui.Page(
        title="tilescope",
        logo=STATIC / "logo.svg",
        favicon=STATIC / "logo.svg",
        header=header,
        sidebar=[sidebar],
        main=[main],
        sidebar_width=440,
        busy_indicator=None,
        theme_config=_THEME,
        sx=_STYLE,
    )
    unlink_busy(page)
    return page


class Shell:
    """The `Host` of every page. A page is built when it is first opened, and then kept."""

    def __init__(self, kinds: Mapping[str, type[Page]], settings: Settings) -> None:
        document = pn.state.curdoc
        assert document is not None
        self._document = document
        keep_styles_local(document)
        self.settings = settings
        self.query: Mapping[str, Any] = {
            name: [value.decode(errors="replace") for value in values]
            for name, values in pn.state.session_args.items()
        }
        self.is_local = is_local(session_request())
        self._kinds = kinds
        self._pages: dict[str, Page] = {}
        self._parts: dict[str, tuple[pn.Column, pn.Column]] = {}
        self._widths: dict[str, int] = {}
        self._window_width = 1280
        self._current = ""
        self._arriving = False
        self._link_is_stale = False
        self._messages = Throttle(rate=25, burst=400)
        self._complaints = Throttle(rate=1, burst=3)
        guard_messages(document, self._guard)

        titles = [[name, kind.title] for name, kind in self._kinds.items()]
        self._bar = Bar(self._heard, pages=titles, sizing_mode="stretch_width", margin=0, align="center")
        self._handover = Links("Open in", self._hand_over, "strip")
        self._sidebars = filling(gap=0)
        self._mains = pn.Column(sizing_mode="stretch_width", margin=0)
        styles = {"height": "calc(100vh - 54px)", "padding": "10px 12px 6px", "gap": "6px"}
        side = pn.Column(self._sidebars, self._handover, sizing_mode="stretch_width", margin=0, styles=styles)
        self._export = ExportDialog(self, lambda: self._pages.get(self._current))
        self.frame: mui.Page = frame([self._bar, self._export.box], side, self._mains)
        self.frame.param.watch(self._follow_theme, "dark_theme")

    def schedule(self, callback: Callable[[], None], after: float = 0) -> None:
        def run() -> None:
            with set_curdoc(self._document), pn.io.hold(self._document):
                callback()
                self._show_takers()
                self._refresh_link()

        if self._document.session_context is None:  # The visitor has left.
            return
        if after:
            self._document.add_timeout_callback(run, round(1000 * after))
        else:
            self._document.add_next_tick_callback(run)

    def _guard(self, handle: Callable[[], object]) -> None:
        start = time.thread_time()
        try:
            if not self._messages.allows():
                raise LimitError(
                    f"past the limit of {self._messages.rate} changes a second; make the last one again"
                )
            with pn.io.hold(self._document):
                handle()
        except LayoutError as error:
            self.complain(error)
        else:  # A slow change counts as several, or a flood of them would never reach the rate.
            self._messages.allows(cost=(time.thread_time() - start) / _USUAL_SECONDS)

    def open(self, state: ViewState) -> None:
        with self._one_step():
            self._page(state.page).store.open(state)
            self._show(state.page)

    def save(self, name: str, data: bytes) -> None:
        self._bar.send({"save": name, "data": zlib.compress(data, 1)})

    def complain(self, error: LayoutError) -> None:
        words = f"{error.location}: {error.problem}" if error.location else error.problem
        if self._complaints.allows(words):
            self._bar.send({"complaint": words})

    def receive(self, dropped: Any, take: Callable[[dict[str, str]], None]) -> None:
        try:
            files = uploads.contents(dropped)
            record = next(filter(None, map(read_record, files.values())), None)
            if record is None or record.state is None:
                take(uploads.texts(files))
            else:
                self.open(restore_state(record.state))
                self._export.adopt(record)
        except LayoutError as error:
            self.complain(error)

    def _page(self, name: object) -> Page:
        if not isinstance(name, str) or name not in self._kinds:
            raise LayoutError(f"this opens the page {quoted(name)}, which this version of tilescope lacks")
        if name not in self._pages:
            page = self._pages[name] = self._kinds[name](self)
            page.store.publish(dark=self.frame.dark_theme)
            page.store.watch(["state"], partial(self._changed, name))
            side = [] if page.sidebar is None else [page.sidebar]
            self._parts[name] = filling(*side), pn.Column(page.main, sizing_mode="stretch_width", margin=0)
        return self._pages[name]

    def _show(self, name: str) -> None:
        if name == self._current:
            return
        if self._current:
            self._widths[self._current] = self.frame.sidebar_width  # It may have been dragged.
        self._current, page = name, self._pages[name]
        for column, index in ((self._sidebars, 0), (self._mains, 1)):
            for other, parts in self._parts.items():
                parts[index].visible = other == name
            if not any(part is self._parts[name][index] for part in column):
                column.append(self._parts[name][index])
        usual = max(_NARROWEST_SIDEBAR, min(page.sidebar_width, self._window_width * 2 // 5))
        self.frame.param.update(
            sidebar_width=self._widths.get(name, usual), sidebar_open=bool(page.sidebar_width)
        )
        self._handover.show({})

    def _show_takers(self) -> None:
        """While the text gives no layout the buttons stay, so that the sidebar does not jump."""
        if self._current and (query := self._pages[self._current].offers()):
            others = {name: kind for name, kind in self._kinds.items() if name != self._current}
            self._handover.show({kind.title: name for name, kind in others.items() if kind.suits(query)})

    @contextmanager
    def _one_step(self, arrival: bool = False) -> Iterator[None]:
        """All changes within make one entry of the browser's history, or none on arrival."""
        self._arriving = True
        try:
            with pn.io.hold(self._document):
                yield
        except LayoutError as error:
            self.complain(error)
        finally:
            self._arriving = False
        if not self._current:
            self._visit("explore")
        self._show_takers()
        self._record(arrival)

    def _visit(self, name: str) -> None:
        page = self._page(name)
        if not page.store.revision:
            page.store.load(page.example())
        self._show(name)

    def _heard(self, message: dict[str, Any]) -> None:
        if "token" in message:  # Panel drops changes that are made before onload.
            if isinstance(width := message.get("width"), int):
                self._window_width = width
            pn.state.onload(partial(self._arrive, str(message["token"])))
        elif "page" in message:
            with self._one_step():
                self._visit(message["page"])
        elif "drop" in message and self._current:
            self.receive(message["drop"], self._pages[self._current].drop)

    def _arrive(self, token: str) -> None:
        """On opening, Back and Forward. Nothing is drawn sooner: only the browser knows the #fragment."""
        with self._one_step(arrival=True):
            if token:
                state = restore_state(links.decode(token))
            else:
                page = self._page(self.query.get("page", ["explore"])[-1])
                state = page.store.state.restore(page.from_address(self.query))
            self._page(state.page).store.open(state)
            self._show(state.page)

    def _hand_over(self, name: str) -> None:
        with self._one_step():
            query = self._pages[self._current].offers()
            if query is None:
                raise LayoutError("there is no layout to hand over yet")
            self._visit(name)
            self._pages[name].take(query)

    def _changed(self, name: str) -> None:
        if name != self._current or self._arriving:
            return
        if not pool.is_busy(self.schedule):
            self._record()
        elif not self._link_is_stale:
            self._link_is_stale = True
            self.schedule(self._refresh_link, after=_LINK_SECONDS)

    def _refresh_link(self) -> None:
        if self._link_is_stale:
            self._record()

    def _record(self, arrival: bool = False) -> None:
        self._link_is_stale = False
        token = links.encode(self._pages[self._current].store.state.stored())
        self._bar.entry = {"token": token, "page": self._current, "arrival": arrival}

    def _follow_theme(self, event: Any) -> None:
        for page in self._pages.values():
            page.store.publish(dark=event.new)


def build(pages: Mapping[str, type[Page]], settings: Settings) -> Any:
    """What a new visitor gets."""
    if not _OPENINGS.allows(session_request().remote_ip):
        return pn.pane.Str(
            f"Past the limit of {_OPENINGS.rate} new pages a second from one address. Reload in a moment."
        )
    return Shell(pages, settings).frame
