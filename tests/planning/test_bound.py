import json
import math

import networkx
import numpy as np
import pytest

import emulator
from emulator.planning.lp import bound as bounds
from emulator.planning.lp.bound import capacity_bound
from emulator.scenario.loader import load
from emulator.scenario.traffic.bound import bound_of, share_of_bound
from tests.helpers import ROOT, graph_of, scenario, steady

ONE_A_SECOND = {"bandwidth": 8000}


@pytest.mark.parametrize(
    ("given", "bound"),
    [
        (scenario("A B 1, B C 1", defaults=ONE_A_SECOND), 3),
        (scenario("A B 1, B C 1, C D 1, D A 1", defaults=ONE_A_SECOND), 6),
        (
            {
                "topology": {
                    "source": str(ROOT / "scenarios/irregular-grid-6x6.csv"),
                    "defaults": ONE_A_SECOND,
                }
            },
            7.778,
        ),
        ("boyan-littman", 4360),
        (scenario("A B 1"), math.inf),
    ],
)
def test_known_bounds(given, bound):
    assert bound_of(load(given)).rate == pytest.approx(bound, rel=2e-4)


def test_one_pairs_bound_is_its_maximum_flow():
    topology = load({"topology": {"source": "topozoo/Geant2012", "defaults": ONE_A_SECOND}}).topology
    names, graph = [node.name for node in topology.nodes], networkx.DiGraph(graph_of(topology))
    networkx.set_edge_attributes(graph, 1, "capacity")
    shares = np.zeros((len(names),) * 2)
    shares[names.index("DE"), names.index("UK")] = 1
    assert capacity_bound(topology, shares, 1000).rate == networkx.maximum_flow_value(graph, "DE", "UK")


def test_pairs_with_no_path_are_left_out_and_reported(qroute):
    facts = json.loads(
        qroute("inspect", "small-world", "--set", "topology.defaults.bandwidth=1M", "--json").stdout
    )
    assert facts["capacity_bound_pps"] > 0
    assert facts["notes"] == ["pairs with traffic but no path, which the bound leaves out: 20"]


def test_load_is_a_share_of_the_bound_and_replaces_a_rate():
    given = scenario("A B 1, B C 1", traffic=[steady("A", "C", 1, size=500)], defaults={"bandwidth": "8Mbps"})
    assert emulator.run(given, set={"traffic.0.load": "40%"})["sent"] == 800
    assert share_of_bound(
        load(given, overrides={"traffic.0.rate": 500, "traffic.1": steady("B", "C", 500)})
    ) == pytest.approx(0.75)
    with pytest.raises(emulator.InputError, match=r"traffic\.0\.load.*give the links a bandwidth"):
        load(scenario("A B 1", traffic=[{"pattern": "uniform", "load": 0.5}]))


@pytest.mark.parametrize("seed", range(30))
def test_on_a_tree_the_bound_is_exact_however_far_apart_the_sizes_are(seed):
    rng, count = np.random.default_rng(seed), 9
    tree = networkx.Graph((node, int(rng.integers(node))) for node in range(1, count))
    demands = (
        10 ** rng.uniform(3, 12, (count, count)) * (rng.random((count, count)) < 0.2) * (1 - np.eye(count))
    )
    demands[0, 1], demands[0, count - 1] = 1e12, 1e3
    loads, passing = np.zeros((count, count)), np.zeros(count)
    for source, destination in np.argwhere(demands):
        path = networkx.shortest_path(tree, source, destination)
        loads[path[:-1], path[1:]] += demands[source, destination]
        passing[path[1:-1]] += demands[source, destination] / 8000
    # Each part is sized to its own load, so a thin one is as likely to be the fullest as a thick one.
    links, levels = [], []
    for here, there in tree.edges:
        most = max(loads[here, there], loads[there, here])
        for size in (sizes := (most * rng.uniform(1, 3, 2)).clip(min=1e3)):
            links.append({"from": f"n{here}", "to": f"n{there}", "latency": 1, "bandwidth": float(size)})
        levels.append(most / sizes.sum())
    rates = (passing * rng.uniform(2, 9, count)).clip(1, 1e9)
    nodes = [{"name": f"n{node}", "service_rate": float(rates[node])} for node in range(count)]
    topology = load({"topology": {"nodes": nodes, "links": links}}).topology
    order = [int(node.name[1:]) for node in topology.nodes]
    bound = capacity_bound(topology, demands[np.ix_(order, order)] / demands.sum(), 1000)
    assert demands.sum() / 8000 / bound.rate == pytest.approx(max(*levels, *passing / rates), rel=1e-4)


def test_a_kilobit_on_a_thin_link_counts_beside_a_terabit_from_the_same_source():
    given = scenario("A B 1, B C 1", traffic=[steady("A", "B", "1Tbps"), steady("A", "C", "2kbps")])
    given["topology"]["links"][0]["bandwidth"], given["topology"]["links"][1]["bandwidth"] = "4T", "1k"
    assert share_of_bound(load(given)) == pytest.approx(2)


def test_a_node_that_does_not_relay_adds_nothing_to_the_bound():
    given = scenario("A B 1, A C 1, C B 1", traffic=[steady("A", "B")], defaults=ONE_A_SECOND)
    assert bound_of(load(given)).rate == 2
    given["topology"]["nodes"] = [{"name": "C", "relays": False}]
    assert bound_of(load(given)).rate == 1


def test_a_large_networks_bound_is_that_of_the_whole_program(monkeypatch):
    topology = load("gabriel/25/0", overrides={"topology.defaults.bandwidth": "1G"}).topology
    shares, rates = (1 - np.eye(25)) / 600, []
    for quick in (math.inf, 0):
        monkeypatch.setattr(bounds, "QUICK_VARIABLES", quick)
        monkeypatch.setattr(bounds, "_solved", {})
        rates.append(capacity_bound(topology, shares, 1000).rate)
    assert rates[1] == pytest.approx(rates[0], rel=1e-6)
