"""The two layouts of `tilescope compare`, from their texts and options."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .....layouts.analysis.comparison import borrowed, shape_for
from .....layouts.core.errors import LayoutError, MissingOption
from .....layouts.core.layout import Layout
from .....layouts.core.limits import nesting_limit
from .....layouts.notations.reading import open_kernel, parse
from ... import options
from ...options import TARGET, Given, some
from ...texts import OWN_OPTIONS, Texts, blaming

_one_side = options.section("For one side only")
side_options = options.together(
    *(
        _one_side(f"--{side}-{name}", metavar=metavar, help=f"As --{name}, for {side.upper()}.")
        for side in "ab"
        for name, metavar in zip(OWN_OPTIONS, ("NAME|LINE", "A|B|D|...", "128x64"), strict=True)
    )
)


def _offered(name: str, texts: Texts, given: Given, pick: str | None) -> list[str] | None:
    """What `name`, which is 'pick' or 'operand', can choose among; None if the text cannot be read."""
    with suppress(LayoutError), nesting_limit():
        kernel = open_kernel(texts, **some(given, *TARGET))
        if name == "operand":
            document, own = kernel.select(pick)
            return [*document.operands(own)]
        listed = [found.listed.name for found in kernel.layouts]
        return listed if len(listed) > 1 else []
    return None


def _own_options(sides: Mapping[str, Texts], given: Given) -> dict[str, Given]:
    """Where only one side has several layouts, --pick is for that side; and so with --operand."""
    own = {side: {name: given[f"{side}_{name}"] or given[name] for name in OWN_OPTIONS} for side in sides}
    for name in filter(given.get, ("pick", "operand")):
        without = [side for side in sides if _offered(name, sides[side], given, own[side]["pick"]) == []]
        if len(without) == 1:
            own[without[0]][name] = given[f"{without[0]}_{name}"]
    chains = given["chain"] and not own["b"]["operand"]
    if chains and "A" in (_offered("operand", sides["b"], given, own["b"]["pick"]) or ()):
        own["b"]["operand"] = "A"
    return own


def read_pair(sides: Mapping[str, Texts], given: Given) -> tuple[Layout, Layout]:
    """`sides` has 'a' and 'b'. A text with no shape takes the other's, where both are of one tile."""
    own = _own_options(sides, given)

    def read(side: str, **changed: Any) -> Layout:
        with blaming(side.upper(), side):
            return parse(sides[side], **some(given, *TARGET), **own[side] | changed)

    layouts: dict[str, Layout] = {}
    for side in sides:
        try:
            layouts[side] = read(side)
        except MissingOption as missing:
            may_borrow = not (given["chain"] or given["transposed"]) and (side == "a" or "a" in layouts)
            if missing.option != f"{side}-shape":
                raise
            if not may_borrow:
                option = missing.option if given["chain"] or given["transposed"] else "shape"
                raise MissingOption(missing.problem, option) from None
    for side in sides.keys() - layouts.keys():
        other = next(iter(layouts.values()))
        layouts[side] = borrowed(read(side, shape=shape_for(read(side, shape=other.shape), other)))
    return layouts["a"].transposed() if given["transposed"] else layouts["a"], layouts["b"]
