"""containerlab's topology files. A link's id is its two interfaces, which is how an outage log names it."""

import re
from pathlib import Path
from typing import Any

from emulator.errors import InputError, quoted
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.graph import FileGraph
from emulator.formats.yaml_reader import read_yaml

# A scenario's topology has `endpoints` too, but not as an item of a list.
LAB = re.compile(r"^\s*(- endpoints|(- )?(type|interface|image)):", re.M)
BETWEEN_INTERFACES = " - "
_OUTSIDE = ("host", "mgmt-net", "macvlan")


def read_containerlab(path: Path) -> FileGraph:
    data, places = read_yaml(path)
    topology = data.get("topology") if isinstance(data, dict) else None
    parts = topology if isinstance(topology, dict) else {}
    nodes, links = parts.get("nodes"), parts.get("links") or []
    if not isinstance(nodes, dict) or not isinstance(links, list):
        raise InputError("expected containerlab's `topology`, with `nodes` by name and `links`", f"{path}:1")
    graph, outside = FileGraph(), 0
    for name in nodes:
        graph.add_node(name, places.get(("topology", "nodes", name.casefold()), str(path)))
    for index, link in enumerate(links):
        where = places.get(("topology", "links", index), str(path))
        ends = _ends(link, where)
        if len(ends) < 2 or any(node in _OUTSIDE and node not in nodes for node, _ in ends):
            outside += 1
            continue
        stated = link.get("vars") if isinstance(link.get("vars"), dict) else {}
        attributes = {key: value for key, value in stated.items() if isinstance(value, str)}
        attributes["id"] = BETWEEN_INTERFACES.join(f"{node}:{interface}" for node, interface in ends)
        graph.add_edge(Edge(where, ends[0][0], ends[1][0], attributes))
    if outside:
        graph.warn(f"links left out because they lead out of the lab: {outside:,}")
    return graph


def _ends(link: Any, where: str) -> list[tuple[str, str]]:
    if isinstance(link, dict) and "endpoint" in link:
        return []
    given = link.get("endpoints") if isinstance(link, dict) else None
    if not isinstance(given, list) or len(given) != 2:
        raise InputError(f"expected `endpoints: [node:interface, node:interface]`, not {quoted(link)}", where)
    ends = [
        f"{end.get('node', '')}:{end.get('interface', '')}" if isinstance(end, dict) else str(end)
        for end in given
    ]
    return [(node.strip(), interface.strip()) for node, _, interface in (end.partition(":") for end in ends)]
