"""What would cure each overload: other metrics, unequal splits, or only more capacity."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from emulator.planning.arcs import Floats
from emulator.studies.capacity.better_metrics import Tuning
from emulator.studies.capacity.study import CapacityStudy, Case
from emulator.studies.failures import Failure

# The LP is solved to seven digits.
_FITS = 1 + 1e-6
_TRIES_IN_ALL, _LEAST_TRIES, _MOST_TRIES = 3_000, 60, 450
_MOST_REUSED = 4


def with_cures(
    study: CapacityStudy, cases: list[Case], known: list[Floats], on_case: Callable[[], object] = object
) -> list[Case]:
    """`cases` are in the study's order, and have a best possible. `known` are metrics that are worth a try.

    Metrics cure a case if they overload neither it nor the intact network.
    """
    tuning, found = Tuning(study), list[Floats]()
    in_reach = [
        case for case in cases if case.figures["overloaded"] and case.figures["best_possible"] <= _FITS
    ]
    tries = int(np.clip(_TRIES_IN_ALL // max(len(in_reach), 1), _LEAST_TRIES, _MOST_TRIES))

    def curing(failure: Failure | None) -> Floats | None:
        search = tuning.search([study.down_in(failure)] if failure else [])
        # What cures one failure often cures its neighbours.
        for metrics in filter(search.overloads_nothing, [*known, *found[-_MOST_REUSED:]]):
            return metrics
        if (new := search.curing(tuning.metrics, study.plan.scenario.seed, tries)) is not None:
            found.append(new)
        return new

    def cure(case: Case, failure: Failure | None) -> dict[str, Any]:
        on_case()
        if case not in in_reach:
            return {"cure": "capacity" if case.figures["overloaded"] else None}
        if cases[0].figures["best_possible"] > _FITS or (metrics := curing(failure)) is None:
            return {"cure": "splits"}
        return {"cure": "metrics", "curing_metrics": tuning.changes(metrics)}

    failures = zip(cases, [None, *study.failures], strict=True)
    return [replace(case, figures=case.figures | cure(case, failure)) for case, failure in failures]
