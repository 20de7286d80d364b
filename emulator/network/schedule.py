"""Links that move: latencies that change smoothly, and contacts that begin and end. Times are in ns.

Every array has an entry for each moving link.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from emulator.network.units import SECOND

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
        """Call at time 0, and then at each `next_look`."""

    def trends(self, now: int) -> Trends: ...


class LinkSchedule(ABC):
    """The moving links are those of its topology that have `moves`, in their order."""

    @abstractmethod
    def follow(self, notice: int) -> Follower:
        """A contact is ending for the last `notice` of its time."""

    def positions(self, now: int) -> Floats | None:
        """Each node's longitude, latitude and height in km, if the nodes move."""
        return None


def end_of_trend(now: int) -> int:
    return (now // TREND_TIME + 1) * TREND_TIME
