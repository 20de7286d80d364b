"""A constellation as a link schedule. Its nodes are the stations, and then the satellites.

Its links are those between satellites, and then the stations' terminals. A terminal serves one satellite
after another, so the number of links does not grow as contacts come and go.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from emulator.network.draft import LEAST_LATENCY
from emulator.network.orbits import earth
from emulator.network.orbits.fleet import Fleet
from emulator.network.schedule import Bools, Contacts, Floats, Indexes, LinkSchedule, Trends, end_of_trend
from emulator.network.units import DAY, MS, SECOND

# Contacts begin and end at multiples of this, as in Hypatia.
STEP = 100 * MS
# A laser cannot pass through the lower atmosphere.
_LEAST_CLEARANCE_KM = 80
# What was under way to a terminal's last satellite must have arrived before it turns to the next.
_REST = 1 * SECOND
_SURVEYS, _SPARE_TERMINALS = 150, 2


@dataclass(frozen=True, eq=False)
class Constellation(LinkSchedule):
    """`stations` has their longitudes and latitudes, and `mesh` the pairs of satellites that link."""

    fleet: Fleet
    mesh: Indexes
    stations: Floats
    reach_km: float
    nearest: int | None

    in_orbit = True

    @cached_property
    def ground(self) -> Floats:
        return earth.on_ellipsoid(*self.stations.T)

    @cached_property
    def terminal_owners(self) -> Indexes:
        """Each station has a few more than the most satellites that it is seen to need in a day."""
        surveys = (self.in_reach(self.fleet.places(DAY * turn // _SURVEYS))[1] for turn in range(_SURVEYS))
        most = np.max([wanted.sum(axis=1) for wanted in surveys], axis=0)
        return np.repeat(np.arange(len(self.stations)), most + _SPARE_TERMINALS)

    def in_reach(self, satellites: Floats) -> tuple[Bools, Bools]:
        """By station and satellite: whether it is in reach, and whether it is also among the nearest."""
        # Imported late, as every run would otherwise wait for it.
        from scipy.spatial.distance import cdist

        squares = cdist(self.ground, satellites, "sqeuclidean")
        is_near = squares <= self.reach_km**2
        stations, seen = np.nonzero(is_near)
        # However far a station reaches, it cannot see below its horizon.
        ground = self.ground[stations]
        is_near[stations, seen] = ((satellites[seen] - ground) * ground).sum(axis=1) > 0
        if not self.nearest or self.nearest >= len(satellites):
            return is_near, is_near
        wanted, rows = np.zeros_like(is_near), np.arange(len(squares))[:, None]
        by_distance = np.argpartition(np.where(is_near, squares, np.inf), self.nearest)
        wanted[rows, by_distance[:, : self.nearest]] = True
        return is_near, wanted & is_near

    def follow(self, notice: int) -> "_OrbitFollower":
        return _OrbitFollower(self, notice)

    def positions(self, now: int) -> Floats:
        on_ground = np.column_stack([self.stations, np.zeros(len(self.stations))])
        return np.vstack([on_ground, np.nan_to_num(earth.overhead(self.fleet.last_places(now)))])


class _View(NamedTuple):
    """`is_clear` is by link between satellites, and the others are by station and satellite."""

    is_clear: Bools
    is_near: Bools
    is_wanted: Bools


class _OrbitFollower:
    """It looks at the sky now and one notice ahead. Of the time between, it keeps only the last breaks."""

    def __init__(self, sky: Constellation, notice: int) -> None:
        self._sky, self._notice = sky, -(-notice // STEP) * STEP
        self._owners = sky.terminal_owners
        self._firsts = np.searchsorted(self._owners, np.arange(len(sky.stations) + 1))
        self._satellites = np.zeros(len(self._owners), np.int64)
        self._is_up = np.zeros(len(self._owners), np.bool_)
        self._free_at = np.zeros(len(self._owners), np.int64)
        self._last_blocked = np.full(len(sky.mesh), -1)
        self._last_out_of_reach = np.full((len(sky.stations), len(sky.fleet.orbits)), -1)
        for time in range(STEP, self._notice, max(STEP, self._notice // _SURVEYS)):
            self._look_ahead(time)

    def next_look(self, now: int) -> int:
        return now + STEP

    def contacts(self, now: int) -> Contacts:
        later = self._look_ahead(now + self._notice)
        present = self._view(now) if self._notice else later
        # After a long notice a satellite may be back, on another pass.
        stays_clear = self._last_blocked < now
        stays_wanted = later.is_wanted & (self._last_out_of_reach < now)
        # The next of the nearest few is taken up while the one that it replaces is still there.
        self._assign(present.is_wanted | (present.is_near & stays_wanted & (now > 0)), now)
        stays = np.concatenate([stays_clear, stays_wanted[self._owners, self._satellites]])
        is_up = np.concatenate([present.is_clear, self._is_up])
        targets = len(self._sky.stations) + np.concatenate([self._sky.mesh[:, 1], self._satellites])
        return Contacts(targets, is_up, is_up & ~stays, np.zeros_like(is_up))

    def trends(self, now: int) -> Trends:
        until = end_of_trend(now)
        first, last = self._latencies(now), self._latencies(until)
        return Trends(first, (last - first) / (until - now), np.minimum(first, last))

    def _view(self, time: int) -> _View:
        sky = self._sky
        places = sky.fleet.places(time)
        return _View(earth.clearance(*places[sky.mesh.T]) > _LEAST_CLEARANCE_KM, *sky.in_reach(places))

    def _look_ahead(self, time: int) -> _View:
        view = self._view(time)
        self._last_blocked[~view.is_clear] = self._last_out_of_reach[~view.is_near] = time
        return view

    def _assign(self, needed: Bools, now: int) -> None:
        """A satellite that finds no free terminal waits for one."""
        ended = self._is_up & ~needed[self._owners, self._satellites]
        self._is_up[ended], self._free_at[ended] = False, now + _REST
        needed[self._owners[self._is_up], self._satellites[self._is_up]] = False
        for station, satellite in np.argwhere(needed).tolist():
            own = slice(self._firsts[station], self._firsts[station + 1])
            if (free := np.flatnonzero(~self._is_up[own] & (self._free_at[own] <= now))).size:
                self._is_up[own.start + free[0]], self._satellites[own.start + free[0]] = True, satellite

    def _latencies(self, time: int) -> Floats:
        sky = self._sky
        places = sky.fleet.last_places(time)
        here = np.vstack([places[sky.mesh[:, 0]], sky.ground[self._owners]])
        there = places[np.concatenate([sky.mesh[:, 1], self._satellites])]
        distances: Floats = np.nan_to_num(np.linalg.norm(there - here, axis=1), nan=earth.RADIUS_KM)
        return (distances / earth.LIGHT_KM_PER_NS).clip(min=LEAST_LATENCY)
