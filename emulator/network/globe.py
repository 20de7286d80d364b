"""Places on the Earth, as longitude and latitude in degrees."""

import math

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from emulator.network.reachability import adjacency

EARTH_RADIUS_KM = 6371

Place = tuple[float, float]


def great_circle_km(here: Place, there: Place) -> float:
    lon1, lat1, lon2, lat2 = map(math.radians, (*here, *there))
    haversine = (
        math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    )
    return 2 * EARTH_RADIUS_KM * math.asin(min(1.0, math.sqrt(haversine)))


def among_neighbours(
    places: dict[str, Place | None], links: list[tuple[str, str]]
) -> dict[str, Place | None]:
    """Each unknown place as the mean of its neighbours', if any path leads to a known one."""
    from scipy.sparse.linalg import splu

    names = list(places)
    index = {name: position for position, name in enumerate(names)}
    graph = adjacency(len(names), [(index[here], index[there]) for here, there in set(links)])
    graph = csr_array(graph + graph.T)
    known = np.array([place is not None for place in places.values()])
    _, parts = connected_components(graph, directed=False)
    free = np.flatnonzero(~known & np.isin(parts, parts[known]))
    if not free.size:
        return places
    # As vectors from the Earth's centre, so that the date line is no edge.
    lon, lat = np.radians([place or (0, 0) for place in places.values()]).T
    vectors = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    vectors *= known[:, None]
    laplacian = csr_array(diags_array(np.asarray(graph.sum(axis=1))) - graph)[free][:, free]
    x, y, z = splu(laplacian.tocsc()).solve((graph @ vectors)[free]).T
    # Rounded, so that the solver's last digits do not change a latency.
    solved = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T.round(4).tolist()
    return places | {names[node]: (place[0], place[1]) for node, place in zip(free, solved, strict=True)}
