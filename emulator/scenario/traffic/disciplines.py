"""Which of a network's queue disciplines can be treated as rates, and under what traffic."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from emulator.errors import Caveat
from emulator.network.topology import FIFO, Link, Topology, TrafficClass
from emulator.planning.sharing import RateRule
from emulator.queues.catalogue import discipline_of
from emulator.queues.interface import Discipline
from emulator.scenario.faults.changes import Degradation, Incident, LinkAdded, TrafficScaling
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import Pair, pair_shares

PLAIN = RateRule()
_MOST_NAMED = 10


def rate_rule(link: Link, classes: Sequence[TrafficClass]) -> RateRule:
    """A user's own class is never run for this, and never taken for the one that it extends."""
    if link.discipline == FIFO:
        return PLAIN
    kind, settings = discipline_of(link.discipline)
    discipline = (Discipline if link.discipline.kind else kind)(link, settings, classes, float, _no_loss)
    discipline.start()
    rule = discipline.as_rates()
    return PLAIN if len(rule.quanta) == 1 else rule


def rough_waits(links: Sequence[Link], classes: Sequence[TrafficClass]) -> Iterator[Caveat]:
    """For a plan whose delays are judged, though some of it is treated as rates."""
    if any(0 < min(rate_rule(link, classes).quanta, default=inf) < inf for link in links):
        yield Caveat(
            "under drr, waits that are worked out from rates are estimates, and may be off twofold; "
            "a run with `sampling: 1` and `skip_quiet: false` gives the figures themselves"
        )


def _no_loss(*_: object) -> None:
    """It is given no packets."""


def never_sampled(
    topology: Topology, demands: list[Demand], incidents: list[Incident], classes: Sequence[TrafficClass]
) -> str | None:
    """Why a sampled run could be wrong about some link's queue, if it could."""
    changes = [change for incident in incidents for _, change in incident.changes]
    links = [*topology.links, *(one.link for one in changes if isinstance(one, LinkAdded))]
    rules = {index: rule for index, link in enumerate(links) if (rule := rate_rule(link, classes)) != PLAIN}
    smooth = [demand for demand in demands if demand.sends and demand.is_smooth]
    if not rules or not smooth:
        return None
    uneven = [demand for demand in demands if demand.sends and not demand.is_smooth]
    sampled, shared = (_within_reach(topology, links, some) for some in (smooth, uneven))
    scale = max([1, *(one.factor for one in changes if isinstance(one, TrafficScaling))])
    bits = scale * sum(8 * demand.traffic.size * demand.peak_rate for demand in smooth)
    sizes = [demand.traffic.size for demand in smooth]
    least = min([inf, *(one.bandwidth or inf for one in changes if isinstance(one, Degradation))])
    acting, mixing = [], []
    for index in sorted(rules.keys() & sampled):
        link = links[index]
        bandwidth = min(link.bandwidth, link.reverse_bandwidth or inf, least)
        places = min(link.queue_packets * min(sizes), link.queue_bytes) / max(sizes)
        if rules[index].may_act(1, bits / bandwidth, 8_000 * max(sizes) / bandwidth, places):
            acting.append(link)
        elif index in shared and bandwidth < inf:
            mixing.append(link)
    causes = [f"{named(acting)} {'act' if acting[1:] else 'acts'} on single packets"] if acting else []
    if mixing:
        causes.append(f"{named(mixing)} cannot queue {uneven[0].unevenness} beside sampled traffic")
    return ", and ".join(causes) or None


def named(links: Sequence[Link]) -> str:
    """Such as "red on A-B, B-C and codel on C-D"."""
    ids = defaultdict(list)
    for link in links:
        ids[link.discipline.name].append(link.id)
    return " and ".join(
        f"{name} on {', '.join(own[:_MOST_NAMED])}"
        + (f" and {len(own) - _MOST_NAMED:,} more links" if len(own) > _MOST_NAMED else "")
        for name, own in ids.items()
    )


def _within_reach(topology: Topology, links: list[Link], demands: list[Demand]) -> set[int]:
    """All the links but those of branches that lead to none of these demands' ends."""
    ends: set[int] = set()
    for demand in demands:
        pairs = demand.pairs
        ends.update(
            pairs if isinstance(pairs, Pair) else np.ravel(pair_shares(pairs, len(topology.nodes)).nonzero())
        )
    reached, at = set(range(len(links) * bool(demands))), defaultdict[int, set[int]](set)
    for index in () if topology.schedule.moves else reached:
        at[links[index].source].add(index)
        at[links[index].target].add(index)
    leaves = list(at)
    while leaves:
        if (node := leaves.pop()) not in ends and len(at[node]) == 1:
            reached.remove(index := at[node].pop())
            leaves.append(other := links[index].source + links[index].target - node)
            at[other].discard(index)
    return reached
