"""Edge lists: a table with one link a row."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path

from emulator.errors import InputError, located, quoted
from emulator.formats.columns import ENDS, NUMBERED_END, find_columns, roles_in
from emulator.formats.networks.graph import Graph
from emulator.formats.networks.link_attributes import Edge, link_columns
from emulator.formats.table import NoHeaderError, Row, read_table
from emulator.formats.writing import from_spreadsheet_text
from emulator.network.limits import MAX_LINKS
from emulator.network.names import clean_name, likeness

_TYPES = {"directed": True, "undirected": False}
# How networkx writes an edge's data, as in {'weight': 3}.
_KEY_AND_VALUE = re.compile(r"'([^']+)': (?:np\.\w+\()?'?([^',})]*)")


def headed_edges(path: Path) -> list[Edge]:
    table = read_table(path, lambda cells: roles_in(cells, ENDS) == ENDS.keys(), "source,target,latency")
    line, headings = next(table)
    with located(f"{path}:{line}"):
        columns = find_columns(headings, {**ENDS, "type": "type"})
        others = {
            at: heading
            for at, heading in enumerate(headings)
            if heading and at not in (columns[end].position for end in ENDS)
        }
        link_columns(list(others.values()))
    rows = list(islice(table, MAX_LINKS + 1))
    if not rows:
        raise InputError("the table lists no links", f"{path}:{line}")
    source, target = (columns[end].position for end in ENDS)
    if any(
        headings[source] == row.cells[target] or headings[target] == row.cells[source]
        for row in rows
        if NUMBERED_END.fullmatch(headings[source])
    ):
        raise NoHeaderError("source,target,latency", path)
    # Gephi's tables say how to read each row.
    kinds = [row.cells[columns["type"].position].casefold() if "type" in columns else "" for row in rows]
    if set(kinds) <= _TYPES.keys():
        del others[columns["type"].position]
    else:
        kinds = [""] * len(rows)
    return [
        Edge(
            f"{path}:{line}",
            from_spreadsheet_text(cells[source]),
            from_spreadsheet_text(cells[target]),
            {heading: from_spreadsheet_text(cells[at]) for at, heading in others.items() if cells[at]},
            _TYPES.get(kind),
        )
        for (line, cells), kind in zip(rows, kinds, strict=True)
    ]


def headless_edges(rows: list[Row], path: Path) -> list[Edge] | None:
    """Two nodes and perhaps a cost. None unless the first row is plainly a link, and no title or header."""
    edges = []
    for line, (source, *rest) in rows[: MAX_LINKS + 1]:
        data = " ".join(rest[1:]).strip()
        if not rest or not re.fullmatch(r"\{.*\}|[-+]?[\d.,]+(e[-+]?\d+)? ?(ms|us|s)?|", data):
            return None
        attributes = dict(_KEY_AND_VALUE.findall(data)) if data.startswith("{") else {"cost": data}
        edges.append(Edge(f"{path}:{line}", source, rest[0], attributes))
    uses = Counter(end for edge in edges for end in (edge.source, edge.target))
    first = edges[0]
    is_link = any(rows[0].cells[2:]) or uses[first.source] + uses[first.target] > 2 or first.source.isdigit()
    return edges if is_link else None


def edge_list_graph(edges: list[Edge], graph: Graph, directed: bool | None) -> Graph:
    """`graph` holds the nodes of a node table, if there is one."""
    spellings, listed = {likeness(node): node for node in graph.nodes}, len(graph.nodes)
    for edge in edges:
        with located(edge.where):
            source, target = (end and clean_name(end) for end in (edge.source, edge.target))
            graph.add_edge(edge._replace(source=source, target=target))
            for name in (source, target):
                if name not in graph.nodes:
                    _check_spelling(name, spellings)
                    graph.add_node(name, edge.where)
    if listed and len(graph.nodes) > listed:
        missing = list(graph.nodes)[listed:]
        graph.notes.append(f"nodes that the node table lacks: {len(missing):,}, such as {missing[0]}")

    first_places = {
        (edge.source, edge.target): edge.where for edge in graph.edges[::-1] if edge.source != edge.target
    }
    pairs = list(
        dict.fromkeys((edge.source, edge.target) for edge in graph.edges if edge.source != edge.target)
    )
    both_ways = [pair for pair in pairs if pair[::-1] in first_places]
    if directed is None and edges[0].one_way is not None:
        graph.directed = all(edge.one_way for edge in edges)
    elif directed is None and 0 < len(both_ways) < len(pairs):
        lone = next(pair for pair in pairs if pair[::-1] not in first_places)
        raise InputError(
            f"{' to '.join(both_ways[0])} is listed both ways but {' to '.join(lone)} only one way, so the "
            "links could be directed or not; pass --directed or --undirected, "
            "or set `directed` under `topology`",
            first_places[both_ways[0][::-1]],
        )
    else:
        graph.directed = bool(both_ways) if directed is None else directed
        if both_ways and not graph.directed:
            graph.notes.append(f"pairs listed both ways became parallel links: {len(both_ways) // 2}")
    return graph


def _check_spelling(name: str, spellings: dict[str, str]) -> None:
    earlier = spellings.setdefault(likeness(name), name)
    if earlier != name:
        raise InputError(
            f"{quoted(name)} and {quoted(earlier)} differ only in letter case or the like; "
            "spell them alike if they are one node, or rename one"
        )
