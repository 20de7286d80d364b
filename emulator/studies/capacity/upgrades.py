"""The circuits to enlarge, in whole steps, so that no case passes a limit."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from emulator.errors import Caveat
from emulator.network.progress import counted
from emulator.network.topology import Link
from emulator.planning.arcs import FULL, Floats, Indexes
from emulator.planning.failures.failure import Outage, names_of
from emulator.planning.sizing import Sizing
from emulator.studies.capacity.judged_levels import JudgedLevels
from emulator.studies.capacity.study import CapacityStudy

_BY_COST = Caveat(
    "a link with no metric draws more traffic once it is faster, so these upgrades are enough and none is "
    "spare, but others might be fewer"
)
_BY_LOAD = Caveat(
    "a `load` is a share of the network's capacity, and would grow with the new table; the upgrades are for "
    "today's traffic, so give that as a `rate` when you use them"
)
_UNCOUNTED = Caveat(
    "a link that nothing counts is taken as full at today's size, but would be at its new one"
)


class _Worst(NamedTuple):
    """By arc: its highest level and the outage's index, and its highest while an event sets its size."""

    levels: Floats
    causes: Indexes
    held: Floats


class Upgrades:
    """`steps` is by link. `links` are the network's own, with those added."""

    def __init__(self, study: CapacityStudy, outages: list[Outage], sizing: Sizing) -> None:
        self._study, self._outages, self._sizing = study, outages, sizing
        self._moves_routes = any(link.metric is None for link in study.topology.links)
        self.steps: Indexes = np.zeros(len(study.links), np.int64)
        # By link: the arc and the outage that need its last step.
        self._needs: dict[int, tuple[int, int]] = {}
        self._unenlarged = self._latest = self._worst(self.steps)
        while (more := self._lacking(self._latest, self.steps)).any():
            self._note_needs(self._latest, np.flatnonzero(more))
            self.steps = self.steps + more
            if not self._moves_routes:
                break
            self._latest = self._worst(self.steps)
        while self._moves_routes and any([*map(self._take_back, np.flatnonzero(self.steps).tolist())]):
            pass
        self.links = self._links(self.steps)

    def rows(self, today: "Upgrades") -> list[dict[str, Any]]:
        """The fullest first. `today` are those for the network's own metrics, and may be these."""
        rows = []
        for link in np.flatnonzero(self.steps).tolist():
            arc, cause = self._needs[link]
            size, steps = self._study.links[link].facing(arc % 2 == 0).bandwidth, int(self.steps[link])
            sizes = {"bandwidth_bps": size, "needed_bps": size + steps * self._sizing.step, "steps": steps}
            worst = {
                "worst": float(today._unenlarged.levels[arc]),
                "worst_with_new_metrics": None if today is self else float(self._unenlarged.levels[arc]),
                **names_of(self._outages[cause]),
            }
            rows.append({**self._study.direction(arc), **sizes, **worst})
        return sorted(rows, key=lambda row: -round(row["worst_with_new_metrics"] or row["worst"], 9))

    @property
    def unmended(self) -> list[str]:
        """The links that pass the limit at a size which an event gives them."""
        arcs = np.flatnonzero(self._latest.held > self._sizing.limit * FULL)
        return list(dict.fromkeys(self._study.links[arc // 2].id for arc in arcs.tolist()))

    @property
    def caveats(self) -> list[str]:
        ceilings, traffic = self._study.ceilings, self._study.plan.scenario.traffic
        fit = ceilings.figures() if ceilings else None
        caveats = {
            _BY_COST: self._moves_routes,
            _BY_LOAD: any("load" in entry.model_fields_set for entry in traffic),
            _UNCOUNTED: fit and fit["counted_directions"] < fit["directions"],
        }
        return [caveat for caveat, holds in caveats.items() if holds and self.steps.any()]

    def _take_back(self, link: int) -> bool:
        fewer = self.steps - (np.arange(len(self.steps)) == link)
        worst = self._worst(fewer)
        if (lacking := self._lacking(worst, fewer)).any():
            self._note_needs(worst, np.flatnonzero(lacking[link : link + 1]) + link)
            return False
        self.steps, self._latest = fewer, worst
        return True

    def _lacking(self, worst: _Worst, steps: Indexes) -> Indexes:
        return self._sizing.steps(worst.levels, self._sizing.sizes + np.repeat(steps, 2) * self._sizing.step)

    def _note_needs(self, worst: _Worst, links: Indexes) -> None:
        for link in links.tolist():
            excess = (worst.levels - self._sizing.limit)[2 * link : 2 * link + 2]
            sizes = np.nan_to_num(self._sizing.sizes[2 * link : 2 * link + 2], posinf=0)
            arc = 2 * link + int(excess[1] * sizes[1] > excess[0] * sizes[0] * FULL)
            self._needs[link] = arc, int(worst.causes[arc])

    def _links(self, steps: Indexes) -> list[Link]:
        def enlarged(link: Link, more: float) -> Link:
            back = link.reverse_bandwidth and link.reverse_bandwidth + more
            origin = "stated" if link.bandwidth < math.inf else link.bandwidth_origin
            return replace(
                link, bandwidth=link.bandwidth + more, reverse_bandwidth=back, bandwidth_origin=origin
            )

        links = zip(self._study.topology.links, steps.tolist(), strict=False)
        return [enlarged(link, count * self._sizing.step) if count else link for link, count in links]

    def _worst(self, steps: Indexes) -> _Worst:
        study = self._study.with_links(self._links(steps)) if steps.any() else self._study
        judged, count = JudgedLevels(study), len(study.arcs.tails)
        is_held = np.array([one.servers.arcs.bandwidths for one in study.situations]) != sizes_of(study)
        is_held[:, 2 * len(study.topology.links) :] = True
        worst = _Worst(np.zeros(count), np.zeros(count, np.int64), np.zeros(count))
        for index, outage in enumerate(counted("failures to size for", self._outages, len(self._outages))):
            floors = np.maximum(worst.levels * ~is_held.any(axis=0), self._sizing.limit)
            by_state = judged.of(outage, floors)[:, :count]
            levels = (by_state * ~is_held).max(axis=0)
            worst.causes[levels > worst.levels * FULL] = index
            np.maximum(worst.levels, levels, out=worst.levels)
            np.maximum(worst.held, (by_state * is_held).max(axis=0), out=worst.held)
        return worst


def sizes_of(study: CapacityStudy) -> Floats:
    """By arc, the bandwidth that it is built with."""
    return np.array([link.facing(forward).bandwidth for link in study.links for forward in (True, False)])
