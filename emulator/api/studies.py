"""The calls that make many runs. docs/studies.md gives their keywords, as the commands' options."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

from emulator.api import keywords
from emulator.api.keywords import Changes, File, Names, RouterSource
from emulator.api.listener import LOGGER, Listener, abandon
from emulator.errors import InputError, located
from emulator.network.units import TIME
from emulator.record.run import title_of
from emulator.reports.studies.comparison_sheet import comparison_text, errors
from emulator.reports.studies.standings import Standings
from emulator.reports.studies.whatif_sheet import whatif_text
from emulator.scenario.loader import METRIC_ROUTER, ScenarioSource, check_one_seed, load
from emulator.scenario.notes import later_notes, notes_as_json
from emulator.studies import compare as comparing
from emulator.studies.failures import KINDS
from emulator.studies.folder import StudyFolder, StudyIdentity
from emulator.studies.study import Study
from emulator.studies.whatif import what_if


def compare(
    scenario: ScenarioSource,
    routers: Sequence[RouterSource],
    *,
    seeds: int = 1,
    vary: Mapping[str, Sequence[object]] | None = None,
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    tables: File | None = None,
    frozen: bool = False,
    out: File | None = None,
    resume: bool = False,
    figures: Names = (),
    log_loss: bool = False,
    workers: int | None = 0,
    scheduler: str | None = None,
    listener: Listener = LOGGER,
) -> dict[str, Any]:
    """Run several routers on the same packets and faults. Returns the `runs` and their `differences`."""
    routers = [name.strip() for name in routers.split(",")] if isinstance(routers, str) else list(routers)
    if not isinstance(seeds, Integral):
        raise InputError("it is how many seeds to run, which count up from `seed`", "seeds")
    if not routers or seeds < 1 or any(isinstance(one, str) or not len(one) for one in (vary or {}).values()):
        raise InputError("a comparison needs a router, a seed, and a list of values for each key in `vary`")
    if (formats := keywords.figure_formats(figures)) and not out:
        raise InputError("figures need a folder to go in; name one with --out", "--figures")
    keywords.require_beside({"log-loss": log_loss or None}, "--out", out)
    varied = {key: list(map(str, values)) for key, values in (vary or {}).items()}
    changes = keywords.changes_of(set, directed, tables, frozen)
    check_one_seed(seed, changes)
    changes |= {} if seed is None else {"seed": seed}
    question, page = StudyIdentity("compare", scenario, routers, (varied, changes)), None
    with _study(question, out, resume, workers, scheduler, listener) as study:
        result = comparing.compare(scenario, routers, seeds, varied, changes, study)
        standings = Standings(result)
        if study.folder:
            from emulator.reports.studies.comparison_page import write_comparison

            with study.noting_write_errors():
                page = write_comparison(
                    standings, title_of(scenario), changes, study.folder, formats, log_loss
                )
    differences = [one.as_json() for one in standings.differences]
    found = {
        "runs": result.runs,
        "differences": differences,
        "failures": result.failures,
        **notes_as_json(result.notes),
    }
    listener.notes(result.notes)
    listener.result(found, comparison_text(scenario, standings, page))
    for error in errors(result):
        listener.remark(f"error: {error}")
    study.require_written()
    return found


def whatif(
    scenario: ScenarioSource,
    *,
    only: Names = tuple(KINDS),
    pairs: bool = False,
    at: float | str | None = None,
    search: int | None = None,
    faults: Names | None = None,
    at_once: int | None = None,
    partitions: bool = False,
    repaired: bool = False,
    router: RouterSource | None = None,
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    tables: File | None = None,
    frozen: bool = False,
    out: File | None = None,
    resume: bool = False,
    workers: int | None = 0,
    scheduler: str | None = None,
    listener: Listener = LOGGER,
) -> dict[str, Any]:
    """Fail each link, node and risk group in turn. Returns the `baseline`, and the `cases` from the worst.

    With `search`, try up to so many sequences of faults instead. Returns what is `found`, which may be None.
    """
    if not (kinds := keywords.failing_kinds(only)):
        raise InputError(
            "to judge the scenario with no further failure, use `run` or `capacity --only none`", "--only"
        )
    with located("--fail-at"):
        time = None if at is None else round(TIME.parse(at))
    changes = keywords.changes_of(set, directed, tables, frozen)
    if search is not None:
        from emulator.api import search as searching

        rules = searching.rules_of(search, kinds, faults, at_once, partitions, repaired)
        if pairs or resume:
            raise InputError("it has no effect with --search", "--pairs" if pairs else "--resume")
        question = StudyIdentity("whatif --search", scenario, [router], None)
        with _study(question, out, resume, workers, scheduler, listener) as study:
            plan = load(scenario, router, seed, changes, METRIC_ROUTER)
            listener.notes(plan.notes)
            return searching.search(plan, search, rules, time, router, study, listener)
    of_a_search = {"faults": faults, "at-once": at_once, "partitions": partitions, "repaired": repaired}
    keywords.require_beside({name: value or None for name, value in of_a_search.items()}, "--search", False)
    question = StudyIdentity("whatif", scenario, [router], (kinds, pairs, time, seed, changes))
    with _study(question, out, resume, workers, scheduler, listener) as study:
        plan = load(scenario, router, seed, changes, METRIC_ROUTER, plans_capacity=True)
        listener.notes(plan.notes)
        found = what_if(plan, kinds, pairs, time, study)
        listener.notes(later_notes(found, plan.notes))
        if study.folder:
            from emulator.reports.studies.whatif_page import write_whatif

            with study.noting_write_errors():
                write_whatif(found, plan, title_of(scenario), changes, study.folder.path)
    listener.result(found, whatif_text(found, bool(plan.expectations)))
    study.require_written()
    if out:
        listener.show([f"Open {Path(out, 'report.html')} in a browser to see every case."])
    return found


@contextmanager
def _study(
    question: StudyIdentity,
    out: File | None,
    resume: bool,
    workers: int | None,
    scheduler: str | None,
    listener: Listener,
) -> Iterator[Study]:
    has_classes = any(isinstance(router, type) for router in question.routers)
    if workers and workers < 0:
        raise InputError("there cannot be fewer than 0 workers")
    if has_classes and (workers != 0 or scheduler):
        raise InputError("a class cannot be sent to other processes; name the router as file.py:Class")
    if has_classes and resume:
        raise InputError("a class's runs cannot be resumed; name the router as file.py:Class")
    keywords.require_beside({"resume": resume or None}, "--out", out)
    folder = None if out is None else StudyFolder(Path(out), question, resume)
    listener.starts_playing()
    with listener.on_interrupt(abandon):
        yield Study(folder, workers, scheduler, has_classes, listener.notes)
