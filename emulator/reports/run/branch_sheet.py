"""A branch beside its original, for a person to read."""

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from emulator.engine.measures.summary_types import EventOutcome, Summary
from emulator.reports.run.summary_sheet import (
    Line,
    action_of,
    caption,
    only_day,
    outcome,
    percent,
    plural,
    sheet_table,
    summary_sheet,
    when,
)
from emulator.reports.text import Blocks
from emulator.scenario.branch import changes_text
from emulator.studies.branches.outcome import BranchOutcome

_MOST_EVENTS = 20


def branch_text(title: str, found: BranchOutcome) -> Blocks:
    yield from (Text(title, "bold"), Text(caption(found["original"])))
    yield from (Text(f"What differs in the branch: {changes_text(found['changes'])}."), "")
    yield from (sheet_table(branch_sheet(found)), "", Text(" ".join([verdict(found), *remarks(found)])))


def verdict(found: BranchOutcome) -> str:
    if found["original"]["digest"] == found["branch"]["digest"]:
        return "Every packet fares the same in both futures."
    old, new = found["since"]["original"], found["since"]["branch"]
    dropped, before = (sum(one["dropped"].values()) for one in (new, old))
    text = f"{_from_branch(found)}, the branch drops {plural(dropped, 'packet')} and the original {before:,}."
    if new["delay_ms"] is None or old["delay_ms"] is None:
        return text
    return f"{text} The mean delay is {_ms(new['delay_ms'])} ms against {_ms(old['delay_ms'])} ms."


def remarks(found: BranchOutcome) -> list[str]:
    """Why the two may differ before the branch."""
    if found["same_past"]:
        return []
    if found["other_router"]:
        return ["The other router has run the network from the start, so the past differs too."]
    if found["original"]["skipped_s"] or found["branch"]["skipped_s"]:
        return [
            "Quiet time is counted up to the next change, so the counts before the branch differ a little."
        ]
    return ["This change also affects how the run starts, so the past differs too."]


def branch_sheet(found: BranchOutcome) -> list[Line]:
    """Its first line names the two futures."""
    runs = [found["original"], found["branch"]]
    (_, routers), *whole = summary_sheet([_without_events(run) for run in runs])
    return [
        Line("", ["Original", "Branch"]),
        Line("Router", routers),
        *_since(found),
        *_events(found, runs),
        Line("The whole run", []),
        *whole,
    ]


def _without_events(run: Summary) -> Summary:
    """A sheet's runs must have the same ones."""
    return {**run, "events": [], "expect": [], "flows": [{**flow, "history": []} for flow in run["flows"]]}


def _from_branch(found: BranchOutcome) -> str:
    return f"From {found['at_s']:.13g} s on"


def _ms(delay: float | None) -> str:
    return "-" if delay is None else f"{delay:,.2f}" if delay >= 1 else f"{delay:.3g}"


def _since(found: BranchOutcome) -> Iterator[Line]:
    both = list(found["since"].values())
    yield Line(_from_branch(found), [])
    yield Line("  delivered", [f"{one['delivered']:,}" for one in both])
    yield Line("  dropped", [f"{sum(one['dropped'].values()):,} ({percent(one['loss'])})" for one in both])
    for reason in both[0]["dropped"]:
        if any(counts := [one["dropped"][reason] for one in both]):
            yield Line(f"    {reason}", [f"{count:,}" for count in counts])
    yield Line("  mean delay, ms", [_ms(one["delay_ms"]) for one in both])
    yield Line("  mean hops", ["-" if one["hops"] is None else f"{one['hops']:.2f}" for one in both])


def _events(found: BranchOutcome, runs: list[Summary]) -> Iterator[Line]:
    """If there are many, those from just before the branch on."""
    by_run = [_by_name(run) for run in runs]
    names = sorted(either := by_run[0] | by_run[1], key=lambda name: name[0])
    earlier = sum(at < found["at_s"] for at, _, _ in names)
    shown = names[max(min(earlier - 2, len(names) - _MOST_EVENTS), 0) :][:_MOST_EVENTS]
    if shown:
        yield Line("Events, with packets lost", [])
    for name in shown:
        cells = [outcome(run[name]) if name in run else "does not happen" for run in by_run]
        yield Line(f"  {when(either[name], only_day(runs[0]))} {name[1]}", cells)
    if rest := len(names) - len(shown):
        yield Line(f"  {rest:,} more in the JSON", ["", ""])


def _by_name(run: Summary) -> dict[tuple[float, str, int], EventOutcome]:
    named, seen = {}, Counter[tuple[float, str]]()
    for event in run["events"]:
        name = event["at_s"], action_of(event)
        seen[name] += 1
        named[*name, seen[name]] = event
    return named
