"""Opening a stored state as a visitor would. Only `opened` knows how the pages are built."""

import hashlib
import json
from typing import NamedTuple

import tilescope as ts
from support.visiting import Visitor

WORDED = {"readout"}  # Sentences, which any release may put better.


class Opened(NamedTuple):
    state: dict  # As the page's link would now hold it.
    complaints: list
    pictures: dict  # The facts of each picture on offer, by its title.


def facts(table):
    """A digest of each column of a JSON export."""
    if table["kind"] == "layout":
        columns = {name: table[name] for name in ("shape", "lanes", "coords")}
    else:
        columns = dict(zip(table["columns"], zip(*table["rows"], strict=True), strict=True))
    return {
        name: hashlib.sha256(json.dumps(values).encode()).hexdigest()[:12]
        for name, values in columns.items()
        if name not in WORDED
    }


def opened(state, folder):
    with Visitor() as visitor:
        visitor.visit(state["page"], state)
        pictures = {}
        for title, build in visitor.page.exports().items():
            ts.export(build(), folder / "picture.json")
            pictures[title] = facts(json.loads((folder / "picture.json").read_text("utf-8")))
        return Opened(visitor.store.state.stored(), visitor.complaints, pictures)
