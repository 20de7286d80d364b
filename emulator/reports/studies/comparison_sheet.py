"""A comparison's table, for the terminal and the page."""

from collections import Counter
from pathlib import Path

from rich.text import Text

from emulator.reports.handed import HANDED_TERM, handed_text, is_worth_stating
from emulator.reports.run.summary_sheet import MISSED, summary_text
from emulator.reports.studies.comparison_columns import cell, columns_of
from emulator.reports.studies.differences_sheet import METHOD, differences_table, in_brief, who_wins
from emulator.reports.studies.standings import Standings
from emulator.reports.text import Blocks, Whole, table
from emulator.scenario.expect import missed
from emulator.studies.compare import Comparison

_MOST_SIDE_BY_SIDE = 3


TERMS = {
    "Handed": HANDED_TERM,
    "Runs": "counts those that finished. The figures leave out the rest, so they may flatter that router",
    "Of bound": "is the traffic at its busiest, as a share of the most that routing could carry",
}


def method(comparison: Comparison) -> str:
    if comparison.seeds == 1:
        return "one seed"
    runs = f"the runs that finished, of {comparison.seeds}" if comparison.failures else comparison.seeds
    return f"means of {runs} seeds, with 95% intervals"


def errors(comparison: Comparison) -> list[str]:
    return [
        ", ".join(
            [
                one["router"],
                *(f"{key}={value}" for key, value in one["varied"].items()),
                f"seed {one['seed']}: {one['error']}",
            ]
        )
        for one in comparison.failures
    ]


def verdicts(comparison: Comparison) -> list[str]:
    """Of each router at each setting, if the scenario has expectations."""
    lines = []
    for group in comparison.groups:
        if any(run["expect"] for run in group.runs):
            misses = Counter(gate for run in group.runs for gate in dict.fromkeys(missed(run["expect"])))
            each = [f"{gate} in {count} of {len(group.runs)} runs" for gate, count in misses.items()]
            verdict = f"{MISSED} {'; '.join(each)}" if each else "met every expectation"
            lines.append(f"{', '.join([group.router, *map('='.join, group.varied.items())])}: {verdict}")
    return lines


def results_table(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    has_load, columns = any(group.load is not None for group in comparison.groups), columns_of(comparison)
    has_handed = is_worth_stating(comparison.runs)
    rows = [
        {
            "Router": group.router,
            **({"Handed": handed_text(group.runs)} if has_handed else {}),
            **group.varied,
            **({"Runs": f"{len(group.runs)} of {comparison.seeds} runs"} if comparison.failures else {}),
            **({"Of bound": _load_text(group.load)} if has_load else {}),
            **{column.name: cell(group, column) for column in columns},
        }
        for group in comparison.groups
    ]
    return list(rows[0]), [list(row.values()) for row in rows]


def _load_text(share: float | None) -> str:
    return "-" if not share else "<1%" if share < 0.01 else f"{share:.0%}"


def comparison_text(title: object, standings: Standings, page: Path | None) -> Blocks:
    comparison = standings.comparison
    if not comparison.runs:
        return
    groups = comparison.groups
    if comparison.seeds == 1 and not groups[0].varied and len(groups) <= _MOST_SIDE_BY_SIDE:
        yield from summary_text(title, [run for group in groups for run in group.runs])
        if groups[0].load:
            yield from ("", Text(f"The traffic is {_load_text(groups[0].load)} of the capacity bound."))
    else:
        yield from (Text(f"{title}: {method(comparison)}"), "", Whole(table(*results_table(comparison))))
        if standings.has_intervals:
            yield from ("", Whole(table(*differences_table(in_brief(standings)))), "", Text(METHOD, "dim"))
        if lines := verdicts(comparison):
            yield ""
            yield from map(Text, lines)
    for sentence in who_wins(standings):
        yield from ("", Text(sentence))
    if page:
        yield f"Open {page} in a browser to replay the runs side by side."
