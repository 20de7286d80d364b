"""`qroute run`."""

from typing import Annotated

import typer

from emulator.cli import common

RouterOption = Annotated[
    str | None, typer.Option("--router", help="A router's name, or my_router.py:ClassName.")
]


def run(
    scenario: common.ScenarioArgument,
    router: RouterOption = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    directed: common.DirectedOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Run a scenario as fast as possible and print its summary."""
    from emulator.cli.summary_view import show
    from emulator.scenario.loader import load

    with common.plain_errors():
        plan = load(scenario, router, seed, common.overrides(assignments, directed))
        common.print_notes(plan)
        summary = common.play_with_progress(plan)
    if as_json:
        common.print_json(summary)
    else:
        show(common.console(), scenario, [summary])
    unmet = [check for check in summary["expect"] if not check["ok"]]
    for check in unmet:
        typer.echo(f"expected {check['figure']} {check['condition']}, but it is {check['actual']}", err=True)
    if unmet:
        raise typer.Exit(common.CHECK_FAILED)
