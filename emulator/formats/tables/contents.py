"""Roles that no heading names, given to columns by what they hold."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from emulator.errors import InputError
from emulator.formats.tables.columns import rivals, settled_by, stated_meaning
from emulator.formats.tables.table import Lacks, NoHeaderError, Table, read_table
from emulator.formats.tables.times import TimeReading, read_time_column
from emulator.formats.tables.unknown_columns import (
    Cells,
    Rules,
    are_numbers,
    are_times,
    has_word,
    is_harmless,
)
from emulator.formats.text import TextSource

_VALUE = re.compile(r"^[-+\u2212]?\d|\d[.:]\d|\d[°º]|\(-?\d")
# Split at spaces, `Percentile,Object size` only seems to be two headings.
_UNSPLIT = re.compile(r"\S[,;\t]\S")
_ROWS_TO_COMPARE = 1_000


def read_any_headings(source: TextSource, lacks: Lacks, advice: str, limit: int) -> Table:
    """If no row names the roles, the header is the row of words above the first values."""

    def lacks_words(cells: list[str]) -> list[str]:
        is_words = not any(_VALUE.search(cell) or _UNSPLIT.search(cell) for cell in cells)
        return [] if is_words and sum(map(bool, cells)) > 1 else ["headings"]

    with suppress(NoHeaderError):
        table = read_table(source, lacks, advice, limit)
        if table.separator != " " or not any(map(_UNSPLIT.search, table.header.cells)):
            return table
    with suppress(InputError):
        header = read_table(source, lacks_words, advice, limit).header
        return read_table(source, lambda cells: ["headings"] * (cells != header.cells), advice, limit)
    return read_table(source, lacks, advice, limit)


@dataclass
class Contents:
    """A table's `cells` by heading, and the heading that each role has `taken` so far."""

    cells: Mapping[str, Cells]
    taken: dict[str, str]

    def of(self, role: str) -> Cells:
        return self.cells[self.taken[role]]

    def count(self, *headings: str) -> int:
        """Of the different rows that these columns make."""
        return len(set(zip(*(self.cells[heading] for heading in headings), strict=True)))

    def free(self, words: str = "", but: str = "") -> list[str]:
        """The headings that have no role, with any of these `words` and none of those."""
        free = (one for one in self.cells if one not in self.taken.values() and not stated_meaning(one))
        return [one for one in free if (not words or has_word(one, words)) and not has_word(one, but)]

    def is_text(self, heading: str) -> bool:
        return all(cells := self.cells[heading]) and not (are_numbers(cells) or are_times(cells))

    def take(self, role: str, *tiers: Iterable[str]) -> None:
        """The one heading of the first tier that has any."""
        for first, *rest in filter(None, map(list, tiers)):
            for other in rest:
                self.refuse_rival(role, first, other)
            self.taken[role] = first
            return

    def take_held(self, rules: Rules) -> dict[str, str]:
        """Each missing role that just one free column `holds`. Returns those roles' headings."""
        held = {}
        for role in [role for role in rules.holds if role not in self.taken]:
            free = (one for one in self.free() if role in rules.telltales or not is_harmless(one, rules))
            if len(fitting := [one for one in free if rules.holds[role](self.cells[one])]) == 1:
                held[role] = self.taken[role] = fitting[0]
        return held

    def refuse_rival(self, role: str, first: str, second: str) -> None:
        raise rivals(role, first, second, f"name one, as in {settled_by(first, role)}")

    def gaps(self, first: str, second: str) -> set[int]:
        """In ns, by how much one column's times follow another's. Empty unless they always do."""
        rows = zip(self.cells[first][:_ROWS_TO_COMPARE], self.cells[second], strict=False)
        texts = [text for row in rows if all(row) for text in row]
        # Which of day and month is first is settled, or refused, when the times are read in earnest.
        for form in ("day-first", "month-first") if texts else ():
            with suppress(InputError):
                times = read_time_column(texts, str, "", TimeReading(form)).values
                if (gaps := times[1::2] - times[::2]).min() >= 0 and gaps.any():
                    return set(gaps.tolist())
        return set()
