"""The search for better metrics, from a capacity study to a table of links."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from emulator.errors import Caveat
from emulator.network.topology import Link, Topology
from emulator.planning.arcs import Floats
from emulator.planning.metric_search import MetricSearch
from emulator.planning.situation import Mask
from emulator.scenario.faults.state import DRAINED_METRIC
from emulator.scenario.names import with_own_groups
from emulator.studies.capacity.study import CapacityStudy, Case

_NO_TIMETABLE = Caveat(
    "the table of new metrics has every link, but not the `schedule`; "
    "use it as `topology.source`, beside the schedule"
)
_SCALED = Caveat(
    "the table has `scale_bandwidth` built in, so scale by hand any bandwidth that an event states"
)


class BetterMetrics(NamedTuple):
    """`topology` has the new `metrics`. `figures` lists the changes, and what they achieve."""

    topology: Topology
    metrics: Floats
    figures: dict[str, Any]
    notes: list[str]


class Tuning:
    """`metrics` are the network's own, by arc.

    Those stay `fixed` that are down or drained throughout, or that events or a timetable set.
    """

    def __init__(self, study: CapacityStudy) -> None:
        self._study = study
        own = [link.facing(forward).metric_or_cost for link in study.links for forward in (True, False)]
        self.metrics: Floats = np.array(own, np.float64)
        in_states = np.array([one.metrics for one in study.situations])
        is_own = (
            np.isinf(in_states) | (in_states == self.metrics) | (in_states == self.metrics + DRAINED_METRIC)
        )
        self.fixed = ~is_own.all(axis=0) | (in_states >= DRAINED_METRIC).all(axis=0)
        self.fixed[2 * len(study.plan.topology.links) :] = True

    def in_force(self, metrics: Floats, in_state: Floats) -> Floats:
        is_kept = self.fixed | np.isinf(in_state)
        return np.where(is_kept, in_state, metrics + DRAINED_METRIC * (in_state >= DRAINED_METRIC))

    def search(self, failures: list[Mask]) -> MetricSearch:
        return MetricSearch(self._study.situations, self.in_force, failures, self._study.slas, self.fixed)

    def changes(self, new: Floats) -> list[dict[str, Any]]:
        return [
            {**self._study.direction(arc), "old": float(self.metrics[arc]), "new": float(new[arc])}
            for arc in np.flatnonzero(new != self.metrics).tolist()
        ]


def better_metrics(study: CapacityStudy, cases: list[Case], on_round: Callable[[], object]) -> BetterMetrics:
    plan, tuning = study.plan, Tuning(study)
    search = tuning.search(list(map(study.down_in, study.failures)))
    new = search.improved(tuning.metrics, plan.scenario.seed, on_round)
    changes = tuning.changes(new)

    def with_metrics(index: int, link: Link) -> Link:
        forth, back = (
            float(new[arc]) if changes and not tuning.fixed[arc] else link.facing(arc % 2 == 0).metric
            for arc in (2 * index, 2 * index + 1)
        )
        link = replace(link, moves=False, in_contact=True)
        return replace(link, metric=forth, reverse_metric=None if back == forth or link.one_way else back)

    links = [with_metrics(index, link) for index, link in enumerate(plan.topology.links)]
    after = study.with_metrics(partial(tuning.in_force, new)).cases(with_lp=False) if changes else cases
    figures = {"changes": changes, "before": _in_brief(cases), "after": _in_brief(after)}
    topology = replace(with_own_groups(plan.scenario.topology, plan.topology), links=links, schedule=None)
    is_scaled = plan.scenario.topology.scale_bandwidth != 1 and bool(plan.incidents)
    notes: list[str] = [*[_NO_TIMETABLE] * bool(plan.topology.schedule), *[_SCALED] * is_scaled]
    return BetterMetrics(topology, new, figures, notes)


def _in_brief(cases: list[Case]) -> dict[str, Any]:
    figures = [case.figures for case in cases]
    return {
        "intact": figures[0]["utilisation"]["max"],
        "worst": max(case["utilisation"]["max"] for case in figures),
        "cases_overloaded": sum(case["overloaded"] > 0 for case in figures),
        "cases_past_sla": sum(bool(case["sla_broken"]) for case in figures),
        "delay_ms": figures[0]["delay_ms"]["mean"],
    }
