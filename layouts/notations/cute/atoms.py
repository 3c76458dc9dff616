"""The builtins that make a TiledMMA or a TiledCopy in source, and the atoms that they start from."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from ...core.dtypes import DType
from ...core.errors import LayoutError
from ...core.layout import CopyAtom
from ...core.wording import quoted
from ...evaluation.frames import Argument
from ...evaluation.library import bind
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import Group, Object, Unknown, Value, gather, if_known
from . import algebra, operations
from .strided import Strided, size, wrapped
from .terms import Term, as_nested, as_strided, as_tiler
from .tiled import CopySides, MmaAtom, TiledCopy, TiledMma, as_tile

_MMA_NAME = re.compile(r"(?:SM\d+|MMA)_(?:SPARSE_)?\d+x\d+x\d+_\w+")
_MATRIX_COPY = re.compile(r"SM(?:75|90)_U(16|32)x([1248])_(LDSM|STSM)_([NT])")
_PLAIN_COPIES = {
    "UniversalCopy": "",
    **dict.fromkeys(("SM80_CP_ASYNC_CACHEALWAYS", "SM80_CP_ASYNC_CACHEALWAYS_ZFILL"), "cp.async.ca"),
    **dict.fromkeys(("SM80_CP_ASYNC_CACHEGLOBAL", "SM80_CP_ASYNC_CACHEGLOBAL_ZFILL"), "cp.async.cg"),
}
_CACHE_MODES = {"ALWAYS": "cp.async.ca", "GLOBAL": "cp.async.cg"}
_ONE = Strided((1, 1), (0, 0))
_QUAD_PAIR = Strided((4, 2), (1, 16))  # The lanes of one of the four products of sm_70's m8n8k4.


@dataclass(frozen=True)
class Mma(Object):
    """An MMA operation. Template arguments that change no register are not part of its name."""

    name: str
    noun = "an MMA atom"


@dataclass(frozen=True)
class Copy(Object):
    """A copy operation, with its layouts in bits until it is given an element type."""

    atom: CopySides | None  # None: one element for each thread, whatever its width.
    instruction: CopyAtom
    dtype: DType | None = None
    noun = "a copy atom"


_SCALAR_MMA = Mma("UniversalFMA")


def _mma_atom(name: str) -> MmaAtom:
    if name == _SCALAR_MMA.name:
        return MmaAtom(algebra.UNIT, (1, 1, 1), dict.fromkeys("ABC", _ONE))
    from ...hardware.instructions.lookup import find

    found = find(name)
    if found.sparse or found.vendor != "NVIDIA":
        raise LayoutError(f"{name} cannot be tiled from its name; paste what print(tiled_mma) gives")
    threads = _QUAD_PAIR if found.blocks > 1 else Strided(found.threads, 1)
    layouts = {}
    for operand, rows, columns in (("A", found.m, found.k), ("B", found.n, found.k), ("C", found.m, found.n)):
        if operand not in (*found.operands, "C"):
            # It is read from shared memory, for which CuTe gives every thread the whole tile.
            layouts[operand] = Strided((threads.size, (rows, columns)), (0, (1, rows)))
            continue
        coords = found.layout(operand).coords[threads.line(), :, -2:]
        row, column = np.moveaxis(coords, -1, 0)[:: -1 if operand == "B" else 1]
        fitted = Strided.fitting(row + rows * column)
        assert fitted is not None
        layouts[operand] = fitted
    dtypes = (("A", found.a), ("B", found.b), ("C", found.d))
    return MmaAtom(threads, (found.m, found.n, found.k), layouts, dtypes, name)


def _typed_mma(name: str, use: Use) -> Mma:
    """sm_120's atoms take their types, and the size of a scale's block, as template arguments."""
    given = (argument.of((DType, int), "type", "an element type") for argument in use.template)
    return Mma(f"{name}<{', '.join(map(str, given))}>")


def _warp_mma(use: Use) -> Mma:
    """The Python DSL's warp.MmaF16BF16Op."""
    if len(use.arguments) > 3:
        raise LayoutError("only the warp-level MmaF16BF16Op is known; paste what print(tiled_mma) gives")
    bound = bind(use, ["ab_dtype", "acc_dtype", "shape_mnk"])
    inputs, sums = gather((bound["ab_dtype"].dtype, bound["acc_dtype"].dtype))
    shape = "".join(
        f"{axis}{size(n)}" for axis, n in zip("mnk", wrapped(as_nested(bound["shape_mnk"])), strict=False)
    )
    return Mma(f"mma.sync.aligned.{shape}.row.col.{sums}.{inputs}.{inputs}.{sums}")


def _tiled_mma(use: Use) -> TiledMma:
    bound = bind(use, ["op_or_atom"], ["atom_layout_mnk", "permutation_mnk"])

    def grid() -> Strided:
        given = bound.get("atom_layout_mnk")
        if given is None or isinstance(given.value(), Term):
            return as_strided(given) if given else algebra.UNIT
        return Strided.compact(as_nested(given))

    def permutation() -> tuple[algebra.Tiler, ...]:
        given = as_tiler(bound["permutation_mnk"]) if "permutation_mnk" in bound else ()
        if isinstance(given, Strided) and len(given.modes) == 3:
            raise LayoutError("the permutation is a Tile<M, N, K>, not one layout of all three")
        entries = given if isinstance(given, tuple) else (given,)
        return (*entries, *[None] * (3 - len(entries)))

    mma = partial(bound["op_or_atom"].of, Mma, "type", "an MMA atom such as SM80_16x8x16_F32F16F16F32_TN")
    gather((mma, grid, permutation))
    atom = _mma_atom(mma().name)
    threads = algebra.regrouped(algebra.logical_product, 1)(atom.threads, algebra.padded(grid(), 3))
    return TiledMma(atom, threads, permutation())


def _plain_copy(bits: int, instruction: CopyAtom) -> Copy:
    sides = CopySides(*[Strided((1, bits), (0, 1))] * 3)
    return Copy(sides, instruction._replace(lane_bytes=max(bits // 8, 1), exact=True))


def _vectorizing(bits: int) -> Copy:
    """CuTe widens this copy as far as the layouts allow, up to `bits`."""
    if bits not in (8, 16, 32, 64, 128):
        raise LayoutError("the assumed alignment is 8, 16, 32, 64 or 128 bits")
    return Copy(None, CopyAtom("AutoVectorizingCopy", "", bits // 8, exact=False))


def _aligned(use: Use) -> Copy:
    return _vectorizing(use.template[0].integer() if use.template else 128)


def _async_op(use: Use) -> Copy:
    """The Python DSL's CopyG2SOp. Its width comes from make_copy_atom."""
    given = bind(use, [], ["cache_mode"]).get("cache_mode")
    mode = str(given.node).rpartition(".")[2].strip() if given else "ALWAYS"
    return Copy(None, CopyAtom("CopyG2SOp", _CACHE_MODES.get(mode, "cp.async")))


def _matrix_copy(count: int, transposed: bool, store: bool) -> Copy:
    """ldmatrix or stmatrix, over the bits of `count` matrices of 8 rows of 128."""
    if count not in (1, 2, 4):
        raise LayoutError("ldmatrix and stmatrix move 1, 2 or 4 matrices")
    rows = Strided(((8 * count, 4 // count), 128), ((128, 0), 1))
    if transposed:
        registers = Strided(((4, 8), (16, 2, count)), ((256, 16), (1, 128, 1024)))
    else:
        registers = Strided((32, (32, count)), (32, (1, 1024)))
    sides = CopySides(registers, rows, registers) if store else CopySides(rows, registers, registers)
    name = f"{'st' if store else 'ld'}matrix.x{count}{'.trans' if transposed else ''}"
    return Copy(sides, CopyAtom(name, name, 16))


def printed_instruction(source: Strided, destination: Strided, bits: int | None) -> CopyAtom:
    """The instruction of an atom that is printed, which shows its two sides and not its name."""
    if bits and source == destination and source.mode_sizes[0] == 1:
        # AutoVectorizingCopy prints as one element, however far it is widened.
        if source.size == 1:
            return CopyAtom("in this printout")
        return CopyAtom("in this printout", "", max(source.size * bits // 8, 1))
    for count, transposed, store in product((1, 2, 4), (False, True), (False, True)) if bits else ():
        copy = _matrix_copy(count, transposed, store)
        assert copy.atom is not None and bits is not None
        sides = (algebra.recast(side, 1, bits) for side in copy.atom[:2])
        if all(
            np.array_equal(a.offsets(), b.offsets())
            for a, b in zip(sides, (source, destination), strict=True)
        ):
            return copy.instruction
    return CopyAtom("in this printout")


def _matrix_op(store: bool, use: Use) -> Copy:
    bound = bind(use, [], ["transpose", "num_matrices"])
    count = bound["num_matrices"].integer() if "num_matrices" in bound else 1
    return _matrix_copy(count, "transpose" in bound and bound["transpose"].truth(), store)


def _in_elements(copy: Copy, dtype: DType) -> Copy:
    if copy.dtype is not None:
        return copy
    if copy.atom is None:
        instruction = copy.instruction
        if instruction.instruction:
            instruction = instruction._replace(lane_bytes=max(dtype.bits // 8, 1))
        return Copy(CopySides(_ONE, _ONE, _ONE), instruction, dtype)
    return Copy(
        CopySides(*(algebra.recast(side, 1, dtype.bits) for side in copy.atom)), copy.instruction, dtype
    )


def _copy_atom(use: Use) -> Copy:
    bound = bind(use, ["op", "copy_internal_type"], ["num_bits_per_copy"])
    copy, dtype = bound["op"].of(Copy, "type", "a copy operation"), bound["copy_internal_type"].dtype()
    if copy.atom is None and "num_bits_per_copy" in bound and (bits := bound["num_bits_per_copy"].integer()):
        copy = _plain_copy(bits, copy.instruction)
    return _in_elements(copy, dtype)


def _with_atom(
    given: Argument, layout: Strided, tile: tuple[Strided | int, ...], dims: tuple[str, ...] = ()
) -> TiledCopy:
    copy = if_known(given.value)
    if isinstance(copy, Copy) and copy.dtype is not None:
        return TiledCopy(layout, tile, copy.atom, copy.dtype.name, copy.instruction, dims)
    if not isinstance(copy, Unknown | Copy | None):
        raise given.should_be("a copy atom")
    given.evaluator.note(
        f"The copy atom {quoted(given.node)} is not known, so only the reference side is drawn."
    )
    return TiledCopy(layout, tile, None, None, CopyAtom(quoted(given.node)), dims)


def _from_pair(use: Use) -> TiledCopy:
    bound = bind(use, ["atom", "thr_layout"], ["val_layout"])
    term = operations.thread_value(use, bound["thr_layout"], bound.get("val_layout"))
    return _with_atom(bound["atom"], term.strided, term.tile or ())


def _from_layout(use: Use) -> TiledCopy:
    bound = bind(use, ["atom", "layout_tv", "tiler_mn"])
    return _with_atom(bound["atom"], as_strided(bound["layout_tv"]), as_tile(as_tiler(bound["tiler_mn"])))


def _tiled_copy(use: Use) -> TiledCopy:
    """C++ takes a thread and a value layout, and Python a thread-value layout and its tile."""
    last = use.arguments[-1] if len(use.arguments) == 3 else None
    by_tile = last and (
        str(last.node).startswith(("tiler_mn=", "layout_tv=")) or isinstance(last.value(), Group)
    )
    return _from_layout(use) if by_tile else _from_pair(use)


def _matching(operand: str, use: Use) -> TiledCopy:
    """make_tiled_copy_A and its kin: a copy whose reference side is an operand of something tiled."""
    name = "tiled_copy" if operand in "SD" else "tiled_mma"
    bound = bind(use, ["atom", name])
    tiled = bound[name].of(TiledCopy if operand in "SD" else TiledMma, "type", f"a {name}")
    assert isinstance(tiled, TiledCopy | TiledMma)
    if operand not in tiled.operands:
        raise LayoutError("the atom of this TiledCopy is not known; paste what print(tiled_copy) gives")
    term = tiled.spread(operand).term()
    return _with_atom(bound["atom"], term.strided, term.tile or (), term.dims)


def _same(use: Use) -> Value:
    return (use.template or use.take(1))[0].value()


def _typed_copy(name: str, use: Use) -> Copy:
    bits = use.take(1, template=True, most=2)[0].dtype().bits
    return _plain_copy(bits, CopyAtom(name, _PLAIN_COPIES[name]))


def atom_named(word: str) -> Value | None:
    """The value of a name such as SM80_16x8x16_F32F16F16F32_TN or SM75_U32x4_LDSM_N."""
    if _MMA_NAME.fullmatch(word):
        return Builtin(partial(_typed_mma, word), called=False) if word.startswith("SM120") else Mma(word)
    if found := _MATRIX_COPY.fullmatch(word):
        count = int(found[1]) * int(found[2]) // 32
        return _matrix_copy(count, found[4] == "T", found[3] == "STSM") if count in (1, 2, 4) else None
    return Builtin(partial(_typed_copy, word), called=False) if word in _PLAIN_COPIES else None


MAKERS: dict[str, Value] = {
    "TiledMMA": Builtin(_tiled_mma, called=False),
    "make_tiled_mma": Builtin(_tiled_mma),
    "TiledCopy": Builtin(_from_layout, called=False),
    "make_tiled_copy": Builtin(_tiled_copy),
    "make_tiled_copy_tv": Builtin(_from_pair),
    **{f"make_tiled_copy_{operand}": Builtin(partial(_matching, operand)) for operand in "ABCSD"},
}
OTHERS: dict[str, Value] = {
    **dict.fromkeys(("MMA_Atom", "MMA_Traits", "Copy_Traits"), Builtin(_same, called=False)),
    "make_mma_atom": Builtin(_same),
    "UniversalFMA": Builtin(lambda use: _SCALAR_MMA, called=False),
    "MmaUniversalOp": Builtin(lambda use: _SCALAR_MMA),
    "MmaF16BF16Op": Builtin(_warp_mma),
    "Copy_Atom": Builtin(_copy_atom, called=False),
    "make_copy_atom": Builtin(_copy_atom),
    "DefaultCopy": _vectorizing(8),
    "AutoVectorizingCopy": _vectorizing(128),
    "AutoVectorizingCopyWithAssumedAlignment": Builtin(_aligned, called=False),
    "CopyUniversalOp": Builtin(lambda use: _vectorizing(128)),
    "CopyG2SOp": Builtin(_async_op),
    "LdMatrix8x8x16bOp": Builtin(partial(_matrix_op, False)),
    "StMatrix8x8x16bOp": Builtin(partial(_matrix_op, True)),
    "uint128_t": DType("u128", 128),
}
