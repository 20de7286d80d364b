"""The monitor task, which records how every packet ended."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Coroutine
from struct import Struct

import numpy as np

from emulator.engine.consumer import consume
from emulator.engine.digest import Digest
from emulator.engine.histogram import Histogram, exact_sum
from emulator.network.packet import DELIVERED, FATES, Packet
from emulator.scenario.fault_state import NOBODY

_BATCH = 4_096
_ROW = Struct("12q")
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
    """Figures count the packets sent after the warm-up, but for `hops_total` and the digests.

    `loss`, `stretch` and the distributions also leave out those that had ended before `judged_from`.
    """

    def __init__(self, warmup: int, judged_from: int) -> None:
        self.records: list[PacketRecord] = []
        self.latest_incident = NOBODY
        self.fates = np.zeros(len(FATES), dtype=np.int64)
        self.hops, self.cost, self.delay = Histogram(), Histogram(), Histogram()
        self.hops_total = 0
        self.reordered = 0
        self.delivered_by_flow: Counter[int] = Counter()
        self.lost_by_incident: Counter[int] = Counter()
        self.digest, self.offered_digest = Digest(), Digest()
        self._warmup, self._judged_from = warmup, judged_from
        self._judged = 0
        self._begun = self._ended = 0
        self._batch: list[PacketRecord] = []
        self._inbox: asyncio.Queue[list[PacketRecord]] = asyncio.Queue()
        self._stretch_parts = self._stretch_count = 0
        self._newest_delivered: dict[int, int] = {}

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
        return self._inbox.join()

    def run(self) -> Coroutine[None, None, None]:
        return consume(self._inbox, self._tally)

    def _post(self) -> None:
        self._inbox.put_nowait(self._batch)
        self._batch = []

    def _tally(self, records: list[PacketRecord]) -> None:
        pack = _ROW.pack
        rows = [
            pack(
                (p := record.packet).flow,
                p.number,
                p.source,
                p.destination,
                p.size,
                p.sent_at,
                p.best_cost,
                p.hops,
                p.cost,
                record.fate,
                record.at,
                record.blame,
            )
            for record in records
        ]
        columns = np.frombuffer(b"".join(rows), np.int64).reshape(-1, 12).T
        flow, number, source, destination, size, sent_at, best_cost, hops, cost, fate, ended_at, blame = (
            columns
        )
        self.hops_total += int(hops.sum())
        self.offered_digest.add(flow, number, source, destination, size, sent_at)
        self.digest.add(flow, number, source, destination, size, sent_at, hops, cost, fate, ended_at)

        counted = sent_at >= self._warmup
        self.fates += np.bincount(fate[counted], minlength=len(FATES))
        self.lost_by_incident.update(blame[counted & (blame != NOBODY)].tolist())

        delivered = counted & (fate == DELIVERED)
        judged = counted & (ended_at >= self._judged_from)
        self._judged += int(judged.sum())
        measured = delivered & judged
        self.hops.add(hops[measured])
        self.cost.add(cost[measured])
        self.delay.add((ended_at - sent_at)[measured])
        flows, counts = np.unique(flow[delivered], return_counts=True)
        self.delivered_by_flow.update(dict(zip(flows.tolist(), counts.tolist(), strict=True)))
        comparable = measured & (best_cost > 0)
        stretches = np.rint(cost[comparable] / best_cost[comparable] * _STRETCH_PARTS)
        self._stretch_parts += exact_sum(stretches.clip(max=2**62).astype(np.int64))
        self._stretch_count += stretches.size
        conversation = flow << 32 | source << 16 | destination
        self._count_overtaken(conversation[delivered].tolist(), number[delivered].tolist())

    def _count_overtaken(self, conversations: list[int], numbers: list[int]) -> None:
        """A destination's records come in time order, whatever the windows were."""
        newest = self._newest_delivered
        for conversation, number in zip(conversations, numbers, strict=True):
            if number < newest.get(conversation, 0):
                self.reordered += 1
            else:
                newest[conversation] = number
