"""`qroute exec`."""

from pathlib import Path
from typing import Annotated

import typer

from emulator.cli import common


def execute(
    scenario: common.ScenarioArgument,
    at: Annotated[
        list[str],
        typer.Option(
            "--at", metavar="NODE=COMMAND", help="A shell command; {NODE} is an address. Repeatable."
        ),
    ],
    view: Annotated[bool, typer.Option("--watch", help="Serve the live view too.")] = False,
    port: common.PortOption = 0,
    browser: common.BrowserOption = True,
    pcap: Annotated[
        Path | None,
        typer.Option("--pcap", metavar="FILE", help="Capture the programs' packets in a new file."),
    ] = None,
    pcap_links: Annotated[
        list[str] | None,
        typer.Option(
            "--pcap-link", metavar="LINK", help="Capture only on this link or group, as in A-B. Repeatable."
        ),
    ] = None,
    router: common.RouterOption = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    directed: common.DirectedOption = None,
    tables: common.TablesOption = None,
    frozen: common.FrozenOption = False,
    out: common.OutOption = None,
    packets: common.PacketsOption = False,
    as_json: common.JsonOption = False,
) -> None:
    """Run real programs at nodes, until the last one ends."""
    from emulator.api import on_new_loop
    from emulator.cli.program_session import Extras, execute_until_done
    from emulator.cli.summary_view import printer
    from emulator.engine.summary_types import Summary
    from emulator.record.run import Run, title_of
    from emulator.scenario.amend import without_skipping

    async def main() -> tuple[Summary, int]:
        with Run(plan, title_of(scenario), out, packets, watched=view) as run:
            return await execute_until_done(
                run, at, Extras(view, port, browser, pcap, pcap_links or [], as_json)
            )

    show = printer(scenario, as_json, stderr=True)
    with common.plain_errors(show):
        # The programs start at once and decide when the run ends, so neither of these applies.
        changes = {"expect": {}, "warmup": 0} | common.overrides(assignments, directed, tables, frozen)
        plan = without_skipping(common.noted_plan(scenario, router, seed, changes))
        summary, status = on_new_loop(main)
    show(summary)
    raise typer.Exit(status)
