"""Between known bits and floating-point numbers, as every instruction set has them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.memory import Longs
from .cells import wrapped

NUMPY_TYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64}


def as_floats(bits: Longs, dtype: str) -> Any:
    return bits.astype(f"u{int(dtype[1:]) // 8}").view(NUMPY_TYPES[dtype])


def float_bits(numbers: Any, dtype: str) -> Longs:
    size = int(dtype[1:]) // 8
    with np.errstate(all="ignore"):
        return wrapped(numbers.astype(NUMPY_TYPES[dtype]).view(f"i{size}").astype(np.int64), size)
