"""Numbers as people type them in a table."""

import re
from collections.abc import Collection, Iterable

from emulator.errors import InputError, quoted
from emulator.network.units import BANDWIDTH, is_bit_rate

# What people and programs write for no value.
BLANKS = frozenset(["", "-", "\u2013", "\u2014", "none", "nan", "null", "na", "n/a"])
# And for a value that there is, but that nobody has filled in.
_UNFILLED = "tbc,tbd,tba,t.b.c.,t.b.d.,?,??,???,--,n.a.,#n/a,unknown,unk,not known,to be confirmed,various"
PLACEHOLDERS = frozenset(_UNFILLED.split(","))
UNSTATED = BLANKS | PLACEHOLDERS
YES, NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TOTAL = re.compile(r"([\w ]{1,30} )?(sub[- ]?)?totals?( [\w ()/]{1,30})?:?|sum:?", re.I)


def are_totals(filled: list[str]) -> bool:
    """Whether a row's filled cells are a word such as `Total`, and amounts."""
    return bool(filled and _TOTAL.fullmatch(filled[0])) and all(
        cell.lstrip("$€£ ")[:1].isdigit() or cell == "-" for cell in filled[1:]
    )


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
        self._are_whole, self._separator = whole, separator
        self._marks = {mark for cell in cells if (mark := self._decimal_mark(self._digits(cell)))}

    def learn_from_rates(self, cells: Collection[str], unit: str) -> None:
        """In a file with commas between values, round Mbit/s such as "100,000" have no three decimals."""
        if self._separator == "," and not self._marks and is_bit_rate(unit) and BANDWIDTH.scale(unit) <= 1e6:
            endings = {cell[-4:] for cell in cells if self._EITHER.fullmatch(cell)}
            # A format that wrote 32.5 as 32,500 would write 850 as 850,000.
            is_round = ",000" in endings or any(len(cell) == 3 and cell.isdigit() for cell in cells)
            if is_round and endings and all(re.fullmatch(r",\d\d0", ending) for ending in endings):
                self._marks = {"."}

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
