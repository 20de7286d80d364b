"""Which sheet of a workbook holds which table."""

from collections.abc import Iterable
from itertools import filterfalse, islice
from pathlib import Path
from typing import TypeVar

from emulator.errors import InputError, quoted
from emulator.formats.tables import states
from emulator.formats.tables.columns import Column, settled_by, stated_meaning
from emulator.formats.tables.table import Lacks, NoHeaderError, read_table
from emulator.formats.tables.unknown_columns import has_word
from emulator.formats.text import Inline, filled_sheets, has_several_sheets, merged_rows, on_sheet
from emulator.network.limits import MAX_HISTORY_BYTES

# For each kind of table, the words of its sheet's name, and those of headings that only it has.
_KINDS = {
    "links": (
        "circuit link edge bearer trunk topology backbone lag bundle",
        "capacity metric srlg duct speed km",
    ),
    "nodes": ("site node router device pop location", "latitude longitude lat lon overload relays"),
    "demands": ("demand traffic matrix matrices flow tm", "demand traffic volume ingress p95 peak busy sla"),
    "outages": (
        "outage log incident ticket alarm event fault",
        "outage event alarm downtime restored duration",
    ),
    "notes": ("note read readme about cover legend help key changelog revision instruction summary", ""),
}

Source = TypeVar("Source", Path, Path | Inline)


def find_sheet(book: Path, kind: str, lacks: Lacks, must_say_so: bool = False) -> Path | None:
    """The one sheet that has such a header, and that neither its name nor its headings give to another kind.

    A table that need not be there `must_say_so` by one of those.
    """
    fitting, named_so = [], []
    for name in filterfalse(states.is_idle, filled_sheets(book)):
        kinds = {one for one, (words, _) in _KINDS.items() if has_word(name, words)}
        named_so += [name] * (kinds == {kind})
        try:
            table = read_table(on_sheet(book, name), lacks, "", MAX_HISTORY_BYTES)
        except NoHeaderError:
            continue
        except InputError:
            # It is said again if that sheet is read.
            fitting += [name] * (kind in kinds or not (kinds or must_say_so))
            continue
        if len(kinds) != 1 or kinds == {"notes"}:
            headings = list(islice(table.header.filled, 100))
            headed = {
                one for one, (_, words) in _KINDS.items() if any(has_word(it, words) for it in headings)
            }
            kinds = headed or kinds
        if kind in kinds or not (kinds or must_say_so) or kind not in _KINDS:
            fitting.append(name)
    if len(found := fitting or named_so) > 1:
        names = ", ".join(map(quoted, found))
        cause = f"the {kind} could be on any of the sheets {names}; name one, as in {book.name}#{found[0]}"
        cause += ", or move them all to one"
        raise InputError(cause, str(book))
    return on_sheet(book, found[0]) if found else None


def with_sheet(source: Source, kind: str, lacks: Lacks) -> Source:
    """Any other source is left as it is."""
    if isinstance(source, Path) and has_several_sheets(source):
        return find_sheet(source, kind, lacks) or source
    return source


def refuse_shared_amounts(
    source: Path | Inline, column: Column, role: str, rows: Iterable[tuple[int, object]]
) -> None:
    """A cell merged over rows between the same two nodes could be their sum. `rows` are lines and ends."""
    if stated_meaning(column.heading) or not (merged := merged_rows(source, column.position)):
        return
    last = max(ends := dict(rows))
    for lines in merged:
        pairs = [ends[line] for line in range(lines.start, min(lines.stop, last + 1)) if line in ends]
        if len(set(pairs)) < len(pairs):
            raise InputError(
                f"the merged cell under {quoted(column.heading)} could be for each of its rows or for all; "
                "give each row its own part, or say that it is for each with "
                f"{settled_by(column.heading, role)}",
                f"{source}:{lines.start}",
            )
