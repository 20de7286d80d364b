"""Node-link JSON, as networkx, D3, TopoHub and NetJSON write it, and networkx graphs themselves."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from emulator.errors import InputError, located, quoted
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.graph import FileGraph
from emulator.formats.text import read_text
from emulator.network import units
from emulator.network.limits import MAX_NETWORK_BYTES
from emulator.network.topology import MatrixEntry

_KEYS = ("id", "source", "target", "from", "to", "nodes", "links", "edges")
_END_KEYS = ("source", "from"), ("target", "to")


@runtime_checkable
class NetworkxGraph(Protocol):
    nodes: Any
    edges: Any

    def is_directed(self) -> bool: ...


def read_json(path: Path) -> Any:
    text = read_text(path, MAX_NETWORK_BYTES)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON, or cut short: {error.msg}", f"{path}:{error.lineno}") from None
    except (RecursionError, ValueError):
        raise InputError("values are nested too deeply, or a number is too long", f"{path}:1") from None


def node_link_graph(data: Any, name: str) -> FileGraph:
    """JSON values have no lines, so a place is given as in `links.3`."""
    data = _lowered(data, f"{name}:1")
    edges_key = "links" if "links" in data else "edges"
    if not isinstance(data.get(edges_key), list) or not isinstance(data.get("nodes", []), list):
        raise InputError("expected a list of `nodes`, and one of `links` or `edges`", f"{name}:1")
    graph = FileGraph(directed=str(data.get("directed")).casefold() in ("true", "1"))
    edges = [_lowered(edge, f"{name}: {edges_key}.{index}") for index, edge in enumerate(data[edges_key])]
    by_position = all(type(edge.get("source", edge.get("from"))) is int for edge in edges)
    for index, given in enumerate(data.get("nodes", [])):
        where = f"{name}: nodes.{index}"
        node = _lowered(given, where) if isinstance(given, dict) else {"id": given}
        node_id = node.pop("id", index if by_position else node.get("name", node.get("label", index)))
        graph.add_node(_text(node_id), where, _texts(node))
    # D3 lets links count their way into a list of nodes that have names for ids.
    ids = list(graph.nodes)
    are_ids = any(node_id.isdecimal() for node_id in ids)
    for index, edge in enumerate(edges):
        where = f"{name}: {edges_key}.{index}"
        ends = [_text(edge.pop(end, edge.pop(other, None))) for end, other in _END_KEYS]
        if by_position and not are_ids:
            ends = [ids[int(end)] if end.isdecimal() and int(end) < len(ids) else end for end in ends]
        graph.add_edge(Edge(where, ends[0], ends[1], _texts(edge)))
        if "nodes" not in data:
            for end in ends:
                graph.mention(end, where)
    for demand in _demands(data.get("graph"), f"{name}: graph.demands"):
        graph.add_demand(demand)
    return graph


def networkx_graph(given: NetworkxGraph) -> FileGraph:
    graph = FileGraph(directed=given.is_directed())
    for node, attributes in given.nodes(data=True):
        # In Python a node goes by its key.
        kept = {key: value for key, value in attributes.items() if key not in ("label", "name", "hostname")}
        graph.add_node(str(node), f"the graph's node {quoted(node)}", _texts(kept))
    for source, target, attributes in given.edges(data=True):
        where = f"the graph's edge {quoted((source, target))}"
        graph.add_edge(Edge(where, str(source), str(target), _texts(attributes)))
    return graph


def _demands(facts: object, where: str) -> Iterable[MatrixEntry]:
    """TopoHub's, by source and then target."""
    rows = facts.get("demands") if isinstance(facts, dict) else None
    for source, row in rows.items() if isinstance(rows, dict) else ():
        for target, amount in _lowered(row, where, keys=()).items():
            with located(where):
                demand = MatrixEntry(where, source, target, units.DEMAND.parse(amount))
            yield demand


def _lowered(given: object, where: str, keys: Iterable[str] = _KEYS) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(f"expected keys and values, not {quoted(given)}", where)
    return {key.casefold() if key.casefold() in keys else key: value for key, value in given.items()}


def _texts(attributes: Mapping[Any, Any]) -> dict[str, str]:
    return {str(key): _text(value) for key, value in attributes.items() if not isinstance(value, dict)}


def _text(value: object) -> str:
    if isinstance(value, dict):
        # After a layout, D3 has put the nodes themselves at a link's ends.
        value = value.get("id", value.get("name"))
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        # JSON has no tuples, which are the nodes of networkx's grids.
        return f"({', '.join(map(str, value))})"
    return "" if value is None else str(value)
