"""Which queue a link's direction gets."""

from collections.abc import Iterable
from functools import partial

from emulator.engine.kernel.calendar import Inbox
from emulator.engine.kernel.channel import Channel
from emulator.engine.kernel.queues import DropTail, LinkQueue, SampledDropTail
from emulator.engine.kernel.sampled_classes import SampledClasses
from emulator.engine.kernel.scheduler import Scheduler
from emulator.engine.measures.monitor import Monitor
from emulator.network.packet import Packet
from emulator.network.topology import FIFO
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.disciplines import PLAIN, rate_rule


def queue_for(channel: Channel, plan: Plan, monitor: Monitor, inbox: Inbox) -> LinkQueue:
    """`inbox` is the sending node's."""
    parts, name = (
        (channel.way, channel.port, channel.transmitter, monitor),
        plan.topology.nodes[channel.source].name,
    )
    scheduler = partial(Scheduler, channel, monitor, inbox, name, plan.classes)
    if plan.sampling == 1:
        return DropTail(*parts) if channel.link.discipline == FIFO else scheduler()
    rule = rate_rule(channel.way, plan.classes)
    queue = (
        SampledDropTail(*parts)
        if rule == PLAIN
        else SampledClasses(channel, monitor, inbox, scheduler(), rule.quanta)
    )
    queue.expect_samples(plan.noticeable_spread, partial(channel.wire.losses.draw, "queue"))
    return queue


def held_by(channel: Channel) -> Iterable[Packet]:
    """Those that wait for its discipline to send them."""
    return channel.queue.held() if isinstance(channel.queue, Scheduler | SampledClasses) else ()
