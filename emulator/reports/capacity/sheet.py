"""A capacity study's findings in words, for the terminal and the page."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from emulator.errors import listed
from emulator.network.units import bit_rate_text
from emulator.planning.arcs import FULL
from emulator.reports.capacity.decisions import MOST_NAMES, sections
from emulator.reports.capacity.regressions import MOST_ROWS, as_markdown, regressions_section
from emulator.reports.run.summary_sheet import busiest, direction, percent, when
from emulator.reports.text import Blocks, Whole, table
from emulator.studies.capacity.study import CapacityStudy

_MOST_ROWS, _MOST_TO_DO = 12, 60


class Cure(NamedTuple):
    """For one case, and for a count of them."""

    remark: str
    counted: str


CURES = {
    "metrics": Cure("other metrics would cure this", "Overloads that other metrics would cure"),
    "splits": Cure(
        "unequal splits would cure this; no metrics were found that do",
        "Overloads that unequal splits would cure, but no metrics that were found",
    ),
    "capacity": Cure("only more capacity helps", "Overloads that need more capacity"),
}


def moment(case: Mapping[str, Any], prefix: str = "") -> str:
    found: Any = {key: case[prefix + key] for key in ("at_s", "time") if prefix + key in case}
    return when(found)


def case_name(case: Mapping[str, Any]) -> str:
    return f"{case['kind']} {case['label']}" if case["kind"] else case["label"]


def verdict(found: dict[str, Any], has_expectations: bool) -> list[str]:
    """A few sentences."""
    baseline, cases = found["baseline"], found["cases"]
    given = "the scenario's own events" if found["has_events"] else "nothing failed"
    as_it_is = "the network with its own events" if found["has_events"] else "the intact network"
    lines = [f"With {given}, the highest utilisation is {busiest(baseline['utilisation'])}."]
    if worst := max(cases, key=lambda case: round(case["utilisation"]["max"], 9), default=None):
        highest = f"{busiest(worst['utilisation'])}, with {worst['kind']} {worst['failed']} down"
        lines.append(f"The highest utilisation under a failure is {highest}.")
    else:
        lines.append("No failure was tried.")

    def counted(what: str, key: str, of: str = "") -> str:
        if not cases:
            return f"{as_it_is.capitalize()} does {'not ' * (not baseline[key])}{what}."
        remark = f", and so does {as_it_is}" if baseline[key] else ""
        return f"Failures that {what}: {sum(bool(case[key]) for case in cases):,}{of}{remark}."

    parts = "a link or a node" if baseline["busiest_node"] else "a link"
    limit = found.get("limit")
    overload = f"take {parts} past {percent(limit)}" if limit else f"overload {parts}"
    lines.append(counted(overload, "overloaded", f" of {len(cases):,}"))
    if "ceiling" in baseline:
        lines += _of_ceilings([baseline, *cases], given, found["counters"]["doubts"], limit)
    for name, cure in CURES.items():
        count, own = sum(case["cure"] == name for case in cases), f"that of {as_it_is}"
        if baseline["cure"] == name:
            lines.append(f"{cure.counted}: {f'{count:,}, and ' if count else 'only '}{own}.")
        elif count:
            lines.append(f"{cure.counted}: {count:,}.")
    if baseline["loss"]:
        at_worst = " at its worst" if found["has_events"] else ""
        lines.append(f"{as_it_is.capitalize()} loses {percent(baseline['loss'])} of its packets{at_worst}.")
    if dead := baseline["dead_node_bps"]:
        lines.append(f"Up to {bit_rate_text(dead)} is lost because it is from or to a node that has crashed.")
    for name in baseline["classes"]:
        worst = max([baseline, *cases], key=lambda case: round(case["classes"][name]["loss"] or 0, 9))
        if loss := worst["classes"][name]["loss"]:
            down = f"{worst['kind']} {worst['failed']} down" if worst["kind"] else given
            lines.append(f"Class {name} loses up to {percent(loss)} of its packets, with {down}.")
    lines.append(counted("cut traffic off", "unrouted_bps"))
    if baseline["sla_broken"] is not None:
        judged = sum(case["sla_broken"] is not None for case in cases)
        of = f" of the {judged:,} in which that was found" * (judged < len(cases))
        lines.append(counted("leave a demand past its SLA", "sla_broken", of))
    if has_expectations:
        lines.append(counted("break an expectation", "missed"))
    return lines


def _of_ceilings(
    cases: list[dict[str, Any]], given: str, doubts: list[str], limit: float | None
) -> list[str]:
    worst = max(cases, key=lambda case: round(case["ceiling"], 9))
    down = f"{worst['kind']} {worst['failed']} down" if worst["kind"] else given
    highest = busiest(worst["ceiling_link"] | {"max": worst["ceiling"]})
    reach = "The highest ceiling is" if doubts else "Any that fit them reach at most"
    passing = sum(case["ceiling"] > (limit or 1) * FULL for case in cases[1:])
    return [
        f"The demands are estimated from counters. {reach} {highest}, with {down}.",
        *(f"The truth may be higher, as {doubt}." for doubt in doubts),
        *[f"Failures whose ceiling is {f'past {percent(limit)}' if limit else 'an overload'}: {passing:,}."]
        * (len(cases) > 1),
    ]


def capacity_text(study: CapacityStudy, found: dict[str, Any]) -> Blocks:
    if "against" in found:
        change = regressions_section(found)
        yield from change.lines
        if change.rows:
            yield from ("", *as_markdown(list(map(change.cells, change.rows[:MOST_ROWS]))), "")
            yield from _more(len(change.rows) - MOST_ROWS, change.what)
    else:
        yield from _of_cases(study, found)
    for section in sections(found):
        yield from ("", *section.lines)
        # Half a list of things to do is of no use.
        most = _MOST_TO_DO if section.what in ("changes", "upgrades") else _MOST_ROWS
        yield from first_rows(section.rows, section.cells, section.what, most)


def _of_cases(study: CapacityStudy, found: dict[str, Any]) -> Blocks:
    """If the network or its traffic varies, the cases say when they are worst."""
    yield from verdict(found, bool(study.plan.expectations))
    cases, varies = [found["baseline"], *found["cases"]], len(study.timeline.stretches) > 1
    yield from first_rows(cases, partial(_case_row, varies=varies), "cases")
    yield from first_rows([case for case in cases if case["classes"]], _class_row, "cases")
    links = [link for link in found["links"] if link["worst"]]
    links.sort(key=lambda link: -round(link["worst"], 9))
    yield from first_rows(links, partial(_link_row, has_events=found["has_events"]), "directions")
    late = [(case, demand) for case in cases for demand in case["past_sla"]]
    # Those that are cut off come last, as the cases tell of them already.
    late.sort(key=lambda one: -(one[1]["delay_ms"] or 0) / one[1]["sla_ms"])
    yield from first_rows(late, lambda one: _late_row(*one), "demands")


def _case_row(case: dict[str, Any], varies: bool) -> dict[str, str]:
    node, queued = case["busiest_node"], case["queued_delay_ms"]
    best = "" if case["best_possible"] is None else f"{case['best_possible']:.1%}"
    if best and case["best_possible_at_s"] != case["at_s"]:
        best += f" at {moment(case, 'best_possible_')}"
    return {
        "Failed": case_name(case),
        "Busiest link": direction(case["utilisation"]),
        "Utilisation": f"{case['utilisation']['max']:.1%}",
        "Ceiling": f"{case['ceiling']:.1%}" if "ceiling" in case else "",
        "When": moment(case) if varies else "",
        "Busiest node": f"{node['max']:.1%} at {node['node']}" if node else "",
        "Best possible": best,
        "Cure": case["cure"] or "",
        "Too small": listed(case["bottleneck"], MOST_NAMES),
        "Loss": percent(case["loss"]) if case["loss"] else "",
        **{f"Queued {part} ms": f"{queued[part]:.2f}" if queued[part] else "" for part in queued},
        "Cut off": bit_rate_text(case["unrouted_bps"]) if case["unrouted_bps"] else "",
        "Past SLA": f"{case['sla_broken']:,}" if case["sla_broken"] else "",
        "Misses": "; ".join(case["missed"]),
    }


def _class_row(case: dict[str, Any]) -> dict[str, str]:
    row = {"Failed": case_name(case)}
    for name, own in case["classes"].items():
        loss, delay = own["loss"], own["delay_ms"]["mean"]
        row[f"{name} loss"] = "" if loss is None else percent(loss)
        row[f"{name} mean ms"] = "" if delay is None else f"{delay:.2f}"
    return row


def _link_row(link: dict[str, Any], has_events: bool) -> dict[str, str]:
    failure = link["worst_failure"]
    return {
        "Link": direction(link),
        "Bandwidth": bit_rate_text(link["bandwidth_bps"]),
        "With its events" if has_events else "Intact": f"{link['utilisation']:.1%}",
        "Worst": f"{link['worst']:.1%}",
        "Worst when failed": f"{link['worst_failure_kind']} {failure}"
        if failure
        else "nothing" + " more" * has_events,
    }


def _late_row(case: dict[str, Any], demand: dict[str, Any]) -> dict[str, str]:
    return {
        "Past its SLA": f"{demand['from']} to {demand['to']}",
        "p99 ms": "cut off" if demand["delay_ms"] is None else f"{demand['delay_ms']:.2f}",
        "SLA ms": f"{demand['sla_ms']:g}",
        "When failed": case_name(case),
    }


def filled_cells(
    rows: list[Any], cells: Callable[[Any], dict[str, str]]
) -> tuple[list[str], list[list[str]]]:
    """The headings and the rows, without the columns that are empty."""
    shown = list(map(cells, rows))
    headings = [heading for heading in shown[0] if any(row[heading] for row in shown)]
    return headings, [[row[heading] for heading in headings] for row in shown]


def first_rows(
    rows: list[Any], cells: Callable[[Any], dict[str, str]], what: str, most: int = _MOST_ROWS
) -> Blocks:
    if rows:
        yield from ("", Whole(table(*filled_cells(rows[:most], cells))))
    yield from _more(len(rows) - most, what)


def _more(count: int, what: str) -> list[str]:
    return [f"{count:,} more {what} in --json or --out"] * (count > 0)
