"""`qroute watch`."""

from typing import Annotated

import typer

from emulator.cli import common


def watch(
    scenario: common.ScenarioArgument,
    speed: Annotated[
        float, typer.Option("--speed", help="Emulated seconds to a real one; inf is flat out.")
    ] = 1.0,
    port: common.PortOption = 0,
    browser: common.BrowserOption = True,
    router: common.RouterOption = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    directed: common.DirectedOption = None,
    tables: common.TablesOption = None,
    frozen: common.FrozenOption = False,
    out: common.OutOption = None,
    packets: common.PacketsOption = False,
) -> None:
    """Run a scenario against the wall clock, with a live view in which you can break things."""
    from emulator.cli.live_session import watch_until_done
    from emulator.cli.summary_view import printer
    from emulator.engine.clocks import checked_speed
    from emulator.engine.event_loop import on_new_loop
    from emulator.record.run import Run, title_of

    async def main() -> None:
        with Run(plan, title_of(scenario), out, packets, watched=True) as run:
            await watch_until_done(run, speed, port, browser)

    with common.plain_errors(printer(scenario, as_json=False)):
        checked_speed(speed)
        plan = common.noted_plan(
            scenario, router, seed, common.overrides(assignments, directed, tables, frozen)
        )
        on_new_loop(main)
