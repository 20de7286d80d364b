"""Routers by seeds by varied settings, all on the same traffic."""

import itertools
import math
import re
import statistics
from collections.abc import Collection, Mapping, Sequence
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
from emulator.scenario.notes import NoEffect, Notes, notes_as_json, notes_from_json
from emulator.scenario.plan import Plan
from emulator.scenario.starting_state import is_learner
from emulator.scenario.traffic.bound import share_of_bound
from emulator.studies.job import Job
from emulator.studies.study import MOST_RUNS, Study

REPLAYED_ROUTERS = 2
# A leading zero may be part of a name, and more digits would not fit a table's column.
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d{0,17})(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
_TRUTHS = {"true": True, "false": False}


@dataclass(frozen=True, eq=False)
class Group:
    """The finished runs of one router at one setting. `loads` are shares of the capacity bound, by seed.

    `varied` has the setting as it was written, and `values` as results give it.
    """

    router: str
    varied: dict[str, str]
    loads: dict[int, float | None]
    notes: Sequence[str]
    runs: list[Summary]
    values: dict[str, object]

    @property
    def load(self) -> float | None:
        """The mean, as each seed may draw a network of its own."""
        known = [one for one in self.loads.values() if one is not None]
        return statistics.mean(known) if len(known) == len(self.loads) else None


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
            {**run, "varied": group.values, "load": group.loads[run["seed"]]}
            for group in self.groups
            for run in group.runs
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
    if seeds > 1 and "seed" in map(str.casefold, vary):
        raise InputError("seeds count up from each value, so runs would repeat; use --seeds alone", "seed")
    groups: list[Group] = []
    jobs: list[Job] = []
    replayed: dict[str, Job] = {}
    with located("--routers"):
        names = _distinct_names(routers)
    with_model = _takers_of_model(routers, overrides)
    takers: set[str] = set()
    learners: dict[str, None] = {}
    notes, typed = Notes(), {key: _typed(texts) for key, texts in vary.items()}
    for number, values in enumerate(itertools.product(*vary.values())):
        varied = dict(zip(vary, values, strict=True))
        as_results = {key: typed[key][text] for key, text in varied.items()}
        for router, name in zip(routers, names, strict=True):
            # A router's setting applies to the routers that have it.
            known = find_router(router).kind.Settings.known_keys()
            changes = _for_router({**overrides, **varied}, known, router in with_model)
            takers.update(changes)
            first = load(scenario, router, overrides=changes, is_variant=bool(vary))
            if not groups:
                first_of_all = first
            if first.scenario.frozen or first.router.tables:
                notes.add(_start_of(name, first))
            notes.add(*first.notes)
            own_seeds = range(first.scenario.seed, first.scenario.seed + seeds)
            loads: dict[int, float | None] = dict.fromkeys(own_seeds, share_of_bound(first))
            groups.append(Group(name, varied, loads, first.notes, [], as_results))
            if _learns_in_the_figures(first):
                learners[name] = None
            job = Job.of(first, study.has_classes)
            if study.folder and number == 0 and len(replayed) < REPLAYED_ROUTERS:
                replayed[name] = replace(job, recorded_as=title_of(scenario))
            jobs.append(job if number else replayed.get(name, job))
            generator = first.scenario.topology.generate
            draws_network = generator is not None and generator.seed is None
            for seed in own_seeds[1:]:
                if draws_network:
                    drawn = load(scenario, router, overrides={**changes, "seed": seed}, is_variant=bool(vary))
                    loads[seed] = share_of_bound(drawn)
                jobs.append(Job.of(drawn, study.has_classes) if draws_network else replace(job, seed=seed))
    if idle := sorted({*overrides, *vary} - takers):
        raise InputError("none of these routers has that setting", idle[0])
    excused = _of_use_in_a_variant(groups, vary)

    failures = []
    for index, outcome in enumerate(study.run(jobs)):
        group = groups[index // seeds]
        if outcome.summary:
            # A worker is sent the network as it was read, and so has none of the notes on reading it.
            own = Notes([*group.notes, *notes_from_json(outcome.summary)])
            notes.add(*own)
            group.runs.append({**outcome.summary, "router": group.router, **notes_as_json(own)})
        else:
            run = {"router": group.router, "varied": group.values, "seed": jobs[index].seed}
            failures.append({**run, "error": outcome.error})
    recorded = {
        name: job for name, job in replayed.items() if study.folder and study.folder.has_record_of(job)
    }
    if samplings := sorted({run["sampling"] for group in groups for run in group.runs} - {1}):
        notes.add(f"sampling is up to 1 in {', '.join(f'{one:,}' for one in samplings)}")
    if learners:
        notes.add(
            Caveat(f"the figures include the start-up of {', '.join(learners)}; a `warmup` leaves it out")
        )
    kept = [note for note in notes if note not in excused]
    return Comparison(first_of_all, seeds, groups, failures, recorded, kept)


def _typed(texts: list[str]) -> Mapping[str, object]:
    """A column has one type, so they stay text unless all are numbers, or all are true or false."""
    if all(text.casefold() in _TRUTHS for text in texts):
        return {text: _TRUTHS[text.casefold()] for text in texts}
    if not all(map(_NUMBER.fullmatch, texts)):
        return {text: text for text in texts}
    kind = int if all(text.lstrip("-+").isdecimal() for text in texts) else float
    return {text: kind(text) for text in texts}


def _of_use_in_a_variant(groups: list[Group], varied: Collection[str]) -> set[str]:
    """The warnings that a setting has no effect, where it has one in another variant under that router.

    What is itself varied is another setting in each variant, so it is never excused.
    """
    idle = [(group.router, [one for one in group.notes if isinstance(one, NoEffect)]) for group in groups]
    own, standing = tuple(f"{key.casefold()}." for key in varied), set()
    for router, warnings in idle:
        keys = [{one.key for one in others} for name, others in idle if name == router]
        for warning in warnings:
            if f"{warning.key.casefold()}.".startswith(own) or all(warning.key in some for some in keys):
                if warning.refusal:
                    raise warning.refusal
                standing.add(warning)
    return {warning for _, warnings in idle for warning in warnings if warning not in standing}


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
        return section != "router" or setting.partition(".")[0] in settings

    return {key: value for key, value in changes.items() if applies(key)}
