"""The engine's requests for options, in the pages' words. Jobs use this, so it imports no Panel."""

from __future__ import annotations

from ...layouts.core.errors import LayoutError, MissingOption

_FOR_ARCH = (
    "give wave, 32 or 64, or arch",
    "give parse_memory the arch",
    "give the architecture",
    "give the one arch",
    "give arch",
)
# For each option: how the engine asks a caller in Python for it, and how a page does.
_REQUESTS = {
    "arch": dict.fromkeys(_FOR_ARCH, "choose the Target"),
    "wave": dict.fromkeys(_FOR_ARCH, "choose the Target"),
    "dtype": {"give dtype": "fill in the Type"},
    "shape": dict.fromkeys(("give shape", "give the shape"), "give the tile's size"),
    "op": {"give op": "choose the Instruction"},
    "block": {"or give block, or": "or", "give block": "add a line such as dim3 blockDim(32, 8);"},
}


def page_words(error: LayoutError) -> str:
    """Only the request for a missing option is reworded. It follows all that the message quotes."""
    requests = _REQUESTS.get(error.option, {}) if isinstance(error, MissingOption) else {}
    for engines, pages in requests.items():
        before, found, after = error.problem.rpartition(engines)
        if found:
            return before + pages + after
    return error.problem
