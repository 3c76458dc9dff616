"""tilescope serve"""

from __future__ import annotations

import threading
import webbrowser

import click


@click.command("serve")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=5006, show_default=True, help="0 takes any free port."
)
@click.option(
    "--address", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines connect."
)
@click.option(
    "--processes", type=click.IntRange(1, 64), default=1, show_default=True, help="Server processes."
)
@click.option(
    "--origin",
    "origins",
    metavar="HOST[:PORT]",
    multiple=True,
    help="The public name of a proxy that rewrites Host.",
)
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def command(port: int, address: str, processes: int, origins: tuple[str, ...], no_browser: bool) -> None:
    """Run the web app."""
    from ..pages.server import serve

    def ready(url: str) -> None:
        click.echo(f"tilescope is at {url} (Ctrl+C stops it)")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    serve(address, port, processes, list(origins), ready)
