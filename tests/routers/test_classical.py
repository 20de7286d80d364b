import random

import pytest

import emulator
from tests.helpers import TRIANGLE, scenario, steady, storm

CLASSICAL = ["link-state", "distance-vector"]
SILENT_CUT = {"at": 2, "fail": ["A", "B"], "silent": True}


@pytest.mark.parametrize("router", CLASSICAL)
@pytest.mark.parametrize("seed", range(12))
def test_after_any_faults_and_lost_messages_routes_are_dijkstras(router, seed):
    rng = random.Random(seed)
    topology = {
        "generate": {"kind": "sparse", "nodes": rng.randint(4, 12), "latency": [0.1, 20]},
        "directed": seed % 3 == 0,
    }
    events = storm(topology, seed, rng)
    given = {"topology": topology, "events": events, "duration": 6, "seed": seed}
    assert emulator.run(given, router=router)["routes_optimal"] == 1


@pytest.mark.parametrize(
    ("router", "least", "most"),
    [
        ({"name": "link-state"}, 0.6, 0.91),
        ({"name": "distance-vector"}, 0.6, 0.92),
        ({"name": "link-state", "preset": "OSPF"}, 30, 40.1),
        ({"name": "link-state", "preset": "ospf", "hello_ms": 1000, "dead_ms": 4000}, 3, 4.1),
        ({"name": "distance-vector", "preset": "rip"}, 150, 190),
    ],
)
def test_a_silent_cut_takes_as_long_as_the_timers_say(router, least, most):
    summary = emulator.run(scenario(TRIANGLE, {**SILENT_CUT, "at": 40}, router=router, duration=240))
    assert least <= summary["recovery_s"] <= most


def test_a_second_change_waits_out_the_spf_hold():
    cuts = {"at": 2, "fail": ["A", "B"]}, {"at": 2.02, "fail": ["A", "C"]}
    summary = emulator.run(
        scenario("A B 1, B Z 1, A C 2, C Z 2, A Z 9", *cuts, router="link-state", duration=3)
    )
    first, second = (event["recovery_s"] for event in summary["events"])
    assert first < 0.02
    assert 0.04 <= second <= 0.05


def test_ecmp_spreads_flows_and_keeps_each_in_order():
    flows = [{"from": "A", "to": "D", "rate": 25} for _ in range(60)]
    given = scenario(
        "A B 1, B D 1, A C 1, C D 1", traffic=flows, defaults={"bandwidth": "8M"}, warmup=0.5, duration=2
    )
    summary = emulator.run(given, router="link-state")
    assert (summary["loss"], summary["reordered"]) == (0, 0)
    assert emulator.run(given, router="link-state", set={"router.ecmp": False})["loss"] > 0.25


@pytest.mark.parametrize("router", CLASSICAL)
def test_they_follow_metrics(router):
    given = scenario(TRIANGLE, traffic=[steady("A", "C", 1)], router=router)
    assert emulator.run(given, set={"topology.links.0.metric": 50})["flows"][0]["route"] == ["A", "C"]


def test_rip_counts_to_sixteen():
    line = ", ".join(f"{node} {node + 1} 1" for node in range(16))
    given = scenario(line, traffic=[steady(0, 15, 0), steady(0, 16, 0)], duration=100)
    summary = emulator.run(given, router="distance-vector", set={"router.preset": "rip"})
    assert [flow["works"] for flow in summary["flows"]] == [True, False]
