"""Counts the pairs of running nodes that are left with no path, and their traffic."""

from collections import Counter

import numpy as np

from emulator.engine.measures.losses.cut_offs import CutOffs
from emulator.network.reachability import as_table, cut_sets, pair_count, smaller_sides
from emulator.scenario.faults.state import NOBODY, FaultState
from emulator.scenario.traffic.demand import Demand


class Partitions:
    """A pair is cut off if it has had a path at some time in the run, and has none now."""

    def __init__(self, state: FaultState) -> None:
        self.most_pairs_cut = 0
        self.most_unrouted_bps = 0.0
        # For an incident of many changes, the most that one of them cut.
        self.pairs_cut_by: Counter[int] = Counter()
        self.nodes_cut_off_by: dict[int, list[int]] = {}
        # Whether anything has changed since the traffic was last noted.
        self.has_news = False
        self._state, self._cut_offs = state, CutOffs(state)
        self._ever_reached = self._reached = self._state.reachable()
        self._cut = [0] * len(self._ever_reached)
        self._steps: list[tuple[int, list[int]]] = []

    def cause_of_no_route(self, node: int, destination: int) -> int:
        return self._cut_offs.cause(node, destination)

    def follow_contacts(self) -> None:
        """Call once moving links have come or gone. The pairs that they part are no incident's doing."""
        self.note(NOBODY)
        self.finish_instant()

    def note_traffic(self, demands: list[Demand], factor: float, now: int) -> None:
        """Call after each change to the network or the traffic. A dead node's own traffic does not count."""
        self.has_news = False
        running, count = self._state.running_endpoints(), len(self._reached)
        if not any(parted := cut_sets([running] * count, self._reached, running)):
            return
        is_parted, bits = as_table(parted, count), 0.0
        for demand in demands:
            sources, destinations, rates = demand.rates_at(now)
            bits += 8 * demand.traffic.size * float(np.sum(rates, where=is_parted[sources, destinations]))
        self.most_unrouted_bps = max(self.most_unrouted_bps, factor * bits)

    def note(self, incident: int) -> None:
        """Call once an incident's changes of this instant are applied."""
        self._steps.append((incident, self._state.reachable()))
        self._cut_offs = CutOffs(self._state)

    def finish_instant(self) -> None:
        """Only what outlasts the instant counts. It is put down to the first incident that cut it."""
        reached = self._reached = self._steps[-1][1]
        running = self._state.running_endpoints()
        cut = cut_sets(self._ever_reached, reached, running)
        unexplained = [now & ~before for now, before in zip(cut, self._cut, strict=True)]
        for incident, reached_then in self._steps:
            its_own = cut_sets(unexplained, reached_then, running)
            if (pairs := pair_count(its_own)) > self.pairs_cut_by[incident]:
                self.pairs_cut_by[incident] = pairs
                self.nodes_cut_off_by[incident] = smaller_sides(its_own, reached_then)
            unexplained = [left & still for left, still in zip(unexplained, reached_then, strict=True)]
        self.most_pairs_cut = max(self.most_pairs_cut, pair_count(cut))
        self._ever_reached = [ever | now for ever, now in zip(self._ever_reached, reached, strict=True)]
        self._cut, self._steps, self.has_news = cut, [], True
