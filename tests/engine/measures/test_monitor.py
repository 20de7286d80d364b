import networkx
import numpy as np
import pytest

import emulator
from emulator.engine.measures.histogram import Histogram
from emulator.scenario.loader import load
from tests.helpers import TRIANGLE, graph_of, scenario, steady


def test_percentiles_are_within_a_thousandth():
    values = np.random.default_rng(1).lognormal(15, 2, 50_000).astype(np.int64)
    histogram = Histogram()
    for part in np.split(values, 5):
        histogram.add(part, np.ones_like(part))
    p50, p99 = np.quantile(values, [0.5, 0.99], method="inverted_cdf")
    assert histogram.figures() == pytest.approx(
        {"mean": values.mean(), "p50": p50, "p99": p99, "max": values.max()}, rel=1e-3
    )


def test_warmup_is_left_out_of_all_but_hops_total():
    summary = emulator.run(scenario("A B 10", traffic=[steady("A", "B")], warmup=0.25, router="oracle"))
    assert (summary["sent"], summary["delivered"], summary["in_flight"], summary["hops_total"]) == (
        750,
        750,
        0,
        1000,
    )


def test_with_nothing_delivered_figures_are_null_and_meet_no_expectation():
    summary = emulator.run(scenario("A B 1", expect={"delay_ms": {"p99": "< 5"}, "loss": "<= 1%"}))
    assert (summary["delay_ms"]["mean"], summary["stretch"], summary["loss"]) == (None, None, None)
    assert [check["ok"] for check in summary["expect"]] == [False, False]


def test_stretch_and_routes_optimal_follow_the_true_costs():
    slow = {"at": 0.5, "degrade": ["A", "B"], "latency": 12}
    summary = emulator.run(scenario(TRIANGLE, slow, traffic=[steady("A", "B", 10)], router="shortest-path"))
    assert summary["stretch"] == pytest.approx((1 + 12 / 6) / 2)
    assert summary["routes_optimal"] == pytest.approx(2 / 6)


def test_mean_cost_on_a_real_network_is_dijkstras():
    graph = graph_of(load("sndlib/polska").topology)
    flows = [steady(a, b, 1) for a in graph for b in graph if a != b]
    summary = emulator.run(
        {"topology": "sndlib/polska", "traffic": flows, "duration": 1, "router": "shortest-path"}
    )
    assert summary["cost_ms"]["mean"] == pytest.approx(networkx.average_shortest_path_length(graph, "weight"))
