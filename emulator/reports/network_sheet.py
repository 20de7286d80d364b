"""A network in words, and the list of what is bundled."""

from collections import defaultdict
from typing import Any

from rich.table import Table

from emulator.reports.text import Blocks, Whole, table


def catalogue_table(scenarios: dict[str, str], routers: dict[str, str], networks: list[str]) -> Table:
    members = defaultdict(list)
    for name in networks:
        members[name.split("/")[0]].append(name)
    collections = {
        f"{collection}/…": f"{len(names)}, such as {names[0]} and {names[len(names) // 3]}"
        for collection, names in members.items()
    }
    built = Table(box=None, show_header=False, pad_edge=False)
    built.add_column(no_wrap=True)
    for title, entries in {"Scenarios": scenarios, "Routers": routers, "Networks": collections}.items():
        built.add_row(title, style="bold")
        for name, description in entries.items():
            built.add_row(f"  {name}", description)
        built.add_row()
    return built


def network_text(facts: dict[str, Any], with_links: bool) -> Blocks:
    yield from (f"{label:<16}{value}" for label, value in _rows(facts))
    if with_links:
        yield Whole(_link_table(facts["link_details"]))


def _link_table(links: list[dict[str, Any]]) -> Table:
    has_disciplines = any(link["discipline"] != "fifo" for link in links)
    rows = [
        [
            link["id"],
            f"{link['from']} {'→' if link['one_way'] else '↔'} {link['to']}",
            _amount(link["latency_ms"], 1, "ms"),
            link["latency_from"],
            _amount(link["bandwidth_bps"], 1e6, "Mbit/s"),
            link["bandwidth_from"],
            " / ".join(f"{link[key]:g}" for key in ("metric", "reverse_metric") if link[key]),
            *[link["discipline"]] * has_disciplines,
            ", ".join(link["groups"]),
        ]
        for link in links
    ]
    headings = ["Link", "Ends", "Latency", "from", "Bandwidth", "from", "Metric"]
    return table([*headings, *["Discipline"] * has_disciplines, "Groups"], rows, text_column=1)


def _rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    nodes, ends, bridges = facts["nodes"], facts["endpoints"], facts["bridges"]
    one_way = sum(link["one_way"] for link in facts["link_details"])
    kinds = _counted({"two-way": facts["links"] - one_way, "one-way": one_way})
    rows = [
        ("Nodes", f"{nodes:,}"),
        ("Links", kinds or "0"),
        ("Components", f"{facts['components']:,}"),
        ("Reachable", f"{facts['pairs_reachable']:,} of {ends * (ends - 1):,} ordered pairs"),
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
    metrics = [link[key] for link in facts["link_details"] for key in ("metric", "reverse_metric")]
    if stated := list(filter(None, metrics)):
        span = " to ".join(dict.fromkeys(f"{end(stated):,.12g}" for end in (min, max)))
        rows.append(("Metrics", f"{span}; the diameter does not go by them"))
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
