"""Synthetic networks, each with the keys that it takes under `generate`."""

import math
import random
from abc import abstractmethod
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from emulator.errors import InputError
from emulator.network.draft import Draft, DraftLink
from emulator.network.limits import MAX_NODES, check_size
from emulator.network.streams import stream
from emulator.network.strict import StrictModel, error_at
from emulator.network.units import US
from emulator.scenario import fields
from emulator.scenario.fields import Latency

Edge = tuple[int, int]


def _as_range(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value, value)


_Range = Annotated[tuple[Latency, Latency], BeforeValidator(_as_range, Latency | tuple[Latency, Latency])]


class Generator(StrictModel):
    """Every generator takes these. Nodes are named from 0."""

    kind: str = Field(description="one of those below")
    nodes: int = Field(12, ge=3, le=MAX_NODES, description="how many")
    latency: _Range | None = Field(None, description="a value, or `[lowest, highest]` to draw from")
    step: Latency = Field(1, description="latencies are rounded to a multiple of this")
    seed: int | None = Field(None, description="by default the scenario's")

    directed: ClassVar[bool] = False
    usual_latency: ClassVar[tuple[int, int] | None] = None
    draws_links: ClassVar[bool] = False

    @abstractmethod
    def edges(self, rng: random.Random) -> list[Edge]: ...

    def node_count(self) -> int:
        return self.nodes

    def drawn_latency(self, default_latency: int | None) -> tuple[int, int] | None:
        return self.latency or (self.usual_latency if default_latency is None else None)

    def is_random(self, default_latency: int | None) -> bool:
        return self.draws_links or len(set(self.drawn_latency(default_latency) or ())) > 1

    def draft(self, seed: int, default_latency: int | None, directed: bool | None) -> Draft:
        rng = stream(seed if self.seed is None else self.seed, "topology")
        count, edges = self.node_count(), self.edges(rng)
        draft = Draft(directed=self.directed if directed is None else directed)
        for node in range(count):
            draft.add_node(str(node))
        latencies, step = self.drawn_latency(default_latency), self.step or 1
        for source, target in edges:
            latency = step * max(round(rng.randint(*latencies) / step), 1) if latencies else None
            draft.add_link(DraftLink(str(source), str(target), latency=latency))
        return draft

    @model_validator(mode="after")
    def _range_ascends(self) -> Self:
        if self.latency and self.latency[0] > self.latency[1]:
            raise error_at("latency", "a range is written [lowest, highest]")
        return self


class Sparse(Generator):
    """Gilbert's directed graph, with latencies of 0.05 to 0.95 ms. It need not be connected."""

    out_degree: float = Field(
        2, ge=2, le=MAX_NODES, description="the mean of a normal draw, which is at least 2"
    )
    spread: float = Field(0, ge=0, le=MAX_NODES, description="its deviation")

    directed = True
    draws_links = True
    usual_latency = (50 * US, 950 * US)

    def edges(self, rng: random.Random) -> list[Edge]:
        """Each node points at two or more others, drawn uniformly."""
        others = self.nodes - 1
        draws = [round(rng.gauss(self.out_degree, self.spread)) for _ in range(self.nodes)]
        degrees = [min(max(draw, 2), others) for draw in draws]
        check_size(self.nodes, sum(degrees))
        return [
            (source, other + (other >= source))
            for source, degree in enumerate(degrees)
            for other in rng.sample(range(others), degree)
        ]


class Grid(Generator):
    """A rectangle."""

    nodes: int = Field(
        36, ge=2, le=MAX_NODES, description="without `rows` and `columns`, the squarest grid of this many"
    )
    rows: int | None = Field(None, ge=1, le=MAX_NODES, description="how many")
    columns: int | None = Field(None, ge=1, le=MAX_NODES, description="how many")

    def shape(self) -> tuple[int, int]:
        if "nodes" not in self.model_fields_set and (side := self.rows or self.columns):
            return self.rows or side, self.columns or side
        squarest = max(rows for rows in range(1, math.isqrt(self.nodes) + 1) if self.nodes % rows == 0)
        rows = self.rows or (self.nodes // self.columns if self.columns else squarest) or 1
        columns = self.columns or self.nodes // rows
        if rows * columns != self.nodes:
            raise InputError(f"{self.nodes} nodes do not fill a grid of {rows} rows and {columns} columns")
        return rows, columns

    def node_count(self) -> int:
        return math.prod(self.shape())

    def edges(self, rng: random.Random) -> list[Edge]:
        check_size(self.node_count(), 0)
        cells, columns = range(self.node_count()), self.shape()[1]
        across = [(cell, cell + 1) for cell in cells if (cell + 1) % columns]
        return across + [(cell, cell + columns) for cell in cells[:-columns]]


class Ring(Generator):
    """A ring."""

    def edges(self, rng: random.Random) -> list[Edge]:
        return [(node, (node + 1) % self.nodes) for node in range(self.nodes)]


class SmallWorld(Generator):
    """Watts and Strogatz's rewired ring."""

    neighbours: int = Field(4, ge=2, multiple_of=2, description="each node's, before rewiring")
    rewire: fields.Share = Field(0.1, description="the share of links that move")

    draws_links = True

    def edges(self, rng: random.Random) -> list[Edge]:
        import networkx

        if self.neighbours >= self.nodes:
            raise InputError("`neighbours` must be less than `nodes`")
        check_size(self.nodes, self.nodes * self.neighbours // 2)
        return list(networkx.watts_strogatz_graph(self.nodes, self.neighbours, self.rewire, seed=rng).edges)


class ScaleFree(Generator):
    """Barabási and Albert's growth by preferential attachment."""

    attach: int = Field(2, ge=1, description="the links that each new node makes")

    draws_links = True

    def edges(self, rng: random.Random) -> list[Edge]:
        import networkx

        if self.attach >= self.nodes:
            raise InputError("`attach` must be less than `nodes`")
        check_size(self.nodes, (self.nodes - self.attach) * self.attach)
        return list(networkx.barabasi_albert_graph(self.nodes, self.attach, seed=rng).edges)


class FatTree(Generator):
    """A data centre's switches, with links of 2 µs. The first k²/2 are the edge switches."""

    nodes: int = Field(20, ge=5, le=MAX_NODES, description="follows from `k`")
    k: int = Field(4, ge=2, le=56, multiple_of=2, description="the ports of each switch")

    usual_latency = (2 * US, 2 * US)

    def node_count(self) -> int:
        count = 5 * self.k**2 // 4
        if "nodes" in self.model_fields_set and self.nodes != count:
            raise InputError(f"a fat-tree with k = {self.k} has {count} nodes; give `k` alone")
        return count

    def edges(self, rng: random.Random) -> list[Edge]:
        """Al-Fares, Loukissas and Vahdat's. Edge switches come first, then aggregation, then the core."""
        half, layer = self.k // 2, self.k**2 // 2
        check_size(self.node_count(), 2 * layer * half)
        uplinks = [(switch, up) for switch in range(layer) for up in range(half)]
        pods = [(switch, layer + switch - switch % half + up) for switch, up in uplinks]
        return pods + [(layer + switch, 2 * layer + switch % half * half + up) for switch, up in uplinks]


GENERATORS: dict[str, type[Generator]] = {
    "sparse": Sparse,
    "grid": Grid,
    "ring": Ring,
    "small-world": SmallWorld,
    "scale-free": ScaleFree,
    "fat-tree": FatTree,
}
