"""`train`, `compare`, `whatif` and `watch`. docs/python.md gives their keywords."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from emulator.engine.clocks import checked_speed
from emulator.engine.event_loop import on_any_loop
from emulator.engine.measures.summary_types import Summary
from emulator.errors import InputError, RunError, located, spelling
from emulator.network.units import TIME
from emulator.record.run import Run, title_of
from emulator.reports.document import live_page
from emulator.reports.studies.files import write_comparison, write_whatif
from emulator.routers.interface import Router
from emulator.scenario.loader import ScenarioSource, check_one_seed, load
from emulator.scenario.notes import later_notes, log_notes, notes_as_json
from emulator.scenario.starting_state import with_model
from emulator.studies import compare as comparing
from emulator.studies.episodes import Training
from emulator.studies.failures import KINDS
from emulator.studies.folder import StudyFolder, StudyIdentity
from emulator.studies.study import Study
from emulator.studies.whatif import DEFAULT_ROUTER, what_if
from emulator.web.browser import announce
from emulator.web.live import LiveRun
from emulator.web.server import serving

File = str | os.PathLike[str]
RouterSource = str | type[Router]


def train(
    scenarios: ScenarioSource | list[ScenarioSource],
    *,
    episodes: int,
    out: File,
    router: RouterSource | None = None,
    resume: File | None = None,
    seed: int | None = None,
    set: Mapping[str, object] | None = None,
) -> list[dict[str, Any]]:
    """Train a router on packets, write the model `out`, and return the learning curve."""
    listed = list(scenarios) if isinstance(scenarios, list | tuple) else [scenarios]
    training = Training(listed, router, Path(out), None if resume is None else Path(resume), seed, set or {})
    log_notes(training.notes)
    for point in training.play(episodes):
        logging.getLogger("qroute").info("%s", point)
    return [point.model_dump() for point in training.curve]


def compare(
    scenario: ScenarioSource,
    routers: Sequence[RouterSource],
    *,
    seeds: int = 1,
    vary: Mapping[str, Sequence[object]] | None = None,
    seed: int | None = None,
    set: Mapping[str, object] | None = None,
    tables: File | None = None,
    frozen: bool = False,
    out: File | None = None,
    workers: int = 0,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """Run several routers on the same packets and faults. Returns the `runs`, `failures` and `notes`."""
    routers = [name.strip() for name in routers.split(",")] if isinstance(routers, str) else routers
    if not routers or seeds < 1 or any(isinstance(one, str) or not len(one) for one in (vary or {}).values()):
        raise InputError("a comparison needs a router, a seed, and a list of values for each key in `vary`")
    varied = {key: list(map(str, values)) for key, values in (vary or {}).items()}
    check_one_seed(seed, set or {})
    changes = with_model(set, tables, frozen) | ({} if seed is None else {"seed": seed})
    study = _study("compare", scenario, routers, (varied, changes), out, workers, scheduler)
    result = comparing.compare(scenario, routers, seeds, varied, changes, study)
    log_notes(result.notes)
    if folder := _written_folder(study):
        write_comparison(result, title_of(scenario), changes, folder, [])
    return {"runs": result.runs, "failures": result.failures, **notes_as_json(result.notes)}


def whatif(
    scenario: ScenarioSource,
    *,
    only: Sequence[str] = tuple(KINDS),
    pairs: bool = False,
    at: float | str | None = None,
    router: RouterSource | None = None,
    seed: int | None = None,
    set: Mapping[str, object] | None = None,
    tables: File | None = None,
    frozen: bool = False,
    out: File | None = None,
    workers: int = 0,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """Fail each link, node and risk group in turn. Returns the `baseline`, and the `cases` from the worst."""
    kinds = [spelling("kind", kind, KINDS) for kind in (only.split(",") if isinstance(only, str) else only)]
    with located("at"):
        time = None if at is None else round(TIME.parse(at))
    changes = with_model(set, tables, frozen)
    study = _study("whatif", scenario, [router], (kinds, pairs, time, seed, changes), out, workers, scheduler)
    plan = load(scenario, router, seed, changes, DEFAULT_ROUTER, plans_capacity=True)
    log_notes(plan.notes)
    found = what_if(plan, kinds, pairs, time, study)
    log_notes(later_notes(found, plan.notes))
    if folder := _written_folder(study):
        write_whatif(found, plan, title_of(scenario), changes, folder.path)
    return found


def watch(
    scenario: ScenarioSource,
    *,
    router: RouterSource | None = None,
    seed: int | None = None,
    set: Mapping[str, object] | None = None,
    tables: File | None = None,
    frozen: bool = False,
    speed: float = 1,
    out: File | None = None,
    port: int = 0,
    browser: bool = True,
) -> Summary:
    """Serve the live view for as long as the run lasts, and return the summary."""
    checked_speed(speed)
    plan = load(scenario, router, seed, with_model(set, tables, frozen))
    log_notes(plan.notes)

    async def main() -> Summary:
        with Run(plan, title_of(scenario), None if out is None else Path(out), watched=True) as run:
            live = LiveRun(run, speed)
            async with serving(live_page(), port, live.serve) as url:
                announce(url, browser, on_stdout=False)
                return await live.play()

    return on_any_loop(main)


def _study(
    command: str,
    scenario: ScenarioSource,
    routers: Sequence[RouterSource | None],
    options: object,
    out: File | None,
    workers: int,
    scheduler: str | None,
) -> Study:
    if workers < 0:
        raise InputError("there cannot be fewer than 0 workers")
    if (workers or scheduler) and any(isinstance(router, type) for router in routers):
        raise InputError("a class cannot be sent to other processes; name the router as file.py:Class")
    name = os.fspath(scenario) if isinstance(scenario, str | os.PathLike) else repr(scenario)
    question = StudyIdentity(command, name, (list(routers), options))
    return Study(None if out is None else StudyFolder(Path(out), question), workers, scheduler)


def _written_folder(study: Study) -> StudyFolder | None:
    if study.write_error:
        raise RunError(study.write_error)
    return study.folder
