"""Which of a profiler's counters show the counts given here, and what its better-known ones add."""

from __future__ import annotations

from collections.abc import Iterable

from ..hardware.bank_rules import BankRule
from .async_copy import bypasses_l1

_NSIGHT = (
    "In Nsight Compute, compare with L1 Wavefronts Shared on the Source page (memory_l1_wavefronts_shared). "
    "l1tex__data_pipe_lsu_wavefronts_mem_shared also counts shuffles, and the stalls while data from L2 "
    "takes the banks; l1tex__data_bank_conflicts_pipe_lsu_mem_shared counts those stalls as conflicts."
)
_SECTORS = "For cp.async's sectors, see L2 Theoretical Sectors Global on that page."
_BYPASSING = "Those two l1tex counters leave out cp.async.cg's wavefronts."
_CACHED = "Where cp.async.ca meets in both sets of banks, those two l1tex counters can differ from that page."
_ROCM = (
    "In rocprofv3, compare the wavefronts over the ideal with SQ_LDS_BANK_CONFLICT, "
    "which sums over all of a kernel's LDS instructions."
)


def counters_note(rules: Iterable[BankRule]) -> str:
    """For the accesses of one tile; empty where no counter is known to match."""
    said = []
    for rule in rules:
        if rule.arch.vendor == "NVIDIA":
            said.append(_NSIGHT)
        elif rule.arch.family.startswith("cdna"):
            said.append(_ROCM)
        if rule.op.is_async:
            said += [_BYPASSING if bypasses_l1(rule) else _CACHED, _SECTORS]
    return " ".join(dict.fromkeys(said))
