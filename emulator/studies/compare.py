"""Routers by seeds by varied settings, all on the same traffic."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from emulator.engine.measures.summary_types import Summary
from emulator.errors import Caveat, InputError, located
from emulator.formats.learned_tables import read_tables
from emulator.network.limits import check_count
from emulator.record.run import check_record_is_kept, title_of
from emulator.routers.catalogue import find_router
from emulator.routers.interface import Router
from emulator.scenario.loader import ScenarioSource, load
from emulator.scenario.notes import Notes, notes_as_json, notes_from_json
from emulator.scenario.plan import Plan
from emulator.scenario.starting_state import is_learner
from emulator.scenario.traffic.bound import share_of_bound
from emulator.studies.intervals import Interval, interval
from emulator.studies.job import Job
from emulator.studies.study import MOST_RUNS, Study

REPLAYED_ROUTERS = 2


def _share(part: float | None, whole: float) -> float | None:
    return 100 * part / whole if whole and part is not None else None


def _control_rate(run: Summary) -> float | None:
    size = run["control"]["bytes"]
    return None if size is None else size / 1e3 / (run["duration_s"] - run["warmup_s"])


FIGURES: dict[str, Callable[[Summary], float | None]] = {
    "Transfer ms": lambda run: run["tcp"]["completion_ms"]["mean"] if "tcp" in run else None,
    "Transfer p99 ms": lambda run: run["tcp"]["completion_ms"]["p99"] if "tcp" in run else None,
    "Unfinished": lambda run: run["tcp"]["unfinished"] if "tcp" in run else None,
    "Goodput Mbit/s": lambda run: run["tcp"]["goodput_bps"] / 1e6 if "tcp" in run else None,
    "Loss %": lambda run: None if run["loss"] is None else 100 * run["loss"],
    "Delay ms": lambda run: run["delay_ms"]["mean"],
    "p99 ms": lambda run: run["delay_ms"]["p99"],
    "Busiest link %": lambda run: None if (most := run["utilisation"]["max"]) is None else 100 * most,
    "Stretch": lambda run: run["stretch"],
    "Reordered %": lambda run: _share(run["reordered"], run["delivered"]),
    "Recovery ms": lambda run: None if run["recovery_s"] is None else 1e3 * run["recovery_s"],
    "Control kB/s": _control_rate,
}


TERMS = {
    "Runs": "counts those that finished. The figures leave out the rest, so they may flatter that router",
    "Of bound": "is the traffic, as a share of the most that any routing could carry",
    "Transfer ms": "is the mean time from a transfer's SYN to its last byte. It is unknown if one never ends",
    "Transfer p99 ms": "is the time that 99% of transfers stay within",
    "Unfinished": "counts the transfers that did not end",
    "Goodput Mbit/s": "is the payload that TCP delivered in order. Here the highest is the best",
    "Loss %": "is the share of packets that did not arrive",
    "Delay ms": "is the mean time from source to destination",
    "p99 ms": "is the delay that 99% of packets stay within",
    "Busiest link %": "is the traffic offered to that link over its bandwidth; past 100 it drops packets",
    "Stretch": "is the cost of the path taken over that of the best path; 1 is ideal",
    "Reordered %": "is the share of packets that were overtaken within their conversation",
    "Recovery ms": "is the longest time from a fault until every route that can work does",
    "Control kB/s": "is what the routers send each other",
}


@dataclass(frozen=True)
class Group:
    """The finished runs of one router at one setting. `load` is its share of the capacity bound."""

    router: str
    varied: dict[str, str]
    load: float | None
    runs: list[Summary]

    def interval(self, figure: str) -> Interval | None:
        return interval([FIGURES[figure](run) for run in self.runs])

    def absence(self, figure: str) -> str:
        """Why it has no interval."""
        if not self.runs:
            return "failed"
        return "never" if figure == "Recovery ms" else "unknown" if figure.startswith("Transfer") else "-"


@dataclass(frozen=True)
class Comparison:
    """`first` is the plan at the first setting, and `replayed` the recorded jobs by their routers' names."""

    first: Plan
    seeds: int
    groups: list[Group]
    failures: list[dict[str, Any]]
    replayed: dict[str, Job]
    notes: list[str]

    @property
    def runs(self) -> list[dict[str, Any]]:
        return [
            {**run, "varied": group.varied, "load": group.load} for group in self.groups for run in group.runs
        ]

    @property
    def method(self) -> str:
        if self.seeds == 1:
            return "one seed"
        runs = f"the runs that finished, of {self.seeds}" if self.failures else self.seeds
        return f"means of {runs} seeds, with 95% intervals"

    @property
    def errors(self) -> list[str]:
        return [
            ", ".join(
                [one["router"], *map("=".join, one["varied"].items()), f"seed {one['seed']}: {one['error']}"]
            )
            for one in self.failures
        ]

    @property
    def figures(self) -> list[str]:
        tcp = [run["tcp"] for run in self.runs if "tcp" in run]
        has_sizes = any(one["completed"] or one["unfinished"] for one in tcp)
        applies = {
            "Transfer ms": has_sizes,
            "Transfer p99 ms": has_sizes,
            "Unfinished": any(one["unfinished"] for one in tcp),
            "Goodput Mbit/s": bool(tcp),
            "Recovery ms": any(run["events"] for run in self.runs),
            "Busiest link %": any(run["utilisation"]["max"] is not None for run in self.runs),
        }
        return [name for name in FIGURES if applies.get(name, True)]

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Means with their 95% intervals."""
        has_load, figures = any(group.load is not None for group in self.groups), self.figures
        rows = [
            {
                "Router": group.router,
                **group.varied,
                **({"Runs": f"{len(group.runs)} of {self.seeds} runs"} if self.failures else {}),
                **({"Of bound": "-" if group.load is None else f"{group.load:.0%}"} if has_load else {}),
                **{name: str(group.interval(name) or group.absence(name)) for name in figures},
            }
            for group in self.groups
        ]
        return list(rows[0]), [list(row.values()) for row in rows]

    def best(self, figure: str) -> list[int]:
        """Groups with the best mean at their setting, unless all tie. Those with a failed run are out."""
        by_setting: defaultdict[tuple[str, ...], dict[int, float]] = defaultdict(dict)
        sign = -1 if figure == "Goodput Mbit/s" else 1
        for index, group in enumerate(self.groups):
            if len(group.runs) == self.seeds:
                mean = sign * found.mean if (found := group.interval(figure)) else math.inf
                by_setting[tuple(group.varied.values())][index] = float(f"{mean:.4g}")
        return [
            index
            for means in by_setting.values()
            for index, mean in means.items()
            if mean == min(means.values()) < max(means.values())
        ]


def compare(
    scenario: ScenarioSource,
    routers: Sequence[str | type[Router]],
    seeds: int,
    vary: Mapping[str, list[str]],
    overrides: Mapping[str, object],
    study: Study,
) -> Comparison:
    """Every run is planned, and so checked, before any starts. Seeds count up from the scenario's."""
    check_count(len(routers) * seeds * math.prod(map(len, vary.values())), MOST_RUNS, "runs")
    check_record_is_kept([*overrides, *vary], study.folder is not None)
    if twice := {key.casefold() for key in vary} & {key.casefold() for key in overrides}:
        raise InputError("it is both set and varied, so the one value would go unused; keep one", min(twice))
    groups: list[Group] = []
    jobs: list[Job] = []
    replayed: dict[str, Job] = {}
    with located("--routers"):
        names = _distinct_names(routers)
    with_model = _takers_of_model(routers, overrides)
    takers: set[str] = set()
    learners: dict[str, None] = {}
    notes: dict[str, None] = {}
    notes_of_groups: list[Sequence[str]] = []
    for number, values in enumerate(itertools.product(*vary.values())):
        varied = dict(zip(vary, values, strict=True))
        for router, name in zip(routers, names, strict=True):
            # A router's setting applies to the routers that have it.
            known = find_router(router).kind.Settings.known_keys()
            changes = _for_router({**overrides, **varied}, known, router in with_model)
            takers.update(changes)
            first = load(scenario, router, overrides=changes)
            if not groups:
                first_of_all = first
            if first.scenario.frozen or first.router.tables:
                notes[_start_of(name, first)] = None
            notes.update(dict.fromkeys(first.notes))
            notes_of_groups.append(first.notes)
            groups.append(Group(name, varied, share_of_bound(first), []))
            if _learns_in_the_figures(first):
                learners[name] = None
            jobs.append(job := Job.of(first, study.stays_here))
            if study.folder and number == 0 and len(replayed) < REPLAYED_ROUTERS:
                jobs[-1] = replace(job, recorded_as=title_of(scenario))
                replayed[name] = jobs[-1]
            generator = first.scenario.topology.generate
            draws_network = generator is not None and generator.seed is None
            jobs += [
                Job.of(load(scenario, router, overrides={**changes, "seed": seed}), study.stays_here)
                if draws_network
                else replace(job, seed=seed)
                for seed in range(job.seed + 1, job.seed + seeds)
            ]
    if idle := sorted({*overrides, *vary} - takers):
        raise InputError("none of these routers has that setting", idle[0])

    failures = []
    for index, outcome in enumerate(study.run(jobs)):
        group = groups[index // seeds]
        if outcome.summary:
            # A worker is sent the network as it was read, and so has none of the notes on reading it.
            own = Notes([*notes_of_groups[index // seeds], *notes_from_json(outcome.summary)])
            notes.update(dict.fromkeys(own))
            group.runs.append({**outcome.summary, "router": group.router, **notes_as_json(own)})
        else:
            failures.append(
                {
                    "router": group.router,
                    "varied": group.varied,
                    "seed": jobs[index].seed,
                    "error": outcome.error,
                }
            )
    recorded = {
        name: job for name, job in replayed.items() if study.folder and study.folder.has_record_of(job)
    }
    remarks = list(notes)
    if samplings := sorted({run["sampling"] for group in groups for run in group.runs} - {1}):
        remarks.append(f"sampling is up to 1 in {', '.join(f'{one:,}' for one in samplings)}")
    if learners:
        remarks.append(
            Caveat(f"the figures include the start-up of {', '.join(learners)}; a `warmup` leaves it out")
        )
    return Comparison(first_of_all, seeds, groups, failures, recorded, remarks)


def _distinct_names(routers: Sequence[str | type[Router]]) -> list[str]:
    """Classes of one name are told apart by as little of their files' paths as that takes."""
    names = [find_router(router).name for router in routers]
    paths = [Path(router if isinstance(router, str) else router.__name__).parts for router in routers]
    for depth in range(1, 1 + max(map(len, paths))):
        names = [
            name if names.count(name) == 1 else "/".join(path[-depth:])
            for name, path in zip(names, paths, strict=True)
        ]
    return [
        f"{name} ({names[:at].count(name) + 1})" if names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]


def _learns_in_the_figures(plan: Plan) -> bool:
    """A router that learns from packets cannot settle before there are any."""
    learns_from_packets = plan.router.kind.learns_from_packets and not plan.router.tables
    return not plan.scenario.warmup and (plan.scenario.cold_start or learns_from_packets)


def _takers_of_model(
    routers: Sequence[str | type[Router]], overrides: Mapping[str, object]
) -> list[str | type[Router]]:
    """The router that made it, so that its rivals stay as they are. If that is absent, every learner."""
    path = overrides.get("tables")
    with located("--tables"):
        maker = read_tables(path).router if isinstance(path, Path) else None
    makers = [router for router in routers if find_router(router).name == maker]
    return makers or [router for router in routers if is_learner(find_router(router).kind)]


def _start_of(name: str, plan: Plan) -> str:
    facts = ["starts from the model"] * bool(plan.router.tables) + ["is frozen"] * plan.scenario.frozen
    return f"{name} {' and '.join(facts)}"


def _for_router(changes: Mapping[str, object], settings: list[str], takes_model: bool) -> dict[str, object]:
    def applies(key: str) -> bool:
        section, _, setting = key.casefold().partition(".")
        if section in ("tables", "frozen"):
            return takes_model
        return section != "router" or setting in settings

    return {key: value for key, value in changes.items() if applies(key)}
