"""Tables that give both ends in one cell, as in `LON <> BHM`."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from emulator.formats.tables.columns import ENDS, stated_meaning
from emulator.formats.tables.table import Lacks, NoHeaderError, Row, Table, read_table
from emulator.network.limits import MAX_LINKS

_ARROW = re.compile(r"\s*(?:<[-=]*>|[-=]+>|[→↔⇄])\s*")
# The surest first, since a name may hold a hyphen.
_BETWEEN = (_ARROW, re.compile(r" (?:--?|/|to) | ?[\u2013\u2014] ?"), re.compile("[-/]"))
_NAME = re.compile(r"\w[\w .'-]*")


def table_of_spans(path: Path, lacks: Lacks) -> Table | None:
    """With `source` and `target` for that column. None unless just one splits, and in just one way."""
    try:
        separator, header, body, comments = read_table(path, lacks, "")
    except NoHeaderError:
        return None
    rows = list(islice(body, MAX_LINKS + 1))
    links = {row.line: row.cells for row in rows if len(row.filled) > 1}
    found = [
        (at, pairs)
        for at, heading in enumerate(header.cells)
        if stated_meaning(heading) != "ignore" and (pairs := ends_in([cells[at] for cells in links.values()]))
    ]
    if len(found) != 1:
        return None
    ((at, pairs),) = found
    ends = {header.line: list(ENDS), **dict(zip(links, pairs, strict=True))}
    header, *rows = (
        Row(line, [*cells[:at], *ends.get(line, [cells[at], ""]), *cells[at + 1 :]])
        for line, cells in [header, *rows]
    )
    return Table(separator, header, iter(rows), comments)


def ends_in(cells: Sequence[str]) -> list[list[str]]:
    """Empty unless they join up as a network's do, which ids such as `CKT-101` do not."""
    ends, has_arrows = list[list[str]](), all(map(_ARROW.search, cells))
    for cell in cells:
        ends.append(next((mark.split(cell) for mark in _BETWEEN if mark.search(cell)), []))
        if len(ends[-1]) != 2 or not all(map(_NAME.fullmatch, ends[-1])):
            return []
    sources, targets = ({pair[side] for pair in ends} for side in (0, 1))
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
    return ends if is_joined and is_named and names.isdisjoint(parts) else []
