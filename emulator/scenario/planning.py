"""A plan as arrays, for working out its routing without packets."""

from dataclasses import replace

import numpy as np

from emulator.network.limits import MAX_NODES_TIMES_LINKS, check_count
from emulator.network.packet import REFERENCE_SIZE
from emulator.network.topology import DRAINED_METRIC, byte_time
from emulator.network.units import LONG_AGO
from emulator.planning.arcs import Arcs, Floats
from emulator.planning.forecast import Forecast
from emulator.planning.rates import size_kinds
from emulator.planning.servers import Servers
from emulator.planning.situation import DemandMatrices
from emulator.scenario.faults.state import FaultState
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand, PacketStream
from emulator.scenario.traffic.disciplines import PLAIN, rate_rule
from emulator.scenario.traffic.pairs import Pair, pair_shares
from emulator.scenario.traffic.spec import MANY_CONVERSATIONS

MOST_DEMAND_CELLS = MAX_NODES_TIMES_LINKS


def arcs_of(state: FaultState, node_count: int, size: float = REFERENCE_SIZE) -> tuple[Arcs, Floats]:
    """With their metrics, which are infinite where data cannot go."""
    directions = [(index, forward) for index in range(len(state.links)) for forward in (True, False)]
    ways = [state.of(direction) for direction in directions]
    ends = np.array([(link.source, link.target) for link in state.links], np.int64).reshape(-1, 2)
    delays = [way.latency + round(size * byte_time(way.bandwidth)) for way in ways]
    metrics = [
        way.metric if way.up and way.loss < 1 and (forward or not state.links[index].one_way) else np.inf
        for (index, forward), way in zip(directions, ways, strict=True)
    ]
    bandwidths = np.array([way.bandwidth for way in ways], np.float64)
    tails, heads = ends.ravel(), ends[:, ::-1].ravel()
    arcs = Arcs(
        node_count, tails, heads, bandwidths, np.array(delays, np.float64), state.stubs, size, state.lans
    )
    return arcs, np.array(metrics, np.float64)


def servers_of(state: FaultState, plan: Plan, size: float = REFERENCE_SIZE) -> Servers:
    nodes = plan.topology.nodes
    ways = [state.of((index, forward)) for index in range(len(state.links)) for forward in (True, False)]
    built = [link.facing(forward) for link in state.links for forward in (True, False)]
    return Servers(
        arcs_of(state, len(nodes), size)[0],
        np.array([way.latency for way in ways], np.float64),
        np.array([way.loss if way.up else 1 for way in ways], np.float64),
        np.array([node.service_rate for node in nodes], np.float64),
        np.array([*(link.queue_packets for link in built), *(node.queue for node in nodes)], np.float64),
        np.array([*(link.queue_bytes for link in built), *(np.inf for _ in nodes)], np.float64),
        plan.max_hops,
        np.array([way.up for way in ways], np.bool_),
        {arc: rule for arc, way in enumerate(built) if (rule := rate_rule(way, plan.classes)) != PLAIN},
    )


def mean_packet_size(plan: Plan) -> float:
    packets = sum(one.traffic.rate for one in plan.demands)
    total = sum(one.traffic.rate * one.mean_size for one in plan.demands)
    return total / packets if packets else REFERENCE_SIZE


def demand_matrices(plan: Plan, times: list[int], factors: list[float]) -> DemandMatrices:
    """All the traffic together at each of these times, scaled by its factor."""
    count = len(plan.topology.nodes)
    cells, what = len(times) * count**2, "matrices times pairs of nodes"
    check_count(
        cells * (1 + len(plan.classes)), MOST_DEMAND_CELLS, what + " and classes" * bool(plan.classes)
    )
    by_class = [
        _matrices(plan, [one for one in plan.demands if one.traffic_class == place], times, factors)
        for place in range(len(plan.classes))
    ]
    return replace(_matrices(plan, plan.demands, times, factors), by_class=by_class)


def _matrices(plan: Plan, demands: list[Demand], times: list[int], factors: list[float]) -> DemandMatrices:
    """With the tables that all of the plan's demands need."""
    count, silent = len(plan.topology.nodes), _streams(plan.demands, LONG_AGO)
    sizes, kinds = {one.size for one in silent}, {one.is_random for one in silent}
    # Most traffic is all of one size and kind, and then needs only the first of these.
    bits = np.zeros((count**2, len(times)))
    packets, random_bits = (np.zeros_like(bits) if len(mixed) > 1 else None for mixed in (sizes, kinds))
    size_kind = size_kinds(sizes)
    by_size = {kind: np.zeros_like(bits) for kind in size_kind.values()}
    for column, (time, factor) in enumerate(zip(times, factors, strict=True)):
        for (sources, destinations, rates), size, is_random in _streams(demands, time):
            own = by_size.get(size_kind.get(size, 0))
            for table, each in (
                (bits, 8 * size),
                (packets, 1),
                (own, 1),
                (random_bits, 8 * size * is_random),
            ):
                if table is not None:
                    np.add.at(table[:, column], sources * count + destinations, factor * each * rates)
    mean_sizes = np.full((1, 1), float(min(sizes, default=REFERENCE_SIZE)))
    if packets is not None:
        mean_sizes = np.divide(bits, 8 * packets, out=np.full_like(bits, min(sizes)), where=packets > 0)
    random_shares = np.full((1, 1), float(any(kinds)))
    if random_bits is not None:
        random_shares = random_bits / np.where(bits > 0, bits, 1)
    return DemandMatrices(bits, mean_sizes, random_shares, by_size)


def _streams(demands: list[Demand], time: int) -> list[PacketStream]:
    return [stream for demand in demands for stream in demand.streams(time)]


def few_conversations(plan: Plan) -> Floats:
    """By pair, how many it has if they are too few to split evenly, and otherwise 0."""
    count = len(plan.topology.nodes)
    fewest = np.full((count, count), np.inf)
    for demand in plan.demands:
        pairs = demand.pairs
        if not demand.sends:
            continue
        where, shares = (pairs, np.ones(())) if isinstance(pairs, Pair) else (..., pair_shares(pairs, count))
        fewest[where] = np.minimum(fewest[where], np.where(shares > 0, demand.conversations(shares), np.inf))
    return np.where(fewest < MANY_CONVERSATIONS, fewest, 0).ravel()


def forecast_rates(plan: Plan) -> list[float]:
    """Each traffic entry's `forecast`, or else its mean bit/s over the run, before its `without`."""
    duration = plan.scenario.duration
    starts, factors = np.array(list(plan.traffic_factors.items()), np.float64).T

    def mean(demand: Demand) -> float:
        spells = np.diff(np.append(starts, duration).clip(demand.traffic.start, demand.stop))
        rate = demand.traffic.rate * float(spells @ factors) / duration
        return 8 * demand.traffic.size * rate / (demand.share or 1)

    return [mean(one) if one.traffic.forecast is None else one.traffic.forecast for one in plan.demands]


def forecast_of(plan: Plan, state: FaultState) -> Forecast:
    count = len(plan.topology.nodes)
    check_count(count**2, MOST_DEMAND_CELLS, "pairs of nodes for a router that is handed the demands")
    packets, bits = 0.0, np.zeros((count, count))
    for demand, rate in zip(plan.demands, forecast_rates(plan), strict=True):
        packets += rate * demand.share / 8 / demand.mean_size
        bits += rate * demand.share * pair_shares(demand.pairs, count)
    arcs, metrics = arcs_of(state, count)
    size = bits.sum() / 8 / packets if packets else REFERENCE_SIZE
    service_rates = np.array([node.service_rate for node in plan.topology.nodes], np.float64)
    is_drained = metrics >= DRAINED_METRIC
    return Forecast(arcs, metrics, is_drained, service_rates, bits, size, plan.topology.schedule.moves)
