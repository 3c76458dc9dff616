"""Element types, under PTX's names and the vendors' C++ ones."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .errors import LayoutError
from .wording import as_text, quoted


@dataclass(frozen=True)
class DType:
    """An element type. One C++ object of it holds `packed` elements of `bits` each."""

    name: str
    bits: int
    packed: int = 1

    def __str__(self) -> str:
        return self.name

    @property
    def is_integer(self) -> bool:
        return self.name[0] in "su" and self.name[1].isdigit()  # ue8m0 is a float.

    @property
    def size_bytes(self) -> int:
        return -(-self.bits * self.packed // 8)


_SPELLINGS = {
    DType("bool", 8): "",
    DType("b1", 1): "uint1b_t",
    DType("s4", 4): "i4 int4_t int4b_t",
    DType("u4", 4): "uint4b_t",
    DType("s4x2", 4, 2): "pk_int4_t pk_i4_t",
    DType("s8", 8): "i8 int8 int8_t char",
    DType("u8", 8): "uint8 uint8_t",
    DType("iu4", 4): "",  # AMD's WMMA: a modifier says whether these are signed.
    DType("iu8", 8): "",
    DType("s16", 16): "i16 int16 int16_t short",
    DType("u16", 16): "uint16 uint16_t ushort",
    DType("s32", 32): "i32 int32 int32_t int index_t",
    DType("u32", 32): "uint32 uint32_t unsigned uint",
    DType("s64", 64): "i64 int64 int64_t long long_index_t ptrdiff_t",
    DType("u64", 64): "uint64 uint64_t size_t",
    DType("e2m1", 4): "fp4 f4_t float_e2m1_t __nv_fp4_e2m1",
    DType("e2m1x2", 4, 2): "pk_fp4_t pk_float4_e2m1_t f4x2_pk_t",
    DType("e2m3", 6): "fp6 f6_t float_e2m3_t __nv_fp6_e2m3",
    DType("e3m2", 6): "bf6 bf6_t float_e3m2_t __nv_fp6_e3m2",
    DType("e4m3", 8): "fp8 f8 fp8_t f8_t f8_ocp_t f8_fnuz_t float8_e4m3fn float8_e4m3_t float_e4m3_t "
    "__nv_fp8_e4m3 __hip_fp8_e4m3 __hip_fp8_e4m3_fnuz",
    DType("e5m2", 8): "bf8 bf8_t bf8_ocp_t bf8_fnuz_t float8_e5m2 float8_e5m2_t float_e5m2_t "
    "__nv_fp8_e5m2 __hip_fp8_e5m2 __hip_fp8_e5m2_fnuz",
    DType("ue8m0", 8): "e8m0 e8m0_t e8m0_bexp_t float_ue8m0_t __nv_fp8_e8m0",
    DType("ue4m3", 8): "float_ue4m3_t",
    DType("ue5m3", 8): "float_ue5m3_t",
    DType("f16", 16): "fp16 float16 half half_t fp16_t _Float16 __half __nv_half nv_half",
    DType("bf16", 16): "bfloat16 bf16_t bfloat16_t bhalf_t __bf16 __nv_bfloat16 nv_bfloat16 "
    "__hip_bfloat16 hip_bfloat16",
    DType("tf32", 32): "xf32 tf32_t tfloat32_t",
    DType("f32", 32): "fp32 float32 float fp32_t",
    DType("f64", 64): "fp64 float64 double fp64_t",
}

DTYPES = {word: dtype for dtype, words in _SPELLINGS.items() for word in (dtype.name, *words.split())}
# Names that are no C++ type: PTX's untyped bits, and those of MLIR, Triton, PyTorch and CuTe's Python.
_OTHER_NAMES = {
    "bool": "i1",
    **{f"u{bits}": f"b{bits}" for bits in (8, 16, 32, 64)},
    "e2m1": "f4e2m1fn float4e2m1fn",
    "e2m3": "f6e2m3fn float6e2m3fn",
    "e3m2": "f6e3m2fn float6e3m2fn",
    "e4m3": "f8e4m3fn f8e4m3fnuz float8e4m3fn float8e4nv float8_e4m3fnuz",
    "e5m2": "f8e5m2 f8e5m2fnuz float8e5m2 float8e5 float8_e5m2fnuz",
    "ue8m0": "f8e8m0fnu float8e8m0fnu float8_e8m0fnu",
    "tf32": "tfloat32",
}
_ANY_CASE = {word.lower(): dtype for word, dtype in DTYPES.items()}
_ANY_CASE |= {word: DTYPES[name] for name, words in _OTHER_NAMES.items() for word in words.split()}
_MODULE = re.compile(r"^(?:torch|np|numpy|jnp|tl|gl|ttgl|cutlass|cute|dtype)?\.")
_INTEGER = re.compile(r"(?:(un)?signed )?(char|short|long|int)(?: long)?(?: int)?")


def dtype_named(name: str) -> DType | None:
    """The type that a user means, in any letter case and with any namespace or module."""
    word = _MODULE.sub("", " ".join(name.lower().split()).removeprefix("const ").rpartition("::")[2])
    if integer := _INTEGER.fullmatch(word):
        return DTYPES[f"{'u' if integer[1] else 's'}{DTYPES[integer[2]].bits}"]
    return _ANY_CASE.get(word)


def find_dtype(name: object) -> DType:
    """As `dtype_named`, but an unknown name is an error. It takes numpy's and PyTorch's types too."""
    dtype = dtype_named(name.__name__ if isinstance(name, type) else as_text(name))
    if dtype is None:
        raise LayoutError(f"{quoted(name)} is not a known element type; try f16, bf16, f32, e4m3 or s8")
    return dtype
