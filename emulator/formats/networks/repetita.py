"""REPETITA's `.graph` and `.demands` (Gay, Schaus and Vissicchio, 2017), which name nodes by position."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from emulator.errors import InputError, located, quoted
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.graph import FileGraph
from emulator.formats.tables.table import Row, read_words
from emulator.network import units
from emulator.network.globe import great_circle_km
from emulator.network.limits import MAX_RECORDS, check_count
from emulator.network.topology import MatrixEntry

GRAPH = re.compile(r"^\s*NODES\s+\d", re.M | re.I)
DEMANDS = re.compile(r"^\s*DEMANDS\s+\d", re.M | re.I)


def read_graph(path: Path) -> FileGraph:
    rows, graph = read_words(path), FileGraph(directed=True, usually_degrees=True)
    for position, (line, (label, x, y)) in enumerate(_section(rows, "NODES", "label x y", path)):
        graph.add_node(str(position), f"{path}:{line}", {"label": label, "x": x, "y": y})
    edges = list(_section(rows, "EDGES", "label src dest weight bw delay", path))
    _check_end(rows, path)
    unit = _unit_of_delays(edges, graph)
    graph.warn(f"the file states no units; delays are taken as {unit} and bandwidths as kbit/s")
    for line, (_, source, target, weight, bandwidth, delay) in edges:
        attributes = {"metric": weight, "bandwidth kbps": bandwidth, f"latency {unit}": delay}
        graph.add_edge(Edge(f"{path}:{line}", source, target, attributes))
    return graph


def _unit_of_delays(edges: list[Row], graph: FileGraph) -> str:
    """The Zoo's networks have µs, at about 1.7 a km. Rocketfuel's and the synthetic ones have ms."""
    places, _ = graph.places()
    delays, km = [0.0], 0.0
    for _, (_, source, target, _, _, delay) in edges:
        if re.fullmatch(r"\d+(\.\d*)?", delay):
            delays.append(float(delay))
            km += great_circle_km(places[source], places[target]) if {source, target} <= places.keys() else 0
    return "µs" if max(delays) >= 1_000 or sum(delays) > km / 2 > 0 else "ms"


def read_demands(path: Path) -> list[MatrixEntry]:
    rows, demands = read_words(path), []
    for line, (_, source, target, amount) in _section(rows, "DEMANDS", "label src dest bw", path):
        with located(where := f"{path}:{line}"):
            demands.append(MatrixEntry(where, source, target, units.DEMAND.parse(amount), "kbps"))
    _check_end(rows, path)
    return demands


def read_demands_with_graph(path: Path) -> FileGraph:
    """`Abilene.0000.demands` belongs to `Abilene.graph`. Without that, its nodes are just their numbers."""
    beside = path.with_name(re.sub(r"(\.\d+)?\.\w+$", ".graph", path.name))
    has_graph = beside != path and beside.is_file()
    graph = read_graph(beside) if has_graph else FileGraph()
    if has_graph:
        graph.notes.append(f"the network is that of {beside.name}")
    for demand in read_demands(path):
        graph.add_demand(demand)
        if not has_graph:
            graph.mention(demand.source, demand.where)
            graph.mention(demand.target, demand.where)
    return graph


def _section(rows: Iterator[Row], name: str, columns: str, path: Path) -> Iterator[Row]:
    line, words = next(rows, Row(0, []))
    if not words:
        raise InputError(f"the file ends where {name} should come; is it cut short?", str(path))
    if len(words) != 2 or words[0].upper() != name or not re.fullmatch(r"[0-9]{1,9}", words[1]):
        raise InputError(f"expected {name} and their number, not {quoted(' '.join(words))}", f"{path}:{line}")
    count, width, read = int(words[1]), len(columns.split()), -1
    with located(f"{path}:{line}"):
        check_count(count, MAX_RECORDS, name.lower())
    for read, (line, words) in enumerate(islice(rows, count + 1)):
        if len(words) != width or (read == 0 and " ".join(words).casefold() != columns):
            raise InputError(f"expected `{columns}`, not {quoted(' '.join(words))}", f"{path}:{line}")
        if read:
            yield Row(line, words)
    if read < count:
        cause = f"the file ends after {max(read, 0):,} of its {count:,} {name.lower()}; is it cut short?"
        raise InputError(cause, f"{path}:{line}")


def _check_end(rows: Iterator[Row], path: Path) -> None:
    if extra := next(rows, None):
        raise InputError("there are more rows than the section's count says", f"{path}:{extra.line}")
