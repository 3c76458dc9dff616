"""Which files are the Kernel page's, and the state that opens a report."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace

from ....layouts.analysis.check.entry import language_of
from ....layouts.core import stored
from ....layouts.core.errors import LayoutError
from ....layouts.core.limits import nesting_limit
from ....layouts.core.query import NO_TEXT, Query
from ....layouts.core.wording import shape_text
from ....layouts.syntax.whole_kernel import is_whole_kernel
from ...figures.kernel.state import base_name, with_report
from ...states import KernelState


def is_report(text: str) -> bool:
    language = language_of(text[:1000])
    return bool(language and language.name == "report")


def is_kernel(text: str) -> bool:
    return is_report(text) or is_whole_kernel(text)


def state_of_report(files: Mapping[str, str]) -> KernelState:
    """Its source is in the other files, or in the report if that was embedded. A job reads the rest of it."""
    report, *others = (text for text in files.values() if is_report(text))
    if others:
        raise LayoutError("a report is of one kernel; open one at a time")
    try:
        with nesting_limit():
            table = json.loads(report)
        embedded = stored.pairs(list(table.pop("sources", {}).items()))
        launch = KernelState(
            block=shape_text(stored.many(stored.integer)(table["block"])),
            args=stored.pairs(list(table["args"].items())),
        )
        arch = stored.text(table["arch"])
    except (ValueError, TypeError, LookupError, AttributeError):
        return KernelState(report=report)  # Reading it says what is wrong.
    sources = {base_name(name): text for name, text in embedded}
    sources |= {name: text for name, text in files.items() if not is_report(text)}
    state = replace(launch, source=Query(tuple(sources.items()) or NO_TEXT, arch=arch))
    return with_report(state, json.dumps(table) if embedded else report)
