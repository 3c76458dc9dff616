"""Whether a text is CuTe."""

import re

_SIGNS = re.compile(
    r"""[\w?]\)++[ ]?:[ ]?(?:\(|_?-?\d) | (?<!\w)_\d++[ ]?:[ ]?[(_\d] | \A\s*+\d++[ ]?:[ ]?\(
      | \b(?: Layout|ComposedLayout|Sw|Swizzle|TiledMMA|TiledCopy|Layout_\w+_Atom )[ ]?<
      | \b(?: make_(?:\w+_)?layout\w* | make_swizzle | make_tiled_(?:mma|copy)\w* | make_smem_layout_atom
            | tile_to_shape | (?:logical|zipped|tiled|flat|blocked|raked)_(?:divide|product)
            | (?:left|right)_inverse | composition | complement | coalesce | Layout | Swizzle )[ ]?\(
      | \b(?: Tiled[ ]?(?:MMA|Copy) | (?:MMA|Copy)[_ ]Atom )\s++(?:[^\n]{0,70}?)(?:Thr|Tiler)
      | \bS<\d++,[ ]?\d++,[ ]?-?\d++> """,
    re.VERBOSE,
)
# A layout such as 8:2 counts only where nothing else stands, since 12:30 may be a time or a line.
_BARE = re.compile(r"\s*+\d++[ ]?:[ ]?_?-?\d++\s*+(?:o\s|\Z)")
# CK's wrapper has a make_layout and a Layout of its own.
_CK = re.compile(r"ck(?:::|/)wrapper|GemmXdlTraits|(?:Mfma|Wmma)Selector|WarpGemm(?:Mfma|Wmma|Dispatcher)")
_CONDITIONAL = re.compile(r"\?[^:;\n?]*+:")


def is_cute(text: str) -> bool:
    if _BARE.match(text):
        return True
    if _CK.search(text):
        return False
    return bool(_SIGNS.search(text if "(?" in text or ",?" in text else _CONDITIONAL.sub(" ", text)))
