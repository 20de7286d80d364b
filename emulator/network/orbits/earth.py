"""Places in km, in a frame that turns with the Earth. The ellipsoid is WGS72's, as SGP4's is."""

import numpy as np

from emulator.network.schedule import Floats

RADIUS_KM = 6378.135
LIGHT_KM_PER_NS = 299_792.458e-9
_FLATTENING = 1 / 298.26


def on_ellipsoid(longitudes: Floats, latitudes: Floats) -> Floats:
    across, up = np.radians(longitudes), np.radians(latitudes)
    squared_eccentricity = _FLATTENING * (2 - _FLATTENING)
    normal = RADIUS_KM / np.sqrt(1 - squared_eccentricity * np.sin(up) ** 2)
    out = normal * np.cos(up)
    return np.column_stack(
        [out * np.cos(across), out * np.sin(across), normal * (1 - squared_eccentricity) * np.sin(up)]
    )


def overhead(points: Floats) -> Floats:
    """Longitude, latitude and height, on a sphere. That is near enough to draw them."""
    x, y, z = points.T
    angles = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    return np.column_stack([*angles, np.linalg.norm(points, axis=1) - RADIUS_KM])


def clearance(here: Floats, there: Floats) -> Floats:
    """How far above the ground each straight line stays."""
    line = there - here
    along = (-(here * line).sum(axis=1) / (line * line).sum(axis=1).clip(min=1e-9)).clip(0, 1)
    heights: Floats = np.linalg.norm(here + along[:, None] * line, axis=1) - RADIUS_KM
    return heights
