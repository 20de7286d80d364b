"""What a search found, as data and as a story in a few lines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from emulator.errors import listed
from emulator.network.topology import Topology
from emulator.network.units import MS, NEVER, SECOND, bit_rate_text
from emulator.record.story.spells import BLACK_HOLE, LOOP, RouteSpell
from emulator.reports.handed import marked
from emulator.reports.run.summary_sheet import percent
from emulator.reports.studies.whatif_sheet import shown_value
from emulator.reports.text import Blocks
from emulator.scenario.expect import missed
from emulator.scenario.faults.changes import Incident
from emulator.studies.search.search import Search
from emulator.studies.search.sequences import KINDS, Fault, events_of
from emulator.studies.search.study import Find

_LASTING_HARM = "an exception in a router, a lasting loop or black hole, or routes that never settle"
_MOST_NAMES, _SPELLS_OF_A_KIND, _MOST_OWN_EVENTS = 5, 2, 4
_NO_PATH = ", from where there is no path"
_VERBS = {"fail": "fails", "crash": "crashes", "drain": "is drained", "partition": "is cut off"}


def search_json(search: Search, find: Find | None) -> dict[str, Any]:
    plan, space = search.judge.plan, search.space
    return {
        "router": plan.router.name,
        "handed": plan.router.handed,
        "seed": plan.scenario.seed,
        "expect": [f"{one.figure} {one.condition}" for one in plan.expectations],
        "runs": search.runs,
        "faults": {kind: search.kinds[kind] for kind in KINDS if kind in space.rules.faults},
        "untouched": [f"{part.kind} {part.label}" for part in space.parts if part not in search.failed_parts],
        "at_once": space.rules.at_once,
        "partitions": space.rules.may_partition,
        "longest_gap_s": space.window.longest_gap * MS / SECOND,
        "found": find and _found(find, search),
    }


def _found(find: Find, search: Search) -> dict[str, Any]:
    verdict, scenario = find.verdict, find.plan.scenario
    return {
        "events": events_of(verdict.trial.faults),
        "missed": missed(verdict.misses),
        "missed_values": [check["actual"] for check in verdict.misses],
        "error": verdict.outcome.error,
        "story": "\n".join(story_of(find)),
        "duration_s": scenario.duration / SECOND,
        "warmup_s": scenario.warmup / SECOND,
        "shrunk_from": find.first_length,
        "shrinking_runs": search.shrinking_runs,
    }


def story_of(find: Find) -> Iterator[str]:
    verdict, plan = find.verdict, find.plan
    faults, scenario = verdict.trial.faults, plan.scenario
    moments = [(fault.at * MS, _fault_text(fault)) for fault in faults]
    moments += [(one.at, f"the scenario's own {one.action}") for one in _own_events(find)]
    told = _telling_spells(find)
    moments += [(spell.start, _spell_text(spell, plan.topology)) for spell in told]
    if "route_changes" in verdict.symptoms and all(find.restless):
        nodes, destinations = (_named(some, plan.topology) for some in find.restless)
        moments.append((scenario.warmup, f"routes to {destinations} still change at {nodes}"))
    for at, text in sorted(moments, key=lambda moment: moment[0]):
        yield f"{at / SECOND:9.3f} s  {text}"
    if more := len(_harmful_spells(find)) - len(told):
        yield f"Loops and black holes that are not listed: {more:,}."
    yield from _repeated_loops(find)
    if verdict.trial.spares_crashed and verdict.trial.crashed and any(one.share < 1 for one in plan.demands):
        names = listed([plan.topology.nodes[node].name for node in verdict.trial.crashed], _MOST_NAMES)
        yield f"The traffic to and from {names} is left out."
    if "pairs_broken" in verdict.symptoms and plan.max_hops < len(plan.topology.nodes) - 1:
        yield f"A route of more than {plan.max_hops:,} hops is broken too, by `max_hops`."
    if verdict.outcome.error:
        yield f"The run then ends with an error: {verdict.outcome.error}"
        return
    misses = (
        words if words.endswith(")") else f"{words} (it {_value_text(check['figure'], check['actual'])})"
        for check, words in zip(verdict.misses, missed(verdict.misses), strict=True)
    )
    judged = f"From {scenario.warmup / SECOND:.4g} s to {scenario.duration / SECOND:g} s"
    is_of_events = any(
        check["figure"].startswith(("events.", "recovery_s", "loss_recovery_s")) for check in verdict.misses
    )
    yield f"{'The' if is_of_events else f'{judged} the'} run misses {'; '.join(misses)}."


def _own_events(find: Find) -> list[Incident]:
    """The nearest in time to the first fault."""
    first = find.verdict.trial.faults[0].at * MS if find.verdict.trial.faults else 0
    own = (one for one in find.own_incidents if one.at <= find.plan.scenario.duration)
    return sorted(own, key=lambda one: abs(one.at - first))[:_MOST_OWN_EVENTS]


def _repeated_loops(find: Find) -> Iterator[str]:
    """Which is how counting to infinity looks."""
    loops = [one for one in _since_the_faults(find) if one.kind == LOOP]
    for destination, count in Counter(d for one in loops for d in one.destinations).most_common(1):
        its_own = [one for one in loops if destination in one.destinations]
        span = max(one.end or find.plan.scenario.duration for one in its_own) - min(
            one.start for one in its_own
        )
        if count > _SPELLS_OF_A_KIND:
            name = find.plan.topology.nodes[destination].name
            where = " among nodes that have no path to it" * all(one.is_hopeless for one in its_own)
            yield f"Routes to {name} form {count:,} loops in all{where}, over {_time_text(span)}."


def _value_text(figure: str, value: float | None) -> str:
    return "has no value" if value is None else f"is {shown_value(figure, value)}"


def _since_the_faults(find: Find) -> list[RouteSpell]:
    """Or since the scenario's own first event, if they were still there when the faults came."""
    faults, incidents = find.verdict.trial.faults, find.plan.incidents
    if not faults:
        return find.spells
    return [
        one for one in find.spells if one.start >= incidents[0].at and (one.end or NEVER) > faults[0].at * MS
    ]


def _harmful_spells(find: Find) -> list[RouteSpell]:
    """Where the search is for harm that lasts, only those that do."""
    trial = find.verdict.trial
    return [one for one in _since_the_faults(find) if not trial.gates or (one.end or NEVER) > trial.warmup]


def _telling_spells(find: Find) -> list[RouteSpell]:
    """The longest of each kind."""
    spells, end = _harmful_spells(find), find.plan.scenario.duration
    spells.sort(key=lambda one: (one.start - (one.end or end), -len(one.destinations)))
    kinds = LOOP, BLACK_HOLE
    return [
        spell for kind in kinds for spell in [one for one in spells if one.kind == kind][:_SPELLS_OF_A_KIND]
    ]


def _fault_text(fault: Fault) -> str:
    part, way = fault.part, fault.way
    doing = _VERBS.get(fault.verb, "") + " silently" * fault.silent
    if fault.quality:
        setting, value = fault.quality
        doing = {
            "latency": f"has a latency of {_time_text(value * MS)}",
            "loss": f"loses {percent(value)} of its packets",
            "bandwidth": f"slows to {bit_rate_text(value)}",
        }[setting]
    if way:
        doing += f" in the direction {way}" if isinstance(way, str) else f" from {way[0]} to {way[1]} only"
    lasts = f"for {_time_text(fault.lasts * MS)}" if fault.lasts else "for good"
    again = f", {fault.count} times with {_time_text(fault.up * MS)} between" * (fault.count > 1)
    return f"{part.kind} {part.label} {doing}, {lasts}{again}"


def _spell_text(spell: RouteSpell, topology: Topology) -> str:
    nodes, destinations = _named(spell.nodes, topology), _named(spell.destinations, topology)
    lasts = "to the end" if spell.end is None else f"for {_time_text(spell.end - spell.start)}"
    if spell.kind == BLACK_HOLE:
        return f"routes to {destinations} lead nowhere from {nodes}, {lasts}"
    return f"routes to {destinations} loop through {nodes}{_NO_PATH * spell.is_hopeless}, {lasts}"


def _named(nodes: Iterable[int], topology: Topology) -> str:
    return listed([topology.nodes[node].name for node in sorted(nodes)], _MOST_NAMES)


def _time_text(time: float) -> str:
    return f"{time / SECOND:,.4g} s" if time >= SECOND else f"{time / MS:.3g} ms"


def search_text(result: dict[str, Any]) -> Blocks:
    found, runs, router = result["found"], result["runs"], marked(result["router"], [result])
    if found and found["events"]:
        yield f"Sequence {runs:,} breaks {router}. This is the simplest form of it that was found:"
    elif found:
        yield f"With {router}, the scenario goes wrong even if no fault is added:"
    if found:
        yield from ("", found["story"])
        return
    sought = (
        f"an exception in a router, or a miss of {listed(result['expect'], _MOST_NAMES)}"
        if result["expect"]
        else _LASTING_HARM
    )
    yield f"Nothing was found in {runs:,} sequences of faults, routed by {router}."
    yield f"Looked for: {sought}."
    yield f"Faults: {', '.join(f'{kind} {count:,}' for kind, count in result['faults'].items())}."
    gap, apart = _time_text(result["longest_gap_s"] * SECOND), "may" if result["partitions"] else "may not"
    yield f"Limits: {result['at_once']:,} down at once; gaps up to {gap}; the network {apart} be cut apart."
    if result["untouched"]:
        yield f"Never failed: {listed(result['untouched'], _MOST_NAMES)}."
    if result["untouched"] and not result["partitions"]:
        yield "A single point of failure fails only with --partitions; `whatif` with no search lists them."
    yield "Other sequences may still break it."
