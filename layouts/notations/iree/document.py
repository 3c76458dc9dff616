"""The nested_layout attributes of an MLIR text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from math import prod

from ...core.errors import LayoutError, MissingOption, pointing_at
from ...core.evidence import Level
from ...core.kernel import Listed, Pick
from ...core.layout import Layout
from ...core.limits import AXES, at_most
from ...core.memory import count_distinct
from ...core.wording import nearest_names, quoted
from ..document import Document, Request
from ..warps import names_target, target_facts
from .detection import START
from .nested import NestedLayout, Row

_MOST = 1000
_LONGEST = 2000  # Characters of one attribute.
_ALIAS = re.compile(r"#([\w$.-]++)\s*+=\s*+#?[\w.]*\Z")
_ENTRY = re.compile(r"\s*+(\w++)\s*+=\s*+\[([^\[\]]*+)\]\s*+(,\s*+>|[,>])")
_SUBGROUP_SIZE = re.compile(r"\bsubgroup_size\s*+=\s*+(32|64)\b")
_OLDER_KEYS = {
    "subgroups_per_workgroup": "subgroup_tile",
    "batches_per_subgroup": "batch_tile",
    "outers_per_batch": "outer_tile",
    "threads_per_outer": "thread_tile",
    "elements_per_thread": "element_tile",
}


class IreeDocument(Document):
    notation = "iree"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._code = re.sub(r"//[^\n]*+", lambda comment: " " * len(comment[0]), request.source.text)
        self._starts = at_most(_MOST, START.finditer(self._code), "layouts")
        self._listed, taken = list[Listed](), Counter[str]()
        for found in self._starts:
            place = request.source.locate(*found.span())
            alias = _ALIAS.search(self._code, max(found.start() - 200, 0), found.start())
            name = alias[1] if alias else f"layout@{place.line}"
            taken[name] += 1
            self._listed.append(Listed(name if taken[name] == 1 else f"{name}.{taken[name]}", place))

    def listed(self) -> Sequence[Listed]:
        return self._listed

    def has(self, pick: str) -> bool:
        return super().has(pick.removeprefix("#"))

    def layout(self, pick: Pick) -> Layout:
        if not self._listed:
            raise LayoutError("every nested_layout here is in a comment; give one as code")
        index = self.choose(pick.removeprefix("#") if isinstance(pick, str) else pick)
        listed, request = self._listed[index], self.request
        with pointing_at(listed.location):
            nested = _checked(self._fields(self._starts[index].end()))
            target = target_facts(request) if names_target(request) else {"lanes": self._lanes(nested)}
            layout = Layout.from_table(
                nested.coords(target["lanes"]),
                shape=nested.shape,
                dims=tuple(f"dim{axis}" for axis in range(len(nested.shape))),
                name="" if "@" in listed.name else listed.name,
                evidence=f"{Level.VENDOR} (IREE)",
                notes=request.source.notes,
                **target,
            )
            if count_distinct(layout.elements()) < prod(layout.shape):
                raise LayoutError("these strides overlap, so no thread holds some of the elements")
        return layout

    def _lanes(self, nested: NestedLayout) -> int:
        stated = set(_SUBGROUP_SIZE.findall(self._code))
        if len(stated) == 1:
            return int(stated.pop())
        if nested.least_lanes > 32:
            return 64
        problem = "a nested_layout does not say how many lanes a subgroup has; give wave, 32 or 64, or arch"
        raise MissingOption(problem, "wave", ("32", "64"))

    def _fields(self, at: int) -> dict[str, Row]:
        fields, end, locate = dict[str, Row](), at + _LONGEST, self.request.source.locate
        while entry := _ENTRY.match(self._code, at, end):
            key, numbers = _OLDER_KEYS.get(entry[1], entry[1]), entry[2].split(",")
            place = locate(*entry.span(1))
            if key not in NestedLayout._fields:
                near = nearest_names(key, NestedLayout._fields)
                hint = f"did you mean {near[0]}?" if near else f"it has {', '.join(NestedLayout._fields)}"
                raise LayoutError(f"nested_layout has no key {quoted(key)}; {hint}", place)
            if key in fields:
                raise LayoutError(f"{key} is given twice", place)
            if numbers[AXES:] or not all(re.fullmatch(r"\s*+[0-9]{1,9}\s*+", word) for word in numbers):
                raise LayoutError(f"{key} should be a list of 1 to {AXES} whole numbers", place)
            fields[key], at = tuple(map(int, numbers)), entry.end()
            if entry[3].endswith(">"):
                return fields
        if word := re.search(r"\S", self._code[at:end]):
            at += word.start()
        raise LayoutError(
            "expected a key and its list, such as batch_tile = [2, 1], then ',' or '>'", locate(at, at + 1)
        )


def _checked(fields: dict[str, Row]) -> NestedLayout:
    if lacking := [key for key in NestedLayout._fields if key not in fields]:
        raise LayoutError(f"this nested_layout lacks {', '.join(lacking)}")
    if len(set(map(len, fields.values()))) > 1:
        raise LayoutError("all seven lists need a number for each dimension, and these differ in length")
    nested = NestedLayout(**fields)
    if min(map(min, nested[:5])) < 1:
        raise LayoutError("a tile is at least 1 long")
    for level in ("subgroup", "thread"):
        pairs = zip(fields[f"{level}_tile"], fields[f"{level}_strides"], strict=True)
        if any(tile > 1 and not stride for tile, stride in pairs):
            raise LayoutError(f"{level}_strides may be 0 only where {level}_tile is 1")
    return nested
