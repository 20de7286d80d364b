"""The figures of planning: its speed, its metrics beside hill-climbing, and its loads beside NetGraph's."""

import importlib.util
import logging
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from backbones import pyntm_cases, write_backbone
from measuring import HEADINGS, command_line

import emulator
from emulator.planning.failures.sweep import Sweep
from emulator.planning.metrics.robust import Tuning
from emulator.scenario.loader import load
from emulator.studies.capacity.pairs import outages_of
from emulator.studies.capacity.study import CapacityStudy
from emulator.studies.failures import KINDS, single_failures

NETWORKS = [f"sndlib/{name}" for name in ("polska", "geant", "janos-us", "nobel-eu", "cost266")]
# So large that NetGraph admits every demand, as `capacity` does for its loads.
ROOM = 1e3


def timed(work: Callable[[], object]) -> tuple:
    began = time.process_time()
    return work(), time.process_time() - began


def study_of(scenario: dict) -> CapacityStudy:
    plan = load(scenario)
    return CapacityStudy(plan, single_failures(plan, KINDS))


def netgraph_cases(folder: Path) -> Iterator[tuple[str, dict[tuple[str, str], float]]]:
    """As `pyntm_cases`, by its quickest way: one graph and one list of demands for all the failures."""
    from netgraph_core import FlowGraph
    from ngraph import Link, Network, Node
    from ngraph.analysis.functions import build_demand_placement_inputs
    from ngraph.analysis.placement import place_demands

    links, demands = (
        [line.split(",") for line in (folder / file).read_text("utf-8").splitlines()[1:]]
        for file in ("links.csv", "demands.csv")
    )
    network, ids = Network(), {}
    for node in dict.fromkeys(end for link in links for end in link[:2]):
        network.add_node(Node(node))
    for here, there, _, gigabits, metric in links:
        network.add_link(link := Link(here, there, capacity=ROOM * 1e9 * float(gigabits), cost=int(metric)))
        ids[f"{here}-{there}"] = link.id
    wanted = [
        {"source": f"^{source}$", "target": f"^{target}$", "volume": 1e6 * float(amount), "mode": "pairwise"}
        for source, target, amount in demands
    ]
    context, expanded, ends = build_demand_placement_inputs(network, wanted)
    graph, volumes, name = (
        context.multidigraph,
        [one.volume for one in expanded.demands],
        context.node_mapper.to_name,
    )
    ways = list(zip(map(name, graph.edge_src_view()), map(name, graph.edge_dst_view()), strict=True))
    for failed in ("nothing", *ids, *network.nodes):
        masks = (
            context.build_node_mask({failed} & {*network.nodes}),
            context.build_edge_mask({ids[failed]} if failed in ids else set()),
        )
        place_demands(
            expanded.demands, volumes, flows := FlowGraph(graph), context, *masks, resolved_ids=ends
        )
        yield failed, dict(zip(ways, ROOM * flows.edge_flow_view() / graph.capacity_view(), strict=True))


def beside_peers(name: str, folder: Path) -> str:
    scenario, peers = write_backbone(name, folder), {"pyNTM": pyntm_cases, "ngraph": netgraph_cases}

    def loads_alone() -> tuple[CapacityStudy, dict]:
        sweep = Sweep((study := study_of(scenario)).timeline)
        outages = outages_of(study.failures, pairs=False)
        return study, {one[0].name if one else "nothing": sweep.fail(one)[0][0] for one in outages}

    loads_alone()
    (study, ours), seconds = timed(loads_alone)
    _, whole = timed(lambda: emulator.capacity(scenario, lp=False))
    ways = [(one["from"], one["to"]) for one in map(study.direction, range(len(study.arcs.tails)))]
    results = [f"{seconds:.2f} s for the loads, and {whole:.2f} s with loss and delay"]
    for peer in filter(importlib.util.find_spec, peers):
        importlib.import_module(peer)
        theirs, their_seconds = timed(lambda: dict(peers[peer](folder)))  # noqa: B023
        error = max(
            abs(ours[case][arc] - theirs[case].get(way, 0)) for case in ours for arc, way in enumerate(ways)
        )
        results.append(f"{peer} {their_seconds:.2f} s, with loads within {error:.0e}")
    return "; ".join(results)


def hill_climbing(scenario: dict, seconds: float) -> tuple[float, float, int]:
    """One random metric at a time, kept unless the worst case is fuller, on the same compiled routes."""
    study, rng, until = study_of(scenario), random.Random(1), time.process_time() + seconds
    tuning = Tuning(study, outages_of(study.failures, pairs=False))
    trial, metrics = tuning.trial(), tuning.metrics
    best = trial.whole(metrics)
    while time.process_time() < until:
        tried, link = metrics.copy(), rng.randrange(len(study.links))
        tried[2 * link : 2 * link + 2] = 10 * rng.randint(1, int(tuning.metrics.max() // 5))
        if (levels := trial.whole(tried)).worst.max() <= best.worst.max():
            metrics, best = tried, levels
    return best.worst.max(), best.intact.max(), np.count_nonzero(metrics != tuning.metrics) // 2


def beside_hill_climbing(name: str, folder: Path) -> str:
    """With circuits of one size, which the worst failure fills to 120%."""
    scenario = write_backbone(name, folder)
    links = emulator.capacity(scenario, lp=False)["links"]
    size = max(link["worst"] * link["bandwidth_bps"] for link in links) / 1.2e9
    table = pl.read_csv(folder / "links.csv")
    table.with_columns(pl.lit(size).alias("Capacity (Gbps)")).write_csv(folder / "links.csv")
    found, seconds = timed(lambda: emulator.capacity(scenario, lp=False, better_metrics=folder / "new.csv"))
    better, (worst, intact, changes) = found["better_metrics"], hill_climbing(scenario, seconds)
    before, after = better["before"], better["after"]
    ours = f"{after['worst']:.1%} (intact {after['intact']:.0%}, {len(better['changes']) // 2} links)"
    theirs = f"{worst:.1%} (intact {intact:.0%}, {changes} links)"
    return f"{before['worst']:.1%} becomes {ours} in {seconds:.0f} s; by hill-climbing, {theirs}"


def sweep(name: str, folder: Path, **options: bool) -> str:
    scenario = write_backbone(name, folder)
    found, seconds = timed(lambda: emulator.capacity(scenario, **options))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**30 if sys.platform == "darwin" else 2**20
    )
    return f"{len(found['cases']):,} cases in {seconds:.0f} s and {memory:.1f} GiB"


def main() -> None:
    logging.getLogger("qroute").setLevel(logging.ERROR)
    parser = command_line(__doc__)
    parser.add_argument("--only", choices=["peers", "metrics", "pairs", "large"])
    asked = parser.parse_args()
    rows = {
        "peers": ("Single failures", beside_peers, ["sndlib/geant", "sndlib/germany50"]),
        "metrics": ("`--better-metrics`", beside_hill_climbing, NETWORKS),
        "pairs": ("`--pairs`", partial(sweep, pairs=True), ["sndlib/germany50"]),
        "large": ("Single failures, without the LP", partial(sweep, lp=False), ["gabriel/500/0"]),
    }
    print(HEADINGS)
    for what, measure, networks in [rows[asked.only]] if asked.only else rows.values():
        for name in ["ring:nodes=4"] if asked.brief else networks:
            with tempfile.TemporaryDirectory() as folder:
                print(f"| {what}, {name} | {measure(name, Path(folder))} |", flush=True)


if __name__ == "__main__":
    main()
