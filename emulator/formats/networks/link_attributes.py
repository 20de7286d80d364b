"""A link's settings, from whatever attributes or columns its file gives it."""

import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from emulator.errors import InputError, located, quoted
from emulator.formats.columns import Column, find_columns, ignored_note, unused_headings
from emulator.formats.numbers import BLANKS, NumberStyle
from emulator.network import units
from emulator.network.draft import Draft, DraftLink
from emulator.network.names import clean_name

HEADINGS = {
    "latency": "latency,delay,cost,weight",
    "bandwidth": "bandwidth,capacity,link speed raw,speed,bw",
    "distance": "distance,dist,length",
    "queue": "queue,max queue size",
    "loss": "loss,packet loss",
    "metric": "metric,igp metric,igp weight,igp cost,ospf cost,ospf weight,isis metric",
    "id": "id,link id",
}
_QUANTITIES = {
    "latency": units.LATENCY,
    "bandwidth": units.BANDWIDTH,
    "distance": units.DISTANCE,
    "queue": units.QUEUE,
    "loss": units.LOSS,
    "metric": units.METRIC,
}
# The Topology Zoo's free text, and the parts of its `LinkSpeedRaw`.
_ZOO_LABEL, _ZOO_PARTS = "LinkLabel", ("LinkSpeed", "LinkSpeedUnits")
_CARRIER = re.compile(r"\b(OC|STM|DS|T|E)[- ]?(\d{1,3})c?\b|\b(\d{0,3}) ?(GE|GbE|GigE)\b")
_CARRIER_STEP = {"OC": 51.84e6, "STM": 155.52e6}
_CARRIER_RATE = {
    "T1": 1.544e6,
    "DS1": 1.544e6,
    "T3": 44.736e6,
    "DS3": 44.736e6,
    "E1": 2.048e6,
    "E3": 34.368e6,
}
_SLOWEST_LIKELY = 9_600


class Edge(NamedTuple):
    where: str
    source: str
    target: str
    attributes: dict[str, str]
    one_way: bool | None = None


def read_links(edges: list[Edge], separator: str, draft: Draft) -> list[DraftLink]:
    typed = bool(separator)
    headings = list(dict.fromkeys(key for edge in edges for key in edge.attributes))
    with located(edges[0].where if edges else ""):
        columns = link_columns(headings if typed else _usable(headings), typed)
    read = {column.heading for column in columns.values()} | {"key", _ZOO_LABEL, *_ZOO_PARTS}
    draft.notes += ignored_note(
        "column" if typed else "link attribute", [heading for heading in headings if heading not in read]
    )
    _drop_what_says_nothing(columns, edges, typed, draft)
    numeric = [column.heading for setting, column in columns.items() if setting in _QUANTITIES]
    style = (
        NumberStyle((edge.attributes.get(heading, "") for edge in edges for heading in numeric), separator)
        if typed
        else None
    )
    links = []
    for edge in edges:
        with located(edge.where):
            links.append(_link(edge, columns, style))
    draft.notes += _doubts(columns, edges, links, typed)
    return links


def link_columns(headings: list[str], typed: bool = True) -> dict[str, Column]:
    """A table's unknown unit or misspelt heading is an error."""
    columns = find_columns(headings, HEADINGS)
    for setting, column in columns.items():
        if setting in _QUANTITIES and column.unit:
            _QUANTITIES[setting].scale(column.unit)
    if typed:
        unused_headings(headings, columns, HEADINGS)
    if "bandwidth" in columns and columns["bandwidth"].heading == "bw":
        # Mininet's name, and its unit.
        columns["bandwidth"] = columns["bandwidth"]._replace(unit="Mbps")
    return columns


def _usable(headings: list[str]) -> list[str]:
    """A program's `cost_usd` or `delay_jitter` is not a slip but something else."""
    usable = []
    for heading in headings:
        with suppress(InputError):
            if link_columns([heading], typed=False):
                usable.append(heading)
    return usable


def _drop_what_says_nothing(columns: dict[str, Column], edges: list[Edge], typed: bool, draft: Draft) -> None:
    def values(setting: str) -> list[str]:
        return [edge.attributes.get(columns[setting].heading, "") for edge in edges]

    if "id" in columns and not typed and max(Counter(filter(None, values("id"))).values(), default=0) > 1:
        draft.notes.append("the links' ids repeat, so they go by their ends")
        del columns["id"]
    if "latency" in columns and columns["latency"].heading.casefold() == "weight":
        has_lengths = draft.geographic or "distance" in columns
        if has_lengths and set(values("latency")) <= {"", "1", "1.0", "1,0"}:
            draft.notes.append("every weight is 1, so latencies come from distance")
            del columns["latency"]


def _link(edge: Edge, columns: dict[str, Column], style: NumberStyle | None) -> DraftLink:
    cells = {setting: edge.attributes.get(column.heading, "").strip() for setting, column in columns.items()}
    amounts = {
        setting: quantity.parse(style.plain(cell) if style else cell, columns[setting].unit)
        for setting, quantity in _QUANTITIES.items()
        if (cell := cells.get(setting, "")).casefold() not in BLANKS
        and not (setting == "bandwidth" and not style and cell in ("0", "0.0"))
    }
    return DraftLink(
        edge.source,
        edge.target,
        id=clean_name(cells["id"]) if cells.get("id") else None,
        latency=round(amounts["latency"]) if "latency" in amounts else None,
        bandwidth=amounts.get("bandwidth") or _carrier_rate(edge.attributes.get(_ZOO_LABEL, "")),
        queue=amounts.get("queue"),
        loss=amounts.get("loss"),
        metric=amounts.get("metric"),
        one_way=edge.one_way,
        distance_km=amounts.get("distance"),
    )


def _carrier_rate(label: str) -> float | None:
    """The line rate of OC-192c, STM16, DS-3, 10GE and the like."""
    if not (match := _CARRIER.search(label)):
        return None
    if match[4]:
        return int(match[3] or 1) * 1e9 or None
    return _CARRIER_STEP.get(match[1], 0) * int(match[2]) or _CARRIER_RATE.get(match[1] + match[2])


def _doubts(columns: dict[str, Column], edges: list[Edge], links: list[DraftLink], typed: bool) -> list[str]:
    notes = []
    latency, bandwidth = columns.get("latency"), columns.get("bandwidth")
    if latency and not typed and latency.heading.casefold() in ("cost", "weight"):
        notes.append(f"read {quoted(latency.heading)} as latency in ms")
    labelled = sum(
        bool(link.bandwidth and not (bandwidth and edge.attributes.get(bandwidth.heading)))
        for link, edge in zip(links, edges, strict=True)
    )
    if labelled:
        notes.append(
            f"links whose bandwidth comes from a carrier in their label, such as OC-192: {labelled:,}"
        )
    fastest = max((link.bandwidth or 0 for link in links), default=0)
    if bandwidth and not bandwidth.unit and 0 < fastest < _SLOWEST_LIKELY:
        notes.append(
            f"no link is faster than {fastest:g} bit/s; if {quoted(bandwidth.heading)} is in Mbit/s, "
            "add that to its name, or set `topology.scale_bandwidth` to 1e6"
        )
    return notes
