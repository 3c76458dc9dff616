"""The probes that confirm a checked kernel, and what their results add to its report."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..analysis.check.flow import Flow
from ..analysis.check.lines import short_place
from ..analysis.check.of_amd import NO_CARD
from ..analysis.check.report import CheckedKernel, LineAccess, Listing, Problem
from ..core.errors import LayoutError
from ..core.evidence import Level
from ..core.wording import all_of
from ..hardware.arch import ARCHS, Arch
from ..hardware.bank_rules import BankRule, bank_rule
from ..tracing.cells import REGION_BITS, is_known
from ..tracing.compilers.code_object import code_object
from ..tracing.compilers.nvcc import target_of
from ..tracing.compilers.ptxas import machine_code
from ..tracing.tensor_map import MAP_BYTES
from .backends.base import Unavailable
from .block import BlockProbe, starts_of
from .clock import AccessClock
from .number_formats import has_format
from .probe import BlockLaunch, Pointer, Probe
from .report import FAILED, PASSED, Card, Report
from .runner import Job

MOST_BYTES = 2**30  # Of all tensors together.
_HARMLESS = ("operands", "trans", "swizzle", "misplaced")  # Problems that only make the numbers wrong.
_SCRATCH_BYTES = 2**16  # For a pointer with no tensor, beyond what the trace reached.


class Confirmation(NamedTuple):
    job: Job
    timed: dict[str, LineAccess]  # By the name of each probe of the clock.
    left_out: str  # Why the block itself is not run, if it is not.


def _why_not(kernel: CheckedKernel, listing: Listing) -> str:
    tensors = [tensor for tensor in listing.trace.launch.tensors.values() if tensor.shape]
    if harmful := [problem.kind for problem in kernel.problems if problem.kind not in _HARMLESS]:
        return f"it has a problem ({harmful[0]}) that could hang the card or make its result vary"
    launch = listing.trace.launch
    if listing.trace.arch.vendor == "AMD" and (any(launch.index) or max(launch.grid or (1,)) > 1):
        return "on AMD's cards it can run only as the one block of its grid"
    if kernel.computes is None:
        return "what it computes is not known"
    if kernel.computes == "other" and not kernel.problems:
        return "it computes no copy, transpose or product to compare with"
    if odd := sorted({tensor.dtype for tensor in tensors if not has_format(tensor.dtype)}):
        return f"there are no small integers of {all_of(odd)} to give it"
    if sum(tensor.bytes for tensor in tensors) > MOST_BYTES:
        return f"its tensors are past the limit of {MOST_BYTES // 2**30} GiB"
    return ""


def _ptx_image(listing: Listing, arch: Arch) -> bytes:
    """The block is launched alone, so its place in the grid is written into the PTX."""
    launch, text = listing.trace.launch, listing.text
    grid = launch.whole_grid
    for names, numbers in (("ctaid|clusterid", launch.index), ("nctaid|nclusterid", grid)):
        for axis, number in zip("xyz", numbers, strict=True):
            text = re.sub(rf"%(?:{names})\.{axis}\b", str(number), text) if max(grid) > 1 else text
    return machine_code(text, listing.symbol, target_of(arch)) or text.encode() + b"\0"


IMAGES: dict[str, Callable[[Listing, Arch], bytes]] = {
    "NVIDIA": _ptx_image,
    "AMD": lambda listing, arch: code_object(listing.text, arch.name),
}


def block_probe(kernel: CheckedKernel, listing: Listing, arch: Arch) -> BlockProbe:
    trace, launch = listing.trace, listing.trace.launch
    tensors = [tensor for _, tensor in launch.pointers]
    reach = dict.fromkeys((tensor.address >> REGION_BITS for tensor in tensors), 0)
    for one in trace.transfers:
        end = int(one.addresses.max()) + one.cells.shape[1]
        if one.space == "global" and end >> REGION_BITS in reach:
            reach[end >> REGION_BITS] = max(reach[end >> REGION_BITS], end % (1 << REGION_BITS))
    sizes = [
        max(tensor.bytes if tensor.shape else _SCRATCH_BYTES, reach[tensor.address >> REGION_BITS])
        for tensor in tensors
    ]
    *starts, total = starts_of(sizes)
    if total > 2 * MOST_BYTES:
        raise LayoutError("the block reaches too far past its tensors to be run")
    cells = dict(launch.contents).get(launch.parameter_address, np.zeros(0, np.int64))
    pointers = [
        Pointer(parameter.offset, start, tensor, parameter.size >= MAP_BYTES)
        for (parameter, tensor), start in zip(launch.pointers, starts, strict=True)
    ]
    block = BlockLaunch(
        image=IMAGES[arch.vendor](listing, arch),
        entry=listing.symbol,
        block=launch.block,
        has_dynamic_shared=any(buffer.size is None for buffer in trace.buffers),
        arguments=bytes(np.where(is_known(cells), cells, 0).tolist()),
        offsets=tuple(parameter.offset for parameter in launch.parameters),
        pointers=tuple(pointers),
        data_bytes=total,
    )
    stored = {
        one.tensor.name: (one.tags - one.tensor.address) // one.tensor.size for one in Flow(trace).outputs
    }
    shaped = [(tensor, start) for tensor, start in zip(tensors, starts, strict=True) if tensor.shape]
    return BlockProbe(kernel.name, block, shaped, stored, str(kernel.computes), arch.family)


def _is_timed_as_it_is(access: LineAccess, op: str, rule: BankRule) -> bool:
    """The clock runs the plain instruction, which says nothing of AMD's other forms."""
    return rule.arch.vendor != "AMD" or (op == str(rule.op) and access.instruction.startswith(rule.name))


def confirmation(kernel: CheckedKernel, card: Card, seed: int) -> Confirmation:
    listing, arch, own = kernel.listing, ARCHS[card.arch], ARCHS[kernel.arch]
    if listing is None:
        raise LayoutError(
            "only a kernel that was traced here can be confirmed; give its source or its listing"
        )
    is_older_ptx = arch.sm > own.sm > 0 and not re.search(r"\.target\s+sm_\d+[af]", listing.text)
    if arch != own and not is_older_ptx:
        raise Unavailable(f"the kernel is for {own.name}, and the card is {card}")
    why = _why_not(kernel, listing)
    probes: list[Probe] = [] if why else [block_probe(kernel, listing, arch)]
    timed = {}
    for access in kernel.accesses:
        for number, part in enumerate(access.parts):
            if part.traffic and _is_timed_as_it_is(access, part.op, part.traffic.rule):
                label = f"{short_place(access.file, access.line)}, {part.tensor or f'part {number}'}"
                rule = bank_rule(part.traffic.rule.op, arch, part.traffic.rule.wave)
                probes.append(AccessClock(rule, label, part.traffic.addresses))
                timed[probes[-1].name] = access
    return Confirmation(Job(tuple(probes), target_of(arch), card, seed), timed, why)


def add_results(kernel: CheckedKernel, planned: Confirmation, report: Report) -> None:
    """What the card confirmed becomes evidence, and what it refuted a problem."""
    card = report.card.name if report.card else ""
    if any(result.status in (PASSED, FAILED) for result in report.results):
        kernel.evidence = kernel.evidence.replace(NO_CARD, "")
    if planned.left_out:
        kernel.warnings.append(f"The block was not run on the card, since {planned.left_out}.")
    counted = (one for one in kernel.accesses if any(part.traffic for part in one.parts))
    if untimed := sorted({one.instruction for one in counted if one not in planned.timed.values()}):
        kernel.warnings.append(
            f"The addresses of {all_of(untimed)} were not timed. `tilescope confirm banks` tests their rules."
        )
    for result in report.results:
        access = planned.timed.get(result.name)
        if result.status == FAILED:
            file, line = (access.file, access.line) if access else (kernel.files[0], 0)
            kernel.problems.append(Problem("refuted", file, line, f"{card} disagrees. {result.summary}"))
        elif result.status != PASSED:
            kernel.warnings.append(f"Not confirmed: {result.name}. {result.summary}")
        elif not access:
            kernel.evidence += f" It was also run on {card}. {result.summary}"
    statuses = {result.name: result.status for result in report.results}
    for access in set(planned.timed.values()):
        if all(statuses.get(name) == PASSED for name, own in planned.timed.items() if own is access):
            for one in (access, *access.calls):
                _, mark, rest = one.evidence.partition(";")
                one.evidence = f"{Level.MEASURED} on {card}, by timing the traced addresses{mark}{rest}"
