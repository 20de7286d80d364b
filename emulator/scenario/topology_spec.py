"""The `topology` section, and the network that it describes."""

import math
import random
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, WrapValidator, model_validator

from emulator.errors import InputError, located, unknown
from emulator.formats.networks.node_link import NetworkxGraph, networkx_graph
from emulator.formats.networks.sources import read_source
from emulator.network import generators
from emulator.network.draft import Defaults, Draft, DraftLink
from emulator.network.limits import MAX_NODES, check_size
from emulator.network.streams import stream
from emulator.network.strict import StrictModel, error_at
from emulator.network.topology import DEFAULT_QUEUE, Topology
from emulator.network.units import BANDWIDTH, US
from emulator.scenario import fields
from emulator.scenario.document import Document
from emulator.scenario.fields import Latency, LinkRef, Name


class LinkSpec(StrictModel):
    source: Name = Field(alias="from")
    target: Name = Field(alias="to")
    id: Name | None = None
    latency: Latency | None = None
    bandwidth: fields.Bandwidth | None = None
    queue: fields.Queue | None = None
    loss: fields.Loss | None = None
    metric: fields.Metric | None = None
    one_way: bool | None = None

    def draft(self) -> DraftLink:
        return DraftLink(**dict(self))


class NodeSpec(StrictModel):
    name: Name
    lon: float | None = Field(None, ge=-180, le=180)
    lat: float | None = Field(None, ge=-90, le=90)
    x: float | None = None
    y: float | None = None
    service_rate: fields.ServiceRate | None = None
    queue: fields.Queue | None = None

    @model_validator(mode="after")
    def _has_one_whole_position(self) -> Self:
        given = {key for key in ("lon", "lat", "x", "y") if getattr(self, key) is not None}
        if given not in (set(), {"lon", "lat"}, {"x", "y"}):
            raise InputError("a position is either `lon` and `lat`, or `x` and `y`")
        return self


class DefaultsSpec(StrictModel):
    latency: Latency | None = None
    bandwidth: fields.Bandwidth = math.inf
    queue: fields.Queue = DEFAULT_QUEUE
    loss: fields.Loss = 0.0
    service_rate: fields.ServiceRate = math.inf
    node_queue: fields.Queue = DEFAULT_QUEUE

    def defaults(self) -> Defaults:
        return Defaults(**dict(self))


def _as_range(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value, value)


class Generator(StrictModel):
    kind: str
    nodes: int = Field(12, ge=3, le=MAX_NODES)
    latency: Annotated[tuple[Latency, Latency], BeforeValidator(_as_range)] | None = None
    step: Latency = 1
    seed: int | None = None

    directed: ClassVar[bool] = False
    usual_latency: ClassVar[tuple[int, int] | None] = None

    @abstractmethod
    def edges(self, rng: random.Random) -> list[generators.Edge]: ...

    def node_count(self) -> int:
        return self.nodes

    @model_validator(mode="after")
    def _range_ascends(self) -> Self:
        if self.latency and self.latency[0] > self.latency[1]:
            raise error_at("latency", "a range is written [lowest, highest]")
        return self


class Sparse(Generator):
    out_degree: float = Field(2, ge=2, le=MAX_NODES)
    spread: float = Field(0, ge=0, le=MAX_NODES)

    directed = True
    usual_latency = (50 * US, 950 * US)

    def edges(self, rng: random.Random) -> list[generators.Edge]:
        return generators.sparse(self.nodes, self.out_degree, self.spread, rng)


class Grid(Generator):
    nodes: int = Field(36, ge=2, le=MAX_NODES)
    rows: int | None = Field(None, ge=1, le=MAX_NODES)
    columns: int | None = Field(None, ge=1, le=MAX_NODES)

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

    def edges(self, rng: random.Random) -> list[generators.Edge]:
        check_size(self.node_count(), 0)
        return generators.grid(*self.shape())


class Ring(Generator):
    def edges(self, rng: random.Random) -> list[generators.Edge]:
        return generators.ring(self.nodes)


class SmallWorld(Generator):
    neighbours: int = Field(4, ge=2, multiple_of=2)
    rewire: fields.Share = 0.1

    def edges(self, rng: random.Random) -> list[generators.Edge]:
        if self.neighbours >= self.nodes:
            raise InputError("`neighbours` must be less than `nodes`")
        return generators.small_world(self.nodes, self.neighbours, self.rewire, rng)


class ScaleFree(Generator):
    attach: int = Field(2, ge=1)

    def edges(self, rng: random.Random) -> list[generators.Edge]:
        if self.attach >= self.nodes:
            raise InputError("`attach` must be less than `nodes`")
        return generators.scale_free(self.nodes, self.attach, rng)


GENERATORS: dict[str, type[Generator]] = {
    "sparse": Sparse,
    "grid": Grid,
    "ring": Ring,
    "small-world": SmallWorld,
    "scale-free": ScaleFree,
}


def _as_node(value: object) -> object:
    return value if isinstance(value, dict) else {"name": value}


def _or_graph(value: object, validate: Callable[[object], object]) -> object:
    return value if isinstance(value, NetworkxGraph) else validate(value)


class TopologySpec(StrictModel):
    source: Annotated[fields.FileName | None, WrapValidator(_or_graph)] = None
    node_table: fields.FileName | None = None
    scale_bandwidth: fields.Scale = 1.0
    links: list[LinkSpec] | None = None
    generate: Annotated[Generator, BeforeValidator(fields.variant_by("kind", GENERATORS))] | None = None
    directed: bool | None = None
    nodes: list[Annotated[NodeSpec, BeforeValidator(_as_node)]] = Field(default_factory=list)
    defaults: DefaultsSpec = Field(default_factory=DefaultsSpec)
    groups: dict[Name, Annotated[list[LinkRef], Field(min_length=1)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.source, self.links, self.generate)) != 1:
            raise InputError("give exactly one of `source`, `links` and `generate`")
        if self.node_table and not isinstance(self.source, str):
            raise error_at("node_table", "a node table goes only with an edge list")
        return self


def build_topology(spec: TopologySpec, seed: int, folder: Path, document: Document) -> Topology:
    if isinstance(spec.source, NetworkxGraph):
        draft = networkx_graph(spec.source).draft(spec.directed)
    elif spec.source is not None:
        with document.at("topology", "source"):
            draft = read_source(spec.source, folder, spec.directed, spec.node_table).draft(spec.directed)
    elif spec.generate is not None:
        with document.at("topology", "generate"):
            draft = _generate(spec.generate, spec, seed)
    else:
        draft = Draft(directed=bool(spec.directed))

    described: set[str] = set()
    for index, node in enumerate(spec.nodes):
        with document.at("topology", "nodes", index):
            if node.name in described:
                raise InputError(f"the node {node.name!r} is listed twice")
            if spec.links is None and node.name not in draft.nodes:
                raise unknown("node", node.name, draft.nodes)
            described.add(node.name)
            _describe(node, draft)
    for index, link in enumerate(spec.links or []):
        with document.at("topology", "links", index):
            draft.add_link(link.draft())
    with document.at("topology", "scale_bandwidth"):
        draft.links = [_scaled(link, spec.scale_bandwidth) for link in draft.links]
    with document.at("topology"), located(str(folder / spec.source) if isinstance(spec.source, str) else ""):
        return draft.complete(spec.defaults.defaults())


def _scaled(link: DraftLink, scale: float) -> DraftLink:
    if link.bandwidth is None or scale == 1:
        return link
    return replace(link, bandwidth=BANDWIDTH.parse(f"{link.bandwidth * scale:.12g}"))


def _generate(generator: Generator, spec: TopologySpec, seed: int) -> Draft:
    rng = stream(seed if generator.seed is None else generator.seed, "topology")
    latency = generator.latency or (generator.usual_latency if spec.defaults.latency is None else None)
    draft = generators.draft_of(
        generator.node_count(), generator.edges(rng), latency, generator.step or 1, rng
    )
    draft.directed = generator.directed if spec.directed is None else spec.directed
    return draft


def _describe(spec: NodeSpec, draft: Draft) -> None:
    node = draft.add_node(spec.name)
    node.service_rate = spec.service_rate or node.service_rate
    node.queue = node.queue if spec.queue is None else spec.queue
    for geographic, (across, up) in ((True, (spec.lon, spec.lat)), (False, (spec.x, spec.y))):
        if across is not None and up is not None:
            if geographic != draft.geographic and any(other.position for other in draft.nodes.values()):
                raise InputError("positions cannot mix `lon` and `lat` with `x` and `y`")
            node.position, draft.geographic = (across, up), geographic
