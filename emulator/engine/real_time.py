"""The clock of a run with real programs or real routing daemons."""

import asyncio
import math
import select
import time
from collections.abc import Callable

from emulator.network.units import MS, SECOND, US

# The event loop's timers are good to a millisecond at best, so the clock waits by itself, in short spells.
_LONGEST_WAIT = 2 * MS
_SHORTEST_WAIT = 150 * US
_NOTICEABLE_LAG = 50 * MS
LONGEST_STEP = 20 * MS
# A run that falls further behind says so.
MOST_LAG = 100 * MS


class RealTimeClock:
    """No event runs before its time on the wall. A file that becomes readable ends a wait early."""

    is_adjustable = False

    def __init__(self, next_activity: Callable[[], int], shortest_wait: int = _SHORTEST_WAIT) -> None:
        self.files: list[int] = []
        self.shortest_wait = shortest_wait
        self._started_at: int | None = None
        # As of the latest wait.
        self.wall = self.lag = 0
        self.readable: list[int] = []
        self.greatest_lag = 0
        self.fell_behind_at = -math.inf
        self._next_activity = next_activity

    def start_over(self) -> None:
        """The next time that is asked about is taken as the wall's."""
        self._started_at, self.greatest_lag, self.fell_behind_at = None, 0, -math.inf

    def time_since_1970(self, now: int) -> int:
        """In ns."""
        return time.time_ns() + (now + self._started_at - time.monotonic_ns() if self._started_at else 0)

    async def allow(self, now: int) -> int:
        await asyncio.sleep(0)
        if self._started_at is None:
            self._started_at = time.monotonic_ns() - now
        wall = time.monotonic_ns() - self._started_at
        self.lag = wall - now
        self.greatest_lag = max(self.greatest_lag, self.lag)
        if self.lag > _NOTICEABLE_LAG:
            self.fell_behind_at = time.monotonic()
        wait = min(max(self._next_activity(), now + self.shortest_wait) - wall, _LONGEST_WAIT)
        self.readable, _, _ = select.select(self.files, [], [], max(wait, 0) / SECOND)
        self.wall = max(time.monotonic_ns() - self._started_at, now)
        return min(self.wall + 1, now + LONGEST_STEP)

    def set_speed(self, speed: float) -> None:
        """Real programs keep real time."""

    def expect_work(self) -> None:
        """Steps are short anyway."""
