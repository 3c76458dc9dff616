"""The options that name a memory and its accesses, for `banks` and `confirm`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

import click

from ...layouts.core.errors import LayoutError, MissingOption, MissingSymbols
from ...layouts.core.layout import Layout
from ...layouts.core.query import Query, as_pairs
from ...layouts.notations.memory.study import Access, Study, in_tile, known_shape, study
from ...layouts.notations.reading import parse_query, read
from ...layouts.notations.source import decoded_files
from . import options

Given = dict[str, Any]
_ROLES = {"write": "st", "read": "ld"}
_FORMULA = re.compile(r"\b(?:row|col|lane|threadIdx|x[0-7])\b(?!\.\w\w)")


def role_options(role: str, op: str) -> Callable[[options.Command], options.Command]:
    ops = f"{op} (the default), {op}matrix[.x4][.trans], or best"
    return options.together(
        click.option(f"--{role}", metavar="LAYOUT", multiple=True, help=f"Who {role}s. May be repeated."),
        click.option(f"--{role}-op", metavar="OP", default=op, help=f"{ops}."),
        click.option(f"--{role}-bytes", type=int, help="Bytes a lane; by default the widest legal."),
        click.option(f"--{role}-operand", metavar="A|B|D", help="Its operand, if it is an instruction."),
        click.option(f"--{role}-pick", metavar="NAME|LINE", help="Which layout, of several."),
        click.option(f"--{role}-shape", metavar="16x16", help="Its own shape, if smaller than the tile."),
        click.option(f"--{role}-transposed", is_flag=True, help="Swap its axes."),
    )


def files(argument: str) -> tuple[tuple[str, str], ...]:
    """A formula may hold a '/', and is no path for that."""
    is_formula = _FORMULA.search(argument) and not os.path.exists(argument)
    return decoded_files(argument if is_formula else options.read_texts([argument]))


def _layout(role: str, argument: str, shape: tuple[int, ...] | None, given: Given) -> Layout:
    own = {name: given[f"{role}_{name}"] for name in ("pick", "operand", "shape")}
    query = Query(files(argument), as_pairs(given["define"]), arch=given["arch"], wave=given["wave"], **own)
    if given["operand"] and not query.operand and read(query).operands:
        query = query._replace(operand=given["operand"])
    turned = given[f"{role}_transposed"]
    try:
        layout = parse_query(in_tile(query, shape and shape[:: -1 if turned else 1], parse_query))
    except MissingOption as missing:
        option = f"{role}-{missing.option}" if missing.option in own else missing.option
        raise MissingOption(f"the {role}: {missing.problem}", option, missing.choices) from None
    except MissingSymbols:
        raise
    except LayoutError as error:
        hint = f", with --{role}-pick" * ("pick one of" in error.problem)
        raise LayoutError(f"the {role}: {error.problem}{hint}", error.location) from None
    return layout.transposed() if turned else layout


def read_study(given: Given) -> Study:
    if given["op"] != "ld" or given["lane_bytes"]:
        raise LayoutError("--op and --lane-bytes go with --addresses; use --read-op, --read-bytes and so on")
    text = dict(files(given["memory"]))
    chosen = {name: given[name] for name in ("shape", "dtype", "define", "pick", "arch")}
    shape = known_shape(text, **chosen)
    accesses = [
        Access(
            role + f" {number}" * (len(given[role]) > 1),
            _layout(role, argument, shape, given),
            given[f"{role}_op"],
            given[f"{role}_bytes"],
            role == "read",
        )
        for role in _ROLES
        for number, argument in enumerate(given[role], 1)
    ]
    if not accesses and (given["solve"] or given["pitch"] is not None):
        raise LayoutError("say who accesses the tile, with --write LAYOUT or --read LAYOUT")
    return study(text, accesses, **chosen)
