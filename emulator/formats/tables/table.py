"""Delimited tables as people and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from emulator.errors import InputError, located, quoted
from emulator.formats.tables.numbers import are_totals
from emulator.formats.text import TextSource, is_sheet, read_lines
from emulator.network.limits import MAX_COLUMNS, MAX_NETWORK_BYTES, MAX_TABLE_BYTES, MAX_VALUES, check_count

# Of those that fit equally well, the first wins.
_SEPARATORS = "\t;|, "
_LINES_ABOVE_HEADER = 50
_REMARKS = ("#", "%", "sep=", "```")
_DECIMAL = re.compile(r"-?\d+\.\d+")
_JOINED = re.compile(r"[^\W\d][,;][^\W\d]")
_DITTO = frozenset(['"', "''", "〃", "\u201d", "\u201c", "ditto", "Ditto", "-do-", "as above", "As above"])
_DIGIT = re.compile(r"\d")
_SEVERAL_TABLES = "the file holds several tables, and another starts here; save each on its own"

# For a row, the columns that it would lack as the header.
Lacks = Callable[[list[str]], list[str]]


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))


class Table(NamedTuple):
    separator: str
    header: Row
    rows: Iterator[Row]
    # By line, as far as the rows have been read.
    comments: Mapping[int, str] = {}


class NoHeaderError(InputError):
    """No row names the columns that are needed."""


def no_column(missing: list[str], headings: list[str], advice: str, where: str) -> NoHeaderError:
    among = ", ".join(map(quoted, filter(None, headings[:50])))
    return NoHeaderError(f"no column gives the {' or the '.join(missing)}, among {among}; {advice}", where)


def read_table(path: TextSource, lacks: Lacks, advice: str, limit: int = MAX_TABLE_BYTES) -> Table:
    """Its rows have the header's width. Titles, comments and blanks are skipped."""
    lines = read_lines(path, limit)
    top = list(islice(lines, _LINES_ABOVE_HEADER))
    separator, candidates = _split(top, path, lacks)
    lacked = [lacks(row.cells) for row in candidates]
    if all(lacked):
        nearest = min(range(len(lacked)), key=lambda at: (len(candidates[at].filled) < 2, len(lacked[at])))
        line, cells = candidates[nearest]
        if any(map(_DECIMAL.fullmatch, cells)):
            # Meanings for such headings would cost the table its first row.
            advice = f"if these are values, add a header; {advice.partition(', or write')[0]}"
        raise no_column(lacked[nearest], cells, advice, f"{path}:{line}")
    # A title can pass for a header, so of several in a row the lowest wins.
    at = next(at for at, (this, below) in enumerate(pairwise([*lacked, ["more"]])) if below and not this)
    header, above = candidates[at], [row.filled for row in candidates[:at] if row.cells[0][:1] != "#"]
    for one, other in pairwise(above):
        # Words split at spaces may be a title with a date in it.
        if len(one) == len(other) > 2 and sum(cell[0].isdigit() for cell in other) > (separator == " "):
            raise InputError(_SEVERAL_TABLES, f"{path}:{header.line}")
    widths = (len(row.cells) for row in candidates[at + 1 :] if row.cells[0][:1] != "#")
    if separator == " " and header.cells[0] == "#" and max(widths, default=0) == len(header.cells) - 1:
        # The sign makes the header a comment, and heads no column.
        header = Row(header.line, header.cells[1:])
    with located(f"{path}:{header.line}"):
        # A spreadsheet may pad its rows out to its last column.
        check_count(len(header.filled), MAX_COLUMNS, "columns")
    rows = _rows(chain(top[header.line :], lines), separator, path, header.line, len(header.cells))
    comments: dict[int, str] = {}
    return Table(separator, header, _body(rows, header, separator, path, lacks, comments), comments)


def read_rows(path: TextSource) -> tuple[str, list[Row]]:
    """The separator and every row of a table that has no known header, without the empty columns round it."""
    lines = list(islice(read_lines(path, MAX_TABLE_BYTES), MAX_VALUES + 1))
    if len(lines) > MAX_VALUES:
        raise InputError(f"the table is past the limit of {MAX_VALUES:,} rows", f"{path}:{len(lines)}")
    lines = ["" if line.startswith(_REMARKS) else line.strip(" \n") + "\n" for line in lines]
    separator, _ = _split(list(filter(str.strip, lines))[:_LINES_ABOVE_HEADER], path, None)
    rows = [row for row in _rows(lines, separator, path, 0) if not _is_decoration(row.cells, separator)]
    if not rows:
        raise InputError("the file is empty", str(path))
    first = min(next(at for at, cell in enumerate(row.cells) if cell) for row in rows)
    last = max(next(at for at in range(len(row.cells), 0, -1) if row.cells[at - 1]) for row in rows)
    if is_sheet(path):
        # A workbook keeps no blanks at the end of a row.
        check_count(len(rows) * last, MAX_TABLE_BYTES, "cells")
        rows = [Row(line, cells + [""] * (last - len(cells))) for line, cells in rows]
    return separator, [Row(line, cells[first:last]) for line, cells in rows]


def read_words(path: Path) -> Iterator[Row]:
    """The lines of a format that has only spaces between its values."""
    for number, line in enumerate(read_lines(path, MAX_NETWORK_BYTES), start=1):
        if (words := line.split()) and not words[0].startswith("#"):
            yield Row(number, words)


def _split(top: list[str], path: TextSource, lacks: Lacks | None) -> tuple[str, list[Row]]:
    """The separator gives a header, and then is in most lines below any titles. Spaces come last."""
    filled = {at: line[:100_000].rstrip() for at, line in enumerate(top) if line.strip(_SEPARATORS + '"\n')}
    if not filled:
        raise InputError("the file is empty, or its table starts too far down", str(path))
    # networkx puts commas between a link's attributes, in braces. Beside spaces, `1,5` is one number.
    lower = [line.partition("{")[0] for line in filled.values() if not line.startswith(_REMARKS)]
    lower = [re.sub(r"\d,\d", "", line) if " " in line else line for line in lower[len(lower) // 2 :]]

    def rows(mark: str) -> list[Row]:
        return [row for at, line in filled.items() for row in _rows([line], mark, path, at)]

    def fit(mark: str) -> tuple[bool, bool, bool, int]:
        # `Site code,Site name` is no header of three words.
        headers = [row.cells for row in rows(mark) if mark != " " or not _JOINED.search(" ".join(row.cells))]
        lacked = min((len(lacks(cells)) for cells in headers), default=9) if lacks else 0
        return not lacked, 2 * sum(mark in line for line in lower) > len(lower), mark != " ", -lacked

    separator = "\t" if is_sheet(path) else max(_SEPARATORS, key=fit)
    return separator, rows(separator)


def _body(
    rows: Iterator[Row], header: Row, separator: str, path: TextSource, lacks: Lacks, comments: dict[int, str]
) -> Iterator[Row]:
    width, above = len(header.cells), list[str]()
    for row in rows:
        line, cells = row
        if cells == header.cells or (cells[0][:1] in "#_-=:`" and _is_decoration(cells, separator)):
            comments[line] = " ".join(row.filled)
            continue
        # A full row that begins with `Total` may be about a node of that name, but not among numbers.
        if (not all(cells) or (above and above[0][:1].isdigit())) and are_totals(row.filled):
            continue
        is_words = not (cells[0][-1:].isdigit() or _DIGIT.search("".join(cells))) and len(row.filled) > 1
        if is_words and (cells[0].casefold() in ("id", "name", "label", "node") or not lacks(cells)):
            raise InputError(_SEVERAL_TABLES, f"{path}:{line}")
        if len(cells) > width and any(cells[width:]):
            cause = f"the row has {len(cells)} values but the header names {width} columns"
            raise InputError(cause, f"{path}:{line}")
        if len(cells) != width:
            row = Row(line, cells[:width] + [""] * (width - len(cells)))
        if above and not _DITTO.isdisjoint(cells):
            pairs = zip(row.cells, above, strict=True)
            row = Row(line, [upper if cell in _DITTO else cell for cell, upper in pairs])
        above = row.cells
        yield row


def _is_decoration(cells: list[str], separator: str) -> bool:
    """A ruler or a comment. A ticket may be called #12, or # 12, so a comment takes words after the sign."""
    is_ruler = any(len(cell) > 2 for cell in cells) and not "".join(cells).strip("_-=:+` ")
    is_sign_alone = set(cells[0]) == {"#"} and (separator == " " or not any(cells[1:]))
    return is_ruler or is_sign_alone or bool(re.match(r"#+ \D", cells[0]))


def _rows(
    lines: Iterable[str], separator: str, path: TextSource, lines_above: int, width: int = 0
) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = lines_above + 1
    try:
        for cells in reader:
            last = lines_above + reader.line_num
            # A note may run over several lines, but one that holds a whole row has swallowed it.
            if last != line and any(
                part.count(separator) >= width - 1 for cell in cells for part in cell.split("\n")[1:]
            ):
                raise InputError("a quotation mark is not closed on this line", f"{path}:{line}")
            if any(stripped := list(map(str.strip, cells))):
                yield Row(line, stripped)
            line = last + 1
    except csv.Error as error:
        raise InputError(f"cannot read the row: {error}", f"{path}:{line}") from None
