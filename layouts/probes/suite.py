"""Which probes a target has, which of them some words ask for, and which one a report's result names."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterator
from functools import lru_cache

from ..core.errors import LayoutError, LimitError
from ..core.layout import Layout
from ..core.memory import Memory
from ..core.wording import quoted
from ..hardware.arch import ARCHS, Arch
from ..hardware.instructions.catalogue import LONGEST_SEARCH, instructions, search
from ..hardware.instructions.instruction import Instruction
from ..hardware.tma import SWIZZLES
from ..hardware.tmem.geometry import TARGETS as TMEM_TARGETS
from ..hardware.tmem.transfer import all_transfers
from .clock import RandomClock, rules_of
from .copies import CopyProbe
from .form_clock import form_clocks
from .indexing import IndexingProbe, offsets_for
from .methods import GROUPS, KINDS
from .mma import InstructionProbe, MmaProbe, modifier_variants
from .probe import Probe
from .report import PASSED, Report, Result
from .tensor_memory import PlacementProbe, TransferProbe, usual_placements
from .tma import TmaProbe
from .wgmma import DescriptorProbe, WarpgroupProbe

_USUAL_N = (8, 16, 24, 32, 64, 96, 128, 192, 256)
_USUAL_N_FOR_MIXED_TYPES = (8, 128)


def new_seed() -> int:
    return secrets.randbelow(10**9)


def product_probe(instruction: Instruction) -> InstructionProbe:
    if not instruction.is_product or not {"A", "D"} <= set(instruction.operands):
        raise LayoutError(f"{instruction.name} is not a product whose registers' maps are known")
    return WarpgroupProbe(instruction) if instruction.warps > 1 else MmaProbe(instruction)


def _fragment_probes(instruction: Instruction) -> Iterator[Probe]:
    if not instruction.is_product:
        yield CopyProbe(instruction)
    elif {"A", "D"} <= set(instruction.operands):
        yield product_probe(instruction)
        yield from (MmaProbe(instruction, variant) for variant in modifier_variants(instruction))


def _has_usual_n(instruction: Instruction) -> bool:
    spread = _USUAL_N if instruction.a == instruction.b else _USUAL_N_FOR_MIXED_TYPES
    return instruction.warps == 1 or instruction.n in spread


def _sample_layouts(arch: Arch) -> Iterator[Probe]:
    """Tests the kernel that checks users' layouts, on one layout with digits and one with only a table."""
    lanes = [(1 << bit, 0) for bit in range(6)]
    for label, twist in (("a sample with digits", 0), ("a sample with a table", 1)):
        layout = Layout.from_bases(
            lanes, [(0, 1), (twist, 2), (64, 0)], shape=(128, 4), dims=("row", "col"), lanes=32
        )
        yield IndexingProbe(label, layout, offsets_for(layout, None)[::-1] * 33, arch)


def _other_probes(arch: Arch, seed: int) -> Iterator[Probe]:
    if arch.sm >= 90:
        yield from map(TmaProbe, SWIZZLES)
    if arch.family == "hopper":
        modes = ("none", "32B", "64B", "128B")
        yield from (DescriptorProbe(major, swizzle) for major in ("K", "MN") for swizzle in modes)
    yield from (RandomClock(rule, seed) for rule in rules_of(arch))
    yield from form_clocks(arch, seed)
    if arch.name in TMEM_TARGETS:
        yield from map(TransferProbe, all_transfers())
        yield from map(PlacementProbe, usual_placements())
    yield from _sample_layouts(arch)


def _matching(word: str, probes: list[Probe]) -> list[Probe]:
    """A word is a group, a kind, part of a name, or anything that finds an instruction in the atlas."""
    if word in GROUPS or word in KINDS:
        return [probe for probe in probes if word in (probe.kind, KINDS[probe.kind].group)]
    if named := [probe for probe in probes if word in re.split(r"[._ ]", probe.name.lower())]:
        return named
    of_atlas = [probe for probe in probes if isinstance(probe, InstructionProbe | CopyProbe)]
    if found := set(search(word, among=(probe.instruction for probe in of_atlas))):
        return [probe for probe in of_atlas if probe.instruction in found]
    return [probe for probe in probes if word in probe.name.lower()]


def every_probe(arch: Arch, seed: int) -> list[Probe]:
    atlas = (instruction.on(arch.name) for instruction in instructions() if arch.name in instruction.targets)
    return [*(probe for entry in atlas for probe in _fragment_probes(entry)), *_other_probes(arch, seed)]


def suite(arch: Arch, seed: int, words: str = "") -> tuple[Probe, ...]:
    """The probes that fit every word. wgmma gets the usual N, unless the words ask for another."""
    if len(words) > LONGEST_SEARCH:
        raise LimitError(f"these words are longer than the limit of {LONGEST_SEARCH} characters")
    probes = every_probe(arch, seed)
    groups = ", ".join(dict.fromkeys(KINDS[probe.kind].group for probe in probes))
    for word in dict.fromkeys(words.lower().split()):
        probes = _matching(word, probes)
    if not probes:
        raise LayoutError(
            f"no probe for {arch.name} fits {quoted(words)}; "
            f"use part of an instruction's name, or one of {groups}"
        )
    usual = [
        probe for probe in probes if not isinstance(probe, WarpgroupProbe) or _has_usual_n(probe.instruction)
    ]
    return tuple(usual or probes)


@lru_cache(maxsize=2)
def _by_name(arch: str) -> dict[str, Probe]:
    return {probe.name: probe for probe in every_probe(ARCHS[arch], 0)} if arch in ARCHS else {}


def current_probe(report: Report, result: Result) -> Probe | None:
    """Today's probe of that name, unless any of its maps has another digest than the report's."""
    if not report.card or result.status != PASSED or not result.maps:
        return None
    probe = _by_name(report.card.arch).get(result.name)
    return probe if probe and set(probe.claims()) == set(result.maps) else None


def confirmed_maps(report: Report, result: Result) -> dict[str, Layout | Memory]:
    probe = current_probe(report, result)
    return dict(probe.pictures()) if probe else {}
