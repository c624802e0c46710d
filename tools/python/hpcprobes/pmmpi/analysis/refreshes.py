"""Samples that come as fast as a counter refreshes, or faster, see it rise in stairs.

A step or a phase would get the refreshes that happen to fall in it, which biases one that keeps
time with them. So each rise is shared by time among the intervals since the one before.
"""

import numpy as np

from hpcprobes.pmmpi.records import BASELINE_STEP, Flags, Floats

# Over a longer time, a counter has stood still for some other reason.
_MOST_REFRESHES = 2.5


def telling_records(joules: Floats, steps: Floats) -> Flags:
    """The records whose readings are of about the same age. `joules` is between the records."""
    has_risen = np.concatenate([[True], joules != 0, [True]])
    # A reading for a change of step comes at any moment, and samples come at regular ones.
    are_telling = has_risen[:-1] & has_risen[1:]
    samples = np.flatnonzero(np.diff(steps, prepend=steps[0]) == 0)
    are_telling[samples] = np.diff(has_risen.cumsum()[samples], prepend=0) > 0
    are_telling[1:] |= steps[:-1] == BASELINE_STEP
    return np.asarray(are_telling)


def spread(joules: Floats, seconds: Floats, are_telling: Flags, refresh: float) -> Floats:
    """Keeps the sum, and what lies around an unknown interval."""
    starts = np.flatnonzero(np.append(True, are_telling[1:len(joules)]))
    if len(starts) >= len(joules):
        return joules
    gains, spans = np.add.reduceat(joules, starts), np.add.reduceat(seconds, starts)
    lengths = np.diff(starts, append=len(joules))
    are_spread = (lengths > 1) & (spans > 0) & (spans <= _MOST_REFRESHES * refresh)
    watts = np.repeat(gains / np.where(are_spread, spans, np.nan), lengths)
    return np.where(np.isnan(watts), joules, watts * seconds)
