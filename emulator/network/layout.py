"""Where to draw each node: on the map if its place is known, else by a layout that is the same every time."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from emulator.network.reachability import adjacency

Points = NDArray[np.float64]

_PIVOTS = 60
_MOST_NODES_TO_RELAX = 600
_RELAXATIONS = 100
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def place_nodes(positions: Points, geographic: bool, ends: NDArray[np.int64]) -> tuple[Points, bool]:
    """Points with x to the right and y up, and whether they lie on a map. An unknown position is NaN."""
    graph = adjacency(len(positions), ends)
    points, placed = positions.copy(), np.isfinite(positions[:, 0])
    if placed.sum() < max(2, len(points) / 3):
        return _spread(_by_distances(graph)), False
    if geographic:
        points[placed] = project(np.column_stack([_centred(points[placed, 0]), points[placed, 1]]))
    return _spread(_among_neighbours(points, placed, graph)), geographic


def _centred(longitudes: Points) -> Points:
    """With the map's edge in the widest gap between nodes, so that a Pacific network stays in one piece."""
    ordered = np.sort(longitudes)
    first = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
    return np.where(longitudes < first, longitudes + 360, longitudes)


def project(degrees: Points) -> Points:
    """Miller's cylindrical projection."""
    up = 1.25 * np.log(np.tan(np.pi / 4 + 0.4 * np.radians(degrees[:, 1].clip(-90, 90))))
    return np.column_stack([degrees[:, 0], np.degrees(up)])


def _among_neighbours(points: Points, placed: NDArray[np.bool_], graph: "csr_array[np.float64]") -> Points:
    both_ways = graph + graph.T
    degrees = np.asarray(both_ways @ np.ones(len(points)))
    points[~placed] = points[placed].mean(axis=0)
    movable = ~placed & (degrees > 0)
    for _ in range(_RELAXATIONS if movable.any() else 0):
        neighbours_mean = np.asarray(both_ways @ points)[movable] / degrees[movable, None]
        points[movable] = (points[movable] + neighbours_mean) / 2
    return points


def _by_distances(graph: "csr_array[np.float64]") -> Points:
    """Distances on the page follow hop counts: pivot MDS (Brandes and Pich), then stress majorization."""
    count = graph.shape[0]
    relax = count <= _MOST_NODES_TO_RELAX
    pivots = np.linspace(0, count - 1, count if relax else _PIVOTS).astype(np.int32)
    hops = shortest_path(graph, directed=False, unweighted=True, indices=pivots).T
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    squares = hops**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    axes, lengths, _ = np.linalg.svd(centred, full_matrices=False)
    jitter = np.random.default_rng(0).normal(0, 0.05, (count, 2))
    points: Points = axes[:, :2] * np.sqrt(lengths[:2] / 2) + jitter
    if relax:
        weights = np.divide(1, squares, out=np.zeros_like(squares), where=squares > 0)
        for _ in range(_RELAXATIONS):
            apart = np.hypot(*(points[:, axis, None] - points[:, axis] for axis in (0, 1)))
            pushes = weights * hops / np.maximum(apart, 1e-9)
            wanted = (weights - pushes) @ points + pushes.sum(axis=1, keepdims=True) * points
            points = (points + 3 * wanted / weights.sum(axis=1, keepdims=True)) / 4
    return points


def _spread(points: Points) -> Points:
    """Nodes in one city would hide each other, so they go on a small spiral round it."""
    extent = float(np.ptp(points, axis=0).max()) or 1.0
    together = defaultdict(list)
    for node, cell in enumerate(np.rint(points / extent * 1000).tolist()):
        together[tuple(cell)].append(node)
    for nodes in together.values():
        turns = np.arange(len(nodes))
        directions = np.column_stack([np.cos(turns * _GOLDEN_ANGLE), np.sin(turns * _GOLDEN_ANGLE)])
        points[nodes] += 0.02 * extent * np.sqrt(turns)[:, None] * directions
    return points
