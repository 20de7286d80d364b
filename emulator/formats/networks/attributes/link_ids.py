"""Which column of a table names its links."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from emulator.formats.networks.attributes.link_headings import RULES_WITHOUT_BUNDLES, link_columns
from emulator.formats.tables import states
from emulator.formats.tables.columns import stated_meaning
from emulator.formats.tables.numbers import UNSTATED
from emulator.formats.tables.table import Row
from emulator.formats.tables.unknown_columns import marked_cell
from emulator.network.limits import MAX_NAME_LENGTH

Ends = tuple[str, str]


def ids_repeat(ids: Iterable[str], ends: Iterable[Ends]) -> bool:
    """Other than on the two opposite rows of one circuit."""
    uses: defaultdict[str, list[Ends]] = defaultdict(list)
    for link_id, pair in zip(ids, ends, strict=True):
        if link_id.casefold() not in UNSTATED:
            uses[link_id].append(pair)
    return any(others not in ([], [first[::-1]]) for first, *others in uses.values())


def with_best_ids(headings: Mapping[int, str], rows: Sequence[Row], ends: Sequence[Ends]) -> dict[int, str]:
    """The headings by position. A database's numbers give way to the names that people know circuits by."""
    columns, kept = link_columns(list(headings.values())), dict(headings)
    if ids := columns.get("id"):
        at = list(headings)[ids.position]
        is_serial = ids.heading.casefold() == "id" and all(row.cells[at].isdecimal() for row in rows)
        if not is_serial or stated_meaning(ids.heading) or "bundle" in columns:
            return kept
        del kept[at]
    if better := link_columns(list(kept.values())).get("id"):
        at = list(kept)[better.position]
    elif called_name := [
        at for at, one in kept.items() if one.casefold() == "name" and not stated_meaning(one)
    ]:
        kept[at := called_name[0]] = "link name"
    else:
        return dict(headings)
    return kept if _are_names([row.cells[at] for row in rows], ends) else dict(headings)


def _are_names(cells: list[str], ends: Sequence[Ends]) -> bool:
    names, nodes = [cell for cell in cells if cell.casefold() not in UNSTATED], set().union(*ends)
    forms = list(set(map(states.form_of, names)))
    return (
        2 * len(names) > len(cells)
        and not any(name in nodes or len(name) > MAX_NAME_LENGTH for name in names)
        and not (any(map(states.is_state, forms)) or marked_cell(forms, RULES_WITHOUT_BUNDLES))
        # A row that was pasted twice does not unname the rest.
        and not ids_repeat(*zip(*dict.fromkeys(zip(cells, ends, strict=True)), strict=True))
        and len(set(names)) > (len(names) > 1)
    )
