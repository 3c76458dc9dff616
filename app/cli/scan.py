"""tilescope scan"""

from __future__ import annotations

import click

from ...layouts.core.errors import plural
from ...layouts.core.wording import shape_text
from ...layouts.notations.reading import scan
from . import options
from .output import print_json, printable


@click.command("scan")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@options.target_options
@options.as_json
def command(
    files: tuple[str, ...], define: dict[str, str], arch: str | None, wave: int | None, as_json: bool
) -> None:
    """List every layout in the files, and the names that each needs."""
    entries = scan(options.read_texts(files), define=define, arch=arch, wave=wave, derived=True)
    written, derived = ([entry for entry in entries if entry.derived == kind] for kind in (False, True))
    if as_json:
        print_json(
            {
                "kind": "scan",
                "layouts": [e._asdict() for e in written],
                "derived": [e._asdict() for e in derived],
            }
        )
        return
    for heading, group in (
        (plural(len(written), "layout"), written),
        (f"\n{len(derived)} built from others", derived),
    ):
        if group or group is written:
            click.secho(heading, bold=True)
        for entry in group:
            place = f"{entry.file}:{entry.line}" if len(files) > 1 else f"line {entry.line}"
            state = entry.problem or (
                f"needs {', '.join(entry.needs)}" if entry.needs else shape_text(entry.shape or ())
            )
            name = click.style(printable(entry.name), fg="cyan")
            click.echo(f"  {name}  {printable(place)}\n    {printable(state)}")
