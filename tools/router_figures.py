"""Measure how the default router copes with faults."""

import itertools
import logging
import random
import statistics
from collections import Counter

import networkx
from measuring import HEADINGS, command_line, row

import emulator
from emulator.formats.networks.named import network_names
from emulator.scenario.loader import load

GENERATED = [(nodes, degree) for nodes in (12, 30, 60, 120) for degree in (2, 3, 4)]


def sample_topologies(real: int, directed: int) -> list[dict]:
    """Real networks of up to 200 nodes, drawn at random, then generated directed graphs."""
    names = [name for name in network_names() if not name.startswith("gabriel/")]
    random.Random(1).shuffle(names)
    small = (name for name in names if len(load(name).topology.nodes) <= 200)
    generated = [
        {"kind": "sparse", "nodes": nodes, "out_degree": degree} for nodes, degree in GENERATED[:directed]
    ]
    origins = [{"source": name} for name in itertools.islice(small, real)]
    origins += [{"generate": generator} for generator in generated]
    return [{**origin, "defaults": {"bandwidth": "100Mbps"}} for origin in origins]


def weak_points(topology: dict) -> tuple[str, str]:
    """The link, and the node, that the most best routes use."""
    network = load({"topology": topology}).topology
    graph = networkx.DiGraph() if network.directed else networkx.Graph()
    graph.add_edges_from(
        (link.source, link.target, {"id": link.id, "ns": link.latency}) for link in network.links
    )
    links = Counter(networkx.edge_betweenness_centrality(graph, weight="ns"))
    nodes = Counter(networkx.betweenness_centrality(graph, weight="ns"))
    return graph.edges[links.most_common(1)[0][0]]["id"], network.nodes[nodes.most_common(1)[0][0]].name


def is_optimal(topology: dict, events: list[dict], at: float) -> bool:
    so_far = [event for event in events if event["at"] < at]
    return emulator.run({"topology": topology, "events": so_far, "duration": at})["routes_optimal"] == 1


def idle_networks(cases: list[tuple[dict, str, str]]) -> None:
    for name, fault, how in (("cut", "fail", {}), ("latency grows to 200 ms", "degrade", {"latency": 200})):
        optimal: Counter[float] = Counter()
        for topology, link, _ in cases:
            events = [{"at": 2, fault: link, **how}, {"at": 4, "repair": link}]
            optimal.update(at for at in (2, 4, 6) if is_optimal(topology, events, at))
        counts = ", ".join(str(optimal[at]) for at in (2, 4, 6))
        row(
            f"Busiest link: {name}. Networks all-optimal before, 2 s after, 2 s after repair",
            f"{counts} of {len(cases)}",
        )


def recoveries(cases: list[tuple[dict, str, str]]) -> None:
    for name, silent in (("Signalled", False), ("Silent", True)):
        times = []
        for topology, link, _ in cases:
            events = [{"at": 2, "fail": link, "silent": silent}]
            times.append(
                emulator.run({"topology": topology, "events": events, "duration": 4})["events"][0][
                    "recovery_s"
                ]
            )
        row(
            f"{name} cut of the busiest link: recovery",
            f"median {statistics.median(times):.3f} s, worst {max(times):.3f} s",
        )


def cut_off(cases: list[tuple[dict, str, str]]) -> None:
    for name, silent in (("Signalled", False), ("Silent", True)):
        looped = refused = late = 0
        for topology, _, node in cases:
            scenario = {
                "topology": topology,
                "traffic": [{"pattern": "hotspot", "hotspot": node, "rate": 1000, "stop": 2.5}],
                "events": [{"at": 2, "partition": [node], "silent": silent}],
                "duration": 3.5,
            }
            summary = emulator.run(scenario)
            looped += summary["dropped"]["max_hops"]
            refused += summary["dropped"]["no_route"]
            late += summary["in_flight"]
        figures = f"{refused:,} `no_route`, {looped:,} `max_hops`, {late:,} never ended"
        row(f"{name} isolation of the busiest node: packets", figures)


def main() -> None:
    logging.getLogger("qroute").setLevel(logging.ERROR)  # Notes on each network would break up the table.
    brief = command_line(__doc__).parse_args().brief
    topologies = sample_topologies(1, 1) if brief else sample_topologies(30, len(GENERATED))
    cases = [(topology, *weak_points(topology)) for topology in topologies]
    print(HEADINGS)
    idle_networks(cases)
    recoveries(cases)
    cut_off(cases)


if __name__ == "__main__":
    main()
