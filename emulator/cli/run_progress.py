"""Running a plan from a terminal: a progress bar, and Ctrl-C that keeps the run so far."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from rich.progress import Progress

from emulator.cli.common import console
from emulator.cli.interrupts import on_interrupt
from emulator.engine.event_loop import on_new_loop
from emulator.engine.measures.monitor import PacketRecord
from emulator.engine.measures.summary_types import Summary
from emulator.engine.seams import Observer
from emulator.network.packet import Packet
from emulator.network.units import NEVER
from emulator.record.run import Run
from emulator.scenario.plan import Plan


class _ProgressObserver(Observer):
    def __init__(self, report: Callable[[], None]) -> None:
        self._report = report

    def on_pause(self, ended: list[PacketRecord], changed: bool) -> None:
        self._report()

    def next_pause(self) -> int:
        return NEVER

    def on_offered(self, packets: list[Packet]) -> None:
        """Progress is measured in time."""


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
                if errors.is_terminal:
                    run.observers.append(
                        _ProgressObserver(lambda: bar.update(task, completed=run.emulation.now))
                    )
                summary = await run.play()
            report_ending(run, summary)
            return summary, run.emulation.was_cut_short

    return on_new_loop(main)


def report_ending(run: Run, summary: Summary) -> None:
    if run.emulation.was_cut_short:
        print(f"Stopped after {summary['duration_s']:g} s.", file=sys.stderr)
    if run.writer:
        print(f"Recorded in {run.writer.folder}", file=sys.stderr)
