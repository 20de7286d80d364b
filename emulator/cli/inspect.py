"""`qroute inspect`."""

from typing import Any

from emulator.cli import common


def inspect(
    topology: common.TopologyArgument,
    directed: common.DirectedOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Describe a network as qroute reads it."""
    from emulator.network.description import describe
    from emulator.scenario.loader import load

    with common.plain_errors():
        facts = describe(load(topology, overrides=common.overrides(None, directed)).topology)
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
    if facts["total_demand"]:
        rows.append(("Total demand", f"{facts['total_demand']:,.10g}"))
    return [*rows, ("Names", names), *(("Note", note) for note in facts["notes"])]


def _span(span: dict[str, float | None], scale: float, unit: str) -> str:
    ends = [
        "unlimited" if end is None else f"{end / scale:,.6g} {unit}" for end in (span["min"], span["max"])
    ]
    return " to ".join(dict.fromkeys(ends))
