"""GraphML, as the Topology Zoo, networkx, Gephi and yEd write it."""

from pathlib import Path

from emulator.errors import InputError, located, quoted
from emulator.formats.networks.drawn import follow_the_arrows, read_labels, with_arrows
from emulator.formats.networks.graph import Graph
from emulator.formats.networks.link_attributes import Edge
from emulator.formats.xml_tree import Element
from emulator.network.limits import MAX_ATTRIBUTES, check_count


def graphml_graph(root: Element, path: Path) -> Graph:
    graphs = [child for child in root.children if child.tag == "graph"]
    if len(graphs) != 1:
        line = graphs[1].line if graphs else root.line
        raise InputError(f"expected one <graph>, but the file has {len(graphs)}", f"{path}:{line}")
    keys = _Keys(root, path)
    graph = Graph(directed=graphs[0].attributes.get("edgedefault") == "directed")
    ends = {edge.attributes.get(end) for edge in graphs[0].all("edge") for end in ("source", "target")}
    for node in graphs[0].all("node"):
        if "id" not in node.attributes:
            raise InputError("the node has no id", f"{path}:{node.line}")
        # A node that holds a graph is a frame drawn round other nodes, unless a link ends at it.
        if node.attributes["id"] in ends or not node.all("graph"):
            graph.add_node(node.attributes["id"], f"{path}:{node.line}", _drawn(node) | keys.values(node))
    for edge in graphs[0].all("edge"):
        stated = edge.attributes
        attributes = ({"id": stated["id"]} if "id" in stated else {}) | keys.values(edge)
        one_way = stated["directed"] in ("true", "1") if "directed" in stated else None
        where = f"{path}:{edge.line}"
        if label := edge.text_of("EdgeLabel"):
            attributes["label"] = label
        link = Edge(where, stated.get("source", ""), stated.get("target", ""), attributes, one_way)
        for arrows in edge.all("Arrows")[:1]:
            link = with_arrows(link, *(arrows.attributes.get(end) != "none" for end in ("source", "target")))
        graph.add_edge(link)
    if hyperedges := graphs[0].all("hyperedge"):
        raise InputError(
            "a link has two ends, so a <hyperedge> cannot be read", f"{path}:{hyperedges[0].line}"
        )
    read_labels(graph)
    follow_the_arrows(graph)
    return graph


class _Keys:
    def __init__(self, root: Element, path: Path) -> None:
        self._path = path
        self._names: dict[str, str] = {}
        self._defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        for key in (child for child in root.children if child.tag == "key"):
            key_id = key.attributes.get("id", "")
            name = self._names[key_id] = key.attributes.get("attr.name", key_id)
            for kind, defaults in self._defaults.items():
                if key.attributes.get("for", "all") in (kind, "all") and (default := key.text_of("default")):
                    defaults[name] = default
                with located(f"{path}:{key.line}"):
                    check_count(len(defaults), MAX_ATTRIBUTES, "default attributes")

    def values(self, element: Element) -> dict[str, str]:
        values = dict(self._defaults[element.tag])
        for data in (child for child in element.children if child.tag == "data"):
            if (key := data.attributes.get("key", "")) not in self._names:
                raise InputError(f"no <key> has the id {quoted(key)}", f"{self._path}:{data.line}")
            if data.text:
                values[self._names[key]] = data.text
        return values


def _drawn(node: Element) -> dict[str, str]:
    """yEd keeps a node's name and place in its drawing."""
    drawn = {"label": label} if (label := node.text_of("NodeLabel")) else {}
    for geometry in node.all("Geometry")[:1]:
        # Its y runs down the page.
        down = geometry.attributes.get("y", "")
        drawn |= {"x": geometry.attributes.get("x", ""), "y": down and f"-{down}".removeprefix("--")}
    return drawn
