"""`qroute inspect`."""

import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

from emulator.cli import common
from emulator.errors import Caveat

if TYPE_CHECKING:
    from rich.table import Table

_FOR_THE_BOUND = ("traffic", "history", "duration")


def inspect(
    topology: common.TopologyArgument,
    directed: common.DirectedOption = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
    bound: Annotated[
        bool, typer.Option("--bound", help="Find the capacity bound even if that is slow.")
    ] = False,
    links: Annotated[
        bool, typer.Option("--links", help="List every link, and where its values came from.")
    ] = False,
    as_json: common.JsonOption = False,
) -> None:
    """Describe a network as qroute reads it."""
    from emulator.network.description import describe
    from emulator.scenario.notes import notes_as_json
    from emulator.scenario.traffic.bound import bound_of

    with common.plain_errors():
        plan = common.network_plan(topology, seed, common.overrides(assignments, directed), _FOR_THE_BOUND)
        common.require_drawn_network(plan, seed)
        facts, found = describe(plan.topology), bound_of(plan, always=bound)
    notes = list(plan.notes)
    facts["groups"] = list({**plan.topology.groups, **plan.scenario.topology.groups})
    facts["capacity_bound_pps"] = found.rate if found and found.rate < math.inf else None
    if found is None:
        notes.append("the capacity bound is slow to find on a network this large; --bound asks for it")
    elif found.unreachable_pairs:
        notes.append(
            Caveat(f"pairs with traffic but no path, which the bound leaves out: {found.unreachable_pairs:,}")
        )
    if as_json:
        common.print_json(facts | notes_as_json(notes))
    else:
        for label, value in _rows(facts):
            print(f"{label:<16}{value}")
        if links:
            common.print_whole(_link_table(facts["link_details"]))
    common.print_notes(notes)


def _link_table(links: list[dict[str, Any]]) -> "Table":
    rows = [
        [
            link["id"],
            f"{link['from']} {'→' if link['one_way'] else '↔'} {link['to']}",
            _amount(link["latency_ms"], 1, "ms"),
            link["latency_from"],
            _amount(link["bandwidth_bps"], 1e6, "Mbit/s"),
            link["bandwidth_from"],
            " / ".join(f"{link[key]:g}" for key in ("metric", "reverse_metric") if link[key]),
            ", ".join(link["groups"]),
        ]
        for link in links
    ]
    return common.table(
        ["Link", "Ends", "Latency", "from", "Bandwidth", "from", "Metric", "Groups"], rows, text_column=1
    )


def _rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    nodes, bridges = facts["nodes"], facts["bridges"]
    one_way = sum(link["one_way"] for link in facts["link_details"])
    kinds = _counted({"two-way": facts["links"] - one_way, "one-way": one_way})
    rows = [
        ("Nodes", f"{nodes:,}"),
        ("Links", kinds or "0"),
        ("Components", f"{facts['components']:,}"),
        ("Reachable", f"{facts['pairs_reachable']:,} of {nodes * (nodes - 1):,} ordered pairs"),
    ]
    if facts["links"]:
        rows += [
            ("Bridges", f"{len(bridges):,}: {_some(bridges, 12)}" if bridges else "none"),
            ("Diameter", f"{facts['diameter_hops']:,} hops; {facts['diameter_ms']:,.6g} ms"),
            ("Latency", _span(facts["latency_ms"], 1, "ms")),
            ("Latency from", _counted(facts["latency_from"])),
            ("Bandwidth", _span(facts["bandwidth_bps"], 1e6, "Mbit/s")),
            ("Bandwidth from", _counted(facts["bandwidth_from"])),
        ]
    if facts["capacity_bound_pps"]:
        rows.append(("Capacity bound", f"{facts['capacity_bound_pps']:,.0f} packets/s of this traffic"))
    if facts["groups"]:
        rows.append(("Risk groups", _some(facts["groups"], 12)))
    if facts["demands"]:
        rows.append(("Demands", f"{facts['demands']:,}, in all {facts['total_demand']:,.10g}"))
    return [*rows, ("Names", _some(facts["node_names"], 60))]


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (", …" if len(names) > most else "")


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)


def _span(span: dict[str, float | None], scale: float, unit: str) -> str:
    return " to ".join(dict.fromkeys(_amount(span[end], scale, unit) for end in ("min", "max")))


def _amount(amount: float | None, scale: float, unit: str) -> str:
    return "unlimited" if amount is None else f"{amount / scale:,.6g} {unit}"
