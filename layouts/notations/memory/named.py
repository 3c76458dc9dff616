"""Memories that go by a name: row_major, pad(8), tma(swizzle=128), ck_xor(KPack=8) and their kin."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np

from ...core.errors import LayoutError
from ...core.memory import Form, Memory, check_offset, packed
from ...core.wording import quoted, shape_text, squeezed
from ...evaluation.values import gather, settled
from ...hardware.tma import Tma
from ...syntax.tokens import Span
from ..ck.lds_layouts import padded_layout, xor_layout
from ..document import Request
from .arrays import element_type
from .formula import Formula

Arguments = dict[str, int]

_HEAD = re.compile(r"\s*+([A-Za-z][A-Za-z_ -]{1,20}?)\s*+(?:\(|;?\s*+$)")
_ARRAY = re.compile(r"\s*+(?:[\w:]++(?:\(\d++\))?\s++){1,8}\w++\s*+(?:\[[^\[\]]++\]\s*+){1,4};?\s*+")
_MODE = re.compile(r"(?:cu_tensor_map_)?(?:swizzle_)?(?:(\d{1,3})b|none)")


def _packed(fastest: int, request: Request, name: str, given: Arguments) -> Memory:
    shape, pad, every = request.need_shape(name), given.get("pad", 0), given.get("every", 1)
    if every == 1 or len(shape) == 1:
        return Memory.of(packed(shape, fastest, pad))
    lines = request.need_shape(f"{name} with `every`", 2)[0 if fastest else 1]
    if lines % every:
        raise LayoutError(f"every = {every} does not divide the tile's {lines} lines")
    return Memory.of(packed(shape, fastest, pad, every))


def _tma(request: Request, name: str, given: Arguments) -> Memory:
    copy, shape = Tma(**given), request.need_shape(name, 2)
    if copy.swizzle or request.dtype:
        return copy.memory(shape, request.need_dtype(name))
    # With no swizzle the offsets are the same for every type, so check the box for the most lenient.
    note = "No element type was given, so whether TMA takes a box row of this many bytes was not checked."
    return replace(copy.memory(shape, "u64"), dtype=None, notes=(note,))


class _Named(NamedTuple):
    name: str
    build: Callable[[Request, str, Arguments], Memory]
    parameters: tuple[str, ...]
    example: str = ""  # Given if the first parameter is required.


_FORMS = {
    squeezed(form.name): form
    for form in (
        _Named("row_major", partial(_packed, -1), ("pad", "every")),
        _Named("col_major", partial(_packed, 0), ("pad", "every")),
        _Named("pad", partial(_packed, -1), ("pad", "every"), "pad(8)"),
        _Named("tma", _tma, Tma._fields, "tma(swizzle=128)"),
        _Named("ck_xor", xor_layout, ("KPack", "MLdsLayer", "interleaved"), "ck_xor(KPack=8, MLdsLayer=2)"),
        _Named("ck_pad", padded_layout, ("KPack", "group"), "ck_pad(KPack=8)"),
    )
}
_FORMS["columnmajor"] = _FORMS["colmajor"]
_MAY_BE_ZERO = ("pad", "swizzle", "base", "interleaved")
NAMES = tuple(dict.fromkeys(form.name for form in _FORMS.values()))


def read_named(request: Request) -> Memory | None:
    """The memory's name has every value filled in. None if the text is no named form."""
    text = request.source.code.strip()
    if _ARRAY.fullmatch(text) and (memory := _array(request)):
        return replace(memory, name=" ".join(text.rstrip(";").split()))
    head = _HEAD.match(text)
    form = _FORMS.get(squeezed(head[1])) if head else None
    if form is None:
        return None
    formula = Formula(request.source, {}, request.define)
    given = _arguments(form, formula)
    if form.example and form.parameters[0] not in given:
        raise LayoutError(f"{form.name} needs its {form.parameters[0]}, as in {form.example}")
    shown = [str(value) if key == form.name else f"{key}={value}" for key, value in given.items()]
    name = f"{form.name}({', '.join(shown)})" if given else form.name
    memory = form.build(request, name, given)
    return replace(memory, name=name, notes=(*memory.notes, *formula.notes), spans=formula.spans)


def _arguments(form: _Named, formula: Formula) -> Arguments:
    tokens, known = formula.tokens, {squeezed(name): name for name in form.parameters}
    if "(" not in tokens.words:
        return {}
    inside = tokens.inside(tokens.words.index("("))
    if tokens.words[inside.stop :] not in ([")"], [")", ";"]):
        raise tokens.error(
            f"{form.name}(...) must end with ')', and stand alone", Span(inside.stop, len(tokens))
        )
    spans = {}
    for position, part in enumerate(tokens.split(inside)):
        by_name = tokens[part.start + 1] == "="
        if position and not by_name and form.name.endswith("_major"):  # Mojo and others give a shape so.
            raise tokens.error(
                f"give the tile's lengths as shape, and padding as in {form.name}(pad=8)", inside
            )
        word = tokens[part.start] if by_name else (*form.parameters[position:], "?")[0]
        name = known.get(squeezed(word).replace("nldslayer", "mldslayer"))
        if name is None or name in spans:
            raise tokens.error(f"{form.name} takes {', '.join(form.parameters)}, each at most once", part)
        spans[name] = part[2:] if by_name else part
    values = gather(partial(_value, formula, name, span) for name, span in spans.items())
    return dict(zip(spans, values, strict=True))


def _value(formula: Formula, name: str, span: Span) -> int:
    word = formula.tokens.spell(span).lower().strip("\"'")
    if name == "swizzle" and (mode := _MODE.fullmatch(word)):
        return int(mode[1] or 0)
    value = word == "true" if word in ("true", "false") else settled(formula.constant(span).integer)
    if value < (0 if name in _MAY_BE_ZERO else 1):
        raise formula.tokens.error(f"{name} cannot be {value}", span)
    check_offset(value)
    return int(value)


def _array(request: Request) -> Memory | None:
    """A declaration such as `__shared__ float tile[32][33]`. The tile is its first rows and columns."""
    formula = Formula(request.source, {}, request.define)
    tokens = formula.tokens
    openers = [at for at, word in enumerate(tokens.words) if word == "["]
    if not openers or tokens[0] == "return":
        return None
    lengths = tuple(gather(partial(_value, formula, "a length", tokens.inside(at)) for at in openers))
    shape = request.need_shape(f"an array of {shape_text(lengths)}, which may be padded,")
    if len(shape) != len(lengths) or any(np.greater(shape, lengths)):
        raise LayoutError(f"a {shape_text(shape)} tile does not fit {quoted(request.source.text.strip())}")
    modes = tuple(((size, mode[0][1]),) for size, mode in zip(shape, packed(lengths).modes, strict=True))
    dtype = element_type(tokens, Span(openers[0] - 1))
    return Memory.of(Form(modes), dtype=dtype, space=prod(lengths), notes=formula.notes, spans=formula.spans)
