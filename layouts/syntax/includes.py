"""Following #include among the files of a folder that was given. Nothing outside it is ever read."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from ..core.wording import either, squeezed
from .source import Source

SOURCE = re.compile(r".*\.(?:h|hh|hpp|hxx|c|cc|cpp|cxx|hip|cu|cuh|inc|inl|py|mojo|mlir|ttgir)")
INCLUDED_BYTES = 2**20  # Of the headers that one text brings in. The nearest come first.
_INCLUDE = re.compile(r'^[ \t]*+#[ \t]*+include[ \t]*+["<]([^"<>\n]{1,300}+)[">]', re.MULTILINE)
# What these define is built in.
_BUILT_IN = re.compile(
    r"(?:^|/)(?:ck_tile/(?:core|host)\b|ck/(?:ck\.hpp|utility/|tensor_description/)|cute/(?!tutorial/))"
)
_SYSTEM = re.compile(r"[^.]*|(?:hip|cuda|sys)/.*|(?:cuda\w*|std\w+|assert|math|string)\.h")
_MOST_SUGGESTED = 3


def written_includes(text: str) -> list[str]:
    return (
        [name.replace("\\", "/") for name in dict.fromkeys(_INCLUDE.findall(text))]
        if "include" in text
        else []
    )


class Folder:
    """Files by their paths. `read` gives one's text, and is called only for those that are needed."""

    def __init__(self, paths: Iterable[str], read: Callable[[str], str]) -> None:
        self.paths = list(paths)
        self.text = cache(read)
        self._by_name = defaultdict[str, list[tuple[str, str]]](list)
        for path in self.paths:
            self._by_name[posixpath.basename(_plain(path))].append((_plain(path), path))

    def resolve(self, written: str, including: str) -> str | None:
        """The file beside the including one; else the nearest whose path ends so, if only one is nearest."""
        named, own = self._by_name[posixpath.basename(written)], _plain(including)
        beside = _plain(posixpath.join(posixpath.dirname(own), written))
        ending = _plain(written).split("/")

        def rank(plain: str) -> tuple[bool, int, int]:
            parts = plain.split("/")
            shared = _shared(parts[::-1], ending[::-1])
            # A folder may be given from below the root that its includes start at.
            fits = plain == beside or shared == len(ending) or 1 < shared == len(parts)
            return plain == beside, shared if fits else 0, _shared(parts, own.split("/"))

        ranked = sorted(((rank(plain), path) for plain, path in named if rank(plain)[1]), reverse=True)
        return ranked[0][1] if ranked and [rank for rank, _ in ranked].count(ranked[0][0]) == 1 else None

    def included_by(self, files: Mapping[str, str]) -> dict[str, str]:
        """The headers that some files need from here, each after those that it needs in turn."""
        given = {_plain(name) for name in files}
        needs: dict[str, list[str]] = {}
        waiting, room = list(files.items()), INCLUDED_BYTES
        for name, text in waiting:
            needs.setdefault(name, [])
            for written in written_includes(text):
                path = None if _BUILT_IN.search(written) else self.resolve(written, name)
                if path is None or _plain(path) in given:
                    continue
                if path not in needs and len(self.text(path)) <= room:
                    room -= len(self.text(path))
                    needs[path] = []
                    waiting.append((path, self.text(path)))
                needs[name] += [path] if path in needs else []
        return {path: self.text(path) for path in _needed_first(files, needs) if path not in files}


def _shared(first: list[str], second: list[str]) -> int:
    """How many parts two paths start with alike."""
    return [*map(str.__eq__, first, second), False].index(False)


def _plain(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _needed_first(roots: Iterable[str], needs: Mapping[str, list[str]]) -> list[str]:
    order, seen, stack = list[str](), set[str](), [("", iter(roots))]
    while stack:
        path = next((one for one in stack[-1][1] if one not in seen), None)
        if path is None:
            order.append(stack.pop()[0])
        else:
            seen.add(path)
            stack.append((path, iter(needs[path])))
    return order[:-1]


def _texts(source: Source) -> dict[str, str]:
    return {file.name: source.text[file.start : file.end] for file in source.files}


def included_files(source: Source) -> set[str]:
    """Those of a text's files that another of them includes."""
    texts = _texts(source)
    folder = Folder(texts, texts.__getitem__)
    found = (
        folder.resolve(written, name) for name, text in texts.items() for written in written_includes(text)
    )
    return set(filter(None, found))


def include_to_add(source: Source) -> str:
    """For a text with no layout: which of the headers that it lacks to add. Empty if it lacks none."""
    texts = _texts(source)
    given = {posixpath.basename(_plain(name)) for name in texts}
    lacking = [
        written
        for written in dict.fromkeys(written for text in texts.values() for written in written_includes(text))
        if posixpath.basename(written) not in given
        and not (_BUILT_IN.search(written) or _SYSTEM.fullmatch(written))
    ]
    if not lacking:
        return ""
    words = {squeezed(word) for word in re.findall(r"\w+", _INCLUDE.sub("", source.code))}

    def rank(written: str) -> tuple[bool, bool]:
        """A header is likeliest if it is a policy or traits, and is named after a type that the text uses."""
        stem = squeezed(posixpath.basename(written).partition(".")[0])
        return bool(re.search("policy|layout|distribution|kerneltraits", stem)), stem in words

    best = max(map(rank, lacking))
    likely = [written for written in lacking if rank(written) == best]
    return f"add {either(likely[:_MOST_SUGGESTED])}, which it includes, or the folder that has its headers"
