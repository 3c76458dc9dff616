"""Instructions with every operand in registers: mma.sync, mma.sp, MFMA, SMFMAC, WMMA and SWMMAC."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.evidence import Claim, Level
from ..core.layout import Layout
from ..core.wording import all_of
from ..hardware.instructions.amd_modifiers import format_fields
from ..hardware.instructions.instruction import Instruction
from .judging import claim
from .kernel import Kernel, Setting, builtin_name, opcode_string, register_list
from .probe import Dump, Finding, Judge, Launch, Probe, Tables
from .product import Product, Variant

TRIALS = 64  # Two swapped slots of a 1-bit operand slip through half of all single trials.

_PTX_IMMEDIATES = ("selector", "byte_id_a", "thread_id_a", "byte_id_b", "thread_id_b")
_SCALE_HALVES = ("matrix_a_scale", "matrix_b_scale")
_AMD_IMMEDIATES = ("cbsz", "abid", "blgp", "opsel", "matrix_a_fmt", "matrix_b_fmt", *_SCALE_HALVES)
_FORMAT_PAIRS = ((1, 1), (2, 2), (3, 3), (4, 4), (0, 4), (2, 1))


def selector_variants(instruction: Instruction) -> tuple[Variant, ...]:
    """Enough variants to try every value of each modifier that selects which lanes or bits are read."""
    # SWMMAC's builtin has no argument for its OPSEL.
    names = {*_PTX_IMMEDIATES, "abid" if instruction.sparse else "opsel", *_SCALE_HALVES}
    legal = {name: values for name, values in instruction.modifiers.items() if name in names}
    return tuple(
        tuple((name, values[number % len(values)]) for name, values in legal.items())
        for number in range(max(map(len, legal.values()), default=1))
    )


def modifier_variants(instruction: Instruction) -> Iterator[Variant]:
    """AMD's formats, and some values of CBSZ and BLGP. Some are disputed, so each is probed alone."""
    legal = instruction.modifiers
    if fields := format_fields(instruction):
        yield from (((fields["A"], a), (fields["B"], b)) for a, b in _FORMAT_PAIRS)
    elif instruction.a == "f32":
        yield from ((("cbsz", cbsz), ("abid", 1)) for cbsz in legal.get("cbsz", ())[1:])
        if instruction.m == 16:
            yield from ((("blgp", blgp),) for blgp in legal.get("blgp", ())[1:])


def _ptx_kernel(product: Product) -> Kernel:
    instruction, spans = product.instruction, product.spans()
    per_register = 2 if instruction.d == "f64" else 1
    sent = sum(map(len, spans.values())) // per_register
    received = product.operands["D"].fragment.registers // per_register
    settings: dict[str, Setting] = {name.upper(): product.modifiers.get(name, 0) for name in _PTX_IMMEDIATES}
    for role, span in spans.items():
        listed = register_list(span.start // per_register, len(span) // per_register, braces=len(role) == 1)
        settings[f"{role.upper()}_LIST"] = listed
    settings |= {"D_LIST": register_list(sent, received), "SENT": sent, "RECEIVED": received}
    settings |= {"OPCODE": opcode_string(instruction.name), "WIDE": per_register == 2}
    return Kernel.of("mma.cu", instruction.name, instruction.lanes, **settings)


def _builtin_kernel(product: Product) -> Kernel:
    instruction, spans = product.instruction, product.spans()
    settings: dict[str, Setting] = {name.upper(): product.modifiers.get(name, 0) for name in _AMD_IMMEDIATES}
    for role, span in spans.items():
        settings |= {f"{role.upper()}_FIRST": span.start, f"{role.upper()}_WORDS": len(span)}
    settings |= {
        "BUILTIN": builtin_name(instruction.builtin),
        "LANES": instruction.lanes,
        "SENT": sum(map(len, spans.values())),
        "RECEIVED": product.operands["D"].fragment.registers,
        "CDNA": instruction.generation.startswith("cdna"),
        "GFX1250": instruction.generation == "gfx1250",
        "FORMATS": instruction.a == "f8f6f4",
        "INTEGERS": instruction.a.startswith("iu"),
        "BYTES": instruction.a in ("e4m3", "e5m2"),
        "NIBBLES": instruction.a == "e2m1",
        "HALVES": instruction.generation == "rdna3" and instruction.d in ("f16", "bf16"),
    }
    return Kernel.of("mma.hip", instruction.name, instruction.lanes, **settings)


@dataclass(frozen=True)
class InstructionProbe(Probe):
    """Runs an instruction once for each selector variant. Only the index's and scales' maps differ."""

    instruction: Instruction
    variant: Variant = ()

    @property
    def name(self) -> str:
        wave = "wave64" if self.instruction.lanes == 64 and "rdna" in self.instruction.generation else ""
        modifiers = (f"{name}={value}" for name, value in self.variant)
        return " ".join(filter(None, (self.instruction.name, wave, *modifiers)))

    @cached_property
    def products(self) -> list[Product]:
        return [
            Product(self.instruction, self.variant + chosen) for chosen in selector_variants(self.instruction)
        ]

    @staticmethod
    def _key(role: str, number: int) -> str:
        return role if len(role) == 1 else f"{role} {number}"

    def drawn(self) -> Tables:
        return {
            self._key(role, number): product.operands[role].table
            for number, product in enumerate(self.products)
            for role in self.instruction.operands
        }

    def tables(self, drawn: Tables, number: int) -> Tables:
        """The maps of the product with this number, by operand."""
        return {role: drawn[self._key(role, number)] for role in self.instruction.operands}

    def pictures(self) -> dict[str, Layout]:
        roles = (role for role in self.instruction.operands if role in "ABD")
        return {role: self.instruction.layout(role, dict(self.variant)) for role in roles}

    def level(self, role: str) -> Level:
        return Level.CONSISTENT

    def claims(self) -> Sequence[Claim]:
        found = []
        for role in self.instruction.operands:
            layouts = [self.instruction.layout(role, product.modifiers) for product in self.products]
            unselected = self.instruction.layout(role, dict(self.variant))
            if np.array_equal(unselected.coords, np.max([layout.coords for layout in layouts], axis=0)):
                layouts.insert(0, unselected)
            found += [
                claim(self.instruction.name, role, layout.coords, self.level(role)) for layout in layouts
            ]
        return found


@dataclass(frozen=True)
class MmaProbe(InstructionProbe):
    kind = "product"

    @property
    def oldest_compiler(self) -> tuple[int, ...]:
        late = "scale_vec::4X" in self.instruction.qualifiers and self.instruction.scale == "ue8m0"
        return (13, 1) if late else ()

    def kernels(self) -> list[Kernel]:
        make = _builtin_kernel if self.instruction.vendor == "AMD" else _ptx_kernel
        return [make(product) for product in self.products]

    def launches(self, random: np.random.Generator) -> list[Launch]:
        lanes = self.instruction.lanes
        shape = (TRIALS, lanes, self.products[0].operands["D"].fragment.registers)
        return [
            Launch(kernel, TRIALS, lanes, product.fill(random, TRIALS), shape)
            for kernel, product in zip(self.kernels(), self.products, strict=True)
        ]

    def judge(self, dumps: Sequence[Dump]) -> Judge:
        decoded = [product.decode(*dump) for product, dump in zip(self.products, dumps, strict=True)]

        def judge(drawn: Tables) -> Finding:
            for number, (product, numbers) in enumerate(zip(self.products, decoded, strict=True)):
                finding = product.judge(numbers, self.tables(drawn, number))
                if not finding.passed:
                    return finding
            operands = all_of(self.instruction.operands)
            trials = sum(len(dump.sent) for dump in dumps)
            return Finding(True, f"{operands} gave the exact product in all {trials} trials.")

        return judge
