"""The commands that run a scenario, and those that show a recorded run."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import emulator
from emulator.cli import options
from emulator.cli.interrupts import on_interrupt
from emulator.cli.terminal import Terminal, assignments, plain_errors, require_expectations, shell


def run(
    scenario: options.ScenarioArgument,
    router: options.RouterOption = None,
    seed: options.SeedOption = None,
    set: options.SetOption = None,
    directed: options.DirectedOption = None,
    tables: options.TablesOption = None,
    frozen: options.FrozenOption = False,
    out: options.OutOption = None,
    packets: options.PacketsOption = False,
    pcap: options.PcapOption = None,
    by_pair: Annotated[bool, Option("--by-pair", help="List each pair's delay too.")] = False,
    follow: Annotated[
        tuple[str, str] | None,
        Option(metavar="FROM TO", help="Follow this pair's estimate and route over time."),
    ] = None,
    figure: options.FigureOption = None,
    story: Annotated[
        bool, Option("--story", help="Tell what followed each event, in the record too.")
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Run a scenario as fast as possible and print its summary."""
    require_expectations(shell(emulator.run, locals()))


def watch(
    scenario: options.ScenarioArgument,
    speed: Annotated[float, Option("--speed", help="Emulated seconds to a real one; inf is flat out.")] = 1.0,
    port: options.PortOption = 0,
    browser: options.BrowserOption = True,
    wait: Annotated[bool, Option("--wait/--no-wait", help="Start only when the page is opened.")] = True,
    router: options.RouterOption = None,
    seed: options.SeedOption = None,
    set: options.SetOption = None,
    directed: options.DirectedOption = None,
    tables: options.TablesOption = None,
    frozen: options.FrozenOption = False,
    out: options.OutOption = None,
    packets: options.PacketsOption = False,
    pcap: options.PcapOption = None,
    story: options.StoryOption = None,
) -> None:
    """Run a scenario against the wall clock, with a live view in which you can break things."""
    given = dict(locals())
    from emulator.cli.live_session import LiveTerminal

    shell(emulator.watch, given, LiveTerminal())


def story(
    scenario: options.ScenarioArgument,
    event: Annotated[
        int | None, Option("--event", metavar="N", help="Tell this one in full. The first is 0.")
    ] = None,
    router: options.RouterOption = None,
    seed: options.SeedOption = None,
    set: options.SetOption = None,
    directed: options.DirectedOption = None,
    tables: options.TablesOption = None,
    frozen: options.FrozenOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Tell what followed each event: who noticed, the loops, and the losses."""
    shell(emulator.story, locals())


def execute(
    scenario: options.ScenarioArgument,
    at: Annotated[
        list[str],
        Option("--at", metavar="NODE=COMMAND", help="A shell command; {NODE} is an address. Repeatable."),
    ],
    watch: Annotated[bool, Option("--watch", help="Serve the live view too.")] = False,
    port: options.PortOption = 0,
    browser: options.BrowserOption = True,
    pcap: Annotated[
        Path | None, Option("--pcap", metavar="FILE", help="Capture the programs' packets in a new file.")
    ] = None,
    pcap_links: Annotated[
        list[str] | None,
        Option(
            "--pcap-link", metavar="LINK", help="Capture only on this link or group, as in A-B. Repeatable."
        ),
    ] = None,
    router: options.RouterOption = None,
    seed: options.SeedOption = None,
    set: options.SetOption = None,
    directed: options.DirectedOption = None,
    tables: options.TablesOption = None,
    frozen: options.FrozenOption = False,
    out: options.OutOption = None,
    packets: options.PacketsOption = False,
    story: options.StoryOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Run real programs at nodes, until the last one ends."""
    # The programs have stdout.
    _, status = shell(emulator.execute, locals(), Terminal(as_json, text_to=sys.stderr))
    raise Exit(status or 0)


def vtysh(
    node: Annotated[str, Argument(metavar="NODE", help="A node of the run.")],
    command: Annotated[
        list[str] | None, Option("--command", "-c", metavar="TEXT", help="Run this and leave. Repeatable.")
    ] = None,
    run: Annotated[int | None, Option(metavar="PID", help="The run's process, if there are several.")] = None,
) -> None:
    """Open a real daemon's console at a node of a run that is under way."""
    from emulator.routers.daemons.console import console_command

    with plain_errors():
        words = console_command(node, command or [], run)
    os.execvp(words[0], words)


def replay(
    folder: options.RecordArgument,
    port: options.PortOption = 0,
    browser: options.BrowserOption = True,
    original_router: options.OriginalRouterOption = None,
    set: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=FILE.py", help="Your own transport or discipline, if the run had one."),
    ] = None,
) -> None:
    """Open a recorded run in the view, where you can also branch it. Ctrl-C closes it."""
    import asyncio

    from emulator.engine.event_loop import on_new_loop
    from emulator.web.browser import announce
    from emulator.web.replay import replaying

    async def main() -> None:
        loop, interrupted = asyncio.get_running_loop(), asyncio.Event()
        async with replaying(folder, port, original_router, assignments(set)) as url:
            with on_interrupt(lambda: loop.call_soon_threadsafe(interrupted.set)):
                announce(url, browser)
                await interrupted.wait()

    with plain_errors():
        on_new_loop(main)


def report(
    folder: options.RecordArgument,
    out: Annotated[
        Path | None, Option("--out", metavar="FILE.html", help="By default, DIR/report.html.")
    ] = None,
    figures: options.FiguresOption = "",
    log_loss: options.LogLossOption = False,
) -> None:
    """Write a recorded run, with its replay and summary, as one HTML file that works offline."""
    shell(emulator.report, locals())


def branch(
    scenario: Annotated[str, options.scenario_argument("RUN", "A run folder, or a scenario.")],
    at: Annotated[str, Option("--at", metavar="TIME", help="When the two futures part, as in 60s.")],
    do: Annotated[
        list[str] | None,
        Option("--do", metavar="EVENT", help="What happens then, as in 'fail: [A, B]'. Repeatable."),
    ] = None,
    without: Annotated[
        list[str] | None,
        Option(
            "--without", metavar="EVENT", help="Leave out a later one, as in '9s repair A-B'. Repeatable."
        ),
    ] = None,
    router: Annotated[
        str | None, Option("--router", help="Another router, which the branch has from the start.")
    ] = None,
    original_router: options.OriginalRouterOption = None,
    set: options.SetOption = None,
    out: Annotated[
        Path | None, Option("--out", metavar="DIR", help="Record the branch, with its scenario, here.")
    ] = None,
    report: Annotated[
        Path | None, Option("--report", metavar="FILE.html", help="Replay both futures in this offline page.")
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Rewind a run, do something else, and compare the two futures."""
    shell(emulator.branch, locals())
