"""Making a placement from unchecked arguments, and refusing one that no source shows."""

from __future__ import annotations

from ...core.arguments import flag, number_among, whole, word_among
from ...core.digits import Ints
from ...core.dtypes import find_dtype
from ...core.errors import LayoutError, LimitError
from ...core.limits import check_size
from ...core.wording import either
from ...syntax.shapes import Shape, read_shape
from .geometry import LANES
from .placement import DATA_PATHS, ROLES, SCALES, Placement
from .shapes import describe_ns, legal_ms, legal_ns

MOST_COLUMNS = 8192  # One buffer may be far too wide, so that a plan can still say by how much.
A_TYPES = ("bf16", "f16", "tf32", "e4m3", "e5m2", "s8", "u8", "e2m1")
_ROLE_NAMES = {
    **dict.fromkeys(("accumulator_tiled", "acc", "c", "d"), "accumulator"),
    **dict.fromkeys(("e", "index"), "metadata"),
    "sa": "sfa",
    "sb": "sfb",
}
_STEP_COLUMNS = 8  # What one dense MMA reads of A, whatever its type.


def role_named(role: object) -> str:
    word = role.strip().lower() if isinstance(role, str) else ""
    return word_among(_ROLE_NAMES.get(word, role), "role", ROLES)


def checked_dtype(role: str, dtype: str | None) -> str:
    if dtype is None and role == "a":
        raise LayoutError("an A operand needs its dtype, such as bf16: that decides how many share a column")
    if role == "metadata" and dtype in (None, "f32"):  # f32 is every caller's default.
        raise LayoutError("metadata needs the dtype of its sparse A, such as f16: that decides its map")
    name = find_dtype(dtype).name if dtype is not None else "f32"
    bits = find_dtype(name).bits
    if role == "accumulator" and name not in ("f32", "f16", "s32"):
        raise LayoutError(f"an accumulator is f32, f16 or s32, not {name}; an operand in TMEM has the role a")
    if role in SCALES:
        if (bits != 8 or name == "bool") and name != "f32":  # f32 is every caller's default.
            raise LayoutError(f"a scale factor is one byte, ue8m0 or ue4m3, not {name}")
        return name if bits == 8 else "ue8m0"
    if role == "a" and bits == 6:
        raise LayoutError("no vendor's table shows which bits a 6-bit A uses; it takes the columns of e4m3")
    if role in ("a", "metadata"):
        if name not in (*A_TYPES, "f32", "e2m3", "e3m2"):
            raise LayoutError(f"an A operand is {either(A_TYPES)}, not {name}")
        return name
    if bits not in (8, 16, 32):
        raise LayoutError(f"a raw buffer has elements of 8, 16 or 32 bits, not {name}")
    return name


def check_padding(role: str, dtype: str, fp4_padded: bool | None) -> None:
    if (role, dtype) == ("a", "e2m1") and fp4_padded is None:
        raise LayoutError(
            "a 4-bit A has two formats: give fp4_padded=true for kinds f8f6f4 and mxf8f6f4 (a byte each), "
            "or fp4_padded=false for mxf4 and mxf4nvf4 (two to a byte)"
        )
    if (role, dtype) != ("a", "e2m1") and fp4_padded is not None:
        raise LayoutError("only an A operand of e2m1 takes fp4_padded")


def _check_m(placement: Placement) -> None:
    m, form = placement.mma_shape[0], (placement.cta_group, placement.ws)
    if (form[0], m, form[1]) in DATA_PATHS:
        return
    ways = {256: ["cta_group = 2 splits 256 rows over a pair of CTAs"], 32: ["M = 32 needs ws"]}.get(m, [])
    if placement.role == "accumulator" and m % 128 == 0:
        ways.append("mma_shape cuts an accumulator into several tiles")
    where = "with ws" if placement.ws else f"with cta_group {placement.cta_group}"
    raise LayoutError("; ".join([f"{where}, M is {either(legal_ms('f16', *form))}, not {m}", *ways]))


def _check_accumulator(placement: Placement) -> None:
    (rows, width), (m, n) = placement.shape, placement.mma_shape
    ns = legal_ns("f16", placement.cta_group, placement.ws)
    if n not in ns:
        wide = "; mma_shape cuts a wider accumulator into several tiles" if n > ns[-1] else ""
        raise LayoutError(f"the N of such an MMA is {describe_ns(ns)}, not {n}{wide}")
    if rows % m or width % n:
        raise LayoutError(f"{rows}x{width} is not a whole number of {m}x{n} tiles")


def _check_scales(placement: Placement) -> None:
    rows, (m, n), ms = placement.shape[0], placement.mma_shape, legal_ms("mxf4", placement.cta_group)
    if placement.role == "sfb" and (m not in ms or n != rows):
        shapes = either(f"{legal}x{rows}" for legal in ms)
        raise LayoutError(f"the mma_shape of these scales is their MMA's M x N: {shapes}, not {m}x{n}")
    if rows not in (128, 256) and (placement.role, placement.cta_group, m) == ("sfb", 2, 128):
        raise LayoutError(f"in a pair with M = 128, B's scales are known for N = 128 or 256, not {rows}")
    if rows not in (128, 256):
        raise LayoutError(f"scale factors come for 128 or 256 rows, not {rows}; round up to one of those")


def _check_metadata(placement: Placement) -> None:
    (rows, chunks), bits = placement.shape, find_dtype(placement.dtype).bits
    if not placement.ws and rows != LANES * placement.cta_group:
        raise LayoutError("without ws, a vendor's table shows metadata only for 128 rows in each CTA")
    if chunks % (step := 8 if bits > 8 else 16):
        raise LayoutError(
            f"one MMA of {placement.dtype} reads the indices of {step} chunks of each row, "
            f"and {chunks} is no multiple of that"
        )


def _check_shape(placement: Placement) -> None:
    role, (rows, width) = placement.role, placement.shape
    if role not in ("accumulator", "sfb") and placement.mma_shape != placement.shape:
        raise LayoutError("only an accumulator and sfb take mma_shape; place each other tile by itself")
    if placement.scale_id and role not in SCALES:
        raise LayoutError("only sfa and sfb take scale_id")
    if placement.ws and role in ("a", "sfa", "sfb"):
        what = "no vendor's table shows where A lives under .ws" if role == "a" else ".ws takes no scales"
        raise LayoutError(f"{what}; leave ws out, or reserve the columns with the role raw")
    if role in ("accumulator", "a", "metadata"):
        _check_m(placement)
    if role == "accumulator":
        _check_accumulator(placement)
    if role == "a" and width % (step := _STEP_COLUMNS * placement.per_cell):
        raise LayoutError(
            f"one MMA reads {step} {placement.dtype} along K, and {width} is no multiple of that"
        )
    if role in SCALES:
        _check_scales(placement)
    if role == "metadata":
        _check_metadata(placement)
    if role == "raw" and placement.lane + rows > LANES:
        raise LayoutError(f"a raw buffer has a lane for each row, so at most {LANES - placement.lane} rows")


def _check_lanes(placement: Placement) -> None:
    half = placement.letter == "F"
    if placement.lane and not half and placement.role != "raw":
        raise LayoutError("only M = 64 on one CTA without ws (layout F) may start at lane 16")
    if placement.interleaved and not (half and placement.role == "accumulator"):
        raise LayoutError("only the M = 64 tiles of an accumulator on one CTA (layout F) interleave")
    if placement.interleaved and placement.lane:
        raise LayoutError("interleaved tiles take both halves of each quarter, so they start at lane 0")


def place(
    role: str,
    shape: Shape,
    dtype: str | None = None,
    cta_group: int = 1,
    ws: bool = False,
    mma_shape: Shape | None = None,
    interleaved: bool = False,
    lane: int = 0,
    fp4_padded: bool | None = None,
    scale_id: int = 0,
) -> Placement:
    """The placement of a matrix. Its rows count both CTAs of a pair, as the instruction's M does."""
    role = role_named(role)
    rows, width = read_shape(shape, ranks=(2,))
    if number_among(cta_group, "cta_group", (1, 2)) == 2 and flag(ws, "ws"):
        raise LayoutError("ws needs cta_group 1")
    usual = (LANES * int(cta_group), rows) if role == "sfb" else (rows, width)
    m, n = usual if mma_shape is None else read_shape(mma_shape, "mma_shape", (2, 3))[:2]
    placement = Placement(
        role=role,
        shape=(rows, width),
        dtype=checked_dtype(role, dtype),
        cta_group=int(cta_group),
        ws=flag(ws, "ws"),
        mma_shape=(m, n),
        interleaved=flag(interleaved, "interleaved"),
        lane=number_among(lane, "lane", (0, 16)),
        fp4_padded=None if fp4_padded is None else flag(fp4_padded, "fp4_padded"),
        scale_id=whole(scale_id, "scale_id", 0, 3),
    )
    check_padding(role, placement.dtype, placement.fp4_padded)
    _check_shape(placement)
    _check_lanes(placement)
    if placement.columns > MOST_COLUMNS:
        raise LimitError(
            f"this takes {placement.columns:,} columns; the limit for a buffer is {MOST_COLUMNS:,}"
        )
    check_size(placement.ctas * LANES * placement.columns * placement.per_cell, "slots")
    return placement


def tmem_cells(
    role: str,
    shape: Shape,
    *,
    dtype: str = "f32",
    cta_group: int = 1,
    ws: bool = False,
    mma_shape: Shape | None = None,
    interleaved: bool = False,
    fp4_padded: bool | None = None,
) -> Ints:
    """Array [row, col] -> (cta, lane, column, bit): where the lowest copy of each element lives.

    `role` is "accumulator" (shape M x N), "a" (M x K), "sfa" or "sfb" (rows x scales along K), "metadata"
    (M x chunks along K, with A's dtype), or "raw". M counts both CTAs of a pair. `mma_shape` cuts an
    accumulator into several MMA tiles, or gives the M x N that "sfb" serves. `interleaved` puts every second
    M = 64 tile at lane 16. An A of e2m1 needs `fp4_padded`: whether each element has a byte to itself.
    """
    return place(role, shape, dtype, cta_group, ws, mma_shape, interleaved, fp4_padded=fp4_padded).cells
