"""Graphviz's DOT. Not by pydot, which reads 400 edges a second and takes seconds over nine nested braces."""

import re
from itertools import pairwise, product
from pathlib import Path

from emulator.errors import InputError, located
from emulator.formats.networks.attributes.drawn import interpret_drawing
from emulator.formats.networks.attributes.link_attributes import Edge
from emulator.formats.networks.graph import FileGraph
from emulator.formats.tokens import END, Tokens
from emulator.network.limits import MAX_ATTRIBUTES, MAX_DEPTH, check_count

_TOKEN = re.compile(
    r"(?P<skip>\s+|//.*|#.*|/\*[\s\S]*?\*/)"
    r"|(?P<mark>--|->|[{}\[\]=;,:+])"
    r'|"(?P<string>(?:[^"\\]|\\[\s\S])*+)"'
    r"|(?P<html><(?:[^<>]|<[^<>]*+>)*+>)"
    r"|(?P<word>-?[\w.\x80-\U0010ffff]+)"
)

Attributes = dict[str, str]


def read_dot(path: Path) -> FileGraph:
    return _Parser(path).graph()


class _Parser:
    def __init__(self, path: Path) -> None:
        self._tokens = Tokens(path, _TOKEN)
        self._graph = FileGraph()
        self._is_strict = False
        self._subgraphs: dict[str, dict[str, None]] = {}
        self._drawn: dict[tuple[str, str], Attributes] = {}

    def graph(self) -> FileGraph:
        tokens, graph = self._tokens, self._graph
        self._is_strict = bool(self._keyword("strict"))
        if not (kind := self._keyword("graph", "digraph")):
            raise tokens.unexpected("`graph` or `digraph`")
        graph.directed = kind == "digraph"
        self._block({}, {}, depth=0)
        tokens.accept(";")
        if tokens.kind != END:
            raise tokens.unexpected("the end of the file")
        _name_by_labels(graph)
        for edge in graph.edges:
            edge.attributes["label"] = re.sub(r"\\[nlr]", "\n", edge.attributes.get("label", ""))
        interpret_drawing(graph, set())
        # To Graphviz a weight is a hint for the layout. A program that writes costs gives one to every edge.
        weighted = [edge.attributes for edge in graph.edges if "weight" in edge.attributes]
        for attributes in weighted if len(weighted) < len(graph.edges) else ():
            attributes["layout weight"] = attributes.pop("weight")
        return graph

    def _block(self, for_nodes: Attributes, for_edges: Attributes, depth: int) -> list[str]:
        """A graph's or subgraph's name and statements. Returns the nodes in it."""
        tokens = self._tokens
        if depth > MAX_DEPTH:
            raise InputError(f"subgraphs are nested past the limit of {MAX_DEPTH} levels", tokens.where)
        members = self._subgraphs.setdefault(self._id(), {}) if tokens.kind != "mark" else {}
        tokens.expect("{")
        defaults = {"node": dict(for_nodes), "edge": dict(for_edges), "graph": {}}
        while not tokens.accept("}"):
            if kind := self._keyword(*defaults):
                self._add_attributes(defaults[kind])
            elif not tokens.accept(";"):
                members.update(dict.fromkeys(self._statement(defaults["node"], defaults["edge"], depth)))
        return list(members)

    def _statement(self, for_nodes: Attributes, for_edges: Attributes, depth: int) -> list[str]:
        tokens, where = self._tokens, self._tokens.where
        sides = [self._side(for_nodes, for_edges, depth)]
        while tokens.accept("--", "->"):
            sides.append(self._side(for_nodes, for_edges, depth))
        stated: Attributes = {}
        self._add_attributes(stated)
        if len(sides) == 1 and stated:
            for node in sides[0]:
                self._graph.nodes[node].attributes.update(stated)
        for sources, targets in pairwise(sides):
            for source, target in product(sources, targets):
                self._add_edge(Edge(where, source, target, for_edges | stated))
        return [node for side in sides for node in side]

    def _side(self, for_nodes: Attributes, for_edges: Attributes, depth: int) -> list[str]:
        tokens, nodes = self._tokens, []
        if self._keyword("subgraph") or (tokens.kind, tokens.text) == ("mark", "{"):
            return self._block(for_nodes, for_edges, depth + 1)
        while True:
            where, name = tokens.where, self._id()
            if tokens.accept("="):
                self._id()
                return []
            while tokens.accept(":"):
                self._id()
            if name not in self._graph.nodes:
                self._graph.add_node(name, where, dict(for_nodes))
            nodes.append(name)
            if not tokens.accept(","):
                return nodes

    def _add_edge(self, edge: Edge) -> None:
        pair = (edge.source, edge.target)
        pair = pair if self._graph.directed else min(pair, pair[::-1])
        if self._is_strict and pair in self._drawn:
            self._drawn[pair].update(edge.attributes)
        else:
            self._drawn[pair] = edge.attributes
            self._graph.add_edge(edge)

    def _add_attributes(self, attributes: Attributes) -> None:
        tokens = self._tokens
        while tokens.accept("["):
            while not tokens.accept("]"):
                key = self._id()
                attributes[key] = self._id() if tokens.accept("=") else "true"
                tokens.accept(",", ";")
                with located(tokens.where):
                    check_count(len(attributes), MAX_ATTRIBUTES, "attributes")

    def _keyword(self, *words: str) -> str | None:
        tokens = self._tokens
        is_keyword = tokens.kind == "word" and tokens.text.casefold() in words
        return tokens.take("word", expected="").casefold() if is_keyword else None

    def _id(self) -> str:
        pieces = [self._tokens.take("word", "string", "html", expected="a name or '}'")]
        while self._tokens.accept("+"):
            pieces.append(self._tokens.take("string", expected="a quoted text"))
        return "".join(pieces).replace('\\"', '"').replace("\\\n", "")


def _name_by_labels(graph: FileGraph) -> None:
    """A label is mostly decoration, unless the ids are mere numbers."""
    are_numbers = all(re.fullmatch(r"(n|node)?\d+", node) for node in graph.nodes)
    for node, (_, attributes) in graph.nodes.items():
        first_line = re.split(r"\\[nlr]|\n", attributes.pop("label", "").replace("\\N", node))[0]
        attributes.pop("name", None)
        if are_numbers and first_line and not first_line.startswith("<"):
            attributes["label"] = first_line
