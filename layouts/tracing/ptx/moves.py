"""Moves, permutes, conversions, comparisons and selections."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.dtypes import dtype_named
from ...core.memory import Longs
from ...syntax.ptx import TYPE_BYTES
from .. import bytewise
from .. import integer_maths as maths
from ..cells import Value, places, predicate, sign_cells, signed, wrapped
from ..float_maths import NUMPY_TYPES, as_floats, float_bits
from ..machine import Unread
from ..scheduler import Step
from ..spaces import LOCAL_WINDOW, SHARED_WINDOW
from ..trace import Operation
from .decoding import Get, Instruction, negated, opcode
from .integers import computed

_WINDOWS = {"shared": SHARED_WINDOW, "shared::cta": SHARED_WINDOW, "shared::cluster": SHARED_WINDOW}
_WINDOWS |= {"local": LOCAL_WINDOW}
# The selectors of prmt's named modes, for each value of the low two bits.
_PERMUTES = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}
_ROUNDINGS: dict[str, Callable[[Any], Any]] = {
    "rni": np.rint,
    "rzi": np.trunc,
    "rmi": np.floor,
    "rpi": np.ceil,
}
_UNSIGNED = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}


@opcode("mov")
def _move(one: Instruction) -> Step:
    one.only("v2", "v4")
    count = len(one.items(0))
    if one.one_of("v2", "v4"):
        get, put = one.vector(1), one.vector_target(one.size)
    else:
        get, put = one.source(1), one.vector_target(one.size // count) if count > 1 else one.target()
    return lambda: put(get())


@opcode("cvta")
def _convert_address(one: Instruction) -> Step:
    window = _WINDOWS.get(one.one_of(*_WINDOWS), 0) * (-1 if "to" in one.words else 1)
    return computed(one, one.sources(1), lambda address: address + window)


@opcode("isspacep")
def _is_in_space(one: Instruction) -> Step:
    window = _WINDOWS.get(one.one_of(*_WINDOWS))
    get = one.source(1, "u64")
    put = one.target()
    machine = one.machine
    if not window and "global" not in one.words:
        raise Unread(f"{one.opcode} is not known")

    def step() -> None:
        address = machine.known(get(), "address")
        put(predicate(address >> 32 == window >> 32 if window else address < LOCAL_WINDOW))

    return step


@opcode("prmt")
def _permute(one: Instruction) -> Step:
    one.only(*_PERMUTES)
    (a, b, c), put, machine, mode = one.sources(3, "u32"), one.target(), one.machine, one.one_of(*_PERMUTES)

    def step() -> None:
        selector = c().known_in(machine.active)
        if selector is None:
            return put(machine.compute("bits", "u32", 4, a(), b(), c()))
        nibbles = (np.array(_PERMUTES[mode])[selector & 3] if mode else selector)[:, None] >> 4 * places(4)
        cells = np.take_along_axis(Value.joined([a(), b()]).cells, nibbles & 7, axis=1)
        return put(Value.of(np.where(nibbles & 8, sign_cells(cells), cells)))

    return step


@opcode("selp")
def _select(one: Instruction) -> Step:
    a, b, condition, put = one.source(1), one.source(2), one.source(3, "pred"), one.target()
    dtype = f"u{one.type[1:]}" if one.type[0] == "b" else one.type
    return lambda: put(bytewise.selected(one.machine, condition(), a(), b(), dtype))


def _comparison(one: Instruction, word: str, dtype: str, a: Get, b: Get) -> Get:
    machine, size, is_float = one.machine, TYPE_BYTES[dtype], "f" in dtype
    compare = maths.COMPARISONS.get(_UNSIGNED.get(word, word[:2]))
    if compare is None and word not in ("num", "nan"):
        raise Unread(f"the comparison of {one.opcode} is not known")

    def get() -> Value:
        left, right = a(), b()
        x, y = left.known_in(machine.active), right.known_in(machine.active)
        if x is None or y is None or (is_float and dtype not in NUMPY_TYPES):
            return machine.compute("other", "u8", 1, left, right, read_as=dtype)
        if compare and not is_float:
            return predicate(compare(*(maths.number(side, size, dtype[0] == "s") for side in (x, y))))
        p, q = as_floats(x, dtype), as_floats(y, dtype)
        unordered = np.isnan(p) | np.isnan(q)
        ordered = compare(p, q) if compare else word == "num"
        return predicate(np.where(unordered, word == "nan" or word.endswith("u"), ordered))

    return get


def _combined(one: Instruction) -> Callable[[Value], Value]:
    """With the predicate that a comparison's last operand may give."""
    name = one.one_of("and", "or", "xor")
    if not name:
        return lambda value: value
    other = one.source(3, "pred")
    return lambda value: bytewise.logic(one.machine, name, value, other())


@opcode("setp")
def _set_predicate(one: Instruction) -> Step:
    holds = _comparison(one, one.words[0] if one.words else "", one.type, one.source(1), one.source(2))
    (put, put_opposite), combined, has_both = one.targets(), _combined(one), "|" in one.operand(0)

    def step() -> None:
        value = holds()
        first, second = combined(value), combined(negated(value)) if has_both else value
        put(first)
        put_opposite(second)

    return step


@opcode("set", "slct")
def _set(one: Instruction) -> Step:
    dtype, put = one.types[0] if one.types else one.type, one.target()
    if one.name == "slct":
        holds = _comparison(one, "ge", one.type, one.source(3), one.reader("0"))
        yes, no, combined = one.source(1, dtype), one.source(2, dtype), _combined(one)
    else:
        holds = _comparison(one, one.words[0], one.type, one.source(1), one.source(2))
        combined = _combined(one)
        true = {"f32": "0f3F800000", "f16": "0x3C00", "bf16": "0x3F80"}.get(dtype, "-1")
        yes, no = one.reader(true, dtype), one.reader("0", dtype)
    return lambda: put(bytewise.selected(one.machine, combined(holds()), yes(), no(), dtype))


@opcode("testp")
def _test(one: Instruction) -> Step:
    get, put = one.source(1), one.target()
    return lambda: put(one.machine.compute("other", "u8", 1, get(), read_as=one.type))


def _element(word: str) -> tuple[str, int, int] | None:
    """Of a type that cvt names: its element type, the element's bytes, and how many it packs."""
    single, _, count = word.partition("x")
    dtype = dtype_named(single) if word[:1] in "usfbte" and count in ("", "2", "4") else None
    return (dtype.name, dtype.size_bytes if dtype.bits > 4 else 0, int(count or 1)) if dtype else None


@opcode("cvt")
def _convert(one: Instruction) -> Step:
    types = [element for word in one.words if (element := _element(word))]
    if len(types) < 2:
        raise Unread(f"{one.opcode} is not known")
    (to, to_size, to_count), (source, size, count) = types[:2]
    machine, put = one.machine, one.target(with_sign=to[0] == "s")
    if "pack" in one.words or not size or not to_size or to_count > 2:
        # Parts of bytes have no tags of their own.
        whole = one.size_of(one.operand(0)) or 4
        values = [
            one.reader(item, "u32") for place in range(1, len(one.operands)) for item in one.items(place)
        ]
        return lambda: put(machine.compute("bits", "u32", min(whole, 8), *(value() for value in values)))
    if to_count == 1:
        return _convert_one(one, to, source, put)
    operation: Operation = "other" if one.one_of("relu", "sat") else "convert"
    pair = one.source(1, f"u{16 * size}") if count == 2 else None
    halves = [] if pair else [one.source(2, source), one.source(1, source)]  # The first goes on top.

    def step() -> None:
        parts = [pair().part(first, size) for first in (0, size)] if pair else [half() for half in halves]
        put(Value.joined([machine.compute(operation, to, to_size, part, read_as=source) for part in parts]))

    return step


def _convert_one(one: Instruction, to: str, source: str, put: Callable[[Value], None]) -> Step:
    if to not in TYPE_BYTES or source not in TYPE_BYTES:
        raise Unread(f"{one.opcode} is not known")
    machine, get, size = one.machine, one.source(1, source), TYPE_BYTES[to]
    if "f" not in to + source and "sat" not in one.words:
        return lambda: put(get().resized(size, source[0] == "s"))
    rounds_only = to == source and one.one_of(*_ROUNDINGS)
    operation: Operation = (
        "other" if rounds_only or one.one_of("relu") or ("sat" in one.words and "f" in to) else "convert"
    )

    def step() -> None:
        value = get()
        bits = value.known_in(machine.active)
        bits = None if bits is None else _converted(one, bits, to, source)
        put(
            machine.compute(operation, to, size, value, read_as=source) if bits is None else Value(size, bits)
        )

    return step


def _converted(one: Instruction, bits: Longs, to: str, source: str) -> Longs | None:
    """None where numpy might round otherwise than the GPU."""
    size = TYPE_BYTES[to]
    if any("f" in dtype and dtype not in NUMPY_TYPES for dtype in (to, source)):
        return None
    with np.errstate(all="ignore"):
        if "f" in source:
            numbers = as_floats(bits, source).astype(np.float64)
            numbers = _ROUNDINGS.get(one.one_of(*_ROUNDINGS), np.positive)(numbers)
        else:
            numbers = signed(bits, TYPE_BYTES[source]) if source[0] == "s" else bits.view(np.uint64)
        if "f" in to:
            is_exact = (numbers.astype(NUMPY_TYPES[to]) == numbers)[one.machine.active].all()
            as_numpy = is_exact or not one.one_of("rz", "rm", "rp", "rs")
            return (
                float_bits(numbers, to) if as_numpy and not one.one_of("sat", "relu", "satfinite") else None
            )
        low, high = maths.limits(size, to[0] == "s")
        whole = [min(max(int(number), low), high) for number in np.nan_to_num(numbers).tolist()]
        return wrapped(maths.from_exact(np.array(whole, object)), size)
