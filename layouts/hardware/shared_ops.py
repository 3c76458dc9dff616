"""The instructions that access shared memory, by their short, PTX, SASS and AMD names."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..core import arguments
from ..core.errors import LayoutError
from ..core.wording import either, quoted

WORD_BYTES = 4
MATRIX_ROWS = 8
ROW_BYTES = 16
LANE_BYTES = (1, 2, 4, 8, 16)
# The bytes that a lane may copy. Plain cp.async is cg at 16 bytes and else ca, as compilers choose.
COPY_BYTES = {"cp.async": (4, 8, 16), "cp.async.ca": (4, 8, 16), "cp.async.cg": (16,)}

_KINDS = {"load": "ld", "read": "ld", "store": "st", "write": "st"}
_KINDS |= {kind: kind for kind in ("ld", "st", "ldmatrix", "stmatrix")}
_PTX_WORDS = {
    *("sync", "aligned", "m8n8", "shared", "shared::cta"),
    *("weak", "volatile", "relaxed", "acquire", "release", "cta", "cluster", "gpu", "sys"),
}
_PTX_TYPE = re.compile(r"[bsuf](8|16|32|64|128)")
_PTX_COPY = re.compile(
    r"(cp\.async(?:\.c[ag])?)(?:\.shared(?:::cta)?\.global)?(?:\.l2::cache_hint)?(?:\.l2::(?:64|128|256)b)?"
)
_COPY_SIZE = re.compile(r"\] *, *(0x[0-9a-f]{1,4}|[0-9]{1,4})\b")
_SASS_PLAIN = re.compile(r"(ld|st)s(?:\.u)?(?:\.[us](8|16)|\.(32|64|128))?")
_SASS_MATRIX = re.compile(r"(ld|st)sm\.16\.m(t?)88(?:\.([24]))?")
_SASS_COPY = re.compile(r"ldgsts(?:\.e)?(\.bypass)?(?:\.ltc(?:64|128|256)b)?(?:\.(64|128))?(\.zfill)?")
_DS = re.compile(r"ds_(read|load|write|store)_[bui](8|16|32|64|96|128)(?:_d16(?:_hi)?)?")
_DS_PAIR = re.compile(r"ds_(read|load|write|store)(?:2|2st64|_2addr|_2addr_stride64)_b(32|64)")
_DS_TRANSPOSING = re.compile(r"ds_(?:read_b(64|96)_tr_b(?:4|6|8|16)|load_tr(?:4|6|8|16)_b(64|96|128))")
_PREDICATE = re.compile(r"@!?%?\w+ ")


class Uncounted(LayoutError):
    """The instruction is known, but not how it meets the banks."""

    def __init__(self, instruction: str, lane_bytes: int, why: str) -> None:
        super().__init__(f"{instruction} has no count: {why}")
        self.instruction, self.lane_bytes, self.why = instruction, lane_bytes, why


class Op(NamedTuple):
    """An access as the user names it."""

    kind: str  # ld, st, ldmatrix, stmatrix, or a key of COPY_BYTES.
    matrices: int | None = None
    trans: bool = False
    lane_bytes: int | None = None  # If the name gives a width, as ds_read_b128 does.
    tr_bits: int = 0  # For gfx950's transposing loads: the width of an element.

    def __str__(self) -> str:
        if self.tr_bits:
            return f"ds_read_b64_tr_b{self.tr_bits}"
        return self.kind + (f".x{self.matrices}" if self.matrices else "") + (".trans" if self.trans else "")

    @property
    def is_matrix(self) -> bool:
        return self.kind.endswith("matrix")

    @property
    def is_load(self) -> bool:
        return self.kind.startswith("ld")

    @property
    def is_async(self) -> bool:
        return self.kind in COPY_BYTES


def parse_op(text: str | Op, lane_bytes: int | None = None) -> Op:
    """From a name such as `ld`, `ld.shared.v4.f32`, `LDS.128` or `ds_read_b128`, or a line of assembly."""
    op = text if isinstance(text, Op) else _named(arguments.word(text, "op"))
    if lane_bytes is not None:
        if not arguments.is_whole(lane_bytes) or lane_bytes not in (*LANE_BYTES, 12):
            raise LayoutError(
                f"a lane moves 1, 2, 4, 8 or 16 bytes (on AMD also 12), not {quoted(lane_bytes)}"
            )
        if op.lane_bytes not in (None, lane_bytes):
            raise LayoutError(f"each address of {text} stands for {op.lane_bytes} bytes; leave the width out")
        op = op._replace(lane_bytes=int(lane_bytes))
    return _sized_copy(op) if op.is_async else op


def has_width(op: str) -> bool:
    """Whether its bytes a lane can be chosen. Those that move whole matrices have one width, as has cg."""
    return "matrix" not in op and "_tr_" not in op and op != "cp.async.cg"


def is_copy(op: str) -> bool:
    return op in COPY_BYTES


def _sized_copy(op: Op) -> Op:
    widths = COPY_BYTES[op.kind]
    if op.lane_bytes not in (None, *widths):
        raise LayoutError(f"{op} copies {either(widths)} bytes a lane, not {op.lane_bytes}")
    if op.kind == "cp.async.cg":
        return op._replace(lane_bytes=ROW_BYTES)
    if op.kind == "cp.async" and op.lane_bytes:
        return op._replace(kind="cp.async.cg" if op.lane_bytes == ROW_BYTES else "cp.async.ca")
    return op


def _named(text: str) -> Op:
    line = " ".join(text.lower().split())
    line = line[guard.end() :] if (guard := _PREDICATE.match(line)) else line
    name, _, operands = line.rstrip(" ;").partition(" ")
    # Operands have commas between them. Without any, a second word is a mistake such as "ldmatrix x2".
    if op := ("," in operands or not operands) and (_ptx(name, operands) or _sass(name) or _amd(name)):
        return op
    raise LayoutError(
        f"{quoted(text)} is not an access; use ld, st, ldmatrix[.x4][.trans], stmatrix or cp.async[.ca|.cg], "
        "or a full name such as ld.shared.v4.f32, LDS.128 or ds_read_b128"
    )


def _ptx(name: str, operands: str) -> Op | None:
    if copy := _PTX_COPY.fullmatch(name):
        size = _COPY_SIZE.search(operands)
        return Op(copy[1], lane_bytes=int(size[1], 16 if "x" in size[1] else 10) if size else None)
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
    return None


def _sass(name: str) -> Op | None:
    """SASS leaves out a width of 32 bits, and a count of one matrix."""
    if plain := _SASS_PLAIN.fullmatch(name):
        return Op(plain[1], lane_bytes=int(plain[2] or plain[3] or 32) // 8)
    if matrix := _SASS_MATRIX.fullmatch(name):
        return Op(f"{matrix[1]}matrix", int(matrix[3] or 1), bool(matrix[2]), ROW_BYTES)
    if copy := _SASS_COPY.fullmatch(name):
        width = int(copy[2] or 32) // 8
        if copy[3]:
            raise Uncounted(
                name.upper(), width, "a copy that fills part of a vector with zeros has no known rule"
            )
        return Op("cp.async.cg" if copy[1] else "cp.async.ca", lane_bytes=width)
    return None


def _amd(name: str) -> Op | None:
    if name in ("ds_read_b64_tr_b16", "ds_read_b64_tr_b8"):
        return Op("ld", lane_bytes=8, tr_bits=int(name.rpartition("_b")[2]))
    if transposing := _DS_TRANSPOSING.fullmatch(name):
        width = int(transposing[1] or transposing[2]) // 8
        raise Uncounted(name, width, "no source says which of its lanes are served together")
    if pair := _DS_PAIR.fullmatch(name):
        raise LayoutError(f"{name} has two addresses a lane; count each as a ds_{pair[1]}_b{pair[2]}")
    plain = _DS.fullmatch(name)
    return Op(_KINDS[plain[1]], lane_bytes=int(plain[2]) // 8) if plain else None
