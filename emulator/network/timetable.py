"""A schedule that is given as a table."""

from dataclasses import dataclass

import numpy as np

from emulator.errors import InputError
from emulator.network.schedule import Bools, Contacts, Floats, Indexes, LinkSchedule, Trends, end_of_trend
from emulator.network.units import NEVER


@dataclass(frozen=True, eq=False)
class Timetable(LinkSchedule):
    """Rows by link and then by time. Each link has one at time 0. A latency of NaN is no contact.

    By link, `slides` says whether its latency runs straight from row to row, or holds until the next.
    `origin` is the date of time 0 in ns since 1970, if the table had dates.
    """

    targets: Indexes
    links: Indexes
    times: Indexes
    latencies: Floats
    slides: Bools
    origin: int | None = None

    def follow(self, notice: int) -> "_TableFollower":
        return _TableFollower(self, notice)

    def step_times(self, notice: int, until: int, advice: str) -> list[int]:
        drifts = (np.diff(self.links) == 0) & (np.abs(np.diff(self.latencies)) > 0)
        if (drifts & self.slides[self.links[:-1]] & (self.times[:-1] < until)).any():
            raise InputError(
                f"a latency in the schedule drifts, so the network has no states to plan for; {advice}"
            )
        warned = (self.times[np.isnan(self.latencies)] - notice).clip(min=0)
        times: list[int] = np.union1d(self.times, warned).tolist()
        return times

    def stated_latencies(self) -> list[float]:
        return list(self.latencies[~np.isnan(self.latencies)])


class _TableFollower:
    def __init__(self, table: Timetable, notice: int) -> None:
        self._table, self._notice = table, notice
        count, is_last = len(table.times), np.append(np.diff(table.links) != 0, True)
        self._next_times = np.where(is_last, NEVER, np.roll(table.times, -1))
        self._next_latencies = np.where(is_last, np.nan, np.roll(table.latencies, -1))
        slopes = (self._next_latencies - table.latencies) / (self._next_times - table.times)
        self._slopes = np.where(table.slides[table.links], np.nan_to_num(slopes), 0.0)
        # For each row, when its contact ends.
        ends = np.flatnonzero(np.isnan(table.latencies))
        following = np.append(ends, count)[np.searchsorted(ends, np.arange(count))]
        is_own = np.append(table.links, -1)[following] == table.links
        self._ends_at = np.where(is_own, np.append(table.times, NEVER)[following], NEVER)
        self._looks = np.unique(np.concatenate([table.times, table.times[ends] - notice, [NEVER]]))
        self._longest = float(np.nanmax(table.latencies))
        self._rows = np.flatnonzero(np.diff(table.links, prepend=-1))

    def next_look(self, now: int) -> int:
        return min(int(self._looks[np.searchsorted(self._looks, now, "right")]), end_of_trend(now))

    def contacts(self, now: int) -> Contacts:
        has_turned = self._next_times[self._rows] <= now
        self._rows = rows = self._rows + has_turned
        is_up = ~np.isnan(self._table.latencies[rows])
        return Contacts(
            self._table.targets, is_up, is_up & (self._ends_at[rows] - self._notice <= now), has_turned
        )

    def trends(self, now: int) -> Trends:
        """Out of contact, a link has the latency that it will come back with."""
        rows, table = self._rows, self._table
        first, slopes = table.latencies[rows], self._slopes[rows]
        first = np.where(np.isnan(first), np.nan_to_num(self._next_latencies[rows], nan=self._longest), first)
        latencies = first + slopes * (now - table.times[rows])
        later = latencies + slopes * (np.minimum(self._next_times[rows], end_of_trend(now)) - now)
        return Trends(latencies, slopes, np.minimum(latencies, later))
