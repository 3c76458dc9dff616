"""One instruction's byte addresses as text: a list with an entry for each lane, or C in `lane`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from math import prod
from typing import NamedTuple

import numpy as np

from ...core.errors import LayoutError, MissingOption
from ...core.limits import nesting_limit
from ...core.names import note_text
from ...core.wording import shape_text
from ...evaluation.defines import Define, Defines
from ...evaluation.frames import integers
from ...evaluation.values import Struct, Value
from ...evaluation.varying import Mask, Varying
from ...syntax.cpp.numbers import Unsigned
from ...syntax.source import Source, Text, decode, plain
from .address_list import has_lane_labels, listed_addresses
from .arrays import Role, name_position
from .formula import Formula, check_length
from .shared_accesses import SharedAccesses

Block = tuple[int, ...]

_LANE = re.compile(r"\b(?:lane|threadIdx|__lane_id|get_lane_id|canonical_lane_idx)\b")
_LARGEST_BLOCK = 1024
_USUAL_BLOCKS = (1024, 512, 256, 128, 64)
_OTHER_AXES = re.compile(r"threadIdx\s*+\.\s*+[yz]|\bblockDim\b|\bdim3\b|<<<")
_LANE_FROM_X = re.compile(
    r"(?i:lane)\w*+\s*+=\s*+\(?\s*+threadIdx\.x\s*+(?:&\s*+(?:31|63|0x1[fF])|%\s*+(?:32|64|warpSize))\b"
)
_LANE_CALLS = ("__lane_id()", "get_lane_id()", "cutlass::canonical_lane_idx()")


class Addresses(NamedTuple):
    warps: list[list[int | None]]  # None is an inactive lane. Only threadIdx gives several warps.
    roles: frozenset[Role] = frozenset()  # What the text does at these addresses, if it says.
    lane_bytes: int | None = None  # What each lane moves, if the text says.
    notes: tuple[str, ...] = ()


def parse_addresses(
    text: Text, lanes: int, define: Define | None = None, role: Role | None = None, block: Block | None = None
) -> Addresses:
    """`role` chooses between the text's loads and its stores. `block` is the shape of the thread block."""
    Defines(define)  # It is checked here, since a list of addresses does not need it.
    source = Source.read(text)
    check_length(source.text)
    note_text(source.code)
    words = f"{source.text} {list((define or {}).values())}"
    if not has_lane_labels(source.text) and _LANE.search(words):
        with nesting_limit():
            if block is None and _runs_along_x(source, define or {}):
                return _any_warp(source, lanes, define or {}, role)
            return _computed(_formula(source, lanes, define or {}, block), lanes, role)
    # Cleaning would take a column of numbers for line numbers, so a list is read as it was given.
    raw = decode(text) if isinstance(text, bytes) else text if isinstance(text, str) else source.text
    return Addresses([listed_addresses(plain(raw).replace("\r", "\n"))])


def _runs_along_x(source: Source, define: Define) -> bool:
    """Whether a text that names no block shows that its warps lie along x.

    It does if it is a whole kernel that has no other axis, or if it takes its lane from threadIdx.x.
    """
    code = source.code
    is_open = "threadIdx" in code and "threadIdx.x" not in define and not _OTHER_AXES.search(code)
    return is_open and ("__global__" in code or bool(_LANE_FROM_X.search(code)))


def _any_warp(source: Source, lanes: int, define: Define, role: Role | None) -> Addresses:
    """The first warp, if each later one that stays within its array only shifts those addresses."""
    first = _computed(_formula(source, lanes, define, (lanes,)), lanes, role)
    for threads in _USUAL_BLOCKS:
        with suppress(LayoutError):
            warps = _computed(_formula(source, lanes, define, (threads,)), lanes, role).warps
            break
    else:
        warps = first.warps
    if len({_pattern(warp) for warp in warps if any(address is not None for address in warp)}) > 1:
        raise MissingOption(
            "the warps of this text differ, so its cost depends on the block; give block", "block"
        )
    note = "No block was given, so this is the first warp of a block that lies along x."
    return first._replace(notes=(*first.notes, note))


def _pattern(warp: Sequence[int | None]) -> tuple[int | None, ...]:
    """A warp's addresses, from the word that its lowest is in."""
    start = min(address for address in warp if address is not None) // 4 * 4
    return tuple(None if address is None else address - start for address in warp)


def _formula(source: Source, lanes: int, define: Define, block: Block | None) -> Formula:
    """The text with its inputs, each an array of [warp, lane]."""
    plain_text = Formula(source, {}, define)
    inputs: dict[str, Value] = {"__lane": Varying(np.arange(lanes)[None], "lane")}
    if not any(found.name == "lane" and found.value for found in plain_text.declarations("lane")):
        inputs["lane"] = inputs["__lane"]
    names: dict[str, int | str] = dict.fromkeys(_LANE_CALLS, "__lane") | {"warpSize": lanes}
    live: Mask = True
    uses_threads = "threadIdx" in f"{plain_text.tokens.words} {[*define.values()]}"
    if block := _block(plain_text, block):
        thread = np.arange(-(-prod(block) // lanes) * lanes).reshape(-1, lanes)
        live = thread < prod(block)
        lengths = (*block, 1, 1)[:3]
        indices = np.unravel_index(thread % prod(block), lengths, order="F")
        inputs["threadIdx"] = _dim3("threadIdx", [Varying(index, "", Unsigned) for index in indices])
        inputs["blockDim"] = _dim3("blockDim", list(map(Unsigned, lengths)))
    elif uses_threads and "threadIdx.x" not in define:
        raise MissingOption(
            "which lane has which threadIdx depends on the block; add a line such as dim3 blockDim(32, 8); "
            "or give block, or write the index in lane",
            "block",
        )
    return Formula(source, inputs, {**names, **define}, live=live)


def _dim3(name: str, parts: Sequence[Value]) -> Struct:
    return Struct(name, dict(zip("xyz", parts, strict=True)).get, "a dim3")


def _block(formula: Formula, given: Block | None) -> Block | None:
    """The user's block, or else the one that the text declares as blockDim."""
    tokens = formula.tokens
    declared = [found for found in formula.declarations("blockDim") if found.name == "blockDim"]
    if not given and len(declared) == 1 and tokens[opener := name_position(tokens, declared[0]) + 1] == "(":
        given = tuple(integers(map(formula.constant, tokens.split(tokens.inside(opener)))))
    if given and (len(given) > 3 or min(given) < 1 or prod(given) > _LARGEST_BLOCK):
        raise LayoutError(f"a block has up to 3 axes and 1 to 1,024 threads, unlike {shape_text(given)}")
    return given


def _computed(formula: Formula, lanes: int, role: Role | None) -> Addresses:
    shared = SharedAccesses(formula, counts_bytes=True)
    accesses, unit, lane_bytes = shared.picked(), 1, None
    accesses = [one for one in accesses if one.role in (role, "update", "element", "address")] or accesses
    if accesses:
        found, array = shared.index(accesses), accesses[0].array
        if found.type is None:
            raise array.error(
                f"an index of {array} counts elements, and addresses are in bytes; declare the array, "
                f"as in __shared__ float {array}[1024]; or give the index times the element's size"
            )
        unit = shared.element_bytes(found.type)
        widths = {shared.element_bytes(one.cast or found.type) for one in accesses if one.role != "address"}
        if len(widths) > 1:
            raise array.error(f"the accesses of {array} differ in width; give the one that is meant alone")
        lane_bytes = next(iter(widths), None)
    elif arrays := shared.arrays():
        name = arrays[0].name
        raise formula.tokens.error(
            f"the text never accesses {name}, so its result may count elements or bytes; "
            f"end it with {name}[…], or leave the declaration out and give bytes",
            arrays[0].span,
        )
    else:
        found = formula.number()
    if found.doubt:
        raise LayoutError(f"this may not be the formula that is meant: {found.doubt}")
    numbers = found.value.numbers
    numbers = np.where(found.live & (numbers != -1), numbers.astype(object) * unit, np.array(None))
    warps = np.broadcast_to(numbers, np.broadcast_shapes(numbers.shape, (1, lanes))).tolist()
    return Addresses(warps, frozenset(one.role for one in accesses), lane_bytes, formula.notes)
