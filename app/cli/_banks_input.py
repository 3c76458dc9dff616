"""The options that name a memory and its accesses, for `banks` and `confirm`."""

from __future__ import annotations

from collections.abc import Iterator

from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.query import Query, as_pairs
from ...layouts.core.wording import plural
from ...layouts.notations.memory.study import Access, Study, in_tile, known_shape, study
from ...layouts.notations.reading import parse_query, read
from ...layouts.notations.source import decoded_files
from . import options
from .command import refuse
from .options import Given, some
from .texts import OWN_OPTIONS, blaming, read_formula, read_texts

_OPS = {"write": "st", "read": "ld"}  # Each role's default.
_EACH = ("op", "bytes", *OWN_OPTIONS)


def _role_options(role: str) -> options.Decorator:
    op, option = _OPS[role], options.section(f"Who {role}s (give an option once, or once for each --{role})")

    def each(name: str, text: str, metavar: str, kind: type = str) -> options.Decorator:
        return option(f"--{role}-{name}", metavar=metavar, type=kind, multiple=True, help=text)

    return options.together(
        option(f"--{role}", metavar="LAYOUT", multiple=True, help="The layout. May be repeated."),
        each("op", f"{op} (the default), {op}matrix[.x4][.trans], or best.", "OP"),
        each("bytes", "Bytes a lane; by default the widest legal.", "N", int),
        each("operand", "Its operand, if it is an instruction.", "A|B|D"),
        each("pick", "Which layout, of several.", "NAME|LINE"),
        each("shape", "Its own shape, if smaller than the tile.", "16x16"),
        option(f"--{role}-transposed", is_flag=True, help=f"Swap the axes of every --{role}."),
    )


access_options = options.together(*map(_role_options, _OPS))


def check_accesses(given: Given) -> None:
    for role in _OPS:
        count = len(given[role])
        if not count:
            refuse([f"{role}_{name}" for name in (*_EACH, "transposed")], f"goes with --{role}")
        for name in _EACH:
            if (times := len(given[f"{role}_{name}"])) not in (0, 1, count):
                layouts = plural(count, "layout")
                raise LayoutError(f"--{role}-{name} is given {times} times for {layouts}; give one for each")


def query_of(argument: str, own: Given, given: Given) -> Query:
    """One of a command's several layouts, with its `own` options and the target that all share."""
    files = decoded_files(read_texts([argument]))
    return Query(files, as_pairs(given["define"]), **some(given, "arch", "wave"), **some(own, *OWN_OPTIONS))


def _layout(
    argument: str, own: Given, shape: tuple[int, ...] | None, transposed: bool, given: Given
) -> Layout:
    query = query_of(argument, own, given)
    if given["operand"] and not query.operand and read(query).operands:
        query = query._replace(operand=given["operand"])
    layout = parse_query(in_tile(query, shape and shape[:: -1 if transposed else 1], parse_query))
    return layout.transposed() if transposed else layout


def _accesses(role: str, shape: tuple[int, ...] | None, given: Given) -> Iterator[Access]:
    values = {name: given[f"{role}_{name}"] or [None] for name in _EACH}
    for index, argument in enumerate(given[role]):
        own = {name: listed[index % len(listed)] for name, listed in values.items()}
        name = role + f" {index + 1}" * (len(given[role]) > 1)
        with blaming(f"the {name}", role):
            layout = _layout(argument, own, shape, given[f"{role}_transposed"], given)
        yield Access(name, layout, own["op"] or _OPS[role], own["bytes"], role == "read")


def read_study(memory: str, given: Given) -> Study:
    """`given` has the accesses' options, and the memory's: shape, dtype and pick."""
    texts, chosen = read_formula(memory), some(given, "shape", "dtype", "define", "pick", "arch")
    shape = known_shape(texts, **chosen)
    return study(texts, [access for role in _OPS for access in _accesses(role, shape, given)], **chosen)
