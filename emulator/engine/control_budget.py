"""Stops routers whose messages or timers multiply without end, before they exhaust the machine."""

from typing import Final

from emulator.network.units import SECOND
from emulator.routers.port import Port

LEAST_BURST: Final = 500_000
# Enough for every node to flood an advertisement over every link, and have it acknowledged.
BURST_PER_NODE_AND_PORT: Final = 4
MOST_BURST: Final = 20_000_000
PER_PORT_AND_SECOND: Final = 20_000
PER_PORT_AND_PACKET: Final = 4


class ControlFlood(BaseException):
    """Not an Exception, so that a router's own `except Exception` does not hide it."""


class ControlBudget:
    """A burst of messages and timers is free. By its end, time or data traffic must have paid for it."""

    def __init__(self) -> None:
        self._ports_by_node: list[list[Port]] = []
        self._burst = self._left = self._since = self._earned_by_packets = 0

    def start(self, ports_by_node: list[list[Port]], now: int) -> None:
        self._ports_by_node = ports_by_node
        allowance = BURST_PER_NODE_AND_PORT * len(self._ports_by_node) * self._port_count()
        self._burst = self._left = min(LEAST_BURST + allowance, MOST_BURST)
        self._since, self._earned_by_packets = now, self._packets_allowance()

    def spend(self, now: int) -> None:
        self._left -= 1
        if self._left < 0:
            self._renew(now)

    def _renew(self, now: int) -> None:
        seconds = max(now - self._since, 0) / SECOND
        by_time = PER_PORT_AND_SECOND * max(self._port_count(), 1) * seconds
        if by_time + self._packets_allowance() - self._earned_by_packets < self._burst:
            raise ControlFlood(
                f"{self._burst:,} messages and timers in {seconds:.3g} s are past the limit of "
                f"{PER_PORT_AND_SECOND:,} a second for each port"
            )
        self.start(self._ports_by_node, now)

    def _port_count(self) -> int:
        return sum([len(ports) for ports in self._ports_by_node])

    def _packets_allowance(self) -> int:
        """A node may tell all its neighbours of each packet that it sends, and hear back."""
        return PER_PORT_AND_PACKET * sum(
            [(1 + len(ports)) * sum([port.sent for port in ports]) for ports in self._ports_by_node]
        )
