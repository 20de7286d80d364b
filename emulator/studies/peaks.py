"""The stretches of a scenario in which `whatif` plays each failure."""

from collections.abc import Sequence
from itertools import chain, groupby

import numpy as np

from emulator.errors import InputError
from emulator.network.progress import counted
from emulator.network.units import SECOND
from emulator.planning.failures.failure import Failure
from emulator.planning.failures.peaks import Peak, highest, worst_spans
from emulator.scenario.expect import subject_of
from emulator.scenario.plan import Plan
from emulator.studies.timeline import TrafficStretch, slas_by_class, timeline_of, traffic_stretches

# In a shorter state, the routes' moving would outweigh the state itself.
_LASTING = 10 * SECOND


def peaks_of(plan: Plan, cases: Sequence[tuple[Failure, ...]]) -> list[list[Peak]]:
    """For each case, the stretch in which it loses most, and the worst for the other figures.

    None if all is steady. The loads are ECMP's, or where those cannot be had, the traffic's total.
    """
    stretches = traffic_stretches(plan)
    # Neighbouring stretches whose traffic is the same are one.
    alike = groupby(stretches, lambda one: _described(plan, one))
    runs = [list(run) for _, run in alike] if stretches[1:] else []
    spans = [(run[0].start, run[-1].end) for run in runs] if runs[1:] else []
    if not spans and not (plan.incidents and plan.scenario.duration > _LASTING):
        return [[] for _ in cases]
    # A class may be busiest when the rest is not. Under `priority` it meets only those above it.
    places = range(len(plan.classes) or 1) if spans else ()
    by_class = (np.array([_total(plan, run[0], place) for run in runs]) for place in places)
    busiest = [highest(spans, totals) for totals in by_class]
    try:
        timeline = timeline_of(plan)
    except InputError:
        return [_each_once(busiest) for _ in cases]
    # So is a state of the network that lasts, such as a maintenance window.
    if len({one.state for one in timeline.stretches}) > 1:
        spans += [(one.start, one.end) for one in timeline.stretches if one.end - one.start >= _LASTING]
    slas, gated = slas_by_class(plan).min(axis=0), {subject_of(one.figure) for one in plan.expectations}
    return [
        _each_once([worst_spans(timeline, case, sorted(set(spans)), slas, gated), *busiest[:-1]])
        if spans
        else []
        for case in counted("peaks", cases, len(cases))
    ]


def _each_once(peaks: list[list[Peak]]) -> list[Peak]:
    return list(dict.fromkeys(chain(*peaks)))


def _described(plan: Plan, stretch: TrafficStretch) -> list[bytes]:
    sent = (demand.rates_at(stretch.since) for demand in plan.demands)
    return [
        np.array([sources, destinations, rates * stretch.factor]).tobytes()
        for sources, destinations, rates in sent
    ]


def _total(plan: Plan, stretch: TrafficStretch, last_class: int) -> float:
    demands = (demand for demand in plan.demands if demand.traffic_class <= last_class)
    sizes = (demand.traffic.size * demand.rates_at(stretch.since).rates.sum() for demand in demands)
    return stretch.factor * float(sum(sizes))
