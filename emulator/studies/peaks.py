"""When each failure would hurt most, if the traffic or the network varies."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from emulator.errors import InputError
from emulator.network.units import SECOND
from emulator.planning.arcs import Floats
from emulator.scenario.plan import Plan
from emulator.studies.capacity.failure_case import UnderFailure
from emulator.studies.failures import Failure, arcs_down
from emulator.studies.timeline import NetworkHistory, TrafficStretch, timeline_of, traffic_stretches

# From when, and until when.
Peak = tuple[int, int]
# In a shorter state, the routes' moving would outweigh the state itself.
_LASTING = 10 * SECOND


def peaks_of(plan: Plan, cases: Sequence[tuple[Failure, ...]]) -> list[list[Peak]]:
    """For each case, the stretch in which it loses most, and the worst for the other figures.

    None if all is steady. The loads are ECMP's, or where those cannot be had, the traffic's total.
    """
    stretches = traffic_stretches(plan)
    # Neighbouring stretches whose traffic is the same are one.
    runs = (
        [list(run) for _, run in groupby(stretches, lambda one: _described(plan, one))]
        if stretches[1:]
        else []
    )
    spans = [(run[0].start, run[-1].end) for run in runs] if runs[1:] else []
    if not spans and not (plan.incidents and plan.scenario.duration > _LASTING):
        return [[] for _ in cases]
    try:
        timeline = timeline_of(plan)
    except InputError:
        totals = np.array([_total(plan, run[0]) for run in runs])
        return [_highest(spans, totals) if spans else [] for _ in cases]
    # So is a state of the network that lasts, such as a maintenance window.
    if len({one.state for one in timeline.stretches}) > 1:
        spans += [(one.start, one.end) for one in timeline.stretches if one.end - one.start >= _LASTING]
    return [_peaks(plan, timeline, case, sorted(set(spans))) if spans else [] for case in cases]


def _peaks(plan: Plan, timeline: NetworkHistory, case: tuple[Failure, ...], spans: list[Peak]) -> list[Peak]:
    down = arcs_down(case, timeline.states[0].situation.servers.arcs)
    failed = tuple(node for failure in case for node in failure.nodes)
    parts = [UnderFailure(state, down, failed, plan.scenario.duration) for state in timeline.states]
    count = len(plan.topology.nodes)
    slas = np.full(count**2, np.inf)
    slas[[source * count + destination for source, destination in plan.slas]] = list(plan.slas.values())
    by_state = [
        np.array(
            [
                one.loss_bounds,
                part.levels.max(axis=0),
                one.offered,
                one.unqueued_means,
                one.unqueued_past(slas),
            ]
        )
        for part in parts
        for one in [part.congestion]
    ]
    # A run measures the mean over its stretch, whatever the scenario's own faults do within that.
    starts = [one.start for one in timeline.stretches]
    amounts = np.array(
        [by_state[one.state][:, one.matrix] * (one.end - one.start) for one in timeline.stretches]
    )
    within = [range(bisect_left(starts, start), bisect_left(starts, end)) for start, end in spans]

    def means() -> Floats:
        sums = np.array([amounts[one.start : one.stop].sum(axis=0) for one in within])
        by_span: Floats = sums.T / np.array([end - start for start, end in spans])
        return by_span

    # The losses are upper bounds, so the highest is worked out until it is one that has been.
    exact: set[int] = set()
    while rough := set(within[int(means()[0].argmax())]) - exact:
        for at in rough:
            one = timeline.stretches[at]
            amounts[at, 0] = parts[one.state].congestion.loss_at(one.matrix) * (one.end - one.start)
        exact |= rough
    losses, levels, offered, delays, late = means()
    peaks = _highest(spans, losses, levels, offered) + _highest(spans, levels, losses, offered)
    gated = {one.figure.partition(".")[0] for one in plan.expectations}
    for figure, score in (("delay_ms", delays), ("sla_broken", late)):
        peaks += _highest(spans, score, losses, levels, offered) if figure in gated and score.any() else []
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
