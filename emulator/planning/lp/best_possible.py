"""The lowest load of the busiest link or node that any routing could reach, at the worst of many matrices.

A linear program for each matrix would be slow. Any routing bounds a matrix's best from above, so one is
solved only for a matrix that ECMP, and the routings found so far, cannot fit under the worst yet.
"""

import numpy as np
from scipy.sparse import csc_array, eye_array
from scipy.sparse.linalg import splu

from emulator.planning.arcs import Floats
from emulator.planning.lp.concurrent_flow import Limits, widest_paths
from emulator.planning.lp.priced_trees import flow_by_trees
from emulator.planning.situation import Mask, Situation

# A matrix that ties with the worst so far, to the LP's seven digits, is not solved.
_CLOSE_ENOUGH = 1 + 1e-6
_SLIGHT_PRICE = 1e-4


class _SourceRouting:
    """What one source has at a node came there over each arc in a set share, whatever it is bound for."""

    def __init__(self, limits: Limits, flows: Floats) -> None:
        count, tails, heads = len(flows), limits.tails, limits.heads
        self._limits, nodes = limits, np.arange(count)
        self._is_passing = tails != nodes[:, None]
        inflows = np.zeros((count, count))
        np.add.at(inflows.T, heads, flows.T)
        self._shares = flows / np.where(inflows > 0, inflows, 1)[:, heads]
        # Another matrix may send where this one did not.
        widths = np.where(limits.barred(nodes), 0, limits.capacities)
        _, last_arcs = widest_paths(limits, nodes, widths)
        sources, unreached = np.nonzero((inflows == 0) & (last_arcs >= 0))
        self._shares[sources, last_arcs[sources, unreached]] = 1
        sources, arcs = np.nonzero(self._shares)
        ends = sources * count + tails[arcs], sources * count + heads[arcs]
        # A little under 1, so that flow which only goes round in a ring leaves the equations soluble.
        onward = csc_array((self._shares[sources, arcs] * (1 - 1e-12), ends), shape=(count**2, count**2))
        self._equations = splu(csc_array(eye_array(count**2) - onward))

    def levels(self, bits: Floats, packets: Floats) -> Floats:
        """By source and server."""
        limits, count = self._limits, len(bits)
        on_arcs, in_packets = (
            self._shares * self._equations.solve(one.ravel()).reshape(count, count)[:, limits.heads]
            for one in (bits, packets)
        )
        served = np.zeros((count, count))
        if np.isfinite(limits.service_rates).any():
            np.add.at(served.T, limits.tails, (in_packets * self._is_passing).T)
        return np.hstack([on_arcs / limits.capacities, served / limits.service_rates])


def worst_best(
    situation: Situation, limits: Limits, is_routed: Mask, by_ecmp: Floats, at_least: float
) -> tuple[float, int | None, list[int]]:
    """With its matrix and the servers that hold it up, unless none is above `at_least`.

    `by_ecmp` is by matrix. The servers are numbered as the `limits` have them: arcs, and then nodes.
    """
    count = situation.servers.arcs.node_count

    def demands(matrix: int) -> tuple[Floats, Floats]:
        volume = situation.traffic.volume(matrix, is_routed)
        return 8 * volume.bytes.reshape(count, count), volume.packets.reshape(count, count)

    worst, worst_matrix, bounds = at_least, None, by_ecmp.copy()
    narrowest = list[int]()
    while bounds[matrix := int(bounds.argmax())] > worst * _CLOSE_ENOUGH:
        bounds[matrix] = 0
        multiple, flows, prices = flow_by_trees(limits, *demands(matrix), enough=worst / _CLOSE_ENOUGH)
        # The LP is solved to seven digits, and no routing is better than the best.
        if (best := min(1 / multiple, float(by_ecmp[matrix]))) > worst:
            worst, worst_matrix = best, matrix
            narrowest = np.flatnonzero(prices > _SLIGHT_PRICE * prices.max(initial=0)).tolist()
        if flows is not None and (in_doubt := np.flatnonzero(bounds > worst * _CLOSE_ENOUGH)).size:
            routing = _SourceRouting(limits, flows)
            for other in in_doubt.tolist():
                bounds[other] = min(bounds[other], routing.levels(*demands(other)).sum(axis=0).max())
    return worst, worst_matrix, narrowest
