"""Tables of links that give both ends in one cell, as in `LON <> BHM`."""

import re
from itertools import islice
from pathlib import Path

from emulator.formats.networks.attributes.link_headings import HEADINGS
from emulator.formats.tables.columns import lacking, stated_meaning
from emulator.formats.tables.table import NoHeaderError, Row, Table, read_table
from emulator.network.limits import MAX_LINKS

_ARROW = re.compile(r"\s*(?:<[-=]*>|[-=]+>|[→↔⇄])\s*")
# The surest first, since a name may hold a hyphen.
_BETWEEN = (_ARROW, re.compile(r" (?:--?|/|to) | ?[\u2013\u2014] ?"), re.compile("[-/]"))
_NAME = re.compile(r"\w[\w .'-]*")
_SETTINGS = [[role] for role in ("bandwidth", "metric", "latency", "distance", "cost", "member speed")]

Ends = dict[int, list[str]]


def table_of_spans(path: Path) -> Table | None:
    """With `source` and `target` for that column. None unless just one splits, and in just one way."""
    try:
        separator, header, body, comments = read_table(path, _lacking_setting, "")
    except NoHeaderError:
        return None
    rows = list(islice(body, MAX_LINKS + 1))
    links = [row for row in rows if len(row.filled) > 1]
    found = [
        (at, ends)
        for at, heading in enumerate(header.cells)
        if stated_meaning(heading) != "ignore" and (ends := ends_in({line: row[at] for line, row in links}))
    ]
    if len(found) != 1:
        return None
    ((at, ends),) = found
    ends[header.line] = ["source", "target"]
    header, *rows = (
        Row(line, [*cells[:at], *ends.get(line, [cells[at], ""]), *cells[at + 1 :]])
        for line, cells in [header, *rows]
    )
    return Table(separator, header, iter(rows), comments)


def _lacking_setting(cells: list[str]) -> list[str]:
    return lacking(cells, HEADINGS, *_SETTINGS)


def ends_in(cells: dict[int, str]) -> Ends:
    """By line. Empty unless they join up as a network's do, which ids such as `CKT-101` do not."""
    ends, has_arrows = Ends(), all(map(_ARROW.search, cells.values()))
    for line, cell in cells.items():
        ends[line] = next((mark.split(cell) for mark in _BETWEEN if mark.search(cell)), [])
        if len(ends[line]) != 2 or not all(map(_NAME.fullmatch, ends[line])):
            return {}
    sources, targets = ({pair[side] for pair in ends.values()} for side in (0, 1))
    names = sources | targets
    is_joined = len(names) <= len(ends) + 1 and (has_arrows or sources & targets)
    is_named = has_arrows or all(any(map(str.isalpha, name)) for name in names)
    # `BHM backup` is not another place than `BHM`.
    parts = {
        part
        for name in names
        for gap in re.finditer("[ _.-]", name)
        for part in (name[: gap.start()], name[gap.end() :])
    }
    return ends if is_joined and is_named and names.isdisjoint(parts) else {}
