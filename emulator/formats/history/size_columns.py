"""Which columns of a table of sizes hold what: by their headings, or by their places if it has none."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise
from statistics import median

from emulator.errors import InputError, located, quoted
from emulator.formats.tables.columns import Column, find_columns, named, settled_by, stated_meaning
from emulator.formats.tables.contents import Contents
from emulator.formats.tables.numbers import NumberStyle
from emulator.formats.tables.records import Records, read_records, records_of
from emulator.formats.tables.table import Row, Table, read_rows
from emulator.formats.tables.unknown_columns import Rules, are_times
from emulator.formats.text import TextSource, read_lines
from emulator.network.limits import MAX_RECORDS, MAX_TABLE_BYTES
from emulator.network.units import BYTES, FACTOR, unit_in


def _of_a_bin(edges: str) -> str:
    pairs = [(edge, what) for edge in edges.split() for what in ("size", "bytes", "bin")]
    return ",".join(f"{edge} {what},{what} {edge}" for edge, what in pairs)


_ROLES = {
    "least size": _of_a_bin("min minimum lower low from start left") + ",from,bin left",
    "greatest size": _of_a_bin("max maximum upper high to end right") + ",to,bin right",
    "size": "size,bytes,flow size,transfer size,file size,message size,object size,length,octets,kb$,mb$,"
    "typical|mean|average|response|payload size,body bytes sent,"
    "bytes sent|received|transferred,body|response|total bytes",
    "packets": "packets$,pkts$,segments$,number of packets$,num packets$",
    "ccdf": "ccdf,complementary cdf,1 cdf,survival,exceedance,tail probability",
    "cdf": "cdf of flows,cdf,cumulative,cumulative share,cumulative probability,percentile",
    "count": "count,weight,frequency,flows,transfers,requests,files,occurrences,number of,n$,"
    "num|no_of|n flows|transfers|requests|files|messages$,flow|transfer|request|file|message count$",
    # Published tables use these for plain shares and for cumulative ones.
    "share": "probability,share,fraction,percent,percentage,pdf,pmf,prob$,%$",
}
_HISTOGRAM = Rules(
    _ROLES,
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
_UNIT = r"([kmg]i?b|(?:kilo|mega|giga|[kmg])?(?:byte|bit)s?|packets?|pkts?)(?![a-z/])"
_STATED_UNIT = re.compile(rf"(?i)(?:[(\[]|\bin |\bunits?\W+|\bsizes?[\W_]+){_UNIT}")
_LOOSE_UNIT = re.compile(rf"(?i)(?<![a-z\d])(?<!\d ){_UNIT}")
_OTHER_PACKET = re.compile(rf"(?i)\b(?!{PACKET_BYTES})\d+[ -]?(k?b|bytes?)\b")
_LINES_OF_COMMENT = 20
# A curve that was read off a figure ends about this near to the whole.
TRACING_ERROR = 0.01


def read_size_columns(source: TextSource) -> Records:
    try:
        records = _headed(source)
    except InputError as error:
        # A comment above a bare curve may pass for a header, so any error may be for want of one.
        try:
            separator, rows = read_rows(source)
        except InputError:
            raise error from None
        if len(rows) > 1 and [cell.casefold() for cell in rows[0].cells] == ["x", "y"]:
            rows = rows[1:]
        if not all(cell[:1].isdigit() or cell[:1] == "." for cell in rows[0].cells):
            raise
        return _bare(source, separator, rows)
    if _is_without_unit(records):
        mentioned = _LOOSE_UNIT.findall(" ".join(_titles(records)))
        if {*map(_symbol, mentioned)} - {"B", "packets"}:
            raise _unclear_unit(records)
    return records


def _recognise(table: Contents) -> None:
    taken = table.taken
    if taken.get("least size", "").casefold() == "from" and "greatest size" not in taken:
        del taken["least size"]
    # Beside counts, a column that merely rises to 1 is more likely to number the rows.
    if "count" in taken and "cdf" in taken and "cdf" not in find_columns([taken["cdf"]], _ROLES):
        del taken["cdf"]
    is_binned = "greatest size" in taken and taken.keys() & {"least size", "cdf", "ccdf"}
    if is_binned and not taken.keys() & {"size", "packets"}:
        taken["size"] = taken.pop("greatest size")


def _headed(source: TextSource) -> Records:
    holds = {"cdf": _is_cumulative, "ccdf": _is_complementary}
    rules = Rules(_ROLES, holds=holds, harmless=_HISTOGRAM.harmless, minds_states=False, minds_times=False)
    records = read_records(source, rules, [["size"], ["packets"]], "bytes,cdf", "sizes", _recognise)
    if records.separator == " " and "#" in records.others and _numbers(records.others["#"][:2]) != [1, 2]:
        raise InputError("a comment is no header", f"{source}:{records.header_line}")
    sizes, columns = _numbers(records.cells.get("size") or records.cells["packets"]), records.columns
    if "size" in columns and "packets" in columns:
        records.others[columns.pop("packets").heading] = records.cells.pop("packets")
    if "cdf" in columns and "least size" not in columns:
        _refuse_counts_beside_a_curve(records)
    if columns.keys() & {"cdf", "ccdf"}:
        records.doubts(replace(rules, key=("size", "packets")))
    elif (
        not columns.keys() & {"count", "share"}
        and len(set(sizes)) == len(sizes)
        and not any(map(are_times, records.others.values()))
    ):
        # With each size once and no times, it may be a histogram and no list of transfers.
        is_curve = any(is_a_curve(_numbers(cells)) for cells in records.others.values())
        records.doubts(replace(_HISTOGRAM, numbers=("cdf", "ccdf")) if is_curve else _HISTOGRAM)
    return records


def _refuse_counts_beside_a_curve(records: Records) -> None:
    """Counts are of those very sizes, and a curve is straight between them. One from 0 is plainly a curve."""
    counts = records.columns.get("count") or records.columns.get("share")
    if (
        counts
        and min(_numbers(records.cells["cdf"])) > 0
        and not stated_meaning(records.columns["cdf"].heading)
    ):
        curve, counted = records.columns["cdf"].heading, counts.heading
        raise InputError(
            f"{quoted(counted)} and {quoted(curve)} give different means; for just these sizes write "
            f"{settled_by(curve, 'ignore')}, and for all those between them {settled_by(curve, 'cdf')}",
            records.header,
        )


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
        columns |= _by_place(header.cells, list(zip(*(row.cells for row in rows), strict=True)), columns)
    records = records_of(
        source, Table(separator, header, iter(rows)), columns, MAX_RECORDS, "sizes", Rules({})
    )
    if _is_without_unit(records) and _may_not_be_bytes(records):
        raise _unclear_unit(records)
    return records


def _is_without_unit(records: Records) -> bool:
    """Whether the sizes have none, even once the title has been asked."""
    if not (column := records.columns.get("size")) or stated_meaning(column.heading) not in ("", "size"):
        return False
    return not (column.unit_of(SIZE) or unit_in(records.cells["size"][-1]) or _take_unit_from_title(records))


def _titles(records: Records) -> list[str]:
    """The lines above the table, and the comments near its top."""
    top = islice(read_lines(records.source, MAX_TABLE_BYTES), records.header_line + _LINES_OF_COMMENT)
    return [line[:1_000] for at, line in enumerate(top, 1) if at < records.header_line or line[:1] in "#%"]


def _take_unit_from_title(records: Records) -> bool:
    """As in `Flow sizes (KB)` or `# in packets`."""
    titles = " ".join(_titles(records))
    if not (stated := {*map(_symbol, _STATED_UNIT.findall(titles))}):
        return False
    unit = stated.pop()
    if stated or (unit == "packets" and _OTHER_PACKET.search(titles)):
        raise _unclear_unit(records)
    records.columns["size"] = records.columns["size"]._replace(unit=unit)
    records.note(f"sizes are in {unit}, as its title says")
    return True


def _symbol(unit: str) -> str:
    if (unit := unit.casefold())[0] == "p":
        return "packets"
    prefix = {"k": "k", "m": "M", "g": "G"}.get(unit[0], "")
    return f"{prefix}bit" if "bit" in unit else f"{prefix.upper()}iB" if unit[1:] == "ib" else f"{prefix}B"


def _unclear_unit(records: Records) -> InputError:
    heading = records.columns["size"].heading
    first, second, third = (settled_by(heading, meaning) for meaning in ("packets", "size_kB", "bytes"))
    advice = f"say {first} for {PACKET_BYTES:,} bytes each, {second} or {third}"
    return InputError(f"cannot tell the unit of these sizes; {advice}", records.header)


def _by_place(
    headings: list[str], cells: list[Sequence[str]], stated: dict[str, Column]
) -> dict[str, Column]:
    """The roles that `columns:` has not given."""
    free, found = [at for at, heading in enumerate(headings) if not stated_meaning(heading)], {}
    needs_size = not stated.keys() & {"size", "packets"}
    if len(free) > needs_size and not stated.keys() & {"cdf", "ccdf", "count", "share"}:
        if _is_complementary(cells[free[-1]]) and _numbers(cells[0])[0] < _numbers(cells[0])[-1]:
            found["ccdf"] = free[-1]
        elif cumulative := [
            at for at in (free[0], free[-1]) if _is_cumulative(cells[at]) or _is_cumulative(cells[at][::-1])
        ]:
            found["cdf"] = cumulative[-1]
        elif any(math.isclose(sum(_numbers(cells[free[-1]])), whole, rel_tol=1e-3) for whole in (1, 100)):
            found["share"] = free[-1]
        elif is_a_curve(_numbers(cells[free[-1]])):
            cause = f"{headings[free[-1]]} looks cumulative, but ends at {quoted(cells[free[-1]][-1])}"
            raise InputError(f"{cause}; add the largest size, at which it reaches 1 or 100")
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
    if any(map(_UNIT_IN_COMMENT.match, _titles(records))):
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


def _is_complementary(cells: Sequence[str]) -> bool:
    shares = _numbers(cells)
    return is_a_curve(shares) and rises_to_whole(shares[::-1]) and shares[-1] <= TRACING_ERROR * shares[0]


def is_a_curve(shares: list[float]) -> bool:
    """Fractions that only rise or only fall, and that add up to more than the whole."""
    is_in_order = shares in (sorted(shares), sorted(shares, reverse=True)) and shares[0] != shares[-1]
    whole = 100 if max(shares) > 2 else 1
    return is_in_order and any(share % 1 for share in shares) and max(shares) <= 1.05 * whole < sum(shares)


def rises_to_whole(shares: list[float]) -> bool:
    slack = TRACING_ERROR if any(share % 1 for share in shares) else 1e-3
    ends_whole = any(math.isclose(shares[-1], whole, rel_tol=slack) for whole in (1, 100))
    return ends_whole and shares[0] < shares[-1] and all(one <= other for one, other in pairwise(shares))
