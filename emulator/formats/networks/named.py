"""Networks by name, from the TopoHub package (Piotr Jurkiewicz, MIT licence)."""

import json
import math
from contextlib import suppress
from functools import cache
from pathlib import Path

import topohub

from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.attributes.node_attributes import Position
from emulator.formats.networks.graph import FileGraph
from emulator.formats.networks.node_link import node_link_graph

_DATA = Path(topohub.__file__).parent / "data"
_AXES = {"x": "lon", "y": "lat"}


@cache
def network_names() -> list[str]:
    return sorted(path.relative_to(_DATA).with_suffix("").as_posix() for path in _DATA.rglob("*.json"))


def find_network(name: str) -> str | None:
    """The name as TopoHub spells it."""
    return next((known for known in network_names() if known.casefold() == name.casefold()), None)


def read_named(name: str) -> FileGraph:
    # `topohub.get` leaves its file open and decodes it by the locale, which garbles place names on Windows.
    graph = node_link_graph(json.loads((_DATA / f"{name}.json").read_bytes()), name)
    trust_only_real_distances(graph)
    return graph


def trust_only_real_distances(graph: FileGraph) -> None:
    """TopoHub's nodes lie on the globe, on a plane in km, or in a drawing, with pixels taken for degrees."""
    for edge in graph.edges:
        edge.attributes.pop("type", None)
    graph.usually_degrees = True
    places, is_geographic = graph.places()
    if _is_planar(graph.edges, places):
        graph.usually_degrees = False
        for _, attributes in graph.nodes.values():
            attributes |= {axis: attributes.pop(key) for axis, key in _AXES.items() if key in attributes}
    elif not is_geographic:
        for edge in graph.edges:
            edge.attributes.pop("dist", None)


def _is_planar(edges: list[Edge], places: dict[str, Position]) -> bool:
    errors = (
        math.dist(places[one.source], places[one.target]) - float(one.attributes["dist"]) for one in edges
    )
    with suppress(KeyError, ValueError):
        return bool(edges) and all(abs(error) < 0.1 for error in errors)
    return False
