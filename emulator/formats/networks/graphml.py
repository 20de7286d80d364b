"""GraphML, as the Topology Zoo, networkx, Gephi and yEd write it."""

from xml.etree.ElementTree import Element

from emulator.errors import InputError, located, quoted
from emulator.formats.networks.attributes.drawn import arrows, interpret_drawing
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.graph import FileGraph
from emulator.formats.xml_tree import WHERE, text_of
from emulator.network.limits import MAX_ATTRIBUTES, check_count


def graphml_graph(root: Element) -> FileGraph:
    if len(graphs := root.findall("graph")) != 1:
        where = (graphs[1] if graphs else root).attrib[WHERE]
        raise InputError(f"expected one <graph>, but the file has {len(graphs)}", where)
    for hyperedge in root.iter("hyperedge"):
        raise InputError("a link has two ends, so a <hyperedge> cannot be read", hyperedge.attrib[WHERE])
    keys, graph = _Keys(root), FileGraph(directed=graphs[0].get("edgedefault") == "directed")
    for node in graphs[0].iter("node"):
        graph.add_node(node.get("id", ""), node.attrib[WHERE], _drawn(node) | keys.values(node))
    for edge in graphs[0].iter("edge"):
        stated = edge.attrib
        attributes = ({"id": stated["id"]} if "id" in stated else {}) | keys.values(edge) | _drawn(edge)
        ends = stated.get("source", ""), stated.get("target", "")
        one_way = stated["directed"] in ("true", "1") if "directed" in stated else None
        graph.add_edge(Edge(stated[WHERE], *ends, attributes, one_way))
    return interpret_drawing(graph, {node.attrib["id"] for node in graphs[0].iterfind(".//node[graph]")})


class _Keys:
    def __init__(self, root: Element) -> None:
        self._names: dict[str, str] = {}
        self._defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        for key in root.iterfind("key"):
            name = self._names[key.get("id", "")] = key.get("attr.name", key.get("id", ""))
            for kind, defaults in self._defaults.items():
                if key.get("for", "all") in (kind, "all") and (default := text_of(key, "default")):
                    defaults[name] = default
                with located(key.attrib[WHERE]):
                    check_count(len(defaults), MAX_ATTRIBUTES, "default attributes")

    def values(self, element: Element) -> dict[str, str]:
        values = dict(self._defaults[element.tag])
        for data in element.iterfind("data"):
            if (key := data.get("key", "")) not in self._names:
                raise InputError(f"no <key> has the id {quoted(key)}", data.attrib[WHERE])
            if text := (data.text or "").strip():
                values[self._names[key]] = text
        return values


def _drawn(element: Element) -> dict[str, str]:
    """yEd keeps names, places and arrowheads in its drawing."""
    drawn = {"label": label} if (label := text_of(element, f"{element.tag.title()}Label")) else {}
    for box in element.findall("data//Geometry")[:1]:
        # Its y runs down the page.
        drawn |= {"x": box.get("x", ""), "y": box.get("y", "") and f"-{box.get('y')}".removeprefix("--")}
    for heads in element.iterfind("data//Arrows"):
        drawn |= arrows(heads.get("source", "none") != "none", heads.get("target", "none") != "none")
    for line in element.iterfind("data//LineStyle"):
        drawn |= {"visible": line.get("hasColor", ""), "color": line.get("color", "")}
    return drawn
