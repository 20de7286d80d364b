"""Which satellites link to which: each to the next in its plane, and to one in the next plane."""

import numpy as np

from emulator.network.orbits.fleet import Fleet
from emulator.network.orbits.shells import Shell
from emulator.network.schedule import Floats

Ends = tuple[int, int]


def grid(planes: int, per_plane: int) -> list[Ends]:
    """For satellites that are listed plane by plane. Across planes, like slots link."""
    pairs = [
        (plane * per_plane + slot, (plane + across) % planes * per_plane + (slot + along) % per_plane)
        for plane in range(planes)
        for slot in range(per_plane)
        for across, along in ((0, 1), (1, 0))
    ]
    return _distinct(pairs)


def by_orbits(fleet: Fleet, shells: list[Shell]) -> list[Ends]:
    """For satellites in any order. Across planes, each links to the one that is nearest at the start."""
    places, velocities = fleet.places_and_velocities()
    pairs: list[Ends] = []
    for shell in shells:
        for plane, following in shell.planes_and_next():
            ring = plane[np.argsort(_angles(places[plane], velocities[plane[0]]))]
            pairs += zip(ring.tolist(), np.roll(ring, -1).tolist(), strict=True)
            if following is not plane:
                there = places[following]
                nearest = [np.linalg.norm(place - there, axis=1).argmin() for place in places[plane]]
                pairs += zip(plane.tolist(), following[nearest].tolist(), strict=True)
    return _distinct(pairs)


def among(kept: list[int], pairs: list[Ends]) -> list[Ends]:
    """The pairs whose ends are both kept, numbered as those are."""
    numbers = {old: new for new, old in enumerate(kept)}
    return [(numbers[one], numbers[other]) for one, other in pairs if one in numbers and other in numbers]


def _angles(places: Floats, first_velocity: Floats) -> Floats:
    """How far round its plane each is from the first."""
    first = places[0]
    normal = np.cross(first, first_velocity)
    angles: Floats = np.arctan2(places @ np.cross(normal / np.linalg.norm(normal), first), places @ first)
    return angles


def _distinct(pairs: list[Ends]) -> list[Ends]:
    return list({frozenset(pair): pair for pair in pairs if pair[0] != pair[1]}.values())
