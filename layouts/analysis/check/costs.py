"""What traced transfers cost: wavefronts in shared memory, and sectors in global memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import LayoutError
from ...core.evidence import Level
from ...core.memory import Longs
from ...hardware.bank_rules import BankRule, bank_rule
from ...hardware.lds_forms import evidence_of
from ...hardware.shared_ops import Uncounted, parse_op
from ...tracing.trace import Trace, Transfer
from ..async_copy import LINE_BYTES, SECTOR_BYTES, AsyncCopy, async_copy
from ..banks import Traffic, distinct
from .report import Part

_SECTORS = f"{Level.RULE_MEASURED} on NVIDIA H100: the distinct 32-byte sectors of each warp's instruction"
_AMD_SECTORS = f"{Level.ASSUMED}: distinct 32-byte pieces, as on NVIDIA; AMD's caches fetch longer lines"
TENSOR_CORE = f"{Level.RULE_MEASURED} on NVIDIA H100: wgmma reads its tiles at the full width of the banks"
BULK = "the hardware moves it in an order of its own"


def _by_warp(transfers: Sequence[Transfer], name: str, lanes: int) -> Longs:
    """[warp's instruction, lane] of a field with an entry for each thread."""
    return np.stack([getattr(one, name) for one in transfers]).reshape(-1, lanes)


def counted(trace: Trace, transfers: Sequence[Transfer]) -> tuple[Part, str, str]:
    """Transfers of one form and width: their counts, the evidence, and why there is no count."""
    first, lanes = transfers[0], trace.lanes
    runs = [one for one in transfers if one.bulk or not one.part]
    executed = int(_by_warp(runs, "active", lanes).any(axis=1).sum()) if runs else 0
    part = Part(op=first.op, lane_bytes=None if first.bulk else first.cells.shape[1], executed=executed)
    if first.bulk:
        part.executed = 0 if first.part else executed
        if first.wavefronts is None:
            return part, "", BULK
        total = sum(one.wavefronts or 0 for one in transfers)
        return replace(part, wavefronts=total, ideal=total, ways=1), TENSOR_CORE, ""
    if doubt := next((one.doubt for one in transfers if one.doubt), ""):
        return part, "", doubt
    try:
        if first.space == "global":
            return _sectors(trace, part, transfers), _SECTORS if trace.arch.sm else _AMD_SECTORS, ""
        op = ("ld" if first.is_load else "st") if first.assumed else first.op
        rule = bank_rule(parse_op(op, None if "matrix" in op else part.lane_bytes), trace.arch, lanes)
        evidence = (
            evidence_of(first.site.instruction, rule, first.assumed) if first.assumed else rule.evidence
        )
        return _wavefronts(part, rule, transfers), evidence, ""
    except Uncounted as error:
        return part, "", error.why
    except LayoutError as error:
        return part, "", error.problem


def worst_instruction(traffic: Traffic) -> Traffic:
    row = slice(traffic.worst[0], traffic.worst[0] + 1)
    if isinstance(traffic, AsyncCopy):
        return replace(traffic, addresses=traffic.addresses[row], sources=traffic.sources[row])
    return replace(traffic, addresses=traffic.addresses[row])


def _distinct_rows(rows: Longs) -> tuple[Longs, Longs]:
    """A loop repeats its addresses, so each row that is not idle is priced once: its place, and how often."""
    busy = np.flatnonzero(rows.max(axis=1) >= 0)
    salt = np.random.default_rng(0).integers(2**63, size=rows.shape[1])
    _, first, times = np.unique(rows[busy] @ salt, return_index=True, return_counts=True)
    order = np.argsort(first)
    return busy[first[order]], times[order]


def _line_offsets(addresses: Longs) -> Longs:
    """Each row, less the whole lines before its first address."""
    first = np.where(addresses < 0, 2**62, addresses).min(axis=1, keepdims=True)
    return np.where(addresses < 0, -1, addresses - first // LINE_BYTES * LINE_BYTES)


def _wavefronts(part: Part, rule: BankRule, transfers: Sequence[Transfer]) -> Part:
    addresses = _by_warp(transfers, "addresses", rule.wave)
    sources = (
        _line_offsets(_by_warp(transfers, "partner", rule.wave)) if rule.op.is_async else addresses[:, :0]
    )
    rows, times = _distinct_rows(np.hstack([addresses, sources]))
    traffic_of_all = None if rule.op.is_async else Traffic(rule, addresses)
    part = replace(part, wavefronts=0, ideal=0, ways=0, traffic=traffic_of_all)
    groups: list[tuple[Traffic, Longs]] = []
    if rule.op.is_async:
        # An instruction that only writes zeros reads nothing, and costs what a store does.
        reads = (sources[rows] >= 0).sum(axis=1)
        if ((reads > 0) & (reads < (addresses[rows] >= 0).sum(axis=1))).any():
            raise Uncounted(
                rule.name, rule.lane_bytes, "no rule is known where only some lanes fill with zeros"
            )
        for count in np.unique(times[reads > 0]):
            some = rows[(reads > 0) & (times == count)]
            groups.append((async_copy(rule, addresses[some], sources[some]), np.full(len(some), count)))
        rule = bank_rule(parse_op("st", rule.lane_bytes), rule.arch, rule.wave)
        rows, times = rows[reads == 0], times[reads == 0]
    if rows.size:
        groups.append((Traffic(rule, addresses[rows]), times))
    for traffic, weights in groups:
        is_copy = isinstance(traffic, AsyncCopy)
        ideal = traffic.ideal * weights[0] if is_copy else np.count_nonzero(traffic.costs, axis=1) @ weights
        part.wavefronts = (part.wavefronts or 0) + int(traffic.costs.sum(axis=1) @ weights)
        part.ideal = (part.ideal or 0) + int(ideal)
        if traffic.ways > (part.ways or 0):
            part.ways, part.worst = traffic.ways, worst_instruction(traffic)
    return part


def _sectors(trace: Trace, part: Part, transfers: Sequence[Transfer]) -> Part:
    addresses, size = _by_warp(transfers, "addresses", trace.lanes), part.lane_bytes or 1
    pieces = addresses // SECTOR_BYTES
    if (addresses % SECTOR_BYTES + size > SECTOR_BYTES)[addresses >= 0].any():
        pieces = np.hstack([pieces, np.where(addresses < 0, -1, (addresses + size - 1) // SECTOR_BYTES)])
    if part.op == "cp.async.cg":
        # It fetches a sector once for each 32 bytes of shared memory that it goes to.
        targets = _by_warp(transfers, "partner", trace.lanes)
        pieces = np.where(addresses < 0, -1, pieces << 16 | targets // SECTOR_BYTES)
    ideal = -(-distinct(addresses)[1].sum(axis=1) * size // SECTOR_BYTES)
    return replace(part, sectors=int(distinct(pieces)[1].sum()), ideal_sectors=int(ideal.sum()))
