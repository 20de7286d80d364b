"""A network in one state, with the matrices that it has to carry, and how ECMP loads it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emulator.planning.arcs import Arcs, Floats
from emulator.planning.ecmp import EcmpRouting, Paths
from emulator.planning.rates import Volume
from emulator.planning.servers import Servers

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class DemandMatrices:
    """`bits` has a row for each pair, as source * nodes + destination, and a column for each matrix.

    So have the mean `sizes` of the packets and the `random_shares` of the bits, unless all are alike.
    `by_size` is as in a `Volume`. `by_class` divides it all, if the scenario has classes.
    """

    bits: Floats
    sizes: Floats
    random_shares: Floats
    by_size: dict[int, Floats]
    by_class: list["DemandMatrices"] = field(default_factory=list)

    @property
    def is_one_size(self) -> bool:
        return self.sizes.size == 1

    @property
    def size_range(self) -> tuple[float, float]:
        return min([self.sizes.min(), *self.by_size]), max([self.sizes.max(), *self.by_size])

    @cached_property
    def peaks(self) -> Floats:
        """By pair, the most bit/s."""
        peaks: Floats = self.bits.max(axis=1, initial=0)
        return peaks

    def only(self, matrix: int) -> "DemandMatrices":
        tables = (self.bits, self.sizes, self.random_shares)
        bits, sizes, shares = (one if one.size == 1 else one[:, [matrix]] for one in tables)
        return DemandMatrices(
            bits, sizes, shares, {size: one[:, [matrix]] for size, one in self.by_size.items()}
        )

    def volume(self, matrix: int, is_sent: Mask) -> Volume:
        one = self.only(matrix)
        size = one.bits * is_sent[:, None] / 8
        by_size = {kind: packets.ravel() * is_sent for kind, packets in one.by_size.items()}
        return Volume((size / one.sizes).ravel(), size.ravel(), (size * one.random_shares).ravel(), by_size)

    def packets_of(self, pairs: Mask, each: Floats | float = 1.0) -> Floats:
        """By matrix, the sum of a value by pair over the packets that these pairs send in a second."""
        sums: Floats = np.einsum("p,pm->m", np.where(pairs, each, 0), self.packets)
        return sums

    @cached_property
    def packets(self) -> Floats:
        return self.bits / (8 * self.sizes)


class Loads(NamedTuple):
    """By server and matrix: the packets a second that it is offered, and all that over its capacity."""

    packets: Floats
    levels: Floats
    paths: Paths


@dataclass(frozen=True, eq=False)
class Situation:
    """`metrics` are infinite where data cannot go. Paths are quicker to find if not `with_delays`."""

    servers: Servers
    metrics: Floats
    traffic: DemandMatrices
    with_delays: bool = True

    @classmethod
    def of_loads(cls, arcs: Arcs, metrics: Floats, bits: Floats) -> "Situation":
        """Where only the links' loads matter: none loses a packet, and no queue or node has a limit."""
        nodes, queues = np.full(arcs.node_count, np.inf), np.full(len(metrics) + arcs.node_count, np.inf)
        servers = Servers(arcs, arcs.delays, np.zeros(len(metrics)), nodes, queues, queues, arcs.node_count)
        return cls(servers, metrics, DemandMatrices(bits, np.ones((1, 1)), np.ones((1, 1)), {}))

    @cached_property
    def routing(self) -> EcmpRouting:
        traffic = self.traffic
        demands = traffic.bits if traffic.is_one_size else np.hstack([traffic.bits, traffic.packets])
        losses = np.where(np.isfinite(self.metrics), self.servers.losses, 0)
        return EcmpRouting(self.servers.arcs, self.metrics, demands, losses, self.with_delays)

    @cached_property
    def has_service_rates(self) -> bool:
        return bool(np.isfinite(self.servers.service_rates).any())

    @cached_property
    def queue_places(self) -> Floats:
        """By server, how many of the largest packets its queue is sure to hold."""
        smallest, largest = self.traffic.size_range
        return np.minimum(self.servers.queue_packets * smallest, self.servers.queue_bytes) / largest

    def loads(self, metrics: Floats, with_paths: bool = True) -> Loads:
        """With nothing dropped for want of room. The metrics may differ as `EcmpRouting.changed` allows."""
        traffic, arcs, count = self.traffic, self.servers.arcs, self.servers.arcs.node_count
        on_arcs, paths = self.routing.changed(metrics, with_paths or self.has_service_rates)
        bits, packets = (
            (on_arcs, on_arcs / (8 * traffic.sizes)) if traffic.is_one_size else np.hsplit(on_arcs, 2)
        )
        passing = np.zeros((count, bits.shape[1]))
        if self.has_service_rates:
            # A node serves all that leaves it, but for what it sends itself.
            np.add.at(passing, arcs.tails, packets)
            own = np.isfinite(paths.distance)[:, None] * traffic.packets
            others = passing - own.reshape(count, count, -1).sum(axis=1)
            passing = np.where(others > 1e-12 * passing, others, 0)
        levels = np.vstack([bits / arcs.bandwidths[:, None], passing / self.servers.service_rates[:, None]])
        return Loads(np.vstack([packets, passing]), levels, paths)
