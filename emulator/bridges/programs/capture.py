"""The real datagrams that cross chosen links, as a pcapng file with an interface for each direction."""

import struct
from collections.abc import Callable, Collection
from heapq import heappop, heappush
from itertools import count
from typing import BinaryIO

from emulator.bridges.programs import ip
from emulator.engine.views import NetworkView
from emulator.network.packet import Packet
from emulator.network.units import US

_SECTION, _INTERFACE, _PACKET = 0x0A0D0D0A, 1, 6
_BYTE_ORDER, _RAW_IP, _NAME_OPTION = 0x1A2B3C4D, 101, 2


class Capture:
    """A datagram is written as it arrives, so one that was lost on the link is not. No `links` means all."""

    def __init__(self, file: BinaryIO, network: NetworkView, links: Collection[int]) -> None:
        # A failed write waits for the end, so that the run still has its summary.
        self.failure: OSError | None = None
        self._file = file
        self._network = network
        self._links = links
        self._interfaces: dict[int, int] = {}
        self._under_way: list[tuple[int, int, Packet, int, int, bytes]] = []
        self._counter = count()
        network.trace_packets()
        self._write(_SECTION, struct.pack("<IHHq", _BYTE_ORDER, 1, 0, -1))
        # Readers refuse a file with no interface, even an empty one.
        self._interface(2 * min(links, default=0))

    def follow(self, packet: Packet, datagram: bytes) -> None:
        others = packet.trace

        def trace(packet: Packet, channel: int, leaves: int, arrives: int) -> None:
            if others:
                others(packet, channel, leaves, arrives)
            if not self._links or channel // 2 in self._links:
                aged = ip.aged(datagram, packet.hops, packet.ecn)
                heappush(self._under_way, (arrives, next(self._counter), packet, packet.hops, channel, aged))

        packet.trace = trace

    def write_until(self, now: int, began_at: int) -> None:
        """`began_at` is the run's start, in ns since 1970."""
        while self._under_way and self._under_way[0][0] < now:
            arrives, _, packet, hops_before, channel, datagram = heappop(self._under_way)
            if packet.hops > hops_before:
                stamp, size = divmod((began_at + arrives) // US, 2**32), len(datagram)
                fields = struct.pack("<5I", self._interface(channel), *stamp, size, size)
                self._write(_PACKET, fields + _padded(datagram))

    def _interface(self, index: int) -> int:
        if index not in self._interfaces and index < len(self._network.channel_list):
            self._interfaces[index] = len(self._interfaces)
            channel, nodes = self._network.channel_list[index], self._network.nodes
            name = f"{nodes[channel.source].name} > {nodes[channel.target].name}".encode()
            fields = struct.pack("<HHIHH", _RAW_IP, 0, 0, _NAME_OPTION, len(name))
            self._write(_INTERFACE, fields + _padded(name) + bytes(4))
        return self._interfaces.get(index, 0)

    def _write(self, kind: int, body: bytes) -> None:
        length = struct.pack("<I", len(body) + 12)
        if not self.failure:
            self._attempt(lambda: self._file.write(struct.pack("<I", kind) + length + body + length))

    def close(self) -> None:
        self._attempt(self._file.close)

    def _attempt(self, write: Callable[[], object]) -> None:
        try:
            write()
        except OSError as error:
            self.failure = self.failure or error


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)
