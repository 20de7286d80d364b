"""The monitor task, which records how every packet ended."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from struct import Struct
from typing import Any, Final

import numpy as np

from emulator.engine.measures.consumer import consume
from emulator.engine.measures.digest import Digest
from emulator.engine.measures.histogram import Histogram, exact_products
from emulator.engine.measures.outcomes import Outcomes, with_waits_spread
from emulator.engine.measures.reordering import Reordering
from emulator.network.packet import DELIVERED, FATES, QUEUE_FULL, HiddenWait, LostPart, Packet
from emulator.scenario.faults.state import NOBODY
from emulator.scenario.plan import Plan

# The task reads a batch while its packets are still in the processor's cache, and adds up several at once.
_BATCH: Final = 128
_ROWS_AT_ONCE: Final = 4_096
_ROW: Final = Struct("15q")
PAIR_SHIFT = 16
# Stretch is summed in whole parts, as a sum of floats would depend on the order of its terms.
_STRETCH_PARTS = 10**9


class PacketRecord:
    """How a packet ended. `blame` is the incident that caused a drop.

    `place` is a node's index, or the complement (~) of a channel's.
    """

    __slots__ = ("at", "blame", "fate", "packet", "place")

    def __init__(self, packet: Packet, fate: int, at: int, blame: int, place: int) -> None:
        self.packet = packet
        self.fate = fate
        self.at = at
        self.blame = blame
        self.place = place


class Monitor:
    """Figures count real packets sent after the warm-up. `hops_total` and the digests include the warm-up.

    `loss`, `stretch`, the distributions and the links' drops leave out those that ended before `judged_from`.
    """

    def __init__(self, plan: Plan) -> None:
        self.records: list[PacketRecord] = []
        self.on_drop: Callable[[PacketRecord], None] | None = None
        self.on_played: Callable[[Outcomes], None] | None = None
        self.latest_incident = NOBODY
        self.fates = np.zeros(len(FATES), dtype=np.int64)
        self.hops, self.cost, self.delay = Histogram(), Histogram(), Histogram()
        self.delay_by_flow, self.delay_by_pair = Histogram(), Histogram()
        self.hops_total = 0
        self.reordered = 0
        self.reordering = Reordering()
        self.delivered_by_flow: Counter[int] = Counter()
        self.lost_by_incident: Counter[int] = Counter()
        self.lost_in_warmup: Counter[int] = Counter()
        self.dropped_by_channel: Counter[int] = Counter()
        self.refused_by_node: Counter[int] = Counter()
        # By source << PAIR_SHIFT | destination, and only if the scenario asks for them or has SLAs.
        self.sent_by_pair: Counter[int] = Counter()
        self.delivered_by_pair: Counter[int] = Counter()
        self.digest, self.offered_digest = Digest(), Digest()
        self._warmup, self._judged_from = plan.scenario.warmup, plan.judged_from
        self._follows_pairs = plan.scenario.by_pair or bool(plan.slas)
        self._judged = 0
        self._begun = self._ended = 0
        self._is_sampled = plan.sampling > 1
        self._hidden_waits: dict[int, HiddenWait] = {}
        self._batch: list[PacketRecord] = []
        self._rows = bytearray()
        self._inbox: asyncio.Queue[list[PacketRecord]] = asyncio.Queue()
        self._stretch_parts = self._stretch_count = 0

    @property
    def ended(self) -> int:
        return self._ended + len(self.records)

    @property
    def loss(self) -> float | None:
        return (self._judged - self.delay.count) / self._judged if self._judged else None

    @property
    def stretch(self) -> float | None:
        return self._stretch_parts / self._stretch_count / _STRETCH_PARTS if self._stretch_count else None

    def admits(self, most_packets: int) -> bool:
        """Count a new packet in, and say whether the network has room for it."""
        self._begun += 1
        return self._begun - self.ended <= most_packets

    def drop(self, packet: Packet, reason: int, now: int, place: int, blame: int | None = None) -> None:
        """A drop that no fault caused directly is put down to the latest incident."""
        incident = self.latest_incident if blame is None else blame
        self.records.append(PacketRecord(packet, reason, now, incident, place))
        if self.on_drop is not None:
            self.on_drop(self.records[-1])

    def thin(
        self, packet: Packet, lost: int, reason: int, now: int, place: int, blame: int | None = None
    ) -> bool:
        """Drop so many of the packets that an object stands for. Returns whether any are left."""
        if lost >= packet.weight:
            self.drop(packet, reason, now, place, blame)
            return False
        packet.weight -= lost
        self._ended -= 1
        self.drop(LostPart(packet, lost), reason, now, place, blame)
        return True

    def end_step(self) -> list[PacketRecord]:
        """The records since the last call. They go to the task once there is a batch of them."""
        latest, self.records = self.records, []
        self._batch += latest
        self._ended += len(latest)
        if len(self._batch) >= _BATCH:
            self._post()
        return latest

    def catch_up(self) -> Awaitable[None]:
        self._post()
        # An empty batch has the task add up all that it has read.
        self._post()
        return self._inbox.join()

    def run(self) -> Coroutine[None, None, None]:
        return consume(self._inbox, self._read)

    def _post(self) -> None:
        self._inbox.put_nowait(self._batch)
        self._batch = []

    def _read(self, records: list[PacketRecord]) -> None:
        for record in records:
            packet = record.packet
            is_counted = record.fate == DELIVERED and packet.sent_at >= self._warmup
            if is_counted and self.reordering.was_overtaken(packet):
                self.reordered += packet.weight
        if self._is_sampled:
            for row, record in enumerate(records, len(self._rows) // _ROW.size):
                if (wait := record.packet.hidden_wait) is not None and record.fate == DELIVERED:
                    self._hidden_waits[row] = wait
        self._rows.extend(_rows(records))
        if len(self._rows) >= (_ROWS_AT_ONCE * _ROW.size if records else 1):
            columns = np.frombuffer(self._rows, np.int64).reshape(-1, len(Outcomes._fields)).T.copy()
            self._tally(Outcomes(*columns))
            self._rows.clear()

    def _tally(self, c: Outcomes) -> None:
        offered = c.flow, c.number, c.source, c.destination, c.size, c.sent_at
        # What a transport sends depends on the routing, so its transfers count in place of its packets.
        self.offered_digest.add(*(column[(c.is_open_loop > 0) & (c.number >= 0)] for column in offered))
        self.digest.add(*offered, c.hops, c.cost, c.fate, c.ended_at)
        if self.on_played is not None:
            self.on_played(c)
        waits, self._hidden_waits = self._hidden_waits, {}
        self.count(with_waits_spread(c, list(waits), list(waits.values())) if waits else c)

    def count(self, c: Outcomes) -> None:
        """In the figures, and not in the digests. So skipped time is counted too."""
        weight = c.weight
        self.hops_total += int(exact_products(c.hops, weight).sum())
        counted = c.sent_at >= self._warmup
        delivered = counted & (c.fate == DELIVERED)
        np.add.at(self.fates, c.fate[counted], weight[counted])
        _add_up(self.lost_by_incident, c.blame, weight, counted & (c.blame != NOBODY))
        _add_up(self.lost_in_warmup, c.blame, weight, ~counted & (c.blame != NOBODY))
        _add_up(self.delivered_by_flow, c.flow, weight, delivered)

        judged = counted & (c.ended_at >= self._judged_from)
        self._judged += int(weight[judged].sum())
        _add_up(self.dropped_by_channel, ~c.place, weight, judged & (c.place < 0))
        _add_up(self.refused_by_node, c.place, weight, judged & (c.place >= 0) & (c.fate == QUEUE_FULL))
        measured = delivered & judged
        delays, counts = (c.ended_at - c.sent_at)[measured], weight[measured]
        self.hops.add(c.hops[measured], counts)
        self.cost.add(c.cost[measured], counts)
        self.delay.add(delays, counts)
        self.delay_by_flow.add(delays, counts, c.flow[measured])
        if self._follows_pairs:
            pairs = c.source << PAIR_SHIFT | c.destination
            _add_up(self.sent_by_pair, pairs, weight, judged)
            _add_up(self.delivered_by_pair, pairs, weight, measured)
            self.delay_by_pair.add(delays, counts, pairs[measured])
        comparable = measured & (c.best_cost > 0)
        stretches = np.rint(c.cost[comparable] / c.best_cost[comparable] * _STRETCH_PARTS)
        parts = exact_products(stretches.clip(max=2**62).astype(np.int64), weight[comparable])
        self._stretch_parts += int(parts.sum())
        self._stretch_count += int(weight[comparable].sum())


def _rows(records: list[PacketRecord]) -> bytes:
    pack = _ROW.pack
    rows = [
        pack(
            (p := record.packet).flow,
            p.number,
            p.source,
            p.destination,
            p.size,
            p.weight,
            p.sent_at,
            p.best_cost,
            p.hops,
            p.cost,
            record.fate,
            record.at,
            record.blame,
            record.place,
            p.recipient is None,
        )
        for record in records
    ]
    return b"".join(rows)


def _add_up(totals: Counter[int], keys: Any, weights: Any, chosen: Any) -> None:
    if not chosen.any():
        return
    distinct, which = np.unique(keys[chosen], return_inverse=True)
    sums = np.zeros(distinct.size, np.int64)
    np.add.at(sums, which, weights[chosen])
    totals.update(dict(zip(distinct.tolist(), sums.tolist(), strict=True)))
