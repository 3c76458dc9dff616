"""From a distributed encoding and a shape to a Layout."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...core.dtypes import find_dtype
from ...core.errors import LayoutError, MissingOption
from ...core.evidence import AS_TRITON
from ...core.kernel import WrongKind
from ...core.layout import Layout
from ...core.limits import check_axes
from ...core.wording import either, shape_text
from ...hardware.arch import ARCHS, Arch, find_arch
from ...hardware.tmem.geometry import ARCH, CAPACITY, capacity_warnings, tmem_target
from ..document import Request
from . import distributed
from .attributes import SHARED, TENSOR, Attribute, Row, TensorType
from .tensor_memory import TensorTile, tensor_tile

# The one target, or the first, for which Triton writes a kind and version.
_TARGETS = {
    "nvidia_mma": {3: "sm_90"},
    "amd_mfma": {1: "gfx908", 2: "gfx90a", 3: "gfx942", 4: "gfx950"},
    "amd_wmma": {1: "gfx1100", 2: "gfx1200", 3: "gfx1250"},
}


def _root(attribute: Attribute) -> Attribute:
    return _root(attribute.parent) if "parent" in attribute else attribute


def _dims(attribute: Attribute, rank: int) -> tuple[str, ...]:
    if attribute.kind == "dot_op":
        return ("batch", *("kn" if attribute.fields["opIdx"] else "mk"))[-rank:]
    if attribute.kind in _TARGETS:
        return ("batch", "m", "n")[-rank:]
    return tuple(f"dim{axis}" for axis in range(rank))


def _arch(attribute: Attribute, given: str | None, compiled_for: str | None) -> Arch | None:
    if given is not None:
        return find_arch(given)
    root = _root(attribute)
    version = root.fields.get("version", root.fields.get("versionMajor"))
    usual = _TARGETS.get(root.kind, {}).get(version, "") if type(version) is int else ""
    return ARCHS.get(compiled_for or usual)


def _clamped(attribute: Attribute, shape: Row) -> bool:
    sizes = attribute.row("sizePerThread") if attribute.kind == "blocked" else ()
    return any(size > length for size, length in zip(sizes, shape, strict=False))


def _implied_width(type: TensorType) -> int | None:
    """The element type fixes kWidth, which Triton 2 left out for mma, and up to 3.2 for wgmma's A."""
    attribute = type.attribute
    if attribute.kind != "dot_op" or "kWidth" in attribute or type.dtype is None:
        return None
    parent, bits = attribute.parent, find_dtype(type.dtype).bits
    left_out = parent.is_triton_2 or parent.fields.get("versionMajor") == 3
    return 32 // bits if parent.kind == "nvidia_mma" and left_out and bits in (8, 16, 32) else None


def _shape_of(type: TensorType, request: Request) -> Row:
    if shape := type.shape or request.shape:
        return shape
    in_tensor_memory = type.attribute.kind in TENSOR
    rank = 2 if in_tensor_memory else distributed.rank_of(type.attribute)
    example = {1: "128", 3: "2x128x64"}.get(rank or 2, "128x64")
    raise MissingOption(
        f"a Triton encoding does not say how large its tensor is; give the shape, such as {example}, "
        f"or paste the whole type: {'!ttg.memdesc' if in_tensor_memory else 'tensor'}<{example}xf16, ...>",
        "shape",
    )


def one_buffer(type: TensorType, request: Request) -> TensorTile:
    """A memdesc's dimensions before the last two count buffers."""
    shape = _shape_of(type, request)
    return tensor_tile(type.attribute, shape[-2:] if type.shape else shape, type.dtype)


def _in_tensor_memory(
    type: TensorType, request: Request, target: str | None, notes: tuple[str, ...], **facts: Any
) -> Layout:
    tile = one_buffer(type, request)
    arch = tmem_target(request.arch or (target if target in CAPACITY else ARCH))
    find_arch(arch).wave(request.wave)
    if buffers := (type.shape or ())[:-2]:
        notes += (f"The memdesc holds {shape_text(buffers)} such tiles, side by side; this is one of them.",)
    if tile.dtype:
        facts["warnings"] = (*facts.get("warnings", ()), *capacity_warnings(tile.columns, arch))
    return tile.layout((*request.source.notes, *notes), arch=arch, **facts)


def lowered(
    type: TensorType, request: Request, target: str | None = None, notes: tuple[str, ...] = (), **facts: Any
) -> Layout:
    attribute = type.attribute
    if attribute.kind in SHARED:
        raise WrongKind.memory(attribute.kind, attribute.location)
    if attribute.kind in TENSOR:
        return _in_tensor_memory(type, request, target, notes, **facts)
    shape = _shape_of(type, request)
    check_axes(len(shape))
    if width := _implied_width(type):
        attribute = replace(attribute, fields=attribute.fields | {"kWidth": width})
        notes += (
            f"kWidth is not written, so it is {width}: one register of {type.dtype}, as the MMA takes it.",
        )
    bases = distributed.bases_of(attribute, shape)
    arch, lanes = _arch(attribute, request.arch, target), 1 << len(bases.lane)
    warnings = list(facts.pop("warnings", ()))
    if request.wave not in (None, lanes):
        raise LayoutError(
            f"this encoding has {lanes} lanes to a warp, not {request.wave}; leave the wave size out"
        )
    if lanes not in (arch.waves if arch else (32, 64)):
        has = f"{arch.name} has {either(arch.waves)}" if arch else "Triton's targets have 32 or 64"
        warnings.append(f"This encoding has {lanes} lanes to a warp, but {has}.")
    if _root(attribute).is_triton_2 and min(_root(attribute).row("warpsPerCTA")) > 1:
        warnings.append(
            "The warps are numbered as in Triton 3. Early builds of Triton 2 number them down the rows "
            "first, and the encoding does not say which wrote it."
        )
    if _root(attribute).kind == "linear" and not bases.plain:
        notes += ("These bases overlap or mix dimensions, which Triton 3.9 refuses in a linear encoding.",)
    if _clamped(attribute, shape):
        notes += (
            "sizePerThread is cut to the tensor's size, as from Triton 3.9; earlier releases hold copies.",
        )
    return Layout.from_bases(
        bases.lane + bases.warp + bases.block,
        bases.register,
        shape=shape,
        dims=_dims(attribute, len(shape)),
        lanes=lanes,
        ctas=1 << len(bases.block),
        arch=arch.name if arch else None,
        dtype=type.dtype,
        evidence=AS_TRITON,
        library="Triton",
        warnings=tuple(warnings),
        notes=(*request.source.notes, *notes),
        **facts,
    )
