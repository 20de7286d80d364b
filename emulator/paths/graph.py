"""A network as arrays of one-way arcs, sorted by the node they leave."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from emulator.errors import InputError, spelling
from emulator.network.best_routes import Arc, BestRoutes
from emulator.network.layout import place_nodes
from emulator.network.packet import REFERENCE_SIZE
from emulator.network.topology import Topology, byte_time
from emulator.network.units import MS

Indexes = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class ArcGraph:
    """Costs are in ms."""

    names: list[str]
    links: list[str]
    sources: Indexes
    targets: Indexes
    costs: Floats

    @classmethod
    def of(cls, topology: Topology) -> "ArcGraph":
        if topology.stated_endpoints or topology.hosts or topology.schedule:
            raise InputError("learning without packets needs fixed links, and nodes that all send and relay")
        arcs = [
            (here, there, link.id, (link.latency + REFERENCE_SIZE * byte_time(link.bandwidth)) / MS)
            for here, there, link in topology.exits()
        ]
        return cls(
            [node.name for node in topology.nodes],
            [arc[2] for arc in arcs],
            np.array([arc[0] for arc in arcs], np.int64),
            np.array([arc[1] for arc in arcs], np.int64),
            np.array([arc[3] for arc in arcs], np.float64),
        )

    @cached_property
    def first_arcs(self) -> Indexes:
        """Node x's arcs run from `first_arcs[x]` up to `first_arcs[x + 1]`."""
        return np.searchsorted(self.sources, np.arange(len(self.names) + 1))

    @cached_property
    def degrees(self) -> Indexes:
        return np.diff(self.first_arcs)

    @cached_property
    def best(self) -> BestRoutes:
        """Dijkstra's answer, to judge the learners by. Its links are this graph's arcs."""
        arcs = zip(
            self.sources.tolist(),
            self.targets.tolist(),
            range(len(self.links)),
            self.costs.tolist(),
            strict=True,
        )
        return BestRoutes(len(self.names), (Arc(*arc) for arc in arcs))

    @cached_property
    def best_costs(self) -> Floats:
        return np.array([self.best.costs_to(destination) for destination in range(len(self.names))]).T

    def best_path(self, source: int, destination: int) -> list[int] | None:
        path = [source]
        while (arc := self.best.first_link(path[-1], destination)) is not None:
            path.append(int(self.targets[arc]))
        return path if path[-1] == destination else None

    def arcs_of(self, nodes: Indexes) -> tuple[Indexes, Indexes, Indexes]:
        """All arcs of these nodes, which must have some; whose each is; and where each node's run begins."""
        degrees = self.degrees[nodes]
        owners, starts = np.repeat(np.arange(len(nodes)), degrees), degrees.cumsum() - degrees
        return (self.first_arcs[nodes] - starts)[owners] + np.arange(len(owners)), owners, starts

    def cheapest(self) -> dict[tuple[int, int], float]:
        """The cost from each node to each neighbour."""
        order = np.argsort(-self.costs)
        ends = zip(self.sources[order].tolist(), self.targets[order].tolist(), strict=True)
        return dict(zip(ends, self.costs[order].tolist(), strict=True))

    def node(self, name: str) -> int:
        return self.names.index(spelling("node", name, self.names))

    def layout(self) -> Floats:
        """By hops, not on a map, which leaves room for a label on each edge."""
        nowhere = np.full((len(self.names), 2), np.nan)
        return place_nodes(nowhere, False, np.column_stack([self.sources, self.targets]))[0]
