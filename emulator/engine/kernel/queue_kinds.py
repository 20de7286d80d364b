"""Which queue a link's direction gets."""

from collections.abc import Callable
from functools import partial

from emulator.engine.kernel.calendar import Inbox
from emulator.engine.kernel.channel import Channel
from emulator.engine.kernel.queues import DropTail, LinkQueue, SampledDropTail
from emulator.engine.kernel.sampled_queue import Outflow
from emulator.engine.kernel.scheduler import Scheduler
from emulator.engine.measures.monitor import Monitor
from emulator.network.topology import FIFO
from emulator.scenario.plan import Plan


def queue_for(
    channel: Channel, plan: Plan, monitor: Monitor, inbox: Inbox, outflow_of: Callable[[int], Outflow]
) -> LinkQueue:
    """`inbox` is the sending node's."""
    if channel.link.discipline != FIFO:
        return Scheduler(channel, monitor, inbox, plan.topology.nodes[channel.source].name, plan.classes)
    if plan.sampling == 1:
        return DropTail(channel.way, channel.port, channel.transmitter, monitor)
    queue = SampledDropTail(channel.way, channel.port, channel.transmitter, monitor)
    queue.expect_samples(outflow_of, plan.noticeable_spread, partial(channel.wire.losses.draw, "queue"))
    return queue
