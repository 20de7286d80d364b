"""Synthetic networks. Nodes are named 0, 1, 2 and so on."""

import random
from collections.abc import Iterable

from emulator.network.draft import Draft, DraftLink
from emulator.network.limits import check_size

Edge = tuple[int, int]


def sparse(nodes: int, out_degree: float, spread: float, rng: random.Random) -> list[Edge]:
    """Gilbert's sparse directed graph: each node points at two or more others, drawn uniformly."""
    degrees = [min(max(round(rng.gauss(out_degree, spread)), 2), nodes - 1) for _ in range(nodes)]
    check_size(nodes, sum(degrees))
    return [
        (source, other + (other >= source))
        for source, degree in enumerate(degrees)
        for other in rng.sample(range(nodes - 1), degree)
    ]


def grid(rows: int, columns: int) -> list[Edge]:
    cells = range(rows * columns)
    across = [(cell, cell + 1) for cell in cells if (cell + 1) % columns]
    return across + [(cell, cell + columns) for cell in cells[:-columns]]


def ring(nodes: int) -> list[Edge]:
    return [(node, (node + 1) % nodes) for node in range(nodes)]


def fat_tree(k: int) -> list[Edge]:
    """Al-Fares, Loukissas and Vahdat's. Edge switches come first, then aggregation, then the core."""
    half, layer = k // 2, k * k // 2
    check_size(2 * layer + half**2, 2 * layer * half)
    pods = [(switch, layer + switch - switch % half + up) for switch in range(layer) for up in range(half)]
    core = [
        (layer + switch, 2 * layer + switch % half * half + up)
        for switch in range(layer)
        for up in range(half)
    ]
    return pods + core


def small_world(nodes: int, neighbours: int, rewire: float, rng: random.Random) -> list[Edge]:
    """Watts and Strogatz's ring with some links moved at random."""
    import networkx

    check_size(nodes, nodes * neighbours // 2)
    return list(networkx.watts_strogatz_graph(nodes, neighbours, rewire, seed=rng).edges)


def scale_free(nodes: int, attach: int, rng: random.Random) -> list[Edge]:
    """Barabási and Albert's growth by preferential attachment."""
    import networkx

    check_size(nodes, (nodes - attach) * attach)
    return list(networkx.barabasi_albert_graph(nodes, attach, seed=rng).edges)


def draft_of(
    nodes: int, edges: Iterable[Edge], latency: tuple[int, int] | None, step: int, rng: random.Random
) -> Draft:
    """The edges as a network, with latencies uniform in the range, if any, and rounded to the step."""
    draft = Draft()
    for node in range(nodes):
        draft.add_node(str(node))
    for source, target in edges:
        rounded = step * max(round(rng.randint(*latency) / step), 1) if latency else None
        draft.add_link(DraftLink(str(source), str(target), latency=rounded))
    return draft
