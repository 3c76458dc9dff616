"""Whether a text has a block_gemm(...) of ours."""

import re

from ...core.limits import at_most
from ...syntax.source import COMMENT
from ..document import Document, Request, Sign

# CK's kernels call objects of this name too, so the arguments must look like ours.
_CALL = re.compile(
    r"""\b(block_gemm) \s*+ \( (?=
        [\s"']*+ (?: \Z | \)\s*+\Z | (?:__builtin_amdgcn_|v_)? (?:s?mfma|s?wmma|ds_read)
                   | (?:wg)?mma\. | (?:ld|st)matrix | (?:cute::)?SM\d | llvm\. | rocdl\. | tcgen05 )
      | [^();]{0,200}? \b(?:warps|warpgroups|repeats|tile) \s*+ =(?!=)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_MOST_CALLS = 64


def sign(request: Request) -> Sign:
    code = request.source.code
    return Sign.LEADING if "block_gemm" in code.lower() and _CALL.search(code) else Sign.NONE


def open_text(request: Request) -> Document:
    from .document import BlockDocument

    text = COMMENT.sub(lambda comment: " " * len(comment[0]), request.source.text)
    return BlockDocument(request, text, at_most(_MOST_CALLS, _CALL.finditer(text), "block GEMMs"))
