"""Which column of a timetable holds what, by its heading and by its cells."""

from dataclasses import replace
from itertools import permutations

from emulator.errors import InputError, quoted
from emulator.formats.tables.columns import (
    ENDS,
    meaning_or_ignore,
    settled_by,
    stated_meaning,
    unit_in_heading,
    words_of,
)
from emulator.formats.tables.contents import Contents
from emulator.formats.tables.numbers import NO, YES
from emulator.formats.tables.records import TIME_PARTS, Records
from emulator.formats.tables.spans import ends_in
from emulator.formats.tables.unknown_columns import (
    Cells,
    Rules,
    are_numbers,
    are_times,
    could_change,
    has_word,
    is_harmless,
)
from emulator.network.units import SHARE, TIME, unit_in

_CONTACT = "contact|pass|access|window"


ROLES = {
    "source": f"{ENDS['source']},sender$,transmitter$,tx$,tx node,satellite$,spacecraft$,observer$,frm$,u$",
    "target": f"{ENDS['target']},receiver$,rx$,rx node,ground station$,station$,v$",
    "time": "time,start time,start,at,begin time,begin,from time,t start,t0$,aos,rise$,opens$,valid from,"
    f"{_CONTACT} start|begin|open,time stamp,t$,start time epsec$,time epsec$",
    "end": "end$,stop time,stop,until,end time,to time,t end,t stop,t1$,los$,set$,closes$,finish$,"
    f"valid until,valid to,{_CONTACT} end|stop|close,stop time epsec$,end mm ss$",
    "duration": f"duration,dur$,length$,{_CONTACT} duration|length",
    **TIME_PARTS,
    "latency": "latency,delay,owd$,one_way|propagation|prop|link|mean delay|latency",
    "light time": "owlt,one way light time,light time,"
    "range|slant_range|distance light_seconds|light_second|light_sec|light_s|ls|light_minutes$",
    "round trip": "rtt,round trip time,round trip",
    "distance": "slant range$,range$,distance$",
    "bandwidth": "bandwidth,data rate,bit rate,rate,capacity",
    "status": f"state$,status$,link state|status$,visible$,in contact$,connected$,{_CONTACT} state|status$",
    "confidence": "confidence$,probability$",
}
# Only these pairs are taken for states under a heading that is not known.
_OPPOSITES = [("up", "down"), ("aos", "los"), ("connect", "disconnect"), ("start", "end"), ("rise", "set")]
_UP = {*(up for up, _ in _OPPOSITES), "on", "active", "confirmed", "scheduled", "booked", "completed"}
STATES = {
    "up": {*_UP, *YES},
    "down": {*(down for _, down in _OPPOSITES), "off", "inactive", *NO},
    "cancelled": {"cancelled", "canceled"},
}
NO_CONTACT = {"down", "off", "inf"}


def _are_states(cells: Cells) -> bool:
    words = {cell.casefold() for cell in set(cells)}
    has_cancelled = bool(words & _UP and words - _UP) and words - _UP <= STATES["cancelled"]
    return has_cancelled or words in map(set, _OPPOSITES)


RULES = Rules(
    ROLES,
    key=("source", "target", "time"),
    harmless="pass access orbit rev revolution elevation azimuth el az tca culmination db dbm snr",
    suspect={
        "bandwidth": "rate speed bandwidth throughput bps kbps mbps gbps",
        "loss": "loss ber",
        "period": "period repeat every",
        "direction": "direction duplex simplex bidirectional",
    },
    holds={"status": _are_states},
)
# For a table in which nothing ends a contact. Here `pass` and `contact` do not make a heading harmless.
_ENDLESS = replace(
    RULES,
    harmless="elevation azimuth el az db dbm snr",
    suspect={"end": "end stop until close finish", "duration": "duration length time"},
    numbers=("end",),
)
_LATENCIES = {"latency", "light time", "round trip", "distance"}
# For a table in which nothing gives a latency.
_WITHOUT_LATENCY = Rules(
    ROLES,
    harmless="rate",
    suspect={"distance": "range distance dist km", "latency": "latency delay owlt rtlt rtt light"},
    minds_states=False,
    minds_times=False,
)
_TIME_WORDS = {
    "time": "start begin open up on rise aos bot enter entry from",
    "end": "end stop close down off set los eot until exit leave to",
    "duration": "duration dur dwell",
}
_FEW_ROWS = 3
_NO_NODE = "link band mode type direction status state pass access contact activity purpose priority"
_NOT_OF_A_CONTACT = "orbit rev elevation azimuth el az tca max peak culmination created updated modified"


def recognise(table: Contents) -> None:
    _find_times(table)
    _find_ends(table)
    if not table.taken.keys() & _LATENCIES:
        _find_latency(table)


def _find_times(table: Contents) -> None:
    taken, free = table.taken, table.free(but=_NOT_OF_A_CONTACT)
    times = [one for one in free if are_times(table.cells[one]) and not has_word(one, "duration length")]
    numbers = [one for one in free if are_numbers(table.cells[one])]
    amounts = [one for one in numbers if TIME.has_unit(_unit(table, one) or "s")]
    for role, words in _TIME_WORDS.items():
        if role not in taken and not (role == "duration" and "end" in taken):
            worded = table.free(words)
            table.take(role, *([one for one in worded if one in kind] for kind in (times, amounts)))
    times = [one for one in times if one not in taken.values()]
    if not taken.keys() & {"time", "day"}:
        ordered = (first for first, second in permutations(times, 2) if table.gaps(first, second))
        table.take("time", ordered if len(times) == 2 else (), times)
    rest = [one for one in times if one != taken.get("time") and not is_harmless(one, _ENDLESS)]
    if not rest or "time" not in taken or taken.keys() & {"end", "status"}:
        return
    # Beside a plain `time` or a duration, a later time may be anything.
    is_open = "duration" not in taken and taken["time"].casefold() not in ("time", "timestamp")
    if not (is_open and len(rest) == 1 and table.gaps(taken["time"], *rest)):
        advice = f"say {meaning_or_ignore(rest[-1], 'end')}"
        raise InputError(f"the column {quoted(rest[-1])} could be when a contact ends; {advice}")
    table.take("end", rest)


def _unit(table: Contents, heading: str) -> str:
    return unit_in(table.cells[heading][0]) or unit_in_heading(" ".join(words_of(heading)))


def _find_ends(table: Contents) -> None:
    """The columns of names, if there are just enough, or the one that has both."""
    missing = [end for end in ENDS if end not in table.taken]
    names = [
        one
        for one in table.free(but=_NO_NODE)
        if table.is_text(one)
        and (has_word(one, "site city location facility platform") or not is_harmless(one, RULES))
    ]
    if len(names) > len(missing):
        names = [one for one in names if not _is_serial(table.cells[one])]
    spans = [one for one in table.free() if missing and ends_in(table.cells[one])]
    if len(names) == len(missing) and not (len(missing) == 2 and len(spans) == 1):
        table.taken |= zip(missing, names, strict=True)
    elif len(missing) == 2:
        for end in ENDS:
            table.take(end, spans)


def _is_serial(cells: Cells) -> bool:
    in_order = sorted(set(cells), key=lambda one: (len(one), one))
    return len(cells) > _FEW_ROWS and list(cells) == in_order


def _find_latency(table: Contents) -> None:
    """A default must not stand in for a column that gives it."""
    free = [one for one in table.free(but="min max jitter queue processing") if are_numbers(table.cells[one])]
    units = {one: _unit(table, one) for one in free}
    brief = [one for one in free if units[one] in ("ms", "us", "ns") and not has_word(one, "duration length")]
    one_way = [one for one in brief if not has_word(one, "round two rt rtt return")]
    table.take("latency", (one for one in one_way if has_word(one, "delay latency")))
    if "latency" in table.taken:
        return
    table.take("distance", (one for one in table.free("range distance dist") if units.get(one) == "km"))
    if brief and "distance" not in table.taken:
        advice = f"say {settled_by(brief[0], 'latency')}, `rtt` or `ignore`"
        raise InputError(f"the column {quoted(brief[0])} could be the latency; {advice}")


def refuse_what_is_not_modelled(records: Records) -> None:
    columns = records.columns
    if not _LATENCIES & columns.keys():
        records.doubts(_WITHOUT_LATENCY)
    if not {"end", "duration"} & columns.keys():
        latencies = {cell.casefold() for cell in records.cells.get("latency", ())}
        has_ends = "status" in columns or not latencies.isdisjoint({*NO_CONTACT, ""})
        records.doubts(replace(_ENDLESS, numbers=()) if has_ends else _ENDLESS)
        if not has_ends:
            _refuse_alternation(records)
    for row, share in enumerate(records.amounts("confidence", SHARE) if "confidence" in columns else ()):
        if share < 1:
            advice = f"count every row with {settled_by(columns['confidence'].heading, 'ignore')}"
            raise InputError(f"a contact that may not happen is not modelled; {advice}", records.where(row))


def _refuse_alternation(records: Records) -> None:
    """Two words that take turns on a link may well begin and end its contacts."""
    links = list(zip(records.cells["source"], records.cells["target"], strict=True))
    for heading, cells in records.others.items():
        is_harmless_here = is_harmless(heading, _ENDLESS) and not has_word(heading, "contact")
        if stated_meaning(heading) or is_harmless_here or len(words := set(cells)) != 2 or "" in words:
            continue
        if len(set(zip(links, cells, strict=True))) > len(set(links)):
            advice = f"say so with {meaning_or_ignore(heading, 'status')}"
            raise could_change(heading, "its two words may begin and end contacts", advice, records.header)
