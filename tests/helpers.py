from pathlib import Path

import networkx

ROOT = Path(__file__).parents[1]
TRIANGLE = "A B 1, B C 1, A C 5"


def links(text):
    """'A B 1, B C 2' as inline links, with latencies in ms."""
    return [dict(zip(("from", "to", "latency"), link.split(), strict=True)) for link in text.split(",")]


def scenario(network, *events, traffic=(), defaults=None, directed=False, **settings):
    topology = {"links": links(network), "defaults": defaults or {}, "directed": directed}
    return {"topology": topology, "events": list(events), "traffic": list(traffic), "duration": 1, **settings}


def steady(source, destination, rate=1000, **settings):
    return {"from": source, "to": destination, "rate": rate, "arrivals": "constant", **settings}


def drops(summary):
    return {reason: count for reason, count in summary["dropped"].items() if count}


def graph_of(topology):
    """The topology in networkx, with latencies in ms, as a second opinion."""
    graph = networkx.MultiDiGraph()
    graph.add_nodes_from(node.name for node in topology.nodes)
    for link in topology.links:
        ends = topology.nodes[link.source].name, topology.nodes[link.target].name
        for here, there in [ends] if link.one_way else [ends, ends[::-1]]:
            graph.add_edge(here, there, weight=link.latency / 1e6, id=link.id)
    return graph
