"""The form under the source: the kernel, its target, its block and its arguments."""

from __future__ import annotations

import re
from typing import Any, ClassVar

import param

from ....layouts.core.wording import as_text
from ....layouts.tracing.launch import MAP_EXAMPLE, TENSOR_EXAMPLE, MissingArguments
from ...figures.assets import stylesheet
from ...widgets.components import Component, rendered_by
from ...widgets.layout_input import wanted_option
from ...widgets.targets import generations, target_title
from .store import KernelStore

_GIVE_TENSORS = "Give each pointer its tensor, to see layouts and what is computed."
_HINTS = {
    "pointer": TENSOR_EXAMPLE,
    "tensor map": MAP_EXAMPLE,
    "integer": "a whole number",
    "number": "2, or 2.0 for a float",
    "unused": "not used",
}


class LaunchBox(Component):
    """Sends {field, text}."""

    form = param.Dict({"fields": []}, doc="{summary, asks, advice, revision, fields}")
    _esm = rendered_by("kernel_form")
    _stylesheets: ClassVar = [stylesheet("kernel_form")]


def _defines(text: str) -> tuple[tuple[str, str], ...]:
    """From 'N=4 M=2', with or without -D."""
    entries = filter(None, re.split(r"\s+(?=(?:-D\s*)?\w+\s*=|-D)|^(?=-D)", text.strip()))
    pairs = (entry.removeprefix("-D").partition("=") for entry in entries)
    return tuple({name.strip(): value.strip() if sign else "1" for name, sign, value in pairs}.items())


class LaunchForm:
    def __init__(self, store: KernelStore) -> None:
        self._store = store
        self._box = LaunchBox(self._heard, sizing_mode="stretch_width", margin=0, styles={"flex": "none"})
        store.follow([*store.state.INPUTS, "answer", "status", "outcome", "revision"], self._show)

    def __panel__(self) -> LaunchBox:
        return self._box

    def _heard(self, message: dict[str, Any]) -> None:
        store, source = self._store, self._store.state.source
        field, text = as_text(message.get("field")), as_text(message.get("text", "")).strip()
        if field in ("block", "grid", "index"):
            store.type_in(**{field: text})
        elif field == "pick":
            store.type_in(source=source._replace(pick=text or None))
        elif field == "arch":
            store.type_in(source=source._replace(arch=text or None))
        elif field == "define":
            store.type_in(source=source._replace(define=_defines(text)))
        elif field.startswith("arg "):
            args = dict(store.state.args) | {field.removeprefix("arg "): text}
            store.type_in(args=tuple((name, value) for name, value in args.items() if value))

    def _arguments(self, missing: set[str]) -> list[dict[str, Any]]:
        store = self._store
        given, kinds = dict(store.state.args), dict(store.outcome.parameters or ())
        names = dict.fromkeys([*kinds, *given, *(missing - {"block"})])
        return [
            {
                "field": f"arg {name}",
                "label": name,
                "text": given.get(name, ""),
                "hint": _HINTS.get(kinds.get(name, ""), "a number"),
                "missing": name in missing,
                "wide": kinds.get(name) == "tensor map" or len(given.get(name, "")) > 16,
            }
            for name in names
            if name not in store.outcome.unused
        ]

    def _show(self) -> None:
        store, state = self._store, self._store.state
        source, problem = state.source, store.outcome.problem
        missing = set(problem.names) if isinstance(problem, MissingArguments) else set()
        wanted = wanted_option(problem)
        kernels, arguments = store.outcome.kernels or (), self._arguments(missing)
        targets = [[one.name, target_title(one.name)] for one in generations()]
        used = store.picture.arch if store.picture and not store.stale else "from the text"
        must_choose = len(kernels) > 1 or wanted == "kernel"
        fields = [
            {
                "field": "pick",
                "label": f"Kernel ({len(kernels)} found)" if kernels[1:] else "Kernel",
                "text": source.pick or "",
                "hint": "choose one" if must_choose else next(iter(kernels), "the only one"),
                "options": [[name, ""] for name in kernels],
                "missing": wanted == "kernel",
            },
            {
                "field": "arch",
                "label": "Target",
                "text": source.arch or "",
                "hint": used,
                "options": targets,
                "missing": wanted == "arch",
            },
            {
                "field": "block",
                "label": "Block",
                "text": state.block,
                "hint": "such as 32x8",
                "missing": "block" in missing,
            },
            *arguments,
            {"field": "index", "label": "Block's index", "text": state.index, "hint": "0, 0", "rare": True},
            {"field": "grid", "label": "Grid", "text": state.grid, "hint": "if it is read", "rare": True},
            {
                "field": "define",
                "label": "Defines",
                "text": " ".join(map("=".join, source.define)),
                "hint": "BK=32",
                "rare": True,
            },
        ]
        lacks_tensors = any(one["hint"] == TENSOR_EXAMPLE and not one["text"] for one in arguments)
        said = [
            source.pick or "",
            f"block {state.block}" if state.block else "",
            *map("=".join, source.define),
        ]
        said += [f"{one['label']} = {one['text']}" for one in arguments if one["text"]]
        self._box.visible = store.has_source
        self._box.form = {
            "summary": ", ".join(filter(None, said)),
            "asks": bool(missing or wanted or lacks_tensors),
            "advice": _GIVE_TENSORS if lacks_tensors else "",
            "revision": store.revision,
            "fields": fields,
        }
