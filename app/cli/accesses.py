"""The options that name a memory and its accesses, for `banks` and `confirm`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ...layouts.analysis.assembly import AccessRequest
from ...layouts.analysis.tile import (
    SharedTile,
    in_tile,
    known_memory,
    own_accesses,
    read_tile,
    request_of,
    tensor_of,
)
from ...layouts.core.access import GlobalMatrix
from ...layouts.core.errors import LayoutError
from ...layouts.core.memory import Memory
from ...layouts.core.query import Query, as_pairs
from ...layouts.core.wording import plural
from ...layouts.notations.reading import Reading, parse_query, read
from ...layouts.syntax.source import decoded_files
from ..states import ROLES
from . import options
from .command import refuse
from .options import Given, some
from .texts import OWN_OPTIONS, blaming, read_formula, read_texts

_NAMES = {"write": "st, stmatrix, cp.async[.ca|.cg]", "read": "ld, ldmatrix[.x4][.trans]"}
_EACH = ("op", "bytes", *OWN_OPTIONS)


def _role_options(role: str) -> options.Decorator:
    op, option = ROLES[role], options.section(f"Who {role}s (give an option once, or once for each --{role})")

    def each(name: str, text: str, metavar: str, kind: type = str) -> options.Decorator:
        return option(f"--{role}-{name}", metavar=metavar, type=kind, multiple=True, help=text)

    return options.together(
        option(f"--{role}", metavar="LAYOUT", multiple=True, help="The layout. May be repeated."),
        each("op", f"{_NAMES[role]}, a full name or best; by default its atom's, or {op}.", "OP"),
        each("bytes", "Bytes a lane; by default its atom's, or the widest legal.", "N", int),
        each("operand", "Its operand, if it is an instruction.", "A|B|D"),
        each("pick", "Which layout, of several.", "NAME|LINE"),
        each("shape", "Its own shape, if smaller than the tile.", "16x16"),
        option(f"--{role}-transposed", is_flag=True, help=f"Swap the axes of every --{role}."),
    )


access_options = options.together(
    *map(_role_options, ROLES),
    options.reading("--axes", metavar="n,k|k,n", help="Of a tile of B; by default as its library has them."),
)


def check_accesses(given: Given) -> None:
    for role in ROLES:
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


def _requests(role: str, memory: Memory | None, given: Given) -> Iterator[AccessRequest]:
    values = {name: given[f"{role}_{name}"] or [None] for name in _EACH}
    transposed = given[f"{role}_transposed"]
    for index, argument in enumerate(given[role]):
        own = {name: listed[index % len(listed)] for name, listed in values.items()}
        name = f"{role} {index + 1}" if given[role][1:] else role
        with blaming(f"the {name}", role):
            query = query_of(argument, own, given)
            if given["operand"] and not query.operand and _takes(read(query), given["operand"]):
                query = query._replace(operand=given["operand"])
            query = in_tile(query, memory, transposed)
            reading = read(query)._replace(layout=parse_query(query))
            request = request_of(name, query, reading, own["op"], own["bytes"], transposed)
        yield request


def _takes(reading: Reading, operand: str) -> bool:
    """Whether --operand applies to this text. A TiledCopy has sides, and no A, B or C."""
    if "Ref" in reading.operands:
        return operand.strip().upper() not in ("A", "B", "C")
    return bool(reading.operands)


def with_partitions(given: Given, has_memory: bool) -> Given:
    """A CuTe kernel as the memory brings its accesses, and a partition as an access brings its memory."""
    role = next((role for role in ROLES if given[role]), None)
    if has_memory and role is None:
        files = decoded_files(read_formula(given["memory"]))
        pick, roles = own_accesses(Query(files, as_pairs(given["define"]), given["pick"], arch=given["arch"]))
        texts = {role: (given["memory"],) * len(names) for role, names in roles.items()}
        return given | texts | {f"{role}_pick": names for role, names in roles.items()} | {"pick": pick}
    if role and not has_memory:
        own = {name: next(iter(given[f"{role}_{name}"]), None) for name in _EACH}
        with suppress(LayoutError):  # The access reports it.
            if tensor := tensor_of(parse_query(query_of(given[role][0], own, given))):
                return given | {"memory": given[role][0], "pick": tensor}
    return given


def given_tile(memory: str, given: Given) -> SharedTile:
    """`given` has the accesses' options, and the memory's: shape, dtype, axes and pick."""
    texts, chosen = read_formula(memory), some(given, "shape", "dtype", "axes", "define", "pick", "arch")
    known = known_memory(texts, **chosen)
    requests = [request for role in ROLES for request in _requests(role, known, given)]
    matrix = GlobalMatrix(given.get("pitch"), given.get("col_major", False))
    return read_tile(texts, requests, matrix=matrix, **chosen)
