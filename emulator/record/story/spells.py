"""The loops, black holes and partitions in a network's routes, and when each began and ended."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, Final, Literal, NamedTuple

import numpy as np

from emulator.engine.measures.losses.sites import Account
from emulator.engine.views import NetworkView
from emulator.engine.witness import Hops, RouteMove, Sidestep, Stopgap
from emulator.network.packet import AQM, IN_FLIGHT, LINK_LOSS, MAX_HOPS, QUEUE_FULL
from emulator.network.reachability import has_path

_essence = attrgetter("nodes", "is_hopeless", "way", "by")

LOOP: Final = "loop"
BLACK_HOLE: Final = "black hole"
NO_PATH: Final = "no path"
STOPGAP: Final = "stopgap"


@dataclass(unsafe_hash=True, slots=True)
class RouteSpell:
    """A time in which the routes to these destinations were wrong at these nodes. It may not `end`."""

    kind: Literal["loop", "black hole", "no path", "stopgap"]
    start: int
    nodes: frozenset[int]
    destinations: frozenset[int]
    end: int | None = None
    # Of a loop: whether its nodes have no path to them, and its steps from node to node as it began.
    is_hopeless: bool = False
    steps: frozenset[tuple[int, int]] = frozenset()
    # Of a black hole: the dead link that its node sent to throughout.
    link: str | None = None
    # Of a stopgap: its way, and the node that packets go to.
    way: str | None = None
    by: int | None = None
    # Of a loop or black hole: whether its nodes were seen to hold packets, and to send them another way.
    has_held: bool = field(default=False, compare=False)
    has_diverted: bool = field(default=False, compare=False)
    # It was there before the routes were watched, or still there when that stopped.
    began_earlier: bool = False
    went_on: bool = False
    # Real packets, by their account and whether they were sent in the warm-up.
    lost: Counter[tuple[Account, bool]] = field(default_factory=Counter, compare=False)


class Wiring(NamedTuple):
    """By channel."""

    sources: list[int]
    targets: list[int]
    carry_data: list[bool]
    link_ids: list[str]

    @classmethod
    def of(cls, network: NetworkView) -> "Wiring":
        channels = network.channel_list
        return cls(
            [one.source for one in channels],
            [one.target for one in channels],
            [one.carries_data for one in channels],
            [one.link.id for one in channels],
        )


class SpellFinder:
    """Give it every change in the order of time. It adds each spell to `found` as that begins."""

    def __init__(
        self,
        hops: list[list[Hops]],
        stopgaps: list[dict[int, Stopgap]],
        wiring: Wiring,
        stubs: list[int],
        now: int,
    ) -> None:
        """`hops` and `stopgaps` are by node and destination."""
        self.found: list[RouteSpell] = []
        self.wiring = wiring
        self._hops, self._stopgaps, self._stubs = hops, stopgaps, stubs
        # The latest of each kind, by destination and node. It may have ended.
        self._loops: defaultdict[int, dict[int, RouteSpell]] = defaultdict(dict)
        self._holes: defaultdict[int, dict[int, RouteSpell]] = defaultdict(dict)
        self._reliefs: defaultdict[int, dict[int, RouteSpell]] = defaultdict(dict)
        self._partitions: dict[int, RouteSpell] = {}
        self._pathless = self._find_pathless()
        for destination in range(len(self._pathless)):
            self._look_for_partition(destination, now)
            self._look_at(destination, range(len(hops)), now)
        for spell in self.found:
            spell.began_earlier = now > 0

    def rewire(self, wiring: Wiring, now: int) -> None:
        before, self.wiring = self.wiring, wiring
        old = set(enumerate(zip(before.targets, before.carry_data, strict=True)))
        new = set(enumerate(zip(wiring.targets, wiring.carry_data, strict=True)))
        touched = {wiring.sources[channel] for channel, _ in new - old}
        touched |= {before.sources[channel] for channel, _ in old - new}
        if touched:
            were_pathless, self._pathless = self._pathless, self._find_pathless()
            for destination, pathless in enumerate(self._pathless):
                self._look_for_partition(destination, now)
                self._look_at(destination, sorted(touched | (pathless ^ were_pathless[destination])), now)

    def move(self, move: RouteMove) -> None:
        for destination, (_, hops) in move.hops.items():
            self._hops[move.node][destination] = hops
        for destination, (_, _, stopgap) in move.stopgaps.items():
            self._stopgaps[move.node].pop(destination, None)
            if stopgap:
                self._stopgaps[move.node][destination] = stopgap
        for destination in move.hops | move.stopgaps:
            self._look_at(destination, [move.node], move.at)

    def note(self, step: Sidestep) -> None:
        """A router need not declare its stopgaps, and then only its packets show them."""
        for spells in self._loops, self._holes:
            if (spell := spells[step.destination].get(step.node)) and spell.end is None:
                if step.channel is None:
                    spell.has_held = True
                elif self.wiring.carry_data[step.channel]:
                    spell.has_diverted |= (step.node, self.wiring.targets[step.channel]) not in spell.steps

    def culprit(self, destination: int, fate: int, place: int, sent_at: int, at: int) -> RouteSpell | None:
        """Of a packet's loss at a node, or on the channel `~place`. The changes until then must be in."""
        node = place if place >= 0 else self.wiring.sources[~place]
        loops = self._loops[destination]
        if fate == MAX_HOPS:
            # It may have left the loop with too few hops to arrive.
            met = [loops[node]] if _holds(loops.get(node), at) else loops.values()
            if loop := min(
                (one for one in met if _holds(one, sent_at)), key=lambda one: one.start, default=None
            ):
                return loop
        elif fate in (QUEUE_FULL, AQM, IN_FLIGHT):
            return loops[node] if _holds(loops.get(node), at) else None
        elif fate == LINK_LOSS and self.wiring.carry_data[~place]:
            return None
        if node in self._pathless[destination]:
            return self._partitions[destination]
        hole = self._holes[destination].get(node)
        return hole if fate != MAX_HOPS and _holds(hole, at) else None

    def abandon(self, now: int) -> None:
        latest = (
            one
            for kind in (self._loops, self._holes, self._reliefs)
            for some in kind.values()
            for one in some.values()
        )
        for spell in (*latest, *self._partitions.values()):
            if spell.end is None:
                spell.end, spell.went_on = now, True

    def _find_pathless(self) -> list[frozenset[int]]:
        """By destination."""
        wiring = self.wiring
        arcs = [(near, far) for near, far, works, _ in zip(*wiring, strict=True) if works]
        lacks_path = ~has_path(len(self._hops), arcs, self._stubs)[:, : len(self._hops[0])]
        return [frozenset(np.flatnonzero(column).tolist()) for column in lacks_path.T]

    def _look_at(self, destination: int, nodes: Iterable[int], now: int) -> None:
        loops = self._loops[destination]
        for node in nodes:
            self._look_for_hole(destination, node, now)
            self._look_for_stopgap(destination, node, now)
            old = loops.get(node)
            # A loop that has lost one node may go on among the others.
            members = [node] if old is None or old.end is not None else [node, *sorted(old.nodes - {node})]
            for member in members:
                self._look_for_loop(destination, member, now)

    def _look_for_partition(self, destination: int, now: int) -> None:
        pathless = self._pathless[destination]
        new = RouteSpell(NO_PATH, now, pathless, frozenset([destination])) if pathless else None
        if latest := self._succeed(self._partitions.get(destination), new, now):
            self._partitions[destination] = latest

    def _look_for_hole(self, destination: int, node: int, now: int) -> None:
        hops, holes, new = self._hops[node][destination], self._holes[destination], None
        if stopgap := self._stopgaps[node].get(destination):
            hops = stopgap.hops
        dead = [self.wiring.link_ids[one] for one in hops if not self.wiring.carry_data[one]]
        if (
            (dead or not (hops or stopgap))
            and node != destination
            and node not in self._pathless[destination]
        ):
            new = RouteSpell(BLACK_HOLE, now, frozenset([node]), frozenset([destination]))
            new.link = dead[0] if dead else None
        if latest := self._succeed(holes.get(node), new, now):
            holes[node] = latest
            if new and new.link != latest.link:
                latest.link = new.link if latest.start == now else None

    def _look_for_stopgap(self, destination: int, node: int, now: int) -> None:
        reliefs, new = self._reliefs[destination], None
        if (stopgap := self._stopgaps[node].get(destination)) and node not in self._pathless[destination]:
            new = RouteSpell(STOPGAP, now, frozenset([node]), frozenset([destination]), way=stopgap.way)
            new.by = next((self.wiring.targets[one] for one in stopgap.hops), None)
        if latest := self._succeed(reliefs.get(node), new, now):
            reliefs[node] = latest

    def _look_for_loop(self, destination: int, node: int, now: int) -> None:
        loops, new = self._loops[destination], None
        if steps := self._steps_round(destination, node):
            nodes, is_hopeless = frozenset(near for near, _ in steps), node in self._pathless[destination]
            new = RouteSpell(LOOP, now, nodes, frozenset([destination]), None, is_hopeless, steps)
        latest = self._succeed(loops.get(node), new, now)
        if latest and new:
            for member in new.nodes:
                if (swallowed := loops.get(member)) and swallowed is not latest and swallowed.end is None:
                    swallowed.end = now
                loops[member] = latest

    def _steps_round(self, destination: int, start: int) -> frozenset[tuple[int, int]]:
        """Those on which a packet can leave this node and come back to it."""
        _, targets, carry_data, _ = self.wiring
        came_from: defaultdict[int, list[int]] = defaultdict(list)
        reached = [start]
        for near in reached:
            stopgap = self._stopgaps[near].get(destination)
            if stopgap and stopgap.way == "repair path":
                continue
            for channel in stopgap.hops if stopgap else self._hops[near][destination]:
                if carry_data[channel]:
                    if (far := targets[channel]) not in came_from and far != start:
                        reached.append(far)
                    came_from[far].append(near)
        steps, members = set(), [start]
        for far in members:
            for near in came_from.pop(far, ()):
                steps.add((near, far))
                members.append(near)
        return frozenset(steps)

    def _succeed(self, old: RouteSpell | None, new: RouteSpell | None, now: int) -> RouteSpell | None:
        """Returns the latest. One that ends and begins again within an instant has gone on."""
        if old and (old.end is None or old.end == now):
            if new and _essence(new) == _essence(old):
                old.end = None
                return old
            old.end = now
        if new:
            self.found.append(new)
        return new or old


def _holds(spell: RouteSpell | None, since: int) -> bool:
    return spell is not None and (spell.end is None or (spell.end >= since and spell.end > spell.start))


def joined(spells: Iterable[RouteSpell], part: Literal["nodes", "destinations"]) -> list[RouteSpell]:
    """Those that differ only in this part become one. Those that took no time are left out."""

    def with_part(spell: RouteSpell, members: Any) -> RouteSpell:
        return replace(spell, lost=Counter(), **{part: members})

    alike: defaultdict[RouteSpell, list[RouteSpell]] = defaultdict(list)
    for spell in spells:
        if spell.end != spell.start or spell.lost:
            alike[with_part(spell, None)].append(spell)
    whole = []
    for key, some in alike.items():
        whole.append(with_part(key, frozenset().union(*(getattr(one, part) for one in some))))
        for one in some:
            whole[-1].lost.update(one.lost)
            whole[-1].has_held |= one.has_held
            whole[-1].has_diverted |= one.has_diverted
    return whole
