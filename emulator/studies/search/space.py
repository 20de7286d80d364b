"""What a search may try: which parts fail, in which ways, when, and how many at once."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from emulator.errors import InputError
from emulator.network.reachability import cut_sets
from emulator.network.topology import Direction
from emulator.network.units import MS, NEVER
from emulator.planning.failures.failure import Failure
from emulator.scenario.faults.changes import Lift, LinkFailure, LinkRepair, NodeRestart, Undraining
from emulator.scenario.faults.state import NOBODY, FaultState, in_time_order
from emulator.scenario.names import LinkName, NetworkNames, network_names
from emulator.scenario.plan import Plan
from emulator.studies.failures import single_failures
from emulator.studies.search.sequences import KINDS, Fault, FaultSequence, NetworkPart, change_times

_VERBS = {"link": ("fail", "drain", "degrade"), "node": ("crash", "drain"), "group": ("fail", "drain")}
_REPAIRS = (LinkRepair, NodeRestart, Undraining)


@dataclass(frozen=True)
class SearchRules:
    """`parts` are kinds of part, and `faults` kinds of fault."""

    parts: Collection[str]
    faults: Collection[str]
    at_once: int
    may_partition: bool
    repairs_all: bool


@dataclass(frozen=True)
class Window:
    """In ms. The first fault comes between `start` and `last_start`, and no change after `end`."""

    start: int
    last_start: int
    end: int
    longest_gap: int


class Space:
    def __init__(self, plan: Plan, rules: SearchRules, window: Window) -> None:
        self.plan, self.rules, self.window = plan, rules, window
        self.links = plan.every_link
        names = network_names(plan.scenario.topology, plan.topology)
        parts = [_part(failure, names) for failure in single_failures(plan, rules.parts, at=0)]
        # For each part, a fault of each manner that it may have. None has a time yet.
        self.templates = {part: ways for part in parts if (ways := self._templates_for(part))}
        possible = {kind for faults in self.templates.values() for fault in faults for kind in fault.kinds}
        if len(rules.faults) < len(KINDS) and (
            idle := [kind for kind in rules.faults if kind not in possible]
        ):
            cause = f"no {' or '.join(rules.parts)} here can have such faults: {', '.join(idle)}"
            raise InputError(cause, "--faults")
        self.parts = list(self.templates)
        self._at_node: defaultdict[int, list[NetworkPart]] = defaultdict(list)
        for part in self.parts:
            for node in self._nodes_touched_by(part):
                self._at_node[node].append(part)
        spans = ((one.traffic.start // MS, one.stop // MS) for one in plan.demands if one.sends)
        clipped = ((max(start, window.start), min(stop, window.last_start)) for start, stop in spans)
        # When a sequence may begin and meet an entry's traffic.
        self.busy_spans = sorted({span for span in clipped if span[0] <= span[1]})
        self.busy_spans = self.busy_spans or [(window.start, window.last_start)]
        changes = [(-(-at // MS), change) for at, _, change in in_time_order(plan.incidents)]
        self.own_changes = sorted({at for at, _ in changes})
        self._own_repairs = [(at, one) for at, one in changes if isinstance(one, _REPAIRS)]
        self._own_state = lru_cache(64)(self._state_after)
        self._cuts_apart = lru_cache(100_000)(self._cuts_apart_after)

    def beside(self, part: NetworkPart) -> list[NetworkPart]:
        """Those that share a node with it, itself among them."""
        return [other for node in self._nodes_touched_by(part) for other in self._at_node[node]]

    def allows(self, faults: FaultSequence) -> bool:
        window, times = self.window, change_times(faults)
        if not (faults and window.start <= times[0] <= window.last_start and times[-1] <= window.end):
            return False
        if not all(map(self._may_have, faults)) or any(map(self._is_cut_short, faults)):
            return False
        own = self.own_changes[bisect_right(self.own_changes, times[0]) :]
        lasts_for_good = any(fault.lasts is None for fault in faults)
        moments = [*times, *(at for at in own if lasts_for_good or at < times[-1])]
        return all(self._may_be_so(faults, at) for at in moments)

    def _may_have(self, fault: Fault) -> bool:
        # A link that stays lossy has its routers flap for ever, through no fault of theirs.
        must_end = self.rules.repairs_all or fault.verb == "degrade" or fault.count > 1
        is_timed = (
            not must_end if fault.lasts is None else fault.lasts > 0 and (fault.up > 0 or fault.count == 1)
        )
        return is_timed and fault.part in self.templates and set(fault.kinds) <= set(self.rules.faults)

    def _is_cut_short(self, fault: Fault) -> bool:
        """By one of the scenario's own events, so that it would not last as long as it says."""
        for at, change in self._own_repairs:
            nodes = [change.node] if isinstance(change, NodeRestart) else change.nodes
            links = [] if isinstance(change, NodeRestart) else [link for link, _ in change.directions]
            is_the_same = set(nodes) & set(fault.part.nodes) or set(links) & set(fault.part.links)
            if is_the_same and fault.at < at < fault.spells[-1][1]:
                return True
        return False

    def _may_be_so(self, faults: FaultSequence, at: int) -> bool:
        in_force = [fault for fault in faults if any(start <= at < end for start, end in fault.spells)]
        if len({fault.part for fault in in_force}) > self.rules.at_once:
            return False
        # Routers give up a link that works one way only, so no pair may be left to depend on one.
        is_one_way_for_good = any(fault.way and fault.spells[-1][1] == NEVER for fault in in_force)
        if self.rules.may_partition and not is_one_way_for_good:
            return True
        harmed = frozenset(fault.part for fault in in_force if fault.verb != "drain")
        return not (harmed and self._cuts_apart(harmed, bisect_right(self.own_changes, at)))

    def _cuts_apart_after(self, harmed: frozenset[NetworkPart], own_changes: int) -> bool:
        state, reached = self._own_state(own_changes)
        directions = [(link, way) for part in harmed for link in part.links for way in (True, False)]
        failure = LinkFailure(NOBODY, directions, nodes=tuple(node for part in harmed for node in part.nodes))
        state.apply(failure)
        running = state.running_endpoints()
        is_apart = running.bit_count() < 2 or any(cut_sets(reached, state.reachable(), running))
        state.apply(Lift(failure))
        return is_apart

    def _state_after(self, own_changes: int) -> tuple[FaultState, list[int]]:
        """The first so many of the scenario's own."""
        time = self.own_changes[own_changes - 1] * MS if own_changes else -1
        state = FaultState.at(time, self.plan.topology, self.plan.incidents)
        return state, state.reachable()

    def _templates_for(self, part: NetworkPart) -> list[Fault]:
        faults = [
            Fault(0, verb, part, 1, silent, way, count, count - 1)
            for verb in (
                *_VERBS[part.kind],
                *["partition"] * (part.kind == "node" and self.rules.may_partition),
            )
            for count in ((1, 2) if verb == "fail" else (1,))
            for silent in ((False, True) if verb in ("fail", "crash", "partition") else (False,))
            for way in (None, *(part.ways if verb != "drain" else ()))
        ]
        return [fault for fault in faults if set(fault.kinds) <= set(self.rules.faults)]

    def _nodes_touched_by(self, part: NetworkPart) -> list[int]:
        links = [self.links[index] for index in part.links]
        return sorted({*part.nodes, *(end for link in links for end in (link.source, link.target))})


def _part(failure: Failure, names: NetworkNames) -> NetworkPart:
    targets: list[LinkName] = [target for _, target in failure.events]
    ways: list[LinkName] = []
    if failure.kind == "link" and len(targets) > 1:
        ways = targets
    elif failure.kind == "link" and failure.links[0] < len(names.links):
        forwards, backwards = (_name_of((failure.links[0], way), names) for way in (True, False))
        targets = [forwards or failure.name]
        ways = [] if names.links[failure.links[0]].one_way else list(filter(None, (forwards, backwards)))
    return NetworkPart(failure.kind, failure.label, tuple(targets), tuple(ways), failure.links, failure.nodes)


def _name_of(direction: Direction, names: NetworkNames) -> LinkName | None:
    """By its ends, unless another link has them too."""
    link = names.links[direction[0]]
    here, there = map(names.node_name, (link.source, link.target)[:: 1 if direction[1] else -1])
    return (here, there) if names.members((here, there)) == [direction] else names.own_name(direction)
