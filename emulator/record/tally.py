"""What became of the packets that ended in one frame."""

from collections import Counter
from typing import Any

import numpy as np

from emulator.engine.measures.monitor import PacketRecord
from emulator.engine.measures.outcomes import Outcomes
from emulator.network.packet import DELIVERED, FATES, IN_FLIGHT


class Tally:
    """In real packets. `bytes`, `delay`, `cost` and `hops` are sums over those that were delivered."""

    def __init__(self, classes: int) -> None:
        # For each class: the packets delivered, those dropped, and the sum of the delays.
        self.by_class: Any = np.zeros((3, max(classes, 1))).data
        self.delivered = self.bytes = self.delay = self.cost = self.hops = 0.0
        self.fates = [0] * len(FATES)
        self.dropped_by_channel: Counter[int] = Counter()
        self.drops: list[PacketRecord] = []

    def add_played(self, ended: list[PacketRecord]) -> None:
        for record in ended:
            packet = record.packet
            weight = packet.weight
            if record.fate == DELIVERED:
                self.delivered += weight
                self.bytes += packet.size * weight
                self.delay += (record.at - packet.sent_at) * weight
                self.cost += packet.cost * weight
                self.hops += packet.hops * weight
                self.by_class[0, packet.traffic_class] += weight
                self.by_class[2, packet.traffic_class] += (record.at - packet.sent_at) * weight
            else:
                self._add_lost(record.fate, record.place, packet.weight)
                if record.fate != IN_FLIGHT:
                    self.drops.append(record)
                    self.by_class[1, packet.traffic_class] += weight

    def add_skipped(self, ended: Outcomes) -> None:
        is_delivered = ended.fate == DELIVERED
        for row in np.flatnonzero(~is_delivered):
            self._add_lost(int(ended.fate[row]), int(ended.place[row]), int(ended.weight[row]))
        weights = ended.weight.astype(np.float64) * is_delivered
        self.delivered += float(weights.sum())
        self.bytes += float(ended.size @ weights)
        self.delay += float((ended.ended_at - ended.sent_at) @ weights)
        self.cost += float(ended.cost @ weights)
        self.hops += float(ended.hops @ weights)
        amounts = weights, ended.weight * ~is_delivered, (ended.ended_at - ended.sent_at) * weights
        for sums, amount in zip(np.asarray(self.by_class), amounts, strict=True):
            np.add.at(sums, ended.traffic_class, amount)

    def _add_lost(self, fate: int, place: int, weight: int) -> None:
        self.fates[fate] += weight
        if place < 0:
            self.dropped_by_channel[~place] += weight
