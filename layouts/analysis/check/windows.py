"""Layouts from tags: the part of a tensor that some elements make up, and who holds which of them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.layout import Layout
from ...core.limits import SLOTS
from ...core.memory import Longs, axis_names
from ...tracing.launch import Tensor
from .elements import coordinates
from .report import Window

_MOST_VALUES = 4096
TRACED = "traced on the CPU, from the kernel's own instructions"


def window_of(tensor: Tensor, tags: Longs) -> Window | None:
    coords = coordinates(tensor, tags.ravel())
    coords = coords[coords[:, 0] >= 0]
    window = Window(tensor.name, tuple(tuple(np.unique(axis).tolist()) for axis in coords.T))
    return window if 0 < np.prod(window.shape, dtype=float) <= SLOTS else None


def in_window(tensor: Tensor, window: Window, tags: Longs) -> Longs:
    """[..., axis of the tile], and -1 for a tag that is not in it."""
    coords, inside, found = coordinates(tensor, tags), np.ones(tags.shape, bool), []
    for axis, own in enumerate(map(np.array, window.axes)):
        found.append(np.minimum(np.searchsorted(own, coords[..., axis]), len(own) - 1))
        inside &= own[found[-1]] == coords[..., axis]
    return np.where(inside[..., None], np.stack([found[axis] for axis in window.kept], axis=-1), -1)


def layout_of(
    tensor: Tensor, window: Window, tags: Longs, warps: Longs, **facts: Any
) -> tuple[Layout, int] | None:
    """From [run, lane, value] and each run's warp: a warp's distinct runs in turn, and the first thread."""
    lanes = tags.shape[1]
    salt = np.random.default_rng(0).integers(2**63, size=tags[0].size)
    first = np.sort(np.unique(tags.reshape(len(tags), -1) @ salt + warps, return_index=True)[1])
    coords, warps = in_window(tensor, window, tags[first]), warps[first]
    busy = (coords[..., 0] >= 0).any(axis=(1, 2))
    if not busy.any():
        return None
    order = np.argsort(warps[busy], kind="stable")
    coords, warps = coords[busy][order], warps[busy][order]
    turn = np.arange(len(warps)) - np.searchsorted(warps, warps)
    count, turns = int(warps[-1] - warps[0]) + 1, int(turn.max()) + 1
    if turns * coords.shape[2] > min(_MOST_VALUES, SLOTS // (count * lanes)):
        return None
    table = np.full((count, lanes, turns, *coords.shape[2:]), -1, np.int32)
    table[warps - warps[0], :, turn] = coords
    first_thread = int(warps[0]) * lanes
    layout = Layout.from_table(
        table.reshape(count * lanes, -1, coords.shape[-1]),
        shape=window.shape,
        dims=axis_names(len(window.shape)),
        lanes=lanes,
        evidence=TRACED,
        notes=(
            f"The tile is {window}.",
            *([f"Thread 0 is the block's thread {first_thread}."] if first_thread else []),
        ),
        **facts,
    )
    return layout, first_thread
