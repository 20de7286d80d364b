"""One run: the routers settle, time steps from one pause to the next, and the last packets run out."""

import asyncio
import time
from contextlib import nullcontext
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from emulator.engine.agenda import Agenda
from emulator.engine.clocks import VirtualClock
from emulator.engine.faults import Faults
from emulator.engine.measures.losses.causes import Causes
from emulator.engine.measures.losses.fault_excess import FaultExcess
from emulator.engine.measures.losses.incident_losses import IncidentLosses
from emulator.engine.measures.losses.overflows import Offers
from emulator.engine.measures.monitor import Monitor
from emulator.engine.measures.network_measures import NetworkMeasures
from emulator.engine.motion import Motion
from emulator.engine.network import Network
from emulator.engine.node import Node
from emulator.engine.phases.run_out import close_accounts, run_out
from emulator.engine.phases.settling import settle, spreading_time
from emulator.engine.phases.skipping.quiet_time import QuietTime
from emulator.engine.real_routers import RealRouters
from emulator.engine.seams import Checkpoint, Clock, Controller, Observer
from emulator.engine.traffic.generator import TrafficGenerator
from emulator.engine.views import FaultsView, MotionView, NetworkView
from emulator.engine.witness import RouteWitness
from emulator.network.packet import Packet
from emulator.network.progress import progress
from emulator.network.units import MS, NEVER, SECOND, US
from emulator.routers.interface import Router
from emulator.scenario.amend import with_cold_start, with_duration
from emulator.scenario.faults.changes import Change, TrafficScaling
from emulator.scenario.notes import HIDDEN_FLAPS, ROUGH_LOSS, Notes
from emulator.scenario.plan import Plan
from emulator.scenario.real_routers import real_router_notes
from emulator.scenario.traffic.packet_limits import check_packet_limits

_LEAST_PAUSES = 200


class Emulation:
    """Create it inside a running event loop. `longest_turn`, in ns, changes only the speed."""

    def __init__(self, plan: Plan, longest_turn: int = NEVER, witness: RouteWitness | None = None) -> None:
        check_packet_limits(plan)
        self.plan = plan
        self.controllers: list[Controller] = []
        self.checkpoint: Checkpoint | None = None
        self.monitor = Monitor(plan)
        self._network = Network(plan, self.monitor, longest_turn, witness.make_node if witness else Node)
        self._calendar = self._network.calendar
        self.shared_state = self._network.shared_state
        self._faults = Faults(plan, self._network)
        self.measures = NetworkMeasures(plan, self._network, self._faults.state)
        causes = Causes(FaultExcess(plan, self._faults.state), Offers(self._network, self.measures.meter))
        self.monitor.lost_by_incident = IncidentLosses(causes)
        self.monitor.cause_of_no_route = self.measures.partitions.cause_of_no_route
        self._motion = Motion(plan, self._network, self._faults, self.measures.partitions)
        self._prepare_traffic(plan)
        self._agenda = Agenda(plan, start=0)
        # Real routers bring their own clock.
        self.real_routers = (
            RealRouters(plan, self._network, self.next_activity) if plan.router.is_real else None
        )
        self.settling_time = 0
        self.cpu_seconds = self._cpu_on_resuming = 0.0
        self.stop_requested = False
        self.was_cut_short = False

    @property
    def now(self) -> int:
        """The scenario's time, which stands still while the routers settle and the last packets run out."""
        return min(max(self._calendar.now, 0), self.plan.scenario.duration)

    @property
    def network(self) -> NetworkView:
        return self._network

    @property
    def faults(self) -> FaultsView:
        return self._faults

    @property
    def motion(self) -> MotionView:
        return self._motion

    @property
    def slowest_reaction(self) -> int:
        """The longest timer that a router has set, or the time that news takes to spread if that is more."""
        return max(self._network.longest_timer, spreading_time(self._network))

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
        real_router_notes(plan)
        check_packet_limits(plan)
        self.plan, self._agenda = plan, Agenda(plan, start=self._calendar.now + 1)
        self.monitor.follow(plan)
        self.traffic.replan(plan)

    def switch_to(self, plan: Plan) -> None:
        """As `replan`, but at a checkpoint of a run that nobody observes. At 0, more may differ."""
        check_packet_limits(plan)
        self.plan, self._agenda = plan, Agenda(plan, start=self.now)
        self.monitor.follow(plan)
        if self.now:
            self.traffic.replan(plan)
        else:
            self.monitor.warmup = plan.scenario.warmup
            self._prepare_traffic(plan)

    def _prepare_traffic(self, plan: Plan) -> None:
        network, state = self._network, self._faults.state
        self.traffic = TrafficGenerator(plan, network, state)
        self.quiet = QuietTime(plan, network, state, self.monitor, self.traffic, self.measures)

    async def run(self, clock: Clock | None = None, *observers: Observer) -> None:
        self._cpu_on_resuming = time.thread_time()
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [
                    group.create_task(node.run(), name=f"node {node.name}", context=self._calendar.context)
                    for node in self._network.nodes
                ]
                tasks.append(group.create_task(self.monitor.run(), name="monitor"))
                await asyncio.sleep(0)
                with self.real_routers.running() if self.real_routers else nullcontext():
                    await self._play(self.real_routers or clock or VirtualClock(), observers)
                for task in tasks:
                    task.cancel()
        except ExceptionGroup as failures:
            first = failures.exceptions[0]
            raise first from first.__cause__
        self.cpu_seconds += time.thread_time() - self._cpu_on_resuming

    async def _play(self, clock: Clock, observers: tuple[Observer, ...]) -> None:
        for source in self.traffic.sources if observers else ():
            source.announce_to(lambda packet: _tell_of_packets(observers, [packet]))
        self.monitor.keeps_records = any(observer.reads_packets for observer in observers)
        await self._start_routers()
        self.measures.start()
        await self._pause(observers)
        with progress(self.plan.router.name, self.plan.scenario.duration) as task:
            while self._calendar.now < self.plan.scenario.duration:
                await self._step(clock, observers)
                task.done = self.now
            await self._finish(observers)

    async def _step(self, clock: Clock, observers: tuple[Observer, ...]) -> None:
        """To the next pause."""
        calendar, measures = self._calendar, self.measures
        is_followed = bool(observers or self.controllers)
        limits = [await controller.hold(calendar.now) for controller in self.controllers]
        limit = min([await clock.allow(calendar.now - self.quiet.skipped) + self.quiet.skipped, *limits])
        if self.stop_requested:
            self._cut_short()
        measures.begin_if_due(self.plan)
        stop = min(limit, self._next_pause(is_followed), *(one.next_pause() for one in observers))
        _tell_of_packets(observers, self.traffic.feed(stop))
        # A look at the routes changes nothing, and so needs no whole pause.
        while (look_at := measures.next_look(self.next_activity)) < stop:
            await calendar.run_until(look_at)
            measures.look()
        await calendar.run_until(stop)
        measures.look(is_last=stop == self.plan.scenario.duration)
        await self._pause(observers)
        if stop == self.quiet.next_pause:
            await self._skip_if_quiet(observers)
        if self.monitor.reordering.remembers_much:
            self.monitor.reordering.forget_all_but(self._network.packets())

    async def _skip_if_quiet(self, observers: tuple[Observer, ...]) -> None:
        await self.monitor.catch_up()
        # The last moment is played, so that a viewer can still make the run longer.
        until = min(self._agenda.next_at, self.plan.scenario.duration - MS)
        if skip := await self.quiet.look(until, self._agenda.next_change == until):
            self.measures.recovery.check()
            self.measures.look()
            for observer in observers:
                observer.on_skip(skip)
            await self._pause(observers)

    async def _start_routers(self) -> None:
        if self.real_routers:
            self.settling_time = await self.real_routers.start(lambda: self.stop_requested)
            self.measures.leave_out_control()
            return
        if not self.plan.scenario.cold_start:
            self.settling_time = await settle(
                self._network, lambda: self.stop_requested, self.measures.meter.begin_control_rates
            )
            if self._calendar.now == 0:
                self.measures.leave_out_control()
                return
            # Stopped while settling. The record must be of a scenario that can be run again.
            self.plan, self.settling_time = with_cold_start(self.plan), 0
        self._network.boot(0)

    async def _finish(self, observers: tuple[Observer, ...]) -> None:
        self.measures.finish(self.plan, self.monitor.latest_incident)
        found = {ROUGH_LOSS: self._network.has_rough_losses(), HIDDEN_FLAPS: self.quiet.hides_flaps}
        notes = Notes([*self.plan.notes, *(caveat for caveat, holds in found.items() if holds)])
        self.plan = replace(self.plan, notes=tuple(notes))
        self._motion.stop()
        await run_out(self._network, self.plan, self.traffic, self.monitor)
        if self.monitor.has_records:
            self._notify(observers, changed=False)
        await close_accounts(self.traffic, self.monitor)

    def _next_pause(self, is_followed: bool) -> int:
        # With nobody following, a regular pause only gives the event loop a turn.
        shortest = 0 if is_followed else SECOND // len(self._network.nodes)
        regular = self._calendar.now + max(self.plan.scenario.duration // _LEAST_PAUSES, shortest)
        return min(
            self._agenda.next_at,
            self.quiet.next_pause,
            self.traffic.slice_end,
            regular,
            self.shared_state.next_call,
            self._motion.next_look,
            self.checkpoint.at if self.checkpoint else NEVER,
        )

    async def _pause(self, observers: tuple[Observer, ...]) -> None:
        """Every node has reached the same time, so the network can be read and changed."""
        now, measures = self._calendar.now, self.measures
        if self.checkpoint and now == self.checkpoint.at:
            self.cpu_seconds += time.thread_time() - self._cpu_on_resuming
            await self.checkpoint.wait()
            self._cpu_on_resuming = time.thread_time()
        self._motion.look_if_due(self.plan.scenario.duration)
        if now in self._agenda.looks_at:
            measures.route_log.look(self.plan, self.monitor.latest_incident)
        changes, is_turning_point = self._agenda.take_changes(now), self._agenda.take_turning_point(now)
        if changes or is_turning_point:
            measures.end_stretch(self.plan)
        if changes or now in self._agenda.traffic_changes_at:
            await self.monitor.catch_up()
            reaction = max(self._network.longest_timer, round(self.plan.router.settings.reaction_ms * MS))
            self.monitor.lost_by_incident.begin_stretch(self.plan, now, changes, reaction)
            loss_to_come = self.monitor.lost_by_incident.causes.loss_to_come
            self.monitor.loss_recovery.begin_stretch(now, bool(changes), loss_to_come)
        if changed := bool(changes):
            self._apply(changes)
        self.shared_state.call_if_due(now)
        self._notify(observers, changed)
        if (is_turning_point or measures.partitions.has_news) and now >= self.plan.scenario.warmup:
            measures.partitions.note_traffic(self.plan.demands, self.traffic.factor, now)
        if changed or is_turning_point:
            if changed or now in self._agenda.own_turning_points:
                self.traffic.by_rate.follow_change(changed)
            was_signalled = self._faults.signalled_at == now or not changed
            self.quiet.note_change(self.plan, changed or now == 0, was_signalled)

    def _notify(self, observers: tuple[Observer, ...], changed: bool) -> None:
        ended = self.monitor.take_records()
        for observer in observers:
            observer.on_pause(ended, changed)

    def _apply(self, due: list[tuple[int, Change]]) -> None:
        self.measures.recovery.before_change()
        for incident, changes in groupby(due, itemgetter(0)):
            self.monitor.latest_incident = incident
            for _, change in changes:
                if isinstance(change, TrafficScaling):
                    self.traffic.scale(change.factor)
                else:
                    self._faults.apply(change, incident)
            self.measures.partitions.note(incident)
        self._motion.retime_all()
        self._faults.finish_instant()
        self.measures.partitions.finish_instant()
        incidents = {incident for incident, _ in due}
        self.measures.recovery.changed(incidents)
        self.monitor.loss_recovery.note_changes(incidents, self._faults.state.faults)

    def _cut_short(self) -> None:
        """End as a scenario this long would have, so that the record can be run again."""
        end = max(self._calendar.now + 1, US)
        if end < self.plan.scenario.duration:
            self.replan(with_duration(self.plan, end))
            self.was_cut_short = True


def _tell_of_packets(observers: tuple[Observer, ...], packets: list[Packet]) -> None:
    for observer in observers:
        observer.on_offered(packets)
