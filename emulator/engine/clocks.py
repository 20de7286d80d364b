"""The two clocks. Pacing only delays the engine, so both give the same result."""

import asyncio
import math
import time
from typing import Protocol

from emulator.engine.seams import Clock
from emulator.errors import InputError, quoted
from emulator.network.units import MS, NEVER, SECOND, US

_WALL_STEP_S = 0.01
# Work done between pauses is kept to about this, so that the run answers promptly however busy it is.
_LONGEST_WORK_S = 0.02
_CAREFUL_STEP = 200 * US
_TOLERATED_LAG_S = 0.25


def checked_speed(speed: float) -> float:
    if not speed >= 1e-6:
        raise InputError(f"speed must be a positive number, such as 1 for real time, not {quoted(speed)}")
    return speed


class WallClock(Clock, Protocol):
    """One that a viewer may try to pause or hurry."""

    is_adjustable: bool
    fell_behind_at: float

    def set_speed(self, speed: float) -> None: ...
    def expect_work(self) -> None: ...


class VirtualClock:
    """As fast as the CPU allows."""

    async def allow(self, now: int) -> int:
        await asyncio.sleep(0)
        return NEVER


class PacedClock:
    """`speed` emulated seconds to each second on the wall. No event runs before its time."""

    is_adjustable = True

    def __init__(self, speed: float) -> None:
        self.speed = speed
        self.fell_behind_at = -math.inf
        self._anchor: tuple[float, int] | None = None
        self._step = _CAREFUL_STEP
        self._allowed_at = time.monotonic()

    def set_speed(self, speed: float) -> None:
        """Also call this after a break, which is not to be made up for."""
        self.speed, self._anchor, self._allowed_at = speed, None, time.monotonic()

    def expect_work(self) -> None:
        self._step = _CAREFUL_STEP

    async def allow(self, now: int) -> int:
        worked = max(time.monotonic() - self._allowed_at, 1e-6)
        self._step = round(min(max(self._step * min(_LONGEST_WORK_S / worked, 2), 10 * US), 1_000 * MS))
        limit = now + self._step
        if self.speed == math.inf:
            await asyncio.sleep(0)
        else:
            limit = min(limit, await self._wait(now))
        self._allowed_at = time.monotonic()
        return limit

    async def _wait(self, now: int) -> int:
        """The emulated time that the wall has reached, once that is past `now`."""
        wall, emulated = self._anchor = self._anchor or (time.monotonic(), now)
        speed = self.speed * SECOND
        lag = time.monotonic() - wall - (now - emulated) / speed
        if lag > _TOLERATED_LAG_S:
            # Time lost beyond that is given up, or the run would sprint when the load eases.
            self.fell_behind_at = time.monotonic()
            wall += lag - _TOLERATED_LAG_S
            self._anchor = wall, emulated
        await asyncio.sleep(_WALL_STEP_S - lag if lag < _WALL_STEP_S / 2 else 0)
        return max(emulated + int(min((time.monotonic() - wall) * speed, NEVER)), now + 1)
