"""Summaries on a terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from emulator.engine.summary import Summary
from emulator.record.sheet import MISSED, caption, summary_sheet


def show(console: Console, title: str, runs: list[Summary]) -> None:
    (_, routers), *lines = summary_sheet(runs)
    table = Table(box=None, pad_edge=False)
    table.add_column(no_wrap=True, max_width=40)
    for router in routers:
        table.add_column(router, overflow="fold")
    for label, cells in lines:
        if not cells:
            table.add_row()
        styled = (Text(cell, "bold red" if cell.startswith(MISSED) else "") for cell in cells)
        table.add_row(Text(label, "" if cells else "bold"), *styled)
    console.print(title, style="bold")
    console.print(f"{caption(runs[0])}\n", table, sep="\n")
