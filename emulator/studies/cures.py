"""What would cure each overload: other metrics, unequal splits, or only more capacity."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from emulator.analysis.arcs import Floats
from emulator.studies.better_metrics import Tuning
from emulator.studies.capacity import CapacityStudy, Case

METRICS, SPLITS, CAPACITY = "metrics", "splits", "capacity"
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
    cured = []
    for case, failure in zip(cases, [None, *study.failures], strict=True):
        if case in in_reach:
            search, metrics = tuning.search([study.down_in(failure)] if failure else []), None
            if cases[0].figures["best_possible"] <= _FITS:
                # What cures one failure often cures its neighbours.
                metrics = next(filter(search.overloads_nothing, [*known, *found[-_MOST_REUSED:]]), None)
                if metrics is None:
                    metrics = search.curing(tuning.metrics, study.plan.scenario.seed, tries)
                    found += [] if metrics is None else [metrics]
            cure = (
                {"cure": SPLITS}
                if metrics is None
                else {"cure": METRICS, "curing_metrics": tuning.changes(metrics)}
            )
        else:
            cure = {"cure": CAPACITY if case.figures["overloaded"] else None}
        cured.append(replace(case, figures=case.figures | cure))
        on_case()
    return cured
