"""Whether a text has a block_gemm(...) of ours."""

import re

from ..document import Request, Sign

# CK's kernels call objects of this name too, so the arguments must look like ours.
CALL = re.compile(
    r"""\b(block_gemm) \s*+ \( (?=
        [\s"']*+ (?: \Z | \)\s*+\Z | (?:__builtin_amdgcn_|v_)? (?:s?mfma|s?wmma|ds_read)
                   | (?:wg)?mma\. | (?:ld|st)matrix | (?:cute::)?SM\d | llvm\. | rocdl\. | tcgen05 )
      | [^();]{0,200}? \b(?:warps|warpgroups|repeats|tile) \s*+ =(?!=)
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def sign(request: Request) -> Sign:
    code = request.source.code
    return Sign.LEADING if "block_gemm" in code.lower() and CALL.search(code) else Sign.NONE
