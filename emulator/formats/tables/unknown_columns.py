"""Whether a column that no role takes could change the answer, by its heading and by what it holds."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from emulator.errors import InputError, quoted, unknown
from emulator.formats.tables import states
from emulator.formats.tables.columns import (
    Column,
    Headings,
    ignored_note,
    settled_by,
    stated_meaning,
    unit_in_heading,
    words_of,
)
from emulator.formats.tables.dates import Where
from emulator.formats.tables.numbers import MONTH, UNSTATED
from emulator.network import units

# A heading with one of these words is about paperwork, people, places or looks.
_HARMLESS = """remark note comment description desc descr detail info memo reason label tag url colour color
    supplier vendor provider carrier operator owner owned team department contact engineer manager author
    by email phone tel customer account contract order po invoice billing ticket ref reference warranty
    renewal term lease tenure
    price charge fee rental mrc nrc opex capex budget monthly annual currency usd eur gbp chf nok sek jpy
    site city town country region area address location postcode zip building floor room rack pop facility
    model platform hardware chassis serial software version firmware os optic optics transceiver connector
    media medium technology encapsulation mtu vlan ip ipv4 ipv6 subnet prefix loopback loopback0 lo0 mac asn
    updated modified audit audited checked created reviewed verified surveyed polled seen exported
    last uptime support eol eos assigned tenant sid share row index seq betweenness centrality degree"""
_NUMBERING = "id code year"
COUNTER = re.compile(r"(#|n[or°º]\.?|num|number|line|item|s/?n|key|unnamed: \d+|column \d+)", re.I)
_NUMBER = re.compile(r"[-+~<>]?[.,]?\d[\d.,' ]{0,40}(e[-+]?\d+)? ?(?P<unit>[^\W\d][\w/]*|%)?", re.I)
_TIME = re.compile(
    r"(\w{3,9},? )?("
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{4})(,?[ T_].*)?"
    r"|(19|20)\d\d(-\d\d|[-/]\d{3}[T /:-]\d\d:.*)"
    rf"|(\d\d?(st|nd|rd|th)?[- ])?{MONTH}[-., ]+\d.*|\d\d?[- ]{MONTH}|\d\d?/{MONTH}/\d\d.*"
    r"|\d\d?[:h]\d\d\b(?!:[\da-f]{2}:\w).*"
    r"|[QH][1-4]\W*(FY)?\d{2,4}|\d{4}\W*[QH][1-4]|20\d{6}(T?\d{4,6}Z?)?|1\d{9}(\d{3})?)",
    re.I,
)
_SAMPLE = 1_000
_LISTED = 10
_MOST = 0.75

Cells = Sequence[str]


@dataclass(frozen=True)
class Rules:
    """What matters in one kind of table. Words are those of headings, with spaces between."""

    roles: Headings
    # The roles that say what a row is about. A column that tells rows with equal ones apart is refused.
    key: Sequence[str] = ()
    # Further words that make a heading harmless.
    harmless: str = ""
    # By role, words that make a heading suspect. Only a `harmless` one of these rules outweighs them.
    suspect: Mapping[str, str] = field(default_factory=dict)
    # While the table lacks one of these roles, any unknown column of numbers could be it.
    numbers: Sequence[str] = ()
    # A role that the table lacks goes to the one unknown column that passes its test.
    holds: Mapping[str, Callable[[Cells], bool]] = field(default_factory=dict)
    # By role, what finds a cell that gives a column away as that role's, however harmless its heading.
    # It is given the heading, the cells, and the roles that the table has.
    telltales: Mapping[str, Callable[[str, Cells, Collection[str]], str]] = field(default_factory=dict)
    # What a cell may say, under any heading, that changes what its row counts for.
    marks: str = ""
    minds_states: bool = True
    minds_times: bool = True
    # Whether a row of one cell may head the rows below it.
    has_sections: bool = False
    # From a heading and a meaning, what the user writes to say so.
    settled_by: Callable[[str, str], str] = settled_by


def are_times(cells: Iterable[str]) -> bool:
    filled = filled_cells(cells)
    return 2 * sum(bool(_TIME.fullmatch(cell[:100])) for cell in filled) > len(filled)


def is_series(keys: Sequence[object], times: Cells) -> bool:
    """Whether most of the things that the rows are about are listed at each of several times."""
    things, later_times = len(set(keys)), len(set(times)) - 1
    repeats = len(set(zip(keys, times, strict=True))) - things
    return later_times > 0 and repeats >= _MOST * things * later_times


def are_numbers(cells: Iterable[str]) -> bool:
    filled = filled_cells(cells)
    return 2 * sum(bool(_NUMBER.fullmatch(cell[:100])) for cell in filled) > len(filled)


def has_word(heading: str, words: str) -> bool:
    known = set(words.split())
    return any(
        word in known or (word[-1] == "s" and word[:-1] in known and word != "gbps")
        # `CoS` and `PoP` are one word each.
        for word in {*words_of(heading), *words_of(heading.casefold())}
    )


def is_harmless(heading: str, rules: Rules) -> bool:
    return has_word(heading, rules.harmless) or (
        not (_suspected_role(heading, rules) or has_word(heading, "status state stage"))
        and (has_word(heading, _HARMLESS) or any(map(heading.count, "$€£¥")))
    )


def judge_others(
    others: Mapping[str, Cells],
    known: Mapping[str, Cells],
    rules: Rules,
    where: Where | None,
    columns: Mapping[str, Column],
) -> list[str]:
    """Refuses one that could change the answer. Returns a warning of those that only might.

    `others` are by heading, and `known` and their `columns` by role. `where` places a row.
    """
    doubted, keys = [], list(zip(*(known[role] for role in rules.key if role in known), strict=True))
    refused: dict[str, tuple[str, str]] = {}
    if len(set(keys)) == len(keys):
        keys = []
    for heading, cells in others.items():
        meaning = stated_meaning(heading)
        if meaning == "ignore" or not filled_cells(cells) or cells in known.values():
            continue
        if doubt := _doubt(heading, cells, keys, known, rules):
            if meaning:
                meanings = [role.replace(" ", "_") for role in [*rules.roles, "ignore"]]
                raise unknown(f"meaning for {quoted(heading)} in this table,", meaning, meanings)
            refused[heading] = doubt
        elif not (is_harmless(heading, rules) or _counts_rows(heading, cells)):
            # One number throughout may still be a multiple.
            is_multiple = rules.numbers and cells[0] != "1" and are_numbers(cells)
            doubted += [heading] * bool(is_multiple or len(set(cells)) > 1)
    if refused:
        (heading, (why, role)), *rest = refused.items()
        more = f". So could {', '.join(quoted(one) for one, _ in rest[:_LISTED])}" if rest else ""
        rival = columns[role].heading if role in columns else ""
        advice = _advice(heading, others[heading], role, rival, rules)
        row = next((at for at, cell in enumerate(others[heading]) if why.endswith(quoted(cell))), None)
        place = where(row) if where and row is not None else ""
        raise could_change(heading, why, advice + more, place)
    return ignored_note("column", doubted)


def could_change(heading: str, why: str, advice: str, where: str) -> InputError:
    return InputError(f"the column {quoted(heading)} could change the answer, as {why}; {advice}", where)


def _doubt(
    heading: str, cells: Cells, keys: list[tuple[str, ...]], known: Collection[str], rules: Rules
) -> tuple[str, str] | None:
    """Why it could change the answer, and the likeliest role."""
    filled, varies = filled_cells(cells), len(set(cells)) > 1
    for told, find in rules.telltales.items():
        if telltale := find(heading, filled, known):
            return f"it could be the {told}, with cells such as {quoted(telltale)}", told
    if rules.minds_states and (idle := next(filter(states.says_idle, dict.fromkeys(cells)), None)):
        # A plain no may answer any question, such as whether a feature is on.
        is_status = states.is_idle(idle) and idle.casefold() not in ("off", "no", "n", "false")
        return f"it holds states, such as {quoted(idle)}", "status" if is_status else ""
    if rules.minds_times and keys and are_times(filled) and is_series(keys, cells):
        return f"it lists the same rows at several times, such as {quoted(filled[0])}", "time"
    if rules.marks and (marked := marked_cell(cells, rules)):
        return f"it says {quoted(marked)}", ""
    tells_apart = bool(keys) and len(set(zip(keys, cells, strict=True))) > len(set(keys))
    if rules.minds_states and tells_apart and (state := next(filter(states.is_state, filled), "")):
        return f"it holds states, such as {quoted(state)}", "status"
    if is_harmless(heading, rules) or _counts_rows(heading, cells):
        return None
    if role := _suspected_role(heading, rules):
        return f"it could be the {role}", role
    are_states = any(map(states.is_state, filled)) or all(map(states.is_flag, filled))
    if rules.minds_states and varies and are_states:
        return f"it holds states, such as {quoted(filled[0])}", "status"
    if are_times(filled):
        if rules.minds_times and varies:
            return f"it holds times, such as {quoted(filled[0])}", "time"
    elif are_numbers(filled):
        stated = {unit_in_heading(heading), *map(units.unit_in, filled)}
        if rules.numbers and any(map(units.is_bit_rate, stated)):
            return "it holds rates", rules.numbers[0]
        missing = [role for role in rules.numbers if role not in known]
        if missing and set(filled) != {"1"} and not has_word(heading, _NUMBERING):
            return f"its numbers could be the {' or the '.join(missing)}", missing[0]
    if tells_apart:
        return "it tells apart rows that are otherwise about the same thing", "id"
    return None


def marked_cell(cells: Cells, rules: Rules) -> str:
    marks = re.compile(rules.marks, re.I)
    return next((cell for cell in dict.fromkeys(cells) if marks.search(cell[:300])), "")


def _advice(heading: str, cells: Cells, role: str, rival: str, rules: Rules) -> str:
    ignoring = f"pass over it with {rules.settled_by(heading, 'ignore')}"
    if role not in rules.roles:
        return f"mend or delete the rows that it is about, then {ignoring}"
    has_unit = unit_in_heading(heading) or any(map(units.unit_in, filled_cells(cells)))
    needs_unit = role in ("bandwidth", "demand") and not has_unit
    meaning, aside = (f"{role}_Mbps", " but with its own unit") if needs_unit else (role, "")
    if rival:
        return (
            f"for {quoted(rival)} as the {role}, {ignoring}, "
            f"or for {quoted(heading)} write {settled_by(heading, meaning, ignored=rival)}{aside}"
        )
    return f"say what it means, as in {rules.settled_by(heading, meaning)}{aside}, or {ignoring}"


def _suspected_role(heading: str, rules: Rules) -> str | None:
    return next((role for role, words in rules.suspect.items() if has_word(heading, words)), None)


def _counts_rows(heading: str, cells: Cells) -> bool:
    return bool(COUNTER.fullmatch(heading)) and all(map(str.isdecimal, cells)) and len({*cells}) == len(cells)


def filled_cells(cells: Iterable[str]) -> list[str]:
    """Enough different ones to judge by."""
    stated = (cell for cell in dict.fromkeys(cells) if cell.casefold() not in UNSTATED)
    return list(islice(stated, _SAMPLE))
