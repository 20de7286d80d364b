"""Carries IP datagrams between TUN devices and the emulated network, in step with the wall clock."""

import asyncio
import math
import os
import select
import time
from contextlib import suppress

from emulator.bridges import ip
from emulator.bridges.capture import Capture
from emulator.engine.emulation import Emulation
from emulator.engine.monitor import PacketRecord
from emulator.network.packet import DELIVERED, MAX_HOPS, Packet
from emulator.network.units import MS, NEVER, SECOND, US
from emulator.scenario.amend import with_duration

# The event loop's timers are good to a millisecond at best, so the clock waits by itself, in short spells.
_LONGEST_WAIT = 2 * MS
_SHORTEST_WAIT = 150 * US
_LONGEST_STEP = 20 * MS
_NOTICEABLE_LAG = 50 * MS
_EXTENSION = 60 * SECOND
_DATAGRAMS_AT_ONCE = 64
_LARGEST_DATAGRAM = 2**16


class Wire:
    """The run's clock and one of its observers. No event runs before its time on the wall."""

    is_adjustable = False

    def __init__(self, emulation: Emulation, devices: dict[int, int], capture: Capture | None) -> None:
        self.sent = self.delivered = self.greatest_lag = 0
        self.fell_behind_at = -math.inf
        self._emulation = emulation
        self._devices = devices
        self._nodes = {device: node for node, device in devices.items()}
        self._capture = capture
        self._datagrams: dict[Packet, bytes] = {}
        self._started: int | None = None

    async def allow(self, now: int) -> int:
        await asyncio.sleep(0)
        emulation = self._emulation
        if self._started is None:
            self._started = time.monotonic_ns()
        # The programs decide when the run ends.
        if now + 2 * _LONGEST_STEP >= emulation.plan.scenario.duration and not emulation.stop_requested:
            emulation.replan(with_duration(emulation.plan, emulation.plan.scenario.duration + _EXTENSION))
        wall = time.monotonic_ns() - self._started
        self.greatest_lag = max(self.greatest_lag, lag := wall - now)
        if lag > _NOTICEABLE_LAG:
            self.fell_behind_at = time.monotonic()
        wait = min(max(emulation.next_activity(), now + _SHORTEST_WAIT) - wall, _LONGEST_WAIT)
        readable, _, _ = select.select(self._nodes, [], [], max(wait, 0) / SECOND)
        wall = max(time.monotonic_ns() - self._started, now)
        # Behind the wall, datagrams are left to queue and drop in the kernel, which slows their senders.
        for device in readable if lag < _LONGEST_STEP else ():
            with suppress(BlockingIOError):
                for _ in range(_DATAGRAMS_AT_ONCE):
                    self._send(os.read(device, _LARGEST_DATAGRAM), self._nodes[device], wall)
        return min(wall + 1, now + _LONGEST_STEP)

    def set_speed(self, speed: float) -> None:
        """Real programs keep real time."""

    def expect_work(self) -> None:
        """Steps are short anyway."""

    def next_pause(self) -> int:
        return NEVER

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
                    os.write(self._devices[node], ip.aged(datagram, packet.hops - 1))
            elif fate in (DELIVERED, MAX_HOPS) and now < self._emulation.plan.scenario.duration:
                reply = (ip.answer if fate == DELIVERED else ip.time_exceeded)(datagram, node)
                if reply:
                    self._send(reply, node, now)
        if self._capture and self._started is not None:
            self._capture.write_until(now, time.time_ns() - time.monotonic_ns() + self._started)

    def _send(self, datagram: bytes, node: int, at: int) -> None:
        header = ip.header_of(datagram)
        if (
            header
            and header.destination != node
            and 0 <= header.destination < len(self._emulation.network.nodes)
        ):
            packet = self._emulation.traffic.inject(
                node, header.destination, len(datagram), at, header.conversation
            )
            packet.hop_limit = min(packet.hop_limit, header.ttl)
            self._datagrams[packet] = datagram
            self.sent += 1
