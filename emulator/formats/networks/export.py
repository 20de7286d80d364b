"""A network written out for other programs, with every setting spelled out."""

import csv
import io
import math
from decimal import Decimal
from xml.etree import ElementTree

from emulator.formats.writing import as_spreadsheet_text
from emulator.network.topology import Link, NodeConfig, Topology
from emulator.network.units import MS, amount_text


def as_graphml(topology: Topology) -> str:
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    nodes = [_node_settings(node, topology) for node in topology.nodes]
    links = [_link_settings(link) for link in topology.links]
    for kind, rows in (("node", nodes), ("edge", links)):
        for name in _filled_keys(rows):
            key = {"id": f"{kind}_{name}", "for": kind, "attr.name": name, "attr.type": "double"}
            ElementTree.SubElement(root, "key", key)
    is_directed = all(link.one_way for link in topology.links) and topology.directed
    graph = ElementTree.SubElement(root, "graph", edgedefault="directed" if is_directed else "undirected")

    def add(kind: str, attributes: dict[str, str], settings: dict[str, str]) -> None:
        element = ElementTree.SubElement(graph, kind, attributes)
        for name, value in settings.items():
            if value:
                data = ElementTree.SubElement(element, "data", key=f"{kind}_{name}")
                data.text = value.replace("unlimited", "INF")

    for node, settings in zip(topology.nodes, nodes, strict=True):
        add("node", {"id": node.name}, settings)
    for link, settings in zip(topology.links, links, strict=True):
        ends = {"source": topology.nodes[link.source].name, "target": topology.nodes[link.target].name}
        add(
            "edge",
            {"id": link.id, **ends, **({"directed": "true"} if link.one_way != is_directed else {})},
            settings,
        )
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def as_tables(topology: Topology) -> tuple[str, str]:
    """An edge list and a node table, with Gephi's headings."""
    names = [as_spreadsheet_text(node.name) for node in topology.nodes]
    links = [
        {
            "source": names[link.source],
            "target": names[link.target],
            "type": "Directed" if link.one_way else "Undirected",
            "id": as_spreadsheet_text(link.id),
            **_link_settings(link),
        }
        for link in topology.links
    ]
    nodes = [
        {"id": name, **_node_settings(node, topology)}
        for name, node in zip(names, topology.nodes, strict=True)
    ]
    return _table(links), _table(nodes)


def _node_settings(node: NodeConfig, topology: Topology) -> dict[str, str]:
    axes = ("longitude", "latitude") if topology.geographic else ("x", "y")
    return {
        **dict(zip(axes, map(repr, node.position) if node.position else ("", ""), strict=True)),
        "service_rate": _limit(node.service_rate),
        "queue": str(amount_text(node.queue)),
    }


def _link_settings(link: Link) -> dict[str, str]:
    return {
        "latency_ms": f"{Decimal(link.latency) / MS:f}",
        "bandwidth_bps": _limit(link.bandwidth),
        "queue": str(amount_text(link.queue)),
        "loss": str(link.loss or ""),
        "metric": str(amount_text(link.metric)) if link.metric else "",
    }


def _limit(amount: float) -> str:
    return "" if amount == math.inf else str(amount_text(amount))


def _filled_keys(rows: list[dict[str, str]]) -> list[str]:
    return [key for key in (rows[0] if rows else ()) if any(row[key] for row in rows)]


def _table(rows: list[dict[str, str]]) -> str:
    text = io.StringIO()
    table = csv.DictWriter(text, _filled_keys(rows), extrasaction="ignore", lineterminator="\n")
    table.writeheader()
    table.writerows(rows)
    return text.getvalue()
