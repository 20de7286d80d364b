"""Routers by seeds by varied settings, all on the same traffic."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from emulator.engine.summary_types import Summary
from emulator.errors import InputError, located
from emulator.network.limits import check_count
from emulator.record.run import title_of
from emulator.routers.catalogue import find_router
from emulator.routers.interface import Router
from emulator.scenario.bound import share_of_bound
from emulator.scenario.loader import ScenarioSource, load
from emulator.scenario.plan import Plan
from emulator.studies.intervals import Interval, interval
from emulator.studies.job import Job
from emulator.studies.study import MOST_RUNS, Study

REPLAYED_ROUTERS = 2


def _share(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None


FIGURES: dict[str, Callable[[Summary], float | None]] = {
    "Loss %": lambda run: None if run["loss"] is None else 100 * run["loss"],
    "Delay ms": lambda run: run["delay_ms"]["mean"],
    "p99 ms": lambda run: run["delay_ms"]["p99"],
    "Busiest link %": lambda run: None if (most := run["utilisation"]["max"]) is None else 100 * most,
    "Stretch": lambda run: run["stretch"],
    "Reordered %": lambda run: _share(run["reordered"], run["delivered"]),
    "Recovery ms": lambda run: None if run["recovery_s"] is None else 1e3 * run["recovery_s"],
    "Control kB/s": lambda run: run["control"]["bytes"] / 1e3 / (run["duration_s"] - run["warmup_s"]),
}


@dataclass(frozen=True)
class Group:
    """The runs of one router at one setting. `load` is its traffic as a share of the capacity bound."""

    router: str
    varied: dict[str, str]
    load: float | None
    runs: list[Summary]

    def interval(self, figure: str) -> Interval | None:
        return interval([FIGURES[figure](run) for run in self.runs])


@dataclass(frozen=True)
class Comparison:
    groups: list[Group]
    failures: list[dict[str, Any]]
    replayed: list[Job]
    notes: list[str]

    @property
    def runs(self) -> list[dict[str, Any]]:
        return [
            {**run, "varied": group.varied, "load": group.load} for group in self.groups for run in group.runs
        ]

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Means with their 95% intervals."""
        has_load = any(group.load is not None for group in self.groups)
        applies = {
            "Recovery ms": any(run["events"] for run in self.runs),
            "Busiest link %": any(run["utilisation"]["max"] is not None for run in self.runs),
        }
        figures = [name for name in FIGURES if applies.get(name, True)]
        rows = [
            [
                group.router,
                *group.varied.values(),
                *(["-" if group.load is None else f"{group.load:.0%}"] if has_load else []),
                *(
                    str(group.interval(name) or ("never" if name == "Recovery ms" and group.runs else "-"))
                    for name in figures
                ),
            ]
            for group in self.groups
        ]
        return ["Router", *self.groups[0].varied, *(["Of bound"] if has_load else []), *figures], rows


def compare(
    scenario: ScenarioSource,
    routers: list[str],
    seeds: int,
    vary: Mapping[str, list[str]],
    overrides: Mapping[str, object],
    study: Study,
) -> Comparison:
    """Every run is planned, and so checked, before any starts. Seeds count up from the scenario's."""
    check_count(len(routers) * seeds * math.prod(map(len, vary.values())), MOST_RUNS, "runs")
    groups: list[Group] = []
    jobs: list[Job] = []
    replayed: list[Job] = []
    takers: set[str] = set()
    learners: dict[str, None] = {}
    for number, values in enumerate(itertools.product(*vary.values())):
        varied = dict(zip(vary, values, strict=True))
        for router in routers:
            # A router's setting applies to the routers that have it.
            with located("--routers"):
                known = find_router(router).kind.Settings.known_keys()
            changes = _for_router({**overrides, **varied}, known)
            takers.update(changes)
            first = load(scenario, router, overrides=changes)
            groups.append(Group(first.router.name, varied, share_of_bound(first), []))
            if _learns_in_the_figures(first):
                learners[first.router.name] = None
            jobs.append(job := Job.of(first))
            if study.folder and number == 0 and len(replayed) < REPLAYED_ROUTERS:
                jobs[-1] = replace(job, recorded_as=title_of(scenario))
                replayed.append(jobs[-1])
            generator = first.scenario.topology.generate
            draws_network = generator is not None and generator.seed is None
            jobs += [
                Job.of(load(scenario, router, seed, changes)) if draws_network else replace(job, seed=seed)
                for seed in range(job.seed + 1, job.seed + seeds)
            ]
    if idle := sorted({*overrides, *vary} - takers):
        raise InputError("none of these routers has that setting", idle[0])

    failures = []
    for index, outcome in enumerate(study.run(jobs)):
        group = groups[index // seeds]
        if outcome.summary:
            group.runs.append(outcome.summary)
        else:
            failures.append(
                {
                    "router": group.router,
                    "varied": group.varied,
                    "seed": jobs[index].seed,
                    "error": outcome.error,
                }
            )
    recorded = [job for job in replayed if study.folder and study.folder.has_record_of(job)]
    notes = list(first.notes)
    if samplings := sorted({run["sampling"] for group in groups for run in group.runs} - {1}):
        notes.append(f"sampling is 1 in {', '.join(f'{one:,}' for one in samplings)}")
    if learners:
        notes.append(f"the figures include the start-up of {', '.join(learners)}; a `warmup` leaves it out")
    return Comparison(groups, failures, recorded, notes)


def _learns_in_the_figures(plan: Plan) -> bool:
    """A router that learns from packets cannot settle before there are any."""
    learns_from_packets = plan.router.kind.on_packet is not Router.on_packet and not plan.router.tables
    return not plan.scenario.warmup and (plan.scenario.cold_start or learns_from_packets)


def _for_router(changes: Mapping[str, object], settings: list[str]) -> dict[str, object]:
    def applies(key: str) -> bool:
        section, _, setting = key.casefold().partition(".")
        return section != "router" or setting in settings

    return {key: value for key, value in changes.items() if applies(key)}
