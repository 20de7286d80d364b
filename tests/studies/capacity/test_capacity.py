import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import emulator
from emulator.scenario.loader import load
from emulator.studies.capacity.study import CapacityStudy
from emulator.studies.failures import KINDS, single_failures
from tests.helpers import scenario
from tools import backbones

CIRCUITS = """Circuit ID,From,To,Capacity (Gbps),Metric,RTT (ms),SRLG
DF-1,elm,fir,100,10,2,DUCT-1
DF-2,elm,oak,10,10,1,DUCT-1;DUCT-2
DF-3,oak,fir,10,10,1,
DF-4,elm,yew,100,100,4,
DF-5,yew,fir,100,100,4,DUCT-2
DF-6,yew,=ash,10,10,1,
"""
DEMANDS = "Source,Destination,Traffic (Mbit/s),SLA (ms)\nelm,fir,30000,3\nfir,oak,2000,3\nyew,=ash,1000,\n"


@pytest.fixture
def capacity(qroute):
    Path("circuits.csv").write_text(CIRCUITS)
    Path("demands.csv").write_text(DEMANDS)
    Path("net.yaml").write_text("topology: circuits.csv\ntraffic: [{matrix: demands.csv}]\nduration: 50ms\n")

    def run(*options, status=0):
        result = qroute("capacity", "net.yaml", "--json", *options)
        assert result.exit_code == status, result.stderr
        found = json.loads(result.stdout)
        return found | {"cases": {case["failed"]: case for case in found["cases"]}}

    return run


def test_it_tells_which_failure_overloads_which_link_and_whether_routing_is_to_blame(capacity):
    found = capacity()
    assert found["baseline"]["utilisation"] == {
        "max": pytest.approx(0.3),
        "link": "DF-1",
        "from": "elm",
        "to": "fir",
    }
    worst = found["cases"]["DF-1"]
    assert next(iter(found["cases"])) == "DF-1"
    assert (worst["utilisation"]["max"], worst["best_possible"]) == pytest.approx((3, 30 / 110))
    link = next(one for one in found["links"] if (one["link"], one["from"]) == ("DF-3", "oak"))
    assert (link["utilisation"], link["worst"], link["worst_failure"]) == (0, pytest.approx(3), "DF-1")
    (late,) = found["cases"]["DUCT-1"]["past_sla"]
    assert (late["from"], late["to"], late["delay_ms"]) == ("elm", "fir", pytest.approx(4, abs=1e-3))
    assert found["cases"]["DF-6"]["unrouted_bps"] == pytest.approx(1e9)
    assert (found["cases"]["yew"]["unrouted_bps"], found["cases"]["yew"]["dead_node_bps"]) == pytest.approx(
        (0, 1e9)
    )


@pytest.mark.parametrize(
    ("condition", "failing"),
    [
        ("utilisation.max=< 80%", {"DF-1", "DF-6"}),
        ("loss=0", {"DF-1", "DF-6"}),
        ("pairs_cut=0", {"DF-6", "yew"}),
        ("sla_broken=0", {"DUCT-1"}),
        ("delay_ms.max=< 3.5", {"DUCT-1"}),
        ("utilisation.max=<= 301%", {"DF-6"}),
    ],
)
def test_it_obeys_expect(capacity, condition, failing):
    found = capacity("--no-lp", "--set", f"expect.{condition}", status=int(bool(failing)))
    assert {name for name, case in found["cases"].items() if not case["ok"]} == failing


def test_whatif_finds_the_same_overload_with_packets(capacity, qroute):
    options = [
        "--only",
        "links",
        "--workers",
        1,
        "--fail-at",
        0,
        "--set",
        "detect_after=0",
        "--set",
        "sampling=200",
    ]
    found = json.loads(qroute("whatif", "net.yaml", *options, "--json").stdout)
    worst = found["cases"][0]
    assert (worst["failed"], worst["utilisation"]["link"]) == ("DF-1", "DF-2")
    assert worst["utilisation"]["max"] == pytest.approx(3, abs=0.05)


def test_each_figure_is_the_worst_over_a_series_and_events_at_the_start_hold(capacity):
    Path("demands.csv").write_text(
        "time,from,to,Gbps\n0,elm,fir,9\n0,oak,fir,1\n0.02,elm,fir,2\n0.02,oak,fir,5\n"
    )
    levels = {(one["link"], one["from"]): one["utilisation"] for one in capacity("--no-lp")["links"]}
    assert (levels["DF-1", "elm"], levels["DF-3", "oak"]) == pytest.approx((0.09, 0.5))
    events = "events=[{at: 0, drain: DF-1}, {at: 0, scale_traffic: 2}, {at: 0.01, fail: DF-2}]"
    assert capacity("--set", events)["baseline"]["utilisation"]["max"] == pytest.approx(2)


def test_better_metrics_cure_a_routing_problem_and_can_be_used_as_they_are_written(capacity):
    better = capacity("--no-lp", "--better-metrics", "new.csv")["better_metrics"]
    assert (better["before"]["worst"], better["after"]["worst"]) == pytest.approx((3, 0.3))
    again = capacity("--set", "topology=new.csv", "--set", 'expect={utilisation.max: "< 31%", loss: "< 5%"}')
    assert "DUCT-2" in again["cases"]
    assert all(link.metric == int(link.metric) for link in load("new.csv").topology.links)


def test_it_writes_tables_for_a_spreadsheet_and_replaces_nothing(capacity, qroute):
    found = capacity("--out", "plan")
    assert pl.read_csv("plan/links.csv")["worst"].to_list() == [link["worst"] for link in found["links"]]
    assert pl.read_csv("plan/cut-off.csv").select("failed", "to").rows() == [("DF-6", "'=ash")]
    assert pl.read_csv("plan/cases.csv")["failed"][:2].to_list() == ["nothing", "DF-1"]
    assert qroute("capacity", "net.yaml", "--out", "plan").exit_code == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["topozoo/Abilene"], "no link has a bandwidth"),
        (["sndlib/polska", "--set", "traffic=[]"], "no traffic"),
    ],
)
def test_it_says_what_it_lacks(qroute, arguments, message):
    result = qroute("capacity", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize("name", ["sndlib/polska", "sndlib/abilene", "sndlib/nobel-us"])
def test_every_single_failure_equals_pyntm(name, tmp_path):
    plan = load(backbones.write_backbone(name, tmp_path))
    study, theirs = CapacityStudy(plan, single_failures(plan, KINDS)), dict(backbones.pyntm_cases(tmp_path))
    ends = [(one["from"], one["to"]) for one in map(study.direction, range(len(study.arcs.tails)))]
    ours = {case.figures["failed"]: case.levels for case in study.cases(with_lp=False)}
    assert ours.keys() == theirs.keys()
    for failed, levels in ours.items():
        assert levels == pytest.approx([theirs[failed].get(direction, 0) for direction in ends], abs=1e-6)


def test_emulated_link_state_fills_the_links_as_planned(tmp_path):
    given = backbones.write_backbone("sndlib/polska", tmp_path) | {"duration": 0.25, "warmup": 0.02}
    (intact,) = CapacityStudy(load(given), []).cases(with_lp=False)
    summary = emulator.run(given, out=tmp_path / "run")
    emulated = pl.read_csv(tmp_path / "run/utilisation.csv")["utilisation"].to_numpy()
    assert np.abs(emulated - intact.levels).max() < 0.02
    assert summary["delay_ms"]["mean"] == pytest.approx(intact.figures["delay_ms"]["mean"], rel=0.02)
    assert (summary["loss"], summary["routes_optimal"]) == (0, 1)


@pytest.mark.parametrize(("size", "delay_ms"), [(64, 3.024), (9000, 146)])
def test_delay_is_that_of_the_traffics_own_packets(size, delay_ms):
    flow = {"from": "A", "to": "C", "rate": 1, "size": size}
    given = scenario("A B 1, B C 1", traffic=[flow], defaults={"bandwidth": "1Mbps"})
    intact = emulator.capacity(given, lp=False)["baseline"]
    assert intact["delay_ms"] == pytest.approx({"mean": delay_ms, "max": delay_ms})
