"""Floating-point arithmetic. Compilers divide indices with floats, so known values are computed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...syntax.ptx import TYPE_BYTES
from ..cells import Value
from ..float_maths import as_floats, float_bits
from ..scheduler import Step
from ..trace import Operation
from .decoding import Instruction, opcode

_OPERATIONS: dict[str, Operation] = {"add": "add", "mul": "mul", "fma": "fma", "mad": "fma"}
_OPERANDS = {"add": 2, "mul": 2, "fma": 3, "mad": 3}
_EXACT: dict[tuple[str, int], Callable[..., Any]] = {
    ("add", 2): np.add,
    ("sub", 2): np.subtract,
    ("mul", 2): np.multiply,
    ("div", 2): np.divide,
    ("min", 2): np.fmin,
    ("max", 2): np.fmax,
    ("neg", 1): np.negative,
    ("abs", 1): np.abs,
    ("rcp", 1): np.reciprocal,
    ("sqrt", 1): np.sqrt,
}
_CLAMPS = ("sat", "relu", "oob")


def _exact_function(one: Instruction, count: int) -> Callable[..., Any] | None:
    """Only where numpy gives the GPU's very bits."""
    if one.type not in ("f32", "f64") or any(word not in ("rn", one.type) for word in one.words):
        return None
    if count == 3 and one.name in ("fma", "mad") and one.type == "f32":
        return lambda a, b, c: a.astype(np.float64) * b + c
    return _EXACT.get((one.name, count))


@opcode("fma", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh", "copysign")
def arithmetic(one: Instruction) -> Step:
    machine, put, dtype = one.machine, one.target(), one.types[0] if one.types else one.type
    count = _OPERANDS.get(one.name, max(len(one.operands) - 1, 1))
    # With two types, such as add.f32.f16, all but the last operand are of the narrow one.
    types = [one.type] * (count - 1) + [dtype]
    sources = [one.source(place + 1, own) for place, own in enumerate(types)]
    operation = "other" if one.one_of(*_CLAMPS) else _OPERATIONS.get(one.name, "other")
    size, function = TYPE_BYTES[dtype], _exact_function(one, count)
    if dtype.endswith("x2"):
        half, single = size // 2, dtype.removesuffix("x2")

        def pairwise() -> None:
            values = [source() for source in sources]
            parts = ([value.part(first, half) for value in values] for first in (0, half))
            put(Value.joined([machine.compute(operation, single, half, *part) for part in parts]))

        return pairwise

    def step() -> None:
        values = [source() for source in sources]
        if function and values[-1].results is None:
            known = [bits for value in values if (bits := value.known_in(machine.active)) is not None]
            if len(known) == count:
                with np.errstate(all="ignore"):
                    return put(
                        Value(size, float_bits(function(*(as_floats(x, dtype) for x in known)), dtype))
                    )
        refs = tuple([value.refs(own) for value, own in zip(values, types, strict=True)])
        return put(Value(size, results=machine.compute_refs(operation, dtype, size, refs)))

    return step
