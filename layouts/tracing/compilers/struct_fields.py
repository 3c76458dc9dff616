"""The names of the fields of a kernel's struct parameters. The compiler is asked where each one is."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ...core.errors import LayoutError
from ..launch import Parameter, ParameterKind
from ..symbols import Signature

_MOST_NAMES = 300
_MEMBER = re.compile(r"(\w+)\s*(?:\[[^\]]*\]\s*)*(?=[;,]|=[^=]|\{\})")
_FOUND = re.compile(r"tilescope field (\w+) (\d+) (\w+) (\w+) (\w+) (\d)")
_KEYWORD = re.compile(
    "const|default|delete|nullptr|true|false|noexcept|override|int|float|void|bool|operator|char|short|long"
    "|unsigned|double|class|struct|typename|this|volatile|final|auto|signed|char\\d+_t|wchar_t|enum|union|requires"
    r"|try|__\w+__|__restrict|__const|__int128|_B?[Ff]loat\w+|__bf16|__fp16"
)
_KINDS: tuple[ParameterKind, ...] = ("struct", "pointer", "float", "integer")
# For each name, `member` is an overload that exists only for a type with such a field.
_PROBE = """
#include <type_traits>
namespace tilescope_probe {
template <int> struct Name {};
template <int P, int Depth, size_t At, class T> __device__ void fields();
template <class T> constexpr int kind = !std::is_class<T>::value && !std::is_array<T>::value
    && std::is_convertible<T, const volatile void*>::value ? 1
    : std::is_floating_point<T>::value ? 2 : std::is_integral<T>::value || std::is_enum<T>::value ? 3 : 0;
template <int P, int Depth, size_t At, class T> __device__ void member(...) {}
MEMBERS
template <int P, int Depth, size_t At, class T> __device__ void fields() {
    if constexpr (std::is_class<T>::value && Depth < 4) { CALLS }
}
template <int P> __device__ void each() {}
template <int P, class T, class... Rest>
__device__ void each() { fields<P, 0, 0, T>(); each<P + 1, Rest...>(); }
template <class... T> __device__ void all(void (*)(T...)) { each<0, T...>(); }
}
extern "C" __global__ void tilescope_fields() { tilescope_probe::all((decltype(&KERNEL))0); }
"""
_ONE_MEMBER = """
template <int P, int Depth, size_t At, class T>
__device__ std::enable_if_t<std::is_member_object_pointer<decltype(&T::NAME)>::value>
member(Name<NUMBER>*) {
    using F = std::remove_cv_t<decltype(T::NAME)>;
    constexpr size_t at = At + __builtin_offsetof(T, NAME);
    asm volatile("// tilescope field %0 %1 NAME %2 %3 %4"
        :: "n"(P), "n"(Depth), "n"(at), "n"(sizeof(F)), "n"(kind<F>));
    fields<P, Depth + 1, at, F>();
}
"""


def _member_names(preprocessed: str, types: Sequence[str]) -> list[str]:
    """All that may be a field of the types: those of every struct that they, or those structs, name."""
    heads: dict[str, list[re.Match[str]]] = {}
    for head in re.finditer(
        r"\b(?:struct|class)\s+(?:\w+\s*\([^{;]*?\)\)?\s+)?(\w+)\s*(?:final\s*)?(:[^{;]*)?\{", preprocessed
    ):
        heads.setdefault(head[1], []).append(head)
    words = [word for text in types for word in re.findall(r"\w+", _outer(text))]
    names: dict[str, None] = {}
    for word in words:  # The list grows as structs name others.
        for head in heads.pop(word, ()):
            body = re.sub(
                r"\([^()]*\)|#[^\n]*|\b(using|static|typedef)\b[^;]*;",
                " ",
                _top_level(preprocessed, head.end()),
            )
            names |= dict.fromkeys(name for name in _MEMBER.findall(body) if not name[0].isdigit())
            words += re.findall(r"\w+", f"{head[2] or ''} {body}")
        if len(names) >= _MOST_NAMES:
            break
    return [name for name in names if not _KEYWORD.fullmatch(name)][:_MOST_NAMES]


def _outer(text: str) -> str:
    """A type without its template arguments."""
    while (shorter := re.sub(r"<[^<>]*>", "", text)) != text:
        text = shorter
    return text


def _top_level(text: str, start: int) -> str:
    """A struct's body, with `{}` for each pair of braces within it."""
    parts, depth = [], 1
    for brace in re.compile("[{}]").finditer(text, start):
        if depth == 1:
            parts.append(text[start : brace.start()] + "{}")
        depth, start = depth + (1 if brace[0] == "{" else -1), brace.end()
        if depth == 0:
            break
    return "".join(parts)


def with_field_names(
    parameters: Sequence[Parameter],
    compiled_with: Callable[[str], str],
    preprocessed: str,
    kernel: Signature,
    types: Sequence[str],
) -> list[Parameter]:
    """`compiled_with` gives the listing of the unit with more code at its end.

    Where the compiler cannot say, a field keeps a name such as `params+24`.
    """
    names = _member_names(
        preprocessed, [text for one, text in zip(parameters, types, strict=True) if one.fields]
    )
    members = (
        _ONE_MEMBER.replace("NUMBER", str(number)).replace("NAME", name) for number, name in enumerate(names)
    )
    calls = (f"member<P, Depth, At, T>((Name<{number}>*)0);" for number in range(len(names)))
    name = kernel.name.replace("(anonymous namespace)::", "")
    probe = (
        _PROBE.replace("CALLS", " ".join(calls)).replace("KERNEL", name).replace("MEMBERS", "".join(members))
    )
    try:
        found = _FOUND.findall(compiled_with(probe)) if names else []
    except LayoutError:
        found = []
    return [
        _named(one, [row[1:] for row in found if int(row[0], 0) == place])
        for place, one in enumerate(parameters)
    ]


def _named(whole: Parameter, rows: Sequence[Sequence[str]]) -> Parameter:
    if not whole.fields:
        return whole
    members, path = list[Parameter](), [whole.name]
    for depth, name, offset, size, kind in rows:
        path[int(depth) + 1 :] = [name]
        members.append(
            Parameter(".".join(path), whole.offset + int(offset, 0), int(size, 0), _KINDS[int(kind)])
        )

    def holds(outer: Parameter, inner: Parameter) -> bool:
        return outer.offset <= inner.offset and inner.offset + inner.size <= outer.offset + outer.size

    fields: list[Parameter] = []
    for used in (one for one in whole.fields if one.kind != "unused"):
        scalars = [one for one in members if one.kind != "struct" and (holds(used, one) or holds(one, used))]
        around = min((one for one in members if holds(one, used)), key=lambda one: one.size, default=whole)
        if used.kind == "tensor map" or not scalars:
            distance = used.offset - around.offset
            name = around.name if (distance, used.size) == (0, around.size) else f"{around.name}+{distance}"
            scalars = [used._replace(name=name, aliases=(used.name,))]
        # A pointer that is only compared with null looks like an integer.
        may_be_null = used.kind in ("optional pointer", "integer") and used.size == 8
        fields += (
            one._replace(kind="optional pointer") if may_be_null and one.kind == "pointer" else one
            for one in scalars
        )
    unused = (
        one._replace(kind="unused")
        for one in members
        if not any(holds(one, its) or holds(its, one) for its in fields)
    )
    return whole._replace(fields=tuple(dict.fromkeys((*fields, *unused))))
