"""The call that mines an event log. docs/processes.md gives its keywords, as the command's options."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from emulator.api.keywords import FIGURE_FORMATS, File, Names, check_ending, require_beside, require_new
from emulator.api.listener import LOGGER, Listener
from emulator.errors import located, spelling
from emulator.formats.logs.event_log import ReadingOptions
from emulator.formats.logs.sources import read_log
from emulator.formats.tables.times import zone_named
from emulator.network.units import FACTOR, SECOND, SHARE, TIME
from emulator.paths.mining import paths
from emulator.paths.mining.process import STATISTICS, Process
from emulator.reports.paths.findings import findings, process_text
from emulator.scenario.notes import notes_as_json


def mine(
    log: File,
    *,
    start: str | None = None,
    end: str | None = None,
    statistic: str = "mean",
    cost: str | None = None,
    min_share: float | str = "1%",
    slack: float | str | None = None,
    alternatives: int = 10,
    figure: File | Sequence[File] | None = None,
    export: File | None = None,
    case: str | None = None,
    activity: str | None = None,
    time: str | None = None,
    start_time: str | None = None,
    lifecycle: str | None = None,
    performer: str | None = None,
    ignore: Names | None = None,
    time_format: str | None = None,
    timezone: str | None = None,
    listener: Listener = LOGGER,
) -> dict[str, Any]:
    """Find the best, the commonest and the slowest ways through a process, from `start` to `end`."""
    pictures = [figure] if isinstance(figure, str | os.PathLike) else figure or []
    for file in pictures:
        check_ending(file, "--figure", ("html", *FIGURE_FORMATS))
    check_ending(export, "--export", ("yaml", "yml"))
    require_new(export, "--export")
    statistic, slacks = spelling("statistic", statistic, STATISTICS), _slack(slack, is_time=not cost)
    require_beside({"slack": slack}, "--alternatives above 0", alternatives)
    with located("--min-share"):
        share = SHARE.parse(min_share)
    named = {"case": case, "activity": activity, "time": time, "start": start_time}
    named |= {"lifecycle": lifecycle, "performer": performer, "cost": cost}
    columns, log = {role: name for role, name in named.items() if name}, Path(log)
    ignored = [ignore] if isinstance(ignore, str) else ignore or ()
    events = read_log(log, ReadingOptions(columns, time_format, zone_named(timezone), ignored))
    names = events.activity_names
    first, last = (
        None if name is None else names.index(spelling("activity", name, names)) for name in (start, end)
    )
    process = Process(events, statistic)
    answer = paths.mine(process, paths.PathQuery(first, last, share, *slacks, alternatives))
    for file in pictures:
        from emulator.reports.paths.process_page import write_picture

        write_picture(process, answer, log.name, Path(file))
    if export:
        from emulator.paths.mining.export import write_scenario

        write_scenario(process, answer, log.name, Path(export))
    found = findings(process, answer) | notes_as_json(process.notes)
    listener.notes(process.notes)
    listener.result(found, process_text(found))
    listener.show(f"Wrote {file}" for file in (*pictures, export) if file)
    return found


def _slack(given: float | str | None, is_time: bool) -> tuple[float | None, float | None]:
    """As an amount, or as a share."""
    with located("--slack"):
        if given is None:
            return None, None
        if str(given).strip().endswith("%"):
            return None, FACTOR.parse(given)
        if is_time:
            return replace(TIME, most="36500 days").parse(given) / SECOND, None
        return replace(FACTOR, name="cost", most="1e18").parse(given), None
