"""Unoptimised LLVM IR: who calls whom from which line, and what a function becomes in the assembly.

A unit's IR can take gigabytes, so it is read a line at a time.
"""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from ..trace import Place
from .calls import CallGraph, Loose, Opcodes

_SYMBOL = re.compile(r'@(?:"([^"]+)"|([\w$.]+))\(')
_DEBUG = re.compile(r",? !dbg !(\d+)")
_NODE = re.compile(r"!(\d+) = (?:distinct )?!DI(Location|File|Subprogram|LexicalBlock\w*)\(")
_LOCATION = re.compile(r"line: (\d+).*?scope: !(\d+)")
_FILE = re.compile(r'filename: "([^"]*)", directory: "([^"]*)"')
_SCOPE_FILE = re.compile(r"\bfile: !(\d+)")
_TARGET = re.compile(r'"target-cpu"="(gfx\w+|sm_\w+)"')
_MARK = "tilescope-function-"
_FIRST_MARK = 2**30  # No node of a real module has so high a number.

_ASSEMBLY_FILE = re.compile(r'\s*\.file\s+(\d+)\s+"([^"]*)"(?:\s+"([^"]*)")?')
_MOVES = re.compile(
    r"ds_(?:read|write|load|store)|(?:buffer|global|flat)_(?:load|store|atomic)|ds_\w*add|v_s?w?mf?ma"
)


def _lines(path: Path) -> IO[str]:
    return path.open(encoding="utf-8", errors="surrogateescape")


def _path(folder: str, name: str) -> str:
    """LLVM writes a byte outside ASCII as \\C3 in IR, and as \\303 in assembly."""

    def byte(found: re.Match[bytes]) -> bytes:
        return bytes([int(found[1], 8) if found[1] else int(found[2], 16)])

    escaped = os.fsencode(os.path.join(folder, name))
    return os.path.normpath(os.fsdecode(re.sub(rb"\\(?:([23][0-7]{2})|([0-9A-F]{2}))", byte, escaped)))


class Emitted(NamedTuple):
    by_function: dict[int, dict[int, Opcodes]]  # And then by kernel.
    loose: list[Loose]


class Module:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.graph = CallGraph()
        self._subprograms: dict[int, int] = {}  # Each function's node.
        self._locations: dict[int, tuple[int, int]] = {}  # Its line and its scope.
        self._scopes: dict[int, int] = {}  # Its file's node.
        self._files: dict[int, str] = {}
        with _lines(path) as lines:
            calls = list(self._read(lines))
        for caller, callee, node in calls:
            line, scope = self._locations.get(node, (0, -1))
            self.graph.add_call(caller, callee, Place(self._files.get(self._scopes.get(scope, -1), ""), line))

    def _read(self, lines: IO[str]) -> Iterator[tuple[int, int, int]]:
        """Each call: its function, the one that it calls, and its location's node."""
        graph, function = self.graph, -1
        for line in lines:
            if line[0] == " ":
                if "@" in line and "call " in line and (callee := _SYMBOL.search(line)):
                    yield function, graph.number(callee[1] or callee[2]), _node_of(line, callee.end())
            elif line[0] == "!":
                self._read_node(line)
            elif line.startswith("define ") and (name := _SYMBOL.search(line)):
                function = graph.number(name[1] or name[2])
                self._subprograms[function] = _node_of(line, name.end())
                if re.search(r"\b(amdgpu|ptx)_kernel\b", line[: name.start()]):
                    graph.kernels[function] = name[1] or name[2]
            elif line.startswith("attributes ") and not graph.target and (target := _TARGET.search(line)):
                graph.target = target[1]

    def _read_node(self, line: str) -> None:
        if not (node := _NODE.match(line)):
            return
        number, kind = int(node[1]), node[2]
        if kind == "Location" and (location := _LOCATION.search(line)):
            self._locations[number] = int(location[1]), int(location[2])
        elif kind == "File" and (file := _FILE.search(line)):
            self._files[number] = _path(file[2], file[1])
        elif scope := _SCOPE_FILE.search(line):
            self._scopes[number] = int(scope[1])

    def write_marked(self, functions: Collection[int], path: Path) -> None:
        """A copy in which each of these functions lies in a file of its own, with all that it calls.

        A function with no lines takes those of its call when it is inlined. Lines never change the code.
        """
        marks = {self._subprograms[one]: one for one in functions if self._subprograms.get(one, -1) >= 0}
        unlined, in_unlined = self.graph.below(functions) - set(functions), False
        with _lines(self._path) as lines, path.open("w", encoding="utf-8", errors="surrogateescape") as copy:
            for line in lines:
                if line.startswith("define ") and (name := _SYMBOL.search(line)):
                    in_unlined = self.graph.numbers[name[1] or name[2]] in unlined
                elif line[0] == "}":
                    in_unlined = False
                if in_unlined:
                    line = _DEBUG.sub("", line)
                elif line[0] == "!" and (node := _NODE.match(line)) and int(node[1]) in marks:
                    line = _SCOPE_FILE.sub(f"file: !{_FIRST_MARK + marks[int(node[1])]}", line)
                copy.write(line)
            for one in marks.values():
                copy.write(f'!{_FIRST_MARK + one} = !DIFile(filename: "{_MARK}{one}", directory: "")\n')

    def emitted(self, assembly: Path) -> Emitted:
        """The loads, stores and matrix instructions in the marked copy's assembly."""
        kernels = {symbol: index for index, symbol in enumerate(self.graph.kernels.values())}
        counts = defaultdict[tuple[int, int], Counter[str]](Counter)
        files, loose = dict[str, str](), dict[Loose, None]()
        kernel, file, number = -1, "", 0
        with _lines(assembly) as lines:
            for line in lines:
                words = line.partition(";")[0].split() or [""]
                if words[0] == ".loc":
                    file, number = files.get(words[1], ""), int(words[2])
                elif words[0] == ".file" and (named := _ASSEMBLY_FILE.match(line)):
                    files[named[1]] = _path(named[2], named[3]) if named[3] else _path("", named[2])
                elif words[0].endswith(":") and not words[0].startswith("."):
                    kernel = kernels.get(words[0][:-1].strip('"'), -1)
                elif number and kernel >= 0 and _MOVES.match(words[0]):
                    opcode = f"{words[0]} lds" if "lds" in words[1:] else words[0]
                    if _MARK in file:
                        counts[int(file.rpartition(_MARK)[2]), kernel][opcode] += 1
                    elif opcode.startswith("ds_"):
                        loose[Loose(kernel, Place(file, number), opcode)] = None
        by_function = defaultdict[int, dict[int, Opcodes]](dict)
        for (function, kernel), opcodes in counts.items():
            by_function[function][kernel] = dict(opcodes)
        return Emitted(by_function, list(loose))


def _node_of(line: str, start: int) -> int:
    found = _DEBUG.search(line, start)
    return int(found[1]) if found else -1
