"""What the network is told of an exit, and the cost that it learns to foresee.

Waits are counted in packets and costs in the node's mean distance, so that one model fits any network.
"""

from math import log1p

from emulator.network.packet import REFERENCE_SIZE
from emulator.routers.port import Port

COUNT = 9
_COST_OF_A_PLACE, _COST_OF_A_DROP = 0.05, 30.0
_LONGEST_QUEUE, _MOST_USE = 100, 3
# The weights of the latest step in the two running means.
_FAST, _SLOW = 0.2, 0.03


class ExitHistory:
    def __init__(self, port: Port, now: float) -> None:
        self._port = port
        self.dropped_bytes = 0
        self.cost = self.slow_use = self.fast_use = self._slow_cost = 0.0
        self._read_at, self._offered, self._sent, self._waited = now, port.offered, port.sent, port.waited

    def read(self, now: float) -> list[float]:
        """The features now. `cost` becomes that of a packet in the step that has just ended."""
        port, span = self._port, max(now - self._read_at, 1e-6)
        packet_time = REFERENCE_SIZE * port.byte_time or span
        offered = port.offered - self._offered
        use = min(offered * port.byte_time / span, _MOST_USE)
        mean_wait = (port.waited - self._waited) / max(port.sent - self._sent, 1)
        waited = min(mean_wait / packet_time, _LONGEST_QUEUE)
        dropped = min(self.dropped_bytes / max(offered, 1), 1)
        self.cost = _COST_OF_A_PLACE * waited + _COST_OF_A_DROP * dropped
        self.fast_use += _FAST * (use - self.fast_use)
        self.slow_use += _SLOW * (use - self.slow_use)
        self._slow_cost += _SLOW * (self.cost - self._slow_cost)
        self._read_at, self._offered, self._sent, self._waited = now, port.offered, port.sent, port.waited
        self.dropped_bytes = 0
        queue = min(port.wait / packet_time, _LONGEST_QUEUE)
        return [
            *(2 * (one - 1) for one in (use, self.fast_use, self.slow_use)),
            *(one / 30 for one in (queue, waited)),
            5 * dropped,
            log1p(self._slow_cost),
            min(log1p(span / packet_time), 8) / 4,
            float(port.is_congested),
        ]
