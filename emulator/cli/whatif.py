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
    at: Annotated[str | None, typer.Option(help="When. Default: a quarter into the measured time.")] = None,
    router: common.RouterOption = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    directed: common.DirectedOption = None,
    tables: common.TablesOption = None,
    out: study_options.OutOption = None,
    workers: study_options.WorkersOption = None,
    scheduler: study_options.SchedulerOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Fail each link, node and risk group in turn, and rank the damage.

    The router is link-state, unless --router or the scenario names another.
    """
    from emulator.network.units import TIME
    from emulator.studies.failures import KINDS
    from emulator.studies.folder import StudyIdentity
    from emulator.studies.whatif import DEFAULT_ROUTER, what_if

    question = StudyIdentity(
        "whatif", scenario, (only, pairs, at, router, seed, assignments, directed, str(tables))
    )
    with common.plain_errors(), study_options.study_with_progress(question, out, workers, scheduler) as study:
        kinds = [spelling("kind", kind, KINDS) for kind in only.split(",")]
        with located("--at"):
            time = None if at is None else round(TIME.parse(at))
        changes = common.overrides(assignments, directed, tables)
        plan = common.noted_plan(scenario, router, seed, changes, default_router=DEFAULT_ROUTER)
        found = what_if(plan, kinds, pairs, time, study)
        if out:
            from emulator.formats.result_tables import write_tables

            with study.noting_write_errors():
                write_tables([{**case, "router": found["router"]} for case in found["cases"]], out / "cases")
    if as_json:
        common.print_json(found)
    else:
        _show(found, has_expectations=bool(plan.expectations))
    study_options.require_written(study)
    every = [found["baseline"], *found["cases"]]
    if not all(case["ok"] for case in every):
        raise typer.Exit(common.RUN_FAILED if any(case["error"] for case in every) else common.CHECK_FAILED)


def _show(found: dict[str, Any], has_expectations: bool) -> None:
    from emulator.record.sheet import busiest, percent

    has_bandwidths = (found["baseline"]["utilisation"] or {}).get("max") is not None
    headings = [
        "Failed",
        "Loss",
        "Recovery ms",
        "Delay ms",
        "Pairs cut",
        *["Utilisation"] * has_bandwidths,
        "Misses",
    ]

    def row(name: str, case: dict[str, Any]) -> list[str]:
        if case["error"]:
            return [name, *["-"] * (len(headings) - 2), case["error"]]
        recovery = "never" if case["recovery_s"] is None else f"{case['recovery_s'] * 1e3:,.0f}"
        delay = "-" if case["delay_ms"] is None else f"{case['delay_ms']:.2f}"
        return [
            name,
            percent(case["loss"]),
            recovery,
            delay,
            f"{case['pairs_cut']:,}",
            *([busiest(case["utilisation"])] if has_bandwidths else []),
            "; ".join(case["missed"]),
        ]

    cases = found["cases"]
    rows = [
        row("nothing", found["baseline"]),
        *(row(f"{one['kind']} {one['label']}", one) for one in cases[:_MOST_ROWS]),
    ]
    print(f"{len(cases):,} failures at {found['at_s']:g} s, routed by {found['router']}, the worst first.")
    sampled = f" Sampling is 1 in {found['sampling']:,}." if found["sampling"] > 1 else ""
    print(f"Each one's figures count from that time on.{sampled}\n")
    common.print_whole(common.table(headings, rows, text_column=0))
    if len(cases) > _MOST_ROWS:
        print(f"{len(cases) - _MOST_ROWS:,} more in --json or --out")
    print(f"\nSingle points of failure: {', '.join(found['single_points']) or 'none'}")
    if has_expectations:
        print(f"Cases that break an expectation: {sum(not case['ok'] for case in cases):,}")
    if found["baseline"]["missed"]:
        print("The scenario breaks an expectation even when nothing more fails.")
