"""`qroute inspect`."""

import math
from typing import Annotated, Any

import typer

from emulator.cli import common


def inspect(
    topology: common.TopologyArgument,
    directed: common.DirectedOption = None,
    assignments: common.SetOption = None,
    bound: Annotated[
        bool, typer.Option("--bound", help="Find the capacity bound even if that is slow.")
    ] = False,
    as_json: common.JsonOption = False,
) -> None:
    """Describe a network as qroute reads it."""
    from emulator.network.description import describe
    from emulator.scenario.bound import bound_of
    from emulator.scenario.loader import load

    with common.plain_errors():
        plan = load(topology, overrides=common.overrides(assignments, directed))
        facts, found = describe(plan.topology), bound_of(plan, always=bound)
    facts["capacity_bound_pps"] = found.rate if found and found.rate < math.inf else None
    if found is None:
        facts["notes"].append(
            "the capacity bound is slow to find on a network this large; --bound asks for it"
        )
    elif found.unreachable_pairs:
        facts["notes"].append(
            f"pairs with traffic but no path, which the bound leaves out: {found.unreachable_pairs:,}"
        )
    if as_json:
        common.print_json(facts)
    else:
        for label, value in _rows(facts):
            print(f"{label:<16}{value}")


def _rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    nodes = facts["nodes"]
    names = ", ".join(facts["node_names"][:60]) + (", …" if nodes > 60 else "")
    origins = ", ".join(f"{count:,} {origin}" for origin, count in facts["latency_from"].items())
    rows = [
        ("Nodes", f"{nodes:,}"),
        ("Links", f"{facts['links']:,} {'one-way' if facts['directed'] else 'two-way'}"),
        ("Components", f"{facts['components']:,}"),
        ("Reachable", f"{facts['pairs_reachable']:,} of {nodes * (nodes - 1):,} ordered pairs"),
    ]
    if facts["links"]:
        rows += [
            ("Latency", _span(facts["latency_ms"], 1, "ms")),
            ("Latency from", origins),
            ("Bandwidth", _span(facts["bandwidth_bps"], 1e6, "Mbit/s")),
        ]
    if facts["capacity_bound_pps"]:
        rows.append(("Capacity bound", f"{facts['capacity_bound_pps']:,.6g} packets/s of this traffic"))
    if facts["total_demand"]:
        rows.append(("Total demand", f"{facts['total_demand']:,.10g}"))
    return [*rows, ("Names", names), *(("Note", note) for note in facts["notes"])]


def _span(span: dict[str, float | None], scale: float, unit: str) -> str:
    ends = [
        "unlimited" if end is None else f"{end / scale:,.6g} {unit}" for end in (span["min"], span["max"])
    ]
    return " to ".join(dict.fromkeys(ends))
