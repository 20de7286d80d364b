import random

import networkx
import pytest

from emulator.network.description import bridges
from emulator.scenario.loader import load


def joined_pairs(graph, stubs):
    return sum(
        networkx.has_path(graph.subgraph({*graph} - stubs | {a, b}), a, b) for a in graph for b in graph
    )


@pytest.mark.parametrize("seed", range(30))
def test_a_bridge_is_a_link_without_which_some_pair_has_no_path(seed):
    graph = networkx.relabel_nodes(networkx.gnm_random_graph(7, 9, seed), str)
    stubs = set(random.Random(seed).sample(list(graph), seed % 4))
    nodes = [{"name": node, "relays": node not in stubs} for node in graph]
    links = [{"id": f"{a}{b}", "from": a, "to": b} for a, b in graph.edges]
    topology = load({"topology": {"nodes": nodes, "links": links}}).topology
    needed = [
        a + b
        for a, b in graph.edges
        if joined_pairs(networkx.restricted_view(graph, [], [(a, b)]), stubs) < joined_pairs(graph, stubs)
    ]
    assert [link.id for link in bridges(topology)] == needed
