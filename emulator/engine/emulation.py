"""One run: starts the tasks, then steps time from one pause to the next."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from emulator.engine.aftermath import Recovery, RouteLog
from emulator.engine.calendar import NEVER
from emulator.engine.clocks import Clock, VirtualClock
from emulator.engine.faults import Faults
from emulator.engine.monitor import NOBODY, Monitor
from emulator.engine.network import Network
from emulator.engine.traffic import Traffic
from emulator.network.packet import IN_FLIGHT
from emulator.scenario.plan import Plan

_PROGRESS_STEPS = 200


class Emulation:
    """Create it inside a running event loop. `widest_window`, in ns, changes only the speed."""

    def __init__(self, plan: Plan, clock: Clock | None = None, widest_window: int = NEVER) -> None:
        self.plan = plan
        self.monitor = Monitor(plan.scenario.warmup)
        self.network = Network(plan, self.monitor, widest_window)
        self.calendar = self.network.calendar
        self.traffic = Traffic(plan, self.network)
        self.recovery = Recovery(self.network)
        named = {
            flow: offer.pairs for flow, offer in enumerate(plan.offers) if isinstance(offer.pairs, tuple)
        }
        self.route_log = RouteLog(self.network, named)
        self.cpu_seconds = 0.0
        self._clock = clock or VirtualClock()
        self._faults = Faults(plan, self.network)
        changes = [
            (at, index, change) for index, one in enumerate(plan.incidents) for at, change in one.changes
        ]
        self._changes = deque(sorted(changes, key=lambda timed: timed[0]))
        # Routes are noted as each incident begins, and once while a repeating one has a link down.
        self._looks_at = {at for one in plan.incidents for at, _ in one.changes[:2]}
        self._control_in_warmup = (0, 0)

    @property
    def control(self) -> tuple[int, int]:
        """Messages and bytes sent since the warm-up."""
        channels = self.network.channels.values()
        return (
            sum(channel.messages for channel in channels) - self._control_in_warmup[0],
            sum(channel.message_bytes for channel in channels) - self._control_in_warmup[1],
        )

    async def run(self, on_progress: Callable[[float], None] | None = None) -> None:
        started = time.thread_time()
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [
                    group.create_task(node.run(), name=f"node {node.name}") for node in self.network.nodes
                ]
                tasks.append(group.create_task(self.monitor.run(), name="monitor"))
                await asyncio.sleep(0)
                await self._play(on_progress)
                for task in tasks:
                    task.cancel()
        except ExceptionGroup as failures:
            first = failures.exceptions[0]
            raise first from first.__cause__
        self.cpu_seconds = time.thread_time() - started

    async def _play(self, on_progress: Callable[[float], None] | None) -> None:
        calendar, end = self.calendar, self.plan.scenario.duration
        self.network.boot()
        self._apply_changes()
        while calendar.now < end:
            check_at = self.recovery.next_check(min(calendar.next_due, self.traffic.next_at))
            stop = min(self._next_pause(), check_at)
            await self._clock.wait_for(stop)
            self.traffic.feed(stop)
            await calendar.run_until(stop)
            self.monitor.post_if_full()
            if stop == self.plan.scenario.warmup:
                self._control_in_warmup = self.control
            if stop in (check_at, end):
                self.recovery.check()
            self._apply_changes()
            if on_progress:
                on_progress(stop / end)

        self.route_log.look(self.monitor.latest_incident)
        for node in self.network.nodes:
            self.monitor.records += [(packet, IN_FLIGHT, end, NOBODY) for packet in node.packets()]
        await self.monitor.catch_up()

    def _next_pause(self) -> int:
        """At a pause every node has reached the same time, so the network can be read and changed."""
        now, scenario = self.calendar.now, self.plan.scenario
        return min(
            scenario.duration,
            scenario.warmup if now < scenario.warmup else NEVER,
            self._changes[0][0] if self._changes else NEVER,
            self.traffic.slice_end,
            now + min(self._clock.step, scenario.duration // _PROGRESS_STEPS),
        )

    def _apply_changes(self) -> None:
        now = self.calendar.now
        if now in self._looks_at:
            self.route_log.look(self.monitor.latest_incident)
        changed = set()
        while self._changes and self._changes[0][0] == now:
            _, incident, change = self._changes.popleft()
            self.monitor.latest_incident = incident
            self._faults.apply(change, incident)
            changed.add(incident)
        if changed:
            self._faults.finish_instant()
            self.recovery.changed(changed)
