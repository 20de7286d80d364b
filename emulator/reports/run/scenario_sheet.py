"""What was run, in words, for the top of a page."""

from collections.abc import Mapping

from emulator.errors import listed
from emulator.network.units import SECOND, bit_rate_text
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.spec import Flow

_MOST_LISTED = 6
_PATTERNS = {
    "uniform": "between all pairs",
    "hotspot": "with a hotspot",
    "gravity": "between all pairs, by their weights",
    "matrix": "by a demand matrix",
    "trace": "from a trace",
    "counters": "as estimated from counters",
}


def scenario_facts(plan: Plan, changes: Mapping[str, object]) -> dict[str, str]:
    """`changes` are the settings given on the command line."""
    scenario, topology = plan.scenario, plan.topology
    speeds = sorted({link.bandwidth for link in topology.links})
    ends = dict.fromkeys(
        "no limit" if one == float("inf") else bit_rate_text(one) for one in speeds[:: len(speeds) - 1 or 1]
    )
    warmup = f"; the first {_seconds(scenario.warmup)} is left out of the figures" if scenario.warmup else ""
    faults = [f"{one.action} at {_when(plan, one.at)}" for one in plan.incidents]
    disciplines = list(map(str, dict.fromkeys(link.discipline for link in plan.every_link)))
    facts = {
        "Network": f"{len(topology.nodes):,} nodes and {len(topology.links):,} links",
        "Bandwidth": " to ".join(ends),
        "Queues": "" if disciplines == ["fifo"] else listed(disciplines or [""], _MOST_LISTED),
        "Classes": ", ".join(
            one.name + f" (weight {one.weight:g})" * (one.weight != 1) for one in plan.classes
        ),
        "Traffic": listed([_traffic(demand) for demand in plan.demands] or ["none"], _MOST_LISTED),
        "Time": _seconds(scenario.duration) + warmup,
        "Faults": listed(faults or ["none"], _MOST_LISTED),
        "Expected": "; ".join(f"{one.figure} {one.condition}" for one in plan.expectations),
        "Changed": "; ".join(f"{key} = {value}" for key, value in changes.items() if key != "tables"),
    }
    return {term: text for term, text in facts.items() if text}


def _traffic(demand: Demand) -> str:
    traffic = demand.traffic
    if isinstance(traffic, Flow):
        where = f"from {traffic.source} to {traffic.destination}"
    else:
        where = _PATTERNS[traffic.pattern]
    start = f" from {_seconds(traffic.start)}" if traffic.start else ""
    stop = f" until {_seconds(traffic.stop)}" if traffic.stop else ""
    its_class = f" of {traffic.traffic_class}" if traffic.traffic_class else ""
    return f"{demand.volume_text}{its_class} {where}{start}{stop}"


def _when(plan: Plan, time: int) -> str:
    calendar = plan.scenario.calendar
    return calendar.time_at(time).replace("T", " ") if calendar else _seconds(time)


def _seconds(time: int) -> str:
    return f"{time / SECOND:,.10g} s"
