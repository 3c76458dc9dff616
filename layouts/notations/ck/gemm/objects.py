"""CK's GEMM types, as the evaluator sees them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial

from ....core.dtypes import DType, dtype_named, find_dtype
from ....core.errors import LayoutError
from ....core.evidence import FOLLOWS_CK
from ....core.layout import Layout
from ....evaluation.frames import Argument
from ....evaluation.standard import constant
from ....evaluation.values import Object, Struct, Tag, Unknown, Value, gather_each
from ....hardware.arch import Arch
from ....syntax.tokens import Tokens
from ..objects import OPERAND_DIMS, GemmFacts, Operands, Tile
from .dispatcher import UNIFIED
from .selectors import Selection
from .warp import Impl, WarpGemm
from .warp_names import TILE_TYPES
from .words import OPERAND_MEMBERS
from .xdl import MEMBERS, PRESETS, SIZES, TRAITS, Traits, XdlGemm

_DATA_TYPES = ("ADataType", "BDataType", "CDataType")
_SIX_BIT = {TILE_TYPES[name]: DType(name, 6, 16) for name in ("e2m3", "e3m2")}


def _tile_type(name: str) -> DType:
    return _SIX_BIT.get(TILE_TYPES[name]) or find_dtype("pk_fp4_t" if name == "e2m1" else name)


def element_type(argument: Argument) -> str:
    """A type's name, with a packed type standing for its elements."""
    value = argument.value()
    dtype = None
    if isinstance(value, Unknown | Tag) and (word := value.name.rpartition("::")[2]) in _SIX_BIT:
        return _SIX_BIT[word].name
    if isinstance(value, Unknown) and not value.dependent and value.path.removeprefix("ck::").isidentifier():
        # Such as f16, and CK's two encodings of fp8, which select the same entries.
        dtype = dtype_named(re.sub(r"_(ocp|fnuz)_t$", "_t", value.path))
    dtype = dtype or argument.dtype()
    return dtype.name.removesuffix("x2") if dtype.packed > 1 else dtype.name


@dataclass(frozen=True)
class ImplType(Object):
    impl: Impl
    noun = "a warp GEMM's instruction"

    def __str__(self) -> str:
        return str(self.impl.wanted)

    def member(self, word: str) -> Value | None:
        if word in _DATA_TYPES:
            return _tile_type(self.impl.types[_DATA_TYPES.index(word)])
        return self.impl.constants.get(word)


@dataclass(frozen=True)
class WarpGemmType(Operands):
    """A warp GEMM, or its attribute: it only passes that one's members on."""

    gemm: WarpGemm
    arch: Arch
    noun = "a warp GEMM"

    def __str__(self) -> str:
        return str(self.gemm)

    def member(self, word: str) -> Value | None:
        gemm = self.gemm
        if word in OPERAND_MEMBERS:
            return self._tile(word[0])
        if word in _DATA_TYPES:
            return _tile_type(gemm.dtype(word[0]))
        a, b = gemm.accesses
        members: dict[str, Value] = {
            **dict(zip(("kM", "kN", "kK"), gemm.shape, strict=True)),
            **{f"AttrNumAccess{suffix}": a.reads for suffix in ("", "V", "A", "AV")},
            **dict.fromkeys(("AttrNumAccessB", "AttrNumAccessBV"), b.reads),
            **dict.fromkeys(("kKPack", "kAKPack"), gemm.k_pack("A")),
            "kBKPack": gemm.k_pack("B"),
            "kKPerThread": gemm.k_per_thread,
            "kCMLane": gemm.impl.groups,
            "kCompressionRatio": gemm.impl.constants.get("CompressionRatio"),
            "SFactor": gemm.swizzle,
            "get_num_of_access": constant(gemm.iterations),
            **dict.fromkeys(("WarpGemmAttribute", "Type"), self),
            "Impl": ImplType(gemm.impl),
        }
        return members.get(word)

    def about(self, picked: Argument) -> GemmFacts:
        facts = [(name, self.member(name) or 0) for name in ("kM", "kN", "kK", "kKPerThread")]
        return GemmFacts(str(self), (*facts, ("get_num_of_access()", self.gemm.iterations)))

    def operand(self, name: str, picked: Argument) -> Tile:
        return self._tile(name)

    def _tile(self, operand: str) -> Tile:
        gemm, wanted = self.gemm, self.gemm.impl.wanted
        title, instruction = gemm.name or "The warp GEMM", wanted.on(self.arch)
        if instruction is None and (wanted.family == "wmma" or not self.arch.family.startswith("cdna")):
            raise LayoutError(
                f"{title} is for another target: {wanted.lacking(self.arch)}. "
                "WarpGemmDispatcher gives each target its own"
            )
        notes, warnings = [FOLLOWS_CK], []
        if instruction:
            notes.insert(0, f"{title} issues {instruction.name} {gemm.how()}.")
        else:
            warnings.append(f"CK gives {title} these encodings here, but {wanted.lacking(self.arch)}.")
        if gemm.mispairs_k:
            remedy = "Give both the same accesses"
            if not gemm.keeps_inputs:
                remedy += f", or make UsePackedNumAccess true. With {UNIFIED} = 0, CK packs the reads unasked"
            warnings.append(f"A and B hold different values of k in the same register. {remedy}.")
        dtype = _tile_type(gemm.dtype(operand))
        return Tile(gemm.encoding(operand), dtype, OPERAND_DIMS[operand], tuple(notes), tuple(warnings))


@dataclass(frozen=True)
class SelectorType(Operands):
    selection: Selection
    kind: str  # mfma or wmma.
    wave: int | None  # As the user gave it.
    noun = "a selector"

    def __str__(self) -> str:
        return self.selection.entry

    def member(self, word: str) -> Value | None:
        if word == f"selected_{self.kind}":
            return Struct(self.selection.entry, self.selection.constants.get, "a selector's entry")
        if self.kind == "mfma" and word in ("GetKPerXdlops", "GetK1PerXdlops"):
            return constant(self.selection.constants["k_per_blk"] if "K1" in word else self.selection.k)
        return None

    def operand(self, name: str, picked: Argument) -> Layout:
        layout = self.selection.layout(name)
        if self.wave not in (None, layout.lanes):
            raise LayoutError(f"CK selects for waves of {layout.lanes} only; leave the wave size out")
        return layout

    def about(self, picked: Argument) -> GemmFacts:
        selection = self.selection
        facts = {name: int(value) for name, value in selection.constants.items()}
        facts |= {"KPerXdlops": selection.k} if self.kind == "mfma" else {}
        scales = ("sfa", "sfb") if selection.instruction().scaled else ()
        return GemmFacts(selection.entry, tuple(facts.items()), ("C", "A", "B", *scales))


@dataclass(frozen=True)
class TraitsType(Operands):
    traits: Traits
    arch: Arch
    noun = "a set of XDL traits"

    def __str__(self) -> str:
        return f"{TRAITS}<{', '.join(map(str, self.traits))}>"

    def member(self, word: str) -> Value | None:
        return self.traits[MEMBERS.index(word)] if word in MEMBERS else None

    def about(self, picked: Argument) -> GemmFacts:
        gemm = self._fitted(picked)
        title = next((name for name, traits in PRESETS.items() if traits == self.traits), str(self))
        facts = {"MWaves": gemm.m_waves, "NWaves": gemm.n_waves, "KPerThread": gemm.k_per_thread}
        return GemmFacts(title, tuple(facts.items()), grain=self.traits[:2])

    def operand(self, name: str, picked: Argument) -> Tile:
        gemm = self._fitted(picked)
        return Tile(gemm.encoding(name), find_dtype(gemm.dtype(name)), OPERAND_DIMS[name], gemm.notes(name))

    def _fitted(self, picked: Argument) -> XdlGemm:
        """The tile and the type are what their usual names mean where the traits stand."""
        lengths = (_named(word, picked).integer for word in SIZES)
        *sizes, dtype = gather_each(*lengths, partial(element_type, _named("DataType", picked)))
        return XdlGemm.of(self.arch, self.traits, dtype, *sizes)


def _named(word: str, beside: Argument) -> Argument:
    return beside.evaluator.external(Tokens.of(word, word), beside.frame)
