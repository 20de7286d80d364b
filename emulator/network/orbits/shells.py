"""Sorts satellites into shells of one inclination and height, and each shell into planes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from emulator.network.orbits import earth
from emulator.network.orbits.fleet import Fleet
from emulator.network.schedule import Floats, Indexes

# In degrees: the gap that parts two inclinations, and two planes' ascending nodes.
_GAP = 1.0
# What spreads wider than a plane is several that lie close, and is parted at a finer gap.
_WIDEST_PLANE, _FINE_GAP = 2.0, 0.2
# The share of the radius that parts two shells, which is 5.5 km in a low orbit, and a fifth of that.
_HEIGHT_GAP, _LAYER = 8e-4, 1.6e-4
# A layer with less than this share of the fullest one's satellites holds only those that are passing through.
_THIN_LAYER = 0.1
_SMALLEST_RING = 3


class Shell(NamedTuple):
    """Its planes are in order round the equator. If it `is_sliced`, they had no gaps between them."""

    inclination: float
    height_km: float
    planes: list[Indexes]
    is_sliced: bool

    @property
    def members(self) -> Indexes:
        return np.concatenate(self.planes)

    @property
    def plane_size(self) -> int:
        """That of the median satellite's plane, which a few spares do not change."""
        sizes = sorted(map(len, self.planes))
        return int(np.repeat(sizes, sizes)[sum(sizes) // 2])

    @property
    def full_planes(self) -> list[Indexes]:
        """The others hold spares."""
        size = self.plane_size
        return [plane for plane in self.planes if 2 * len(plane) >= size]

    def planes_and_next(self) -> Iterator[tuple[Indexes, Indexes]]:
        """Each plane, with the next full one."""
        full, passed = self.full_planes, 0
        for plane in self.planes:
            passed += plane is full[passed % len(full)]
            yield plane, full[passed % len(full)]


def shells_of(fleet: Fleet) -> list[Shell]:
    """A satellite is in none if it forms no ring, above or below a larger shell of its inclination."""
    normals = np.cross(*fleet.places_and_velocities())
    normals /= np.linalg.norm(normals, axis=1)[:, None]
    inclinations, nodes = np.degrees([np.arccos(normals[:, 2]), np.arctan2(normals[:, 0], -normals[:, 1])])
    radii, shells = fleet.mean_radii(), []
    for family in _clusters(np.arange(len(radii)), inclinations, _GAP):
        found = [
            _shell(members, float(np.median(inclinations[members])), radii, nodes)
            for members in _by_height(family, np.log(radii))
        ]
        most = max((len(one.members) for one in found if one.plane_size >= _SMALLEST_RING), default=0)
        shells += [one for one in found if one.plane_size >= _SMALLEST_RING or len(one.members) >= most]
    return shells


def _by_height(members: Indexes, levels: Floats) -> Iterator[Indexes]:
    """The crowded heights are taken first, so that a trail of climbing satellites cannot join two shells."""
    while members.size:
        own = levels[members]
        _, layers, counts = np.unique(own // _LAYER, return_inverse=True, return_counts=True)
        crowded = np.sort(own[counts[layers] >= _THIN_LAYER * counts.max()])
        bands = np.split(crowded, np.flatnonzero(np.diff(crowded) > _HEIGHT_GAP) + 1)
        lowest, highest = np.array([(band[0], band[-1]) for band in bands]).T
        nearest = np.searchsorted((highest[:-1] + lowest[1:]) / 2, own)
        is_in = (own >= lowest[nearest] - _HEIGHT_GAP) & (own <= highest[nearest] + _HEIGHT_GAP)
        yield from (members[is_in & (nearest == band)] for band in range(len(bands)))
        members = members[~is_in]


def _shell(members: Indexes, inclination: float, radii: Floats, nodes: Floats) -> Shell:
    height = float(np.median(radii[members])) - earth.RADIUS_KM
    if min(inclination, 180 - inclination) < _GAP / 2:
        # Orbits over the equator are one plane, wherever their nodes lie.
        return Shell(inclination, height, [members[np.argsort(nodes[members], kind="stable")]], False)
    groups = [
        part
        for group in _clusters(members, nodes, _GAP)
        for part in (_clusters(group, nodes, _FINE_GAP) if _is_wide(group, nodes) else [group])
    ]
    planes = [
        plane for group in groups for plane in (_slices(group, nodes) if _is_wide(group, nodes) else [group])
    ]
    return Shell(inclination, height, planes, is_sliced=len(planes) > len(groups))


def _is_wide(group: Indexes, nodes: Floats) -> bool:
    return bool((nodes[group[-1]] - nodes[group[0]]) % 360 > _WIDEST_PLANE)


def _slices(group: Indexes, nodes: Floats) -> list[Indexes]:
    slices = (nodes[group] - nodes[group[0]]) % 360 // _WIDEST_PLANE
    return np.split(group, np.flatnonzero(np.diff(slices)) + 1)


def _clusters(members: Indexes, degrees: Floats, gap: float) -> list[Indexes]:
    """In order round the circle, beginning after its widest gap."""
    members = np.sort(members)
    ordered = members[np.argsort(degrees[members], kind="stable")]
    gaps = np.diff(degrees[ordered], prepend=degrees[ordered[-1]] - 360)
    first = int(gaps.argmax())
    return np.split(np.roll(ordered, -first), np.flatnonzero(np.roll(gaps, -first) > gap)[1:])
