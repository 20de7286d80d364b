"""A file of orbits in any of its forms, known by what it holds."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from emulator.errors import Caveat, InputError, quoted
from emulator.formats.orbits.omm import omm_text, read_omm_json, read_omm_table
from emulator.formats.orbits.tle import is_line_of_elements, read_tle, tle_text
from emulator.formats.tables.table import NoHeaderError
from emulator.formats.text import Inline, TextSource, ending_of, name_of, read_lines, read_text
from emulator.network.limits import MAX_NETWORK_BYTES
from emulator.network.names import UniqueNames
from emulator.network.orbits.element_set import ElementSet, TwoLines

_JSON = re.compile(r'\s*(\[\s*[{\]]|\{\s*")')
_XML_OR_KVN = re.compile(r"\s*(<\?xml|<ndm|<omm|CCSDS_OMM_VERS\s*=)")


class Elements(NamedTuple):
    """Each satellite once, by a name of its own. `shape` is the planes and the satellites in each."""

    sets: list[ElementSet]
    shape: tuple[int, int] | None
    notes: list[str]

    @property
    def latest_epoch(self) -> datetime:
        return max(one.epoch for one in self.sets)

    def as_text(self) -> str:
        """For a record. It is read as the same sets."""
        two_lines = [tle_text(one.name, one.orbit) for one in self.sets if isinstance(one.orbit, TwoLines)]
        return "".join(two_lines) or omm_text(self.sets)


def read_elements(source: TextSource, is_recorded: bool = False) -> Elements:
    """What a run has recorded is read whatever its checksums, so that it can be repeated."""
    sets, shape, notes = _as_listed(source, is_recorded)
    latest: dict[object, ElementSet] = {}
    for key, one in zip(_identities(sets), sets, strict=True):
        if key not in latest or one.epoch > latest[key].epoch:
            latest[key] = one
    if len(latest) < len(sets):
        kept = set(map(id, latest.values()))
        example = next(one.name for one in sets if id(one) not in kept)
        cause = f"{name_of(source)} lists a satellite more than once, such as {quoted(example)}"
        notes.append(Caveat(f"{cause}, so only the latest elements of each are used"))
    names = UniqueNames(set())
    return Elements([one._replace(name=names.claim(one.name)) for one in latest.values()], shape, notes)


def _as_listed(source: TextSource, is_recorded: bool) -> Elements:
    text = _text_of(source)
    if _XML_OR_KVN.match(text):
        raise InputError(
            "OMM is read as CSV or JSON, not as XML or KVN; fetch it as one of those", str(source)
        )
    if _JSON.match(text):
        sets, notes = read_omm_json(text, source)
    elif any(is_line_of_elements(line.strip()) for line in text.split("\n")):
        return Elements(*read_tle(source, checks_sums=not is_recorded), [])
    else:
        try:
            sets, notes = read_omm_table(source)
        except NoHeaderError as error:
            cause = f"the file holds no two-line element sets, and is no table of OMM: {error.cause}"
            raise InputError(cause, error.where) from None
    return Elements(sets, None, notes)


def _text_of(source: TextSource) -> str:
    """Published JSON is one line, which is longer than a table's may be."""
    if isinstance(source, Inline):
        return source.text
    if ending_of(source) == ".xlsx":
        return "".join(read_lines(source, MAX_NETWORK_BYTES))
    return read_text(source, MAX_NETWORK_BYTES)


def _identities(sets: list[ElementSet]) -> Iterator[object]:
    """A generated file may give all one name and number, and then their orbits at one epoch differ."""
    orbits: dict[object, object] = {}
    shared = {
        (one.name, one.number)
        for one in sets
        if orbits.setdefault((one.name, one.number, one.epoch), one.orbit) != one.orbit
    }
    for row, one in enumerate(sets):
        yield row if (one.name, one.number) in shared else (one.name, one.number)
