"""tilescope who"""

from __future__ import annotations

import click

from ....layouts.analysis.arithmetic import work_out
from ....layouts.core.layout import Layout, Owner
from ....layouts.core.wording import coordinate, plural
from ....layouts.syntax.source import numbers
from .. import options
from ..command import Command
from ..output import print_report


def _fields(layout: Layout, owner: Owner) -> dict[str, object]:
    return owner._asdict() | ({"slot": layout.slots[owner.value]} if layout.slots else {})


@click.command("who", cls=Command)
@options.with_layout
@click.argument("element", nargs=-1, required=True)
@options.as_json
def command(layout: Layout, element: tuple[str, ...], as_json: bool) -> None:
    """Name every holder of an element, and work out why.

    LAYOUT is text, a file, or - for standard input. ELEMENT is its coordinates, such as 17,40.
    """
    at = layout.element(numbers(" ".join(element), "an element such as 17,40"))
    owners = layout.owners(at)
    found: dict[str, object] = {"element": at, "owners": [_fields(layout, owner) for owner in owners]}
    facts = {name: getattr(layout, name) for name in ("name", "shape", "dims", "arch", "evidence")}
    of = f" of {layout.name}" if layout.name else ""
    lines = [
        f"element {coordinate(at)}{of} has {plural(len(owners), 'holder')}",
        *(f"  {layout.describe(owner)}" for owner in owners),
    ]
    if owners and layout.has_digits:
        lines += ["", *(f"  {equation}" for equation in work_out(layout, owners[0]))]
    if owners and layout.partition and (share := layout.partition.share(owners[0].thread)):
        found["share"] = share
        lines += ["", f"thread {owners[0].thread} has {share}"]
    print_report("owners", found | facts, lines, layout)
