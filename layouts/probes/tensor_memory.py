"""Blackwell's tensor memory: the maps of tcgen05.ld and st, and where tcgen05.mma keeps its operands.

These kernels compile, but have not yet run on a card.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.evidence import Claim
from ..core.layout import Layout
from ..hardware.tmem.geometry import LANES, QUARTER
from ..hardware.tmem.instruction_descriptor import InstructionDescriptor
from ..hardware.tmem.placement import DATA_PATHS, Placement
from ..hardware.tmem.placing import place
from ..hardware.tmem.shapes import Mma
from ..hardware.tmem.transfer import SPLIT, Transfer
from . import tags
from .judging import ReadingProbe, claim
from .kernel import Kernel, register_list
from .number_formats import Numbers, number_format, pack_densely, unpack, unpack_densely
from .probe import ALIGNMENT_BYTES, Dump, Launch, Table, Tables, Words, joined
from .shared_operands import OperandTile, descriptor_words

_WARPS = LANES // QUARTER
_KINDS = {"f16": "f16", "tf32": "tf32", "e4m3": "f8f6f4"}
_INPUT_COLUMNS = {"a": 0, "sfa": 0, "sfb": 16}  # Counted from the end of D.
_SPARE_COLUMNS = 32


@dataclass(frozen=True)
class TransferProbe(ReadingProbe):
    """A whole tag fits in half a register, so no bit planes are needed. Zero means no tag."""

    kind = "transfer"

    transfer: Transfer

    @property
    def name(self) -> str:
        return self.transfer.instruction

    @property
    def _bits(self) -> int:
        return 16 if self.transfer.packed else 32

    def kernels(self) -> list[Kernel]:
        transfer = self.transfer
        kernel = Kernel.with_opcode(
            "tmem_transfer.cu",
            self.name,
            LIST=register_list(0, transfer.registers),
            REGISTERS=transfer.registers,
            COLUMNS=transfer.columns,
            STORES=transfer.op == "st",
            HALF_SPLIT=transfer.columns // 2 if transfer.shape == SPLIT else 0,
        )
        return [kernel]

    def launches(self, random: np.random.Generator) -> list[Launch]:
        cells = np.zeros((_WARPS, QUARTER, self.transfer.columns), np.uint32)
        registers = np.zeros((_WARPS, QUARTER, self.transfer.registers), np.uint32)
        if self.transfer.op == "ld":
            cells[:] = np.arange(1, cells[0].size + 1).reshape(QUARTER, -1)
        else:
            slots = np.arange(1, registers[0].size * 32 // self._bits + 1)
            registers[:] = pack_densely(slots.reshape(QUARTER, -1), self._bits)
        sent = joined(cells[None], registers[None])
        return [Launch(self.kernels()[0], 1, LANES, sent, sent.shape, 16)]

    def maps(self) -> dict[str, Layout]:
        return {"the registers": self.transfer.layout()}

    def read(self, dumps: Sequence[Dump]) -> Tables:
        cells, registers = np.split(dumps[0].received[0], [LANES * self.transfer.columns])
        values = unpack_densely(registers.reshape(_WARPS, QUARTER, -1), self._bits).astype(np.int64) - 1
        if self.transfer.op == "st":
            found = (cells.reshape(_WARPS, -1) & 0xFFFF).astype(np.int64) - 1
            values = np.stack(
                [tags.elements_by_slot(warp, np.arange(len(warp)), values[0].size) for warp in found]
            )
        return {"the registers": values}

    def claims(self) -> list[Claim]:
        return [claim(self.name, "", self.transfer.layout().coords)]


def usual_placements() -> Iterator[Placement]:
    """Every data path for D and A, each width of element, and both scales."""
    for cta_group, m, ws in DATA_PATHS:
        for n, dtype in ((64, "f32"), (256, "f32"), (64, "f16")):
            yield place("accumulator", (m, n), dtype, cta_group, ws)
        for dtype in () if ws else _KINDS:
            yield place("a", (m, 256 // number_format(dtype).bits), dtype, cta_group)
    for role, rows in (("sfa", 128), ("sfb", 128), ("sfb", 256)):
        yield place(role, (rows, 4), "ue8m0")


@dataclass(frozen=True)
class PlacementProbe(ReadingProbe):
    kind = "placement"
    note = "This is tensor memory: a thread stands for a lane, and its values run along the columns."

    placement: Placement

    @property
    def name(self) -> str:
        return str(self.placement)

    @property
    def _scaled(self) -> bool:
        return self.placement.role in ("sfa", "sfb")

    @property
    def _input_type(self) -> str:
        return "e4m3" if self._scaled else self.placement.dtype if self.placement.role == "a" else "f16"

    @cached_property
    def _d(self) -> Placement:
        placement, rows = self.placement, self.placement.shape[0]
        if placement.role == "accumulator":
            return placement
        shape = (128, rows) if placement.role == "sfb" else (rows, 64)
        return place("accumulator", shape, "f32", placement.cta_group)

    @cached_property
    def _mma(self) -> Mma:
        kind = "mxf8f6f4" if self._scaled else _KINDS[self._input_type]
        return Mma(kind, *self._d.shape, self._d.cta_group, self._d.ws)

    @cached_property
    def _tiles(self) -> tuple[OperandTile, OperandTile]:
        """Each CTA of a pair holds half of A's rows and half of B's columns."""
        mma, coding = self._mma, number_format(self._input_type)
        a = OperandTile(mma.m // mma.cta_group, mma.k, coding)
        return a, OperandTile(mma.n // mma.cta_group, mma.k, coding, a.end_bytes)

    @property
    def _columns(self) -> int:
        return self._d.columns + _SPARE_COLUMNS

    def kernels(self) -> list[Kernel]:
        kernel = Kernel.with_opcode(
            "tmem_mma.cu",
            self._mma.opcode,
            CTA_GROUP=self._mma.cta_group,
            IMAGE=self._tiles[1].end_bytes // 4,
            COLUMNS=self._columns,
            A_IN_TMEM=self.placement.role == "a",
            SCALED=self._scaled,
        )
        return [kernel]

    def _launch(self, a: Table, b: Table, inputs: Words | None = None, scale_id: int = 0) -> Launch:
        """One MMA for each bit plane of `a`, `b` and `inputs`, which holds the tested operand's cells."""
        mma, (a_tile, b_tile), dtype = self._mma, self._tiles, self._input_type
        blocks = len(a) * mma.cta_group
        idesc = InstructionDescriptor(
            mma.kind, mma.m, mma.n, dtype, dtype, self._d.dtype, sfa_id=scale_id, sfb_id=scale_id
        )
        descriptors = [
            word for tile in self._tiles for word in descriptor_words(tile.shared.descriptor("sm_100"))
        ]
        input_columns = [self._d.columns + at for at in _INPUT_COLUMNS.values()]
        header = np.array([*descriptors, idesc.value, *input_columns], np.uint32)
        cells = np.zeros((blocks, LANES, self._columns), np.uint32)
        if self._scaled:
            cells[..., self._d.columns :] = int(number_format("ue8m0").encode(1)) * 0x01010101
        if inputs is not None:
            first = self._d.columns + _INPUT_COLUMNS[self.placement.role]
            cells[..., first : first + inputs.shape[-1]] = inputs.reshape(blocks, LANES, -1)
        a_image = a_tile.image(a.reshape(blocks, -1, mma.k))
        b_image = b_tile.image(b.swapaxes(1, 2).reshape(blocks, -1, mma.k))
        sent = joined(np.tile(header, (blocks, 1)), a_image, b_image, cells)
        shape = (len(a), mma.cta_group, LANES, self._columns)
        return Launch(self.kernels()[0], blocks, LANES, sent, shape, b_tile.end_bytes + 16 + ALIGNMENT_BYTES)

    def _tagged_input(self) -> Words:
        """Each slot's own tag. The scales' four copies are alike, and a bit is a scale of 1 or 2."""
        coding = number_format(self.placement.dtype)
        ctas, lanes, columns, per_cell = self.placement.contents.shape
        if self._scaled:
            numbers = np.tile(tags.bit_planes(ctas, QUARTER, columns * per_cell) + 1, (_WARPS, 1))
        else:
            numbers = tags.bit_planes(ctas, lanes, columns * per_cell)
        return pack_densely(coding.encode(numbers), coding.bits)

    def launches(self, random: np.random.Generator) -> list[Launch]:
        m, n, k = self._mma.m, self._mma.n, self._mma.k
        if self.placement.role == "accumulator":
            return [self._launch(*tags.coordinate_factors(m, n, k, k))]
        inputs = self._tagged_input()
        a, b = np.zeros((len(inputs), m, k), np.int32), np.zeros((len(inputs), k, n), np.int32)
        if not self._scaled:
            return [self._launch(a, b + tags.selecting(np.arange(n) % k, k), inputs)]
        a[:, :, 0] = b[:, 0] = 1
        return [self._launch(a, b, inputs, scale_id) for scale_id in range(self.placement.shape[1])]

    def maps(self) -> dict[str, Layout]:
        return {self.placement.role: self.placement.layout()}

    def _cells(self, dump: Dump) -> Numbers:
        """[plane, CTA, lane, column] of D."""
        coding = number_format(self._d.dtype)
        return coding.decode(unpack(dump.received[..., : self._d.columns, None], [0], coding.bits)[..., 0])

    def read(self, dumps: Sequence[Dump]) -> Tables:
        role, (m, n) = self.placement.role, self._d.shape
        if role == "accumulator":
            return {role: tags.elements_from_coordinates(self._cells(dumps[0]), m, n)}
        cta, lane, column, _ = np.moveaxis(self._d.cells, -1, 0)
        results = np.stack([self._cells(dump)[:, cta, lane, column] for dump in dumps], axis=1)
        (row, col), width, slots = np.ogrid[:m, :n], self.placement.shape[1], self.placement.contents.size
        # A scale of 1 or 2 stands for a bit.
        found = tags.from_bit_planes(results - 1 if self._scaled else results)
        if role == "a":
            return {role: tags.elements_by_slot(found, row * width + col % width, slots)}
        elements = (row if role == "sfa" else col) * width + np.arange(width)[:, None, None]
        return {role: np.tile(tags.elements_by_slot(found, elements, slots // _WARPS), _WARPS)}

    def claims(self) -> list[Claim]:
        return [claim(self.name, "", self.placement.layout().coords)]
