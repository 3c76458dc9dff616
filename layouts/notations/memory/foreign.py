"""Memories in CuTe's and Triton's notations, through the readers of those."""

from __future__ import annotations

from ...core.errors import LayoutError
from ...core.memory import Form, Memory
from .request import MemoryRequest


def read_foreign(request: MemoryRequest) -> Memory | None:
    return None


def cute_text(form: Form) -> str:
    raise LayoutError("CuTe cannot express this memory")


def triton_text(memory: Memory) -> str:
    raise LayoutError("Triton cannot express this memory")
