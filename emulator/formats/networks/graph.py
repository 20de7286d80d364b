"""What most topology files come down to: nodes by id, and edges, each with attributes as text."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

from emulator.errors import InputError, located, quoted, unknown
from emulator.formats.networks.circuits import PlacedLink, joined, opposite_rows
from emulator.formats.networks.link_attributes import Edge, read_links
from emulator.formats.networks.node_attributes import Item, read_nodes
from emulator.network.draft import Draft
from emulator.network.limits import MAX_RECORDS, check_count, check_size
from emulator.network.topology import MatrixEntry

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

    def add_node(self, node_id: str, where: str, attributes: dict[str, str] | None = None) -> None:
        with located(where):
            if not node_id:
                raise InputError("the node has no id")
            if node_id in self.nodes:
                raise InputError(f"two nodes have the id {quoted(node_id)}")
            check_size(len(self.nodes) + 1, 0)
        self.nodes[node_id] = Item(where, attributes or {})

    def mention(self, node_id: str, where: str) -> None:
        """For formats in which a node exists by being named."""
        if node_id not in self.nodes:
            self.add_node(node_id, where)

    def add_edge(self, edge: Edge) -> None:
        with located(edge.where):
            check_size(0, len(self.edges) + 1)
            for end in ("source", "target"):
                if not getattr(edge, end):
                    raise InputError(f"the {'row' if self.separator else 'link'} has no {end}")
        self.edges.append(edge)

    def add_demand(self, demand: MatrixEntry) -> None:
        with located(demand.where):
            check_count(len(self.demands) + 1, MAX_RECORDS, "demands")
        self.demands.append(demand)

    def draft(self, directed: bool | None = None) -> Draft:
        """`directed` overrides what the file says."""
        as_stated = self.directed and not self.joins_opposites
        draft = Draft(directed=as_stated if directed is None else directed, notes=self.notes)
        names = read_nodes(self.nodes, bool(self.separator), self.usually_degrees, draft)
        edges = [_named(edge, names) for edge in self.edges]
        links = read_links(edges, self.separator, draft)
        placed = [PlacedLink(link, edge.where) for link, edge in zip(links, edges, strict=True)]
        if directed is not None:
            placed = [PlacedLink(replace(link, one_way=None), where) for link, where in placed]
        pairs = opposite_rows(placed, by_id_only=draft.directed or not self.directed)
        if draft.directed:
            # The rows stay apart, so a circuit's id can only be the first one's.
            for second in pairs.values():
                placed[second] = placed[second]._replace(link=replace(placed[second].link, id=None))
        else:
            placed = joined(placed, pairs, draft.notes, directed is None or not self.directed)
        for link, where in placed:
            with located(where):
                draft.add_link(link)
        draft.demands = [_named(demand, names) for demand in self.demands]
        return draft


def _named(record: _Record, names: dict[str, str]) -> _Record:
    for end in (record.source, record.target):
        if end not in names:
            raise InputError(unknown("node", end, names).cause, record.where)
    return record._replace(source=names[record.source], target=names[record.target])
