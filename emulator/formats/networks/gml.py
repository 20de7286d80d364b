"""GML as it is published, which networkx refuses: UTF-8, repeated labels and undeclared parallel links."""

import html
import re
from pathlib import Path
from typing import NamedTuple

from emulator.errors import InputError
from emulator.formats.networks.attributes.drawn import arrows, interpret_drawing
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.graph import FileGraph
from emulator.formats.networks.named import trust_only_real_distances
from emulator.formats.tokens import END, Tokens
from emulator.network.limits import MAX_DEPTH

_TOKEN = re.compile(r'(?P<skip>\s+|#.*)|(?P<mark>[\[\]])|"(?P<string>[^"]*)"|(?P<word>[^\s\[\]"]+)')


class _Pair(NamedTuple):
    key: str
    where: str
    value: str
    inner: list["_Pair"]


def read_gml(path: Path) -> FileGraph:
    top = _pairs(Tokens(path, _TOKEN), depth=0)
    is_yeds = any(pair.key == "Creator" and pair.value == "yFiles" for pair in top)
    graphs = [pair for pair in top if pair.key.casefold() == "graph"]
    if len(graphs) != 1:
        where = graphs[1].where if graphs else f"{path}:1"
        raise InputError(f"expected one `graph [ ... ]`, but the file has {len(graphs)}", where)
    graph = FileGraph(directed=_attributes(graphs[0]).get("directed") == "1")
    groups = set()
    for pair in graphs[0].inner:
        attributes = _attributes(pair)
        drawn = next((_attributes(inner) for inner in pair.inner if inner.key == "graphics"), {})
        shown: dict[str, str] = {key: drawn[key] for key in ("x", "y", "style", "visible") if key in drawn}
        if pair.key.casefold() == "node":
            node = attributes.pop("id", "")
            groups |= {attributes.get("gid", ""), node if attributes.get("isGroup") == "1" else ""}
            graph.add_node(node, pair.where, shown | attributes)
        elif pair.key.casefold() == "edge":
            if "arrow" in drawn:
                shown |= arrows(drawn["arrow"] in ("first", "both"), drawn["arrow"] in ("last", "both"))
            # yEd writes only the arrowheads that there are.
            elif drawn.keys() & {"sourceArrow", "targetArrow"} or (is_yeds and drawn):
                shown |= arrows(*(drawn.get(f"{end}Arrow", "none") != "none" for end in ("source", "target")))
            ends = attributes.pop("source", ""), attributes.pop("target", "")
            graph.add_edge(Edge(pair.where, *ends, {"color": drawn.get("fill", "")} | shown | attributes))
    interpret_drawing(graph, groups & graph.nodes.keys())
    if any(pair.key == "stats" for pair in graphs[0].inner):
        trust_only_real_distances(graph)
    return graph


def _attributes(pair: _Pair) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for key, _, value, inner in pair.inner:
        key = key.casefold() if key.casefold() in ("id", "source", "target", "directed") else key
        if not inner:
            # A key that repeats is a list, which is how networkx writes `pos`.
            attributes[key] = f"{attributes[key]} {value}" if key == "pos" and key in attributes else value
    return attributes


def _pairs(tokens: Tokens, depth: int) -> list[_Pair]:
    if depth > MAX_DEPTH:
        raise InputError(f"lists are nested past the limit of {MAX_DEPTH} levels", tokens.where)
    pairs = []
    while not (tokens.accept("]") if depth else tokens.kind == END):
        if not tokens.text[:1].isidentifier():
            raise tokens.unexpected("a key or ']'" if depth else "a key")
        where, key = tokens.where, tokens.take("word", expected="a key")
        if tokens.accept("["):
            pairs.append(_Pair(key, where, "", _pairs(tokens, depth + 1)))
        else:
            pairs.append(_Pair(key, where, _unescaped(tokens.take("word", "string", expected="a value")), []))
    return pairs


def _unescaped(text: str) -> str:
    """Only whole entities, since HTML would also find one in `R&copy`."""
    return re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), text)
