"""What most topology files come down to: nodes by id, and edges, each with attributes as text."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from emulator.errors import InputError, located, quoted, unknown
from emulator.formats.networks.link_attributes import Edge, read_links
from emulator.formats.networks.node_attributes import Item, read_nodes
from emulator.network.draft import Draft, DraftLink
from emulator.network.limits import MAX_RECORDS, check_count, check_size
from emulator.network.topology import Demand

_Record = TypeVar("_Record", Edge, Demand)


@dataclass
class Graph:
    """Edges and demands name nodes by id. Only a table, which people type, has a `separator`."""

    directed: bool = False
    nodes: dict[str, Item] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    demands: list[Demand] = field(default_factory=list)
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

    def add_demand(self, demand: Demand) -> None:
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
        placed = [_Placed(link, edge.where) for link, edge in zip(links, edges, strict=True)]
        if directed is not None:
            placed = [_Placed(replace(link, one_way=None), where) for link, where in placed]
        if self.directed and not draft.directed:
            placed = _joined(placed, [] if self.joins_opposites else draft.notes)
        for link, where in placed:
            with located(where):
                draft.add_link(link)
        draft.demands = [_named(demand, names) for demand in self.demands]
        return draft


class _Placed(NamedTuple):
    link: DraftLink
    where: str


def _named(record: _Record, names: dict[str, str]) -> _Record:
    for end in (record.source, record.target):
        if end not in names:
            raise InputError(unknown("node", end, names).cause, record.where)
    return record._replace(source=names[record.source], target=names[record.target])


def _joined(placed: list[_Placed], notes: list[str]) -> list[_Placed]:
    """Each link and the one that runs against it, as one."""
    kept: list[_Placed] = []
    waiting: defaultdict[tuple[str, str], list[DraftLink]] = defaultdict(list)
    pairs: Counter[bool] = Counter()
    for link, where in placed:
        if opposite := waiting[link.target, link.source]:
            first = opposite.pop(0)
            pairs[first == replace(link, source=first.source, target=first.target, id=first.id)] += 1
        else:
            waiting[link.source, link.target].append(link)
            kept.append(_Placed(link, where))
    if pairs:
        notes.append(f"pairs of opposite links joined into one: {pairs.total():,}")
    if pairs[False]:
        notes.append(f"of those, pairs that differ, and take the first one's settings: {pairs[False]:,}")
    return kept
