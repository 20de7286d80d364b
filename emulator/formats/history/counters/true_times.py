"""When a port was really polled, where a file has an hour twice or repeats its samples."""

from datetime import datetime, tzinfo
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from emulator.network.units import DAY, SECOND

Floats = NDArray[np.float64]
Moments = NDArray[np.int64]

# Where samples are taken more often than polls, at least this share of them repeat.
_OFTEN = 0.1
# A rise of this many times the one before makes up for a sample that stood still.
_CATCHES_UP = 1.5


def unfolded(times: Moments, counts: Floats | None, zone: tzinfo | None) -> Moments:
    """When the clocks go back an hour comes twice. A counter's `counts` tell which is meant, or the order."""
    if not (zone and times.size):
        return times
    shifts = np.array([_to_other_pass(second, zone) for second in (times // SECOND).tolist()])
    if (shifts < 0).any() or not shifts.any():
        # Only times that state their zone are in the second pass already.
        return times
    is_late, direction = np.zeros(len(times), bool), -1 if np.median(np.diff(times, prepend=0)) < 0 else 1
    seasons = times // (100 * DAY)
    for season in np.unique(seasons[shifts > 0]):
        rows = np.flatnonzero((shifts > 0) & (seasons == season))[::direction]
        if counts is not None:
            by_count = rows[np.argsort(counts[rows], kind="stable")]
            rows = by_count if (np.diff(times[by_count]) < 0).sum() == 1 else rows
        if (steps_back := np.flatnonzero(np.diff(times[rows]) < 0)).size:
            is_late[rows[steps_back[0] + 1 :]] = True
        elif (is_repeat := np.diff(times[rows]) == 0).any():
            is_late[rows[1:][is_repeat]] = True
        else:
            is_late[rows] = times[rows[0]] == times.min() and times[rows[-1]] < times.max()
    return np.where(is_late, times + shifts * SECOND, times)


@lru_cache(2**16)
def _to_other_pass(second: int, zone: tzinfo) -> int:
    """In seconds, or 0 if the clock shows this time only once."""
    wall = datetime.fromtimestamp(second, zone)
    return round(wall.replace(fold=1 - wall.fold).timestamp()) - second


def fresh_samples(times: Moments, counts: Floats) -> tuple[NDArray[np.intp], Moments]:
    """Those that are new polls, and when they were made. `counts` has a row for each of a router's counters.

    A range query repeats a poll until there is another, and some pollers repeat one in place of a failure.
    """
    rises = np.diff(counts).clip(0).sum(axis=0) + (np.diff(counts) < 0).any(axis=0)
    fresh = np.append(0, np.flatnonzero(rises) + 1)
    if fresh.size < 3 or rises.all():
        return np.arange(len(times)), times
    if regular := _regular(times, fresh):
        return regular
    # A router's ports may all be idle for a time, but then they have nothing to make up for.
    is_kept, stalls = np.ones(len(times), bool), np.diff(fresh)
    for at in np.flatnonzero(stalls[1:] > 1) + 1 if (np.diff(counts) > 0).any(axis=1).sum() > 1 else ():
        if rises[fresh[at + 1] - 1] > _CATCHES_UP * rises[fresh[at] - 1] / stalls[at - 1]:
            is_kept[fresh[at] + 1 : fresh[at + 1]] = False
    return np.flatnonzero(is_kept), times[is_kept]


def _regular(times: Moments, fresh: NDArray[np.intp]) -> tuple[NDArray[np.intp], Moments] | None:
    """If the polls came at a steady pace. Each is first seen up to a sample late, so they are spaced anew."""
    gaps = np.diff(fresh[1:])
    is_single = gaps <= np.median(gaps) + 1
    pace, ends = gaps[is_single].mean(), (fresh[1], len(times) - fresh[-1])
    if 1 - 1 / pace < _OFTEN or max(ends) > np.ceil(pace) or len(times) - len(fresh) < 2:
        return None
    rounds = np.append(0, np.where(is_single, 1, np.rint(gaps / pace)).cumsum())
    line = np.polynomial.Polynomial.fit(rounds, times[fresh[1:]] - times[0], 1)
    if abs(line(rounds) - (times[fresh[1:]] - times[0])).max() > 0.75 * np.median(np.diff(times)):
        return None
    return fresh, times[0] + (line(np.append(-1, rounds)) / SECOND).round().astype(np.int64) * SECOND
