"""`run`, `whatif` and `capacity` on one scenario."""

import json
from pathlib import Path

import pytest

from tests.helpers import scenario, steady

FAST, TRIANGLE, SQUARE = {"bandwidth": "10M"}, "A B 1, B C 1, A C 1", "A B 1, B C 1, A D 1, D C 1"
OPTIONS = {"run": (), "whatif": ("--only", "links", "--workers", 1), "capacity": ("--only", "links")}


@pytest.fixture
def ask(qroute):
    def ask(command, given, *options):
        Path("net.yaml").write_text(json.dumps({"router": "link-state"} | given))
        return qroute(command, "net.yaml", *OPTIONS[command], *options)

    return ask


def network(links, *events, **settings):
    return scenario(links, *events, **{"defaults": FAST, "router": "link-state", **settings})


def crashing(**settings):
    """Half the traffic is C's, and C is down for half the time."""
    traffic = [steady("A", to, 10) | {"sla": 50} for to in "BC"]
    crash = {"at": 4, "crash": "C", "for": 12}
    return network(f"{TRIANGLE}, A B 5", crash, traffic=traffic, duration=24, **settings)


def test_every_row_of_whatif_shows_the_loss_that_misses_the_gate(ask):
    found = json.loads(ask("whatif", crashing(expect={"loss": "< 1%"}), "--json").stdout)
    for row in (found["baseline"], *found["cases"]):
        assert row["missed"] == ["loss < 1%"]
        assert [row["loss"], *row["missed_values"]] == pytest.approx([0.5, 0.5], abs=0.02)
    assert (found["baseline"]["at_s"], found["baseline"]["whole_run"]["loss"]) == pytest.approx(
        (6, 0.25), abs=0.02
    )


def test_the_baseline_is_measured_over_the_same_time_as_a_harmless_failure(ask):
    given = network(TRIANGLE, {"at": 0.75, "crash": "B"}, traffic=[steady("A", "B", 200)], duration=1)
    found = json.loads(ask("whatif", given, "--json", "--fail-at", 0.5).stdout)
    assert [found["baseline"]["loss"], found["cases"][-1]["loss"]] == pytest.approx([0.5, 0.5], abs=0.02)


def test_the_baseline_leaves_out_an_early_loss_as_the_failures_do_but_is_gated_on_it(ask):
    """Of 100 packets, the 20 before the failures' time are lost."""
    outage = {"at": 0, "crash": "B", "for": 0.2}
    settings = {"traffic": [steady("A", "B", 100)], "duration": 1, "expect": {"loss": "< 1%"}}
    given, options = network(TRIANGLE, outage, **settings), ("--fail-at", 0.5, "--router", "shortest-path")
    baseline = json.loads(ask("whatif", given, *options, "--json").stdout)["baseline"]
    assert (baseline["loss"], baseline["at_s"], baseline["missed"]) == (0, 0.5, ["loss < 1%"])
    assert [baseline["whole_run"]["loss"], *baseline["missed_values"]] == pytest.approx([0.2, 0.2], abs=0.011)
    assert "loss < 1% (it is 2" in ask("whatif", given, *options).stdout


def test_in_a_steady_scenario_a_harmless_failure_has_the_figures_of_the_baseline(ask):
    traffic = [{"from": "A", "to": "B", "rate": 2_000}]
    given = network(TRIANGLE, traffic=traffic, duration=1, defaults=FAST | {"loss": 0.05})
    options = ("--router", "shortest-path")
    found = json.loads(ask("whatif", given, *options, "--json").stdout)
    baseline, harmless = found["baseline"], found["cases"][-1]
    assert all(baseline[key] == harmless[key] for key in ("loss", "delay_ms", "at_s"))
    assert baseline["whole_run"]["loss"] == json.loads(ask("run", given, *options, "--json").stdout)["loss"]
    assert not {"Peak", "varies,"} & set(ask("whatif", given, *options).stdout.split())


def test_a_miss_that_no_column_explains_has_its_value(ask):
    given = network(TRIANGLE, traffic=[steady("A", "B", 100)], expect={"hops.max": "< 2"})
    assert "hops.max < 2 (it is 2)" in ask("whatif", given, "--out", "study").stdout


def test_capacity_loses_the_traffic_of_a_node_that_the_scenario_crashes(ask):
    given = crashing(expect={"loss": "< 1%", "sla_broken": 0})
    baseline = json.loads(ask("capacity", given, "--json").stdout)["baseline"]
    assert (baseline["loss"], baseline["dead_node_bps"]) == pytest.approx((0.5, 80_000))
    assert (baseline["missed"], baseline["unrouted_bps"]) == (["loss < 1%", "sla_broken == 0"], 0)
    result = ask("capacity", given)
    assert (result.exit_code, "loses 50% of its packets" in result.stdout) == (1, True)


@pytest.mark.parametrize("command", OPTIONS)
def test_no_limit_on_delay_is_met_if_a_crash_lets_nothing_arrive(ask, command):
    given = network(
        TRIANGLE, {"at": 0, "crash": "B"}, traffic=[steady("A", "B", 50)], expect={"delay_ms.mean": "< 9"}
    )
    assert ask(command, given).exit_code == 1


def test_capacity_refuses_a_tie_without_ecmp(ask):
    given = network(SQUARE, traffic=[{"from": "A", "to": "C", "rate": "15Mbps"}])
    result = ask("capacity", given, "--set", "router.ecmp=false")
    assert (result.exit_code, "without ECMP" in result.stderr) == (2, True)
    assert ask("capacity", given).exit_code == 0


def test_capacity_meets_no_gate_for_a_router_that_it_does_not_model(ask):
    given = network(TRIANGLE, traffic=[steady("A", "B", 50)], router="shortest-path", expect={"loss": "< 9%"})
    assert [ask(command, given).exit_code for command in ("whatif", "capacity")] == [1, 2]
    assert ask("capacity", given, "--set", "router=link-state").exit_code == 0


@pytest.mark.parametrize(
    "change", ["detect_after=1s", "sampling=1", "skip_quiet=false", "router.hello_ms=100", "seed=4"]
)
def test_capacity_names_a_change_that_has_no_effect_on_it(ask, change):
    given = network(TRIANGLE, traffic=[steady("A", "B", 50)])
    result = ask("capacity", given, "--set", change, "--set", "duration=2s")
    assert (result.exit_code, f"do not depend on `{change.partition('=')[0]}`\n" in result.stderr) == (
        0,
        True,
    )


def test_the_seed_matters_to_capacity_only_if_something_is_drawn(ask):
    given = network(TRIANGLE, traffic=[steady("A", "B", 50)])
    assert "`seed`" in ask("capacity", given, "--seed", 2).stderr
    assert "`seed`" not in ask("capacity", given, "--seed", 2, "--better-metrics", "new.csv").stderr


@pytest.mark.parametrize("command", OPTIONS)
def test_a_limit_on_utilisation_does_not_hide_an_overloaded_node(ask, command):
    given = network(
        "A M 1, M B 1, A B 9", traffic=[steady("A", "B", 500)], expect={"utilisation.max": "< 90%"}
    )
    given["topology"]["nodes"] = [{"name": "M", "service_rate": 200, "queue": 10}]
    assert ask(command, given).stderr.count("warning: node M is offered more") == 1
    given["expect"]["loss"] = "< 90%"
    assert "node M" not in ask(command, given).stderr
