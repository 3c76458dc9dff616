"""wgmma: the maps of D and A are read from the registers, and so are the addresses behind a descriptor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.evidence import Claim, Level
from ..core.layout import Layout
from ..core.memory import Memory
from ..hardware.instructions.lookup import find
from ..hardware.tmem.shared_descriptor import SharedDescriptor, SharedTile
from . import tags
from .judging import ReadingProbe, claim, read_back
from .kernel import Kernel, register_list
from .mma import InstructionProbe
from .number_formats import Numbers, number_format, pack_densely
from .probe import ALIGNMENT_BYTES, Dump, Finding, Judge, Launch, Table, Tables, Words, joined
from .product import Product, kept_positions, small_numbers
from .shared_operands import LINE_BYTES, LINES, OperandTile, by_lines, descriptor_words

_TRIALS = 32
_THREADS = 128
_HEADER, _REGISTERS = 5, 5  # Sent words, as wgmma.cu lists them.
_A_BYTES = 2048
_FIRST_TWO = 0b0100  # A sparse index that keeps the first half of its group.


def _kernel(product: Product, image_bytes: int, n_major: bool = False) -> Kernel:
    instruction, received = product.instruction, product.operands["D"].fragment.registers
    return Kernel.with_opcode(
        "wgmma.cu",
        instruction.name,
        D_LIST=register_list(_REGISTERS, received),
        RECEIVED=received,
        IMAGE=image_bytes // 4,
        SPARSE=instruction.sparse,
        SELECTOR=product.modifiers.get("selector", 0),
        SIGNS=instruction.d != "s32",
        TRANSPOSES=instruction.a in ("f16", "bf16"),
        B_IS_N_MAJOR=n_major,
    )


def _a_tile(product: Product) -> OperandTile:
    operand = product.operands["A"]
    return OperandTile(64, operand.fragment.shape[1], operand.coding)


def _launch(
    kernel: Kernel, product: Product, b: Sequence[SharedDescriptor], image: Words, given: Words | None = None
) -> Launch:
    """One block for each image. Without `given` registers, A is read from the start of the image."""
    blocks, a = len(image), descriptor_words(_a_tile(product).shared.descriptor("sm_90"))
    headers = np.array(
        [(*a, *descriptor_words(descriptor), given is not None) for descriptor in b], np.uint32
    )
    registers = np.full((blocks, _THREADS, _REGISTERS), _FIRST_TWO * 0x11111111, np.uint32)
    if given is not None:
        registers[..., : given.shape[2]] = given
    sent = joined(headers.repeat(blocks // len(b), axis=0), image, registers)
    shape = (blocks, _THREADS, product.operands["D"].fragment.registers)
    return Launch(kernel, blocks, _THREADS, sent, shape, image[0].nbytes + ALIGNMENT_BYTES)


def _results(product: Product, dump: Dump) -> Numbers:
    """D's numbers, as [block, thread, value]."""
    return product.operands["D"].numbers(dump.received)[..., 0]


@dataclass(frozen=True)
class WarpgroupProbe(InstructionProbe):
    kind = "warpgroup"

    @cached_property
    def _b_tile(self) -> OperandTile:
        return OperandTile(
            self.instruction.n, self.instruction.k, number_format(self.instruction.b), _A_BYTES
        )

    @property
    def _a_columns(self) -> int:
        return self.products[0].operands["A"].fragment.shape[1]

    def level(self, role: str) -> Level:
        return Level.CONSISTENT if role == "index" else Level.MEASURED

    def kernels(self) -> list[Kernel]:
        return [_kernel(product, self._b_tile.end_bytes) for product in self.products]

    def _multiply(self, number: int, b: Table, a: Table | None = None, given: Words | None = None) -> Launch:
        product = self.products[number]
        first = np.zeros((len(b), _A_BYTES // 4), np.uint32) if a is None else _a_tile(product).image(a)
        image = joined(first, self._b_tile.image(b.swapaxes(1, 2)))
        return _launch(
            self.kernels()[number], product, [self._b_tile.shared.descriptor("sm_90")], image, given
        )

    def _reading_a(self) -> Launch:
        """Tags in A's registers, copied to D by B. The blocks are [bit plane, round]."""
        operand, k = self.products[0].operands["A"], self.instruction.k
        positions: Table = np.arange(k)
        if self.instruction.sparse:
            groups = k // self.products[0].operands["index"].fragment.group
            positions = kept_positions(np.full(groups, _FIRST_TWO), k)
        b = tags.selecting(positions[tags.selected_columns(self._a_columns, self.instruction.n)], k)
        tagged = operand.pack(tags.bit_planes(*operand.table.shape))
        return self._multiply(0, np.tile(b, (len(tagged), 1, 1)), given=tagged.repeat(len(b), axis=0))

    def launches(self, random: np.random.Generator) -> list[Launch]:
        n, k = self.instruction.n, self.instruction.k
        a, b = tags.coordinate_factors(64, n, self._a_columns, k)
        launches = [self._multiply(0, b, a), self._reading_a()]
        choices = small_numbers(number_format(self.instruction.b), self.instruction.d)
        for number, product in enumerate(self.products):
            b = random.choice(choices, (_TRIALS, k, n))
            launches.append(self._multiply(number, b, given=product.fill(random, _TRIALS)))
        return launches

    def _read(self, naming: Dump, selecting: Dump) -> Tables:
        product, n = self.products[0], self.instruction.n
        d = tags.elements_from_coordinates(_results(product, naming), 64, n)
        shown, slots = tags.selected_columns(self._a_columns, n), product.operands["A"].table.size
        found = tags.from_bit_planes(_results(product, selecting).reshape(-1, len(shown), *d.shape))
        return {"D": d, "A": tags.elements_by_slot(found, d // n * self._a_columns + shown[:, d % n], slots)}

    def judge(self, dumps: Sequence[Dump]) -> Judge:
        maps = {role: self.products[0].operands[role].layout for role in ("D", "A")}
        observed, trials = self._read(*dumps[:2]), []
        for product, dump in zip(self.products, dumps[2:], strict=True):
            registers = dump.sent[:, -_THREADS * _REGISTERS :].reshape(-1, _THREADS, _REGISTERS)
            b = self._b_tile.numbers(dump.sent[:, _HEADER:]).swapaxes(1, 2)[:, None]
            trials.append((product, product.decode(registers, dump.received), b))

        def judge(drawn: Tables) -> Finding:
            if not (read := read_back(maps, drawn, observed)).passed:
                return read
            for number, (product, numbers, b) in enumerate(trials):
                if not (finding := product.judge(numbers, self.tables(drawn, number), b)).passed:
                    return finding
            exact = f" The product was exact in all {_TRIALS * len(trials)} random trials."
            return Finding(True, read.summary + exact)

        return judge


@dataclass(frozen=True)
class DescriptorProbe(ReadingProbe):
    """A 128 x 128-byte B, read one k step at a time."""

    kind = "descriptor"
    note = LINES

    major: str
    swizzle: str

    @property
    def name(self) -> str:
        return f"wgmma descriptor {self.major} {self.swizzle}"

    @cached_property
    def _cases(self) -> dict[str, tuple[Product, SharedTile]]:
        cases = {}
        for dtype in ("f16", "tf32", "e4m3") if self.major == "K" else ("f16",):
            k = 256 // number_format(dtype).bits
            instruction = find(f"wgmma.mma_async.sync.aligned.m64n128k{k}.f32.{dtype}.{dtype}")
            for order in ("mn_first", "k_first"):
                tile = SharedTile(128, 4 * k, dtype, self.major, self.swizzle, _A_BYTES, order)
                cases[f"a B of {dtype}, atoms {order}"] = Product(instruction), tile
        return cases

    def kernels(self) -> list[Kernel]:
        cases = self._cases.values()
        return [_kernel(product, _A_BYTES + tile.size_bytes, self.major == "MN") for product, tile in cases]

    def launches(self, random: np.random.Generator) -> list[Launch]:
        """Blocks are [k step, plane]. Row m of A selects position m % K of the step."""
        launches = []
        for kernel, (product, tile) in zip(self.kernels(), self._cases.values(), strict=True):
            coding, k = number_format(tile.dtype), product.instruction.k
            b = pack_densely(coding.encode(tags.bit_planes(tile.mn * tile.k // k, k)), coding.bits)
            a = _a_tile(product).image(tags.selecting(np.arange(64) % k, k).T[None])
            image = np.tile(joined(a.repeat(len(b), axis=0), b), (tile.k_steps, 1))
            steps = [tile.descriptor("sm_90", step) for step in range(tile.k_steps)]
            launches.append(_launch(kernel, product, steps, image))
        return launches

    def maps(self) -> dict[str, Layout]:
        maps = {}
        for case, (_, tile) in self._cases.items():
            size = number_format(tile.dtype).bits // 8
            offsets = (tile.addresses() - tile.start_bytes) // size
            maps[case] = by_lines(offsets, size, tile.size_bytes // LINE_BYTES, ("n", "k"))
        return maps

    def read(self, dumps: Sequence[Dump]) -> Tables:
        observed = {}
        for (case, (product, tile)), dump in zip(self._cases.items(), dumps, strict=True):
            (m, n), k = np.divmod(product.operands["D"].table, tile.mn), product.instruction.k
            found = tags.from_bit_planes(
                _results(product, dump).reshape(tile.k_steps, -1, *m.shape).swapaxes(0, 1)
            )
            elements = n * tile.k + np.arange(tile.k_steps)[:, None, None] * k + m % k
            observed[case] = tags.elements_by_slot(found, elements, tile.mn * tile.k)
        return observed

    @property
    def _addresses(self) -> Table:
        return SharedTile(128, 64, "f16", self.major, self.swizzle).addresses()

    def pictures(self) -> dict[str, Memory]:
        return {"B": Memory(offsets=self._addresses.astype(np.int64) // 2, dtype="f16", name=self.name)}

    def claims(self) -> list[Claim]:
        return [claim(self.name, "", self._addresses)]
