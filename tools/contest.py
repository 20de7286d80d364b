"""Measure the default router against its rivals, print every case, and rewrite their part of docs/results.md.

The text of that part is in contest.md, beside this file.
"""

import statistics
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path

import contest_cases as cases
import numpy as np
from contest_cases import THREE, TUNED_ON, UNUSED, steady
from matplotlib.figure import Figure
from measuring import command_line
from regimes import regime

from emulator.network.description import describe
from emulator.reports.figure_style import BLUE, GREEN, ORANGE, paper_style, save
from emulator.scenario.loader import load
from emulator.studies.job import Job
from emulator.studies.study import Study

ROOT = Path(__file__).parents[1]
OURS, TUNED, OPTIMAL = "q-multipath", "tuned-link-state", "optimal-splits"
CENTRAL, DEFLECTION = "central-te", "deflection"
HASTY_CENTRAL = {"name": CENTRAL, "period_ms": 100}
FAST_REROUTE = {"name": "link-state", "fast_reroute": True}
# Read off the paper's figure, so approximate.
PAPER_DELAYS = {0.5: 5.4, 2: 6.5, 2.5: 7.1, 3: 8.1}
BEGINS, ENDS = "<!-- tools/contest.py writes from here. -->", "<!-- tools/contest.py writes up to here. -->"

Runs = list[dict]


class Contest:
    """Each part returns its table of every case, and keeps in `quoted` what the page says of them."""

    def __init__(self, study: Study, seeds: int) -> None:
        self.study, self.seeds = study, seeds
        self.quoted: dict[str, str] = {}
        # Where a rival does better.
        self.losses: list[list[str]] = []

    def run(self, scenarios: list[object], seeds: int, **options: object) -> list[Runs]:
        jobs = [
            Job.of(load(scenario, seed=seed + 1, **options))
            for scenario in scenarios
            for seed in range(seeds)
        ]
        outcomes = self.study.run(jobs)
        assert not (errors := [outcome.error for outcome in outcomes if outcome.error]), errors
        summaries = [outcome.summary for outcome in outcomes]
        return [summaries[first : first + seeds] for first in range(0, len(jobs), seeds)]

    def meet(self, scenarios: dict[str, dict], *routers: object, seeds: int = 0) -> list[tuple]:
        """For each case: its name, its scenario, then each router's runs."""
        print(f"{len(scenarios)} cases, from {next(iter(scenarios))}", file=sys.stderr, flush=True)
        every = [scenario | {"router": router} for router in routers for scenario in scenarios.values()]
        runs, count = self.run(every, seeds or self.seeds), len(scenarios)
        return [(*case, *runs[row::count]) for row, case in enumerate(scenarios.items())]

    def beside(self, case: str, what: str, ours: float, rivals: dict[str, float], slight: float) -> list[str]:
        """Our figure and theirs. Ours is bold, and listed, if one is less by a tenth and by over `slight`."""
        rival, least = min(rivals.items(), key=lambda item: item[1])
        is_worse = ours - least > max(slight, 0.1 * least)
        if is_worse:
            self.losses.append([case, what, figure(ours), f"`{rival}`", figure(least)])
        return [f"**{figure(ours)}**" if is_worse else figure(ours), *map(figure, rivals.values())]

    def losses_beside(self, case: str, ours: Runs, names: list[str], rivals: list[Runs]) -> list[str]:
        return self.beside(case, "loss %", loss(ours), dict(zip(names, map(loss, rivals), strict=True)), 0.05)

    def quote(self, **figures: float | str) -> None:
        self.quoted |= {name: one if isinstance(one, str) else figure(one) for name, one in figures.items()}

    def near_the_bound(self, networks: list[str]) -> str:
        scenarios = {
            f"{name}, {speed}": steady(name, speed) for speed in ("10M", "100M", "100G") for name in networks
        }
        scenarios["sndlib/nobel-us, 1G, unsampled"] = steady("sndlib/nobel-us", "1G") | {"sampling": 1}
        scenarios |= {f"{name}, mixed speeds": cases.mixed_speeds(name) for name in THREE}
        scenarios["two paths, 100M"] = cases.two_paths()
        names = [CENTRAL, DEFLECTION, TUNED, OPTIMAL]
        results = self.meet(scenarios, OURS, *names)
        rows, costs = [], []
        for case, scenario, ours, *rivals in results:
            delays = (delay(runs) / delay(rivals[-1]) for runs in (ours, rivals[0]))
            costs.append((control(ours, scenario), *delays, longest(ours) / diameter(scenario)))
            rows.append([case, *self.losses_beside(case, ours, names, rivals), *map(figure, costs[-1])])
        standings = [
            [f"`{name}`", str(sum(one <= 0.1 for one in lost)), figure(max(lost))]
            for name, lost in zip([OURS, *names], measured(results, loss).T, strict=True)
        ]
        controls, delays, _, _ = zip(*costs, strict=True)
        self.quote(
            cases=len(results),
            standings=table(["Router", "Cases with at most 0.1% lost", "Worst loss, %"], standings),
            control=max(controls),
            delays=span(delays),
        )
        losses = ["Loss %", "Central", "Deflection", "Tuned", "Optimal"]
        return table(["Case", *losses, "Control %", "Delay", "Central's delay", "Longest path"], rows)

    def other_rivals(self, networks: list[str]) -> str:
        results = self.meet({name: steady(name) for name in networks}, "link-state", "backpressure")
        rows = [[name, figure(loss(plain)), figure(loss(pressure))] for name, _, plain, pressure in results]
        plain, pressure = map(span, measured(results, loss).T)
        self.quote(link_state_loss=plain, backpressure_loss=pressure)
        return table(["Network", "`link-state` loss %", "`backpressure` loss %"], rows)

    def random_regimes(self, numbers: range) -> str:
        drawn = {f"regime {number}": regime(number) for number in numbers}
        results = self.meet({case: one for case, (_, one) in drawn.items()}, OURS, "link-state", seeds=1)
        ratios: dict[str, list[float]] = {}
        unfinished, open_loop = [0, 0], []
        for case, _, *sides in results:
            if (kind := drawn[case][0]) == "open-loop":
                self.losses_beside(case, sides[0], ["link-state"], sides[1:])
                open_loop.append(tuple(map(loss, sides)))
                continue
            tcp = [run["tcp"] for (run,) in sides]
            unfinished = [count + one["unfinished"] for count, one in zip(unfinished, tcp, strict=True)]
            ours, theirs = (one["completion_at_least_ms"]["mean"] for one in tcp)
            if ours and theirs:
                ratios.setdefault(kind, []).append(ours / theirs)
        ours, theirs = zip(*open_loop, strict=True)
        slowdowns = np.concatenate(list(ratios.values()))
        self.quote(
            regimes=len(results),
            tcp_regimes=len(slowdowns),
            median_ratio=np.median(slowdowns),
            slower=sum(slowdowns > 1.1),
            worst_ratio=max(slowdowns),
            unfinished_ours=unfinished[0],
            unfinished_theirs=unfinished[1],
            open_regimes=len(open_loop),
            open_worst_ours=max(ours),
            open_worst_theirs=max(theirs),
        )
        rows = [
            [kind, str(len(every)), *map(figure, np.percentile(every, [0, 10, 50, 90, 100]))]
            for kind, every in ratios.items()
        ]
        return table(["Traffic", "Regimes", "Least", "10th percentile", "Median", "90th", "Greatest"], rows)

    def harder(self) -> str:
        kinds: dict[str, Callable[[str], dict]] = {
            "99% of the bound": lambda name: steady(name, share=0.99),
            "queues of 10": lambda name: steady(name, link={"queue": 10}),
            "100-byte packets": lambda name: steady(name, size=100) | {"warmup": 2, "duration": 2.6},
            "100 ms links": lambda name: steady(name, link={"latency": 100}) | {"warmup": 10, "duration": 14},
            "bursts, at 60%": lambda name: steady(name, share=0.6, arrivals="bursty"),
            "a hotspot": lambda name: steady(name, pattern="hotspot"),
        }
        scenarios = {f"{name}, {kind}": make(name) for kind, make in kinds.items() for name in THREE}
        names = [CENTRAL, DEFLECTION, OPTIMAL]
        results = self.meet(scenarios, OURS, *names)
        rows = [[case, *self.losses_beside(case, ours, names, rivals)] for case, _, ours, *rivals in results]
        means = by_kind(kinds, measured(results, loss), np.mean)
        self.quote(harder=table(["Mean loss, %", *(f"`{name}`" for name in (OURS, *names))], means))
        return table(["Case", "Loss %", "Central", "Deflection", "Optimal"], rows)

    def fat_trees(self) -> str:
        sizes = [(4, "100M", 0.5, 1.5), (4, "100G", 0.5, 1.5), (8, "10M", 1.5, 2.5), (8, "100G", 0.5, 1)]
        scenarios = {f"fat-tree, k = {size[0]}, {size[1]}": cases.fat_tree(*size) for size in sizes}
        names = [TUNED, "link-state"]
        results = self.meet(scenarios, OURS, *names)
        rows = [
            [case, *self.losses_beside(case, ours, names, rivals), figure(longest(ours))]
            for case, _, ours, *rivals in results
        ]
        ours, _, plain = measured(results, loss).T
        self.quote(fat_tree_ours=max(ours), fat_tree_link_state=span(plain))
        return table(["Case", "Loss %", "Tuned", "`link-state`", "Most hops"], rows)

    def light_and_in_order(self) -> str:
        light = self.meet({name: steady(name, share=0.2) for name in THREE}, OURS, "shortest-path")
        orders = [
            self.meet({name: steady(name, speed, 0.9, conversations=count) for name in THREE}, OURS)
            for speed, count in (("10M", 20), ("100M", 20), ("10M", 1))
        ]
        rows = [
            [
                name,
                figure(100 * (delay(ours) / delay(shortest) - 1)),
                *(figure(reordered(one[2])) for one in loaded),
            ]
            for (name, _, ours, shortest), *loaded in zip(light, *orders, strict=True)
        ]
        ours, shortest = measured(light, delay).T
        self.quote(
            light_delay=100 * (max(ours / shortest) - 1),
            reordered=measured(orders[0] + orders[1], reordered).max(),
            reordered_alone=measured(orders[2], reordered).max(),
        )
        headings = [
            "Network",
            "At 20%: delay over shortest paths %",
            "Reordered %, 10M",
            "100M",
            "One conversation, 10M",
        ]
        return table(headings, rows)

    def changes(self) -> str:
        kinds = {"a cut": cases.busy_cut, "a shift": cases.shift, "a shift each second": cases.shifting}
        scenarios = {f"{name}, {kind}": make(name) for kind, make in kinds.items() for name in THREE}
        rivals = {CENTRAL: CENTRAL, f"{CENTRAL}, 100 ms": HASTY_CENTRAL, DEFLECTION: DEFLECTION, TUNED: TUNED}
        lost = measured(self.meet(scenarios, OURS, *rivals.values()), packets_lost)
        rows = [
            [case, *self.beside(case, "packets lost", ours, dict(zip(rivals, theirs, strict=True)), 10)]
            for case, (ours, *theirs) in zip(scenarios, lost, strict=True)
        ]
        sums = [*by_kind(kinds, lost, np.sum), ["In all", *map(figure, lost.sum(axis=0))]]
        headings = [f"`{OURS}`", f"`{CENTRAL}`", "The same, every 100 ms", f"`{DEFLECTION}`", f"`{TUNED}`"]
        self.quote(changes=table(["Packets lost", *headings], sums))
        return table(["Case", "Lost", "Central", "Central, 100 ms", "Deflection", "Tuned"], rows)

    def under_tcp(self) -> str:
        scenarios = {
            f"{name}, {speed}, TCP{' and a cut' * with_cut}": cases.under_tcp(name, speed, with_cut)
            for with_cut in (False, True)
            for name, speed in [*((name, "10M") for name in THREE), (THREE[0], "100M")]
        }
        results, rows = self.meet(scenarios, OURS, CENTRAL, TUNED), [[case] for case in scenarios]
        for part in ("mean", "p99"):
            times = measured(results, partial(transfer_time, part))
            for row, (ours, central, tuned) in zip(rows, times, strict=True):
                row += self.beside(
                    row[0], f"{part} transfer time, ms", ours, {CENTRAL: central, TUNED: tuned}, 0
                )
            for side, rival in enumerate(("central", "tuned"), 1):
                self.quoted[f"tcp_{part}_{rival}"] = span(times[:, 0] / times[:, side])
        return table(["Case", "Mean ms", "Central", "Tuned", "p99 ms", "Central", "Tuned"], rows)

    def faults(self) -> str:
        quick = FAST_REROUTE | {"hello_ms": 100, "dead_ms": 300}
        kinds = {
            "a cut": (FAST_REROUTE, "fail", 0.7, {}),
            "a cut at 100G": (FAST_REROUTE, "fail", 0.5, {"speed": "100G"}),
            "a crash": (FAST_REROUTE, "crash", 1.1, {}),
            "a silent cut": (FAST_REROUTE, "fail", 1.5, {"silent": True}),
            "a silent cut, same timers": (quick, "fail", 1.5, {"silent": True}),
            "20% loss for 3 s": (FAST_REROUTE, "degrade", 3.3, {"loss": 0.2}),
        }
        rows, totals = [], []
        for kind, (rival, verb, duration, how) in kinds.items():
            scenarios = {f"{name}, {kind}": cases.light_fault(name, verb, duration, **how) for name in THREE}
            results = self.meet(scenarios, OURS, rival, seeds=3 if "100G" in kind else 10)
            lost, recoveries = measured(results, packets_lost), measured(results, recovery_ms)
            for case, (ours, theirs), times in zip(scenarios, lost, recoveries, strict=True):
                cells = self.beside(case, "packets lost", ours, {"link-state": theirs}, 10)
                rows.append([case, *cells, *map(figure, times)])
            totals.append(
                [sentence(kind), *map(figure, [*lost.sum(axis=0), *recoveries.mean(axis=0).round()])]
            )
        headings = ["Fault", f"Lost by `{OURS}`", "By `link-state`", "Recovery, ms", "Of `link-state`"]
        self.quote(faults=table(headings, totals))
        return table(["Case", "Lost", "Rival lost", "Recovery ms", "Rival recovery ms"], rows)

    def grid(self, picture: Path, seeds: int, **changes: object) -> str:
        loads = {
            "q-routing": [*PAPER_DELAYS, 3.2],
            "shortest-path": [0.5, 2, 2.2, 2.3, 2.4],
            OURS: [*PAPER_DELAYS, 3.2, 3.5],
        }
        delays = {
            (router, load): statistics.median(
                delay([run])
                for run in self.run(
                    ["boyan-littman"],
                    seeds,
                    router=router,
                    overrides={"traffic.0.rate": 1000 * load, **changes},
                )[0]
            )
            for router in loads
            for load in loads[router]
        }
        with paper_style():
            axes = Figure((4.5, 2.8), layout="constrained").add_subplot(
                xlabel="Load", ylabel="Mean delay", ylim=(0, 25)
            )
            for router, colour in zip(loads, (BLUE, ORANGE, GREEN), strict=True):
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
                color=BLUE,
                label="the paper's Q-routing",
            )
            axes.legend(frameon=False)
            save(axes.figure, picture)
        differences = [delays["q-routing", load] / paper - 1 for load, paper in PAPER_DELAYS.items()]
        self.quote(off_the_paper=f"{max(map(abs, differences)):.0%}")
        rows = [[router, str(load), f"{value:.1f}"] for (router, load), value in delays.items()]
        return table(["Router", "Load", "Mean delay"], rows)


def table(headings: list[str], rows: list[list[str]]) -> str:
    first, *rest = (f"| {' | '.join(row)} |" for row in (headings, *rows))
    return "\n".join([first, "|---" * len(headings) + "|", *rest])


def measured(results: list[tuple], of: Callable[[Runs], float]) -> np.ndarray:
    """A row for each case of `Contest.meet`, and a column for each router."""
    return np.array([list(map(of, sides)) for _, _, *sides in results])


def by_kind(kinds: Iterable[str], values: np.ndarray, combine: Callable) -> list[list[str]]:
    """One row for each kind of case, from its rows for the three networks."""
    combined = combine(values.reshape(-1, len(THREE), values.shape[1]), axis=1)
    return [[sentence(kind), *map(figure, row)] for kind, row in zip(kinds, combined, strict=True)]


def sentence(words: str) -> str:
    return words[0].upper() + words[1:]


def span(values: Collection[float]) -> str:
    return " to ".join(figure(end(values)) for end in (min, max))


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3) + 0:.3g}"


def mean(runs: Runs, of: Callable[[dict], float]) -> float:
    return statistics.fmean(map(of, runs))


def loss(runs: Runs) -> float:
    return 100 * mean(runs, lambda run: run["loss"])


def packets_lost(runs: Runs) -> int:
    return sum(run["sent"] - run["delivered"] for run in runs)


def recovery_ms(runs: Runs) -> float:
    return 1e3 * mean(runs, lambda run: run["recovery_s"])


def transfer_time(part: str, runs: Runs) -> float:
    return mean(runs, lambda run: run["tcp"]["completion_at_least_ms"][part])


def delay(runs: Runs) -> float:
    return mean(runs, lambda run: run["delay_ms"]["mean"])


def longest(runs: Runs) -> int:
    return max(run["hops"]["max"] for run in runs)


def reordered(runs: Runs) -> float:
    return 100 * mean(runs, lambda run: run["reordered"] / run["delivered"])


def control(runs: Runs, scenario: dict) -> float:
    capacity = 2 * sum(link.bandwidth for link in load(scenario).topology.links)
    return (
        800
        * mean(runs, lambda run: run["control"]["bytes"] / (run["duration_s"] - run["warmup_s"]))
        / capacity
    )


def diameter(scenario: dict) -> int:
    return describe(load(scenario).topology)["diameter_hops"]


def main() -> None:
    if command_line(__doc__).parse_args().brief:
        contest = Contest(Study(workers=0), seeds=1)
        with tempfile.TemporaryDirectory() as scratch:
            print(contest.other_rivals(["sndlib/abilene"]))
            print(contest.grid(Path(scratch, "grid.png"), 1, duration=0.05, warmup=0))
        return
    contest = Contest(Study(), seeds=3)
    tables = [
        contest.near_the_bound([*TUNED_ON, *UNUSED]),
        contest.other_rivals(THREE),
        contest.harder(),
        contest.fat_trees(),
        contest.light_and_in_order(),
        contest.changes(),
        contest.faults(),
        contest.under_tcp(),
        contest.random_regimes(range(200, 400)),
        contest.grid(ROOT / "docs/contest-grid.png", seeds=5),
    ]
    print(*tables, sep="\n\n")
    losses = table(["Case", "Figure", f"`{OURS}`", "Best rival", "Its figure"], contest.losses)
    text = Path(__file__).with_name("contest.md").read_text("utf-8").format(**contest.quoted, losses=losses)
    page = ROOT / "docs/results.md"
    before, rest = page.read_text("utf-8").split(BEGINS)
    page.write_text(f"{before}{BEGINS}\n\n{text}\n{ENDS}{rest.split(ENDS)[1]}", "utf-8")


if __name__ == "__main__":
    main()
