"""The engine's messages in the pages' words. Jobs use this, so it imports no Panel."""

from __future__ import annotations

import re

# The engine asks for an option by its name in Python. A page asks for it by the label of its control.
_OPTIONS = {
    r"give (?:parse_memory )?(?:the (?:one )?)?arch(?:itecture)?": "choose the Target",
    r"give dtype": "fill in the Type",
    r"give (?:the )?shape": "give the tile's size",
    r"give op": "choose the Instruction",
    r"or give block, or": "or",
}


def page_words(message: str) -> str:
    for option, words in _OPTIONS.items():
        message = re.sub(rf"\b{option}\b", words, message)
    return message
