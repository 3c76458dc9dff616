"""tilescope check --confirm. The probes are imported only when it is given."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .....layouts.analysis.check.report import CheckedKernel
from .....layouts.hardware.arch import find_arch
from .....layouts.probes.backends.base import Unavailable
from ...output import NO_GPU, fail

if TYPE_CHECKING:
    from .....layouts.probes.report import Card


def attached_card(arch: str | None) -> Card:
    """The first of the kernel's target, if that is given and there is one."""
    from .....layouts.probes.runner import RUNNER

    survey, wanted = RUNNER.survey(), arch and find_arch(arch).name
    try:
        card = next((one for one in survey.usable if one.arch == wanted), None) or survey.card(0)
    except Unavailable as error:
        fail(str(error), NO_GPU)
    if card not in survey.usable:
        fail(f"there are no probes for {card}", NO_GPU)
    return card


def confirm(kernel: CheckedKernel, card: Card) -> None:
    from .....layouts.probes.block_plan import add_results, confirmation
    from .....layouts.probes.runner import TIMEOUT_SECONDS
    from .....layouts.probes.suite import new_seed
    from ..confirm import run_job

    try:
        planned = confirmation(kernel, card, new_seed())
        add_results(kernel, planned, run_job(planned.job, TIMEOUT_SECONDS))
    except Unavailable as error:
        fail(str(error), NO_GPU)
