"""The real datagrams that cross chosen links, on their way to a pcapng file."""

from collections.abc import Collection
from heapq import heappop, heappush
from itertools import count

from emulator.engine.views import NetworkView
from emulator.formats.pcapng import RAW_IP, PcapFile
from emulator.linux import ip
from emulator.network.packet import Packet


class Capture:
    """A datagram is written as it arrives, so one that was lost on the link is not. No `links` means all."""

    def __init__(self, file: PcapFile, network: NetworkView, links: Collection[int]) -> None:
        self._file = file
        self._links = links
        self._under_way: list[tuple[int, int, Packet, int, int, bytes]] = []
        self._counter = count()
        network.trace_packets()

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
                self._file.add(channel, RAW_IP, began_at + arrives, datagram)
