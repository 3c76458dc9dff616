"""ldmatrix, stmatrix and AMD's transposing reads: follow tags between shared memory and registers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.evidence import Claim
from ..core.layout import Layout
from ..hardware.instructions.instruction import Instruction
from . import tags
from .judging import ReadingProbe, claim
from .kernel import Kernel, register_list
from .number_formats import pack, pack_densely, unpack, unpack_densely
from .probe import ALIGNMENT_BYTES, Dump, Launch, Table, Tables, joined

_ROW_WORDS = 4  # Each lane addresses a row of its own.


@dataclass(frozen=True)
class CopyProbe(ReadingProbe):
    kind = "copy"

    instruction: Instruction

    @property
    def name(self) -> str:
        return self.instruction.name

    @property
    def _stores(self) -> bool:
        return self.instruction.family == "stmatrix"

    @property
    def _stored_bits(self) -> int:
        """An element's width in memory. Some forms widen packed elements to bytes."""
        packed = re.search(r"\.b(\d)x16_p\d+$", self.name)
        return int(packed[1]) if packed else self.instruction.fragment().bits

    def kernels(self) -> list[Kernel]:
        lanes, registers = self.instruction.lanes, self.instruction.registers("D")
        file = "copy.hip" if self.instruction.vendor == "AMD" else "copy.cu"
        sizes = {"REGISTERS": registers, "IMAGE": lanes * _ROW_WORDS, "STORES": self._stores}
        return [Kernel.with_opcode(file, self.name, lanes, LIST=register_list(0, registers), **sizes)]

    def launches(self, random: np.random.Generator) -> list[Launch]:
        lanes, fragment = self.instruction.lanes, self.instruction.fragment()
        tagged = tags.bit_planes(lanes, fragment.values if self._stores else self.instruction.n)
        image = np.zeros((len(tagged), lanes, _ROW_WORDS), np.uint32)
        registers = np.zeros((len(tagged), lanes, fragment.registers), np.uint32)
        if self._stores:
            registers = pack(tagged, fragment.offsets, fragment.bits)
        else:
            words = pack_densely(tagged, self._stored_bits)
            image[..., : words.shape[2]] = words
        shape, launches = (len(tagged), lanes * (_ROW_WORDS + fragment.registers)), []
        for rows in (np.arange(lanes), random.permutation(lanes)):
            offsets = np.tile(rows.astype(np.uint32) * 4 * _ROW_WORDS, (len(tagged), 1))
            sent, shared_bytes = joined(offsets, image, registers), image[0].nbytes + ALIGNMENT_BYTES
            launches.append(Launch(self.kernels()[0], len(tagged), lanes, sent, shape, shared_bytes))
        return launches

    def maps(self) -> dict[str, Layout]:
        return {"D": self.instruction.layout("D")}

    def _map_from(self, dump: Dump) -> Table:
        lanes, columns, fragment = self.instruction.lanes, self.instruction.n, self.instruction.fragment()
        rows: Table = np.arange(lanes)  # The tile's row that each lane addresses.
        if "address" in self.instruction.operands:
            rows = self.instruction.layout("address").elements()[:, 0]
        in_memory = rows[np.argsort(dump.sent[0, :lanes])][:, None]
        elements = np.where(in_memory >= 0, in_memory * columns + np.arange(columns), -1)
        parts = np.split(dump.received, [lanes * _ROW_WORDS], axis=1)
        image, registers = (part.reshape(len(part), lanes, -1) for part in parts)
        if self._stores:
            found = tags.from_bit_planes(unpack_densely(image, self._stored_bits))
            return tags.elements_by_slot(found, elements, lanes * fragment.values).reshape(lanes, -1)
        found = tags.from_bit_planes(unpack(registers, fragment.offsets, fragment.bits))
        return np.where((found >= 0) & (found < elements.size), elements.take(found, mode="clip"), -1)

    def read(self, dumps: Sequence[Dump]) -> Tables:
        return {"D": np.stack([self._map_from(dump) for dump in dumps])}

    def claims(self) -> list[Claim]:
        operands = self.instruction.operands
        return [claim(self.name, role, self.instruction.layout(role).coords) for role in operands]
