"""When each failure would hurt most, if the traffic varies."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from emulator.analysis.arcs import Floats
from emulator.errors import InputError
from emulator.scenario.plan import Plan
from emulator.studies.capacity_case import UnderFailure
from emulator.studies.failures import Failure, arcs_down
from emulator.studies.timeline import NetworkHistory, TrafficStretch, timeline_of, traffic_stretches

# From when, and until when.
Peak = tuple[int, int]


def peaks_of(plan: Plan, cases: Sequence[tuple[Failure, ...]]) -> list[list[Peak]]:
    """For each case, the stretch in which it loses most, and that in which a link is fullest if another.

    None if the traffic is steady. The loads are ECMP's, or where those cannot be had, the traffic's total.
    """
    stretches = traffic_stretches(plan)
    # Neighbouring stretches whose traffic is the same are one.
    runs = (
        [list(run) for _, run in groupby(stretches, lambda one: _described(plan, one))]
        if stretches[1:]
        else []
    )
    if len(runs) < 2:
        return [[] for _ in cases]
    spans = [(run[0].start, run[-1].end) for run in runs]
    try:
        timeline = timeline_of(plan)
    except InputError:
        totals = np.array([_total(plan, run[0]) for run in runs])
        return [_highest(spans, totals) for _ in cases]
    owners = np.repeat(np.arange(len(runs)), list(map(len, runs)))
    return [_peaks(plan, timeline, case, spans, owners.tolist()) for case in cases]


def _peaks(
    plan: Plan, timeline: NetworkHistory, case: tuple[Failure, ...], spans: list[Peak], owners: list[int]
) -> list[Peak]:
    down = arcs_down(case, timeline.states[0].situation.servers.arcs)
    failed = tuple(node for failure in case for node in failure.nodes)
    parts = [UnderFailure(state, down, failed, plan.scenario.duration) for state in timeline.states]
    by_state = [
        np.array([part.congestion.loss_bounds, part.levels.max(axis=0), part.congestion.offered])
        for part in parts
    ]
    # A run measures the mean over its stretch, whatever the scenario's own faults do within that.
    means = np.zeros((3, len(spans)))
    for one in timeline.stretches:
        start, end = spans[span := owners[one.traffic]]
        means[:, span] += by_state[one.state][:, one.matrix] * (one.end - one.start) / (end - start)
    losses, levels, offered = means
    peaks = _highest(spans, losses, levels, offered) + _highest(spans, levels, losses, offered)
    return list(dict.fromkeys(peaks))


def _highest(spans: list[Peak], *scores: Floats) -> list[Peak]:
    """By the first score, then the next, then by length. None if every score is 0 throughout."""
    rounded = [np.round(score / (score.max() or 1), 9) for score in scores]
    best = max(range(len(spans)), key=lambda at: (*(one[at] for one in rounded), spans[at][1] - spans[at][0]))
    return [spans[best]] if np.any(rounded) else []


def _described(plan: Plan, stretch: TrafficStretch) -> list[bytes]:
    sent = (demand.rates_at(stretch.since) for demand in plan.demands)
    return [
        np.array([sources, destinations, rates * stretch.factor]).tobytes()
        for sources, destinations, rates in sent
    ]


def _total(plan: Plan, stretch: TrafficStretch) -> float:
    sizes = (demand.traffic.size * demand.rates_at(stretch.since).rates.sum() for demand in plan.demands)
    return stretch.factor * float(sum(sizes))
