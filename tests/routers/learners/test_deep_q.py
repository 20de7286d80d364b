import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import emulator
from emulator.formats.learned_tables import read_tables
from emulator.routers.learners.deep_q import features
from emulator.routers.learners.deep_q.network import foreseen_cost, untrained
from emulator.routers.learners.deep_q.trainer import trained
from tests.helpers import scenario, steady

TWO_PATHS = scenario(
    "A B 1, A C 6, C B 6",
    traffic=[{"from": "A", "to": "B", "load": 0.8}],
    defaults={"bandwidth": "10M"},
    duration=3,
)


def test_the_trainer_finds_the_discounted_cost_of_a_known_chain():
    """Two states alternate, and leaving the first costs 3. So N = 1.5 + N'/2 and N' = N/2."""
    first, second = np.eye(features.COUNT)[:2]
    experience = np.array([[*first, *second, 3], [*second, *first, 0]], np.float32)
    state = trained(trained(untrained(1), experience, 0.5, 1), experience, 0.5, 2)
    assert foreseen_cost(state, np.array([first, second])) == pytest.approx([2, 1], abs=0.05)


def test_the_shipped_model_balances_a_network_that_it_never_saw_and_random_weights_do_not():
    given = {
        "topology": {"source": "topozoo/Sprint", "defaults": {"bandwidth": "5M"}},
        "traffic": [{"pattern": "uniform", "load": 0.9}],
        "warmup": 3,
        "duration": 5,
    }
    shipped, random, shortest = (
        emulator.run(given | {"router": router}, frozen=True)["loss"]
        for router in ("deep-q", {"name": "deep-q", "untrained": True}, "link-state")
    )
    assert shipped < min(random / 2, shortest / 3)


def test_it_trains_on_several_networks_and_resumes_as_if_never_stopped(qroute):
    scenarios = [TWO_PATHS, scenario("X Y 1", traffic=[steady("X", "Y", 10)])]
    curve = emulator.train(scenarios, router="deep-q", episodes=3, out="whole.npz")
    assert curve[2]["loss"] < curve[0]["loss"] / 2
    emulator.train(scenarios, router="deep-q", episodes=2, out="first.npz")
    emulator.train(scenarios, episodes=1, resume="first.npz", out="rest.npz")
    assert Path("rest.npz").read_bytes() == Path("whole.npz").read_bytes()


def test_running_needs_no_pytorch():
    code = (
        "import sys, emulator; "
        f"print(emulator.run({TWO_PATHS!r}, router='deep-q', set={{'warmup': 2}})['loss']); "
        "assert 'torch' not in sys.modules"
    )
    assert float(subprocess.check_output([sys.executable, "-c", code])) < 0.02


def test_a_model_of_the_wrong_shape_is_refused(qroute):
    emulator.run(TWO_PATHS | {"duration": 0.1}, router="deep-q", out="run")
    model = read_tables(Path("run"))
    model.shared["weights1"] = np.zeros((3, 3))
    model.write(Path("bad.npz"))
    with pytest.raises(emulator.InputError, match="damaged"):
        emulator.run(TWO_PATHS, router="deep-q", tables="bad.npz")
