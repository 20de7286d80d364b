"""What most topology files come down to: nodes by id, and edges, each with attributes as text."""

import math
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TypeVar

from emulator.errors import Caveat, InputError, located, quoted, unknown
from emulator.formats.networks.attributes.bundles import with_bundles
from emulator.formats.networks.attributes.circuits import PlacedLink, joined, opposite_rows
from emulator.formats.networks.attributes.idle_links import are_in_service, as_unused, carrying
from emulator.formats.networks.attributes.link_attributes import Edge, is_from_the_zoo, read_links
from emulator.formats.networks.attributes.node_attributes import Item, Position, read_nodes
from emulator.formats.tables.sections import advice_on
from emulator.formats.text import counted
from emulator.network.draft import Draft, DraftLink
from emulator.network.limits import MAX_LINKS, MAX_RECORDS, check_count, check_size
from emulator.network.topology import MatrixEntry, UnusedLink

_Record = TypeVar("_Record", Edge, MatrixEntry)


@dataclass
class FileGraph:
    """Edges and demands name nodes by id. Only a table, which people type, has a `separator`."""

    directed: bool = False
    nodes: dict[str, Item] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    demands: list[MatrixEntry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    separator: str = ""
    # Whether `x` and `y` are longitude and latitude, unless their values say otherwise.
    usually_degrees: bool = False
    # Whether each two-way link is listed as two edges, as in a symmetric matrix.
    joins_opposites: bool = False
    # When the demands were measured, as the file writes it.
    time: str = ""
    unused: list[UnusedLink] = field(default_factory=list)
    _has_only_live: bool = False

    def add_node(self, node_id: str, where: str, attributes: dict[str, str] | None = None) -> None:
        with located(where):
            if not node_id:
                raise InputError("the node has no id")
            if node_id in self.nodes:
                raise InputError(f"two nodes have the id {quoted(node_id)}")
            check_size(len(self.nodes) + 1, 0)
        self.nodes[node_id] = Item(where, attributes or {})

    def warn(self, caveat: str) -> None:
        self.notes.append(Caveat(caveat))

    def mention(self, node_id: str, where: str) -> None:
        """For formats in which a node exists by being named."""
        if node_id not in self.nodes:
            self.add_node(node_id, where)

    def add_edge(self, edge: Edge) -> None:
        if len(self.edges) >= MAX_LINKS:
            with located(edge.where):
                check_size(0, len(self.edges) + 1)
        if not (edge.source and edge.target):
            what, end = "row" if self.separator else "link", "target" if edge.source else "source"
            filled = list(filter(None, [edge.source, edge.target, *edge.attributes.values()]))
            advice = f"; {advice_on(filled[0])}" if self.separator and len(filled) == 1 else ""
            raise InputError(f"the {what} has no {end}{advice}", edge.where)
        self.edges.append(edge)

    def add_demand(self, demand: MatrixEntry) -> None:
        with located(demand.where):
            check_count(len(self.demands) + 1, MAX_RECORDS, "demands")
        self.demands.append(demand)

    def leave_out_idle(self) -> None:
        """Planned circuits, the links of a retired node and the like become `unused`."""
        if self._has_only_live:
            return
        self._has_only_live, is_table = True, bool(self.separator)
        serving = are_in_service(list(self.nodes.values()), is_table)
        gone = [name for name, is_live in zip(self.nodes, serving, strict=True) if not is_live]
        self.notes += counted("nodes that are not in service, and are left out", gone)
        self.nodes = dict(compress(self.nodes.items(), serving))
        live, idle, idle_nodes = list[Edge](), list[Edge](), set(gone)
        for edge, is_live in zip(self.edges, are_in_service(self.edges, is_table), strict=True):
            (live if is_live and idle_nodes.isdisjoint(edge[1:3]) else idle).append(edge)
        if idle and not live:
            raise InputError("no link is in service", idle[0].where)
        if idle:
            self.unused += as_unused(idle, is_table)
            self.notes.append(
                f"links that are not in service, and carry nothing: {len(idle):,} of {len(self.edges):,}"
            )
        self.edges = live

    def places(self) -> tuple[dict[str, Position], bool]:
        """Of the nodes that have one, by id, and whether they are on the globe."""
        draft = FileGraph(nodes=self.nodes, usually_degrees=True).draft()
        nodes = zip(self.nodes, draft.nodes.values(), strict=True)
        return {name: node.position for name, node in nodes if node.position}, draft.geographic

    def draft(self, directed: bool | None = None) -> Draft:
        """`directed` overrides what the file says."""
        as_stated = self.directed and not self.joins_opposites
        draft = Draft(directed=as_stated if directed is None else directed, notes=self.notes)
        self.leave_out_idle()
        draft.unused = list(self.unused)
        names = read_nodes(self.nodes, bool(self.separator), self.usually_degrees, draft)
        edges = [_named(edge, names) for edge in self.edges]
        links = read_links(edges, self.separator, draft)
        placed = [PlacedLink(link, edge.where) for link, edge in zip(links, edges, strict=True)]
        if self.separator:
            placed = with_bundles(placed, draft.notes)
        if all(link.bandwidth == 0 for link in links):
            placed = [
                PlacedLink(replace(link, bandwidth=None, unknown=("bandwidth",)), at) for link, at in placed
            ]
        if directed is not None:
            placed = [PlacedLink(replace(link, one_way=None), where) for link, where in placed]
        pairs = opposite_rows(placed, by_id_only=draft.directed or not self.directed)
        if draft.directed:
            # The rows stay apart, so a circuit's id can only be the first one's.
            for second in pairs.values():
                placed[second] = placed[second]._replace(link=replace(placed[second].link, id=None))
        else:
            placed = joined(placed, pairs, draft.notes, directed is None or not self.directed)
        placed = carrying(placed, draft)
        draft.blanks = {} if is_from_the_zoo(edges) else _blanks(placed)
        for link, where in placed:
            try:
                draft.add_link(link)
            except InputError as error:
                raise InputError(error.cause, where) from None
        draft.demands = [_named(demand, names) for demand in self.demands]
        return draft


def _blanks(placed: list[PlacedLink]) -> dict[str, list[str]]:
    links = [one for one in placed if one.link.source != one.link.target]

    def lacks(link: DraftLink, key: str) -> bool:
        return not (getattr(link, key) or (key == "metric" and link.is_by_cost))

    return {
        key: places
        for key in ("bandwidth", "metric")
        if any(getattr(link, key) not in (None, math.inf) or key in link.unknown for link, _ in links)
        and (places := [where for link, where in links if lacks(link, key)])
    }


def _named(record: _Record, names: dict[str, str]) -> _Record:
    for end in (record.source, record.target):
        if end not in names:
            raise InputError(unknown("node", end, names).cause, record.where)
    source, target = names[record.source], names[record.target]
    is_same = (source, target) == (record.source, record.target)
    return record if is_same else record._replace(source=source, target=target)
