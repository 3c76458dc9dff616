"""The arguments and options that commands share."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from ...layouts.core import limits
from ...layouts.core.errors import LayoutError, quoted
from ...layouts.core.query import read_modifiers
from ...layouts.notations.reading import parse
from ...layouts.notations.source import numbers

Command = Callable[..., None]

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def read_file(path: str) -> bytes:
    """Up to one byte past the limit on text, so that the caller can refuse it."""
    try:
        with open(path, "rb") as file:
            return file.read(limits.TEXT_BYTES + 1)
    except OSError as error:
        raise LayoutError(f"cannot read {path}: {error.strerror}") from None


def read_texts(arguments: Sequence[str]) -> dict[str, str | bytes]:
    """Each argument is a file, '-' for standard input, or the text itself."""
    texts: dict[str, str | bytes] = {}
    for argument in arguments:
        if argument == "-":
            texts[""] = sys.stdin.buffer.read(limits.TEXT_BYTES + 1)
        elif os.path.exists(argument):
            texts[argument] = read_file(argument)
        elif re.fullmatch(r"[^<>(){}\n]*+(?<!\s)", argument) and re.search(
            r"\.(h|hh|hpp|cc|cpp|hip|cu|cuh|inc|txt|log|md|py|mlir|ttgir|toml|json|mojo)$|/", argument
        ):
            raise LayoutError(f"there is no file {argument}")
        else:
            texts[f"argument {len(texts) + 1}" if texts else ""] = argument
    return texts


def _defines(ctx: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    pairs = [re.split(r"(?<![=!<])=(?!=)", entry, maxsplit=1) for entry in given]
    for pair in pairs:
        if len(pair) != 2 or not pair[0].strip():
            raise click.BadParameter(f"{quoted(pair[0])} is not NAME=VALUE")
    return {pair[0]: pair[1] for pair in pairs}


def _modifiers(ctx: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, int | str]:
    return read_modifiers(_defines(ctx, option, given).items())


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


define_option = click.option(
    "-D", "--define", metavar="NAME=VALUE", multiple=True, callback=_defines, help="Give a name a value."
)
target_options = together(
    define_option,
    click.option("--arch", help="The target, such as gfx942, MI300X or sm_90. For CK, gfx942 by default."),
    click.option("--wave", type=int, help="Lanes to a warp, where the target has two sizes."),
)


def with_layout(command: Command) -> Command:
    """Give a command LAYOUT and the options of `parse`; it receives the layout."""

    @functools.wraps(command)
    def run(texts: dict[str, str | bytes], chosen: dict[str, Any], **options: Any) -> None:
        command(parse(texts, **chosen), **options)

    return parse_options(run)


def parse_options(command: Command) -> Command:
    """As `with_layout`, but the command receives the texts and the options, not yet parsed."""

    @functools.wraps(command)
    def run(layout: str, also: Sequence[str], **options: Any) -> None:
        chosen = {
            name: options.pop(name)
            for name in ("define", "pick", "operand", "arch", "wave", "shape", "modifiers")
        }
        command(read_texts([layout, *also]), chosen, **options)

    return together(
        click.argument("layout"),
        click.option("--pick", metavar="NAME|LINE", help="Which layout, when the text holds several."),
        click.option("--with", "also", metavar="FILE", multiple=True, help="Read this file too."),
        click.option("--operand", help="For an instruction or a GEMM: A, B, D, index, sfa or sfb."),
        click.option(
            "-M",
            "--modifier",
            "modifiers",
            metavar="NAME=VALUE",
            multiple=True,
            callback=_modifiers,
            help="For an AMD instruction, such as cbsz=1.",
        ),
        click.option("--shape", metavar="128x64", help="The tile's shape, where the text does not give it."),
        target_options,
    )(run)


def with_look(command: Command) -> Command:
    """Give a command the options that choose what a picture shows; it receives `look`."""
    from ..figures.colours import MODES
    from ..figures.ownership import Look

    @functools.wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        chosen = {name: options.pop(name) for name in ("colour", "axes", "warp", "thread", "value", "at")}
        for name in ("axes", "at"):
            chosen[name] = chosen[name] and numbers(chosen[name], f"numbers for --{name}, such as 1,0")
        command(*arguments, look=Look(**chosen), **options)

    return together(
        click.option(
            "--colour",
            "--color",
            type=click.Choice(MODES, case_sensitive=False),
            default="warp",
            help="What sets a cell's colour.",
        ),
        click.option(
            "--axes",
            metavar="DOWN,ACROSS",
            help="The dimensions to draw; for a 1-D tile, its elements per row.",
        ),
        click.option("--warp", type=int, help="Fade all other warps."),
        click.option("--thread", type=int, help="Fade all other threads."),
        click.option("--value", type=int, help="Fade all other registers."),
        click.option("--at", metavar="17,40", help="Mark this element."),
    )(run)
