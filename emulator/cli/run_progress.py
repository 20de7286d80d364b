"""Running a plan from a terminal: a progress bar, and Ctrl-C that keeps the run so far."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from rich.progress import Progress

from emulator.api import on_new_loop
from emulator.cli.common import console
from emulator.cli.interrupts import on_interrupt
from emulator.engine.clocks import VirtualClock
from emulator.engine.summary import Summary
from emulator.record.run import Run
from emulator.scenario.plan import Plan


class _ReportingClock(VirtualClock):
    def __init__(self, report: Callable[[int], None]) -> None:
        self._report = report

    async def allow(self, now: int) -> int:
        self._report(now)
        return await super().allow(now)


def play(plan: Plan, title: str, out: Path | None, packets: bool = False) -> tuple[Summary, bool]:
    """The summary, and whether the run was cut short."""

    async def main() -> tuple[Summary, bool]:
        errors = console(stderr=True)
        with Run(plan, title, out, packets) as run:
            with (
                on_interrupt(lambda: setattr(run.emulation, "stop_requested", True))
                if out
                else nullcontext(),
                Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar,
            ):
                task = bar.add_task(plan.router.name, total=plan.scenario.duration)
                clock = (
                    _ReportingClock(lambda now: bar.update(task, completed=now))
                    if errors.is_terminal
                    else None
                )
                summary = await run.play(clock)
            report_ending(run, summary)
            return summary, run.emulation.was_cut_short

    return on_new_loop(main)


def report_ending(run: Run, summary: Summary) -> None:
    if run.emulation.was_cut_short:
        print(f"Stopped after {summary['duration_s']:g} s.", file=sys.stderr)
    if run.writer:
        print(f"Recorded in {run.writer.folder}", file=sys.stderr)
