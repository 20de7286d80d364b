"""`qroute run`."""

from typing import Annotated

import typer

from emulator.cli import common


def run(
    scenario: common.ScenarioArgument,
    router: common.RouterOption = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    directed: common.DirectedOption = None,
    tables: common.TablesOption = None,
    frozen: common.FrozenOption = False,
    out: common.OutOption = None,
    packets: common.PacketsOption = False,
    by_pair: Annotated[bool, typer.Option("--by-pair", help="List each pair's delay too.")] = False,
    as_json: common.JsonOption = False,
) -> None:
    """Run a scenario as fast as possible and print its summary."""
    from emulator.cli.run_progress import play
    from emulator.cli.summary_view import printer
    from emulator.record.run import check_record_is_kept, title_of
    from emulator.scenario.notes import later_notes

    show = printer(scenario, as_json)
    with common.plain_errors(show):
        changes = common.overrides(assignments, directed, tables, frozen) | (
            {"by_pair": True} if by_pair else {}
        )
        check_record_is_kept(changes, bool(out))
        plan = common.noted_plan(scenario, router, seed, changes)
        summary, cut_short = play(plan, title_of(scenario), out, packets)
    common.print_notes(later_notes(summary, plan.notes))
    show(summary)
    if cut_short:
        raise typer.Exit(common.INTERRUPTED)
    common.require_expectations(summary)
