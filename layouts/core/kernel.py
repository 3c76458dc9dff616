"""All that was found in some files: layouts, memories, tensor memory, and what could not be read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import PurePath
from typing import Generic, NamedTuple, Protocol, TypeVar

from .displayed import html_table
from .errors import LayoutError, Location, MissingPick
from .wording import plural, quoted, shape_text

Pick = str | int | None  # A name or a line; None means the only one.

_MOST_NAMED = 12  # In a message.


class LayoutKind(StrEnum):
    OWNERSHIP = "ownership"  # Which thread holds which element.
    SHARED = "shared memory"
    TENSOR = "tensor memory"
    UNKNOWN = "unknown"


class WrongKind(LayoutError):
    """One kind of thing was used as another. `kind` is what it is."""

    def __init__(self, problem: str, kind: LayoutKind, location: Location | None = None) -> None:
        super().__init__(problem, location)
        self.kind = kind

    @classmethod
    def memory(cls, what: str, location: Location | None = None, otherwise: str = "") -> WrongKind:
        """For a memory that stands where threads' ownership is needed."""
        return cls(
            f"{what} is a memory: it says where elements are stored, not which threads hold them; give it "
            "as a memory, on the Shared memory page, to `tilescope banks --memory` or to parse_memory"
            + otherwise,
            LayoutKind.SHARED,
            location,
        )

    @classmethod
    def ownership(cls, what: str, location: Location | None = None) -> WrongKind:
        """For threads' ownership that stands where a memory is needed."""
        problem = f"{what} says which threads hold elements; it is a layout, not a memory"
        return cls(problem, LayoutKind.OWNERSHIP, location)


class Listed(NamedTuple):
    """Something that a text holds, not yet evaluated."""

    name: str
    location: Location
    derived: bool = False  # It is built from the others, and not written out.


class Entry(NamedTuple):
    """Something that a text holds, and what evaluating it showed. `pick=entry.name` selects it."""

    name: str
    line: int
    needs: tuple[str, ...]  # Names to define first. Defining them may bring up more.
    file: str = ""
    shape: tuple[int, ...] | None = None  # Known once nothing is needed.
    problem: str = ""  # Why it cannot be evaluated, if not for want of names.
    derived: bool = False
    kind: LayoutKind = LayoutKind.UNKNOWN
    dims: tuple[str, ...] = ()
    unit: str = "elements"  # Or "bytes", for a swizzle on a pointer.
    instruction: str = ""  # The one that the entry is, or that its copy atom names.


class Entries(list[Entry]):
    """What `scan` found. Jupyter shows it as a table."""

    def _repr_html_(self) -> str:
        rows: list[dict[str, object]] = [
            {
                "name": entry.name,
                "file": PurePath(entry.file).name,
                "line": entry.line,
                "kind": entry.kind,
                "shape": shape_text(entry.shape or ()),
                "instruction": entry.instruction,
                "needs": ", ".join(entry.needs),
                "problem": entry.problem,
            }
            for entry in self
        ]
        return html_table(plural(len(self), "entry"), rows)


def choose(listed: Sequence[Listed], pick: Pick) -> int:
    """The index of what a pick means."""
    word = str(pick).strip()
    found = [index for index, entry in enumerate(listed) if pick is None or entry.name == word]
    found = found or [index for index, entry in enumerate(listed) if _is_at(entry.location, word)]
    if len(found) == 1:
        return found[0]
    problem = f"the text holds {len(found)} layouts" if found else f"nothing here is called {quoted(word)}"
    names = ", ".join(f"{entry.name} ({entry.location})" for entry in listed[:_MOST_NAMED])
    more = " and more, which scan lists" if listed[_MOST_NAMED:] else ""
    raise MissingPick(f"{problem}; pick one of {names}{more}")


def _is_at(location: Location, word: str) -> bool:
    return word in (str(location.line), f"{location.file}:{location.line}")


class Section(Protocol):
    """What one notation found in the files."""

    def listed(self) -> Sequence[Listed]: ...

    def entry(self, listed: Listed) -> Entry: ...

    def has(self, pick: str) -> bool: ...

    def nearest(self, pick: str | None) -> str | None: ...


S = TypeVar("S", bound=Section)


class Found(NamedTuple, Generic[S]):
    listed: Listed  # Under a name that nothing else in the kernel has.
    section: S
    own: Listed  # As its section knows it.

    def entry(self) -> Entry:
        return self.section.entry(self.own)._replace(name=self.listed.name)


@dataclass(frozen=True, eq=False, kw_only=True)
class Kernel(Generic[S]):
    """Nothing is evaluated until it is selected, so one layout of a long header costs only itself."""

    sections: Sequence[S]  # Without a pick, the answer comes from these.
    instructions: Sequence[S] = ()  # Instructions that stand beside another notation's layouts.
    open_memories: Callable[[], Sequence[S]] = tuple  # Opens the memories that the sections omit.
    failures: Sequence[Entry] = ()  # Where a notation failed before it could list anything.

    @cached_property
    def layouts(self) -> list[Found[S]]:
        return _named_apart((*self.sections, *self.instructions))

    @cached_property
    def everything(self) -> list[Found[S]]:
        return [
            *self.layouts,
            *_named_apart(self.open_memories(), taken=[one.listed.name for one in self.layouts]),
        ]

    def select(self, pick: Pick) -> tuple[S, Pick]:
        """The section that holds what a pick means, and the pick as that section knows it."""
        if pick is None:
            holding = [section for section in self.sections if not self.sections[1:] or section.listed()]
            if len(holding) < 2:
                return (holding or self.sections)[0], None
        elif selected := self._holding(str(pick).strip()):
            return selected
        elif len(self.sections) == 1 and not self.instructions:
            return self.sections[0], pick  # It has the best words for what is wrong.
        found = self.layouts[choose([one.listed for one in self.layouts], pick)]
        return found.section, found.own.name

    def _holding(self, word: str) -> tuple[S, str] | None:
        sections = (*self.sections, *self.instructions)
        if len(sections) == 1 and sections[0].has(word):
            return sections[0], word
        if named := [one for one in self.layouts if one.listed.name == word]:
            return named[0].section, named[0].own.name
        there = [one.section for one in self.layouts if _is_at(one.listed.location, word)]
        if having := list(dict.fromkeys(there)) or [section for section in sections if section.has(word)]:
            return None if having[1:] else (having[0], word)
        stored = [
            one for one in self.everything if one.listed.name == word or _is_at(one.listed.location, word)
        ]
        return (stored[0].section, stored[0].own.name) if len(stored) == 1 else None

    def nearest(self, pick: str | None) -> str | None:
        """A pick for a text that is being edited: `pick` if it is still there, and else a good first one."""
        if pick and self._holding(pick.strip()) not in (None, (self.sections[0], pick.strip())):
            return pick
        if not self.sections[1:] and not self.instructions:
            return self.sections[0].nearest(pick)
        first = self.layouts[0].section if self.layouts else self.sections[0]
        own = first.nearest(pick)
        names = (
            one.listed.name for one in self.layouts if one.section is first and own in (None, one.own.name)
        )
        return next(names, own)


def _named_apart(sections: Sequence[S], taken: Sequence[str] = ()) -> list[Found[S]]:
    """A name that several sections have gets its place before it."""
    every = [(section, listed) for section in sections for listed in section.listed()]
    counts = Counter(
        [*taken, *(name for one in sections for name in {listed.name for listed in one.listed()})]
    )

    def apart(listed: Listed) -> Listed:
        place = listed.location.file or listed.location.line
        return listed._replace(name=f"{place}:{listed.name}") if counts[listed.name] > 1 else listed

    return [Found(apart(listed), section, listed) for section, listed in every]
