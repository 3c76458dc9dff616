"""-o FILE and the options of an export, for any command that has a picture."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import click

from ...layouts.core.errors import LayoutError
from ..figures.writers import ENDINGS
from ..states import ViewState
from .command import refuse, section_of
from .options import Callback, Decorator, section, together
from .output import CapturedFiles
from .texts import files_read

_PREFIX = "picture_"  # Keeps these options apart from a command's own.
_HEADING = "Pictures and tables"

picture_option = section(_HEADING)  # For an option that means nothing without -o.


def refuse_overwriting(path: str) -> None:
    if os.path.exists(path) and any(os.path.samefile(path, source) for source in files_read()):
        raise LayoutError(f"{path} is what this command reads; write to another file")


@dataclass(frozen=True)
class Output:
    """The files that a command was asked to write. It is false if there are none."""

    paths: Sequence[str]
    options: Mapping[str, Any]
    source: Mapping[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.paths)

    def embedding(self, **source: Any) -> Output:
        """With the user's own text for some fields of the page state, which only --embed writes."""
        return replace(self, source=source)

    def save(self, thing: object, state: ViewState | None = None, **own: Any) -> None:
        """Write a thing's view, with its `own` options. `state` replaces the page state that reopens it.

        No file changes unless every one can be drawn.
        """
        if not self.paths:
            return
        from ..figures.export import format_of, pieces, prepare
        from ..figures.files import write_whole

        for path in self.paths:
            refuse_overwriting(path)
        figure, options, usual, view = prepare(thing, {**self.options, **own}, [*map(format_of, self.paths)])
        state = state or usual
        if state and options.embed:
            state = replace(state, **self.source)
        contents = {path: pieces(figure, format_of(path), options, state, view) for path in self.paths}
        if (captured := click.get_current_context().find_object(CapturedFiles)) is not None:
            captured.update({path: b"".join(data) for path, data in contents.items()})
            return
        for path, data in contents.items():
            write_whole(path, data)


def _check(output: Output) -> None:
    """Refuse bad options before the command does its work."""
    if not output:
        parameters = click.get_current_context().command.params
        refuse([one.name for one in parameters if section_of(one) == _HEADING], "goes with -o FILE")
        return
    from ..figures.export import format_of
    from ..figures.options import Options

    Options.read(output.options)
    for path in output.paths:
        format_of(path)


def _option(flags: str, text: str, **settings: Any) -> Decorator:
    return picture_option(flags, _PREFIX + flags.split("/")[0][2:], help=text, **settings)


def with_output(*own: Decorator, required: bool = False, embeds: str = "") -> Decorator:
    """Give a command -o, its `own` picture options and those that all pictures have; it receives `output`.

    `embeds` is the help of --embed, for a command in which that has a meaning without -o too.
    """

    def decorate(command: Callback) -> Callback:
        @functools.wraps(command)
        def run(*arguments: Any, output: Sequence[str], **given: Any) -> None:
            names = [name for name in given if name.startswith(_PREFIX)]
            chosen = {name.removeprefix(_PREFIX): given.pop(name) for name in names}
            files = Output(output, chosen | {"crop": ";".join(chosen["crop"]) or None})
            _check(files)
            command(*arguments, output=files, **given)

        formats = f"Write a file: {ENDINGS}. May be repeated."
        return together(
            picture_option("-o", "--output", metavar="FILE", multiple=True, required=required, help=formats),
            *own,
            _option("--title", "The picture's title; '' leaves it out."),
            _option("--caption", "The picture's caption; '' leaves it out."),
            _option("--legend/--no-legend", "Draw the legend.", default=True),
            _option("--labels", "Which cells get labels: auto, all, runs or none.", metavar="WHICH"),
            _option("--panels", "Draw only these panels.", metavar="A,B,D"),
            _option(
                "--crop", "Draw only these rows and columns.", metavar="[PANEL=]0:32,0:64", multiple=True
            ),
            _option("--select", "Mark a cell, and those tied to it.", metavar="[PANEL=]3,5"),
            _option("--theme", "The colours; print is greyscale.", metavar="light|dark|print"),
            _option("--width", "Fit the picture to a paper.", metavar="column|page|full|84mm"),
            _option("--scale", "A PNG's size, as a multiple of the SVG's; by default 2.", type=float),
            (click.option if embeds else picture_option)(
                "--embed/--no-embed",
                f"{_PREFIX}embed",
                help=embeds or "Add your whole source and its path to SVG, HTML and JSON.",
                default=False,
            ),
        )(run)

    return decorate
