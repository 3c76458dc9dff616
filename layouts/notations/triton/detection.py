"""Whether a text is Triton's."""

import re

_ATTRIBUTE = re.compile(
    r"#(?:ttg|triton_gpu)\.\w|\b(?:tensor|memdesc)<\d++[x*]|\A\s*+#?[\w.]++<\s*+\{\s*+\w++\s*+="
)
_GLUON = re.compile(
    r"\b(?:Blocked|Slice|DotOperand|NVMMADistributed|DistributedLinear|AMDMFMA|AMDWMMA"
    r"|NVMMAShared|SwizzledShared|PaddedShared|SharedLinear)Layout"
    r"[ ]?(?:\(|\.(?:with_identity|get_default)_for)"
)


def is_ttgir(text: str) -> bool:
    return bool(_ATTRIBUTE.search(text))


def is_triton(text: str) -> bool:
    return is_ttgir(text) or bool(_GLUON.search(text))
