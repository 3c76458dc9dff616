"""The 32-bit instruction descriptor (idesc) of tcgen05.mma.

The kind, cta_group and .ws are in the opcode and not in the descriptor, so decoding needs the kind.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..core.arguments import flag, number_among, whole, word_among
from ..core.dtypes import find_dtype
from ..core.errors import LayoutError
from ..core.wording import either
from .fields import Field, Spans, pack, read_value, stray_bits, unpack
from .shapes import KINDS, Mma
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
    "m_dim": (24, 28),
}
_PLAIN = {"sparse_selector": (0, 1), "saturate": (3, 3), "d_format": (4, 5), "max_shift": (30, 31)}
_SCALED = {"sfb_id": (4, 5), "scale_format": (23, 23), "sfa_id": (29, 30), "k_size": (31, 31)}
_INPUTS = {
    "f16": 0,
    "bf16": 1,
    "tf32": 2,
    "e4m3": 0,
    "e5m2": 1,
    "e2m3": 3,
    "e3m2": 4,
    "e2m1": 5,
    "u8": 0,
    "s8": 1,
}
_OUTPUTS = {"f16": 0, "f32": 1, "s32": 2}
_SCALES = {"ue4m3": 0, "ue8m0": 1}
_SHIFTS = (0, 8, 16, 32)
_FP4_KINDS = ("mxf4", "mxf4nvf4")
_SWITCHES = ("sparse", "negate_a", "negate_b", "saturate")


def _spans(kind: str) -> Spans:
    return dict(
        sorted((_COMMON | (_SCALED if KINDS[kind].scales else _PLAIN)).items(), key=lambda row: row[1])
    )


def _input_codes(kind: str) -> dict[str, int]:
    return {"e2m1": 1} if kind in _FP4_KINDS else {name: _INPUTS[name] for name in KINDS[kind].inputs}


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
        if whole(self.m, "M", 0, 31 * 16) % 16 or whole(self.n, "N", 0, 63 * 8) % 8:
            raise LayoutError(f"a descriptor holds M / 16 and N / 8, so it cannot say {self.m}x{self.n}")
        for name in _SWITCHES:
            flag(getattr(self, name), name)
        for name, most in (("sparse_selector", 3), ("sfa_id", 3), ("sfb_id", 3), ("k_size", 1)):
            whole(getattr(self, name), name, 0, most)
        number_among(self.max_shift, "max_shift", _SHIFTS)
        for name in _PLAIN if kind.scales else _SCALED:
            if getattr(self, name, 0):
                raise LayoutError(f"a descriptor of kind {self.kind} has no {name}")

    @property
    def value(self) -> int:
        inputs = _input_codes(self.kind)
        numbers = (*_SWITCHES, "sparse_selector", "sfa_id", "sfb_id", "k_size")
        raw = {name: int(getattr(self, name)) for name in numbers} | {
            "a_format": inputs[self.a_dtype],
            "b_format": inputs[self.b_dtype],
            "d_format": _OUTPUTS[self.d_dtype],
            "scale_format": _SCALES[self.scale_dtype],
            "a_major": MAJORS.index(self.a_major),
            "b_major": MAJORS.index(self.b_major),
            "n_dim": int(self.n) // 8,
            "m_dim": int(self.m) // 16,
            "max_shift": _SHIFTS.index(self.max_shift),
        }
        return pack(_spans(self.kind), raw)

    def __str__(self) -> str:
        return f"{self.value:#010x}"

    def fields(self) -> tuple[Field, ...]:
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
            "k_size": "K = 96" if self.k_size else "the kind's usual K",
        }
        spans = _spans(self.kind)
        raw = unpack(spans, self.value)
        return tuple(Field(name, *spans[name], raw[name], meanings[name]) for name in spans)

    def mma(self, cta_group: int = 1, ws: bool = False) -> Mma:
        """The instruction that this descriptor makes of an opcode; an error if they do not go together."""
        mma = Mma(self.kind, self.m, self.n, cta_group, ws, self.sparse)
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
            try:
                found.append(self.mma(cta_group, ws))
            except LayoutError:
                continue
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
        if self.kind in _FP4_KINDS and "MN" in (self.a_major, self.b_major):
            found.append(f"kind {self.kind} reads only K-major operands")
        if self.kind in _FP4_KINDS and not self.k_size and (self.sfa_id | self.sfb_id) % 2:
            found.append(f"kind {self.kind} reads 2 or 4 scales at once, so they cannot start at an odd byte")
        if self.k_size and self.kind not in _FP4_KINDS:
            found.append("only kinds mxf4 and mxf4nvf4 have K = 96")
        return tuple(found)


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
    outputs = {name: _OUTPUTS[name] for name in KINDS[kind].outputs}
    scales = {name: _SCALES[name] for name in KINDS[kind].scales or ("ue8m0",)}
    return InstructionDescriptor(
        kind=kind,
        m=raw["m_dim"] * 16,
        n=raw["n_dim"] * 8,
        a_dtype=_named(_input_codes(kind), raw["a_format"], f"A's type under kind {kind}"),
        b_dtype=_named(_input_codes(kind), raw["b_format"], f"B's type under kind {kind}"),
        d_dtype=_named(outputs, raw.get("d_format", _OUTPUTS["f32"]), f"D's type under kind {kind}"),
        scale_dtype=_named(
            scales, raw.get("scale_format", _SCALES["ue8m0"]), f"the scales under kind {kind}"
        ),
        a_major=MAJORS[raw["a_major"]],
        b_major=MAJORS[raw["b_major"]],
        negate_a=bool(raw["negate_a"]),
        negate_b=bool(raw["negate_b"]),
        sparse=bool(raw["sparse"]),
        sparse_selector=raw.get("sparse_selector", 0),
        saturate=bool(raw.get("saturate")),
        max_shift=_SHIFTS[raw.get("max_shift", 0)],
        sfa_id=raw.get("sfa_id", 0),
        sfb_id=raw.get("sfb_id", 0),
        k_size=raw.get("k_size", 0),
    )


def readings(value: int | str) -> list[InstructionDescriptor]:
    """The descriptor under each kind for which it is a legal one."""
    number, found = read_value(value, 32), []
    for kind in KINDS:
        try:
            found.append(decode_instruction(number, kind))
        except LayoutError:
            continue
    return [descriptor for descriptor in found if not descriptor.problems]
