"""The macros that CUTLASS's headers and nvcc define, as far as reading a kernel needs them."""

from __future__ import annotations

from ...hardware.arch import Arch
from ...syntax.cpp.macros import Macro

_EMPTY = (
    "CUTE_HOST_DEVICE CUTE_DEVICE CUTE_HOST CUTE_HOST_RTC CUTE_UNROLL CUTE_NO_UNROLL CUTE_GCC_UNREACHABLE "
    "CUTLASS_HOST_DEVICE CUTLASS_DEVICE CUTLASS_HOST CUTLASS_GLOBAL CUTLASS_GRID_CONSTANT "
    "CUTLASS_PRAGMA_UNROLL CUTLASS_PRAGMA_NO_UNROLL"
)
# Each only checks or marks something, so it is dropped with its arguments.
_DROPPED = (
    "CUTE_STATIC_ASSERT CUTE_STATIC_ASSERT_V CUTE_CHECK_ERROR CUTE_CHECK_LAST __launch_bounds__ alignas"
)
# The toolkit decides these, and not the target. They hold from CUDA 12.8 on.
_SUPPORTED = "CUTLASS_ARCH_MMA_SM90_SUPPORTED CUTLASS_ARCH_MMA_SM100_SUPPORTED"
_MACROS = {
    **dict.fromkeys(_EMPTY.split(), Macro(())),
    **dict.fromkeys(_DROPPED.split(), Macro((), ("rest",), variadic=True)),
    **dict.fromkeys(_SUPPORTED.split(), Macro(("1",))),
    "CUTE_STATIC_V": Macro(("(", "rest", ")"), ("rest",), variadic=True),
}


def macro(word: str, arch: Arch | None) -> Macro | None:
    if word == "__CUDA_ARCH__" and arch and arch.sm:
        return Macro((str(10 * arch.sm),))
    return _MACROS.get(word)
