"""FlyDSL, which spells CuTe for AMD's GPUs: the names in which it differs."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from ...core.dtypes import DTYPES, DType
from ...core.errors import LayoutError
from ...core.layout import CopyAtom
from ...evaluation import standard
from ...evaluation.frames import integers
from ...evaluation.library import bind, group
from ...evaluation.objects import Builtin, Namespace, Use
from ...evaluation.values import Group, Struct, Value, gather_each, if_known
from ...hardware.arch import Arch
from . import copy_atoms, layouts, mma_atoms, partition_calls, partitions, tensor_calls
from .library import CuteLibrary
from .strided import Strided, wrapped
from .tensor_arguments import Unshaped, as_pointer, as_tensor
from .tensors import SHARED, Pointer, Tensor
from .terms import Term
from .tiled import Copy, Mma, ThreadSlice

SIGN = re.compile(r"\bflydsl\b|\bfx\.(?:make|rocdl)|!fly\.|\bTensor<\w++, (?:shared|global|register)")
DEFAULT_ARCH = "gfx942"
_COPY_NAME = re.compile(r"(?:Universal|Buffer)Copy(8|16|32|64|128)b")
_SUFFIXES = {"f32": "f32", "f16": "f16", "bf16": "bf16", "s8": "i8", "e4m3": "fp8_fp8", "e5m2": "bf8_bf8"}
_FNUZ = {"Float8E4M3FNUZ": DTYPES["e4m3"], "Float8E5M2FNUZ": DTYPES["e5m2"]}


def mfma(shape: tuple[int, ...], dtype: DType, arch: Arch | None) -> Mma:
    """The atom is the instruction's own map. FlyDSL gives an accumulator's values in runs of four."""
    if dtype.name not in _SUFFIXES:
        raise LayoutError(f"tilescope has no MFMA of {dtype}")
    lengths, sums = "x".join(map(str, shape)), "i32" if dtype.is_integer else "f32"
    name = f"v_mfma_{sums}_{lengths}_{_SUFFIXES[dtype.name]}"
    is_cdna4 = not arch and if_known(partial(mma_atoms.atlas_atom, name, DEFAULT_ARCH)) is None
    atom = mma_atoms.atlas_atom(name, arch.name if arch else "gfx950" if is_cdna4 else DEFAULT_ARCH)
    threads, values = atom.layouts["C"].modes
    runs = values if values.modes[1:] else Strided.of([values, Strided(1, 0)])
    return Mma(name, atom._replace(layouts=atom.layouts | {"C": Strided.of([threads, runs])}))


def _mfma(arch: Arch | None, use: Use) -> Mma:
    bound = bind(use, ["m", "n", "k", "elem_ty_ab"], ["elem_ty_acc"])
    shape, dtype = gather_each(partial(integers, [bound[axis] for axis in "mnk"]), bound["elem_ty_ab"].dtype)
    return mfma(tuple(shape), dtype, arch)


def plain_copy(bits: int) -> Copy:
    return copy_atoms.plain_copy(bits, CopyAtom(f"UniversalCopy{bits}b"))


def _renamed(builtin: Builtin, *names: str) -> Builtin:
    """A CuTe function whose parameters FlyDSL names differently."""

    def run(use: Use) -> Value:
        bound = bind(use, names[:1], names[1:])
        return builtin.run(replace(use, arguments=[bound[name] for name in names if name in bound]))

    return Builtin(run)


def _composed(use: Use) -> Term:
    """Its offset may be left out."""
    bound = bind(use, ["inner", "offset_or_outer"], ["outer"])
    inner, second = bound["inner"], bound["offset_or_outer"]
    if "outer" in bound:
        return layouts.composed(inner, second, bound["outer"])
    return layouts.composed(inner, inner.holding(0), second)


def _tile(use: Use) -> Value:
    """It takes its modes one by one, or as a list."""
    made = group(use)
    return made.items[0] if len(made.items) == 1 and isinstance(made.items[0], Group) else made


def _unwrapped(sliced: Value) -> Value:
    """A slice that keeps one mode is that mode itself, and not a tuple of one."""
    if isinstance(sliced, Tensor) and len(sliced.layout.modes) == 1:
        return replace(sliced, layout=sliced.layout.modes[0])
    if isinstance(sliced, Term) and len(sliced.strided.modes) == 1:
        return sliced.rearranged(sliced.strided.modes[0])
    return sliced


def _same_tensor(use: Use) -> Value:
    return use.take(1, most=4)[0].value()


def _iterator(use: Use) -> Pointer:
    value = if_known(use.take(1)[0].value)
    if isinstance(value, Tensor):
        return tensor_calls.pointer_of(value)
    return value.pointer if isinstance(value, Unshaped) else Pointer()


def _shared(use: Use) -> Pointer:
    dtype = bind(use, [], ["dtype"]).get("dtype")
    return Pointer(SHARED, dtype.dtype() if dtype else DTYPES["s8"])


def _fragment(operand: str, owner: ThreadSlice, use: Use) -> Tensor:
    """FlyDSL's partitions the whole tile itself, and any `stages` replace that tile's later modes."""
    bound = bind(use, [operand.lower()], ["stages"])
    share = partition_calls.partition(operand, owner, replace(use, arguments=[bound[operand.lower()]]))
    if "stages" in bound:
        tile = as_tensor(bound[operand.lower()]).layout.modes[:2]
        staged = partitions.identity_tensor((*(mode.size for mode in tile), bound["stages"].integer()))
        share = partition_calls.partition(
            operand, owner, replace(use, arguments=[bound["stages"].holding(staged)])
        )
        share = replace(share, layout=Strided.compact(wrapped(share.layout.shape)))
    return partition_calls.fragment(partition_calls.mma_of(owner), operand, replace(share, swizzled=None))


def _like(use: Use) -> Tensor | Unshaped:
    bound = bind(use, ["tensor"], ["dtype"])
    tensor = as_tensor(bound["tensor"])
    dtype = if_known(bound["dtype"].dtype) if "dtype" in bound else tensor.pointer.dtype
    return partitions.in_registers(tensor, partitions.fragment_layout(tensor.layout), Pointer(dtype=dtype))


_SWIZZLE = layouts.MAKERS["make_swizzle"]
_NAMES: dict[str, Value] = {
    **_FNUZ,
    **dict.fromkeys(("static", "make_int_tuple", "get_scalar"), Builtin(standard.first_argument)),
    **dict.fromkeys(("make_buffer_tensor", "Tensor"), Builtin(_same_tensor)),
    **dict.fromkeys(
        ("UniversalCopy", "BufferCopy"), Builtin(lambda use: plain_copy(use.take(1, most=2)[0].integer()))
    ),
    "SwizzleType": Struct("SwizzleType", {"get": _SWIZZLE}.get),
    "UniversalFMA": Builtin(lambda use: mma_atoms.SCALAR),
    "make_composed_layout": Builtin(_composed),
    "make_tile": Builtin(_tile),
    "make_view": _renamed(tensor_calls.MAKERS["make_tensor"], "iter", "layout"),
    "make_copy_atom": _renamed(copy_atoms.OTHERS["make_copy_atom"], "copy_op_type", "elem_type"),
    "make_tiled_copy": _renamed(copy_atoms.MAKERS["TiledCopy"], "copy_atom", "layout_thr_val", "tile_mn"),
    "make_tiled_mma": Builtin(partial(mma_atoms.tiled_mma, ("mma_atom", "atom_layout", "permutation"))),
    "make_fragment_like": Builtin(_like),
    "slice": Builtin(lambda use: _unwrapped(tensor_calls.VIEWS["slice_"].run(use))),
    "get_layout": layouts.SURGERY["layout"],
    "get_shape": layouts.OTHERS["shape"],
    "get_stride": layouts.OTHERS["stride"],
    "get_iter": Builtin(_iterator),
    "get_dyn_shared": Builtin(_shared),
    "add_offset": Builtin(lambda use: tensor_calls.moved(as_pointer(use.take(2)[0]), use.arguments[1], 1)),
}


class FlyLibrary(CuteLibrary):
    namespaces = CuteLibrary.namespaces | {"flydsl", "fx", "flyc", "rocdl"}
    usual_imports: Mapping[str, str] = {"fx": "flydsl.expr"}
    methods: Mapping[str, partition_calls.Method] = {
        **partition_calls.METHODS,
        **{f"make_fragment_{operand}": partial(_fragment, operand) for operand in "ABC"},
        "thr_slice": partition_calls.METHODS["get_slice"],
    }

    def name(self, word: str) -> Value | None:
        if found := _COPY_NAME.fullmatch(word):
            return standard.constant(plain_copy(int(found[1])))
        if word == "MFMA":
            return Builtin(partial(_mfma, self.arch))
        return _NAMES[word] if word in _NAMES else super().name(word)

    def operate(self, symbol: str, use: Use) -> Value | None:
        return _unwrapped(super().operate(symbol, use))

    def in_namespace(self, path: tuple[str, ...], word: str) -> Value | None:
        return (
            Namespace((*path, word))
            if word in ("expr", "cdna3", "cdna4")
            else super().in_namespace(path, word)
        )
