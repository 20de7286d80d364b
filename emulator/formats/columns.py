"""Which heading, or attribute, holds what."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from emulator.errors import InputError, quoted, unknown

# For each role its headings, with commas between. Where a table has several, the first listed wins.
Headings = Mapping[str, str]

ENDS = {
    "source": "source,from,src,origin,a end,a side",
    "target": "target,to,dst,dest,destination,b end,z end,b side,z side",
}
_NAMING_WORDS = re.compile(r"(node ?|router ?|device ?|site ?)?(name|id|ip|address|city|host)?", re.I)
# `Device Type` is not the device.
_WITHOUT_UNITS = {"id", "type", "link", "node", "peer", "interface", "state"}
NUMBERED_END = re.compile(
    r"#? ?(node|site|router|device|switch|host|city|end|endpoint|pop)[ _-]?([12abz])", re.I
)


class Column(NamedTuple):
    """`unit` is whatever follows the name, as in `latency_ms` or `Bandwidth (Mbit/s)`."""

    position: int
    heading: str
    unit: str


def find_columns(headings: Sequence[str], roles: Headings) -> dict[str, Column]:
    columns = {}
    for role, ranked in _candidates(headings, roles).items():
        ranked.sort()
        if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
            first, second = (quoted(column.heading) for _, column in ranked[:2])
            raise InputError(f"both {first} and {second} could be the {role}; keep one")
        columns[role] = ranked[0][1]
    return columns


def roles_in(cells: Sequence[str], roles: Headings) -> set[str]:
    """What this row would name if it were the header. A title has more words to a cell."""
    return {
        role
        for role, ranked in _candidates(cells, roles).items()
        if any(" " not in column.unit or _NAMING_WORDS.fullmatch(column.unit) for _, column in ranked)
    }


def unused_headings(
    headings: Sequence[str], columns: Mapping[str, Column], wanted: Collection[str]
) -> list[str]:
    """One that is nearly the name of a `wanted` role with no column is taken for a slip, and refused."""
    used = {column.position for column in columns.values()}
    missing = [role for role in wanted if role not in columns]
    unused = [heading for position, heading in enumerate(headings) if heading and position not in used]
    for heading in unused:
        if difflib.get_close_matches(re.split(r"[\W_]", heading.casefold())[0], missing, cutoff=0.8):
            raise unknown("column", heading, missing)
    return unused


def ignored_note(what: str, names: Sequence[str]) -> list[str]:
    shown = ", ".join(map(quoted, names[:8])) + (", …" if len(names) > 8 else "")
    return [f"ignored the {what}{'s' * (len(names) > 1)} {shown}"] if names else []


def _candidates(headings: Sequence[str], roles: Headings) -> dict[str, list[tuple[tuple[int, int], Column]]]:
    names = {
        name: (role, rank) for role, listed in roles.items() for rank, name in enumerate(listed.split(","))
    }
    pattern, in_order = _pattern(tuple(names))
    found: dict[str, list[tuple[tuple[int, int], Column]]] = {}
    for position, heading in enumerate(headings):
        if len(heading) <= 100 and (match := pattern.fullmatch(unicodedata.normalize("NFKC", heading))):
            role, rank = names[next(name for name, hit in zip(in_order, match.groups(), strict=False) if hit)]
            unit = match["unit"] or ""
            is_other = not _NAMING_WORDS.fullmatch(unit)
            if is_other and role in _WITHOUT_UNITS:
                continue
            # `source_node` names the end better than `source_port` does.
            order = (bool(unit) + is_other, rank) if role in ENDS else (rank, bool(unit))
            found.setdefault(role, []).append((order, Column(position, heading, unit)))
    if "source" in roles and not found.keys() >= ENDS.keys():
        found |= _numbered_ends(headings)
    return found


def _numbered_ends(headings: Sequence[str]) -> dict[str, list[tuple[tuple[int, int], Column]]]:
    """As in `Node A` and `Node B`, or `router1` and `router2`."""
    ends = sorted(
        (match[1].casefold(), match[2].casefold(), position)
        for position, heading in enumerate(headings)
        if (match := NUMBERED_END.fullmatch(heading))
    )
    if len(ends) != 2 or ends[0][0] != ends[1][0] or ends[0][1] + ends[1][1] not in ("12", "ab", "az"):
        return {}
    if any(heading[:1].isdigit() for heading in headings):
        return {}
    return {role: [((0, 0), Column(at, headings[at], ""))] for role, (*_, at) in zip(ENDS, ends, strict=True)}


@cache
def _pattern(names: tuple[str, ...]) -> tuple[re.Pattern[str], list[str]]:
    longest_first = sorted(names, key=len, reverse=True)
    choices = "|".join(f"({name.replace(' ', '[ _.-]?')})" for name in longest_first)
    unit = r"(?:[\s_(\[-]+|(?<=[a-z])(?=[A-Z%]))(?:in )?(?P<unit>.*?)[)\]]?"
    return re.compile(rf"#?\s*(?i:{choices})(?:{unit})?[:*]?"), longest_first
