"""-o FILE and the options of an export, for any command that has a picture."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import click

from .options import Command, together

_PREFIX = "picture_"  # Keeps these options apart from a command's own.


class Collected(dict[str, bytes]):
    """As a command's context object, this receives the files in place of the disk."""


@dataclass(frozen=True)
class Output:
    """The files that a command was asked to write. It is false if there are none."""

    paths: Sequence[str]
    options: Mapping[str, Any]

    def __bool__(self) -> bool:
        return bool(self.paths)

    def save(
        self, thing: object, view: str | None = None, state: Mapping[str, Any] | None = None, **own: Any
    ) -> None:
        """Write a thing's view; or a Figure, with the page state that reopens it.

        No file changes unless every one can be drawn.
        """
        if not self.paths:
            return
        from ..figures.export import format_of, prepare, render, write_whole

        figure, options, record = prepare(thing, {**self.options, **own, "view": view})
        record = record._replace(state=state or record.state)
        contents = {path: render(figure, format_of(path), options, record) for path in self.paths}
        if (collected := click.get_current_context().find_object(Collected)) is not None:
            collected.update(contents)
            return
        for path, data in contents.items():
            write_whole(path, data)


def with_output(command: Command) -> Command:
    """Give a command -o and the options that all pictures have; it receives `output`."""

    @functools.wraps(command)
    def run(*arguments: Any, output: Sequence[str], **options: Any) -> None:
        chosen = {
            name.removeprefix(_PREFIX): options.pop(name)
            for name in list(options)
            if name.startswith(_PREFIX)
        }
        chosen["crop"] = ";".join(chosen["crop"]) or None
        if output:  # A mistake here should not wait for the command's own work.
            from ..figures.export import format_of
            from ..figures.options import Options

            Options.read(chosen)
            for path in output:
                format_of(path)
        command(*arguments, output=Output(output, chosen), **options)

    def option(flags: str, text: str, **settings: Any) -> Any:
        return click.option(flags, _PREFIX + flags.split("/")[0][2:], help=text, **settings)

    formats = "Write a .svg, .png, .pdf, .tex, .html, .csv, .md or .json file. May be repeated."
    return together(
        click.option("-o", "--output", metavar="FILE", multiple=True, help=formats),
        option("--title", "The picture's title; '' leaves it out."),
        option("--caption", "The picture's caption; '' leaves it out."),
        option("--legend/--no-legend", "Draw the legend.", default=True),
        option("--labels", "Which cells get labels.", metavar="auto|all|runs|none"),
        option("--panels", "Draw only these panels.", metavar="A,B,D"),
        option("--crop", "Draw only these rows and columns.", metavar="[PANEL=]0:32,0:64", multiple=True),
        option("--select", "Mark a cell, and those tied to it.", metavar="[PANEL=]ROW,COLUMN"),
        option("--theme", "The colours; print is greyscale.", metavar="light|dark|print"),
        option("--width", "Fit the picture to a paper.", metavar="column|page|84mm"),
        option("--scale", "A PNG's size, as a multiple of the SVG's.  [default: 2]", type=float),
        option("--embed/--no-embed", "Keep the source in SVG, HTML and JSON, to reopen them.", default=True),
    )(run)
