import itertools
import json
import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import emulator
from tests.helpers import scenario, steady
from tests.studies.capacity.meshes import changed, mesh, scenario_of, single_failures, worst_levels
from tools.counter_figures import BANDWIDTH, write_counters

pytestmark = pytest.mark.usefixtures("qroute")


@pytest.mark.parametrize("pairs", [False, True])
def test_each_circuit_gets_the_fewest_steps_that_hold_its_worst_load(pairs):
    graph, demands = mesh(3, count=5, chords=2)
    singles = single_failures(graph)
    worst = worst_levels(
        graph, demands, [*singles, *map(" + ".join, itertools.combinations(singles * pairs, 2))]
    )
    truth = {}
    for a, b, gbps in graph.edges(data="gbps"):
        load = gbps * max(worst[f"r{a}", f"r{b}"], worst[f"r{b}", f"r{a}"])
        if (steps := math.ceil((load / 0.5 - gbps) / 4 - 1e-9)) > 0:
            truth[f"r{a}-r{b}"] = (gbps * 1e9, (gbps + 4 * steps) * 1e9)
    asked = {"limit": "50%", "step": "4Gbps", "upgrade": "new.csv", "pairs": pairs, "lp": False}
    found = emulator.capacity(scenario_of(graph, demands), **asked)
    assert (
        {one["link"]: (one["bandwidth_bps"], one["needed_bps"]) for one in found["upgrades"]} == truth != {}
    )
    for one in found["upgrades"]:
        way = one["from"], one["to"]
        assert worst_levels(graph, demands, [one["failure"]])[way] == pytest.approx(worst[way])


def routed_by_cost(tmp_path):
    given = scenario_of(*mesh(4, count=5, chords=2))
    for link in given["topology"]["links"]:
        del link["metric"]
    return given, "40%", 5e9


def counted(tmp_path):
    graph, demands = mesh(1, count=4, chords=1)
    return (
        write_counters(tmp_path, graph, np.array([demands, demands.T]) * BANDWIDTH / 20, False),
        "50%",
        BANDWIDTH / 4,
    )


@pytest.mark.parametrize("network", [routed_by_cost, counted])
def test_the_new_table_meets_the_limit_and_fails_it_with_any_step_taken_back(network, tmp_path):
    given, limit, step = network(tmp_path)
    asked = {"limit": limit, "only": "links", "lp": False}
    upgrades = emulator.capacity(given, step=step, upgrade="new.csv", **asked)["upgrades"]
    table = pl.read_csv("new.csv")

    def passes(shrunk):
        less = pl.col("bandwidth_bps") - step * (pl.col("id") == shrunk)
        table.with_columns(less.cast(pl.Int64)).write_csv("tried.csv")
        found = emulator.capacity(given | {"topology": "tried.csv"}, **asked)
        return all(case["ok"] for case in [found["baseline"], *found["cases"]])

    assert upgrades and passes("")
    assert not any(passes(one["link"]) for one in upgrades)


def test_it_tells_what_metrics_would_save_and_where_a_new_link_is_needed(qroute):
    links = "main,A,B,100,10\nt1,A,C,10,10\nt2,C,B,10,10\nw1,A,D,100,50\nw2,D,B,100,50\n"
    links += "s1,B,E,10,1\ns2,E,F,10,1\n"
    Path("links.csv").write_text(f"id,from,to,Gbps,metric\n{links}")
    traffic = [steady("A", "B", "30Gbps"), steady("F", "B", "11Gbps")]
    Path("net.yaml").write_text(json.dumps({"topology": "links.csv", "traffic": traffic}))
    asked = "capacity", "net.yaml", "--only=links", "--step=10G"
    alone = qroute(*asked, "--upgrade=sizes.csv")
    assert alone.exit_code == 0 and "add 6 steps of 10 Gbit/s to 4 circuits" in alone.stdout
    assert "would save 4 of the steps" in alone.stdout
    both = json.loads(qroute(*asked, "--upgrade=both.csv", "--better-metrics=metrics.csv", "--json").stdout)
    assert {one["link"] for one in both["upgrades"]} == {"s1", "s2"}
    assert {(one["failure"], "".join(one["nodes"]), one["bps"]) for one in both["new_links"]} == {
        ("s1", "EF", 11e9),
        ("s2", "F", 11e9),
    }
    for table, status in ("sizes", 0), ("both", 0), ("metrics", 1):
        judged = *asked[:3], "--limit=1", "--no-lp", f"--set=topology={table}.csv"
        assert qroute(*judged, "--set=expect={pairs_cut: '<= 99'}").exit_code == status
        # Traffic that is cut off loads no link, and must not pass by that.
        assert qroute(*judged).exit_code == 1


def test_a_size_that_an_event_sets_is_not_mended_and_fails_the_command(qroute):
    event = {"at": 0.5, "degrade": "A-B", "bandwidth": "1M"}
    given = scenario(
        "A B 1", event, traffic=[steady("A", "B", "3Mbps")], defaults={"bandwidth": "2M", "metric": 1}
    )
    Path("net.yaml").write_text(json.dumps(given))
    result = qroute("capacity", "net.yaml", "--upgrade=new.csv", "--step=1M", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["upgrade"]["unmended"], found["upgrades"][0]["needed_bps"]) == (
        1,
        ["A-B"],
        3e6,
    )


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"upgrade": "new.csv"}, "--step 100Gbps"),
        ({"step": "1G"}, "no effect without --upgrade"),
        ({"upgrade": "new.csv", "step": 100}, "write it as in 100Gbps"),
        ({"limit": 80}, "write it as in 80%"),
        ({"upgrade": "new.csv", "step": "1G", "better_metrics": "new.csv"}, "name another file"),
    ],
)
def test_options_that_do_not_fit_are_refused(asked, cause):
    with pytest.raises(emulator.InputError, match=cause):
        emulator.capacity(scenario_of(*mesh(1)), **asked)


@pytest.mark.parametrize("seed", [2, 5])
def test_new_metrics_are_as_good_as_any_one_change_and_no_step_to_them_is_worse(seed):
    graph, demands = mesh(seed, count=5, chords=2)
    links = single_failures(graph)[: graph.size()]

    def peak(tried):
        return max(worst_levels(tried, demands, links).values())

    better = emulator.capacity(scenario_of(graph, demands), only="links", lp=False, better_metrics="new.csv")[
        "better_metrics"
    ]
    nearby = (changed(graph, *link.split("-"), metric=metric) for link in links for metric in (1, 2, 3, 5))
    assert better["after"]["worst"] <= min(map(peak, nearby)) + 1e-9 and better["safe_order"]
    steps = [graph]
    for change in better["changes"][1::2]:
        steps.append(changed(steps[-1], change["from"], change["to"], metric=change["new"]))
        assert change["worst"] == pytest.approx(peak(steps[-1])) and change["worst"] <= peak(graph) + 1e-9
    assert peak(steps[-1]) == pytest.approx(better["after"]["worst"]) != peak(graph)
    for change in better["changes"][::2]:
        assert peak(changed(steps[-1], change["from"], change["to"], metric=change["old"])) > peak(steps[-1])


@pytest.mark.parametrize(
    ("rate", "limit", "status"), [("60Gbps", "80%", 2), ("30Gbps", "80%", 0), ("30Gbps", "50%", 2)]
)
def test_no_limit_passes_that_a_bundle_would_miss_without_one_member(qroute, rate, limit, status):
    rows = "m1,A,B,50,10,L1\nm2,A,B,50,10,L1\nbc,B,C,100,10,\nca,C,A,100,10,\n"
    Path("links.csv").write_text(f"id,from,to,Gbps,metric,LAG\n{rows}")
    Path("net.yaml").write_text(json.dumps({"topology": "links.csv", "traffic": [steady("A", "B", rate)]}))
    result = qroute("capacity", "net.yaml", f"--limit={limit}", "--no-lp")
    assert result.exit_code == status
    doubt = f"would be {2 * int(rate[:2])}.0% full if it lost one member"
    assert (doubt in " ".join(result.stderr.split())) == bool(status)


def test_a_new_link_goes_to_a_node_that_outlasts_every_failure_that_needs_it(qroute):
    rows = "A,B,10,1\nB,C,10,1\nC,A,10,1\nC,D,10,1\n"
    Path("links.csv").write_text(f"from,to,Gbps,metric\n{rows}")
    traffic = [steady("D", "A", "1Gbps"), steady("D", "C", "1Gbps")]
    Path("net.yaml").write_text(json.dumps({"topology": "links.csv", "traffic": traffic}))
    found = json.loads(qroute("capacity", "net.yaml", "--step=10G", "--upgrade=new.csv", "--json").stdout)
    assert [(one["nodes"], one["others"]) for one in found["new_links"]] == [(["D"], ["A", "B"])]


def two_ways(rate):
    """Today all takes `near`. Equal metrics would put half on each link."""
    Path("links.csv").write_text("id,from,to,Gbps,metric\nnear,A,B,10,1\nfar,A,B,10,5\nspur,B,C,10,1\n")
    topology = {"source": "links.csv", "groups": {"end": ["spur"]}}
    Path("net.yaml").write_text(json.dumps({"topology": topology, "traffic": [steady("A", "B", rate)]}))
    return "capacity", "net.yaml", "--only=groups", "--no-lp", "--better-metrics=metrics.csv"


@pytest.mark.parametrize(("limit", "status"), [("90%", 0), ("40%", 0), ("39%", 1)])
def test_better_metrics_fail_the_command_if_they_do_not_reach_the_limit(qroute, limit, status):
    result = qroute(*two_ways("8Gbps"), f"--limit={limit}")
    assert (result.exit_code, "No metrics were found that keep" in result.stdout) == (status, status == 1)


def test_an_upgrade_under_new_metrics_tells_todays_worst_apart_from_theirs(qroute):
    result = qroute(*two_ways("30Gbps"), "--upgrade=sizes.csv", "--step=5G", "--json")
    worst = {
        one["link"]: (one["worst"], one["worst_with_new_metrics"])
        for one in json.loads(result.stdout)["upgrades"]
    }
    assert (result.exit_code, worst) == (0, {"near": (3, 1.5), "far": (0, 1.5)})
