"""Boots the routers before time 0, so that the first packets meet a control plane that has settled.

A router's clock cannot be moved once it runs, so the lead has to be chosen before the boot. It is estimated
from the network, and if it proves too short the routers are booted again, earlier.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from emulator.engine.measures.routes import count_working
from emulator.engine.network import Network
from emulator.network.best_routes import Arc, BestRoutes
from emulator.network.progress import Task, progress
from emulator.network.units import MS, NEVER, SECOND

SHORTEST_LEAD = 2_500 * MS
LONGEST_LEAD = 3_600 * SECOND
# OSPF's dead interval. Longer timers are for housekeeping, and say nothing of how fast routes spread.
LONGEST_TIMER = 40 * SECOND
_RETRIES, _GROWTH = 3, 4
# For the first estimate: a message crosses the network a few times, pausing at each hop, and the slowest
# link carries a few whole tables.
_CROSSINGS, _MESSAGE_BYTES, _PAUSE = 6, 200, 5 * MS
_TABLES, _TABLE_BYTES_PER_NODE = 4, 64
# Between steps the event loop gets a turn, to serve viewers and hear Ctrl-C.
_MOST_STEPS = 100


async def settle(network: Network, is_abandoned: Callable[[], bool], on_halfway: Callable[[], object]) -> int:
    """Leaves the network at time 0, unless abandoned. Returns how long the routers were at work before it."""
    lead = min(max(SHORTEST_LEAD, spreading_time(network)), LONGEST_LEAD)
    network.boot(-lead)
    if network.calendar.next_event_at() == NEVER:
        await network.calendar.run_until(0)
        return 0
    longest_timer = min(network.longest_timer, LONGEST_TIMER)
    if lead < 2 * longest_timer:
        lead = 2 * longest_timer
        network.boot(-lead)
    last_lead = min(lead * _GROWTH**_RETRIES, LONGEST_LEAD)
    while not await _settles(network, lead, is_abandoned, on_halfway) and lead < last_lead:
        lead = min(_GROWTH * lead, LONGEST_LEAD)
        network.boot(-lead)
    return lead


async def _settles(
    network: Network, lead: int, is_abandoned: Callable[[], bool], on_halfway: Callable[[], object]
) -> bool:
    """Whether the first half of the lead brought every route that the whole of it does, or a timer could."""
    with progress("settling", lead) as task:
        await _run_until(network, -lead // 2, is_abandoned, task)
        on_halfway()
        working, reachable = count_working(network)
        await _run_until(network, 0, is_abandoned, task)
    if is_abandoned() or working == reachable:
        return True
    may_be_waiting = lead < network.longest_timer * 2 <= LONGEST_LEAD
    return not (may_be_waiting or count_working(network)[0] > working)


async def _run_until(network: Network, stop: int, is_abandoned: Callable[[], bool], task: Task) -> None:
    start, done_before = network.now, task.done
    steps = min((stop - start) * len(network.nodes) // SECOND + 1, _MOST_STEPS)
    for step in range(1, steps + 1):
        if not is_abandoned():
            await network.calendar.run_until(start + (stop - start) * step // steps)
            task.done = done_before + network.now - start


def spreading_time(network: Network) -> int:
    """An estimate of how long routers take to spread news, were none of their timers slow."""
    table = _TABLE_BYTES_PER_NODE * network.endpoint_count
    slowest = max((channel.transmitter.time_for(table) for channel in network.channel_list), default=0)
    return _CROSSINGS * _crossing_time(network) + _TABLES * slowest


def _crossing_time(network: Network) -> int:
    """How long news takes from one node of each component to the farthest: at least half the diameter."""
    count = len(network.nodes)
    arcs = (
        Arc(c.source, c.target, c.port.link, c.cost(_MESSAGE_BYTES) + _PAUSE)
        for c in network.channel_list
        if c.link.in_contact
    )
    graph = BestRoutes(count, arcs).backwards
    _, starts = np.unique(connected_components(graph, directed=False)[1], return_index=True)
    return int(dijkstra(graph, indices=starts, min_only=True).max())
