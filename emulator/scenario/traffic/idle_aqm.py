"""Links whose queue is too short ever to reach the threshold at which its discipline would act."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from emulator.network.topology import FIFO, Link, byte_time
from emulator.network.units import MS
from emulator.scenario.faults.events import Degrade
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.disciplines import rate_rule
from emulator.scenario.traffic.pairs import Packets

_OF_PROGRAMS = (40, 1_500)
# Under fair queueing a packet also waits for those that come after it.
_OVERTAKEN = 10


class Unreached(NamedTuple):
    link: Link
    setting: str
    why: str


def unreached_thresholds(plan: Plan, has_programs: bool) -> Iterator[Unreached]:
    links = [one for one in plan.every_link if one.discipline != FIFO and not one.discipline.kind]
    sizes: list[float] = [*_OF_PROGRAMS] * has_programs
    for demand in plan.demands if links else ():
        rows = demand.pairs
        sizes += set(rows.amounts.tolist()) if isinstance(rows, Packets) else [demand.traffic.size]
    slowed = [one.bandwidth for one in plan.scenario.events if isinstance(one, Degrade) and one.bandwidth]
    smallest, largest = min(sizes, default=0), max(sizes, default=0)
    for link in links if sizes else ():
        ways = [way for way in (link, link.facing(False)) if way.bandwidth < inf]
        if link.moves or not ways:
            continue
        rules = [rate_rule(way, plan.classes) for way in ways]
        places = [min(way.queue_packets, way.queue_bytes / smallest) for way in ways]
        if all(most <= rule.acts_past_packets < inf for most, rule in zip(places, rules, strict=True)):
            why = f"the queue is full at {places[0]:,.0f} packets, before {link.discipline.name} drops any"
            yield Unreached(link, "min_th", f"{why}; lower it, or lengthen the `queue`")
        wait_ms = max(
            (min(way.queue_packets * largest, way.queue_bytes) + largest)
            * (byte_time(min([way.bandwidth, *slowed])) / MS)
            for way in ways
        )
        if wait_ms * (1 if rules[0].drops_evenly else _OVERTAKEN) < (target := rules[0].acts_past_ms) < inf:
            why = f"a full queue is sent in {wait_ms:.3g} ms, so no packet waits {target:g} ms"
            yield Unreached(link, "target_ms", f"{why}; lower it, or lengthen the `queue`")
