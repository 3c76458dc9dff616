"""What Python programs give in place of text: paths, other libraries' layouts, arrays and functions.

No library is imported here. Its objects are known by their attributes, and are read as text.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from math import prod
from typing import Any

import numpy as np

from ..core import limits
from ..core.arguments import is_whole, whole
from ..core.errors import LayoutError, MissingSymbols
from ..core.layout import Layout
from ..core.memory import Longs, Memory, axis_names
from ..core.names import note_used
from ..core.operands import tile_operand
from ..core.wording import as_text, coordinate, quoted
from ..syntax.source import SUFFIXES, Text
from .document import Request
from .tables import COUNTS, checked_layout

_PATH = re.compile(
    rf"\s*+(?:[^<>(){{}}=;\n]{{1,500}}\.(?:{SUFFIXES})|(?:~|\.\.?)?/[\w./-]{{1,500}}+)\s*+", re.IGNORECASE
)


def looks_like_path(given: object) -> bool:
    return isinstance(given, str) and bool(_PATH.fullmatch(given))


def path_error(given: object) -> LayoutError:
    return LayoutError(
        f"{quoted(given)} looks like a file's name, and holds no layout; a string is read as text, "
        "so give pathlib.Path(name) to read the file"
    )


@contextmanager
def noticing_paths(given: object) -> Iterator[None]:
    """Whatever fails for a string that looks like a path, the cause is that."""
    try:
        yield
    except LayoutError:
        if looks_like_path(given):
            raise path_error(given) from None
        raise


def _read(path: os.PathLike[str]) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(limits.TEXT_BYTES + 1)
    except OSError as error:
        raise LayoutError(f"cannot read {os.fspath(path)}: {error.strerror}") from None


def _has(thing: object, *names: str) -> bool:
    return all(hasattr(thing, name) for name in names)


def _is_strided(thing: Any) -> bool:
    """An array's `stride` is a method, or it has none."""
    return _has(thing, "shape", "stride") and not callable(thing.stride)


def _cute_text(thing: Any) -> str:
    if type(thing).__module__.startswith("cutlass"):  # The DSL's values are known only as it prints them.
        return str(thing)
    if _has(thing, "bits", "base", "shift"):
        return f"Sw<{thing.bits},{thing.base},{thing.shift}>"
    if _has(thing, "outer", "offset", "inner"):
        return f"{_cute_text(thing.outer)} o {thing.offset} o {_cute_text(thing.inner)}"
    if _has(thing, "layout", "offset"):
        if thing.offset:
            raise LayoutError("this tensor starts at an offset; give its layout")
        return _cute_text(thing.layout)
    return re.sub(r",\)", ")", f"{thing.shape}:{thing.stride}") if _is_strided(thing) else as_text(thing)


def _atom_text(atom: Any, operand: str | None) -> str:
    """An operand of tensor-layouts' MMAAtom, as a tile and its thread-value layout."""
    name = tile_operand(operand or "C")
    if name not in ("A", "B", "C"):
        raise LayoutError(f"an atom has the operands A, B and C, not {quoted(operand)}")
    m, n, k = atom.shape_mnk
    tile = {"A": (m, k), "B": (n, k), "C": (m, n)}[name]
    return f"({tile}, {_cute_text(getattr(atom, f'{name.lower()}_layout'))})"


def _is_gluon(thing: object) -> bool:
    from .triton.gluon import CONSTRUCTORS

    return type(thing).__name__ in CONSTRUCTORS and hasattr(thing, "__dict__")


def _gluon_text(thing: Any) -> str:
    if _is_gluon(thing):
        given = ((name, value) for name, value in vars(thing).items() if value is not None and name[0] != "_")
        return (
            f"gl.{type(thing).__name__}({', '.join(f'{name}={_gluon_text(value)}' for name, value in given)})"
        )
    if isinstance(thing, list | tuple):
        return f"[{', '.join(map(_gluon_text, thing))}]"
    if type(thing).__name__ == "constexpr":
        return _gluon_text(thing.value)
    return repr(thing) if isinstance(thing, str) else as_text(getattr(thing, "primitive_bitwidth", thing))


def is_atom(thing: object) -> bool:
    return _has(thing, "shape_mnk", "a_layout", "b_layout", "c_layout")


def text_of(given: Any, operand: str | None = None) -> Text | None:
    """The text that something stands for. None for an array or a function, which have only numbers."""
    if isinstance(given, str | bytes):
        return given
    if isinstance(given, os.PathLike):
        return {os.fspath(given): _read(given)}
    if isinstance(given, Mapping):
        return {name: _read(one) if isinstance(one, os.PathLike) else one for name, one in given.items()}
    if isinstance(given, list | tuple) and given and all(isinstance(one, os.PathLike) for one in given):
        return {os.fspath(path): _read(path) for path in given}
    if isinstance(given, tuple) and len(given) == 2 and _is_strided(given[1]):  # From make_layout_tv.
        return f"({_plain(given[0])}, {_cute_text(given[1])})"
    if _is_gluon(given) or (type(given).__name__ == "constexpr" and _is_gluon(given.value)):
        return _gluon_text(given)
    if is_atom(given):
        return _atom_text(given, operand)
    module = type(given).__module__.partition(".")[0]
    if module in ("cutlass", "tensor_layouts", "tilelang") or _is_strided(given):
        return str(given) if module == "tilelang" else _cute_text(given)
    if callable(given) or isinstance(given, list | tuple) or hasattr(given, "__array__"):
        return None
    if isinstance(given, int | float | Layout | Memory) or _prints_nothing(given):
        raise LayoutError(
            f"{type(given).__name__} is no description of a layout; give text, a Path, a mapping of file "
            "names to texts, an array, a function, or a layout of tensor-layouts, the CuTe DSL or Gluon"
        )
    return str(given)


def _plain(tiler: object) -> str:
    return f"({', '.join(map(_plain, tiler))})" if isinstance(tiler, tuple | list) else as_text(tiler)


def _whole_numbers(given: object, wanted: str) -> Longs:
    try:
        array = np.asarray(given)
    except (ValueError, TypeError) as error:
        raise LayoutError(f"{wanted}; this is no array of numbers ({error})") from None
    limits.check_size(array.size // limits.AXES, "entries")
    if (
        array.dtype.kind not in "iu"
        or not array.size
        or (array.dtype == np.uint64 and array.max() >> np.uint64(63))
    ):
        raise LayoutError(f"{wanted}, and holds whole numbers")
    return array.astype(np.int64)


def _results(function: Callable[..., Any], lengths: Sequence[int]) -> Iterator[tuple[tuple[int, ...], Any]]:
    """The caller's own function may fail in any way, which is passed on with the arguments."""
    for arguments in product(*map(range, lengths)):
        try:
            yield arguments, function(*arguments)
        except Exception as error:
            raise LayoutError(f"the function fails for {coordinate(arguments)}: {error!r}") from error


def _counts(request: Request) -> list[int]:
    define = request.define or {}
    if lacking := [need for name, need in COUNTS.items() if name not in define]:
        raise MissingSymbols(lacking)
    for name in COUNTS:
        note_used(name)
    return [whole(define[name], name, 1, limits.SLOTS) for name in COUNTS]


def _table(function: Callable[..., Any], counts: Sequence[int]) -> Longs:
    limits.check_size(prod(counts), "slots (threads x values)")
    found = [(at,) if is_whole(at) else at for _, at in _results(function, counts)]
    first = next((at for at in found if at is not None), (0,))
    empty = (-1,) * len(first) if isinstance(first, Sequence | np.ndarray) else None
    wanted = "the function returns an element's coordinates, or None for an empty slot"
    return _whole_numbers([empty if at is None else at for at in found], wanted).reshape(*counts, -1)


def layout_of(given: Any, request: Request) -> Layout:
    """From [thread, value, dim], or from a function of (thread, value)."""
    wanted = "a layout's array is indexed by thread, value and dimension"
    coords = _table(given, _counts(request)) if callable(given) else _whole_numbers(given, wanted)
    if coords.ndim != 3:
        raise LayoutError(f"{wanted}, and this one has the shape {coords.shape}")
    limits.check_axes(coords.shape[2])
    return checked_layout(coords, axis_names(coords.shape[2]), request)


def memory_of(given: Any, request: Request) -> Memory:
    """From the tile's offsets, or from a function of an element's coordinates."""
    if not callable(given):
        offsets = _whole_numbers(given, "a memory's array has the tile's shape")
    else:
        shape, wanted = request.need_shape("a function"), "the function returns an offset"
        found = _whole_numbers([offset for _, offset in _results(given, shape)], wanted)
        if found.ndim != 1:
            raise LayoutError(f"{wanted}, which is one number")
        offsets = found.reshape(shape)
    limits.check_axes(offsets.ndim)
    return Memory(offsets=offsets)


def _prints_nothing(given: object) -> bool:
    return not any("__str__" in vars(kind) for kind in type(given).__mro__[:-1])
