"""From the readings of an energy counter to the joules between one record and the next."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpcprobes.pmmpi.log import Floats, Indices, sane

# No node draws 100 kW, and no meter is a minute behind.
_MOST_WATTS, _LONGEST_LAG_SECONDS = 1e5, 60


class Energy(NamedTuple):
    """`joules` has a value for each interval between records, which is NaN if it is unknown."""

    joules: Floats
    # Readings that are missing from a counter that has some.
    unread: int
    falls: int


def _false_zeros(counter: Floats, elapsed: Floats) -> Indices:
    """pm_mpi_lib logs 0 for what it can't read. A counter that was at 0 would go on from there."""
    zeros = np.flatnonzero(counter == 0)
    others = np.flatnonzero(counter > 0) if len(zeros) else zeros
    if not len(others):
        return zeros
    following = np.searchsorted(others, zeros)
    reachable = _MOST_WATTS * (elapsed[others[0]] + _LONGEST_LAG_SECONDS)
    values = np.concatenate([[reachable], counter[others], [np.inf]])
    return np.asarray(zeros[values[following + 1] >= values[following]])


def _shared_by_time(rises: Floats, read: Indices, elapsed: Floats) -> Floats:
    """A counter runs on while it is unread, so the intervals around a missing reading share."""
    lengths = np.diff(read)
    spans = np.repeat(np.diff(elapsed[read]), lengths)
    shares = np.divide(np.diff(elapsed[read[0]:read[-1] + 1]), spans,
                       out=1 / np.repeat(lengths, lengths), where=spans > 0)
    joules = np.full(len(elapsed) - 1, np.nan)
    joules[read[0]:read[-1]] = np.repeat(rises, lengths) * shares
    return joules


def _close_gaps(counter: Floats, after_gaps: Indices) -> NDArray[np.bool_]:
    """Fills in the value that the counter goes on from, and returns the intervals that are lost."""
    lost = np.zeros(len(counter) - 1, bool)
    for record in after_gaps:
        read = np.flatnonzero(~np.isnan(counter[:record + 1]))
        if len(read):
            counter[record] = counter[read[-1]]
            lost[read[-1]:record] = True
    return lost


def energy_between(readings: Floats, elapsed: Floats, after_gaps: Indices) -> Energy:
    """`after_gaps` are the records before which libpmmpi knows that energy went uncounted."""
    counter = sane(readings)
    counter[_false_zeros(counter, elapsed)] = np.nan
    lost = _close_gaps(counter, after_gaps)
    read = np.flatnonzero(~np.isnan(counter))
    if not len(read):
        return Energy(np.full(len(lost), np.nan), 0, 0)
    rises = np.diff(counter[read])
    falls = rises < 0
    rises[falls] = np.nan
    joules = rises if len(read) == len(counter) else _shared_by_time(rises, read, elapsed)
    joules[lost] = np.nan
    return Energy(joules, len(counter) - len(read), int(falls.sum()))
