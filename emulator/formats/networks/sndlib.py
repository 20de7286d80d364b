"""SNDlib's networks and demand matrices (Orlowski, Wessäly, Pióro and Tomaszewski, 2010), native or XML."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from emulator.errors import InputError, located, quoted
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.graph import FileGraph
from emulator.formats.tokens import END, Tokens
from emulator.formats.xml_tree import WHERE, text_of
from emulator.network import units
from emulator.network.topology import MatrixEntry

NATIVE = re.compile(r"^\s*(\?SNDlib native format|NODES\s*\()", re.M | re.I)
_TOKEN = re.compile(r"(?P<skip>[\s,]+|[#?].*)|(?P<mark>[()])|(?P<word>[^\s(),#]+)")
_UNITS = {f"{prefix.upper()}BITPERSEC": f"{prefix}bps" for prefix in ("", "k", "M", "G", "T")}


class _Network:
    def __init__(self) -> None:
        self.graph = FileGraph(usually_degrees=True, directed=True, joins_opposites=True)
        self.unit = ""
        self._planned: Counter[bool] = Counter()

    @property
    def _unit(self) -> str:
        """Capacities and demands share it."""
        return _UNITS.get(self.unit.upper(), "Mbps")

    def add_link(
        self, where: str, link_id: str, ends: list[str], installed: str, modules: list[str], cost: str
    ) -> None:
        with located(where):
            capacity, *sizes = (units.DEMAND.parse(text or 0) for text in (installed, *modules))
            metric = units.DEMAND.parse(cost or 0)
        if chosen := capacity or max(sizes, default=0):
            self._planned[not capacity] += 1
        attributes = {"id": link_id, "bandwidth": str(chosen * units.BANDWIDTH.scale(self._unit))}
        attributes |= {"routing cost": cost} if metric else {}
        self.graph.add_edge(Edge(where, ends[0], ends[1], attributes))

    def add_demand(self, where: str, ends: list[str], value: str, routing_unit: str) -> None:
        with located(where):
            amount = units.DEMAND.parse(value) * units.DEMAND.parse(routing_unit or 1)
            self.graph.add_demand(MatrixEntry(where, ends[0], ends[1], amount, self._unit))

    def finished(self) -> FileGraph:
        if unbuilt := self._planned[True]:
            self.graph.warn(f"links with no capacity installed, which get their largest module: {unbuilt:,}")
        if self._planned and self.unit.upper() not in _UNITS:
            self.graph.warn("the file states no known unit, so capacities and demands are taken as Mbit/s")
        return self.graph


def sndlib_graph(root: Element) -> FileGraph:
    network = _Network()
    network.unit, network.graph.time = text_of(root, "unit"), text_of(root, "time")
    declared = next((nodes.get("coordinatesType") for nodes in root.iter("nodes")), None)
    network.graph.usually_degrees = not declared
    axes = {"lon": "x", "lat": "y"} if declared == "geographical" else {"x": "x", "y": "y"}
    for node in root.iter("node"):
        place = {axis: text_of(node, tag) for axis, tag in axes.items()}
        network.graph.add_node(node.get("id", ""), node.attrib[WHERE], place)
    for link in root.iter("link"):
        tags = ("source", "target", "preInstalledModule/capacity", "routingCost")
        *ends, installed, cost = (text_of(link, tag) for tag in tags)
        modules = [text_of(module, "capacity") for module in link.iter("addModule")]
        network.add_link(link.attrib[WHERE], link.get("id", ""), ends, installed, modules, cost)
    for demand in root.iter("demand"):
        tags = ("source", "target", "demandValue", "routingUnit")
        *ends, value, routing_unit = (text_of(demand, tag) for tag in tags)
        network.add_demand(demand.attrib[WHERE], ends, value, routing_unit)
    return network.finished()


def read_native(path: Path) -> FileGraph:
    tokens, network, seen = Tokens(path, _TOKEN), _Network(), set()
    while tokens.kind != END:
        where, section = tokens.where, tokens.take("word", expected="a section such as NODES").upper()
        seen.add(section)
        tokens.expect("(")
        if section in _RECORDS:
            while not tokens.accept(")"):
                _RECORDS[section](tokens, network)
        elif section == "META":
            meta = " ".join(_skipped(tokens))
            network.unit, network.graph.time = (
                match[1] if (match := re.search(rf"\b{key} ?= ?(\S+)", meta)) else ""
                for key in ("unit", "time")
            )
        elif section == "ADMISSIBLE_PATHS":
            list(_skipped(tokens))
        else:
            raise InputError(f"SNDlib has no section {quoted(section)}", where)
    if "LINKS" not in seen and "DEMANDS" not in seen:
        raise tokens.unexpected("LINKS or DEMANDS")
    return network.finished()


def _node(tokens: Tokens, network: _Network) -> None:
    where, name = tokens.where, tokens.take("word", expected="a node or ')'")
    place = _pair(tokens, "a coordinate") if tokens.text == "(" else []
    network.graph.add_node(name, where, dict(zip("xy", place, strict=False)))


def _link(tokens: Tokens, network: _Network) -> None:
    where, link_id = tokens.where, tokens.take("word", expected="a link or ')'")
    ends = _pair(tokens, "a node")
    installed, _, routing_cost, _ = (tokens.take("word", expected="a capacity or cost") for _ in range(4))
    tokens.expect("(")
    network.add_link(where, link_id, ends, installed, list(_skipped(tokens))[::2], routing_cost)


def _demand(tokens: Tokens, network: _Network) -> None:
    where, _ = tokens.where, tokens.take("word", expected="a demand or ')'")
    ends = _pair(tokens, "a node")
    routing_unit, value, _ = (tokens.take("word", expected="a number") for _ in range(3))
    network.add_demand(where, ends, value, routing_unit)


_RECORDS = {"NODES": _node, "LINKS": _link, "DEMANDS": _demand}


def _pair(tokens: Tokens, expected: str) -> list[str]:
    tokens.expect("(")
    pair = [tokens.take("word", expected=expected) for _ in range(2)]
    tokens.expect(")")
    return pair


def _skipped(tokens: Tokens) -> Iterator[str]:
    """The words up to the bracket that closes the one just opened."""
    depth = 1
    while depth:
        if mark := tokens.accept("(", ")"):
            depth += 1 if mark == "(" else -1
        else:
            yield tokens.take("word", expected="')'")
