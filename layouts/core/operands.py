"""The operands of a product, under the names that vendors and people give them."""

from .wording import as_text

_OPERANDS = {
    spelling: operand
    for operand, spellings in {
        "A": "a",
        "B": "b",
        "C": "c",
        "D": "d r acc accumulator registers",
        "index": "index k e metadata",
        "sfa": "sfa sa scale_a",
        "sfb": "sfb sb scale_b",
        "address": "address addresses",
    }.items()
    for spelling in spellings.split()
}


def operand_named(name: object) -> str:
    """An operand's own name, from any of its usual ones; empty if it is none."""
    return _OPERANDS.get(as_text(name).strip().lower(), "")


def tile_operand(name: object) -> str:
    """As `operand_named`, for a tiled product. Its one accumulator is C, which also stands for D."""
    operand = operand_named(name)
    return "C" if operand == "D" else operand
