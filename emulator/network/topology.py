"""A complete network: every node and link has all its settings."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from emulator.network.units import SECOND

DEFAULT_QUEUE = 100

Origin = Literal["stated", "distance", "default"]
# A link's index, and whether it is travelled from its source to its target.
Direction = tuple[int, bool]


@dataclass(frozen=True)
class NodeConfig:
    name: str
    position: tuple[float, float] | None = None
    service_rate: float = math.inf
    queue: float = DEFAULT_QUEUE


@dataclass(frozen=True)
class Link:
    id: str
    source: int
    target: int
    latency: int
    bandwidth: float = math.inf
    queue: float = DEFAULT_QUEUE
    loss: float = 0.0
    metric: float | None = None
    one_way: bool = False
    latency_origin: Origin = "stated"
    bandwidth_origin: Origin = "stated"
    reverse_id: str | None = None


class MatrixEntry(NamedTuple):
    """One entry of a traffic matrix, in its file's unit."""

    where: str
    source: str
    target: str
    amount: float


@dataclass
class Topology:
    """Links name nodes by index. Positions are longitude and latitude if `geographic`, else a drawing's."""

    nodes: list[NodeConfig]
    links: list[Link]
    directed: bool = False
    geographic: bool = False
    demands: list[MatrixEntry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Nodes that the source links to themselves. No packet takes such a link, but a reward matrix prices it.
    self_loops: list[int] = field(default_factory=list)

    def arcs(self) -> list[tuple[int, int, Link]]:
        """Each direction in which data can go, as from, to and link: all the forward ones, then the rest."""
        forward = [(link.source, link.target, link) for link in self.links]
        return forward + [(there, here, link) for here, there, link in forward if not link.one_way]

    def exits(self) -> list[tuple[int, int, Link]]:
        """The arcs by node, and each node's in the order of the links, as its router has them."""
        order = {link.id: index for index, link in enumerate(self.links)}
        return sorted(self.arcs(), key=lambda arc: (arc[0], order[arc[2].id]))

    def label(self, link: Link) -> str:
        """Its id, and its ends if the id does not name them."""
        ends = self.nodes[link.source].name, self.nodes[link.target].name
        return link.id if all(end in link.id for end in ends) else f"{link.id} ({'-'.join(ends)})"

    def degrees(self) -> list[int]:
        ends = Counter(end for link in self.links for end in (link.source, link.target))
        return [ends[node] for node in range(len(self.nodes))]


def byte_time(bandwidth: float) -> float:
    """Nanoseconds to transmit one byte."""
    return 8 * SECOND / bandwidth
