"""Delimited tables as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from emulator.errors import InputError, quoted
from emulator.formats.text import read_text
from emulator.network.limits import MAX_TABLE_BYTES

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_table(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> Iterator[Row]:
    """The header, then each row below it at the header's width. Titles, comments and blanks are skipped."""
    text = read_text(path, MAX_TABLE_BYTES)
    header, separator = _find_header(text, path, is_header, wanted)
    yield header
    width = len(header.cells)
    for line, cells in _rows(islice(io.StringIO(text), header.line, None), separator, path, header.line):
        filled = [cell for cell in cells if cell]
        is_comment = (
            cells[0] == "#" or cells[0].startswith("# ") or (len(filled) == 1 and filled[0][0] == "#")
        )
        if is_comment or cells == header.cells:
            continue
        if any(cells[width:]):
            cause = f"the row has {len(cells)} values but the header names {width} columns"
            raise InputError(cause, f"{path}:{line}")
        yield Row(line, cells[:width] + [""] * (width - len(cells)))


def _find_header(
    text: str, path: Path, is_header: Callable[[list[str]], bool], wanted: str
) -> tuple[Row, str]:
    lines = enumerate(islice(io.StringIO(text), _LINES_ABOVE_HEADER), start=1)
    filled = [(number, line[:10_000].rstrip()) for number, line in lines if line.strip(_SEPARATORS + " \n")]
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
    raise InputError(f"found no header row; the table must start with one such as {wanted!r}", f"{path}:1")


def _rows(lines: Iterable[str], separator: str, path: Path, lines_above: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = lines_above + 1
    try:
        for cells in reader:
            if any(separator in cell and "\n" in cell for cell in cells):
                raise InputError("a quotation mark is not closed on this line", f"{path}:{line}")
            if any(stripped := [cell.strip() for cell in cells]):
                yield Row(line, stripped)
            line = lines_above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"cannot read the row: {error}", f"{path}:{line}") from None


class NumberStyle:
    """Works out from a table's own numbers whether its commas are decimal marks or group thousands."""

    _DIGITS = re.compile(r"\d[\d.,]*")
    _SPACED = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
    _EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
    _DECIMAL_POINT = re.compile(r"(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?")
    _DECIMAL_COMMA = re.compile(r"(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?")

    def __init__(self, cells: Iterable[str]) -> None:
        self._marks = {mark for cell in cells if (mark := self._decimal_mark(self._digits(cell)))}

    def plain(self, cell: str) -> str:
        """The cell with a decimal point and no grouping."""
        digits = self._digits(cell)
        mark = self._decimal_mark(digits)
        if self._EITHER.fullmatch(digits):
            if len(self._marks) == 1:
                (mark,) = self._marks
            elif "," in digits:
                readings = f"{digits.replace(',', '.')} or {digits.replace(',', '')}"
                raise InputError(f"{quoted(cell)} could be {readings}; write the one you mean")
        if not mark:
            return self._SPACED.sub("", cell)
        plain = digits.replace("." if mark == "," else ",", "").replace(",", ".")
        return self._SPACED.sub("", cell).replace(digits, plain, 1)

    def _digits(self, cell: str) -> str:
        match = self._DIGITS.search(self._SPACED.sub("", cell))
        return match[0] if match else ""

    def _decimal_mark(self, digits: str) -> str:
        """The mark that these digits prove, if they can be read in one way only."""
        point, comma = self._DECIMAL_POINT.fullmatch(digits), self._DECIMAL_COMMA.fullmatch(digits)
        return "" if bool(point) == bool(comma) else "." if point else ","
