"""Which sheet of a workbook holds which table."""

from itertools import islice
from pathlib import Path
from typing import TypeVar

from emulator.errors import InputError, quoted
from emulator.formats.table import Lacks, NoHeaderError, read_table
from emulator.formats.text import Inline, filled_sheets, is_whole_workbook, on_sheet
from emulator.formats.unknown_columns import has_word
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
    "notes": ("note readme about cover legend help key changelog revision instruction summary", ""),
}

Source = TypeVar("Source", Path, Path | Inline)


def find_sheet(book: Path, kind: str, lacks: Lacks, must_say_so: bool = False) -> Path | None:
    """The one sheet that has such a header, and that neither its name nor its headings give to another kind.

    A table that need not be there `must_say_so` by one of those.
    """
    fitting, named_so = [], []
    for name in filled_sheets(book):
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
            kinds = {
                one for one, (_, words) in _KINDS.items() if any(has_word(it, words) for it in headings)
            } or kinds
        if kind in kinds or not (kinds or must_say_so) or kind not in _KINDS:
            fitting.append(name)
    if len(found := fitting or named_so) > 1:
        names = ", ".join(map(quoted, found))
        cause = f"the {kind} could be on any of the sheets {names}; name one, as in {book.name}#{found[0]}"
        raise InputError(cause, str(book))
    return on_sheet(book, found[0]) if found else None


def with_sheet(source: Source, kind: str, lacks: Lacks) -> Source:
    """Any other source is left as it is."""
    if isinstance(source, Path) and has_several_sheets(source):
        return find_sheet(source, kind, lacks) or source
    return source


def has_several_sheets(path: Path) -> bool:
    return is_whole_workbook(path) and len(filled_sheets(path)) > 1
