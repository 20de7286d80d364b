"""A capacity study's findings in words, for the terminal and the page."""

from typing import Any, NamedTuple

from emulator.network.units import bit_rate_text
from emulator.reports.run.summary_sheet import busiest, percent, when


class Cure(NamedTuple):
    """For a table's cell, for one case, and for a count of them."""

    brief: str
    remark: str
    counted: str


CURES = {
    "metrics": Cure("metrics", "other metrics would cure this", "Overloads that other metrics would cure"),
    "splits": Cure(
        "splits",
        "unequal splits would cure this; no metrics were found that do",
        "Overloads that unequal splits would cure, but no metrics that were found",
    ),
    "capacity": Cure("capacity", "only more capacity helps", "Overloads that need more capacity"),
}


def moment(case: dict[str, Any], prefix: str = "") -> str:
    found: Any = {key: case[prefix + key] for key in ("at_s", "time") if prefix + key in case}
    return when(found, "")


def case_name(case: dict[str, Any]) -> str:
    return f"{case['kind']} {case['label']}" if case["kind"] else case["label"]


def verdict(found: dict[str, Any], has_expectations: bool) -> list[str]:
    """A few sentences."""
    baseline, cases = found["baseline"], found["cases"]
    given = "the scenario's own events" if found["has_events"] else "nothing failed"
    as_it_is = "the network with its own events" if found["has_events"] else "the intact network"
    lines = [f"With {given}, the highest utilisation is {busiest(baseline['utilisation'])}."]
    overloading = [case for case in cases if case["overloaded"]]
    worst = max(cases, key=lambda case: round(case["utilisation"]["max"], 9))
    failed = f"{worst['kind']} {worst['failed']}"
    lines.append(
        f"The highest utilisation under a failure is {busiest(worst['utilisation'])}, with {failed} down."
    )
    parts = "a link or a node" if baseline["busiest_node"] else "a link"
    remark = f", and so does {as_it_is}" if baseline["overloaded"] else ""
    lines.append(f"Failures that overload {parts}: {len(overloading):,} of {len(cases):,}{remark}.")
    for name, cure in CURES.items():
        if count := sum(case["cure"] == name for case in (baseline, *cases)):
            lines.append(f"{cure.counted}: {count:,}.")
    if baseline["loss"]:
        at_worst = " at its worst" if found["has_events"] else ""
        lines.append(f"{as_it_is.capitalize()} loses {percent(baseline['loss'])} of its packets{at_worst}.")
    if dead := baseline["dead_node_bps"]:
        lines.append(f"Up to {bit_rate_text(dead)} is lost because it is from or to a node that has crashed.")
    counts = {"cut traffic off": "unrouted_bps", "leave a demand past its SLA": "sla_broken"}
    for what, key in counts.items():
        if baseline[key] is not None:
            remark = f", and so does {as_it_is}" if baseline[key] else ""
            lines.append(f"Failures that {what}: {sum(bool(case[key]) for case in cases):,}{remark}.")
    if has_expectations:
        remark = "" if baseline["ok"] else f", and so does {as_it_is}"
        lines.append(
            f"Failures that break an expectation: {sum(not case['ok'] for case in cases):,}{remark}."
        )
    return lines


def search_outcome(better: dict[str, Any]) -> list[str]:
    if not better["changes"]:
        return ["The search found no better metrics."]
    before, after = better["before"], better["after"]
    lines = [
        f"Better metrics, which differ on {len({change['link'] for change in better['changes']}):,} links:",
        f"  busiest link, intact: {before['intact']:.1%} becomes {after['intact']:.1%}",
        f"  busiest link, worst case: {before['worst']:.1%} becomes {after['worst']:.1%}",
        f"  cases with an overload: {before['cases_overloaded']:,} becomes {after['cases_overloaded']:,}",
    ]
    if before["cases_past_sla"] or after["cases_past_sla"]:
        lines.append(f"  cases past an SLA: {before['cases_past_sla']:,} becomes {after['cases_past_sla']:,}")
    if before["delay_ms"] and after["delay_ms"]:
        lines.append(f"  mean delay, intact: {before['delay_ms']:.2f} ms becomes {after['delay_ms']:.2f} ms")
    return lines
