"""`qroute capacity`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from emulator.cli import common
from emulator.errors import spelling

if TYPE_CHECKING:
    from emulator.planning.failures.analysis import Case
    from emulator.studies.capacity.study import CapacityStudy


def capacity(
    scenario: common.ScenarioArgument,
    only: common.OnlyOption = "links,nodes,groups",
    lp: Annotated[
        bool | None,
        typer.Option(
            "--lp/--no-lp",
            help="Find each case's best possible utilisation. Default: unless that is slow.",
            show_default=False,
        ),
    ] = None,
    new_metrics: Annotated[
        Path | None,
        typer.Option(
            "--better-metrics", metavar="FILE", help="Search for metrics, and write the links as a new .csv."
        ),
    ] = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    directed: common.DirectedOption = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="Write CSV tables and a page in this new folder."),
    ] = None,
    as_json: common.JsonOption = False,
) -> None:
    """Find which failure overloads which link, with no packets.

    Demands follow the metrics with ECMP, intact and with each link, node and risk group down.
    """
    from rich.progress import Progress

    from emulator.cli.capacity_view import show
    from emulator.formats.networks.export import table_files
    from emulator.formats.networks.export_losses import export_losses
    from emulator.formats.writing import write_texts
    from emulator.planning.metrics.cures import with_cures
    from emulator.planning.metrics.robust import ROUNDS
    from emulator.scenario.loader import METRIC_ROUTER
    from emulator.scenario.notes import notes_as_json
    from emulator.studies.capacity.better_metrics import better_metrics
    from emulator.studies.capacity.limits import idle_changes
    from emulator.studies.capacity.study import CapacityStudy, worst_first
    from emulator.studies.failures import KINDS, single_failures

    errors, better, written = common.console(stderr=True), None, []
    with (
        common.plain_errors(),
        Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar,
    ):
        kinds = [spelling("kind", kind, KINDS) for kind in only.split(",")]
        common.check_ending(new_metrics, "--better-metrics", ("csv",))
        common.require_new(out, "--out")
        changes = common.overrides(assignments, directed)
        plan = common.noted_plan(
            scenario, None, seed, changes, default_router=METRIC_ROUTER, plans_capacity=True
        )
        for path in table_files(plan.topology, new_metrics) if new_metrics else ():
            common.require_new(path, "--better-metrics")
        study = CapacityStudy(plan, single_failures(plan, kinds))
        notes = study.notes
        if lp is None and not study.is_lp_quick:
            notes.append(
                "the best possible utilisation is slow to find on a network this large; --lp asks for it"
            )
        common.print_notes(notes)
        with_lp = study.is_lp_quick if lp is None else lp
        task = bar.add_task("cases", total=1 + len(study.failures))
        cases = study.cases(with_lp, lambda: bar.advance(task))
        common.print_notes(caveats := study.caveats(cases))
        if new_metrics:
            search = bar.add_task("metrics", total=ROUNDS)
            better = better_metrics(study, cases, lambda: bar.advance(search))
        if with_lp:
            curing = bar.add_task("cures", total=len(cases))
            cases = with_cures(study, cases, [better.metrics] if better else [], lambda: bar.advance(curing))
        has_searched = bool(better) or any(case.figures["cure"] in ("metrics", "splits") for case in cases)
        changed = [*changes, *["seed"] * (seed is not None)]
        common.print_notes(idle := idle_changes(plan, changed, has_searched or common.is_network_drawn(plan)))
    found = {
        "baseline": cases[0].figures,
        "cases": [case.figures for case in worst_first(cases)[1:]],
        "links": study.link_rows(cases),
        "has_events": bool(plan.incidents),
        **notes_as_json([*plan.notes, *notes, *caveats, *idle]),
        **({"better_metrics": better.figures} if better else {}),
    }
    try:
        with common.plain_errors():
            if better and new_metrics and better.figures["changes"]:
                write_texts(files := table_files(better.topology, new_metrics))
                common.print_notes([*export_losses(better.topology, files), *better.notes])
                written.append(f"The links with their new metrics are in {new_metrics}.")
            if out:
                _write_folder(out, scenario, changes, study, cases, found)
                written.append(f"Open {out / 'report.html'} in a browser to see each failure on the map.")
    finally:
        # The results are shown even if they could not be written.
        if as_json:
            common.print_json(found)
        else:
            show(found, has_expectations=bool(study.expectations), varies=len(study.timeline.stretches) > 1)
        sys.stdout.flush()
        for line in written:
            print(line, file=sys.stderr)
    if not all(case.figures["ok"] for case in cases):
        raise typer.Exit(common.CHECK_FAILED)


def _write_folder(
    out: Path,
    scenario: str,
    changes: dict[str, object],
    study: "CapacityStudy",
    cases: list["Case"],
    found: dict[str, Any],
) -> None:
    from emulator.formats.result_tables import write_tables
    from emulator.formats.writing import write_texts
    from emulator.record.run import title_of
    from emulator.reports.studies.capacity_page import capacity_page

    lists, ranked = ("cut_off", "past_sla", "curing_metrics"), [found["baseline"], *found["cases"]]
    write_tables([{key: case[key] for key in case if key not in lists} for case in ranked], out / "cases")
    write_tables(found["links"], out / "links")
    for name in lists:
        if rows := [
            {"failed": case["failed"], "kind": case["kind"], **row} for case in ranked for row in case[name]
        ]:
            write_tables(rows, out / name.replace("_", "-"))
    write_texts({out / "report.html": capacity_page(title_of(scenario), changes, study, cases, found)})
