"""What the tab adds to the state of the page."""

from __future__ import annotations

from typing import Any

from .....layouts.core import stored
from .....layouts.core.errors import LayoutError
from .....layouts.core.query import Pairs, Query
from .....layouts.core.stored import Field
from .....layouts.core.wording import quoted
from ....figures.colours import MODES
from ....figures.figure import Pick
from .forms import FORMS

OPERANDS = ("A", "B", "C")
DEFAULTS = {
    f"{name}.{key}": entry.default for name, form in FORMS.items() for key, entry in form.entries.items()
}


def _entries(value: Any) -> Pairs:
    for key, _ in (pairs := stored.pairs(value)):
        if key not in DEFAULTS:
            raise LayoutError(f"this link fills in {quoted(key)}, which no form of the block GEMM has")
    return pairs


FIELDS = {
    "gemm_form": Field("built", stored.among(tuple(FORMS))),
    "gemm_entries": Field((), _entries),  # Those that are not their defaults, such as "xdl.K1".
    "gemm_given": Field(Query(), Query.restore),  # A product that another page handed over.
    "gemm_operand": Field("C", stored.among(OPERANDS)),  # The one to hand over.
    "gemm_colour": Field("warp", stored.among(MODES)),
    "gemm_warp": stored.OPTIONAL_INTEGER,
    "gemm_selected": Field(None, stored.optional(Pick.restore)),
}
