from pathlib import Path

import networkx

from emulator.scenario.loader import load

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


def storm(topology, seed, rng, **degrade):
    """Random failures and heavy loss for about a second, and three cuts that last."""
    ids = [link.id for link in load({"topology": topology, "seed": seed}).topology.links]
    failing = rng.choice(["links", "nodes"])
    return [
        {"random_failures": failing, "mtbf": 1, "mttr": 0.1, "until": 1, "silent": seed % 2},
        *({"at": 0, "degrade": link, "loss": 0.5, "for": 1.2, **degrade} for link in rng.sample(ids, 3)),
        *({"at": rng.random(), "fail": link} for link in rng.sample(ids, 3)),
    ]


SMALL = {"planes": 6, "per_plane": 8, "inclination": 60, "revolutions_per_day": 11, "reach_km": 5000}
CITIES = "name,latitude,longitude\nA,48.9,2.4\nB,40.7,-74\nC,6.5,3.4\n"
# One of A's contacts ends 3 s into this.
HANDOVER = SMALL | {"stations": CITIES, "nearest": 1, "start": 98.9}


def orbiting(constellation, *traffic, **settings):
    return {"topology": {"constellation": constellation}, "traffic": list(traffic), **settings}
