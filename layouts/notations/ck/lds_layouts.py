"""The two LDS layouts of CK's GEMM policies, which go by the names ck_xor and ck_pad."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...core import gf2
from ...core.bits import log2
from ...core.errors import LayoutError
from ...core.evidence import AS_CK
from ...core.memory import Form, Memory, element_bits
from ...hardware.arch import Arch, find_arch
from ..document import Request
from .library import DEFAULT_ARCH


def ck_banks(arch: Arch) -> int:
    """CK's get_n_lds_banks()."""
    return 64 if arch.family == "cdna4" else 32


def _tile(request: Request, name: str, pack: int, group: int) -> tuple[int, int]:
    rows, cols = request.need_shape(name, 2)
    if cols % pack or rows % group:
        raise LayoutError(f"{name} cuts the tile into {group}x{pack} pieces, which do not fit {rows}x{cols}")
    return rows, cols


def xor_layout(request: Request, name: str, given: Mapping[str, int]) -> Memory:
    """The universal GEMM policy's descriptor. `interleaved` is its older form."""
    pack, layers, notes = given["KPack"], given.get("MLdsLayer"), []
    if layers is None:
        arch = find_arch(request.arch or DEFAULT_ARCH)
        cols, dtype = request.need_shape(name, 2)[1], request.need_dtype(f"{name} with no MLdsLayer")
        layers = max(1, ck_banks(arch) * 32 // (cols * element_bits(dtype)))
        notes.append(f"MLdsLayer is {layers}, as CK computes it for {arch.name}.")
    assumed = DEFAULT_ARCH if notes and request.arch is None else None
    rows, cols = _tile(request, name, pack, layers)
    row, col = np.indices((rows, cols), sparse=True)
    line, layer, chunks = row // layers, row % layers, cols // pack
    chunk = col // pack * layers + layer if given.get("interleaved") else layer * chunks + col // pack
    offsets = line * cols * layers + (chunk ^ line % (chunks * layers)) * pack + col % pack
    swizzle = gf2.between(log2(cols * layers), log2(pack), log2(chunks * layers))
    return Memory(
        offsets=offsets,
        form=Form.confirmed(offsets, [swizzle]),
        space=rows * cols,
        evidence=AS_CK,
        library="CK",
        assumed_arch=assumed,
        notes=tuple(notes),
    )


def padded_layout(request: Request, name: str, given: Mapping[str, int]) -> Memory:
    """Each KPack columns lie together, with one spare row after each `group` rows, or after them all."""
    pack = given["KPack"]
    group = given.get("group") or request.need_shape(name, 2)[0]
    rows, cols = _tile(request, name, pack, group)
    block = (group + 1) * pack
    modes = ((group, pack), (rows // group, block)), ((pack, 1), (cols // pack, rows // group * block))
    return Memory.of(Form(modes), evidence=AS_CK, library="CK")
