"""A check that any router can be put through before its results are trusted."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

from emulator.engine.emulation import Emulation
from emulator.engine.event_loop import on_new_loop
from emulator.engine.measures.summary import summarise
from emulator.engine.measures.summary_types import Summary
from emulator.errors import RunError
from emulator.network.packet import Packet
from emulator.network.progress import counted
from emulator.network.units import SECOND, US
from emulator.reports.studies.search_sheet import story_of
from emulator.routers.catalogue import find_router
from emulator.routers.interface import Decision, Router, handed_to
from emulator.routers.port import Port
from emulator.scenario.loader import load
from emulator.scenario.plan import Plan
from emulator.scenario.real_routers import require_repeatable
from emulator.studies.failures import KINDS as PARTS
from emulator.studies.search.judges import LastingHarm
from emulator.studies.search.search import Search
from emulator.studies.search.sequences import KINDS, FaultSequence
from emulator.studies.search.space import SearchRules
from emulator.studies.search.study import longest_timer, run_until_found, witnessed
from emulator.studies.study import Study

LEAST_DELIVERED = 0.95
_MESH = [("A", "B", 1), ("B", "C", 2), ("C", "D", 1), ("D", "E", 3), ("E", "A", 2), ("B", "E", 4)]
_NODES = "ABCDE"
_ON_THE_MESH = "on the links " + ", ".join(f"{here}-{there} {latency} ms" for here, there, latency in _MESH)


def _scenario(
    links: list[tuple[str, str, int]], *events: dict[str, Any], directed: bool = False
) -> dict[str, Any]:
    """Faults end within two seconds, and delivery is judged from the fifth on: adapting is not required."""
    return {
        "topology": {
            "links": [{"from": here, "to": there, "latency": latency} for here, there, latency in links],
            "directed": directed,
            "defaults": {"bandwidth": "10Mbps"},
        },
        "traffic": [{"pattern": "uniform", "rate": 400}],
        "events": list(events),
        "warmup": 5,
        "duration": 6,
    }


_CASES = {
    "delivers on a quiet network": _scenario(_MESH),
    "delivers over parallel links": _scenario([*_MESH, ("A", "B", 1), ("C", "B", 5)]),
    "delivers over one-way links": _scenario(_MESH, directed=True),
    "delivers again after a cut is repaired": _scenario(_MESH, {"at": 1, "fail": ["A", "B"], "for": 0.5}),
    "delivers again after a silent cut is repaired": _scenario(
        _MESH, {"at": 1, "fail": ["B", "C"], "silent": True, "for": 0.9}
    ),
    "delivers again after a lossy spell": _scenario(
        _MESH, {"at": 1, "degrade": ["A", "B"], "loss": 0.3, "for": 0.5}
    ),
    "delivers again after a crashed node restarts": _scenario(_MESH, {"at": 1, "crash": "B", "for": 0.5}),
    "delivers again after a partition heals": _scenario(_MESH, {"at": 1, "partition": ["C"], "for": 0.1}),
    "survives a new link": _scenario(_MESH, {"at": 1, "add_link": {"from": "A", "to": "D"}}),
}
_EVENTFUL = {**_CASES["delivers again after a cut is repaired"], "warmup": 0, "duration": 2}
_SEQUENCES = 50
# Slower and lighter than the rest, as it is played so often.
_SEARCHED = {
    "topology": {**_scenario(_MESH)["topology"], "defaults": {"bandwidth": "2Mbps"}},
    "traffic": [{"pattern": "uniform", "rate": 200, "size": 200}],
}


class _LastingFault(NamedTuple):
    story: str
    event: dict[str, Any]


# Any one of them leaves a path between all the nodes that still run.
_LASTING = {
    "cut": [_LastingFault(f"{a}-{b} is cut", {"fail": [a, b]}) for a, b, _ in _MESH],
    "silent cut": [
        _LastingFault(f"{a}-{b} is cut silently", {"fail": [a, b], "silent": True}) for a, b, _ in _MESH
    ],
    "one-way cut": [
        _LastingFault(f"{a}-{b} is cut from {a} to {b}", {"fail": [a, b], "one_way": True})
        for here, there, _ in _MESH
        for a, b in ((here, there), (there, here))
    ],
    "crash": [_LastingFault(f"{node} crashes", {"crash": node}) for node in _NODES],
}
# In seconds. The longer outlasts OSPF's dead interval, which a router may keep with no timer that shows it.
_SHORT_WAIT, _LONG_WAIT = 2, 60
_TIMERS_IN_A_WAIT = 4


class Conformance(NamedTuple):
    """By each check's name, the problem that it found."""

    basic: dict[str, str | None]
    adapting: dict[str, str | None]
    handed: list[str]


def check_router(router: str | type[Router], *, adapts: bool = False) -> None:
    """Raise AssertionError, naming each problem, unless the router passes every check.

    With `adapts`, it must also route round each fault while that lasts.
    """
    found = conformance_of(router, tries_adapting=adapts)
    problems = [f"{check}: {problem}" for check, problem in (found.basic | found.adapting).items() if problem]
    if problems:
        raise AssertionError("\n".join(problems))


def conformance_of(router: str | type[Router], tries_adapting: bool) -> Conformance:
    kind = (named := find_router(router)).kind
    require_repeatable(named.name, kind, "the check")
    return Conformance(dict(_basic(kind)), dict(_adapting(kind) if tries_adapting else ()), handed_to(kind))


def _basic(kind: type[Router]) -> Iterator[tuple[str, str | None]]:
    for check, scenario in counted("checks", _CASES.items(), len(_CASES)):
        yield check, _problem(_delivers, load(scenario, kind))
    eventful = load(_EVENTFUL, kind)
    digest = cache(lambda: _run(eventful)["digest"])
    yield "repeats under a seed", _problem(_repeats, eventful, digest)
    yield "next_hop changes nothing", _problem(_can_be_asked, eventful, digest)
    check = f"recovers from {_SEQUENCES} sequences of faults, once they are repaired"
    yield check, _problem(_recovers, load(_SEARCHED, kind))


def _adapting(kind: type[Router]) -> Iterator[tuple[str, str | None]]:
    for name, faults in counted("lasting faults", _LASTING.items(), len(_LASTING)):
        yield f"routes round a {name} while it lasts", _problem(_adapts, kind, faults)


def _problem(find_problem: Callable[..., str | None], *given: object) -> str | None:
    try:
        return find_problem(*given)
    except RunError as error:
        return str(error)


def _delivers(plan: Plan) -> str | None:
    shortfall = _too_few(_run(plan))
    return shortfall and f"with every link working, {shortfall}"


def _adapts(kind: type[Router], faults: list[_LastingFault]) -> str | None:
    for fault in faults:
        # A router that is only slow gets a second, longer run.
        if _shortfall(plan := _left_unrepaired(fault, kind, _SHORT_WAIT)):
            wait = max(_LONG_WAIT, _TIMERS_IN_A_WAIT * longest_timer(plan) // SECOND)
            if shortfall := _shortfall(_left_unrepaired(fault, kind, wait)):
                return f"it does not adapt to this. {wait} s after {fault.story}, {shortfall}, {_ON_THE_MESH}"
    return None


def _left_unrepaired(fault: _LastingFault, kind: type[Router], wait: int) -> Plan:
    """Every pair that can be served sends all along, since some routers learn only from packets."""
    pairs = permutations((node for node in _NODES if node != fault.event.get("crash")), 2)
    traffic = [{"from": source, "to": destination, "rate": 10} for source, destination in pairs]
    times = {"warmup": 1 + wait, "duration": 3 + wait, "skip_quiet": False}
    return load({**_scenario(_MESH, {"at": 1, **fault.event}), "traffic": traffic, **times}, kind)


def _shortfall(plan: Plan) -> str | None:
    """One pair of twenty is within the allowance for the whole, so each is looked at too."""
    summary = _run(plan)
    worst = min(summary["flows"], key=lambda flow: flow["delivered"] / flow["sent"])
    if 2 * worst["delivered"] < worst["sent"]:
        return "{delivered} of {sent} packets from {from} to {to} arrived".format_map(worst)
    return _too_few(summary)


def _too_few(summary: Summary) -> str | None:
    if summary["delivered"] >= LEAST_DELIVERED * summary["sent"]:
        return None
    fates = {**summary["dropped"], "in_flight": summary["in_flight"]}
    commonest = max(fates, key=lambda fate: fates[fate])
    return f"{summary['delivered']} of {summary['sent']} packets arrived (most others: {commonest})"


def _repeats(plan: Plan, digest: Callable[[], str]) -> str | None:
    # Short turns run the nodes in another order, which exposes state shared between them.
    if digest() == _run(plan, longest_turn=1 * US)["digest"]:
        return None
    return "two runs differed; draw from self.random, avoid sets of ports, and share only through self.shared"


def _can_be_asked(plan: Plan, digest: Callable[[], str]) -> str | None:
    def forward(router: Router, packet: Packet, came_by: Port | None) -> Decision:
        router.next_hop(packet.destination)
        return plan.router.kind.forward(router, packet, came_by)

    kind = plan.router.kind
    asked_twice = type(kind.__name__, (kind,), {"forward": forward, "__module__": kind.__module__})
    if digest() == _run(replace(plan, router=replace(plan.router, kind=asked_twice)))["digest"]:
        return None
    return "asking for a next hop changed the run; explore and draw random numbers in forward instead"


class _Delivery(LastingHarm):
    """Its next hops are judged too, if they all work where nothing has failed."""

    has_working_routes = True

    def gates(self, faults: FaultSequence) -> list[tuple[str, str]]:
        judges_routes = self.has_working_routes and not self.plan.router.kind.learns_from_packets
        return [("loss", f"<= {1 - LEAST_DELIVERED:.0%}"), *[("pairs_broken", "== 0")] * judges_routes]


def _recovers(plan: Plan) -> str | None:
    judge = _Delivery(plan, longest_timer(plan), None, may_partition=False)
    rules = SearchRules(PARTS, KINDS, at_once=2, may_partition=False, repairs_all=True)
    with Study(workers=0).crew() as crew:
        search = Search(judge, rules, crew, as_class=True)
        if "pairs_broken" in (unharmed := search.unharmed()).symptoms:
            judge.has_working_routes, unharmed = False, unharmed.without({"pairs_broken"})
        run_until_found(search, unharmed, _SEQUENCES)
    if not search.found:
        return None
    return "\n".join([f"{_ON_THE_MESH}:", *story_of(witnessed(search.found, search))])


def _run(plan: Plan, **options: Any) -> Summary:
    async def main() -> Summary:
        emulation = Emulation(plan, **options)
        await emulation.run()
        return summarise(emulation)

    return on_new_loop(main)
