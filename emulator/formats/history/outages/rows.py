"""Each row of an outage log, as what it names and its account of what happened."""

import re
from functools import cache
from itertools import repeat
from typing import NamedTuple

from emulator.formats.history.outages.columns import SUBJECTS, TellingColumn
from emulator.formats.history.outages.verdicts import Account, Cell
from emulator.formats.history.outages.words import wording_of
from emulator.formats.tables.columns import stated_meaning, stated_value, words_of
from emulator.formats.tables.numbers import BLANKS
from emulator.formats.tables.records import Records
from emulator.formats.tables.unknown_columns import has_word
from emulator.network.interfaces import is_interface

# IF-MIB's ifOperStatus (RFC 2863). An interface that is testing or dormant passes no packets.
_IF_STATUS = {"1": "up", "4": "unknown"} | dict.fromkeys([*"23567", "testing", "dormant"], "down")
_NODES = ("source", "target", "node", "peer")
# A node may be called NA.
_NO_NODE = {blank for blank in BLANKS if not blank.isalpha()}


class Subject(NamedTuple):
    """The cells that say what failed."""

    source: str
    target: str
    link: str
    node: str
    peer: str
    interface: str


def subjects_and_accounts(records: Records, telling: list[TellingColumn]) -> list[tuple[Subject, Account]]:
    timing = records.headings("time", "end", "duration")
    lists_outages = any(has_word(heading, "outage down downtime restored") for heading in timing)

    @cache
    def read(*row: str) -> tuple[Subject, Account]:
        subject, part = _subject(dict(zip(SUBJECTS, row, strict=False)), records)
        filled = [
            (column.role, column.heading, text)
            for column, text in zip(telling, row[len(SUBJECTS) :], strict=True)
            if text.casefold() not in BLANKS or (column.role, text.casefold()) == ("impact", "none")
        ]
        filled += [("event", records.columns["object"].heading, part)] if part else []
        own_names = tuple(filter(None, subject._replace(interface="")))
        cells = [_cell(role, heading, text, own_names) for role, heading, text in filled if role != "unknown"]
        unknown_heading = next((heading for role, heading, _ in filled if role == "unknown"), "")
        account = Account(cells, unknown_heading, lists_outages)
        return _with_told_names(subject, account), account

    names = (records.names(role) if role in records.cells else repeat("") for role in SUBJECTS)
    return list(map(read, *names, *(column.cells for column in telling)))


def _subject(cells: dict[str, str], records: Records) -> tuple[Subject, str]:
    """And the row's object, if that is neither its device nor its interface."""
    named = {
        role: "" if name.casefold() in (_NO_NODE if role in _NODES else BLANKS) else name
        for role, name in cells.items()
    }
    part, far_interface = named.pop("object"), named.pop("far interface")
    if far_interface and named["target"] and not named["interface"]:
        named |= {"source": named["target"], "target": named["source"], "interface": far_interface}
    if named["node"] and "target" not in records.cells:
        # Beside a host's name, a syslog server's `source` is its address.
        named["source"] = ""
    if not (named["link"] or records.cells.keys() & {"node", "source"}):
        named["node"], part = part, ""
    elif is_interface(part) and not named["interface"]:
        named["interface"] = part
    return Subject(**named), "" if part == named["interface"] else part


def _cell(role: str, heading: str, text: str, own_names: tuple[str, ...]) -> Cell:
    if stated_meaning(text) not in ("", "ignore"):
        text = stated_value(text).replace("_", " ")
    is_if_status = role == "state" and re.search(r"(oper|admin) ?status", " ".join(words_of(heading)))
    worded = _IF_STATUS.get(text.partition("(")[0].casefold(), text) if is_if_status else text
    return Cell(role, heading, text, wording_of(worded, own_names))


def _with_told_names(subject: Subject, account: Account) -> Subject:
    """A message may name the interface or the neighbour."""
    if subject.link or subject.target or account.is_of_router:
        return subject
    told = [cell.said for cell in account.under("event", "state", "message")]
    return subject._replace(
        interface=subject.interface or next((said.interface for said in told if said.interface), ""),
        peer=subject.peer or next((said.peer for said in told if said.peer), ""),
    )
