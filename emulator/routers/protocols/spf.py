"""Dijkstra's algorithm on a link-state database."""

import heapq
from collections.abc import Container
from math import inf
from typing import Final, NamedTuple

_TIE: Final = 1e-12

# By node, then by link: the far node and the metric.
Links = dict[int, dict[int, tuple[int, float]]]


class Tree(NamedTuple):
    """For each node reached: its distance, every equal first link, and one last link with its start."""

    distances: dict[int, float]
    first_links: dict[int, frozenset[int]]
    last_hops: dict[int, tuple[int, int]]


def shortest_paths(links: Links, root: int, stubs: Container[int] = ()) -> Tree:
    """Over the links that both ends report, and through no stub."""
    tree, frontier = Tree({root: 0.0}, {}, {}), [(0.0, root)]
    distances, first_links, last_hops = tree
    while frontier:
        distance, node = heapq.heappop(frontier)
        if distance > distances[node] or node not in links or (node in stubs and node != root):
            continue
        for link, (neighbour, metric) in links[node].items():
            if neighbour == root or metric == inf or link not in links.get(neighbour, ()):
                continue
            total, known = distance + metric, distances.get(neighbour, inf)
            firsts = first_links.get(node) or frozenset([link])
            if total < known * (1 - _TIE):
                distances[neighbour], first_links[neighbour] = total, firsts
                last_hops[neighbour] = link, node
                heapq.heappush(frontier, (total, neighbour))
            elif total <= known * (1 + _TIE):
                first_links[neighbour] |= firsts
    return tree
