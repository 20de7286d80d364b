"""Which faults are in force, and what they make of each link. It needs no engine."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from typing import Final, NamedTuple

from emulator.network.draft import LEAST_LATENCY
from emulator.network.reachability import node_set, reachable_sets
from emulator.network.topology import DRAINED_METRIC, Direction, Topology
from emulator.scenario.faults.changes import (
    Change,
    Degradation,
    Draining,
    Fault,
    Incident,
    Lift,
    LinkAdded,
    LinkFailure,
    LinkRepair,
    MetricChange,
    NodeFailure,
    NodeRestart,
    Undraining,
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
    # In the router's configuration. A drained direction's metric has `DRAINED_METRIC` added.
    metric: float
    is_drained: bool
    # Whether an event or the network's file has set these, so that a moving link's do not move.
    is_latency_set: bool
    is_metric_set: bool
    is_ending: bool


class FaultState:
    """A direction is down while any cause holds: a failure of its own, or of a node at either end."""

    def __init__(self, topology: Topology) -> None:
        self.links = list(topology.links)
        self.stubs, self.lans = topology.stubs, topology.lans
        # Of links that move, by index.
        self.out_of_contact = {index for index, link in enumerate(self.links) if not link.in_contact}
        self.ending: set[int] = set()
        self.latencies: dict[int, int] = {}
        self._endpoints = topology.endpoints
        # The faults in force, oldest first, each with the incident that it came from.
        self._on_link: defaultdict[Direction, dict[LinkFailure | Degradation, int]] = defaultdict(dict)
        self._on_node: list[dict[NodeFailure | LinkFailure, int]] = [{} for _ in topology.nodes]
        self._metric_changes: defaultdict[Direction, list[MetricChange]] = defaultdict(list)
        # By direction, or by node.
        self._drains: defaultdict[Direction | int, set[Draining]] = defaultdict(set)

    @classmethod
    def at(cls, time: int, topology: Topology, incidents: list[Incident]) -> "FaultState":
        """Just after the changes of that time."""
        state = cls(topology)
        for at, incident, change in in_time_order(incidents):
            if at <= time:
                state.apply(change, incident)
        return state

    @property
    def faults(self) -> set[Fault]:
        """Those in force."""
        on_links = set[Fault]().union(*self._on_link.values(), *self._metric_changes.values())
        return on_links.union(*self._on_node, *self._drains.values())

    def copy(self) -> "FaultState":
        """One that can be changed without changing this."""
        other = copy(self)
        other.links, other.out_of_contact = list(self.links), set(self.out_of_contact)
        other._on_node = list(map(copy, self._on_node))
        other._on_link = defaultdict(dict, {key: copy(one) for key, one in self._on_link.items()})
        other._drains = defaultdict(set, {key: copy(one) for key, one in self._drains.items()})
        other._metric_changes = defaultdict(list, {key: one[:] for key, one in self._metric_changes.items()})
        return other

    def apply(self, change: Change, incident: int = NOBODY) -> None:
        match change:
            case LinkFailure(_, directions) | Degradation(_, directions):
                for direction in directions:
                    self._on_link[direction][change] = incident
                if isinstance(change, LinkFailure):
                    for node in change.nodes:
                        self._on_node[node][change] = incident
            case Lift(LinkFailure(_, directions) | Degradation(_, directions) as fault):
                for direction in directions:
                    self._on_link[direction].pop(fault, None)
                if isinstance(fault, LinkFailure):
                    for node in fault.nodes:
                        self._on_node[node].pop(fault, None)
            case LinkRepair(directions, scope, nodes):
                for node in nodes:
                    self._keep_on_node(node, lambda one: isinstance(one, NodeFailure) or one.scope != scope)
                for direction in directions:
                    faults = self._on_link[direction].items()
                    self._on_link[direction] = {fault: by for fault, by in faults if fault.scope != scope}
            case NodeFailure(_, node):
                self._on_node[node][change] = incident
            case Lift(NodeFailure(_, node) as crash):
                self._on_node[node].pop(crash, None)
            case NodeRestart(node):
                self._keep_on_node(node, lambda one: isinstance(one, LinkFailure) or one.permanent)
            case LinkAdded(link):
                self.links.append(link)
            case _:
                self._maintain(change)

    def _keep_on_node(self, node: int, is_kept: Callable[[NodeFailure | LinkFailure], bool]) -> None:
        self._on_node[node] = {fault: by for fault, by in self._on_node[node].items() if is_kept(fault)}

    def _maintain(self, change: Change) -> None:
        match change:
            case MetricChange(_, directions):
                for direction in directions:
                    self._metric_changes[direction].append(change)
            case Lift(MetricChange(_, directions) as earlier):
                for direction in directions:
                    self._metric_changes[direction].remove(earlier)
            case Draining(_, directions, nodes):
                for part in _parts(directions, nodes):
                    self._drains[part].add(change)
            case Lift(Draining(_, directions, nodes) as drain):
                for part in _parts(directions, nodes):
                    self._drains[part].discard(drain)
            case Undraining(directions, nodes):
                for part in _parts(directions, nodes):
                    self._drains[part].clear()

    def is_running(self, node: int) -> bool:
        return not self._on_node[node]

    @property
    def drains(self) -> tuple[list[Direction], list[int]]:
        """The directions and the nodes that are drained."""
        parts = [part for part, drains in self._drains.items() if drains]
        return [one for one in parts if not isinstance(one, int)], [
            one for one in parts if isinstance(one, int)
        ]

    def crashed_by(self, node: int) -> int:
        return next(iter(self._on_node[node].values()), NOBODY)

    def in_force(self, direction: Direction) -> set[int]:
        """The incidents whose faults now hold on this direction."""
        return {*self._causes(direction).values(), *self._on_link[direction].values()}

    def of(self, direction: Direction) -> DirectionState:
        link, causes = self.links[direction[0]].facing(direction[1]), self._causes(direction)
        latency, bandwidth = self.latencies.get(direction[0], link.latency), link.bandwidth
        loss, lossy_by = link.loss, NOBODY
        is_latency_set, in_contact = False, direction[0] not in self.out_of_contact
        for fault, incident in self._on_link[direction].items():
            if isinstance(fault, Degradation):
                is_latency_set |= fault.latency is not None
                latency = latency if fault.latency is None else max(fault.latency, LEAST_LATENCY)
                bandwidth = bandwidth if fault.bandwidth is None else fault.bandwidth
                loss, lossy_by = (loss, lossy_by) if fault.loss is None else (fault.loss, incident)
        back = direction[0], not direction[1]
        # A link known to work in one direction only is a one-way link, and control may travel against those.
        is_known_one_way = not any(cause.silent for cause in causes) and not self._causes(back)
        near, far = self._ends(direction)
        changes = self._metric_changes.get(direction)
        metric = changes[-1].metric if changes else link.metric_or_cost
        is_drained = bool(self._drains.get(direction) or self._drains.get(near))
        return DirectionState(
            up=in_contact and not causes,
            carries_control=in_contact and (not causes or is_known_one_way),
            signal_up=in_contact and all(cause.silent for cause in causes),
            has_crashed_end=not (self.is_running(near) and self.is_running(far)),
            down_by=next(iter(causes.values()), NOBODY),
            latency=latency,
            bandwidth=bandwidth,
            loss=loss,
            lossy_by=lossy_by,
            metric=metric + is_drained * DRAINED_METRIC,
            is_drained=is_drained,
            is_latency_set=is_latency_set,
            is_metric_set=bool(changes) or link.metric is not None,
            is_ending=direction[0] in self.ending,
        )

    def running_endpoints(self) -> int:
        """As a set of bits."""
        return node_set(filter(self.is_running, self._endpoints))

    def reachable(self) -> list[int]:
        """For each endpoint, the nodes that its data can reach, as a set of bits."""
        return self.reachable_from_all()[: len(self._endpoints)]

    def reachable_from_all(self, more_arcs: Iterable[tuple[int, int]] = ()) -> list[int]:
        return reachable_sets(len(self._on_node), [*self._arcs_carrying_data(), *more_arcs], self.stubs)

    def barriers(self) -> Iterator[tuple[int, int, int]]:
        """The ends of each direction that faults keep from carrying data, and the oldest of them."""
        for index, link in enumerate(self.links):
            for direction in ((index, True),) if link.one_way else ((index, True), (index, False)):
                is_touched = self._on_link.get(direction) or self._on_node[link.source]
                if (is_touched or self._on_node[link.target]) and index not in self.out_of_contact:
                    state = self.of(direction)
                    if not state.up or state.loss >= 1:
                        yield (
                            *self._ends(direction),
                            min(self._causes(direction).values(), default=state.lossy_by),
                        )

    def _arcs_carrying_data(self) -> Iterator[tuple[int, int]]:
        for index, link in enumerate(self.links):
            if self._on_node[link.source] or self._on_node[link.target] or index in self.out_of_contact:
                continue
            for forward in (True,) if link.one_way else (True, False):
                state = self.of((index, forward)) if self._on_link.get((index, forward)) else None
                if state.up and state.loss < 1 if state else link.loss < 1:
                    yield (link.source, link.target) if forward else (link.target, link.source)

    def _ends(self, direction: Direction) -> tuple[int, int]:
        link = self.links[direction[0]]
        return (link.source, link.target) if direction[1] else (link.target, link.source)

    def _causes(self, direction: Direction) -> dict[LinkFailure | NodeFailure, int]:
        near, far = self._ends(direction)
        cuts = [(one, by) for one, by in self._on_link[direction].items() if isinstance(one, LinkFailure)]
        return dict([*self._on_node[near].items(), *self._on_node[far].items(), *cuts])


def in_time_order(incidents: Iterable[Incident]) -> list[tuple[int, int, Change]]:
    """Each change, with its time and its incident's index."""
    changes = [(at, index, change) for index, one in enumerate(incidents) for at, change in one.changes]
    return sorted(changes, key=lambda timed: timed[0])


def _parts(directions: list[Direction], nodes: tuple[int, ...]) -> list[Direction | int]:
    return [*directions, *nodes]
