"""How a write or a read is made: the controls under its editor, on Shared memory and Confirm."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...layouts.analysis.assembly import BEST
from ...layouts.hardware.shared_ops import COPY_BYTES, LANE_BYTES, has_width
from ..states import ROLES
from . import bound
from .controls import Picker, labelled
from .store import Store

_FOR_TILES = {"write": (), "read": ("ds_read_b64_tr_b16", "ds_read_b64_tr_b8")}


def ops(role: str) -> list[str]:
    plain = ROLES[role]
    counts = ("", ".x1", ".x2", ".x4")
    matrices = [f"{plain}matrix{count}{trans}" for trans in ("", ".trans") for count in counts]
    return [plain, *(COPY_BYTES if role == "write" else ()), *matrices]


def op_controls(store: Store[Any, Any], prefix: str, choices: Iterable[str], widths: Any) -> list[Any]:
    """For the fields PREFIX_op and PREFIX_bytes."""
    op = f"{prefix}_op"
    width = bound.picker(store, f"{prefix}_bytes", "Bytes a lane", widths, 88)
    store.show(op, lambda name: width.set_visible(has_width(name)))
    return [bound.picker(store, op, "Instruction", choices), width]


def role_controls(store: Store[Any, Any], role: str) -> list[Any]:
    choices = {"default": "", "best available": BEST} | labelled([*ops(role), *_FOR_TILES[role]])
    widths = {"default": None} | labelled(LANE_BYTES)
    return [
        *op_controls(store, role, choices, widths),
        bound.toggle(store, f"{role}_transposed", "Transpose"),
    ]


def axes_control(store: Store[Any, Any]) -> Picker:
    return bound.picker(store, "axes", "B's axes", {"default": "", "(n, k)": "n,k", "(k, n)": "k,n"}, 88)
