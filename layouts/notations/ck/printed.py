"""Encodings as machines write them: CK's print(), and compilers' error messages."""

from __future__ import annotations

import re

from ...core import limits
from ...core.errors import LayoutError
from ...core.limits import too_deep
from ...core.wording import quoted
from ...syntax.source import Source
from .encoding import MEMBERS
from .instances import kinds
from .library import ENCODING

_PRINTED = re.compile(rf"{ENCODING}\s*+\{{\s*+NDimX:[^{{}}]*+\}}?")
_FIELD = re.compile(r"(\w++):\s*+([^:{}]*?)\s*+(?:,\s*+(?=\w++:|\}|$)|(?=\}|$))")
_DIAGNOSTIC = re.compile(
    r"(?!\s*\*)(?:(?!/[/*])[^'\";]){0,400}?(?:\b(?:error|warning|note): |: In |: +required )"
)
_ECHO = re.compile(r"^ *+\d*+ \| .*", re.MULTILINE)
_SUGAR = re.compile(r"'[^'\n]*+'(?= [({]aka )")
ELIDED = re.compile(r"\[(?:\d+ \* )?\.\.\.\]|\(no argument\)|<\.\.\.>")
# Only a compiler spells a distribution's type out so.
_SPELLED_DISTRIBUTION = re.compile(r"\btile_distribution<[\w: ]*tensor_adaptor<[\w: ]*tuple<")
_ANGLE = re.compile(r"[<>']")


def rewrite(name: str, text: str) -> str:
    """Printouts and messages as plain C++, each encoding on the line where it started."""
    if ENCODING not in text:
        return kinds.rewrite(text)
    source = Source.of(text, name)
    if "NDimX:" in text and (printed := list(_PRINTED.finditer(text))):
        return _only(text, [(found.start(), _from_print(source, found)) for found in printed])
    if _SPELLED_DISTRIBUTION.search(text) or any(
        ": " in line and ENCODING in line and _DIAGNOSTIC.match(line) for line in text.split("\n")
    ):
        return _only(text, _from_messages(source))
    return text


def _only(text: str, encodings: list[tuple[int, str]]) -> str:
    """Blank lines, but for the first of each distinct encoding."""
    lines = [""] * (text.count("\n") + 1)
    seen, line, last = set(), 0, 0
    for offset, encoding in encodings:
        line, last = line + text.count("\n", last, offset), offset
        encoding = " ".join(encoding.replace("ck_tile::", "").split())
        if (plain := encoding.replace(" ", "")) not in seen:
            seen.add(plain)
            lines[line] += f"{encoding}; "
    return "\n".join(lines)


def _from_print(source: Source, found: re.Match[str]) -> str:
    fields = dict(_FIELD.findall(found[0][:4000].partition("{")[2]))
    location = source.locate(found.start(), found.start() + len(ENCODING))
    for label in MEMBERS:
        if not fields.get(label, "").endswith(">"):
            raise LayoutError(f"this printout is cut off, or lacks {label}", location)
    counts = {
        "NDimX": fields["hs_lengthss_"].count("sequence"),
        "NDimP": fields["ps_to_rhss_major_"].count("sequence"),
        "NDimY": len(re.findall(r"\d+", fields["ys_to_rhs_major_"])),
    }
    for label, count in counts.items():
        if fields.get(label, str(count)) != str(count):
            problem = f"this printout says {label}: {fields[label]}, but its lists have {count}"
            raise LayoutError(f"{problem}; was it edited?", location)
    return f"{ENCODING}<{', '.join(fields[label] for label in MEMBERS)}>"


def spelled_out(text: str) -> str:
    """Echoed source lines are fragments, and a type before '(aka' is repeated after it with its values."""
    for repeated in (_ECHO, _SUGAR):
        text = repeated.sub(lambda found: " " * len(found[0]), text)
    return text


def incomplete(source: Source, elided: re.Match[str], what: str) -> LayoutError:
    return LayoutError(
        f"the compiler wrote {quoted(elided[0])} in place of entries, so this {what} is incomplete; "
        "compile with -fno-elide-type, or paste a message that spells the type out",
        source.locate(*elided.span()),
    )


def _from_messages(source: Source) -> list[tuple[int, str]]:
    text = spelled_out(source.text)
    encodings, lossy, end = [], None, 0
    for start in (found.start() for found in re.finditer(rf"\b{ENCODING}<", text)):
        if start < end:
            continue
        depth, end = 0, len(text)
        for angle in _ANGLE.finditer(text, start):
            depth += 1 if angle[0] == "<" else -1
            if depth > limits.NESTING:
                raise too_deep()
            if depth == 0 or angle[0] == "'":
                end = angle.end()
                break
        if elided := ELIDED.search(text, start, end):
            lossy = lossy or elided
        elif text.count("sequence<", start, end):  # Not gcc's echo of the template's own parameters.
            encodings.append((start, text[start:end].rstrip("'")))
    if lossy:
        raise incomplete(source, lossy, "encoding")
    return encodings
