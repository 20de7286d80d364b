"""Links that move: latencies that change smoothly, and contacts that begin and end. Times are in ns.

Every array has an entry for each moving link.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from emulator.errors import InputError
from emulator.network.units import NEVER, SECOND

Indexes = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

# No trend is followed for longer than this, from one of its multiples to the next.
TREND_TIME = SECOND


class Contacts(NamedTuple):
    """A link's far end can change only while it is out of contact. `has_turned` marks a new trend."""

    targets: Indexes
    is_up: Bools
    is_ending: Bools
    has_turned: Bools


class Trends(NamedTuple):
    """The latency now, its change in each ns, and the least that it reaches before the trend ends."""

    latencies: Floats
    slopes: Floats
    least: Floats


class Follower(Protocol):
    """One run's place in a schedule."""

    def next_look(self, now: int) -> int: ...
    def contacts(self, now: int) -> Contacts:
        """Call at the schedule's `first_look`, and then at each `next_look`."""

    def trends(self, now: int) -> Trends: ...


class LinkSchedule(ABC):
    """The moving links are those of its topology that have `moves`, in their order."""

    moves: ClassVar[bool] = True
    in_orbit: ClassVar[bool] = False
    first_look: ClassVar[int] = 0
    # A route within this share of the best is optimal, as no router follows every small change.
    tolerance: ClassVar[float] = 0.02
    # What it is called where it keeps time from being skipped, and what a network's file cannot hold of it.
    unevenness: ClassVar[str] = "links that move"
    lost_in_export: ClassVar[tuple[str, ...]] = ("how the links move, so it has only those of time 0",)

    @abstractmethod
    def follow(self, notice: int) -> Follower:
        """A contact is ending for the last `notice` of its time."""

    def stated_latencies(self) -> list[float]:
        """Those that it was given, and did not work out."""
        return []

    def step_times(self, notice: int, until: int, advice: str) -> list[int]:
        """Those at which the links change, if they stay as they are in between. Else it refuses."""
        raise InputError(
            f"a constellation's links move all the time, so it has no states to plan for; {advice}"
        )

    def positions(self, now: int) -> Floats | None:
        """Each node's longitude, latitude and height in km, if the nodes move."""
        return None


@dataclass(frozen=True)
class FixedLinks(LinkSchedule):
    """The schedule of a network in which no link moves. It is its own follower, and never needs a look."""

    moves = False
    first_look = NEVER
    tolerance = 1e-6
    unevenness = ""
    lost_in_export = ()

    def follow(self, notice: int) -> Follower:
        return self

    def step_times(self, notice: int, until: int, advice: str) -> list[int]:
        return []

    def next_look(self, now: int) -> int:
        return NEVER

    def contacts(self, now: int) -> Contacts:
        return Contacts(np.zeros(0, np.int64), *np.zeros((3, 0), np.bool_))

    def trends(self, now: int) -> Trends:
        return Trends(*np.zeros((3, 0)))


def end_of_trend(now: int) -> int:
    return (now // TREND_TIME + 1) * TREND_TIME
