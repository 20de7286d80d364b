"""Square matrices, with or without the nodes' names along their sides."""

import re
from typing import NamedTuple

from emulator.errors import InputError, quoted
from emulator.formats.tables.numbers import BLANKS, NumberStyle
from emulator.formats.tables.table import Row
from emulator.formats.text import TextSource
from emulator.network.names import likeness

_NOTHING = BLANKS | {"0", "0.0", "x", "inf", "infinity", "∞"}
_NUMBER = re.compile(r"[-+]?[.,]?\d")
_ZERO = re.compile(r"(0+[.,]?0*|[.,]0+)([eE][-+]?\d+)? ?[a-zA-Zµ/]*")
_TOTALS = {"total", "totals", "sum", "grand total"}


class Entry(NamedTuple):
    line: int
    row: str
    column: str
    value: str


class SquareMatrix(NamedTuple):
    """The names of a matrix that is not `labelled` are positions from 0. Empty entries are left out."""

    names: list[str]
    labelled: bool
    is_square: bool
    entries: list[Entry]


def grid_series(rows: list[Row], size: int, separator: str, source: TextSource) -> list[SquareMatrix]:
    """Several matrices of this size without names: one a line, or one below the other. Else none."""
    rows = [row for row in rows if _is_value(row.cells[0]) or len(row.filled) in (size, size + 1)]
    if {len(row.cells) for row in rows} == {size**2}:
        rows = [Row(line, cells[at : at + size]) for line, cells in rows for at in range(0, size**2, size)]
    if len(rows) % size or not all(len(cells) == size and _is_value(cells[0]) for _, cells in rows):
        return []
    return [_grid([], [], rows[at : at + size], separator, source) for at in range(0, len(rows), size)]


def as_grid(
    rows: list[Row], separator: str, source: TextSource, any_diagonal: bool = False
) -> SquareMatrix | None:
    """None if these rows do not have the shape of a matrix. Only its diagonal may tell it from a list."""
    width = max(len(row.cells) for row in rows)
    titles = next((at for at, row in enumerate(rows) if len(row.filled) >= max(width - 1, 2)), None)
    if titles is None:
        return None
    head, *body = rows[titles:]
    headings = head.cells if len(head.cells) < width else head.cells[1:]
    sides = [row.cells[0] for row in body]
    has_corner = not head.cells[0] or not all(map(_is_value, [*head.cells[:1], *sides]))
    has_corner &= sum(map(bool, headings)) == width - 1
    if has_corner and _mostly_among(sides, headings) and _has_values(body):
        _check_names(headings, [head.line] * len(headings), source)
        _check_names(sides, [row.line for row in body], source)
        rows = [Row(line, cells[1:]) for line, cells in body]
        return _grid(sides, _as_nodes(headings, sides, rows, source), rows, separator, source)
    is_named = len(body) == width == len(set(head.filled))
    if is_named and _is_square(body, any_diagonal and not _is_value(head.cells[0])):
        return _grid(head.cells, head.cells, body, separator, source)
    is_bare = len(body) == width - 1 and _is_square([head, *body], any_diagonal)
    return _grid([], [], [head, *body], separator, source) if is_bare else None


def _as_nodes(headings: list[str], sides: list[str], rows: list[Row], source: TextSource) -> list[str]:
    """Spelled as their rows are. A column of remarks gets no name."""
    spellings = {likeness(side): side for side in sides} | {side: side for side in sides}
    names = [spellings.get(heading) or spellings.get(likeness(heading), heading) for heading in headings]
    for at, name in enumerate(names):
        column = (cell for row in rows for cell in row.cells[at : at + 1])
        if name not in spellings and not any(map(_NUMBER.match, column)):
            names[at] = ""
    nodes = [name for name in names if name and name.casefold() not in _TOTALS]
    if len(sides) < len(nodes) and sides == nodes[: len(sides)]:
        cause = f"the matrix has no row for {quoted(nodes[len(sides)])}; is the file cut short?"
        raise InputError(cause, f"{source}:{rows[-1].line}")
    return names


def _has_values(body: list[Row]) -> bool:
    cells = [cell for row in body[:3] for cell in row.cells[1:]]
    return 2 * sum(map(_is_value, cells)) > len(cells)


def _grid(
    sides: list[str], headings: list[str], body: list[Row], separator: str, source: TextSource
) -> SquareMatrix:
    entries, labelled = [], bool(sides)
    if not labelled:
        sides = headings = list(map(str, range(len(body))))
    # A spreadsheet fills every row to the full width, but a triangle typed by hand ends at the diagonal.
    is_triangle = all(len(row.cells) <= count for count, row in enumerate(body, start=1))
    for side, (line, cells) in zip(sides, body, strict=True):
        if len(cells) < len(headings) and not is_triangle:
            raise InputError(f"the row has {len(cells)} values, not {len(headings)}", f"{source}:{line}")
        for heading, cell in zip(headings, cells, strict=False):
            if heading and not (_is_nothing(cell) or {side.casefold(), heading.casefold()} & _TOTALS):
                entries.append(Entry(line, side, heading, cell))
    style = NumberStyle((entry.value for entry in entries), separator)
    plain = [entry._replace(value=style.plain(entry.value, f"{source}:{entry.line}")) for entry in entries]
    names = [name for name in dict.fromkeys([*sides, *headings]) if name and name.casefold() not in _TOTALS]
    return SquareMatrix(names, labelled, set(names) <= set(sides) & set(headings), plain)


def _is_value(cell: str) -> bool:
    return cell.casefold() in _NOTHING or bool(_NUMBER.match(cell))


def _is_nothing(cell: str) -> bool:
    return cell.casefold() in _NOTHING or bool(_ZERO.fullmatch(cell))


def _is_square(rows: list[Row], any_diagonal: bool) -> bool:
    cells = [tuple(row.cells) for row in rows]
    is_hollow = all(_is_nothing(cell) for at, row in enumerate(cells) for cell in row[at : at + 1])
    is_symmetric = len(rows) > 3 and cells == list(zip(*cells, strict=False))
    return all(_is_value(row[0]) for row in cells) and (any_diagonal or is_symmetric or is_hollow)


def _mostly_among(sides: list[str], headings: list[str]) -> bool:
    known = {heading.casefold() for heading in headings}
    return 2 * sum(side.casefold() in known for side in sides) > len(sides) and len(sides) <= 2 * len(known)


def _check_names(names: list[str], lines: list[int], source: TextSource) -> None:
    seen: set[str] = set()
    for name, line in zip(names, lines, strict=True):
        if not name or name in seen:
            cause = f"the matrix names {quoted(name)} twice" if name else "the row has no name"
            raise InputError(cause, f"{source}:{line}")
        seen.add(name)
