"""How CK's GEMM types are recognised, without loading what they mean."""

import re

from ..instances.kinds import NAMES

_TYPES = r"WarpGemm(Mfma|Wmma|Smfmac|Dispatcher|Impl)|(Mfma|Wmma)Selector$|Blockwise?GemmXdlTraits"
_TYPES += f"|(?:{NAMES})$"
GEMM_TYPE = re.compile(_TYPES, re.IGNORECASE)  # One that has operands, or an attempt at one.
GEMM_WORD = re.compile(rf"{_TYPES}|WarpGemmAt[tr]ribute.|WGAttr")
OPERAND_MEMBERS = frozenset(
    f"{operand}Warp{kind}" for operand in "ABC" for kind in ("DstrEncoding", "Dstr", "Tensor")
)
