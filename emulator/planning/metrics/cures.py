"""What would cure each overload: other metrics, unequal splits, or only more capacity."""

from dataclasses import replace
from typing import Any

import numpy as np

from emulator.network.progress import counted
from emulator.planning.arcs import Floats
from emulator.planning.failures.analysis import FITS, Case, FailureAnalysis
from emulator.planning.failures.failure import Failure
from emulator.planning.metrics.robust import Tuning

_TRIES_IN_ALL, _LEAST_TRIES, _MOST_TRIES = 3_000, 60, 450
_MOST_REUSED = 4


def with_cures(analysis: FailureAnalysis, cases: list[Case], known: list[Floats]) -> list[Case]:
    """`cases` are as the analysis gave them, with a best possible. `known` metrics are worth a try.

    Metrics cure a case if they overload neither it nor the intact network or, where no such are found and
    that is overloaded already, make it no worse. They leave alone the links that are down.
    """
    found, fits = list[Floats](), analysis.limit * FITS
    in_reach = [
        case for case in cases if case.figures["overloaded"] and case.figures["best_possible"] <= fits
    ]
    tries = int(np.clip(_TRIES_IN_ALL // max(len(in_reach), 1), _LEAST_TRIES, _MOST_TRIES))

    def curing(tuning: Tuning) -> Floats | None:
        # What cures one failure often cures its neighbours.
        reused = map(tuning.without_failed, [*known, *found[-_MOST_REUSED:]])
        for metrics in filter(tuning.overloads_nothing, reused):
            return metrics
        if (new := tuning.curing(tries)) is not None:
            found.append(new)
        return new

    def cure(case: Case, failure: Failure | None) -> dict[str, Any]:
        if case not in in_reach:
            return {"cure": "capacity" if case.figures["overloaded"] else None}
        tuning = Tuning(analysis, [(), (failure,)] if failure else [()])
        if (metrics := curing(tuning)) is None:
            return {"cure": "splits"}
        return {"cure": "metrics", "curing_metrics": tuning.changes(tuning.pruned(metrics))}

    failures = counted("cures", zip(cases, [None, *analysis.failures], strict=True), len(cases))
    return [replace(case, figures=case.figures | cure(case, failure)) for case, failure in failures]
