"""The target of a layout whose own text names none."""

from __future__ import annotations

from typing import Any

from ..core.errors import LayoutError
from ..hardware.arch import find_arch
from .document import Request

USUAL_LANES = 32


def target_facts(request: Request, usual: int = USUAL_LANES) -> dict[str, Any]:
    """A Layout's `arch` and `lanes`."""
    if request.arch is not None:
        arch = find_arch(request.arch)
        return {"arch": arch.name, "lanes": arch.wave(request.wave)}
    if request.wave not in (None, 32, 64):
        raise LayoutError(f"a warp has 32 or 64 lanes, not {request.wave}")
    return {"arch": None, "lanes": request.wave or usual}


def names_target(request: Request) -> bool:
    return request.arch is not None or request.wave is not None
