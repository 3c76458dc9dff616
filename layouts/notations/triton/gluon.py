"""Gluon's layout constructors, as the attributes that they stand for."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

from ...core.dtypes import DType
from ...evaluation.frames import Argument
from ...evaluation.library import ScriptLibrary, bind, unpacked
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import Object, Value, gather
from .attributes import SCALES, TENSOR, Attribute, Row, TensorType

# The calls that give a tensor or a buffer the layout as it is, or only look at it.
HARMLESS = re.compile(
    r"arange|zeros(?:_like)?|full(?:_like)?|convert_layout|set_auto_layout|(?:\w+_)?(?:load|store)"
    r"|allocate_(?:shared|tensor)_memory|get_tmem_reg_layout|(?:make_)?tensor_descriptor|TensorDescriptor|from_tensor|\w*print|static_assert"
)
_FLAGS = ("transposed", "isTransposed", "isTranspose", "fp4Padded", "twoCTAs", "unpacked")
_CGA, _PADS = "cga_layout:CGALayout", "interval_padding_pairs:pads"
_CTAS = f"{_CGA} ctas_per_cga:CTAsPerCGA cta_split_num:CTASplitNum cta_order:CTAOrder"
# Each constructor's kind, and its required and optional parameters. A parameter sets the key after its colon,
# or else the key that is its name in camelCase, without any `_bases`.
CONSTRUCTORS = {
    "BlockedLayout": ("blocked", "size_per_thread threads_per_warp warps_per_cta:warpsPerCTA order", _CTAS),
    "SliceLayout": ("slice", "dim parent", ""),
    "DotOperandLayout": ("dot_op", "operand_index:opIdx parent k_width", ""),
    "DistributedLinearLayout": ("linear", "reg_bases:register lane_bases warp_bases block_bases shape", ""),
    "NVMMADistributedLayout": ("nvidia_mma", "version warps_per_cta:warpsPerCTA instr_shape", _CTAS),
    "AMDMFMALayout": (
        "amd_mfma",
        "version instr_shape transposed:isTransposed warps_per_cta:warpsPerCTA",
        f"element_bitwidth:elementBitWidth tiles_per_warp {_CTAS} elem_type:elementBitWidth",
    ),
    "AMDWMMALayout": (
        "amd_wmma",
        "version transposed:isTranspose",
        f"warp_bases reg_bases:register instr_shape {_CGA} rank warps_per_cta:warpsPerCTA tiles_per_warp",
    ),
    "SwizzledSharedLayout": ("swizzled_shared", "vec per_phase max_phase order", _CTAS),
    "NVMMASharedLayout": (
        "nvmma_shared",
        "swizzle_byte_width:swizzlingByteWidth element_bitwidth:elementBitWidth",
        f"rank transposed fp4_padded {_CTAS}",
    ),
    "SharedLinearLayout": ("shared_linear", "offset_bases", "block_bases alignment"),
    "PaddedSharedLayout": ("padded_shared", f"{_PADS} offset_bases", "cga_layout:block shape block_bases"),
    "TensorMemoryLayout": (
        "tensor_memory_encoding",
        "block",
        f"col_stride {_CGA} two_ctas:twoCTAs fp4_padded cta_split_num:CTASplitNum unpacked",
    ),
    "TensorMemoryScalesLayout": (SCALES, "", f"{_CGA} block_rep_order cta_split_num:CTASplitNum"),
}
_IDENTITY_PADDED = ("padded_shared", f"{_PADS} shape order", _CGA)
_DEFAULT_NVMMA = ("nvmma_shared", "block_shape:shape dtype:elementBitWidth", f"transposed fp4_padded {_CGA}")


def keys_of(parameters: str) -> dict[str, str]:
    """The key that each parameter sets."""
    return {
        name: key or re.sub(r"_(.)", lambda letter: letter[1].upper(), name.removesuffix("_bases"))
        for name, _, key in (parameter.partition(":") for parameter in parameters.split())
    }


@dataclass(frozen=True, eq=False)
class Gluon(Object):
    type: TensorType
    noun = "a Gluon layout"


def _leaf(value: Value) -> Any:
    if isinstance(value, Gluon):
        return value.type.attribute
    if isinstance(value, DType):
        return value.bits
    return value if isinstance(value, bool) else int(value) if isinstance(value, int) else None


def _plain(key: str, argument: Argument) -> Any:
    if key == "parent":
        argument.of(Gluon, "encoding", "a layout")
    elif key in _FLAGS:
        return argument.truth()
    elif key == "blockRepOrder":
        return argument.of(str, "choice", "mnThenK or kThenMn", "mnThenK", "kThenMn").strip("\"'")
    return unpacked(argument, "a number, a list or a layout", _leaf)


def _default_swizzle(fields: dict[str, Any], shape: Row) -> int:
    """The widest swizzle that the tile's contiguous lines hold."""
    length = shape[0 if fields.get("transposed") else -1]
    span = length * fields["elementBitWidth"] // 8 * (2 if fields.get("fp4Padded") else 1)
    fits = (width for width in (128, 64, 32) if span >= width and span % width == 0)
    return next(fits, 0) if prod(shape) >= 8 * length else 0


def _construct(signature: tuple[str, str, str], use: Use) -> Gluon:
    kind, *parameters = signature
    required, optional = map(keys_of, parameters)
    keys, bound = required | optional, bind(use, list(required), list(optional))
    values = gather(partial(_plain, keys[name], argument) for name, argument in bound.items())
    fields = {keys[name]: value for name, value in zip(bound, values, strict=True)}
    places = {
        keys[name]: where
        for name, given in bound.items()
        if (where := given.node.tokens.locate(given.node.span))
    }
    location, shape, pads = use.node.tokens.locate(use.node.span), None, fields.pop("pads", ())
    if "shape" in fields:
        stated = Attribute("padded_shared", {"shape": fields["shape"]}, ((1, 1),), location, places)
        shape = stated.row("shape")
        if kind != "padded_shared":
            del fields["shape"]
    if not isinstance(pads, tuple) or not all(_is_pair(pair) for pair in pads):
        raise bound["interval_padding_pairs"].should_be("a list of [interval, padding] pairs")
    if kind == "nvidia_mma":
        if not _is_pair(fields["version"]):
            raise bound["version"].should_be("[major, minor]")
        fields["versionMajor"], fields["versionMinor"] = fields.pop("version")
    elif kind == "amd_wmma":
        fields.pop("rank", None)
        warps = fields.get("warp")
        if warps and isinstance(warps, tuple) and isinstance(warps[0], int):  # Up to 3.6: warps_per_cta.
            fields["warpsPerCTA"] = fields.pop("warp")
        elif "warpsPerCTA" not in fields:
            fields["ctaLayout"] = {key: fields.pop(key) for key in ("register", "warp") if key in fields}
    elif kind in TENSOR:
        _as_tensor_memory_keys(fields, bound)
    elif kind == "nvmma_shared":
        fields.setdefault("transposed", False)
        if shape:
            if not isinstance(fields["elementBitWidth"], int):
                raise bound["dtype"].should_be("an element type")
            fields |= {"swizzlingByteWidth": _default_swizzle(fields, shape), "rank": len(shape)}
    return Gluon(TensorType(Attribute(kind, fields, pads, location, places), shape))


def _as_tensor_memory_keys(fields: dict[str, Any], bound: dict[str, Argument]) -> None:
    if "block" in fields:
        if not _is_pair(fields["block"]):
            raise bound["block"].should_be("(rows, columns)")
        fields["blockM"], fields["blockN"] = fields.pop("block")
    if isinstance(fields.get("colStride"), bool):
        fields["unpacked"] = fields.pop("colStride")
    if _is_pair(fields.get("CGALayout")):  # Up to 3.6, cta_split_num stands here.
        fields["CTASplitNum"] = fields.pop("CGALayout")
    if _is_pair(fields.get("CTASplitNum")):
        fields["CTASplitM"], fields["CTASplitN"] = fields.pop("CTASplitNum")


def _is_pair(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and all(type(item) is int for item in value)


@dataclass(frozen=True)
class _Class(Builtin):
    """A constructor that has a static method too."""

    method: tuple[str, Callable[[Use], Value]] | None = None

    def member(self, word: str) -> Value | None:
        return Builtin(self.method[1]) if self.method and word == self.method[0] else None


_NAMESPACES = "gl ttgl gluon language triton experimental tl amd nvidia hopper blackwell rubin"
_METHODS = {
    "PaddedSharedLayout": ("with_identity_for", partial(_construct, _IDENTITY_PADDED)),
    "NVMMASharedLayout": ("get_default_for", partial(_construct, _DEFAULT_NVMMA)),
}
_NAMES = {
    name: _Class(partial(_construct, signature), method=_METHODS.get(name))
    for name, signature in CONSTRUCTORS.items()
}


class GluonLibrary(ScriptLibrary):
    namespaces = frozenset(_NAMESPACES.split())
    makers = frozenset((*_NAMES, *(name for name, _ in _METHODS.values())))

    def name(self, word: str) -> Value | None:
        return _NAMES.get(word) or super().name(word)
