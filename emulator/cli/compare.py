"""`qroute compare`."""

import re
import sys
from typing import Annotated

import typer

from emulator.cli import common, completion, study_options
from emulator.errors import InputError

_MOST_SIDE_BY_SIDE = 3


def compare(
    scenario: common.ScenarioArgument,
    routers: Annotated[
        str, typer.Option(help="Routers, with commas between them.", autocompletion=completion.routers)
    ],
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds, counting up from the scenario's.")] = 1,
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B", help="Try each value. Repeatable.")
    ] = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    directed: common.DirectedOption = None,
    tables: common.TablesOption = None,
    frozen: common.FrozenOption = False,
    out: study_options.OutOption = None,
    figures: common.FiguresOption = "",
    workers: study_options.WorkersOption = None,
    scheduler: study_options.SchedulerOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Run several routers on the same packets and faults, over seeds and settings."""
    from emulator.cli.summary_view import show
    from emulator.record.run import title_of
    from emulator.scenario.loader import check_one_seed
    from emulator.scenario.notes import notes_as_json
    from emulator.studies import compare as comparing
    from emulator.studies.folder import StudyIdentity

    model = (str(tables), frozen) if tables or frozen else ()
    question = StudyIdentity("compare", scenario, (routers, vary, seed, assignments, directed, *model))
    report = None
    with common.plain_errors(), study_options.study_with_progress(question, out, workers, scheduler) as study:
        formats = common.figure_formats(figures)
        if formats and not out:
            raise InputError("figures need a folder to go in; name one with --out", "--figures")
        # A comma inside brackets belongs to its value.
        varied = {
            key: [value.strip() for value in re.split(r",(?![^\[{]*[\]}])", str(values))]
            for key, values in common.overrides(vary, None).items()
        }
        if len(varied) < len(vary or []):
            raise InputError(
                "a key is given twice; list all its values in one, with commas between", "--vary"
            )
        names = [name.strip() for name in routers.split(",")]
        changes = common.overrides(assignments, directed, tables, frozen)
        check_one_seed(seed, changes)
        changes |= {} if seed is None else {"seed": seed}
        result = comparing.compare(scenario, names, seeds, varied, changes, study)
        if study.folder:
            with study.noting_write_errors():
                from emulator.reports.studies.files import write_comparison

                report = write_comparison(result, title_of(scenario), changes, study.folder, formats)

    common.print_notes(result.notes)
    if as_json:
        common.print_json({"runs": result.runs, "failures": result.failures, **notes_as_json(result.notes)})
    elif result.runs:
        console = common.console()
        if seeds == 1 and not varied and len(names) <= _MOST_SIDE_BY_SIDE:
            show(console, scenario, [run for group in result.groups for run in group.runs])
            if (load := result.groups[0].load) is not None:
                console.print(f"\nThe traffic is {load:.0%} of the capacity bound.")
        else:
            console.print(f"{scenario}: {result.method}\n")
            common.print_whole(common.table(*result.table(), text_column=0))
        if report:
            print(f"Open {report} in a browser to replay the runs side by side.")
    for error in result.errors:
        print(f"error: {error}", file=sys.stderr)
    study_options.require_written(study)
    if result.failures:
        raise typer.Exit(common.RUN_FAILED)
