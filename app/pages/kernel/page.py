"""Kernel, put together."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ...figures.figure import Figure
from ...figures.kernel.focus import TITLES
from ...figures.kernel.pictures import PICTURES
from ...states import KernelState
from ...widgets.components import filling
from ...widgets.gallery_view import gallery
from ...widgets.host import Files, Host
from ...widgets.page import Page
from ...widgets.routing import Claim, Fit
from . import jobs
from .gallery import examples
from .launch_form import LaunchForm
from .opening import is_kernel, is_report
from .picture import PictureView
from .source_input import SourceInput
from .store import KernelStore

_LISTINGS = (".ptx", ".s", ".amdgcn", ".ttgir")
_SOURCES = (".cu", ".cuh", ".hip", ".cpp", ".h", ".hpp", ".inc", ".inl", ".py")
_EXPORTS = {**TITLES, "report": "Report", "flow": "Flow"}


class Kernel(Page):
    title = "Kernel"
    sidebar_width = 620
    store: KernelStore

    def __init__(self, host: Host) -> None:
        self.store = store = KernelStore(host)
        self._source, self._form = SourceInput(store), LaunchForm(store)
        chooser = gallery(store, (one.title for one in examples().values()), store.open_example, jobs.cards)
        self.sidebar = filling(chooser, self._source, self._form, gap=8)
        self.main = PictureView(store)

    def example(self) -> Mapping[str, Any]:
        return (self.store.host.settings.kernel or next(iter(examples().values())).state).stored()

    @classmethod
    def claim(cls, files: Files) -> Claim | None:
        if any(map(is_report, files.values())):
            return Claim(Fit.ONLY)
        if any(is_kernel(text) or name.lower().endswith(_LISTINGS) for name, text in files.items()):
            return Claim(Fit.WHOLE)
        return Claim(Fit.READS) if all(name.lower().endswith(_SOURCES) for name in files) else None

    def drop(self, files: Files) -> None:
        self._source.drop(files)

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        picture = self.store.picture
        if picture is None or self.store.stale:
            return {}
        views = [name for name in (picture.view, *picture.views) if name in PICTURES]
        return {
            _EXPORTS[name]: partial(jobs.figure, self.store.shown, name)
            for name in ("report", *views, "flow")
        }

    def on_screen(self) -> str:
        view = self.store.picture.view if self.store.picture else ""
        return _EXPORTS[view if view in PICTURES else "report"]

    def drawn_state(self, view: str) -> Callable[[], KernelState]:
        name = next(name for name, title in _EXPORTS.items() if title == view)
        return partial(jobs.drawn_state, self.store.shown, name)
