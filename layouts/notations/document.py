"""What every notation is asked, and what it answers with."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from math import prod
from typing import Any, ClassVar, NamedTuple

from ..core.errors import LayoutError, MissingOption, MissingSymbols, OutOfSteps
from ..core.kernel import Entry, LayoutKind, Listed, Pick, WrongKind, choose
from ..core.layout import Layout
from ..core.limits import check_size
from ..core.memory import Memory
from ..core.wording import shape_text
from ..evaluation.defines import Define, Defines
from ..syntax.source import Source, Text

Given = Any  # Text, or a path or an object that `live` reads.


class Request(NamedTuple):
    """The arguments of `parse` or `parse_memory`, but for `pick`."""

    source: Source
    given: Text  # The text before cleaning.
    define: Define | None = None
    arch: str | None = None
    wave: int | None = None
    operand: str | None = None
    shape: tuple[int, ...] | None = None
    modifiers: Mapping[str, int | str] | None = None
    dtype: str | None = None

    @classmethod
    def of(cls, text: Text, **options: Any) -> Request:
        return cls(Source.read(text), text, **options)

    def need_shape(self, what: str, rank: int | None = None) -> tuple[int, ...]:
        if self.shape is None:
            raise MissingOption(
                f"{what} does not say how large the tile is; give shape, such as 128x64", "shape"
            )
        if rank not in (None, len(self.shape)):
            raise LayoutError(f"{what} describes rows and columns, but the shape is {shape_text(self.shape)}")
        check_size(prod(self.shape), "elements")
        return self.shape

    def need_dtype(self, what: str) -> str:
        if self.dtype is None:
            raise MissingOption(f"{what} depends on the element's size; give dtype, such as f16", "dtype")
        return self.dtype


class Sign(IntEnum):
    """How strongly a text shows a notation."""

    NONE = 0
    FAINT = 1  # Other code may look like this by chance.
    PLAIN = 2  # Its layouts and any instructions in the text stand as equals.
    LEADING = 3  # Its layouts are the text's subject. An instruction beside them has to be picked.


class Memories(NamedTuple):
    """The memories in one library's text, which is read once however many of them are picked."""

    listed: Callable[[], Sequence[Listed]]
    read: Callable[[Pick], Memory]


class Document(ABC):
    """What one notation found in a text."""

    notation: ClassVar[str]
    kind: ClassVar[LayoutKind] = LayoutKind.OWNERSHIP  # The kind of what it lists, unless `kind_of` differs.
    takes_modifiers: ClassVar[bool] = False
    omits_memories: ClassVar[bool] = False  # The notation has memories that `listed` leaves out.

    def __init__(self, request: Request) -> None:
        self.request = request
        self.defines = Defines(request.define)

    @abstractmethod
    def listed(self) -> Sequence[Listed]:
        """Its layouts, without evaluating them."""

    @abstractmethod
    def layout(self, pick: Pick) -> Layout: ...

    def operands(self, pick: Pick) -> Sequence[str]:
        """What `operand` may be for this pick, the default first."""
        return ()

    def reads(self, name: str) -> bool:
        """Whether the evaluations so far have used this defined name."""
        return self.defines.was_read(name)

    def is_empty(self) -> bool:
        return not self.listed()

    def has(self, pick: str) -> bool:
        return any(pick in (entry.name, str(entry.location.line)) for entry in self.listed())

    def nearest(self, pick: str | None) -> str | None:
        """A pick for a text that is being edited: `pick` if it is still there, and else a good first one."""
        if pick and (pick.isdigit() or self.has(pick)):
            return pick
        return self.listed()[0].name if self.listed()[1:] else None

    def choose(self, pick: Pick) -> int:
        return choose(self.listed(), pick)

    def kind_of(self, name: str) -> LayoutKind:
        """What is known without evaluating it."""
        return self.kind

    def facts(self, name: str) -> dict[str, Any]:
        """The fields of an Entry that evaluating gives."""
        layout = self.layout(name)
        instruction = layout.copy_atom.instruction if layout.copy_atom else ""
        return {"shape": layout.shape, "dims": layout.dims, "instruction": instruction}

    def entry(self, listed: Listed) -> Entry:
        place = listed.location
        entry = Entry(
            listed.name, place.line, (), place.file, derived=listed.derived, kind=self.kind_of(listed.name)
        )
        try:
            return entry._replace(**self.facts(listed.name))
        except MissingSymbols as missing:
            return entry._replace(needs=missing.names)
        except MissingOption as missing:
            return entry._replace(needs=(missing.option,), problem=missing.problem)
        except WrongKind as other:
            return entry._replace(kind=other.kind)
        except OutOfSteps:
            raise
        except LayoutError as error:
            return entry._replace(problem=error.problem)
