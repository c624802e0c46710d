"""From the readings of an energy counter to the joules between one record and the next.

A counter can gain only what its hardware could draw. libpmmpi's sources/plausibility.c holds new
readings to the same bounds; this is for every log, however old, and it can also look ahead.
"""

import enum
from typing import List, NamedTuple, Optional, Set, Tuple, Union

import numpy as np
from numpy.typing import NDArray

from hpcprobes.pmmpi.records import Flags, Floats, Indices

# Over three times the hungriest nodes, and below the 65,535 that some firmware gives for an error.
MOST_WATTS = 50e3
# Within _SURGE_SECONDS of a power reading, a node draws at most _SURGE times that, or _ANY_WATTS.
_SURGE, _SURGE_SECONDS, _ANY_WATTS = 10, 2, 5e3
# A reading may be one refresh old, and the clock is not read at quite the same moment.
_LEAST_LAG_SECONDS = 0.1
# A counter has stalled if it stands still for this long, and for so many refreshes.
_STALL_SECONDS, _STALL_REFRESHES = 1, 10
# A briefer stop, of over so many refreshes, may be only a late update, so it gets just a warning.
_PAUSE_REFRESHES = 2.5
# A Cray counts whole joules, so a part that draws little stands still for a while.
_STALL_JOULES = 10
# A counter that went astray is expected back within so many changes of its value.
LOOK_AHEAD = 32
# No meter is a minute behind.
_LONGEST_LAG_SECONDS = 60

_Places = Union[int, Indices]


class Fault(enum.IntFlag):
    """What was wrong with a counter during an interval."""

    NONE = 0
    # The first three leave readings out, and the counter's gain meanwhile is shared by time.
    UNREAD = enum.auto()
    IMPLAUSIBLE = enum.auto()
    STALLED = enum.auto()
    # After a stall that the counter didn't make up for, the logged power takes its place.
    INTEGRATED = enum.auto()
    # These leave the interval's energy unknown.
    FELL = enum.auto()
    JUMPED = enum.auto()
    # It stood still too briefly for a stall, and didn't make up for it. Its gain counts as it is.
    PAUSED = enum.auto()


class Readings(NamedTuple):
    """A counter and the power beside it at each record, or a row for each of several."""

    joules: Floats
    watts: Floats
    elapsed: Floats
    refresh: float
    # The records before which libpmmpi knows that energy went uncounted.
    after_gaps: Indices


class Energy(NamedTuple):
    """`joules` has a value for each interval between records, which is NaN if it is unknown."""

    joules: Floats
    # For each interval. None if there were none.
    faults: Optional[NDArray[np.uint8]] = None
    # The records at which the counter took a new and sound value. None if all are as good.
    fresh: Optional[Flags] = None


def drop_implausible_watts(watts: Floats) -> None:
    """Each row gets NaN for a power that no node draws, and for a spike in a single reading."""
    if np.fmax.reduce(watts, axis=None) > _ANY_WATTS or np.fmin.reduce(watts, axis=None) < 0:
        watts[(watts < 0) | (watts > MOST_WATTS)] = np.nan
        padded = np.pad(watts, ((0, 0), (1, 1)), constant_values=np.nan)
        around = np.fmax(padded[:, :-2], padded[:, 2:])
        watts[watts > np.maximum(_SURGE * around, _ANY_WATTS)] = np.nan


def _lag(readings: Readings) -> float:
    return max(readings.refresh, _LEAST_LAG_SECONDS)


def _stall_seconds(readings: Readings) -> float:
    return max(_STALL_SECONDS, _STALL_REFRESHES * readings.refresh)


def _pause_seconds(readings: Readings) -> float:
    return max(_PAUSE_REFRESHES * readings.refresh, _LEAST_LAG_SECONDS)


def _could_gain(readings: Readings, start: _Places, end: _Places) -> Flags:
    """Whether the counter could get from its reading at one record to that at the other."""
    gain = readings.joules[end] - readings.joules[start]
    seconds = readings.elapsed[end] - readings.elapsed[start]
    surge = np.maximum(_SURGE * np.maximum(readings.watts[start], readings.watts[end]), _ANY_WATTS)
    watts = np.where(seconds <= _SURGE_SECONDS, np.fmin(surge, MOST_WATTS), MOST_WATTS)
    return np.asarray((gain >= 0) & (gain <= watts * (seconds + _lag(readings))))


def _are_plainly_sound(readings: Readings, gains: Floats) -> Flags:
    """A quick test of each row, which nearly every counter passes."""
    if len(readings.after_gaps) or not gains.size:
        return np.zeros(len(gains), bool)
    seconds = readings.elapsed[1:] - readings.elapsed[:-1]
    least = gains.min(axis=1)
    are_sound = (least >= 0) & (readings.joules[:, 0] > 0) \
        & (gains <= _ANY_WATTS * (seconds + _lag(readings))).all(axis=1)
    if (least == 0).any():
        are_sound &= ((gains == 0) * seconds).sum(axis=1) <= _pause_seconds(readings)
    return np.asarray(are_sound)


def _false_zeros(counter: Floats, elapsed: Floats) -> Indices:
    """pm_mpi_lib logs 0 for what it can't read. A counter that was at 0 would go on from there."""
    zeros = np.flatnonzero(counter == 0)
    others = np.flatnonzero(counter > 0) if len(zeros) else zeros
    if not len(others):
        return zeros
    following = np.searchsorted(others, zeros)
    reachable = MOST_WATTS * (elapsed[others[0]] - elapsed[0] + _LONGEST_LAG_SECONDS)
    values = np.concatenate([[reachable], counter[others], [np.inf]])
    return np.asarray(zeros[values[following + 1] >= values[following]])


def _changes(counter: Floats) -> Tuple[Indices, Indices]:
    """The first and the last record of each stay at one value."""
    read = np.flatnonzero(~np.isnan(counter))
    starts = np.flatnonzero(np.diff(counter[read], prepend=np.nan) != 0)
    return read[starts], read[np.append(starts[1:], len(read))[:len(starts)] - 1]


def _detour(readings: Readings, changes: Indices, before: int,
            earliest: int) -> Optional[Tuple[int, int]]:
    """For an impossible step from changes[before]: the sound changes on either side of a dip or a
    spike, or None if the counter goes on from its new value."""
    counter, after = readings.joules, before + 1
    fall = counter[changes[before]] - counter[changes[after]]
    back = np.arange(max(before - LOOK_AHEAD, earliest), before)
    ends_spike = (counter[changes[back + 1]] - counter[changes[back]] >= fall) \
        & _could_gain(readings, changes[back], changes[after])
    if fall > 0 and ends_spike.any():
        return int(back[ends_spike][-1]), after
    ahead = np.arange(after + 1, min(after + LOOK_AHEAD, len(changes)))
    returns = _could_gain(readings, changes[before], changes[ahead])
    if fall < 0:
        # Any jump would come to look possible, as time goes by.
        returns &= counter[changes[ahead]] < counter[changes[ahead - 1]]
    return (before, int(ahead[returns][0])) if returns.any() else None


class _Repair:
    """Takes the readings that can't be used out of `readings.joules`, and notes why."""

    def __init__(self, readings: Readings, in_stall: bool) -> None:
        self._readings, self._in_stall = readings, in_stall
        self._counter = readings.joules
        self._faults = np.zeros(len(self._counter) - 1, np.uint8)
        self._lost = np.zeros(len(self._faults), bool)

    def _note(self, fault: Fault, intervals: Union[slice, Flags, Indices]) -> None:
        self._faults[intervals] |= np.uint8(fault)

    def _rejoin_at_gaps(self) -> None:
        """A node's monitor may start again within a run, and its integrated powers from 0."""
        for record in self._readings.after_gaps:
            read = np.flatnonzero(~np.isnan(self._counter[:record]))
            if len(read) and self._counter[record] < self._counter[read[-1]]:
                self._counter[record:] += self._counter[read[-1]] - self._counter[record]
                self._lost[read[-1]:record] = True

    def _drop_implausible(self) -> None:
        changes, last_seen = _changes(self._counter)
        resolved = 0
        for before in np.flatnonzero(~_could_gain(self._readings, changes[:-1], changes[1:])):
            if before < resolved:
                continue
            detour = _detour(self._readings, changes, before, resolved)
            start, resolved = detour or (before, before + 1)
            intervals = slice(last_seen[start], changes[resolved])
            if detour:
                self._counter[intervals][1:] = np.nan
                self._note(Fault.IMPLAUSIBLE, intervals)
            else:
                has_fallen = self._counter[changes[resolved]] < self._counter[changes[start]]
                self._note(Fault.FELL if has_fallen else Fault.JUMPED, intervals)
                self._lost[intervals] = True

    def _integral(self, intervals: slice) -> Floats:
        records = slice(intervals.start, intervals.stop + 1)
        watts = self._readings.watts[records]
        return np.asarray((watts[:-1] + watts[1:]) / 2 * np.diff(self._readings.elapsed[records]))

    def _drop_stall(self, start: int, last_seen: int, end: int, is_resumed: bool) -> None:
        """`end` has the counter's next value, or is the last record that has this one."""
        # A source without a power reading logs the counter's gain in its place, which is 0 here.
        still = slice(start, last_seen + 1)
        drawn = np.nansum(self._readings.watts[still][1:] * np.diff(self._readings.elapsed[still]))
        if 0 < drawn < _STALL_JOULES and not is_resumed:
            return
        intervals = slice(start, end)
        gain, expected = self._counter[end] - self._counter[start], self._integral(intervals)
        self._note(Fault.STALLED, intervals)
        self._counter[start + 1:end] = np.nan
        if is_resumed or self._lost[intervals].any() or gain <= np.nansum(expected) / 2:
            self._lost[intervals] = True
            self._faults[intervals][(expected > 0) & (drawn > 0)] |= np.uint8(Fault.INTEGRATED)

    def _note_pauses(self, changes: Indices, are_pauses: Flags) -> None:
        """Those across which the counter gained less than half as fast as before and after."""
        gains = np.diff(self._counter[changes])
        watts = gains / np.maximum(np.diff(self._readings.elapsed[changes]), _lag(self._readings))
        are_short = (watts[1:-1] >= 0) & (watts[1:-1] < np.minimum(watts[:-2], watts[2:]) / 2)
        self._note(Fault.PAUSED, changes[1:-2][are_pauses[1:-2] & are_short])

    def _drop_stalls(self) -> Flags:
        """Returns the records at which the counter changed."""
        changes, last_seen = _changes(self._counter)
        elapsed = self._readings.elapsed
        ends = np.append(changes[1:], last_seen[-1])
        stays = elapsed[last_seen] - elapsed[changes]
        are_stalls = stays > _stall_seconds(self._readings)
        are_stalls[0] |= self._in_stall
        self._note_pauses(changes, (stays > _pause_seconds(self._readings)) & ~are_stalls)
        for index in np.flatnonzero(are_stalls):
            self._drop_stall(changes[index], last_seen[index], ends[index],
                             is_resumed=index == 0 and self._in_stall)
        fresh = np.zeros(len(self._counter), bool)
        fresh[changes] = True
        return fresh

    def _close_gaps(self) -> None:
        """Fills in the value that the counter goes on from."""
        for record in self._readings.after_gaps:
            read = np.flatnonzero(~np.isnan(self._counter[:record + 1]))
            if len(read):
                self._counter[record] = self._counter[read[-1]]
                self._lost[read[-1]:record] = True

    def _shared_by_time(self) -> Floats:
        """A counter runs on while it is unread, so the intervals around a missing reading share."""
        read = np.flatnonzero(~np.isnan(self._counter))
        gains, elapsed = np.diff(self._counter[read]), self._readings.elapsed
        if len(read) == len(self._counter):
            return gains
        lengths = np.diff(read)
        spans = np.repeat(np.diff(elapsed[read]), lengths)
        shares = np.divide(np.diff(elapsed[read[0]:read[-1] + 1]), spans,
                           out=1 / np.repeat(lengths, lengths), where=spans > 0)
        joules = np.full(len(elapsed) - 1, np.nan)
        joules[read[0]:read[-1]] = np.repeat(gains, lengths) * shares
        return joules

    def energy(self) -> Energy:
        is_missing = np.isnan(self._counter)
        is_missing[self._readings.after_gaps] = False
        self._note(Fault.UNREAD, is_missing[:-1] | is_missing[1:])
        self._rejoin_at_gaps()
        self._drop_implausible()
        fresh = self._drop_stalls()
        self._close_gaps()
        joules = self._shared_by_time()
        joules[self._lost | (joules < 0)] = np.nan
        integrated = self._faults & np.uint8(Fault.INTEGRATED) != 0
        if integrated.any():
            joules[integrated] = self._integral(slice(0, len(joules)))[integrated]
        return Energy(joules, self._faults, fresh)


def _repaired(readings: Readings, in_stall: bool) -> Optional[Energy]:
    counter = readings.joules
    if np.isnan(counter).all():
        return None
    counter[counter < 0] = np.nan
    zeros = _false_zeros(counter, readings.elapsed)
    counter[np.setdiff1d(zeros, readings.after_gaps) if len(zeros) else zeros] = np.nan
    return None if np.isnan(counter).all() else _Repair(readings, in_stall).energy()


def energies_between(readings: Readings, in_stall: Set[int]) -> List[Optional[Energy]]:
    """For each row, or None if it has no readings at all. It overwrites `readings.joules`.

    The rows `in_stall` start within a stall whose earlier part has been accounted for.
    """
    gains = readings.joules[:, 1:] - readings.joules[:, :-1]
    return [Energy(gains[row]) if is_sound and row not in in_stall else
            _repaired(readings._replace(joules=readings.joules[row], watts=readings.watts[row]),
                      row in in_stall)
            for row, is_sound in enumerate(_are_plainly_sound(readings, gains).tolist())]
