"""An evaluated layout as TOML: its numbers, and nothing of the text that gave them. Any Layout has one.

docs/reference/formats.md describes the keys.
"""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import limits, stored
from ..core.bits import is_power_of_two, powers_below
from ..core.digits import Digit, xor_table
from ..core.dtypes import find_dtype
from ..core.errors import LayoutError, Location
from ..core.evidence import digest
from ..core.kernel import Listed, Pick, WrongKind
from ..core.layout import CopyAtom, Layout, Partition
from ..core.operands import tile_operand
from ..core.query import Query
from ..core.stored import Field
from ..core.wording import quoted
from ..hardware.arch import find_arch
from ..syntax.source import Text, decoded_files
from .document import Document, Request

VERSION = 1
Table = dict[str, Any]

_START = re.compile(r"\s*+\[tilescope\.(layout|memory|gemm)\]")
_COPY = -1  # The axis of a digit whose every value holds a copy.


def count(value: Any) -> int:
    if not 0 <= stored.integer(value) <= limits.SLOTS:
        raise ValueError
    return int(value)


def _digit(value: Any) -> Digit:
    size, axis, step = value
    return Digit(count(size), None if axis == _COPY else count(axis), count(step))


TEXTS = Field((), stored.many(stored.text, limits.SLOTS))
COUNTS = Field((), stored.many(count))
ARCH = Field(None, lambda value: find_arch(stored.text(value)).name)
DTYPE = Field(None, lambda value: find_dtype(stored.text(value)).name)

# The fields of a Layout that are stored as they are.
FACTS = {
    "name": stored.TEXT,
    "shape": COUNTS,
    "dims": TEXTS,
    "lanes": Field(None, count),
    "ctas": Field(1, count),
    "arch": ARCH,
    "dtype": DTYPE,
    "slots": TEXTS,
    "evidence": stored.TEXT,
    "warnings": TEXTS,
    "library": stored.TEXT,
    "swapped": stored.FLAG,
}
_KEYS = FACTS | {
    "group": Field(1, count),
    "ck": stored.TEXT,
    "labels": TEXTS,
    **dict.fromkeys(("thread_digits", "value_digits"), Field((), stored.many(_digit))),
    **dict.fromkeys(("thread_bases", "value_bases"), Field(None, stored.many(COUNTS.read))),
    **dict.fromkeys(("threads", "values"), Field(0, count)),
    "elements": stored.TEXT,
    "digest": stored.TEXT,
    "copy_atom": Field(None, dict),
    "share": Field(None, dict),
}
# Of a CuTe partition, one thread's part as CuTe prints it, and the GPU whose bank rule counts by default.
_SHARE_KEYS = {"thread": Field(0, count), "text": stored.TEXT, "arch": Field("sm_90", ARCH.read)}
_ATOM_KEYS = {
    **dict.fromkeys(("name", "instruction"), stored.TEXT),
    "lane_bytes": Field(None, count),
    "exact": Field(True, stored.flag),
    "registers": Field(None, dict),
}
_GEMM_KEYS = {"title": stored.TEXT, "grain": COUNTS, **dict.fromkeys("ABC", Field(None, dict))}


def packed(numbers: NDArray[np.integer]) -> str:
    """Each number's difference from the one before, deflated, in base64."""
    steps = np.diff(numbers.ravel().astype("<i8"), prepend=0)
    return base64.b64encode(zlib.compress(steps.astype("<i8").tobytes())).decode()


def unpacked(text: str, shape: Sequence[int]) -> NDArray[np.int64]:
    limits.check_size(prod(shape), "entries")
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(text), 8 * prod(shape) + 1)
        return np.cumsum(np.frombuffer(data, "<i8")).reshape(shape)
    except (ValueError, zlib.error):
        raise LayoutError("the packed table is damaged, or is not of this size; export it again") from None


def _sections(name: str, table: Table) -> str:
    """For text, whole numbers, flags and lists of them, JSON is also TOML, but for the character DEL."""
    own = {key: value for key, value in table.items() if not isinstance(value, dict)}
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False, default=int)}\n" for key, value in own.items())
    inner = (_sections(f"{name}.{key}", value) for key, value in table.items() if key not in own)
    return "\n".join([f"[{name}]\n" + "".join(lines).replace("\x7f", "\\u007f"), *inner])


def toml_text(kind: str, table: Table) -> str:
    return _sections(f"tilescope.{kind}", {"version": VERSION, **table})


def table_in(given: Text) -> tuple[str, Table] | None:
    """The kind of thing that a text holds, and its keys; None if the text is in another notation."""
    name, text = next(iter(decoded_files(given)), ("", ""))
    if not (start := _START.match(text)):
        return None
    from ..syntax.toml import read_toml  # Every text is tried here, and few need it.

    table = read_toml(text.replace("\r\n", "\n"), name)["tilescope"][start[1]]
    if table.pop("version", VERSION) != VERSION:
        raise LayoutError("this text comes from a newer tilescope; upgrade to open it")
    return start[1], table


def checked(keys: Mapping[str, Field], table: Table) -> Table:
    for key in table:
        if key not in keys:
            raise LayoutError(f"there is no key {quoted(key)} here; use {', '.join(keys)}")
    return stored.restore(keys, table)


def _bases(layout: Layout) -> Table | None:
    """The coordinates of each bit, if XOR of those gives the whole table."""
    coords, rank = layout.coords, len(layout.shape)
    if not (is_power_of_two(layout.threads) and is_power_of_two(layout.values)) or coords.min() < 0:
        return None
    threads, values = (edge[list(powers_below(len(edge)))].tolist() for edge in (coords[:, 0], coords[0]))
    if not np.array_equal(xor_table(threads, rank)[:, None] ^ xor_table(values, rank), coords):
        return None
    return {"thread_bases": threads, "value_bases": values}


def _map_table(layout: Layout) -> Table:
    """The most readable form that the map has."""
    from .ck.encoding import Encoding

    if isinstance(encoding := layout.origin, Encoding):
        labels = [encoding.labels.get(component, "") for component in encoding.components]
        return {"ck": " ".join(str(encoding).split())} | ({"labels": labels} if any(labels) else {})
    if layout.has_digits:
        return {
            key: [
                [size, _COPY if axis is None else axis, step] for size, axis, step, _ in getattr(layout, key)
            ]
            for key in ("thread_digits", "value_digits")
        }
    sizes = {"threads": layout.threads, "values": layout.values}
    return _bases(layout) or sizes | {"elements": packed(layout.elements())}


def _atom_table(atom: CopyAtom) -> Table:
    registers = {"registers": layout_table(atom.registers)} if atom.registers else {}
    return stored.store(_ATOM_KEYS, atom._replace(registers=None)) | registers


def _share_table(partition: Partition) -> Table:
    thread = partition.thread or 0
    return {"thread": thread, "text": partition.share(thread), "arch": partition.arch}


def _one_share(shown: int, text: str, thread: int) -> str:
    return text if thread == shown else ""


def _partition_of(table: Table) -> Partition:
    keys = checked(_SHARE_KEYS, table)
    share = partial(_one_share, keys["thread"], keys["text"])
    return Partition(
        "", share, memory=None, stage=None, is_load=None, thread=keys["thread"], arch=keys["arch"]
    )


def layout_table(layout: Layout) -> Table:
    group = {"group": layout.group} if layout.group > 1 else {}
    atom = {"copy_atom": _atom_table(layout.copy_atom)} if layout.copy_atom else {}
    share = {"share": _share_table(layout.partition)} if layout.partition else {}
    facts = stored.store(FACTS, layout) | group
    return facts | _map_table(layout) | {"digest": digest(layout.coords)} | atom | share


def layout_query(layout: Layout) -> Query:
    return Query.of(toml_text("layout", layout_table(layout)))


def _from_ck(text: str, labels: Sequence[str]) -> Layout:
    from .ck.document import CkDocument

    encoding = CkDocument(Request.of(text)).evaluate(None).tile.encoding
    named = {component: label for component, label in zip(encoding.components, labels, strict=False) if label}
    return replace(encoding, labels=named).layout()


def _from_digits(keys: Table, **tile: Any) -> Layout:
    layout = Layout(thread_digits=keys["thread_digits"], value_digits=keys["value_digits"], **tile)
    digits = [digit for digit in layout.thread_digits + layout.value_digits if digit.axis is not None]
    reach = dict.fromkeys(range(len(layout.shape)), 0)
    for size, axis, step, _ in digits:
        if axis not in reach:
            raise LayoutError(f"a digit moves along axis {axis}, which this tile lacks")
        reach[axis] += (size - 1) * step
    if any(reach[axis] >= length for axis, length in enumerate(layout.shape)):
        raise LayoutError("these digits reach outside the tile; check them against its shape")
    return layout


def _map_of(keys: Table) -> Layout:
    if keys["ck"]:
        return _from_ck(keys["ck"], keys["labels"])
    tile = {key: keys[key] for key in ("shape", "dims", "lanes")}
    shape = keys["shape"]
    if not (shape and all(shape) and keys["lanes"]):
        raise LayoutError("a layout needs its shape and its lanes, and none of them may be 0")
    limits.check_axes(len(shape))
    limits.check_size(prod(shape), "elements")
    if keys["elements"]:
        elements = unpacked(keys["elements"], (keys["threads"], keys["values"]))
        if elements.max(initial=0) >= prod(shape):
            raise LayoutError("these elements reach outside the tile; check them against its shape")
        return Layout.from_elements(elements, **tile)
    if keys["thread_bases"] is None:
        return _from_digits(keys, **tile)
    bases = keys["thread_bases"], keys["value_bases"] or ()
    if any(len(basis) != len(shape) for part in bases for basis in part):
        raise LayoutError("each basis needs one number for each dimension")
    return Layout.from_bases(*bases, **tile)


def layout_of(table: Table) -> Layout:
    keys = checked(_KEYS, table)
    bare = _map_of(keys)
    facts: Table = {key: keys[key] for key in FACTS if key != "shape"}
    facts["lanes"] = keys["lanes"] or bare.lanes
    if keys["copy_atom"] is not None:
        atom = checked(_ATOM_KEYS, keys["copy_atom"])
        atom["registers"] = None if atom["registers"] is None else layout_of(atom["registers"])
        facts["copy_atom"] = CopyAtom(**atom)
    if keys["share"] is not None:
        facts["partition"] = _partition_of(keys["share"])
    if keys["digest"] != digest(bare.coords):  # What was known of the exported map does not hold for an edit.
        facts |= {"evidence": bare.evidence, "warnings": (), "copy_atom": None, "partition": None}
    facts["warnings"] = facts["warnings"] or bare.warnings
    layout = replace(bare, **facts)
    counts = {
        "dims needs a name for each dimension": len(layout.dims) == len(layout.shape),
        "slots needs a name for each value": len(layout.slots) in (0, layout.values),
        "ctas must divide the threads": layout.ctas and layout.threads % layout.ctas == 0,
        "group must be 1 or more": keys["group"],
    }
    for problem, holds in counts.items():
        if not holds:
            raise LayoutError(problem)
    return replace(layout, group=keys["group"])


class EvaluatedDocument(Document):
    """One layout, or the three of a product."""

    notation = "evaluated"

    def __init__(self, request: Request, kind: str, table: Table) -> None:
        super().__init__(request)
        self.gemm = checked(_GEMM_KEYS, table) if kind == "gemm" else None
        self._table = table

    def listed(self) -> Sequence[Listed]:
        return [Listed("layout", Location("", 1, 0, 0, ""))]

    def operands(self, pick: Pick) -> Sequence[str]:
        return ("C", "A", "B") if self.gemm else ()

    def layout(self, pick: Pick) -> Layout:
        self.choose(pick)
        request, table = self.request, self._table
        if self.gemm:
            operand = tile_operand(request.operand or "C")
            if operand not in self.operands(pick) or self.gemm[operand] is None:
                raise LayoutError(f"this product has no operand {quoted(operand)}")
            table = self.gemm[operand]
        layout = layout_of(table)
        asked = request.arch and find_arch(request.arch).name
        if layout.arch is None:
            return replace(layout, arch=asked)
        if asked not in (None, layout.arch):
            return replace(layout, notes=(f"This map was evaluated for {layout.arch}, not for {asked}.",))
        return layout


def open_text(request: Request) -> Document | None:
    if (found := table_in(request.given)) is None:
        return None
    if found[0] == "memory":
        raise WrongKind.memory("this")
    return EvaluatedDocument(request, *found)
