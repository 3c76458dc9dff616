"""A page's state as one token for the address's #fragment: 'v1.', then base64url of zlib of JSON."""

from __future__ import annotations

import base64
import json
import zlib
from typing import Any
from urllib.parse import unquote

from ...layouts.core import limits
from ...layouts.core.errors import LayoutError, LimitError

VERSION = 1
_LARGEST = 2 * limits.TEXT_BYTES  # JSON's escapes make the text longer.


def encode(state: dict[str, Any]) -> str:
    data = json.dumps(state, separators=(",", ":")).encode()
    packed = zlib.compress(data, 9 if len(data) < 50_000 else 1)
    return f"v{VERSION}.{base64.urlsafe_b64encode(packed).decode().rstrip('=')}"


def decode(token: str) -> dict[str, Any]:
    version, _, body = "".join(unquote(token).split()).partition(".")
    if version != f"v{VERSION}":
        newer = version[:1] == "v" and version[1:].isdigit()
        raise LayoutError(
            "this link comes from a newer tilescope; upgrade to open it"
            if newer
            else "this is not a tilescope link"
        )
    try:
        stream = zlib.decompressobj()
        data = stream.decompress(base64.urlsafe_b64decode(body + "==="), _LARGEST)
        state = json.loads(data) if stream.eof else None
    except (ValueError, zlib.error, RecursionError):
        data, state = b"", None
    if len(data) >= _LARGEST:
        raise LimitError(f"this link expands past the limit of {_LARGEST // 2**20} MB")
    if not isinstance(state, dict):
        raise LayoutError("this link is cut short or damaged; copy the whole of it again")
    return state
