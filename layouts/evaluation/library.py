"""The names that CuTe and Gluon both have, in C++ and in Python."""

from __future__ import annotations

from functools import partial

from ..core.dtypes import DType, dtype_named, find_dtype
from ..syntax.cpp.macros import Macro
from ..syntax.printed import COMMAS, TUPLE
from . import standard
from .objects import Builtin
from .tuples import group
from .values import NOTHING, Value

_PYTHON_TYPES = "Float16 BFloat16 TFloat32 Float32 Float64 Int8 Uint8 Int16 Uint16 Int32 Uint32 Int64 Uint64"
_TYPES: dict[str, DType] = {word: find_dtype(word.replace("TFloat", "tf")) for word in _PYTHON_TYPES.split()}
_COMMON: dict[str, Value] = {
    **standard.NAMES,
    **_TYPES,
    **{word.lower(): dtype for word, dtype in _TYPES.items()},
    **dict.fromkeys(("Float8E4M3FN", "float8e4nv"), find_dtype("e4m3")),
    **dict.fromkeys(("Float8E5M2", "float8e5"), find_dtype("e5m2")),
    **dict.fromkeys(("constexpr", "const_expr"), Builtin(standard.first_argument)),
    TUPLE: Builtin(group),
    COMMAS: Builtin(partial(group, bare=True)),
    "True": True,
    "False": False,
    "None": NOTHING,
}


class ScriptLibrary:
    """The names that a notation provides without any header or import."""

    reads_printouts = True
    namespaces: frozenset[str] = frozenset()
    makers: frozenset[str] = frozenset()  # The names whose use is a layout.
    carriers: frozenset[str] = frozenset()  # Those whose result is a layout only if one went in.
    accessors: frozenset[str] = frozenset()  # The members of a layout that are layouts.

    def name(self, word: str) -> Value | None:
        return _COMMON.get(word)

    def replaces(self, word: str, namespace: tuple[str, ...]) -> bool:
        return bool(namespace) and namespace[0] in self.namespaces and word in self.makers

    def loosely(self, word: str) -> Value | None:
        exact = self.name(word)
        return dtype_named(word) if exact is None else exact

    def rivals(self, tag: str) -> tuple[str, ...]:
        return ()

    def macro(self, word: str) -> Macro | bool | None:
        return None
