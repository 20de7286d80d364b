"""Which faults are in force, and what they make of each link. It needs no engine."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from emulator.network.draft import LEAST_LATENCY
from emulator.network.reachability import node_set, reachable_sets
from emulator.network.topology import Direction, Topology
from emulator.scenario.changes import (
    Change,
    Degradation,
    Incident,
    Lift,
    LinkAdded,
    LinkFailure,
    LinkRepair,
    NodeFailure,
    NodeRestart,
    TrafficScaling,
)

# In place of an incident's index.
NOBODY: Final = -1


class DirectionState(NamedTuple):
    """One direction of a link. `down_by` and `lossy_by` are the incidents to blame for its drops."""

    up: bool
    carries_control: bool
    signal_up: bool
    has_crashed_end: bool
    down_by: int
    latency: int
    bandwidth: float
    loss: float
    lossy_by: int


class FaultState:
    """A direction is down while any cause holds: a failure of its own, or of a node at either end."""

    def __init__(self, topology: Topology) -> None:
        self.links = list(topology.links)
        self._node_count = len(topology.nodes)
        # The faults in force, oldest first, each with the incident that it came from.
        self._on_link: defaultdict[Direction, dict[LinkFailure | Degradation, int]] = defaultdict(dict)
        self._on_node: dict[int, dict[NodeFailure, int]] = {node: {} for node in range(self._node_count)}

    @classmethod
    def at(cls, time: int, topology: Topology, incidents: list[Incident]) -> "FaultState":
        """Just after the changes of that time."""
        state = cls(topology)
        for at, incident, change in in_time_order(incidents):
            if at <= time:
                state.apply(change, incident)
        return state

    def apply(self, change: Change, incident: int = NOBODY) -> None:
        match change:
            case LinkFailure(_, directions) | Degradation(_, directions):
                for direction in directions:
                    self._on_link[direction][change] = incident
            case Lift(LinkFailure(_, directions) | Degradation(_, directions) as fault):
                for direction in directions:
                    self._on_link[direction].pop(fault, None)
            case LinkRepair(directions, scope):
                for direction in directions:
                    faults = self._on_link[direction].items()
                    self._on_link[direction] = {fault: by for fault, by in faults if fault.scope != scope}
            case NodeFailure(_, node):
                self._on_node[node][change] = incident
            case Lift(NodeFailure(_, node) as crash):
                self._on_node[node].pop(crash, None)
            case NodeRestart(node):
                self._on_node[node] = {one: by for one, by in self._on_node[node].items() if one.permanent}
            case LinkAdded(link):
                self.links.append(link)
            case TrafficScaling():
                pass

    def is_running(self, node: int) -> bool:
        return not self._on_node[node]

    def crashed_by(self, node: int) -> int:
        return next(iter(self._on_node[node].values()), NOBODY)

    def in_force(self, direction: Direction) -> set[int]:
        """The incidents whose faults now hold on this direction."""
        return {*self._causes(direction).values(), *self._on_link[direction].values()}

    def of(self, direction: Direction) -> DirectionState:
        link, causes = self.links[direction[0]], self._causes(direction)
        latency, bandwidth, loss, lossy_by = link.latency, link.bandwidth, link.loss, NOBODY
        for fault, incident in self._on_link[direction].items():
            if isinstance(fault, Degradation):
                latency = latency if fault.latency is None else max(fault.latency, LEAST_LATENCY)
                bandwidth = bandwidth if fault.bandwidth is None else fault.bandwidth
                loss, lossy_by = (loss, lossy_by) if fault.loss is None else (fault.loss, incident)
        # A link known to work in one direction only is a one-way link, and control may travel against those.
        is_known_one_way = not any(cause.silent for cause in causes) and not self._causes(_back(direction))
        return DirectionState(
            up=not causes,
            carries_control=not causes or is_known_one_way,
            signal_up=all(cause.silent for cause in causes),
            has_crashed_end=isinstance(next(iter(causes), None), NodeFailure),
            down_by=next(iter(causes.values()), NOBODY),
            latency=latency,
            bandwidth=bandwidth,
            loss=loss,
            lossy_by=lossy_by,
        )

    def running_nodes(self) -> int:
        """As a set of bits."""
        return node_set(filter(self.is_running, range(self._node_count)))

    def reachable(self) -> list[int]:
        """For each node, those that its data can reach, as a set of bits."""
        return reachable_sets(self._node_count, self._arcs_carrying_data())

    def _arcs_carrying_data(self) -> Iterator[tuple[int, int]]:
        for index, link in enumerate(self.links):
            if self._on_node[link.source] or self._on_node[link.target]:
                continue
            for forward in (True,) if link.one_way else (True, False):
                state = self.of((index, forward)) if self._on_link.get((index, forward)) else None
                if state.up and state.loss < 1 if state else link.loss < 1:
                    yield (link.source, link.target) if forward else (link.target, link.source)

    def _causes(self, direction: Direction) -> dict[LinkFailure | NodeFailure, int]:
        link = self.links[direction[0]]
        near, far = (link.source, link.target) if direction[1] else (link.target, link.source)
        cuts = [(one, by) for one, by in self._on_link[direction].items() if isinstance(one, LinkFailure)]
        return dict([*self._on_node[near].items(), *self._on_node[far].items(), *cuts])


def in_time_order(incidents: Iterable[Incident]) -> list[tuple[int, int, Change]]:
    """Each change, with its time and its incident's index."""
    changes = [(at, index, change) for index, one in enumerate(incidents) for at, change in one.changes]
    return sorted(changes, key=lambda timed: timed[0])


def _back(direction: Direction) -> Direction:
    return direction[0], not direction[1]
