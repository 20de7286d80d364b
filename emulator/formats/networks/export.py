"""A network written out for other programs, with every setting spelled out."""

import csv
import io
import math
import re
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

from emulator.formats.networks.attributes.link_attributes import BY_COST
from emulator.formats.networks.spreadsheet import node_tables_of
from emulator.formats.writing import as_spreadsheet_text
from emulator.network.topology import FIFO, Link, NodeConfig, Topology
from emulator.network.units import MS, amount_text, hours_text

_TEXTS = ("reverse_id", "source_interface", "target_interface", "source_address", "target_address", "srlg")
_BOOLEANS = ("relays", "is_endpoint")
_NUMBER = re.compile(r"[-+.\de]*|unlimited")


def as_graphml(topology: Topology) -> str:
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    nodes, links = _all_node_settings(topology), _all_link_settings(topology)
    for kind, rows in (("node", nodes), ("edge", links)):
        for name in _filled_keys(rows):
            is_text = name in _TEXTS or not all(_NUMBER.fullmatch(row[name]) for row in rows)
            key = {"id": f"{kind}_{name}", "for": kind, "attr.name": name}
            key["attr.type"] = "boolean" if name in _BOOLEANS else "string" if is_text else "double"
            ElementTree.SubElement(root, "key", key)
    is_directed = all(link.one_way for link in topology.links) and topology.directed
    graph = ElementTree.SubElement(root, "graph", edgedefault="directed" if is_directed else "undirected")

    def add(kind: str, attributes: dict[str, str], settings: dict[str, str]) -> None:
        element = ElementTree.SubElement(graph, kind, attributes)
        for name, value in settings.items():
            if value:
                data = ElementTree.SubElement(element, "data", key=f"{kind}_{name}")
                data.text = "INF" if value == "unlimited" and name not in _TEXTS else value

    for node, settings in zip(topology.nodes, nodes, strict=True):
        add("node", {"id": node.name}, settings)
    for link, settings in zip(topology.links, links, strict=True):
        ends = {"source": topology.nodes[link.source].name, "target": topology.nodes[link.target].name}
        direction = {"directed": "true"} if link.one_way != is_directed else {}
        add("edge", {"id": link.id, **ends, **direction}, settings)
    for name in _looped(topology):
        add("edge", {"source": name, "target": name}, {})
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def table_files(topology: Topology, path: Path) -> dict[Path, str]:
    """An edge list at `path` and a node table beside it, with Gephi's headings."""
    names = [as_spreadsheet_text(node.name) for node in topology.nodes]
    links = [
        {
            "source": names[link.source],
            "target": names[link.target],
            "type": "Directed" if link.one_way else "Undirected",
            "id": as_spreadsheet_text(link.id),
            **_as_cells(settings),
        }
        for link, settings in zip(topology.links, _all_link_settings(topology), strict=True)
    ]
    kind = "Directed" if all(link.one_way for link in topology.links) else "Undirected"
    loops = map(as_spreadsheet_text, _looped(topology))
    links += [{"source": name, "target": name, "type": kind} for name in loops]
    nodes = [
        {"id": name, **_as_cells(settings)}
        for name, settings in zip(names, _all_node_settings(topology), strict=True)
    ]
    return {path: _table(links), node_tables_of(path)[0]: _table(nodes)}


def reliability_texts(part: Link | NodeConfig) -> dict[str, str]:
    times = {"mtbf": part.mtbf or 0, "mttr": part.mttr or 0}
    return {key: hours_text(time) for key, time in times.items() if time > 0}


def _in_hours(part: Link | NodeConfig) -> dict[str, str]:
    texts = reliability_texts(part)
    return {f"{key}_h": texts.get(key, "").removesuffix("h") for key in ("mtbf", "mttr")}


def _looped(topology: Topology) -> list[str]:
    return [topology.nodes[node].name for node in topology.self_loops]


def _as_cells(settings: dict[str, str]) -> dict[str, str]:
    return {key: as_spreadsheet_text(value) if key in _TEXTS else value for key, value in settings.items()}


def _all_node_settings(topology: Topology) -> list[dict[str, str]]:
    relays = _flags([node.relays for node in topology.nodes])
    ends = _flags([node in topology.endpoints for node in range(len(topology.nodes))])
    nodes = zip(topology.nodes, relays, ends, topology.groups_by_node(), strict=True)
    return [
        {**_node_settings(node, topology), "relays": relay, "is_endpoint": end, "srlg": ";".join(groups)}
        for node, relay, end, groups in nodes
    ]


def _flags(column: list[bool]) -> list[str]:
    """One that is true throughout says nothing, and is left blank."""
    return [""] * len(column) if all(column) else [str(flag).lower() for flag in column]


def _all_link_settings(topology: Topology) -> list[dict[str, str]]:
    links = zip(topology.links, topology.groups_by_link(), strict=True)
    # Beside links that have a bandwidth, a blank would look forgotten.
    no_limit = "unlimited" if any(link.bandwidth < math.inf for link in topology.links) else ""
    no_limit *= "bandwidth" not in topology.blanks
    no_metric = BY_COST * (any(link.metric for link in topology.links) and "metric" not in topology.blanks)
    # Written out, the fallback would pass for a latency, and take the metrics' place in a best path.
    unstated = {"latency_ms": ""} if topology.has_only_metrics else {}
    return [
        {**_link_settings(link, no_limit, no_metric), **unstated, "srlg": ";".join(groups)}
        for link, groups in links
    ]


def _node_settings(node: NodeConfig, topology: Topology) -> dict[str, str]:
    axes = ("longitude", "latitude") if topology.geographic else ("x", "y")
    return {
        **dict(zip(axes, map(repr, node.position) if node.position else ("", ""), strict=True)),
        "service_rate": _limit(node.service_rate),
        "queue": str(amount_text(node.queue)),
        **_in_hours(node),
    }


def _link_settings(link: Link, no_limit: str, no_metric: str) -> dict[str, str]:
    return {
        "latency_ms": _in_ms(link.latency),
        "bandwidth_bps": _limit(link.bandwidth)
        or ("unlimited" if link.bandwidth_origin == "stated" else no_limit),
        "queue": str(amount_text(link.queue)),
        "discipline": "" if link.discipline == FIFO or link.discipline.kind else link.discipline.name,
        "loss": str(link.loss or ""),
        "metric": _if_stated(link.metric) or no_metric,
        "reverse_id": link.reverse_id or "",
        "reverse_latency_ms": _in_ms(link.reverse_latency) if link.reverse_latency else "",
        "reverse_bandwidth_bps": _if_stated(link.reverse_bandwidth),
        "reverse_metric": _if_stated(link.reverse_metric),
        "source_interface": link.source_interface or "",
        "target_interface": link.target_interface or "",
        "source_address": link.source_address or "",
        "target_address": link.target_address or "",
        **_in_hours(link),
    }


def _in_ms(latency: int) -> str:
    return f"{Decimal(latency) / MS:f}"


def _if_stated(amount: float | None) -> str:
    return str(amount_text(amount)) if amount else ""


def _limit(amount: float) -> str:
    return "" if amount == math.inf else str(amount_text(amount))


def _filled_keys(rows: list[dict[str, str]]) -> list[str]:
    return [key for key in (rows[0] if rows else ()) if any(row.get(key) for row in rows)]


def _table(rows: list[dict[str, str]]) -> str:
    text = io.StringIO()
    table = csv.DictWriter(text, _filled_keys(rows), extrasaction="ignore", lineterminator="\n")
    table.writeheader()
    table.writerows(rows)
    return text.getvalue()
