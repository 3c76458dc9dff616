"""What a CuTe layout is for. Threads and memories share one type, so the signs are around it."""

from __future__ import annotations

import re

from ...core.errors import LayoutError
from ...core.kernel import LayoutKind, WrongKind
from ...core.memory import Swizzle
from .strided import Composed
from .terms import Term

_THREAD_NAME = re.compile(r"(?i:thr|val|(?:^|_)tv)|T[Vv]")
_SHARED_NAME = re.compile(r"(?i:smem|shared)|^s[A-Z](?:_?[Ll]ayout\w*)?$")
_TMEM_LANE = 1 << 16  # The stride from one lane of tensor memory to the next.
_SPACES = {"smem": LayoutKind.SHARED, "tmem": LayoutKind.TENSOR}


def names_shared_layout(name: str) -> bool:
    """Whether a name alone says so, as SmemLayoutQ does and SmemTiledCopy does not."""
    return "layout" in name.lower() and bool(_SHARED_NAME.search(name)) and not _THREAD_NAME.search(name)


def kind_of(term: Term, name: str, shape: tuple[int, ...] | None = None) -> LayoutKind:
    """`shape` is the tile that the user says a thread-value layout covers."""
    function = term.function
    if term.space:
        return _SPACES.get(term.space, LayoutKind.UNKNOWN)
    if term.tile is not None:
        return LayoutKind.OWNERSHIP
    if isinstance(function, Swizzle):
        return LayoutKind.SHARED
    if "tmem" in name.lower() and any(stride == _TMEM_LANE for _, stride in term.strided.pairs):
        return LayoutKind.TENSOR
    if _THREAD_NAME.search(name):
        return LayoutKind.UNKNOWN
    if _SHARED_NAME.search(name) or (isinstance(function, Composed) and shape in (None, function.mode_sizes)):
        return LayoutKind.SHARED
    return LayoutKind.UNKNOWN


def check_not_stored(term: Term, name: str, shape: tuple[int, ...] | None) -> None:
    """Refuse a layout of addresses where a thread-value layout is needed."""
    kind = kind_of(term, name, shape)
    if kind is LayoutKind.TENSOR:
        raise _in_tensor_memory("it has no threads")
    if kind is LayoutKind.SHARED:
        certain = term.space or isinstance(term.function, Swizzle)
        otherwise = ". If it maps threads and values, write tv_layout = before it, and give the tile's shape"
        raise WrongKind.memory(name or "this layout", otherwise="" if certain else otherwise)
    if term.space:
        raise LayoutError(
            "this is a tensor, which says where elements are stored and has no threads; give it as a memory"
        )


def check_has_banks(term: Term, name: str) -> None:
    """Refuse what cannot be a layout of shared memory."""
    kind = kind_of(term, name)
    if kind is LayoutKind.TENSOR:
        raise _in_tensor_memory("it has no banks")
    if kind is LayoutKind.OWNERSHIP:
        raise WrongKind.ownership(name or "this")


def _in_tensor_memory(consequence: str) -> WrongKind:
    return WrongKind(
        f"this tensor is in tensor memory (TMEM), where a stride of {_TMEM_LANE} is the next lane, so "
        f"{consequence}; describe the buffer as in tmem(accumulator, 128x256, f32)",
        LayoutKind.TENSOR,
    )
