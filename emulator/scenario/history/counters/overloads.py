"""The intervals in which a link was full. Neither it nor the links behind it counted what it dropped."""

from collections import defaultdict
from functools import cache

import numpy as np

from emulator.planning.arcs import Floats
from emulator.planning.estimation.tomogravity import offered_demands
from emulator.planning.situation import Mask
from emulator.scenario.history.counters.routings import PastNetwork, PastRouting

# A link whose counter comes this near to its bandwidth is full, as frames have gaps between them.
FULL_WHEN_COUNTED = 0.95
# Of what a link counted. To drop less than this leaves the estimate as it is.
_NEGLIGIBLE = 0.005


class Overloads:
    """`loads` and `is_full` are by arc and interval, and `entering` is by node and interval."""

    def __init__(self, past: PastNetwork, loads: Floats, is_full: Mask, entering: Floats) -> None:
        self._past, self._loads, self._entering = past, loads, entering
        self.is_full, self._behind = is_full.copy(), cache(past.behind)

    def offered(self, routings: list[PastRouting], counted: Floats) -> Floats:
        """The demands with what was dropped. Those that were `counted` are NaN where a pair had no path."""
        is_sound = np.zeros(counted.shape[1], bool)
        for routing in routings:
            is_sound[routing.intervals] = routing.is_steady
        sound, demands = np.flatnonzero(is_sound & ~self.is_full.any(axis=0)), counted.copy()
        for routing in routings:
            alike = defaultdict[bytes, list[tuple[int, int]]](list)
            for interval in routing.intervals[~np.isin(routing.intervals, sound)].tolist():
                before = int(sound[max(sound.searchsorted(interval) - 1, 0)]) if sound.size else interval
                if (is_thinned := self._thinned(routing, interval, counted[:, [interval, before]])).any():
                    alike[is_thinned.tobytes()].append((interval, before))
            for thinned, pairs in alike.items():
                its, befores = map(list, zip(*pairs, strict=True))
                own = counted[:, its]
                near = np.nan_to_num(np.where(np.isnan(counted[:, befores]), own, counted[:, befores]))
                # An edge port also counts what never enters the network, so only its change tells.
                sent = near.reshape(len(self._entering), -1, len(its)).sum(axis=1)
                entering = (sent + self._entering[:, its] - self._entering[:, befores]).clip(0)
                loads = np.where(routing.is_used[:, None], self._loads[:, its], np.nan)
                found = offered_demands(routing.shares, loads, entering, np.frombuffer(thinned, bool), near)
                demands[:, its] = np.where(np.isnan(own), own, found)
        return demands

    def _thinned(self, routing: PastRouting, interval: int, likely: Floats) -> Mask:
        """An overload for part of an interval does not fill its mean, so there the `likely` demands tell."""
        is_thinned, by_counter = np.zeros(len(self._loads), bool), self.is_full[:, interval].copy()
        for down, share in routing.states:
            is_full = by_counter
            if not routing.is_steady:
                offered = (self._past.shares_without(down) @ np.nan_to_num(likely)).max(axis=1)
                dropped = share * (offered - FULL_WHEN_COUNTED * self._past.least_bandwidths[:, interval])
                is_full = by_counter | (dropped > _NEGLIGIBLE * np.nan_to_num(self._loads[:, interval]))
            if is_full.any():
                self.is_full[:, interval] |= is_full
                is_thinned |= self._behind(tuple(np.flatnonzero(is_full).tolist()), down)
        return is_thinned
