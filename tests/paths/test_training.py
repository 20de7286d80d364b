"""The expected values are those recomputed for Gilbert's 12-node example."""

import csv
import json
import random
from pathlib import Path

import networkx
import numpy as np
import pytest

import emulator
from emulator.paths.epochs import train
from emulator.paths.graph import ArcGraph
from emulator.paths.judging import compare_pair, judge
from emulator.paths.model import Model, load_model
from emulator.paths.settings import ARTICLE, Settings
from emulator.scenario.loader import load
from tests.helpers import graph_of, scenario


def trained(source="small-world", **settings):
    model = Model.untrained(ArcGraph.of(load(source).topology), Settings(**settings))
    for _ in train(model, [model.settings]):
        pass
    return model


def q_at(model, node, destination):
    graph = model.graph
    arcs = np.flatnonzero(graph.tails == graph.node(node))
    return {graph.names[graph.heads[arc]]: model.table.q[arc, graph.node(destination)] for arc in arcs}


def between(model, source, destination):
    found = compare_pair(model, model.graph.node(source), model.graph.node(destination))
    return " ".join(found["path"]), found["cost"], " ".join(found["optimal_path"]), found["optimal_cost"]


def as_json(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_by_default_every_reachable_pair_is_optimal():
    model = trained()
    verdict = judge(model)
    assert (verdict["pairs_reachable"], verdict["pairs_optimal"], verdict["converged"]) == (112, 112, True)
    assert verdict["mean_optimal_cost"] == pytest.approx(1.5384, abs=1e-4)
    assert between(model, "4", "11") == ("4 3 5 11", 2.1) * 2
    assert q_at(model, "4", "11") == pytest.approx({"3": -2.1, "10": -2.8})
    assert set(q_at(model, "4", "1").values()) == {-np.inf}


@pytest.mark.parametrize("settings", [{**ARTICLE, "seed": 1}, {**ARTICLE, "seed": 2}, {"gamma": 0.95}])
def test_discounting_is_what_makes_the_article_miss_two_pairs(settings):
    model = trained(**settings)
    assert {
        (miss["from"], miss["to"], miss["cost"], miss["optimal_cost"]) for miss in judge(model)["misses"]
    } == {
        ("6", "9", 3.5, 3.4),
        ("6", "8", 4.3, 4.2),
    }
    assert between(model, "6", "9") == ("6 11 0 4 10 2 9", 3.5, "6 0 4 10 2 9", 3.4)
    assert q_at(model, "4", "11") == pytest.approx({"3": -2.026, "10": -2.553}, abs=1e-3)
    assert q_at(model, "6", "9") == pytest.approx({"11": -3.062, "0": -3.087}, abs=1e-3)


@pytest.mark.parametrize(("gamma", "value"), [(0.95, -6.8), (1, -14)])
def test_from_zero_the_unreachable_fall_as_in_the_article(gamma, value):
    assert max(q_at(trained(**{**ARTICLE, "gamma": gamma}), "4", "1").values()) == pytest.approx(
        value, rel=0.06
    )


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("settings", [{}, {"initial": "zero"}, {"alpha": 0.6, "pairs": 3000}], ids=str)
def test_on_random_graphs_it_agrees_with_networkx(seed, settings):
    rng = random.Random(seed)
    names = list(map(str, range(rng.randint(3, 30))))
    links = [
        {"from": a, "to": b, "latency": rng.randint(1, 9)}
        for a, b in (rng.sample(names, 2) for _ in range(2 * len(names)))
    ]
    given = {"topology": {"nodes": names, "links": links, "directed": seed % 3 > 0}}
    model = trained(given, **settings)
    expected = np.full((len(names),) * 2, np.inf)
    for source, costs in networkx.all_pairs_dijkstra_path_length(graph_of(load(given).topology)):
        expected[int(source), list(map(int, costs))] = list(costs.values())
    assert model.table.greedy_costs(model.max_hops) == pytest.approx(expected)


def test_a_path_may_be_longer_than_a_hundred_hops_unless_the_limit_says_not():
    assert judge(trained("ring:nodes=240"))["pairs_optimal"] == 240 * 239
    assert judge(trained("ring:nodes=30", max_hops=5))["pairs_optimal"] == 30 * 10


def test_a_trajectory_updates_hop_by_hop_and_a_lost_one_pays_the_penalty():
    model = trained(scenario("A B 4, B C 8", directed=True), initial="zero", epochs=0)
    table, rng, a, c = model.table, np.random.default_rng(1), np.array([0]), np.array([2])
    for expected in ([-2, -4], [-5, -6]):
        table.learn_from(table.travel(a, c, 100, rng, epsilon=1), c, alpha=0.5, gamma=1, penalty=100)
        assert list(table.q[:, 2]) == expected
    table.learn_from(table.travel(a, c, 1, rng, epsilon=1), c, alpha=1, gamma=1, penalty=100)
    assert list(table.q[:, 2]) == [-106, -6]
    at_home = table.travel(c, c, 100, rng)
    assert (at_home.arrived[0], at_home.costs[0], at_home.hops[0]) == (True, 0, 0)


@pytest.mark.parametrize(("epsilon", "share"), [(0, 0), (0.4, 0.2), (1, 0.5)])
def test_epsilon_is_the_chance_of_any_edge(epsilon, share):
    table = trained(scenario("A B 1, A C 9, C B 1", directed=True)).table
    walks = table.travel(np.zeros(20_000, int), np.ones(20_000, int), 9, np.random.default_rng(1), epsilon)
    assert (walks.hops == 2).mean() == pytest.approx(share, abs=0.015)


def test_trajectories_alone_learn_the_example(qroute):
    verdict = as_json(
        qroute("train", "small-world", "--out", "m", "--trajectories", "--epochs", 15, "--json")
    )
    assert verdict["pairs_optimal"] == 112


def test_resuming_gives_what_one_long_run_does(qroute):
    article = ["train", "small-world", "--article"]
    Path("phases.csv").write_text("Phase;Epochs;Alpha;Gamma;Epsilon\n1;4;0,05;0,95;1\n\n2;6;;;\n")
    qroute(*article, "--schedule", "phases.csv", "--out", "whole")
    qroute(*article, "--epochs", 7, "--out", "parts")
    assert qroute("train", "small-world", "--resume", "parts", "--epochs", 3, "--out", "parts").exit_code == 0
    whole, parts = load_model(Path("whole")), load_model(Path("parts"))
    assert np.array_equal(whole.table.q, parts.table.q)
    assert (whole.epochs, whole.history) == (10, parts.history)


def test_the_curves_follow_the_chosen_pairs(qroute):
    Path("pairs.csv").write_text("source,target\n4,11\n6,9\n4,1\n")
    qroute("train", "small-world", "--out", "m", "--validate", "pairs.csv")
    last = load_model(Path("m")).history[-1]
    assert last[1:] == pytest.approx([2.75, 0.65, 4, 1, 1, 1])


def test_path_says_when_there_is_none(qroute):
    qroute("train", "small-world", "--out", "m")
    assert "1 cannot be reached from 4" in qroute("path", "m", 4, 1).stdout
    assert list(as_json(qroute("path", "m", 4, 1, "--json")).values())[2:6] == [None] * 4
    assert list(as_json(qroute("path", "m", 4, 4, "--json")).values())[2:6] == [["4"], 0] * 2
    qroute("train", "small-world", "--out", "m", "--epochs", 1)
    assert as_json(qroute("path", "m", 6, 9, "--json"))["path"] is None


def test_gilberts_own_edge_table_and_a_comparison_that_spreadsheets_can_open(qroute):
    Path("edges.csv").write_text("Source,Target,Type,Weight\n=a,b,Directed,0.5\nb,c,Directed,0.2\n")
    assert (
        as_json(qroute("train", "edges.csv", "--out", "m", "--compare", "all.csv", "--json"))[
            "pairs_reachable"
        ]
        == 3
    )
    rows = list(csv.reader(Path("all.csv").read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[2], rows[3][2:]) == (7, ["'=a", "c", *["'=a > b > c", "0.7"] * 2], [""] * 4)


def test_q_learning_starts_from_a_model_and_also_learns_on_its_own(qroute):
    qroute("train", "small-world", "--out", "m")
    blink = {"duration": "1us", "warmup": 0}
    assert emulator.run("small-world", router="q-learning", set=blink)["routes_optimal"] < 0.5
    assert (
        emulator.run("small-world", router="q-learning", set={**blink, "tables": "m"})["routes_optimal"] == 1
    )
    six_to_nine = {"traffic.1": {"from": 6, "to": 9, "rate": 200}, "router.epsilon": 0.2, "duration": 6}
    for gamma, second in ((1, "0"), (0.95, "11")):
        summary = emulator.run("small-world", router="q-learning", set={**six_to_nine, "router.gamma": gamma})
        assert summary["flows"][0]["route"][1] == second


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train small-world --out notes.txt", "is not a model"),
        ("train small-world --out new --alpha 0", "--alpha: must be greater than 0"),
        ("train small-world --out new --gamma 1.5", "--gamma"),
        ("train small-world --out new --schedule bad.csv", "bad.csv:3: gamma cannot be '2'"),
        ("train ring:nodes=12 --out new --resume m", "other nodes or links"),
        ("train sparse:nods=12 --out new", "did you mean 'nodes'"),
        ("path m 4 111", "did you mean '11'"),
        ("path notes.txt 4 11", "damaged or holds no trained model"),
        ("path short 4 11", "damaged or holds no trained model"),
        ("path newer.npz 4 11", "model format 2"),
        ("path gone 4 11", "No such file"),
    ],
)
def test_bad_input_loses_nothing(qroute, arguments, message):
    qroute("train", "small-world", "--out", "m")
    Path("notes.txt").write_text("mine")
    Path("bad.csv").write_text("epochs,gamma\n1,1\n1,2\n")
    Path("short").write_bytes(Path("m").read_bytes()[:-100])
    np.savez("newer.npz", model=json.dumps({"format": 2}))
    result = qroute(*arguments.split())
    assert (result.exit_code, result.stdout, Path("notes.txt").read_text(), Path("new").exists()) == (
        2,
        "",
        "mine",
        False,
    )
    assert message in result.stderr
