"""A run's nodes in their places, with the land around them."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emulator.network.layout import Points, place_nodes, project
from emulator.record.outline import Outline
from emulator.record.timeline import Timeline

_LAND = Path(__file__).with_name("land.json")


@dataclass(frozen=True)
class Layout:
    """x runs right and y up, in any unit. A link past the `widest_link` goes round the back of the world."""

    nodes: Points
    land: list[Points]
    widest_link: float = np.inf

    def for_page(self) -> dict[str, object]:
        return {
            "positions": self.nodes.tolist(),
            "land": [ring.round(2).ravel().tolist() for ring in self.land],
        }


def lay_out(outline: Outline, timeline: Timeline) -> Layout:
    if outline.in_orbit:
        return Layout(np.array([node.position for node in outline.nodes]), _land(), widest_link=180)
    # Links added during the run move nothing.
    links = outline.links[: len(timeline.frames[0].part("link_states")) // 2]
    ends = np.array([(link.source, link.target) for link in links], np.int64).reshape(-1, 2)
    positions = np.array([node.position or (np.nan, np.nan) for node in outline.nodes])
    return placed(positions, outline.geographic, ends)


def placed(positions: Points, geographic: bool, ends: NDArray[np.int64]) -> Layout:
    """A node with no position has NaN for one. `ends` has a row for each link."""
    points, on_a_map = place_nodes(positions, geographic, ends)
    return Layout(points, _land_around(points) if on_a_map else [])


def _land() -> list[Points]:
    """As longitudes and latitudes."""
    return [np.reshape(ring, (-1, 2)).cumsum(axis=0) / 100 for ring in json.loads(_LAND.read_bytes())]


def _land_around(points: Points) -> list[Points]:
    reach = 1.5 * np.ptp(points, axis=0).max() + 5
    low, high = points.min(axis=0) - reach, points.max(axis=0) + reach
    rings = list(map(project, _land()))
    copies = (ring + np.array([turn, 0]) for ring in rings for turn in (-360, 0, 360))
    return [ring for ring in copies if (ring.max(axis=0) > low).all() and (ring.min(axis=0) < high).all()]
