"""The header's Export button, and its dialog with a preview."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import param

from ...layouts.core.errors import LayoutError
from ..figures import download
from ..figures.assets import stylesheet
from ..figures.embedded import Record
from ..figures.options import Options
from ..figures.writers import FORMATS
from ..server.pool import Latest
from ..states import ViewState
from .components import Component, rendered_by
from .figure_view import read_pick
from .host import Host
from .page import Page
from .wording import page_words

_SECONDS = 60

_TITLES = {"both": "Tile and registers"}  # Views that the dialog calls by another name.


def state_job(page: Page, view: str, embed: bool) -> Callable[[], ViewState]:
    """A job that gives the state for an export. With `embed`, that is the page's whole state."""
    return partial(replace, page.store.exported()) if embed else page.drawn_state(view)


class ExportBox(Component):
    """Sends {ask: 'preview' or 'download', view, format, options, zoomed, picks}."""

    reopened = param.Dict({}, doc="{view, options, crops, pick, subject} of an export that was dropped.")
    formats = param.Dict({name: kind._asdict() for name, kind in FORMATS.items()})
    _esm = rendered_by("export_dialog")
    _stylesheets: ClassVar = [stylesheet("export_dialog")]


class ExportDialog:
    """`current` gives the open page."""

    def __init__(self, host: Host, current: Callable[[], Page | None]) -> None:
        self._current = current
        self.box = ExportBox(self._heard, margin=0, align="center")
        self._runners: dict[str, Latest[dict[str, Any]]] = {
            ask: Latest(
                host.schedule, partial(self._done, ask), partial(self._failed, ask), _SECONDS, aside=True
            )
            for ask in ("preview", "download")
        }

    def adopt(self, record: Record, subject: str) -> None:
        """Zoom and pin as a file that was reopened did, and start from its options."""
        try:
            options = Options.read(record.options)
        except LayoutError:
            options = Options()
        self.box.reopened = {
            "view": _TITLES.get(record.view, record.view),
            "options": options.stored(),
            "crops": {crop.panel: list(crop[1:]) for crop in options.crop if None not in crop},
            "pick": options.select and options.select._asdict(),
            "subject": subject,
            "number": self.box.reopened.get("number", 0) + 1,
        }

    def _heard(self, message: dict[str, Any]) -> None:
        match message:
            case {
                "ask": "preview" | "download" as ask,
                "view": str(view),
                "format": str(format),
                "options": dict(options),
                "zoomed": str(zoomed),
                "picks": list(pins),
            }:
                page = self._current()
                builders = page.exports() if page else {}
                named = (title for title in builders if title.lower() == view.lower())
                view = next(named, next(iter(builders), ""))
                self.box.reply(views=list(builders), view=view)
                try:
                    if not (page and builders):
                        raise LayoutError("this page has no picture to export just now")
                    picks = tuple(filter(None, map(read_pick, pins[:16])))
                    chosen, crops = Options.read(options), Options.read({"crop": zoomed})
                except LayoutError as error:
                    self._failed(ask, error)
                else:
                    state = state_job(page, view, chosen.embed)
                    order = download.ExportRequest(builders[view], view, format, chosen, state, crops, picks)
                    self._runners[ask].run(partial(getattr(download, ask), order))

    def _done(self, ask: str, result: dict[str, Any]) -> None:
        self.box.reply(answers=ask, **result)

    def _failed(self, ask: str, error: LayoutError) -> None:
        self.box.reply(answers=ask, problem=page_words(error))
