"""Element types, under PTX's names and the vendors' C++ ones."""

from __future__ import annotations

from dataclasses import dataclass

from .errors import LayoutError, quoted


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
        return self.name[0] in "su"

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
    DType("e4m3", 8): "fp8 f8 fp8_t f8_t float8_e4m3fn float8_e4m3_t float_e4m3_t __nv_fp8_e4m3",
    DType("e5m2", 8): "bf8 bf8_t float8_e5m2 float8_e5m2_t float_e5m2_t __nv_fp8_e5m2",
    DType("ue8m0", 8): "e8m0 e8m0_t e8m0_bexp_t float_ue8m0_t",
    DType("ue4m3", 8): "float_ue4m3_t",
    DType("f16", 16): "fp16 float16 half half_t fp16_t _Float16 __half",
    DType("bf16", 16): "bfloat16 bf16_t bfloat16_t bhalf_t __bf16 __nv_bfloat16 __hip_bfloat16",
    DType("tf32", 32): "xf32 tf32_t tfloat32_t",
    DType("f32", 32): "fp32 float32 float fp32_t",
    DType("f64", 64): "fp64 float64 double fp64_t",
}

DTYPES = {word: dtype for dtype, words in _SPELLINGS.items() for word in (dtype.name, *words.split())}
_ANY_CASE = {word.lower(): dtype for word, dtype in DTYPES.items()}


def dtype_named(name: str) -> DType | None:
    """The type that a user means, in any letter case and with any namespace."""
    return _ANY_CASE.get(name.strip().rpartition("::")[2].lower().lstrip("."))


def find_dtype(name: str) -> DType:
    """As `dtype_named`, but an unknown name is an error."""
    dtype = dtype_named(str(name))
    if dtype is None:
        raise LayoutError(f"{quoted(name)} is not a known element type; try f16, bf16, f32, e4m3 or s8")
    return dtype
