"""The arguments of `parse_memory`, checked."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from ..core.errors import LayoutError, MissingOption
from ..core.limits import check_size
from ..core.wording import shape_text
from ..evaluation.defines import Define
from ..syntax.source import Source, Text


class MemoryRequest(NamedTuple):
    source: Source
    given: Text
    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    define: Define | None = None
    pick: str | int | None = None
    arch: str | None = None

    def need_shape(self, what: str, rank: int | None = None) -> tuple[int, ...]:
        if self.shape is None:
            raise MissingOption(
                f"{what} does not say how large the tile is; give shape, such as 128x64", "shape"
            )
        if rank not in (None, len(self.shape)):
            raise LayoutError(f"{what} describes rows and columns, but the shape is {shape_text(self.shape)}")
        check_size(prod(self.shape), "elements")
        return self.shape

    def need_dtype(self, what: str) -> str:
        if self.dtype is None:
            raise MissingOption(f"{what} depends on the element's size; give dtype, such as f16", "dtype")
        return self.dtype
