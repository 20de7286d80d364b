"""Outage logs: a row each time something goes down or up, or a row an outage with its start and end."""

import difflib
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from emulator.errors import Caveat, InputError, quoted
from emulator.formats import times
from emulator.formats.columns import ENDS
from emulator.formats.records import TIME_PARTS, Records, read_records
from emulator.formats.text import TextSource, name_of
from emulator.formats.times import TimeReading
from emulator.network.units import SECOND

_EXAMPLE = "time,event,source,target"
_HEADINGS = {
    "time": f"{times.HEADINGS},start,event start,outage start,started,begin,down at,down time,failed at",
    **TIME_PARTS,
    "end": "end,event end,outage end,ended,stop,until,up at,up time,restored,repaired,resolved",
    "duration": "duration,for,downtime,outage duration",
    "state": "event,state,status,action,new state,oper status,link state,link status,event type,change,type",
    **ENDS,
    "link": "link,circuit,edge,group",
    "node": "node,device,router,host,hostname,switch,site,event device,local device,element,object,name",
    "peer": "remote device,remote node,remote,peer,neighbour,neighbor",
    "interface": "interface,port,if name",
}
_DAY = 86_400 * SECOND
_SUBJECTS = ("source", "target", "link", "node", "peer", "interface")
_WORDS = {
    True: "down fail fails failed failure cut crash crashed outage offline off shutdown shut "
    "disable disabled lost broken fault false 0",
    False: "up repair repaired restore restored restart restarted recover recovered recovery online enable "
    "enabled fixed ok resolved cleared on true 1",
}
_IS_DOWN = {word: is_down for is_down, words in _WORDS.items() for word in words.split()}


class Subject(NamedTuple):
    """The cells that say what failed."""

    source: str
    target: str
    link: str
    node: str
    peer: str
    interface: str


class Report(NamedTuple):
    """`until` is None if the row gives no end."""

    where: str
    subject: Subject
    is_down: bool
    at: int
    until: int | None


class OutageLog(NamedTuple):
    reports: list[Report]
    dated: bool
    notes: list[str]


def read_outages(source: TextSource, reading: TimeReading) -> OutageLog:
    any_of = [[when, what] for when in ("time", "day") for what in ("link", *_SUBJECTS)]
    records = read_records(source, _HEADINGS, any_of, _EXAMPLE, "outages")
    blank = [""] * len(records.lines)
    subjects = [
        Subject(*cells)
        for cells in zip(
            *(records.names(role) if role in records.cells else blank for role in _SUBJECTS), strict=True
        )
    ]
    states = _states(records)
    starts, ends, spans = (records.cells.get(role, blank) for role in ("time", "end", "duration"))
    rows = [
        row for row, state in enumerate(states) if state is not None and (starts[row] or any(subjects[row]))
    ]
    if lone := sum(
        bool(one.source) != bool(one.target) and not (one.link or one.node or one.peer or one.interface)
        for one in subjects
    ):
        records.notes.append(
            Caveat(f"{name_of(source)}: rows with one end only, taken as outages of that node: {lone:,}")
        )
    if not any(states[row] for row in rows):
        raise InputError("no row says that anything went down", f"{source}:{records.header_line}")
    ended = [row for row in rows if ends[row].casefold() not in ("", "-", "ongoing", "open", "n/a")]
    timed = [row for row in rows if spans[row] not in ("", "-")]
    both = rows + ended
    moments = times.read_time_column(
        [starts[row] for row in rows] + [ends[row] for row in ended],
        lambda index: records.where(both[index]),
        records.columns["time"].unit,
        reading,
    )
    values = moments.values.tolist()
    at, until = dict(zip(rows, values, strict=False)), dict(zip(ended, values[len(rows) :], strict=True))
    if "day" in records.cells:
        # An end that took the row's date may be after midnight.
        until |= {row: end + _DAY for row, end in until.items() if at[row] - _DAY < end < at[row]}
    if timed:
        unit = records.columns["duration"].unit
        lengths = times.read_spans(
            [spans[row] for row in timed], lambda index: records.where(timed[index]), unit
        )
        until = {row: at[row] + length for row, length in zip(timed, lengths.tolist(), strict=True)} | until
    if backwards := [row for row in until if until[row] < at[row]]:
        raise InputError("the outage ends before it starts", records.where(backwards[0]))
    reports = [
        Report(records.where(row), subjects[row], bool(states[row]), at[row], until.get(row)) for row in rows
    ]
    return OutageLog(sorted(reports, key=lambda report: report.at), moments.dated, records.notes)


def _states(records: Records) -> list[bool | None]:
    """Whether each row says down. None for a row about something else, as a device's log is full of."""
    if "state" not in records.cells:
        if not {"end", "duration"} & records.cells.keys():
            cause = "no column says `down` or `up`, and none gives an outage's `end` or `duration`"
            raise InputError(cause, f"{records.source}:{records.header_line}")
        return [True] * len(records.lines)
    cells = records.cells["state"]
    first_rows = {cell: row for row, cell in reversed(list(enumerate(cells)))}
    meanings = {cell: _meaning(cell, records.where(row)) for cell, row in first_rows.items()}
    if "end" in records.cells or ("duration" in records.cells and False not in meanings.values()):
        # A list of tickets: each row is an outage, whether it is open or resolved.
        return [True] * len(cells)
    if others := Counter(cell for cell in cells if meanings[cell] is None):
        kinds = ", ".join(map(quoted, list(others)[:4]))
        records.notes.append(
            Caveat(
                f"{name_of(records.source)}: rows left out as neither down nor up: "
                f"{others.total():,}, such as {kinds}"
            )
        )
    return [meanings[cell] for cell in cells]


def _meaning(cell: str, where: str) -> bool | None:
    words = re.findall(
        r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", cell[:200])).casefold()
    )
    # The last word wins, as in `from up to down`. In a longer text, `on` or `1` means something else.
    known = [
        word
        for word in words
        if word in _IS_DOWN and (len(words) == 1 or word not in ("on", "0", "1", "true", "false"))
    ]
    if known:
        return _IS_DOWN[known[-1]] != bool({"no", "not"} & set(words))
    if len(words) == 1 and (
        near := difflib.get_close_matches(words[0], ("down", "up", "fail", "repair"), 1, 0.7)
    ):
        raise InputError(f"unknown event {quoted(cell)}; did you mean {near[0]!r}?", where)
    return None
