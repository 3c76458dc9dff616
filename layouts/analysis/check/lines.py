"""Which line of source an instruction belongs to, of all through which it was inlined."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from posixpath import basename, dirname, normpath

from ...tracing.trace import Place, Site

# A listing may have had its paths cut to file names, so the toolkits' files are known by name too.
_TOOLKIT = re.compile(
    r"^/(usr|opt)/(?!src/)|/(site|dist)-packages/(nvidia|triton/language|triton/experimental|tilelang)/"
    r"|/compilers/hip_headers/"
    r"|(^|/)include/(crt|hip|cuda|cccl|nv|cub|thrust|cooperative_groups|c\+\+)/"
    r"|(^|/)(sm_\d+_\w+|cuda_(fp\d+|bf16|pipeline\w*|awbarrier\w*|runtime\w*)|amd_(hip|warp|device)_\w+|__clang_\w+"
    r"|device_\w*functions|vector_functions|math_functions|mma)\.h(pp)?$|^standard\.py$"
)
_PLUMBING = re.compile(
    r"(^|/)(include/cute|cutlass/(arch|detail)|ck_tile/core|ck/utility)/|/cutlass/\w+\.h(pp)?$"
)
_LIBRARY = re.compile(r"(^|/)include/(cutlass|ck|ck_tile)/|(?i:kittens)/include/|/(site|dist)-packages/")
_OWN = 0


def short_place(file: str, line: int) -> str:
    """Such as 'gemm.cu:17', or 'line 17' in a text that has no name. Line 0 is a compiler's word for none."""
    if not line:
        return f"{basename(file)} (no line)".lstrip()
    return f"{basename(file)}:{line}" if file else f"line {line}"


class Lines:
    def __init__(self, listing: str, own: Collection[str] = ()) -> None:
        """`listing` names the text of the instructions. `own` are files that are known to be the user's."""
        self._listing, self._own = listing, {normpath(file) for file in own}
        self._folders = {dirname(file) for file in self._own} - {""}
        self._rank = cache(self._ranked)
        self.of, self.callers = cache(self._place), cache(self._callers)

    def _ranked(self, file: str) -> int:
        file = normpath(file)
        if file in self._own or dirname(file) in self._folders:
            return _OWN
        patterns = ((_PLUMBING, 2), (_TOOLKIT, 3), (_LIBRARY, 1))
        return next((rank for pattern, rank in patterns if pattern.search(file)), _OWN)

    def _place(self, site: Site) -> Place:
        """The innermost of the user's lines; in a library's kernel, the innermost above its plumbing."""
        if not site.frames:
            return Place(self._listing, site.line)
        return min(site.frames, key=lambda frame: (not frame.line, self._rank(frame.file)))

    def _callers(self, site: Site) -> tuple[Place, ...]:
        place = self.of(site)
        outer = site.frames[site.frames.index(place) + 1 :] if site.frames else ()
        return tuple(one for one in outer if one.line and self._rank(one.file) <= self._rank(place.file))

    def name(self, site: Site, beside: Site | None = None) -> str:
        """Such as 'gemm.cu:17'. In a message about another site, 'line 17', or 'line 5 (from line 12)'."""
        known = self.of(beside).file if beside else None
        places = [self.of(site), *(self.callers(site)[:1] if beside and beside is not site else ())]
        own, *callers = (short_place("" if file == known else file, line) for file, line in places)
        return own + "".join(f" (from {caller})" for caller in callers)
