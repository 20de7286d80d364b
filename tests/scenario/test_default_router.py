"""A network that has metrics is routed by them, unless a router is named."""

import json
from pathlib import Path

import pytest

import emulator
from emulator.errors import Caveat
from emulator.scenario.loader import load
from tests.helpers import TRIANGLE, scenario

# The metrics prefer the slow and thin way round.
LINKS = "from,to,latency,capacity,metric\nA,C,1,100Mbps,50\nA,B,5,10Mbps,10\nB,C,5,10Mbps,10\n"
OWN = {
    "topology": "links.csv",
    "traffic": [{"from": "A", "to": "C", "rate": "8Mbps", "arrivals": "constant"}],
    "duration": 1,
}


@pytest.fixture(autouse=True)
def files(qroute):
    Path("links.csv").write_text(LINKS)
    Path("own.yaml").write_text(json.dumps(OWN))


def test_run_and_capacity_agree_on_one_file(qroute):
    result = qroute("run", "own.yaml", "--json")
    played, planned = json.loads(result.stdout), json.loads(qroute("capacity", "own.yaml", "--json").stdout)
    assert (played["router"], played["flows"][0]["route"]) == ("link-state", ["A", "B", "C"])
    assert planned["baseline"]["utilisation"]["max"] == pytest.approx(0.8)
    assert played["utilisation"]["max"] == pytest.approx(0.8, abs=0.01)
    assert "note: the network has metrics" in result.stderr and not played["warnings"]


@pytest.mark.parametrize(
    ("given", "options", "router", "warns"),
    [
        (scenario(TRIANGLE), {}, "q-multipath", False),
        (scenario(TRIANGLE, {"at": 0, "set_metric": "A-B", "metric": 9}), {}, "link-state", False),
        ("links.csv", {}, "link-state", False),
        (OWN, {"router": "q-multipath"}, "q-multipath", False),
        (OWN, {"overrides": {"router": "q-routing"}}, "q-routing", False),
        (OWN, {"trains": True}, "q-multipath", False),
        (OWN | {"router": {"hello_ms": 50}}, {}, "q-multipath", True),
        (OWN, {"overrides": {"router.target": 0.8}}, "q-multipath", True),
        (OWN | {"frozen": True}, {}, "q-multipath", True),
    ],
)
def test_which_router_it_is(given, options, router, warns):
    plan = load(given, **options)
    assert (plan.router.name, any(isinstance(note, Caveat) for note in plan.notes)) == (router, warns)


def test_training_and_its_model_keep_the_learner():
    emulator.train("own.yaml", episodes=1, out="model.npz")
    assert emulator.run("own.yaml", tables="model.npz")["router"] == "q-multipath"


def test_an_exported_scenario_names_the_router(qroute):
    assert qroute("export", "links.csv", "--out", "out.yaml").exit_code == 0
    plan = load("out.yaml")
    assert (plan.router.name, plan.notes) == ("link-state", ())


@pytest.mark.parametrize("plans_capacity", [False, True])
def test_only_a_planner_is_warned_of_traffic_that_nobody_gave(plans_capacity):
    plan = load("ring:nodes=4", default_router="link-state", plans_capacity=plans_capacity)
    assert any("no demands are given" in note for note in plan.notes) == plans_capacity


def test_routes_are_judged_by_the_metric_of_a_link_that_is_added():
    added = {"at": 0.5, "add_link": {"from": "A", "to": "C", "latency": 1, "metric": 1000}}
    summary = emulator.run(scenario("A B 5, B C 5", added, duration=3))
    assert (summary["router"], summary["routes_optimal"]) == ("link-state", 1)
