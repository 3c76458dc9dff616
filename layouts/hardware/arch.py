"""GPU architectures, under the names that people use for them."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..core.errors import LayoutError
from ..core.wording import as_text, either, quoted, squeezed


class Arch(NamedTuple):
    """One compiler target."""

    name: str
    family: str
    waves: tuple[int, ...]  # The default comes first.

    @property
    def vendor(self) -> str:
        return "AMD" if self.name.startswith("gfx") else "NVIDIA"

    @property
    def sm(self) -> int:
        """Such as 90 for sm_90; 0 for AMD's targets."""
        return int(self.name[3:]) if self.vendor == "NVIDIA" else 0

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
    (
        "cdna3",
        (64,),
        {"gfx942": "mi300 mi300a mi300x mi308x mi325 mi325x aquavanjaram", "gfx940": "", "gfx941": ""},
    ),
    ("cdna4", (64,), {"gfx950": "mi350 mi350x mi355 mi355x"}),
    (
        "rdna3",
        (32, 64),
        {"gfx1100": "gfx11 w7900 rx7900xt rx7900xtx"}
        | {f"gfx11{n}": "" for n in ("01", "02", "03", "50", "51", "52", "53")}
        | {"gfx1150": "rdna3.5"},
    ),
    ("rdna4", (32, 64), {"gfx1200": "gfx12", "gfx1201": "rx9070 rx9070xt"}),
    ("gfx1250", (32,), {"gfx1250": "cdna5", "gfx1251": ""}),
    ("volta", (32,), {"sm_70": "v100"}),
    ("turing", (32,), {"sm_75": "t4"}),
    (
        "ampere",
        (32,),
        {"sm_80": "a100 a30 a800", "sm_86": "a10 a10g a40 rtx3080 rtx3090 rtxa6000", "sm_87": ""},
    ),
    ("ada", (32,), {"sm_89": "adalovelace l4 l20 l40 l40s rtx4080 rtx4090"}),
    ("hopper", (32,), {"sm_90": "h100 h20 h200 h800 gh200"}),
    ("blackwell", (32,), {"sm_100": "b100 b200 gb200", "sm_103": "b300 gb300", "sm_110": "thor jetsonthor"}),
    ("rubin", (32,), {"sm_107": ""}),
    ("sm_120", (32,), {"sm_120": "rtx5080 rtx5090 rtxpro6000", "sm_121": "gb10"}),
)

ARCHS = {name: Arch(name, family, waves) for family, waves, targets in _FAMILIES for name in targets}
# What a driver adds to a card's name, as in NVIDIA A100-SXM4-80GB.
_PACKAGING = re.compile(r"\b(?:\d+gb|sxm\d?|pcie|nvl|hbm\de?|oam|vf)\b")
_LONGEST_NAME = 200


def _plain(name: str) -> str:
    """A name without case, spacing, maker, packaging, or suffixes such as sm_90a's and gfx942:xnack-'s."""
    word = name[:_LONGEST_NAME].strip().lower().replace("cuda:", "sm_").removeprefix("hip:").split(":")[0]
    word = re.sub(r"^(amd|nvidia|instinct|radeon|geforce|tesla|pro)+", "", squeezed(_PACKAGING.sub("", word)))
    word = re.sub(r"^(\d+)\.(\d[af]?)$", r"sm\1\2", word)  # A compute capability.
    return re.sub(r"^(?:sm|compute)(\d+)[af]?$", r"sm\1", word)


_BY_NAME = {_plain(family): ARCHS[next(iter(targets))] for family, _, targets in _FAMILIES} | {
    _plain(alias): ARCHS[name]
    for _, _, targets in _FAMILIES
    for name, aliases in targets.items()
    for alias in (name, *aliases.split())
}


def find_arch(name: object) -> Arch:
    """The target for a name such as gfx942, cdna3, MI300X, sm_90a or H100."""
    arch = _BY_NAME.get(_plain(as_text(name)))
    if arch is None:
        known = ", ".join(next(iter(targets)) for _, _, targets in _FAMILIES)
        raise LayoutError(f"{quoted(name)} is not a known architecture; use a card's name, or one of {known}")
    return arch
