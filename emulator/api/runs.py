"""Running a scenario, flat out or with the live view."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from emulator.api.keywords import (
    FIGURE_FORMATS,
    Changes,
    File,
    RouterSource,
    changes_of,
    check_ending,
    path_of,
    require_beside,
)
from emulator.api.listener import LOGGER, Listener
from emulator.api.notebook import shown_run
from emulator.engine.clocks import PacedClock, checked_speed
from emulator.engine.event_loop import on_any_loop
from emulator.engine.measures.summary_types import Summary
from emulator.errors import InputError, RunError
from emulator.record.run import Run, check_record_is_kept, title_of
from emulator.reports.run.story_sheet import stories_text
from emulator.reports.run.summary_sheet import summary_text
from emulator.scenario.loader import ScenarioSource, load
from emulator.scenario.notes import later_notes
from emulator.scenario.plan import Plan
from emulator.scenario.real_routers import check_machine


def run(
    scenario: ScenarioSource,
    *,
    router: RouterSource | None = None,
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    tables: File | None = None,
    frozen: bool = False,
    speed: float | None = None,
    out: File | None = None,
    packets: bool = False,
    pcap: File | None = None,
    by_pair: bool = False,
    follow: Sequence[str] | None = None,
    figure: File | None = None,
    story: bool = False,
    listener: Listener = LOGGER,
) -> Summary:
    """Run a scenario file, a bundled scenario, a bare topology or a dict, and return the summary.

    `set` overrides values by dotted key, as in `{"traffic.0.rate": 500}`. With `speed`, the run is paced
    to the wall clock (1 is real time), which does not change its result. `out` names a run folder to
    write, which with `packets` has a row for every packet. The routers start from the model or run folder
    `tables`, and learn no more if `frozen`. `follow` names a source and a destination whose estimate and
    route are noted over time, and drawn in the file `figure`. `story` adds what followed each event.
    `pcap` names a new file for the frames of real routing daemons.
    """
    return on_any_loop(partial(run_async, **locals()))


async def run_async(
    scenario: ScenarioSource,
    *,
    router: RouterSource | None = None,
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    tables: File | None = None,
    frozen: bool = False,
    speed: float | None = None,
    out: File | None = None,
    packets: bool = False,
    pcap: File | None = None,
    by_pair: bool = False,
    follow: Sequence[str] | None = None,
    figure: File | None = None,
    story: bool = False,
    listener: Listener = LOGGER,
) -> Summary:
    """`run`, as a task of an event loop that is already running."""
    clock = None if speed is None else PacedClock(checked_speed(speed))
    check_ending(figure, "--figure", FIGURE_FORMATS)
    require_beside({"figure": figure}, "--follow", follow)
    changes = changes_of(set, directed, tables, frozen) | ({"by_pair": True} if by_pair else {})
    plan = load(scenario, router, seed, changes)
    check_record_is_kept(changes, out is not None)
    _check_real(plan, speed, pcap)
    listener.notes(plan.notes)
    listener.starts_playing()
    with (
        showing_unwritten(scenario, listener),
        Run(
            plan, title_of(scenario), path_of(out), packets, follow=follow, story=story, pcap=path_of(pcap)
        ) as one,
    ):
        emulation = one.emulation
        stop = partial(setattr, emulation, "stop_requested", True)
        with listener.on_interrupt(stop) if out else nullcontext():
            summary = await one.play(clock)
    tell_ending(one, summary, listener)
    listener.notes(later_notes(summary, plan.notes))
    listener.result(summary, summary_text(scenario, [summary]))
    if story:
        listener.show(stories_text(summary["story"]))
    if figure:
        from emulator.reports.run.pair_figure import write_pair_figure

        write_pair_figure(summary, Path(figure))
    if emulation.was_cut_short:
        listener.cut_short()
    return shown_run(summary, one)


def watch(
    scenario: ScenarioSource,
    *,
    router: RouterSource | None = None,
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    tables: File | None = None,
    frozen: bool = False,
    speed: float = 1,
    out: File | None = None,
    packets: bool = False,
    pcap: File | None = None,
    story: bool | None = None,
    port: int = 0,
    browser: bool = True,
    wait: bool = True,
    listener: Listener = LOGGER,
) -> Summary:
    """Serve the live view for as long as the run lasts, and return the summary.

    The run waits for its first viewer, unless `wait` is false.
    """
    from emulator.reports.document import live_page
    from emulator.web.live import LiveRun
    from emulator.web.server import serving

    checked_speed(speed)
    plan = load(scenario, router, seed, changes_of(set, directed, tables, frozen))
    _check_real(plan, speed, pcap)
    listener.notes(plan.notes)
    listener.starts_playing()

    async def main() -> Summary:
        with Run(
            plan, title_of(scenario), path_of(out), packets, watched=True, story=story, pcap=path_of(pcap)
        ) as one:
            live = LiveRun(one, speed)
            live.playback.awaits_viewer = wait
            async with serving(live_page(), port, live.serve) as url, live.branching.getting_ready():
                return shown_run(await listener.watch(live, url, browser), one)

    with showing_unwritten(scenario, listener):
        return on_any_loop(main)


def _check_real(plan: Plan, speed: float | None, pcap: File | None) -> None:
    name = plan.router.name
    if plan.router.is_real and speed not in (None, 1):
        raise InputError(f"{name} keeps real time, so it cannot be slowed or hurried", "--speed")
    if pcap and not plan.router.is_real:
        raise InputError(f"{name} sends no real frames; a daemon such as frr-ospf does", "--pcap")
    check_machine(plan)


@contextmanager
def showing_unwritten(scenario: ScenarioSource, listener: Listener) -> Iterator[None]:
    """A run that finished is shown, even if it could not be written."""
    try:
        yield
    except RunError as error:
        if error.summary:
            listener.result(error.summary, summary_text(scenario, [error.summary]))
        raise


def tell_ending(one: Run, summary: Summary, listener: Listener) -> None:
    if one.emulation.was_cut_short:
        listener.remark(f"Stopped after {summary['duration_s']:g} s.")
    if one.writer:
        listener.remark(f"Recorded in {one.writer.folder}")
