"""Where to draw each node: on the map if its place is known, else by a layout that is the same every time."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from emulator.record.outline import Outline
from emulator.record.timeline import Timeline

Points = NDArray[np.float64]

_LAND = Path(__file__).with_name("land.json")
_PIVOTS = 60
_MOST_NODES_TO_RELAX = 600
_RELAXATIONS = 100
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


@dataclass(frozen=True)
class Layout:
    """x runs right and y up, in any unit."""

    nodes: Points
    land: list[Points]


def lay_out(outline: Outline, timeline: Timeline) -> Layout:
    # Links added during the run move nothing.
    links = outline.links[: len(timeline.frames[0].part("link_states")) // 2]
    ends = np.array([(link.source, link.target) for link in links], np.int32).reshape(-1, 2)
    graph = csr_array((np.ones(len(ends)), (ends[:, 0], ends[:, 1])), shape=(len(outline.nodes),) * 2)
    points = np.array([node.position or (np.nan, np.nan) for node in outline.nodes])
    placed = np.isfinite(points).all(axis=1)
    if placed.sum() < max(2, len(points) / 3):
        return Layout(_spread(_by_distances(graph)), [])
    if outline.geographic:
        points[placed] = _project(np.column_stack([_centred(points[placed, 0]), points[placed, 1]]))
    points = _spread(_among_neighbours(points, placed, graph))
    return Layout(points, _land_around(points) if outline.geographic else [])


def _centred(longitudes: Points) -> Points:
    """With the map's edge in the widest gap between nodes, so that a Pacific network stays in one piece."""
    ordered = np.sort(longitudes)
    first = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
    return np.where(longitudes < first, longitudes + 360, longitudes)


def _project(degrees: Points) -> Points:
    """Miller's cylindrical projection."""
    up = 1.25 * np.log(np.tan(np.pi / 4 + 0.4 * np.radians(degrees[:, 1].clip(-90, 90))))
    return np.column_stack([degrees[:, 0], np.degrees(up)])


def _land_around(points: Points) -> list[Points]:
    reach = 1.5 * np.ptp(points, axis=0).max() + 5
    low, high = points.min(axis=0) - reach, points.max(axis=0) + reach
    rings = [
        _project(np.reshape(ring, (-1, 2)).cumsum(axis=0) / 100) for ring in json.loads(_LAND.read_bytes())
    ]
    copies = (ring + np.array([turn, 0]) for ring in rings for turn in (-360, 0, 360))
    return [ring for ring in copies if (ring.max(axis=0) > low).all() and (ring.min(axis=0) < high).all()]


def _among_neighbours(points: Points, placed: NDArray[np.bool_], graph: "csr_array[np.float64]") -> Points:
    both_ways = graph + graph.T
    degrees = np.asarray(both_ways @ np.ones(len(points)))
    points[~placed] = points[placed].mean(axis=0)
    movable = ~placed & (degrees > 0)
    for _ in range(_RELAXATIONS if movable.any() else 0):
        points[movable] = (
            points[movable] + np.asarray(both_ways @ points)[movable] / degrees[movable, None]
        ) / 2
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
    points: Points = axes[:, :2] * np.sqrt(lengths[:2] / 2) + np.random.default_rng(0).normal(
        0, 0.05, (count, 2)
    )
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
