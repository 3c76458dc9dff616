"""The operands' grids put together and tied, for one instruction or for two side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ....layouts.core.errors import LayoutError
from ....layouts.core.wording import numbered
from ..figure import Figure, Grid, Key, Label, Mosaic, Pick, Tie, beside, same
from .grids import Operand, Variant, addresses, blank
from .wording import compared, heading, selection

SECOND = "2"  # Ends the names of the second side's grids.
REGISTERS = "_registers"  # Ends the names of the grids of registers.
_LABEL_PIXELS = 10.05  # A row that has room for a label.
_NARROW_A = 122  # Pixels. A lane holds neighbours along k, which share a label.
_MOST_LEGIBLE = 32  # More rows would not fit a laptop's window.


def operand_of(panel: str) -> str:
    return panel.removesuffix(SECOND).removesuffix(REGISTERS)


def shown_operands(side: Variant, operand: str | None, block: int) -> dict[str, Operand]:
    """With no operand, those of the product that have a map."""
    instruction = side.instruction
    wanted = instruction.operand(operand)
    names = ("A", "B", "D") if operand is None and instruction.is_product else (wanted,)
    block = min(block, instruction.blocks - 1)
    return {name: Operand(side, name, block) for name in names if name not in instruction.absent}


def _with_feeders(tile: Grid, operands: dict[str, Operand]) -> Grid:
    """D, saying which lanes hold the row of A and the column of B that each element comes from."""
    readout, keys = list(tile.readout), {}
    for name, line in (("A", "row"), ("B", "column")):
        if operand := operands.get(name):
            threads = operand.thread if name == "A" else operand.thread.T
            lanes = [
                {held for thread in set(one) for held in operand.with_copies(thread)}
                for one in threads.tolist()
            ]
            noun = operand.fragment.thread_name
            words = [f"{name} from {numbered(noun, sorted(one), typeset=True)}" for one in lanes]
            readout.append(Label.of_words(tile.keys[line], words))
            keys[f"line_{name}"] = operand.lines_read()[tile.keys[line]]
    return replace(tile, readout=tuple(readout)).with_keys(**keys)


def _tiles(side: Variant, operands: dict[str, Operand], whole: bool, suffix: str) -> dict[str, Grid]:
    tiles = {name: operand.tile(name + suffix) for name, operand in operands.items()}
    if whole:
        tiles["D"] = _with_feeders(tiles["D"], operands)
        tiles |= {name: blank(side.instruction, name, name + suffix) for name in "AB" if name not in tiles}
    return tiles


def _product_ties(suffix: str) -> Iterator[Tie]:
    a, b, d = (name + suffix for name in "ABD")
    for source, target, key in ((d, a, "row"), (d, b, "column"), (a, d, "row"), (b, d, "column")):
        yield Tie(source, target, (key,), strong=False)


def _register_ties(operands: dict[str, Operand], whole: bool) -> Iterator[Tie]:
    for name in operands:
        tile, file = name, name + REGISTERS
        yield from same("slot", tile, file)
        yield Tie(file, tile, ("thread",), strong=False)
        if not whole:
            yield from (Tie(tile, target, ("thread",), strong=False) for target in (tile, file))
        elif name != "D":
            yield Tie("D", file, (f"line_{name}",), ("line",), strong=False)
            yield Tie(file, "D", ("line",), (f"line_{name}",), strong=False)


def _share(cells: float, least: int, most: int) -> float:
    """A grid's share of the room, with its axis. A long k must not squeeze the others out."""
    return 4 + min(max(cells, least), most)


def _labelled_width(tile: Grid) -> float:
    """The pixels for upright lanes over a few columns, or for turned ones over many."""
    columns = tile.classes.shape[1]
    return 40 + (14.5 * columns if columns <= _MOST_LEGIBLE // 2 else 10.5 * _MOST_LEGIBLE)


def _compact(tiles: dict[str, Grid], files: dict[str, Grid]) -> Mosaic:
    """Each operand's registers next to it, A's in the corner that the product leaves free."""
    rows = ([files.get("A"), tiles["B"], files.get("B")], [tiles["A"], tiles["D"], files["D"]])
    widths = (_share(tiles["A"].classes.shape[1], 12, 24), _share(tiles["D"].classes.shape[1], 16, 32), 18)
    heights = tuple(_share(len(tiles[name].classes), 8, 32) for name in "BD")
    rows_of_d = len(tiles["D"].classes)
    least = (4 * _LABEL_PIXELS, _LABEL_PIXELS * rows_of_d if rows_of_d <= _MOST_LEGIBLE else 0)
    return Mosaic(rows, widths, heights, least)


def _alone(
    side: Variant, operands: dict[str, Operand], whole: bool, compact: bool
) -> tuple[Mosaic, list[Tie]]:
    tiles = _tiles(side, operands, whole, "")
    files = [operand.registers(name + REGISTERS) for name, operand in operands.items()]
    ties = list(_register_ties(operands, whole))
    if "address" in side.instruction.operands and "D" in tiles:
        ties += [Tie(*pair, ("row",), strong=False) for pair in (("address", "D"), ("D", "address"))]
        return Mosaic(([addresses(side, tiles["D"]), tiles["D"], *files],), (1, 4, 3.5)), ties
    if not whole:
        return Mosaic(([*tiles.values(), *files],), (3, 2)), ties
    if compact:
        return _compact(tiles, dict(zip(operands, files, strict=True))), [*ties, *_product_ties("")]
    rows = ([None, tiles["B"], *files], [tiles["A"], tiles["D"], *files])
    widths = [_share(tiles[name].classes.shape[1], 8, 32) for name in "AD"]
    widths += [_share(file.classes.shape[1] / 2, 7, 9) for file in files]
    heights = [_share(tiles[name].classes.shape[0], 4, 32) for name in "BD"]
    return Mosaic(rows, tuple(widths), tuple(heights)), [*ties, *_product_ties("")]


def _paired(
    sides: Sequence[Variant], operands: Sequence[dict[str, Operand]], whole: bool, compact: bool
) -> tuple[Mosaic, list[Tie], list[Key]]:
    """The same element is lit on both sides, and marked if another lane or value holds it there."""
    first, second = _tiles(sides[0], operands[0], whole, ""), _tiles(sides[1], operands[1], whole, SECOND)
    ties, keys = [], []
    for name in first:
        ties += [Tie(a, b, ("row", "column")) for a, b in ((name, name + SECOND), (name + SECOND, name))]
        mapped = all(name in found for found in operands)
        if mapped and first[name].classes.shape == second[name].classes.shape:
            left, right = (found[name] for found in operands)
            moved = left.lacks(right) | (left.value != right.value)
            second[name] = replace(second[name], marked=moved)
            if np.any(moved):
                keys = [Key((), "in another lane or value than on the left", "marked")]
    for side, tiles in zip(sides, (first, second), strict=True):
        where = side.instruction.generation if side.instruction.vendor == "AMD" else side.instruction.arch
        tiles |= {name: replace(tile, title=f"{tile.title} · {where}") for name, tile in tiles.items()}
    if not whole:
        both = [*first.values(), *second.values()]
        ties += [Tie(tile.name, tile.name, ("thread",), strong=False) for tile in both]
        return beside(*both), ties, keys
    ties += [*_product_ties(""), *_product_ties(SECOND)]
    below = [first["A"], first["D"], second["A"], second["D"]]
    if not compact:
        return Mosaic(([None, first["B"], None, second["B"]], below)), ties, keys
    # Each A is as tall as its side, which leaves no corner empty.
    widths = tuple(width for side in (first, second) for width in (_NARROW_A, _labelled_width(side["D"])))
    heights = tuple(max(_share(len(side[name].classes), 8, 24) for side in (first, second)) for name in "BD")
    return Mosaic(([first["A"], first["B"], second["A"], second["B"]], below), widths, heights), ties, keys


def _legend(operands: Sequence[dict[str, Operand]]) -> list[Key]:
    """Two sides with different numbers of threads have a legend each."""
    legends = dict.fromkeys(next(iter(found.values())).paint.legend for found in operands)
    if len(legends) == 1:
        return list(next(iter(legends)))
    return [
        key._replace(text=f"{place}: {key.text}" if key is legend[0] else key.text)
        for place, legend in zip(("left", "right"), legends, strict=True)
        for key in legend
    ]


def arranged(
    sides: Sequence[Variant],
    operand: str | None = None,
    block: int = 0,
    pick: Pick | None = None,
    *,
    compact: bool = False,
) -> Figure:
    """One instruction or two. With no operand, a product is drawn whole.

    A `compact` one suits a page, where the registers scroll.
    """
    if len({side.instruction.is_product for side in sides}) > 1:
        raise LayoutError("a product and a copy cannot be put side by side; choose two of one kind")
    operands = [shown_operands(side, operand, block) for side in sides]
    whole = operand is None and sides[0].instruction.is_product
    keys: list[Key] = []
    caption = []
    if len(sides) == 1:
        body, ties = _alone(sides[0], operands[0], whole, compact)
        holder = next(iter(operands[0].values())).fragment.thread_name
        caption.append(f"An element shows the {holder} that holds it, and one outline is one register.")
    else:
        body, ties, keys = _paired(sides, operands, whole, compact)
        caption.append(compared(*operands))
    if pick:
        chosen = operands[-1] if pick.panel.endswith(SECOND) else operands[0]
        lines = selection(chosen, operand_of(pick.panel), pick, REGISTERS in pick.panel)
        caption += [f"{title}: {'; '.join(parts)}." for title, parts in lines]
    for side, found in zip(sides, operands, strict=True):
        by_evidence: dict[str, list[str]] = {}
        for name, one in found.items():
            by_evidence.setdefault(one.layout.evidence, []).append(one.symbol if len(found) == 1 else name)
        of = f" of {heading(side)}" if len(sides) > 1 else ""
        caption += [f"Evidence for {', '.join(names)}{of}: {words}." for words, names in by_evidence.items()]
    title = " beside ".join(map(heading, sides))
    return Figure(title, body, (*_legend(operands), *keys), tuple(caption), tuple(ties)).picked(pick)
