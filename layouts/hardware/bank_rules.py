"""Which lanes of a shared-memory instruction are served together, and by how many banks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..core.errors import LayoutError
from ..core.evidence import badge, by_rule
from .arch import Arch
from .shared_ops import MATRIX_ROWS, ROW_BYTES, WORD_BYTES, Op, Uncounted

FIRST_SM = {"ldmatrix": 75, "stmatrix": 90, "cp.async": 80}

Groups = tuple[tuple[int, ...], ...]

_NSIGHT = (
    "In Nsight Compute, compare with L1 Wavefronts Shared on the Source page (memory_l1_wavefronts_shared). "
    "l1tex__data_pipe_lsu_wavefronts_mem_shared also counts shuffles, and the stalls while data from L2 "
    "takes the banks; l1tex__data_bank_conflicts_pipe_lsu_mem_shared counts those stalls as conflicts."
)
_SECTORS = "For cp.async's sectors, see L2 Theoretical Sectors Global on that page."
_BYPASSING = "Those two l1tex counters leave out cp.async.cg's wavefronts."
_CACHED = "Where cp.async.ca meets in both sets of banks, those two l1tex counters can differ from that page."
_ROCM = (
    "In rocprofv3, compare the wavefronts over the ideal with SQ_LDS_BANK_CONFLICT, "
    "which sums over all of a kernel's LDS instructions."
)


class BankRule(NamedTuple):
    """How one instruction meets the banks. Only lanes of one phase can conflict."""

    name: str
    op: Op
    lane_bytes: int
    arch: Arch
    wave: int
    banks: int
    phases: Groups
    basis: str  # How the rule is known, where no shipped hardware report confirms it.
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
        return by_rule(badge(self.subject, "", self.table, self.basis))

    @property
    def unit_bytes(self) -> int:
        """Accesses are aligned, so two of them either share a unit of this size or have no word in common."""
        return ROW_BYTES if self.lane_bytes == 12 else max(self.lane_bytes, WORD_BYTES)

    @property
    def alignment_bytes(self) -> int:
        return self.unit_bytes if self.lane_bytes > WORD_BYTES else self.lane_bytes

    @property
    def bypasses_l1(self) -> bool:
        return self.op.kind == "cp.async.cg"

    @property
    def units(self) -> int:
        """How many units fill the banks once."""
        return self.banks * WORD_BYTES // self.unit_bytes


def _in_a_row(size: int, lanes: int = 32) -> Groups:
    return tuple(tuple(range(first, first + size)) for first in range(0, lanes, size))


def _quads(*groups: tuple[int, ...]) -> Groups:
    """Lane groups from the first lane of each run of four."""
    return tuple(tuple(first + lane for first in group for lane in range(4)) for group in groups)


_X8 = _quads((0, 20), (4, 16), (8, 28), (12, 24))
_X16 = _quads((0, 12, 20, 24), (4, 8, 16, 28))

_BY_NSIGHT = "measured on NVIDIA H200, by Nsight Compute's Source page"
_MI300X = "measured by AMD on MI300X"
_GFX950 = "measured by HipKittens on gfx950"
_GUIDE = "documented in AMD's kernel optimization guide"
_ROCROLLER = "assumed: 32 banks as in rocRoller's model, and CDNA3's phases"
_TRITON = "assumed: 64 banks as in LLVM, and runs of consecutive lanes as in Triton's model"
_REGROUPED = "disputed: Triton's model has 16 consecutive lanes, and had CDNA4's groups; RDNA4 has 8"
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
    "gfx1250": {
        **{
            (kind, width): (64, _in_a_row(min(32, 256 // width)), _TRITON)
            for kind in ("ld", "st")
            for width in (4, 8, 16)
        },
        ("ld", 16): (64, _in_a_row(16), _REGROUPED),
    },
}


def bank_rule(op: Op, arch: Arch, wave: int) -> BankRule:
    """The rule for an access whose width is known."""
    assert op.lane_bytes is not None
    if op.is_async:
        return _async(op, op.lane_bytes, arch, wave)
    if op.tr_bits:
        raise Uncounted(str(op), op.lane_bytes, "no source says which of its lanes are served together")
    return (_amd if arch.vendor == "AMD" else _nvidia)(op, op.lane_bytes, arch, wave)


def check_op(op: Op, arch: Arch) -> None:
    """Refuse an access that a target does not have."""
    if op.tr_bits and arch.family != "cdna4":
        raise LayoutError(f"{op} needs gfx950, and the target is {arch.name}")
    kind = "cp.async" if op.is_async else op.kind
    if kind in FIRST_SM and arch.vendor == "AMD":
        raise LayoutError(f"{kind} is NVIDIA's; on {arch.name} use {'ld' if op.is_load else 'st'}")
    if kind in FIRST_SM and arch.sm < FIRST_SM[kind]:
        raise LayoutError(f"{kind} needs sm_{FIRST_SM[kind]} or later, and the target is {arch.name}")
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


def _async(op: Op, width: int, arch: Arch, wave: int) -> BankRule:
    """This gives only the phases. The cost also depends on the global addresses; see async_copy."""
    if arch.sm != 90:
        why = f"its rule was measured on sm_90, and not on {arch.name}; count on sm_90 to see it"
        raise Uncounted(str(op), width, why)
    if op.kind == "cp.async.cg":
        return BankRule(str(op), op, width, arch, wave, 32, _in_a_row(32), _BY_NSIGHT)
    return BankRule(f"{op} ({width} bytes)", op, width, arch, wave, 32, _in_a_row(128 // width), _BY_NSIGHT)


def _amd(op: Op, width: int, arch: Arch, wave: int) -> BankRule:
    table = _AMD["cdna3" if arch.family in ("cdna1", "cdna2") else arch.family]
    listed = width if (op.kind, width) in table else 16 if width == 12 else WORD_BYTES
    banks, phases, evidence = table[op.kind, listed]
    if arch.family not in _AMD:
        evidence = "assumed: 32 banks are documented, and the phases are CDNA3's"
    elif listed != width:
        evidence = f"assumed: the rule for {listed} bytes a lane, which is {evidence}"
    if wave == 64 and len(phases[0]) < 64:
        phases += tuple(tuple(lane + 32 for lane in group) for group in phases)
    if arch.family.startswith("rdna") and wave == 64:
        evidence = f"assumed: two wave32 halves, each {evidence}"
    read, write = ("read", "write") if arch.family.startswith("cdna") else ("load", "store")
    verb = read if op.is_load else write
    name = f"ds_{verb}_{'u' if op.is_load and width < WORD_BYTES else 'b'}{8 * width}"
    return BankRule(name, op, width, arch, wave, banks, phases, evidence)


def counters_note(rules: Iterable[BankRule]) -> str:
    """Which of a profiler's counters show these rules' counts; empty where none is known to match."""
    said = []
    for rule in rules:
        if rule.arch.vendor == "NVIDIA":
            said.append(_NSIGHT)
        elif rule.arch.family.startswith("cdna"):
            said.append(_ROCM)
        if rule.op.is_async:
            said += [_BYPASSING if rule.bypasses_l1 else _CACHED, _SECTORS]
    return " ".join(dict.fromkeys(said))
