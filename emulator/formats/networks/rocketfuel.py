"""Rocketfuel's maps (Spring, Mahajan and Wetherall, 2002): `latencies.intra`, `weights.intra` and `.cch`."""

import re
from pathlib import Path

from emulator.errors import InputError, quoted
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.graph import FileGraph
from emulator.formats.tables.table import read_words


def read_intra(path: Path) -> FileGraph:
    """Only the file's name says whether its third column is a latency or an IGP weight."""
    is_weights, is_latencies = (word in path.name.casefold() for word in ("weight", "latenc"))
    if is_weights == is_latencies:
        cause = "cannot tell what the values are; put `latencies` or `weights` in the file's name"
        raise InputError(cause, str(path))
    graph = _listed(path, "metric" if is_weights else "latency")
    beside = path.with_name(path.name.replace("weights", "latencies"))
    if beside != path and beside.is_file():
        latencies = {(edge.source, edge.target): edge.attributes for edge in _listed(beside, "latency").edges}
        for edge in graph.edges:
            edge.attributes.update(latencies.get((edge.source, edge.target), {}))
        graph.notes.append(f"latencies are those of {beside.name}")
    return graph


def _listed(path: Path, setting: str) -> FileGraph:
    graph = FileGraph(directed=True)
    for line, words in read_words(path):
        where = f"{path}:{line}"
        if len(words) != 3:
            raise InputError(f"expected `from to value`, not {quoted(' '.join(words))}", where)
        graph.mention(words[0], where)
        graph.mention(words[1], where)
        graph.add_edge(Edge(where, words[0], words[1], {setting: words[2]}))
    _check_both_ways(graph)
    return graph


def read_cch(path: Path) -> FileGraph:
    """A router a line, as in `12 @Perth (2) -> <13> <14> {-7} =name r0`. Outside routers are negative."""
    graph = FileGraph(directed=True)
    for line, words in read_words(path):
        where = f"{path}:{line}"
        if words[0].startswith("-"):
            continue
        if not words[0].isdigit() or "->" not in words:
            raise InputError(f"expected a router's number and `->`, not {quoted(' '.join(words))}", where)
        graph.add_node(words[0], where)
        for neighbour in re.findall(r"<(\d+)>", " ".join(words)):
            graph.add_edge(Edge(where, words[0], neighbour, {}))
    return graph


def _check_both_ways(graph: FileGraph) -> None:
    pairs = {(edge.source, edge.target) for edge in graph.edges}
    lone = [edge for edge in graph.edges if (edge.target, edge.source) not in pairs]
    if len(lone) == len(graph.edges):
        graph.directed = False
    elif lone:
        cause = f"{lone[0].source} to {lone[0].target} is not listed the other way; is the file cut short?"
        raise InputError(cause, lone[0].where)
