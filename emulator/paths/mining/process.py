"""An event log as a process: its steps in order, and the directly-follows graph with counts and times."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulator.errors import Caveat, InputError, quoted
from emulator.formats.logs.attributes import option_for
from emulator.formats.logs.event_log import EventLog
from emulator.formats.logs.lifecycle import are_mixed, are_paired, kind_of
from emulator.planning.arcs import Floats, Indexes

STATISTICS: dict[str, Callable[[Floats], object]] = {
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
}
_MICROSECONDS = 1e6


@dataclass(frozen=True)
class StepTimes:
    """Seconds from one step's end to the next one's. Where starts are known, the last two split the mean."""

    count: int
    mean: float = 0.0
    median: float = 0.0
    total: float = 0.0
    waiting: float | None = None
    working: float | None = None


@dataclass(frozen=True)
class DirectlyFollows:
    """`duration` and `cost` are by the chosen statistic. They are equal unless a column gives costs."""

    source: int
    target: int
    cases: int
    duration: float
    cost: float
    times: StepTimes


class Process:
    """Activities are numbered as in the log. Two more, `start` and `end`, enclose every case."""

    def __init__(self, log: EventLog, statistic: str = "mean") -> None:
        self.log = log
        self.start, self.end = len(log.activity_names), len(log.activity_names) + 1
        self.notes = list(log.notes)
        self.statistic_name, self._statistic = statistic, STATISTICS[statistic]
        # lexsort is stable, so equal times keep the order of the file.
        events = np.lexsort((log.times, log.cases))
        cases, activities = log.cases[events], log.activities[events]
        self.pairs_in_log = len(np.unique((activities[:-1] << 32 | activities[1:])[cases[:-1] == cases[1:]]))

        self._steps, began = self._pair_lifecycles(events)
        self._cases, self._activities = log.cases[self._steps], log.activities[self._steps]
        ended = log.times[self._steps]
        self._is_first = np.diff(self._cases, prepend=-1) != 0
        self._since_last = np.where(self._is_first, 0, np.diff(ended, prepend=0) / _MICROSECONDS)
        self._in_stage = (ended - began) / _MICROSECONDS
        # Work that overlaps the step before is not counted twice.
        self._working = np.minimum(self._in_stage, self._since_last)
        self.knows_starts = bool(self._in_stage.any())

    @cached_property
    def variants(self) -> Counter[tuple[int, ...]]:
        """Each sequence of activities, with the number of cases that took it."""
        return Counter({variant: len(firsts) for variant, firsts in self._first_steps.items()})

    def total_seconds(self, variant: tuple[int, ...], stretch: range) -> float:
        """From the end of the stretch's first step to the end of its last, over all the variant's cases."""
        return float(self._since_last[np.add.outer(self._first_steps[variant], np.array(stretch)[1:])].sum())

    @cached_property
    def _first_steps(self) -> dict[tuple[int, ...], list[int]]:
        activities, firsts = self._activities.tolist(), np.flatnonzero(self._is_first).tolist()
        by_variant = defaultdict(list)
        for first, last in zip(firsts, [*firsts[1:], None], strict=True):
            by_variant[tuple(activities[first:last])].append(first)
        return by_variant

    @cached_property
    def median_case_seconds(self) -> float:
        return float(np.median(np.add.reduceat(self._since_last, np.flatnonzero(self._is_first))))

    @cached_property
    def edges(self) -> dict[tuple[int, int], DirectlyFollows]:
        sources = np.where(self._is_first, self.start, np.roll(self._activities, 1))
        costs = self._since_last if self.log.costs is None else self.log.costs[self._steps]
        edges = {}
        for (source, target), steps in _groups(sources, self._activities):
            duration, cost = (
                float(np.asarray(self._statistic(values[steps]))) for values in (self._since_last, costs)
            )
            cases = 1 + int(np.count_nonzero(np.diff(self._cases[steps])))
            edges[source, target] = DirectlyFollows(source, target, cases, duration, cost, self._times(steps))
        for last, cases in Counter(self._activities[np.roll(self._is_first, -1)].tolist()).items():
            edges[last, self.end] = DirectlyFollows(last, self.end, cases, 0.0, 0.0, StepTimes(cases))
        return edges

    def stages(self) -> dict[int, tuple[StepTimes, float]]:
        """By activity: the times into it, and its own mean time from start to end."""
        return {
            activity: (self._times(steps), float(self._in_stage[steps].mean()))
            for (activity,), steps in _groups(self._activities)
        }

    def by_performer(self, and_activity: bool = False) -> dict[tuple[int, ...], StepTimes]:
        if self.log.performers is None:
            return {}
        keys = [self.log.performers[self._steps], *([self._activities] if and_activity else [])]
        return {key: self._times(steps) for key, steps in _groups(*keys)}

    def _times(self, steps: Indexes) -> StepTimes:
        # A case's first step has nothing before it to be timed from.
        timed = steps[~self._is_first[steps]]
        if not len(timed):
            return StepTimes(len(steps))
        seconds = self._since_last[timed]
        mean, working = float(seconds.mean()), float(self._working[timed].mean())
        split = (mean - working, working) if self.knows_starts else (None, None)
        return StepTimes(len(timed), mean, float(np.median(seconds)), float(seconds.sum()), *split)

    def _pair_lifecycles(self, events: Indexes) -> tuple[Indexes, Indexes]:
        """The event that ends each step, in order, and when that step began."""
        log = self.log
        began = (log.times if log.starts is None else log.starts).copy()
        kinds = self._lifecycle_kinds(events)
        if log.lifecycles is None or set(kinds) <= {"complete"} or set(kinds) <= {"prepare"}:
            return events, began[events]
        is_step = np.isin(kinds, ["start", "complete"])[log.lifecycles]
        for note, what, listed in (
            (str, "neither start nor end a step", ["prepare", "suspend", "resume"]),
            (Caveat, "withdraw, skip or abort a step", ["skip", "abort"]),
        ):
            if count := int(np.isin(kinds, listed)[log.lifecycles].sum()):
                self.notes.append(note(f"lifecycle events that {what}: {count:,}"))
        under_way: defaultdict[int, deque[int]] = defaultdict(deque)
        suspended_at: dict[int, int] = {}
        stages = (log.cases[events] << 32 | log.activities[events]).tolist()
        for event, stage, code in zip(events.tolist(), stages, log.lifecycles[events].tolist(), strict=True):
            kind, is_under_way = kinds[code], stage in under_way
            if kind in ("start", "resume") and stage in suspended_at:
                # Nobody works on a suspended step, so it counts as begun that much later.
                began[under_way[stage][0]] += log.times[event] - suspended_at.pop(stage)
                is_step[event] = False
            elif kind == "start":
                under_way[stage].append(event)
            elif kind == "suspend" and is_under_way:
                suspended_at.setdefault(stage, log.times[event])
            elif kind in ("complete", "abort") and is_under_way:
                start = under_way[stage].popleft()
                began[event], is_step[start] = began[start], False
                suspended_at.pop(stage, None)
                if not under_way[stage]:
                    del under_way[stage]
        if unfinished := [start for starts in under_way.values() for start in starts]:
            began[unfinished] = log.times[unfinished]
            self.notes.append(
                Caveat(f"steps that start but never complete, timed at their start: {len(unfinished):,}")
            )
        if not is_step.any():
            raise InputError("no step of the log is completed: each is withdrawn, skipped or aborted")
        steps = events[is_step[events]]
        return steps, began[steps]

    def _lifecycle_kinds(self, events: Indexes) -> list[str]:
        """A mark that is not known completes a step, unless it is the earlier of two that come in pairs."""
        log = self.log
        kinds = [kind_of(name) or "complete" for name in log.lifecycle_names]
        if log.lifecycles is None or kinds.count("complete") < 2:
            return kinds
        steps, marks = log.cases[events] << 32 | log.activities[events], log.lifecycles[events]
        completes = np.isin(kinds, ["complete"])[marks]
        if len(kinds) == 2 and are_paired(steps, marks == 0):
            earlier = round(marks[np.unique(steps, return_index=True)[1]].mean())
            kinds[earlier] = "start"
            self.notes.append(f"{quoted(log.lifecycle_names[earlier])} is taken to start a step")
        elif are_mixed(steps[completes], marks[completes]):
            words = [
                name for name, kind in zip(log.lifecycle_names, kinds, strict=True) if kind == "complete"
            ]
            raise InputError(
                f"cannot tell whether {quoted(words[0])} or {quoted(words[1])} completes a step, as "
                "nearly every step has several such marks; write `start` and `complete`, "
                f"or count every event with {option_for(log.columns['lifecycle'], 'ignore')}"
            )
        return kinds


def _groups(*keys: Indexes) -> Iterator[tuple[tuple[int, ...], Indexes]]:
    """Each distinct combination of keys, with the positions that have it, in order."""
    order = np.lexsort(keys[::-1])
    ordered = np.array([key[order] for key in keys])
    firsts = np.flatnonzero(np.diff(ordered, prepend=-1).any(axis=0))
    return zip(map(tuple, ordered[:, firsts].T.tolist()), np.split(order, firsts[1:]), strict=True)
