"""tilescope serve"""

from __future__ import annotations

import functools
import re
import threading
import webbrowser
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ..command import Command
from ..options import Callback, together

if TYPE_CHECKING:
    from ...server.lessons.hub import Hub
    from ...server.server import Listening
    from ...states import KernelState


def _prefix(ctx: click.Context, option: click.Parameter, given: str) -> str:
    path = given.strip().strip("/")
    if not re.fullmatch(r"[\w\-/]*", path, re.ASCII):
        raise click.BadParameter("use letters, digits, '-', '_' and '/', as in /course")
    return path and f"/{path}"


def _origins(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    if not all(re.fullmatch(r"([\w.*-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?", name, re.ASCII) for name in given):
        raise click.BadParameter("give a name with no scheme or path, as in example.org or example.org:8443")
    return given


def _open_browser(url: str) -> None:
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def with_server_options(command: Callback) -> Callback:
    """Give a command the options of serve. It receives `listening`, and `show(url)` to open a browser."""

    @functools.wraps(command)
    def run(no_browser: bool, **given: Any) -> None:
        from ...server.server import Listening

        listening = Listening._make([given.pop(name) for name in Listening._fields])
        command(listening=listening, show=(lambda url: None) if no_browser else _open_browser, **given)

    shown = functools.partial(click.option, show_default=True)
    proxy = "Another name to answer to, such as a proxy's."
    return together(
        shown(
            "--port", type=click.IntRange(0, 65535), metavar="N", default=5006, help="0 takes any free port."
        ),
        shown("--address", default="127.0.0.1", help="0.0.0.0 lets other machines connect."),
        shown("--processes", type=click.IntRange(1, 64), metavar="N", default=1, help="Server processes."),
        click.option("--prefix", metavar="/PATH", default="", callback=_prefix, help="Serve under a path."),
        click.option(
            "--origin", "origins", metavar="HOST[:PORT]", multiple=True, callback=_origins, help=proxy
        ),
        click.option("--allow-remote-probes", is_flag=True, help="Let other machines' visitors use the GPU."),
        click.option(
            "--allow-remote-compiling",
            is_flag=True,
            help="Let other machines' visitors compile source, and so read this machine's files.",
        ),
        click.option("--no-browser", is_flag=True, help="Do not open the page."),
    )(run)


def serve_pages(
    listening: Listening,
    hub: Hub,
    ready: Callable[[str], None],
    started: Callable[[str], None] = lambda url: None,
    kernel: KernelState | None = None,
) -> None:
    from ...pages import pages
    from ...pages.explore.first_picture import first_picture
    from ...server.server import serve
    from ...widgets.host import Settings
    from ...widgets.shell import build

    pages()  # They are imported before any fork, and before the first visitor.
    settings = Settings(
        listening.prefix,
        listening.allow_remote_probes,
        listening.allow_remote_compiling,
        kernel,
        hub if hub.has_rooms else None,
    )
    serve(
        listening,
        lambda: build(pages(), settings, first_picture()),
        ["tilescope.app.pages.explore.jobs"],
        hub,
        ready,
        started,
    )


def show_kernel(state: KernelState) -> None:
    """Serve the Kernel page with this on it, to this machine alone and on any free port, until stopped."""
    from ...server.lessons.hub import Hub
    from ...server.server import Listening

    def ready(url: str) -> None:
        click.echo(f"The report is at {url}?page=kernel (Ctrl+C stops it)", err=True)
        _open_browser(f"{url}?page=kernel")

    serve_pages(Listening("127.0.0.1", 0, 1, (), "", False, False), Hub(), ready, kernel=state)


@click.command("serve", cls=Command)
@with_server_options
def command(listening: Listening, show: Callable[[str], None]) -> None:
    """Run the web app."""
    from ...server.lessons.hub import Hub

    def ready(url: str) -> None:
        click.echo(f"tilescope is at {url} (Ctrl+C stops it)")
        show(url)

    serve_pages(listening, Hub(), ready)
