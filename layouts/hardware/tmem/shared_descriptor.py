"""The 64-bit descriptors by which wgmma (sm_90) and tcgen05.mma (sm_100) find a tile in shared memory.

A tile is a grid of atoms. An atom is one swizzle width of bytes along the major dimension, by 8 along the
other. The descriptor gives the first atom's address and the distances between atoms (LBO and SBO).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arguments import whole, word_among
from ...core.bits import log2
from ...core.digits import Ints
from ...core.dtypes import find_dtype
from ...core.errors import LayoutError
from ...core.evidence import AS_CUTE, Level, badge, by_rule
from ...core.limits import check_size
from ...core.memory import Form, Memory, Swizzle, mode_offsets
from ...core.wording import either
from ..arch import find_arch
from .fields import Field, Spans, fields_of, pack, read_value, stray_bits, unpack
from .geometry import AS_CUTE_ON_CPU, TARGETS

MAJORS = ("K", "MN")
STEP_BYTES = 32  # One dense MMA reads this much along K.
ADDRESS_BYTES = 1 << 18  # What a descriptor can address, but for sm_107's.
_UNIT = 16  # Addresses and offsets are stored in units of this many bytes.


class SwizzleMode(NamedTuple):
    width_bytes: int
    rows: int  # An atom has this many.
    chunk_bytes: int  # The swizzle moves chunks of this size as a whole.

    @property
    def atom_bytes(self) -> int:
        return self.width_bytes * self.rows

    def atom_shape(self, major: str, element_bytes: int) -> tuple[int, int]:
        """Its lengths along MN and along K."""
        width = self.width_bytes // element_bytes
        return (self.rows, width) if major == "K" else (width, self.rows)

    def form(self, major: str, size: int, shape: tuple[int, int], steps_bytes: tuple[int, int]) -> Form:
        """Enough atoms of `size`-byte elements to cover a shape, at these distances along MN and along K."""
        atom, chunk = self.atom_shape(major, size), self.chunk_bytes
        strides = (atom[1], 1) if major == "K" else (1, atom[0])
        modes = tuple(
            ((part, stride), (-(-length // part), step // size))
            for length, part, stride, step in zip(shape, atom, strides, steps_bytes, strict=True)
        )
        # The number of the 128-byte line is XORed into the number of the chunk.
        swizzle = Swizzle(log2(self.width_bytes // chunk), log2(chunk // size), log2(128 // chunk))
        return Form(modes, (swizzle,) if swizzle.bits else ())


SWIZZLES = {
    "none": SwizzleMode(16, 8, 16),
    "32B": SwizzleMode(32, 8, 16),
    "64B": SwizzleMode(64, 8, 16),
    "128B": SwizzleMode(128, 8, 16),
    "128B_base32B": SwizzleMode(128, 4, 32),
}
_CODES = {
    "sm_90": {"none": 0, "128B": 1, "64B": 2, "32B": 3},
    "sm_100": {"none": 0, "128B_base32B": 1, "128B": 2, "64B": 4, "32B": 6},
}
_OFFSETS: dict[str, tuple[int, int]] = {
    "start_address": (0, 13),
    "leading_byte_offset": (16, 29),
    "stride_byte_offset": (32, 45),
}
_SPANS: dict[str, Spans] = {
    "sm_90": _OFFSETS | {"base_offset": (49, 51), "layout_type": (62, 63)},
    "sm_100": _OFFSETS
    | {"version": (46, 47), "base_offset": (49, 51), "lbo_mode": (52, 52), "layout_type": (61, 63)},
}
# With more than 256 KiB of shared memory, sm_107 has another bit for the start and the LBO.
_SPANS["sm_107"] = {**_SPANS["sm_100"], "start_address": (0, 14), "leading_byte_offset": (16, 30)}
_CODES["sm_107"] = _CODES["sm_100"]


def _format_of(arch: str) -> str:
    found = find_arch(arch)
    if found.name not in ("sm_90", *TARGETS):
        raise LayoutError(f"{found.name} has no shared-memory descriptors; use sm_90 or sm_100")
    return found.name if found.name in _SPANS else "sm_100"


def _element_bytes(dtype: str) -> int:
    bits = find_dtype(dtype).bits
    if bits not in (8, 16, 32):
        raise LayoutError(
            f"only tiles of 8-, 16- or 32-bit elements are known; for {dtype}, see its bytes as u8"
        )
    return bits // 8


def _misuse(arch: str, swizzle: str, size: int, major: str) -> str:
    """Why the hardware cannot read such a tile, if it cannot."""
    if arch == "sm_90" and major == "MN" and size != 2:
        return "wgmma reads MN-major tiles of f16 and bf16 only; use major K"
    if arch != "sm_90" and (swizzle == "128B_base32B") != (major == "MN" and size == 4):
        return "an MN-major tf32 tile needs the 128B_base32B swizzle, and no other tile may use it"
    return ""


@dataclass(frozen=True)
class SharedDescriptor:
    arch: str
    start_bytes: int
    lbo_bytes: int
    sbo_bytes: int
    swizzle: str
    base_offset: int = 0
    lbo_mode: int = 0

    def __post_init__(self) -> None:
        arch = _format_of(self.arch)
        object.__setattr__(self, "arch", arch)
        object.__setattr__(self, "swizzle", word_among(self.swizzle, f"a swizzle of {arch}", _CODES[arch]))
        for name, field in zip(("start_bytes", "lbo_bytes", "sbo_bytes"), _OFFSETS, strict=True):
            low, high = _SPANS[arch][field]
            if whole(getattr(self, name), name, 0, ((2 << high - low) - 1) * _UNIT) % _UNIT:
                raise LayoutError(f"{name} must be a multiple of {_UNIT}, not {getattr(self, name)}")
        whole(self.base_offset, "base_offset", 0, 7)
        whole(self.lbo_mode, f"lbo_mode on {arch}", 0, int(arch != "sm_90"))

    @property
    def value(self) -> int:
        raw = {
            "start_address": self.start_bytes // _UNIT,
            "leading_byte_offset": self.lbo_bytes // _UNIT,
            "stride_byte_offset": self.sbo_bytes // _UNIT,
            "version": 1,
            "base_offset": self.base_offset,
            "lbo_mode": self.lbo_mode,
            "layout_type": _CODES[self.arch][self.swizzle],
        }
        return pack(_SPANS[self.arch], {name: int(number) for name, number in raw.items()})

    def __str__(self) -> str:
        return f"{self.value:#018x}"

    def fields(self) -> tuple[Field, ...]:
        plain = self.swizzle == "none"
        lbo = "between atoms along K" if plain else "between atoms along MN if MN-major; unused if K-major"
        sbo = "between atoms along MN" + ("" if plain else " if K-major, along K if MN-major")
        meanings = {
            "start_address": f"byte {self.start_bytes:,} ({self.start_bytes:#x})",
            "leading_byte_offset": f"LBO: {self.lbo_bytes:,} bytes {lbo}",
            "stride_byte_offset": f"SBO: {self.sbo_bytes:,} bytes {sbo}",
            "version": "tcgen05",
            "base_offset": "the swizzle pattern starts "
            + (f"{self.base_offset} lines of 128 bytes late" if self.base_offset else "on its own boundary"),
            "lbo_mode": "LBO is an address" if self.lbo_mode else "LBO is a distance",
            "layout_type": "no swizzle" if plain else f"{self.swizzle} swizzle",
        }
        if self.lbo_mode:
            meanings["leading_byte_offset"] = f"LBO: the second part of K is at byte {self.lbo_bytes:,}"
        return fields_of(_SPANS[self.arch], self.value, meanings)

    @property
    def warnings(self) -> tuple[str, ...]:
        found = []
        if late := self._late_bytes:
            found.append(
                f"The start is {late} bytes past a multiple of {SWIZZLES[self.swizzle].atom_bytes}. "
                "With base offset 0, that is right only if the data was swizzled by its absolute address, "
                "as TMA does."
            )
        if max(self.start_bytes, self.lbo_bytes) >= ADDRESS_BYTES:
            found.append("Only sm_107 has bits 14 and 30. On another target, an address has overflowed.")
        return tuple(found)

    @property
    def _late_bytes(self) -> int:
        """The whole lines by which it starts within its swizzle pattern, with no base offset to say so."""
        if self.swizzle == "none" or self.base_offset:
            return 0
        return self.start_bytes % SWIZZLES[self.swizzle].atom_bytes // 128 * 128

    def evidence(self, major: str) -> str:
        """How we know the addresses of the tile that it describes."""
        if self._late_bytes:
            return f"{Level.ASSUMED}: the swizzle follows the absolute address, wherever the tile starts"
        if self.arch != "sm_90":
            return AS_CUTE_ON_CPU
        major = word_among(major, "major", MAJORS)
        sample = SharedTile(128, 64, "f16", major, self.swizzle).addresses()
        return by_rule(badge(f"wgmma descriptor {major} {self.swizzle}", "", sample, AS_CUTE))

    def addresses(self, mn: int, dtype: str, major: str, k: int | None = None) -> Ints:
        """[mn, k]: the byte address at which one MMA reads each element. `k` defaults to a dense MMA's."""
        size, major = _element_bytes(dtype), word_among(major, "major", MAJORS)
        if self.base_offset or self.lbo_mode:
            raise LayoutError("no vendor's table shows a tile with a base offset or an absolute LBO")
        if problem := _misuse(self.arch, self.swizzle, size, major):
            raise LayoutError(problem)
        k = STEP_BYTES // size if k is None else whole(k, "k", 1, 256)
        swizzle = SWIZZLES[self.swizzle]
        if major == "K" and self.swizzle != "none" and k * size > swizzle.width_bytes:
            raise LayoutError(
                f"a K-major descriptor reaches {swizzle.width_bytes} bytes of K, not {k * size}"
            )
        steps = (self.sbo_bytes, self.lbo_bytes)
        if major == "MN" and self.swizzle != "none":
            steps = steps[::-1]
        form = swizzle.form(major, size, (whole(mn, "M or N", 1, 256), k), steps)
        offsets = form._replace(start=self.start_bytes // size).offsets()
        return (offsets[:mn, :k] * size).astype(np.int32)

    def memory(self, mn: int, dtype: str, major: str) -> Memory:
        """What one MMA reads, with offsets from the multiple of 1024 bytes at or below the start."""
        base = self.start_bytes // 1024 * 1024
        offsets = (self.addresses(mn, dtype, major).astype(np.int64) - base) // _element_bytes(dtype)
        return Memory(
            offsets=offsets, dtype=find_dtype(dtype).name, name=str(self), base_bytes=base, arch=self.arch
        )


def decode_shared(value: int | str, arch: str | None = None) -> SharedDescriptor:
    """The fields of a descriptor. Without `arch`, it is read as for the first target that could use it."""
    number = read_value(value, 64)
    written_for = "sm_100" if number >> 46 & 1 else "sm_90"
    if arch is not None and (_format_of(arch) == "sm_90") != (written_for == "sm_90"):
        state = "set" if written_for == "sm_100" else "clear"
        raise LayoutError(f"bit 46 of {number:#018x} is {state}, so it is a descriptor for {written_for}")
    if arch is not None:
        written_for = _format_of(arch)
    elif written_for == "sm_100" and number & (1 << 14 | 1 << 30):
        written_for = "sm_107"
    raw = unpack(_SPANS[written_for], number)
    if stray := stray_bits(_SPANS[written_for], number) or ([47] if raw.get("version", 1) != 1 else []):
        raise LayoutError(
            f"{number:#018x} sets bit {', '.join(map(str, stray))}, which a descriptor for {written_for} "
            "keeps clear; an address may have overflowed its field, or bit 46 may be wrong"
        )
    swizzles = {code: name for name, code in _CODES[written_for].items()}
    if raw["layout_type"] not in swizzles:
        raise LayoutError(f"bits 61–63 hold {raw['layout_type']}; a swizzle's code is {either(swizzles)}")
    start, lbo, sbo = (raw[name] * _UNIT for name in _OFFSETS)
    swizzle = swizzles[raw["layout_type"]]
    return SharedDescriptor(written_for, start, lbo, sbo, swizzle, raw["base_offset"], raw.get("lbo_mode", 0))


@dataclass(frozen=True)
class SharedTile:
    """An MMA operand in shared memory, packed with no gaps. `atom_order` says which atoms are adjacent."""

    mn: int
    k: int
    dtype: str
    major: str = "K"
    swizzle: str = "128B"
    start_bytes: int = 0
    atom_order: str = "mn_first"

    def __post_init__(self) -> None:
        for name, options in (
            ("major", MAJORS),
            ("swizzle", SWIZZLES),
            ("atom_order", ("mn_first", "k_first")),
        ):
            object.__setattr__(self, name, word_among(getattr(self, name), name, options))
        check_size(whole(self.mn, "mn", 1) * whole(self.k, "k", 1), "elements")
        for name, length, unit in zip(("mn", "k"), (self.mn, self.k), self.atom_shape, strict=True):
            if length % unit:
                raise LayoutError(
                    f"{name} = {length} is not a multiple of {unit}, the length of an atom of a "
                    f"{self.major}-major {self.dtype} tile with swizzle {self.swizzle}"
                )
        boundary = _UNIT if self.swizzle == "none" else SWIZZLES[self.swizzle].atom_bytes
        if whole(self.start_bytes, "start_bytes") % boundary:
            raise LayoutError(f"with swizzle {self.swizzle}, a tile starts at a multiple of {boundary} bytes")

    @property
    def atom_shape(self) -> tuple[int, int]:
        return SWIZZLES[self.swizzle].atom_shape(self.major, _element_bytes(self.dtype))

    @property
    def size_bytes(self) -> int:
        return self.mn * self.k * _element_bytes(self.dtype)

    @property
    def k_steps(self) -> int:
        return self.k * _element_bytes(self.dtype) // STEP_BYTES

    @property
    def _steps_bytes(self) -> tuple[int, int]:
        """From one atom to the next, along MN and along K."""
        atom = SWIZZLES[self.swizzle].atom_bytes
        down, across = self.mn // self.atom_shape[0], self.k // self.atom_shape[1]
        return (atom, down * atom) if self.atom_order == "mn_first" else (across * atom, atom)

    @property
    def _form(self) -> Form:
        size = _element_bytes(self.dtype)
        return SWIZZLES[self.swizzle].form(self.major, size, (self.mn, self.k), self._steps_bytes)

    def memory(self) -> Memory:
        name, dtype = f"{self.major}-major, swizzle {self.swizzle}", find_dtype(self.dtype).name
        return Memory.of(self._form, dtype=dtype, name=name, base_bytes=self.start_bytes)

    def addresses(self) -> Ints:
        """[mn, k]: each element's byte address, after swizzling."""
        return self.memory().addresses.astype(np.int32)

    def descriptor(self, arch: str, k_step: int = 0) -> SharedDescriptor:
        """The descriptor that CuTe makes for the MMA that reads bytes 32 * k_step onwards of K."""
        size = _element_bytes(self.dtype)
        if problem := _misuse(_format_of(arch), self.swizzle, size, self.major):
            raise LayoutError(problem)
        if self.k * size % STEP_BYTES:
            raise LayoutError(
                f"an MMA reads {STEP_BYTES} bytes of K, and k = {self.k} is no multiple of that"
            )
        if self.start_bytes + self.size_bytes > ADDRESS_BYTES:
            raise LayoutError(
                f"the tile ends past byte {ADDRESS_BYTES:,}, the last that a descriptor reaches"
            )
        k = whole(k_step, "k_step", 0, self.k_steps - 1) * STEP_BYTES // size
        along_mn = self._steps_bytes[0] if self.mn > self.atom_shape[0] else 0
        along_k = self._steps_bytes[1] if self.k > self.atom_shape[1] else 0
        if self.swizzle == "none":
            lbo, sbo = along_k, along_mn
        else:
            lbo, sbo = (_UNIT, along_mn) if self.major == "K" else (along_mn, along_k)
        start = self.start_bytes + int(mode_offsets(self._form.modes[1])[k]) * size  # Before swizzling.
        return SharedDescriptor(arch, start, lbo, sbo, self.swizzle)
