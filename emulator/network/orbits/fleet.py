"""The satellites of a constellation, moved by SGP4."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sgp4 import omm
from sgp4.api import WGS72, Satrec, SatrecArray
from sgp4.propagation import gstime

from emulator.network.orbits.decay import minutes_until_lost
from emulator.network.orbits.element_set import MeanElements, TwoLines
from emulator.network.schedule import Floats
from emulator.network.units import DAY, SECOND

_MINUTE = 60 * SECOND
# SGP4 counts days from this moment, whose Julian date follows.
_DAY_ZERO, _JULIAN_DAY_ZERO = datetime(1949, 12, 31, tzinfo=UTC), 2_433_281.5
_ALMOST_ROUND = 1e-7
# The library asks for these keywords of OMM, but they do not move a satellite.
_IDLE_COUNTS = ("EPHEMERIS_TYPE", "ELEMENT_SET_NO", "REV_AT_EPOCH", "NORAD_CAT_ID")
_IDLE_RATES = ("MEAN_MOTION_DOT", "MEAN_MOTION_DDOT")
_IDLE_KEYWORDS = {"CLASSIFICATION_TYPE": "U", "OBJECT_ID": ""} | dict.fromkeys(
    _IDLE_COUNTS + _IDLE_RATES, "0"
)


class Circle(NamedTuple):
    """Angles are in degrees, at the fleet's epoch."""

    inclination: float
    ascending_node: float
    mean_anomaly: float
    revolutions_per_day: float


Orbit = Circle | TwoLines | MeanElements


@dataclass(frozen=True)
class Fleet:
    """Times are in ns from `start`, which is itself in ns from the epoch."""

    orbits: Sequence[Orbit]
    epoch: datetime
    start: int

    def only(self, kept: Sequence[int]) -> "Fleet":
        return replace(self, orbits=[self.orbits[index] for index in kept])

    def places(self, time: int) -> Floats:
        """In km, turning with the Earth. NaN for one that SGP4 has lost."""
        whole, part = self._julian_date(time)
        errors, points, _ = self._propagator.sgp4(np.array([whole]), np.array([part]))
        points[(errors[:, 0] != 0) | (self.lifetimes < time)] = np.nan
        return _turned(points[:, 0], whole + part)

    def last_places(self, time: int) -> Floats:
        """One that SGP4 has lost stays where it last was."""
        places = self.places(time)
        for index in np.flatnonzero(np.isnan(places[:, 0])).tolist():
            whole, part = self._julian_date(min(time, self.lifetimes[index] - SECOND))
            _, point, _ = self._records[index].sgp4(whole, part)
            places[index] = _turned(np.array([point]), whole + part)
        return places

    def places_and_velocities(self) -> tuple[Floats, Floats]:
        """At the start, in a frame that does not turn."""
        whole, part = self._julian_date(0)
        _, points, velocities = self._propagator.sgp4(np.array([whole]), np.array([part]))
        return points[:, 0], velocities[:, 0]

    def mean_radii(self) -> Floats:
        """The semi-major axes at the start, in km. They do not swing round an orbit, as heights do."""
        for record in self._records:
            record.sgp4(*self._julian_date(0))
        return np.array([record.am * record.radiusearthkm for record in self._records])

    @cached_property
    def ages(self) -> Floats:
        """At the start, the time since the epoch of each one's own elements."""
        whole, part = self._julian_date(0)
        return np.array([DAY * (whole - one.jdsatepoch + part - one.jdsatepochF) for one in self._records])

    @cached_property
    def lifetimes(self) -> Floats:
        """When SGP4 loses each: negative if before the start, and infinite if that is not in sight."""
        minutes = [
            math.inf if isinstance(orbit, Circle) else minutes_until_lost(record, age / _MINUTE)
            for orbit, record, age in zip(self.orbits, self._records, self.ages.tolist(), strict=True)
        ]
        return np.array([count * _MINUTE for count in minutes])

    def __reduce__(self) -> tuple[Any, ...]:
        """The propagator cannot be pickled."""
        return Fleet, (self.orbits, self.epoch, self.start)

    @cached_property
    def _epoch_days(self) -> float:
        return (self.epoch - _DAY_ZERO).total_seconds() / 86_400

    def _julian_date(self, time: float) -> tuple[float, float]:
        whole, part = divmod(self._epoch_days, 1)
        return _JULIAN_DAY_ZERO + whole, part + (self.start + time) / DAY

    @cached_property
    def _records(self) -> list[Any]:
        return [self._record(orbit) for orbit in self.orbits]

    @cached_property
    def _propagator(self) -> Any:
        return SatrecArray(self._records)

    def _record(self, orbit: Orbit) -> Any:
        if isinstance(orbit, TwoLines):
            return Satrec.twoline2rv(*orbit)
        record = Satrec()
        if isinstance(orbit, MeanElements):
            keywords = {key.upper(): value for key, value in orbit._asdict().items()}
            keywords["EPOCH"] = f"{orbit.epoch:%Y-%m-%dT%H:%M:%S.%f}"
            omm.initialize(record, keywords | _IDLE_KEYWORDS)
            return record
        inclination, node, anomaly = map(math.radians, orbit[:3])
        per_minute = orbit.revolutions_per_day * 2 * math.pi / 1_440
        record.sgp4init(
            WGS72, "i", 0, self._epoch_days, 0, 0, 0, _ALMOST_ROUND, 0, inclination, anomaly, per_minute, node
        )
        return record


def _turned(points: Floats, julian_date: float) -> Floats:
    angle = gstime(julian_date)
    cos, sin = math.cos(angle), math.sin(angle)
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    turned: Floats = (points[:, :, None] * turn).sum(axis=1)
    return turned


def walker(
    planes: int, per_plane: int, inclination: float, revolutions_per_day: float, stagger: float
) -> list[Circle]:
    """Planes evenly round the equator. Every second one is ahead by `stagger` of a slot."""
    return [
        Circle(inclination, 360 * plane / planes, 360 * place / per_plane, revolutions_per_day)
        for plane in range(planes)
        for place in (slot + stagger * (plane % 2) for slot in range(per_plane))
    ]
