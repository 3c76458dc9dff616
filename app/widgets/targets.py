"""GPU targets, as every page lists and names them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from ...layouts.core.errors import LayoutError
from ...layouts.core.wording import quoted
from ...layouts.hardware.arch import ARCHS, Arch, find_arch
from .controls import Picker

WIDTH = 150  # Of a list of targets.


def generations() -> list[Arch]:
    """The first target of each family."""
    first: dict[str, Arch] = {}
    for arch in ARCHS.values():
        first.setdefault(arch.family, arch)
    return list(first.values())


def target_title(name: str) -> str:
    """Such as 'gfx942 (CDNA3)'. A name that is no target's is quoted."""
    with suppress(LayoutError):
        arch = find_arch(name)
        family = arch.family.upper() if arch.vendor == "AMD" else arch.family.capitalize()
        return arch.name if arch.family in ARCHS else f"{arch.name} ({family})"
    return quoted(name)


def _label(arch: str | None, wave: int | None) -> str:
    title = "auto" if arch is None else target_title(arch)
    return title if wave is None else f"{title.partition(' (')[0]} wave{wave}"


class TargetPicker(Picker):
    """`choose` hears the keywords `arch` and `wave`; each is None where the text decides.

    The list takes the room that there is, up to `most` pixels.
    """

    def __init__(self, choose: Callable[..., object], most: int | None = WIDTH) -> None:
        super().__init__("Target", lambda pair: choose(arch=pair[0], wave=pair[1]))
        self.size["max_width"] = most

    def show_target(self, arch: str | None, wave: int | None, used: str | None, wanted: bool) -> None:
        """`used` is the target that was taken; `wanted` says that none could be."""
        options: dict[str, tuple[str | None, int | None]] = {
            f"auto ({used})" if used and arch is None else "auto": (None, None)
        }
        for one in generations():
            options |= {_label(one.name, lanes): (one.name, lanes) for lanes in (None, *one.waves[1:])}
        if (arch, wave) not in options.values():
            options[_label(arch, wave)] = arch, wave
        self.show(options, (arch, wave))
        self.change(invalid="Choose one" if wanted else "")
