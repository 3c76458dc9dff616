"""A byte address for each lane, as a list or as a kernel prints them: `lane 0 addr 0x40`."""

from __future__ import annotations

import re

from ...core.errors import LayoutError
from ...core.wording import quoted

_INACTIVE = ("none", "null", "-", "-1", "x", "_", "inactive")
_NUMBER = re.compile(r"0x[0-9a-f]{1,16}|[0-9]{1,19}")
_LANE = r"(?:lane(?:[ _]?id)?|thread|tid|t)"
_ADDRESS = r"(?:(?:smem|shared|lds|byte)[ _]?)?(?:address|addr|ptr)\b"
# A bare number after a label is an address. An offset or an index may count elements, so it is not taken.
_LABEL = re.compile(
    rf"(?im)^[ \t\[]*+{_LANE}[ \t]*+(?:(\d{{1,4}})[ \t\]]*+(?:[:=]|->)(?![ \t]*+{_ADDRESS})"
    rf"|[:=]?[ \t]*+(\d{{1,4}})[ \t\]:,;|>-]++{_ADDRESS}[ \t]*+[:=]?)"
)
_FEWEST = 16  # So many numbers and nothing else are taken for addresses, wherever they are pasted.


def has_lane_labels(text: str) -> bool:
    return bool(_LABEL.search(text))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", re.sub(r"(?:```|//|#).*|[()\[\]{}]", " ", text).lower())


def is_address_list(text: str) -> bool:
    words = _words(_LABEL.sub(" ", text[:20_000]))[:64]
    is_list = all(word in _INACTIVE or _NUMBER.fullmatch(word) for word in words)
    return is_list and len(words) >= (2 if has_lane_labels(text[:20_000]) else _FEWEST)


def _in_order(text: str) -> list[str]:
    """A GPU prints its lanes in any order. Where each has one entry, its label says where that goes."""
    labels = list(_LABEL.finditer(text))
    lanes = [int(label[1] or label[2]) for label in labels]
    if lanes == list(range(len(lanes))):
        return _words(_LABEL.sub(" ", text))
    ends = [label.start() for label in labels[1:]] + [len(text)]
    entries = {
        lane: _words(text[label.end() : end]) for lane, label, end in zip(lanes, labels, ends, strict=True)
    }
    if len(entries) < len(lanes):
        twice = next(lane for lane in lanes if lanes.count(lane) > 1)
        raise LayoutError(f"lane {twice} is listed more than once; give one instruction of one warp")
    is_whole = sorted(lanes) == list(range(len(lanes))) and not _words(text[: labels[0].start()])
    if not is_whole or any(len(words) != 1 for words in entries.values()):
        raise LayoutError("the lanes must be listed in order from 0, with - for one that is inactive")
    return [entries[lane][0] for lane in sorted(lanes)]


def listed_addresses(text: str) -> list[int | None]:
    """None is an inactive lane."""
    words = _in_order(text)
    if not words:
        raise LayoutError("give a byte address for each lane, or a formula such as lane * 16")
    for lane, word in enumerate(words):
        if word not in _INACTIVE and not _NUMBER.fullmatch(word):
            raise LayoutError(
                f"entry {lane}, {quoted(word)}, is not an address; give numbers, with - for an inactive "
                "lane, or a formula in lane"
            )
    return [None if word in _INACTIVE else int(word, 16 if "x" in word else 10) for word in words]
