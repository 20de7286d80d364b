"""An order in which to type new metrics in, so that the network is never worse off than at the start."""

from typing import NamedTuple

import numpy as np

from emulator.planning.arcs import FULL, Floats
from emulator.planning.metrics.trial import MetricTrial

# In a `MetricTrial`'s units, for each of the two ways of ordering.
_MOST_WORK = 2e6


class Order(NamedTuple):
    """Each step is the arcs of one link. They are safe one `by_arc`, or else only together."""

    steps: list[list[int]]
    by_arc: bool


def safe_order(trial: MetricTrial, old: Floats, new: Floats) -> Order | None:
    """No step makes the worst case worse than at the start, or overloads the intact network more."""
    start, changed = trial.whole(old), np.flatnonzero(old != new).tolist()
    links = [[arc for arc in changed if arc // 2 == link] for link in sorted({arc // 2 for arc in changed})]
    peaks: dict[frozenset[int], float] = {}

    def peak(done: frozenset[int]) -> float:
        """Infinite if that is not safe."""
        if done not in peaks:
            levels = trial.whole(np.where(np.isin(np.arange(len(old)), list(done)), new, old))
            is_safe = levels.worst.max() <= start.worst.max() * FULL
            is_safe &= levels.intact.max() <= max(start.intact.max(), 1) * FULL
            peaks[done] = levels.worst.max() if is_safe else np.inf
        return peaks[done]

    for by_arc in (True, False):
        until = trial.work + max(_MOST_WORK, 12 * len(links) * trial.whole_work)
        # Depth first, and each set of links that are done is visited once.
        paths, seen = [list[list[int]]()], set[frozenset[int]]()
        while paths and trial.work < until:
            if len(path := paths.pop()) == len(links):
                return Order(path, by_arc)
            done = frozenset(arc for step in path for arc in step)
            left = [link for link in links if link[0] not in done]
            if len(links) ** 2 * trial.whole_work < _MOST_WORK:
                # What helps most goes first, so that one can stop early.
                left = [link for _, link in sorted((peak(done.union(link)), link) for link in left)]
            for link in left:
                if (after := done.union(link)) in seen or peak(after) == np.inf:
                    continue
                ways = (way for way in (link, link[::-1]) if not by_arc or peak(done | {way[0]}) < np.inf)
                if way := next(ways, None):
                    seen.add(after)
                    paths += [path, [*path, way]]
                    break
    return None
