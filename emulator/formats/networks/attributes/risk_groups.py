"""Shared risk link groups, from the columns of a table of links or of nodes."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from emulator.formats.tables.columns import role_of, stated_meaning
from emulator.formats.tables.numbers import UNSTATED
from emulator.network.names import clean_name, likeness

GROUP_ROLE = {"srlg": "srlg$"}
_HEADING = re.compile(
    r"((fibre|fiber|shared)[\W_]*)?(srlg|srg|risk([\W_]*link)?[\W_]*group|duct|conduit|trench|fate[\W_]*group"
    r"|shared[\W_]*risk)s?[\W_]*(ids?|names?|groups?|\d{1,2})?\W*",
    re.I,
)
_NO_GROUP = UNSTATED | {"no", "nil", "diverse", "unassigned", "pending", "not applicable"}


def group_headings(headings: Iterable[str]) -> list[str]:
    """There may be several, such as `SRLG 1` and `SRLG 2`."""
    return [
        one
        for one in headings
        if (role_of(one, GROUP_ROLE) if stated_meaning(one) else _HEADING.fullmatch(one[:100]))
    ]


def groups_in(attributes: Mapping[str, str], headings: list[str]) -> tuple[str, ...]:
    return _groups_in(*[attributes.get(heading, "") for heading in headings])


@lru_cache(2**13)
def _groups_in(*cells: str) -> tuple[str, ...]:
    """A cell lists names with semicolons, commas or bars between. Spaces will do between numbers."""
    names = []
    for cell in cells:
        listed = cell.split() if re.fullmatch(r"[\d\s]+", cell) else re.split(r"[;,|\n]", cell)
        names += [clean_name(name) for name in listed if name.strip().casefold() not in _NO_GROUP]
    return tuple({likeness(name): name for name in names}.values())
