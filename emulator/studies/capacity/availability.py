"""Bounds on how much of the time each demand is connected, and carried in full."""

import heapq
import math
from typing import Any

import numpy as np

from emulator.errors import Caveat
from emulator.network.progress import progress
from emulator.network.units import SECOND, YEAR
from emulator.planning.arcs import FULL
from emulator.planning.failures.failure import Failure, Outage, names_of
from emulator.planning.failures.likely import likeliest_first
from emulator.planning.failures.service import Service, Shortfall
from emulator.studies.capacity.judged_levels import JudgedLevels
from emulator.studies.capacity.study import CapacityStudy

MINUTES_A_YEAR = YEAR / (60 * SECOND)
# States are tried until those that are left are as unlikely as one of these, after that much work.
_ENOUGH = ((1e-9, 0), (1e-6, 8e6), (1.0, 4e7))
_WORK_A_CEILING, _MOST_CEILING_WORK = 300, 1.5e7
_ROUNDING, _COSTLIEST = 1e-12, 50
_BY_CEILING = (
    "a demand counts as carried in full only where the ceiling shows it, so that has no useful upper bound"
)


class Availability:
    def __init__(self, study: CapacityStudy, chances: dict[Failure, float]) -> None:
        self._study, self._service, self._judged = study, Service(study.timeline), JudgedLevels(study)
        count, failures = len(self._service.bits), list(chances)
        self._cut_off, self._squeezed, self._most = np.zeros((3, count))
        self._outages: list[Outage] = []
        self._causes = np.full(count, -1)
        # A heap of each one's cost, its number, its probability, and the traffic that it harms in each way.
        self._costliest: list[tuple[float, int, float, float, float]] = []
        self._left, self._states, self._cost, self._ceiling_work = 1.0, 0, 0.0, 0.0
        with progress("likeliest states", _ENOUGH[-1][1]) as task:
            for chance, down in likeliest_first(list(chances.values())):
                self._count(chance, tuple(failures[part] for part in down))
                self._left, self._states, task.done = (
                    self._left - chance,
                    self._states + 1,
                    self._service.work,
                )
                if any(self._left <= left and self._service.work >= work for left, work in _ENOUGH):
                    break
        self._left = max(self._left, 0) + _ROUNDING * math.sqrt(self._states)

    @property
    def notes(self) -> list[str]:
        wide = f"the states that were not tried hold {self._left * MINUTES_A_YEAR:,.1f} minutes a year"
        notes = [Caveat(f"{wide}, so the bounds on availability are that far apart")] * (self._left > 2e-6)
        return [*notes, *[_BY_CEILING] * bool(self._study.ceilings)]

    def findings(self) -> dict[str, Any]:
        """`availability` has the least available first."""
        order = np.lexsort((-self._cut_off.round(15), -(self._cut_off + self._squeezed).round(15)))
        costliest = [
            {
                **names_of(self._outages[-number]),
                "minutes_a_year": chance * MINUTES_A_YEAR,
                "cut_off_bps": cut_off,
                "squeezed_bps": squeezed,
                "share": cost / self._cost,
            }
            for cost, number, chance, cut_off, squeezed in sorted(self._costliest, reverse=True)
        ]
        downtime = {"states": self._states, "not_tried": self._left, "costliest": costliest}
        return {"availability": list(map(self._row, order.tolist())), "downtime": downtime}

    def _count(self, chance: float, outage: Outage) -> None:
        cut_off, squeezed = self._shortfall(outage)
        if not (harmed := cut_off + squeezed).any():
            return
        self._cut_off += chance * cut_off
        self._squeezed += chance * squeezed
        bits, number = self._service.bits, len(self._outages)
        self._causes[chance * harmed > self._most] = number
        np.maximum(self._most, chance * harmed, out=self._most)
        self._outages.append(outage)
        self._cost += (cost := chance * float(bits @ harmed))
        heapq.heappush(
            self._costliest, (cost, -number, chance, float(bits @ cut_off), float(bits @ squeezed))
        )
        if len(self._costliest) > _COSTLIEST:
            heapq.heappop(self._costliest)

    def _shortfall(self, outage: Outage) -> Shortfall:
        service, down = self._service, self._service.sweep.down(outage)
        if not self._study.ceilings:
            return service.shortfall(down)
        if self._ceiling_work < _MOST_CEILING_WORK:
            self._ceiling_work += sum(_WORK_A_CEILING * (20 + one.work) for one in service.sweep.states)
            return service.shortfall(down, self._judged.of(outage, FULL) > FULL)
        cut_off, _ = service.shortfall(down)
        return Shortfall(cut_off, (1 - cut_off).clip(0))

    def _row(self, demand: int) -> dict[str, Any]:
        service, plan = self._service, self._study.plan
        cut_off = float(self._cut_off[demand])
        short = cut_off + float(self._squeezed[demand])
        bounds = {
            "connected": self._bounds(cut_off, cut_off),
            "carried": self._bounds(short, cut_off if self._study.ceilings else short),
        }
        cause = names_of(self._outages[self._causes[demand]] if self._causes[demand] >= 0 else ())
        return {
            "from": plan.topology.nodes[service.sources[demand]].name,
            "to": plan.topology.nodes[service.destinations[demand]].name,
            **({"class": plan.classes[service.classes[demand]].name} if plan.classes else {}),
            "bps": float(service.bits[demand]),
            **bounds,
            "nines": {key: abs(math.log10(1 - low)) for key, (low, _) in bounds.items()},
            "minutes_a_year_not": {key: (1 - low) * MINUTES_A_YEAR for key, (low, _) in bounds.items()},
            **(cause if self._causes[demand] >= 0 else dict.fromkeys(cause)),
        }

    def _bounds(self, most_lost: float, least_lost: float) -> list[float]:
        return [max(1 - most_lost - self._left, 0.0), min(1 - least_lost + _ROUNDING, 1.0)]
