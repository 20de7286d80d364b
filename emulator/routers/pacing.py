"""Keeps periodic messages from filling a slow link."""

from emulator.routers.port import Port

MOST_SHARE_OF_LINK = 0.02
# In ms. A timer is rounded to the nanosecond, so it may come a hair before the time that it was set for.
TIMER_SLACK = 0.0005


def paced(interval: float, size: int, port: Port) -> float:
    """The interval in ms, or a longer one if messages of this size would take too much of the link."""
    return max(interval, size * port.byte_time / MOST_SHARE_OF_LINK)
