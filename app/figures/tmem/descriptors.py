"""What a descriptor describes: a tile in shared memory, or an MMA's accumulator."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ....layouts.core.digits import Ints
from ....layouts.core.dtypes import find_dtype
from ....layouts.core.errors import LayoutError
from ....layouts.hardware.tmem.instruction_descriptor import InstructionDescriptor
from ....layouts.hardware.tmem.shared_descriptor import SharedDescriptor
from ....layouts.notations.tmem.mentions import Reading
from ....layouts.notations.tmem.spellings import WrittenMma
from ..colours import EMPTY, PASTELS, faded
from ..figure import Axis, Figure, Grid, Key, Label, Table, beside, same, warning_lines
from .access import access_figure

_LINE, _CHUNK = 128, 16  # Bytes.
CHUNK_KEY = Key(PASTELS, "which 16 bytes of its 128-byte line an element is in")


def tile_grid(
    addresses: Ints, dims: tuple[str, str], title: str, lit: NDArray[np.bool_] | bool = True
) -> Grid:
    """A tile in shared memory, from each element's byte address. Its key is address."""
    row, col = np.ogrid[: addresses.shape[0], : addresses.shape[1]]
    return Grid(
        Axis(dims[0], addresses.shape[:1]),
        Axis(dims[1], addresses.shape[1:]),
        np.where(lit, 0, len(PASTELS)) + addresses % _LINE // _CHUNK,
        (*PASTELS, *(faded(colour, 0.25) for colour in PASTELS)),
        runs=addresses // _CHUNK,
        labels=(Label("{}", (addresses,)),),
        labels_run=True,
        scrolls=True,
        name="tile",
        title=title,
        readout=(Label("({}, {}) · byte {} · bank {}", (row, col, addresses, addresses % _LINE // 4)),),
        keys={"address": addresses},
    )


def _lines_grid(addresses: Ints, size: int) -> Grid:
    """The 128-byte lines that hold any of the tile."""
    lines, line = np.unique(addresses // _LINE, return_inverse=True)
    element = np.full((len(lines), _LINE // size), -1, np.int32)
    numbers = np.arange(addresses.size).reshape(addresses.shape)
    element[line.reshape(addresses.shape), addresses % _LINE // size] = numbers
    row, col = (np.where(element < 0, -1, part) for part in np.divmod(element, addresses.shape[1]))
    address = (lines[:, None] * _LINE + np.arange(0, _LINE, size)).astype(np.int32)
    return Grid(
        Axis("address", (len(lines),), names=tuple(str(first * _LINE) for first in lines.tolist())),
        Axis("+ bytes", (_LINE // size,), size),
        np.where(element < 0, len(PASTELS), address % _LINE // _CHUNK),
        (*PASTELS, EMPTY),
        runs=np.where(element < 0, -1, address // _CHUNK),
        labels=(Label("{},{}", (row, col)),),
        labels_run=True,
        scrolls=True,
        name="lines",
        title="Shared memory",
        readout=(
            Label("byte {}", (address,)),
            Label("({}, {})", (row, col)),
            Label.where(element < 0, "not read by this MMA"),
        ),
        keys={"address": address},
    )


def shared_figure(
    descriptor: SharedDescriptor, *, rows: int = 64, dtype: str = "f16", major: str = "K"
) -> Figure:
    """The descriptor holds neither the tile's rows nor its type nor its major dimension."""
    addresses, size = descriptor.addresses(rows, dtype, major), find_dtype(dtype).size_bytes
    tile = tile_grid(addresses, ("m or n", "k"), "What one MMA reads")
    _, place, counts = np.unique(addresses, return_inverse=True, return_counts=True)
    twice = counts[place].reshape(addresses.shape) > 1
    finding = (
        f"As a {major.upper()}-major {dtype} tile of {rows} rows, one MMA reads {rows}x{addresses.shape[1]} "
        f"elements from bytes {addresses.min():,} to {addresses.max() + size - 1:,}."
    )
    clash = (
        ["Some elements share an address: LBO, SBO, the rows or the major is wrong."] if twice.any() else []
    )
    listed = [(row, col, int(address)) for (row, col), address in np.ndenumerate(addresses)]
    return Figure(
        f"Shared-memory descriptor {descriptor} ({descriptor.arch})",
        beside(replace(tile, marked=twice), _lines_grid(addresses, size)),
        (CHUNK_KEY, Key((), "shares its address", "marked")),
        (finding, *clash, *warning_lines(descriptor.warnings), f"Evidence: {descriptor.evidence(major)}."),
        same("address", "tile", "lines"),
        Table(("mn", "k", "address"), listed),
    )


def idesc_figure(descriptor: InstructionDescriptor, *, opcode: int = 0) -> Figure:
    """`opcode` counts among those that take the descriptor."""
    opcodes = descriptor.opcodes()
    if opcode not in range(len(opcodes)):
        raise LayoutError(descriptor.problems[0] if not opcodes else f"opcode must be below {len(opcodes)}")
    mma = opcodes[opcode]
    written = WrittenMma(mma.kind, mma.cta_group, mma.ws, mma.sparse, d_dtype=descriptor.d_dtype)
    return access_figure(Reading(written.placement(mma, "D"), name=f"{mma.name} D", arch=mma.targets[0]))
