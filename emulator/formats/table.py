"""Delimited tables as people and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from emulator.errors import InputError, located
from emulator.formats.text import TextSource, opened_text
from emulator.network.limits import (
    MAX_COLUMNS,
    MAX_NETWORK_BYTES,
    MAX_TABLE_BYTES,
    MAX_VALUES,
    check_count,
)

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50
_LONGEST_LINE = 1_000_000


class Row(NamedTuple):
    line: int
    cells: list[str]


class NoHeaderError(InputError):
    def __init__(self, wanted: str, path: TextSource) -> None:
        super().__init__(f"found no header row; the table must start with one such as {wanted}", f"{path}:1")


def read_table(
    path: TextSource, is_header: Callable[[list[str]], bool], wanted: str, limit: int = MAX_TABLE_BYTES
) -> Iterator[Row]:
    """The header, then each row below it at the header's width. Titles, comments and blanks are skipped."""
    with opened_text(path, limit) as file:
        lines = _bounded_lines(file, path)
        top = list(islice(lines, _LINES_ABOVE_HEADER))
        header, separator = _find_header(top, path, is_header, wanted)
        width = len(header.cells)
        with located(f"{path}:{header.line}"):
            # A spreadsheet may pad its rows out to its last column.
            check_count(sum(map(bool, header.cells)), MAX_COLUMNS, "columns")
        yield header
        for row in _rows(chain(top[header.line :], lines), separator, path, header.line, width):
            cells = row.cells
            if cells == header.cells or (cells[0][:1] in "#_-=:`" and _is_decoration(cells, separator)):
                continue
            if len(cells) == width:
                yield row
            elif any(cells[width:]):
                raise InputError(
                    f"the row has {len(cells)} values but the header names {width} columns",
                    f"{path}:{row.line}",
                )
            else:
                yield Row(row.line, cells[:width] + [""] * (width - len(cells)))


def read_rows(path: TextSource) -> list[Row]:
    """Every row of a table that has no known header, without the empty columns round it."""
    with opened_text(path, MAX_TABLE_BYTES) as file:
        lines = list(islice(_bounded_lines(file, path), MAX_VALUES + 1))
    if len(lines) > MAX_VALUES:
        raise InputError(f"the table is past the limit of {MAX_VALUES:,} rows", f"{path}:{len(lines)}")
    lines = ["" if line.startswith(("#", "%", "sep=", "```")) else line.strip(" \n") + "\n" for line in lines]
    filled = [line for line in lines if line.strip(_SEPARATORS + " \n")]
    if not filled:
        raise InputError("the file is empty", str(path))
    # Commas come last but for spaces, as they may be decimal marks. networkx puts them between attributes.
    sample = [line.partition("{")[0] for line in filled[len(filled) // 2 :][:20]]
    separator = next(
        (mark for mark in "\t;|," if 2 * sum(mark in line for line in sample) > len(sample)), " "
    )
    rows = [row for row in _rows(lines, separator, path, 0) if not _is_decoration(row.cells, separator)]
    if not rows:
        raise InputError("the file is empty", str(path))
    first = min(next(at for at, cell in enumerate(row.cells) if cell) for row in rows)
    last = max(next(at for at in range(len(row.cells), 0, -1) if row.cells[at - 1]) for row in rows)
    return [Row(line, cells[first:last]) for line, cells in rows]


def read_words(path: Path) -> Iterator[Row]:
    """The lines of a format that has only spaces between its values."""
    with opened_text(path, MAX_NETWORK_BYTES) as file:
        for number, line in enumerate(_bounded_lines(file, path), start=1):
            if (words := line.split()) and not words[0].startswith("#"):
                yield Row(number, words)


def _is_decoration(cells: list[str], separator: str) -> bool:
    is_ruler = any(len(cell) > 2 for cell in cells) and not "".join(cells).strip("_-=:+` ")
    return is_ruler or (cells[0][:1] == "#" and _is_comment(cells, separator))


def _bounded_lines(file: TextIO, path: TextSource) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, _LONGEST_LINE), ""), start=1):
        if len(line) == _LONGEST_LINE:
            raise InputError("the line is past the limit of a million characters", f"{path}:{number}")
        yield line


def _is_comment(cells: list[str], separator: str) -> bool:
    """A ticket may be called #12, or # 12. It takes words after the sign to make a comment."""
    return bool(re.match(r"#+ \D", cells[0])) or (
        not cells[0].strip("#") and (separator == " " or not any(cells[1:]))
    )


def _find_header(
    top: list[str], path: TextSource, is_header: Callable[[list[str]], bool], wanted: str
) -> tuple[Row, str]:
    numbered = enumerate(top, start=1)
    filled = [
        (number, line[:100_000].rstrip()) for number, line in numbered if line.strip(_SEPARATORS + " \n")
    ]
    if not filled and len(top) < _LINES_ABOVE_HEADER:
        raise InputError("the file is empty", str(path))
    # A title can pass for a header, above all when split at spaces. So spaces are tried last,
    # and of several candidates in a row the lowest wins.
    for separators in (_SEPARATORS, " "):
        found = None
        for number, line in filled:
            splits = (
                (Row(number, cells), separator)
                for separator in separators
                for _, cells in _rows([line], separator, path, number - 1)
            )
            candidate = next((split for split in splits if is_header(split[0].cells)), None)
            if found and not candidate:
                break
            found = candidate
        if found:
            return found
    raise NoHeaderError(wanted, path)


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
