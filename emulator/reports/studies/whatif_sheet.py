"""A what-if study's findings in words, for the terminal and the page."""

from typing import Any

from emulator.network.units import bit_rate_text
from emulator.reports.run.summary_sheet import busiest, percent
from emulator.scenario.expect import SHARES

TERMS = {
    "Peak s": "is when the stretch that is worst for this case begins, or the failure if that is later",
    "Loss": "is the share of packets that did not arrive, from the failure on",
    "Recovery ms": "is how long it took until every route that still can work did",
    "Delay ms": "is the mean of the packets that arrived",
    "Pairs cut": "counts the ordered pairs of nodes that are left with no path",
    "Utilisation": "is the traffic offered to the busiest link over its bandwidth; past 100% it drops",
    "Transfer ms": "is the mean time of the transfers that ended after the failure",
    "Goodput": "is the payload that TCP delivered in order, from the failure on",
    "Misses": "are the scenario's expectations that the case breaks, or the error that ended its run",
}
_IN_COLUMNS = ("loss", "recovery_s", "delay_ms.mean", "pairs_cut", "utilisation.max")


def method(found: dict[str, Any]) -> list[str]:
    count = len(found["cases"])
    sampled = f" Sampling is up to 1 in {found['sampling']:,}." if found["sampling"] > 1 else ""
    counted = (
        "The scenario varies, so loss, delay and utilisation are each the worst of several stretches of it."
        if _has_peaks(found)
        else "Each one's figures count from that time on."
    )
    return [
        f"{count:,} failures at {found['at_s']:g} s, routed by {found['router']}, the worst first.",
        counted + sampled,
    ]


def _has_peaks(found: dict[str, Any]) -> bool:
    return any(case["whole_run"] for case in (found["baseline"], *found["cases"]))


def worst(found: dict[str, Any]) -> str:
    if "tcp" in (case := found["cases"][0]) and "tcp" in found["baseline"]:
        goodput, usual = (bit_rate_text(one["tcp"]["goodput_bps"]) for one in (case, found["baseline"]))
        return (
            f"The worst failure is {case['kind']} {case['label']}. It leaves a goodput of {goodput}, against "
            f"{usual} with nothing failed. Transfers left unfinished: {case['tcp']['unfinished']:,}."
        )
    finished = [case for case in found["cases"] if case["loss"] is not None]
    if not finished:
        return "No case has a figure for its loss."
    case = max(finished, key=lambda case: case["loss"])
    if not case["loss"]:
        return "No failure loses a packet."
    return (
        f"The most harmful failure is {case['kind']} {case['label']}, which loses {percent(case['loss'])} of "
        f"packets, against {percent(found['baseline']['loss'])} with nothing failed."
    )


def conclusions(found: dict[str, Any], has_expectations: bool) -> list[str]:
    lines = [f"Single points of failure: {', '.join(found['single_points']) or 'none'}"]
    if has_expectations:
        lines.append(
            f"Cases that break an expectation: {sum(bool(case['missed']) for case in found['cases']):,}"
        )
    if errors := sum(bool(case["error"]) for case in (found["baseline"], *found["cases"])):
        lines.append(f"Runs that ended with an error: {errors:,}")
    if found["baseline"]["missed"]:
        lines.append("The scenario breaks an expectation even when nothing more fails.")
    return lines


def cases_table(found: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The first row is the scenario as it is."""
    has_bandwidths = (found["baseline"]["utilisation"] or {}).get("max") is not None
    has_tcp = any("tcp" in case for case in found["cases"])
    has_peaks = _has_peaks(found)
    applies = {"Peak s": has_peaks, "Utilisation": has_bandwidths, "Transfer ms": has_tcp, "Goodput": has_tcp}
    headings = ["Failed", *(term for term in TERMS if applies.get(term, True))]

    def row(name: str, case: dict[str, Any]) -> list[str]:
        if case["error"]:
            return [name, *["-"] * (len(headings) - 2), case["error"]]
        return [
            name,
            *([f"{case['at_s']:,.10g}"] if has_peaks else []),
            percent(case["loss"]),
            "never" if case["recovery_s"] is None else f"{case['recovery_s'] * 1e3:,.0f}",
            "-" if case["delay_ms"] is None else f"{case['delay_ms']:.2f}",
            f"{case['pairs_cut']:,}",
            *([busiest(case["utilisation"])] if has_bandwidths else []),
            *(_tcp_cells(case["tcp"]) if has_tcp else []),
            "; ".join(map(_miss, case["missed"], case["missed_values"])),
        ]

    failures = (row(f"{one['kind']} {one['label']}", one) for one in found["cases"])
    return headings, [row("nothing", found["baseline"]), *failures]


def _miss(words: str, value: float | None) -> str:
    """With the value, if no column has it."""
    figure = words.partition(" ")[0]
    if value is None or figure in _IN_COLUMNS or words.endswith(")"):
        return words
    shown = percent(value) if figure in SHARES else f"{value:,.0f}" if value >= 1_000 else f"{value:.4g}"
    return f"{words} (it is {shown})"


def _tcp_cells(tcp: dict[str, Any]) -> list[str]:
    mean = tcp["completion_ms"]["mean"]
    time = (
        f"{tcp['unfinished']:,} unfinished" if tcp["unfinished"] else "-" if mean is None else f"{mean:,.1f}"
    )
    return [time, bit_rate_text(tcp["goodput_bps"])]
