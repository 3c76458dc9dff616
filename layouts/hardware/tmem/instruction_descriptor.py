"""The 32-bit instruction descriptor (idesc) of tcgen05.mma.

The kind, cta_group and .ws are in the opcode and not in the descriptor, so decoding needs the kind.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...core.arguments import flag, number_among, whole, word_among
from ...core.dtypes import find_dtype
from ...core.errors import LayoutError
from ...core.wording import either
from .fields import Field, Spans, fields_of, pack, read_value, stray_bits, unpack
from .shapes import FP4_KINDS, KINDS, Mma, legal_ks
from .shared_descriptor import MAJORS

_COMMON = {
    "sparse": (2, 2),
    "a_format": (7, 9),
    "b_format": (10, 12),
    "negate_a": (13, 13),
    "negate_b": (14, 14),
    "a_major": (15, 15),
    "b_major": (16, 16),
    "n_dim": (17, 22),
}
_PLAIN = _COMMON | {
    "sparse_selector": (0, 1),
    "saturate": (3, 3),
    "d_format": (4, 5),
    "m_dim": (24, 28),
    "max_shift": (30, 31),
}
_SCALED = _COMMON | {
    "sfb_id": (4, 5),
    "scale_format": (23, 24),
    "sfa_layout": (26, 26),
    "m_dim": (27, 28),
    "sfa_id": (29, 30),
    "k_size": (31, 31),
}
_FP4 = _SCALED | {"k_size_upper": (3, 3), "b_format": (10, 11), "sparsity_version": (12, 12)}
_LAYOUTS = {"f8f6f4": _PLAIN | {"k_size": (29, 29)}, "mxf8f6f4": _SCALED, "mxf4": _FP4, "mxf4nvf4": _FP4}
# The numbers that only some kinds have, and the largest value of each.
_NUMBERS = {
    "sparse_selector": 3,
    "sfa_id": 3,
    "sfb_id": 3,
    "sfa_layout": 1,
    "sparsity_version": 1,
    "k_size": 2,
}
_INPUTS = {"f16": 0, "bf16": 1, "tf32": 2, "u8": 0, "s8": 1}
_INPUTS |= {"e4m3": 0, "e5m2": 1, "e2m3": 3, "e3m2": 4, "e2m1": 5}
_OUTPUTS = {"f16": 0, "f32": 1, "s32": 2}
_SCALES = {"ue4m3": 0, "ue8m0": 1, "ue5m3": 2}
_SHIFTS = (0, 8, 16, 32)
_SWITCHES = ("sparse", "negate_a", "negate_b", "saturate")


def _spans(kind: str) -> Spans:
    return dict(sorted(_LAYOUTS.get(kind, _PLAIN).items(), key=lambda row: row[1]))


def _m_unit(kind: str) -> int:
    return 128 if KINDS[kind].scales else 16


def _input_codes(kind: str) -> dict[str, int]:
    return {"e2m1": 1} if kind in FP4_KINDS else {name: _INPUTS[name] for name in KINDS[kind].inputs}


@dataclass(frozen=True)
class InstructionDescriptor:
    """Any values that fit the fields. `problems` says whether the hardware takes them."""

    kind: str
    m: int
    n: int
    a_dtype: str
    b_dtype: str
    d_dtype: str = "f32"
    a_major: str = "K"
    b_major: str = "K"
    negate_a: bool = False
    negate_b: bool = False
    sparse: bool = False
    sparse_selector: int = 0
    saturate: bool = False
    max_shift: int = 0
    scale_dtype: str = "ue8m0"
    sfa_id: int = 0
    sfb_id: int = 0
    k_size: int = 0
    sfa_layout: int = 0
    sparsity_version: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", word_among(self.kind, "kind", KINDS))
        kind = KINDS[self.kind]
        types = {"a_dtype": kind.inputs, "b_dtype": kind.inputs, "d_dtype": kind.outputs}
        for name, options in (types | {"scale_dtype": kind.scales or ("ue8m0",)}).items():
            given = getattr(self, name)
            dtype = given if given in options else find_dtype(given).name
            object.__setattr__(self, name, word_among(dtype, f"{name} of kind {self.kind}", options))
        for name in ("a_major", "b_major"):
            object.__setattr__(self, name, word_among(getattr(self, name), name, MAJORS))
        unit = _m_unit(self.kind)
        if whole(self.m, "M", 0, 512 - unit) % unit or whole(self.n, "N", 0, 63 * 8) % 8:
            raise LayoutError(f"a descriptor holds M / {unit} and N / 8, so it cannot say {self.m}x{self.n}")
        for name in _SWITCHES:
            flag(getattr(self, name), name)
        for name, most in _NUMBERS.items():
            whole(getattr(self, name), name, 0, most)
        number_among(self.max_shift, "max_shift", _SHIFTS)
        for name in (*_NUMBERS, "saturate", "max_shift"):
            if getattr(self, name) and name not in _spans(self.kind):
                raise LayoutError(f"a descriptor of kind {self.kind} has no {name}")
        whole(self.k_size, f"k_size of kind {self.kind}", 0, len(kind.larger_ks))

    @property
    def value(self) -> int:
        inputs = _input_codes(self.kind)
        raw = {name: int(getattr(self, name)) for name in (*_SWITCHES, *_NUMBERS)} | {
            "k_size": self.k_size % 2,
            "k_size_upper": self.k_size // 2,
            "a_format": inputs[self.a_dtype],
            "b_format": inputs[self.b_dtype],
            "d_format": _OUTPUTS[self.d_dtype],
            "scale_format": _SCALES[self.scale_dtype],
            "a_major": MAJORS.index(self.a_major),
            "b_major": MAJORS.index(self.b_major),
            "n_dim": int(self.n) // 8,
            "m_dim": int(self.m) // _m_unit(self.kind),
            "max_shift": _SHIFTS.index(self.max_shift),
        }
        return pack(_spans(self.kind), raw)

    def __str__(self) -> str:
        return f"{self.value:#010x}"

    def fields(self) -> tuple[Field, ...]:
        ks = legal_ks(self.kind, self.sparse)
        k = f"K = {ks[self.k_size]}" if self.k_size < len(ks) else "no sparse MMA has this K"
        granularity = "2:4" if self.sparsity_version else "4:8, in pairs"
        meanings = {
            "sparse_selector": f"sparsity selector {self.sparse_selector}",
            "sparse": "A is sparse" if self.sparse else "A is dense",
            "saturate": "saturates" if self.saturate else "does not saturate",
            "d_format": f"D is {self.d_dtype}",
            "a_format": f"A is {self.a_dtype}",
            "b_format": f"B is {self.b_dtype}",
            "negate_a": "A is negated" if self.negate_a else "A is not negated",
            "negate_b": "B is negated" if self.negate_b else "B is not negated",
            "a_major": f"A is {'K' if self.a_major == 'K' else 'M'}-major",
            "b_major": f"B is {'K' if self.b_major == 'K' else 'N'}-major",
            "n_dim": f"N = {self.n}",
            "m_dim": f"M = {self.m}",
            "max_shift": f".ws may shift B by {self.max_shift}" if self.max_shift else "B is not shifted",
            "scale_format": f"scales are {self.scale_dtype}",
            "sfa_id": f"A's scales start at byte {self.sfa_id} of a cell",
            "sfb_id": f"B's scales start at byte {self.sfb_id} of a cell",
            "k_size": k,
            "k_size_upper": f"with bit 31, {k}",
            "sfa_layout": f"A's scales are laid out over {128 if self.sfa_layout else 32} lanes",
            "sparsity_version": f"v{self.sparsity_version}: a sparse A would be {granularity}",
        }
        return fields_of(_spans(self.kind), self.value, meanings)

    def mma(self, cta_group: int = 1, ws: bool = False) -> Mma:
        """The instruction that this descriptor makes of an opcode; an error if they do not go together."""
        mma = Mma(self.kind, self.m, self.n, cta_group, ws, self.sparse, self.k_size)
        narrow_b = find_dtype(self.b_dtype).bits == 8 and self.b_major == "MN"
        if narrow_b and self.n % (16 * cta_group):
            raise LayoutError(f"an 8-bit N-major B needs N in steps of {16 * cta_group}, not {self.n}")
        if self.max_shift and not ws:
            raise LayoutError("only tcgen05.mma.ws takes a maximum shift")
        return mma

    def opcodes(self) -> list[Mma]:
        """Every opcode that takes this descriptor."""
        found = []
        for cta_group, ws in ((1, False), (2, False), (1, True)):
            with suppress(LayoutError):
                found.append(self.mma(cta_group, ws))
        return found

    @property
    def problems(self) -> tuple[str, ...]:
        """What the PTX manual forbids. The assembler checks none of it."""
        found = []
        if not self.opcodes():
            try:
                self.mma(2 if self.m == 256 else 1, self.m == 32 or bool(self.max_shift))
            except LayoutError as error:
                found.append(error.problem)
        if self.kind == "i8" and (self.negate_a or self.negate_b):
            found.append("kind i8 cannot negate an operand")
        if self.kind != "i8" and self.saturate:
            found.append("only kind i8 saturates")
        if self.d_dtype == "f16" and "bf16" in (self.a_dtype, self.b_dtype):
            found.append("bf16 inputs need an f32 accumulator")
        if self.kind in FP4_KINDS and "MN" in (self.a_major, self.b_major):
            found.append(f"kind {self.kind} reads only K-major operands")
        if self.kind in FP4_KINDS and not self.k_size and (self.sfa_id | self.sfb_id) % 2:
            found.append(f"kind {self.kind} reads 2 or 4 scales at once, so they cannot start at an odd byte")
        if self.kind == "f8f6f4" and self.k_size and {self.a_dtype, self.b_dtype} - {"e4m3", "e5m2"}:
            found.append("at its larger K, kind f8f6f4 takes only e4m3 and e5m2")
        if self.kind in ("i8", "f8f6f4") and self.sparse and self.sparse_selector:
            found.append(f"the sparsity selector of kind {self.kind} must be 0")
        if not found and not self.targets:
            found.append(
                "a sparse A of sparsity version 0 is not for sm_107, and another field is only for it"
            )
        return tuple(found)

    @property
    def targets(self) -> tuple[str, ...]:
        """The targets that support every field of it."""
        targets = next((mma.targets for mma in self.opcodes()), ())
        if self.sfa_layout or self.scale_dtype == "ue5m3" or (self.sparse and self.sparsity_version):
            targets = tuple(target for target in targets if target == "sm_107")
        if self.sparse and self.kind in FP4_KINDS and not self.sparsity_version:
            targets = tuple(target for target in targets if target != "sm_107")
        return targets

    def problems_on(self, arch: str | None) -> tuple[str, ...]:
        if self.problems or arch in (None, *self.targets):
            return self.problems
        return (f"under kind {self.kind} this descriptor is for {either(self.targets)}, not {arch}",)

    def warnings_on(self, arch: str | None) -> tuple[str, ...]:
        """NVIDIA's two sources differ on whether the sparsity version of a dense MMA matters."""
        wanted = int(arch == "sm_107")
        if arch and self.kind in FP4_KINDS and not self.sparse and self.sparsity_version != wanted:
            return (
                f"The PTX manual asks for sparsity version {wanted} (bit 12) on {arch}. "
                "The CuTe DSL writes 1 by default, on every target.",
            )
        return ()


def _named(codes: Mapping[str, int], raw: int, what: str) -> str:
    for name, code in codes.items():
        if code == raw:
            return name
    known = either(f"{code} ({name})" for name, code in codes.items())
    raise LayoutError(f"the code of {what} is {raw}, but it must be {known}; is the kind right?")


def decode_instruction(value: int | str, kind: str) -> InstructionDescriptor:
    """The descriptor as an opcode of `kind` reads it."""
    number, kind = read_value(value, 32), word_among(kind, "kind", KINDS)
    if stray := stray_bits(_spans(kind), number):
        bits = ", ".join(map(str, stray))
        raise LayoutError(
            f"{number:#010x} sets bit {bits}, which kind {kind} keeps clear; is the kind right?"
        )
    raw = unpack(_spans(kind), number)
    raw["k_size"] = raw.get("k_size", 0) + 2 * raw.get("k_size_upper", 0)
    outputs = {name: _OUTPUTS[name] for name in KINDS[kind].outputs}
    scales = {name: _SCALES[name] for name in KINDS[kind].scales or ("ue8m0",)}
    as_stored: dict[str, Any] = {name: raw.get(name, 0) for name in _NUMBERS}
    as_stored |= {name: bool(raw.get(name)) for name in _SWITCHES}
    return InstructionDescriptor(
        kind=kind,
        m=raw["m_dim"] * _m_unit(kind),
        n=raw["n_dim"] * 8,
        a_dtype=_named(_input_codes(kind), raw["a_format"], f"A's type under kind {kind}"),
        b_dtype=_named(_input_codes(kind), raw["b_format"], f"B's type under kind {kind}"),
        d_dtype=_named(outputs, raw.get("d_format", _OUTPUTS["f32"]), f"D's type under kind {kind}"),
        scale_dtype=_named(
            scales, raw.get("scale_format", _SCALES["ue8m0"]), f"the scales under kind {kind}"
        ),
        a_major=MAJORS[raw["a_major"]],
        b_major=MAJORS[raw["b_major"]],
        max_shift=_SHIFTS[raw.get("max_shift", 0)],
        **as_stored,
    )


def readings(value: int | str, arch: str | None = None) -> list[InstructionDescriptor]:
    """The descriptor under each kind for which it is a legal one: on `arch`, or else on some target."""
    number, found = read_value(value, 32), []
    for kind in KINDS:
        with suppress(LayoutError):
            found.append(decode_instruction(number, kind))
    return [descriptor for descriptor in found if not descriptor.problems_on(arch)]
