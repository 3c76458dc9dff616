"""The state of each page, as plain data. Pages, figures, exports, lessons and commands all use these."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, get_args, get_origin, get_type_hints

from ..layouts.core import stored
from ..layouts.core.errors import LayoutError
from ..layouts.core.query import Pairs, Query
from ..layouts.core.wording import quoted
from ..layouts.hardware.tmem.shapes import KINDS

ROLES = {"write": "st", "read": "ld"}  # The two accesses of a tile, each with its plain instruction.
Colour = Annotated[str, ("warp", "lane", "thread", "register")]
Operation = tuple[Literal["reduce", "slice", "embed_inner", "embed_outer"], str]
_NO_TEXT, _ROW_MAJOR, _MFMA = Query(), Query.of("row_major"), Query.of("v_mfma_f32_16x16x16_f16")


@dataclass(frozen=True, kw_only=True)
class ViewState:
    """All that decides what a page shows. Links and exports hold the fields that are not defaults.

    So a field's name and its default must never change; docs/reference/formats.md lists them.
    """

    page: ClassVar[str]
    DERIVED: ClassVar[tuple[str, ...]] = ()  # Fields that follow from the others, and so are no step to undo.

    @classmethod
    def restore(cls, given: Mapping[str, Any]) -> Self:
        """From fields that came from outside. Those left out get their defaults."""
        return cls(**stored.restore(stored_fields(cls), given))  # type: ignore[arg-type]

    def stored(self) -> dict[str, Any]:
        """Ready for JSON, with the page's name."""
        return {"page": self.page, **stored.store(stored_fields(type(self)), self)}  # type: ignore[arg-type]


@cache
def stored_fields(kind: type[ViewState]) -> dict[str, stored.Field]:
    hints = get_type_hints(kind, include_extras=True)
    return {field.name: stored.Field(field.default, _reader(hints[field.name])) for field in fields(kind)}


def _reader(hint: Any) -> Callable[[Any], Any]:
    """The check for a stored value of this type."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is None:
        return {str: stored.text, int: stored.integer, bool: stored.flag}.get(hint) or hint.restore
    if origin is Literal:
        return stored.among(parts)
    if origin is Annotated:  # With the values that it may take.
        return stored.among(parts[1])
    if origin is not tuple:  # It is `X | None`.
        return stored.optional(_reader(parts[0]))
    if parts[-1] is Ellipsis:
        return stored.many(_reader(parts[0]))
    readers, listed = list(map(_reader, parts)), stored.many(lambda item: item)
    return lambda value: tuple(read(item) for read, item in zip(readers, listed(value), strict=True))


class Pick(NamedTuple):
    """A cell of a named panel. For a Plot, the row is 0 and the column is a bar's number."""

    panel: str
    row: int
    column: int

    @classmethod
    def restore(cls, given: Any) -> Pick:
        """From the list of three that a link holds."""
        panel, row, column = given
        return cls(stored.text(panel), stored.integer(row), stored.integer(column))


@dataclass(frozen=True, kw_only=True)
class ExploreState(ViewState):
    page = "explore"

    source: Query = _NO_TEXT
    steps: tuple[Operation, ...] = ()
    other: str = ""  # The out distribution of Register moves.
    colour: Colour = "warp"
    axes: tuple[int, ...] | None = None
    warp: int | None = None
    thread: int | None = None
    value: int | None = None
    at: tuple[int, ...] | None = None
    slot: int | None = None
    view: Annotated[str, ("structure", "registers")] = "structure"  # What stands beside the tile.
    tab: Literal["wiring", "operations", "moves", "tables", "code"] = "wiring"


@dataclass(frozen=True, kw_only=True)
class KernelState(ViewState):
    page = "kernel"
    INPUTS: ClassVar = ("source", "block", "args", "grid", "index")  # All that decides a report.
    CHOICES: ClassVar = ("chosen", "view", "fix", "tensor", "at")  # What is shown of it.
    DERIVED = ("report", "checked")

    source: Query = _NO_TEXT  # Its pick is the kernel's name.
    block: str = ""
    args: Pairs = ()
    grid: str = ""
    index: str = ""
    report: str = ""  # As JSON, so that a link opens with no compiler.
    checked: str = ""  # A digest of the inputs that the report is of.
    chosen: str = ""  # A stage or a problem; by default the most urgent.
    view: Annotated[str, ("", "problem", "banks", "layout", "tile", "wiring", "tmem", "element", "code")] = ""
    fix: int = 0
    tensor: str = ""  # With `at`, the element that is followed.
    at: tuple[int, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class InstructionsState(ViewState):
    page = "instructions"

    chosen: Query = _MFMA
    beside: Query | None = None
    operand: str | None = None
    block: int = 0
    selected: Pick | None = None
    tab: Literal["maps", "gemm"] = "maps"
    # The search and its filters.
    words: str = ""
    vendor: str = ""
    arch: str = ""
    dtype: str = ""
    shape: str = ""
    # The block GEMM tab.
    gemm_form: Literal["built", "xdl", "warp", "mfma", "wmma", "given"] = "built"
    gemm_entries: Pairs = ()  # Those that are not at their defaults, such as "xdl.K1".
    gemm_given: Query = _NO_TEXT  # A product that another page handed over.
    gemm_operand: Annotated[str, ("A", "B", "C")] = "C"  # The one to hand over.
    gemm_colour: Colour = "warp"
    gemm_warp: int | None = None
    gemm_selected: Pick | None = None


class AccessFields(NamedTuple):
    """A tile's write or its read, as a state holds it."""

    query: Query
    op: str = ""  # Empty for the default.
    lane_bytes: int | None = None
    transposed: bool = False

    @staticmethod
    def names(role: str) -> tuple[str, ...]:
        return role, f"{role}_op", f"{role}_bytes", f"{role}_transposed"

    def named(self, role: str) -> dict[str, Any]:
        """As keywords for a state. `role` is "write" or "read"."""
        return dict(zip(self.names(role), self, strict=True))


@dataclass(frozen=True, kw_only=True)
class TileState(ViewState):
    """A tile in shared memory with its write and its read, which two pages take."""

    shape: str = ""
    dtype: str = ""
    axes: str = ""
    write: Query = _NO_TEXT
    write_op: str = ""
    write_bytes: int | None = None
    write_transposed: bool = False
    read: Query = _NO_TEXT
    read_op: str = ""
    read_bytes: int | None = None
    read_transposed: bool = False

    def access_fields(self, role: str) -> AccessFields:
        return AccessFields(*(getattr(self, name) for name in AccessFields.names(role)))


@dataclass(frozen=True, kw_only=True)
class SharedMemoryState(TileState):
    page = "shared_memory"

    mode: Literal["tile", "addresses"] = "tile"
    arch: str | None = None
    wave: int | None = None
    memory: Query = _ROW_MAJOR
    pitch: str = ""
    col_major: bool = False
    addresses: str = ""
    global_addresses: str = ""
    address_op: str = "ld"
    address_bytes: int = 4
    # What is drawn. None stands for the worst access, instruction or phase, and for the best fix.
    access: Annotated[str, tuple(ROLES)] | None = None
    instruction: int | None = None
    phase: int | None = None
    whole: bool = False
    after: bool = True
    fix: int | None = None
    tab: Literal["fixes", "phases", "memory", "global"] = "fixes"


@dataclass(frozen=True, kw_only=True)
class TensorMemoryState(ViewState):
    page = "tensor_memory"

    tab: Literal["plan", "access", "descriptors", "mojo"] = "plan"
    selected: Pick | None = None
    plan: str = ""
    step: int | None = None
    editor: Literal["table", "toml"] = "table"
    access: Query = _NO_TEXT
    descriptor: str = ""
    kind: Annotated[str, tuple(KINDS)] = "f16"
    opcode: int | None = None
    rows: int = 64
    dtype: str = "f16"
    major: Annotated[str, ("K", "MN")] = "K"
    mojo: Query = _NO_TEXT
    mojo_view: Annotated[str, ("blocks", "C", "A")] = "blocks"
    mojo_step: int | None = None


@dataclass(frozen=True, kw_only=True)
class CompareState(ViewState):
    page = "compare"

    tab: Literal["compare", "chain", "translate", "conversions", "algebra"] = "compare"
    a: Query = _NO_TEXT
    b: Query = _NO_TEXT
    accumulator: Query = _NO_TEXT
    next_a: Query = _NO_TEXT
    ttgir: Query = _NO_TEXT
    expression: Query = _NO_TEXT
    transposed: bool = False
    remedy: int = 0
    view: Annotated[str, ("tiles", "registers", "distance")] = "tiles"
    colour: Colour = "warp"
    mark: Annotated[str, ("furthest", "all")] = "furthest"
    titles: tuple[str, str] = ("From", "To")
    selected: Pick | None = None


@dataclass(frozen=True, kw_only=True)
class ConfirmState(TileState):
    page = "confirm"

    tab: Literal["suite", "layout", "operand", "banks"] = "suite"
    words: str = ""
    instruction: str = ""
    memory: str = ""
    fix: str = ""
    layout: Query = _NO_TEXT
    partner: Query = _NO_TEXT
    operand: Annotated[str, ("A", "B", "D")] = "A"
    transposed: bool = False
    paired: bool = False
    arch: str = ""
    recording: str = "suite"
    own_report: str = ""  # Only its name.
    probe: str = ""
    report: str | None = None  # An export holds the report that it drew, as JSON. A link never does.


@dataclass(frozen=True, kw_only=True)
class LearnState(ViewState):
    page = "learn"

    lesson: str = ""
    step: str = ""


STATES: dict[str, type[ViewState]] = {
    kind.page: kind
    for kind in (
        ExploreState,
        KernelState,
        InstructionsState,
        SharedMemoryState,
        TensorMemoryState,
        CompareState,
        ConfirmState,
        LearnState,
    )
}


def restore_state(given: Mapping[str, Any]) -> ViewState:
    """The state of whichever page a link or an export names."""
    page = given.get("page", ExploreState.page)
    if not isinstance(page, str) or page not in STATES:
        raise LayoutError(f"this opens the page {quoted(page)}, which this version of tilescope lacks")
    return STATES[page].restore(given)
