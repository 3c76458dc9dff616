"""The Python DSL's helpers that choose an epilogue's tile, its load from tensor memory, and its store."""

from __future__ import annotations

from functools import partial

from ...core.dtypes import DType
from ...core.errors import LayoutError
from ...evaluation.frames import Argument
from ...evaluation.library import bind
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import Group, Unsupported, Value, gather_each
from ...hardware.tmem.geometry import QUARTER
from . import algebra, tensor_memory
from .copy_atoms import in_elements, matrix_copy, vectorizing
from .shared_layouts import major_of
from .strided import Strided, size, wrapped
from .terms import Term, as_extents, as_two_modes
from .tiled import Copy, TiledCopy

# By the bits of the sums and of the output: the load's shape where a warp has 16 lanes and the output is
# N-major, where it has 16 and that is M-major, and where it has 32 and that is M-major. Else it is 32x32b.
_LOADS = {
    (32, 32): ("16x128b", "16x256b", "32x32b"),
    (32, 16): ("16x256b", "16x256b", "16x256b"),
    (32, 8): ("16x32bx2", "16x256b", "16x256b"),
    (16, 16): ("16x128b", "16x128b", "16x128b"),
    (32, 6): (None, None, "32x32b"),
    (32, 4): (None, None, "32x32b"),
}


def _is_m_major(layout: Argument) -> bool:
    return major_of(layout) == "MN"


def _lengths(tile: Argument, count: int) -> list[int]:
    """The first lengths of a shape, whose others need not be known."""
    modes = wrapped(as_extents(tile))[:count]
    if len(modes) < count:
        raise tile.should_be("a shape of M and N")
    return list(map(size, modes))


def _warps(bound: dict[str, Argument]) -> list[int]:
    """How the four warps share an accumulator's rows and columns."""
    if "tmem_warp_shape_mn" in bound:
        given = _lengths(bound["tmem_warp_shape_mn"], 2)
        if min(given) < 1:
            raise bound["tmem_warp_shape_mn"].should_be("two counts of warps")
        return given
    is_half = _lengths(bound["cta_tile_shape"], 1) == [64] and bound["use_2cta_instrs"].truth()
    return [2, 2] if is_half else [4, 1]


def _least_columns(is_m_major: bool, dtype: DType) -> int:
    """For one warp. TMA moves no less than 16 bytes along the major, or 128 elements of 6 bits."""
    if is_m_major:
        return 8
    return 128 if dtype.bits == 6 else 128 // dtype.bits


def _fast_columns(rows: int, cta: list[int], output: DType, source: DType | None) -> int:
    """The width that CUTLASS prefers, before it is fitted to the CTA's tile."""
    if source is None:
        return (8192 if output.bits == 4 else 4096) // rows
    is_narrow = cta[1] <= 128
    by_bits = {32: 16 if is_narrow and cta[0] > 64 else 32, 16: 32 if is_narrow else 64}
    return by_bits.get(max(source.bits, output.bits), 64)


def _tile(use: Use) -> Group:
    """compute_epilogue_tile_shape."""
    required = ["cta_tile_shape", "use_2cta_instrs", "layout_d", "elem_ty_d"]
    bound = bind(use, required, ["layout_c", "elem_ty_c", "tmem_warp_shape_mn"])
    cta, warps, is_m_major, output = gather_each(
        partial(_lengths, bound["cta_tile_shape"], 2),
        partial(_warps, bound),
        partial(_is_m_major, bound["layout_d"]),
        bound["elem_ty_d"].dtype,
    )
    source = bound["elem_ty_c"].dtype() if "elem_ty_c" in bound else None
    is_source_m_major = not (source and "layout_c" in bound) or _is_m_major(bound["layout_c"])
    least = max(_least_columns(is_m_major, output), _least_columns(is_source_m_major, source or output))
    least *= warps[1]
    if cta[0] < 1 or cta[1] < least:
        raise LayoutError(f"this epilogue needs a CTA's tile of at least {least} columns")
    rows = min(cta[0], QUARTER * warps[0])
    columns = max(_fast_columns(rows, cta, output, source), 1)
    while cta[1] % columns:
        columns //= 2
    columns = max(columns, least)
    columns = cta[1] if cta[1] % columns else columns
    across = Strided((columns // warps[1], warps[1]), (1, cta[1] // warps[1]))
    return Group((Term(Strided(rows, 1)), Term(algebra.coalesce(across))))


def _load(use: Use) -> Copy:
    """get_tmem_load_op."""
    required = ["cta_tile_shape", "layout_d", "elem_ty_d", "elem_ty_acc", "epi_tile", "use_2cta_instrs"]
    bound = bind(use, required, ["tmem_warp_shape_mn"])
    warps, is_m_major, output, sums, tile = gather_each(
        partial(_warps, bound),
        partial(_is_m_major, bound["layout_d"]),
        bound["elem_ty_d"].dtype,
        bound["elem_ty_acc"].dtype,
        partial(as_two_modes, bound["epi_tile"]),
    )
    lanes, columns = (mode.size / count for mode, count in zip(tile, warps, strict=True))
    shape = None
    if shapes := _LOADS.get((sums.bits, output.bits)):
        shape = {16.0: shapes[is_m_major], 32.0: shapes[2] if is_m_major else "32x32b"}.get(lanes)
    counts = tensor_memory.repeats(shape) if shape else {}
    fitting = [count for count, bits in counts.items() if columns * sums.bits % bits == 0]
    if not (shape and fitting):
        raise LayoutError(
            f"CUTLASS has no load of {lanes:g} lanes and {columns:g} columns a warp, from {sums} to {output}"
        )
    return in_elements(tensor_memory.tmem_copy(shape, max(fitting), True, sums.bits == 16), sums)


def _store_arguments(bound: dict[str, Argument]) -> list[Value]:
    return gather_each(partial(_is_m_major, bound["layout_d"]), bound["elem_ty_d"].dtype)


def _hopper_store(use: Use) -> Copy:
    is_m_major, output = _store_arguments(bind(use, ["layout_d", "elem_ty_d", "elem_ty_acc"]))
    return in_elements(matrix_copy(4, is_m_major, True) if output.bits == 16 else vectorizing(128), output)


def _blackwell_store(use: Use) -> Copy:
    """stmatrix, where the load from tensor memory leaves the registers as that takes them."""
    bound = bind(use, ["layout_d", "elem_ty_d", "elem_ty_acc", "tiled_tmem_load"])
    (is_m_major, output), sums, tiled = gather_each(
        partial(_store_arguments, bound),
        bound["elem_ty_acc"].dtype,
        partial(bound["tiled_tmem_load"].of, TiledCopy, "type", TiledCopy.noun),
    )
    if not (tiled.tmem and tiled.tmem.is_load):
        raise Unsupported("its copy is no load that make_tmem_copy has tiled")
    match sums.bits, output.bits, tiled.tmem.shape, tiled.tmem.packs, is_m_major:
        case (32, 32, "16x128b", False, False) | (32, 16, "16x256b", False, _) | (16, 16, "16x128b", True, _):
            return in_elements(matrix_copy(2 if tiled.tmem.repeats == 1 else 4, is_m_major, True), output)
        case 32, 8, "16x256b", False, True:
            raise Unsupported("it is stmatrix.m16n8, which tilescope does not read")
    return in_elements(vectorizing(128), output)


# `cutlass.utils` has these too.
IN_UTILS: dict[str, Value] = {
    "compute_epilogue_tile_shape": Builtin(_tile),
    "get_tmem_load_op": Builtin(_load),
    "get_smem_store_op": Builtin(_blackwell_store),
    "sm90_get_smem_store_op": Builtin(_hopper_store),
}
BY_MODULE: dict[str, dict[str, Value]] = {
    "hopper_helpers": dict.fromkeys(("get_smem_store_op", "sm90_get_smem_store_op"), Builtin(_hopper_store)),
    "blackwell_helpers": IN_UTILS,
}
