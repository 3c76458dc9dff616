"""Floating-point arithmetic and conversions.

Compilers divide indices with floats, so known values are computed.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...core.memory import Longs
from ..cells import ONE, Value, signed, wrapped
from ..float_maths import NUMPY_TYPES, as_floats, float_bits
from ..integer_maths import limits
from ..scheduler import Step
from ..trace import Operation
from .decoding import Get, Instruction, joined, opcode, registers_of, size_of
from .forms import Function, half_of, packed, simple
from .waves import Condition

_FLOAT = "f16|f32|f64"
_OPERATIONS: dict[str, Operation] = {"add": "add", "mul": "mul", "fma": "fma"}
# The GPU's reciprocal may differ in its last bit, and each division that uses it corrects for that.
_EXACT: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "subrev": lambda a, b: b - a,
    "mul": np.multiply,
    "fma": lambda a, b, c: a.astype(np.float64) * b + c,
    "min": np.fmin,
    "max": np.fmax,
    "rcp": np.reciprocal,
    "rcp_iflag": np.reciprocal,
    "sqrt": np.sqrt,
    "trunc": np.trunc,
    "floor": np.floor,
    "ceil": np.ceil,
    "rndne": np.rint,
}
# The operations of one, two and three sources.
_BY_COUNT = (
    "rcp|rcp_iflag|rsq|sqrt|exp|log|sin|cos|tanh|fract|trunc|floor|ceil|rndne|frexp_mant",
    "add|sub|subrev|mul|min|max|minimum|maximum",
    "fma|mad|min3|max3|med3|minmax|maxmin|minimum3|maximum3|minimummaximum|maximumminimum|div_fixup|div_fmas",
)
_TYPES = {"fp8": "e4m3", "bf8": "e5m2", "i8": "s8", "i16": "s16", "i32": "s32"}


def _is_changed(one: Instruction) -> bool:
    """Whether the result is clamped or scaled on its way out."""
    return any([one.flag("clamp"), one.flag("mul"), one.flag("div")])


def _arithmetic(one: Instruction, name: str, dtype: str, *read_as: str) -> Function:
    """`read_as` has the sources' types, where they are not the result's."""
    machine, size, name = one.machine, size_of(dtype), "fma" if name == "mad" else name
    is_changed = _is_changed(one)
    operation = "other" if is_changed else _OPERATIONS.get(name, "other")
    is_exact = not is_changed and not read_as and (dtype == "f32" or (dtype == "f64" and name != "fma"))
    exact = _EXACT.get(name) if is_exact else None

    def function(*values: Value) -> Value:
        if exact and values[-1].results is None and (known := one.alu.known(*values)):
            with np.errstate(all="ignore"):
                return Value(size, float_bits(exact(*(as_floats(bits, dtype) for bits in known)), dtype))
        if name in ("min", "max") and not is_changed and np.array_equal(values[0].cells, values[1].cells):
            return values[0]  # This is how compilers make a number canonical.
        dtypes = read_as or (dtype,) * len(values)
        refs = tuple([value.refs(own) for value, own in zip(values, dtypes, strict=True)])
        return Value(size, results=machine.compute_refs(operation, dtype, size, refs))

    return function


def _count(name: str) -> int:
    return next(count for count, names in enumerate(_BY_COUNT, 1) if name in names.split("|"))


@opcode(rf"(?:s|v|v_s)_({'|'.join(_BY_COUNT)})(?:_num|_legacy|_dx9_zero)?_({_FLOAT})")
@opcode(r"[sv]_(fma|mad)[am]k_(f16|f32)")
def _plain(one: Instruction, name: str, dtype: str) -> Step:
    return simple(one, _arithmetic(one, name, dtype), size_of(dtype), *[dtype] * _count(name))


@opcode(rf"[sv]_(?:fmac|mac)(?:_legacy|_dx9_zero)?_({_FLOAT})")
def _accumulating(one: Instruction, dtype: str) -> Step:
    size, function, (a, b) = size_of(dtype), _arithmetic(one, "fma", dtype), one.sources(dtype, dtype)
    total, put = one.whole(0, max(size // 4, 1)), one.target(size)
    if size == 2:
        total = half_of(total, one.operand(0).endswith(".h") or any(one.choices("op_sel", 4)[2:]), 2)
    return lambda: put(function(a(), b(), total()))


@opcode(r"v_pk_(add|mul|fma|min|max|minimum|maximum|minimum3|maximum3)(?:_num)?_(f16|f32)")
def _packed(one: Instruction, name: str, dtype: str) -> Step:
    return packed(one, _arithmetic(one, name, dtype), dtype, _count(name))


@opcode(r"v_pk_fmac_f16")
def _packed_accumulating(one: Instruction) -> Step:
    function, put = _arithmetic(one, "fma", "f16"), one.target()
    sources = [one.whole(place, 1, "f16") for place in (1, 2, 0)]
    return lambda: put(joined([function(*(get().part(at, 2) for get in sources)) for at in (0, 2)]))


@opcode(r"v_(?:fma|mad)_mix(_f32|lo_f16|hi_f16)")
def _mixed(one: Instruction, result: str) -> Step:
    """op_sel_hi says which sources are f16, and op_sel which half of those."""
    dtypes = ["f16" if is_half else "f32" for is_half in one.choices("op_sel_hi", 3)]
    sources = []
    for place, (dtype, is_high) in enumerate(zip(dtypes, one.choices("op_sel", 3), strict=True), 1):
        get = one.whole(place, 1, dtype)
        sources.append(one.signed(half_of(get, bool(is_high), 2) if dtype == "f16" else get, dtype, place))
    function = _arithmetic(one, "fma", result[-3:], *dtypes)
    put = one.target() if result == "_f32" else one.part_target(0, 2 * (result == "hi_f16"), 2)
    return lambda: put(function(*[get() for get in sources]))


@opcode(r"v_dot([24])(c|acc|)_(f32|f16|bf16|[iu]32)_(f16|bf16|[iu]16|i?u8|i8|[bf][pf]8_[bf][pf]8)")
def _dot(one: Instruction, count: str, accumulates: str, result: str, inputs: str) -> Step:
    dtype, size = _TYPES.get(result, result), size_of(result)
    left, right = (_TYPES.get(word, word.replace("iu", "s")) for word in (inputs.split("_") * 2)[:2])
    width, function = 4 // int(count), _arithmetic(one, "fma", dtype, left, right, dtype)
    if accumulates:
        (get_a, get_b), get_c = one.sources("u32", "u32"), one.whole(0, 1)
    else:
        get_a, get_b, get_c = one.sources("u32", "u32", result)
    put = one.target(size)
    if inputs == "iu8":
        one.modifier("neg_lo")  # It says which are signed.

    def step() -> None:
        a, b, total = get_a(), get_b(), get_c()
        for at in range(0, 4, width):
            total = function(a.part(at, width), b.part(at, width), total)
        put(total)

    return step


@opcode(r"v_dot8c?_[iu]32_i?[iu]4|v_cvt_(?:pk_u8_f32|off_f32_i4|pk_?norm_\w+|pk_[iu]16_[iu]32|norm_\w+)")
@opcode(r"v_(?:sat_pk_u8_i16|ashr_pk_[iu]8_i32|lerp_u8|msad_u8|sad_hi_u8|prng_b32|frexp_exp_\w+|cube\w+)")
def _opaque(one: Instruction) -> Step:
    """The result is some function of the registers that it names, and keeps no element's identity."""
    places = range(0 if "dot8c" in one.name else 1, len(one.operands))
    sources = [one.whole(place, 2 if one.name.endswith("f64") else 1) for place in places]
    one.ignore_all()
    put = one.whole_target(0, 1)
    return lambda: put(
        one.machine.compute("bits", "u32", 4, one.alu.constant(2), *[get() for get in sources])
    )


@opcode(rf"v_(ldexp|trig_preop)_({_FLOAT})")
def _by_exponent(one: Instruction, name: str, dtype: str) -> Step:
    size, exponent = size_of(dtype), "u16" if dtype == "f16" else "u32"
    other, is_exact = _arithmetic(one, name, dtype, dtype, exponent), name == "ldexp" and not _is_changed(one)

    def function(value: Value, by: Value) -> Value:
        if not is_exact or not (known := one.alu.known(value, by)):
            return other(value, by)
        with np.errstate(all="ignore"):
            scaled = np.ldexp(as_floats(known[0], dtype), signed(known[1], by.size).astype(np.int32))
        return Value(size, float_bits(scaled, dtype))

    return simple(one, function, size, dtype, exponent)


@opcode(r"v_div_scale_(f32|f64)")
def _division_scale(one: Instruction, dtype: str) -> Step:
    sources, function = one.sources(dtype, dtype, dtype, first=2), _arithmetic(one, "div_scale", dtype)
    put, put_mask, everyone = one.target(size_of(dtype)), one.condition_target(1), one.machine.thread >= 0

    def step() -> None:
        put(function(*[get() for get in sources]))
        if put_mask:
            put_mask(Condition(~everyone, everyone))

    return step


def _known_conversion(bits: Longs, to: str, source: str, rounding: Callable[[Any], Any]) -> Longs:
    size = size_of(to)
    with np.errstate(all="ignore"):
        if source in NUMPY_TYPES:
            numbers = as_floats(bits, source).astype(np.float64)
        else:
            numbers = signed(bits, size_of(source)) if source[0] == "s" else bits
        if to in NUMPY_TYPES:
            return float_bits(numbers, to)
        low, high = limits(size, to[0] == "s")
        return wrapped(np.clip(rounding(np.nan_to_num(numbers)), low, high).astype(np.int64), size)


def _conversion(
    one: Instruction, to: str, source: str, rounding: Callable[[Any], Any] | None = np.trunc
) -> Function:
    """`rounding` is to an integer. Without it, numpy might round otherwise than the GPU."""
    to, source = _TYPES.get(to, to), _TYPES.get(source, source)
    size, is_changed = size_of(to), _is_changed(one)
    is_plain = all(dtype in NUMPY_TYPES or dtype[0] in "su" for dtype in (to, source))

    def function(value: Value) -> Value:
        if rounding and is_plain and not is_changed and (known := one.alu.known(value)):
            return Value(size, _known_conversion(known[0], to, source, rounding))
        return one.machine.compute("other" if is_changed else "convert", to, size, value, read_as=source)

    return function


@opcode(rf"[sv]_cvt_(floor_|flr_|nearest_|rpi_|)({_FLOAT}|[iu]16|[iu]32)_({_FLOAT}|bf16)")
@opcode(rf"[sv]_cvt_()({_FLOAT})_([iu]16|[iu]32)")
def _convert(one: Instruction, rounding: str, to: str, source: str) -> Step:
    nearest = lambda numbers: np.floor(numbers + 0.5)  # noqa: E731
    rounded = np.trunc if not rounding else np.floor if rounding[0] == "f" else nearest
    return simple(one, _conversion(one, to, source, rounded), size_of(to), source)


@opcode(r"s_cvt_hi_f32_(f16)()")
@opcode(r"v_cvt_f32_(?:ubyte|(fp8|bf8))([0-3]?)")
def _convert_part(one: Instruction, source: str, byte: str) -> Step:
    function, size = _conversion(one, "f32", source or "u8"), 2 if source == "f16" else 1
    start = 2 if source == "f16" else int(byte or 0) + one.setting("byte_sel") % 4
    return simple(one, lambda value: function(value.part(start, size)), 4, "u32")


@opcode(r"[sv]_cvt_pk_?(?:rtz_)?(f16|bf16|[iu]16)_f32")
def _convert_two(one: Instruction, to: str) -> Step:
    function = _conversion(one, to, "f32", None if "rtz" in one.name else np.trunc)
    return simple(one, lambda a, b: joined([function(a), function(b)]), 4, "f32", "f32")


def _scaled(one: Instruction, function: Function, to: str, scale: Get | None) -> Function:
    """gfx950's conversions also take a scale. With 1.0, an element stays what it is."""
    if scale is None:
        return function
    machine, dtype = one.machine, _TYPES.get(to, to)

    def scaled(value: Value) -> Value:
        result, by = function(value), scale().refs("f32")
        if (by[machine.active] == ONE).all():
            return result
        return Value(
            result.size, results=machine.compute_refs("other", dtype, result.size, (result.refs(dtype), by))
        )

    return scaled


@opcode(r"v_cvt_(scalef32_|)pk_(fp8|bf8)_(f32|f16|bf16)")
def _to_two_bytes(one: Instruction, scaling: str, to: str, source: str) -> Step:
    """They go to one half of the register, and the other half stays."""
    if source == "f32":
        low, high = one.sources("f32", "f32")
    else:
        low, high = (half_of(one.whole(1, 1), is_high, 2) for is_high in (False, True))
    count = 1 + (source == "f32") + bool(scaling)
    function = _scaled(one, _conversion(one, to, source), to, one.whole(count, 1) if scaling else None)
    is_high = one.operand(0).endswith(".h") or any(one.choices("op_sel", 4)[count:])
    put = one.part_target(0, 2 * is_high, 2)
    return lambda: put(joined([function(low()), function(high())]))


@opcode(r"v_cvt_(scalef32_|)pk_(f32|f16|bf16)_(fp8|bf8)")
def _from_two_bytes(one: Instruction, scaling: str, to: str, source: str) -> Step:
    (get,), put = one.sources("u16"), one.word_targets(0, size_of(to) // 2)
    function = _scaled(one, _conversion(one, to, source), to, one.whole(2, 1) if scaling else None)

    def step() -> None:
        pair = [function(get().part(at, 1)) for at in (0, 1)]
        put(pair if to == "f32" else [joined(pair)])

    return step


@opcode(r"v_cvt_scalef32_(f32|f16)_(fp8|bf8)")
def _from_one_byte(one: Instruction, to: str, source: str) -> Step:
    function, get = _scaled(one, _conversion(one, to, source), to, one.whole(2, 1)), one.whole(1, 1)
    low, high, half = map(bool, one.choices("op_sel", 3))
    put = one.part_target(0, 2 * half if to == "f16" else 0, size_of(to))
    return lambda: put(function(get().part(low + 2 * high, 1)))


@opcode(r"v_cvt_sr_(fp8|bf8|f16|bf16)_f32")
def _stochastic(one: Instruction, to: str) -> Step:
    function, (get, _) = _conversion(one, to, "f32", None), one.sources("f32", "u32")
    low, high = map(bool, one.choices("op_sel", 4)[2:])
    byte = low + 2 * high + one.setting("byte_sel") % 4
    put = one.part_target(0, 2 * (low or high), 2) if "16" in to else one.part_target(0, byte % 4, 1)
    return lambda: put(function(get()))


@opcode(r"v_cvt_scalef32_(?:sr_)?(?:pk|pk32|2xpk16)_\w*(?:fp4|[bf][pf]6)\w*")
def _of_narrow_numbers(one: Instruction) -> Step:
    """Parts of bytes have no tags of their own."""
    count = len(one.registers(0))
    sources = [
        one.words(place, len(registers_of(text)) or 1) for place, text in enumerate(one.operands) if place
    ]
    put, compute = one.word_targets(0, count), partial(one.machine.compute, "bits", "u32", 4)
    one.ignore_all()
    return lambda: put([compute(*(word for get in sources for word in get()))] * count)
