"""A comparison as one offline page, on which two routers replay side by side."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from emulator.errors import listed
from emulator.formats.result_tables import write_tables
from emulator.formats.writing import write_texts
from emulator.record.folder import read_record
from emulator.record.outline import RunRecord
from emulator.reports import html as sheet
from emulator.reports.document import fragment, packed, recording_of, view_page
from emulator.reports.figure_style import inline_svg, paper_style, save
from emulator.reports.handed import marked
from emulator.reports.run.scenario_sheet import scenario_facts
from emulator.reports.run.summary_sheet import MISSED, caption, percent, summary_sheet
from emulator.reports.studies.comparison_columns import LOSS, cell, mean_of
from emulator.reports.studies.comparison_figures import comparison_figures
from emulator.reports.studies.comparison_sheet import TERMS, errors, method, results_table, verdicts
from emulator.reports.studies.differences_sheet import METHOD, differences_table, who_wins
from emulator.reports.studies.standings import Standings
from emulator.reports.summary_figures import NOT_BY_THE_END
from emulator.studies.compare import Comparison
from emulator.studies.folder import StudyFolder


def write_comparison(
    standings: Standings,
    title: str,
    changes: Mapping[str, object],
    study: StudyFolder,
    formats: list[str],
    log_loss: bool,
) -> Path:
    """Its tables, its figures, and the page, which is returned."""
    comparison, folder = standings.comparison, study.path
    if comparison.runs:
        _write_runs(comparison, folder)
    if standings.differences:
        write_tables([one.as_json() for one in standings.differences], folder / "differences")
    named = [_renamed(read_record(study.record_of(job)), name) for name, job in comparison.replayed.items()]
    drawings, nonce = [], secrets.token_urlsafe()
    with paper_style():
        for name, figure in comparison_figures(standings, log_loss):
            for ending in formats:
                save(figure, folder / f"{name}.{ending}")
            drawings.append(inline_svg(figure))
    description = comparison.first.scenario.description
    parts = [
        sheet.opening(description, [*_failed(comparison), *_verdict(standings)], _facts(comparison, changes)),
        sheet.warnings(comparison.notes),
        sheet.section("Runs that failed", sheet.paragraphs(errors(comparison), "bad")),
        sheet.section("Expectations", sheet.paragraphs(verdicts(comparison))),
        sheet.section("Results", _results(standings), sheet.figures(drawings)),
        sheet.section("Paired differences", *_differences(standings)),
        *(_replays(named, comparison, nonce) if named else []),
        sheet.notes(comparison.notes),
    ]
    page = sheet.sheet_page(title, "Routers compared on the same packets and faults", parts, nonce=nonce)
    write_texts({folder / "report.html": page})
    return folder / "report.html"


def _write_runs(comparison: Comparison, folder: Path) -> None:
    """Each row begins with what tells its run from the others."""
    runs, pairs = [], []
    for run in comparison.runs:
        which = {key: run[key] for key in ("router", "varied", "seed")}
        pairs += [which | pair for pair in run.get("pairs", ())]
        runs.append(which | {"load": run["load"]} | {key: run[key] for key in run if key != "pairs"})
    write_tables(runs, folder / "runs")
    if pairs:
        write_tables(pairs, folder / "pairs")


def _failed(comparison: Comparison) -> list[str]:
    failed, planned = len(comparison.failures), len(comparison.groups) * comparison.seeds
    return [f"Runs that failed: {failed:,} of {planned:,}."] if failed else []


def _verdict(standings: Standings) -> list[str]:
    """The headline's figures, and then what they show."""
    groups, seeds, column = standings.comparison.groups, standings.comparison.seeds, standings.headline
    if column is not LOSS:
        each = [f"{cell(group, column)} with {marked(group.router, group.runs)}" for group in groups]
        figures = f"The {column.headline} in {column.name.split()[-1]} is {listed(each, len(each))}."
        return [figures] * (len(standings.settings) == 1) + who_wins(standings)
    losses = [(found.mean, group) for group in groups if (found := mean_of(group, LOSS))]
    if not losses:
        return ["No run has a figure for its loss."]
    if (settings := len(standings.settings)) == 1:
        each = [
            f"{marked(group.router, group.runs)} lost {percent(loss / 100)}"
            + (f" in {len(group.runs)} of {seeds} runs" if len(group.runs) < seeds else "")
            for loss, group in sorted(losses, key=lambda one: one[0])
        ]
        return [f"Of the packets sent, {listed(each, len(each))}.", *who_wins(standings)]
    least, most = (percent(pick(loss for loss, _ in losses) / 100) for pick in (min, max))
    spread = f"Over {settings} settings, the loss is {least if least == most else f'from {least} to {most}'}."
    return [spread, *who_wins(standings)]


def _facts(comparison: Comparison, changes: Mapping[str, object]) -> dict[str, str]:
    groups = comparison.groups
    facts = scenario_facts(comparison.first, changes)
    if varied := [
        f"{key} = {', '.join(dict.fromkeys(one.varied[key] for one in groups))}" for key in groups[0].varied
    ]:
        facts["Varied"] = f"{'; '.join(varied)}. The lines above are of the first setting."
    return facts


def _results(standings: Standings) -> str:
    comparison = standings.comparison
    headings, rows = results_table(comparison)
    marks = {
        (row, headings.index(column.name)): "best"
        for column in standings.columns
        for row, group in enumerate(comparison.groups)
        if standings.is_best(group, column)
    }
    star = (
        " A star marks a router that beats every other at its setting in the paired differences below."
        if marks
        else ""
    )
    marks |= sheet.bad_cells(rows, lambda text: text.startswith((NOT_BY_THE_END, "failed", "≥")))
    caveat = sheet.paragraphs([f"{method(comparison).capitalize()}.{star}"], "faint")
    terms = TERMS | {column.name: column.term for column in standings.columns}
    return caveat + sheet.table(headings, rows, terms=terms, marks=marks, if_narrow="stacks")


def _differences(standings: Standings) -> list[str]:
    if not standings.has_intervals:
        return []
    headings, rows = differences_table(standings.differences)
    table = sheet.table(headings, rows, if_narrow="stacks" if len(headings) > 2 else "wraps")
    return [sheet.paragraphs([METHOD], "faint"), table]


def _renamed(record: RunRecord, name: str) -> RunRecord:
    outline = record.outline.model_copy(update={"router": name})
    return replace(record, outline=outline, summary={**record.summary, "router": name})


def _replays(records: list[RunRecord], comparison: Comparison, nonce: str) -> list[str]:
    # The frames are written by this page, so its policy, and its nonce, are theirs too.
    replays = {
        "shell": view_page("@recording@", nonce),
        "recordings": [[record.outline.router, recording_of(record)] for record in records],
        "duration": records[0].outline.duration_s,
    }
    player = fragment("replays.html", nonce=nonce, replays=packed(replays))
    runs = [record.summary for record in records]
    (_, routers), *lines = summary_sheet(runs)
    rows = [[label, *cells] for label, cells in lines]
    marks = sheet.bad_cells(rows, lambda text: text.startswith(MISSED))
    table = sheet.table(["", *routers], rows, range(3), marks=marks, if_narrow="wraps")
    which = ", ".join([f"seed {runs[0]['seed']}", *map("=".join, comparison.groups[0].varied.items())])
    return [
        sheet.section(f"Replay of {which}", player),
        sheet.section("The replayed runs in full", sheet.paragraphs([caption(runs[0])], "faint"), table),
    ]
