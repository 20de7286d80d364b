"""A branch: a scenario that is another's up to some time, and then does something else."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import product
from typing import Any, NamedTuple

from emulator.errors import InputError, located, quoted
from emulator.formats.yaml_reader import read_value
from emulator.network.units import SECOND, TIME, US
from emulator.routers.catalogue import NamedRouter
from emulator.scenario.amend import with_only_events
from emulator.scenario.blanks import check_added_links, check_drains, refuse_blanks
from emulator.scenario.document import NOWHERE
from emulator.scenario.faults.changes import Incident, Lift, LinkRepair, Undraining
from emulator.scenario.faults.effect import has_effect
from emulator.scenario.faults.events import Event, Flap, RandomFailures, event_by_verb
from emulator.scenario.fields import Nanoseconds
from emulator.scenario.loader import choose_router
from emulator.scenario.notes import Notes
from emulator.scenario.plan import Plan
from emulator.scenario.real_routers import require_repeatable
from emulator.scenario.traffic.sampling import sampling_caveats

_MOST_LISTED = 5


@dataclass(frozen=True)
class Departure:
    """What a branch does differently.

    `do` has events as a scenario writes them, which happen at `at` unless they state a later time. Each of
    `without` names later events by their time, by what they do, or by both, as in "9s repair A-B".
    """

    at: int
    do: Sequence[Any] = ()
    without: Sequence[str | float] = ()
    router: NamedRouter | None = None


class Branch(NamedTuple):
    plan: Plan
    # What differs from the original, in words.
    changes: list[str]
    has_other_router: bool


class LaterEvent(NamedTuple):
    """One that a branch can leave out. `instead` is what is then left of the scenario's event at `place`."""

    at: int
    action: str
    place: int
    instead: Event | None

    @property
    def name(self) -> str:
        return f"{seconds_text(self.at)}s {self.action}"

    @property
    def is_under_way(self) -> bool:
        return isinstance(self.instead, Flap | RandomFailures)


def branch_of(original: Plan, departure: Departure) -> Branch:
    at, scenario = departure.at, original.scenario
    if at >= scenario.duration:
        raise InputError(f"the run ends at {seconds_text(scenario.duration)} s; branch before that", "--at")
    with located("--router"):
        plan = _with_router(original, departure.router)
    for router in (original.router, plan.router):
        require_repeatable(router.name, router.kind, "a branch")
    changes = [f"{plan.router.name} routes from the start"] * (plan is not original)
    later, events = later_events(original, at), dict[int, Event | None](enumerate(scenario.events))
    with located("--without"):
        for one in _named(later, departure.without):
            events[one.place] = events[one.place] and one.instead
            begun = "more " * one.is_under_way
            changes.append(f"no {begun}{one.action}" + ("" if begun else f" at {seconds_text(one.at)} s"))
        plan = with_only_events(plan, kept := [event for event in events.values() if event])
    with located("--do"):
        added = [_event(given, at) for given in departure.do]
        plan = with_only_events(plan, [*kept, *added])
        check_drains(plan)
        _refuse_idle(plan, range(len(kept), len(kept) + len(added)))
        keys = ["bandwidth", *["metric"] * plan.router.kind.follows_metrics]
        check_added_links(scenario.model_copy(update={"events": added}), plan.topology, NOWHERE, keys)
    new = (incident for place, incident, _ in _incidents(plan) if place >= len(kept))
    changes += [f"{one.action} at {seconds_text(one.at)} s" for one in new]
    description = f"A branch at {seconds_text(at)} s. What differs: {changes_text(changes)}"
    described = plan.scenario.model_copy(update={"description": description})
    return Branch(replace(plan, scenario=described), changes, plan.router is not original.router)


def _refuse_idle(plan: Plan, places: range) -> None:
    for place in places:
        own = {index: one for index, (its, one, _) in enumerate(_incidents(plan)) if its == place}
        first = own[min(own)]
        if first.changes and not has_effect(own.keys(), plan.incidents, plan.topology):
            is_remedy = isinstance(first.changes[0][1], LinkRepair | Undraining)
            why = "there is no such fault to end then" if is_remedy else "that is so already"
            raise InputError(f"{first.action} at {seconds_text(first.at)} s has no effect, as {why}")


def later_events(plan: Plan, at: int) -> list[LaterEvent]:
    """With the end of a fault that lasts `for` a time, and the rest of one that comes and goes."""
    found = []
    for place, incident, is_undo in _incidents(plan):
        event, instead = plan.scenario.events[place], None
        if is_undo:
            instead = event.model_copy(update={"lasts": None})
        elif event.at < at and isinstance(event, Flap):
            instead = event.model_copy(update={"count": -((event.at - at) // (event.down + event.up))})
        elif event.at < at and isinstance(event, RandomFailures):
            instead = event.model_copy(update={"until": at})
        starts = (time for time, change in incident.changes if not isinstance(change, Lift))
        if max([incident.at, *starts]) >= at:
            found.append(LaterEvent(incident.at, incident.action, place, instead))
    return found


def branch_time(plan: Plan, given: object) -> int:
    """A dated run also takes its calendar's times. One with no date is on the first day, as in a summary."""
    calendar, text = plan.scenario.calendar, str(given).strip()
    if not (calendar and ":" in text):
        return round(TIME.parse(given))
    start = datetime.fromisoformat(calendar.time_at(0))
    try:
        moment = datetime.fromisoformat(text if "-" in text[:5] else f"{start.date()} {text.zfill(5)}")
    except ValueError:
        raise InputError(
            f"expected a time such as 60s, 08:30 or 2026-03-02 08:30:15, not {quoted(text)}"
        ) from None
    elapsed = moment.replace(tzinfo=moment.tzinfo or start.tzinfo) - start
    if elapsed < timedelta():
        raise InputError(f"the run starts later, at {start.isoformat(' ')}")
    return round(elapsed // timedelta(microseconds=1) * US / calendar.pace)


def changes_text(changes: list[str]) -> str:
    rest = [f"{len(changes) - _MOST_LISTED:,} more changes"] * (len(changes) > _MOST_LISTED + 1)
    return "; ".join(changes[:_MOST_LISTED] + rest if rest else changes) or "nothing"


def seconds_text(time: int) -> str:
    whole, rest = divmod(time, SECOND)
    return f"{whole}.{rest:09}".rstrip("0").rstrip(".")


def _incidents(plan: Plan) -> Iterator[tuple[int, Incident, bool]]:
    """Each with its event's place in the scenario, and whether it is the end of that event's `for`."""
    times = []
    for place, event in sorted(enumerate(plan.scenario.events), key=lambda numbered: numbered[1].at):
        times.append((event.at, place, False))
        if (lasts := getattr(event, "lasts", None)) and event.at + lasts < plan.scenario.duration:
            times.append((event.at + lasts, place, True))
    times.sort(key=lambda one: one[0])
    for (_, place, is_undo), incident in zip(times, plan.incidents, strict=True):
        yield place, incident, is_undo


def _named(later: list[LaterEvent], names: Sequence[str | float]) -> list[LaterEvent]:
    by_name: dict[tuple[int | None, str], list[LaterEvent]] = {}
    for one in later:
        words = " ".join(one.action.casefold().split())
        plain = words.removeprefix("silent ").removesuffix(" one way")
        for key in product((one.at, None), {words, plain, ""}):
            by_name.setdefault(key, []).append(one)
    found: dict[tuple[int, int], LaterEvent] = {}
    for name in names:
        if not (str(name).strip() and (matches := by_name.get(_time_and_words(str(name))))):
            listed = [
                *(quoted(one.name) for one in later[:_MOST_LISTED]),
                *["…"] * (len(later) > _MOST_LISTED),
            ]
            choice = f"choose from {', '.join(listed)}" if later else "there is none"
            raise InputError(f"{quoted(name)} is no event from the branch's time on; {choice}")
        found |= {(one.at, one.place): one for one in matches}
    return [found[key] for key in sorted(found)]


def _time_and_words(name: str) -> tuple[int | None, str]:
    """The time may have a space before its unit, as a summary prints it."""
    words = name.casefold().split()
    for count in 2, 1:
        with suppress(InputError):
            return round(TIME.parse(" ".join(words[:count]))), " ".join(words[count:])
    return None, " ".join(words)


def _event(given: Any, at: int) -> Event:
    if isinstance(text := given, str):
        given = read_value(text if text.lstrip().startswith("{") else f"{{{text}}}")
    if not isinstance(given, dict) or all(value is None for value in given.values()):
        raise InputError(f"expected an event such as 'fail: [A, B]', not {quoted(text)}")
    is_timed = any(str(key).casefold() == "at" for key in given)
    event = NOWHERE.check(event_by_verb, given if is_timed else {"at": Nanoseconds(at), **given})
    if event.at < at:
        raise InputError(f"{seconds_text(event.at)} s is before the branch, at {seconds_text(at)} s")
    return event


def _with_router(plan: Plan, chosen: NamedRouter | None) -> Plan:
    """It has its usual settings, and nothing that the first had learned."""
    old = plan.router
    if chosen is None or (chosen.kind, chosen.sha256) == (old.kind, old.sha256):
        return plan
    scenario = plan.scenario.model_copy(update={"router": {}, "tables": None, "frozen": False})
    stale = set(sampling_caveats(scenario, plan.demands, plan.sampling, old.kind))
    notes = Notes(note for note in plan.notes if old.name not in note and note not in stale)
    router = choose_router(scenario, chosen, NOWHERE, notes)
    if router.kind.follows_metrics or router.sha256:
        refuse_blanks(plan.topology, "metric")
    elif plan.has_metrics:
        notes.add(f"{router.name} does not go by the links' metrics")
    return replace(plan, scenario=scenario, router=router, notes=tuple(notes))
