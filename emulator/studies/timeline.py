"""A scenario's time as stretches in which nothing changes, and the distinct states of its network."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from emulator.errors import InputError
from emulator.network.limits import check_count
from emulator.network.reachability import as_table
from emulator.network.schedule import Follower
from emulator.network.topology import DRAINED_METRIC, Link
from emulator.planning.arcs import Floats, Indexes
from emulator.planning.failures.history import NetworkHistory, NetworkState, Stretch
from emulator.planning.servers import Servers
from emulator.planning.situation import Situation
from emulator.scenario.faults.changes import Change, LinkAdded, TrafficScaling
from emulator.scenario.faults.state import FaultState, in_time_order
from emulator.scenario.plan import Plan, strictest_slas
from emulator.scenario.planning import (
    MOST_DEMAND_CELLS,
    arcs_of,
    demand_matrices,
    mean_packet_size,
    servers_of,
)
from emulator.studies.failures import added_links

MOST_STATES, MOST_CHANGES = 200, 5_000
MOST_NODES_TIMES_LINKS = 10_000_000
_ADVICE = "`whatif` and `run` play that with packets"


class TrafficStretch(NamedTuple):
    """The traffic is that of the time `since`, scaled by `factor`."""

    start: int
    end: int
    since: int
    factor: float


@dataclass(eq=False)
class _Seen:
    servers: Servers
    metrics: Floats
    dead_nodes: list[int]
    reached: list[int]
    ever_reached: list[int]


def traffic_stretches(plan: Plan) -> list[TrafficStretch]:
    """From the end of the warm-up."""
    warmup, duration = plan.scenario.warmup, plan.scenario.duration
    turns = sorted({0, *(at for demand in plan.demands for at in demand.change_times)})
    factors = plan.traffic_factors
    scalings = list(factors)
    times = [warmup, *sorted(at for at in {*turns, *scalings} if warmup < at < duration), duration]
    return [
        TrafficStretch(start, end, turns[_place(turns, start)], factors[scalings[_place(scalings, start)]])
        for start, end in pairwise(times)
    ]


def timeline_of(plan: Plan) -> NetworkHistory:
    count, traffic = len(plan.topology.nodes), traffic_stretches(plan)
    links = [*plan.topology.links, *added_links(plan, plan.scenario.duration)]
    check_count(count * len(links), MOST_NODES_TIMES_LINKS, "nodes times links to plan for")
    in_force = dict(_states_in_turn(plan, links))
    changes, turns = list(in_force), [one.start for one in traffic]
    times = sorted({*turns, *(at for at in changes if at > turns[0]), plan.scenario.duration})
    starts: defaultdict[_Seen, dict[int, int]] = defaultdict(dict)
    stretches, numbers = [], dict[_Seen, int]()
    for start, end in pairwise(times):
        seen, turn = in_force[changes[_place(changes, start)]], _place(turns, start)
        # Turns only go forward, so this one is the state's latest.
        starts[seen].setdefault(turn, start)
        stretches.append(
            Stretch(start, end, numbers.setdefault(seen, len(numbers)), len(starts[seen]) - 1, turn)
        )
    check_count(sum(map(len, starts.values())) * count**2, MOST_DEMAND_CELLS, "matrices times pairs of nodes")

    def state(seen: _Seen) -> NetworkState:
        own = [traffic[turn] for turn in starts[seen]] or [traffic[0]._replace(factor=0.0)]
        matrices = demand_matrices(plan, [one.since for one in own], [one.factor for one in own])
        ever_reached = np.zeros((count, count), bool)
        endpoints = len(seen.ever_reached)
        ever_reached[:endpoints, :endpoints] = as_table(seen.ever_reached, count)[:, :endpoints]
        situation = Situation(seen.servers, seen.metrics, matrices)
        return NetworkState(
            situation, [*starts[seen].values()] or [turns[0]], seen.dead_nodes, ever_reached.ravel()
        )

    return NetworkHistory(links, list(map(state, dict.fromkeys([*numbers, *in_force.values()]))), stretches)


def slas_by_class(plan: Plan) -> Floats:
    """By class and pair. Infinite where there is none."""
    count = len(plan.topology.nodes)
    slas = np.full((max(len(plan.classes), 1), count**2), np.inf)
    for place, row in enumerate(slas):
        own = strictest_slas([demand for demand in plan.demands if demand.traffic_class == place])
        row[[source * count + destination for source, destination in own]] = list(own.values())
    return slas


def _place(times: list[int], time: int) -> int:
    return bisect_right(times, time) - 1


def _states_in_turn(plan: Plan, links: list[Link]) -> Iterator[tuple[int, _Seen]]:
    """At each time when the network may change. States that are alike are the same object."""
    state, count = FaultState(plan.topology), len(plan.topology.nodes)
    ever_reached, added = state.reachable(), iter(range(len(state.links), len(links)))
    state.out_of_contact.update(range(len(state.links), len(links)))
    state.links = list(links)
    changes: defaultdict[int, list[Change]] = defaultdict(list)
    for at, _, change in in_time_order(plan.incidents):
        if not isinstance(change, TrafficScaling):
            changes[at].append(change)
    schedule, notice, end = plan.topology.schedule, plan.scenario.topology.notice, plan.scenario.duration
    times = sorted(at for at in {0, *changes, *schedule.step_times(notice, end, _ADVICE)} if at < end)
    follower, moving = schedule.follow(notice), np.array(plan.topology.moving_links, np.int64)
    if len(times) > MOST_CHANGES:
        raise InputError(
            f"the network changes more than {MOST_CHANGES:,} times, too often to plan for; {_ADVICE}"
        )
    most, known = min(MOST_STATES, MOST_NODES_TIMES_LINKS // max(count * len(links), 1)), dict[bytes, _Seen]()
    size = mean_packet_size(plan)
    for at in times:
        for change in changes[at]:
            if isinstance(change, LinkAdded):
                state.out_of_contact.discard(next(added))
            else:
                state.apply(change)
        _take_contacts(state, moving, follower, at)
        servers, (_, metrics) = servers_of(state, plan, size), arcs_of(state, count)
        # Routers are told that a contact is ending, and drain its link.
        is_ending = np.isin(np.arange(len(metrics)) // 2, list(state.ending))
        metrics += DRAINED_METRIC * (is_ending & (metrics < DRAINED_METRIC))
        dead = [node for node in range(count) if not state.is_running(node)]
        settings = np.array([servers.arcs.bandwidths, servers.latencies, servers.losses])
        settings = settings[:, np.isfinite(metrics)]
        if (key := metrics.tobytes() + settings.tobytes() + np.array(dead).tobytes()) not in known:
            if len(known) == most:
                raise InputError(
                    f"the network passes through more than {most:,} states, too many to plan for; {_ADVICE}"
                )
            known[key] = _Seen(servers, metrics, dead, state.reachable(), [])
        seen = known[key]
        seen.ever_reached = ever_reached = [
            ever | now for ever, now in zip(ever_reached, seen.reached, strict=True)
        ]
        yield at, seen


def _take_contacts(state: FaultState, links: Indexes, follower: Follower, now: int) -> None:
    """Call at each of the schedule's `step_times`, in order."""
    contacts, latencies = follower.contacts(now), follower.trends(now).latencies
    state.out_of_contact.difference_update(links.tolist())
    state.out_of_contact.update(links[~contacts.is_up].tolist())
    state.ending = set(links[contacts.is_ending].tolist())
    for index, latency in zip(links.tolist(), latencies.tolist(), strict=True):
        state.links[index] = replace(state.links[index], latency=round(latency))
