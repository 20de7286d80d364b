"""The search for better metrics, from a capacity study to a table of links."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from emulator.analysis.metric_search import MetricSearch
from emulator.network.topology import Link, Topology
from emulator.scenario.fault_state import DRAINED_METRIC
from emulator.studies.capacity import CapacityStudy, Case


class BetterMetrics(NamedTuple):
    """`topology` has the new metrics. `figures` lists the changes, and what they achieve."""

    topology: Topology
    figures: dict[str, Any]


def better_metrics(study: CapacityStudy, cases: list[Case], on_round: Callable[[], object]) -> BetterMetrics:
    """Links that are down or drained throughout keep their metrics."""
    plan, old = study.plan, study.metrics
    fixed = old >= DRAINED_METRIC
    search = MetricSearch(
        study.arcs, study.demands, list(map(study.down_in, study.failures)), study.slas, fixed
    )
    new = search.improved(old, plan.scenario.seed, on_round)
    changed = np.flatnonzero(new != old).tolist()

    def with_metrics(index: int, link: Link) -> Link:
        forth, back = (
            float(new[arc])
            if new[arc] != old[arc] or (changed and not fixed[arc])
            else link.facing(arc % 2 == 0).metric
            for arc in (2 * index, 2 * index + 1)
        )
        return replace(link, metric=forth, reverse_metric=None if back == forth or link.one_way else back)

    links = [with_metrics(index, link) for index, link in enumerate(plan.topology.links)]
    after = CapacityStudy(plan, study.failures, new).cases(with_lp=False) if changed else cases
    figures = {
        "changes": [
            {**study.direction(arc), "old": float(old[arc]), "new": float(new[arc])} for arc in changed
        ],
        "before": _in_brief(cases),
        "after": _in_brief(after),
    }
    return BetterMetrics(replace(plan.topology, links=links), figures)


def _in_brief(cases: list[Case]) -> dict[str, Any]:
    figures = [case.figures for case in cases]
    return {
        "intact": figures[0]["utilisation"]["max"],
        "worst": max(case["utilisation"]["max"] for case in figures),
        "cases_overloaded": sum(case["overloaded"] > 0 for case in figures),
        "cases_past_sla": sum(bool(case["sla_broken"]) for case in figures),
        "delay_ms": figures[0]["delay_ms"]["mean"],
    }
