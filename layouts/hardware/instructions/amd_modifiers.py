"""CBSZ, ABID, BLGP, OPSEL and NEG: what each instruction allows, and what each does to a fragment."""

from __future__ import annotations

from ...core.errors import LayoutError
from .fragment import REGISTER_BITS, Fragment, LaneSource
from .instruction import Instruction
from .modifiers import FORMATS, SCALE_FORMATS, Legal, Modifiers

_HALVES = ("f16", "bf16")
_SIGN_BITS = {"A": 1, "B": 2, "C": 4}  # Each operand's bit in NEG and NEG_HI, and in BLGP on f64.
# A modifier that moves data between lanes leaves two questions, and each view answers one.
_TWO_MAPS = (
    "So an element has two lanes. It is 'read from' the lane whose register is multiplied as that element, "
    "which the product picture shows. What the plain map loads as that element is 'delivered to' "
    "the multiplier at another lane, which parse, who and Explore show."
)
_BLGP = {
    1: (LaneSource(31), "lanes 0 to 31 stand for both halves of the wave"),
    2: (LaneSource(31, 32), "lanes 32 to 63 stand for both halves of the wave"),
    3: (LaneSource(63, 16), "each lane's B is read from the lane 16 above it"),
} | {4 + n: (LaneSource(15, 16 * n), f"lanes {16 * n} to {16 * n + 15} stand for every 16") for n in range(4)}


def _index_sets(instruction: Instruction) -> range:
    """One register holds the indices of several instructions, side by side."""
    holders = instruction.lanes
    if (instruction.a, instruction.k) == ("iu4", 32):
        holders = 32  # Its A is not spread over the upper half of a wave64.
    return range(REGISTER_BITS * holders // (instruction.m * instruction.k))


def _negates_by_blgp(instruction: Instruction) -> bool:
    return instruction.a == "f64" and instruction.generation in ("cdna3", "cdna4")


def of_cdna(instruction: Instruction) -> Legal:
    if instruction.a == "f8f6f4":
        formats = dict.fromkeys(("cbsz", "blgp", "format"), range(len(FORMATS)))
        return formats | (dict.fromkeys(("opsel", "opsel_b"), range(4)) if instruction.scaled else {})
    if instruction.sparse:
        return {"cbsz": range(4), "abid": _index_sets(instruction)}
    if instruction.a == "f64":
        return {"blgp": range(8)} if _negates_by_blgp(instruction) else {}
    if instruction.blocks > 1:
        blocks = instruction.blocks
        return {"cbsz": range(blocks.bit_length()), "abid": range(blocks), "blgp": range(8)}
    return (
        {"blgp": range(8)} if instruction.generation in ("cdna1", "cdna2") or instruction.a == "f32" else {}
    )


def of_rdna(instruction: Instruction) -> Legal:
    legal: dict[str, range] = {}
    if instruction.sparse and len(sets := _index_sets(instruction)) > 1:
        legal["opsel"] = sets
    elif instruction.generation == "rdna3" and instruction.d in _HALVES:
        legal["opsel"] = range(0, 8, 4)
    if instruction.a in _HALVES:
        return legal | {"neg": range(8), "neg_hi": range(8)}
    return legal | ({"neg": range(4)} if instruction.a.startswith("iu") else {})


def of_gfx1250(instruction: Instruction) -> Legal:
    legal: dict[str, range] = {}
    if instruction.sparse:
        return legal
    if fields := format_fields(instruction):
        legal |= dict.fromkeys((*fields.values(), "format"), range(len(FORMATS)))
    if instruction.scaled:
        # The scales of 32 rows fill the wave, which leaves no half to choose.
        legal |= {"matrix_a_scale": range(32 // instruction.m), "matrix_b_scale": range(2)}
        legal |= dict.fromkeys(("matrix_a_scale_fmt", "matrix_b_scale_fmt"), range(len(SCALE_FORMATS)))
    if instruction.a == "iu8":
        return {"neg": range(4)}
    only_c = range(0, 8, 4)
    return legal | {
        "neg": range(8) if instruction.a in (*_HALVES, "f32", "f64") else only_c,
        "neg_hi": range(8) if instruction.a in _HALVES else only_c,
    }


def format_fields(instruction: Instruction) -> dict[str, str]:
    """The modifier that selects each input's format, if the instruction mixes formats."""
    if instruction.a != "f8f6f4":
        return {}
    if instruction.family == "mfma":
        return {"A": "cbsz", "B": "blgp"}
    return {"A": "matrix_a_fmt", "B": "matrix_b_fmt"}


def format_of(instruction: Instruction, operand: str, modifiers: Modifiers) -> tuple[str, str]:
    """The format of an f8f6f4 input, and a note on how it was chosen."""
    field, names = format_fields(instruction)[operand], list(FORMATS)
    chosen = {modifiers[name] for name in ("format", field) if name in modifiers}
    if len(chosen) > 1:
        by_field, by_name = names[modifiers[field]], names[modifiers["format"]]
        raise LayoutError(
            f"{field} = {modifiers[field]} makes {operand} {by_field}, not {by_name}; leave it or format out"
        )
    if not chosen:
        others = ", ".join(names[1:])
        return names[0], f"{operand} is fp8, as with {field.upper()} = 0; the modifier format gives {others}."
    number = chosen.pop()
    return names[number], f"{operand} is {names[number]}, which {field.upper()} = {number} selects."


def _in_set(fragment: Fragment, field: str, number: int) -> Fragment:
    """The same slots, `number` times their joint width further up the register."""
    if not number:
        return fragment
    first = number * fragment.values * fragment.bits
    return fragment.noting(f"{field} = {number}: it is read from bit {first} up.", first_bit=first)


def _broadcast(instruction: Instruction, fragment: Fragment, cbsz: int, abid: int) -> Fragment:
    size, m = 1 << cbsz, instruction.m
    note = (
        f"CBSZ = {cbsz}, ABID = {abid}: every {size} blocks multiply by the A of block {abid} among them. "
        f"{_TWO_MAPS}"
    )
    evidence = fragment.evidence
    if size < instruction.blocks:
        span = 64 >> cbsz
        evidence = (
            "disputed: as in AMD's calculator; the CDNA3 ISA guide has each lane read "
            f"lane % {span} + {span * abid} instead, and no test on hardware was found"
        )
    return fragment.noting(note, move=LaneSource(63 & ~((size - 1) * m), abid * m), evidence=evidence)


def on_cdna(instruction: Instruction, operand: str, fragment: Fragment, modifiers: Modifiers) -> Fragment:
    cbsz, abid, blgp = (modifiers.get(name, 0) for name in ("cbsz", "abid", "blgp"))
    if instruction.a == "f8f6f4":
        field = "opsel_b" if operand == "sfb" and "opsel_b" in modifiers else "opsel"
        is_scale = operand in ("sfa", "sfb")
        return _in_set(fragment, field.upper(), modifiers.get(field, 0)) if is_scale else fragment
    if instruction.sparse:
        if operand == "index" and cbsz and abid:
            return fragment.noting("ABID is ignored while CBSZ is not 0, so the first index set is read.")
        return _in_set(fragment, "ABID", abid) if operand == "index" else fragment
    if abid >= 1 << cbsz:
        raise LayoutError(
            f"abid = {abid} is not one of the {1 << cbsz} blocks that cbsz = {cbsz} groups; "
            f"lower abid, or raise cbsz to {abid.bit_length()}"
        )
    if _negates_by_blgp(instruction):
        if blgp & _SIGN_BITS.get(operand, 0):
            return fragment.noting(f"BLGP = {blgp} negates {operand}.", signs=("-x",) * fragment.values)
    elif operand == "A" and cbsz:
        return _broadcast(instruction, fragment, cbsz, abid)
    elif operand == "B" and blgp:
        move, effect = _BLGP[blgp]
        return fragment.noting(f"BLGP = {blgp}: {effect}. {_TWO_MAPS}", move=move)
    return fragment


def _signed(instruction: Instruction, operand: str, fragment: Fragment, low: bool, high: bool) -> Fragment:
    """`low` and `high` are this operand's bits of NEG and NEG_HI."""
    if instruction.a.startswith("iu"):
        note = f"{operand} is {'signed' if low else 'unsigned'}, as its bit of NEG is {low:d}."
        return fragment if operand == "C" else fragment.noting(note)
    if not (low or high) or (operand == "C" and instruction.sparse):
        return fragment
    if operand == "C":
        sign = ("-" if low else "") + ("|x|" if high else "x")
        return fragment.noting(
            f"NEG and NEG_HI turn each x of C into {sign}.", signs=(sign,) * fragment.values
        )
    if instruction.a not in _HALVES:
        return fragment.noting(f"NEG negates {operand}.", signs=("-x",) * fragment.values)
    halves = "both halves" if low and high else "the low half" if low else "the high half"
    signs = tuple("-x" if negated else "x" for negated in (low, high)) * (fragment.values // 2)
    # A slot of a sparse A is a whole register, with one element in each half.
    note = f"NEG and NEG_HI negate {halves} of each register of {operand}."
    return fragment.noting(note, signs=signs if fragment.group == 1 else ())


def on_rdna(instruction: Instruction, operand: str, fragment: Fragment, modifiers: Modifiers) -> Fragment:
    opsel = modifiers.get("opsel", 0)
    if operand == "index":
        return _in_set(fragment, "OPSEL", opsel)
    if operand in ("C", "D") and opsel and not instruction.sparse:
        fragment = fragment.noting("OPSEL = 4: each value is in the high half of its register.", first_bit=16)
    if operand not in _SIGN_BITS:
        return fragment
    low, high = (bool(modifiers.get(name, 0) & _SIGN_BITS[operand]) for name in ("neg", "neg_hi"))
    return _signed(instruction, operand, fragment, low, high)
