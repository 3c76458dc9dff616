"""The engine's requests for options, in the pages' words. Jobs use this, so it imports no Panel."""

from __future__ import annotations

import re

_QUOTATION = re.compile(r"(?<!\w)'.*'", re.DOTALL)  # From the first word that is quoted to the last.
_TARGET, _SIZE = "choose the Target", "give the tile's size"

# The engine names what a caller in Python would give, and a page names the control.
# Each request is listed with the engine's words around it, so that it matches no other sentence.
_REQUESTS = (
    ("a subgroup has; {}", "give wave, 32 or 64, or arch", _TARGET),
    ("lanes here; for 64, {}.", "give wave or arch", _TARGET),
    (" lanes; {} for others.", "give arch or wave", _TARGET),
    ("; {}, such as sm_90 or gfx942", "give arch", _TARGET),
    ("; {} sm_90 for that count", "give arch", _TARGET),
    ("depend on the architecture; {}: ", "give arch", _TARGET),
    ("; {}, gfx", "give the architecture", _TARGET),
    ("; {} to count for", "give the one arch", _TARGET),
    ("; {} that runs them", "give the one arch", _TARGET),
    ("; {} that it was written for", "give the arch", _TARGET),
    (", {} that it is compiled for", "give parse_memory the arch", _TARGET),
    ("; {}, such as f16", "give dtype", "fill in the Type"),
    ("the tile is; {}, such as", "give shape", _SIZE),
    ("its tile is; {}, such as", "give shape", _SIZE),
    ("its tensor is; {}, such as", "give the shape", _SIZE),
    ("it covers; {}, as rows x columns", "give the shape", _SIZE),
    ("For rows by K, {} ", "give the shape", _SIZE),
    ("no offset; {} that it lets through", "give the shape", _SIZE),
    ("loads and stores; {}, ld or st", "give op", "choose the Instruction"),
    ("its cost depends on the block; {}", "give block", "add a line such as dim3 blockDim(32, 8);"),
    ("; {} write the index in lane", "or give block, or", "or"),
    ("an inactive lane is written {}", "- in text, and None in Python", "-"),
)


def page_words(message: str) -> str:
    """A request ends its message, so all up to the end of the user's quoted words is left as it is."""
    quotation = _QUOTATION.search(message)
    kept = quotation.end() if quotation else 0
    for around, engines, pages in _REQUESTS:
        before, found, after = message[kept:].rpartition(around.format(engines))
        if found:
            return f"{message[:kept]}{before}{around.format(pages)}{after}"
    return message
