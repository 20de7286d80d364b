"""What the cells of one row say together: an outage, its end, something else, or too little to tell."""

import difflib
import re
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from emulator.errors import InputError, quoted
from emulator.formats.history.outages.words import (
    ADJACENCY,
    CANCELLED,
    DISRUPTION,
    DROPPED,
    FALSE_ALARM,
    NOT_AFFECTING,
    ONE_WAY,
    PAPERWORK,
    PUT_OFF,
    UNCONFIRMED,
    WORK_CALLED_OFF,
    Topic,
    Wording,
)
from emulator.formats.tables.columns import meaning_or_ignore, settled_by, words_of
from emulator.formats.tables.numbers import NO

_NO_IMPACT = re.compile(
    rf"{'|'.join(NO)}|none|(at )?risk|(reduced|loss of) (redundancy|resilien\w+|protection)"
)
_AFFECTING = re.compile(r"yes|y|true|sa|(service|traffic) (affecting|impacting)")
_RANK = re.compile(r"p?\d|(\d )?(high|medium|moderate|low|critical|major|minor)")
_BOTH_WAYS = re.compile(r"both( \w+)?|bi ?di(r\w*)?|(two|2) way|(full )?duplex|all|tx (and )?rx|rx (and )?tx")
_PLAIN = (Topic.NONE, Topic.LINK, Topic.ROUTER)
_ELSE = (Topic.OTHER, Topic.IMPAIRMENT)


class Cell(NamedTuple):
    role: str
    heading: str
    text: str
    said: Wording

    @property
    def plain(self) -> str:
        return " ".join(words_of(self.text))

    @property
    def shown(self) -> str:
        return f"{quoted(self.text)} under {quoted(self.heading)}"

    @property
    def has_state(self) -> bool:
        return self.said.is_down is not None or self.said.is_cleared


class Kind(Enum):
    """What the row names."""

    ROUTER = auto()
    PORT = auto()
    CIRCUIT = auto()


class LeftOut(Enum):
    VOID = "tickets that were cancelled or false alarms"
    UNFELT = "tickets that did not affect service, though a protected circuit may have been down"
    OTHER = "rows about neither a link nor a whole router"
    IMPAIRED = "tickets of what was degraded but not down, which a `degrade` event can play"
    UNUSED = "rows about links that are not in service"
    PAPERWORK = "tickets that are requests or queries"
    UNKNOWN = "rows that say neither down nor up"
    MESSAGE = "messages that tell of no link going down or coming up"


class Omission(NamedTuple):
    why: LeftOut
    text: str


class Account:
    """A row's account of what happened.

    `unknown_heading` is that of a filled cell that no role takes. The log `lists_outages` if it has a heading
    such as `Outage start`.
    """

    def __init__(self, cells: list[Cell], unknown_heading: str, lists_outages: bool) -> None:
        self._cells, self._unknown_heading, self._lists_outages = cells, unknown_heading, lists_outages
        self._telling = self.under("event", "state", "message")
        stating = [cell for cell in self.under("impact") + self._telling if cell.said.is_down is not None]
        # The cell that says outright that a link or a router is down or up.
        self._statement = next((one for one in stating if one.said.topic in (Topic.LINK, Topic.ROUTER)), None)
        self._has_bare_state = any(cell.said.topic is Topic.NONE for cell in stating)
        self._is_affecting = any(map(_is_affecting, self.under("impact")))

    def under(self, *roles: str) -> list[Cell]:
        return [cell for role in roles for cell in self._cells if cell.role == role]

    @property
    def is_of_router(self) -> bool:
        return self._statement is not None and self._statement.said.topic is Topic.ROUTER

    @cached_property
    def _tells_of_damage(self) -> bool:
        cells = self.under("event", "message", "cause")
        return any(cell.said.is_down or DISRUPTION.search(cell.plain) for cell in cells)

    @cached_property
    def is_an_up(self) -> bool:
        """Whether the event itself is a coming up, and not a going down that is marked as over."""
        said = (cell.said for cell in self.under("event", "message"))
        return any(one.is_down is False and one.topic in _PLAIN for one in said)

    def one_way(self, is_ticket: bool) -> Cell | None:
        """The cell that says which direction failed, unless both did."""
        if stated := self.under("direction"):
            return None if _BOTH_WAYS.fullmatch(stated[0].plain) else stated[0]
        cells = self._cells if is_ticket and not self._statement else []
        return next((cell for cell in cells if ONE_WAY.search(cell.plain)), None)

    def is_down(self, has_own_ups: bool) -> bool:
        """Where events have ups of their own, a status is only how the alarm stands now, or stood before."""
        has_status = any(cell.said.is_down is not None for cell in self.under("state"))
        events = self.under("event") if has_status else self.under("event", "message")
        events = [cell for cell in events if cell.has_state]
        events.sort(key=lambda one: one.said.topic not in _PLAIN)
        deciding = events[:1] if events and has_own_ups else events[:1] + self.under("state", "severity")
        return not any(cell.said.is_cleared or cell.said.is_down is False for cell in deciding)

    def layer(self, has_own_ups: bool) -> str:
        """Each layer of a link comes up on its own, and so does each alarm that is raised and cleared."""
        layers = {cell.said.layer for cell in self._telling}
        alarms = [cell.plain for cell in self.under("event") if cell.said.is_down and not has_own_ups]
        return ADJACENCY if ADJACENCY in layers else max([*layers, *alarms[:1]], default="")

    def omission(self, is_ticket: bool) -> Omission | None:
        """Why the row is no outage, whatever it names."""
        if void := self._void(is_ticket):
            return Omission(LeftOut.UNFELT if _denies_impact(void) else LeftOut.VOID, void.text)
        if is_ticket and (paperwork := self._paperwork()):
            return Omission(LeftOut.PAPERWORK, paperwork.text)
        # Beside a state or in a ticket, a description may give the cause. That depends on what the row names.
        described = [] if is_ticket or self._has_bare_state else self.under("message")
        cells = self.under("event", "state", "impact") + described
        other = next((one for one in cells if one.said.topic in _ELSE), None)
        if other and not self._statement:
            # A fan can be down and leave its router up, but what is down with errors is down.
            is_impairment = other.said.topic is Topic.IMPAIRMENT
            is_cause = self._has_bare_state if is_impairment else is_ticket and self._is_affecting
            if not is_cause:
                return _as_no_outage(other, is_ticket)
        for cell in self._cells:
            _check_known(cell, is_ticket)
        if is_ticket or any(cell.has_state for cell in self._telling):
            return None
        if states := self.under("state"):
            advice = f"say which, as in {settled_by(states[0].text, 'down')}"
            raise _refusal(states[0], f"cannot tell whether {states[0].shown} means down or up; {advice}")
        return Omission(LeftOut.UNKNOWN, self._telling[0].text if self._telling else "")

    def omission_for(self, kind: Kind, is_ticket: bool, has_port_reports: bool) -> Omission | None:
        """Why it is no outage of what it names. It is refused if that cannot be told."""
        link = next((cell for cell in self._telling if cell.said.topic is Topic.LINK), None)
        if kind is Kind.ROUTER and link:
            raise InputError(
                f"{link.shown} is about a link, but the row names only a router; give the log a column of "
                "interfaces or of remote devices"
            )
        if stated := self._statement:
            if kind is Kind.PORT and self.is_of_router and not link:
                raise _refusal(stated, f"{stated.shown} is about a router, but the row names an interface")
            for cell in self.under("event", "state", "impact"):
                if cell.said.topic in _ELSE and stated.role != "impact":
                    raise _contradiction(stated, cell)
            return None
        for cell in self.under("event", "state", "message", "cause"):
            if cell.said.topic in _PLAIN:
                continue
            if kind is Kind.ROUTER:
                what, wording = "whole router", "node down"
                is_outage = self._fails_router(cell, is_ticket, has_port_reports)
            else:
                what, wording = "link", "link down"
                is_outage = self._fails_link(cell, kind, is_ticket, link is not None)
            if is_outage is None:
                cause = f"cannot tell whether {cell.shown} is an outage of the {what}"
                raise _refusal(cell, f"{cause}; write `{wording}` or remove the row")
            if not is_outage:
                return _as_no_outage(cell, is_ticket)
        if kind is Kind.ROUTER and not is_ticket:
            self.refuse_unknown_cell("a part of the router", "object")
        return None

    def refuse_unknown_cell(self, what: str, role: str) -> None:
        if heading := self._unknown_heading:
            advice = f"say what it means, as in {meaning_or_ignore(heading, role)}"
            raise InputError(f"the column {quoted(heading)} could name {what}; {advice}")

    def _fails_router(self, cell: Cell, is_ticket: bool, has_port_reports: bool) -> bool | None:
        """None if that cannot be told."""
        topic, is_prose = cell.said.topic, cell.role == "message"
        if cell.role == "cause":
            return self._is_affecting or topic not in (*_ELSE, Topic.CARD) or None
        if topic is Topic.CARD:
            # The links that it takes down have rows of their own.
            return False if has_port_reports else None
        if topic is Topic.UNKNOWN:
            is_listed = is_ticket and (self._has_bare_state or self._lists_outages)
            return self._is_affecting or is_listed or (is_prose and self._has_bare_state) or None
        is_aside = topic is Topic.IMPAIRMENT or (cell.said.has_unknown_words and not cell.has_state)
        is_doubtful = topic is Topic.UNCLEAR or self._is_affecting or (self._has_bare_state and is_aside)
        return None if is_doubtful else False

    def _fails_link(self, cell: Cell, kind: Kind, is_ticket: bool, speaks_of_link: bool) -> bool | None:
        """None if that cannot be told."""
        topic, is_stated = cell.said.topic, self._has_bare_state or self._is_affecting
        if cell.role == "cause":
            is_mild = topic is Topic.IMPAIRMENT or (topic is Topic.UNCLEAR and "power" not in cell.plain)
            return not is_mild or is_stated or self._lists_outages or self._tells_of_damage or None
        if topic is Topic.UNKNOWN:
            may_be_cause = kind is Kind.CIRCUIT or cell.role == "message"
            is_listed = is_ticket and (self._lists_outages or (may_be_cause and self._tells_of_damage))
            return is_stated or speaks_of_link or is_listed or None
        if topic is Topic.CARD or (topic is Topic.UNCLEAR and "power" in cell.plain):
            return is_stated or is_ticket or None
        if topic is Topic.OTHER and is_stated:
            return self._is_affecting or not cell.has_state or None
        if topic is Topic.UNCLEAR or is_stated:
            return self._has_bare_state or None
        may_be_cause = kind is Kind.CIRCUIT and (topic is Topic.OTHER or cell.said.has_unknown_words)
        return None if may_be_cause else False

    def _paperwork(self) -> Cell | None:
        """A ticket's summary outweighs the category that it was filed under."""
        cells = self.under("message") if self._statement else self.under("message", "event")
        if not (cell := next((one for one in cells if PAPERWORK.match(one.plain)), None)):
            return None
        if self._tells_of_damage or self._has_bare_state or self._is_affecting:
            raise _refusal(
                cell, f"cannot tell whether {cell.shown} is an outage; write `down` or remove the row"
            )
        return cell

    def _void(self, is_ticket: bool) -> Cell | None:
        for cell in self._cells if is_ticket else self.under("state"):
            is_dropped = cell.role in ("state", "resolution") and DROPPED.match(cell.plain)
            if (called_off := CANCELLED.match(cell.plain) or is_dropped) and cell.role == "resolution":
                # In `dispatch cancelled, fibre repaired` it is not the outage that was called off.
                called_off = None if called_off[1] and called_off.end() < len(cell.plain) else called_off
            if called_off or FALSE_ALARM.search(cell.plain):
                return cell
        # What says that it was down did happen, whatever was put off. An impact may be only the expected one.
        is_down = any(one.said.is_down for one in self.under("event", "message", "cause"))
        for cell in self.under("state", "event", "message", "cause") if is_ticket and not is_down else ():
            if WORK_CALLED_OFF.search(cell.plain):
                return cell
            if PUT_OFF.search(cell.plain) and cell.role != "state":
                cause = f"{cell.shown} leaves open whether there was an outage"
                raise _refusal(cell, f"{cause}; write `link down` or `cancelled`")
        for cell in self._cells:
            if _denies_impact(cell):
                if self._statement and self._statement.said.is_down:
                    raise _contradiction(self._statement, cell)
                return cell
        return None


def _denies_impact(cell: Cell) -> bool:
    return bool(
        (cell.role == "impact" and _NO_IMPACT.fullmatch(cell.plain)) or NOT_AFFECTING.search(cell.plain)
    )


def _as_no_outage(cell: Cell, is_ticket: bool) -> Omission:
    is_impaired = is_ticket and cell.said.topic is Topic.IMPAIRMENT
    return Omission(LeftOut.IMPAIRED if is_impaired else LeftOut.OTHER, cell.text)


def _is_affecting(cell: Cell) -> bool:
    return bool(_AFFECTING.fullmatch(cell.plain) or (cell.said.is_down and cell.said.topic in _PLAIN))


def _check_known(cell: Cell, is_ticket: bool) -> None:
    if cell.role == "impact":
        if not (cell.said.topic in _ELSE or _is_affecting(cell) or _RANK.fullmatch(cell.plain)):
            raise _refusal(cell, f"cannot tell whether {cell.shown} is an outage; write `yes` or `no`")
    elif cell.role in ("resolution", "cause") and is_ticket and UNCONFIRMED.search(cell.plain):
        raise _refusal(
            cell, f"{cell.shown} leaves open whether there was an outage; write `fixed` or `false alarm`"
        )
    elif cell.role in ("state", "event") and cell.said.topic is Topic.UNKNOWN and not cell.has_state:
        near = difflib.get_close_matches(cell.plain, ("down", "up", "fail", "repair"), 1, 0.7)
        if near and not is_ticket:
            raise InputError(f"unknown event {quoted(cell.text)}; did you mean {near[0]!r}?")
        if cell.role == "state":
            known = "`open`, `closed` or `cancelled`" if is_ticket else "`down` or `up`"
            meaning = settled_by(cell.text, "closed" if is_ticket else "down")
            raise _refusal(cell, f"unknown state {cell.shown}; write {known}, or say {meaning}")


def _contradiction(stated: Cell, cell: Cell) -> InputError:
    return _refusal(cell, f"{stated.shown} tells of an outage, but {cell.shown} does not; change one")


def _refusal(cell: Cell, cause: str) -> InputError:
    return InputError(f"{cause}. If no row depends on that column, give {settled_by(cell.heading, 'ignore')}")
