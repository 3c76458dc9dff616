"""tilescope serve"""

from __future__ import annotations

import functools
import re
import threading
import webbrowser
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from .options import Command, together

if TYPE_CHECKING:
    from ..pages.server import Listening


def _prefix(ctx: click.Context, option: click.Parameter, given: str) -> str:
    path = given.strip().strip("/")
    if not re.fullmatch(r"[\w\-/]*", path, re.ASCII):
        raise click.BadParameter("use letters, digits, '-', '_' and '/', as in /course")
    return path and f"/{path}"


def with_server_options(address: str = "127.0.0.1") -> Callable[[Command], Command]:
    """Give a command the options of serve. It receives `listening`, and `show(url)` to open a browser."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(no_browser: bool, prefix: str, allow_remote_probes: bool, **options: Any) -> None:
            from ..pages.page import Settings
            from ..pages.server import Listening

            def show(url: str) -> None:
                if not no_browser:
                    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

            where = [options.pop(name) for name in ("address", "port", "processes", "origins")]
            command(
                listening=Listening._make([*where, Settings(prefix, allow_remote_probes)]),
                show=show,
                **options,
            )

        shown = functools.partial(click.option, show_default=True)
        return together(
            shown("--port", type=click.IntRange(0, 65535), default=5006, help="0 takes any free port."),
            shown("--address", default=address, help="0.0.0.0 lets other machines connect."),
            shown("--processes", type=click.IntRange(1, 64), default=1, help="Server processes."),
            click.option(
                "--prefix", metavar="/PATH", default="", callback=_prefix, help="Serve under a path."
            ),
            click.option(
                "--origin",
                "origins",
                metavar="HOST[:PORT]",
                multiple=True,
                help="The public name of a proxy that rewrites Host.",
            ),
            click.option(
                "--allow-remote-probes", is_flag=True, help="Let other machines' visitors use the GPU."
            ),
            click.option("--no-browser", is_flag=True, help="Do not open the page."),
        )(run)

    return decorate


@click.command("serve")
@with_server_options()
def command(listening: Listening, show: Callable[[str], None]) -> None:
    """Run the web app."""
    from ..pages.server import serve

    def ready(url: str) -> None:
        click.echo(f"tilescope is at {url} (Ctrl+C stops it)")
        show(url)

    serve(listening, ready)
