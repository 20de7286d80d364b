"""What each node, link and failure of a changed network was before the change."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cache

import numpy as np

from emulator.network.topology import Link
from emulator.planning.arcs import Indexes
from emulator.planning.failures.failure import Failure, Outage
from emulator.scenario.plan import Plan

NEW = -1


class Counterparts:
    """`nodes` and `arcs` have the earlier index of each that there is now, or `NEW`."""

    def __init__(self, before: Plan, after: Plan) -> None:
        names = [node.name for node in before.topology.nodes]
        known = {name.casefold(): at for at, name in enumerate(names)} | {n: at for at, n in enumerate(names)}
        now = [known.get(node.name, known.get(node.name.casefold(), NEW)) for node in after.topology.nodes]
        self.nodes: Indexes = np.array(now, np.int64)
        old, new = dict(enumerate(before.every_link)), dict(enumerate(after.every_link))
        self.arcs: Indexes = np.full(2 * len(new), NEW)
        for evidence, by_ends in [*((one, True) for one in _EVIDENCE), (_stated_id, False)]:
            waiting: defaultdict[Hashable, list[int]] = defaultdict(list)
            for index, link in old.items():
                if key := evidence(link, names[link.source]):
                    waiting[key, by_ends and frozenset((link.source, link.target))].append(index)
            for index, link in list(new.items()):
                source, target = now[link.source], now[link.target]
                key = evidence(link, after.topology.nodes[link.source].name)
                if alike := waiting.get((key, by_ends and frozenset((source, target)))):
                    was = old.pop(earlier := alike.pop(0))
                    is_turned = source == was.target or target == was.source
                    self.arcs[2 * index : 2 * index + 2] = (
                        2 * earlier + is_turned,
                        2 * earlier + 1 - is_turned,
                    )
                    del new[index]

    def outages(self, failures: list[Failure]) -> Callable[[Outage], Outage]:
        """Among these earlier failures. Before the change, what is new was as good as down."""
        earlier: dict[Hashable, Failure] = {
            (one.kind, key): one for one in failures for key in _keys(one, one.links, one.nodes)
        }

        @cache
        def counterpart(one: Failure) -> Outage:
            keys = _keys(one, self.arcs[::2][list(one.links)] // 2, self.nodes[list(one.nodes)])
            known = (earlier.get((one.kind, key)) for key in (keys if one.kind == "group" else keys[:1]))
            return tuple(filter(None, known))[:1]

        return lambda outage: sum(map(counterpart, outage), ())


def _keys(
    failure: Failure, links: Indexes | tuple[int, ...], nodes: Indexes | tuple[int, ...]
) -> list[Hashable]:
    """A group that has been renamed is known by its members."""
    if failure.kind == "group":
        return [failure.name.casefold(), (frozenset(map(int, links)), frozenset(map(int, nodes)))]
    return [*map(int, links), *map(int, nodes)]


def _stated_id(link: Link, source: str) -> Hashable:
    """One that is made of the ends changes its number when a parallel link goes."""
    return None if link.id.startswith(f"{source}-") else link.id


# Each takes a link and its source's name. The surest is first.
_EVIDENCE: list[Callable[[Link, str], Hashable]] = [
    _stated_id,
    lambda link, _: frozenset(filter(None, (link.source_address, link.target_address))),
    lambda link, _: frozenset(filter(None, (link.source_interface, link.target_interface))),
    lambda link, _: (link.metric, link.bandwidth, link.latency),
    lambda link, _: link.id,
    lambda *_: "any",
]
