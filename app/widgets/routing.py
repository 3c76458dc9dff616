"""Which page a dropped file or pasted text is for."""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import IntEnum
from types import MappingProxyType
from typing import NamedTuple

from .host import Files

FALLBACK = "explore"
_LOOKED_AT = 200_000  # Characters of each file. The pages are asked on the event loop.
_LINK = re.compile(r"\s*<?https?://[^\s#]*#(v\d+\.[\w%\s-]+)(?:&z=[-\d.,]*)?>?\s*")


class Fit(IntEnum):
    READS = 1  # The page keeps such files if they are dropped on it.
    HOME = 2  # They come to it when they are pasted, or dropped on a page that does not read them.
    WHOLE = 3  # As HOME, and they also come to it from a page that only reads them.
    ONLY = 4  # No other page reads them, so they come to it even from another page's editor.


class Claim(NamedTuple):
    fit: Fit
    view: Mapping[str, str] = MappingProxyType({})  # The state's fields that show them, such as a tab.


def heads(files: Files) -> Files:
    return {name: text[:_LOOKED_AT] for name, text in files.items()}


def keeps(claims: Mapping[str, Claim | None], current: str) -> bool:
    """Whether files that are dropped on a page, outside its editors, stay there."""
    own, is_whole = claims[current], any(claim and claim.fit is Fit.WHOLE for claim in claims.values())
    return own is not None and (own.fit > Fit.READS or not is_whole)


def destination(claims: Mapping[str, Claim | None], current: str, stays: bool) -> str:
    """With `stays`, the current page keeps all that another does not have to itself."""
    fits = {name: claim.fit for name, claim in claims.items() if claim and claim.fit > Fit.READS}
    best = max(fits, key=lambda name: (fits[name], name == current), default=FALLBACK)
    return current if stays and fits.get(best) is not Fit.ONLY else best


def token_in(text: str) -> str | None:
    """The token, if the text is a link to a page."""
    found = _LINK.fullmatch(text) if "#v" in text[:2000] else None
    return found[1] if found else None
