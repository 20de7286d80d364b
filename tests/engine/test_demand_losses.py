import re

import pytest

import emulator
from emulator.reports.run.summary_sheet import summary_sheet
from tests.helpers import scenario, steady

TRAFFIC = [steady("A", "B", 1_000, size=500), steady("C", "B", 200, size=100), steady("A", "C", 100)]


def test_each_demand_has_its_bytes_and_the_length_of_its_outages_at_whatever_rate_it_sent():
    events = (
        {"at": 0.2, "degrade": "A-B", "loss": 1, "for": 0.1},
        {"at": 0.5, "scale_traffic": 3},
        {"at": 0.7, "degrade": "A-B", "loss": 1, "for": 0.05},
    )
    summary = emulator.run(scenario("A B 0.1, A C 0.1", *events, traffic=TRAFFIC), router="shortest-path")
    large, small = summary["losses"]
    assert (large["from"], small["from"], small["to"]) == ("A", "C", "B")
    assert large["bytes"] == 500 * large["packets"] == pytest.approx(500 * (100 + 150), rel=0.01)
    assert summary["lost_bytes"] == large["bytes"] + 100 * small["packets"]
    assert large["packets"] + small["packets"] == summary["sent"] - summary["delivered"]
    for lost in large, small:
        assert [lost[key] for key in ("first_s", "last_s", "outage_s")] == pytest.approx(
            [0.2, 0.75, 0.15], abs=0.006
        )


def test_an_hour_that_is_sampled_and_skipped_counts_in_full():
    cut = {"at": "10min", "fail": "A-B", "for": "30min"}
    traffic, defaults = [steady("A", "B", "8Gbps")], {"bandwidth": "100G"}
    summary = emulator.run(
        scenario("A B 1", cut, traffic=traffic, defaults=defaults, duration="1h"), router="link-state"
    )
    (lost,) = summary["losses"]
    assert summary["skipped_s"] > 3_000 and lost["bytes"] == pytest.approx(1e9 * 1_800, rel=1e-3)
    assert [lost[key] for key in ("first_s", "last_s", "outage_s")] == pytest.approx(
        [600, 2_400, 1_800], rel=1e-3
    )


def test_whatif_gives_them_for_each_failure(qroute):
    given = scenario("A B 0.1, A C 0.1", traffic=TRAFFIC)
    found = emulator.whatif(given, only="links", at=0.5, out="study")
    assert {case["failed"]: case["lost_bytes"] for case in found["cases"]} == pytest.approx(
        {"A-B": 250_000 + 10_000, "A-C": 10_000 + 50_000}, rel=0.03
    )
    assert emulator.open_results("study")["losses"]["outage_s"].to_list() == pytest.approx(
        [0.5] * 4, abs=0.02
    )


def test_a_dated_run_tells_when_they_were_lost_by_the_clock():
    cut = {"at": 0.25, "degrade": "A-B", "loss": 1, "for": 0.5}
    given = scenario("A B 0.1", cut, traffic=[steady("A", "B")], calendar={"start": "2026-01-01T09:00"})
    rows = dict(summary_sheet([emulator.run(given, router="shortest-path")]))
    assert re.search(r" from 09:00:00.25\d to 09:00:00.7[45]\d$", rows["  A to B"][0])
