"""Demand matrices: in a network's file, in REPETITA's, or in a table with a row or a cell for each pair."""

import math
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from emulator.errors import InputError, located, quoted
from emulator.formats.history.class_column import CLASS_HEADINGS, classes_in, knowing_classes
from emulator.formats.networks import repetita
from emulator.formats.networks.pyntm import pyntm_graph
from emulator.formats.networks.sources import reader_of
from emulator.formats.tables import states, times
from emulator.formats.tables.columns import ENDS, lacking, role_of, settled_by
from emulator.formats.tables.contents import Contents
from emulator.formats.tables.dates import Where
from emulator.formats.tables.grid import as_grid, grid_series
from emulator.formats.tables.numbers import BLANKS, NumberStyle
from emulator.formats.tables.records import TIME_PARTS, Recognise, Records, read_records
from emulator.formats.tables.sheets import find_sheet, refuse_shared_amounts, with_sheet
from emulator.formats.tables.table import NoHeaderError, read_rows
from emulator.formats.tables.times import TimeReading, Times
from emulator.formats.tables.unknown_columns import Rules, are_times, is_series
from emulator.formats.text import TextSource, has_several_sheets, is_file
from emulator.network import units
from emulator.network.topology import MatrixEntry

_HEADINGS = {
    **ENDS,
    "demand": "demand,volume,traffic,rate,value,amount,load,bandwidth,bw,throughput,"
    "bps,kbps,mbps,gbps,bytes,packets,pps,kbit s$,mbit s$,gbit s$,weight,flow,p95$,95th$,95th percentile$,"
    "peak$,peak traffic$,peak rate$,busy hour$,busy hour traffic$,offered load$,offered traffic$,bit rate$,"
    "bits per sec$,bits per second$,"
    "measured rate$,measured traffic$,"
    "committed bandwidth$,committed rate$,average$,avg$,mean$,a z$,a to z$,a b$,a to b$,forward$",
    "reverse demand": "reverse demand,reverse traffic,z a$,z to a$,b a$,b to a$,reverse$,return$",
    "sla": "sla,max latency,maximum latency,latency sla,latency budget,latency limit,max delay,delay budget",
    "packet size": "packet|pkt|frame size|length,mean|average|avg packet|pkt|frame size|length",
    "time": f"{times.HEADINGS},interval start$,period start$",
    **CLASS_HEADINGS,
    **TIME_PARTS,
    **states.HEADINGS,
}
_NEEDED = [*ENDS, "demand"]
_RULES = Rules(
    _HEADINGS,
    key=(*ENDS, "time", "class"),
    # Rows that these tell apart add up.
    harmless="class cos qos dscp service application vpn vrf lsp tunnel protocol name id",
    suspect={
        "demand": "demand traffic growth factor multiplier scale count qty quantity times",
        "direction": "direction bidirectional",
        "sla": "sla latency delay",
    },
    marks=r"^(all|(sub|grand )?totals?|overall|combined)\b|\b(each way|both ways|(each|both) directions?)\b",
    numbers=("demand",),
    holds={"time": are_times},
    has_sections=True,
)
# In a square table's corner, or in its title.
_ROWS_RECEIVE = re.compile(
    r"^(to|dst|dest\w*|egress)\W+(from|src|source|origin|ingress)"
    r"|\brows?\W+(are |is )?(the )?(to|dest|egress)"
    r"|\b(to|dst|dest\w*|egress)\W+(in |are |is )?(the )?(rows?|down)\b",
    re.I,
)
_PREFIXED = re.compile(r"\d ?[kMGT]$", re.I)
_ARROW = re.compile(r"([^<>→]*[^<>→=\s-]) ?(?:[-=]*>|→) ?([^<>→]+)")
_STAMP = re.compile(r"(?<!\d)((?:19|20)\d\d)-?(\d\d)-?(\d\d)[-_T ]?(\d\d)[-:h]?(\d\d)(?:[-:]?(\d\d))?(?!\d)")


@dataclass
class Matrices:
    """One file's demands. `times` has a value for each demand, or one for all."""

    where: str
    demands: list[MatrixEntry]
    times: Times | None = None
    # Such a file names nodes by their place in the network's list, from 0.
    by_position: bool = False
    node_count: int | None = None
    notes: list[str] = field(default_factory=list)
    # As in `850M`: the amounts are already scaled, though they may not say of what.
    has_prefixes: bool = False


def read_matrices(
    source: TextSource, reading: TimeReading, node_count: int, classes: Collection[str] = ()
) -> list[Matrices]:
    """One, unless the file is a series of matrices that have no names or times."""
    source = with_sheet(source, "demands", _lacks)
    path = source if isinstance(source, Path) else None
    reader = reader_of(path) if path else None
    if path and reader is repetita.read_demands_with_graph:
        found = [Matrices(str(path), repetita.read_demands(path), by_position=True)]
    elif path and (graph := (reader or pyntm_graph)(path)):
        found = [Matrices(str(path), graph.draft().demands, _stamped(graph.time, reading))]
    else:
        rules = knowing_classes(_RULES, classes)
        try:
            found = [_read_list(source, reading, rules)]
        except NoHeaderError:
            found = _read_grids(source, node_count) or [_read_list(source, reading, rules, _find_arrows)]
    if path and len(found) == 1 and not found[0].times:
        found[0].times = _stamped(path.name, reading)
    return found


def find_demands(book: Path) -> Path | None:
    """Their sheet, in a workbook that has several."""
    has_sheets = is_file(book) and has_several_sheets(book)
    return find_sheet(book, "demands", _lacks, must_say_so=True) if has_sheets else None


def _lacks(cells: list[str]) -> list[str]:
    return lacking(cells, _HEADINGS, _NEEDED)


def _stamped(text: str, reading: TimeReading) -> Times | None:
    """As in 20040301-0005."""
    if match := _STAMP.search(text):
        with suppress(InputError):
            stamp = "{}-{}-{}T{}:{}:{}".format(*match.groups("00"))
            return times.read_time_column([stamp], str, "", TimeReading(zone=reading.zone))
    return None


def _read_grids(source: TextSource, nodes: int) -> list[Matrices]:
    separator, rows = read_rows(source)
    grids = grid_series(rows, nodes, separator, source)
    found = []
    for grid in grids or filter(None, [as_grid(rows, separator, source, any_diagonal=True)]):
        demands = []
        first_line = grid.entries[0].line if grid.entries else 0
        captions = [row.cells[0] for row in rows if row.line < first_line and grid.labelled]
        stated = set(filter(_is_rate_unit, re.findall(r"[A-Za-z/]{3,}", " ".join(captions))))
        unit, is_turned = stated.pop() if len(stated) == 1 else "", any(map(_ROWS_RECEIVE.search, captions))
        values = [entry.value for entry in grid.entries]
        stated_unit = unit or _implied_unit(values)
        for line, side, heading, value in grid.entries:
            with located(where := f"{source}:{line}"):
                amount = units.DEMAND.parse(value, unit)
            here, there = (heading, side) if is_turned else (side, heading)
            demands.append(MatrixEntry(where, here, there, amount, _unit_of(value, stated_unit)))
        count = None if grid.labelled else len(grid.names)
        found.append(Matrices(str(source), demands, by_position=not grid.labelled, node_count=count))
        found[-1].has_prefixes = any(map(_PREFIXED.search, values))
        _check_units(values, [one.where for one in demands].__getitem__)
    return found


def _is_rate_unit(word: str) -> bool:
    return word.casefold().endswith(("ps", "/s")) and units.is_bit_rate(word)


def _find_arrows(table: Contents) -> None:
    """A column that has both ends, and says which of them sends."""
    if table.taken.keys().isdisjoint(ENDS):
        arrows = [one for one in table.free() if all(map(_ARROW.fullmatch, table.cells[one]))]
        for end in ENDS:
            table.take(end, arrows)


def _read_list(
    source: TextSource, reading: TimeReading, rules: Rules, recognise: Recognise | None = None
) -> Matrices:
    records = read_records(source, rules, [_NEEDED], "source,target,demand", "demands", recognise)
    records.split_column(ENDS, lambda cells: [_ARROW.findall(cell)[0] for cell in cells])
    records.keep_in_service("demands")
    _check_times(records)
    keys = zip(*(records.cells[role] for role in _RULES.key if role in records.cells), strict=True)
    rows = zip(records.lines, keys, strict=True)
    refuse_shared_amounts(records.source, records.columns["demand"], "demand", rows)
    demands = _entries(records, "demand", "source", "target")
    if "reverse demand" in records.columns:
        demands += _entries(records, "reverse demand", "target", "source")
    stamps = records.times("time", reading) if "time" in records.cells else None
    if stamps and "reverse demand" in records.columns:
        stamps = stamps._replace(values=np.tile(stamps.values, 2))
    has_prefixes = any(map(_PREFIXED.search, set(records.cells["demand"])))
    return Matrices(str(source), demands, stamps, notes=records.notes, has_prefixes=has_prefixes)


def _entries(records: Records, role: str, sender: str, receiver: str) -> list[MatrixEntry]:
    column = records.columns[role]
    stated = column.unit_of(units.DEMAND) or column.unit_of(units.RATE)
    unit = stated if units.DEMAND.has_unit(stated) else ""
    amounts = records.amounts(role, units.DEMAND, unit)
    if not unit:
        _check_units(records.cells[role], records.where)
    stated = stated or _implied_unit(records.cells[role])
    their_units = records.converted(lambda cell: _unit_of(cell, stated), role)
    columns = records.names(sender), records.names(receiver), amounts, their_units, _slas(records)
    rows = zip(*columns, classes_in(records), _sizes(records), strict=True)
    return [MatrixEntry(records.where(row), *values) for row, values in enumerate(rows)]


def _implied_unit(cells: Iterable[str]) -> str:
    """Nobody sends packets by the billion a second, so `32G` is in bit/s, and so is the `850M` beside it."""
    return "bps" if any(_PREFIXED.search(cell) and cell[-1] in "GT" for cell in set(cells)) else ""


def _check_times(records: Records) -> None:
    """A column that is the time only by its values must list most pairs at each, as matrices do."""
    if (column := records.columns.get("time")) and not role_of(column.heading, _HEADINGS):
        pairs = list(zip(*(records.cells[end] for end in ENDS), strict=True))
        moments = records.cells["time"]
        if len(set(moments)) == 1:
            del records.cells["time"]
        elif not is_series(pairs, moments):
            raise InputError(
                f"the times under {quoted(column.heading)} could change the answer; "
                f"if each is that of a matrix, write {settled_by(column.heading, 'time')}, "
                f"and if not {settled_by(column.heading, 'ignore')}",
                records.header,
            )


def _unit_of(cell: str, heading_unit: str = "") -> str:
    """Of the amount that was parsed from this cell, which is in bit/s if it had any prefix."""
    unit = re.split(r"[\d.,]", cell)[-1].strip() or heading_unit
    if _PREFIXED.search(cell):
        return "pps" if units.RATE.has_unit(heading_unit) else "bps" if heading_unit else ""
    return "bps" if units.is_bit_rate(unit) else unit if units.RATE.has_unit(unit) else ""


def _slas(records: Records) -> list[float]:
    """A column of grades, such as Gold and Silver, is something else."""
    cells = records.cells.get("sla", [])
    if not any(re.match(r"[<=≤ ]*[.,]?\d", cell) for cell in set(cells)):
        return [math.inf] * len(records.lines)
    column, style = records.columns["sla"], records.style("sla")
    unit = column.unit_of(units.SLA)

    def parse(cell: str) -> float:
        if cell.casefold() in BLANKS:
            return math.inf
        if unit and not units.SLA.has_unit(unit):
            raise InputError(
                f"an SLA is a one-way delay, so {quoted(column.heading)} should be like `SLA (ms)`"
            )
        return units.SLA.parse(style.plain(cell.lstrip("<=≤ ")), unit)

    return records.converted(parse, "sla")


def _sizes(records: Records) -> list[int]:
    if not (column := records.columns.get("packet size")):
        return [0] * len(records.lines)
    style = NumberStyle(set(records.cells["packet size"]), records.separator, whole=True)

    def parse(cell: str) -> int:
        return 0 if cell.casefold() in BLANKS else round(units.SIZE.parse(style.plain(cell), column.unit))

    return records.converted(parse, "packet size")


def _check_units(cells: list[str], where: Where) -> None:
    """Numbers with a unit cannot be weighed against numbers without one."""
    first = {cell[-1].isalpha(): row for row, cell in reversed(list(enumerate(cells))) if cell.strip("0.,")}
    if len(first) == 2:
        cause = f"{quoted(cells[first[True]])} has a unit but {quoted(cells[first[False]])} has none"
        raise InputError(cause, where(first[False]))
