"""The network that a path model learns: named nodes, and arcs with a cost each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulator.errors import Caveat, InputError, spelling
from emulator.network.best_routes import BestRoutes
from emulator.network.layout import place_nodes
from emulator.network.packet import REFERENCE_SIZE
from emulator.network.topology import Link, Topology, byte_time
from emulator.network.units import MS
from emulator.planning.arcs import Digraph, Floats

_METRICS_IGNORED = Caveat(
    "costs are latencies, so the links' metrics are ignored; `run` with link-state follows the metrics"
)


@dataclass(frozen=True, eq=False)
class ArcGraph(Digraph):
    """Its arcs are in order of their tails. Costs are in ms, or metrics if the network has only those."""

    names: list[str]
    links: list[str]
    costs: Floats
    by_metric: bool = False
    ignores_metrics: bool = False

    @classmethod
    def of(cls, topology: Topology) -> "ArcGraph":
        topology.check_plain("learning without packets")
        if topology.stubs:
            raise InputError("learning without packets needs nodes that all relay")
        by_metric = topology.has_only_metrics
        arcs = [(here, there, link.id, _cost(link, by_metric)) for here, there, link in topology.exits()]
        return cls(
            len(topology.nodes),
            np.array([arc[0] for arc in arcs], np.int64),
            np.array([arc[1] for arc in arcs], np.int64),
            [node.name for node in topology.nodes],
            [arc[2] for arc in arcs],
            np.array([arc[3] for arc in arcs], np.float64),
            by_metric,
            topology.has_metrics and not by_metric,
        )

    @property
    def unit(self) -> str:
        return "metric" if self.by_metric else "ms"

    @property
    def notes(self) -> list[str]:
        return [_METRICS_IGNORED] if self.ignores_metrics else []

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


def _cost(link: Link, by_metric: bool) -> float:
    if by_metric:
        return link.metric_or_cost
    return (link.latency + REFERENCE_SIZE * byte_time(link.bandwidth)) / MS
