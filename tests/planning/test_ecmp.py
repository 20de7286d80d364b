import networkx
import numpy as np
import pytest

from emulator.planning.arcs import Arcs
from emulator.planning.ecmp import EcmpRouting


def by_listing_paths(arcs, metrics, demands):
    """Loads, and each pair's mean and longest delay, from every shortest path and its chance."""
    count = arcs.node_count
    loads, delays = np.zeros((len(metrics), demands.shape[1])), np.full((2, count**2), np.inf)
    for destination in range(count):
        graph = networkx.MultiDiGraph()
        graph.add_nodes_from(range(count))
        for arc in np.flatnonzero(np.isfinite(metrics)):
            if arcs.heads[arc] == destination or arcs.heads[arc] not in arcs.stubs:
                graph.add_edge(arcs.tails[arc], arcs.heads[arc], key=arc, weight=metrics[arc])
        distance = networkx.shortest_path_length(graph, target=destination, weight="weight")

        def paths(node, distance=distance, graph=graph):
            exits = graph.out_edges(node, keys=True)
            tight = [
                (to, arc) for _, to, arc in exits if metrics[arc] + distance.get(to, np.inf) == distance[node]
            ]
            onward = [(chance / len(tight), [arc, *rest]) for to, arc in tight for chance, rest in paths(to)]
            return onward or [(1, [])]

        for source in distance:
            pair, found = source * count + destination, paths(source)
            lengths = [arcs.delays[path].sum() for _, path in found]
            delays[:, pair] = np.dot([chance for chance, _ in found], lengths), max(lengths)
            for chance, path in found:
                loads[path] += chance * demands[pair]
    return loads, delays


@pytest.mark.parametrize("stubs", [[], [0, 3]])
@pytest.mark.parametrize("seed", range(25))
def test_loads_and_delays_are_those_of_all_the_shortest_paths_after_any_change(seed, stubs):
    rng, count, links = np.random.default_rng(seed), 7, 5 + seed // 2
    ends = np.array([rng.choice(count, 2, replace=False) for _ in range(links)])
    arcs = Arcs(
        count,
        ends.ravel(),
        ends[:, ::-1].ravel(),
        np.ones(2 * links),
        rng.integers(1, 10**7, 2 * links) * 1.0,
        stubs=stubs,
    )
    metrics, demands = rng.choice([1, 1, 2, 3, np.inf], 2 * links), rng.random((count**2, 2))
    routing = EcmpRouting(arcs, metrics, demands)
    one_link = np.arange(2 * links) // 2 == rng.integers(links)
    for changed in (
        metrics,
        np.where(rng.random(2 * links) < 0.3, np.inf, metrics),
        np.where(one_link, 1, metrics),
        np.where(one_link, 4, metrics),
        np.full(2 * links, np.inf),
    ):
        loads, paths = routing.changed(changed)
        true_loads, true_delays = by_listing_paths(arcs, changed, demands)
        assert loads == pytest.approx(true_loads, abs=1e-12)
        assert np.array([paths.mean_delay, paths.longest_delay]) == pytest.approx(true_delays)
