"""What a run found, and its JSON form, which opens on a machine with no GPU.

The records' fields are the stored format: a change to one needs a new VERSION.
"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np

from ..core import stored
from ..core.errors import LayoutError, LimitError
from ..core.evidence import Claim, Level
from ..core.layout import Layout
from ..core.limits import TEXT_BYTES
from ..core.wording import plural

VERSION = 1
KIND = "confirm"
STATUSES = ("passed", "failed", "error", "compiled", "skipped")
PASSED, FAILED, ERROR, COMPILED, SKIPPED = STATUSES
PICTURED_SLOTS = 2**16  # A larger mismatch is described, but not drawn.
TOLERANCE_CYCLES = 0.4  # Between a measured time and its prediction.
REPORT_BYTES = 8 * TEXT_BYTES

_TARGETS_RUN_ON_A_CARD = ("sm_90a",)

ElementTable = tuple[tuple[int, ...], ...]  # [thread][value] -> row-major element, with -1 for none.


class Card(NamedTuple):
    name: str
    arch: str
    driver: str
    ordinal: int = 0  # As its vendor's runtime numbers it.

    def __str__(self) -> str:
        return f"{self.name} ({self.arch})"


class Mismatch(NamedTuple):
    """The map that tilescope draws, and the one that the card showed."""

    operand: str
    shape: tuple[int, ...]
    dims: tuple[str, ...]
    lanes: int
    drawn: ElementTable
    observed: ElementTable
    causes: tuple[str, ...] = ()
    note: str = ""  # What a thread and a value stand for, where they are not registers.

    @property
    def explanations(self) -> tuple[str, ...]:
        return (*self.causes, self.note) if self.note else self.causes

    def layouts(self) -> tuple[Layout, Layout]:
        """The drawn map and the observed one."""
        drawn, observed = (
            Layout.from_elements(np.array(table), shape=self.shape, dims=self.dims, lanes=self.lanes)
            for table in (self.drawn, self.observed)
        )
        return drawn, observed


class Timings(NamedTuple):
    """Cycles for each access pattern, and how often the pattern occurs."""

    predicted: tuple[float, ...]
    measured: tuple[float, ...]
    counts: tuple[int, ...]

    @property
    def totals(self) -> tuple[float, float]:
        """Predicted and measured cycles."""
        return float(np.dot(self.predicted, self.counts)), float(np.dot(self.measured, self.counts))


class Result(NamedTuple):
    name: str
    kind: str
    instruction: str
    status: str
    summary: str
    maps: tuple[Claim, ...] = ()
    wrong_maps_rejected: int = 0
    mismatch: Mismatch | None = None
    timings: Timings | None = None

    @property
    def marks_wrong_products(self) -> bool:
        """Whether -1 in the mismatch marks a wrong sum. A failed product does not reveal the card's map."""
        multiplies = self.kind in ("product", "warpgroup", "operand")
        return multiplies and self.mismatch is not None and bool(self.mismatch.note)


class Tally(NamedTuple):
    """What some results add up to."""

    maps_confirmed: int
    patterns_timed: int
    wrong_maps_rejected: int

    @classmethod
    def of(cls, results: Sequence[Result]) -> Tally:
        return cls(
            len({claim for result in results for claim in result.maps}),
            sum(sum(result.timings.counts) for result in results if result.timings),
            sum(result.wrong_maps_rejected for result in results),
        )


class Report(NamedTuple):
    tilescope: str
    date: str
    target: str
    card: Card | None  # None: the kernels were only compiled.
    compiler: str
    seed: int
    seconds: float
    planned: int  # More than there are results, if the run was cancelled.
    methods: Mapping[str, str]
    results: tuple[Result, ...]

    @property
    def succeeded(self) -> bool:
        statuses = {result.status for result in self.results} - {SKIPPED}
        return len(self.results) == self.planned and statuses in ({PASSED}, {COMPILED})

    @property
    def caveat(self) -> str:
        if self.target in _TARGETS_RUN_ON_A_CARD:
            return ""
        return (
            f"The probes for {self.target} had not yet run on a card when this tilescope was released, "
            "so a failure may be a probe's fault."
        )

    @property
    def took(self) -> str:
        return f"{max(self.seconds, 0.1):g} s"

    @property
    def verdict(self) -> str:
        counts = Counter(result.status for result in self.results)
        first = COMPILED if self.card is None else PASSED if counts[PASSED] or not counts[FAILED] else FAILED
        parts = [f"{counts.pop(first, 0):,} of {plural(self.planned, 'probe')} {first}"]
        parts[0] += f" for {self.target}" if self.card is None else f" on {self.card.name}"
        others = {
            "failed": counts[FAILED],
            "ended in an error": counts[ERROR],
            "skipped": counts[SKIPPED],
            "not finished": self.planned - len(self.results),
        }
        parts += [f"{count:,} {what}" for what, count in others.items() if count > 0]
        return "; ".join(parts) + ("; none was run." if self.card is None else ".")

    def to_json(self) -> str:
        """One line for each result, so that two reports can be diffed."""
        head = {"version": VERSION, "kind": KIND} | _plain(self)
        results = ",\n".join(f"  {json.dumps(result)}" for result in head.pop("results"))
        fields = "".join(f" {json.dumps(name)}: {json.dumps(value)},\n" for name, value in head.items())
        return f'{{\n{fields} "results": [\n{results}\n ]\n}}\n'


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(field) for name, field in value._asdict().items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


_field_types = cache(get_type_hints)


def _read(kind: Any, value: Any) -> Any:
    """A value from JSON, checked against the annotation that the records above give it."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind == ElementTable:
        return stored.many(stored.many(stored.integer, REPORT_BYTES), REPORT_BYTES)(value)
    if origin is tuple:
        return stored.many(partial(_read, arguments[0]), REPORT_BYTES)(value)
    if origin is UnionType:
        return None if value is None else _read(arguments[0], value)
    if origin is Mapping:
        return {_read(str, key): _read(str, text) for key, text in value.items()}
    if kind is str:
        return stored.text(value).encode(errors="replace").decode()  # JSON can spell half a surrogate pair.
    if kind in (int, float):
        if type(value) not in (int, kind) or not 0 <= value < 2**53:
            raise TypeError
        return kind(value)
    if kind is Level:
        return Level(value)
    record = kind(**{name: _read(field, value[name]) for name, field in _field_types(kind).items()})
    if not _is_consistent(record):
        raise ValueError
    return record


def _is_consistent(record: object) -> bool:
    match record:
        case Result(status=status):
            return status in STATUSES
        case Timings(predicted, measured, counts):
            return 0 < len(predicted) == len(measured) == len(counts)
        case Mismatch(shape=shape, dims=dims, lanes=lanes, drawn=drawn, observed=observed):
            tables, elements = np.array([drawn, observed], np.int64), math.prod(shape)
            return (
                tables.ndim == 3
                and all(0 < size <= PICTURED_SLOTS for size in (tables[0].size, elements, lanes))
                and 0 < len(dims) == len(shape) <= 16
                and bool(-1 <= tables.min() <= tables.max() < elements)
            )
    return True


def read_report(data: str | bytes) -> Report:
    """A report from its JSON, in any Unicode encoding."""
    if len(data) > REPORT_BYTES:
        raise LimitError(f"this report is larger than the limit of {REPORT_BYTES >> 20} MB")
    advice = "`tilescope confirm --report FILE` writes one"
    try:
        given = json.loads(data.removeprefix("\ufeff") if isinstance(data, str) else data)
    except (ValueError, RecursionError) as error:
        raise LayoutError(f"this is not a report, as it is not whole JSON ({error}); {advice}") from None
    if not isinstance(given, dict) or given.get("kind") != KIND:
        raise LayoutError(f"this JSON is not a report of probes; {advice}")
    if given.get("version") != VERSION:
        raise LayoutError(f"this tilescope reads reports of version {VERSION}; upgrade it to open this one")
    fields = {}
    for name, kind in _field_types(Report).items():
        try:
            fields[name] = _read(kind, given[name])
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError):
            raise LayoutError(f"this report is damaged: '{name}' is missing or not valid") from None
    report = Report(**fields)
    if report.card is None and any(result.status in (PASSED, FAILED) for result in report.results):
        raise LayoutError("this report is damaged: it has results from a card, but names no card")
    return report
