"""A run with real programs: starts them once their routes stand, and ends when the last one does."""

import asyncio
import signal
from collections.abc import Awaitable
from contextlib import suppress
from itertools import permutations

from emulator.bridges.programs.commands import Programs
from emulator.engine.emulation import Emulation
from emulator.engine.measures.routes import preferred_route
from emulator.engine.measures.summary_types import Summary
from emulator.engine.real_time import LONGEST_STEP
from emulator.network.units import MS, NEVER, SECOND
from emulator.scenario.amend import with_duration

_SETTLED_AFTER = 150 * MS
_LONGEST_SETTLING = 1 * SECOND
_EXTENSION = 60 * SECOND
_NODES_TO_CHECK = 6
# For the last packets to land, and then for the other programs to print their own reports.
_LAST_PACKETS_S, _GRACE_S = 0.25, 1.5


class Session:
    def __init__(self, emulation: Emulation, programs: Programs) -> None:
        self.status: int | None = None
        self.was_interrupted = False
        self._emulation = emulation
        self._programs = programs
        self._interrupted = asyncio.Event()

    def interrupt(self) -> None:
        self._interrupted.set()

    async def hold(self, now: int) -> int:
        """The programs decide when the run ends, so the scenario is made longer whenever it is about to."""
        emulation, duration = self._emulation, self._emulation.plan.scenario.duration
        if now + 2 * LONGEST_STEP >= duration and not emulation.stop_requested:
            emulation.replan(with_duration(emulation.plan, duration + _EXTENSION))
        return NEVER

    async def play(self, playing: Awaitable[Summary]) -> Summary:
        supervisor = asyncio.create_task(self._supervise())
        try:
            summary = await playing
        finally:
            was_done = supervisor.done()
            supervisor.cancel()
        if was_done:
            supervisor.result()
        return summary

    async def _supervise(self) -> None:
        try:
            await self._routes_settled()
            self._programs.start()
            last = asyncio.create_task(self._programs.status_of_last())
            interrupted = asyncio.create_task(self._interrupted.wait())
            try:
                await asyncio.wait([last, interrupted], return_when=asyncio.FIRST_COMPLETED)
                if not last.done():
                    self.was_interrupted = True
                    self._programs.signal(signal.SIGINT)
                with suppress(TimeoutError):
                    self.status = await asyncio.wait_for(last, _GRACE_S)
                    await asyncio.sleep(_LAST_PACKETS_S)
                    self._programs.signal(signal.SIGTERM)
                    await asyncio.wait_for(self._programs.all_gone(), _GRACE_S)
            finally:
                last.cancel()
                interrupted.cancel()
        finally:
            self._emulation.stop_requested = True

    async def _routes_settled(self) -> None:
        network = self._emulation.network
        ends = list(self._programs.ends)[:_NODES_TO_CHECK]
        routes, changed_at = None, 0
        while (now := network.now) < _LONGEST_SETTLING:
            latest = [preferred_route(network, *pair) for pair in permutations(ends, 2)] if now > 0 else None
            if latest != routes or not (latest is not None and all(route.works for route in latest)):
                routes, changed_at = latest, max(now, 0)
            elif now - changed_at >= _SETTLED_AFTER:
                return
            await asyncio.sleep(0.02)
