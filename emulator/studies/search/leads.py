"""The sequences that have come closest to a find, in each of several ways."""

import random
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import pairwise

from emulator.engine.measures.summary_types import Summary
from emulator.studies.search.sequences import FaultSequence, change_times, up_to

_BEST_KEPT = 3
# Or one that cannot be bettered would be followed up for ever.
_RETIREMENT = 0.1


class Leads:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._best: dict[Hashable, list[tuple[float, FaultSequence]]] = {}
        self._seen: Counter[Hashable] = Counter()
        # Parts of sequences that may do the harm that the whole had mended.
        self.untried: list[FaultSequence] = []

    def __bool__(self) -> bool:
        return bool(self._best)

    def note(self, faults: FaultSequence, summary: Summary, was_doubted: bool) -> None:
        for way, score, lead in _leads_in(faults, summary, was_doubted):
            self._seen[way] += 1
            best = self._best.setdefault(way, [])
            if len(best) < _BEST_KEPT or score >= best[-1][0]:
                best[:] = sorted([(score, lead), *best], key=lambda one: -one[0])[:_BEST_KEPT]
                self.untried += [lead] * (lead is not faults)

    def pick(self) -> FaultSequence:
        rng = self._rng
        # A way in which few sequences come close says more than one in which all do.
        [best] = rng.choices(list(self._best.values()), [self._seen[way] ** -0.5 for way in self._best])
        place = rng.randrange(len(best))
        return (best.pop(place) if len(best) > 1 and rng.random() < _RETIREMENT else best[place])[1]


def recoveries(summary: Summary) -> list[tuple[int, int]]:
    """When each event came and when the routes worked again, in ms."""
    times = ((event["at_s"], event["recovery_s"] or 0) for event in summary["events"])
    return [(round(1e3 * at), round(1e3 * (at + recovery))) for at, recovery in times]


def _leads_in(
    faults: FaultSequence, summary: Summary, was_doubted: bool
) -> Iterator[tuple[Hashable, float, FaultSequence]]:
    """Each has a way of coming close, and a score."""
    for check in summary["expect"]:
        if check["actual"] is not None and (side := check["condition"][0]) in "<>":
            yield (check["figure"], side), check["actual"] * (1 if side == "<" else -1), faults
        if check["figure"] == "dropped.max_hops" and summary["hops"]["max"]:
            yield "hops", summary["hops"]["max"], faults
    if was_doubted:
        yield "doubted", 0, faults
    # Routes that were broken from one change right to the next may have stayed so without it.
    broken, times = recoveries(summary), change_times(faults)
    for start, end in pairwise(times):
        if any(since <= start and end <= until for since, until in broken):
            before = up_to(faults, start)
            yield ("broken", _is_unsignalled(before)), end - start, before
    if broken:
        since, until = broken[-1]
        yield ("slow", _is_unsignalled(faults)), until - since, faults


def _is_unsignalled(faults: FaultSequence) -> bool:
    """Any router takes long over such faults, so they are ranked apart."""
    return not all(fault.is_signalled for fault in faults)
