"""Skips the time between changes in which nothing new happens.

After each change the run plays on until the network has settled. It then plays one window, and lets that
stand for all the time up to the next change. Routers' clocks stand still meanwhile, so none of their timers
is missed.
"""

import math
from typing import NamedTuple

import numpy as np

from emulator.engine.kernel.sampled_channel import BUCKET_OBJECTS
from emulator.engine.link_meter import Floats, LinkMeter, Readings
from emulator.engine.monitor import Monitor, PacketRecord
from emulator.engine.network import Network
from emulator.engine.routes import broken_pair, share_optimal
from emulator.engine.seams import Skip
from emulator.engine.settling import LONGEST_TIMER, SHORTEST_LEAD, spreading_time
from emulator.engine.traffic import TrafficGenerator
from emulator.network.packet import QUEUE_FULL
from emulator.network.units import MS, NEVER, SECOND
from emulator.routers.interface import Router
from emulator.scenario.plan import Plan

_OBJECTS_A_WINDOW = 16_000
_SHORTEST_WINDOW, _LONGEST_WINDOW = 50 * MS, 2 * SECOND
# Routes that a learner keeps changing, and queues that keep growing, are waited for only this long.
_PATIENCE = 3 * SECOND
# A router that adapts to load is taken to have done all it can if the drops have not fallen for this long.
_TIME_TO_ADAPT, _FALLING = 600 * MS, 0.8
# BFD greets a silent neighbour only once a second.
_LEAST_QUIET = 1_200 * MS
# A queue is filling or draining if its work moves by this share of a window, beyond a few objects' worth.
_FILLING, _DRAINING, _FEW_OBJECTS = 0.002, 0.05, 2


class _Window(NamedTuple):
    """As of its start."""

    start: int
    readings: Readings
    work: Floats
    reordered: int
    revisions: list[tuple[int, ...] | None]
    ended: list[PacketRecord]


class QuietTime:
    def __init__(
        self, plan: Plan, network: Network, monitor: Monitor, traffic: TrafficGenerator, meter: LinkMeter
    ) -> None:
        self.skipped = 0
        self.next_pause = NEVER
        self._is_wanted = plan.skips_quiet
        self._network, self._monitor, self._traffic, self._meter = network, monitor, traffic, meter
        self._detect_after = plan.scenario.detect_after
        self._learns_from_packets = plan.router.kind.on_packet is not Router.on_packet
        self._window: _Window | None = None
        self._longest_delay = 0
        self._disturbed_at = self._drops_fell_at = 0
        self._fewest_drops = math.inf
        # The routes, while they may yet be following a change to the network.
        self._routes: object = None
        self._network_changed_at = self._routes_changed_at = 0
        self._was_signalled = True

    def note_change(self, to_network: bool, was_signalled: bool) -> None:
        if not self._is_wanted:
            return
        now = self._disturbed_at = self._network.now
        self._fewest_drops = math.inf
        if to_network:
            self._was_signalled = was_signalled and (self._routes is None or self._was_signalled)
            self._routes, self._network_changed_at, self._routes_changed_at = self._all_routes(), now, now
        self._wait_for_window()

    def note_ended(self, records: list[PacketRecord]) -> None:
        if self._window:
            self._window.ended.extend(records)

    def look(self, next_change: int) -> Skip | None:
        """Call at `next_pause`, once the monitor has caught up. If the time is quiet, it is skipped."""
        window, now = self._window, self._network.now
        if window and next_change > now and self._has_settled(window):
            return self._skip(window, next_change - now)
        if window and self._disturbed_at == now:
            self._wait_for_window()
        else:
            revisions = [node.revision for node in self._network.nodes]
            self._window = _Window(
                now, self._meter.read(), self._work(), self._monitor.reordered, revisions, []
            )
            length = round(_OBJECTS_A_WINDOW * SECOND / max(self._traffic.rate_now, 1))
            self.next_pause = now + min(max(length, _SHORTEST_WINDOW), _LONGEST_WINDOW)
        return None

    def _wait_for_window(self) -> None:
        """Packets from before a disturbance must be gone, and the longest route full again."""
        self._window = None
        self.next_pause = self._network.now + self._longest_delay * 5 // 4 + MS

    def _has_settled(self, window: _Window) -> bool:
        now = self._network.now
        self._longest_delay = max((record.at - record.packet.sent_at for record in window.ended), default=0)
        if self._routes is not None and not self._have_routes_settled():
            return False
        oldest = now - min((packet.sent_at for packet in self._network.packets()), default=now)
        is_full = window.start - self._disturbed_at >= max(self._longest_delay, oldest)
        patience = _PATIENCE + 2 * self._longest_delay
        is_steady = is_full and self._are_queues_steady(window) and not self._is_adapting(window)
        return is_steady or window.start - self._disturbed_at > patience

    def _is_adapting(self, window: _Window) -> bool:
        """Full queues are steady too, but a router that follows load may yet relieve them."""
        now, drops = self._network.now, sum(record.fate == QUEUE_FULL for record in window.ended)
        if drops < _FALLING * self._fewest_drops:
            self._fewest_drops, self._drops_fell_at = drops, now
        revisions = [node.revision for node in self._network.nodes]
        may_adapt = None in revisions or revisions != window.revisions
        return drops > 0 and may_adapt and now - self._drops_fell_at < _TIME_TO_ADAPT

    def _have_routes_settled(self) -> bool:
        network, now = self._network, self._network.now
        routes, quiet_for = self._all_routes(), self._quiet_needed()
        if now - self._network_changed_at < quiet_for + _PATIENCE + self._detect_after:
            if routes != self._routes:
                self._routes, self._routes_changed_at, self._disturbed_at = routes, now, now
                return False
            if now - self._routes_changed_at < quiet_for:
                return False
        if now - self._network_changed_at < self._detect_after + spreading_time(network):
            return False
        self._routes = None
        return True

    def _quiet_needed(self) -> int:
        """Routes that could be better may be waiting for a timer, and broken ones for a time-out."""
        network = self._network
        longest_timer = max(node.longest_timer for node in network.nodes)
        if not (longest_timer or self._learns_from_packets):
            return 0
        if broken_pair(network, 0):
            return self._detect_after + max(SHORTEST_LEAD, 2 * longest_timer)
        if self._was_signalled and share_optimal(network) in (1, None):
            return 0
        return self._detect_after + max(_LEAST_QUIET, min(longest_timer, LONGEST_TIMER))

    def _all_routes(self) -> object:
        now, nodes = self._network.now, self._network.nodes
        everywhere = range(self._network.endpoint_count)
        return [(node.next_channels(everywhere, now), node.other_channels(everywhere, now)) for node in nodes]

    def _work(self) -> Floats:
        return np.array(
            [channel.work(self._network.now) for channel in self._network.channel_list], np.float64
        )

    def _are_queues_steady(self, window: _Window) -> bool:
        """A link drops nothing until its queue is full, and delays packets until that has drained."""
        network, length = self._network, self._network.now - window.start
        object_times = np.array([channel.object_time for channel in network.channel_list])
        growth = self._work() - window.work
        is_overloaded = self._meter.read().since(window.readings).busy_time > length
        is_filling = is_overloaded & (growth > _FILLING * length + _FEW_OBJECTS * object_times)
        is_draining = -growth > _DRAINING * length + BUCKET_OBJECTS * object_times
        return not (is_filling | is_draining).any()

    def _skip(self, window: _Window, length: int) -> Skip:
        played = self._network.now - window.start
        times, rest = divmod(length, played)
        earliest = [record for record in window.ended if record.at < window.start + rest]
        skip = Skip(length, [(window.ended, times), (earliest, 1)] if times else [(earliest, 1)])
        for records, repeats in skip.stand_ins:
            self._monitor.repeat(records, repeats)
        self._monitor.reordered += (self._monitor.reordered - window.reordered) * length // played
        self._meter.add_skipped(self._meter.read().since(window.readings), length / played)
        self._traffic.skip(skip)
        self._network.skip(length)
        self.skipped += length
        self._window, self.next_pause = None, NEVER
        return skip
