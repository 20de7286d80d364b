"""The two clocks. Pacing only delays the engine, so both give the same result."""

import asyncio
import time
from typing import Protocol

from emulator.engine.calendar import NEVER
from emulator.network.units import MS, SECOND

_WALL_STEP = 10 * MS


class Clock(Protocol):
    @property
    def step(self) -> int:
        """The most emulated time to run at once."""

    async def wait_for(self, emulated: int) -> None:
        """Return when the run may go on to this time."""


class VirtualClock:
    """As fast as the CPU allows."""

    step = NEVER

    async def wait_for(self, emulated: int) -> None:
        await asyncio.sleep(0)


class PacedClock:
    """`speed` emulated seconds to each second on the wall."""

    def __init__(self, speed: float) -> None:
        self.step = max(round(_WALL_STEP * speed), 1)
        self._speed = speed
        self._started: float | None = None

    async def wait_for(self, emulated: int) -> None:
        if self._started is None:
            self._started = time.monotonic()
        await asyncio.sleep(self._started + emulated / SECOND / self._speed - time.monotonic())
