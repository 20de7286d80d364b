"""Numbers as people type them in a table."""

import re
from collections.abc import Iterable

from emulator.errors import InputError, quoted

# What people and programs write for no value.
BLANKS = frozenset(["", "-", "\u2013", "\u2014", "none", "nan", "null", "na", "n/a"])
# And for a value that there is, but that nobody has filled in.
_UNFILLED = "tbc,tbd,tba,t.b.c.,t.b.d.,?,??,???,--,n.a.,#n/a,unknown,unk,not known,to be confirmed,various"
PLACEHOLDERS = frozenset(_UNFILLED.split(","))
UNSTATED = BLANKS | PLACEHOLDERS
YES, NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")


class NumberStyle:
    """Works out from a table's own numbers whether its commas are decimal marks or group thousands."""

    _DIGITS = re.compile(r"\d[\d.,]*")
    _SPACED = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
    _EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
    _DECIMAL_POINT = re.compile(r"(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?")
    _DECIMAL_COMMA = re.compile(r"(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?")

    def __init__(self, cells: Iterable[str], separator: str = "", whole: bool = False) -> None:
        # Where a spreadsheet puts semicolons between values, a point may well group thousands.
        self._doubtful = ",." if separator == ";" else ","
        self._are_whole = whole
        self._marks = {mark for cell in cells if (mark := self._decimal_mark(self._digits(cell)))}

    def plain(self, cell: str, where: str = "") -> str:
        """The cell with a decimal point and no grouping."""
        if cell.isdigit():
            return cell
        digits = self._digits(cell)
        mark = self._decimal_mark(digits)
        if self._EITHER.fullmatch(digits):
            if self._are_whole and digits == cell:
                return re.sub("[.,]", "", cell)
            if len(self._marks) == 1:
                (mark,) = self._marks
            elif digits[-4] in self._doubtful:
                readings = f"{digits.replace(',', '.')} or {re.sub('[.,]', '', digits)}"
                raise InputError(
                    f"{quoted(cell)} could be {readings}; write the one you mean, or a fourth decimal", where
                )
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
