"""What the tab adds to the state of the page that shows it."""

from __future__ import annotations

from ....layouts.core import stored
from ....layouts.core.query import Query
from ....layouts.core.stored import Field
from ...figures.figure import Pick

FIELDS = {
    "gemm": Field((), stored.pairs),  # The form's entries that are not their defaults, such as "xdl.K1".
    "gemm_given": Field(None, stored.optional(Query.restore)),  # A product that another page handed over.
    "gemm_pick": Field(None, stored.optional(Pick.restore)),
}
