"""A link's discipline, for packet objects that each stand for many real packets. Times are in ns.

Each class's work is a fluid, which drains by the discipline's rule, and a `SampledQueue` admits to it.
Objects are far lumpier than packets, so what is in a class's buffer leaves at its recent share of the link.
"""

from collections import deque
from collections.abc import Callable
from math import expm1, inf
from typing import Any, Final

from emulator.engine.kernel.calendar import DEPARTURES, Inbox, InboxEntry, first_order
from emulator.engine.kernel.channel import Channel
from emulator.engine.kernel.departures import Departures
from emulator.engine.kernel.heap import Heap
from emulator.engine.kernel.queues import LinkQueue
from emulator.engine.kernel.sampled_queue import Outflow, SampledQueue
from emulator.engine.kernel.scheduler import Scheduler
from emulator.engine.measures.monitor import Monitor
from emulator.errors import InputError
from emulator.network.packet import IN_BURSTS, QUEUE_FULL, REFERENCE_SIZE, HiddenWait, Packet
from emulator.network.units import LONG_AGO, MS, NEVER, SECOND
from emulator.planning.sharing import STARVED, class_queues, divided, if_greedy

# A share is the mean over the time of so many objects, and is looked at this often in that time.
_OBJECTS_A_SHARE: Final = 50
_LOOKS_A_SHARE: Final = 4
_OBJECTS_A_SUM: Final = 256
# A class whose bucket is this full keeps the link busy.
_BACKLOGGED: Final = 0.75
# One whose recent load is this far below what the formulas were given has stopped, or has moved away.
_FALL: Final = 0.25


class _ClassLane:
    """One class. `served` is the work that its share has allowed so far.

    Each object that is `waiting` has the `served` at which it leaves, and the wait that then remains.
    """

    def __init__(self, queue: SampledQueue) -> None:
        self.queue, self.departures = queue, Departures(LONG_AGO)
        self.work = self.recent_load = self.served = self.waiting_work = 0.0
        self.waiting: deque[tuple[float, int, Packet]] = deque()
        self.is_starved = False
        # What the bucket hides, and the load for which that was worked out.
        self.usual_wait = self.assumed_load = 0.0
        self.spread: HiddenWait | None = None

    def has_fallen_from(self, load: float) -> bool:
        return load - self.recent_load > _FALL and self.work < _FALL * self.queue.slack


class _Release(InboxEntry):
    """In the sending node's inbox for as long as any object waits."""

    def __init__(self, link: "SampledClasses") -> None:
        self._link = link

    def happen(self, heap: Heap) -> None:
        self._link.release(heap)

    def items(self) -> list[Any]:
        return self._link.waiting_objects()


class SampledClasses(LinkQueue):
    """The real discipline serves it, as `exact`, until an object of several packets comes.

    Without `quanta` it is an AQM that the run's traffic cannot make act, and so is one plain queue.
    """

    def __init__(
        self, channel: Channel, monitor: Monitor, inbox: Inbox, exact: Scheduler, quanta: tuple[float, ...]
    ) -> None:
        LinkQueue.__init__(self, channel.way, channel.port, channel.transmitter, monitor)
        self._channel, self._inbox, self._exact, self._quanta = channel, inbox, exact, quanta or (inf,)
        self._release, self._order = _Release(self), first_order(DEPARTURES) + channel.index
        self._lanes: list[_ClassLane] = []
        self._is_booked = self._is_rough = False
        self._drained_at = self._control_bytes = self._until_sum = self._congested_past = 0
        self._object_time = self._least_spread = 0.0

    def expect_samples(self, noticeable_spread: float, draw: Callable[[], float]) -> None:
        self._noticeable_spread, self._draw = noticeable_spread, draw
        self._follow_outflow()

    def follow_speed(self, latency: int, now: int) -> None:
        self._exact.follow_speed(latency, now)
        self._congested_past = self._port.congested_past_ns
        self._least_spread = self._noticeable_spread * (latency + self._transmitter.time_for(REFERENCE_SIZE))
        for lane in self._lanes:
            wait = lane.queue.set_speed(
                self._transmitter.byte_time, 0.0, 0.0, round(lane.work) - lane.queue.slack
            )
            lane.work = max(wait + lane.queue.slack, 0)
        self._follow_outflow()
        if self._lanes:
            self._work_out_queueing(now)
            self._tell_port(now)

    def admit(self, packet: Packet, now: int) -> int:
        if not self._lanes:
            if packet.weight == 1:
                packet.last_channel, packet.outflow = self._port.arc, self._outflow
                return self._exact.admit(packet, now)
            self._take_over(now)
        self._port.offered += packet.size * packet.weight
        self._drain(now)
        self._take(packet, now)
        self._until_sum -= 1
        if self._until_sum <= 0:
            self._work_out_queueing(now)
        self._tell_port(now)
        return NEVER

    def release(self, heap: Heap) -> None:
        now = heap.first_time
        self._drain(now)
        for lane in self._lanes:
            while lane.waiting and lane.waiting[0][0] <= lane.served + 1 and not lane.is_starved:
                _, hidden, packet = lane.waiting.popleft()
                lane.waiting_work -= packet.size * packet.weight * self._transmitter.byte_time
                self._send(lane, packet, now, hidden)
        if (due := self._next_release(now)) < NEVER:
            heap.change(self._release.number, due, self._order)
        else:
            self._is_booked = False
            heap.remove(self._release.number)

    def waiting_objects(self) -> list[Packet]:
        return [packet for lane in self._lanes for _, _, packet in lane.waiting]

    def held(self) -> list[Packet]:
        return [*self._exact.held(), *self.waiting_objects()]

    @property
    def object_time(self) -> float:
        return max(REFERENCE_SIZE * self._transmitter.byte_time, self._object_time)

    def _follow_outflow(self) -> None:
        flows = [lane.queue.outflow for lane in self._lanes if lane.queue.offer is not None] or [Outflow()]
        peak = min(self._transmitter.bandwidth, sum([one.peak for one in flows]))
        self._outflow = Outflow(peak, max([one.bunching for one in flows]), self._transmitter.bandwidth)

    def has_rough_loss(self, is_dealt: bool) -> bool:
        return self._is_rough

    def waiting(self, now: int) -> int:
        if not self._lanes:
            return self._exact.waiting(now)
        packet_time = self._transmitter.size * self._transmitter.byte_time
        buffers = sum([lane.queue.longest_wait for lane in self._lanes if lane.work > lane.queue.slack])
        held = sum([min(lane.waiting_work, lane.queue.longest_wait) for lane in self._lanes])
        return round(max(min(self.wait(now), buffers), held) / packet_time) if packet_time else 0

    def backlog(self, at: int) -> int:
        return self._exact.backlog(at) + sum([lane.departures.count_after(at) for lane in self._lanes])

    def half_empty_at(self, now: int) -> int:
        if not self._lanes:
            return self._exact.half_empty_at(now)
        return now + min(max(self._port.busy_until_ns - now - self._port.congested_past_ns, 0), SECOND)

    def retime(self, now: int, slowdown: float) -> None:
        if not self._lanes:
            self._exact.retime(now, slowdown)
            return
        self._drain(now)
        self._object_time *= slowdown
        for lane in self._lanes:
            lane.departures.retime(now, slowdown)
            lane.work += max(lane.work - lane.queue.slack, 0) * (slowdown - 1)
            lane.served, lane.waiting_work = lane.served * slowdown, lane.waiting_work * slowdown
            lane.waiting = deque([(mark * slowdown, hidden, one) for mark, hidden, one in lane.waiting])

    def empty(self) -> list[Packet]:
        if self._is_booked:
            self._inbox.take_out(self._release)
        packets = self._exact.empty() + self.waiting_objects()
        self._lanes, self._is_booked, self._object_time, self.slack = [], False, 0.0, 0
        self._port.is_sampled, self._port.congested_past_ns = False, self._congested_past
        self._follow_outflow()
        return packets

    def skip(self, length: int) -> None:
        self._exact.skip(length)
        self._drained_at += length
        for lane in self._lanes:
            lane.queue.skip(length)
            lane.departures.delay_all(length)
        for packet in self.waiting_objects():
            packet.due += length

    def _take_over(self, now: int) -> None:
        transmitter = self._transmitter
        for _ in self._quanta:
            queue = SampledQueue(self._most_packets, self._most_bytes, self._draw)
            queue.is_of_class = True
            queue.set_speed(transmitter.byte_time, 0.0, 0.0, 0)
            self._lanes.append(_ClassLane(queue))
        self._drained_at, self._control_bytes = now, transmitter.message_bytes - transmitter.unsent_bytes
        self._port.is_sampled = True
        for packet in self._exact.empty():
            self._take(packet, now)

    def _drain(self, now: int) -> None:
        """Control messages go ahead of every class."""
        transmitter, since = self._transmitter, now - self._drained_at
        if since <= 0:
            return
        unsent = transmitter.message_bytes - transmitter.unsent_bytes - self._control_bytes
        control = min(unsent, int(since / transmitter.byte_time)) if transmitter.byte_time else unsent
        self._drained_at, self._control_bytes = now, self._control_bytes + control
        for place, lane in enumerate(self._lanes):
            if lane.waiting:
                lane.served += since * self._share(place)
        free = max(since - control * transmitter.byte_time, 0.0)
        drained = divided(free, [lane.work for lane in self._lanes], self._quanta)
        fading, is_shut_out = -expm1(-since / self._share_time()), False
        for place, lane in enumerate(self._lanes):
            work = drained[place]
            lane.work -= work
            lane.recent_load += (work / since - lane.recent_load) * fading
            lane.is_starved = is_shut_out
            if lane.has_fallen_from(lane.assumed_load):
                self._until_sum = 0
            is_shut_out |= self._quanta[place] == inf and lane.work > _BACKLOGGED * lane.queue.slack

    def _share_time(self) -> float:
        return _OBJECTS_A_SHARE * self._object_time + 1

    def _share(self, place: int) -> float:
        if self._lanes[place].is_starved:
            return STARVED
        loads = [lane.recent_load for lane in self._lanes]
        return max(if_greedy(1.0, loads, self._quanta, place)[place], STARVED)

    def _take(self, packet: Packet, now: int) -> None:
        each = packet.size * self._transmitter.byte_time
        if packet.arrivals == IN_BURSTS and each:
            link = self._channel.link
            raise InputError(
                f"{link.discipline.name} on {link.id} cannot queue TCP or bursts beside sampled traffic; "
                "set it to 1",
                "sampling",
            )
        place = packet.traffic_class if len(self._lanes) > 1 else 0
        lane, work = self._lanes[place], each * packet.weight
        queue, self._object_time = lane.queue, max(self._object_time, work)
        # The bucket must also take what comes while other classes' objects bunch.
        wait = round(lane.work) - queue.slack
        wait = queue.make_room(max(work, lane.recent_load * self._object_time), packet.size, wait)
        outflow = queue.outflow
        wait, ahead, refused = queue.admit(packet, wait, now), float(queue.delay), queue.refused
        if queue.outflow is not outflow:
            self._follow_outflow()
        if lane.is_starved and each:
            # Nothing leaves, so no object may pass by the bucket.
            ahead, room = lane.waiting_work, (queue.longest_wait - lane.waiting_work) / each
            refused = packet.weight - int(min(max(room + 0.5, 0), packet.weight))
            lane.work += (packet.weight - refused) * each
        else:
            lane.work = wait + queue.slack
        packet.last_channel, packet.outflow, packet.due = self._port.arc, self._outflow, now
        self._port.refused += packet.size * refused
        if refused and not self._monitor.thin(packet, refused, QUEUE_FULL, now, ~self._port.arc):
            return
        if ahead or lane.waiting or lane.is_starved:
            self._hold(place, packet, ahead, now)
            return
        if lane.spread is not None:
            packet.hide_wait(lane.spread)
        self._send(lane, packet, now, round(lane.usual_wait))

    def _hold(self, place: int, packet: Packet, ahead: float, now: int) -> None:
        lane = self._lanes[place]
        hidden = min(lane.usual_wait, max(lane.queue.longest_wait - ahead, 0) / self._share(place))
        lane.waiting.append((lane.served + ahead, round(hidden), packet))
        lane.waiting_work += packet.size * packet.weight * self._transmitter.byte_time
        if not self._is_booked:
            self._is_booked = True
            self._inbox.enter(self._release, self._next_release(now), self._order)
        elif len(lane.waiting) == 1:
            self._inbox.heap.change(self._release.number, due := self._next_release(now), self._order)
            if due < self._inbox.due:
                self._inbox.book()

    def _next_release(self, now: int) -> int:
        """Or, as shares change, when to look again."""
        soonest = inf
        for place, lane in enumerate(self._lanes):
            if lane.waiting:
                left = (
                    inf if lane.is_starved else max(lane.waiting[0][0] - lane.served, 0) / self._share(place)
                )
                soonest = min(soonest, left, self._share_time() / _LOOKS_A_SHARE)
        return now + 1 + int(soonest) if soonest < inf else NEVER

    def _send(self, lane: _ClassLane, packet: Packet, now: int, hidden: int) -> None:
        transmitter, departures, start = self._transmitter, lane.departures, now + hidden
        if packet.size != transmitter.size:
            transmitter.expect_size(packet.size)
        if departures.latest > now:
            departures.make_way(now, inf)
            start = max(start, departures.latest - transmitter.time)
        departures.latest = start + transmitter.time
        self._port.waited += (start - packet.due) / MS
        self._channel.transmit(packet, now, start)

    def _tell_port(self, now: int) -> None:
        """Routers see the class that is furthest past its bucket, or nearest to filling it."""
        fullest = self._lanes[0]
        for lane in self._lanes:
            if lane.queue.slack and (
                not fullest.queue.slack or lane.work - lane.queue.slack > fullest.work - fullest.queue.slack
            ):
                fullest = lane
        self.slack = slack = fullest.queue.slack
        self._port.busy_until_ns = now + round(fullest.work) - slack
        self._port.congested_past_ns = min(self._congested_past, fullest.queue.longest_wait // 2) - slack // 4

    def _work_out_queueing(self, now: int) -> None:
        """What the buckets hide of the real packets' own queueing."""
        lanes, byte_time = self._lanes, self._transmitter.byte_time
        offers = []
        for lane in lanes:
            offer = lane.queue.offer_at(now)
            lane.assumed_load = offer.load if offer and not lane.has_fallen_from(offer.load) else 0.0
            offers.append(offer if lane.assumed_load else None)
        self._until_sum = _OBJECTS_A_SUM if any(offers) else _OBJECTS_A_SUM // 16
        self._object_time = max([lane.queue.object_time for lane in lanes])
        found = hidden = class_queues(offers, self._quanta, byte_time)
        # A wait that is longer than a bucket hides shows by itself.
        shorter = [
            offer and offer._replace(places=min(offer.places, lane.queue.slack / offer.time))
            if waits.mean > lane.queue.slack / 4
            else offer
            for offer, lane, waits in zip(offers, lanes, found, strict=True)
        ]
        if shorter != offers:
            hidden = class_queues(shorter, self._quanta, byte_time)
        for lane, own, (_, mean, variance, most) in zip(lanes, found, hidden, strict=True):
            self._is_rough |= lane.queue.lose_by_chance(own.loss)
            lane.usual_wait = min(mean, self._share_time())
            is_spread = variance > self._least_spread**2 and mean == lane.usual_wait
            lane.spread = HiddenWait(mean, variance, most) if is_spread else None
