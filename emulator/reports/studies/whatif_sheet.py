"""A what-if study's findings in words, for the terminal and the page."""

import re
from typing import Any

from emulator.network.units import bytes_text
from emulator.reports.handed import marked
from emulator.reports.run.summary_sheet import PARTS, busiest, parts_of, percent
from emulator.reports.studies.classes import NO_ACKS, by_class, case_columns, classes_in, delay_of_case
from emulator.reports.summary_figures import NOT_BY_THE_END, CaseColumn
from emulator.reports.text import Blocks, Whole, table
from emulator.scenario.expect import is_share
from emulator.studies.figures import class_damage, figure_at, has_acks

_MOST_ROWS = 20
_PEAK = CaseColumn(
    "Peak s",
    "is when the stretch that is worst for this case begins, or the failure if that is later",
    lambda case: f"{case['at_s']:,.10g}",
)
_DELAY = CaseColumn("Delay ms", "is the mean of the packets that arrived", delay_of_case)
_DATA_DELAY = _DELAY._replace(name="Data delay ms", term=_DELAY.term + NO_ACKS)
_COLUMNS = [
    CaseColumn(
        "Loss",
        "is the share of packets that did not arrive, from the failure on",
        lambda case: percent(case["loss"]),
    ),
    CaseColumn(
        "Lost",
        "is their size, from the failure to the end of the run",
        lambda case: bytes_text(case["lost_bytes"] or 0),
        lambda case: bool(case["lost_bytes"]),
    ),
    CaseColumn(
        "Recovery ms",
        "is how long it took until every route that still can work did",
        lambda case: NOT_BY_THE_END if case["recovery_s"] is None else f"{case['recovery_s'] * 1e3:,.0f}",
    ),
    _DELAY,
    CaseColumn(
        "Pairs cut",
        "counts the ordered pairs of nodes that are left with no path",
        lambda case: f"{case['pairs_cut']:,}",
    ),
    CaseColumn(
        "Utilisation",
        "is the traffic offered to the busiest link over its bandwidth; past 100% it drops",
        lambda case: busiest(case["utilisation"]),
        lambda case: figure_at(case, "utilisation.max") is not None,
    ),
]
_MISSES = "are the scenario's expectations that the case breaks, or the error that ended its run"
_IN_COLUMNS = {name: name for name in ("loss", "recovery_s", "pairs_cut", "utilisation.max")}
_IN_COLUMNS["delay_ms.mean"] = "delay_ms"


def method(found: dict[str, Any]) -> list[str]:
    count = len(found["cases"])
    sampled = f" Sampling is up to 1 in {found['sampling']:,}." if found["sampling"] > 1 else ""
    router = marked(found["router"], [found])
    counted = (
        "The scenario varies, so loss, delay and utilisation are each the worst of several stretches of it."
        if found["varies"]
        else "Each one's figures count from that time on."
    )
    return [
        f"{count:,} failures at {found['at_s']:g} s, routed by {router}, the worst first.",
        counted + sampled,
    ]


def worst(found: dict[str, Any]) -> str:
    for part in parts_of([case := found["cases"][0], found["baseline"]]):
        damage = part.damage(case[part.key], found["baseline"][part.key])
        lost = f" It loses {percent(case['loss'])} of packets{by_class(case)}." * bool(case["classes"])
        return f"The worst failure is {case['kind']} {case['label']}. {damage}{lost}"
    finished = [case for case in found["cases"] if case["loss"] is not None]
    if not finished:
        return "No case has a figure for its loss."
    case = min(finished, key=lambda case: (class_damage(case), -case["loss"]))
    if not case["loss"]:
        return "No failure loses a packet."
    return (
        f"The most harmful failure is {case['kind']} {case['label']}, which loses {percent(case['loss'])} of "
        f"packets{by_class(case)}, against {percent(found['baseline']['loss'])} with nothing failed."
    )


def conclusions(found: dict[str, Any], has_expectations: bool) -> list[str]:
    lines = [f"Single points of failure in the intact network: {', '.join(found['single_points']) or 'none'}"]
    if has_expectations:
        breaking = sum(bool(case["missed"]) for case in found["cases"])
        lines.append(f"Cases that break an expectation: {breaking:,}")
    if errors := sum(bool(case["error"]) for case in (found["baseline"], *found["cases"])):
        lines.append(f"Runs that ended with an error: {errors:,}")
    if found["baseline"]["missed"]:
        lines.append("The scenario breaks an expectation even when nothing more fails.")
    return lines


def _columns_of(found: dict[str, Any]) -> list[CaseColumn]:
    every = [found["baseline"], *found["cases"]]
    return [
        *(column for name in classes_in(every) for column in case_columns(every, name)),
        *[_PEAK] * found["varies"],
        *(
            _DATA_DELAY if column is _DELAY and has_acks(every) else column
            for column in _COLUMNS
            if any(map(column.applies, every))
        ),
        *(one for part in PARTS if any(part.key in case for case in every) for one in part.case_columns),
    ]


def terms(found: dict[str, Any]) -> dict[str, str]:
    return {one.name: one.term for one in _columns_of(found)} | {"Misses": _MISSES}


def cases_table(found: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The first row is the scenario as it is."""
    columns = _columns_of(found)

    def row(name: str, case: dict[str, Any]) -> list[str]:
        if case["error"]:
            return [name, *["-"] * len(columns), case["error"]]
        misses = (_miss(case, *miss) for miss in zip(case["missed"], case["missed_values"], strict=True))
        return [name, *(column.cell(case) for column in columns), "; ".join(misses)]

    headings = ["Failed", *(column.name for column in columns), "Misses"]
    failures = (row(f"{one['kind']} {one['label']}", one) for one in found["cases"])
    return headings, [row("nothing", found["baseline"]), *failures]


def _miss(case: dict[str, Any], words: str, value: float | None) -> str:
    """With the value, if no column has it."""
    figure = re.split(" [<>=!≤≥]", words)[0]
    is_shown = (
        figure in _IN_COLUMNS and figure_at(case | case.get("without_acks", {}), _IN_COLUMNS[figure]) == value
    )
    if value is None or is_shown or words.endswith(")"):
        return words
    return f"{words} (it is {shown_value(figure, value)})"


def shown_value(figure: str, value: float) -> str:
    return percent(value) if is_share(figure) else f"{value:,.0f}" if value >= 1_000 else f"{value:.4g}"


def whatif_text(found: dict[str, Any], has_expectations: bool) -> Blocks:
    headings, rows = cases_table(found)
    yield from (*method(found), "")
    yield Whole(table(headings, rows[: 1 + _MOST_ROWS]))
    if len(found["cases"]) > _MOST_ROWS:
        yield f"{len(found['cases']) - _MOST_ROWS:,} more in --json or --out"
    yield from ("", *conclusions(found, has_expectations))
