"""Summaries on a terminal."""

from collections.abc import Callable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from emulator.cli import common
from emulator.engine.measures.summary_types import Summary
from emulator.reports.run.summary_sheet import MISSED, caption, summary_sheet


def printer(title: str, as_json: bool, stderr: bool = False) -> Callable[[Summary], None]:
    """`stderr` is for the table alone. JSON always goes to stdout."""
    if as_json:
        return common.print_json
    return lambda summary: show(common.console(stderr), title, [summary])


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
