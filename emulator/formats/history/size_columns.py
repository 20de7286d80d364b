"""Which columns of a table of sizes hold what: by their headings, or by their places if it has none."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise
from statistics import median

from emulator.errors import InputError, located
from emulator.formats.columns import Column, find_columns, named, settled_by, stated_meaning
from emulator.formats.numbers import NumberStyle
from emulator.formats.records import Records, judge_columns, read_records, records_of
from emulator.formats.table import Row, Table, read_rows
from emulator.formats.text import TextSource, read_lines
from emulator.formats.unknown_columns import Rules, are_times
from emulator.network.limits import MAX_RECORDS, MAX_TABLE_BYTES
from emulator.network.units import BYTES, FACTOR, unit_in

_ROLES = {
    "size": "size,bytes,flow size,transfer size,file size,message size,object size,length,octets,kb$,mb$",
    "packets": "packets$,pkts$,segments$",
    "cdf": "cdf,cumulative,cumulative share,cumulative probability,percentile",
    "count": "count,weight,frequency,flows,transfers,requests,files,occurrences,number of,n$",
    # Published tables use these for plain shares and for cumulative ones.
    "share": "probability,share,fraction,percent,percentage,pdf,pmf,prob$,%$",
}
_HISTOGRAM = Rules(
    harmless="id port time duration start end rtt fct ms src dst source destination",
    suspect={"count": "count"},
    numbers=("count", "cdf"),
    minds_states=False,
)
AMOUNT = replace(FACTOR, name="share", most="1e18")
PACKET_BYTES = 1_460
# A published curve often begins at 0 bytes.
SIZE = replace(BYTES, least="0", units={**BYTES.units, **dict.fromkeys(("packets", "pkts"), PACKET_BYTES)})
# Curves in packets or kB, such as pFabric's, have a median below this, and few in bytes do.
_LEAST_MEDIAN_BYTES = 100
_UNIT_IN_COMMENT = re.compile(r"(?i)[#%].*(\b|_)([kmg]i?b|(kilo|mega|[km])bytes?|packets?|pkts?|bits)\b")
_LINES_OF_COMMENT = 20


def read_size_columns(source: TextSource) -> Records:
    try:
        return _headed(source)
    except InputError as error:
        # A comment above a bare curve may pass for a header, so any error may be for want of one.
        try:
            separator, rows = read_rows(source)
        except InputError:
            raise error from None
        if not all(cell[:1].isdigit() or cell[:1] == "." for cell in rows[0].cells):
            raise
    return _bare(source, separator, rows)


def _headed(source: TextSource) -> Records:
    rules = Rules(holds={"cdf": _is_cumulative}, minds_states=False, minds_times=False)
    records = read_records(source, _ROLES, [["size"], ["packets"]], "bytes,cdf", "sizes", rules)
    if records.separator == " " and "#" in records.others and _numbers(records.others["#"][:2]) != [1, 2]:
        raise InputError("a comment is no header", f"{source}:{records.header_line}")
    sizes, columns = _numbers(records.cells.get("size") or records.cells["packets"]), records.columns
    if "size" in columns and "packets" in columns:
        records.others[columns.pop("packets").heading] = records.cells.pop("packets")
    if "cdf" in columns:
        judge_columns(replace(records, notes=[]), _ROLES, replace(rules, key=("size", "packets")))
    elif (
        not columns.keys() & {"count", "share"}
        and len(set(sizes)) == len(sizes)
        and not any(map(are_times, records.others.values()))
    ):
        # With each size once and no times, it may be a histogram and no list of transfers.
        judge_columns(replace(records, notes=[]), _ROLES, _HISTOGRAM)
    return records


def _bare(source: TextSource, separator: str, rows: list[Row]) -> Records:
    """Sizes and cumulative shares. ns-2's files have a column between the two, and Homa's the mean above."""
    if len(rows) > 1 and len(rows[0].cells) == 1 < len(rows[1].cells):
        rows = rows[1:]
    width = len(rows[0].cells)
    for line, cells in rows:
        if len(cells) != width:
            raise InputError(f"the row has {len(cells)} values but the first has {width}", f"{source}:{line}")
    header, where = Row(rows[0].line, named([""] * width)), f"{source}:{rows[0].line}"
    with located(where):
        columns = find_columns(header.cells, _ROLES)
        is_unit_stated = bool(columns.keys() & {"size", "packets"})
        columns |= _by_place(header.cells, list(zip(*(row.cells for row in rows), strict=True)), columns)
    records = records_of(source, Table(separator, header, iter(rows)), columns, MAX_RECORDS, "sizes", Rules())
    if not is_unit_stated and not unit_in(records.cells["size"][-1]) and _may_not_be_bytes(records):
        first, second, third = (
            settled_by(columns["size"].heading, meaning) for meaning in ("packets", "size_kB", "bytes")
        )
        advice = f"say {first} for {PACKET_BYTES:,} bytes each, {second} or {third}"
        raise InputError(f"cannot tell the unit of these sizes; {advice}", where)
    return records


def _by_place(
    headings: list[str], cells: list[Sequence[str]], stated: dict[str, Column]
) -> dict[str, Column]:
    """The roles that `columns:` has not given."""
    free, found = [at for at, heading in enumerate(headings) if not stated_meaning(heading)], {}
    needs_size = not stated.keys() & {"size", "packets"}
    if len(free) > needs_size and not stated.keys() & {"cdf", "count", "share"}:
        if cumulative := [
            at for at in (free[0], free[-1]) if _is_cumulative(cells[at]) or _is_cumulative(cells[at][::-1])
        ]:
            found["cdf"] = cumulative[-1]
        elif any(math.isclose(sum(_numbers(cells[free[-1]])), whole, rel_tol=1e-3) for whole in (1, 100)):
            found["share"] = free[-1]
        else:
            cause = f"{headings[free[-1]]} holds no shares that rise or add up to 1 or 100"
            raise InputError(f"{cause}; say what it means, as in {settled_by(headings[free[-1]], 'count')}")
        free.remove(*found.values())
    if needs_size:
        if not free:
            raise InputError("no column is left to give the size")
        found["size"] = free.pop(0)
    for at in free:
        # The far ends of ranges of sizes would be the curve's true sizes.
        amounts = _numbers(cells[at])
        is_larger = all(one > size for one, size in zip(amounts, _numbers(cells[0]), strict=True))
        if len(headings) > 3 or (is_larger and len(set(amounts)) > 1):
            advice = f"say {settled_by(headings[at], 'bytes')} or {settled_by(headings[at], 'ignore')}"
            raise InputError(f"{headings[at]} could be the size too; {advice}")
    return {role: Column(at, headings[at], "") for role, at in found.items()}


def _may_not_be_bytes(records: Records) -> bool:
    if any(
        map(_UNIT_IN_COMMENT.match, islice(read_lines(records.source, MAX_TABLE_BYTES), _LINES_OF_COMMENT))
    ):
        return True
    sizes = records.amounts("size", SIZE)
    if "cdf" not in records.columns:
        return median(sizes) < _LEAST_MEDIAN_BYTES
    shares = records.amounts("cdf", AMOUNT)
    half = max(shares) / 2
    return min(size for size, share in zip(sizes, shares, strict=True) if share >= half) < _LEAST_MEDIAN_BYTES


def _numbers(cells: Sequence[str]) -> list[float]:
    """Without their units. NaN for a cell that is no number."""
    style = NumberStyle(set(cells))

    def number(cell: str) -> float:
        try:
            return float(style.plain(cell).removesuffix(unit_in(style.plain(cell))))
        except ValueError:
            return math.nan

    return list(map(number, cells))


def _is_cumulative(cells: Sequence[str]) -> bool:
    return rises_to_whole(_numbers(cells))


def rises_to_whole(shares: list[float]) -> bool:
    ends_whole = any(math.isclose(shares[-1], whole, rel_tol=1e-3) for whole in (1, 100))
    return ends_whole and shares[0] < shares[-1] and all(one <= other for one, other in pairwise(shares))
