"""Whether the pass that was timed did the work of the pass that counted."""

from typing import Dict, Optional, Sequence

import numpy as np

from hpcprobes.reporting.units import counted, percent
from hpcprobes.roofline.profile.files import Module, Table
from hpcprobes.roofline.profile.merge import OFFSET_BITS, Pass
from hpcprobes.roofline.profile.overview import overview_of
from hpcprobes.roofline.second_pass import Difference, difference_in_time, other_work

# Two passes over the same work have more than this share of their time in the same places.
_LEAST_OVERLAP = 0.5
_FEWEST_SAMPLES = 160
_PAGE_BITS = 12


def _time_by_page(run: Pass) -> Dict[int, float]:
    """Shares of the program's own work. Counting may move a sample, but not far."""
    own = run.samples.column("within") == 0
    pages, of_row = np.unique(run.samples.column("address")[own] >> _PAGE_BITS, return_inverse=True)
    ns = np.bincount(of_row, run.samples.column("ns")[own], len(pages))
    enough = run.samples.column("samples")[own].sum() >= _FEWEST_SAMPLES and ns.any()
    return dict(zip(pages.tolist(), (ns / ns.sum()).tolist())) if enough else {}


def _totals(table: Table) -> Dict[str, int]:
    return dict(zip(table.names, table.rows.sum(axis=0).tolist()))


def compare_passes(counts: Pass, times: Pass, modules: Sequence[Module]) -> Optional[Difference]:
    first, second = overview_of(counts), overview_of(times)
    if first.ranks != second.ranks:
        return other_work(f"it had {counted(second.ranks, 'rank')}, and the first had "
                          f"{first.ranks:,}")
    known = {modules[index] for index in np.unique(counts.blocks.column("address") >> OFFSET_BITS)}
    paths = {module.path for module in known}
    for index in np.unique(times.samples.column("address") >> OFFSET_BITS).tolist():
        if modules[index].path in paths and modules[index] not in known:
            return other_work(f"{modules[index].path} changed between the two")
    before, after = _time_by_page(counts), _time_by_page(times)
    overlap = sum(min(share, after.get(page, 0.0)) for page, share in before.items())
    if before and after and overlap < _LEAST_OVERLAP:
        return other_work(f"only {percent(overlap)} of its time was spent where the first's was")
    return difference_in_time(
        first.time, second.time, bool(len(counts.blocks.rows)),
        {**_totals(counts.blocks), "blocks": len(counts.blocks.rows)},
        _totals(counts.traffic) if counts.traffic else None)
