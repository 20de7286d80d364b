"""The rules that keep packets from going round in circles."""

from typing import Final

from emulator.routers.interface import DRAINED_MS

LONGEST_DOUBT_MS: Final = 400.0
# How much of its traffic for a destination a neighbour sends back to this node.
_NONE: Final = 0
_SOME: Final = 1
_MOST: Final = 2


def doubt_ms(lost_value: float, offered_value: float, extra_hops: int, pause: float) -> float:
    """How long a lost route's alternative is doubted: until a withdrawal would have come round by it.

    Costs are delays, so that takes the alternative's cost less the old one, and a pause at each extra hop.
    """
    # A drain's cost is no delay.
    longer_by = offered_value % DRAINED_MS - lost_value % DRAINED_MS
    return min(max(longer_by, 0) + pause * (2 + max(extra_hops, 0)), LONGEST_DOUBT_MS)


def reliance(share: float) -> int:
    return _MOST if share > 0.5 else _SOME if share > 0 else _NONE


def is_poisoned(theirs: int) -> bool:
    """A neighbour that sends most of its traffic here is no way out."""
    return theirs == _MOST


def may_gain(theirs: int) -> bool:
    """Gallager's blocking: no more goes to a neighbour for as long as any comes back from it."""
    return theirs == _NONE
