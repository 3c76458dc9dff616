"""Every name that CuTe provides, in C++ and in the Python DSL."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial

from ...core.errors import LayoutError
from ...evaluation import standard
from ...evaluation.library import ScriptLibrary, bind, group
from ...evaluation.objects import Builtin, Namespace, Use
from ...evaluation.values import NOTHING, Group, Struct, Tag, Unknown, Unsupported, Value, if_known
from ...hardware.arch import Arch
from ...syntax.cpp.macros import Macro
from . import (
    copy_atoms,
    epilogues,
    layouts,
    macros,
    mma_atoms,
    operations,
    partition_calls,
    shared_layouts,
    tensor_calls,
)
from .slicing import as_coord, joined
from .strided import any_leaves
from .tensor_arguments import Unshaped, as_tensor, is_tensor
from .tensors import Pointer
from .terms import Term
from .tiled import ThreadSlice, TiledCopy, TiledMma

_CONSTANT = re.compile(r"_(\d{1,18})")
_TYPE_NAME = re.compile(r"(?i)type$")
_TUPLE_TYPES = ("Shape", "Stride", "Step", "Coord", "Tile", "tuple")
_TUPLE_CALLS = ("make_shape", "make_stride", "make_step", "make_coord", "make_tile", "make_tuple")
_ENUMS = {
    **dict.fromkeys(("Major", "OperandMajorMode"), mma_atoms.MAJORS),
    **dict.fromkeys(("Pack", "Unpack"), copy_atoms.PACKINGS),
    "SmemLayoutAtomKind": shared_layouts.ATOM_KINDS,
    "OperandSource": mma_atoms.SOURCES,
    "CtaGroup": mma_atoms.CTA_GROUPS,
    "LayoutEnum": tuple(shared_layouts.LAYOUT_ENUM),
    "LoadCacheMode": copy_atoms.CACHE_MODES,
}
_ROW_MAJOR_TESTS = ("is_k_major_a", "is_k_major_b", "is_n_major_c")
_COL_MAJOR_TESTS = ("is_m_major_a", "is_n_major_b", "is_m_major_c")
# These give no layout, and change no shape that they are given. A statement that calls one is no macro.
_PROCEDURES = (
    "copy copy_if copy_aligned cooperative_copy gemm axpby clear fill cp_async_fence cp_async_wait thread0 "
    "cluster_sync warpgroup_arrive warpgroup_commit_batch warpgroup_wait warpgroup_fence_operand "
    "tma_partition make_tma_atom make_tma_copy evenly_divides launch_kernel_on_cluster cudaFuncSetAttribute "
    "elect_one_sync Tensor ThrCopy ThrMMA dim3"
)
_INNER_MODULES = frozenset(
    (
        "utils",
        "tensor_utils",
        "arch",
        "gemm",
        "collective",
        "detail",
        "layout",
        "mma",
        "copy",
        "hopper_helpers",
        "blackwell_helpers",
    )
)
_SHORT_MODULES = {"sm90": "hopper_helpers", "sm100": "blackwell_helpers"}


def _ceil_div(numerator: int, denominator: int) -> int:
    if numerator < 0 or denominator < 1:  # C++ and Python round these differently.
        raise ArithmeticError("ceil_div takes a size and a divisor of 1 or more")
    return -(-numerator // denominator)


def _each_ceil_div(use: Use) -> Value:
    """Of two numbers, or of two shapes mode by mode."""
    values = [if_known(argument.value) for argument in use.arguments]
    if not any(isinstance(value, Group) for value in values):
        return standard.of_integers(2, _ceil_div).run(use)
    if not all(isinstance(value, Group) and value.size == len(value.items) + 1 for value in values):
        raise Unsupported("it divides nested shapes")
    first, second = use.take(2)
    whole, tile = first.value().items, second.value().items
    pairs = zip(whole, (*tile, *[1] * len(whole)), strict=False)
    return Group(tuple(_ceil_div(first.holding(a).integer(), second.holding(b).integer()) for a, b in pairs))


def _not_a_value(use: Use) -> Value:
    raise Unsupported("tilescope does not evaluate it")


def _major_of_tensor(use: Use) -> Value:
    """LayoutEnum.from_tensor. Of a tensor that the text only names, it is asked for as name.major."""
    given = bind(use, ["tensor"])["tensor"]
    if isinstance(value := given.value(), Unknown | Unshaped):
        name = f"{value.name}.major"
        if isinstance(value, Unshaped):  # It is a view, whose major may differ from that of its namesake.
            name = f"{given.node}.major@{given.node.tokens.line(given.node.span)}"
        if name in use.evaluator.defines:
            return use.evaluator.given(name)
        raise Unknown(name, name).missing("choice", _ENUMS["LayoutEnum"])
    unit = [
        index
        for index, mode in enumerate(as_tensor(given).layout.modes)
        if any(
            step == 1 and length != 1
            for length, step in zip(*map(any_leaves, (mode.shape, mode.stride)), strict=True)
        )
    ]
    if unit not in ([0], [1]):
        raise Unsupported("neither of its first two modes is known to have the stride 1")
    return Tag("ROW_MAJOR" if unit == [1] else "COL_MAJOR")


def _enum(name: str) -> Struct:
    members: dict[str, Value] = {tag: Tag(tag) for tag in _ENUMS[name]}
    if name == "LayoutEnum":
        members["from_tensor"] = Builtin(_major_of_tensor)
    return Struct(name, members.get, "an enum")


_REPETITION = Builtin(standard.first_argument)
_MAKERS = layouts.MAKERS | shared_layouts.MAKERS | operations.MAKERS | mma_atoms.MAKERS | copy_atoms.MAKERS
_BY_MODULE = {
    module: own | shared_layouts.BY_MODULE.get(module, {}) | epilogues.BY_MODULE.get(module, {})
    for module, own in mma_atoms.BY_MODULE.items()
}
_NAMES: dict[str, Value] = {
    **dict.fromkeys(_PROCEDURES.split(), Builtin(_not_a_value)),
    **_MAKERS,
    **layouts.SURGERY,
    **layouts.OTHERS,
    **mma_atoms.OTHERS,
    **copy_atoms.OTHERS,
    **tensor_calls.MAKERS,
    **tensor_calls.VIEWS,
    **tensor_calls.LIKE,
    **tensor_calls.OTHERS,
    **partition_calls.FUNCTIONS,
    **dict.fromkeys(_TUPLE_TYPES, Builtin(group, called=False)),
    **dict.fromkeys(_TUPLE_CALLS, Builtin(group)),
    **dict.fromkeys(("Int", "C"), standard.template(standard.first_template_argument)),
    **dict.fromkeys(("_", "X", "Underscore"), NOTHING),
    **dict.fromkeys(
        ("sizeof_bits", "sizeof_bits_v"),
        standard.template(lambda use: use.take(1, template=True)[0].dtype().bits),
    ),
    **{name: _enum(name) for name in _ENUMS},
    "NumThreadsPerWarp": 32,
    "NumThreadsPerHalfWarp": 16,
    "NumThreadsPerWarpGroup": 128,
    "Repetition": _REPETITION,
    "ceil_div": Builtin(_each_ceil_div),
    "round_up": standard.of_integers(2, lambda value, unit: _ceil_div(value, unit) * unit),
}


class CuteLibrary(ScriptLibrary):
    namespaces = frozenset(
        ("cute", "cutlass", "std", "SM90", "GMMA", "UMMA", "nvgpu", "warp", "warpgroup", "tcgen05", "cpasync")
    )
    reads_kernels = True
    usual_imports: Mapping[str, str] = {
        "utils": "cutlass.utils",
        "sm90_utils": "cutlass.utils.hopper_helpers",
        "sm100_utils": "cutlass.utils.blackwell_helpers",
    }
    makers = frozenset(
        (*_MAKERS, "make_trivial_tiled_mma", *(f"make_smem_layout_{x}" for x in ("a", "b", "epi")))
    )
    carriers = frozenset(layouts.SURGERY) - {"tensor"}
    accessors = frozenset(
        (
            *("compose", "with_shape", "layout_b", "outer", "TiledLayout_TV", "layout_tv_tiled"),
            *("layout_src_tv_tiled", "layout_dst_tv_tiled"),
            *(f"get_layout{operand}_TV" for operand in "ABCSD"),
            *(f"tv_layout_{operand}_tiled" for operand in "ABC"),
        )
    )
    methods: Mapping[str, partition_calls.Method] = partition_calls.METHODS

    def __init__(self, arch: Arch | None = None) -> None:
        self.arch = arch

    def name(self, word: str) -> Value | None:
        if word in _NAMES:
            return _NAMES[word]
        if constant := _CONSTANT.fullmatch(word):
            return int(constant[1])
        return mma_atoms.atom_named(word) or copy_atoms.atom_named(word) or super().name(word)

    def in_namespace(self, path: tuple[str, ...], word: str) -> Value | None:
        for module in path:
            if word in _BY_MODULE.get(module, ()):
                return _BY_MODULE[module][word]
        if path[-1] == "utils" and word in epilogues.IN_UTILS:
            return epilogues.IN_UTILS[word]
        if path[-1] == "arch":  # It has names of its own, such as a `copy`, and they are no layouts.
            return 32 if word == "WARP_SIZE" else None
        is_module = word in _INNER_MODULES and (word not in ("layout", "copy", "gemm") or path[-1] != "cute")
        if is_module or word in self.namespaces or word in _SHORT_MODULES:
            return Namespace((*path, _SHORT_MODULES.get(word, word)))
        return self.name(word)

    def method(self, owner: Value, word: str) -> Value | None:
        if word in self.methods and isinstance(owner, TiledMma | TiledCopy | ThreadSlice):
            return Builtin(partial(self.methods[word], partition_calls.slice_of(owner)))
        if owner is NOTHING and word in self.methods:
            raise LayoutError(f"with these values {word} is called on None, so this code does not run")
        if isinstance(owner, Unknown):
            if word in self.methods:
                raise owner.missing("type")
            return tensor_calls.OF_ANY.get(word)
        if is_tensor(owner):
            return tensor_calls.member(owner, word)
        if isinstance(owner, Pointer):
            return tensor_calls.pointer_member(owner, word)
        if owner is _REPETITION and re.fullmatch(r"x\d{1,3}", word):
            return int(word[1:])
        if isinstance(owner, Tag) and owner.name in shared_layouts.LAYOUT_ENUM:
            if word.endswith("mma_major_mode"):
                return Tag(shared_layouts.LAYOUT_ENUM[owner.name])
            if word in (*_ROW_MAJOR_TESTS, *_COL_MAJOR_TESTS):
                return (word in _ROW_MAJOR_TESTS) == (owner.name == "ROW_MAJOR")
        return None

    def operate(self, symbol: str, use: Use) -> Value | None:
        whole, *others = use.arguments
        if symbol in ("+", "-"):
            is_pointer = isinstance(whole.evaluated, Pointer)
            return (
                tensor_calls.moved(whole.value(), others[0], -1 if symbol == "-" else 1)
                if is_pointer
                else None
            )
        if symbol not in ("()", "[]") or not others:
            return None
        is_python = use.evaluator.program.is_python
        words = [word for other in others for word in other.node.tokens.within(other.node.span)]
        if ("None" if is_python else "_") in words and symbol == ("[]" if is_python else "()"):
            is_sliced = isinstance(value := if_known(whole.value), Unknown | Term | None) or is_tensor(value)
            # A function that the text lacks may take `_` too, but is not named as a tensor is.
            is_sliced &= (
                is_python or not isinstance(value, Unknown) or value.dependent or _is_tensor_name(value)
            )
        else:
            is_sliced = is_tensor(whole.value()) or (symbol == "()" and isinstance(whole.value(), Term))
        if not is_sliced:
            return None
        try:
            coord = as_coord(others[0].holding(joined(others)) if others[1:] else others[0])
            return tensor_calls.slice_of(whole, coord)
        except LayoutError as error:
            if type(error) is LayoutError and not error.location:
                raise use.node.error(error.problem) from None
            raise

    def loosely(self, word: str) -> Value | None:
        return Tag(word) if self.rivals(word) else super().loosely(word)

    def is_type(self, owner: Unknown, word: str) -> bool:
        return word == "width" and bool(_TYPE_NAME.search(owner.name))

    def rivals(self, tag: str) -> tuple[str, ...]:
        return next((tags for tags in _ENUMS.values() if tag in tags), ())

    def macro(self, word: str) -> Macro | None:
        return macros.macro(word, self.arch)


def _is_tensor_name(value: Unknown) -> bool:
    return bool(re.fullmatch(r"[a-z][A-Z]\w*|[A-Z]", value.name))
