"""The words with which a sheet says whether a circuit, a router or a demand is in service."""

import re
from collections.abc import Sequence
from functools import lru_cache

from emulator.errors import InputError, quoted
from emulator.formats.tables.columns import settled_by, stated_meaning, stated_value, words_of
from emulator.formats.tables.dates import Where
from emulator.formats.tables.numbers import BLANKS, MONTH, NO, YES

HEADINGS = {
    "status": "status$,state$,life cycle$,life cycle stage$,stage$,phase$,admin$,oper$,"
    "circuit|link|service|admin|administrative|oper|operational|life_cycle|inventory|current|line|port|"
    "interface|node|router|device|site|demand|build|a_end|z_end|b_end|if_oper|if_admin|order|delivery|"
    "provisioning|install status|state$",
    "in service": "in service$,active$,is active$,live$,is live$,enabled$,operational$,lit$,in use$,include$",
    "out of service": "out of service$,decommissioned$,retired$,disabled$,shutdown$,ceased$,planned$,"
    "inactive$,cancelled$",
}
_LIVE = (
    "in service,inservice,is,is nr,active,live,up,up up,operational,in operation,production,in production,"
    "prod,enabled,in use,online,on line,connected,working,ok,lit,existing,current,commissioned,deployed,"
    "running,in life,carrying traffic,no shutdown,aktiv,in betrieb,actif,en service,activo,en servicio"
)
_IDLE = (
    "planned,plan,planning,in planning,proposed,future,ordered,on order,in build,under construction,"
    "in delivery,awaiting delivery,pending install,pending installation,not installed,not built,design,"
    "quoted,requested,provisioning,decommissioned,decom,decommed,retired,ceased,cancelled,canceled,"
    "disconnected,terminated,removed,deleted,withdrawn,abandoned,deprovisioned,inactive,disabled,down,"
    "down down,up down,admin down,administratively down,shutdown,shut,shut down,out of service,oos,"
    "not in service,not in use,not live,not active,offline,off line,failed,suspended,dark,unlit,"
    "not yet live,not yet in service,not delivered,geplant,stillgelegt,inaktiv,prévu,planifié,hors service,"
    "planificado,inactivo,staged,non operational,not operational,powered off,powered down"
)
# Such a circuit may or may not carry traffic.
_UNCLEAR = (
    "pending,testing,test,in test,maintenance,in maintenance,drained,standby,spare,reserved,provisioned,"
    "installed,delivered,lab,decommissioning,pending cease,ceasing,migrating,migrated,on hold,"
    "in progress,faulty,degraded,forecast,obsolete,on,off,protect,cold standby,complete,completed"
)
_DONE = ("installed", "delivered", "provisioned", "complete", "completed")
_IS_LIVE = dict.fromkeys(_LIVE.split(","), True) | dict.fromkeys(_IDLE.split(","), False)
_STATES = {*_IS_LIVE, *_UNCLEAR.split(",")}
_ASIDE = re.compile(r"\s*(\(.*\)|\b(q[1-4]|h[12]|fy|\d{2,4})\b.*)$", re.I)
# How a remark, or one of its clauses, says that its row is not in service.
_IDLE_REMARK = re.compile(
    r"(^|[-,;:.(] ?)(circuit |link |customer |service |order |contract |site "
    r"|this |is |was |has been |now |still )*("
    r"(not|no longer)( yet)? (live|in service|in use|used|active|delivered|ready|commissioned"
    r"|installed|built|lit)"
    r"|(awaiting|waiting for|pending) (deliver|install|cross|hand|turn|commission|activat|accept)|do not use"
    r"|decommissioned|ceased|retired|cancell?ed|disconnected|out of service|shut ?down|go(es)?[- ]live"
    r"|(powered|switched|turned|torn|taken) (off|down|out)|handed back|given back|terminated$|removed from"
    r"|withdrawn|forecast (for|only)|not signed|future (circuit|link|build)|proposed"
    r"|under construction|in build|not (yet )?cut ?over|customer left"
    r"|cut ?over (next|due|planned|pending)|due (live|in|for delivery)|out of band"
    r"|on order|planned( for| circuit| link|$))",
    re.I,
)
# A whole remark, or the end of a name, that can be about nothing but its row as it is now.
_GONE = rf"(decommissioned|ceased|retired)( (in|on))?( {MONTH})?( \d[\d/.-]{{1,9}})?"
_NOT_THERE = "not( yet)? (in service|live|delivered|built|lit)( yet)?|out of service|powered (off|down)"
PLAINLY_IDLE = re.compile(rf"({_GONE}|{_NOT_THERE})\.?", re.I)
IDLE_NAME = re.compile(rf".+ \(({_GONE}|{_NOT_THERE}|planned)\)", re.I)
_AS_ONES = str.maketrans("023456789", "1" * 9)
_TICKS, _CROSSES = (*YES, "t", "x", "✓", "✔"), (*NO, "f", "✗", "✘")


@lru_cache(1024)
def _state_in(cell: str) -> str:
    """As in `Planned (Q3)` and `Ceased 2024`."""
    return " ".join(words_of(_ASIDE.sub("", cell[:100])))


def is_state(cell: str) -> bool:
    return _state_in(cell) in _STATES


def is_live(cell: str) -> bool:
    return _IS_LIVE.get(_state_in(cell)) is True


def is_idle(cell: str) -> bool:
    return _IS_LIVE.get(_state_in(cell)) is False


def form_of(cell: str) -> str:
    """Ids and tickets differ only in their digits, which say nothing of a state."""
    return cell[:300].translate(_AS_ONES)


def says_idle(cell: str) -> bool:
    return _form_says_idle(form_of(cell))


@lru_cache(1024)
def _form_says_idle(form: str) -> bool:
    return is_idle(form) or bool(_IDLE_REMARK.search(form))


def is_flag(cell: str) -> bool:
    return cell.casefold() in (*_TICKS, *_CROSSES)


def holds_states(heading: str, cells: Sequence[str]) -> bool:
    """Under such a heading they may also be those of a country, or the phases of a project."""
    is_vague = " ".join(words_of(heading)) in ("state", "stage", "phase", "admin")
    return bool(stated_meaning(heading)) or not is_vague or any(map(is_state, set(cells)))


def in_service(role: str, heading: str, cells: Sequence[str], where: Where) -> list[bool]:
    """For each row. A blank is in service only if the column marks nothing but the rows that are not."""
    meanings: dict[str, bool | None] = {}
    for cell in set(cells):
        if said := stated_value(cell):
            meanings[cell] = _IS_LIVE.get(_state_in(said))
        elif is_flag(cell):
            meanings[cell] = (cell.casefold() in _TICKS) != (role == "out of service")
        elif cell.casefold() not in BLANKS:
            meanings[cell] = _IS_LIVE.get(_state_in(cell))
    if not any(meanings.values()):
        # Beside `Live` these are a step on the way. Without it they are the last.
        meanings |= {cell: True for cell in meanings if _state_in(cell) in _DONE}
    is_blank_live = role == "out of service" or not any(meanings.values())
    for row, cell in enumerate(cells):
        if meanings.get(cell, is_blank_live or None) is None:
            shown = quoted(cell) if cell else "a blank"
            advice = f"write {settled_by(cell, 'in service')} or `out_of_service`" if cell else "fill it in"
            raise InputError(
                f"cannot tell whether {shown} under {quoted(heading)} is in service; {advice}, "
                f"or count every row with {settled_by(heading, 'ignore')}",
                where(row),
            )
    return [meanings.get(cell, True) is True for cell in cells]
