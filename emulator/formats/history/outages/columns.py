"""Which column of an outage log holds what, by its heading and by its cells."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, combinations, islice, product
from typing import NamedTuple

from emulator.errors import located, quoted
from emulator.formats.history.outages.words import (
    DROPPED,
    FALSE_ALARM,
    NOT_AFFECTING,
    ONE_WAY,
    WORK_CALLED_OFF,
    Topic,
    tells_of_a_part,
    wording_of,
)
from emulator.formats.tables import times
from emulator.formats.tables.columns import (
    ENDS,
    Column,
    Headings,
    find_columns,
    lacking,
    meaning_or_ignore,
    named,
    refuse_slips,
    role_of,
    settled_by,
    stated_meaning,
    whole,
    words_of,
)
from emulator.formats.tables.numbers import UNSTATED
from emulator.formats.tables.records import TIME_PARTS, Records, records_of
from emulator.formats.tables.sheets import with_sheet
from emulator.formats.tables.table import no_column, read_table
from emulator.formats.tables.unknown_columns import (
    Cells,
    Rules,
    are_times,
    could_change,
    filled_cells,
    has_word,
    is_harmless,
)
from emulator.formats.text import TextSource
from emulator.network.interfaces import is_interface
from emulator.network.limits import MAX_HISTORY_BYTES, MAX_RECORDS

_SPAN = "actual|outage|impact|event|fault|incident|alarm|window|maintenance|planned|scheduled"
_HIT = "affected|impacted|involved"
_LINKS = "circuit|circuits|circuit_s|link|links|link_s|cct|ccts|ckt|ckts"
_NODES = "node|nodes|node_s|device|devices|device_s|router|routers|router_s|host|hosts"
HEADINGS = {
    "time": f"{_SPAN} start|from,start,starts at,started,begin,began,down at|since,time|went down,failed at,"
    f"{times.HEADINGS},first occurrence|seen,occurred,down,raised,raise time,detected,received,logged,"
    "reported,opened,open time,created,clock,down event time,fault|time|date raised|logged|reported|opened",
    **TIME_PARTS,
    "end": f"{_SPAN} end|clear|to,end,ends at,ended,finish,finished,stop,until,up at|time,time|came|back up,"
    "time|date|service|fault restored|cleared|resolved|closed,restored,restoration,repaired,recovered,"
    "restore|recovery|clear time,cleared,up,resolved,resolution time,closed,close time,up event time",
    "duration": "expected|estimated|actual|planned downtime|duration,expected|estimated|actual outage,"
    "duration,for,outage|total|event duration,down time,time to repair|restore,ttr,minutes$,"
    "seconds|minutes|mins|hours down,outage|down seconds|minutes|mins|hours,mins$,hours$,"
    "total time|minutes|mins|hours,total hh mm",
    "state": "state,new|to state,if oper status,oper|operational|link state|status,is up,status,"
    "port|interface|node|device|alarm|alert|event|ticket|incident state|status,outcome,result,"
    "if admin status,admin status|state",
    "old state": "old|previous|prev|prior|from state|status$",
    "event": whole(
        "event,action,change,event|alarm|alert|trap|fault|outage type|name,alarm,alert,trap,trap oid,"
        "snmp trap oid,mnemonic,problem,trigger,condition,probable cause,specific problem,fault,type,"
        "category,classification,protocol,vendor action,issue type,symptom"
    ),
    "message": whole(
        "message,msg,raw,syslog|log|event|alarm message|text|description,text,what happened,summary,"
        "short|fault description,description,title,subject,details,output,issue"
    ),
    "severity": "severity$,perceived|alarm severity$",
    "cause": whole("cause,root cause,reason,rfo,reason for outage"),
    "resolution": whole(
        "resolution,disposition,fix,resolution|close|closure|closing|clear code|notes|reason|summary"
    ),
    "impact": "service|traffic affecting|affected|impact|impacting$,"
    + whole("sa nsa,sa,impact,impact type,expected impact,outage"),
    "direction": whole("direction,directions,dir,affected|failed|fault|outage direction,direction affected"),
    "source": f"{ENDS['source']},a router|node|device|site",
    "target": f"{ENDS['target']},b|z router|node|device|site",
    "link": "link,circuit,links,circuits,affected circuit|circuits,circuit ref|reference,cct,ckt,service id,"
    f"edge,group,{_HIT}|failed {_LINKS},{_LINKS} {_HIT},circuit|link ids,circuit|link id|ids {_HIT}",
    "node": "node,device,router,host,hostname,sys|system name,switch,ne,network element,equipment,"
    "event|local device,agent,alarm source,node label,site,dvc,parent,"
    f"{_HIT}|failed {_NODES},{_NODES} {_HIT}",
    "object": whole(
        "object,managed object,element,object|element name,component,entity,resource,configuration item,"
        "affected element|item|object|service,circuit|link device|node|router,"
        "cmdb|affected ci,ci,affected,location info,asset,item,sensor,service,instance,where,name,"
        f"components,component s,caption,element|elements|item|items|ci|cis|asset|assets {_HIT}"
    ),
    "peer": "remote device|node|router|host,remote,far end,peer,neighbour,neighbor",
    "interface": "interface,if name,port,if descr,intf,iface,local|source|src|from|a|a_end interface|port,"
    f"{_HIT} interface|port,interface|port {_HIT}",
    "far interface": "remote|target|to|b|z|b_end|z_end interface|port",
}
SUBJECTS = ("source", "target", "link", "node", "peer", "interface", "far interface", "object")
# The roles whose cells say in words what happened.
TELLING = ("state", "event", "message", "severity", "cause", "resolution", "impact", "direction")
STILL_OPEN = ("ongoing", "open", "active", "still down", "not yet", "tbc", "tbd", "tba", "pending")
_ADVICE = "the header should be like time,event,source,target, or `columns:` should say what it means"
_NO_VALUE = UNSTATED | {*STILL_OPEN}
_ROWS_TO_JUDGE = 1_000
_KINDS_OF_ROLE = (("time", "day"), ("link", *SUBJECTS), ("state", "event", "message", "end", "duration"))
_HEADERS = [list(pair) for kinds in combinations(_KINDS_OF_ROLE, 2) for pair in product(*kinds)]
_HEADERS += [[named_by, *ENDS] for named_by in ("link", "node", "object")]
_SERIAL = re.compile(r"((alarm|alert|event|issue|problem|task|fault|outage|change) ?)?(id|number|no|key)")
_NUMBERED = "(id|number|no|nr|key|ref|reference)"
# The likeliest first. A bare `ID` or `No` often counts the rows, so it needs a letter in its cells.
_TICKET_HEADINGS = {
    re.compile(rf"((trouble|noc) )?(ticket|tt|incident)( ?{_NUMBERED})?"): r"\d",
    re.compile(rf"(case|issue|change|problem|outage|fault)( ?{_NUMBERED})?|{_NUMBERED}"): r"[A-Za-z].*\d",
}
_TICKET = re.compile(r"[\w#][\w#./-]{0,39}")
# Jira exports a site's own fields as `Custom field (Circuit)`.
_CUSTOM_FIELD = re.compile(r"^Custom field \((.*)\)$")
_REFERENCE = re.compile(r"[A-Z]{0,6}[-_#]?\d[-\d]{2,}")
_TIME_UNIT = "(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|days?)"
_NUMBER_OR_TIME = re.compile(r"[\d.,]+ ?\w{0,3}$|\d+[-/.:]\d+[-/.:]|.{0,20} \d\d?:\d\d|\d\d?:\d\d")


class TellingColumn(NamedTuple):
    role: str
    heading: str
    cells: list[str]


def _stated(cells: Iterable[str]) -> list[str]:
    return [cell for cell in filled_cells(cells) if cell.casefold() not in STILL_OPEN]


def _are_states(cells: Cells) -> bool:
    said = list(map(wording_of, _stated(cells)))
    is_worded = not any(cell.isdecimal() or cell.casefold() in ("true", "false") for cell in _stated(cells))
    has_downs = any(one.is_down for one in said) or "PROBLEM" in cells
    return is_worded and has_downs and all(one.topic is Topic.NONE for one in said)


def _are_interfaces(cells: Cells) -> bool:
    return 2 * sum(map(is_interface, filled := _stated(cells))) > len(filled)


def _name_topics(cells: Cells) -> bool:
    return any(wording_of(cell).topic not in (Topic.NONE, Topic.UNKNOWN) for cell in _stated(cells))


_RULES = Rules(
    HEADINGS,
    harmless="""ack acked acknowledged assigned assignee priority urgency level program process pid count
        tally incident inc chg case opened closed logged reported received notified planned scheduled window
        resolution resolved telemetry sample file reporter breached""",
    suspect={
        "interface": "interface intf port if ifindex ifalias",
        "link": "circuit bearer link cid",
        "object": "slot card module",
    },
    holds={"time": are_times, "state": _are_states, "interface": _are_interfaces},
)


def read_log_columns(source: TextSource) -> tuple[Records, list[TellingColumn], dict[str, list[str]]]:
    """With the columns, by heading, that are not ignored but do not say what failed."""
    table = read_table(source := with_sheet(source, "outages", _lacks), _lacks, _ADVICE, MAX_HISTORY_BYTES)
    headings, first_rows = named(table.header.cells), list(islice(table.rows, _ROWS_TO_JUDGE))
    samples = [_stated(row.cells[at] for row in first_rows) for at in range(len(headings))]
    with located(header := f"{source}:{table.header.line}"):
        columns = _columns(headings, samples)
        refuse_slips(headings, columns, ("time", "duration"))
    table = table._replace(rows=chain(first_rows, table.rows))
    records = records_of(source, table, columns, MAX_RECORDS, "outages", _RULES)
    cells = records.cells
    if "time" not in columns or not columns.keys() & {*SUBJECTS} - {"interface", "far interface"}:
        missing = ["link", "node"] if "time" in columns else ["time"]
        is_of_links = any(has_word(one, "circuit circuits link links") for one in headings)
        advice = f"say which does, as in {settled_by('HEADING', missing[0 if is_of_links else -1])}"
        raise no_column(missing, headings, advice, header)
    if "end day" in cells:
        records.give_own_dates("end", "end day")
    telling = [TellingColumn(role, columns[role].heading, cells[role]) for role in TELLING if role in columns]
    tickets = _tickets(records.others)
    worded = [held for heading, held in records.others.items() if stated_meaning(heading) != "ignore"]
    rows = zip(cells["time"], *worded, *(column.cells for column in telling), strict=True)
    partial = [next((cell for cell in row[1:] if " " in cell and tells_of_a_part(cell)), "") for row in rows]
    remarks = {column.heading: column.cells for column in telling if column.role != "direction"} | {
        heading: held
        for heading, held in records.others.items()
        if held != tickets and not stated_meaning(heading)
    }
    for heading, held in list(records.others.items()):
        if role := _further_role(heading, held, columns):
            del records.others[heading]
            if role in TELLING:
                telling.append(TellingColumn(role, heading, held))
    records.judge_columns(_RULES)
    _refuse_what_tickets_depend_on(records)
    # Where a ticket's type may be `Outage`, a ticket of an unknown type is not taken for one.
    for at, column in enumerate(telling):
        if "end" in cells and column.role == "event" and "outage" in map(str.casefold, {*column.cells}):
            telling[at] = column._replace(role="impact")
    names_links = any(any(cells[role]) for role in cells.keys() & {"interface", "link"})
    telling += [
        TellingColumn("unknown", heading, ["" if cell.casefold() in _NO_VALUE else "?" for cell in held])
        for heading, held in records.others.items()
        if _may_name_a_part(heading, held, names_links)
    ]
    cells |= {"ticket": tickets} if tickets else {}
    cells["partial"] = partial
    return records, telling, remarks


def _tickets(others: dict[str, list[str]]) -> list[str]:
    """Each row's ID, if a column has them. They only label events, so an odd one is left blank."""
    for (wanted, shape), (heading, cells) in product(_TICKET_HEADINGS.items(), others.items()):
        if wanted.fullmatch(" ".join(words_of(heading))) and not stated_meaning(heading):
            tickets = [cell if _TICKET.fullmatch(cell) and re.search(shape, cell) else "" for cell in cells]
            if any(tickets):
                return tickets
    return []


def _lacks(cells: list[str]) -> list[str]:
    """A row such as `10:00,lon1,Interface,Down` has words of headings too, but also a time."""
    if any(map(_NUMBER_OR_TIME.match, cells)):
        return ["time", "event", "link"]
    return lacking(cells, HEADINGS, *_HEADERS, pairs_ends=False)


def _columns(headings: Sequence[str], samples: Sequence[Cells]) -> dict[str, Column]:
    by_words = {" ".join(words_of(heading)): at for at, heading in enumerate(headings)}
    fitting = [one if _fits(one, cells) else "" for one, cells in zip(headings, samples, strict=True)]
    # Of `Start Date` and `Start Time`, the second takes the role, and the first completes it.
    dates = {
        at: by_words[f"{words[:-5]} date"]
        for words, at in by_words.items()
        if words.endswith(" time") and f"{words[:-5]} date" in by_words
    }
    for at in dates.values():
        fitting[at] = ""
    from_and_to = [cell for word in ("from", "to") if word in by_words for cell in samples[by_words[word]]]
    fitting = [one if stated_meaning(one) else _CUSTOM_FIELD.sub(r"\1", one) for one in fitting]
    fitting = [_as_duration(one, cells) for one, cells in zip(fitting, samples, strict=True)]
    found = find_columns(fitting, _roles(from_and_to), pairs_ends=False)
    columns = {role: column._replace(heading=headings[column.position]) for role, column in found.items()}
    if duration := columns.get("duration"):
        if "time" not in columns and re.match(r"(?i)down[ _]?time", duration.heading):
            columns["time"] = columns.pop("duration")
        else:
            columns["duration"] = with_duration_unit(duration)
            if "end" in columns and has_word(columns["end"].heading, "closed close"):
                # A ticket is closed some time after its outage ends.
                del columns["end"]
    for role, day in (("time", "day"), ("end", "end day")):
        if role in columns and columns[role].position in dates:
            at = dates[columns[role].position]
            columns[day] = Column(at, headings[at], "")
    return columns


def _as_duration(heading: str, cells: Cells) -> str:
    """`Outage` may say whether there was one, or for how long."""
    unit = re.search(rf"(?i) ?[(\[]{_TIME_UNIT}[)\]]$", heading)
    if stated_meaning(heading) or role_of(heading[: unit and unit.start()], HEADINGS) not in TELLING:
        return heading
    if unit:
        return f"duration{unit[0]}"
    are_lengths = all(
        re.fullmatch(rf"(?i)(\d[\d.,]* ?{_TIME_UNIT} ?)+", cell[:40]) for cell in _stated(cells)
    )
    return "duration" if are_lengths and _stated(cells) else heading


def with_duration_unit(column: Column) -> Column:
    unit = re.search(r"(?i)seconds|minutes|mins|hours", column.heading)
    return column._replace(unit=unit[0].casefold()) if unit else column


def _roles(from_and_to: Cells) -> Headings:
    """`From` and `To` may hold a link's ends, an outage's times, or the states before and after."""
    is_times = are_times(from_and_to)
    if not (is_times or _are_states(from_and_to)):
        return HEADINGS
    first, second = ("time", "end") if is_times else ("old state", "state")
    ends = {end: re.sub(",(from|to),", ",", HEADINGS[end]) for end in ENDS}
    return HEADINGS | ends | {first: f"from,{HEADINGS[first]}", second: f"to,{HEADINGS[second]}"}


def _fits(heading: str, filled: Cells) -> bool:
    """`Closed by` holds no times, and `Link` may hold a link's state."""
    if stated_meaning(heading) or not filled:
        return True
    role = role_of(heading, HEADINGS)
    is_source_port = role == "node" and has_word(heading, "source") and _are_interfaces(filled)
    if is_source_port or _are_references(heading, filled):
        return False
    if role == "link":
        return not _are_states(filled)
    return role not in ("time", "end", "duration") or any(re.search(r"\d", cell) for cell in filled)


def _are_references(heading: str, cells: Cells) -> bool:
    """`Change` may hold `up` and `down`, or the numbers of tickets."""
    may_be = heading.casefold() in ("outage", "change", "problem")
    return may_be and all(map(_REFERENCE.fullmatch, _stated(cells)))


def _may_name_a_part(heading: str, cells: Cells, names_links: bool) -> bool:
    """Of a router, or of the links between two. A serial number does not, nor what a link's rows have too."""
    count = len(set(cells))
    is_numbered = has_word(heading, "id no nr number key") or all(map(str.isdecimal, cells))
    is_plain = stated_meaning(heading) or is_harmless(heading, _RULES) or are_times(cells)
    return not (is_plain or (is_numbered and count == len(cells)) or (count == 1 and names_links))


def _further_role(heading: str, cells: Cells, columns: dict[str, Column]) -> str:
    """Of a column beside the one that took its role. A log may have a type, a category and a summary."""
    if stated_meaning(heading):
        return ""
    if _are_references(heading, cells):
        return "serial"
    role = role_of(heading, HEADINGS)
    if role == "state" and has_word(heading, "admin"):
        return "old state"
    if role in TELLING:
        return role
    if _SERIAL.fullmatch(" ".join(words_of(heading))) and (len({*cells}) == len(cells) or " " in heading):
        return "serial"
    is_of_ports = has_word(heading, "interface port if ifindex ifalias")
    if "interface" in columns and is_of_ports and not _are_states(cells):
        return "interface"
    if role not in ("", "object") or (is_harmless(heading, _RULES) and not has_word(heading, "hardware")):
        return ""
    return "event" if not _are_interfaces(cells) and _name_topics(cells) else ""


def _refuse_what_tickets_depend_on(records: Records) -> None:
    """Even a column of remarks may call a ticket off. And in a single row, a lone time may be the end."""
    has_ends = bool(records.cells.keys() & {"end", "duration"})
    for heading, cells in records.others.items():
        if stated_meaning(heading):
            continue
        plain = [" ".join(words_of(cell)) for cell in _stated(cells)]
        voids = (
            one
            for one in plain
            if NOT_AFFECTING.search(one)
            or DROPPED.fullmatch(one)
            or FALSE_ALARM.search(one)
            or WORK_CALLED_OFF.search(one)
        )
        if has_ends and (void := next(voids, "")):
            why, role = f"says {quoted(void)}", "impact" if NOT_AFFECTING.search(void) else "resolution"
        elif (
            has_ends and "direction" not in records.cells and (way := next(filter(ONE_WAY.search, plain), ""))
        ):
            why, role = f"says {quoted(way)}", "direction"
        elif not has_ends and len(cells) == 1 and are_times(cells) and not is_harmless(heading, _RULES):
            why, role = "holds a time", "end"
        else:
            continue
        advice = f"say what it means, as in {meaning_or_ignore(heading, role)}"
        raise could_change(heading, f"it {why}", advice, records.header)
