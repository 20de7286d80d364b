"""Gathers frames into the bins of a chart, as page/charts/bins.js does and explains."""

import numpy as np

from emulator.network.units import SECOND
from emulator.planning.arcs import Floats
from emulator.record.frames import DROP_REASONS
from emulator.record.outline import RunRecord

_BINS = 120
_SHORTEST_S, _LONGEST_REFILL_S = 0.01, 1


def bins_of(record: RunRecord) -> list[int]:
    """The first frame of each, and then the one after the last."""
    frames = record.timeline.frames
    series = np.concatenate([frame.part("series") for frame in frames])
    times = np.array([0, *(frame.end for frame in frames)]) / SECOND
    drops = np.cumsum([0, *np.sum([series[reason] for reason in DROP_REASONS], axis=0)])
    width, shortest = 0.99 * times[-1] / _BINS, min(_SHORTEST_S, times[-1] / (2 * _BINS))
    changed = (frame.end / SECOND for frame in frames if "link_states" in frame.parts)
    changes = np.array(sorted({*changed, *(event.at_s for event in record.outline.events), times[-1]}))
    is_skipped, firsts, after_a_change = series["skipped_s"] > 0, [0], []
    for index, start in enumerate(times[1:-1], start=1):
        held, room = start - times[firsts[-1]], changes[np.searchsorted(changes, start)] - start
        resumes = is_skipped[index - 1] > is_skipped[index] and room > min(width / 2, _LONGEST_REFILL_S)
        is_full = held >= width and room >= width / 2
        if held >= shortest and (
            room == 0 or resumes or is_full or is_skipped[index] > is_skipped[index - 1]
        ):
            firsts.append(index)
            after_a_change.append(room == 0 or resumes)
    firsts.append(len(frames))
    bursts = [
        _end_of_burst(times, drops, first, last, shortest)
        for first, last, may_have_one in zip(firsts[1:], firsts[2:], after_a_change, strict=False)
        if may_have_one
    ]
    if len(firsts) > 2 and times[-1] - times[firsts[-2]] < shortest:
        firsts.pop()
    return sorted([*firsts, *filter(None, bursts)])


def _end_of_burst(times: Floats, drops: Floats, first: int, last: int, shortest: float) -> int | None:
    seconds, lost = times[first : last + 1] - times[first], drops[first : last + 1] - drops[first]
    excess = (lost - seconds * lost[-1] / seconds[-1]) * (
        np.minimum(seconds, seconds[-1] - seconds) >= shortest
    )
    at = int(excess.argmax())
    stands_out = lost[at] * (seconds[-1] - seconds[at]) > 2 * (lost[-1] - lost[at]) * seconds[at]
    return first + at if excess[at] >= 2 and stands_out else None


def steady_bins(record: RunRecord, bins: list[int]) -> list[int]:
    """For throughput: joined for as long as the arrivals keep within one packet of a steady rate."""
    frames = record.timeline.frames
    series = np.concatenate([frame.part("series") for frame in frames])
    so_far = np.cumsum([series["delivered"], series["delivered_bytes"]], axis=1)
    packets, sizes = np.pad(so_far, ((0, 0), (1, 0)))[:, bins]
    times = np.array([0, *(frame.end for frame in frames)])[bins] / SECOND

    def is_steady(run: slice) -> bool:
        count, size, seconds = (one[run] - one[run.start] for one in (packets, sizes, times))
        ahead = size - size[-1] * seconds / seconds[-1]
        return bool(np.diff(count).all() and (abs(ahead) <= size[-1] / count[-1]).all())

    firsts = [0]
    for at in range(1, len(bins) - 1):
        if "link_states" in frames[bins[at] - 1].parts or not is_steady(slice(firsts[-1], at + 2)):
            firsts.append(at)
    return [*(bins[at] for at in firsts), bins[-1]]
