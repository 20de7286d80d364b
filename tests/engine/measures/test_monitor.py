import networkx
import numpy as np
import pytest

import emulator
from emulator.engine.measures.histogram import Histogram, exact_dot
from emulator.engine.measures.reordering import Reordering
from emulator.network.packet import Packet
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


def test_a_sum_past_64_bits_is_exact():
    values, counts = np.array([2**40, 3, 2**41]), np.array([2**30, 5, 2**31])
    assert exact_dot(values.data, counts.data) == 2**70 + 15 + 2**72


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


def packet(number, conversation=0):
    return Packet(0, number, 0, 1, 100, 0, 0, 9, conversation, 1)


def test_a_packet_is_overtaken_only_within_its_conversation_and_that_is_not_forgotten():
    reordering = Reordering()
    assert [reordering.was_overtaken(one) for one in (packet(5), packet(1, conversation=1))] == [False, False]
    reordering.forget_all_but([packet(2)])
    assert [reordering.was_overtaken(one) for one in (packet(2), packet(0, conversation=1))] == [True, False]


def test_traffic_that_is_cut_off_is_counted_as_it_is_scaled():
    events = {"at": 0.2, "scale_traffic": 3}, {"at": 0.5, "fail": "A-B"}
    summary = emulator.run(scenario("A B 1", *events, traffic=[steady("A", "B", "1Mbps")], router="oracle"))
    assert summary["unrouted_bps"] == pytest.approx(3e6)


def test_a_few_packets_between_two_changes_make_no_peak():
    events = ({"at": at, "degrade": "B-C", "latency": 2} for at in (0.4999, 0.5001))
    traffic = [steady("A", "B", 100, start=0.1), steady("A", "B", 50_000, start=0.4999, stop=0.5001)]
    given = scenario("A B 1, B C 1", *events, traffic=traffic, defaults={"bandwidth": "10M"}, router="oracle")
    assert emulator.run(given)["peak_utilisation"]["max"] == pytest.approx(0.08, abs=0.01)
