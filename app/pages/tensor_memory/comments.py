"""The comments between a plan's tables. A TOML editor takes each for the end of the table above it."""

from __future__ import annotations

import re
from itertools import zip_longest

_BEFORE_HEADER = re.compile(r"""(?im)^(?=[ \t]*+\[\[[ \t"']*+buffer[ \t"']*+\]\])""")


def _split_end(part: str) -> tuple[str, str]:
    """Up to the last key, and the comments and blank lines after it."""
    lines = part.splitlines(keepends=True)
    keys = [number for number, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#")]
    last = max(keys, default=0)
    return "".join(lines[:last]), "".join(lines[last:])


class Comments:
    """They are taken out of a text, follow its tables through an edit, and are then put back."""

    def __init__(self, text: str) -> None:
        parts = [_split_end(part) for part in _BEFORE_HEADER.split(text)]
        self._top = ""
        if not parts[0][0]:  # With no keys above the first table, they are the whole file's.
            self._top, parts[0] = parts[0][1], ("", "")
        self.bare = "".join(keys for keys, _ in parts)
        *self._above, self._last = (gap for _, gap in parts)

    def insert(self, row: int) -> None:
        if row < len(self._above):
            self._above.insert(row, "\n")

    def remove(self, row: int) -> None:
        """Those that stand directly on the table go with it. Those that a blank line sets apart stay."""
        if row < len(self._above):
            apart = "".join(self._above.pop(row).rpartition("\n\n")[:2])
            if apart.strip() and row < len(self._above):
                self._above[row] = apart + self._above[row].lstrip("\n")
            elif apart.strip():
                self._last = apart + self._last.lstrip("\n")

    def around(self, bare: str) -> str:
        head, *tables = (_split_end(part)[0] for part in _BEFORE_HEADER.split(bare))
        pairs = zip_longest(self._above, tables, fillvalue="\n")
        text = self._top + (head + "".join(gap + table for gap, table in pairs)).lstrip("\n") + self._last
        return text.rstrip("\n") + "\n"
