"""`qroute exec`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from emulator.cli import common
from emulator.errors import Caveat, InputError

_PROGRAMS_DECIDE = "the programs start at once and decide the exit status"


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
    from emulator.cli.program_session import Extras, execute_until_done
    from emulator.cli.summary_view import printer
    from emulator.engine.event_loop import on_new_loop
    from emulator.engine.measures.summary_types import Summary
    from emulator.record.run import Run, check_record_is_kept, title_of
    from emulator.scenario.amend import without_skipping
    from emulator.scenario.loader import load, stated_in

    async def main() -> tuple[Summary, int]:
        with Run(plan, title_of(scenario), out, packets, watched=view) as run:
            return await execute_until_done(
                run, at, Extras(view, port, browser, pcap, pcap_links or [], as_json)
            )

    show = printer(scenario, as_json, stderr=True)
    with common.plain_errors(show):
        unused = {"expect": {}, "warmup": 0}
        changes = common.overrides(assignments, directed, tables, frozen)
        for key in (key.partition(".")[0].casefold() for key in changes):
            if key in unused:
                raise InputError(f"it has no effect, as {_PROGRAMS_DECIDE}; `run` uses it", f"--set {key}")
        common.require_beside({"port": port or None}, "--watch", view)
        check_record_is_kept(changes, bool(out or view))
        plan = load(scenario, router, seed, unused | changes)
        if plan.scenario.skip_quiet:
            raise InputError(
                "programs may send at any time, so none can be skipped; set it to false", "skip_quiet"
            )
        remarks = [
            kind(f"`{key}` has no effect, as {_PROGRAMS_DECIDE}")
            for key, kind in (("expect", Caveat), ("warmup", str))
            if stated_in(scenario, key) not in (None, {}, 0, "0", "0s")
        ]
        plan = without_skipping(replace(plan, notes=(*plan.notes, *remarks)))
        common.print_notes(plan.notes)
        summary, status = on_new_loop(main)
    show(summary)
    raise typer.Exit(status)
