"""Finds elements that a block leaves out, in the midst of those that it stores."""

from __future__ import annotations

import numpy as np

from ...core.memory import Longs
from ...core.wording import plural
from .blame import Blame
from .elements import coordinates, element_name
from .flow import Output
from .report import Problem
from .verdict import product_pairing

_MOST_PLACES = 1 << 22


def _gaps(output: Output) -> Longs:
    """The tags that have stored elements on all four sides. An edge or a triangle leaves none."""
    tensor = output.tensor
    if len(tensor.shape) < 2:
        return output.tags[:0]
    indices = np.divmod((output.tags - tensor.address) // tensor.size, tensor.shape[-1])
    (rows, row), (columns, column) = (np.unique(own, return_inverse=True) for own in indices)
    if not len(output.tags) < len(rows) * len(columns) <= _MOST_PLACES:
        return output.tags[:0]
    stored = np.zeros((len(rows), len(columns)), bool)
    stored[row, column] = True
    inside = ~stored
    # Above and below count only within one matrix of a batch.
    batches = rows // tensor.shape[-2]
    for own in (batches == batch for batch in np.unique(batches)):
        for axis in (0, 1):
            before = stored[own].cumsum(axis)
            inside[own] &= (before > 0) & (before < before.max(axis, keepdims=True))
    i, j = inside.nonzero()
    return np.asarray(tensor.address + (rows[i] * tensor.shape[-1] + columns[j]) * tensor.size)


def output_gaps(blame: Blame, computes: str | None) -> tuple[list[Problem], list[str]]:
    """A gap is a problem if the block works out its sum and drops it. Another block may fill any other."""
    flow, problems, warnings = blame.flow, [], []
    for output in flow.outputs if computes else ():
        if not (gaps := _gaps(output)).size:
            continue
        site, tensor = flow.trace.transfers[output.stores[0]].site, output.tensor
        pairing = product_pairing(flow, output, flow.describe(output.refs))
        sums = pairing and pairing.sums(*pairing.lines_for(coordinates(tensor, gaps)))
        if sums is not None and (dropped := gaps[flow.has_sums(sums)]).size:
            text = (
                f"This block computes the sum for {element_name(tensor, int(dropped[0]))} and never stores "
                f"it. It drops {plural(len(dropped), 'sum')} in the midst of those that it stores."
            )
            problems.append(blame.problem("unwritten", site, text))
        elif pairing or computes != "other":
            warnings.append(
                f"{blame.lines.name(site)}: This block leaves out {plural(len(gaps), 'element')} in the "
                f"midst of those that it stores, such as {element_name(tensor, int(gaps[0]))}. That is "
                "right only if another block stores there."
            )
    return problems, warnings
