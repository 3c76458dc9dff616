"""Changes to Panel's internals and to the server's process. docs/performance.md has what each one gains."""

from __future__ import annotations

import gc
import sys
import warnings
from collections.abc import Callable
from typing import Any

import panel as pn
import param
from bokeh.core.has_props import HasProps
from bokeh.core.property.descriptors import PropertyDescriptor
from bokeh.core.property.validation import without_property_validation
from bokeh.util import callback_manager
from panel.custom import JSComponent, ReactiveESM
from panel.io.resources import LOCAL_DIST
from panel.layout.base import Panel
from panel.reactive import Syncable
from param.parameterized import no_instance_params

_inferred_sizing: Any = Panel._compute_sizing_mode
_checked_default: Any = PropertyDescriptor._get_default
_sending: Any = pn.io.document
_send_if_marked = _sending._dispatch_msgs
_plain_defaults: dict[tuple[type, str], Any] = {}
_PLAIN = (type(None), str, int, float)


def _sizing_without_least_width(layout: Panel, children: Any, props: dict[str, Any]) -> dict[str, Any]:
    """Panel makes a layout as wide as its parts need, hidden ones too, and a sidebar then cuts it off.

    The Shared memory page's sidebar would be at least 332 px wide, and the narrowest has room for 326.
    """
    sizing: dict[str, Any] = _inferred_sizing(layout, children, props)
    return {name: value for name, value in sizing.items() if name != "min_width"}


async def _send_queued(document: Any) -> None:
    """Panel queues messages while the socket is busy, and marks the document until a task has sent them.

    An earlier task may take the mark off just before this one starts, which would leave an answer queued.
    """
    if document in _sending._WRITE_MSGS:
        _sending._WRITE_BLOCK[document] = True
    await _send_if_marked(document)


def _remembered_default(descriptor: PropertyDescriptor[Any], model: Any) -> Any:
    """Bokeh copies and validates a default whenever it is read, which is many times for each new model."""
    key = type(model), descriptor.name
    if key in _plain_defaults and not model.themed_values():
        return _plain_defaults[key]
    default = _checked_default(descriptor, model)
    if not (descriptor.has_unstable_default(model) or model.themed_values()) and isinstance(default, _PLAIN):
        _plain_defaults[key] = default
    return default


def _kept(function: Callable[..., Any], key: Callable[..., object]) -> Callable[..., Any]:
    """A function that runs once for each key of its arguments."""
    known: dict[object, Any] = {}

    def kept(*arguments: Any) -> Any:
        if (own := key(*arguments)) not in known:
            known[own] = function(*arguments)
        return known[own]

    return kept


def remember_defaults() -> None:
    models: Any = HasProps
    PropertyDescriptor._get_default = _remembered_default
    models._overridden_defaults = classmethod(_kept(models._overridden_defaults.__func__, lambda kind: kind))
    models.themed_values = lambda model: vars(model).get("__themed_values__")  # Bokeh's raises and catches.


def remember_parameters() -> None:
    """Panel lists a class's parameters anew for each parameter of each instance."""
    for kind, name in ((Syncable, "_synced_params"), (ReactiveESM, "_linked_properties")):
        setattr(kind, name, property(_kept(vars(kind)[name].fget, type)))


def remember_resources() -> None:
    """For each visitor, Panel searches all its classes for scripts. Our own page does not even use them."""
    server: Any = pn.io.server
    server.bundle_resources = _kept(server.bundle_resources, lambda *_: None)


def trust_panel() -> None:
    """Bokeh inspects the signature of each of Panel's callbacks, and checks what Param has just checked."""
    callback_manager._check_callback = lambda *_, **__: None
    callback_manager._nargs = lambda _: 1
    Panel._get_model = without_property_validation(Panel._get_model)  # type: ignore[method-assign]


def share_parameters() -> None:
    """Panel has each instance copy all of its class's parameters."""
    for kind in (pn.Row, pn.Column, pn.pane.HTML, *param.descendents(JSComponent)):
        no_instance_params(kind)


def tune_process() -> None:
    remember_defaults()
    remember_parameters()
    remember_resources()
    trust_panel()
    share_parameters()
    Panel._compute_sizing_mode = _sizing_without_least_width  # type: ignore[method-assign, assignment]
    _sending._dispatch_msgs = _send_queued
    # Panel waits 50 ms before it handles a changed parameter, such as the element that a click selects.
    Syncable._debounce = 0
    # If the browser's first message after it got a model is about that model, it sends the whole model back.
    warnings.filterwarnings("ignore", "reference already known")
    sys.setswitchinterval(0.0005)  # The pool's threads would each wait 5 ms for a busy event loop.
    gc.freeze()  # Panel runs a full collection whenever a session closes.


def keep_styles_local(document: Any) -> None:
    """Panel sets this as it writes the HTML. A session made in another process would use its CDN."""
    document._template_variables["dist_url"] = LOCAL_DIST
