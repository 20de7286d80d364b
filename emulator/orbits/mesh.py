"""Which satellites link to which: each to the next in its plane, and to one in the next plane."""

import numpy as np

from emulator.network.schedule import Floats, Indexes
from emulator.orbits.fleet import Fleet

Ends = tuple[int, int]

# Orbits whose normals are within this many degrees are one plane, and inclinations this close one shell.
_SAME_PLANE, _SAME_SHELL = 1.0, 1.0


def grid(planes: int, per_plane: int) -> list[Ends]:
    """For satellites that are listed plane by plane. Across planes, like slots link."""
    pairs = [
        (plane * per_plane + slot, (plane + across) % planes * per_plane + (slot + along) % per_plane)
        for plane in range(planes)
        for slot in range(per_plane)
        for across, along in ((0, 1), (1, 0))
    ]
    return _distinct(pairs)


def by_orbits(fleet: Fleet) -> list[Ends]:
    """For satellites in any order. Across planes, each links to the one that is nearest at the start."""
    places, velocities = fleet.places_and_velocities()
    normals = np.cross(places, velocities)
    normals /= np.linalg.norm(normals, axis=1)[:, None]
    inclinations, nodes = np.degrees([np.arccos(normals[:, 2]), np.arctan2(normals[:, 0], -normals[:, 1])])
    pairs: list[Ends] = []
    for shell in _clusters(np.arange(len(places)), inclinations, _SAME_SHELL):
        planes = _clusters(shell, nodes, _SAME_PLANE)
        for plane, following in zip(planes, [*planes[1:], planes[0]], strict=True):
            first = places[plane[0]]
            ring = plane[
                np.argsort(
                    np.arctan2(places[plane] @ np.cross(normals[plane[0]], first), places[plane] @ first)
                )
            ]
            pairs += zip(ring.tolist(), np.roll(ring, -1).tolist(), strict=True)
            distances = np.linalg.norm(places[plane, None] - places[following], axis=2)
            pairs += zip(plane.tolist(), following[distances.argmin(axis=1)].tolist(), strict=True)
    return _distinct(pairs)


def _clusters(members: Indexes, degrees: Floats, gap: float) -> list[Indexes]:
    """In order round the circle, beginning after its widest gap."""
    ordered = members[np.argsort(degrees[members], kind="stable")]
    gaps = np.diff(degrees[ordered], prepend=degrees[ordered[-1]] - 360)
    first = int(gaps.argmax())
    return np.split(np.roll(ordered, -first), np.flatnonzero(np.roll(gaps, -first) > gap)[1:])


def _distinct(pairs: list[Ends]) -> list[Ends]:
    return list({frozenset(pair): pair for pair in pairs if pair[0] != pair[1]}.values())
