"""Edge lists: a table with one link a row."""

import difflib
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from emulator.errors import InputError, located, quoted, unknown
from emulator.formats.table import NumberStyle, Row, read_table
from emulator.network import units
from emulator.network.draft import Draft, DraftLink, clean_name, likeness
from emulator.network.limits import MAX_LINKS, check_count

# Where a table has several headings for one setting, the first listed here wins.
_HEADINGS = {
    "source": ("source", "from", "src"),
    "target": ("target", "to", "dst", "destination"),
    "latency": ("latency", "delay", "cost", "weight"),
    "bandwidth": ("bandwidth", "capacity"),
    "queue": ("queue",),
    "loss": ("loss",),
    "metric": ("metric",),
    "id": ("id",),
    "type": ("type",),
}
_QUANTITIES = {
    "latency": units.LATENCY,
    "bandwidth": units.BANDWIDTH,
    "queue": units.QUEUE,
    "loss": units.LOSS,
    "metric": units.METRIC,
}
_NAME_AND_UNIT = re.compile(r"#?\s*([A-Za-z]+)[\s_(\[-]*(?:in )?(.*?)[)\]]?")


@dataclass(frozen=True)
class _Column:
    index: int
    unit: str


def read_edge_list(path: Path, directed: bool | None = None) -> Draft:
    table = read_table(path, _is_header, "source,target,latency")
    header = next(table)
    draft = Draft()
    with located(f"{path}:{header.line}"):
        columns = _columns(header.cells, draft.notes)
    rows = list(islice(table, MAX_LINKS + 1))
    if not rows:
        raise InputError("the table lists no links", f"{path}:{header.line}")
    with located(f"{path}:{rows[-1].line}"):
        check_count(len(rows), MAX_LINKS, "links")

    numeric = [column.index for setting, column in columns.items() if setting in _QUANTITIES]
    style = NumberStyle(row.cells[index] for row in rows for index in numeric)
    spellings: dict[str, str] = {}
    first_lines: dict[tuple[str, str], int] = {}
    for row in rows:
        with located(f"{path}:{row.line}"):
            link = _link(row, columns, style)
            for name in (link.source, link.target):
                _check_spelling(name, spellings)
            draft.add_link(link)
        if link.source != link.target:
            first_lines.setdefault((link.source, link.target), row.line)

    # Gephi's tables, which Gilbert's programs write, say how to read their rows.
    types = {row.cells[columns["type"].index].casefold() for row in rows} if "type" in columns else set()
    if directed is None and types in ({"directed"}, {"undirected"}):
        directed = types == {"directed"}
    both_ways = [pair for pair in first_lines if pair[::-1] in first_lines]
    draft.directed = _is_directed(first_lines, both_ways, path) if directed is None else directed
    if both_ways and not draft.directed:
        draft.notes.append(f"pairs listed both ways became parallel links: {len(both_ways) // 2}")
    return draft


def _split(heading: str) -> tuple[str, str]:
    match = _NAME_AND_UNIT.fullmatch(heading)
    return (match[1].casefold(), match[2]) if match else (heading.casefold(), "")


def _is_header(cells: list[str]) -> bool:
    names = {name for name, rest in map(_split, cells) if " " not in rest}
    return all(names.intersection(_HEADINGS[end]) for end in ("source", "target"))


def _columns(headings: list[str], notes: list[str]) -> dict[str, _Column]:
    split = [_split(heading) for heading in headings]
    columns = {}
    for setting, names in _HEADINGS.items():
        found = [
            (names.index(name), bool(unit) and setting not in _QUANTITIES, index)
            for index, (name, unit) in enumerate(split)
            if name in names
        ]
        found.sort()
        if len(found) > 1 and found[0][:2] == found[1][:2]:
            first, second = (quoted(headings[index]) for *_, index in found[:2])
            raise InputError(f"both {first} and {second} could be the {setting}; keep one")
        if found:
            index = found[0][2]
            columns[setting] = _Column(index, split[index][1])
            if setting in _QUANTITIES and split[index][1]:
                _QUANTITIES[setting].scale(split[index][1])

    used = {column.index for column in columns.values()}
    missing = [names[0] for setting, names in _HEADINGS.items() if setting not in (*columns, "type")]
    for index, heading in enumerate(headings):
        if heading and index not in used:
            if difflib.get_close_matches(split[index][0], missing, cutoff=0.8):
                raise unknown("column", heading, missing)
            notes.append(f"ignored the column {quoted(heading)}")
    return columns


def _link(row: Row, columns: dict[str, _Column], style: NumberStyle) -> DraftLink:
    cells = {setting: row.cells[column.index] for setting, column in columns.items()}
    for end in ("source", "target"):
        if not cells[end]:
            raise InputError(f"the row has no {end}")
    amounts = {
        setting: quantity.parse(style.plain(cells[setting]), columns[setting].unit)
        for setting, quantity in _QUANTITIES.items()
        if cells.get(setting)
    }
    return DraftLink(
        clean_name(cells["source"]),
        clean_name(cells["target"]),
        id=clean_name(cells["id"]) if cells.get("id") else None,
        latency=round(amounts["latency"]) if "latency" in amounts else None,
        bandwidth=amounts.get("bandwidth"),
        queue=amounts.get("queue"),
        loss=amounts.get("loss"),
        metric=amounts.get("metric"),
    )


def _check_spelling(name: str, spellings: dict[str, str]) -> None:
    earlier = spellings.setdefault(likeness(name), name)
    if earlier != name:
        raise InputError(
            f"{quoted(name)} and {quoted(earlier)} differ only in letter case or the like; "
            "spell them alike if they are one node, or rename one"
        )


def _is_directed(
    first_lines: dict[tuple[str, str], int], both_ways: list[tuple[str, str]], path: Path
) -> bool:
    if not both_ways or len(both_ways) == len(first_lines):
        return bool(both_ways)
    lone = next(pair for pair in first_lines if pair[::-1] not in first_lines)
    raise InputError(
        f"{' to '.join(both_ways[0])} is listed both ways but {' to '.join(lone)} only one way, so the "
        "links could be directed or not; pass --directed or --undirected, or set `directed` under `topology`",
        f"{path}:{first_lines[both_ways[0][::-1]]}",
    )
