"""`qroute compare`."""

from pathlib import Path
from typing import Annotated

import typer

from emulator.cli import common


def compare(
    scenario: common.ScenarioArgument,
    routers: Annotated[str, typer.Option("--routers", help="Routers, with commas between them.")],
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    directed: common.DirectedOption = None,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="Record each run in DIR/ROUTER.")
    ] = None,
    as_json: common.JsonOption = False,
) -> None:
    """Run several routers on the same packets and faults, and show them side by side."""
    from emulator.cli.playing import play
    from emulator.cli.summary_view import show
    from emulator.network.draft import UniqueNames
    from emulator.record.run import title_of
    from emulator.scenario.loader import load

    with common.plain_errors():
        overrides = common.overrides(assignments, directed)
        plans = [load(scenario, router.strip(), seed, overrides) for router in routers.split(",")]
        common.print_notes(plans[0])
        summaries, names = [], UniqueNames(set())
        for plan in plans:
            summary, cut_short = play(plan, title_of(scenario), out and out / names.claim(plan.router.name))
            if cut_short:
                raise typer.Exit(common.INTERRUPTED)
            summaries.append(summary)
    if as_json:
        common.print_json({"runs": summaries})
    else:
        show(common.console(), scenario, summaries)
