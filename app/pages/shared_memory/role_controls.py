"""How a write or a read is made: the controls under its editor, here and on Confirm."""

from __future__ import annotations

from typing import Any

from ....layouts.analysis.bank_rules import LANE_BYTES
from ....layouts.notations.memory.study import BEST
from .. import bound
from ..page import PageStore
from .roles import ROLES, has_width


def ops(role: str) -> dict[str, str]:
    plain = ROLES[role]
    counts = ("", ".x1", ".x2", ".x4")
    matrices = [f"{plain}matrix{count}{trans}" for trans in ("", ".trans") for count in counts]
    return {op: op for op in (plain, *matrices)}


def op_controls(store: PageStore, prefix: str, choices: dict[str, str], widths: Any) -> list[Any]:
    """For the fields PREFIX_op and PREFIX_bytes."""
    op = f"{prefix}_op"
    width = bound.picker(store, f"{prefix}_bytes", "Bytes a lane", widths, 88)
    store.follow([op], lambda: width.set_visible(has_width(getattr(store, op))))
    return [bound.picker(store, op, "Instruction", choices), width]


def role_controls(store: PageStore, role: str) -> list[Any]:
    widths = {"widest": None} | {str(width): width for width in LANE_BYTES}
    return [
        *op_controls(store, role, {"best available": BEST} | ops(role), widths),
        bound.toggle(store, f"{role}_transposed", "Transpose"),
    ]
