"""Draws the tasks that are under way, so that a terminal is never silent for long."""

import time
from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from emulator.network.progress import UNDER_WAY, Task

# A shorter task would only flicker.
_SHOWN_AFTER_S = 0.5


def progress_bars(console: Console) -> Live:
    """Once started, it draws from a thread of its own."""
    anything = Task("working")
    return Live(console=console, transient=True, refresh_per_second=5, get_renderable=lambda: _bars(anything))


def _bars(anything: Task) -> Table:
    now, bars = time.monotonic(), Table.grid(padding=(0, 1))
    lasting = [task for task in [anything, *UNDER_WAY] if now - task.started >= _SHOWN_AFTER_S]
    # One bar stands for all the tasks of a name, such as those of several threads.
    for task in {
        task.name: task for task in [one for one in lasting if one is not anything] or lasting
    }.values():
        share = f"{min(task.done / task.total, 1):4.0%}" if task.total else ""
        elapsed = timedelta(seconds=int(now - task.started))
        detail = f"{task.done:,}/{task.total:,}" if task.is_count else task.detail
        bars.add_row(task.name, ProgressBar(task.total, task.done, 30), share, str(elapsed), detail)
    return bars
