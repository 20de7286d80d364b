"""`qroute compare`."""

from typing import Annotated

import typer

from emulator.cli import common


def compare(
    scenario: common.ScenarioArgument,
    routers: Annotated[str, typer.Option("--routers", help="Routers, with commas between them.")],
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    directed: common.DirectedOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Run several routers on the same packets and faults, and show them side by side."""
    from emulator.cli.summary_view import show
    from emulator.scenario.loader import load

    with common.plain_errors():
        overrides = common.overrides(assignments, directed)
        plans = [load(scenario, router.strip(), seed, overrides) for router in routers.split(",")]
        common.print_notes(plans[0])
        summaries = [common.play_with_progress(plan) for plan in plans]
    if as_json:
        common.print_json({"runs": summaries})
    else:
        show(common.console(), scenario, summaries)
