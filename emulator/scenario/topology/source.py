"""Where a network comes from: how it is built, how it is written out again, and what it leaves idle."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from emulator.errors import InputError, located, spelling, unknown
from emulator.formats.networks.attributes.group_lists import split_group_lists
from emulator.formats.networks.attributes.named_circuits import join_named_circuits
from emulator.formats.networks.databases.dump import is_dump
from emulator.formats.networks.node_link import NetworkxGraph, networkx_graph
from emulator.formats.networks.sources import read_source
from emulator.network.draft import Draft, DraftLink
from emulator.network.limits import check_routing_state
from emulator.network.topology import NodeConfig, Topology
from emulator.routers.interface import Router
from emulator.scenario.document import Document
from emulator.scenario.history.spec import CalendarSpec
from emulator.scenario.topology.disciplines import with_checked_disciplines
from emulator.scenario.topology.dumped import dumped_draft
from emulator.scenario.topology.spec import (
    LinkSpec,
    NodeSpec,
    TopologySpec,
    scaled_bandwidth,
    scaled_bandwidths,
)
from emulator.scenario.topology.written import nodes_and_links

# Why a key has no effect, and what to do.
Reason = tuple[str, str]


class TopologySource:
    """A network whose links are fixed: a file, a graph, a generator or a list. Other kinds build on it."""

    # Those that `written` gives a table for, which may be long enough to need a file.
    table_keys: ClassVar[tuple[str, ...]] = ()
    # What this kind has no use for: keys of the section, and settings of the classical routers.
    idle_keys: ClassVar[dict[str, Reason]] = {
        "notice": ("no link moves", "it is for a `schedule` or a `constellation`")
    }
    idle_timers: ClassVar[dict[str, str]] = {"drift": "no link moves"}

    def __init__(self, spec: TopologySpec) -> None:
        self.spec = spec

    def build(self, seed: int, folder: Path, document: Document, is_written_out: bool) -> Topology:
        """Afterwards `spec` holds whatever `written` needs from files."""
        draft, spec = self._begin(seed, folder, document, is_written_out), self.spec
        with document.at("topology", "source"):
            draft.links = with_checked_disciplines(draft)
        described: set[str] = set()
        for index, node in enumerate(spec.nodes):
            with document.at("topology", "nodes", index):
                if node.name in described:
                    raise InputError(f"the node {node.name!r} is listed twice")
                if not self._takes_new_nodes and node.name not in draft.nodes:
                    raise unknown("node", node.name, draft.nodes)
                described.add(node.name)
                _describe(node, draft)
        self._add_links(draft, folder, document)
        with document.at("topology", "endpoints"):
            transit_count = _put_first(draft.endpoints if spec.endpoints is None else spec.endpoints, draft)
        with document.at("topology", "scale_bandwidth"):
            if spec.scale_bandwidth != 1:
                draft.links = [_scaled_link(link, spec.scale_bandwidth) for link in draft.links]
            defaults = spec.scaled_defaults.defaults()
        file = str(folder / spec.source) if isinstance(spec.source, str) else ""
        with document.at("topology"), located(file):
            split_group_lists(draft)
            join_named_circuits(draft)
            topology = self._finish(replace(draft.complete(defaults), transit_count=transit_count))
            check_routing_state(topology.endpoint_count, len(topology.links))
            return topology

    def without_files(self) -> TopologySpec:
        """All of the spec that is still needed once its network is built."""
        spec = self.spec
        return TopologySpec.model_construct(
            defaults=spec.scaled_defaults, groups=spec.groups, notice=spec.notice
        )

    def written(self, topology: Topology) -> dict[str, Any]:
        """Keys that give this network again, with no other file."""
        keys = nodes_and_links(topology, self.spec.scaled_defaults)
        if topology.transit_count:
            keys["endpoints"] = [topology.nodes[node].name for node in topology.endpoints]
        return keys

    def check_calendar(self, topology: Topology, calendar: CalendarSpec | None, document: Document) -> None:
        """Refuses one that the network's own dates do not fit."""

    def usual_settings(self, router: type[Router]) -> dict[str, Any]:
        """Those that take the place of the router's defaults on this kind of network."""
        return {}

    def idle_on_node(self, node: NodeConfig, stated: NodeSpec | None) -> dict[str, Reason]:
        defaults, idle = self.spec.defaults, {}
        if node.service_rate == math.inf and node.queue != defaults.node_queue:
            idle["queue"] = "has no service rate, and so nothing waits", "give it a `service_rate`"
        if not node.relays and node.service_rate not in (defaults.service_rate, math.inf):
            idle["service_rate"] = "does not relay, and only passing packets are served", "leave it out"
        return idle

    def idle_on_links(self, topology: Topology, stated: dict[int, LinkSpec]) -> dict[int, dict[str, Reason]]:
        """Both are by the links' indexes."""
        return {}

    @property
    def _takes_new_nodes(self) -> bool:
        return self.spec.links is not None

    def _begin(self, seed: int, folder: Path, document: Document, is_written_out: bool) -> Draft:
        spec = self.spec
        if isinstance(spec.source, NetworkxGraph):
            return networkx_graph(spec.source).draft(spec.directed)
        if spec.source is not None:
            with document.at("topology", "source"):
                if is_dump(folder / spec.source):
                    return dumped_draft(spec, folder / spec.source, folder, document)
                spec.refuse_keys_of_dumps()
                return read_source(spec.source, folder, spec.directed, spec.node_table).draft(spec.directed)
        if spec.generate is not None:
            with document.at("topology", "generate"):
                return spec.generate.draft(seed, spec.defaults.latency, spec.directed)
        return Draft(directed=bool(spec.directed))

    def _add_links(self, draft: Draft, folder: Path, document: Document) -> None:
        for index, link in enumerate(self.spec.links or []):
            with document.at("topology", "links", index):
                draft.add_link(link.draft())

    def _finish(self, topology: Topology) -> Topology:
        return topology


class MovingSource(TopologySource):
    """A network with links that move."""

    idle_keys: ClassVar[dict[str, Reason]] = {}
    idle_timers: ClassVar[dict[str, str]] = {}

    def usual_settings(self, router: type[Router]) -> dict[str, Any]:
        return router.Settings.on_moving_links


def _put_first(endpoints: list[str] | None, draft: Draft) -> int:
    """Routers can then keep their tables by number. Returns how many other nodes there are."""
    if endpoints is None:
        return 0
    names = {spelling("node", name, draft.nodes) for name in endpoints}
    if len(names) < 2:
        raise InputError("a network needs at least two endpoints")
    draft.nodes = dict(sorted(draft.nodes.items(), key=lambda named: named[0] not in names))
    return len(draft.nodes) - len(names)


def _scaled_link(link: DraftLink, scale: float) -> DraftLink:
    members = tuple(one._replace(bandwidth=scaled_bandwidth(one.bandwidth, scale)) for one in link.members)
    return replace(link, members=members, **scaled_bandwidths(link, scale))


def _describe(spec: NodeSpec, draft: Draft) -> None:
    node = draft.add_node(spec.name)
    node.relays = spec.relays if "relays" in spec.model_fields_set else node.relays
    node.service_rate = spec.service_rate or node.service_rate
    node.queue = node.queue if spec.queue is None else spec.queue
    node.mtbf, node.mttr = spec.mtbf or node.mtbf, spec.mttr or node.mttr
    for geographic, (across, up) in ((True, (spec.lon, spec.lat)), (False, (spec.x, spec.y))):
        if across is not None and up is not None:
            if geographic != draft.geographic and any(other.position for other in draft.nodes.values()):
                raise InputError("positions cannot mix `lon` and `lat` with `x` and `y`")
            node.position, draft.geographic = (across, up), geographic
