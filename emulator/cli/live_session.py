"""The terminal's side of a watched run."""

import asyncio
import sys
import time
from contextlib import redirect_stdout

from emulator.cli import common
from emulator.cli.interrupts import on_interrupt
from emulator.cli.run_progress import report_ending
from emulator.cli.summary_view import show
from emulator.cli.ticker import Ticker
from emulator.record.run import Run
from emulator.reports.document import live_page
from emulator.web.browser import announce
from emulator.web.live import LiveRun
from emulator.web.server import serving

# With nobody at a terminal to press Ctrl-C, a finished run waits this long for a viewer.
LINGER_S = 10


async def watch_until_done(run: Run, speed: float, port: int, browser: bool) -> None:
    live, loop, interrupted = LiveRun(run, speed), asyncio.get_running_loop(), asyncio.Event()

    def interrupt() -> None:
        interrupted.set()
        live.playback.stop()

    async with serving(live_page(), port, live.serve) as url:
        with on_interrupt(lambda: loop.call_soon_threadsafe(interrupt)):
            announce(url, browser)
            async with Ticker(live, common.console(stderr=True)).running():
                summary = await live.play()
            with redirect_stdout(sys.__stdout__):
                show(common.console(), run.title, [summary])
            report_ending(run, summary)
            await _linger(live, interrupted)
    # A scenario's expectations do not speak of a run that was changed or stopped by hand.
    if not (live.playback.actions or run.emulation.was_cut_short):
        common.require_expectations(summary)


async def _linger(live: LiveRun, interrupted: asyncio.Event) -> None:
    if not interrupted.is_set():
        print("The run has finished. The page stays up for scrubbing; Ctrl-C closes it.", file=sys.stderr)
    last_viewed = time.monotonic()
    while not interrupted.is_set() and time.monotonic() - last_viewed < LINGER_S:
        await asyncio.sleep(0.1)
        if live.viewers or sys.stderr.isatty():
            last_viewed = time.monotonic()
