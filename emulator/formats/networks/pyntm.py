"""pyNTM's model files: tables of interfaces, nodes and demands, one below the other."""

from itertools import islice
from pathlib import Path

from emulator.errors import Caveat, InputError, located, quoted
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.graph import FileGraph
from emulator.formats.tables.table import read_rows
from emulator.formats.text import read_lines
from emulator.network import units
from emulator.network.limits import MAX_HISTORY_BYTES
from emulator.network.topology import MatrixEntry

_INTERFACES = "interfaces_table"
_NEEDED = {
    _INTERFACES: ["node_object_name", "remote_node_object_name", "cost", "capacity"],
    "nodes_table": ["name"],
    "demands_table": ["source", "dest", "traffic"],
}


def pyntm_graph(path: Path) -> FileGraph | None:
    """None for any other table."""
    if not any(_INTERFACES in line.casefold() for line in islice(read_lines(path, MAX_HISTORY_BYTES), 20)):
        return None
    separator, rows = read_rows(path)
    graph = FileGraph(directed=True, joins_opposites=True, usually_degrees=True, separator=separator)
    graph.warn("read as pyNTM's tables: cost is the metric, and capacity and traffic are taken as Mbit/s")
    title, headings = "", list[str]()
    for line, cells in rows:
        where, row = f"{path}:{line}", dict(zip(headings, cells, strict=False))
        if cells[0].casefold().endswith("_table"):
            title, headings = cells[0].casefold(), []
            graph.notes += [] if title in _NEEDED else [Caveat(f"ignored the table {quoted(cells[0])}")]
        elif not headings:
            headings = [cell.casefold() for cell in cells]
        elif missing := [column for column in _NEEDED.get(title, []) if not row.get(column)]:
            raise InputError(f"the row has no {missing[0]}", where)
        elif title == _INTERFACES:
            attributes = {"metric": row["cost"], "capacity Mbps": row["capacity"]}
            graph.add_edge(Edge(where, row["node_object_name"], row["remote_node_object_name"], attributes))
        elif title == "nodes_table":
            graph.add_node(row["name"], where, row)
        elif title == "demands_table":
            with located(where):
                traffic = units.DEMAND.parse(row["traffic"])
            graph.add_demand(MatrixEntry(where, row["source"], row["dest"], traffic, "Mbps"))
    for edge in graph.edges:
        graph.mention(edge.source, edge.where)
    return graph
