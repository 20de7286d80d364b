"""How much each event in force adds to each queue's overload, by the model of rates."""

from functools import cache
from typing import NamedTuple

import numpy as np

from emulator.network.units import SECOND
from emulator.planning.arcs import FULL, Floats
from emulator.planning.failures.congestion import Congestion
from emulator.planning.situation import Situation
from emulator.scenario.faults.changes import Change, Fault, Lift, LinkAdded, TrafficScaling
from emulator.scenario.faults.state import NOBODY, FaultState
from emulator.scenario.plan import Plan
from emulator.scenario.planning import (
    MOST_DEMAND_CELLS,
    arcs_of,
    demand_matrices,
    few_conversations,
    servers_of,
)

# Links times nodes, over all the routings of a run, which then take a few seconds. Each has an overhead.
_MOST_WORK, _WORK_A_LINK, _WORK_A_ROUTING = 10**8, 500, 20_000
_ROUTINGS_A_CONGESTION = 3

# Each is an incident, and the packets a second that a queue loses for it.
Claims = list[tuple[int, float]]


class _Added(NamedTuple):
    """By incident in force and by server: what it adds to the excess of those before it, and the level."""

    incidents: list[int]
    excess: Floats
    levels: Floats
    work: int


class FaultExcess:
    """Of one stretch at a time, in which neither the network nor the traffic changes."""

    def __init__(self, plan: Plan, state: FaultState) -> None:
        self._plan, self._state, self._since = plan, state, 0
        self._incidents: dict[Fault, int] = {}
        # The incidents that added links, and those that set each factor that has not been undone.
        self._added: dict[int, int] = {}
        self._scalings = [(NOBODY, 1.0)]
        self._excess: _Added | None = None
        self._work = 0

    def begin_stretch(self, plan: Plan, now: int, changes: list[tuple[int, Change]], was_used: bool) -> None:
        """Before these take effect. A look at a stretch that is not over counts as no work."""
        self._work += self._excess.work if was_used and self._excess else 0
        self._plan, self._since, self._excess = plan, now, None
        for incident, change in changes:
            if isinstance(change, Fault):
                self._incidents[change] = incident
            elif isinstance(change, LinkAdded):
                self._added[len(plan.topology.links) + len(self._added)] = incident
            elif isinstance(change, TrafficScaling):
                factors = [factor for _, factor in self._scalings]
                if change.factor in factors:
                    del self._scalings[factors.index(change.factor) + 1 :]
                else:
                    self._scalings.append((incident, change.factor))

    def in_force(self) -> list[int]:
        """The incidents, oldest first, after NOBODY."""
        faults = (self._incidents[fault] for fault in self._state.faults)
        return sorted({*faults, *self._added.values(), *(incident for incident, _ in self._scalings)})

    def claims(self, place: int) -> Claims:
        """On the queue at this place. Empty if the model does not hold, or finds room there."""
        if not (added := self._modelled()):
            return []
        rates = added.excess[:, self._server(place)].tolist()
        return [(one, rate) for one, rate in zip(added.incidents, rates, strict=True) if rate]

    def last_to_load(self, place: int) -> int | None:
        """The incident that brought this queue's load up to what it is. None if the model does not hold."""
        if not (added := self._modelled()):
            return None
        levels = added.levels[:, self._server(place)]
        return added.incidents[int(np.argmax(FULL * levels >= levels[-1]))]

    def _server(self, place: int) -> int:
        return ~place if place < 0 else 2 * len(self._state.links) + place

    def _modelled(self) -> _Added | None:
        if self._excess is None and self._is_modelled():
            self._excess = self._added_by_each()
        return self._excess if self._excess and self._excess.incidents else None

    def _is_modelled(self) -> bool:
        plan = self._plan
        return (
            plan.router.kind.follows_metrics
            and not plan.topology.schedule.moves
            and all(demand.has_rate for demand in plan.demands)
            and len(plan.topology.nodes) ** 2 * (1 + len(plan.classes)) <= MOST_DEMAND_CELLS
            and self._work + self._work_now() <= _MOST_WORK
        )

    def _work_now(self) -> int:
        nodes, links = len(self._plan.topology.nodes), len(self._state.links)
        return len(self.in_force()) * (_WORK_A_ROUTING + links * (nodes + _WORK_A_LINK))

    def _added_by_each(self) -> _Added:
        plan, state, incidents = self._plan, self._state.copy(), self.in_force()
        excess, all_levels, work = [], [], self._work_now()
        traffic_at = cache(lambda factor: demand_matrices(plan, [self._since], [factor]))
        splits_evenly = getattr(plan.router.settings, "ecmp", True)
        is_uneven = (traffic_at(1.0).peaks > 0) & ((few_conversations(plan) > 0) | (not splits_evenly))
        for incident in reversed(incidents):
            metrics = arcs_of(state, len(plan.topology.nodes))[1]
            factor = [factor for by, factor in self._scalings if by <= incident][-1]
            situation = Situation(servers_of(state, plan), metrics, traffic_at(factor))
            loads = situation.loads(metrics, bool(is_uneven.any()))
            # Where paths tie, such traffic goes by a hash, which the model does not know.
            if is_uneven.any() and loads.paths.forks[is_uneven].any():
                return _Added([], np.zeros(0), np.zeros(0), work)
            packets, levels = loads.packets[:, 0], loads.levels[:, 0]
            dropped = packets * (1 - 1 / np.maximum(levels, 1))
            if (levels > FULL).sum() > 1:
                # One full queue may be behind another.
                everyone = np.ones(len(is_uneven), bool)
                congestion = Congestion(situation, metrics, situation.loads(metrics), everyone, SECOND)
                dropped = congestion.dropped_at(0)
                work += _ROUTINGS_A_CONGESTION * self._work_now() // len(incidents)
            excess.append(dropped * (levels > FULL))
            all_levels.append(levels)
            for fault in state.faults:
                if self._incidents[fault] == incident:
                    state.apply(Lift(fault))
            state.out_of_contact.update(link for link, by in self._added.items() if by == incident)
        # What a later event took away again is nobody's.
        lasting = np.minimum.accumulate(excess)[::-1]
        added = np.diff(lasting, axis=0, prepend=0)
        return _Added(incidents, added * (added > (FULL - 1) * lasting), np.array(all_levels[::-1]), work)
