"""What the manual says of settings that are easily misread."""

import pytest

import emulator

TRIANGLE = [
    {"from": a, "to": b, "metric": metric} for a, b, metric in [("x", "y", 4), ("y", "z", 1), ("x", "z", 50)]
]
SCENARIO = {
    "topology": {"links": TRIANGLE},
    "traffic": [{"from": "z", "to": "x", "rate": 1000, "arrivals": "constant"}],
    "duration": "2s",
}


def test_the_textbooks_count_to_infinity_needs_a_higher_infinity():
    rise = SCENARIO | {"events": [{"at": "1s", "set_metric": ["x", "y"], "metric": 60}]}
    router = {"name": "distance-vector", "split_horizon": False}
    usual, raised = (emulator.run(rise | {"router": router | more}) for more in ({}, {"infinity": 100}))
    # While y and z count from 6 to 50, packets go round between them.
    assert usual["hops"]["max"] < 10 < raised["hops"]["max"]


def test_rip_is_judged_by_metric_though_it_counts_hops():
    summary = emulator.run(SCENARIO | {"router": {"name": "distance-vector", "preset": "rip"}})
    assert summary["routes_optimal"] == pytest.approx(4 / 6, abs=1e-3)


def test_a_service_rate_does_not_delay_packets_that_are_spaced_already():
    topology = {"links": TRIANGLE, "defaults": {"service_rate": 1250}}
    assert emulator.run(SCENARIO | {"topology": topology})["delay_ms"]["max"] == pytest.approx(2)
