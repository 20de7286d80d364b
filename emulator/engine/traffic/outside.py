"""Packets from outside the scenario, such as real programs'."""

from typing import Protocol

from emulator.engine.kernel.calendar import OUTSIDE, first_order
from emulator.engine.measures.summary_types import Summary
from emulator.engine.network import Network
from emulator.engine.traffic.source import TrafficSource
from emulator.network.packet import HASHES, REAL_FLOWS, Packet


class Inlet(Protocol):
    def admit(self) -> None:
        """Injects the packets that came while the clock waited."""

    def add_to(self, summary: Summary) -> None: ...


class OutsideTraffic(TrafficSource):
    offered = sent = 0

    def __init__(self, network: Network, inlet: Inlet, warmup: int) -> None:
        self._network, self._inlet, self._warmup = network, inlet, warmup
        self._waiting: list[Packet] = []

    def inject(self, source: int, destination: int, size: int, at: int, conversation: int) -> Packet:
        """Only at a pause, and not before it."""
        flow = REAL_FLOWS + conversation % REAL_FLOWS
        cost = self._network.best_cost(source, destination, size)
        number, hashed = self.offered + len(self._waiting), (hash((flow, source, destination)) >> 16) % HASHES
        packet = Packet(flow, number, source, destination, size, at, cost, self._network.max_hops, hashed, 1)
        self._waiting.append(packet)
        return packet

    def feed(self, until: int) -> list[Packet]:
        self._inlet.admit()
        packets, self._waiting = self._waiting, []
        for packet in packets:
            order = first_order(OUTSIDE) + packet.number
            self._network.entrances[packet.source].put(packet, packet.sent_at, order)
            self.sent += packet.sent_at >= self._warmup
        self.offered += len(packets)
        return packets

    def add_to(self, summary: Summary) -> None:
        self._inlet.add_to(summary)
