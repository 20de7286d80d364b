"""The terminal's side of a run with real programs."""

import asyncio
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

from emulator.bridges.programs.capture import Capture
from emulator.bridges.programs.commands import Programs, commands_of
from emulator.bridges.programs.session import Session
from emulator.bridges.programs.wire import Wire
from emulator.cli import common
from emulator.cli.interrupts import on_interrupt
from emulator.engine.measures.summary_types import Summary
from emulator.errors import Caveat, InputError, RunError, located, quoted
from emulator.record.run import Run
from emulator.scenario.names import network_names
from emulator.scenario.notes import notes_as_json, notes_from_json
from emulator.web.browser import announce

_STDERR = 2
_NOTICEABLE_LAG_MS = 100


class Extras(NamedTuple):
    view: bool
    port: int
    browser: bool
    pcap: Path | None
    pcap_links: list[str]
    keeps_stdout: bool


async def execute_until_done(run: Run, assignments: list[str], extras: Extras) -> tuple[Summary, int]:
    """The summary, and the exit status."""
    emulation, plan = run.emulation, run.emulation.plan
    names = network_names(plan.scenario.topology, plan.topology)
    commands = commands_of(assignments, names)
    with located("--pcap-link"):
        if extras.pcap_links and not extras.pcap:
            raise InputError("the packets need a file to go in; name one with --pcap")
        links = {link for text in extras.pcap_links for link, _ in names.members(names.link_named(text))}

    async with AsyncExitStack() as stack:
        node_names = [node.name for node in plan.topology.nodes]
        programs = stack.enter_context(
            Programs(commands, node_names, _STDERR if extras.keeps_stdout else None)
        )
        capture = Capture(_new_file(extras.pcap), emulation.network, links) if extras.pcap else None
        if capture:
            stack.callback(capture.close)
        wire = Wire(emulation, programs.devices, capture)
        session, loop = Session(emulation, programs), asyncio.get_running_loop()
        run.observers.append(wire)
        emulation.controllers.append(session)
        run.amend_summary = _with_lag_warning
        stack.enter_context(on_interrupt(lambda: loop.call_soon_threadsafe(session.interrupt)))
        live = None
        if extras.view:
            from emulator.reports.document import live_page
            from emulator.web.live import LiveRun
            from emulator.web.server import serving

            live = LiveRun(run, 1.0, wire.clock)
            announce(
                await stack.enter_async_context(serving(live_page(), extras.port, live.serve)),
                extras.browser,
                not extras.keeps_stdout,
            )
        summary = await session.play(live.play() if live else run.play(wire.clock))

    if capture and capture.failure:
        error = RunError(f"could not write the capture: {capture.failure.strerror}")
        error.summary = summary
        raise error
    common.print_notes(note for note in notes_from_json(summary) if note not in plan.notes)
    if run.writer:
        print(f"Recorded in {run.writer.folder}", file=sys.stderr)
    return (
        summary,
        common.INTERRUPTED if session.was_interrupted or session.status is None else session.status,
    )


def _with_lag_warning(summary: Summary) -> Summary:
    if (lag := summary["real"]["greatest_lag_ms"]) <= _NOTICEABLE_LAG_MS:
        return summary
    late = Caveat(f"the network fell up to {lag:,.0f} ms behind the wall clock, and so delayed the programs")
    return {**summary, **notes_as_json([*notes_from_json(summary), late])}


def _new_file(path: Path) -> BinaryIO:
    try:
        return path.open("xb")
    except OSError as error:
        raise InputError(f"cannot create {quoted(str(path))}: {error.strerror}", "--pcap") from None
