"""Outage logs: a row each time something goes down or up, or a ticket an outage with its start and end."""

from collections import Counter
from datetime import timedelta
from functools import cache
from typing import NamedTuple

from emulator.errors import Caveat, InputError, located, quoted
from emulator.formats.history.outages.columns import STILL_OPEN, read_log_columns
from emulator.formats.history.outages.durations import check_durations, read_durations
from emulator.formats.history.outages.rows import Subject, subjects_and_accounts
from emulator.formats.history.outages.verdicts import Account, LeftOut, Omission
from emulator.formats.history.outages.words import Topic
from emulator.formats.tables import times
from emulator.formats.tables.numbers import BLANKS
from emulator.formats.tables.records import Records
from emulator.formats.tables.times import TimeReading
from emulator.formats.text import TextSource, name_of
from emulator.network.units import DAY, SECOND

_NO_END = BLANKS | {*STILL_OPEN}
# An undated end that would come later than this is as likely a slip, unless a duration bears it out.
_LONGEST_NIGHT_H = 18

_Rows = list[tuple[Subject, Account]]


class Report(NamedTuple):
    """`until` is None if the row gives no end. `partial` is a cell that says that only a part was down."""

    where: str
    subject: Subject
    account: Account
    is_ticket: bool
    is_down: bool
    layer: str
    at: int
    until: int | None
    ticket: str = ""
    partial: str = ""
    # The headings and cells that do not say what failed.
    remarks: tuple[tuple[str, str], ...] = ()


class OutageLog(NamedTuple):
    """If `is_quiet`, every row was left out, and the one report only dates the log."""

    name: str
    reports: list[Report]
    dated: bool
    notes: list[str]
    omissions: Counter[Omission]
    is_quiet: bool
    # As syslog may, which is sent by UDP and filtered by severity.
    may_lack_ups: bool = False

    @property
    def last(self) -> int:
        return max(report.until or report.at for report in self.reports)


def read_outages(source: TextSource, reading: TimeReading) -> OutageLog:
    records, telling, remarks = read_log_columns(source)
    header, roles = f"{source}:{records.header_line}", {*records.cells, *(column.role for column in telling)}
    if roles.isdisjoint({"state", "event", "message", "end", "duration"}):
        cause = "no column says `down` or `up`, and none gives an outage's `end` or `duration`"
        raise InputError(cause, header)
    rows = subjects_and_accounts(records, telling)
    is_list = _lists_tickets(records, rows)
    kept, omitted = _kept_and_omitted(records, rows, is_list)
    with_ups = {subject for subject, account in map(rows.__getitem__, kept) if account.is_an_up}

    @cache
    def judged(subject: Subject, account: Account) -> tuple[bool, bool, str]:
        is_ticket, has_own_ups = is_list and not _is_link_up(account), subject in with_ups
        return is_ticket, is_ticket or account.is_down(has_own_ups), account.layer(has_own_ups)

    downs = {row for row in kept if judged(*rows[row])[1]}
    understood = [row for row, omission in omitted.items() if omission.why is not LeftOut.UNKNOWN]
    if not downs and (kept or not understood):
        raise InputError("no row says that anything went down", header)
    _refuse_unknown_halves(records, rows, kept, downs, omitted)
    shown = kept or [max(understood, key=lambda row: any(map(str.isdecimal, records.cells["time"][row])))]
    at, until, dated = _times(records, rows, shown, [row for row in kept if judged(*rows[row])[0]], reading)
    reports, tickets = [], records.cells.get("ticket", [""] * len(rows))
    for row in shown:
        subject, account = rows[row]
        is_ticket, is_down, layer = judged(subject, account)
        where, span = records.where(row), (at[row], until.get(row))
        said = tuple((heading, cells[row]) for heading, cells in remarks.items() if cells[row])
        ticket, partial = tickets[row], records.cells["partial"][row]
        reports.append(
            Report(where, subject, account, is_ticket, is_down, layer, *span, ticket, partial, said)
        )
    reports.sort(key=lambda report: report.at)
    if "target" in records.cells and (lone := sum(_has_one_end(rows[row][0]) for row in kept)):
        records.note(f"rows with one end only, taken as outages of that node: {lone:,}", Caveat)
    return OutageLog(name_of(source), reports, dated, records.notes, Counter(omitted.values()), not kept)


def _lists_tickets(records: Records, rows: _Rows) -> bool:
    """A log of downs and ups may have durations too, which say how long the state before lasted."""
    if "end" in records.cells or "duration" not in records.cells:
        return "end" in records.cells
    untimed, cleared = set[Subject](), set[Subject]()
    for (subject, account), span in zip(rows, records.cells["duration"], strict=True):
        said = [cell.said for cell in account.under("state", "event")]
        if any(one.is_cleared for one in said):
            cleared.add(subject)
        elif _is_link_up(account) or any(one.topic is Topic.NONE and one.is_down is False for one in said):
            return False
        elif span.casefold() in BLANKS:
            untimed.add(subject)
    return untimed.isdisjoint(cleared)


def _is_link_up(account: Account) -> bool:
    """Or a router's. A list of alarms may have a row of its own for that, but a restart is an outage."""
    return any(
        cell.said.topic in (Topic.LINK, Topic.ROUTER)
        and cell.said.is_down is False
        and {"up", "down"}.intersection(cell.plain.split()) == {"up"}
        for cell in account.under("event")
    )


def _kept_and_omitted(records: Records, rows: _Rows, is_list: bool) -> tuple[list[int], dict[int, Omission]]:
    kept, omitted, omissions = list[int](), dict[int, Omission](), dict[Account, Omission | None]()
    for row, ((subject, account), start) in enumerate(zip(rows, records.cells["time"], strict=True)):
        if not (start or any(subject)):
            continue
        if account not in omissions:
            with located(records.where(row)):
                omissions[account] = account.omission(is_list)
        if omission := omissions[account]:
            omitted[row] = omission
        else:
            kept.append(row)
    return kept, omitted


def _has_one_end(subject: Subject) -> bool:
    return sum(map(bool, subject)) == 1 and bool(subject.source or subject.target)


def _refuse_unknown_halves(
    records: Records, rows: _Rows, kept: list[int], downs: set[int], omitted: dict[int, Omission]
) -> None:
    """Where something has more downs than ups, or fewer, an unknown event of it may be the missing one."""
    balance = Counter[Subject]()
    for row in kept:
        balance[rows[row][0]] += 1 if row in downs else -1
    for row, (why, text) in omitted.items():
        if why is LeftOut.UNKNOWN and balance[rows[row][0]]:
            cause = f"cannot tell whether {quoted(text)} means down or up; write one, or remove the row"
            raise InputError(cause, records.where(row))


def _times(
    records: Records, rows: _Rows, kept: list[int], tickets: list[int], reading: TimeReading
) -> tuple[dict[int, int], dict[int, int], bool]:
    """By row, the starts and the ends. And whether they are dated."""
    blank = [""] * len(rows)
    starts, ends, spans = (records.cells.get(role, blank) for role in ("time", "end", "duration"))
    ended, timed = [], []
    for row in tickets:
        if ends[row].casefold() not in _NO_END:
            ended.append(row)
        elif spans[row].casefold() not in _NO_END:
            timed.append(row)
        elif over := [cell for cell in rows[row][1].under("state") if cell.said.is_cleared]:
            cause = f"the outage is {quoted(over[0].text)}, but the row does not say when it ended"
            raise InputError(cause, records.where(row))
    both, places = kept + ended, {row: place for place, row in enumerate(kept)}
    are_undated = "day" in records.cells and "end day" not in records.cells
    headings = records.headings("time", "day", "end", "end day")
    are_checked = all(any(map(str.isdecimal, spans[row])) for row in ended)
    step_back = timedelta.resolution if are_checked else timedelta(hours=24 - _LONGEST_NIGHT_H)
    closing = times.Ends([places[row] for row in ended], headings, are_undated, step_back)
    moments = times.read_time_column(
        [starts[row] for row in kept] + [ends[row] for row in ended],
        lambda index: records.where(both[index]),
        records.columns["time"].unit,
        reading,
        headings,
        closing,
    )
    values = moments.values.tolist()
    at, until = dict(zip(kept, values, strict=False)), dict(zip(ended, values[len(kept) :], strict=True))
    if timed:
        is_calendar = moments.dated and not starts[timed[0]].replace(".", "", 1).isdecimal()
        lengths = read_durations(records, timed, needs_unit=is_calendar)
        until |= {row: at[row] + length for row, length in zip(timed, lengths, strict=True)}
    if backwards := [row for row in until if until[row] < at[row]]:
        row, cause = backwards[0], "the outage ends before it starts"
        if (overnight := until[row] + DAY - at[row]) > 0 and are_undated:
            hours, minutes = divmod(overnight // (60 * SECOND), 60)
            cause += f", or lasts {hours} h {minutes} min; correct the end, or write it with its date"
        elif overnight > 0 and ":" in starts[row] and starts[row].replace(":", "").isdecimal():
            cause += "; if it runs past midnight, give the log a `date` column"
        raise InputError(cause, records.where(row))
    check_durations(records, {row: until[row] - at[row] for row in ended})
    return at, until, moments.dated
