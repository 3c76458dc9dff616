"""The builtins that make a TiledCopy in source, and the atoms that it starts from."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TypeVar

import numpy as np

from ...core.dtypes import DType
from ...core.errors import LayoutError, LimitError
from ...core.layout import CopyAtom
from ...core.wording import quoted
from ...evaluation import standard
from ...evaluation.frames import Argument
from ...evaluation.library import bind
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import Group, Unknown, Value, gather_each, if_known
from . import algebra, operations, partitions, tensor_memory
from .strided import Strided
from .tensor_arguments import as_tensor
from .terms import as_strided, as_tiler, keyword_of
from .tiled import MMA_AXES, Copy, CopySides, ThreadSlice, TiledCopy, TiledMma, as_tile

_MATRIX_COPY = re.compile(r"SM(?:75|90)_U(16|32)x([1248])_(LDSM|STSM)_([NT])")
_PLAIN_COPIES = {
    "UniversalCopy": "",
    **dict.fromkeys(("SM80_CP_ASYNC_CACHEALWAYS", "SM80_CP_ASYNC_CACHEALWAYS_ZFILL"), "cp.async.ca"),
    **dict.fromkeys(("SM80_CP_ASYNC_CACHEGLOBAL", "SM80_CP_ASYNC_CACHEGLOBAL_ZFILL"), "cp.async.cg"),
}
CACHE_MODES = ("ALWAYS", "GLOBAL", "STREAMING", "LAST_USE", "NONE")
PACKINGS = ("NONE", "PACK_16b_IN_32b", "UNPACK_32b_IN_16b")
T = TypeVar("T", TiledMma, TiledCopy)
_ONE = Strided((1, 1), (0, 0))


def plain_copy(bits: int, instruction: CopyAtom) -> Copy:
    sides = CopySides(*[Strided((1, bits), (0, 1))] * 3)
    return Copy(sides, instruction._replace(lane_bytes=max(bits // 8, 1), exact=True))


def vectorizing(bits: int) -> Copy:
    """CuTe widens this copy as far as the layouts allow, up to `bits`."""
    if bits not in (8, 16, 32, 64, 128):
        raise LayoutError("the assumed alignment is 8, 16, 32, 64 or 128 bits")
    return Copy(None, CopyAtom("AutoVectorizingCopy", "", bits // 8, exact=False))


def _aligned(use: Use) -> Copy:
    return vectorizing(use.template[0].integer() if use.template else 128)


def _async_op(use: Use) -> Copy:
    """The Python DSL's CopyG2SOp. Its width comes from make_copy_atom."""
    given = bind(use, [], ["cache_mode"]).get("cache_mode")
    mode = if_known(partial(given.choice, CACHE_MODES)) if given else "ALWAYS"
    if mode is None:
        use.evaluator.note("The cache mode is not known, so a copy of 16 bytes is taken to be cp.async.cg.")
    instruction = {"ALWAYS": "cp.async.ca", "GLOBAL": "cp.async.cg"}.get(mode or "", "cp.async")
    return Copy(None, CopyAtom("CopyG2SOp", instruction))


def matrix_copy(count: int, transposed: bool, store: bool) -> Copy:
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
        copy = matrix_copy(count, transposed, store)
        assert copy.atom is not None and bits is not None
        sides = (algebra.recast(side, 1, bits) for side in copy.atom[:2])
        if all(
            np.array_equal(a.offsets(), b.offsets())
            for a, b in zip(sides, (source, destination), strict=True)
        ):
            return copy.instruction
    return CopyAtom("in this printout")


def _matrix_op(store: bool, use: Use) -> Copy:
    """The Python DSL's LdMatrix8x8x16bOp and its kin. Without unpacking, the 8-bit one is the same load."""
    bound = bind(use, [], ["transpose", "num_matrices", "unpack_bits"])
    if "unpack_bits" in bound:
        raise LayoutError(
            "tilescope does not read an ldmatrix that unpacks; paste what print(tiled_copy) gives"
        )
    count = bound["num_matrices"].integer() if "num_matrices" in bound else 1
    return matrix_copy(count, "transpose" in bound and bound["transpose"].truth(), store)


def in_elements(copy: Copy, dtype: DType) -> Copy:
    if copy.dtype is not None:
        return copy
    if copy.atom is None:
        instruction = copy.instruction
        if instruction.instruction:
            instruction = instruction._replace(lane_bytes=max(dtype.bits // 8, 1))
        return Copy(CopySides(_ONE, _ONE, _ONE), instruction, dtype)
    sides = CopySides(*(algebra.recast(side, 1, dtype.bits) for side in copy.atom))
    return replace(copy, atom=sides, dtype=dtype)


def _as_copy(argument: Argument) -> Copy:
    return argument.of(Copy, "type", "a copy operation")


def _copy_atom(use: Use) -> Copy:
    bound = bind(use, ["op", "copy_internal_type"], ["num_bits_per_copy"])
    copy, dtype = gather_each(partial(_as_copy, bound["op"]), bound["copy_internal_type"].dtype)
    if copy.atom is None and "num_bits_per_copy" in bound and (bits := bound["num_bits_per_copy"].integer()):
        copy = plain_copy(bits, copy.instruction)
    return in_elements(copy, dtype)


def _with_atom(
    given: Argument, layout: Strided, tile: tuple[Strided | int, ...], dims: tuple[str, ...] = ()
) -> TiledCopy:
    try:
        copy, lacks = given.value(), None
    except LimitError:
        raise
    except LayoutError as error:
        copy, lacks = None, error
    if isinstance(copy, Copy) and copy.dtype is not None:
        return TiledCopy(layout, tile, copy.atom, copy.dtype, copy.instruction, dims)
    if not isinstance(copy, Unknown | Copy | None):
        raise given.should_be("a copy atom")
    lacks = copy.missing("type") if isinstance(copy, Unknown) else lacks
    given.evaluator.note(
        f"The copy atom {quoted(given.node)} is not known, so only the reference side is drawn."
    )
    return TiledCopy(layout, tile, None, None, CopyAtom(quoted(given.node)), dims, lacks)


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
    by_tile = last and (keyword_of(last) in ("tiler_mn", "layout_tv") or isinstance(last.value(), Group))
    return _from_layout(use) if by_tile else _from_pair(use)


def _matching(operand: str, use: Use) -> TiledCopy:
    """make_tiled_copy_A and its kin: a copy whose reference side is an operand of something tiled."""
    name = "tiled_copy" if operand in "SD" else "tiled_mma"
    bound = bind(use, ["atom", name])
    if operand in "SD":
        copy = _tiled(bound[name], TiledCopy)
        return _with_atom(bound["atom"], partitions.side_layout(copy, operand), copy.tiler, copy.dims)
    tiled = _tiled(bound[name], TiledMma)
    if any(tiled.order(axis).size < tiled.cover(axis) for axis in MMA_AXES[operand]):
        raise LayoutError(
            "the MMA's Tile is smaller than its atoms, so a copy made from it reaches outside its tile"
        )
    term = tiled.spread(operand).term()
    return _with_atom(bound["atom"], term.strided, term.tile or (), term.dims)


def _tiled(argument: Argument, kind: type[T]) -> T:
    value = argument.value()
    whole = argument.holding(value.tiled) if isinstance(value, ThreadSlice) else argument
    return whole.of(kind, "type", kind.noun)


def _one_atom_of_c(use: Use) -> TiledCopy:
    """make_tiled_copy_C_atom: the least part of the accumulator that gives each thread one copy's values."""
    bound = bind(use, ["atom", "mma"])
    copy, mma = gather_each(partial(_as_copy, bound["atom"]), partial(_tiled, bound["mma"], TiledMma))
    term = mma.spread("C").term()
    threads, values = term.strided.mode_sizes
    if copy.dtype is None or copy.atom.source.mode_sizes[1] > values:
        raise bound["atom"].should_be(f"a copy atom of at most {values} values")
    first = algebra.composition(term.strided, Strided.compact((threads, copy.atom.source.mode_sizes[1])))
    return _with_atom(bound["atom"], *tensor_memory.gathering(first, term.tile), term.dims)


def _cotiled(use: Use) -> TiledCopy:
    bound = bind(use, ["atom", "atom_layout_tv", "data_layout"])
    layouts = gather_each(*(partial(as_strided, bound[name]) for name in ("atom_layout_tv", "data_layout")))
    return _with_atom(bound["atom"], *tensor_memory.cotiled(*layouts))


def _tmem_op(shape: str, is_load: bool, use: Use) -> Copy:
    """The Python DSL's Ld32x32bOp and its kin."""
    packing = "pack" if is_load else "unpack"
    bound = bind(use, [], ["repeat", packing])
    packs = packing in bound and bound[packing].choice(PACKINGS) != "NONE"
    return tensor_memory.tmem_copy(
        shape, bound["repeat"].integer() if "repeat" in bound else 1, is_load, packs
    )


def _tmem_copy(use: Use) -> TiledCopy:
    bound = bind(use, ["atom", "tmem_tensor"])
    copy, tensor = gather_each(partial(_as_copy, bound["atom"]), partial(as_tensor, bound["tmem_tensor"]))
    dtype = copy.dtype or tensor.pointer.dtype
    if dtype is None:
        raise LayoutError(
            "the type of this tensor's elements is not known; give the copy as Copy_Atom<op, type>"
        )
    return tensor_memory.tiled_copy(in_elements(copy, dtype), tensor)


def _unsigned(unit: int, use: Use) -> DType:
    bits = unit * use.take(1, template=True)[0].integer()
    return DType(f"u{bits}", bits)


def _typed_copy(name: str, use: Use) -> Copy:
    bits = use.take(1, template=True, most=2)[0].dtype().bits
    return plain_copy(bits, CopyAtom(name, _PLAIN_COPIES[name]))


def atom_named(word: str) -> Value | None:
    """The value of a name such as SM75_U32x4_LDSM_N."""
    if word.startswith("SM100_TMEM"):
        return if_known(partial(tensor_memory.copy_named, word))
    if found := _MATRIX_COPY.fullmatch(word):
        count = int(found[1]) * int(found[2]) // 32
        return matrix_copy(count, found[4] == "T", found[3] == "STSM") if count in (1, 2, 4) else None
    return Builtin(partial(_typed_copy, word), called=False) if word in _PLAIN_COPIES else None


MAKERS: dict[str, Value] = {
    "make_tmem_copy": Builtin(_tmem_copy),
    "make_cotiled_copy": Builtin(_cotiled),
    "make_tiled_copy_C_atom": Builtin(_one_atom_of_c),
    "TiledCopy": Builtin(_from_layout, called=False),
    "make_tiled_copy": Builtin(_tiled_copy),
    "make_tiled_copy_tv": Builtin(_from_pair),
    **{f"make_tiled_copy_{operand}": Builtin(partial(_matching, operand)) for operand in "ABCSD"},
}
OTHERS: dict[str, Value] = {
    "Copy_Traits": standard.template(standard.first_template_argument),
    **{f"Ld{shape}Op": Builtin(partial(_tmem_op, shape, True)) for shape in tensor_memory.SHAPES},
    **{f"St{shape}Op": Builtin(partial(_tmem_op, shape, False)) for shape in tensor_memory.SHAPES},
    "uint_bit_t": standard.template(partial(_unsigned, 1)),
    "uint_byte_t": standard.template(partial(_unsigned, 8)),
    "Copy_Atom": Builtin(_copy_atom, called=False),
    "make_copy_atom": Builtin(_copy_atom),
    "DefaultCopy": vectorizing(8),
    "AutoVectorizingCopy": vectorizing(128),
    "AutoVectorizingCopyWithAssumedAlignment": Builtin(_aligned, called=False),
    "CopyUniversalOp": Builtin(lambda use: vectorizing(128)),
    "CopyG2SOp": Builtin(_async_op),
    **dict.fromkeys(("LdMatrix8x8x16bOp", "LdMatrix8x16x8bOp"), Builtin(partial(_matrix_op, False))),
    "StMatrix8x8x16bOp": Builtin(partial(_matrix_op, True)),
    "uint128_t": DType("u128", 128),
}
