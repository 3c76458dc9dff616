"""The builtins that make a TiledMMA in source, and the atoms that it starts from."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from ...core.dtypes import DTYPES, DType
from ...core.errors import LayoutError, MissingSymbols
from ...core.wording import either
from ...evaluation.frames import Argument, integers
from ...evaluation.library import bind
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import Tag, Value, gather, gather_each, if_known
from . import algebra
from .strided import Strided
from .terms import Term, as_lengths, as_nested, as_strided, as_tiler, keyword_of
from .tiled import Mma, MmaAtom, TiledMma, TmemUse

MAJORS, SOURCES, CTA_GROUPS = ("K", "MN"), ("SMEM", "RMEM", "TMEM"), ("ONE", "TWO")
SCALAR = Mma("UniversalFMA", MmaAtom(algebra.UNIT, (1, 1, 1), dict.fromkeys("ABC", Strided((1, 1), (0, 0)))))

_MMA_NAME = re.compile(r"(?:SM\d+|MMA)_(?:SPARSE_)?\d+x\d+x\d+_\w+")
_TCGEN05_NAME = re.compile(r"SM100_MMA_(TF32|F16BF16|S8|F8F6F4|MXF8F6F4|MXF4)(_2x1SM)?_([ST])S(?:_SCALED)?")
_DEPTHS = {"TF32": 8, "F16BF16": 16, "S8": 32, "F8F6F4": 32, "MXF8F6F4": 32, "MXF4": 64}
_QUAD_PAIR = Strided((4, 2), (1, 16))  # The lanes of one of the four products of sm_70's m8n8k4.
_SELECTED_WIDTHS = (256, 192, 128, 96, 64, 32, 16, 8)
_EXTENDED_SHAPES = "CUTE_SM90_EXTENDED_MMA_SHAPES_ENABLED"


@lru_cache(64)
def atlas_atom(name: str, arch: str | None = None) -> MmaAtom:
    from ...hardware.instructions.lookup import find

    found = find(name, arch)
    if found.sparse or (found.vendor != "NVIDIA" and found.blocks > 1):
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


def tiled(mma: Mma, grid: Strided, permutation: tuple[algebra.Tiler, ...] = ()) -> TiledMma:
    atom = mma.atom or atlas_atom(mma.name)
    threads = algebra.tiled_product(atom.threads, algebra.padded(grid, 3))
    return TiledMma(atom, threads, (*permutation, *[None] * (3 - len(permutation))))


def _input(dtype: DType) -> DType:
    """Tensor cores take a float as tf32."""
    return DTYPES["tf32"] if dtype.name == "f32" else dtype


def warp_mma(shape: Sequence[int], a: DType, b: DType, sums: DType) -> Mma:
    lengths = "".join(f"{axis}{length}" for axis, length in zip("mnk", shape, strict=False))
    return Mma(f"mma.sync.aligned.{lengths}.row.col.{sums}.{a}.{b}.{sums}")


def warpgroup_mma(shape: Sequence[int], a: DType, b: DType, sums: DType, a_in_registers: bool) -> Mma:
    a, b = _input(a), _input(b)
    types = f"{sums}{a}{b}".upper()
    suffix = "" if a.bits == 16 else "_TN"
    return Mma(f"SM90_{'x'.join(map(str, shape))}_{types}_{'RS' if a_in_registers else 'SS'}{suffix}")


def tcgen05_mma(shape: Sequence[int], dtypes: Sequence[DType], use: TmemUse) -> Mma:
    """CuTe takes each CTA for one thread, which has a whole part of each operand."""
    m, n, k = shape
    if m not in (heights := (64 * use.ctas, 128 * use.ctas)) or n % 8 or not 8 <= n <= 256:
        raise LayoutError(
            f"this MMA has an M of {either(heights)} and an N from 8 to 256 in eights, not {m}x{n}"
        )
    layouts = {
        operand: Strided(
            (use.ctas, (rows // use.ctas, columns)), (rows // 2 if use.ctas == 2 else 0, (1, rows))
        )
        for operand, rows, columns in (("A", m, k), ("B", n, k), ("C", m, n))
    }
    types = tuple(zip("ABC", (dtype.name for dtype in dtypes), strict=True))
    atom = MmaAtom(Strided.compact(use.ctas), (m, n, k), layouts, types, tmem=use)
    return Mma(f"tcgen05.mma {m}x{n}x{k} {types} {use}", atom)


def _dtypes(arguments: Sequence[Argument]) -> list[DType]:
    return gather(argument.dtype for argument in arguments)


def _typed_mma(name: str, use: Use) -> Mma:
    """sm_120's atoms take their types, and the size of a scale's block, as template arguments."""
    given = (argument.of((DType, int), "type", "an element type") for argument in use.template)
    return Mma(f"{name}<{', '.join(map(str, given))}>")


def _named_tcgen05(found: re.Match[str], use: Use) -> Mma:
    first = 4 if found[1].startswith("MX") else 3  # The scales' type comes before M.
    given = use.take(first + 2, template=True, most=first + 10)
    dtypes, (m, n) = gather_each(partial(_dtypes, given[:3]), partial(integers, given[first : first + 2]))
    return tcgen05_mma((m, n, _DEPTHS[found[1]]), dtypes, TmemUse(2 if found[2] else 1, found[3] == "T"))


def _traits(use: Use) -> Value:
    """MMA_Atom<op>, or MMA_Traits<op, arguments...> for an op that takes none itself."""
    first, *others = use.template or use.take(1)
    word = str(first.node).rpartition("::")[2]
    if others and (found := _TCGEN05_NAME.fullmatch(word)):
        return _named_tcgen05(found, replace(use, template=others))
    return first.value()


def _selected(a_in_registers: bool, use: Use) -> Mma:
    """GMMA's ss_op_selector and rs_op_selector."""
    given = use.take(4, template=True, most=12)
    (a, b, sums), (m, n, k) = gather_each(partial(_dtypes, given[:3]), partial(as_lengths, given[3], 3))
    defines = use.evaluator.defines
    is_extended = _EXTENDED_SHAPES in defines and defines.raw(_EXTENDED_SHAPES) is not False
    if not is_extended and re.search(rf"#\s*define\s+{_EXTENDED_SHAPES}", use.evaluator.tokens.source.code):
        is_extended = True
    widths = (
        [w for w in range(256, 0, -8) if not (a.is_integer and w > 32 and w % 16)]
        if is_extended
        else _SELECTED_WIDTHS
    )
    depth = 256 // a.bits
    if m % 64 or n % 8 or k % depth:
        raise LayoutError(f"wgmma's tile of {a} is a multiple of 64x8x{depth}, unlike {m}x{n}x{k}")
    return warpgroup_mma((64, next(w for w in widths if n % w == 0), depth), a, b, sums, a_in_registers)


def _dsl_op(family: str, types: Sequence[str], use: Use) -> Mma:
    """An Mma...Op of the Python DSL. `types` are its first parameters."""
    rest = {
        "warp": ["shape_mnk"],
        "warpgroup": ["instruction_shape", "a_src", "a_major_mode", "b_major_mode"],
        "tcgen05": ["instruction_shape", "cta_group", "a_src", "a_major_mode", "b_major_mode"],
    }[family]
    bound = bind(use, [*types, *rest])
    given, shape = gather_each(
        partial(_dtypes, [bound[name] for name in types]), partial(as_lengths, bound[rest[0]], 3)
    )
    named = dict(zip(types, given, strict=True))
    a, b = (named.get(own) or named.get("ab_dtype") or DTYPES["tf32"] for own in ("a_dtype", "b_dtype"))
    sums = named.get("acc_dtype") or DTYPES["s32" if a.is_integer else "f32"]
    if family == "warp":
        return warp_mma(shape, a, b, sums)
    if family == "warpgroup":
        return warpgroup_mma(shape, a, b, sums, bound["a_src"].choice(SOURCES) == "RMEM")
    majors = bound["a_major_mode"], bound["b_major_mode"]
    return tcgen05_mma(shape, (a, b, sums), _tmem_use(bound["cta_group"], bound["a_src"], majors))


def _tmem_use(group: Argument, source: Argument | None, majors: Sequence[Argument]) -> TmemUse:
    """The majors are asked for only by the shared layouts that need them."""
    ctas = CTA_GROUPS.index(group.choice(CTA_GROUPS)) + 1
    return TmemUse(ctas, bool(source and source.choice(SOURCES) == "TMEM"), tuple(map(_major, majors)))


def _major(argument: Argument) -> str | LayoutError:
    try:
        return argument.choice(MAJORS)
    except MissingSymbols as missing:
        return missing


def _trivial_hopper(use: Use) -> TiledMma:
    names = [
        "a_dtype",
        "b_dtype",
        "a_leading_mode",
        "b_leading_mode",
        "acc_dtype",
        "atom_layout_mnk",
        "tiler_mn",
    ]
    bound = bind(use, names, ["a_source"])
    (a, b, sums), grid, tile = gather_each(
        partial(_dtypes, [bound[name] for name in names if "dtype" in name]),
        partial(_grid, bound["atom_layout_mnk"]),
        partial(as_lengths, bound["tiler_mn"], 2),
    )
    in_registers = "a_source" in bound and bound["a_source"].choice(SOURCES) == "RMEM"
    return tiled(warpgroup_mma((*tile, 256 // a.bits), a, b, sums, in_registers), grid)


def _trivial_blackwell(use: Use) -> TiledMma:
    """It takes one type for A and B, or in later releases one for each."""
    rest = ["a_leading_mode", "b_leading_mode", "acc_dtype", "cta_group", "mma_tiler_mn"]
    keywords = list(map(keyword_of, use.arguments))
    has_source = "a_source" in keywords or (len(keywords) == 7 and _is_source(use.arguments[6]))
    types = ["a_dtype", "b_dtype"] if len(keywords) - has_source >= 7 else ["ab_dtype"]
    bound = bind(use, [*types, *rest], ["a_source"])
    (a, b, sums), tile, tmem = gather_each(
        partial(_dtypes, [bound[types[0]], bound[types[-1]], bound["acc_dtype"]]),
        partial(as_lengths, bound["mma_tiler_mn"], 2),
        partial(_tmem_use, bound["cta_group"], bound.get("a_source"), [bound[name] for name in rest[:2]]),
    )
    return tiled(
        tcgen05_mma((*tile, 256 // max(a.bits, 8)), (_input(a), _input(b), sums), tmem), algebra.UNIT
    )


def _is_source(argument: Argument) -> bool:
    return not keyword_of(argument) and isinstance(if_known(argument.value), Tag)


def _grid(given: Argument | None) -> Strided:
    if given is None or isinstance(given.value(), Term):
        return as_strided(given) if given else algebra.UNIT
    return Strided.compact(as_nested(given))


def _permutation(argument: Argument | None) -> tuple[algebra.Tiler, ...]:
    given = as_tiler(argument) if argument else ()
    if isinstance(given, Strided) and len(given.modes) == 3:
        raise LayoutError("the permutation is a Tile<M, N, K>, not one layout of all three")
    return given if isinstance(given, tuple) else (given,)


def tiled_mma(names: Sequence[str], use: Use) -> TiledMma:
    """`names` are those of its three parameters."""
    bound = bind(use, names[:1], names[1:])
    mma = partial(bound[names[0]].of, Mma, "type", "an MMA atom such as SM80_16x8x16_F32F16F16F32_TN")
    return tiled(
        *gather_each(mma, partial(_grid, bound.get(names[1])), partial(_permutation, bound.get(names[2])))
    )


def atom_named(word: str) -> Value | None:
    """The value of a name such as SM80_16x8x16_F32F16F16F32_TN."""
    if found := _TCGEN05_NAME.fullmatch(word):
        return Builtin(partial(_named_tcgen05, found), called=False)
    if not _MMA_NAME.fullmatch(word):
        return None
    return Builtin(partial(_typed_mma, word), called=False) if word.startswith("SM120") else Mma(word)


def _ops(family: str, **types: str) -> dict[str, Value]:
    return {name: Builtin(partial(_dsl_op, family, words.split())) for name, words in types.items()}


_tiled_mma: Callable[[Use], TiledMma] = partial(
    tiled_mma, ("op_or_atom", "atom_layout_mnk", "permutation_mnk")
)
_SAME, _EACH = "ab_dtype acc_dtype", "a_dtype b_dtype acc_dtype"

# The Python DSL has the same names in several modules.
BY_MODULE: dict[str, dict[str, Value]] = {
    "warpgroup": _ops("warpgroup", MmaF16BF16Op=_SAME, MmaF8Op=_EACH, MmaI8Op=_EACH),
    "tcgen05": _ops(
        "tcgen05", MmaF16BF16Op=_SAME, MmaFP8Op=_SAME, MmaF8F6F4Op=_EACH, MmaI8Op="ab_dtype", MmaTF32Op=""
    ),
    "hopper_helpers": {"make_trivial_tiled_mma": Builtin(_trivial_hopper)},
    "blackwell_helpers": {"make_trivial_tiled_mma": Builtin(_trivial_blackwell)},
}
MAKERS: dict[str, Value] = {
    "TiledMMA": Builtin(_tiled_mma, called=False),
    "make_tiled_mma": Builtin(_tiled_mma),
}
OTHERS: dict[str, Value] = {
    **dict.fromkeys(("MMA_Atom", "MMA_Traits"), Builtin(_traits, called=False)),
    "make_mma_atom": Builtin(_traits),
    "UniversalFMA": Builtin(lambda use: SCALAR, called=False),
    "MmaUniversalOp": Builtin(lambda use: SCALAR),
    "ss_op_selector": Builtin(partial(_selected, False)),
    "rs_op_selector": Builtin(partial(_selected, True)),
    **_ops("warp", MmaF16BF16Op=_SAME, MmaFP8Op=_SAME, MmaTF32Op=""),
}
