"""The record of one instruction, and the way from it to its maps."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...core.errors import LayoutError
from ...core.evidence import badge
from ...core.layout import Layout
from ...core.operands import operand_named
from ...core.wording import quoted, shape_text
from ..arch import ARCHS, find_arch
from .fragment import Fragment
from .modifiers import Given, Legal, Modifiers, checked

_USUAL_TARGETS = ("gfx942", "sm_90", "sm_120")
SHARED_A_OPERANDS = " {d}, a_desc, b_desc;"  # These name the shared-A form of a wgmma with no _SS atom.


@dataclass(frozen=True)  # Rules of one class are equal.
class Rule(ABC):
    """How a family of instructions places its operands."""

    @abstractmethod
    def fragment(self, instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        """The map of one of `instruction.operands`, or of C. The modifiers are legal ones."""

    def absent(self, instruction: Instruction) -> Mapping[str, str]:
        """The operands that have no map, each with the reason."""
        return {}

    def modifiers(self, instruction: Instruction) -> Legal:
        return {}


@dataclass(frozen=True, kw_only=True, slots=True)
class Instruction:
    """One mnemonic on one generation and wave size, or one form of a PTX instruction."""

    name: str
    family: str
    targets: tuple[str, ...]
    m: int
    n: int
    k: int  # The dense length; 0 for an instruction that only moves data.
    a: str
    b: str
    c: str
    d: str
    rule: Rule | None = None  # None: no operand is in registers.
    blocks: int = 1
    lanes: int = 32
    warps: int = 1
    sparse: bool = False
    scale: str = ""  # The type of a block scale.
    scales: int = 0  # The number of block scales in a row of A.
    specific: bool = False  # It needs an architecture-specific target, such as sm_90a.
    qualifiers: tuple[str, ...] = ()
    builtin: str = ""
    cute: str = ""
    cycles: int | None = None
    notes: tuple[str, ...] = ()
    shared_a: bool = False  # A wgmma that takes A through a descriptor.
    written: str = ""  # The text of a tcgen05 form, which may say more than its name.
    chosen: str = ""  # The target that was asked for, if any.

    @classmethod
    def moving(cls, element: str, **fields: Any) -> Instruction:
        """An instruction that only moves elements of some width, such as b16."""
        return cls(k=0, a=element, b=element, c=element, d=element, **fields)

    @property
    def arch(self) -> str:
        usual = (target for target in _USUAL_TARGETS if target in self.targets)
        return self.chosen or next(usual, self.targets[0])

    @property
    def vendor(self) -> str:
        return ARCHS[self.targets[0]].vendor

    @property
    def generation(self) -> str:
        return ARCHS[self.arch].family

    @property
    def threads(self) -> int:
        return self.lanes * self.warps

    @property
    def is_product(self) -> bool:
        return self.k > 0

    @property
    def scaled(self) -> bool:
        return bool(self.scale)

    @property
    def flops(self) -> int:
        """Multiplications and additions; a sparse instruction is credited with its zeros."""
        return 2 * self.m * self.n * self.k * self.blocks

    @property
    def shape(self) -> str:
        return shape_text(filter(None, (self.m, self.n, self.k)))

    def runs_on(self, arch: str) -> bool:
        return find_arch(arch).name in self.targets

    @property
    def roles(self) -> tuple[str, ...]:
        """Its operands, with or without a map. C is listed only where its type is not D's."""
        if not self.is_product:
            return ("D", "address") if self.vendor == "NVIDIA" else ("D",)
        has = {"C": self.c != self.d, "D": True, "index": self.sparse, "sfa": self.scaled, "sfb": self.scaled}
        return ("A", "B", *filter(has.get, has))

    @property
    def absent(self) -> Mapping[str, str]:
        """The operands that have no map, each with the reason."""
        return self.rule.absent(self) if self.rule else dict.fromkeys(self.roles, "is not in registers")

    @property
    def operands(self) -> tuple[str, ...]:
        """The operands that have a map."""
        absent = self.absent
        return tuple(operand for operand in self.roles if operand not in absent)

    @property
    def modifiers(self) -> Legal:
        """Each modifier's legal values, the default first."""
        return self.rule.modifiers(self) if self.rule else {}

    def operand(self, name: str | None) -> str:
        """An operand under any of its usual names; with None, the accumulator."""
        operand = "D" if name is None else operand_named(name)
        role = "D" if operand == "C" and operand not in self.roles else operand
        if role not in self.roles:
            raise LayoutError(f"{self.name} has no operand {quoted(name)}; it has {', '.join(self.roles)}")
        if role in self.absent:
            others = f"; there is a map of {', '.join(self.operands)}" if self.operands else ""
            raise LayoutError(f"{role} of {self.name} {self.absent[role]}{others}")
        return operand if self.is_product else role

    def fragment(self, operand: str | None = None, modifiers: Given | None = None) -> Fragment:
        operand = self.operand(operand)
        assert self.rule is not None
        return self.rule.fragment(self, operand, checked(self.name, self.modifiers, modifiers or {}))

    def registers(self, operand: str) -> int:
        return self.fragment(operand).registers

    def slots(self, fragment: Fragment) -> tuple[str, ...]:
        return fragment.slots("v" if self.vendor == "AMD" else "r")

    def layout(self, operand: str | None = None, modifiers: Given | None = None) -> Layout:
        fragment = self.fragment(operand, modifiers)
        operand = self.operand(operand)
        layout = fragment.layout(
            self.lanes,
            name=f"{self.name} {operand}",
            arch=self.arch,
            slots=self.slots(fragment),
            notes=fragment.notes,
        )
        role = operand if operand in self.roles else "D"
        return replace(layout, evidence=badge(self.name, role, layout.coords, fragment.evidence))

    def with_shared_a(self, shared: bool) -> Instruction:
        """The same wgmma, with A in shared memory or in registers."""
        if shared == self.shared_a:
            return self
        old, new = ("_RS", "_SS") if shared else ("_SS", "_RS")
        return replace(self, shared_a=shared, cute=self.cute.replace(old, new))

    @property
    def spelling(self) -> str:
        """Text that names this very form. PTX's name alone does not say where a wgmma's A is."""
        if not self.shared_a:
            return self.written or self.name
        return self.cute or self.name + SHARED_A_OPERANDS

    def on(self, target: str) -> Instruction:
        return replace(self, chosen=target)
