"""The rules that keep packets from going round in circles."""

import numpy as np
from numpy.typing import NDArray

from emulator.routers.interface import DRAINED_MS

LONGEST_DOUBT_MS = 400.0
# How much of its traffic for a destination a neighbour sends back to this node.
NONE, SOME, MOST = 0, 1, 2

Reliance = NDArray[np.int8]


def doubt_ms(lost_value: float, offered_value: float, extra_hops: int, pause: float) -> float:
    """How long a lost route's alternative is doubted: until a withdrawal would have come round by it.

    Costs are delays, so that takes the alternative's cost less the old one, and a pause at each extra hop.
    """
    # A drain's cost is no delay.
    longer_by = offered_value % DRAINED_MS - lost_value % DRAINED_MS
    return min(max(longer_by, 0) + pause * (2 + max(extra_hops, 0)), LONGEST_DOUBT_MS)


def reliance(shares: NDArray[np.float64]) -> Reliance:
    return np.add(shares > 0, shares > 0.5, dtype=np.int8)


def is_poisoned(theirs: Reliance) -> NDArray[np.bool_]:
    """A neighbour that sends most of its traffic here is no way out."""
    return np.equal(theirs, MOST)


def may_gain(theirs: Reliance) -> NDArray[np.bool_]:
    """Gallager's blocking: no more goes to a neighbour for as long as any comes back from it."""
    return np.equal(theirs, NONE)
