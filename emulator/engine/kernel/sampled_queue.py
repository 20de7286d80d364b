"""The queue of a link or a node, for packet objects that each stand for many real packets. Times are in ns.

Objects bunch far more than the packets that they stand for, so a token bucket comes before the queue: only
work beyond the bucket waits, and only that fills the buffer. What the bucket hides of the real packets' own
queueing comes from formulas instead. Packets that come in bursts, as TCP's do, also queue for the capacity
that the others leave.
"""

from collections.abc import Callable
from math import inf, sqrt
from typing import Final, NamedTuple

from emulator.network.packet import IN_BURSTS, RANDOM, HiddenWait, Packet
from emulator.network.units import LONG_AGO, MS, NEVER
from emulator.planning.queueing import (
    ONE_SIZE,
    TELLING_LOSS,
    Feed,
    bunching_of,
    has_trains,
    is_exact,
    queueing,
    size_mix,
)
from emulator.planning.sharing import Offer

BUCKET_OBJECTS: Final = 20
# An object that lasts longer than this does not suit the link, and must not make its bucket that much deeper.
_LONGEST_GRAIN: Final = 2.0 * MS
# Over this much work past a full buffer, objects lose a growing part of their packets. So all lose alike.
_SPILL_OBJECTS: Final = 8
# As a share of that work. A longer memory would make the queue swing.
_ROOM_MEMORY: Final = 0.5
_FIRST_LOOK, _OBJECTS_A_LOOK, _OBJECTS_A_NOTE = 32, 128, 7
_OBJECTS_BY_CHANCE, _OBJECTS_TO_TRUST = 6, 500
_LOOKS_TO_SETTLE, _LOOKS_A_SUM = 16, 4
_MEMORY: Final = 63 / 64
# An estimate for trains may be too low as well as too high, so even a small one is in doubt.
_TELLING_LOSS_OF_TRAINS = 1e-6


class Outflow(NamedTuple):
    """Of a link: the most bit/s that can leave it for long, and the most bunching so far, in ns.

    Each object carries it to the next queue. That cannot ask the link, whose node may be ahead or behind.
    """

    peak: float = inf
    bunching: float = 0.0
    bandwidth: float = inf


_UNBOUNDED = Outflow()


class _Arrivals:
    """What was offered during `span`. `chance` is the variance of the work, from packets that come singly."""

    def __init__(self) -> None:
        self.span = self.work = self.burst_work = self.chance = 0.0
        # Of the objects that were noted. Packets are by size, and random bytes by the way that they came.
        self.bytes = 0.0
        self.packets: dict[int, float] = {}
        self.random_bytes: dict[int, float] = {}
        self.ways_in: dict[int, Outflow] = {}

    def add_faded(self, earlier: "_Arrivals") -> None:
        self.span += _MEMORY * earlier.span
        self.work += _MEMORY * earlier.work
        self.burst_work += _MEMORY * earlier.burst_work
        self.chance += _MEMORY * earlier.chance
        self.bytes += _MEMORY * earlier.bytes
        self.ways_in = earlier.ways_in | self.ways_in
        for own, old in ((self.packets, earlier.packets), (self.random_bytes, earlier.random_bytes)):
            for key, amount in old.items():
                own[key] = own.get(key, 0.0) + _MEMORY * amount


class SampledQueue:
    """A `wait` is the work that is held beyond the bucket, so it is `-slack` when there is none at all.

    `admit` leaves its verdict in `refused`, `delay` and `hidden_wait`. One that `is_of_class` shares its
    link, so it leaves the formulas to that, which reads its `offer`.
    """

    def __init__(
        self,
        places: float,
        most_bytes: float,
        draw: Callable[[], float],
    ) -> None:
        self.refused = self.delay = 0
        self.hidden_wait: HiddenWait | None = None
        # While there is no slack nothing is sampled here, and the queue is left to take packets one by one.
        self.slack = self.longest_wait = 0
        self.object_time = 0.0
        # Whether it has lost much to chance, and whether it has by a formula that is only rough.
        self.has_lost_much = self.is_rough = self.is_of_class = False
        self._places, self._most_bytes = places, most_bytes
        self._draw = draw
        self._byte_time = self._packet_time = self._least_spread = self._size = 0.0
        self._spill = self._recent_object = self._mean_room = 0.0
        self._room_at = LONG_AGO
        self._burst_backlog, self._burst_at, self._owed = 0.0, LONG_AGO, 0.0
        self._forget_load()

    def set_speed(self, byte_time: float, packet_time: float, least_spread: float, wait: int) -> int:
        """Waits that vary by less than `least_spread` are taken as their mean. Returns the new wait."""
        self._least_spread = least_spread
        if (byte_time, packet_time) == (self._byte_time, self._packet_time):
            return wait
        slowdown = byte_time / self._byte_time if self._byte_time else 0.0
        self._byte_time, self._packet_time = byte_time, packet_time
        self._burst_backlog *= slowdown
        self._forget_load()
        # The bucket stays as full as it was.
        room = min(-wait, self.slack) / (self.slack or 1)
        self._fit(self.object_time * slowdown, 0)
        return -round(room * self.slack) if room > 0 else wait

    def empty(self) -> None:
        self._burst_backlog = self._owed = 0.0
        self._forget_load()

    def skip(self, length: int) -> None:
        self._burst_at += length
        self._room_at += length
        if self._looked_at != LONG_AGO:
            self._looked_at += length
            self._stale_at += length

    def usual_delay(self, wait: int) -> int:
        return min(max(wait, 0) + self._usual_wait, self.longest_wait)

    def make_room(self, work: float, size: int, wait: int) -> int:
        """In the bucket, for objects this long. Returns the wait that the same work then means."""
        if work > self._recent_object:
            self._recent_object = work
            if work > self.object_time:
                self._size = self._size or size
                wait = self._fit(work, wait)
        return wait

    def offer_at(self, now: int) -> Offer | None:
        """None if its traffic has stopped."""
        return self.offer if now < self._stale_at else None

    def lose_by_chance(self, loss: float) -> bool:
        """Returns whether that is enough for the error of a formula to matter."""
        self._loss = loss
        return loss > TELLING_LOSS and self._remembered.span > _OBJECTS_TO_TRUST * self.object_time

    def admit(self, packet: Packet, wait: int, now: int) -> int:
        """Returns the wait that it leaves behind."""
        each = packet.size * self._byte_time + self._packet_time
        weight = packet.weight
        work = each * weight
        if weight > 1:
            wait = self.make_room(work, packet.size, wait)
        if wait < -self.slack:
            wait = -self.slack
        self._until_note -= 1
        if not self._until_note or now >= self._stale_at:
            wait = self._note(packet, wait, now)
        delay = wait if wait > 0 else 0
        if weight > 1 and not self._burst_backlog:
            self._latest.work += work
        else:
            burst_wait = self._behind_bursts(packet, work, now)
            if burst_wait < 0:
                self.refused = weight
                return wait
            delay = max(delay, burst_wait)

        kept, room = weight, self.longest_wait + self._spill - wait
        if room < 2 * self._spill or room < work:
            kept = self._fitting(weight, each, room, now)
        if self._owed and weight > 1:
            paid = min(int(self._owed / each), kept)
            kept, self._owed = kept - paid, self._owed - paid * each
        wait += round(kept * each)
        if self._loss:
            kept -= int(kept * self._loss + self._draw())
        if kept and packet.arrivals == IN_BURSTS:
            self._burst_backlog += work
        self.refused = weight - kept
        self.hidden_wait = None if delay else self._spread
        delay += self._usual_wait
        self.delay = delay if delay < self.longest_wait else self.longest_wait
        return wait

    def _fitting(self, weight: int, each: float, room: float, now: int) -> int:
        """By the recent mean of the room. Evenly spaced objects always come just when there is the most."""
        since, self._room_at = now - self._room_at, now
        if since > 2 * self._spill:
            self._mean_room = room
        else:
            fading = since / (_ROOM_MEMORY * self._spill + since / 2)
            self._mean_room += (room - since / 2 - self._mean_room) * min(fading, 1.0)
        # One large object must not shut out the small ones that follow it.
        if (room := room + min(self.object_time, self._spill)) <= 0:
            return 0
        share = max(self._mean_room, 0.0) / self._spill
        return min(weight if share >= 1 else int(weight * share + self._draw()), 1 + int(room / each))

    def _behind_bursts(self, packet: Packet, work: float, now: int) -> int:
        """The wait, or -1 if the packet finds no room."""
        latest = self._latest
        if packet.arrivals == IN_BURSTS:
            latest.burst_work += work
        else:
            latest.work += work
            if packet.weight == 1 and packet.arrivals == RANDOM:
                latest.chance += work * work
        if packet.arrivals != IN_BURSTS:
            backlog = max(self._burst_backlog - self._spare * (now - self._burst_at), 0.0)
            self._burst_backlog *= bool(backlog)
            return -1 if packet.weight == 1 and backlog > self.longest_wait else round(backlog)
        since, self._burst_at = now - self._burst_at, now
        self._burst_backlog = max(self._burst_backlog - self._spare * since, 0.0)
        if self._burst_backlog <= self.longest_wait:
            return round(self._burst_backlog)
        # What was sampled loses its share too: that which came since the burst's last packet.
        beside = min((1 - self._spare) * since, self._burst_backlog)
        self._burst_backlog, self._owed = self._burst_backlog - beside, self._owed + beside
        return -1

    def _fit(self, object_time: float, wait: int) -> int:
        """Sizes the bucket for objects this long. Returns the wait that the same work then means."""
        each = self._size * self._byte_time + self._packet_time
        buffer = min(self._places * each, self._most_bytes * self._byte_time or inf, NEVER) if each else NEVER
        grain = min(object_time, max(_LONGEST_GRAIN, each))
        # A buffer absorbs bunching too, and the sooner it is reached, the sooner an overload shows.
        slack = round(max(BUCKET_OBJECTS * grain - buffer, BUCKET_OBJECTS * grain / 2, 2 * object_time))
        wait = max(wait, -self.slack) + self.slack - slack
        self.slack, self.longest_wait, self.object_time = slack, round(buffer), object_time
        self._spill = max(min(_SPILL_OBJECTS * grain, _LONGEST_GRAIN), each, 1.0)
        return wait

    def _forget_load(self) -> None:
        self._latest, self._remembered = _Arrivals(), _Arrivals()
        self._looked_at, self._stale_at = LONG_AGO, NEVER
        self._until_note, self._until_look, self._steady_looks = 1, _FIRST_LOOK, 0
        self._loss, self._spare, self._usual_wait = 0.0, 1.0, 0
        # Its peak is that of its feeds together.
        self.outflow = Outflow()
        self.offer: Offer | None = None
        self._spread: HiddenWait | None = None

    def _note(self, packet: Packet, wait: int, now: int) -> int:
        latest, size = self._latest, float(packet.size * packet.weight)
        if self._looked_at == LONG_AGO:
            self._looked_at = now
        if packet.arrivals != IN_BURSTS:
            latest.packets[packet.size] = latest.packets.get(packet.size, 0.0) + packet.weight
            latest.bytes += size
        latest.ways_in[packet.last_channel] = packet.outflow or _UNBOUNDED
        if packet.arrivals == RANDOM:
            latest.random_bytes[packet.last_channel] = (
                latest.random_bytes.get(packet.last_channel, 0.0) + size
            )
        self._until_note = _OBJECTS_A_NOTE
        self._until_look -= _OBJECTS_A_NOTE
        is_due = self._until_look <= 0 or now >= self._stale_at
        return self._look(wait, now) if is_due and now > self._looked_at else wait

    def _look(self, wait: int, now: int) -> int:
        seen, before = self._latest, self._remembered
        span = now - self._looked_at
        seen.span = float(span)
        noise = BUCKET_OBJECTS / 2 * self.object_time + 4 * sqrt(seen.chance)
        if before.span and abs(seen.work - before.work * span / before.span) <= noise:
            seen.add_faded(before)
            self._steady_looks += 1
        else:
            self._steady_looks = 0
        self._latest, self._remembered = _Arrivals(), seen
        self._looked_at, self._stale_at, self._until_look = now, now + 3 * span, _OBJECTS_A_LOOK
        if seen.packets:
            self._size = seen.bytes / sum(seen.packets.values())
        # A smaller bucket has to wait until what it holds would fit.
        is_low = wait + self.slack <= 2 * self._recent_object
        wait = self._fit(self._recent_object if is_low else self.object_time, wait)
        self._recent_object = 0.0
        if not (self.slack and seen.bytes):
            self._forget_load()
        # The longer a load has held, the less one more look adds, and the formulas are slow.
        elif self._steady_looks < _LOOKS_TO_SETTLE or not self._steady_looks % _LOOKS_A_SUM:
            self._work_out_queueing(seen)
        return wait

    def _work_out_queueing(self, seen: _Arrivals) -> None:
        each = self._size * self._byte_time + self._packet_time
        self._spare = 1 - seen.work / max(seen.work + seen.burst_work, seen.span)
        ways, mix = seen.ways_in, size_mix(seen.packets)
        sizes = mix if self._byte_time else ONE_SIZE
        bunching = max([bunching_of(sizes) * each] + [way.bunching for way in ways.values()])
        self.outflow = Outflow(sum([way.peak for way in ways.values()]), bunching)
        # Loss grows so steeply with the load that a short measurement's error would only ever add to it.
        doubt = (
            _OBJECTS_BY_CHANCE * self.object_time * min(_OBJECTS_TO_TRUST * self.object_time / seen.span, 1)
        )
        load = max(seen.work - doubt - 2 * sqrt(seen.chance), 0.0) / seen.span
        # A node is busiest when the smallest packets come.
        load_a_bit = each / self._size / 8e9 / (1 if self._byte_time else mix[0][0])
        by_way = {
            by: Feed(load * size / seen.bytes, ways[by].peak * load_a_bit, ways[by].bunching / each)
            for by, size in seen.random_bytes.items()
        }
        places, in_bucket = self.longest_wait / each, self.slack / each
        feeds, counts_packets = list(by_way.values()), self._places < inf
        if self.is_of_class:
            self.offer = Offer(load, each, places, by_way, sizes, counts_packets)
            return
        found = queueing(load, places, feeds, sizes, counts_packets)
        self._loss = found.loss
        telling = _TELLING_LOSS_OF_TRAINS if has_trains(feeds) else TELLING_LOSS
        if found.loss > telling and seen.span > _OBJECTS_TO_TRUST * self.object_time:
            self.has_lost_much, self.is_rough = True, self.is_rough or not is_exact(load, feeds)
        if found.mean > in_bucket / 4 and in_bucket < places:
            # A wait that is longer than the bucket hides shows by itself.
            places = in_bucket
            found = queueing(load, places, feeds, sizes, counts_packets)
        self._usual_wait, variance = round(found.mean * each), found.variance * each**2
        most = places * each * (sizes[-1][0] if counts_packets else 1)
        is_spread = variance > self._least_spread**2
        self._spread = HiddenWait(found.mean * each, variance, most) if is_spread else None
