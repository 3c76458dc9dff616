"""GPU architectures, under the names that people use for them."""

from __future__ import annotations

import re
from typing import NamedTuple

from .errors import LayoutError, quoted
from .wording import either


class Arch(NamedTuple):
    """One compiler target."""

    name: str
    family: str
    waves: tuple[int, ...]  # The default comes first.

    @property
    def vendor(self) -> str:
        return "AMD" if self.name.startswith("gfx") else "NVIDIA"

    def wave(self, wanted: int | None = None) -> int:
        """The wave size to use, given what the user asked for."""
        if wanted is None:
            return self.waves[0]
        if wanted not in self.waves:
            raise LayoutError(f"{self.name} runs {either(self.waves)} lanes to a warp, not {quoted(wanted)}")
        return int(wanted)


# Family, wave sizes, and each target with its other names. A family's name means its first target.
_FAMILIES: tuple[tuple[str, tuple[int, ...], dict[str, str]], ...] = (
    ("cdna1", (64,), {"gfx908": "cdna mi100 arcturus"}),
    ("cdna2", (64,), {"gfx90a": "mi200 mi210 mi250 mi250x aldebaran"}),
    ("cdna3", (64,), {"gfx942": "mi300 mi300a mi300x mi325x aquavanjaram", "gfx940": "", "gfx941": ""}),
    ("cdna4", (64,), {"gfx950": "mi350 mi350x mi355 mi355x"}),
    (
        "rdna3",
        (32, 64),
        {"gfx1100": "gfx11 w7900"} | {f"gfx11{n}": "" for n in ("01", "02", "03", "50", "51", "52", "53")},
    ),
    ("rdna4", (32, 64), {"gfx1200": "gfx12", "gfx1201": "rx9070xt"}),
    ("gfx1250", (32,), {"gfx1250": "cdna5"}),
    ("volta", (32,), {"sm_70": "v100"}),
    ("turing", (32,), {"sm_75": "t4"}),
    ("ampere", (32,), {"sm_80": "a100", "sm_86": "rtx3090 a10", "sm_87": ""}),
    ("ada", (32,), {"sm_89": "l4 l40 l40s rtx4090"}),
    ("hopper", (32,), {"sm_90": "h100 h200 h800 gh200"}),
    ("blackwell", (32,), {"sm_100": "b100 b200 gb200", "sm_103": "b300 gb300"}),
    ("sm_120", (32,), {"sm_120": "rtx5090", "sm_121": ""}),
)

ARCHS = {name: Arch(name, family, waves) for family, waves, targets in _FAMILIES for name in targets}


def _plain(name: str) -> str:
    """A name without case, spacing, maker, or suffixes such as sm_90a's and gfx942:xnack-'s."""
    word = re.sub(r"[\s_\-]", "", name.lower().split(":")[0])
    word = re.sub(r"^(amd|nvidia|instinct|radeon|geforce|pro)+", "", word)
    return re.sub(r"^(?:sm|compute)(\d+)[af]?$", r"sm\1", word)


_BY_NAME = {_plain(family): ARCHS[next(iter(targets))] for family, _, targets in _FAMILIES} | {
    _plain(alias): ARCHS[name]
    for _, _, targets in _FAMILIES
    for name, aliases in targets.items()
    for alias in (name, *aliases.split())
}


def find_arch(name: str) -> Arch:
    """The target for a name such as gfx942, cdna3, MI300X, sm_90a or H100."""
    arch = _BY_NAME.get(_plain(str(name)))
    if arch is None:
        known = ", ".join(next(iter(targets)) for _, _, targets in _FAMILIES)
        raise LayoutError(f"{quoted(name)} is not a known architecture; use a card's name, or one of {known}")
    return arch
