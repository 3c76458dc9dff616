"""One session's pages, tied to each other and to the shell in the browser, static/js/shell.

The browser holds the visitor's work. It gives a session every page's state, and hears of each change.
"""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, partial
from typing import Any

import jinja2
import panel as pn
from panel.io.state import set_curdoc
from tornado.ioloop import IOLoop

from ...layouts.core import limits
from ...layouts.core.errors import LayoutError, LimitError
from ...layouts.core.wording import quoted
from ..figures.assets import STATIC
from ..figures.embedded import read_record
from ..server import assets, links, pool, uploads
from ..server.gate import is_local, session_request
from ..server.throttle import Throttle
from ..server.tuning import keep_styles_local
from ..states import ViewState, restore_state
from . import routing
from .components import Wire, filling, guard_messages
from .controls import Links
from .export_dialog import ExportDialog
from .host import Files, Settings
from .page import Page
from .room_button import RoomButton
from .wording import page_words

_OPENINGS = Throttle(rate=4, burst=150)  # For each address; a class behind one proxy shares them.
_USUAL_SECONDS = 0.01  # A change usually keeps the server busy for this long.
_LINK_SECONDS = 0.1  # The link waits this long for an answer, so that one message carries both.


@cache
def _template() -> jinja2.Template:
    template: jinja2.Template = jinja2.Template((STATIC / "html" / "shell.html").read_text("utf-8"))
    return template


def _texts(given: Any) -> dict[str, str]:
    pairs = given.items() if isinstance(given, dict) else ()
    return {name: text for name, text in pairs if isinstance(text, str)}


class Shell:
    """The `Host` of every page. A page is built when it is first opened, and then kept."""

    def __init__(self, kinds: Mapping[str, type[Page]], settings: Settings) -> None:
        document = pn.state.curdoc
        assert document is not None
        self._document, self._loop = document, IOLoop.current()
        keep_styles_local(document)
        self.settings = settings
        self.query: Mapping[str, Any] = {
            name: [value.decode(errors="replace") for value in values]
            for name, values in pn.state.session_args.items()
        }
        self.is_local = is_local(session_request())
        self.kept: Mapping[str, str] = {}
        self._kinds = kinds
        self._pages: dict[str, Page] = {}
        self._parts: dict[str, tuple[Any, Any]] = {}
        self._tokens: dict[str, str] = {}  # The browser's work on pages that are not built yet.
        self._current = ""
        self._dark = False
        self._heard = 0  # The serial number of the browser's last message.
        self._news: dict[str, Any] = {}  # For the browser, and not sent yet.
        self._status: dict[str, Any] = {}  # As it was last sent.
        self._chosen: dict[str, Any] = {}  # The state that was last sent, but for its derived fields.
        self._state_is_new = self._will_tell = False
        self._messages = Throttle(rate=25, burst=400)
        self._complaints = Throttle(rate=1, burst=3)
        guard_messages(document, self._guard)

        self._wire = Wire(self._asked, margin=0)
        self._handover = Links("Open in", self._hand_over, "strip")
        self._sidebars = filling(gap=0)
        self._mains = pn.Column(sizing_mode="stretch_width", margin=0)
        self._export = ExportDialog(self, lambda: self._pages.get(self._current))
        styles = {"height": "calc(100dvh - var(--header))", "padding": "10px 12px 6px", "gap": "6px"}
        side = pn.Column(self._sidebars, self._handover, sizing_mode="stretch_width", margin=0, styles=styles)
        buttons: list[Any] = [self._export.box]
        if settings.hub:
            self._room = RoomButton(self, settings.hub, lambda: self._pages.get(self._current))
            buttons.insert(0, self._room.box)
        self.roots = side, self._mains, pn.Row(*buttons, self._wire, margin=0)

    def schedule(self, callback: Callable[[], None], after: float = 0) -> None:
        def run() -> None:
            with set_curdoc(self._document), self._turn():
                callback()

        def add() -> None:
            if self._document.session_context is None:  # The visitor has left.
                return
            if after:
                self._document.add_timeout_callback(run, round(1000 * after))
            else:
                self._document.add_next_tick_callback(run)

        # A document that is on hold may lose a callback which another thread adds just as the hold ends.
        self._loop.add_callback(add)

    def open(self, state: ViewState) -> None:
        self._page(state.page).store.open(state)
        self._show(state.page)

    def save(self, name: str, data: bytes) -> None:
        self._news["file"] = {"name": name, "data": zlib.compress(data, 1)}

    def keep(self, name: str, text: str) -> None:
        self.kept = {**self.kept, name: text}
        self._news.setdefault("keep", {})[name] = text

    def complain(self, error: LayoutError) -> None:
        words = f"{error.location}: {page_words(error)}" if error.location else page_words(error)
        if self._complaints.allows(words):
            self._news["complaint"] = words

    def offer_undo(self, words: str) -> None:
        self._news["replaced"] = words

    def receive(self, dropped: Any, take: Callable[[Files], None] | None = None) -> None:
        files = uploads.contents(dropped)
        record = next(filter(None, map(read_record, files.values())), None)
        if record is not None and record.state is not None:
            self.open(restore_state(record.state))
            self._export.adopt(record, self._pages[self._current].store.subject)
        elif files:
            self._route(uploads.texts(files), take)

    def divert(self, text: str) -> bool:
        claims = self._claims({"": text})
        elsewhere = (
            routing.token_in(text) or routing.destination(claims, self._current, True) != self._current
        )
        if elsewhere:
            self._paste(text)
        return bool(elsewhere)

    def _claims(self, files: Files) -> dict[str, routing.Claim | None]:
        return {name: kind.claim(routing.heads(files)) for name, kind in self._kinds.items()}

    def _route(self, files: Files, take: Callable[[Files], None] | None = None) -> None:
        """`take` is that of the editor which the files were dropped on, if any."""
        claims, state = self._claims(files), self._pages[self._current].store.state
        own = claims[self._current]
        stays = "" not in files and bool(take or routing.keeps(claims, self._current))
        name = routing.destination(claims, self._current, stays)
        is_in_view = own is None or all(getattr(state, field) == value for field, value in own.view.items())
        if take and name == self._current and is_in_view:
            take(files)
        else:
            self._visit(name)
            self._pages[name].drop(files)

    def _paste(self, text: str) -> None:
        if len(text) > limits.TEXT_BYTES:
            raise limits.too_large("the text")
        if token := routing.token_in(text):
            self.open(restore_state(links.decode(token)))
        else:
            self._route({"": text.replace("\r\n", "\n")})

    def _page(self, name: object) -> Page:
        if not isinstance(name, str) or name not in self._kinds:
            raise LayoutError(f"this opens the page {quoted(name)}, which this version of tilescope lacks")
        if name not in self._pages:
            page = self._pages[name] = self._kinds[name](self)
            page.store.publish(dark=self._dark)
            page.store.watch(["state", "revision"], self._changed)
            self._parts[name] = (
                pn.panel(filling() if page.sidebar is None else page.sidebar),
                pn.panel(page.main),
            )
            if token := self._tokens.pop(name, None):
                with suppress(LayoutError):  # Work that this release cannot open leaves the page its example.
                    page.store.load(links.decode(token))
        return self._pages[name]

    def _show(self, name: str) -> None:
        if name == self._current:
            return
        self._current, self._state_is_new = name, True
        for column, index in ((self._sidebars, 0), (self._mains, 1)):
            for other, parts in self._parts.items():
                parts[index].visible = other == name
            if not any(part is self._parts[name][index] for part in column):
                column.append(self._parts[name][index])
        self._handover.show({})

    def _visit(self, name: str) -> None:
        page = self._page(name)
        if not page.store.revision:
            page.store.load(page.example())
        self._show(name)

    def _hand_over(self, name: str) -> None:
        query = self._pages[self._current].offers()
        if query is None:
            raise LayoutError("there is no layout to hand over until the input is mended")
        self._visit(name)
        self._pages[name].take(query)

    def _guard(self, receive: Callable[[dict[str, Any]], object], message: dict[str, Any]) -> None:
        """Every message passes here. Panel drops changes that are made before onload."""
        if pn.state.loaded:
            self._handle(receive, message)
        else:
            pn.state.onload(partial(self._handle, receive, message))

    def _handle(self, receive: Callable[[dict[str, Any]], object], message: dict[str, Any]) -> None:
        start = time.thread_time()
        if isinstance(serial := message.pop("#", None), int):
            self._heard = serial
        if not self._messages.allows():
            rate = self._messages.rate
            self.complain(LimitError(f"past the limit of {rate} changes a second; make the last one again"))
            self._tell_soon()
            return
        with self._turn(may_wait=True):
            receive(message)
        # A slow change counts as several, or a flood of them would never reach the rate.
        self._messages.allows(cost=(time.thread_time() - start) / _USUAL_SECONDS)

    def _asked(self, message: dict[str, Any]) -> None:
        if "dark" in message:
            self._dark = bool(message["dark"])
            for page in self._pages.values():
                page.store.publish(dark=self._dark)
        if "kept" in message:
            self._tokens, self.kept = _texts(message["kept"]), _texts(message.get("files"))
        match message:
            case {"token": str(token)}:
                self._news["arrival"] = True
                self._arrive(token, bool(message.get("quietly")))
            case {"restore": str(token)}:
                self._arrive(token, quietly=True)
            case {"page": name}:
                self._visit(name)
            case {"drop": dropped} if self._current:
                self.receive(dropped)
            case {"paste": str(text)} if self._current:
                self._paste(text)

    def _arrive(self, token: str, quietly: bool) -> None:
        """On opening, Back and Undo. Nothing is drawn sooner: only the browser knows the #fragment."""
        self._state_is_new = True
        try:
            if token:
                state = restore_state(links.decode(token))
            else:
                page = self._page(self.query.get("page", [routing.FALLBACK])[-1])
                state = page.store.state.restore(page.from_address(self.query))
            store = self._page(state.page).store
            if not store.revision or state != store.state:
                with store.unremarked() if quietly else nullcontext():
                    store.open(state)
            self._show(state.page)
        finally:
            if not self._current:
                self._visit(routing.FALLBACK)

    @contextmanager
    def _turn(self, may_wait: bool = False) -> Iterator[None]:
        """All that changes within goes to the browser in one message."""
        page = self._current
        with pn.io.hold(self._document):
            try:
                yield
            except LayoutError as error:
                self.complain(error)
            finally:
                if may_wait and pool.is_busy(self.schedule) and page == self._current and not self._news:
                    self._tell_soon()
                elif self._current:
                    self._tell()

    def _changed(self) -> None:
        self._state_is_new = True
        self._tell_soon()  # A change of a component's parameter comes outside any turn.

    def _tell_soon(self) -> None:
        if not self._will_tell:
            self._will_tell = True
            self.schedule(partial(setattr, self, "_will_tell", False), after=_LINK_SECONDS)

    def _tell(self) -> None:
        page, news = self._pages[self._current], self._news
        store = page.store
        if query := page.offers():  # While there is none the buttons stay, so that the sidebar does not jump.
            others = {name: kind for name, kind in self._kinds.items() if name != self._current}
            self._handover.show({kind.title: name for name, kind in others.items() if kind.suits(query)})
        if self._state_is_new:
            token, arrival = links.encode(store.state.stored()), news.pop("arrival", False)
            chosen = {
                name: value for name, value in vars(store.state).items() if name not in store.state.DERIVED
            }
            amends = chosen == self._chosen and bool(store.state.DERIVED)
            news["entry"] = {"page": self._current, "token": token, "arrival": arrival, "amends": amends}
            self._chosen = chosen
        status = {
            "heard": self._heard,
            "pending": store.pending,
            "stale": store.stale,
            "subject": store.subject,
        }
        if news or status != self._status:
            self._wire.reply(**news, **status)
        self._news, self._status, self._state_is_new = {}, status, False


def build(pages: Mapping[str, type[Page]], settings: Settings, first_picture: Mapping[str, Any]) -> Any:
    """Fill a new visitor's document. What this gives is its last root."""
    if not _OPENINGS.allows(session_request().remote_ip):
        return pn.pane.Str(
            f"Past the limit of {_OPENINGS.rate} new pages a second from one address. Reload in a moment."
        )
    document = pn.state.curdoc
    assert document is not None
    listed = [(name, kind.title, kind.sidebar_width) for name, kind in pages.items()]
    document.template = _template()
    scripts = [f"{assets.folder()}/{name}" for name in assets.SCRIPTS]
    document.template_variables.update(
        pages=listed, assets=assets.folder(), scripts=scripts, first_picture=first_picture
    )
    *first, last = Shell(pages, settings).roots
    for root in first:
        root.server_doc(document, location=False)
    return last
