"""A link's settings, from whatever attributes or columns its file gives it."""

import re
from collections import defaultdict
from itertools import product
from typing import NamedTuple

from emulator.errors import Caveat, InputError, located, quoted
from emulator.formats.columns import Column, find_columns, ignored_note, refuse_slips, with_unit
from emulator.formats.networks.risk_groups import group_headings, groups_in
from emulator.formats.numbers import BLANKS, NumberStyle
from emulator.network import units
from emulator.network.draft import Draft, DraftLink
from emulator.network.names import clean_name


def _by_side(sides: str, words: str) -> str:
    """Each side before and after each word, as in `a end port` and `port a end`."""
    pairs = product(sides.split(","), words.split(","))
    return ",".join(f"{side} {word}$,{word} {side}$" for side, word in pairs)


_NEAR, _FAR = "from,source,src,local,a end,a side,a", "to,target,dst,remote,z end,b end,z side,b side,z,b"
_FORTH, _BACK = "forward,a z,a b,a to z,a to b,a end", "reverse,return,z a,b a,z to a,b to a,z end,b end"
_INTERFACE_WORDS = "interface,port,intf"
_METRIC_WORDS = "metric,igp metric,is is metric,ospf cost"
HEADINGS = {
    "latency": "latency,delay,one way delay,one way latency,propagation delay,link latency,link delay,ms$",
    "round trip": "rtt$,round trip time$,round trip delay$,round trip$,ping$",
    "cost": "cost,weight",
    "bandwidth": "bandwidth,capacity,link speed raw,speed,bw,link speed$,link capacity$,port speed$,"
    "line rate$,data rate$,bit rate$,kbps$,mbps$,gbps$",
    "distance": "distance,dist,length,fibre length$,fiber length$,cable length$,route length$,"
    "fibre km$,fiber km$,route km$,km$,miles$",
    "queue": "queue,max queue size,buffer$,buffer size$",
    "loss": "loss,packet loss",
    "metric": "metric,igp metric,igp weight,igp cost,ospf cost,ospf weight,is is metric,ospf metric,"
    "is is cost,ospf$,is is$,igp$," + _by_side(_FORTH, _METRIC_WORDS),
    "reverse metric": _by_side(_BACK, _METRIC_WORDS),
    "reverse latency": "reverse latency,reverse delay",
    "reverse bandwidth": "reverse bandwidth,reverse capacity",
    "source interface": _by_side(_NEAR, _INTERFACE_WORDS) + ",interface$",
    "target interface": _by_side(_FAR, _INTERFACE_WORDS),
    "id": "id,link id,circuit id$,circuit$",
    "reverse id": "reverse id$",
    "members": "members$,member count$,link count$,quantity$,qty$,multiplier$",
}
_QUANTITIES = {
    **dict.fromkeys(["latency", "round trip", "cost", "reverse latency"], units.LATENCY),
    **dict.fromkeys(["bandwidth", "reverse bandwidth"], units.BANDWIDTH),
    "distance": units.DISTANCE,
    "loss": units.LOSS,
    **dict.fromkeys(["metric", "reverse metric"], units.METRIC),
}
_OFTEN_MISSPELT = ("latency", "bandwidth", "distance", "queue", "loss", "metric")
# The Topology Zoo's free text. That, the parts of its `LinkSpeedRaw` and networkx's key need no note.
_ZOO_LABEL = "LinkLabel"
_ACCOUNTED_FOR = (_ZOO_LABEL, "LinkSpeed", "LinkSpeedUnits", "key")
_CARRIER = re.compile(r"\b(OC|STM|DS|T|E)[- ]?(\d{1,3})c?\b|\b(\d{0,3}) ?(GE|GbE|GigE)\b")
_CARRIER_STEP = {"OC": 51.84e6, "STM": 155.52e6}
_CARRIER_RATE = {"T1": 1.544e6, "T3": 44.736e6, "E1": 2.048e6, "E3": 34.368e6}
_MININET_UNITS = {"bandwidth": "Mbps", "loss": "%"}
_NO_METRIC = re.compile(r"^-\d|^[0.,]+$|[$€£¥]|[A-Z]{3}$|^[A-Z]{3} ")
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
        columns = link_columns(headings, typed)
    _settle_meanings(columns, edges, typed, draft)
    risks = group_headings(headings)
    others = [heading for heading in headings if heading not in (*_ACCOUNTED_FOR, *risks)]
    draft.notes += ignored_note("column" if typed else "link attribute", others, columns)
    numeric = [column.heading for setting, column in columns.items() if setting in (*_QUANTITIES, "queue")]
    cells = (edge.attributes.get(heading, "") for edge in edges for heading in numeric)
    style, links = NumberStyle(cells, separator) if typed else None, []
    for edge in edges:
        with located(edge.where):
            links.append(_link(edge, columns, risks, style))
    draft.notes += _doubts(columns, edges, links)
    return links


def link_columns(headings: list[str], typed: bool = True) -> dict[str, Column]:
    """A table's unknown unit or misspelt heading is an error."""
    columns = find_columns(["" if _is_stray(heading, typed) else heading for heading in headings], HEADINGS)
    for setting in columns.keys() & _QUANTITIES.keys():
        if unit := columns[setting].unit_of(_QUANTITIES[setting]):
            _QUANTITIES[setting].scale(unit)
            columns[setting] = columns[setting]._replace(unit=unit)
    if "queue" in columns:
        units.queue_limit(1, columns["queue"].unit)
    refuse_slips(headings, columns, _OFTEN_MISSPELT if typed else ())
    if "bandwidth" in columns and columns["bandwidth"].heading.casefold() == "bw":
        for setting in [one for one in _MININET_UNITS if one in columns and not columns[one].unit]:
            columns[setting] = columns[setting]._replace(unit=_MININET_UNITS[setting])
    return columns


def _is_stray(heading: str, typed: bool) -> bool:
    """A price, or a program's `delay_jitter`, is not a slip but something else."""
    for setting, (_, _, unit) in find_columns([heading], HEADINGS).items():
        if unit and setting == "queue" and not typed:
            return not units.is_unit(unit)
        if unit and setting in _QUANTITIES and (setting == "cost" or not typed):
            return not _QUANTITIES[setting].has_unit(unit)
    return False


def _settle_meanings(columns: dict[str, Column], edges: list[Edge], typed: bool, draft: Draft) -> None:
    """What some columns mean depends on the others, and on their values."""
    ids = columns.get("id")
    if ids and (not typed or "circuit" in ids.heading.casefold()) and _ids_repeat(edges, ids.heading):
        draft.notes.append("the links' ids repeat, so they go by their ends")
        del columns["id"]
    if round_trip := columns.get("round trip"):
        draft.notes.append(Caveat(f"a link that states no latency has half its {quoted(round_trip.heading)}"))
    if not (cost := columns.get("cost")):
        return
    costs = {edge.attributes.get(cost.heading, "") for edge in edges}
    costs = {cell for cell in costs if cell.casefold() not in BLANKS}
    is_time = cost.unit or "cost unit" in columns or any(cell.endswith("s") for cell in costs)
    rivals = columns.keys() & {"latency", "round trip", *([] if is_time else ["distance"])}
    if (rivals or draft.geographic) and cost.heading.casefold() == "weight" and costs <= {"1", "1.0", "1,0"}:
        del columns["cost"]
    elif rivals:
        del columns["cost"]
        # Prices, and weights that may be 0, are something else.
        if not is_time and "metric" not in columns and not any(map(_NO_METRIC.search, costs)):
            columns["metric"] = cost
            draft.notes.append(
                Caveat(f"read {quoted(cost.heading)} as the metric, beside a latency or a length")
            )
    elif not is_time and (draft.geographic or not typed):
        draft.notes.append(Caveat(f"read {quoted(cost.heading)} as latency in ms"))


def _ids_repeat(edges: list[Edge], heading: str) -> bool:
    """Other than on the two opposite rows of one circuit."""
    ends: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for edge in edges:
        if link_id := edge.attributes.get(heading):
            ends[link_id].append((edge.source, edge.target))
    return any(others not in ([], [first[::-1]]) for first, *others in ends.values())


def _link(edge: Edge, columns: dict[str, Column], risks: list[str], style: NumberStyle | None) -> DraftLink:
    cells = {setting: edge.attributes.get(column.heading, "").strip() for setting, column in columns.items()}
    if cells.get("members", "") not in ("", "1") and cells.get("bandwidth"):
        heading = quoted(columns["members"].heading)
        raise InputError(f"the bandwidth could be for one of the {heading} or for all; give only the total")
    for setting in [setting for setting in cells if f"{setting} unit" in cells]:
        cells[setting] = with_unit(cells[setting], cells[f"{setting} unit"] or columns[setting].unit)
    stated = {setting: cell for setting, cell in cells.items() if cell.casefold() not in BLANKS}
    plain = style.plain if style else str
    amounts = {
        setting: quantity.parse(plain(stated[setting]), columns[setting].unit)
        for setting, quantity in _QUANTITIES.items()
        if setting in stated
        and not (setting == "bandwidth" and not style and stated[setting] in ("0", "0.0"))
    }
    near, far = (stated.get(f"{end} interface") for end in ("source", "target"))
    half_trip = amounts["round trip"] / 2 if "round trip" in amounts else None
    latency = amounts.get("latency", amounts.get("cost", half_trip))
    return DraftLink(
        edge.source,
        edge.target,
        id=clean_name(cells["id"]) if cells.get("id") else None,
        latency=None if latency is None else round(latency),
        bandwidth=amounts.get("bandwidth") or _carrier_rate(edge.attributes.get(_ZOO_LABEL, "")),
        queue=units.queue_limit(plain(stated["queue"]), columns["queue"].unit) if "queue" in stated else None,
        loss=amounts.get("loss"),
        metric=amounts.get("metric"),
        one_way=edge.one_way,
        distance_km=amounts.get("distance"),
        reverse_id=clean_name(cells["reverse id"]) if cells.get("reverse id") else None,
        reverse_latency=round(amounts["reverse latency"]) if "reverse latency" in amounts else None,
        reverse_bandwidth=amounts.get("reverse bandwidth"),
        reverse_metric=amounts.get("reverse metric"),
        source_interface=near and clean_name(near),
        target_interface=far and clean_name(far),
        groups=groups_in(edge.attributes, risks),
    )


def _carrier_rate(label: str) -> float | None:
    """The line rate of OC-192c, STM16, DS-3, 10GE and the like."""
    if not (match := _CARRIER.search(label)):
        return None
    kind, number, gigabits, ethernet = match.groups()
    if ethernet:
        return int(gigabits or 1) * 1e9 or None
    return _CARRIER_STEP.get(kind, 0) * int(number) or _CARRIER_RATE.get(kind.replace("DS", "T") + number)


def _doubts(columns: dict[str, Column], edges: list[Edge], links: list[DraftLink]) -> list[str]:
    notes, bandwidth = list[str](), columns.get("bandwidth")
    labelled = sum(
        bool(link.bandwidth and not (bandwidth and edge.attributes.get(bandwidth.heading)))
        for link, edge in zip(links, edges, strict=True)
    )
    if labelled:
        notes.append(Caveat(f"links whose bandwidth comes from a label such as OC-192: {labelled:,}"))
    fastest = max((link.bandwidth or 0 for link in links), default=0)
    if bandwidth and not bandwidth.unit and 0 < fastest < _SLOWEST_LIKELY:
        notes.append(
            Caveat(
                f"no link is faster than {fastest:g} bit/s; if {quoted(bandwidth.heading)} is in Mbit/s, "
                "add that to its name, or set `topology.scale_bandwidth` to 1e6"
            )
        )
    return notes
