"""A table without the rows that their status or their section says are not in service."""

from dataclasses import replace
from itertools import compress

from emulator.errors import InputError
from emulator.formats.tables import states
from emulator.formats.tables.records import Records
from emulator.formats.text import name_of


def only_in_service(records: Records, what: str) -> Records:
    columns = [
        states.in_service(role, records.columns[role], records.cells[role], records.where)
        for role in states.HEADINGS
        if role in records.columns
    ]
    columns.append([line not in records.idle_lines for line in records.lines])
    if all(is_kept := list(map(all, zip(*columns, strict=True)))):
        return records
    if not any(is_kept):
        raise InputError(f"none of the {what} is in service", f"{records.source}:{records.header_line}")
    note = f"{name_of(records.source)}: left out the {what} that are not in service: {is_kept.count(False):,}"
    return replace(
        records,
        lines=list(compress(records.lines, is_kept)),
        cells={role: list(compress(cells, is_kept)) for role, cells in records.cells.items()},
        notes=[*records.notes, note],
    )
