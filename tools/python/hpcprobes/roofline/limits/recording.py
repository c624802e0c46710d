"""The time that recording addresses adds to a loop, which is not the loop's own."""

import numpy as np
from numpy.typing import NDArray

# The plain copies must have this share of the accesses, and this time, to stand for all of it.
_LEAST_PLAIN_SHARE = 0.1
_LEAST_PLAIN_NS = 20e6


def added_share(ns: NDArray[np.int64], recording_ns: NDArray[np.int64], accesses: NDArray[np.int64],
                recorded_accesses: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each piece of code: the part of its time in the recording copies that as many accesses
    didn't take in the plain ones. It is NaN where those ran too little to tell."""
    plain_ns, plain_accesses = ns - recording_ns, accesses - recorded_accesses
    is_known = (plain_accesses > _LEAST_PLAIN_SHARE * accesses) & (plain_ns >= _LEAST_PLAIN_NS)
    work_ns = plain_ns * (recorded_accesses / np.maximum(plain_accesses, 1))
    return np.where(is_known, np.maximum(1 - work_ns / np.maximum(recording_ns, 1), 0), np.nan)
