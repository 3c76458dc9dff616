"""Whether a text is CuTe."""

import re

from ...syntax.source import Source
from ..document import Request, Sign


def _words(words: str, rest: str) -> list[str]:
    return [rf"{word}(?<!\w{word}){rest}" for word in words.split()]


# Each starts with fixed text, which is found tens of times faster than one pattern of alternatives.
_SIGNS = (
    r"\)(?<=[\w?)]\))[ ]?:[ ]?(?:\(|_?-?\d)",
    *_words("_", r"\d++[ ]?:[ ]?[(_\d]"),
    *_words("Layout Swizzle", r"[ ]?[<(]"),
    *_words("ComposedLayout Sw TiledMMA TiledCopy", r"[ ]?<"),
    *_words("Layout_", r"\w{1,40}_Atom[ ]?<"),
    *_words("make_", r"(?:(?:\w{1,40}_)?layout\w*+|swizzle|tiled_(?:mma|copy)\w*+)[ ]?\("),
    *_words("logical_ zipped_ tiled_ flat_ blocked_ raked_", r"(?:divide|product)[ ]?\("),
    *_words("tile_to_shape left_inverse right_inverse composition complement coalesce", r"[ ]?\("),
    *_words("S<", r"\d++,[ ]?\d++,[ ]?-?\d++>\s++o\s"),
    *_words("tensor<ptr< raw_ptr", r"[(\w]"),
    *_words("partition_", r"(?:fragment_)?[SDABC][ ]?\("),
    *_words("local_tile local_partition make_identity_tensor make_smem_ptr make_tmem_copy", r"[ ]?\("),
    *_words("make_trivial_tiled_mma make_smem_layout_a make_smem_layout_b tile_to_mma_shape", r"[ ]?\("),
    *_words("ss_smem_selector rs_smem_selector sm100_smem_selector", r"[ ]?<"),
    r"!(?:cute|fly)\.(?:tiled_|layout)",
)
_HEADINGS = r"\b(?:Tiled[ ]?(?:MMA|Copy)|(?:MMA|Copy)[_ ]Atom)\s++[^\n]{0,70}?(?:Thr|Tiler)"
# A layout such as 8:2 counts only where nothing else stands, since 12:30 may be a time or a line.
# So does the Python DSL's swizzle S<3,4,3>, since the older CK writes its sequences that way.
_BARE = re.compile(r"\s*+(?:\d++[ ]?:[ ]?(?:\(|_?-?\d++\s*+(?:o\s|\Z))|S<\d++,[ ]?\d++,[ ]?-?\d++>\s*+\Z)")
# CK's wrapper has a make_layout and a Layout of its own.
_CK = re.compile(
    r"ck(?:::|/)wrapper|GemmXdlTraits|(?:Mfma|Wmma)Selector|WarpGemm(?:Mfma|Wmma|Smfmac|Dispatcher)"
)
_CK_CODE = re.compile(r"ck(?<!\wck)(?:_tile)?(?:::|/|[ ]?\{)")
_NO_FORMULA = re.compile(r"(?:Layout|Sw|Swizzle|_Atom) ?<|make_\w{0,20}layout|\bcute\b")
LONE_SWIZZLE = re.compile(r"(\s*+)swizzle(\s*+<[^<>]*+>\s*+)", re.IGNORECASE)
_LEADING = re.compile(
    r"Layout\s*+<|Tiled(?:MMA|Copy)|ThrID|partition_[SDABC]\b|make_t(?:mem_copy|rivial_tiled)|!cute\.tiled_"
    r"|tmem_\[\d|, tmem[,>]"
)
_CONDITIONAL = re.compile(r"\?(?:[^:;\n?]|::)*+:")


def sign(request: Request) -> Sign:
    if not holds_cute(request.source):
        return Sign.NONE
    code = request.source.code
    # A Blackwell kernel may tile only its copies, and then its tcgen05 instructions matter as much.
    is_tiled = "make_tiled_mma" in code or ("make_tiled_" in code and not re.search("tcgen05|SM100", code))
    if is_tiled or _LEADING.search(code):
        return Sign.LEADING
    return Sign.PLAIN if "make_" in code else Sign.FAINT


def holds_cute(source: Source) -> bool:
    """A printout may stand in a comment, and CK's names may too."""
    return is_cute(source.code) or (source.code != source.text and is_cute(source.text))


def is_cute(text: str) -> bool:
    if _BARE.match(text):
        return True
    if _CK.search(text) or ("cute" not in text and _CK_CODE.search(text)):
        return False
    if "?" in text and ":" in text and "(?" not in text and ",?" not in text:
        text = _CONDITIONAL.sub(" ", text)
    if any(re.search(sign, text) for sign in _SIGNS):
        return True
    return ("Thr" in text or "Tiler" in text) and bool(re.search(_HEADINGS, text))


def holds_cute_memory(source: Source) -> bool:
    """A C formula can look like CuTe, by a comment, by `c ? (a) : (b)`, or by a function called Swizzle."""
    code = source.code
    if not any(re.search(rf"{axis}\b(?<!\w{axis})", code) for axis in ("row", "col")):
        return bool(LONE_SWIZZLE.fullmatch(source.text)) or holds_cute(source)
    return is_cute(code) and bool(_NO_FORMULA.search(code) or not re.search(r"\?|\breturn\b", code))
