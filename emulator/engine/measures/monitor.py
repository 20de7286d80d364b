"""The monitor task, which records how every packet ended."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from emulator.engine.measures.classes import ClassTally
from emulator.engine.measures.demand_losses import DemandLosses
from emulator.engine.measures.digest import Digest, hashed
from emulator.engine.measures.histogram import Histogram, exact_dot
from emulator.engine.measures.losses.loss_recovery import LossRecovery
from emulator.engine.measures.outcomes import PAIR_SHIFT, Outcomes, with_waits_spread
from emulator.engine.measures.reordering import Reordering
from emulator.engine.measures.shared_queues import SharedQueues
from emulator.engine.traffic.tcp.without_acks import WithoutAcks
from emulator.network.packet import DELIVERED, FATES, NO_ROUTE, QUEUE_FULL, HiddenWait, LostPart, Packet
from emulator.scenario.faults.state import NOBODY
from emulator.scenario.plan import Plan

if TYPE_CHECKING:
    from emulator.engine.measures.losses.incident_losses import IncidentLosses

# Not a power of two, or the columns would all compete for the same lines of the cache.
_ROWS_AT_ONCE: Final = 4_040
# The fields of `Outcomes`.
_COLUMNS: Final = 16
# Stretch is summed in whole parts, as a sum of floats would depend on the order of its terms.
_STRETCH_PARTS = 10**9


class PacketRecord:
    """How a packet ended. `blame` is the incident that caused a drop.

    `place` is a node's index, or the complement (~) of a channel's.
    """

    __slots__ = ("at", "blame", "fate", "packet", "place")

    def fill(self, packet: Packet, fate: int, at: int, blame: int, place: int) -> "PacketRecord":
        self.packet = packet
        self.fate = fate
        self.at = at
        self.blame = blame
        self.place = place
        return self


def _record(packet: Packet, fate: int, at: int, blame: int, place: int) -> PacketRecord:
    """Compiled, an `__init__` would box every number."""
    record: PacketRecord = PacketRecord.__new__(PacketRecord)
    return record.fill(packet, fate, at, blame, place)


class Monitor:
    """Figures count real packets sent after the warm-up. `hops_total` and the digests include the warm-up.

    `loss`, `stretch`, the distributions and the links' drops leave out those that ended before `judged_from`.
    """

    def __init__(self, plan: Plan) -> None:
        # Objects cost more than rows, so they are made only for an observer.
        self.keeps_records = False
        self._records: list[PacketRecord] = []
        self.on_drop: Callable[[PacketRecord], None] | None = None
        self.on_played: Callable[[Outcomes], None] | None = None
        self.latest_incident = NOBODY
        self.cause_of_no_route: Callable[[int, int], int]
        self.fates = np.zeros(len(FATES), dtype=np.int64)
        self.hops, self.cost, self.delay = Histogram(), Histogram(), Histogram()
        self.delay_by_flow, self.delay_by_pair = Histogram(), Histogram()
        names = [one.name for one in plan.classes]
        self.classes = ClassTally(names, bool(plan.slas)) if names else None
        self.without_acks = WithoutAcks(self.delay, self.classes)
        self.hops_total = 0
        self.reordered = 0
        self.reordering = Reordering()
        self.loss_recovery = LossRecovery()
        self.delivered_by_flow: Counter[int] = Counter()
        self.lost_by_incident: IncidentLosses
        self.lost_by_demand = DemandLosses(plan)
        self.shared_queues = SharedQueues(plan)
        self.dropped_by_channel: Counter[int] = Counter()
        self.refused_by_node: Counter[int] = Counter()
        # By source << PAIR_SHIFT | destination, and only if the scenario asks for them or has SLAs.
        self.sent_by_pair: Counter[int] = Counter()
        self.delivered_by_pair: Counter[int] = Counter()
        self.digest, self.offered_digest = Digest(), Digest()
        self.warmup, self._judged_from = plan.scenario.warmup, plan.judged_from
        self._follows_pairs = plan.scenario.by_pair or bool(plan.slas)
        self._judged = 0
        # Packet objects.
        self._begun = self.ended = 0
        self._start_batch()
        self._inbox: asyncio.Queue[tuple[Outcomes, dict[int, HiddenWait]]] = asyncio.Queue()
        self._stretch_parts = self._stretch_count = 0

    @property
    def loss(self) -> float | None:
        return (self._judged - self.delay.count) / self._judged if self._judged else None

    @property
    def stretch(self) -> float | None:
        return self._stretch_parts / self._stretch_count / _STRETCH_PARTS if self._stretch_count else None

    def follow(self, plan: Plan) -> None:
        """Its past must be that of the plan before."""
        self.lost_by_demand.follow(plan)
        self.shared_queues.follow(plan)

    def admits(self, most_packets: int) -> bool:
        """Count a new packet in, and say whether the network has room for it."""
        self._begun += 1
        return self._begun - self.ended <= most_packets

    def drop(self, packet: Packet, reason: int, now: int, place: int, blame: int | None = None) -> None:
        """A drop that no fault caused directly is put down to the latest incident."""
        if reason == NO_ROUTE:
            blame = self.cause_of_no_route(place, packet.destination)
        incident = self.latest_incident if blame is None else blame
        self.end(packet, reason, now, incident, place)
        if self.on_drop is not None:
            self.on_drop(_record(packet, reason, now, incident, place))

    def thin(
        self, packet: Packet, lost: int, reason: int, now: int, place: int, blame: int | None = None
    ) -> bool:
        """Drop so many of the packets that an object stands for. Returns whether any are left."""
        if lost >= packet.weight:
            self.drop(packet, reason, now, place, blame)
            return False
        packet.weight -= lost
        self.ended -= 1
        self.drop(LostPart(packet, lost), reason, now, place, blame)
        return True

    def end(self, packet: Packet, fate: int, now: int, blame: int, place: int) -> None:
        """Writes a row of `Outcomes`. The rows go to the task in batches."""
        self.ended += 1
        if self.keeps_records:
            self._records.append(_record(packet, fate, now, blame, place))
        if fate == DELIVERED:
            if packet.sent_at >= self.warmup and self.reordering.was_overtaken(packet):
                self.reordered += packet.weight
            if packet.hidden_wait is not None:
                self._hidden_waits[self._row_count] = packet.hidden_wait
        at = self._row_count
        self._rows[0, at], self._rows[1, at] = packet.flow, packet.number
        self._rows[2, at], self._rows[3, at] = packet.source, packet.destination
        self._rows[4, at], self._rows[5, at] = packet.size, packet.weight
        self._rows[6, at], self._rows[7, at] = packet.sent_at, packet.best_cost
        self._rows[8, at], self._rows[9, at] = packet.hops, packet.cost
        self._rows[10, at], self._rows[11, at] = fate, now
        self._rows[12, at], self._rows[13, at] = blame, place
        self._rows[14, at], self._rows[15, at] = packet.recipient is None, packet.traffic_class
        self._row_count += 1
        if self._row_count == _ROWS_AT_ONCE:
            self._post()

    @property
    def has_records(self) -> bool:
        return bool(self._records)

    def take_records(self) -> list[PacketRecord]:
        latest, self._records = self._records, []
        return latest

    def catch_up(self) -> Awaitable[None]:
        if self._row_count:
            self._post()
        return self._inbox.join()

    async def run(self) -> None:
        while True:
            self._tally(*await self._inbox.get())
            self._inbox.task_done()

    def _post(self) -> None:
        outcomes = Outcomes(*np.asarray(self._rows)[:, : self._row_count])
        self._inbox.put_nowait((outcomes, self._hidden_waits))
        self._start_batch()

    def _start_batch(self) -> None:
        self._rows: Any = np.empty((_COLUMNS, _ROWS_AT_ONCE), np.int64).data
        self._row_count = 0
        self._hidden_waits: dict[int, HiddenWait] = {}

    def _tally(self, c: Outcomes, waits: dict[int, HiddenWait]) -> None:
        offered = hashed(np.uint64(0), c.flow, c.number, c.source, c.destination, c.size, c.sent_at)
        # What a transport sends depends on the routing, so its transfers count in place of its packets.
        self.offered_digest.add_hashes(offered[(c.is_open_loop > 0) & (c.number >= 0)])
        self.digest.add_hashes(hashed(offered, c.hops, c.cost, c.fate, c.ended_at))
        self.loss_recovery.note_played(c)
        if self.on_played is not None:
            self.on_played(c)
        self.count(with_waits_spread(c, list(waits), list(waits.values())) if waits else c)

    def count(self, c: Outcomes, length: int = 0) -> None:
        """In the figures, and not in the digests. So a `length` of skipped time is counted too."""
        weight = c.weight
        self.hops_total += exact_dot(c.hops.data, weight.data)
        counted = c.sent_at >= self.warmup
        judged = counted & (c.ended_at >= self._judged_from)
        delivered = counted & (c.fate == DELIVERED)
        _add_at(self.fates.data, c.fate.data, (weight * counted).data)
        _add_up(self.delivered_by_flow, c.flow, weight, delivered)
        self._judged += int((weight * judged).sum())
        self.without_acks.count(c, counted, judged)
        if self.classes is not None:
            self.classes.count(c, counted, judged)
        if not delivered.all():
            self.lost_by_incident.count(c, counted, length > 0)
            self.lost_by_demand.count(c, judged & ~delivered, length)
            self.shared_queues.count(c, judged)
            _add_up(self.dropped_by_channel, ~c.place, weight, judged & (c.place < 0))
            _add_up(self.refused_by_node, c.place, weight, judged & (c.place >= 0) & (c.fate == QUEUE_FULL))

        measured = delivered & judged
        rows = slice(None) if measured.all() else np.flatnonzero(measured)
        delays, counts, costs = (c.ended_at - c.sent_at)[rows], weight[rows], c.cost[rows]
        self.hops.add(c.hops[rows], counts)
        self.cost.add(costs, counts)
        self.delay.add(delays, counts)
        self.delay_by_flow.add(delays, counts, c.flow[rows])
        if self._follows_pairs:
            pairs = c.source << PAIR_SHIFT | c.destination
            _add_up(self.sent_by_pair, pairs, weight, judged)
            _add_up(self.delivered_by_pair, pairs, weight, measured)
            self.delay_by_pair.add(delays, counts, pairs[rows])
        best_costs = c.best_cost[rows]
        comparable = counts * (best_costs > 0)
        stretches = np.rint(costs / np.maximum(best_costs, 1) * _STRETCH_PARTS)
        parts = np.minimum(stretches, 2.0**62).astype(np.int64)
        self._stretch_parts += exact_dot(parts.data, comparable.data)
        self._stretch_count += int(comparable.sum())


def _add_up(totals: Counter[int], keys: Any, weights: Any, chosen: Any) -> None:
    if not (rows := np.flatnonzero(chosen)).size:
        return
    keys, weights = keys[rows], weights[rows]
    least, span = int(keys.min()), int(np.ptp(keys)) + 1
    # Keys that lie close together, as most do, need no sorting.
    is_close = span <= rows.size
    distinct, which = (np.arange(span) + least, keys - least) if is_close else np.unique_inverse(keys)
    sums = np.zeros(distinct.size, np.int64)
    _add_at(sums.data, which.data, weights.data)
    totals.update({key: total for key, total in zip(distinct.tolist(), sums.tolist(), strict=True) if total})


def _add_at(totals: Any, places: Any, amounts: Any) -> None:
    for row in range(len(places)):
        totals[places[row]] += amounts[row]
