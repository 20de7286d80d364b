"""Whether a circuit or a router is in service, by the dates on which it began and ceased."""

import re
from collections.abc import Sequence
from datetime import date

from emulator.errors import InputError, quoted
from emulator.formats.tables.columns import settled_by, stated_meaning
from emulator.formats.tables.dates import Where
from emulator.formats.tables.numbers import BLANKS, UNSTATED
from emulator.formats.tables.unknown_columns import are_times, has_word

_BEGINS = "installed install installation commissioned built since activated activation rfs handover live"
_BEGINS += " service delivery"
_ENDS = "cease ceased decommission decommissioned decom retire retired disconnect disconnected termination"


def holds_service_dates(heading: str, cells: Sequence[str]) -> bool:
    is_other = stated_meaning(heading) or has_word(heading, "contract billing lease notice last next")
    return not is_other and has_word(heading, f"{_BEGINS} {_ENDS}") and are_times(cells)


def in_service_by_dates(heading: str, cells: Sequence[str], where: Where) -> list[bool]:
    """A date that is still to come is refused, so that no answer depends on the day on which it is asked."""
    is_end, today = has_word(heading, _ENDS), date.today()
    for cell in dict.fromkeys(cells):
        if not (_has_passed(cell, today) or (is_end and cell.casefold() in BLANKS)):
            what = "a row with no date" if cell.casefold() in UNSTATED else quoted(cell)
            raise InputError(
                f"cannot tell whether {what} under {quoted(heading)} is in service; add a column `Status`, "
                f"or count every row with {settled_by(heading, 'ignore')}",
                where(cells.index(cell)),
            )
    return [not is_end or cell.casefold() in BLANKS for cell in cells]


def _has_passed(cell: str, today: date) -> bool:
    """Mostly by its year, as a day and its month can be written either way round."""
    if re.match(r"\d{4}-\d\d-\d\d", cell):
        return cell < today.isoformat()
    return any(int(year) < today.year for year in re.findall(r"\b(?:19|20)\d\d\b", cell))
