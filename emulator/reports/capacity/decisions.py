"""The answers to `--upgrade`, `--better-metrics` and `--availability`, for the terminal and the page."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from emulator.errors import listed
from emulator.network.units import bit_rate_text
from emulator.reports.run.summary_sheet import direction, percent, plural
from emulator.studies.capacity.availability import MINUTES_A_YEAR

MOST_NAMES = 5
_ORDERS = {
    "by direction": "In this order, no line on the way makes the worst case worse than it is now.",
    "by link": "In this order, no step makes the worst case worse than it is now, if both ends of a link "
    "change at once.",
    None: "No order was found in which no step makes the worst case worse or overloads the intact network "
    "more, so make the changes together.",
}


class Section(NamedTuple):
    """Some sentences, and a table that has these `cells` for each of its `rows`, which are so many `what`."""

    heading: str
    lines: list[str]
    rows: list[Any]
    cells: Callable[[Any], dict[str, str]]
    what: str


def sections(found: Mapping[str, Any]) -> Iterator[Section]:
    if better := found.get("better_metrics"):
        yield Section(
            "Better metrics",
            _of_metrics(better, found.get("limit", 0)),
            better["changes"],
            _change_row,
            "changes",
        )
    if "upgrade" in found:
        yield Section("Upgrades", of_upgrades(found), found["upgrades"], _upgrade_row, "upgrades")
    if cuts := found.get("new_links"):
        lines = ["No larger circuit helps traffic that is cut off. That needs a new link."]
        yield Section("New links", lines, cuts, _new_link_row, "parts")
    if "availability" in found:
        yield Section("Availability", of_availability(found), found["availability"], _demand_row, "demands")
        if costliest := found["downtime"]["costliest"]:
            lines = ["These failures cost most, by their time and the traffic that they harm."]
            yield Section("Costliest failures", lines, costliest, _costly_row, "failures")


def failure_name(row: Mapping[str, Any]) -> str:
    """Several at once go by their ids alone, or no table would hold them."""
    if "+" in (row["failure_kind"] or ""):
        return str(row["failure"])
    return " ".join(filter(None, (row["failure_kind"], row["failure_label"])))


def _of_metrics(better: Mapping[str, Any], limit: float) -> list[str]:
    if not better["changes"] and better["keeps_limit"]:
        return [f"The metrics already keep every link within {percent(limit)}."]
    missed = [f"No metrics were found that keep every link within {percent(limit)}."] * (
        better["keeps_limit"] is False
    )
    if not better["changes"]:
        return ["The search found no better metrics.", *missed]
    before, after = better["before"], better["after"]
    figures = {
        "intact": ("busiest link, intact", "{:.1%}"),
        "worst": ("busiest link, worst case", "{:.1%}"),
        "ceiling": ("highest ceiling", "{:.1%}"),
        "cases_overloaded": ("cases with an overload", "{:,}"),
        "cases_past_sla": ("cases past an SLA", "{:,}"),
        "delay_ms": ("mean delay, intact", "{:.2f} ms"),
    }
    return [
        f"Better metrics, which differ on {plural(links_changed(better), 'link')}:",
        *(
            f"  {name}: {shape.format(before[key] or 0)} becomes {shape.format(after[key] or 0)}"
            for key, (name, shape) in figures.items()
            if before.get(key) or after.get(key)
        ),
        *missed,
        _ORDERS[better["safe_order"]],
    ]


def links_changed(better: Mapping[str, Any]) -> int:
    return len({change["link"] for change in better["changes"]})


def _change_row(change: Mapping[str, Any]) -> dict[str, str]:
    return {
        "Link": direction(change),
        "Old": f"{change['old']:g}",
        "New": f"{change['new']:g}",
        "Step": str(change["step"] or ""),
        "Worst after it": f"{change['worst']:.1%}" if change["step"] else "",
    }


def of_upgrades(found: Mapping[str, Any]) -> list[str]:
    plan, limit = found["upgrade"], percent(found["upgrade"]["limit"])
    steps, saved = plan["steps"], plan["saved_by_metrics"]
    given = "With the new metrics, no" if plan["has_new_metrics"] else "No"
    lines = [f"{given} circuit needs to be larger to keep within {limit}."] * (not plan["unmended"])
    if steps:
        added = f"{plural(steps, 'step')} of {bit_rate_text(plan['step_bps'])}"
        kept = f"To keep within {limit}{' with the new metrics' * plan['has_new_metrics']}"
        lines = [f"{kept}, add {added} to {plural(len(found['upgrades']), 'circuit')}."]
    if plan["has_new_metrics"]:
        lines.append(f"With today's metrics it would take {plural(steps + saved, 'step')}.")
    elif saved:
        lines.append(
            f"Better metrics would save {saved:,} of the steps; add --better-metrics FILE for that plan."
        )
    elif steps and saved == 0:
        lines.append("No metrics were found that would save a step.")
    if held := plan["unmended"]:
        lines.append(
            f"These links still pass {limit}, at a size that an event gives them: {listed(held, MOST_NAMES)}."
        )
    return lines


def _upgrade_row(upgrade: Mapping[str, Any]) -> dict[str, str]:
    tuned = upgrade["worst_with_new_metrics"]
    return {
        "Circuit": direction(upgrade),
        "Now": bit_rate_text(upgrade["bandwidth_bps"]),
        "Needed": bit_rate_text(upgrade["needed_bps"]),
        "Worst now": f"{upgrade['worst']:.1%}",
        "With new metrics": "" if tuned is None else f"{tuned:.1%}",
        "When failed": failure_name(upgrade),
    }


def _new_link_row(cut: Mapping[str, Any]) -> dict[str, str]:
    return {
        "New link from one of": listed(cut["nodes"], MOST_NAMES),
        "To one of": listed(cut["others"], MOST_NAMES),
        "Cut off": bit_rate_text(cut["bps"]),
        "When failed": failure_name(cut) + f", or {cut['failures'] - 1:,} more" * (cut["failures"] > 1),
    }


def of_availability(found: Mapping[str, Any]) -> list[str]:
    def least(key: str, words: str) -> str:
        row = min(found["availability"], key=lambda one: one[key][0])
        lost = (
            f"{row['nines'][key]:.1f} nines, or all but {row['minutes_a_year_not'][key]:,.1f} minutes a year"
        )
        return f"Every demand is {words} at least {_share(row[key][0])} of the time: {lost}."

    downtime = found["downtime"]
    left = f"the rest hold {downtime['not_tried'] * MINUTES_A_YEAR:,.4f} minutes a year, and count as down"
    return [
        least("connected", "connected"),
        least("carried", "carried in full"),
        f"That is from the {downtime['states']:,} likeliest states; {left}.",
    ]


def _share(share: float) -> str:
    """Rounded down, as it is a lower bound."""
    return f"{int(share * 1e7) / 1e5:.5f}%"


def _demand_row(row: Mapping[str, Any]) -> dict[str, str]:
    nines, minutes = row["nines"], row["minutes_a_year_not"]
    return {
        "Demand": f"{row['from']} to {row['to']}" + (f", {row['class']}" if "class" in row else ""),
        "Nines connected": f"{nines['connected']:.2f}",
        "Min a year cut off": f"{minutes['connected']:,.2f}",
        "Nines carried": f"{nines['carried']:.2f}",
        "Min a year not in full": f"{minutes['carried']:,.2f}",
        "Mostly when failed": failure_name(row),
    }


def _costly_row(row: Mapping[str, Any]) -> dict[str, str]:
    return {
        "Failed": failure_name(row),
        "Min a year": f"{row['minutes_a_year']:,.2f}",
        "Cut off": bit_rate_text(row["cut_off_bps"]) if row["cut_off_bps"] else "",
        "Meets an overload": bit_rate_text(row["squeezed_bps"]) if row["squeezed_bps"] else "",
        "Share": percent(row["share"]),
    }
