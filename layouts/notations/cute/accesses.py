"""The writes and reads of a shared tensor, which are the partitions that a kernel makes of it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ...core.errors import LayoutError
from ...core.limits import nesting_limit
from ...core.query import Query
from ..reading import open_kernel
from .reader import CuteDocument


class Partitioned(NamedTuple):
    """One partition that threads access in shared memory."""

    tensor: str
    name: str
    role: str  # "write" or "read".


def _in_document(document: CuteDocument) -> Iterator[Partitioned]:
    for listed, role in document.partitions():
        with suppress(LayoutError):
            if not document.is_shared(listed.name):
                continue
            partition = document.layout(listed.name).partition
            if partition and partition.memory and document.has(partition.tensor):
                by_atom = {True: "read", False: "write", None: role}[partition.is_load]
                yield Partitioned(partition.tensor, listed.name, by_atom)


def partitioned(query: Query) -> list[Partitioned]:
    """Those that evaluate, of one tensor: the picked one, that of the picked partition, or else the first."""
    found = list[Partitioned]()
    with suppress(LayoutError), nesting_limit():
        kernel = open_kernel(dict(query.files), define=dict(query.define), arch=query.arch)
        for document in kernel.sections:
            found += _in_document(document) if isinstance(document, CuteDocument) else ()
    found.sort(key=lambda one: one.name != query.pick)
    is_open = not query.pick or any(one.name == query.pick for one in found)
    tensor = next((one.tensor for one in found), "") if is_open else query.pick
    return [one for one in found if one.tensor == tensor]
