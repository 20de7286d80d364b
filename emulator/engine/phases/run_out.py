"""Plays on after the sources have stopped, so that the packets under way can arrive or be dropped."""

import math
from collections import defaultdict
from collections.abc import Callable

from emulator.engine.measures.monitor import Monitor
from emulator.engine.network import Network
from emulator.engine.traffic.generator import TrafficGenerator
from emulator.errors import RunError
from emulator.network.packet import IN_FLIGHT
from emulator.network.topology import DEFAULT_QUEUE, byte_time
from emulator.network.units import MS, SECOND
from emulator.scenario.plan import Plan

SHORTEST_LIMIT = 2 * SECOND
LONGEST_LIMIT = 3_600 * SECOND


async def run_out(network: Network, plan: Plan, traffic: TrafficGenerator, monitor: Monitor) -> None:
    monitor.loss_recovery.note_end(network.now)
    monitor.lost_by_incident.causes.note_end()
    await _play_until(network, lambda: max(source.goes_on_until for source in traffic.sources))
    end = network.now
    largest = max((packet.size for packet in network.packets()), default=0)
    limit = _slowest_route(network, plan, largest)
    deadline = end + min(max(limit, SHORTEST_LIMIT), max(LONGEST_LIMIT, end))
    await _play_until(network, lambda: end if traffic.offered == monitor.ended else deadline)
    for node in network.nodes:
        for packet in node.packets():
            monitor.drop(packet, IN_FLIGHT, network.now, node.index)


async def close_accounts(traffic: TrafficGenerator, monitor: Monitor) -> None:
    await monitor.catch_up()
    monitor.loss_recovery.finish()
    for source in traffic.sources:
        source.close(monitor)
    for begun, ended in ((traffic.offered, monitor.ended), (traffic.sent, int(monitor.fates.sum()))):
        if begun != ended:
            raise RunError(f"{begun:,} packets were sent but {ended:,} are accounted for; the run is void")


async def _play_until(network: Network, deadline: Callable[[], int]) -> None:
    calendar, end = network.calendar, network.now
    while calendar.now < (until := deadline()):
        # The steps are the same whoever watches, so the routers' last state is too.
        await calendar.run_until(min(calendar.now + MS + (calendar.now - end) // 8, until))


def _slowest_route(network: Network, plan: Plan, size: int) -> int:
    """No loop-free route takes longer, even with full queues, on links of the bandwidth that they were given.

    A backlog that only an unlimited queue or a degraded link allows is not waited for.
    """
    slowest_exit: defaultdict[int, float] = defaultdict(float)
    size = max([size, *(demand.traffic.size for demand in plan.demands)])
    for channel in network.carrying_data():
        link = channel.link.facing(channel.source == channel.link.source)
        is_in_bytes = link.queue_bytes < math.inf
        queued = link.queue_bytes + size if is_in_bytes else _places(link.queue_packets) * size
        wait = queued * byte_time(link.bandwidth)
        slowest_exit[channel.source] = max(slowest_exit[channel.source], wait + channel.cost(size))
    service = sum(_places(node.queue) * SECOND / node.service_rate for node in plan.topology.nodes)
    return round(sum(slowest_exit.values()) + service)


def _places(queue: float) -> float:
    return 1 + (DEFAULT_QUEUE if queue == math.inf else queue)
