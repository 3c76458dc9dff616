"""Files that a visitor drops, as the browser sends them."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Mapping
from typing import Any

from ...layouts.core import limits, stored
from ...layouts.core.errors import LayoutError
from ...layouts.syntax.source import decode


def contents(dropped: Any) -> dict[str, bytes]:
    """From [[name, base64 or null], ...]. The browser cuts a file off just past the limit."""
    files = {}
    try:
        for name, data in dropped:
            if data is None:
                raise LayoutError(f"{name} could not be read; drop files, or a folder that has source files")
            files[stored.text(name)] = base64.b64decode(stored.text(data))
    except (TypeError, binascii.Error):
        raise LayoutError("the dropped files did not arrive whole; drop them again") from None
    return files


def texts(files: Mapping[str, bytes]) -> dict[str, str]:
    if sum(map(len, files.values())) > limits.TEXT_BYTES:
        given = dict.fromkeys(name.partition("/")[0] for name in files)  # A folder stands for its files.
        raise limits.too_large(" with ".join(given))
    return {name: decode(data, name).replace("\r\n", "\n") for name, data in files.items()}
