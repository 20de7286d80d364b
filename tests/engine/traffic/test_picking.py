import numpy as np
import pytest

from emulator.engine.traffic.picking import PICKS, picked


@pytest.mark.parametrize("count", [1, 2, 7, 64, 1_000])
def test_points_fall_where_numpy_finds_them_and_never_on_a_weight_of_nothing(count):
    rng = np.random.default_rng(count)
    weights = rng.integers(0, 4, count).astype(float)
    weights[rng.integers(count)] = 1
    running = weights.cumsum()
    points = np.concatenate([rng.random(500) * running[-1], running, [0.0]])
    rows, places = picked(running, points)
    inside = points < running[-1]
    assert rows[inside].tolist() == np.searchsorted(running, points[inside], "right").tolist()
    assert weights[rows].all()
    assert running[rows] - weights[rows] * (1 - places / PICKS) == pytest.approx(points, abs=1e-6)
