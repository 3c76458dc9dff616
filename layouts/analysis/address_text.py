"""The count for addresses that are given as text."""

from __future__ import annotations

from ..evaluation.defines import Define
from ..hardware.arch import find_arch
from ..notations.memory.addresses import parse_addresses
from ..syntax.source import Text
from .addressed import one_instruction
from .banks import Traffic


def read_instruction(
    text: Text,
    *,
    op: str,
    lane_bytes: int | None,
    arch: str | None,
    wave: int | None = None,
    define: Define | None = None,
    global_text: Text | None = None,
) -> Traffic:
    """`global_text` gives the addresses that cp.async copies from."""
    lanes = 32 if arch is None else find_arch(arch).wave(wave)
    shared = parse_addresses(text, lanes, define)
    sources = None if global_text is None else parse_addresses(global_text, lanes, define)
    return one_instruction(shared, op=op, lane_bytes=lane_bytes, arch=arch, global_addresses=sources)
