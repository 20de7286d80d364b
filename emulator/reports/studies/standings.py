"""Which routers of a comparison differ by more than chance. They meet the same traffic at each seed."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations
from statistics import fmean
from typing import Any, Literal, NamedTuple

from emulator.reports.handed import handed_text
from emulator.reports.studies.comparison_columns import columns_of
from emulator.reports.summary_figures import Compared, Figures
from emulator.studies.compare import Comparison, Group
from emulator.studies.figures import figure_at
from emulator.studies.intervals import Interval, paired_difference

Verdict = Literal["better", "worse", "tie", "unknown"]
_SLIGHT_LOSS = 0.001


class Difference(NamedTuple):
    """`group`'s figure less `other`'s, over the `seeds` that both finished. `verdict` is said of `group`."""

    column: Compared
    group: Group
    other: Group
    seeds: int
    interval: Interval | None
    verdict: Verdict

    @property
    def winner(self) -> Group | None:
        return {"better": self.group, "worse": self.other}.get(self.verdict)

    def as_json(self) -> dict[str, Any]:
        mean, margin = self.interval or (None, None)
        pair = {"router": self.group.router, "against": self.other.router, "varied": self.group.values}
        found = {"seeds": self.seeds, "mean": mean, "margin": margin, "verdict": self.verdict}
        handed = {"handed": handed_text(self.group.runs), "against_handed": handed_text(self.other.runs)}
        return {"figure": self.column.name, **pair, **found, **handed}


class Standings:
    """If all routers are alike, the chance of a winner anywhere in it is at most 5%."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.columns = comparison, columns_of(comparison)
        self.headline = next(column for column in self.columns if column.headline)
        by_setting = defaultdict(list)
        for group in comparison.groups:
            by_setting[tuple(group.varied.values())].append(group)
        self.settings: list[list[Group]] = list(by_setting.values())
        pairings = [
            _Pairing(column, *pair)
            for groups in self.settings
            for column in self.columns
            for pair in combinations(groups, 2)
        ]
        comparisons = _left_by_holm(pairings)
        self.differences = [one.judged(comparisons, comparison.seeds) for one in pairings]
        self._by_group: defaultdict[tuple[str, Group], list[Difference]] = defaultdict(list)
        for one in self.differences:
            for group in (one.group, one.other):
                self._by_group[one.column.name, group].append(one)

    @property
    def has_intervals(self) -> bool:
        return bool(self.differences) and self.comparison.seeds > 1

    def of(self, group: Group, column: Compared) -> list[Difference]:
        """Against each other router at its setting."""
        return self._by_group[column.name, group]

    def is_best(self, group: Group, column: Compared) -> bool:
        return {one.winner for one in self.of(group, column)} == {group}


class _Pairing:
    def __init__(self, column: Compared, group: Group, other: Group) -> None:
        self._column, self._groups = column, (group, other)
        theirs = {run["seed"]: run for run in other.runs}
        self._runs = [(run, theirs[run["seed"]]) for run in group.runs if run["seed"] in theirs]
        self._figures = list(self._by_side(self._figure))
        self._step = max((column.step(run) for runs in self._runs for run in runs), default=0)

    @property
    def evidence(self) -> tuple[object, ...]:
        return self._column.name, *map(tuple, self._figures)

    def interval(self, comparisons: int) -> Interval | None:
        ours, theirs = self._figures
        if not ours or None in (*ours, *theirs):
            return None
        return paired_difference(ours, theirs, comparisons=comparisons, step=self._step)

    def judged(self, comparisons: int, seeds: int) -> Difference:
        found = self.interval(comparisons)
        return Difference(self._column, *self._groups, len(self._runs), found, self._verdict(found, seeds))

    def _verdict(self, found: Interval | None, seeds: int) -> Verdict:
        if not found or found.margin is None:
            return "unknown"
        unended = list(map(sum, self._by_side(self._column.unended)))
        if not found.excludes_zero:
            # Two floors that agree say nothing of the figures above them.
            return "unknown" if any(unended) else "tie"
        ahead = int((found.mean > 0) != self._column.highest_is_best)
        # No router wins by what it left out.
        if len(self._groups[ahead].runs) < seeds or unended[ahead] > unended[1 - ahead]:
            return "unknown"
        if path := self._column.flattered_by:
            losses = list(map(fmean, self._by_side(lambda run: figure_at(run, path) or 0)))
            if losses[ahead] > losses[1 - ahead] + _SLIGHT_LOSS:
                return "unknown"
        return "worse" if ahead else "better"

    def _by_side(self, figure: Callable[[Figures], Any]) -> Iterator[list[Any]]:
        return ([figure(runs[side]) for runs in self._runs] for side in (0, 1))

    def _figure(self, run: Figures) -> float | None:
        return self._column.if_absent(run) if (found := self._column.find(run)) is None else found


def _left_by_holm(pairings: list[_Pairing]) -> int:
    """How many comparisons the intervals must allow for, by Holm's method: those that remain ties.

    Figures that are equal at every seed could never name a winner, and so do not count. Nor do those that
    come again, as they do at a setting that neither router has.
    """
    distinct = {one.evidence: one for one in pairings}.values()
    ties = [one for one in distinct if (found := one.interval(1)) and found.margin is not None and any(found)]
    while ties:
        left = [one for one in ties if (found := one.interval(len(ties))) and not found.excludes_zero]
        if len(left) == len(ties):
            break
        ties = left
    return max(len(ties), 1)
