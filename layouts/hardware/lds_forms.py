"""AMD's LDS instructions that are counted as plain accesses, until a card's report says that they are."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ..core.evidence import Level, badge, by_rule
from .arch import Arch
from .bank_rules import BankRule
from .shared_ops import Op


class Form(NamedTuple):
    name: str
    plain: Op  # What each of its addresses is counted as.
    second: int = 0  # For two addresses: the bytes between them at offset1:1.
    is_direct: bool = False  # It loads from global memory, and lane l writes at m0 + l times its width.


def forms_of(arch: Arch) -> Iterator[Form]:
    is_cdna = arch.family.startswith("cdna")
    verbs = {"ld": "read2", "st": "write2"} if is_cdna else {"ld": "load_2addr", "st": "store_2addr"}
    strides = {"": 1, "st64" if is_cdna else "_stride64": 64}
    if arch.vendor == "AMD":
        for kind, stride, size in product(verbs, strides, (4, 8)):
            yield Form(
                f"ds_{verbs[kind]}{stride}_b{8 * size}", Op(kind, lane_bytes=size), strides[stride] * size
            )
    if arch.family in ("cdna3", "cdna4"):
        yield Form("global_load_lds_dword", Op("st", lane_bytes=4), is_direct=True)
    if arch.family == "cdna4":
        yield Form("global_load_lds_dwordx4", Op("st", lane_bytes=16), is_direct=True)
        for size, bits in ((8, 16), (8, 8), (8, 4), (12, 6)):
            yield Form(f"ds_read_b{8 * size}_tr_b{bits}", Op("ld", lane_bytes=size))


def subject_of(instruction: str, arch: Arch) -> str:
    """Its name in a hardware report."""
    return f"{arch.name} {instruction}"


def evidence_of(instruction: str, rule: BankRule, why_assumed: str) -> str:
    return by_rule(
        badge(subject_of(instruction, rule.arch), "", rule.table, f"{Level.ASSUMED}: {why_assumed}")
    )
