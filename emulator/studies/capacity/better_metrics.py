"""A scenario's better metrics, what they achieve, and the order in which to change them."""

from dataclasses import replace
from typing import Any

from emulator.errors import InputError
from emulator.network.topology import Link
from emulator.planning.arcs import FULL, Floats
from emulator.planning.failures.failure import Outage
from emulator.planning.metrics.annealing import MOST_WHOLE_WORK, Annealing
from emulator.planning.metrics.order import safe_order
from emulator.planning.metrics.robust import Tuning
from emulator.planning.sizing import Sizing
from emulator.studies.capacity.judged_levels import JudgedLevels
from emulator.studies.capacity.study import CapacityStudy


class BetterMetrics:
    """`metrics` are by arc, and `study` is of the network with them. Both are as given if none are better."""

    def __init__(
        self, study: CapacityStudy, outages: list[Outage], limit: float | None, sizing: Sizing | None
    ) -> None:
        self._given, self._outages, self._tuning = study, outages, Tuning(study, outages)
        self._limit = limit
        own, self._trial = self._tuning.metrics, self._tuning.trial()
        if len(outages[-1]) > 1 and self._trial.whole_work > MOST_WHOLE_WORK:
            raise InputError(
                "there are too many pairs of failures to search for metrics that suit them all; "
                "search without --pairs, and then try the new table with it",
                "--better-metrics",
            )
        self._whole = self._tuning.as_whole_numbers(own)
        annealing = Annealing(self._trial, own, self._whole, self._tuning.fixed, limit, sizing)
        self.metrics = annealing.improved(study.seed)
        # The search goes by the estimate, so it may have raised the ceiling.
        if study.ceilings and self.metrics is not own and self._peak(self.metrics) > self._peak(own):
            self.metrics = own
        self.study = study if self.metrics is own else self._with(self.metrics)

    def figures(self, before: list[dict[str, Any]], after: list[dict[str, Any]]) -> dict[str, Any]:
        """Of the cases under the old and the new metrics, with the intact network first."""
        own, new = self._tuning.metrics, self.metrics
        # Metrics on two scales cannot be mixed.
        order = safe_order(self._trial, own, new) if self._whole is own else None
        changes, on_the_way = list[dict[str, Any]](), own.copy()
        for step, arcs in enumerate(order.steps if order else (), start=1):
            on_the_way[arcs] = new[arcs]
            progress = {"step": step, "worst": self._peak(on_the_way)}
            changes += [change | progress for change in self._tuning.changes(new, arcs)]
        if (
            order
            and self._given.ceilings
            and max([0, *(one["worst"] for one in changes)]) > self._peak(own) * FULL
        ):
            order = None
        unordered = [change | {"step": None, "worst": None} for change in self._tuning.changes(new)]
        # Half a step is judged by the estimate alone.
        by_arc = order and order.by_arc and not self._given.ceilings
        highest = max(case.get("ceiling", case["utilisation"]["max"]) for case in after)
        return {
            "changes": changes if order else unordered,
            "safe_order": order and ("by direction" if by_arc else "by link"),
            "before": _in_brief(before),
            "after": _in_brief(after),
            "keeps_limit": highest <= self._limit * FULL if self._limit else None,
        }

    def _peak(self, metrics: Floats) -> float:
        peak = float(self._trial.whole(metrics).worst.max())
        if self._given.ceilings:
            judged = JudgedLevels(self._with(metrics))
            for outage in self._outages:
                peak = max(peak, float(judged.of(outage, peak).max()))
        return peak

    def _with(self, metrics: Floats) -> CapacityStudy:
        def changed(index: int, link: Link) -> Link:
            forth, back = (
                link.facing(arc % 2 == 0).metric if self._tuning.fixed[arc] else float(metrics[arc])
                for arc in (2 * index, 2 * index + 1)
            )
            return replace(link, metric=forth, reverse_metric=None if back == forth or link.one_way else back)

        return self._given.with_links(
            [changed(*numbered) for numbered in enumerate(self._given.topology.links)]
        )


def _in_brief(figures: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "intact": figures[0]["utilisation"]["max"],
        "worst": max(case["utilisation"]["max"] for case in figures),
        **({"ceiling": max(case["ceiling"] for case in figures)} if "ceiling" in figures[0] else {}),
        "cases_overloaded": sum(case["overloaded"] > 0 for case in figures),
        "cases_past_sla": sum(bool(case["sla_broken"]) for case in figures),
        "delay_ms": figures[0]["delay_ms"]["mean"],
    }
