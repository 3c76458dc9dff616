"""A Triton encoding as written: its kind and its keys, checked against those that the kind has."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...core.bits import is_power_of_two, powers_below
from ...core.errors import LayoutError, Location
from ...core.limits import AXES
from ...core.wording import nearest_names, plural, quoted, shape_text

Row = tuple[int, ...]

_CTAS = "CGALayout CTAsPerCGA CTASplitNum CTAOrder"
_SPLITS = "CGALayout CTASplitM CTASplitN"
_LINEAR = "register lane warp block"
_SWIZZLED = f"vec perPhase maxPhase order {_CTAS}"
# Every key that a release from 3.1 to 3.9 prints.
DISTRIBUTED = {
    "blocked": f"sizePerThread threadsPerWarp warpsPerCTA order {_CTAS}",
    "nvidia_mma": f"versionMajor versionMinor warpsPerCTA instrShape {_CTAS}",
    "amd_mfma": "version versionMajor versionMinor warpsPerCTA instrShape isTransposed tilesPerWarp "
    f"elementBitWidth elementType {_CTAS}",
    "amd_wmma": f"version isTranspose ctaLayout warpsPerCTA tilesPerWarp instrShape {_CTAS}",
    "dot_op": "opIdx parent kWidth",
    "slice": "dim parent",
    "linear": _LINEAR,
    "generic_linear": _LINEAR,
}
SHARED = {
    "swizzled_shared": _SWIZZLED,
    "amd_rotating_shared": _SWIZZLED,
    "shared": f"{_SWIZZLED} hasLeadingOffset",
    "nvmma_shared": f"swizzlingByteWidth transposed elementBitWidth fp4Padded rank {_CTAS}",
    "shared_linear": "offset block alignment",
    "padded_shared": f"order shape offset block {_CTAS}",
}
SCALES = "tensor_memory_scales_encoding"
TENSOR = {
    "tensor_memory_encoding": f"blockM blockN colStride twoCTAs fp4Padded unpacked {_SPLITS}",
    SCALES: f"blockRepOrder {_SPLITS}",
}
_KEYS = {kind: tuple(keys.split()) for kind, keys in (DISTRIBUTED | SHARED | TENSOR).items()}
RENAMED = {"mma": "nvidia_mma", "mfma": "amd_mfma"}  # From Triton 2.
_MOST_BASES = 40


class TensorType(NamedTuple):
    """An encoding with what a tensor type says beside it."""

    attribute: Attribute
    shape: Row | None = None
    dtype: str | None = None


def _nearest(word: str, known: tuple[str, ...], verb: str) -> str:
    near = nearest_names(word, known)
    return (f"did you mean {near[0]}? It" if near else "it") + f" {verb} {', '.join(known)}"


def check_kind(kind: str, location: Location | None) -> None:
    if kind not in _KEYS and kind not in RENAMED:
        known = _nearest(kind, tuple(_KEYS), "reads")
        raise LayoutError(f"tilescope does not read the encoding {quoted(kind)}; {known}", location)


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key} = {_text(item)}' for key, item in value.items())}}}"
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_text, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True, eq=False)
class Attribute:
    kind: str
    fields: dict[str, Any]  # Lists are tuples.
    pads: tuple[tuple[int, int], ...] = ()  # padded_shared's intervals and paddings.
    location: Location | None = None
    places: dict[str, Location] = field(default_factory=dict)  # Where each key stands.
    is_triton_2: bool = False

    @classmethod
    def of_triton_2(
        cls, kind: str, fields: dict[str, Any], location: Location, places: dict[str, Location]
    ) -> Attribute:
        """`mma` or `mfma` under today's name, with the keys that were added later."""
        if kind == "mma":
            added: dict[str, Any] = {"versionMajor": fields.pop("version", 2), "instrShape": (16, 8)}
        else:
            added = {"versionMajor": 0, "instrShape": (fields.pop("nonKDim", 32),) * 2, "isTransposed": False}
        return cls(RENAMED[kind], added | fields, (), location, places, is_triton_2=True)

    def __post_init__(self) -> None:
        check_kind(self.kind, self.location)
        for key in self.fields:
            if key not in _KEYS[self.kind]:
                known = _nearest(key, _KEYS[self.kind], "has")
                raise self.error(key, f"{self.kind} has no key {quoted(key)}; {known}")
        if bool(self.pads) != (self.kind == "padded_shared"):
            raise self.error("", "padded_shared, and only it, starts with its padding, such as [32:+4]")

    def __str__(self) -> str:
        if self.kind in TENSOR:
            return f"#ttng.{self.kind}<{_text(self.fields)[1:-1]}>"
        pads = f"[{', '.join(f'{interval}:+{pad}' for interval, pad in self.pads)}] " if self.pads else ""
        inside = {key: value for key, value in self.fields.items() if key != "alignment"}
        after = f", alignment = {self.fields['alignment']}" if "alignment" in self.fields else ""
        return f"#ttg.{self.kind}<{pads}{_text(inside)}{after}>"

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def error(self, key: str, problem: str) -> LayoutError:
        return LayoutError(problem, self.places.get(key, self.location))

    def _value(self, key: str, default: Any) -> Any:
        if key not in self.fields and default is None:
            raise self.error(key, f"this {self.kind} lacks {key}")
        return self.fields.get(key, default)

    def wrong(self, key: str, wanted: str) -> LayoutError:
        return self.error(key, f"{key} should be {wanted}, not {quoted(_text(self.fields.get(key)))}")

    def number(self, key: str, among: range | Row, default: int | None = None) -> int:
        value = self._value(key, default)
        if type(value) is not int or value not in among:
            raise self.wrong(key, " or ".join(map(str, among)))
        return value

    def power(self, key: str, default: int | None = None) -> int:
        value = self._value(key, default)
        if type(value) is not int or not is_power_of_two(value):
            raise self.wrong(key, "a power of two")
        return value

    def flag(self, key: str, default: bool | None = None) -> bool:
        value = self._value(key, default)
        if not isinstance(value, bool):
            raise self.wrong(key, "true or false")
        return value

    def row(self, key: str, rank: int | None = None, default: Row | None = None) -> Row:
        value = self._value(key, default)
        if not _is_row(value) or not 0 < len(value) <= AXES:
            raise self.wrong(key, f"a list of 1 to {AXES} whole numbers")
        if rank not in (None, len(value)):
            raise self.wrong(key, f"a list of {plural(rank or 0, 'number')}, one for each dimension")
        return tuple(value)

    def powers(self, key: str, rank: int | None = None, default: Row | None = None) -> Row:
        row = self.row(key, rank, default)
        if not all(map(is_power_of_two, row)):
            raise self.wrong(key, "a list of powers of two")
        return row

    def order(self, key: str, rank: int | None = None) -> Row:
        row = self.row(key, rank)
        if sorted(row) != list(range(len(row))):
            raise self.wrong(key, f"the numbers from 0 to {len(row) - 1}, each once")
        return row

    def bases(self, key: str, rank: int | None = None, within: str = "") -> list[Row]:
        """A list of vectors, which may be left out. `within` names the key of the braces around it."""
        value = (self.fields[within] if within else self.fields).get(key, ())
        rows = isinstance(value, tuple) and len(value) <= _MOST_BASES and all(map(_is_row, value))
        if not rows or any(rank not in (None, len(row)) or not row or min(row) < 0 for row in value):
            length = f"of {plural(rank, 'number')} each, " if rank else ""
            raise self.wrong(within or key, f"a list of up to {_MOST_BASES} bases {length}with none negative")
        return list(value)

    @property
    def parent(self) -> Attribute:
        value = self._value("parent", None)
        if not isinstance(value, Attribute) or value.kind not in DISTRIBUTED:
            raise self.wrong("parent", "a distributed encoding")
        return value

    def check_fits(self, shape: Row, rank: int | None) -> None:
        """`rank` is the encoding's own, if it says."""
        if not all(map(is_power_of_two, shape)):
            raise LayoutError(
                f"Triton's tensors have lengths that are powers of two, unlike {shape_text(shape)}"
            )
        if rank is not None and rank != len(shape):
            problem = f"this encoding has {plural(rank, 'dimension')}, but the shape is {shape_text(shape)}"
            raise LayoutError(problem, self.location)

    def cta_bases(self, rank: int) -> list[Row]:
        """Which part of the tile each bit of the CTA's number selects, counted in parts."""
        if "CTAsPerCGA" not in self and "CTASplitNum" not in self and "CTAOrder" not in self:
            return self.bases("CGALayout", rank)
        if "CGALayout" in self:
            raise self.error("CGALayout", "give either CGALayout or the older CTAsPerCGA, not both")
        ctas, splits, bases = self.powers("CTAsPerCGA", rank), self.powers("CTASplitNum", rank), []
        for axis in self.order("CTAOrder", rank):
            if splits[axis] > ctas[axis]:
                raise self.wrong("CTASplitNum", "no larger than CTAsPerCGA")
            for step in powers_below(ctas[axis]):
                bases.append(tuple(step * (other == axis and step < splits[axis]) for other in range(rank)))
        return bases


def _is_row(value: Any) -> bool:
    return isinstance(value, tuple) and all(type(item) is int for item in value)
