"""Gilbert's distributed Q-learning ("Routing in a sparse graph"). Q is a reward, so higher wins.

    Q_x(d,y) <- (1 - alpha) Q_x(d,y) + alpha (-c(x,y) + gamma max_z Q_y(d,z))

Every node's table is a block of rows in one array: a row per outgoing arc, a column per destination.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emulator.network.best_routes import follow_routes
from emulator.paths.graph import ArcGraph
from emulator.planning.arcs import Floats, Indexes

UNKNOWN = -np.inf
_ENTRIES_AT_ONCE = 200_000
_TOLERANCE = 1e-9
_OPTIMAL_WITHIN = 1e-6


@dataclass(frozen=True)
class Trajectories:
    """`steps` holds, for each hop in turn, which travellers made it and by which arcs."""

    steps: list[tuple[Indexes, Indexes]]
    arrived: NDArray[np.bool_]
    costs: Floats
    hops: Indexes


class QTable:
    def __init__(self, graph: ArcGraph, q: Floats) -> None:
        self.graph = graph
        self.q = q
        count = graph.node_count
        # max_z Q_x(d,z), by x and d. The zeros at x = d end the recursion.
        self.values = np.full((count, count), UNKNOWN)
        np.fill_diagonal(self.values, 0)
        q[np.arange(len(q)), graph.tails] = 0
        senders = np.flatnonzero(graph.degrees)
        self._blocks = np.array_split(senders, min(1 + q.size // _ENTRIES_AT_ONCE, max(len(senders), 1)))
        for nodes in self._blocks:
            self.values[nodes] = self._best_by_node(nodes, q[self._rows(nodes)])

    def sweep_all(self, alpha: float, gamma: float) -> None:
        """Update every entry once."""
        for nodes in self._blocks:
            rows = self._rows(nodes)
            self.q[rows] = _moved(self.q[rows], self._targets(rows, gamma), alpha)
            self.values[nodes] = self._best_by_node(nodes, self.q[rows])

    def sweep(self, nodes: Indexes, destinations: Indexes, alpha: float, gamma: float) -> None:
        """Update every outgoing arc of each of these pairs."""
        graph, count = self.graph, self.graph.node_count
        pairs, draws = np.unique((nodes * count + destinations)[graph.degrees[nodes] > 0], return_counts=True)
        owners, arcs = graph.leaving(pairs // count)
        # A pair drawn k times moves as far as k updates in a row would take it.
        self._update(arcs, pairs[owners] % count, -graph.costs[arcs], 1 - (1 - alpha) ** draws[owners], gamma)

    def learn_from(
        self, walks: Trajectories, destinations: Indexes, alpha: float, gamma: float, penalty: float
    ) -> None:
        """Hop by hop in travel order. Every hop of a message that never arrived earns minus the penalty."""
        for travellers, arcs in walks.steps:
            rewards = np.where(walks.arrived[travellers], -self.graph.costs[arcs], -penalty)
            self._update(arcs, destinations[travellers], rewards, alpha, gamma)

    def travel(
        self,
        sources: Indexes,
        destinations: Indexes,
        max_hops: int,
        rng: np.random.Generator,
        epsilon: float | None = None,
    ) -> Trajectories:
        """Epsilon-greedy, with random ties. With no epsilon, a message stops where no route is known."""
        graph, here = self.graph, sources.copy()
        steps, costs, hops = [], np.zeros(len(here)), np.zeros(len(here), np.int64)
        moving = np.arange(len(here))
        for _ in range(max_hops):
            nodes, bound_for = here[moving], destinations[moving]
            can_move = (
                self.values[nodes, bound_for] > UNKNOWN if epsilon is None else graph.degrees[nodes] > 0
            )
            if not len(moving := moving[can_move & (nodes != bound_for)]):
                break
            owners, arcs = graph.leaving(here[moving])
            best = self.values[here[moving], destinations[moving]]
            eligible = self.q[arcs, destinations[moving][owners]] == best[owners]
            if epsilon:
                eligible |= (rng.random(len(moving)) < epsilon)[owners]
            # The highest ticket wins, and carries its arc in its low bits.
            tickets = np.where(eligible, rng.integers(2**30, size=len(arcs)) << 32 | arcs, -1)
            chosen = self._greatest(here[moving], tickets) & 0xFFFFFFFF
            steps.append((moving, chosen))
            here[moving] = graph.heads[chosen]
            costs[moving] += graph.costs[chosen]
            hops[moving] += 1
        return Trajectories(steps, here == destinations, costs, hops)

    def has_converged(self, gamma: float) -> bool:
        """Whether a sweep would move nothing but values towards the unreachable, which can fall for ever."""
        reachable = np.isfinite(self.graph.best_costs)
        for nodes in self._blocks:
            rows = self._rows(nodes)
            targets = self._targets(rows, gamma)
            for now, then, matters in (
                (self.values[nodes], self._best_by_node(nodes, targets), reachable[nodes]),
                (self.q[rows], targets, reachable[self.graph.heads[rows]]),
            ):
                if not np.allclose(now[matters], then[matters], rtol=_TOLERANCE, atol=0):
                    return False
        return True

    def greedy_arcs(self) -> NDArray[np.int32]:
        """By node and destination: the first of the best arcs, or -1 if no route is known."""
        graph = self.graph
        choices = np.full(self.values.shape, -1, np.int32)
        for nodes in self._blocks:
            rows = self._rows(nodes)
            is_best = self.q[rows] == self.values[graph.tails[rows]]
            ranks = np.where(is_best, -np.arange(rows.start, rows.stop)[:, None], UNKNOWN)
            choices[nodes] = -self._best_by_node(nodes, ranks)
        choices[self.values == UNKNOWN] = -1
        return choices

    def greedy_costs(self, max_hops: int) -> Floats:
        """The undiscounted cost of each pair's greedy path; infinite if it does not arrive in time."""
        graph, choices, count = self.graph, self.greedy_arcs(), self.graph.node_count
        # The extra last entries are what an arc of -1 finds.
        costs, targets = np.append(graph.costs, np.inf), np.append(graph.heads, 0)
        totals = np.empty((count, count))
        for first in range(0, count, 64):
            destinations = range(first, min(first + 64, count))
            arcs = choices[:, destinations]
            hops = follow_routes(np.ones(arcs.shape), targets[arcs], destinations)
            whole_way = follow_routes(costs[arcs], targets[arcs], destinations)
            totals[:, destinations] = np.where(hops <= max_hops, whole_way, np.inf)
        return totals

    def _update(
        self, arcs: Indexes, destinations: Indexes, rewards: Floats, alpha: float | Floats, gamma: float
    ) -> None:
        if not len(arcs):
            return
        graph = self.graph
        targets = rewards + gamma * self.values[graph.heads[arcs], destinations]
        self.q[arcs, destinations] = _moved(self.q[arcs, destinations], targets, alpha)
        owners, siblings = graph.leaving(nodes := graph.tails[arcs])
        self.values[nodes, destinations] = self._greatest(nodes, self.q[siblings, destinations[owners]])

    def _greatest(self, nodes: Indexes, by_arc: NDArray[Any]) -> NDArray[Any]:
        """For each of these nodes, of a value for every arc that leaves it."""
        degrees = self.graph.degrees[nodes]
        return np.maximum.reduceat(by_arc, degrees.cumsum() - degrees)

    def _rows(self, nodes: Indexes) -> slice:
        return slice(self.graph.first_arcs[nodes[0]], self.graph.first_arcs[nodes[-1] + 1])

    def _targets(self, rows: slice, gamma: float) -> Floats:
        graph = self.graph
        targets: Floats = gamma * self.values[graph.heads[rows]] - graph.costs[rows, None]
        targets[np.arange(len(targets)), graph.tails[rows]] = 0
        return targets

    def _best_by_node(self, nodes: Indexes, rows: Floats) -> Floats:
        first_arcs = self.graph.first_arcs
        bounds = np.append(first_arcs[nodes] - first_arcs[nodes[0]], len(rows)).tolist()
        return np.array([rows[start:end].max(axis=0) for start, end in pairwise(bounds)])


def is_optimal(costs: Floats, best: Floats) -> NDArray[np.bool_]:
    """Paths can tie, so it is their costs that are compared."""
    return np.isfinite(best) & (costs <= best * (1 + _OPTIMAL_WITHIN))


def _moved(old: Floats, target: Floats, alpha: float | Floats) -> Floats:
    """There is nothing to average with an unknown, so the first news is taken whole."""
    if np.all(alpha == 1):
        return target
    with np.errstate(invalid="ignore"):
        return np.where((old == UNKNOWN) | (target == UNKNOWN), target, old + alpha * (target - old))
