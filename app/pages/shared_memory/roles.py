"""The write and the read of a tile, as this page and Confirm store them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ....layouts.analysis.assembly import AccessRequest
from ....layouts.analysis.tile import request_of
from ....layouts.core import stored
from ....layouts.core.query import Query
from ....layouts.core.stored import Field
from ....layouts.hardware.shared_ops import has_width
from ....layouts.notations.reading import Reading

ROLES = {"write": "st", "read": "ld"}  # Each with its plain instruction.
_ENDINGS = ("", "_op", "_bytes", "_transposed")


def fields_of(name: str) -> dict[str, Field]:
    fields = (
        Field(Query(), Query.restore),
        stored.TEXT,
        stored.OPTIONAL_INTEGER,
        stored.FLAG,
    )
    return {name + ending: field for ending, field in zip(_ENDINGS, fields, strict=True)}


FIELDS = fields_of("write") | fields_of("read")


class Role(NamedTuple):
    query: Query
    op: str  # Empty for the default.
    lane_bytes: int | None
    transposed: bool

    @classmethod
    def of(cls, name: str, state: Mapping[str, Any]) -> Role:
        return cls(*(state[field] for field in fields_of(name)))

    def state(self, name: str) -> dict[str, Any]:
        return dict(zip(fields_of(name), self, strict=True))

    def request(self, name: str, reading: Reading) -> AccessRequest:
        """`reading` is what the query gave."""
        lane_bytes = self.lane_bytes if has_width(self.op) else None
        return request_of(name, self.query, reading, self.op, lane_bytes, self.transposed)
