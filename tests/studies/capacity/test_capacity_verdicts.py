"""Inputs on which a plan that left something out would pass a gate that packets miss."""

import json
import shlex
from pathlib import Path

import pytest

import emulator
from emulator.scenario.loader import load
from tests.helpers import HANDOVER, ROOT, orbiting, scenario

INPUTS = ROOT / "tests/verdicts"
TRIANGLE, SQUARE, FAST = "A B 1, B C 1, A C 1", "A B 1, B C 1, A D 1, D C 1", {"bandwidth": "10M"}


def flow(rate, source="A", destination="B", **settings):
    return {"from": source, "to": destination, "rate": rate, **settings}


@pytest.fixture
def capacity(qroute):
    def run(given, *options, status=0):
        """The findings, or the message of a refusal."""
        path = INPUTS / given if isinstance(given, str) else Path("net.yaml")
        if not isinstance(given, str):
            path.write_text(json.dumps(given))
        result = qroute("capacity", path, "--json", "--only", "links", *options)
        assert result.exit_code == status, result.stderr
        if status == 2:
            return result.stderr
        found = json.loads(result.stdout)
        assert all(f"warning: {warning}" in result.stderr for warning in found["warnings"])
        return found | {"cases": {case["failed"]: case for case in found["cases"]}}

    return run


@pytest.mark.parametrize(
    ("name", "figure", "value"),
    [
        ("timetable", "loss", 0.8),
        ("service", "loss", 0.8),
        ("service", "busiest_node.max", 5),
        ("service", "best_possible", 5),
        ("service", "overloaded", 2),
        ("lossy", "loss", 0.3),
        ("cut0", "pairs_cut", 6),
        ("growth", "utilisation.max", 2),
        ("growth", "at_s", 0.5),
        ("delay-mean", "delay_ms.mean", 50.8),
    ],
)
def test_it_misses_the_gate_that_a_run_misses(capacity, name, figure, value):
    found = capacity(f"capacity-{name}.yaml", status=1)["baseline"]
    assert not found["ok"]
    for key in figure.split("."):
        found = found[key]
    assert found == pytest.approx(value)


def test_the_best_possible_is_the_worst_over_time_and_not_that_of_the_fullest_hour(capacity):
    case = capacity("two-hours/s.yaml")["cases"]["NO-101"]
    assert (case["best_possible"], case["cure"]) == (pytest.approx(145 / 140), "capacity")
    assert (case["time"][11:16], case["best_possible_time"][11:16]) == ("08:00", "09:00")


def test_it_blames_the_metrics_only_if_it_has_found_better_ones(capacity):
    case = capacity("needs-unequal-splits/s.yaml")["cases"]["A-B"]
    assert (case["best_possible"], case["cure"]) == (pytest.approx(130 / 140), "splits")
    case = capacity("non-relay/s.yaml")["cases"]["A-NET"]
    assert case["cure"] == "metrics"
    events = [{"at": 0, "set_metric": one["link"], "metric": one["new"]} for one in case["curing_metrics"]]
    cured = capacity("non-relay/s.yaml", "--set", f"events={json.dumps(events)}")
    assert (cured["baseline"]["overloaded"], cured["cases"]["A-NET"]["overloaded"]) == (0, 0)


def test_cutting_traffic_off_is_no_way_to_meet_a_limit_on_utilisation(capacity):
    after = "--set", f"topology={INPUTS / 'cut-off-gate/after.csv'}", "--set"
    case = capacity("cut-off-gate/s.yaml", *after, "expect.utilisation.max=< 100%", status=1)["cases"]["A-B"]
    assert (case["unrouted_bps"], case["missed"]) == (150e9, ["utilisation.max < 100% (traffic is cut off)"])
    assert "write 90%" in capacity("cut-off-gate/s.yaml", *after, "expect.utilisation.max=< 90", status=2)


def test_better_metrics_are_written_with_the_rest_of_the_network(capacity):
    groups = "topology.groups={duct: [[A, M], NET]}"
    capacity("non-relay/s.yaml", "--set", groups, "--better-metrics", "new.csv")
    topology = load("new.csv").topology
    assert [topology.nodes[node].name for node in topology.stubs] == ["NET"]
    assert [topology.links[link].id for link in topology.groups["duct"].links] == ["A-M"]
    again = capacity("non-relay/s.yaml", "--set", "topology=new.csv")
    assert max(case["utilisation"]["max"] for case in again["cases"].values()) == pytest.approx(1.5)


def test_better_metrics_relieve_a_slow_node_in_a_later_state(capacity):
    given = scenario("A C 1, A B 1, B C 1, A D 2, D C 2", {"at": 0.5, "fail": "A-C"}, defaults=FAST)
    given["topology"]["nodes"] = [{"name": "B", "service_rate": 100}]
    found = capacity(given | {"traffic": [flow(500, "A", "C")]}, "--better-metrics", "new.csv")
    assert (found["baseline"]["busiest_node"], found["baseline"]["cure"]) == (
        {"max": 5, "node": "B", "at_s": 0.5},
        "metrics",
    )
    better = found["better_metrics"]
    assert (better["before"]["cases_overloaded"], better["after"]["cases_overloaded"]) == (4, 2)


def test_better_metrics_keep_the_links_that_a_timetable_brings_later(capacity):
    schedule = "time, from, to, latency\n0.5s, A, B, 1ms\n"
    Path("links.csv").write_text("from,to,Mbps,metric\nA,B,1,1\nA,C,10,5\nC,B,10,5\n")
    given = {"topology": {"source": "links.csv", "schedule": schedule}, "traffic": [flow("5Mbps")]}
    assert capacity(given, "--better-metrics", "new.csv")["baseline"]["utilisation"]["max"] == 5
    again = capacity(given, "--set", "topology.source=new.csv")
    assert (again["baseline"]["utilisation"]["max"], len(again["cases"])) == (0.5, 3)


def test_later_faults_and_added_links_are_states_and_the_warm_up_is_left_out(capacity):
    events = (
        {"at": 0.1, "degrade": "A-B", "bandwidth": "1M", "for": 0.1},
        {"at": 0.5, "add_link": {"from": "A", "to": "B", "latency": 0.1, "bandwidth": "8M", "id": "new"}},
    )
    given = scenario("A B 5", *events, traffic=[flow("4Mbps")], defaults=FAST)
    early, late = capacity(given), capacity(given | {"warmup": 0.2})
    assert [(one["baseline"]["utilisation"]["max"], one["baseline"]["at_s"]) for one in (early, late)] == [
        (4, 0.1),
        (0.5, 0.5),
    ]
    assert (late["cases"]["new"]["utilisation"]["max"], late["cases"]["A-B"]["unrouted_bps"]) == (0.4, 4e6)


def test_a_lossy_link_lightens_the_next_and_an_overloaded_one_does_not(capacity):
    given = scenario("A B 1, B C 1", traffic=[flow("40Mbps", "A", "C")], defaults=FAST)
    given["topology"]["links"][0]["loss"] = 0.5
    found = capacity(given)
    assert [link["utilisation"] for link in found["links"]] == pytest.approx([4, 0, 2, 0])
    assert found["baseline"]["loss"] == pytest.approx(7 / 8)


def test_delay_gates_and_slas_are_judged_with_the_waits_in_queues(capacity):
    given = scenario("A B 1", traffic=[flow("9Mbps", sla="5ms")], defaults=FAST, duration=20)
    given |= {"expect": {"delay_ms.mean": "< 3", "delay_ms.max": "< 10"}, "by_pair": True}
    found, run = capacity(given, status=1)["baseline"], emulator.run(given)
    assert (found["delay_ms"]["mean"], len(found["missed"]), found["sla_broken"]) == (1.8, 2, 1)
    assert found["queued_delay_ms"]["mean"] == pytest.approx(run["delay_ms"]["mean"], rel=0.2)
    assert found["past_sla"][0]["delay_ms"] == pytest.approx(run["pairs"][0]["delay_ms"]["p99"], rel=0.3)


def test_packets_that_run_out_of_hops_are_lost(capacity):
    given = scenario("A B 1, B C 1, C D 1", traffic=[flow(10, "A", "C"), flow(30, "A", "D")], defaults=FAST)
    assert capacity(given | {"max_hops": 2})["baseline"]["loss"] == pytest.approx(0.75)


def test_tcp_with_a_load_also_loads_the_way_back(capacity):
    given = scenario("A B 1", traffic=[flow("4Mbps", tcp="cubic", bytes="30kB")], defaults=FAST, duration=10)
    forth, back = (link["utilisation"] for link in capacity(given)["links"])
    emulator.run(given, out="run")
    rows = Path("run/utilisation.csv").read_text("utf-8-sig").splitlines()
    played = [float(row.split(",")[rows[0].split(",").index("utilisation")]) for row in rows[1:]]
    assert (forth, back / forth) == (pytest.approx(0.4), pytest.approx(played[1] / played[0], rel=0.1))


DRIFTING = {"schedule": "time, from, to, latency\n0s, A, B, 1ms\n1s, A, B, 2ms\n", "defaults": FAST}
FAILING = {"random_failures": "links", "mtbf": 0.01, "mttr": 0.01}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("capacity-tcp.yaml", "no load to plan for"),
        ({"topology": DRIFTING, "traffic": [flow(1)]}, "drifts"),
        (orbiting(HANDOVER, {"pattern": "uniform", "rate": 1}), "move all the time"),
        (scenario(", ".join(["A B 1"] * 12), FAILING, traffic=[flow(1)], defaults=FAST), "200 states"),
    ],
)
def test_it_refuses_what_it_cannot_model_and_says_what_can(capacity, given, cause):
    message = capacity(given, status=2)
    assert cause in message and "`whatif` and `run`" in message


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"expect": {"delay_ms": {"p99": "< 9", "max": "< 99"}, "recovery_s": "< 1"}}, "p99, recovery_s"),
        ({"traffic": [flow(800, "A", "C")], "expect": {"utilisation.max": "< 70%"}}, "few conversations"),
        ({"traffic": [flow(100, arrivals="bursty")]}, "bursty"),
        ({"traffic": [flow(1, tcp="reno", bytes=5000)]}, "TCP"),
        ({"max_packets": 5}, "max_packets"),
        ({"cold_start": True}, "cold_start"),
        ({"router": {"name": "link-state", "preset": "ospf"}, "events": [{"at": 0, "drain": "B"}]}, "OSPF's"),
        ({"events": [{"at": 0.5, "degrade": "A-B", "loss": 1, "for": 0.1}], "traffic": [flow(1)]}, "moved"),
    ],
)
def test_a_gate_that_it_cannot_vouch_for_is_refused_with_a_way_to_leave_it_out(capacity, settings, cause):
    network = f"{SQUARE}, A B 9, B C 9"
    given = scenario(network, traffic=[flow(100)], defaults=FAST, expect={"loss": "< 1%"}) | settings
    message = capacity(given, status=2)
    assert cause in message
    assert capacity(given, *shlex.split(message.rpartition("add ")[2]))["baseline"]["ok"]


def test_an_approximation_that_cannot_change_the_verdict_is_only_a_warning(capacity):
    given = scenario(SQUARE, traffic=[flow(100, "A", "C")], defaults=FAST)
    (warning,) = capacity(given | {"expect": {"utilisation.max": "< 50%", "loss": 0}})["warnings"]
    assert "few conversations" in warning
    assert capacity(given, "--set", "traffic.0.conversations=1000")["warnings"] == []
    day = scenario(
        "A B 1, A B 2, A B 3", {"at": 9, "fail": "A-B"}, traffic=[flow(9)], defaults=FAST, duration="24h"
    )
    (warning,) = capacity(day | {"expect": {"loss": "< 0.1%"}})["warnings"]
    assert "until the routes have moved" in warning


@pytest.mark.parametrize(
    ("router", "warnings"),
    [({}, 0), ("link-state", 0), ({"name": "link-state", "ecmp": False}, 1), ("q-multipath", 1)],
)
def test_it_warns_that_it_does_not_route_as_the_scenarios_router_would(capacity, router, warnings):
    given = scenario(TRIANGLE, traffic=[flow(1)], defaults=FAST, router=router)
    assert len(capacity(given)["warnings"]) == warnings


def test_the_program_is_solved_where_one_method_stalls(capacity):
    # A to E, at 450 Mbit/s, has three links of 10 Gbit/s to leave by.
    assert capacity("sizes-far-apart.yaml")["baseline"]["best_possible"] == pytest.approx(0.015, rel=0.01)


def test_packets_of_several_sizes_fill_a_queue_as_they_do_when_played(capacity):
    traffic = flow("6Mbps", size=1500), flow("2Mbps", size=64)
    given = scenario("A B 1", traffic=traffic, defaults={"bandwidth": "10M", "queue": 30}, duration=20)
    assert capacity(given)["baseline"]["loss"] == pytest.approx(emulator.run(given)["loss"], rel=0.15)


def test_a_gate_is_not_vouched_for_on_a_link_whose_routes_come_and_go(capacity):
    given = scenario(TRIANGLE, traffic=[flow(100)], defaults=FAST, expect={"delay_ms.max": "< 50"})
    given["topology"]["links"][0]["loss"] = 0.2
    assert "miss a lossy link's hellos" in capacity(given, status=2)


@pytest.mark.parametrize(
    ("rate", "limit", "cure"),
    [(18, "100%", "metrics"), (18, "80%", "capacity"), (9, "80%", "metrics"), (11, "120%", None)],
)
def test_the_limit_says_what_is_an_overload_and_what_cures_it(rate, limit, cure):
    given = scenario(TRIANGLE, traffic=[flow(f"{rate}Mbps")], defaults=FAST | {"metric": 10})
    intact = emulator.capacity(given, only="nodes", limit=limit)["baseline"]
    assert (intact["overloaded"], intact["cure"]) == (int(bool(cure)), cure)
    assert bool(intact["bottleneck"]) == (cure == "capacity")


def test_the_counts_of_cures_add_up_to_the_failures_and_the_intact_network(qroute):
    given = scenario(TRIANGLE, traffic=[flow("9Mbps")], defaults=FAST | {"metric": 10})
    Path("net.yaml").write_text(json.dumps(given))
    said = " ".join(qroute("capacity", "net.yaml", "--only=links", "--limit=80%").stdout.split())
    assert "Failures that take a link past 80%: 3 of 3, and so does the intact network." in said
    assert "other metrics would cure: only that of the intact network." in said
    assert "need more capacity: 3." in said


def test_a_cure_leaves_the_failed_link_alone_and_has_no_idle_change():
    metrics = {"AB": 10, "AC": 10, "CB": 10, "AD": 10, "DB": 20, "AE": 10, "EB": 30, "BF": 10}
    links = [{"from": near, "to": far, "metric": metric} for (near, far), metric in metrics.items()]
    given = {"topology": {"links": links, "defaults": FAST | {"latency": 1}}, "traffic": [flow("15Mbps")]}
    cases = [one for one in emulator.capacity(given, only="links")["cases"] if one["overloaded"]]
    assert {case["cure"] for case in cases} == {"metrics"} and len(cases) == 8

    def is_cured(case, changes):
        events = [{"at": 0, "set_metric": one["link"], "metric": one["new"]} for one in changes]
        after = emulator.capacity(given | {"events": events}, only="links", lp=False)
        own = next(one for one in after["cases"] if one["failed"] == case["failed"])
        return not own["overloaded"], not after["baseline"]["overloaded"]

    for case in cases:
        changes = case["curing_metrics"]
        links, cured = {one["link"] for one in changes}, is_cured(case, changes)
        assert case["failed"] not in links and cured[0]
        for link in links:
            assert is_cured(case, [one for one in changes if one["link"] != link]) != cured


def test_a_cure_may_be_one_metric_far_from_the_full_link():
    circuits = "L A 100 10, L A 100 10, A F 100 10, L P 100 10, P F 100 10, F Z 100 10, P M 40 25"
    rows = [one.split() for one in f"{circuits}, Z M 100 5, A H 40 10, H F 40 10".split(", ")]
    links = [{"from": a, "to": b, "bandwidth": f"{size}G", "metric": int(cost)} for a, b, size, cost in rows]
    demands = {"LF": 40, "FL": 25, "AF": 30, "LA": 50, "LM": 20, "MA": 12, "PZ": 15, "HP": 8, "ZL": 10}
    traffic = [flow(f"{rate}Gbps", *pair) for pair, rate in demands.items()]
    given = {"topology": {"links": links, "defaults": {"latency": 4}}, "traffic": traffic}
    cases = emulator.capacity(given, only="links", limit=0.8)["cases"]
    case = next(one for one in cases if one["failed"] == "P-F")
    assert case["overloaded"] and case["cure"] == "metrics"
