"""What a drawing's edges say with their labels and arrowheads."""

import re

from emulator.errors import quoted
from emulator.formats.networks.graph import Graph
from emulator.formats.networks.link_attributes import Edge

_NUMBER = r"(?<![\w./:-])(\d+(?:\.\d+)?"
_MEASURES = {
    "latency": re.compile(rf"{_NUMBER} ?[nuµm]?s)\b|^(\d+(?:\.\d+)?)$", re.M),
    "bandwidth": re.compile(rf"{_NUMBER} ?[kKMGT](?:bps|bit/s|b/s|bit)?)(?![\w/])"),
}
_STATED = {"latency": {"latency", "delay", "cost"}, "bandwidth": {"bandwidth", "capacity"}}


def with_arrows(edge: Edge, at_source: bool, at_target: bool) -> Edge:
    """A line with no arrowhead, or two, goes both ways."""
    if at_source and not at_target:
        edge = edge._replace(source=edge.target, target=edge.source)
    return edge._replace(one_way=at_source != at_target)


def read_labels(graph: Graph) -> None:
    """A label counts if it is a number, or holds a latency or a bandwidth."""
    read, unread = 0, ""
    for edge in graph.edges:
        if not (label := edge.attributes.pop("label", "")):
            continue
        found = {
            setting: match[match.lastindex or 0]
            for setting, measure in _MEASURES.items()
            if not _STATED[setting] & edge.attributes.keys() and (match := measure.search(label[:500]))
        }
        edge.attributes.update(found)
        read, unread = read + bool(found), unread or ("" if found else label)
    if read:
        graph.notes.append(f"links whose label gave their latency, in ms if bare, or bandwidth: {read:,}")
    if unread:
        graph.notes.append(f"ignored labels of links, such as {quoted(unread)}")


def follow_the_arrows(graph: Graph) -> None:
    """yEd calls every graph directed."""
    graph.directed = graph.directed and not all(edge.one_way is False for edge in graph.edges)
