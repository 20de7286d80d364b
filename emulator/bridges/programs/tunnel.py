"""Carries IP datagrams between TUN devices and the emulated network, in step with the wall clock."""

import os
from contextlib import suppress

from emulator.bridges.programs.capture import Capture
from emulator.engine.emulation import Emulation
from emulator.engine.measures.monitor import PacketRecord
from emulator.engine.measures.summary_types import RealTraffic, Summary
from emulator.engine.real_time import LONGEST_STEP, MOST_LAG, RealTimeClock
from emulator.engine.seams import Observer
from emulator.linux import ip
from emulator.network.packet import DELIVERED, MAX_HOPS, Packet
from emulator.network.units import MS
from emulator.scenario.traffic.classes import places_by_dscp

_DATAGRAMS_AT_ONCE = 64
_LARGEST_DATAGRAM = 2**16


class Tunnel(Observer):
    """An inlet for the programs' datagrams, and an observer that hands them those that are delivered."""

    def __init__(self, emulation: Emulation, devices: dict[int, int], capture: Capture | None) -> None:
        self.sent = self.delivered = 0
        self._emulation = emulation
        self._devices = devices
        self._nodes = {device: node for node, device in devices.items()}
        self._capture = capture
        self._classes = places_by_dscp(emulation.plan.scenario.classes)
        self._datagrams: dict[Packet, bytes] = {}
        self._traffic = emulation.traffic.connect(self)
        self.clock = emulation.real_routers or RealTimeClock(emulation.next_activity)
        self.clock.files += self._nodes

    def admit(self) -> None:
        # Behind the wall, datagrams are left to queue and drop in the kernel, which slows their senders.
        for device in self._nodes.keys() & self.clock.readable if self.clock.lag < LONGEST_STEP else ():
            with suppress(BlockingIOError):
                for _ in range(_DATAGRAMS_AT_ONCE):
                    self._send(os.read(device, _LARGEST_DATAGRAM), self._nodes[device], self.clock.wall)

    def add_to(self, summary: Summary) -> None:
        lag = self.clock.greatest_lag / MS
        summary["repeatable"] = False
        summary["real"] = RealTraffic(sent=self.sent, delivered=self.delivered, greatest_lag_ms=lag)
        if self.clock.greatest_lag > MOST_LAG:
            late = f"the network fell up to {lag:,.0f} ms behind the wall clock, and so delayed the programs"
            summary["notes"].append(late)
            summary["warnings"].append(late)

    def on_offered(self, packets: list[Packet]) -> None:
        if self._capture:
            for packet in packets:
                if packet in self._datagrams:
                    self._capture.follow(packet, self._datagrams[packet])

    def on_pause(self, ended: list[PacketRecord], changed: bool) -> None:
        now = self._emulation.network.now
        for record in ended:
            packet, fate, node = record.packet, record.fate, record.place
            if (datagram := self._datagrams.pop(packet, None)) is None:
                continue
            self.delivered += fate == DELIVERED
            if fate == DELIVERED and node in self._devices:
                # A program may have brought its device down.
                with suppress(OSError):
                    os.write(self._devices[node], ip.aged(datagram, packet.hops - 1, packet.ecn))
            elif fate in (DELIVERED, MAX_HOPS) and now < self._emulation.plan.scenario.duration:
                reply = (ip.answer if fate == DELIVERED else ip.time_exceeded)(datagram, node)
                if reply:
                    self._send(reply, node, now)
        if self._capture:
            self._capture.write_until(now, self.clock.time_since_1970(0))

    def _send(self, datagram: bytes, node: int, at: int) -> None:
        header = ip.header_of(datagram)
        if header and header.destination != node and header.destination in self._emulation.network.endpoints:
            packet = self._traffic.inject(node, header.destination, len(datagram), at, header.conversation)
            packet.hop_limit, packet.is_tcp = min(packet.hop_limit, header.ttl), header.is_tcp
            packet.traffic_class, packet.ecn = self._classes[header.dscp], header.ecn
            self._datagrams[packet] = datagram
            self.sent += 1
