import random

import networkx
import pytest

from emulator.network.diameter import diameter_in_hops, diameter_in_time
from emulator.scenario.loader import load
from tests.helpers import graph_of


@pytest.mark.parametrize("seed", range(30))
def test_diameters_are_those_of_dijkstra_from_every_endpoint(seed):
    rng = random.Random(seed)
    names = list(map(str, range(rng.choice([4, 12, 70]))))
    links = [
        dict(zip(("from", "to"), rng.sample(names, 2), strict=True), latency=rng.randint(1, 50))
        for _ in range(len(names) * 3 // 2)
    ]
    hosts, endpoints = rng.sample(names, seed % 3), rng.sample(names, rng.randint(2, len(names)))
    nodes = [{"name": name, "relays": name not in hosts} for name in names]
    given = {"nodes": nodes, "links": links, "directed": seed % 5 == 0, "endpoints": endpoints}
    topology = load({"topology": given}).topology
    graph = graph_of(topology)

    def longest(weight):
        def costs(source):
            usable = graph.copy()
            usable.remove_edges_from(list(graph.out_edges(set(hosts) - {source})))
            return networkx.single_source_dijkstra_path_length(usable, source, weight=weight)

        return max(cost for source in endpoints for end, cost in costs(source).items() if end in endpoints)

    assert diameter_in_hops(topology) == longest(lambda *arc: 1)
    assert diameter_in_time(topology) / 1e6 == longest("weight")
