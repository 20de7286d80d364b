"""Rebuild the map's background, emulator/reports/run/land.json.

The input is countries-50m.json from the npm package world-atlas, which holds Natural Earth's public-domain
outlines. The output is one list a ring: longitude and latitude in hundredths of a degree, as differences.
"""

import json
import sys
from pathlib import Path

import numpy as np

TOLERANCE_DEGREES = 0.06
OUTPUT = Path(__file__).parents[1] / "emulator/reports/run/land.json"


def simplified(points: np.ndarray) -> np.ndarray:
    """Douglas and Peucker's method."""
    if len(points) < 3:
        return points
    (dx, dy), offsets = points[-1] - points[0], points - points[0]
    across = np.abs(dx * offsets[:, 1] - dy * offsets[:, 0])
    distances = across / np.hypot(dx, dy) if dx or dy else np.hypot(*offsets.T)
    farthest = distances.argmax()
    if distances[farthest] < TOLERANCE_DEGREES:
        return points[[0, -1]]
    return np.vstack([simplified(points[: farthest + 1])[:-1], simplified(points[farthest:])])


def main() -> None:
    atlas = json.loads(Path(sys.argv[1]).read_bytes())
    scale, origin = atlas["transform"]["scale"], atlas["transform"]["translate"]
    # Simplified by arc, so that neighbours keep one border.
    arcs = [
        simplified(np.unwrap(np.cumsum(arc, 0) * scale + origin, period=360, axis=0)) for arc in atlas["arcs"]
    ]
    rings = []
    for country in atlas["objects"]["countries"]["geometries"]:
        for outer, *_ in country["arcs"] if country["type"] == "MultiPolygon" else [country["arcs"]]:
            ring = np.vstack([arcs[arc][1:] if arc >= 0 else arcs[~arc][-2::-1] for arc in outer])
            ring = np.rint(np.unwrap(ring, period=360, axis=0) * 100).astype(int)
            if len(ring) > 3 and ring[:, 1].max() > -6000:
                rings.append(np.diff(ring, axis=0, prepend=0).ravel().tolist())
    OUTPUT.write_text(json.dumps(rings, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
