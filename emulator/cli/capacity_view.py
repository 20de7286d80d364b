"""A capacity study on a terminal."""

from typing import Any

from emulator.cli import common
from emulator.network.units import bit_rate_text
from emulator.reports.run.summary_sheet import direction, percent
from emulator.reports.studies.capacity_sheet import CURES, case_name, moment, search_outcome, verdict

_MOST_ROWS = 12


def show(found: dict[str, Any], has_expectations: bool, varies: bool) -> None:
    """If the network or its traffic `varies`, the cases say when they are worst."""
    print("\n".join(verdict(found, has_expectations)))
    cases = [found["baseline"], *found["cases"]]
    _print_table([_case_row(case, varies) for case in cases], "cases")
    links = sorted(
        (link for link in found["links"] if link["worst"]), key=lambda link: -round(link["worst"], 9)
    )
    _print_table([_link_row(link) for link in links], "directions")
    late = [(case, demand) for case in cases for demand in case["past_sla"]]
    late.sort(key=lambda one: -(one[1]["delay_ms"] or float("inf")) / one[1]["sla_ms"])
    _print_table([_late_row(*one) for one in late], "demands")
    if better := found.get("better_metrics"):
        print("", *search_outcome(better), sep="\n")
        changes = better["changes"]
        rows = [
            {"Link": direction(one), "Old": f"{one['old']:g}", "New": f"{one['new']:g}"} for one in changes
        ]
        _print_table(rows, "changes")


def _case_row(case: dict[str, Any], varies: bool) -> dict[str, str]:
    node, queued = case["busiest_node"], case["queued_delay_ms"]
    best = "" if case["best_possible"] is None else f"{case['best_possible']:.1%}"
    if best and case["best_possible_at_s"] != case["at_s"]:
        best += f" at {moment(case, 'best_possible_')}"
    return {
        "Failed": case_name(case),
        "Busiest link": direction(case["utilisation"]),
        "Utilisation": f"{case['utilisation']['max']:.1%}",
        "When": moment(case) if varies else "",
        "Busiest node": f"{node['max']:.1%} at {node['node']}" if node else "",
        "Best possible": best,
        "Cure": CURES[case["cure"]].brief if case["cure"] else "",
        "Loss": percent(case["loss"]) if case["loss"] else "",
        **{f"Queued {part} ms": f"{queued[part]:.2f}" if queued[part] else "" for part in queued},
        "Cut off": bit_rate_text(case["unrouted_bps"]) if case["unrouted_bps"] else "",
        "Past SLA": f"{case['sla_broken']:,}" if case["sla_broken"] else "",
        "Misses": "; ".join(case["missed"]),
    }


def _link_row(link: dict[str, Any]) -> dict[str, str]:
    return {
        "Link": direction(link),
        "Bandwidth": bit_rate_text(link["bandwidth_bps"]),
        "Intact": f"{link['utilisation']:.1%}",
        "Worst": f"{link['worst']:.1%}",
        "Worst when failed": f"{link['worst_failure_kind']} {link['worst_failure']}"
        if link["worst_failure"]
        else "nothing",
    }


def _late_row(case: dict[str, Any], demand: dict[str, Any]) -> dict[str, str]:
    return {
        "Past its SLA": f"{demand['from']} to {demand['to']}",
        "p99 ms": "cut off" if demand["delay_ms"] is None else f"{demand['delay_ms']:.2f}",
        "SLA ms": f"{demand['sla_ms']:g}",
        "When failed": case_name(case),
    }


def _print_table(rows: list[dict[str, str]], what: str) -> None:
    """The first rows, without the columns that are empty in them."""
    if not (shown := rows[:_MOST_ROWS]):
        return
    headings = [heading for heading in shown[0] if any(row[heading] for row in shown)]
    cells = [[row[heading] for heading in headings] for row in shown]
    print()
    common.print_whole(common.table(headings, cells, text_column=0))
    if len(rows) > _MOST_ROWS:
        print(f"{len(rows) - _MOST_ROWS:,} more {what} in --json or --out")
