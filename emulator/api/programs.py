"""The call that runs real programs at nodes. docs/programs.md gives its keywords."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from emulator.api.keywords import Changes, File, RouterSource, changes_of, path_of, require_beside
from emulator.api.listener import LOGGER, Listener
from emulator.api.runs import showing_unwritten
from emulator.bridges.programs.capture import Capture
from emulator.bridges.programs.commands import Programs, commands_of
from emulator.bridges.programs.session import Session
from emulator.bridges.programs.tunnel import Tunnel
from emulator.engine.event_loop import on_any_loop
from emulator.engine.measures.summary_types import Summary
from emulator.errors import Caveat, InputError, located
from emulator.record.capture import capture_of
from emulator.record.run import Run, check_record_is_kept, title_of
from emulator.reports.run.story_sheet import stories_text
from emulator.reports.run.summary_sheet import summary_text
from emulator.scenario.amend import without_skipping
from emulator.scenario.loader import ScenarioSource, load, stated_in
from emulator.scenario.names import network_names
from emulator.scenario.notes import later_notes
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.packet_limits import check_programs_can_queue
from emulator.web.browser import announce

_STDERR = 2
_PROGRAMS_DECIDE = "the programs start at once and decide the exit status"


class _Extras(NamedTuple):
    watch: bool
    port: int
    browser: bool
    pcap: File | None
    pcap_links: Sequence[str]


def execute(
    scenario: ScenarioSource,
    at: Sequence[str],
    *,
    watch: bool = False,
    port: int = 0,
    browser: bool = True,
    pcap: File | None = None,
    pcap_links: Sequence[str] | None = None,
    router: RouterSource | None = None,
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    tables: File | None = None,
    frozen: bool = False,
    out: File | None = None,
    packets: bool = False,
    story: bool | None = None,
    listener: Listener = LOGGER,
) -> tuple[Summary, int | None]:
    """Run each `NODE=COMMAND`. Returns the summary, and the last one's exit status unless it was stopped."""
    changes = changes_of(set, directed, tables, frozen)
    require_beside({"port": port or None}, "--watch", watch)
    check_record_is_kept(changes, bool(out or watch))
    plan = _plan(scenario, router, seed, changes)
    listener.notes(plan.notes)

    async def main() -> tuple[Summary, int | None]:
        with Run(
            plan,
            title_of(scenario),
            path_of(out),
            packets,
            watched=watch,
            story=story if watch else bool(story),
        ) as run:
            extras = _Extras(watch, port, browser, pcap, pcap_links or [])
            return await _play(run, [at] if isinstance(at, str) else list(at), extras, listener)

    with showing_unwritten(scenario, listener):
        summary, status = on_any_loop(main)
    listener.result(summary, summary_text(scenario, [summary]))
    if story:
        listener.show(stories_text(summary["story"]))
    if status is None:
        listener.cut_short()
    return summary, status


def _plan(scenario: ScenarioSource, router: RouterSource | None, seed: int | None, changes: Changes) -> Plan:
    unused = {"expect": {}, "warmup": 0}
    for key in (key.partition(".")[0].casefold() for key in changes):
        if key in unused:
            raise InputError(f"it has no effect, as {_PROGRAMS_DECIDE}; `run` uses it", f"--set {key}")
    plan = load(scenario, router, seed, {**unused, **changes}, has_programs=True)
    if plan.scenario.skip_quiet:
        raise InputError(
            "programs may send at any time, so none can be skipped; set it to false", "skip_quiet"
        )
    check_programs_can_queue(plan)
    remarks = [
        kind(f"`{key}` has no effect, as {_PROGRAMS_DECIDE}")
        for key, kind in (("expect", Caveat), ("warmup", str))
        if stated_in(scenario, key) not in (None, {}, 0, "0", "0s")
    ]
    return without_skipping(replace(plan, notes=(*plan.notes, *remarks)))


async def _play(
    run: Run, assignments: list[str], extras: _Extras, listener: Listener
) -> tuple[Summary, int | None]:
    emulation, plan = run.emulation, run.emulation.plan
    names = network_names(plan.scenario.topology, plan.topology)
    commands = commands_of(assignments, names)
    with located("--pcap-link"):
        if extras.pcap_links and not extras.pcap:
            raise InputError("the packets need a file to go in; name one with --pcap")
        links = {link for text in extras.pcap_links for link, _ in names.members(names.link_named(text))}

    listener.clear_progress()
    async with AsyncExitStack() as stack:
        node_names = [node.name for node in plan.topology.nodes]
        stdout = _STDERR if listener.keeps_stdout else None
        programs = stack.enter_context(Programs(commands, node_names, stdout))
        file = stack.enter_context(capture_of(emulation, Path(extras.pcap), links)) if extras.pcap else None
        capture = Capture(file, emulation.network, links) if file else None
        tunnel = Tunnel(emulation, programs.devices, capture)
        session, loop = Session(emulation, programs), asyncio.get_running_loop()
        run.observers.append(tunnel)
        emulation.controllers.append(session)
        stack.enter_context(listener.on_interrupt(lambda: loop.call_soon_threadsafe(session.interrupt)))
        live = None
        if extras.watch:
            from emulator.reports.document import live_page
            from emulator.web.live import LiveRun
            from emulator.web.server import serving

            live = LiveRun(run, 1.0, tunnel.clock)
            url = await stack.enter_async_context(serving(live_page(), extras.port, live.serve))
            announce(url, extras.browser, on_stdout=not listener.keeps_stdout)
        summary = await session.play(live.play() if live else run.play(tunnel.clock))

    if file:
        file.require_written(summary)
    listener.notes(later_notes(summary, plan.notes))
    if run.writer:
        listener.remark(f"Recorded in {run.writer.folder}")
    return summary, None if session.was_interrupted else session.status
