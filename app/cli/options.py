"""The arguments and options that commands share."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import click

from ...layouts.core.query import read_modifiers
from ...layouts.core.wording import quoted
from ...layouts.notations.reading import parse
from .command import Option
from .texts import OWN_OPTIONS, Texts, read_texts

Callback = Callable[..., None]
Decorator = Callable[[Callback], Callback]
Given = dict[str, Any]  # A command's options, by name.

TARGET = ("define", "arch", "wave")  # The options of `parse` that hold for all of a command's layouts.
LOOK = ("colour", "axes", "warp", "thread", "value", "at")


def section(heading: str) -> Callable[..., Decorator]:
    """`click.option`, for the options that --help lists under a heading."""
    return functools.partial(click.option, cls=Option, section=heading)


def together(*options: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def some(given: Given, *names: str) -> Given:
    """The options with these names."""
    return {name: given[name] for name in names}


def split_define(entry: str) -> list[str]:
    """NAME=VALUE, at the first '=' that is no part of a comparison."""
    return re.split(r"(?<![=!<])=(?!=)", entry, maxsplit=1)


def _defines(ctx: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    pairs = list(map(split_define, given))
    for pair in pairs:
        if len(pair) != 2 or not pair[0].strip():
            raise click.BadParameter(f"{quoted(pair[0])} is not NAME=VALUE")
    return {pair[0]: pair[1] for pair in pairs}


def _modifiers(ctx: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, int | str]:
    return read_modifiers(_defines(ctx, option, given).items())


reading = section("Reading the text")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
pick = reading("--pick", metavar="NAME|LINE", help="Which layout, when the text holds several.")
operand = reading("--operand", metavar="A|B|D|...", help="Of an instruction or a GEMM; by default D.")
shape = reading("--shape", metavar="128x64", help="The tile's shape, where the text does not give it.")
dtype = reading("--dtype", metavar="TYPE", help="The element type, such as f16, where nothing else gives it.")
define = reading(
    "-D", "--define", metavar="NAME=VALUE", multiple=True, callback=_defines, help="Give a name a value."
)
also = reading(
    "--with",
    "also",
    metavar="PATH",
    multiple=True,
    help="Read this file too, or the included headers in this folder.",
)
target = together(
    define,
    reading("--arch", metavar="NAME", help="The target, such as MI300X or sm_90. For CK, gfx942 by default."),
    reading("--wave", type=int, metavar="32|64", help="Lanes to a warp, where the target has two sizes."),
)


def with_layout(command: Callback) -> Callback:
    """Give a command LAYOUT and the options of `parse`; it receives the layout."""

    @functools.wraps(command)
    def run(texts: Texts, chosen: Given, **given: Any) -> None:
        command(parse(texts, **chosen), **given)

    return with_texts(run)


def with_texts(command: Callback) -> Callback:
    """As `with_layout`, but the command receives the texts and the options, not yet parsed."""

    @functools.wraps(command)
    def run(layout: str, also: Sequence[str], **given: Any) -> None:
        chosen = {name: given.pop(name) for name in (*TARGET, *OWN_OPTIONS, "modifiers")}
        command(read_texts([layout], also), chosen, **given)

    modifier = reading(
        "-M",
        "--modifier",
        "modifiers",
        metavar="NAME=VALUE",
        multiple=True,
        callback=_modifiers,
        help="For an instruction, such as cbsz=1.",
    )
    return together(click.argument("layout"), pick, also, operand, modifier, shape, target)(run)


def look(command: Callback) -> Callback:
    """The options that choose how a layout is shown: those named in `LOOK`."""
    from ..figures.colours import MODES

    colours = click.Choice(MODES, case_sensitive=False)
    return together(
        click.option("--colour", "--color", type=colours, help="What sets a cell's colour; by default warp."),
        click.option(
            "--axes", metavar="DOWN,ACROSS", help="The dimensions to draw; for one, a row's length."
        ),
        click.option("--warp", type=int, metavar="N", help="Fade all other warps."),
        click.option("--thread", type=int, metavar="N", help="Fade all other threads."),
        click.option("--value", type=int, metavar="N", help="Fade all other values."),
        click.option("--at", metavar="17,40", help="Mark this element."),
    )(command)
