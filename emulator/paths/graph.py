"""The network that a path model learns: named nodes, and arcs with a cost each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulator.errors import InputError, spelling
from emulator.network.best_routes import BestRoutes
from emulator.network.layout import place_nodes
from emulator.network.packet import REFERENCE_SIZE
from emulator.network.topology import Topology, byte_time
from emulator.network.units import MS
from emulator.planning.arcs import Digraph, Floats


@dataclass(frozen=True, eq=False)
class ArcGraph(Digraph):
    """Its arcs are in order of their tails. Costs are in ms."""

    names: list[str]
    links: list[str]
    costs: Floats

    @classmethod
    def of(cls, topology: Topology) -> "ArcGraph":
        topology.check_plain("learning without packets")
        if topology.stubs:
            raise InputError("learning without packets needs nodes that all relay")
        arcs = [
            (here, there, link.id, (link.latency + REFERENCE_SIZE * byte_time(link.bandwidth)) / MS)
            for here, there, link in topology.exits()
        ]
        return cls(
            len(topology.nodes),
            np.array([arc[0] for arc in arcs], np.int64),
            np.array([arc[1] for arc in arcs], np.int64),
            [node.name for node in topology.nodes],
            [arc[2] for arc in arcs],
            np.array([arc[3] for arc in arcs], np.float64),
        )

    @cached_property
    def best(self) -> BestRoutes:
        """Dijkstra's answer, to judge the learners by."""
        return self.best_routes(self.costs)

    @cached_property
    def best_costs(self) -> Floats:
        return np.array([self.best.costs_to(destination) for destination in range(self.node_count)]).T

    def best_path(self, source: int, destination: int) -> list[int] | None:
        path = [source]
        while (arc := self.best.first_link(path[-1], destination)) is not None:
            path.append(self.heads.item(arc))
        return path if path[-1] == destination else None

    def cheapest(self) -> dict[tuple[int, int], float]:
        """The cost from each node to each neighbour."""
        order = np.argsort(-self.costs)
        ends = zip(self.tails[order].tolist(), self.heads[order].tolist(), strict=True)
        return dict(zip(ends, self.costs[order].tolist(), strict=True))

    def node(self, name: str) -> int:
        return self.names.index(spelling("node", name, self.names))

    def layout(self) -> Floats:
        """By hops, not on a map, which leaves room for a label on each edge."""
        nowhere = np.full((self.node_count, 2), np.nan)
        return place_nodes(nowhere, False, np.column_stack([self.tails, self.heads]))[0]
