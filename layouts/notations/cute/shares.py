"""One thread's share of a partition, as CuTe prints it. Addresses count from the tensor's own pointer."""

from __future__ import annotations

from collections import Counter
from enum import Enum, auto

from ...evaluation.values import Pending
from .strided import Basis, Leaf, Nested, Strided, pending_in, printed
from .tensor_memory import LANE_CELLS
from .tensors import COORDINATES, GLOBAL, REGISTERS, SHARED, TMEM, Tensor, known_part

_FLY_SPACES = {SHARED: "shared", GLOBAL: "global", REGISTERS: "register"}
_MLIR_TYPES = {"e4m3": "f8E4M3FN", "e5m2": "f8E5M2", "s8": "i8", "u8": "i8", "s32": "i32", "u32": "i32"}


class Dialect(Enum):
    CPP = auto()
    DSL = auto()
    FLY = auto()


def _folded_text(tensor: Tensor, folded: Strided, start: int, mark: str) -> str:
    """A stride that the swizzle turns is a run-time number, whose sign depends on where the thread starts."""
    assert tensor.swizzled
    swizzle, indices, steps = tensor.swizzled.swizzle, Strided.compact(folded.shape), list[str]()
    offsets = tensor.layout.line()
    for (_, index), (_, step) in zip(indices.pairs, folded.any_pairs, strict=True):
        actual = swizzle(start + int(offsets[index])) - swizzle(start)
        steps.append(str(actual) if isinstance(step, Pending) else f"{mark}{step}")
    pattern = printed(folded.stride, "\0").replace("?", "\0")
    parts = [part.lstrip("-0123456789") for part in pattern.split("\0")]
    return f"{printed(folded.shape, mark)}:{parts[0]}" + "".join(map(str.__add__, steps, parts[1:]))


def _origin(tensor: Tensor, terms: tuple[Leaf, ...]) -> str:
    """An identity tensor's first coordinate."""
    moves = Counter[tuple[int, ...]]()
    for term in terms:
        if isinstance(term, Basis):
            moves[term.axis] += term.scale
    whole = tensor.holding.whole.layout if tensor.holding else tensor.layout
    axes = {*moves, *whole.axes}

    def entry(path: tuple[int, ...]) -> Nested:
        inner = [axis[len(path)] for axis in axes if len(axis) > len(path) and axis[: len(path)] == path]
        return tuple(entry((*path, index)) for index in range(max(inner) + 1)) if inner else moves[path]

    return printed(entry(())) if axes else str(known_part(terms))


def _cpp_pointer(tensor: Tensor, offset: int | None) -> str:
    pointer = tensor.pointer
    bits = pointer.dtype.bits if pointer.dtype else None
    if pointer.space == TMEM and bits and offset is not None:
        lane, column = divmod(pointer.address + offset * bits // 32, LANE_CELLS)
        return f"tmem_[{bits}b](0x{lane:04x}.{column:04x})"
    address = "?" if offset is None or (offset and not bits) else hex(offset * (bits or 0) // 8)
    kind = f"{pointer.space}_ptr" if pointer.space in (SHARED, GLOBAL) else "ptr"
    swizzle = "Sw<{},{},{}>_".format(*pointer.swizzle) if pointer.swizzle else ""
    return f"{swizzle}{kind}[{bits or '?'}b]({address})"


def share_text(tensor: Tensor, dialect: Dialect, thread: int) -> str:
    pointer, mark = tensor.pointer, "_" if dialect is Dialect.CPP else ""
    if tensor.is_descriptors:
        return f"descriptors of shared memory, in the shape {printed(tensor.seen.shape, mark)}"
    terms = tensor.start_of(thread)
    layout = f"{printed(tensor.layout.shape, mark)}:{printed(tensor.layout.stride, mark)}"
    if pointer.space == COORDINATES:
        origin = _origin(tensor, (*pointer.offset, *terms))
        if dialect is Dialect.FLY:
            return f"Tensor<{origin}, {layout.replace('@', 'E')}>"
        return f"ArithTuple{origin} o {layout}" if dialect is Dialect.CPP else f"tensor<{origin} o {layout}>"
    start = None if pending_in(terms) else known_part(terms)
    if tensor.swizzled and start is not None and (tensor.swizzled.swizzle.bits or dialect is not Dialect.CPP):
        swizzle, folded = tensor.swizzled.swizzle, None if dialect is Dialect.FLY else tensor.folded()
        if folded:
            layout, start = _folded_text(tensor, folded, start, mark), swizzle(start)
        else:
            # Only the bits that the swizzle reads or flips stay with the layout.
            bits = ((1 << swizzle.bits) - 1) * ((1 << swizzle.source) + (1 << swizzle.target))
            inside = start if dialect is Dialect.FLY else start & bits
            name = "Sw" if dialect is Dialect.CPP else "S"
            layout, start = "{}<{},{},{}> o {} o {}".format(name, *swizzle, inside, layout), start - inside
    offset = None if start is None else start + known_part(pointer.offset)
    if dialect is Dialect.CPP:
        return f"{_cpp_pointer(tensor, offset)} o {layout}"
    dtype = _MLIR_TYPES.get(pointer.dtype.name, pointer.dtype.name) if pointer.dtype else "?"
    own = ", S<{},{},{}>".format(*pointer.swizzle) if pointer.swizzle else ""
    moved = f", {offset:,} elements on" if offset else ""
    if dialect is Dialect.FLY:
        return f"Tensor<{dtype}, {_FLY_SPACES.get(pointer.space, '?')}, {layout}{own}>{moved}"
    return f"tensor<ptr<{dtype}, {pointer.space or '?'}{own}> o {layout}>{moved}"
