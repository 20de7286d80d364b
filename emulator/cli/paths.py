"""The commands that find best paths without packets."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import emulator
from emulator.cli import options
from emulator.cli.terminal import shell


def path(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file written by `train`.")],
    source: options.FromArgument,
    destination: options.ToArgument,
    figure: options.FigureOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show a model's path between two nodes beside Dijkstra's."""
    shell(emulator.path, locals())


def solve(
    topology: options.TopologyArgument,
    source: options.FromArgument,
    destination: options.ToArgument,
    rewards: Annotated[
        str, Option(help="cost (minus each edge's cost) or article (+15, +999, -60, -999).")
    ] = "cost",
    directed: options.DirectedOption = None,
    set: options.SetOption = None,
    episodes: Annotated[
        int | None, Option(help="Learn from this many walks. Default: sweep until converged.")
    ] = None,
    alpha: Annotated[float | None, Option(help="An episode's learning rate. Default 1.")] = None,
    gamma: Annotated[
        float | None, Option(help="Discount. Default 1, or 0.8 with the article's rewards.")
    ] = None,
    epsilon: Annotated[
        float | None, Option(help="An episode's chance of a random move. Default 0.2.")
    ] = None,
    edges_only: Annotated[
        bool, Option("--edges-only", help="Bar the article's moves along absent edges.")
    ] = False,
    seed: Annotated[int | None, Option(help="Fixes the walks, and a generated network.")] = None,
    figure: options.FigureOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Find one path with a central reward matrix and Q-table."""
    shell(emulator.solve, locals())


def _column(role: str) -> Any:
    return Option(metavar="COLUMN", help=f"The column of {role}.")


def mine(
    log: Annotated[Path, Argument(metavar="LOG", help="An event log: CSV, XLSX or XES, perhaps gzipped.")],
    start: Annotated[
        str | None, Option("--from", metavar="ACTIVITY", help="Default: where cases usually start.")
    ] = None,
    end: Annotated[
        str | None, Option("--to", metavar="ACTIVITY", help="Default: where cases usually end.")
    ] = None,
    statistic: Annotated[str, Option(help="What an edge costs: its mean, median, min or max.")] = "mean",
    cost: Annotated[str | None, Option(metavar="COLUMN", help="Minimise this column, not time.")] = None,
    min_share: Annotated[str, Option(help="Leave out edges seen in fewer of the cases.")] = "1%",
    slack: Annotated[
        str | None,
        Option(
            help="How much worse a near-optimal path may be: 10%, or 2h. "
            "Default: a quarter of the best, or of the median case's time if more."
        ),
    ] = None,
    alternatives: Annotated[int, Option(min=0, max=1000, help="The most near-optimal paths to list.")] = 10,
    figure: Annotated[
        list[Path] | None, Option(help="Draw the process: .html, .png, .svg or .pdf. Repeatable.")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="FILE.yaml", help="Write it as a scenario to run or watch.")
    ] = None,
    case: Annotated[str | None, _column("case ids")] = None,
    activity: Annotated[str | None, _column("activities")] = None,
    time: Annotated[str | None, _column("times, or end times")] = None,
    start_time: Annotated[str | None, _column("start times")] = None,
    lifecycle: Annotated[str | None, _column("start and complete marks")] = None,
    performer: Annotated[str | None, _column("who did each step")] = None,
    ignore: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Pass over this column, whatever it holds. Repeatable."),
    ] = None,
    time_format: Annotated[
        str | None, Option(help="day-first, month-first, year-first, a unit, or a strptime pattern.")
    ] = None,
    timezone: Annotated[
        str | None, Option(help="The zone of times that state none, as in Europe/Oslo.")
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Find the best, the commonest and the slowest ways through a process, from its event log."""
    shell(emulator.mine, locals())
