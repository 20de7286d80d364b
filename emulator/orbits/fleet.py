"""The satellites of a constellation, moved by SGP4."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sgp4.api import WGS72, Satrec, SatrecArray
from sgp4.propagation import gstime

from emulator.network.schedule import Floats
from emulator.network.units import SECOND

DAY = 86_400 * SECOND
# SGP4 counts days from this moment, whose Julian date follows.
_DAY_ZERO, _JULIAN_DAY_ZERO = datetime(1949, 12, 31, tzinfo=UTC), 2_433_281.5
_ALMOST_ROUND = 1e-7


class Circle(NamedTuple):
    """Angles are in degrees, at the fleet's epoch."""

    inclination: float
    ascending_node: float
    mean_anomaly: float
    revolutions_per_day: float


TwoLines = tuple[str, str]


@dataclass(frozen=True)
class Fleet:
    """Times are in ns from `start`, which is itself in ns from the epoch."""

    orbits: list[Circle] | list[TwoLines]
    epoch: datetime
    start: int

    def places(self, time: int) -> Floats:
        """In km, turning with the Earth. NaN for one that SGP4 has lost."""
        whole, part = self._julian_date(time)
        _, points, _ = self._propagator.sgp4(np.array([whole]), np.array([part]))
        angle = gstime(whole + part)
        turn = np.array(
            [[math.cos(angle), -math.sin(angle), 0], [math.sin(angle), math.cos(angle), 0], [0, 0, 1]]
        )
        places: Floats = (points[:, 0, :, None] * turn).sum(axis=1)
        return places

    def places_and_velocities(self) -> tuple[Floats, Floats]:
        """At the start, in a frame that does not turn."""
        whole, part = self._julian_date(0)
        _, points, velocities = self._propagator.sgp4(np.array([whole]), np.array([part]))
        return points[:, 0], velocities[:, 0]

    def __reduce__(self) -> tuple[Any, ...]:
        """The propagator cannot be pickled."""
        return Fleet, (self.orbits, self.epoch, self.start)

    @cached_property
    def _epoch_days(self) -> float:
        return (self.epoch - _DAY_ZERO).total_seconds() / 86_400

    def _julian_date(self, time: int) -> tuple[float, float]:
        whole, part = divmod(self._epoch_days, 1)
        return _JULIAN_DAY_ZERO + whole, part + (self.start + time) / DAY

    @cached_property
    def _propagator(self) -> Any:
        return SatrecArray([self._record(orbit) for orbit in self.orbits])

    def _record(self, orbit: Circle | TwoLines) -> Any:
        if not isinstance(orbit, Circle):
            return Satrec.twoline2rv(*orbit)
        record, (inclination, node, anomaly) = Satrec(), map(math.radians, orbit[:3])
        per_minute = orbit.revolutions_per_day * 2 * math.pi / 1_440
        record.sgp4init(
            WGS72, "i", 0, self._epoch_days, 0, 0, 0, _ALMOST_ROUND, 0, inclination, anomaly, per_minute, node
        )
        return record


def walker(
    planes: int, per_plane: int, inclination: float, revolutions_per_day: float, stagger: float
) -> list[Circle]:
    """Planes evenly round the equator. Every second one is ahead by `stagger` of a slot."""
    return [
        Circle(
            inclination,
            360 * plane / planes,
            360 * (slot + stagger * (plane % 2)) / per_plane,
            revolutions_per_day,
        )
        for plane in range(planes)
        for slot in range(per_plane)
    ]
