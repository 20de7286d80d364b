"""Best paths on a network that has metrics. By hand, z-y-x costs 1 + 4, and the direct link 50."""

import json

import pytest

import emulator
from emulator.errors import InputError

BY_METRIC = (["z", "y", "x"], 5, "metric")
A_LATENCY = {"topology.defaults.latency": "1ms"}


@pytest.fixture
def triangle(tmp_path):
    (path := tmp_path / "triangle.csv").write_text("from,to,metric\nx,y,4\ny,z,1\nx,z,50\n")
    return path


def answer(found):
    assert found["cost"] == found["optimal_cost"]
    return found["path"], found["cost"], found["cost_unit"]


def test_with_no_latencies_the_metrics_are_the_costs(qroute, triangle, tmp_path):
    assert "z → y → x  costs 5 by metric (best 5)" in qroute("solve", triangle, "z", "x").stdout
    trained = emulator.learn_paths(triangle, out=(model := tmp_path / "model.npz"))
    assert (trained["mean_optimal_cost"], trained["warnings"]) == (pytest.approx(10 / 3), [])
    assert answer(json.loads(qroute("path", model, "z", "x", "--json").stdout)) == BY_METRIC
    assert " ms" not in qroute("path", model, "z", "x").stdout
    with pytest.raises(InputError, match="trained on metrics"):
        emulator.run(triangle, router="q-learning", tables=model)
    resumed = emulator.learn_paths(triangle, out=model, resume=model, set=A_LATENCY)
    assert "from metric to ms" in resumed["warnings"][-1]


def test_each_direction_has_its_own_metric(triangle):
    triangle.write_text("from,to,metric,reverse_metric\nx,y,4,4\ny,z,1,1\nx,z,50,2\n")
    assert [emulator.solve(triangle, *pair)["cost"] for pair in ("xz", "zx")] == [5, 2]


@pytest.mark.parametrize("is_default", [False, True])
def test_beside_latencies_the_metrics_are_ignored_with_a_warning(triangle, tmp_path, is_default):
    if not is_default:
        triangle.write_text("from,to,metric,latency_ms\nx,y,4,1\ny,z,1,1\nx,z,50,1\n")
    changes, model = A_LATENCY if is_default else {}, tmp_path / "model.npz"
    trained = emulator.learn_paths(triangle, out=model, set=changes)
    solved, looked_up = emulator.solve(triangle, "z", "x", set=changes), emulator.path(model, "z", "x")
    assert answer(solved) == answer(looked_up) == (["z", "x"], 1, "ms")
    assert all("metrics are ignored" in one["warnings"][0] for one in (trained, solved, looked_up))


@pytest.mark.parametrize("ending", ["csv", "graphml", "yaml"])
@pytest.mark.parametrize("changes, expected", [({}, BY_METRIC), (A_LATENCY, (["z", "x"], 1, "ms"))])
def test_an_exported_network_has_the_same_best_path(triangle, tmp_path, ending, changes, expected):
    emulator.export(triangle, out=(out := tmp_path / f"out.{ending}"), set=changes)
    assert answer(emulator.solve(out, "z", "x")) == expected


def test_inspect_shows_the_metrics(qroute, triangle):
    assert "Metrics         1 to 50; the diameter does not go by them" in qroute("inspect", triangle).stdout
