"""The engine's messages in the pages' words. Jobs use this, so it imports no Panel."""

from __future__ import annotations

import re

# The engine names what a caller in Python would give. A page names the control.
_OPTIONS = {
    r"give (?:wave(?:, 32 or 64,)? or arch|arch or wave)": "choose the Target",
    r"give (?:parse_memory )?(?:the (?:one )?)?arch(?:itecture)?": "choose the Target",
    r"give dtype": "fill in the Type",
    r"give (?:the )?shape": "give the tile's size",
    r"give op": "choose the Instruction",
    r"or give block, or": "or",
    r"the block; give block": "the block; add a line such as dim3 blockDim(32, 8);",
    r"written - in text, and None in Python": "written -",
}


def page_words(message: str) -> str:
    for option, words in _OPTIONS.items():
        message = re.sub(rf"\b{option}\b", words, message)
    return message
