"""Links on a timetable, endpoints, and nodes that never relay."""

import json
from pathlib import Path

import networkx
import polars as pl
import pytest

import emulator
from emulator.routers.catalogue import ROUTERS
from emulator.scenario.loader import load
from tests.helpers import drops, graph_of, scenario, steady

ADAPTIVE = ["q-multipath", "link-state", "distance-vector", "oracle"]


def moving(table, *events, network=None, rate=100, **settings):
    given = scenario(network or "A B 1", *events, traffic=[steady("A", "B", rate)], **settings)
    given["topology"] |= {"schedule": table} | ({} if network else {"links": None})
    return given


def test_latency_is_straight_between_rows_unless_a_degrade_holds_it(tmp_path):
    degrade = {"at": 1.25, "degrade": ["A", "B"], "latency": 3, "for": 0.5}
    given = moving("time,from,to,latency\n0,A,B,10\n2.5,B,A,60\n", degrade, duration=3)
    emulator.run(given, router="shortest-path", out=tmp_path / "run", packets=True)
    packets = pl.read_parquet(tmp_path / "run/packets.parquet")
    assert len(packets) == 300
    for sent, cost in packets["sent_s", "cost_ms"].rows():
        # Just after the degrade, packets wait behind the last slow one.
        degraded = max(3, 34.8 - 1000 * (sent - 1.24))
        assert cost == pytest.approx(degraded if 1.25 <= sent < 1.75 else min(10 + 20 * sent, 60), abs=1e-4)


@pytest.mark.parametrize("bandwidth", ["unlimited", "20M"])
def test_a_latency_that_falls_faster_than_time_passes_reorders_nothing(bandwidth):
    table = "time,from,to,latency\n0,A,B,300\n0.5,A,B,300\n0.51,A,B,1\n"
    summary = emulator.run(
        moving(table, rate=2000, defaults={"bandwidth": bandwidth}), router="shortest-path"
    )
    assert (summary["reordered"], summary["loss"]) == (0, 0) and summary["delay_ms"]["mean"] < 250


@pytest.mark.parametrize("router", ADAPTIVE)
def test_routers_leave_a_link_as_it_lengthens(router):
    given = moving("time,from,to,latency\n0,A,B,5\n4,A,B,45\n", network="A C 10, C B 10", duration=5)
    summary = emulator.run(given, router=router)
    # The two routes are equal at 1.5 s.
    assert summary["loss"] == 0 and summary["hops"]["mean"] == pytest.approx(1.7, abs=0.15)


@pytest.mark.parametrize("router", ADAPTIVE)
def test_an_announced_end_loses_nothing_and_a_contact_is_taken_up_again(router, tmp_path):
    plan = "Contacts\n\nStart (s);End (s);From;To;Delay (ms)\n0;2,5;a;b;1\n3;9;A;B;1\n"
    given = moving(plan, network="A C 10, C B 10", rate=1000, duration=4)
    summary = emulator.run(given, router=router, out=tmp_path / "run")
    assert (summary["loss"], summary["events"], summary["flows"][0]["route"]) == (0, [], ["A", "B"])
    assert summary["hops"]["max"] == 2 and emulator.run(tmp_path / "run")["digest"] == summary["digest"]


def test_a_fault_holds_across_contacts():
    plan = "start,end,from,to,latency\n0,0.2,A,B,1\n0.4,9,A,B,1\n"
    summary = emulator.run(moving(plan, {"at": 0.3, "fail": ["A", "B"], "for": 0.3}), router="shortest-path")
    assert drops(summary) == {"link_down": 40}


def test_a_slight_drift_costs_no_more_control_traffic():
    rows = [f"{time},{node},{(node + 1) % 12},{ms}" for node in range(12) for time, ms in ((0, 5), (5, 5.02))]
    topology = {
        "generate": {"kind": "ring", "nodes": 12},
        "schedule": "\n".join(["time,from,to,latency", *rows]),
    }
    control = emulator.run({"topology": topology, "duration": 5})["control"]
    assert control["messages"] == 24 * 5 / 0.5


def test_a_table_that_contradicts_itself_is_refused():
    with pytest.raises(emulator.InputError, match=r":3: this link already has another latency"):
        load(moving("time,from,to,latency\n1,A,B,5\n1,B,A,6\n"))


def test_a_slip_in_a_name_makes_no_new_node():
    with pytest.raises(emulator.InputError, match=r":3: 'Base.' and 'Base' differ only"):
        load(moving("time,from,to,latency\n1,Base,B,5\n2,Base.,B,6\n"))


def with_stub(**settings):
    given = scenario("A H 1, H B 1, A C 10, C B 10", defaults={"bandwidth": "10M"}, **settings)
    given["topology"] |= {"nodes": [{"name": "H", "relays": False}], "endpoints": ["B", "H", "A"]}
    return given


@pytest.mark.parametrize("router", ROUTERS)
def test_no_router_sends_through_a_node_that_does_not_relay(router):
    summary = emulator.run(with_stub(traffic=[steady("A", "B", 200), steady("H", "B", 200)]), router=router)
    assert summary["loss"] == 0 and summary["routes_optimal"] > 0.6
    assert [flow["route"] for flow in summary["flows"]] == [["A", "C", "B"], ["H", "B"]]


def test_planning_and_partitions_know_of_it_too(qroute):
    given = with_stub(traffic=[{"from": "A", "to": "B", "load": 0.8}])
    assert load(given).demands[0].traffic.rate == pytest.approx(1000)
    Path("host.json").write_text(json.dumps(given))
    found = json.loads(qroute("capacity", "host.json", "--only=links", "--json").stdout)
    assert sorted(case["failed"] for case in found["cases"] if case["unrouted_bps"]) == ["A-C", "C-B"]
    assert found["baseline"]["best_possible"] == pytest.approx(0.8)
    assert emulator.run(given | {"events": [{"at": 0.5, "crash": "C"}]})["pairs_cut"] == 2


@pytest.mark.parametrize("router", ADAPTIVE)
def test_only_endpoints_send_and_have_routes(router, tmp_path):
    topology = {"generate": {"kind": "small-world", "nodes": 60, "latency": [1, 9]}, "endpoints": [7, 23, 59]}
    given = {
        "topology": topology,
        "traffic": [{"pattern": "uniform", "rate": 100}],
        "duration": 1,
        "by_pair": True,
    }
    summary, graph = emulator.run(given, router=router, out=tmp_path / "run"), graph_of(load(given).topology)
    assert len(summary["pairs"]) == 6 and summary["routes_optimal"] == 1
    for pair in summary["pairs"]:
        assert pair["delay_ms"]["max"] == pytest.approx(
            networkx.dijkstra_path_length(graph, pair["from"], pair["to"])
        )
    assert set(pl.read_parquet(tmp_path / "run/routes.parquet")["destination_name"]) == {"7", "23", "59"}
    with pytest.raises(emulator.InputError, match="'8' is not an endpoint"):
        load(given | {"traffic": [steady(7, 8)]})
