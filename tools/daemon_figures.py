"""Measure the real routing daemons: their routes, their size, and their recovery beside the models'."""

import argparse
import os
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import permutations
from pathlib import Path

import networkx as nx

import emulator
from emulator.routers.catalogue import DAEMONS
from emulator.scenario.loader import load

ABILENE, GEANT = "sndlib/abilene", "sndlib/geant"
# By fault: what is added to its event, whether BFD is on, and the seconds that it lasts.
FAULTS = {
    "Signalled cut": ({}, False, 3),
    "Silent cut": ({"silent": True}, False, 7),
    "Silent cut, BFD": ({"silent": True}, True, 4),
    "Crash": (None, False, 3),
}
# For every throttle to run out after a repair.
REST_S = {"bird-ospf": 14, "frr-isis": 7}


def graph_of(source: str) -> nx.Graph:
    topology, graph = load(source).topology, nx.Graph()
    for link in topology.links:
        graph.add_edge(*topology.end_names(link), weight=link.cost_ms, latency=f"{link.latency}ns")
    return graph


def busiest_first(graph: nx.Graph) -> list[tuple[str, str]]:
    """The links whose cut leaves the network whole."""
    use, bridges = nx.edge_betweenness_centrality(graph, weight="weight"), list(map(set, nx.bridges(graph)))
    return sorted((ends for ends in use if set(ends) not in bridges), key=use.get, reverse=True)


def routes(names: list[str], routers: list[str]) -> None:
    print(
        "| Network | Router | Pairs | On a shortest route | After a cut | Settled in, s |\n"
        + "|---" * 6
        + "|"
    )
    for name in names:
        graph = graph_of(source := name.removesuffix(", unequal"))
        cut, graph, topology = busiest_first(graph)[0], graph.to_directed(), source
        if name != source:
            rng, links = random.Random(1), []
            for a, b in graph.to_undirected().edges:
                there, back = graph[a][b]["weight"], graph[b][a]["weight"] = rng.sample(range(1, 20), 2)
                metrics = {"metric": there, "reverse_metric": back}
                links.append({"from": a, "to": b, "latency": graph[a][b]["latency"], **metrics})
            topology = {"links": links}
        after = nx.restricted_view(graph, [], [cut, cut[::-1]])
        scenario = {
            "topology": topology,
            "traffic": [{"from": a, "to": b, "rate": 1} for a, b in permutations(graph, 2)],
            "events": [{"at": 0.5, "fail": list(cut)}],
            "duration": 5,
        }
        for router in routers:
            summary, weight = emulator.run(scenario, router=router), "weight" * (router != "frr-bgp") or None
            flows = summary["flows"]
            first = sum(is_shortest(graph, flow["history"][0]["route"], weight) for flow in flows)
            last = sum(is_shortest(after, flow["route"], weight) for flow in flows)
            print(f"| {name} | `{router}` | {len(flows)} | {first} | {last} | {summary['settling_s']:.0f} |")


def is_shortest(graph: nx.DiGraph, route: list[str] | None, weight: str | None) -> bool:
    if not route or not nx.is_path(graph, route):
        return False
    length = nx.path_weight(graph, route, weight) if weight else len(route) - 1
    return length <= nx.shortest_path_length(graph, route[0], route[-1], weight) + 1e-9


def memory_of(pid: int) -> int:
    """In KiB, with its descendants. A shared page is counted once."""
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return own + sum(memory_of(int(child)) for one in lists for child in one.read_text().split())
    return 0


def size(source: str, router: str) -> None:
    events = [{"at": 2, "fail": list(busiest_first(graph_of(source))[0]), "for": 3}]
    traffic = [{"pattern": "uniform", "rate": 20_000}]
    scenario, most, began = {"topology": source, "traffic": traffic, "events": events}, 0, time.monotonic()
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(emulator.run, scenario, router=router)
        while not run.done():
            most = max(most, memory_of(os.getpid()))
            time.sleep(3)
    summary = run.result()
    print("| Network | Router | Settled in, s | MiB | Greatest lag, ms | Longest wait, ms | Recovery, ms |")
    print("|---" * 7 + "|")
    daemons = summary["daemons"]
    figures = summary["settling_s"], most / 1024, daemons["greatest_lag_ms"], daemons["longest_wait_ms"]
    cells = " | ".join(f"{one:.0f}" for one in (*figures, 1e3 * summary["events"][0]["recovery_s"]))
    print(f"| {source} | `{router}` | {cells} |\n\nThat took {time.monotonic() - began:.0f} s in all.")


def recoveries(router: str, fault: str, count: int) -> list[float]:
    """In ms, for each of Abilene's busiest links or nodes in turn."""
    (extra, has_bfd, lasts), graph = FAULTS[fault], graph_of(ABILENE)
    use = nx.betweenness_centrality(graph, weight="weight")
    nodes = sorted(set(graph) - set(nx.articulation_points(graph)), key=lambda node: (-use[node], node))
    targets = [{"crash": node} for node in nodes]
    if extra is not None:
        targets = [{"fail": list(ends), **extra} for ends in busiest_first(graph)]
    # The odd part spreads the faults over the hellos' phases.
    period = lasts + REST_S.get(router, 5) + 1 / count
    events = [{"at": 1 + at * period, "for": lasts, **one} for at, one in enumerate(targets[:count])]
    settings: dict[str, object] = {"name": router} | ({"bfd": has_bfd} if router in DAEMONS else {})
    if router == "link-state":
        settings |= {"preset": "frr"} | ({"bfd": True, "hello_ms": 300, "dead_ms": 900} if has_bfd else {})
    traffic = [{"pattern": "uniform", "rate": 1_000}]
    duration = events[-1]["at"] + lasts + 0.01
    summary = emulator.run(
        {"topology": ABILENE, "router": settings, "traffic": traffic, "events": events, "duration": duration}
    )
    begun = [event["recovery_s"] for event in summary["events"] if event["kind"] in ("fail", "crash")]
    return [1e3 * (lasts if seconds is None else seconds) for seconds in begun]


def recovery(routers: list[str], faults: list[str], count: int) -> None:
    print(f"| Median ms to recover | {' | '.join(faults)} |\n" + "|---" * (1 + len(faults)) + "|")
    for router in routers:
        times = [recoveries(router, fault, count) for fault in faults]
        cells = (f"{statistics.median(one):,.0f} ({min(one):,.0f} to {max(one):,.0f})" for one in times)
        print(f"| `{router}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brief", action="store_true")
    parser.add_argument("--only", default="routes,size,recovery")
    parser.add_argument("--routers", default=",".join(["q-multipath", "link-state", *DAEMONS]))
    options = parser.parse_args()
    chosen = options.routers.split(",")
    if options.brief:
        recovery(["link-state", "frr-ospf"], ["Signalled cut"], 1)
    else:
        if "routes" in options.only:
            routes([ABILENE, GEANT, f"{ABILENE}, unequal"], [one for one in chosen if one in DAEMONS])
        if "size" in options.only:
            size("sndlib/germany50", "frr-ospf")
        if "recovery" in options.only:
            recovery(chosen, list(FAULTS), 5)
    print(f"\nThe load average was {os.getloadavg()[0]:.1f}, on {os.cpu_count()} processors.")
