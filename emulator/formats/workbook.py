"""An `.xlsx` workbook's one sheet, as lines with tabs between the cells."""

import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

from emulator.errors import InputError, quoted
from emulator.network.limits import check_count

_MOST_ROWS = 2**20


def sheet_lines(file: BinaryIO, path: Path, limit: int) -> Iterator[str]:
    try:
        if sum(member.file_size for member in ZipFile(file).infolist()) > limit:
            raise InputError(f"the workbook is past the size limit of {limit // 2**20:,} MiB, unpacked")
        blanks = set()
        for number, row in enumerate(_rows(file, data_only=True), start=1):
            check_count(number, _MOST_ROWS, "rows")
            blanks |= {one.coordinate for one in row if one.value is None and _may_be_formula(one)}
            yield "\t".join(map(_cell_text, row)) + "\n"
        # A formula that a script wrote has no value until a spreadsheet program has worked it out.
        for cell in (cell for row in _rows(file, data_only=False) for cell in row) if blanks else ():
            if cell.data_type == "f" and cell.coordinate in blanks:
                raise InputError(f"the formula in {cell.coordinate} has no value; open and save the workbook")
    except Exception as error:
        # openpyxl has no one kind of error for a damaged file.
        cause = error.cause if isinstance(error, InputError) else f"cannot read the workbook: {error}"
        raise InputError(cause, str(path)) from None


def _rows(file: BinaryIO, data_only: bool) -> Iterator[Any]:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        book: Any = load_workbook(file, read_only=True, data_only=data_only)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in sheets:
        # Some programs state a wrong size, which would cut the table short.
        sheet.reset_dimensions()
    filled = [one for one in sheets if any(any(row) for row in islice(one.values, 100))]
    if len(filled) > 1:
        names = ", ".join(quoted(sheet.title) for sheet in filled)
        raise InputError(f"the workbook holds several tables, on the sheets {names}; save each alone")
    return (row for sheet in filled for row in sheet.rows)


def _may_be_formula(cell: Any) -> bool:
    return hasattr(cell, "coordinate") and cell.data_type == "n"


def _cell_text(cell: Any) -> str:
    """A percentage is stored as a share, and must keep its sign to stay one."""
    value = "" if cell.value is None else cell.value
    if isinstance(value, int | float) and "%" in cell.number_format.replace('"%"', "").replace("\\%", ""):
        return f"{100 * value:.15g}%"
    return '"{}"'.format(" ".join(str(value).split()).replace('"', '""')) if value != "" else ""
