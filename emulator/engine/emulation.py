"""One run: the routers settle, time steps from one pause to the next, and the network drains."""

import asyncio
import time
from collections import deque
from collections.abc import Set
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter

from emulator.engine.clocks import VirtualClock
from emulator.engine.faults import Faults
from emulator.engine.measures.convergence import Recovery, RouteLog
from emulator.engine.measures.link_meter import LinkMeter, Utilisation
from emulator.engine.measures.monitor import Monitor
from emulator.engine.measures.partitions import Partitions
from emulator.engine.measures.routes import revisions, share_optimal
from emulator.engine.motion import Motion
from emulator.engine.network import Network
from emulator.engine.phases.draining import drain, finish_transfers
from emulator.engine.phases.settling import settle
from emulator.engine.phases.skipping.quiet_time import QuietTime
from emulator.engine.seams import Clock, Controller, Inlet, Observer
from emulator.engine.traffic.generator import TrafficGenerator
from emulator.engine.views import NetworkView
from emulator.errors import Caveat, RunError
from emulator.network.packet import IN_FLIGHT, Packet
from emulator.network.topology import Direction
from emulator.network.units import MS, NEVER, US
from emulator.routers.interface import Router
from emulator.scenario.amend import with_cold_start, with_duration
from emulator.scenario.faults.changes import TrafficScaling
from emulator.scenario.faults.state import in_time_order
from emulator.scenario.notes import Notes
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.packet_limits import check_packet_limits

_LEAST_PAUSES = 200
_ROUGH_LOSS = Caveat(
    "sampling gives only a rough estimate of what a short queue loses here; "
    "a shorter run with `sampling: 1` gives the figure itself"
)
_HIDDEN_FLAPS = Caveat(
    "routers would now and then miss a lossy link's hellos and leave it for a moment, "
    "which skipped time leaves out; `skip_quiet: false` plays that"
)


class Emulation:
    """Create it inside a running event loop. `widest_window`, in ns, changes only the speed."""

    def __init__(self, plan: Plan, widest_window: int = NEVER) -> None:
        check_packet_limits(plan)
        self.plan = plan
        self.controllers: list[Controller] = []
        self.inlets: list[Inlet] = []
        self.monitor = Monitor(plan)
        self._network = Network(plan, self.monitor, widest_window)
        self._calendar = self._network.calendar
        self.shared_state = self._network.shared_state
        self._faults = Faults(plan, self._network)
        self.traffic = TrafficGenerator(plan, self._network, self._faults.state)
        schedule = plan.topology.schedule
        self._motion = Motion(schedule, plan, self._network, self._faults) if schedule else None
        self.recovery = Recovery(self._network, plan.router.kind.keeps_order)
        self.route_log = RouteLog(self._network)
        self.partitions = Partitions(self._faults.state)
        self.meter = LinkMeter(self._network)
        self._quiet = QuietTime(
            plan, self._network, self._faults.state, self.monitor, self.traffic, self.meter, self.recovery
        )
        # Measured once the figures begin to count.
        self.utilisation: Utilisation | None = None
        self.settling_time = 0
        # As of the scenario's end. Control is the messages and bytes sent since the warm-up.
        self.routes_optimal: float | None = None
        self.control: tuple[int, int] | None = None
        self.cpu_seconds = 0.0
        self.stop_requested = False
        self.was_cut_short = False
        self._control_in_warmup = (0, 0)
        self._first_revisions: list[object] = []
        self._has_revised = False
        self._schedule(plan, start=0)

    @property
    def now(self) -> int:
        """The scenario's time, which stands still while the routers settle and the network drains."""
        return min(max(self._calendar.now, 0), self.plan.scenario.duration)

    @property
    def skipped(self) -> int:
        """How much of the time so far was quiet, and not played."""
        return self._quiet.skipped

    @property
    def reordered(self) -> int | None:
        """None unless it is known. Two objects of a conversation are much further apart than its packets."""
        is_in_order = self.plan.router.kind.keeps_order and not (self._has_revised or self.monitor.reordered)
        is_hidden = self._quiet.hides_reordering or (self.traffic.has_sampled and not is_in_order)
        return None if is_hidden else self.monitor.reordered

    @property
    def network(self) -> NetworkView:
        return self._network

    @property
    def changed_directions(self) -> frozenset[Direction]:
        """Those that the latest changes to the network have touched."""
        return self._faults.touched

    @property
    def out_of_contact(self) -> Set[int]:
        """The indexes of those links."""
        return self._faults.state.out_of_contact

    def faults_on(self, direction: Direction) -> set[int]:
        """The incidents whose faults are in force there."""
        return self._faults.state.in_force(direction)

    def router_at(self, index: int) -> Router:
        """For an outside agent that steers it. Only at a pause."""
        node = self._network.nodes[index]
        node.now = self._network.now
        router: Router = node.router
        return router

    def next_activity(self) -> int:
        return min(self._calendar.next_event_at(), self.traffic.next_at)

    def replan(self, plan: Plan) -> None:
        """Go on with a plan that has the same past. Only at a pause, that is, from a controller."""
        check_packet_limits(plan)
        self._schedule(plan, start=self._calendar.now + 1)
        self.traffic.replan(plan)

    async def run(self, clock: Clock | None = None, *observers: Observer) -> None:
        started = time.thread_time()
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [
                    group.create_task(node.run(), name=f"node {node.name}", context=self._calendar.context)
                    for node in self._network.nodes
                ]
                tasks.append(group.create_task(self.monitor.run(), name="monitor"))
                await asyncio.sleep(0)
                await self._play(clock or VirtualClock(), observers)
                for task in tasks:
                    task.cancel()
        except ExceptionGroup as failures:
            first = failures.exceptions[0]
            raise first from first.__cause__
        self.cpu_seconds = time.thread_time() - started

    async def _play(self, clock: Clock, observers: tuple[Observer, ...]) -> None:
        calendar = self._calendar
        if observers:
            self.traffic.hosts.on_sent = partial(_tell_of_packet, observers)
        await self._start_routers()
        self._first_revisions = revisions(self._network)
        self._pause(observers)
        while calendar.now < self.plan.scenario.duration:
            limits = [await controller.hold(calendar.now) for controller in self.controllers]
            limit = min([await clock.allow(calendar.now - self.skipped) + self.skipped, *limits])
            for inlet in self.inlets:
                inlet.admit()
            if self.stop_requested:
                self._cut_short()
            self._begin_measuring()
            check_at = self.recovery.next_check(self.next_activity)
            stop = min(limit, check_at, self._next_pause(), *(one.next_pause() for one in observers))
            offered = self.traffic.feed(stop)
            for observer in observers:
                observer.on_offered(offered)
            await calendar.run_until(stop)
            if stop in (check_at, self.plan.scenario.duration):
                self.recovery.check()
            self._pause(observers)
            if stop == self._quiet.next_pause:
                await self._skip_if_quiet(observers)
            if self.monitor.reordering.remembers_much:
                await self.monitor.catch_up()
                self.monitor.reordering.forget_all_but(self._network.packets())
        self._take_last_look()
        if self._motion:
            self._motion.stop()
        await self._drain(observers)

    def _begin_measuring(self) -> None:
        now, warmup = self._calendar.now, self.plan.scenario.warmup
        if 0 < now == warmup:
            self._control_in_warmup = self._all_control()
        if not self.utilisation and now >= max(warmup, self.plan.judged_from):
            self.utilisation = Utilisation(self._network, self.meter)
            self.recovery.on_moved = self.utilisation.note_routes_moved

    async def _skip_if_quiet(self, observers: tuple[Observer, ...]) -> None:
        await self.monitor.catch_up()
        # The last moment is played, so that a viewer can still make the run longer.
        until = min(self._next_change(), self.plan.scenario.duration - MS)
        if skip := await self._quiet.look(until, bool(self._changes) and self._changes[0][0] == until):
            self.recovery.check()
            for observer in observers:
                observer.on_skip(skip)
            self._pause(observers)

    async def _start_routers(self) -> None:
        if not self.plan.scenario.cold_start:
            self.settling_time = await settle(
                self._network, lambda: self.stop_requested, self.meter.begin_control_rates
            )
            if self._calendar.now == 0:
                self._control_in_warmup = self._all_control()
                return
            # Stopped while settling. The record must be of a scenario that can be run again.
            self.plan, self.settling_time = with_cold_start(self.plan), 0
        self._network.boot(0)

    def _take_last_look(self) -> None:
        """Before the drain, in which routes would follow the fading load."""
        self.route_log.look(self.plan, self.monitor.latest_incident)
        self.routes_optimal = share_optimal(self._network)
        if self.utilisation:
            self.utilisation.finish()
        messages, size = self._all_control()
        # A router that answers each packet has answered only the objects.
        answers_packets = self.plan.sampling > 1 and self.plan.router.kind.learns_from_packets
        if not (self._quiet.hides_control or answers_packets):
            self.control = messages - self._control_in_warmup[0], size - self._control_in_warmup[1]
        found = {_ROUGH_LOSS: self._network.has_rough_losses(), _HIDDEN_FLAPS: self._quiet.hides_flaps}
        notes = Notes([*self.plan.notes, *(caveat for caveat, holds in found.items() if holds)])
        self.plan = replace(self.plan, notes=tuple(notes))
        self._has_revised = self._first_revisions != revisions(self._network)

    async def _drain(self, observers: tuple[Observer, ...]) -> None:
        monitor, traffic = self.monitor, self.traffic
        await finish_transfers(self._network, traffic.workloads)
        await drain(self._network, self.plan, lambda: traffic.offered - monitor.ended)
        for node in self._network.nodes:
            for packet in node.packets():
                monitor.drop(packet, IN_FLIGHT, self._calendar.now, node.index)
        if monitor.records:
            self._notify(observers, changed=False)
        await monitor.catch_up()
        for workload in traffic.workloads:
            monitor.note_transfers(workload.flow, workload.log)
        for begun, ended in ((traffic.offered, monitor.ended), (traffic.sent, int(monitor.fates.sum()))):
            if begun != ended:
                raise RunError(
                    f"{begun:,} packets were sent but {ended:,} are accounted for; the run is void"
                )

    def _next_pause(self) -> int:
        regular = self._calendar.now + self.plan.scenario.duration // _LEAST_PAUSES
        return min(
            self._next_change(),
            self._quiet.next_pause,
            self.traffic.slice_end,
            regular,
            self.shared_state.next_call,
            self._motion.next_look if self._motion else NEVER,
        )

    def _next_change(self) -> int:
        """To the network, to the traffic, or to whether packets count."""
        return min(
            self.plan.scenario.duration,
            self._changes[0][0] if self._changes else NEVER,
            self._turning_points[0] if self._turning_points else NEVER,
        )

    def _pause(self, observers: tuple[Observer, ...]) -> None:
        """Every node has reached the same time, so the network can be read and changed."""
        now, monitor = self._calendar.now, self.monitor
        has_moved = bool(self._motion and now == self._motion.next_look and self._motion.look())
        if has_moved and now < self.plan.scenario.duration:
            self.partitions.follow_contacts()
        if now in self._looks_at:
            self.route_log.look(self.plan, monitor.latest_incident)
        is_turning_point = bool(self._turning_points) and self._turning_points[0] == now
        if self.utilisation and (is_turning_point or (self._changes and self._changes[0][0] == now)):
            self.utilisation.end_stretch()
        changed = self._apply_changes()
        self.shared_state.call_if_due(now)
        self._notify(observers, changed)
        if is_turning_point:
            self._turning_points.popleft()
        if (changed or is_turning_point or has_moved) and now >= self.plan.scenario.warmup:
            self.partitions.note_traffic(self.plan.demands, self.traffic.factor, now)
        if changed or is_turning_point:
            self.traffic.follow_change(changed)
            was_signalled = self._faults.signalled_at == now or not changed
            self._quiet.note_change(self.plan, changed or now == 0, was_signalled)

    def _notify(self, observers: tuple[Observer, ...], changed: bool) -> None:
        ended = self.monitor.end_step()
        for observer in observers:
            observer.on_pause(ended, changed)

    def _apply_changes(self) -> bool:
        due = []
        while self._changes and self._changes[0][0] == self._calendar.now:
            due.append(self._changes.popleft())
        for incident, changes in groupby(due, itemgetter(1)):
            self.monitor.latest_incident = incident
            for _, _, change in changes:
                if isinstance(change, TrafficScaling):
                    self.traffic.scale(change.factor)
                else:
                    self._faults.apply(change, incident)
            self.partitions.note(incident)
        if due:
            if self._motion:
                self._motion.retime_all()
            self._faults.finish_instant()
            self.partitions.finish_instant()
            self.recovery.changed({incident for _, incident, _ in due})
        return bool(due)

    def _schedule(self, plan: Plan, start: int) -> None:
        self.plan = plan
        self._changes = deque(timed for timed in in_time_order(plan.incidents) if timed[0] >= start)
        times = {at for demand in plan.demands for at in demand.change_times}
        times |= {0, plan.scenario.warmup, plan.judged_from}
        self._turning_points = deque(sorted(at for at in times if at >= start))
        # Flows' routes are noted just before an incident's first change. A flap also gets a look before its
        # second, to show the route while the link is down.
        self._looks_at = {at for one in plan.incidents for at, _ in one.changes[:2]}

    def _cut_short(self) -> None:
        """End as a scenario this long would have, so that the record can be run again."""
        end = max(self._calendar.now + 1, US)
        if end < self.plan.scenario.duration:
            self.replan(with_duration(self.plan, end))
            self.was_cut_short = True

    def _all_control(self) -> tuple[int, int]:
        readings = self.meter.read()
        return round(readings.messages.sum()), round(readings.message_bytes.sum())


def _tell_of_packet(observers: tuple[Observer, ...], packet: Packet) -> None:
    for observer in observers:
        observer.on_offered([packet])
