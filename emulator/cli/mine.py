"""`qroute mine`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from emulator.cli import common
from emulator.errors import located, spelling


def _column(role: str) -> Any:
    return Option(metavar="COLUMN", help=f"The column of {role}.")


def mine(
    log_file: Annotated[
        Path, Argument(metavar="LOG", help="An event log: CSV, XLSX or XES, perhaps gzipped.")
    ],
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
        str | None, Option(help="How much worse a near-optimal path may be: 10%, or 2h.")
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
    as_json: common.JsonOption = False,
) -> None:
    """Find the best, the commonest and the slowest ways through a process, from its event log."""
    from emulator.formats.logs.event_log import ReadingOptions
    from emulator.formats.logs.sources import read_log
    from emulator.formats.times import zone_named
    from emulator.network.units import SHARE
    from emulator.paths.mining import paths
    from emulator.paths.mining.process import STATISTICS, Process
    from emulator.reports.paths import findings
    from emulator.scenario.notes import notes_as_json

    named = {"case": case, "activity": activity, "time": time, "start": start_time}
    named |= {"lifecycle": lifecycle, "performer": performer, "cost": cost}
    with common.plain_errors():
        for file in figure or []:
            common.check_ending(file, "--figure", ("html", *common.FIGURE_FORMATS))
        common.check_ending(export, "--export", ("yaml", "yml"))
        common.require_new(export, "--export")
        statistic, slacks = spelling("statistic", statistic, STATISTICS), _slack(slack, is_time=not cost)
        common.require_beside({"slack": slack}, "--alternatives above 0", alternatives)
        with located("--min-share"):
            share = SHARE.parse(min_share)
        log = read_log(
            log_file,
            ReadingOptions(
                {role: name for role, name in named.items() if name},
                time_format,
                zone_named(timezone),
                ignore or (),
            ),
        )
        names = log.activity_names
        first, last = (
            None if name is None else names.index(spelling("activity", name, names)) for name in (start, end)
        )
        process = Process(log, statistic)
        answer = paths.mine(process, paths.PathQuery(first, last, share, *slacks, alternatives))
        for file in figure or []:
            from emulator.reports.paths.process_page import write_picture

            write_picture(process, answer, log_file.name, file)
        if export:
            from emulator.paths.mining.export import write_scenario

            write_scenario(process, answer, log_file.name, export)

    found = findings.findings(process, answer)
    common.print_notes(process.notes)
    if as_json:
        common.print_json(found | notes_as_json(process.notes))
        return
    console = common.console()
    console.print(*findings.headline(found), sep="\n")
    for title, headings, rows in findings.tables(found):
        console.print(f"\n{title}", style="bold")
        console.print(common.table(headings, rows, text_column=len(headings) - 1))
    terms = findings.terms(found)
    console.print("", *(f"{term} {terms[term]}." for term in ("Time", "Real mean")), sep="\n")
    for written in filter(None, [*(figure or []), export]):
        print(f"Wrote {written}")


def _slack(text: str | None, is_time: bool) -> tuple[float | None, float | None]:
    """As an amount, or as a share."""
    from dataclasses import replace

    from emulator.network.units import FACTOR, SECOND, TIME

    with located("--slack"):
        if text is None:
            return None, None
        if text.strip().endswith("%"):
            return None, FACTOR.parse(text)
        if is_time:
            return replace(TIME, most="36500 days").parse(text) / SECOND, None
        return replace(FACTOR, name="cost", most="1e18").parse(text), None
