"""Results that show as pictures or tables in Jupyter."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import Any


class Displayed:
    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        from ...app.figures.export import display

        return display(self)


def html_table(caption: str, rows: Sequence[dict[str, object]]) -> str:
    """A column that is empty in every row is left out."""
    columns = [name for name in (rows[0] if rows else ()) if any(row[name] != "" for row in rows)]

    def line(tag: str, cells: Sequence[object]) -> str:
        shown = (f'<{tag} style="text-align: left">{escape(str(cell))}</{tag}>' for cell in cells)
        return f"<tr>{''.join(shown)}</tr>"

    body = "".join(line("td", [row[name] for name in columns]) for row in rows)
    return f"<p>{escape(caption)}</p><table><thead>{line('th', columns)}</thead><tbody>{body}</tbody></table>"
