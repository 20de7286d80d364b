"""Backpressure routing (Tassiulas and Ephremides, 1992), with shadow queues.

Plain backpressure needs long real queues to build its gradients. Here the queues are counters, and real
packets follow the mean rates at which the counters move (Athanasopoulou, Bui, Ji, Srikant and Stolyar, 2013).
Distances from a link-state map bias the pressure towards short paths.
"""

from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from emulator.network.packet import REFERENCE_SIZE, Packet
from emulator.planning.arcs import Floats
from emulator.routers.interface import Decision
from emulator.routers.port import Port
from emulator.routers.protocols.flooding import links_in
from emulator.routers.protocols.link_state import LinkState
from emulator.routers.protocols.spf import shortest_paths
from emulator.routers.split import Split

_HEADER_BYTES, _BYTES_A_QUEUE = 32, 4
_CONTROL_SHARE = 0.005
_LEAST_SHARE = 0.02


class ShadowQueues(NamedTuple):
    """By destination, in bytes: the sender's queues, and all that it has ever moved over this link."""

    backlogs: Floats
    moved: Floats
    distances: Floats


def served(pressures: Floats, capacity: float) -> Floats:
    """The greatest pressures first, each lowered to one level, so that no difference is overshot."""
    pressures = np.maximum(pressures, 0)
    if pressures.sum() <= capacity:
        return pressures
    ordered = np.sort(pressures)[::-1]
    level = ((ordered.cumsum() - capacity) / np.arange(1, len(ordered) + 1)).max()
    return np.maximum(pressures - float(level), 0)


class Backpressure(LinkState):
    """Backpressure on shadow queues, biased towards short paths, with `link-state` for faults."""

    class Settings(LinkState.Settings):
        slot_ms: float = Field(
            10, ge=1, description="time between moves of the shadow queues, or more on slow links"
        )
        bias: float = Field(
            0.2, ge=0, description="the pressure that a detour of a mean link needs, in slots of traffic"
        )
        headroom: float = Field(
            0.04, ge=0, lt=1, description="the share of a link that shadow traffic leaves free"
        )
        memory: float = Field(10, ge=1, description="the slots over which shadow rates are averaged")

    settings: Settings
    follows_metrics = False
    keeps_order = False

    def start(self) -> None:
        super().start()
        self.backlogs, self.arrived = np.zeros(self.endpoint_count), [0] * self.endpoint_count
        self.distances = np.full(self.endpoint_count, np.inf)
        self.heard: dict[Port, ShadowQueues] = {}
        self.moved: dict[Port, Floats] = {}
        self.rates: dict[Port, Floats] = {}
        self.splits: dict[int, Split | None] = {}
        self.mapped_at: float | None = None
        self.link_length = 1.0
        self.after(self.random.uniform(0, self.settings.slot_ms), self._slot)

    def metric_of(self, port: Port) -> float:
        return port.metric if port.is_drained else port.cost

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        d = packet.destination
        if came_by is None:
            self.arrived[d] += packet.size * packet.weight
        if d not in self.splits:
            self.splits[d] = self._split_for(d)
        # A packet that has wandered for long goes straight.
        if (split := self.splits[d]) and packet.hops < self.node_count and d in self.routes:
            port = split.pick(packet, self.now)
            if port.up and port is not came_by and self.hellos.is_adjacent(port):
                return port
        return super().forward(packet, came_by)

    def _split_for(self, d: int) -> Split | None:
        rates = {port: float(rates[d]) for port, rates in self.rates.items()}
        least = _LEAST_SHARE * sum(rates.values())
        used = {port: rate for port, rate in rates.items() if rate > least}
        return Split(list(used), list(used.values()), pause_ms=0) if used else None

    def on_message(self, port: Port, message: Any) -> None:
        super().on_message(port, message)
        if isinstance(message, ShadowQueues):
            before = self.heard[port].moved if port in self.heard else message.moved
            self.backlogs += np.maximum(message.moved - before, 0)
            self.heard[port] = message

    def on_port_gone(self, port: Port) -> None:
        super().on_port_gone(port)
        self.heard.pop(port, None)
        self.moved.pop(port, None)

    def _slot(self) -> None:
        settings, size = self.settings, _HEADER_BYTES + _BYTES_A_QUEUE * self.endpoint_count
        slot = max([settings.slot_ms, *(size * port.byte_time / _CONTROL_SHARE for port in self.ports)])
        self._read_map()
        self.backlogs += self.arrived
        self.arrived = [0] * self.endpoint_count
        self.backlogs[np.isinf(self.distances) | (self.distances == 0)] = 0
        working = [
            port for port in self.exits if port.up and self.hellos.is_adjacent(port) and port in self.heard
        ]
        moves = {port: self._move(port, slot) for port in working}
        fraction = np.minimum(self.backlogs / np.maximum(sum(moves.values(), np.zeros(1)), 1e-9), 1)
        self.rates = {
            port: self.rates.get(port, np.zeros(1)) * (1 - 1 / settings.memory) + fraction * move
            for port, move in moves.items()
        }
        for port, move in moves.items():
            self.moved[port] = self.moved.get(port, 0) + fraction * move
            self.backlogs = np.maximum(self.backlogs - fraction * move, 0)
        self.splits.clear()
        self.revision += 1
        self.rebalancings += 1
        offered = self.distances if self.is_relay else np.where(self.distances == 0, 0, np.inf)
        for port in filter(self.hellos.is_adjacent, self.ports):
            moved = self.moved.get(port, np.zeros(self.endpoint_count))
            self.send(port, ShadowQueues(self.backlogs.copy(), moved, offered), size)
        self.after(slot, self._slot)

    def _move(self, port: Port, slot: float) -> Floats:
        """The shadow bytes that this exit would take for each destination."""
        theirs, capacity = self.heard[port], (1 - self.settings.headroom) * slot / max(port.byte_time, 1e-12)
        with np.errstate(invalid="ignore"):
            longer_by = self.metric_of(port) + theirs.distances - self.distances
        # Where neither end has a route, the difference is not a number, and counts as the greatest.
        detour = np.maximum(np.fmin(longer_by, 1e9), 0)
        reluctance = self.settings.bias * max(capacity, REFERENCE_SIZE) * detour / self.link_length
        return served((self.backlogs - theirs.backlogs - reluctance) / 2, capacity)

    def _read_map(self) -> None:
        if self.mapped_at != self.spf_ran_at:
            self.mapped_at, links = self.spf_ran_at, links_in(self.flooding.database)
            distances = shortest_paths(links, self.node, self.stubs).distances
            self.distances = np.array([distances.get(d, np.inf) for d in range(self.endpoint_count)])
            metrics = [metric for own in links.values() for _, metric in own.values() if metric < np.inf]
            self.link_length = float(np.median(metrics or [1]))
