"""Whether a text is Triton's."""

import re

from ..document import Request, Sign

# Each starts with fixed text, so that a long text is searched quickly.
_SIGNS = (r"#(?:ttn?g|triton_(?:nvidia_)?gpu)\.\w", r"<(?:(?<=\btensor<)|(?<=\bmemdesc<))\d++[x*]")
_BARE = re.compile(r"\s*+#?[\w.]++<\s*+\{\s*+\w++\s*+=|\s*+#?[\w.]{0,20}?tensor_memory_\w++<")
_GLUON = re.compile(
    r"\b(?:Blocked|Slice|DotOperand|NVMMADistributed|DistributedLinear|AMDMFMA|AMDWMMA"
    r"|NVMMAShared|SwizzledShared|PaddedShared|SharedLinear|TensorMemory(?:Scales)?)Layout"
    r"[ ]?(?:\(|\.(?:with_identity|get_default)_for)"
)


def is_ttgir(text: str) -> bool:
    return bool(_BARE.match(text)) or any(re.search(sign, text) for sign in _SIGNS)


def is_printout(text: str) -> bool:
    return "where out dims are:" in text


def is_triton(text: str) -> bool:
    return is_ttgir(text) or is_printout(text) or ("Layout" in text and bool(_GLUON.search(text)))


def sign(request: Request) -> Sign:
    return Sign.LEADING if is_triton(request.source.code) else Sign.NONE
