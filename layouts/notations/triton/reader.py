"""Read Triton text: list its encodings, and evaluate the one that is picked."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from itertools import zip_longest
from math import prod
from typing import NamedTuple

from ...core.errors import LayoutError, Location, MissingOption, OutOfSteps
from ...core.kernel import LayoutKind, Listed, Pick
from ...core.layout import Layout
from ...core.wording import quoted, shape_text
from ..document import Document, Request
from ..script import Script
from ..tmem.mentions import Reading
from ..unread import UnreadCode, read_site
from .attributes import TENSOR, TensorType
from .detection import is_printout, is_ttgir
from .gluon import HARMLESS, Gluon, GluonLibrary
from .lowering import lowered, one_buffer
from .printouts import printouts
from .ttgir import Encoded, Module

ALL_SLOTS = 2**25  # For the layouts of one text together.
_WHOLE = "paste the attribute that Triton's IR has for the whole"


class Picked(NamedTuple):
    type: TensorType
    name: str
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    spans: tuple[Location, ...] = ()


class TritonDocument(Document):
    """The distributed encodings of a text, or with `memories` its shared ones."""

    notation = "triton"
    omits_memories = True
    target: str | None = None

    def __init__(self, request: Request, memories: bool = False) -> None:
        super().__init__(request)
        self.memories = memories
        self._slots = 0

    @abstractmethod
    def picked(self, pick: Pick) -> Picked: ...

    def layout(self, pick: Pick) -> Layout:
        type, name, notes, warnings, spans = self.picked(pick)
        if self._slots > ALL_SLOTS:
            raise OutOfSteps(f"these layouts together have more slots than the limit of {ALL_SLOTS:,}")
        layout = lowered(type, self.request, self.target, notes, name=name, warnings=warnings, spans=spans)
        self._slots += layout.threads * layout.values
        return layout

    def reading(self, pick: Pick) -> Reading:
        """An encoding of tensor memory, as the buffer of an MMA that has the same cells."""
        type = self.picked(pick).type
        if type.attribute.kind not in TENSOR:
            raise LayoutError(
                "this encoding is not of tensor memory; pick one that is, or open it in Explore"
            )
        if (placement := one_buffer(type, self.request).placement()) is None:
            raise LayoutError(
                "no accumulator, A operand or scales of an MMA lie so; Explore draws this encoding"
            )
        typed = "" if type.dtype else f" The text gives no element type, so it is {placement.dtype}."
        return Reading(placement, notes=(f"This has the cells of {placement}.{typed}",))


class TtgirDocument(TritonDocument):
    def __init__(self, request: Request, memories: bool = False) -> None:
        super().__init__(request, memories)
        self.module = Module(request.source, self.defines)
        self.target = self.module.target
        # If none is of the kind that is wanted, the others get the error that says what they are.
        self._encodings = [e for e in self.module.encodings if e.shared == memories] or self.module.encodings
        self._listed = [Listed(encoded.name, self.module.locate(encoded)) for encoded in self._encodings]

    def listed(self) -> Sequence[Listed]:
        return self._listed

    def _named(self, pick: str | int) -> list[Encoded]:
        word, every = str(pick).strip().removeprefix("#"), self.module.encodings
        found = [e for e in every if e.name == word] or [e for e in every if e.stem == word]
        if not found and (result := self.module.result_of(word)):
            return [result]
        lines = (str(listed.location.line) for listed in self._listed)
        return found or [e for e, line in zip(self._encodings, lines, strict=True) if line == word]

    def has(self, pick: str) -> bool:
        return bool(self._named(pick))

    def kind_of(self, name: str) -> LayoutKind:
        in_tensor_memory = any(encoded.in_tensor_memory for encoded in self._named(name))
        return LayoutKind.TENSOR if in_tensor_memory else self.kind

    def _subjects(self) -> list[Encoded]:
        """What the text may mean without a pick. Tensor memory yields to registers."""
        whole = [encoded for encoded in self._encodings if not encoded.parent_only]
        return [encoded for encoded in whole if not encoded.in_tensor_memory] or whole

    def nearest(self, pick: str | None) -> str | None:
        if pick and self.has(pick):
            return pick
        # The largest; and among equals, the result of an mma, mfma or wmma.
        best = max(
            self._subjects(), key=lambda e: (prod(e.shape or (0,)), e.kind.endswith("ma")), default=None
        )
        return best.name if best and self._encodings[1:] else None

    def picked(self, pick: Pick) -> Picked:
        if not self._encodings:
            raise LayoutError(
                "this looks like Triton's IR, but no tensor in it has an encoding; give the .ttgir stage, "
                "or an attribute such as #ttg.blocked<{...}>"
            )
        found = self._subjects() if pick is None else self._named(pick)
        if len({encoded.stem for encoded in found}) != 1:
            found = [self._encodings[self.choose(pick)]]
        encoded, shape = found[0], self.request.shape
        if found[1:]:
            shapes = [shape_text(other.shape) for other in found if other.shape]
            whole = _broadcast_to(found)
            if shape is None and whole:
                note = f"{encoded.stem} is used with the shapes {', '.join(shapes)}; this is the whole one."
                return Picked(self.module.type(whole), whole.stem, (note,))
            if shape is None:
                raise MissingOption(
                    f"{quoted(encoded.stem)} is used with the shapes {', '.join(shapes)}; give one",
                    "shape",
                    shapes,
                )
            encoded = next((e for e in found if e.shape == shape), encoded._replace(shape=None, dtype=None))
        sliced = "A memdesc is a slice of this tile. Its type does not say where, so this is the whole tile."
        applied = self.module.applied(encoded)
        unread = UnreadCode(f"{quoted(applied)} beside it is not evaluated" if applied else "")
        unread.check(pick, self.module.locate(encoded), _WHOLE)
        return Picked(
            self.module.type(encoded), encoded.stem, (sliced,) if encoded.sliced else (), unread.warnings
        )


def _broadcast_to(uses: Sequence[Encoded]) -> Encoded | None:
    """The use whose shape all the others are rows or columns of, as 128x1 and 1x64 are of 128x64."""
    whole = max(uses, key=lambda use: prod(use.shape or (0,)))
    pairs = [pair for use in uses for pair in zip_longest(use.shape or (), whole.shape or ())]
    return whole if all(length in (1, full) for length, full in pairs) else None


class GluonDocument(TritonDocument):
    def __init__(self, request: Request, memories: bool = False) -> None:
        super().__init__(request, memories)
        self._script = Script(request.source, self.defines, GluonLibrary())
        every = self._script.sites
        self._sites = [site for site in every if self._script.mentions(site, "Shared") == memories] or every

    def listed(self) -> Sequence[Listed]:
        return [site.listed for site in self._sites]

    def kind_of(self, name: str) -> LayoutKind:
        in_tensor_memory = self._script.mentions(self._sites[self.choose(name)], "TensorMemory")
        return LayoutKind.TENSOR if in_tensor_memory else self.kind

    def picked(self, pick: Pick) -> Picked:
        if not self._sites:
            raise LayoutError("this looks like Gluon, but no layout is constructed in it")
        final = [site.name for site in self._script.final if site in self._sites]
        subjects = [name for name in final if self.kind_of(name) is self.kind] or final
        site = self._sites[self.choose(subjects[0] if pick is None and len(subjects) == 1 else pick)]
        value, facts = read_site(self._script, site, pick, Gluon, HARMLESS, _WHOLE)
        return Picked(value.type, **facts)


class PrintoutDocument(TritonDocument):
    def __init__(self, request: Request, memories: bool = False) -> None:
        super().__init__(request, memories)
        every = printouts(request.source)
        self._printouts = [printout for printout in every if printout.shared == memories] or every

    def listed(self) -> Sequence[Listed]:
        return [Listed(f"layout{number}", one.location) for number, one in enumerate(self._printouts, 1)]

    def picked(self, pick: Pick) -> Picked:
        if not self._printouts:
            raise LayoutError("this printout is cut off; it ends with its out dims, such as [dim0, dim1]")
        return Picked(self._printouts[self.choose(pick)].type(), "")


def open_triton(request: Request, memories: bool = False) -> TritonDocument:
    code = request.source.code
    kind = TtgirDocument if is_ttgir(code) else PrintoutDocument if is_printout(code) else GluonDocument
    return kind(request, memories)
