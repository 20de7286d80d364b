"""What every hello protocol needs: hellos that fit a slow link, and a timer for when they stop."""

from math import ceil
from typing import Final

from emulator.routers.port import Port

MOST_SHARE_OF_LINK: Final = 0.02
# In ms. A timer is rounded to the nanosecond, so it may come a hair before the time that it was set for.
TIMER_SLACK: Final = 0.0005


def paced(interval: float, size: int, port: Port) -> float:
    """The interval in ms, or a longer one if messages of this size would take too much of the link."""
    return max(interval, size * port.byte_time / MOST_SHARE_OF_LINK)


def slowdown(interval: float, size: int, port: Port) -> int:
    """The same as a whole number of intervals, for a router whose links share one hello timer."""
    return max(ceil(port.byte_time / (MOST_SHARE_OF_LINK * interval / size)), 1)


class DetectionTimer:
    """How long a neighbour may stay silent. That grows with how far apart it says its hellos are."""

    def __init__(self, heard_at: float, slowdown: float = 1.0) -> None:
        self.heard_at = heard_at
        self.slowdown = slowdown

    def time_left(self, now: float, dead_after: float, grace: float = 0.0) -> float:
        """Negative once the neighbour is overdue. `dead_after` is for hellos at the usual interval."""
        return dead_after * self.slowdown + grace - (now - self.heard_at)
