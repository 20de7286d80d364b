"""Queue disciplines as operators name them, whether or not they can be emulated."""

import re

from emulator.formats.tables.unknown_columns import Cells

_PLAIN = re.compile(
    r"(?<![a-z])([pb]?fifo|fcfs|(cb|d)?wfq|llq|wred|[dms]?wrr|[dm]?drr|(fq)?codel|sfq|htb|hfsc|cbq"
    r"|drop.?tail|tail.?drop|strict.?priority|round.?robin|random.?(early|detect)"
    r"|(priority|fair|latency|custom).?queu(e|e?ing))(?![a-z])",
    re.I,
)
# These may as well be a grade of service, or a colour.
_AMBIGUOUS = re.compile(r"priority|prio|strict|red|pq|sp|fq|pie|cake", re.I)


def discipline_among(cells: Cells, is_heading_harmless: bool) -> str:
    """A cell that shows the column to be one of disciplines, if any does."""
    plain = [cell for cell in cells if _PLAIN.search(cell[:100])]
    are_all = all(cell in plain or _AMBIGUOUS.fullmatch(cell) for cell in cells)
    if is_heading_harmless:
        return plain[0] if plain and are_all else ""
    return next(iter(cells if are_all else plain), "")
