"""`qroute whatif`."""

from typing import Annotated, Any

import typer

from emulator.cli import common, studying
from emulator.errors import located, spelling

_MOST_ROWS = 20


def whatif(
    scenario: common.ScenarioArgument,
    only: Annotated[str, typer.Option(help="What to fail.")] = "links,nodes,groups",
    pairs: Annotated[bool, typer.Option("--pairs", help="Also fail every two at once.")] = False,
    at: Annotated[str | None, typer.Option(help="When. Default: a quarter into the measured time.")] = None,
    router: common.RouterOption = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    directed: common.DirectedOption = None,
    tables: common.TablesOption = None,
    out: studying.OutOption = None,
    workers: studying.WorkersOption = None,
    scheduler: studying.SchedulerOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Fail each link, node and risk group in turn, and rank the damage."""
    from emulator.network.units import TIME
    from emulator.studies.whatif import KINDS, what_if

    with common.plain_errors(), studying.study_with_progress(out, workers, scheduler) as study:
        kinds = [spelling("kind", kind, KINDS) for kind in only.split(",")]
        with located("--at"):
            time = None if at is None else round(TIME.parse(at))
        plan = common.noted_plan(scenario, router, seed, common.overrides(assignments, directed, tables))
        found = what_if(plan, kinds, pairs, time, study)
        if out:
            from emulator.studies.tables import write_tables

            write_tables(found["cases"], out / "cases")
    if as_json:
        common.print_json(found)
    else:
        _show(found, has_expectations=bool(plan.expectations))
    every = [found["baseline"], *found["cases"]]
    if not all(case["ok"] for case in every):
        raise typer.Exit(common.RUN_FAILED if any(case["error"] for case in every) else common.CHECK_FAILED)


def _show(found: dict[str, Any], has_expectations: bool) -> None:
    def row(name: str, case: dict[str, Any]) -> list[str]:
        if case["error"]:
            return [name, "-", "-", "-", "-", case["error"]]
        recovery = "never" if case["recovery_s"] is None else f"{case['recovery_s'] * 1e3:,.0f}"
        delay = "-" if case["delay_ms"] is None else f"{case['delay_ms']:.2f}"
        return [
            name,
            f"{case['loss']:.2%}",
            recovery,
            delay,
            f"{case.get('pairs_cut', 0):,}",
            "; ".join(case["missed"]),
        ]

    cases = found["cases"]
    rows = [
        row("nothing", found["baseline"]),
        *(row(f"{one['kind']} {one['label']}", one) for one in cases[:_MOST_ROWS]),
    ]
    print(f"{len(cases):,} failures at {found['at_s']:g} s, the worst first\n")
    common.print_whole(
        common.table(
            ["Failed", "Loss", "Recovery ms", "Delay ms", "Pairs cut", "Misses"], rows, text_column=0
        )
    )
    if len(cases) > _MOST_ROWS:
        print(f"{len(cases) - _MOST_ROWS:,} more in --json or --out")
    print(f"\nSingle points of failure: {', '.join(found['single_points']) or 'none'}")
    if has_expectations:
        print(f"Cases that break an expectation: {sum(not case['ok'] for case in cases):,}")
