"""Where a text names matrix instructions. This needs none of their tables."""

import re
from collections.abc import Iterator

from ...core.limits import at_most
from ...hardware.instructions.ptx_operands import SEAM
from ...syntax.source import COMMENT
from ..document import Document, Request

_COMMENTS = re.compile(COMMENT.pattern + r"|(?:\A|\n)[ \t]*+;[^\n]*+")
_NAME = re.compile(
    rf"""(?<![\w.:])(?:
        (?:__builtin_amdgcn_|v_) s?(?:mfma|wmma)\w*
      | s?(?:mfma|wmma)c?_(?:scale\d*_)?(?:[fi]|bf)\d\w*
      | (?:__builtin_amdgcn_)? ds_read\w{{0,8}}_tr\w*
      | (?:llvm\.amdgcn|rocdl)\.s?(?:mfma|wmma)[\w.]+
      | (?:wgmma\.(?!fence|commit|wait) | mma\.(?=sync|sp|aligned|kind|block_scale|[mf]\d|row|col)
           | (?:ld|st)matrix\.) (?:[\w.:]|{SEAM}){{0,300}}\w
      | (?:cute::)?SM\d{{2,3}}(?:::\w{{1,20}}){{0,4}}?(?:::|_)(?:SM\d+_|G?MMA_)?
        (?:(?:SPARSE_)?\d+x\d+x\d+_\w+ | \w{{1,30}}_(?:LD|ST)SM_\w+) (?:\s?<(?:[^<>;]|<\d+>){{0,200}}>)?
    )""",
    re.VERBOSE | re.IGNORECASE,
)
# Every name has one of these in its first word. Each starts with fixed text, which is quick to find.
_HINTS = [re.compile(hint) for hint in (b"mma", b"mfma", b"ldmatrix", b"stmatrix", b"ds_read", rb"sm\d")]
_WORD_REVERSED = re.compile(r"[\w.:]*+")
_LONGEST_PREFIX = 40  # What a name may have before its hint.
# A single word that can only be an attempt at an instruction.
_ATTEMPT = re.compile(
    r"\s*+((?:v_|__builtin_amdgcn_|ds_read|s?mfma|s?wmma|(?:wg)?mma\b|(?:ld|st)matrix)[\w.:*]*+)\s*+", re.I
)
_MOST_MENTIONS = 20_000
# An atom in a text that tiles it, or an entry of one of CK's enumerations, is a part of another layout.
_PART = re.compile(r"(?:cute::)?SM\d|s?(?:mfma|wmma)")
_WHOLES = re.compile(r"Tiled(?:MMA|Copy)|make_tiled_|maSelector|WarpGemm|GemmXdlTraits")


def _blanked(text: str) -> str:
    return _COMMENTS.sub(lambda comment: " " * len(comment[0]), text)


def _name_spans(text: str) -> list[tuple[int, int]]:
    """Where names stand, outside comments."""
    lowered = text.encode("ascii", "replace").lower()
    is_amd = lowered.lstrip().startswith((b"v_", b"__builtin_amdgcn_"))
    hints = sorted(found.start() for hint in _HINTS for found in hint.finditer(lowered))
    if (is_amd or hints) and (attempt := _ATTEMPT.fullmatch(text)):
        return [attempt.span(1)]
    return at_most(_MOST_MENTIONS, _names_at(_blanked(text), hints), "instructions") if hints else []


def _names_at(code: str, hints: list[int]) -> Iterator[tuple[int, int]]:
    end = 0
    for hint in hints:
        before = _WORD_REVERSED.match(code[max(hint - _LONGEST_PREFIX, 0) : hint][::-1])
        start = hint - len(before[0] if before else "")
        if start >= end and (name := _NAME.match(code, start)):
            end = name.end()
            yield name.span()


def open_text(request: Request, beside_layouts: bool = False) -> Document | None:
    text = re.sub(r"\*(?<=\d\*)(?=\d)", "x", request.source.text)  # Cleaning turns the × of a shape into *.
    spans = _name_spans(text)
    if spans and _WHOLES.search(request.source.code):
        spans = [span for span in spans if not _PART.match(text, *span)]
    if not spans:
        return None
    from .document import InstructionDocument, find_mentions

    found = find_mentions(request.source, text, _blanked(text), spans)
    mentions = [mention for mention in found if not (beside_layouts and mention.context.doubt)]
    return InstructionDocument(request, mentions) if mentions else None
