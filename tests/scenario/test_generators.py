import statistics

import networkx
import pytest

from emulator.scenario.loader import load
from tests.helpers import graph_of


def generate(seed=1, **generator):
    return load({"topology": {"generate": generator}, "seed": seed}).topology


def simple(topology):
    return networkx.Graph(graph_of(topology))


def test_sparse_is_directed_with_distinct_targets_and_the_articles_costs():
    topology = generate(kind="sparse", nodes=200, out_degree=3)
    graph = networkx.DiGraph(graph_of(topology))
    assert topology.directed
    assert {degree for _, degree in graph.out_degree} == {3}
    assert not networkx.number_of_selfloops(graph)
    costs = [cost for *_, cost in graph.edges(data="weight")]
    assert 0.05 <= min(costs) < 0.1 < 0.9 < max(costs) <= 0.95


def test_sparse_degrees_are_normal_and_never_below_two():
    degrees = [d for _, d in graph_of(generate(kind="sparse", nodes=1000, out_degree=8, spread=2)).out_degree]
    assert statistics.mean(degrees) == pytest.approx(8, abs=0.2)
    assert statistics.stdev(degrees) == pytest.approx(2, abs=0.2)
    assert min(degrees) >= 2


@pytest.mark.parametrize(
    ("generator", "expected"),
    [
        ({"kind": "grid", "rows": 3, "columns": 4}, networkx.grid_2d_graph(3, 4)),
        ({"kind": "grid", "nodes": 12}, networkx.grid_2d_graph(3, 4)),
        ({"kind": "grid", "rows": 3}, networkx.grid_2d_graph(3, 3)),
        ({"kind": "ring", "nodes": 7}, networkx.cycle_graph(7)),
        ({"kind": "Small_World", "nodes": 9, "rewire": 0}, networkx.circulant_graph(9, [1, 2])),
    ],
)
def test_regular_shapes(generator, expected):
    assert networkx.is_isomorphic(simple(generate(**generator)), expected)


def test_scale_free_grows_hubs():
    graph = simple(generate(kind="scale-free", nodes=500, attach=2))
    assert graph.number_of_edges() == 996
    assert max(degree for _, degree in graph.degree) > 25


def test_a_generators_own_seed_fixes_the_network_across_runs():
    assert generate(1, kind="sparse") == generate(1, kind="sparse") != generate(2, kind="sparse")
    fixed = {"topology": {"generate": {"kind": "sparse", "seed": 5}}}
    assert load(fixed, seed=1).topology == load(fixed, seed=2).topology
