"""`qroute whatif`."""

from typing import Annotated, Any

import typer

from emulator.cli import common, study_options
from emulator.errors import located, spelling

_MOST_ROWS = 20


def whatif(
    scenario: common.ScenarioArgument,
    only: common.OnlyOption = "links,nodes,groups",
    pairs: Annotated[bool, typer.Option("--pairs", help="Also fail every two at once.")] = False,
    at: Annotated[
        str | None,
        typer.Option("--fail-at", metavar="TIME", help="When. Default: early, and at the traffic's peak."),
    ] = None,
    router: common.RouterOption = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    directed: common.DirectedOption = None,
    tables: common.TablesOption = None,
    frozen: common.FrozenOption = False,
    out: study_options.OutOption = None,
    workers: study_options.WorkersOption = None,
    scheduler: study_options.SchedulerOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Fail each link, node and risk group in turn, and rank the damage.

    The router is link-state, unless --router or the scenario names another.
    """
    from emulator.network.units import TIME
    from emulator.record.run import title_of
    from emulator.scenario.notes import later_notes
    from emulator.studies.failures import KINDS
    from emulator.studies.folder import StudyIdentity
    from emulator.studies.whatif import DEFAULT_ROUTER, what_if

    question = StudyIdentity(
        "whatif",
        scenario,
        (only, pairs, at, router, seed, assignments, directed, str(tables), *([True] if frozen else [])),
    )
    with common.plain_errors(), study_options.study_with_progress(question, out, workers, scheduler) as study:
        kinds = [spelling("kind", kind, KINDS) for kind in only.split(",")]
        with located("--fail-at"):
            time = None if at is None else round(TIME.parse(at))
        changes = common.overrides(assignments, directed, tables, frozen)
        plan = common.noted_plan(
            scenario, router, seed, changes, default_router=DEFAULT_ROUTER, plans_capacity=True
        )
        found = what_if(plan, kinds, pairs, time, study)
        common.print_notes(later_notes(found, plan.notes))
        if out:
            from emulator.reports.studies.files import write_whatif

            with study.noting_write_errors():
                write_whatif(found, plan, title_of(scenario), changes, out)
    if as_json:
        common.print_json(found)
    else:
        _show(found, has_expectations=bool(plan.expectations))
    study_options.require_written(study)
    if out and not as_json:
        print(f"Open {out / 'report.html'} in a browser to see every case.")
    every = [found["baseline"], *found["cases"]]
    if not all(case["ok"] for case in every):
        raise typer.Exit(common.RUN_FAILED if any(case["error"] for case in every) else common.CHECK_FAILED)


def _show(found: dict[str, Any], has_expectations: bool) -> None:
    from emulator.reports.studies.whatif_sheet import cases_table, conclusions, method

    headings, rows = cases_table(found)
    print(*method(found), "", sep="\n")
    common.print_whole(common.table(headings, rows[: 1 + _MOST_ROWS], text_column=0))
    if len(found["cases"]) > _MOST_ROWS:
        print(f"{len(found['cases']) - _MOST_ROWS:,} more in --json or --out")
    print("", *conclusions(found, has_expectations), sep="\n")
