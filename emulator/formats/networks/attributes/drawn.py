"""What a drawing says with its arrowheads, styles and labels. Readers give these in Graphviz's terms."""

import re
from functools import cache

from emulator.errors import quoted
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.attributes.link_headings import link_columns
from emulator.formats.networks.graph import FileGraph
from emulator.formats.tables.numbers import NumberStyle

_STYLES = {"style", "visible", "color", "fontcolor", "fontsize", "fontname", "penwidth", "pos", "lp"}
_STYLES |= {"arrowhead", "arrowtail", "dir"}
# A whole number, and not the end of a longer one, of a range or of a product.
_APART = r"(?<![\w./:'\u2013-])(?<!\d,)(?<![-\u2013x\u00d7*] )"
_NUMBER = _APART + r"((?:^\d{1,3}(?: \d{3})+|(?!(?<=\b\d )(?<!/\d )\d{3}\b)\d[\d.,]*|\.\d+)"
_MEASURES = {
    "latency": re.compile(rf"(?im){_NUMBER} ?[nuµm]?s(?:ec)?)\b|^(\d+(?:[.,]\d+)?)$"),
    "bandwidth": re.compile(rf"(?m){_NUMBER} ?(?:(?i:[kmgt]?(?:bps|bit/s|b/s|bit))|[kKMGT]b?))(?![\w/])"),
    "distance": re.compile(rf"(?m){_NUMBER} ?km)\b"),
}


def arrows(at_source: bool, at_target: bool) -> dict[str, str]:
    return {"dir": ["none", "forward", "back", "both"][2 * at_source + at_target]}


def interpret_drawing(graph: FileGraph, groups: set[str]) -> FileGraph:
    """Invisible edges only help the layout. So do groups and invisible nodes, unless a link ends at one."""
    edges = [edge for edge in graph.edges if not _is_invisible(edge.attributes)]
    aids = groups | {name for name, node in graph.nodes.items() if _is_invisible(node.attributes)}
    aids -= {end for edge in edges for end in (edge.source, edge.target)}
    if left_out := len(graph.edges) - len(edges) + len(aids):
        graph.warn(f"groups and invisible parts of the drawing, which are left out: {left_out:,}")
    graph.nodes = {name: node for name, node in graph.nodes.items() if name not in aids}
    graph.edges = [_with_direction(edge, graph.directed) for edge in edges]
    # yEd calls every graph directed.
    graph.directed = graph.directed and not all(edge.one_way is False for edge in graph.edges)
    _read_labels(graph)
    return graph


def _is_invisible(attributes: dict[str, str]) -> bool:
    is_hidden = attributes.get("visible", "").casefold() in ("0", "false")
    is_clear = re.fullmatch(r"transparent|invis|#\w{6}00", attributes.get("color", ""))
    return "invis" in attributes.get("style", "") or is_hidden or bool(is_clear)


def _with_direction(edge: Edge, is_directed: bool) -> Edge:
    """A line with no arrowhead, or two, goes both ways."""
    drawn = edge.attributes
    edge = edge._replace(attributes={key: value for key, value in drawn.items() if key not in _STYLES})
    if "dir" not in drawn and drawn.get("arrowhead") != "none":
        return edge
    direction = drawn.get("dir", "forward" if is_directed else "none")
    at_source = direction in ("back", "both") and drawn.get("arrowtail") != "none"
    at_target = direction in ("forward", "both") and drawn.get("arrowhead") != "none"
    if at_source and not at_target:
        edge = edge._replace(source=edge.target, target=edge.source)
    return edge._replace(one_way=at_source != at_target)


def _settings_among(keys: tuple[str, ...]) -> set[str]:
    return {"latency" if setting == "cost" else setting for setting in link_columns(list(keys), typed=False)}


def _read_labels(graph: FileGraph) -> None:
    """A label counts if it is a number, or holds a latency, a bandwidth or a length that is not stated."""
    # Most edges have the same attributes.
    read, unread, stated_by = 0, "", cache(_settings_among)
    for edge in graph.edges:
        if not (label := edge.attributes.pop("label", "")):
            continue
        stated = stated_by(tuple(key for key in edge.attributes if key != "weight"))
        matches = {setting: measure.search(label[:500]) for setting, measure in _MEASURES.items()}
        texts = {setting: match[match.lastindex or 0] for setting, match in matches.items() if match}
        found = {key: NumberStyle([]).plain(texts[key], edge.where) for key in texts if key not in stated}
        if "latency" in found and re.search(r"\b(rtt|round.trip|ping)\b", label, re.I):
            found["rtt"] = found.pop("latency")
        edge.attributes.update(found)
        read, unread = read + bool(found), unread or ("" if found else label)
    if read:
        graph.warn(f"links whose label gave a latency (in ms if bare), bandwidth or length: {read:,}")
    if unread:
        graph.warn(f"ignored labels of links, such as {quoted(unread)}")
