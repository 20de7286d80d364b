"""Shared risk link groups, from the columns of a table of links or of nodes."""

import re
from collections.abc import Iterable, Mapping

from emulator.formats.numbers import BLANKS
from emulator.network.names import clean_name, likeness

_HEADING = re.compile(
    r"(srlg|srg|(shared[\W_]*)?risk[\W_]*(link[\W_]*)?group|duct|conduit)s?[\W_]*(ids?|names?|\d{1,2})?\W*",
    re.I,
)


def group_headings(headings: Iterable[str]) -> list[str]:
    """There may be several, such as `SRLG 1` and `SRLG 2`."""
    return [heading for heading in headings if _HEADING.fullmatch(heading[:100])]


def groups_in(attributes: Mapping[str, str], headings: list[str]) -> tuple[str, ...]:
    """A cell lists names with semicolons, commas or bars between. Spaces will do between numbers."""
    names = []
    for cell in (attributes.get(heading, "") for heading in headings):
        listed = cell.split() if re.fullmatch(r"[\d\s]+", cell) else re.split(r"[;,|\n]", cell)
        names += [clean_name(name) for name in listed if name.strip().casefold() not in BLANKS]
    return tuple({likeness(name): name for name in names}.values())
