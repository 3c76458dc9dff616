"""Which lanes of a shared-memory instruction are served together, and by how many banks."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..core import arguments
from ..core.arch import Arch
from ..core.errors import LayoutError
from ..core.evidence import badge
from ..core.wording import quoted

WORD_BYTES = 4
MATRIX_ROWS = 8
ROW_BYTES = 16
LANE_BYTES = (1, 2, 4, 8, 16)
OPS = ("ld", "st", "ldmatrix", "ldmatrix.trans", "stmatrix", "stmatrix.trans")
FIRST_SM = {"ldmatrix": 75, "stmatrix": 90}

Groups = tuple[tuple[int, ...], ...]

_KINDS = {"load": "ld", "read": "ld", "store": "st", "write": "st"} | {op: op for op in OPS if "." not in op}
_PTX_WORDS = ("sync", "aligned", "m8n8", "shared", "shared::cta", "volatile")
_DS = re.compile(r"ds_(read|load|write|store)_[bui](8|16|32|64|96|128)")
_PTX_TYPE = re.compile(r"[bsuf](8|16|32|64|128)")


class Uncounted(LayoutError):
    """The instruction is known, but not how it meets the banks."""

    def __init__(self, instruction: str, lane_bytes: int, why: str) -> None:
        super().__init__(f"{instruction} has no count: {why}")
        self.instruction, self.lane_bytes = instruction, lane_bytes
        self.args = (instruction, lane_bytes, why)


class Op(NamedTuple):
    """An access as the user names it."""

    kind: str  # ld, st, ldmatrix or stmatrix.
    matrices: int | None = None
    trans: bool = False
    lane_bytes: int | None = None  # If the name gives a width, as ds_read_b128 does.
    tr_bits: int = 0  # For gfx950's transposing loads: the width of an element.

    def __str__(self) -> str:
        if self.tr_bits:
            return f"ds_read_b64_tr_b{self.tr_bits}"
        return self.kind + (f".x{self.matrices}" if self.matrices else "") + ".trans" * self.trans

    @property
    def is_matrix(self) -> bool:
        return self.kind.endswith("matrix")

    @property
    def is_load(self) -> bool:
        return self.kind.startswith("ld")


class BankRule(NamedTuple):
    """How one instruction meets the banks. Only lanes of one phase can conflict."""

    name: str
    op: Op
    lane_bytes: int
    arch: Arch
    wave: int
    banks: int
    phases: Groups
    basis: str  # The evidence, short of a shipped hardware report.
    paired_phases: Groups = ()  # Used instead when neighbouring lanes share their addresses.

    @property
    def subject(self) -> str:
        """Its name in a hardware report."""
        return f"{self.arch.name} {self.op} {self.lane_bytes}"

    @property
    def table(self) -> list[int]:
        """Everything that decides its counts, which a report confirms by digest."""
        groups = (*self.phases, *self.paired_phases)
        return [self.banks, self.unit_bytes, *(n for group in groups for n in (len(group), *group))]

    @property
    def evidence(self) -> str:
        return badge(self.subject, "", self.table, self.basis)

    @property
    def unit_bytes(self) -> int:
        """Accesses are aligned, so two of them either share a unit of this size or have no word in common."""
        return ROW_BYTES if self.lane_bytes == 12 else max(self.lane_bytes, WORD_BYTES)

    @property
    def units(self) -> int:
        """How many units fill the banks once."""
        return self.banks * WORD_BYTES // self.unit_bytes


def parse_op(text: str | Op, lane_bytes: int | None = None) -> Op:
    """From `ld`, `ldmatrix.x4.trans`, or a full spelling such as `ld.shared.v4.f32` or `ds_read_b128`."""
    op = text if isinstance(text, Op) else _named(arguments.word(text, "op"))
    if lane_bytes is None:
        return op
    if not arguments.is_whole(lane_bytes) or lane_bytes not in (*LANE_BYTES, 12):
        raise LayoutError(f"a lane moves 1, 2, 4, 8 or 16 bytes (on AMD also 12), not {quoted(lane_bytes)}")
    if op.lane_bytes not in (None, lane_bytes):
        raise LayoutError(f"each address of {text} stands for {op.lane_bytes} bytes; leave the width out")
    return op._replace(lane_bytes=int(lane_bytes))


def _named(text: str) -> Op:
    name = text.strip().lower()
    if name in ("ds_read_b64_tr_b16", "ds_read_b64_tr_b8"):
        return Op("ld", lane_bytes=8, tr_bits=int(name.rpartition("_b")[2]))
    if name in ("cp.async", "cp.async.ca", "cp.async.cg"):
        return Op(name)
    if ds := _DS.fullmatch(name):
        return Op(_KINDS[ds[1]], lane_bytes=int(ds[2]) // 8)
    head, *words = name.split(".")
    op = Op(_KINDS.get(head, ""))
    words = [word for word in words if word not in _PTX_WORDS]
    if op.is_matrix:
        counts = [int(word[1]) for word in words if word in ("x1", "x2", "x4")]
        if len(counts) < 2 and set(words) <= {"x1", "x2", "x4", "trans", "b16"}:
            return Op(op.kind, counts[0] if counts else None, "trans" in words, ROW_BYTES)
    elif op.kind and not words:
        return op
    elif op.kind and words[:-1] in ([], ["v2"], ["v4"]) and (element := _PTX_TYPE.fullmatch(words[-1])):
        width = int(element[1]) // 8 * (int(words[0][1]) if words[1:] else 1)
        if width in LANE_BYTES:
            return op._replace(lane_bytes=width)
    raise LayoutError(
        f"{quoted(text)} is not an access; use ld, st, ldmatrix or stmatrix. "
        "The last two also take .x1, .x2, .x4 and .trans"
    )


def _in_a_row(size: int, lanes: int = 32) -> Groups:
    return tuple(tuple(range(first, first + size)) for first in range(0, lanes, size))


def _quads(*groups: tuple[int, ...]) -> Groups:
    """Lane groups from the first lane of each run of four."""
    return tuple(tuple(first + lane for first in group for lane in range(4)) for group in groups)


_X8 = _quads((0, 20), (4, 16), (8, 28), (12, 24))
_X16 = _quads((0, 12, 20, 24), (4, 8, 16, 28))

_MI300X = "measured by AMD on MI300X"
_GFX950 = "measured by HipKittens on gfx950"
_GUIDE = "documented in AMD's kernel optimization guide"
_ROCROLLER = "assumed: 32 banks as in rocRoller's model, and CDNA3's phases"
_UNSOURCED = "assumed: no source gives the phases of RDNA's writes"


def _rdna(wide_read: Groups, card: str) -> dict[tuple[str, int], tuple[int, Groups, str]]:
    timed = f"measured by AMD, by timing on {card}"
    return {
        ("ld", 4): (32, _in_a_row(32), timed),
        ("ld", 8): (32, _in_a_row(16), timed),
        ("ld", 16): (32, wide_read, timed),
        **{("st", width): (32, _in_a_row(128 // width), _UNSOURCED) for width in (4, 8, 16)},
    }


# (kind, bytes a lane) -> banks, the phases of the first 32 lanes, evidence. The other 32 repeat them.
_AMD = {
    "cdna3": {
        ("ld", 4): (32, _in_a_row(32), _MI300X),
        ("ld", 8): (32, _in_a_row(16), _MI300X),
        ("ld", 16): (32, _X8, _MI300X),
        ("st", 4): (32, _in_a_row(32), _GUIDE),
        ("st", 8): (32, _in_a_row(16), "assumed, by analogy with the other widths"),
        ("st", 16): (32, _in_a_row(8), _GUIDE),
    },
    "cdna4": {
        ("ld", 4): (64, _in_a_row(64, 64), "disputed: 64 banks in AMD's guide, 32 in rocRoller's model"),
        ("ld", 8): (64, _in_a_row(32), f"{_GFX950}, and by AMD"),
        ("ld", 12): (32, _X8, _GFX950),
        ("ld", 16): (64, _X16, _GFX950),
        ("st", 4): (32, _in_a_row(32), _ROCROLLER),
        ("st", 8): (32, _in_a_row(16), _GFX950),
        ("st", 16): (32, _in_a_row(8), _ROCROLLER),
    },
    "rdna3": _rdna(_X8, "W7900"),
    "rdna4": _rdna(_in_a_row(8), "RX 9070 XT"),
}


def bank_rule(op: Op, arch: Arch, wave: int) -> BankRule:
    """The rule for an access whose width is known."""
    assert op.lane_bytes is not None
    if op.tr_bits or op.kind.startswith("cp.async"):
        raise Uncounted(str(op), op.lane_bytes, "no source says which of its lanes are served together")
    return (_amd if arch.vendor == "AMD" else _nvidia)(op, op.lane_bytes, arch, wave)


def check_op(op: Op, arch: Arch) -> None:
    """Refuse an access that a target does not have, or whose banks are not known."""
    if arch.vendor == "AMD" and arch.family not in (*_AMD, "cdna1", "cdna2"):
        raise LayoutError(f"no source describes the LDS banks of {arch.name}; CDNA1-4 and RDNA3-4 are known")
    if op.tr_bits and arch.family != "cdna4":
        raise LayoutError(f"{op} needs gfx950, and the target is {arch.name}")
    if op.is_matrix and arch.vendor == "AMD":
        raise LayoutError(f"{op.kind} is NVIDIA's; on {arch.name} use {op.kind[:2]}")
    if op.is_matrix and arch.sm < FIRST_SM[op.kind]:
        raise LayoutError(f"{op.kind} needs sm_{FIRST_SM[op.kind]} or later, and the target is {arch.name}")
    if op.lane_bytes == 12 and arch.vendor != "AMD":
        raise LayoutError("NVIDIA has no 12-byte access; a lane moves 1, 2, 4, 8 or 16 bytes")


def _nvidia(op: Op, width: int, arch: Arch, wave: int) -> BankRule:
    evidence = "assumed: the rule that fits an H100's wavefront counter"
    if op.is_matrix:
        phases = _in_a_row(MATRIX_ROWS, MATRIX_ROWS * (op.matrices or 4))
        return BankRule(str(op), op, width, arch, wave, 32, phases, evidence)
    lanes = 128 // max(width, WORD_BYTES)
    paired = _in_a_row(2 * lanes) if op.is_load and width > WORD_BYTES else ()
    name = f"{op.kind}.shared.b{8 * width}"
    return BankRule(name, op, width, arch, wave, 32, _in_a_row(lanes), evidence, paired)


def _amd(op: Op, width: int, arch: Arch, wave: int) -> BankRule:
    table = _AMD.get(arch.family, _AMD["cdna3"])
    listed = width if (op.kind, width) in table else 16 if width == 12 else WORD_BYTES
    banks, phases, evidence = table[op.kind, listed]
    if arch.family not in _AMD:
        evidence = "assumed: 32 banks are documented, and the phases are CDNA3's"
    elif listed != width:
        evidence = f"assumed: the rule for {listed} bytes a lane, which is {evidence}"
    if wave == 64 and len(phases[0]) < 64:
        phases += tuple(tuple(lane + 32 for lane in group) for group in phases)
    is_rdna = arch.family.startswith("rdna")
    if is_rdna and wave == 64:
        evidence = f"assumed: two wave32 halves, each {evidence}"
    verb = (("write", "read"), ("store", "load"))[is_rdna][op.is_load]
    name = f"ds_{verb}_{'u' if op.is_load and width < WORD_BYTES else 'b'}{8 * width}"
    return BankRule(name, op, width, arch, wave, banks, phases, evidence)
