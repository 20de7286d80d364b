"""When a failure would hurt most, if the traffic or the network varies."""

from bisect import bisect_left
from collections.abc import Collection, Sequence

import numpy as np

from emulator.planning.arcs import Floats
from emulator.planning.failures.failure import Failure
from emulator.planning.failures.history import NetworkHistory
from emulator.planning.failures.under_failure import UnderFailure, under_failures

# From when, and until when.
Peak = tuple[int, int]


def worst_spans(
    history: NetworkHistory, case: Sequence[Failure], spans: list[Peak], slas: Floats, gated: Collection[str]
) -> list[Peak]:
    """The one that loses most, the fullest, and the worst for `delay_ms` and `sla_broken` if `gated`."""
    parts = under_failures(history, case)
    by_state = [_scores(part, slas) for part in parts]
    # A run measures the mean over its stretch, whatever the scenario's own faults do within that.
    starts = [one.start for one in history.stretches]
    amounts = np.array(
        [by_state[one.state][:, one.matrix] * (one.end - one.start) for one in history.stretches]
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
            one = history.stretches[at]
            amounts[at, 0] = parts[one.state].congestion.loss_at(one.matrix) * (one.end - one.start)
        exact |= rough
    losses, levels, offered, delays, late = means()
    peaks = highest(spans, losses, levels, offered) + highest(spans, levels, losses, offered)
    for figure, score in (("delay_ms", delays), ("sla_broken", late)):
        peaks += highest(spans, score, losses, levels, offered) if figure in gated and score.any() else []
    return list(dict.fromkeys(peaks))


def _scores(part: UnderFailure, slas: Floats) -> Floats:
    one, levels = part.congestion, part.levels.max(axis=0)
    return np.array([one.loss_bounds, levels, one.offered, one.unqueued_means, one.unqueued_past(slas)])


def highest(spans: list[Peak], *scores: Floats) -> list[Peak]:
    """By the first score, then the next, then by length. None if every score is 0 throughout."""
    rounded = [np.round(score / (score.max() or 1), 9) for score in scores]
    best = max(range(len(spans)), key=lambda at: (*(one[at] for one in rounded), spans[at][1] - spans[at][0]))
    return [spans[best]] if np.any(rounded) else []
