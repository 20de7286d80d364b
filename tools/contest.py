"""Measure the default router against its rivals, and rewrite docs/contest.md with its figure."""

import argparse
import statistics
import tempfile
from collections import Counter
from pathlib import Path

import networkx
from matplotlib.figure import Figure

from emulator.formats.figures import BLUE, GREEN, ORANGE, paper_style, save
from emulator.scenario.loader import load
from emulator.studies.intervals import interval
from emulator.studies.job import Job
from emulator.studies.study import Study

ROOT = Path(__file__).parents[1]
NETWORKS = [
    *("sndlib/abilene", "sndlib/polska", "sndlib/nobel-us", "sndlib/geant", "sndlib/janos-us"),
    *("sndlib/nobel-eu", "topozoo/Geant2012", "sndlib/germany50"),
]
BANDWIDTH = 10e6
OURS, RIVAL = {"name": "q-multipath"}, {"name": "link-state"}
FLOWLETS = {**OURS, "flowlet_ms": 200}
# Read off the paper's figure, so approximate.
PAPER_DELAYS = {0.5: 5.4, 2: 6.5, 2.5: 7.1, 3: 8.1}


class Contest:
    def __init__(self, study: Study, networks: list[str], seeds: int, fault_seeds: int) -> None:
        self.study, self.networks, self.seeds, self.fault_seeds = study, networks, seeds, fault_seeds

    def run(self, scenarios: list[object], seeds: int, **options: object) -> list[list[dict]]:
        jobs = [
            Job.of(load(scenario, seed=seed + 1, **options))
            for scenario in scenarios
            for seed in range(seeds)
        ]
        outcomes = self.study.run(jobs)
        assert not (errors := [outcome.error for outcome in outcomes if outcome.error]), errors
        return [
            [outcome.summary for outcome in outcomes[first : first + seeds]]
            for first in range(0, len(jobs), seeds)
        ]

    def each(self, router: dict, load: float, events=lambda network: [], seeds: int = 0, **times: float):
        """Every network's runs of one case."""
        scenarios = [
            {
                "topology": {"source": network, "defaults": {"bandwidth": BANDWIDTH}},
                "router": router,
                "traffic": [{"pattern": "uniform", "load": load}],
                "events": events(network),
                "warmup": 1,
                "duration": 3,
                **times,
            }
            for network in self.networks
        ]
        return self.run(scenarios, seeds or self.seeds)

    def table(self, columns: dict[str, list[str]]) -> str:
        rows = [
            ["Network", *columns],
            ["---"] * (1 + len(columns)),
            *zip(self.networks, *columns.values(), strict=True),
        ]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def loaded(self) -> dict[str, str]:
        ours, flowlets, rival = (
            self.each(router, 0.95, warmup=1.5, duration=4) for router in (OURS, FLOWLETS, RIVAL)
        )
        light, shortest = (self.each(router, 0.2) for router in (OURS, {"name": "shortest-path"}))
        excess = [
            str(
                interval(
                    [
                        100 * (a["delay_ms"]["mean"] / b["delay_ms"]["mean"] - 1)
                        for a, b in zip(*pair, strict=True)
                    ]
                )
            )
            for pair in zip(light, shortest, strict=True)
        ]
        loads = {
            "Loss %": column(ours, loss),
            "Control %": column(ours, control),
            "Delay ms": column(ours, delay),
            "`link-state` loss %": column(rival, loss),
            "At 20%: delay over shortest paths %": excess,
        }
        order = {
            "Reordered %": column(ours, reordered),
            "With flowlets": column(flowlets, reordered),
            "Their loss %": column(flowlets, loss),
            "Their delay ms": column(flowlets, delay),
            "At 20%, without": column(light, reordered),
            "One flow, without": column(
                self.run([one_flow(network) for network in self.networks], self.seeds), reordered
            ),
        }
        return {"loads": self.table(loads), "order": self.table(order)}

    def faults(self) -> dict[str, str]:
        def fault(verb: str, **how: object):
            return lambda network: [{"at": 1.2, verb: weak_points(network)[verb == "crash"], **how}]

        silent, fast = fault("fail", silent=True), {**RIVAL, "hello_ms": 100, "dead_ms": 300}
        cases = {
            "Cut": (fault("fail"), RIVAL, 1.6),
            "Crash": (fault("crash"), RIVAL, 2),
            "Silent cut": (silent, RIVAL, 2.4),
            "Silent cut, same timers": (silent, fast, 2.4),
            "20% loss for 3 s": (fault("degrade", loss=0.2), RIVAL, 4.2),
        }
        columns, worse = {}, {}
        for name, (events, rival, duration) in cases.items():
            sides = [
                self.each(router, 0.25, events, self.fault_seeds, duration=duration)
                for router in (OURS, rival)
            ]
            totals = (
                [sum(run["sent"] - run["delivered"] for run in runs) for runs in side] for side in sides
            )
            columns[name] = [
                f"{ours:,} / {theirs:,} = {ours / max(theirs, 1):.2f}"
                for ours, theirs in zip(*totals, strict=True)
            ]
            if name == "Cut":
                for heading, figure in (("Recovery ms", recovery), ("Control %", control)):
                    worse[heading], worse[f"`link-state` {heading.lower()}"] = (
                        column(side, figure) for side in sides
                    )
        return {"faults": self.table(columns), "worse": self.table(worse)}

    def returns(self) -> str:
        cases = {
            "Cut repaired": lambda network: [{"at": 0.5, "fail": weak_points(network)[0], "for": 1}],
            "Loss repaired": lambda network: [
                {"at": 0.5, "degrade": weak_points(network)[0], "loss": 0.2, "for": 1}
            ],
            "Load from 95% to 20%": lambda _: [
                {"at": 0.5, "scale_traffic": 4.75},
                {"at": 1.5, "scale_traffic": 1},
            ],
        }
        runs = {name: self.each(OURS, 0.2, events, duration=3.5) for name, events in cases.items()}
        return self.table(
            {
                name: [f"{min(run['routes_optimal'] for run in one):.1%}" for one in runs[name]]
                for name in runs
            }
        )

    def grid(self, picture: Path, seeds: int, **changes: object) -> str:
        loads = {"q-routing": list(PAPER_DELAYS), "shortest-path": [0.5, 2, 2.2, 2.3, 2.4]}
        delays = {
            (router, load): statistics.median(
                map(
                    delay,
                    self.run(
                        ["boyan-littman"],
                        seeds,
                        router=router,
                        overrides={"traffic.0.rate": 1000 * load, **changes},
                    )[0],
                )
            )
            for router in loads
            for load in loads[router]
        }
        with paper_style():
            axes = Figure((4.5, 2.8), layout="constrained").add_subplot(
                xlabel="Load", ylabel="Mean delay", ylim=(0, 25)
            )
            for router, colour in zip(loads, (BLUE, ORANGE), strict=True):
                axes.plot(
                    loads[router],
                    [delays[router, load] for load in loads[router]],
                    "o-",
                    color=colour,
                    label=router,
                )
            axes.plot(
                list(PAPER_DELAYS),
                list(PAPER_DELAYS.values()),
                "x",
                color=GREEN,
                label="the paper's Q-routing",
            )
            axes.legend(frameon=False)
            save(axes.figure, picture)
        every = sorted({load for router in loads for load in loads[router]})
        rows = [
            ["Load", *map(str, every)],
            ["---"] * (1 + len(every)),
            ["The paper", *(str(PAPER_DELAYS.get(load, "")) for load in every)],
        ]
        rows += [
            [f"`{r}`", *(f"{delays[r, load]:.1f}" if (r, load) in delays else "" for load in every)]
            for r in loads
        ]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def one_flow(network: str) -> dict:
    """Between the file's first and last nodes, at 95% of what all the paths between them can carry."""
    first, *_, last = (node.name for node in load(network).topology.nodes)
    return {
        "topology": {"source": network, "defaults": {"bandwidth": BANDWIDTH}},
        "traffic": [{"from": first, "to": last, "load": 0.95}],
        "warmup": 1.5,
        "duration": 4,
    }


def weak_points(network: str) -> tuple[str, str]:
    """The busiest link, and node, that can be routed around."""
    topology = load(network).topology
    graph = networkx.Graph(
        (link.source, link.target, {"id": link.id, "ms": link.latency / 1e6 + 0.8}) for link in topology.links
    )
    links, nodes = (
        Counter(rank(graph, weight="ms"))
        for rank in (networkx.edge_betweenness_centrality, networkx.betweenness_centrality)
    )
    bridges, hinges = set(map(frozenset, networkx.bridges(graph))), set(networkx.articulation_points(graph))
    link = next(link for link, _ in links.most_common() if frozenset(link) not in bridges)
    return graph.edges[link]["id"], topology.nodes[
        next(node for node, _ in nodes.most_common() if node not in hinges)
    ].name


def column(networks: list[list[dict]], figure) -> list[str]:
    return [str(interval([figure(run) for run in runs])) for runs in networks]


def loss(run: dict) -> float:
    return 100 * run["loss"]


def delay(run: dict) -> float:
    return run["delay_ms"]["mean"]


def recovery(run: dict) -> float:
    return 1e3 * run["recovery_s"]


def reordered(run: dict) -> float:
    return 100 * run["reordered"] / run["delivered"]


def control(run: dict) -> float:
    return (
        100
        * 8
        * run["control"]["bytes"]
        / (2 * run["links"] * BANDWIDTH * (run["duration_s"] - run["warmup_s"]))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--brief", action="store_true", help="a small sample that keeps nothing, to see that this works"
    )
    brief = parser.parse_args().brief
    with tempfile.TemporaryDirectory() as scratch:
        if brief:
            contest = Contest(Study(), NETWORKS[:1], seeds=1, fault_seeds=1)
            print(
                contest.returns(),
                contest.grid(Path(scratch, "grid.png"), 1, duration=0.2, warmup=0),
                sep="\n",
            )
            return
        contest = Contest(Study(), NETWORKS, seeds=3, fault_seeds=10)
        tables = contest.loaded() | contest.faults() | {"returns": contest.returns()}
        tables["grid"] = contest.grid(ROOT / "docs/contest-grid.png", seeds=5)
    page = Path(__file__).with_name("contest.md").read_text("utf-8")
    (ROOT / "docs/contest.md").write_text(page.format(**tables), "utf-8")


if __name__ == "__main__":
    main()
