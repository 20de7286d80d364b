"""Edge lists: a table with one link a row."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path

from emulator.errors import Caveat, InputError, located, quoted
from emulator.formats.networks.attributes.idle_links import IN_IDLE_SECTION
from emulator.formats.networks.attributes.line_rates import named_rate
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.attributes.link_headings import HEADINGS, link_columns
from emulator.formats.networks.attributes.link_ids import with_best_ids
from emulator.formats.networks.graph import FileGraph
from emulator.formats.tables import states
from emulator.formats.tables.columns import ENDS, NUMBERED_END, find_columns, lacking, named
from emulator.formats.tables.numbers import NO, YES
from emulator.formats.tables.sections import Sections
from emulator.formats.tables.sheets import refuse_shared_amounts
from emulator.formats.tables.spans import table_of_spans
from emulator.formats.tables.table import NoHeaderError, Row, read_table
from emulator.formats.text import counted
from emulator.formats.writing import from_spreadsheet_text
from emulator.network.limits import MAX_LINKS
from emulator.network.names import check_spelling, clean_name, likeness

_ADVICE = "the header should be like source,target,latency, or write `columns: {HEADING: source}`"
# Columns that say which rows are one-way, as Gephi's `Type` does. Each has the words for that, and for not.
_DIRECTIONS = {"type": "type,direction$", "one_way": "one way$,directed$", "two_way": "bidirectional$"}
_KINDS = ("directed", "one-way", "unidirectional"), ("undirected", "two-way", "both", "bidirectional")
_WORDS = {"type": _KINDS, "one_way": (YES, (*NO, "")), "two_way": (NO, YES)}
# A table whose ends share a column has its header known by one of these.
_SETTINGS = [[role] for role in ("bandwidth", "metric", "latency", "distance", "cost", "member speed")]
_NO_NODE = ("n/a", "#n/a", "-", "?", "tbc", "tbd")
_COUNT = re.compile(r"[0-9]{1,8}")
# How networkx writes an edge's data, as in {'weight': 3}.
_KEY_AND_VALUE = re.compile(r"'([^']+)': (?:np\.\w+\()?'?([^',})]*)")


def lacking_ends(cells: list[str]) -> list[str]:
    return lacking(cells, ENDS, list(ENDS))


def headed_edges(path: Path) -> tuple[str, list[Edge]]:
    """With the table's separator."""
    try:
        table = read_table(path, lacking_ends, _ADVICE)
    except NoHeaderError:
        if not (spans := table_of_spans(path, lambda cells: lacking(cells, HEADINGS, *_SETTINGS))):
            raise
        table = spans
    line, headings = table.header.line, named(table.header.cells)
    with located(f"{path}:{line}"):
        columns = find_columns(headings, ENDS | _DIRECTIONS)
        source, target = (columns[end].position for end in ENDS)
        others = {at: one for at, one in enumerate(headings) if at not in (source, target)}
        rate = link_columns(list(others.values())).get("bandwidth")
    rows = [row for row in islice(table.rows, MAX_LINKS + 1) if not _holds_a_place(row, source, target)]
    nodes = {cells[at] for _, cells in rows if cells[source] and cells[target] for at in (source, target)}
    rows = list((sections := Sections(path, table.comments, nodes)).rows(rows))
    if not rows:
        raise InputError("the table lists no links", f"{path}:{line}")
    ends = {line: (cells[source], cells[target]) for line, cells in rows}
    if rate:
        rate = rate._replace(position=headings.index(rate.heading))
        refuse_shared_amounts(path, rate, "bandwidth", ends.items())
    with located(f"{path}:{line}"):
        others = with_best_ids(others, rows, list(ends.values()))
    is_linked = any(headings[source] == row[target] or headings[target] == row[source] for _, row in rows)
    if is_linked and NUMBERED_END.fullmatch(headings[source]):
        raise NoHeaderError(f"the first row is a link, and no header; {_ADVICE}", f"{path}:{line}")
    one_way: list[bool | None] = [None] * len(rows)
    for role in sorted(columns.keys() & _WORDS.keys()):
        (at, heading, _), (yes, no) = columns[role], _WORDS[role]
        if not (unclear := [row.line for row in rows if row.cells[at].casefold() not in (*yes, *no)]):
            one_way = [row.cells[at].casefold() in yes for row in rows]
            del others[at]
        elif role != "type" or len(unclear) < len(rows):
            raise InputError(f"cannot tell the direction from {quoted(heading)}", f"{path}:{unclear[0]}")
    edges, file = [], str(path)
    for (line, cells), is_one_way in zip(rows, one_way, strict=True):
        texts = list(map(from_spreadsheet_text, cells))
        attributes = {heading: texts[at] for at, heading in others.items() if texts[at]}
        if line in sections.idle_lines:
            attributes[IN_IDLE_SECTION] = "yes"
        edges.append(Edge(f"{file}:{line}", texts[source], texts[target], attributes, is_one_way))
    return table.separator, edges


def _holds_a_place(row: Row, source: int, target: int) -> bool:
    """As `Spare,n/a,n/a` does, which has no ends and nothing but a name."""
    has_no_ends = row.cells[source].casefold() in _NO_NODE and row.cells[target].casefold() in _NO_NODE
    return has_no_ends and not any(
        cell[:1].isdigit() or named_rate(cell) or states.is_live(cell) for cell in row.cells
    )


def headless_edges(rows: list[Row], path: Path) -> list[Edge]:
    """Two nodes and perhaps a cost. Empty unless the first row is plainly a link, and no title or header."""
    edges, counts, links = [], rows[0].filled, [row.filled[:2] for row in rows[1:] if len(row.filled) > 1]
    nodes = len({end for link in links for end in link})
    counts_nodes = all(map(_COUNT.fullmatch, counts)) and nodes <= int(counts[0]) <= 2 * nodes
    if counts_nodes and (len(counts) == 1 or str(len(links)) in counts[1:]):
        cause = "this line seems to count the nodes and links; put a header such as source,target there"
        raise InputError(cause, f"{path}:{rows[0].line}")
    for line, (source, *rest) in rows[: MAX_LINKS + 1]:
        data = " ".join(rest[1:]).strip()
        if not rest or not re.fullmatch(r"\{.*\}|[-+]?[\d.,]+(e[-+]?\d+)? ?(ms|us|s)?|", data):
            return []
        attributes = dict(_KEY_AND_VALUE.findall(data)) if data.startswith("{") else {"cost": data}
        edges.append(Edge(f"{path}:{line}", source, rest[0], attributes))
    uses = Counter(end for edge in edges for end in (edge.source, edge.target))
    first = edges[0]
    is_link = any(rows[0].cells[2:]) or uses[first.source] + uses[first.target] > 2 or first.source.isdigit()
    return edges if is_link else []


def edge_list_graph(edges: list[Edge], graph: FileGraph, directed: bool | None) -> FileGraph:
    """`graph` holds the nodes of a node table, if there is one."""
    if graph.nodes and not any(edge.source in graph.nodes or edge.target in graph.nodes for edge in edges):
        first, item = next(iter(graph.nodes.items()))
        cause = f"no link names any node of the node table, such as {quoted(first)}"
        raise InputError(
            f"{cause}; say which column names them, as in `columns: {{HEADING: id}}`", item.where
        )
    graph.edges = edges
    graph.leave_out_idle()
    edges, graph.edges = graph.edges, []
    spellings, listed = {likeness(node): node for node in graph.nodes}, len(graph.nodes)

    def node_called(text: str, where: str) -> str:
        if not text or text in graph.nodes:
            return text
        with located(where):
            if text.casefold() in _NO_NODE:
                raise InputError(f"the row has {quoted(text)} for an end; fill it in, or delete the row")
            if (name := clean_name(text)) not in graph.nodes:
                check_spelling(name, spellings)
                graph.add_node(name, where)
        return name

    for where, source, target, attributes, one_way in edges:
        ends = node_called(source, where), node_called(target, where)
        graph.add_edge(Edge(where, *ends, attributes, one_way))
    graph.notes += counted(
        "nodes that the node table lacks", list(graph.nodes)[listed:] if listed else [], Caveat
    )
    linked = {end for edge in graph.edges for end in (edge.source, edge.target)}
    graph.notes += counted(
        "nodes of the node table with no link", [name for name in graph.nodes if name not in linked], Caveat
    )

    pairs: dict[tuple[str, str], str] = {}
    for edge in (edge for edge in graph.edges if edge.source != edge.target):
        pairs.setdefault((edge.source, edge.target), edge.where)
    both_ways = [pair for pair in pairs if pair[::-1] in pairs]
    if directed is None and edges[0].one_way is not None:
        graph.directed = all(edge.one_way for edge in edges)
    elif directed is None and 0 < len(both_ways) < len(pairs):
        lone = next(pair for pair in pairs if pair[::-1] not in pairs)
        raise InputError(
            f"{' to '.join(both_ways[0])} is listed both ways but {' to '.join(lone)} only one way, so the "
            "links could be directed or not; pass --directed or --undirected, "
            "or set `directed` under `topology`",
            pairs[both_ways[0][::-1]],
        )
    else:
        graph.directed = bool(both_ways) if directed is None else directed
        if both_ways and not graph.directed:
            graph.warn(f"pairs listed both ways became parallel links: {len(both_ways) // 2}")
        elif both_ways and directed is None and _lists_circuits(edges):
            graph.joins_opposites = True
            # A row that finds no opposite stays one-way.
            graph.edges = [edge._replace(one_way=True) for edge in graph.edges]
    return graph


def _lists_circuits(edges: list[Edge]) -> bool:
    """As opposed to the arcs of a directed graph, which have no more than a cost."""
    headings = list(dict.fromkeys(heading for edge in edges for heading in edge.attributes))
    return bool(link_columns(headings).keys() & {"bandwidth", "metric", "source interface", "id"})
