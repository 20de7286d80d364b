import pytest

import emulator
from tests.helpers import TRIANGLE, scenario, steady


@pytest.mark.parametrize(
    ("router", "route"), [("shortest-path", "AC"), ("oracle", "ABC"), ("q-multipath", "ABC")]
)
def test_only_the_classical_router_follows_metrics(router, route):
    given = scenario(TRIANGLE, traffic=[steady("A", "C", 1)], router=router)
    summary = emulator.run(given, set={"topology.links.0.metric": 50})
    assert summary["flows"][0]["route"] == list(route)


@pytest.mark.parametrize(
    "fault", [{"fail": ["A", "B"], "silent": True}, {"degrade": ["A", "B"], "latency": 50}]
)
def test_the_oracle_sees_even_what_gives_no_signal(fault):
    summary = emulator.run(scenario(TRIANGLE, {"at": 0.98, **fault}, router="oracle"))
    assert summary["routes_optimal"] == 1
