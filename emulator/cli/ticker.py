"""Live figures and events in the terminal, for when there is no browser."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

from rich.console import Console
from rich.live import Live

from emulator.engine.measures.summary import event_outcomes
from emulator.errors import listed
from emulator.network.packet import DROPS
from emulator.network.units import SECOND
from emulator.reports.run.summary_sheet import action_of
from emulator.web.live import LiveRun

_TICK_S = 0.2
_TICKS_A_LOG_LINE = 5
_STATES = {
    "waiting": "waiting for a viewer",
    "paused": "paused",
    "at_end": "at the end: run on from the page, or press Ctrl-C for the summary",
}


class Ticker:
    """On a terminal the figures are one line that changes; in a log, a line a second."""

    def __init__(self, live: LiveRun, console: Console) -> None:
        self._live = live
        self._emulation = live.run.emulation
        self._console = console
        self._events_told = 0
        self._unrecovered: list[int] = []

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with Live(console=self._console, transient=True, auto_refresh=False) as line:
            task = asyncio.create_task(self._tick(line))
            try:
                yield
            finally:
                task.cancel()
        self._tell_events()

    async def _tick(self, line: Live) -> None:
        logged = ""
        for tick in count(1):
            await asyncio.sleep(_TICK_S)
            self._tell_events()
            figures = self._figures()
            if self._console.is_terminal:
                line.update(figures, refresh=True)
            elif tick % _TICKS_A_LOG_LINE == 0 and figures != logged:
                self._console.print(logged := figures, soft_wrap=True)

    def _clock(self, time: int) -> str:
        calendar = self._emulation.plan.scenario.calendar
        return calendar.time_at(time).replace("T", " ") if calendar else f"{time / SECOND:8.3f} s"

    def _tell_events(self) -> None:
        incidents, now = self._emulation.plan.incidents, self._emulation.network.now
        while self._events_told < len(incidents) and incidents[self._events_told].at < now:
            (event,) = event_outcomes(self._emulation, [self._events_told])
            cut = f": cuts off {listed(event['cut_off'])}" if event["cut_off"] else ""
            time = self._clock(incidents[self._events_told].at)
            change = action_of(event)
            self._console.print(f"{time}  {change}{cut}", style="bold", soft_wrap=True)
            self._unrecovered.append(self._events_told)
            self._events_told += 1
        recovery = self._emulation.measures.recovery
        for index in [index for index in self._unrecovered if recovery.time(index) is not None]:
            self._unrecovered.remove(index)
            (event,) = event_outcomes(self._emulation, [index])
            if seconds := event["recovery_s"]:
                change = action_of(event)
                news = f"every route that can work does, {seconds * 1e3:,.0f} ms after {change}"
                time = self._clock(round((event["at_s"] + seconds) * SECOND))
                self._console.print(f"{time}  {news}", soft_wrap=True)

    def _figures(self) -> str:
        playback, frames = self._live.playback, self._live.timeline.frames
        if not frames:
            return "the routers are settling"
        recent = [frame for frame in frames[-200:] if frame.end > frames[-1].end - SECOND]
        rows = [frame.part("series")[0] for frame in recent]
        delivered = sum(row["delivered"] for row in rows)
        seconds = (recent[-1].end - recent[0].start) / SECOND
        figures = [self._clock(frames[-1].end), f"{delivered / (seconds or 1):,.0f} delivered/s"]
        if delivered:
            figures.append(f"delay {sum(row['delay_ms_sum'] for row in rows) / delivered:.1f} ms")
        figures.append(f"dropped {self._emulation.monitor.fates[DROPS].sum():,}")
        if (optimal := rows[-1]["routes_optimal"]) >= 0:
            figures.append(f"optimal routes {optimal:.1%}")
        lag = f"cannot keep pace: {playback.actual_speed:.2g}x"
        figures.append(lag if playback.is_behind else _STATES.get(playback.state, ""))
        return "  ".join(figures).rstrip()
