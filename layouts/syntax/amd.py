"""AMD's assembly as text: its kernels, their metadata and instructions. A body is read only on demand."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from math import prod
from posixpath import join, normpath
from typing import Any, NamedTuple

from ..core import stored
from ..core.errors import LayoutError, LimitError, Location
from ..core.wording import quoted

Frames = tuple[tuple[str, int], ...]  # (file, line), innermost first.

SYMBOL = r"[A-Za-z_.$][\w.$]*+"
SIGN_OF_AMD = re.compile(r"^[ \t]*+(?:\.amdgcn_target|\.amdhsa_kernel|s_endpgm)\b", re.MULTILINE)
MOST_STATEMENTS = 500_000
_MOST_METADATA = 2**21  # Characters.
_MOST_ARGUMENT_BYTES = 2**16
_MOST_DATA_BYTES = 2**20
_TARGET = re.compile(r'^[ \t]*+\.amdgcn_target[ \t]+"[^"\n]*?(gfx[\w-]*\w)', re.MULTILINE)
_DESCRIPTOR = re.compile(rf'^[ \t]*+\.amdhsa_kernel[ \t]+"?({SYMBOL})', re.MULTILINE)
_SETTING = re.compile(r"^[ \t]*+\.amdhsa_(\w+)[ \t]+([^;\n]*)", re.MULTILINE)
_FILE = re.compile(r'^[ \t]*+\.file[ \t]+(\d{1,9})[ \t]+"([^"\n]*)"(?:[ \t]+"([^"\n]*)")?', re.MULTILINE)
_DEFINED = re.compile(rf'^[ \t]*+"?({SYMBOL})"?:', re.MULTILINE)
_LABEL = re.compile(rf'\s*"?({SYMBOL}|\d+)"?:(?!:)')
_LOC = re.compile(r"\.loc\s+(\d{1,9})\s+(\d{1,9})")
_INLINED_AT = re.compile(r"@\[ ([^@\n]*?):(\d{1,9})(?::\d+)? (?=[@\]])")
_BLOCK_COMMENT = re.compile(r'"[^"\n]*"|(?:;|//)[^\n]*|(/\*.*?(?:\*/|\Z))', re.DOTALL)
_ENDS_BODY = re.compile(r"\.(?:section|amdhsa_kernel|amdgpu_metadata|size|Lfunc_end\d+)\b")
# Any other directive in a body may add or drop instructions, so it counts as one that is not known.
_HARMLESS = re.compile(r"\.(?:cfi_\w+|file|p2align\w?|b?align|text|type|globa?l|set|protected|hidden|weak)\b")
_TOKEN = re.compile(r"(?:[^\s,\[(]|\[[^\]]*+\]?|\((?:[^()]|\([^()]*+\))*+\)?)++")
_FLAGS = frozenset(
    [
        "offen",
        "idxen",
        "lds",
        "gds",
        "tfe",
        "glc",
        "slc",
        "dlc",
        "scc",
        "sc0",
        "sc1",
        "nt",
        "nv",
        "clamp",
        "row_mirror",
        "row_half_mirror",
    ]
)
_DATA_BYTES = {".byte": 1, ".short": 2, ".long": 4, ".quad": 8}
_ESCAPE = re.compile(r"\\([0-7]{1,3}|.)|(.)")


def integer(text: str) -> int | None:
    """A number, or a sum of products of numbers as inline assembly has them."""
    number = r"(?:0[xX][\da-fA-F]{1,16}|0[bB][01]{1,64}|0|[1-9]\d{0,19})"
    if len(text) > 200 or not re.fullmatch(rf"-?{number}(?:(?:[+*]-?|-){number})*", text):
        return None
    terms = re.sub(r"(?<=\w)-", "+-", text).split("+")
    return sum(prod(int(factor, 0) for factor in term.split("*")) for term in terms)


class Statement(NamedTuple):
    opcode: str
    text: str  # What follows the opcode.
    line: int
    frames: Frames = ()

    def parts(self) -> tuple[list[str], dict[str, str]]:
        """Its operands, and its modifiers such as offset:16. A flag's value is empty."""
        operands, modifiers = [], {}
        for token in _TOKEN.findall(re.sub(r" ?([:+*]) ?", r"\1", " ".join(self.text.split()))):
            name, colon, value = token.partition(":")
            if name in _FLAGS or (colon and name.isidentifier()):
                modifiers[name] = value
            else:
                operands.append(token)
        return operands, modifiers

    def halves(self) -> list[Statement]:
        """The two instructions of `v_dual_a ... :: v_dual_b ...`; of any other statement, itself."""
        if not self.opcode.startswith("v_dual_"):
            return [self]
        pairs = (_words(half) for half in f"{self.opcode} {self.text}".split("::"))
        return [self._replace(opcode=name.replace("v_dual_", "v_"), text=text) for name, text in pairs]


def _words(text: str) -> tuple[str, str]:
    first, rest, *_ = *text.split(None, 1), "", ""
    return first, rest


class Body(NamedTuple):
    statements: list[Statement]
    labels: dict[str, int]


class Argument(NamedTuple):
    name: str
    offset: int
    size: int
    kind: str  # Such as global_buffer, by_value or hidden_block_count_x.


class Kernel(NamedTuple):
    assembly: Assembly
    symbol: str
    settings: dict[str, int]  # Its .amdhsa_ directives, without that prefix.
    arguments: tuple[Argument, ...]
    lanes: int
    required_block: tuple[int, ...]
    most_threads: int


def targets_of(text: str) -> dict[str, str]:
    """Each target's part of a text, as a bundle has several. Lines keep their numbers."""
    found = list(_TARGET.finditer(text))
    if len(found) < 2:
        return {found[0][1] if found else "": text}
    ends = [*(one.start() for one in found[1:]), len(text)]
    parts: dict[str, str] = {}
    for one, end in list(zip(found, ends, strict=True))[:32]:
        parts.setdefault(one[1], "\n" * text.count("\n", 0, one.start()) + text[one.start() : end])
    return parts


class Assembly:
    """The text of one target."""

    def __init__(self, text: str, name: str = "") -> None:
        self.text, self.name = text, name
        self._code = text.partition("__CLANG_OFFLOAD_BUNDLE____END__ hip")[0]
        if "/*" in self._code:
            self._code = _BLOCK_COMMENT.sub(
                lambda found: "\n" * found[0].count("\n") if found[1] else found[0], self._code
            )
        target = _TARGET.search(self._code)
        self.target = target[1] if target else ""
        self.kernels = {found[1]: found.end() for found in _DESCRIPTOR.finditer(self._code)}
        self._bodies: dict[str, Body] = {}

    def _error(self, problem: str, position: int) -> LayoutError:
        start = self._code.rfind("\n", 0, position) + 1
        line = self._code[start : start + 400].partition("\n")[0]
        indent = len(line) - len(line.lstrip())
        number = self._code.count("\n", 0, start) + 1
        return LayoutError(problem, Location(self.name, number, indent, len(line.strip()), line))

    @cached_property
    def symbols(self) -> dict[str, int]:
        """Where each label ends."""
        return {found[1]: found.end() for found in _DEFINED.finditer(self._code)}

    @cached_property
    def functions(self) -> set[str]:
        return set(re.findall(rf'^[ \t]*+\.type[ \t]+"?({SYMBOL})"?, ?@function', self._code, re.MULTILINE))

    @cached_property
    def files(self) -> dict[str, str]:
        """Paths by the files' numbers, and by the names that comments give them."""
        files: dict[str, str] = {}
        for number, first, second in _FILE.findall(self._code):
            path = normpath(join(first, second) if second else first)
            files |= {number: path, second or first: path}
        return files

    def _lines(self, symbol: str) -> Iterator[str]:
        code, start = self._code, self.symbols[symbol]
        return (found[0] for found in re.compile(r"[^\n]*\n|[^\n]+").finditer(code, start))

    def body(self, symbol: str) -> Body:
        if symbol not in self._bodies:
            self._bodies[symbol] = self._body(symbol)
        return self._bodies[symbol]

    def _body(self, symbol: str) -> Body:
        body, frames, known = Body([], {symbol: 0}), Frames(), dict[str, Frames]()
        for number, line in enumerate(
            self._lines(symbol), self._code.count("\n", 0, self.symbols[symbol]) + 1
        ):
            code, _, comment = line.partition(";")
            code = code.partition("//")[0].strip()
            if _ENDS_BODY.match(code):
                break
            if loc := _LOC.match(code):
                frames = known.get(line) or known.setdefault(line, self._frames(loc, comment))
                continue
            position = 0
            while label := _LABEL.match(code, position):
                body.labels[label[1]], position = len(body.statements), label.end()
            code = code[position:].strip()
            if code and code[0] != "#" and not _HARMLESS.match(code):
                opcode, text = _words(code)
                body.statements.append(Statement(opcode.lower(), text, number, frames))
                if len(body.statements) > MOST_STATEMENTS:
                    raise LimitError(f"the kernel is past the limit of {MOST_STATEMENTS:,} instructions")
        return body

    def _frames(self, loc: re.Match[str], comment: str) -> Frames:
        """The directive has the innermost line, and LLVM's comment has the calls around it."""
        outer = _INLINED_AT.findall(comment)
        return (
            (self.files.get(loc[1], ""), int(loc[2])),
            *((self.files.get(name) or normpath(name), int(line)) for name, line in outer),
        )

    def data(self, symbol: str) -> bytes:
        """The first bytes of a variable, as far as they are written out as numbers or text."""
        data = bytearray()
        for line in self._lines(symbol):
            directive, text = _words(line)
            numbers = [integer(word.strip()) for word in text.partition(";")[0].split(",")]
            if directive in (".ascii", ".asciz") and (string := re.match(r'"((?:\\.|[^"\\])*+)"', text)):
                data += bytes(map(_character, _ESCAPE.findall(string[1])))
                if directive == ".asciz":
                    data.append(0)
            elif directive == ".zero" and numbers[0] is not None and not numbers[1:]:
                data += bytes(min(max(numbers[0], 0), _MOST_DATA_BYTES))
            elif directive in _DATA_BYTES and None not in numbers:
                size = _DATA_BYTES[directive]
                data += b"".join(((one or 0) % 256**size).to_bytes(size, "little") for one in numbers)
            elif directive and directive[0] != ";":
                break
            if len(data) >= _MOST_DATA_BYTES:
                break
        return bytes(data)

    def _metadata(self, symbol: str) -> dict[str, Any]:
        import yaml

        start = re.search(r"^[ \t]*+\.amdgpu_metadata\b[^\n]*", self._code, re.MULTILINE)
        end = self._code.find(".end_amdgpu_metadata", start.end()) if start else -1
        if not start or end < 0:
            raise LayoutError(
                "the assembly lacks its .amdgpu_metadata, which says where the kernel's arguments are; give "
                "the whole .s file, to its end"
            )
        text = self._code[start.end() : end]
        # A library has thousands of kernels, and YAML is slow to read, so this takes only the kernel's entry.
        entries = re.split(r"^(?=  - \.|amdhsa\.)", text, flags=re.MULTILINE)
        own = [one for one in entries if one[:5] == "  - ." and f" {symbol}.kd\n" in one]
        text = (f"amdhsa.kernels:\n{own[0]}" if own else text).rstrip()
        if len(text) > _MOST_METADATA:
            raise LimitError(f"the kernel's metadata is past the limit of {_MOST_METADATA:,} characters")
        try:
            kernels: list[dict[str, Any]] = yaml.load(text, yaml.BaseLoader)["amdhsa.kernels"]
            return next(one for one in kernels if f"{symbol}.kd" == one[".symbol"])
        except (yaml.YAMLError, RecursionError, TypeError, KeyError, StopIteration):
            problem = f"this metadata is damaged, or has no entry for {quoted(symbol)}; keep its indentation"
            raise self._error(problem, start.end()) from None

    def kernel(self, symbol: str) -> Kernel:
        start = self.kernels[symbol]
        if symbol not in self.symbols:
            raise self._error(f"the code of {quoted(symbol)} is not in the text; give the whole file", start)
        listed = _SETTING.findall(self._code[start : start + 20_000].partition(".end_amdhsa_kernel")[0])
        settings = {name: number for name, text in listed if (number := integer(text.strip())) is not None}
        facts = self._metadata(symbol)
        try:
            arguments = tuple(
                Argument(
                    str(one.get(".name", "")),
                    int(one[".offset"]),
                    int(one[".size"]),
                    stored.text(one[".value_kind"]),
                )
                for one in facts.get(".args") or ()
            )
            required = tuple(map(int, facts.get(".reqd_workgroup_size") or ()))
            lanes, most = int(facts[".wavefront_size"]), int(facts.get(".max_flat_workgroup_size", 1024))
        except (AttributeError, KeyError, TypeError, ValueError):
            problem = f"the metadata of {quoted(symbol)} lacks a number for its wave size or for an argument"
            raise self._error(problem, start) from None
        if any(one.offset < 0 or not 0 <= one.size <= _MOST_ARGUMENT_BYTES - one.offset for one in arguments):
            raise LimitError(
                f"the kernel's arguments lie outside the limit of {_MOST_ARGUMENT_BYTES:,} bytes"
            )
        return Kernel(self, symbol, settings, arguments, lanes, required, most)


def _character(found: tuple[str, str]) -> int:
    escaped, plain = found
    if re.fullmatch("[0-7]+", escaped):
        return int(escaped, 8) % 256
    return ord(plain or {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}.get(escaped, escaped)) % 256
