"""An evaluated memory as TOML: its offsets, and nothing of the text that gave them. Any Memory has one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...core import limits, stored
from ...core.errors import LayoutError
from ...core.evidence import digest
from ...core.memory import Memory, check_offset
from ...core.stored import Field
from ..evaluated import COUNTS, DTYPE, TEXTS, Table, checked, packed, toml_text, unpacked

# The fields of a Memory that are stored as they are.
FACTS = {
    "name": stored.TEXT,
    "dtype": DTYPE,
    "space": stored.OPTIONAL_INTEGER,
    "base_bytes": Field(0, stored.integer),
    "evidence": stored.TEXT,
    "warnings": TEXTS,
    "library": stored.TEXT,
    "dims": TEXTS,
    "swapped": stored.FLAG,
    "cta_bases": Field((), stored.many(COUNTS.read)),
}
_KEYS = FACTS | {"shape": COUNTS, "formula": stored.TEXT, "offsets": stored.TEXT, "digest": stored.TEXT}
_KEYS["absent"] = stored.TEXT


def memory_table(memory: Memory) -> Table:
    try:
        offsets = {"formula": memory.to("c")}
    except LayoutError:
        offsets = {"offsets": packed(memory.offsets)}
    facts = stored.store(FACTS, memory) | {"shape": memory.shape}
    if memory.absent is not None:
        offsets["absent"] = packed(memory.absent.astype(np.int64))
    return facts | offsets | {"digest": digest(memory.offsets)}


def memory_toml(memory: Memory) -> str:
    return toml_text("memory", memory_table(memory))


def memory_of(table: Table, parse: Callable[..., Memory]) -> Memory:
    """`parse` is `parse_memory`, which reads the formula."""
    keys = checked(_KEYS, table)
    if not keys["shape"]:
        raise LayoutError("a memory needs its shape")
    if len(keys["dims"]) not in (0, len(keys["shape"])):
        raise LayoutError("dims needs a name for each dimension")
    if any(len(basis) != len(keys["shape"]) for basis in keys["cta_bases"]) or keys["cta_bases"][8:]:
        raise LayoutError("cta_bases has up to 8 bases, each with a number for each dimension")
    limits.check_axes(len(keys["shape"]))
    check_offset(abs(keys["base_bytes"]) + abs(keys["space"] or 0))
    if keys["formula"]:
        bare = parse(keys["formula"], shape=keys["shape"])
    else:
        bare = Memory(offsets=unpacked(keys["offsets"], keys["shape"]))
    if keys["digest"] != digest(bare.offsets):  # What was known of the export does not hold for an edit.
        keys |= {"name": bare.name, "space": None, "evidence": "", "warnings": ()}
    absent = unpacked(keys["absent"], keys["shape"]) != 0 if keys["absent"] else None
    return replace(bare, absent=absent, **{key: keys[key] for key in FACTS})
