"""Disciplines that come from outside the scenario's file: from a table of links, or from the caller."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from emulator.errors import Caveat, InputError
from emulator.formats.tables.columns import settled_by
from emulator.formats.user_files import names_a_file
from emulator.formats.yaml_reader import read_value
from emulator.network.draft import Draft, DraftLink
from emulator.network.topology import Link
from emulator.queues.catalogue import chosen_discipline, from_file
from emulator.scenario.document import NOWHERE


def with_checked_disciplines(draft: Draft) -> list[DraftLink]:
    """A file's reader passes its cells on as they are."""
    checked = {}
    for cell, (where, heading) in draft.discipline_cells.items():
        try:
            checked[cell] = NOWHERE.check(chosen_discipline, read_value(cell))
        except InputError as error:
            advice = f"Mend the cell, or pass over the column with {settled_by(heading, 'ignore')}"
            raise InputError(f"{error}{'.' * (error.cause[-1] != '?')} {advice}", where) from None
    return [
        replace(link, discipline=checked[link.discipline.name]) if link.discipline else link
        for link in draft.links
    ]


def changed_discipline(stated: object, keys: list[str], value: object) -> object:
    """What was `stated`, once the caller has set it or one of its `keys`. This may run the caller's file."""
    if isinstance(value, str) and ("{" in value or not names_a_file(value)):
        value = read_value(value)
    before = dict(stated) if isinstance(stated, Mapping) else {"name": stated}
    before = {str(key).casefold(): one for key, one in before.items()}
    if keys:
        value = before | {".".join(keys).casefold(): value}
    elif "sha256" in before and (isinstance(value, type) or names_a_file(str(value))):
        # A record lacks only the code.
        value = before | (dict(value) if isinstance(value, Mapping) else {"name": value})
    if isinstance(value, Mapping):
        return {key: _loaded(one) if str(key).casefold() == "name" else one for key, one in value.items()}
    return _loaded(value)


def _loaded(name: object) -> object:
    return from_file(name) if isinstance(name, str) and names_a_file(name) else name


def changed_files(links: Iterable[Link]) -> Iterator[Caveat]:
    for link in links:
        if link.discipline.kind and link.discipline.kind.has_changed:
            yield Caveat(
                f"the file of the discipline {link.discipline.name} has changed since this was recorded"
            )
