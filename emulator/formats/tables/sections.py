"""Rows of one cell, such as `Core` or `Planned circuits`, that head the rows below them."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from emulator.errors import InputError, quoted
from emulator.formats.tables import states
from emulator.formats.tables.columns import settled_by, stated_value, words_of
from emulator.formats.tables.table import Row
from emulator.formats.tables.unknown_columns import has_word
from emulator.formats.text import TextSource

_THINGS = """circuit link trunk wave bearer span route node router device site pop demand flow services
    customer traffic network the and for"""
# Parts of a network, which say nothing of whether it has been built.
_PARTS = """core backbone metro access edge aggregation distribution ring region regional national
    international domestic subsea terrestrial long haul leased owned peering transit internet vpn voice
    video mobile business wholesale residential enterprise north south east west northern southern
    eastern western central europe asia africa america emea apac uk us"""


@dataclass
class Sections:
    """A row that holds one of the `names` of nodes heads nothing."""

    source: TextSource
    comments: Mapping[int, str]
    names: Container[str] = ()
    idle_lines: set[int] = field(default_factory=set)
    headings: list[str] = field(default_factory=list)

    def rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Without the headings that are understood. Any other is left to be refused as an unfinished row."""
        idle_under, last_line, is_first = "", 0, True
        for row in _without_footnotes(rows):
            self._refuse_heading_in_comment(row)
            heading = _lone_cell(row)
            is_lone = heading and heading not in self.names
            if is_lone and (kind := _kind_of(heading)):
                if kind == "part" and idle_under:
                    raise self._unclear(f"{quoted(heading)} is part of {quoted(idle_under)}", heading, row)
                if kind == "live" and is_first and last_line and not stated_value(heading):
                    cause = (
                        f"the rows above {quoted(heading)} have no heading; give them one, such as `Planned`"
                    )
                    raise InputError(cause, f"{self.source}:{row.line}")
                idle_under, last_line, is_first = heading * (kind == "idle"), 0, False
                self.headings.append(heading)
                continue
            if idle_under:
                if is_lone:
                    raise self._unclear(f"{quoted(heading)} is in service", heading, row)
                if 0 < last_line < row.line - 1 or any(map(states.is_live, row.cells)):
                    cause = f"cannot tell whether {quoted(idle_under)} holds for this row; give it a heading"
                    raise InputError(cause, f"{self.source}:{row.line}")
                self.idle_lines.add(row.line)
            last_line = row.line
            yield row

    def _refuse_heading_in_comment(self, row: Row) -> None:
        comment = self.comments.get(row.line - 1)
        if comment and _kind_of(comment) == "idle" and not any(map(states.is_state, row.cells)):
            cause = f"{quoted(comment)} may head the rows below; if so remove its #, and if not delete it"
            raise InputError(cause, f"{self.source}:{row.line - 1}")

    def _unclear(self, whether: str, heading: str, row: Row) -> InputError:
        return InputError(f"cannot tell whether {whether}; {advice_on(heading)}", f"{self.source}:{row.line}")


def _lone_cell(row: Row) -> str:
    """Nothing if the row has several."""
    return row.filled[0] if row.cells.count("") == len(row.cells) - 1 else ""


def _without_footnotes(rows: Iterable[Row]) -> Iterator[Row]:
    """Sentences set apart below the last row, unless they say that something is not in service."""
    notes, last_line = list[Row](), 0
    for row in rows:
        text = _lone_cell(row)
        is_apart = notes or 0 < last_line < row.line - 1 or text.casefold().startswith(("note", "*"))
        if is_apart and text.count(" ") > 2:
            notes.append(row)
        else:
            yield from (*notes, row)
            notes, last_line = [], row.line
    yield from (row for row in notes if _may_say_idle(row.filled[0]))


def _may_say_idle(sentence: str) -> bool:
    # `design` and `plan` are states only on their own.
    words = [word for word in words_of(sentence) if not word.startswith("design") and word != "plan"]
    return states.says_idle(sentence) or "not" in words or any(map(states.is_idle, words))


def advice_on(heading: str) -> str:
    return f"if it heads the rows below, write {settled_by(heading, 'in service')} or `out_of_service`"


def _kind_of(heading: str) -> str:
    """`live`, `idle`, `part`, or nothing for one that is not understood."""
    words = [word for word in words_of(heading) if not has_word(word, _THINGS)]
    state = stated_value(heading) or " ".join(word for word in words if not has_word(word, _PARTS))
    if not state:
        return "part" if words else ""
    # `Live 2028` is not live yet, and dark fibre may well be lit by whoever rents it.
    if states.is_live(state) and not any(map(str.isdigit, state)):
        return "live"
    return "idle" if states.is_idle(re.sub(r" (build|order)s\b", "", state)) and state != "dark" else ""
