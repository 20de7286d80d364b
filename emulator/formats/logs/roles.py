"""The columns of a log that have no usual heading, by the words in their headings and by what they hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from emulator.errors import InputError, quoted
from emulator.formats.logs.attributes import TIME_WORDS, filled_cells_vary, option_for
from emulator.formats.logs.lifecycle import are_marks, take_turns
from emulator.formats.tables.columns import rivals, unit_in_heading, words_of
from emulator.formats.tables.contents import Contents
from emulator.formats.tables.records import are_packed_clocks
from emulator.formats.tables.times import clock_form
from emulator.formats.tables.unknown_columns import Cells, are_numbers, are_times, has_word
from emulator.network.units import TIME, unit_in

_ID = "id key no nr num number ref reference uuid guid"
# For each role, words from the most telling to the least.
_CASES = (
    "case trace instance inst",
    "ticket issue incident claim order request run encounter visit session application invoice loan "
    "workflow job batch lot shipment po",
    f"{_ID} patient customer candidate applicant",
)
_ACTIVITIES = ("activity act task step operation event action stage phase milestone", "status state", "name")
_NO_CASE = f"{_ACTIVITIES[0]} {_ACTIVITIES[1]} by def definition resource agent operator machine worker"
_PEOPLE = "by user owner resource agent operator machine worker employee team group role department"
_OF_THE_ROW = "created changed updated modified logged recorded received ingested loaded inserted exported"
_NUMBERED = re.compile(r"\D*\d[^.,]*")
_CLEAR_LEAD = 0.2
_NAMING = "name en label description desc text title"
_EARLIER = "from old previous prev prior"
_EXPECTED = "due deadline planned scheduled expected estimated target sla"
_STARTS, _ENDS = f"{TIME_WORDS['start']} entered entry", f"{TIME_WORDS['time']} exited exit left stop"
_TIMES = "time timestamp datetime eventtime date at on ts when changed created updated modified logged"
_TIME_OF_DAY = re.compile(r"(?i)\d\d?:[\d:.,]+ ?([AP]M)?")
_CLOCK_WORD = re.compile(r"(?i)time?$|zeit$|^hora|^heure")
# Since 1970, or as Jira writes it.
_OTHER_TIME = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?")


def may_be_among(role: str, headings: Cells) -> bool:
    words = {"case": _CASES, "activity": (*_ACTIVITIES, "value")}.get(role, (_TIMES, _STARTS, _ENDS))
    is_header = len(headings) > 2 and not any(are_times([heading]) for heading in headings)
    return is_header and any(has_word(heading, " ".join(words)) for heading in headings)


class Roles(Contents):
    """`taken` has each role's heading, and is completed from `cells`, which are the first rows by heading."""

    def __init__(self, cells: Mapping[str, Cells], taken: dict[str, str], named: Collection[str]) -> None:
        super().__init__(cells, taken)
        self._named = named
        self._texts = [one for one in cells if self.is_text(one) and not are_marks(cells[one])]
        # These say nothing that the others do not.
        self.spare: list[str] = []
        self._choose_case()
        if "case" not in taken:
            self._find_case()
        if "case" in taken:
            self._set_marks_aside()
            self._choose_activity()
            if "activity" not in taken:
                self._find_activity()
            self._check_case()
            self._choose_times()
            self._choose_clock()
            self._choose_dates()
            self._choose_duration()

    def free(self, words: str = "", but: str = "") -> list[str]:
        return [one for one in super().free(words, but) if one not in self.spare]

    def refuse_rival(self, role: str, first: str, second: str) -> None:
        """An id and a name of the same things count as one."""
        is_alike = self.count(first) == self.count(second) == self.count(first, second)
        if not (is_alike and role in ("case", "activity")):
            raise _either(role, first, second)

    def _varies(self, heading: str) -> bool:
        return filled_cells_vary(self.of("case"), self.cells[heading])

    def _in_cases(self, heading: str) -> Iterable[tuple[str, str]]:
        return zip(self.of("case"), self.cells[heading], strict=True)

    def _choose_case(self) -> None:
        usual = self.taken.get("case")
        if "case" in self._named or (usual and words_of(usual) != ["id"]):
            return
        if usual and self.count(usual) < len(self.of("case")):
            return

        def fitting(words: str) -> Iterable[str]:
            for heading in self.free(words, but=_NO_CASE):
                cells, least = self.cells[heading], 1 + (words == _CASES[-1])
                is_id = has_word(words_of(heading)[-1], f"{words} {_ID}")
                if is_id and all(cells) and least <= self.count(heading) < len(cells):
                    yield heading

        *named, bare = (list(fitting(words)) for words in _CASES)
        self.take("case", *named, filter(self._has_activities, bare), bare)

    def _find_case(self) -> None:
        """Ids that repeat. Any other column that fits is about whole cases, or groups of them."""
        ids = [
            one
            for one in self.free(but=f"{_NO_CASE} {_PEOPLE}")
            if all(map(_NUMBERED.fullmatch, cells := self.cells[one]))
            and not are_times(cells)
            and 2 <= 2 * self.count(one) <= len(cells)
            and self._has_activities(one)
        ]
        finest = (one for one in ids if all(self.count(one, other) == self.count(one) for other in ids))
        self.take("case", finest, ids)

    def _has_activities(self, case: str) -> bool:
        return any(self._recurs(heading, case) for heading in self._texts)

    def _recurs(self, heading: str, case: str) -> bool:
        """As activities do: several in a case, seldom over and over, and in other cases too."""
        steps = self.count(case, heading)
        return 2 * max(self.count(case), self.count(heading)) <= steps and 3 * steps >= len(self.cells[case])

    def _set_marks_aside(self) -> None:
        """A column called `event` or `status` may hold the marks of another's activities."""
        if "activity" in self._named or "activity" not in self.taken or "lifecycle" in self.taken:
            return
        marks = self.of("activity")
        others = [one for one in self.free(but=_PEOPLE) if one in self._texts and self._varies(one)]
        if (others and are_marks(marks)) or any(take_turns(self._in_cases(one), marks) for one in others):
            self.taken["lifecycle"] = self.taken.pop("activity")

    def _find_activity(self) -> None:
        """Activities keep to an order far more than the people who do them."""
        if any(self.count(one) > 1 for one in self.free("field")):
            return
        orderliness = {
            one: self._orderliness(one)
            for one in self.free(but=f"{_PEOPLE} {_EARLIER}")
            if one in self._texts and self._recurs(one, self.taken["case"])
        }
        for one in list(orderliness):
            if any(take_turns(self._in_cases(other), self.cells[one]) for other in orderliness):
                del orderliness[one]
        least = max(orderliness.values(), default=0) - _CLEAR_LEAD
        self.take("activity", (one for one, share in orderliness.items() if share > least))

    def _orderliness(self, heading: str) -> float:
        """The share of its changes within a case that are the commonest from that value."""
        last, following = dict[str, str](), defaultdict[str, Counter[str]](Counter)
        for case, cell in self._in_cases(heading):
            if (before := last.get(case, "")) != cell:
                following[before][cell] += 1
            last[case] = cell
        commonest = sum(max(its.values()) for its in following.values())
        return commonest / sum(map(Counter.total, following.values()))

    def _check_case(self) -> None:
        """A bare id may be a user's. It is the case only if activities repeat least within it."""
        case, activity = self.taken["case"], self.taken.get("activity")
        if "case" in self._named or not activity or words_of(case) == ["id"]:
            return
        if has_word(case, f"{_CASES[0]} {_CASES[1]} process caseid") or not has_word(case, _CASES[-1]):
            return
        for other in self.free():
            repeats = 2 * self.count(other) <= len(self.of("case")) and not are_times(self.cells[other])
            if repeats and self.count(other, activity) > self.count(case, activity):
                raise _either("case", case, other)

    def _choose_activity(self) -> None:
        usual = self.taken.get("activity")
        if "activity" in self._named or (usual and words_of(usual) != ["status"]):
            return

        def fitting(words: str) -> list[str]:
            free = self.free(words, but=f"{_EARLIER} {_TIMES} by user duration count instance inst")
            found = [heading for heading in free if self._may_be_activity(heading, words)]
            return [one for one in found if has_word(one, _NAMING)] or found

        if usual and self._varies(usual) and not are_marks(self.of("activity")):
            if others := fitting(_ACTIVITIES[0]):
                raise _either("activity", others[0], usual)
        else:
            # In a history of several fields, the new values are not all states.
            is_of_one_field = all(self.count(one) == 1 for one in self.free("field"))
            values = [one for one in fitting("new to") if is_of_one_field and has_word(one, "value string")]
            self.take("activity", *map(fitting, _ACTIVITIES[:2]), values, fitting(_ACTIVITIES[2]))
        self.spare += [one for one in self.free(_EARLIER) if has_word(one, "status state value")]

    def _may_be_activity(self, heading: str, words: str) -> bool:
        cells = self.cells[heading]
        known = f"{words} {_ACTIVITIES[0]} {_NAMING} id type code value string"
        is_named = has_word(words_of(heading)[-1], known) and (words != "name" or len(words_of(heading)) == 1)
        repeats = self.count(heading) < len(cells) or not has_word(heading, _ID)
        return is_named and repeats and heading in self._texts and self._varies(heading)

    def _choose_times(self) -> None:
        taken = self.taken
        if "time" in taken and not ("start" not in taken and has_word(taken["time"], _ENDS)):
            return
        times = [
            one
            for one in self.free(but=f"{_EXPECTED} duration")
            if (are_times(self.cells[one]) or _OTHER_TIME.fullmatch(self.cells[one][0])) and self._varies(one)
        ]
        is_unusual = not taken.keys() & {"start", "time"}
        for role, words in (("start", _STARTS), ("time", _ENDS)):
            if role not in taken:
                found = [one for one in times if has_word(one, words)]
                self.take(role, [one for one in found if ":" in self.cells[one][0]], found)
        if not taken.keys() & {"start", "time"}:
            if len(times) == 2 and self._take_start_and_end(*times):
                return
            clocks = [one for one in times if _TIME_OF_DAY.fullmatch(self.cells[one][0])]
            self.take("time", clocks if "day" in taken else times)
        elif is_unusual and taken.keys() >= {"start", "time"} and self._are_stays():
            self.spare.append(taken.pop("time"))

    def _take_start_and_end(self, *pair: str) -> bool:
        """If one always follows the other. A row's own dates do too, and so does a time in another zone."""
        for start, end in (pair, pair[::-1]):
            if not has_word(f"{start} {end}", _OF_THE_ROW) and len(self.gaps(start, end)) > 1:
                self.taken |= {"start": start, "time": end}
        return "start" in self.taken

    def _are_stays(self) -> bool:
        """Each state is left as the next is entered, so entering is the event."""
        entries = set(self._in_cases(self.taken["start"]))
        exits = [(case, time) for case, time in self._in_cases(self.taken["time"]) if time]
        return has_word(self.taken["start"], "entered entry") and entries.issuperset(exits)

    def _choose_clock(self) -> None:
        """For times of day that have no colons, beside their dates."""
        dates = self.taken.get("time") or self.taken.get("day")
        if not dates or "start" in self.taken or not all(len(cell) in (8, 10) for cell in self.cells[dates]):
            return
        for one in self.free(but=f"{_EXPECTED} {_ID} duration"):
            if _CLOCK_WORD.search(one) and not time_unit_in(one) and self._varies(one):
                if are_packed_clocks(self.cells[one]) or all(map(_TIME_OF_DAY.fullmatch, self.cells[one])):
                    self.taken |= {"day": dates, "time": one}
                    return
                if are_numbers(self.cells[one]):
                    advice = f"write it as in 20:05, or pass over it with {option_for(one, 'ignore')}"
                    raise InputError(f"{quoted(one)} could be the time of day; {advice}")

    def _choose_dates(self) -> None:
        """For `Start Date` beside `Start Time`."""
        taken = self.taken
        for role, day, words in (("start", "start day", _STARTS), ("time", "end day", _ENDS)):
            if role in taken and _TIME_OF_DAY.fullmatch(next(filter(None, self.of(role)), "")):
                self.take(day, [one for one in self.free(words, _EXPECTED) if are_times(self.cells[one])])
        if "start day" in taken and "end day" not in taken and "day" not in taken:
            taken["day"] = taken.pop("start day")
        elif "day" in taken and taken.keys() & {"start day", "end day"}:
            taken.setdefault("end day" if "start day" in taken else "start day", taken.pop("day"))

    def _choose_duration(self) -> None:
        taken = self.taken
        if len(taken.keys() & {"start", "time"}) != 1:
            return
        words = "duration dur took spent processing service handling minutes mins hours seconds"
        lasting = [
            one
            for one in self.free(words, but=f"{_EXPECTED} wait waiting queue idle total since")
            if (has_word(one, "duration") or self._has_unit(one)) and self._varies(one)
        ]
        if "start" in taken:
            self.take("duration", lasting)
        elif "time" in self._named or has_word(taken["time"], _ENDS):
            self.take("duration", filter(self._has_unit, lasting))
        elif lasting:
            time, heading = taken["time"], lasting[0]
            raise InputError(
                f"{quoted(heading)} could run from {quoted(time)} or up to it; say which with "
                f"{option_for(time, 'start')} or {option_for(time, 'time')}, "
                f"or pass over it with {option_for(heading, 'ignore')}"
            )
        if (chosen := taken.get("duration")) and not self._has_unit(chosen):
            advice = f"head it as in `Duration (min)`, or pass over it with {option_for(chosen, 'ignore')}"
            raise InputError(f"{quoted(chosen)} has no unit; {advice}")

    def _has_unit(self, heading: str) -> bool:
        first = next(filter(None, self.cells[heading]), "")
        is_clock = _TIME_OF_DAY.fullmatch(first) and has_word(heading, "duration dur spent took")
        return bool(is_clock or time_unit_in(heading) or TIME.has_unit(unit_in(first)))


def time_unit_in(heading: str) -> str:
    """Or the form of a clock, as in `mm:ss`."""
    units = [unit_in_heading(heading), *words_of(heading)[-1:]]
    return heading if clock_form(heading) else next(filter(TIME.has_unit, units), "")


def _either(role: str, first: str, second: str) -> InputError:
    if role in ("case", "activity", "start", "time"):
        return rivals(role, first, second, f"name one, as in {option_for(first, role)}")
    return rivals(role, first, second, f"pass over one, as in {option_for(second, 'ignore')}")
