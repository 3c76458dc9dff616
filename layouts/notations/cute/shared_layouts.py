"""The layouts of shared memory that wgmma and tcgen05 read, and CUTLASS's helpers that choose among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...core.dtypes import DType
from ...core.errors import LayoutError
from ...core.memory import Swizzle
from ...evaluation.frames import Argument
from ...evaluation.library import bind
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import Tag, Value, gather_each
from . import algebra, partitions
from .mma_atoms import MAJORS
from .strided import Composed, Nested, Strided, size, wrapped
from .terms import Term, as_lengths, as_nested, as_order, as_term, as_two_modes
from .tiled import MMA_AXES, TiledMma

_SWIZZLE_BITS = {"INTER": 0, "SW32": 1, "SW64": 2, "SW128": 3}
ATOM_KINDS = (*(f"{major}_{width}" for major in MAJORS for width in _SWIZZLE_BITS), "MN_SW128_32B")
LAYOUT_ENUM = {"ROW_MAJOR": "K", "COL_MAJOR": "MN"}  # The DSL's, with the major that each means.


def _atom(kind: str, dtype: DType, is_dsl: bool = False) -> Term:
    """8 rows of 16 << B bytes. SW128_32B has rows of 128 bytes: 4 in C++, and 8 in the Python DSL."""
    major, width = kind.split("_", 1)
    swizzle = Swizzle(2, 5, 2) if width == "SW128_32B" else Swizzle(_SWIZZLE_BITS[width], 4, 3)
    rows, run = (8 if is_dsl else 4, 1024) if width == "SW128_32B" else (8, 128 << swizzle.bits)
    run //= dtype.bits
    layout = Strided((rows, run), (run, 1)) if major == "K" else Strided((run, rows), (1, run))
    return Term(Composed(swizzle, 0, layout, dtype.bits), dtype.name, space="smem")


def _named_atom(kind: str, use: Use) -> Term:
    return _atom(kind, use.take(1, template=True)[0].dtype())


def _atom_by_major(width: str, use: Use) -> Term:
    dtype, major = use.take(2, template=True)
    return _atom(f"{major.choice(MAJORS)}_{width}", dtype.dtype())


def _atom_by_kind(use: Use) -> Term:
    bound = bind(use, ["kind", "element_type"])
    kind, dtype = gather_each(partial(bound["kind"].choice, ATOM_KINDS), bound["element_type"].dtype)
    return _atom(kind, dtype, is_dsl=True)


def _widest(major: str, bits: int, widths: Sequence[str] = tuple(_SWIZZLE_BITS)) -> str:
    """The widest atom whose row divides a tile's `bits` along its major."""
    for width in reversed(widths):
        if bits % (128 << _SWIZZLE_BITS.get(width, 3)) == 0:
            return f"{major}_{width}"
    least = 16 << _SWIZZLE_BITS.get(widths[0], 3)
    raise LayoutError(
        f"the tile has {bits / 8:g} bytes along {major}, and the MMA needs a multiple of {least}"
    )


def _first_length(argument: Argument) -> int:
    return size(wrapped(as_nested(argument))[0])


def _selector(kind: str, use: Use) -> Term:
    """ss_smem_selector, rs_smem_selector and sm100_smem_selector."""
    given = use.take(4, template=True, most=5 if kind == "rs" else 4)
    lengths = (partial(_first_length, argument) for argument in given[2:4])
    major, dtype, rows, depth = gather_each(partial(given[0].choice, MAJORS), given[1].dtype, *lengths)
    if rows % 8 or depth % 8:
        raise LayoutError(f"the selector takes lengths that are multiples of 8, not {rows} and {depth}")
    widths: Sequence[str] = tuple(_SWIZZLE_BITS)
    if major == "MN" and kind == "sm100" and dtype.bits == 32:
        widths = ("SW128_32B",)
    elif major == "MN" and kind == "rs":
        is_transposed = bool(given[4:]) and given[4].truth()
        if dtype.size_bytes % 4 == 0:
            widths = ("SW32",) if is_transposed else ("INTER", "SW32")
        elif dtype.size_bytes == 1 and is_transposed:
            widths = ("SW128",)
    return _atom(_widest(major, (depth if major == "K" else rows) * dtype.bits, widths), dtype)


def _dsl_kind(major: str, dtype: DType, tile: Sequence[int], is_blackwell: bool) -> str:
    bits = tile[major == "K"] * dtype.bits
    is_special = is_blackwell and major == "MN" and dtype.bits == 32 and bits % 1024 == 0
    return "MN_SW128_32B" if is_special else _widest(major, bits)


def major_of(argument: Argument) -> str:
    return LAYOUT_ENUM[argument.choice(LAYOUT_ENUM)]


def _hopper_kind(use: Use) -> Tag:
    names = ["layout", "element_type", "major_mode_size"]
    layout, dtype, length = map(bind(use, names).__getitem__, names)
    major, element, count = gather_each(partial(major_of, layout), dtype.dtype, length.integer)
    return Tag(_widest(major, count * element.bits))


def _staged(major: str, dtype: DType, tile: Sequence[int], stages: int, is_blackwell: bool) -> Term:
    atom = _atom(_dsl_kind(major, dtype, tile, is_blackwell), dtype, is_dsl=True)
    order = (0, 1, 2) if major == "K" else (1, 0, 2)
    return atom.rearranged(algebra.tile_to_shape(atom.strided, (*tile, stages), order))


def _operand_tile(operand: str, tiler: Argument) -> list[int]:
    lengths = as_lengths(tiler, 3)
    return [lengths[axis] for axis in MMA_AXES[operand]]


def _hopper_operand(operand: str, use: Use) -> Term:
    names = [f"{operand.lower()}_layout", "mma_tiler_mnk", f"{operand.lower()}_dtype", "num_stages"]
    layout, tiler, dtype, stages = map(bind(use, names).__getitem__, names)
    steps = partial(major_of, layout), dtype.dtype, partial(_operand_tile, operand, tiler), stages.integer
    major, element, tile, count = gather_each(*steps)
    return _staged(major, element, tile, count, is_blackwell=False)


def _epilogue(is_blackwell: bool, use: Use) -> Term:
    names = ["epi_dtype", "epi_layout", "epi_tile", "epi_stage"]
    dtype, layout, tile, stages = map(bind(use, names).__getitem__, names)

    steps = partial(major_of, layout), dtype.dtype, partial(as_two_modes, tile), stages.integer
    major, element, modes, count = gather_each(*steps)
    if any(algebra.coalesce(mode) != Strided.compact(mode.size) for mode in modes):
        raise LayoutError("tilescope does not lay out a tile with gaps; paste what print gives for this")
    return _staged(major, element, [mode.size for mode in modes], count, is_blackwell)


def _for_mma(atom: Term, shape: Nested, order: Nested | None, is_dsl: bool) -> Term:
    layout = algebra.tile_to_mma_shape(atom.strided, shape, order)
    if is_dsl:
        layout = algebra.coalesce(layout, _profile(shape))
    return replace(atom.rearranged(layout), space="smem")


def _profile(shape: Nested) -> algebra.Tiler:
    return tuple(map(_profile, shape)) if isinstance(shape, tuple) else 1


def _tile_to_mma_shape(use: Use) -> Term:
    bound = bind(use, ["atom", "mma_tile_shape"], ["order"])
    atom, shape = gather_each(partial(as_term, bound["atom"]), partial(as_nested, bound["mma_tile_shape"]))
    order = as_order(bound.get("order"), len(wrapped(shape)) - 1)
    return _for_mma(atom, shape, order, use.evaluator.program.is_python)


def _blackwell_operand(operand: str, use: Use) -> Term:
    names = ["tiled_mma", "mma_tiler_mnk", f"{operand.lower()}_dtype", "num_stages"]
    bound = bind(use, names, ["is_k_major"])
    mma, tile, dtype, stages = gather_each(
        partial(bound["tiled_mma"].of, TiledMma, "type", TiledMma.noun),
        partial(_operand_tile, operand, bound["mma_tiler_mnk"]),
        bound[names[2]].dtype,
        bound["num_stages"].integer,
    )
    if "is_k_major" in bound:
        major = "K" if bound["is_k_major"].truth() else "MN"
    elif not (mma.atom.tmem and mma.atom.tmem.majors):
        raise bound["tiled_mma"].should_be("a tcgen05 MMA of the Python DSL")
    elif isinstance(major := mma.atom.tmem.majors[operand == "B"], LayoutError):
        raise major
    shape = wrapped(partitions.mma_shape(mma, operand, tuple(tile)))
    own = algebra.as_rows_and_columns(Strided.compact(shape)).mode_sizes
    atom = _atom(_dsl_kind(major, dtype, own, is_blackwell=True), dtype, is_dsl=True)
    return _for_mma(atom, (*shape, stages), (1, 2, 3) if major == "K" else (2, 1, 3), is_dsl=True)


BY_MODULE: dict[str, dict[str, Value]] = {
    "hopper_helpers": {
        "get_smem_layout_atom": Builtin(_hopper_kind),
        **{f"make_smem_layout_{x.lower()}": Builtin(partial(_hopper_operand, x)) for x in "AB"},
        "make_smem_layout_epi": Builtin(partial(_epilogue, False)),
    },
    "blackwell_helpers": {
        **{f"make_smem_layout_{x.lower()}": Builtin(partial(_blackwell_operand, x)) for x in "AB"},
        "make_smem_layout_epi": Builtin(partial(_epilogue, True)),
    },
}
MAKERS: dict[str, Value] = {
    **{f"Layout_{kind}_Atom": Builtin(partial(_named_atom, kind), called=False) for kind in ATOM_KINDS},
    **{f"Layout_{w}_Atom": Builtin(partial(_atom_by_major, w), called=False) for w in _SWIZZLE_BITS},
    **{f"{kind}_smem_selector": Builtin(partial(_selector, kind)) for kind in ("ss", "rs", "sm100")},
    "make_smem_layout_atom": Builtin(_atom_by_kind),
    "tile_to_mma_shape": Builtin(_tile_to_mma_shape),
}
