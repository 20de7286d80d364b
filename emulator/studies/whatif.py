"""Each failure in turn, ranked by its damage."""

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from emulator.errors import InputError
from emulator.network.description import pairs_reachable
from emulator.network.limits import check_count
from emulator.network.topology import Topology
from emulator.network.units import SECOND
from emulator.scenario.amend import with_event, without_traffic_of
from emulator.scenario.names import network_names
from emulator.scenario.plan import Plan
from emulator.studies.job import Job, Outcome
from emulator.studies.study import MOST_RUNS, Study

KINDS = ("links", "nodes", "groups")


@dataclass(frozen=True)
class Failure:
    kind: str
    name: str
    links: frozenset[int]
    node: int | None = None

    def label(self, topology: Topology) -> str:
        return topology.label(topology.links[min(self.links)]) if self.kind == "link" else self.name


def what_if(plan: Plan, kinds: Collection[str], pairs: bool, at: int | None, study: Study) -> dict[str, Any]:
    scenario = plan.scenario
    at = scenario.warmup + (scenario.duration - scenario.warmup) // 4 if at is None else at
    if at >= scenario.duration:
        raise InputError(f"the failures must come before the end, at {scenario.duration / SECOND:g}s", "--at")
    singles = [failure for failure in _failures(plan) if f"{failure.kind}s" in kinds]
    if not singles:
        raise InputError(f"the scenario has no {' or '.join(kinds)} to fail", "--only")
    check_count(len(singles) + pairs * math.comb(len(singles), 2), MOST_RUNS, "runs")
    cases = [(single,) for single in singles] + (list(itertools.combinations(singles, 2)) if pairs else [])
    plans = [_with_failures(plan, case, at) for case in cases]
    baseline, *outcomes = study.run([Job.of(one) for one in (plan, *plans)])

    # Events are listed in time order, and these come last among those at their time.
    first_event = sum(incident.at <= at for incident in plan.incidents)
    rows = [
        {
            "failed": " + ".join(failure.name for failure in case),
            "label": " + ".join(failure.label(plan.topology) for failure in case),
            "kind": "+".join(failure.kind for failure in case),
            "pairs_cut": _pairs_cut(plan, case),
            **_damage(outcome, slice(first_event, first_event + len(case))),
        }
        for case, outcome in zip(cases, outcomes, strict=True)
    ]
    single_points = [f"{row['kind']} {row['label']}" for row in rows[: len(singles)] if row["pairs_cut"]]
    rows.sort(key=lambda row: (row["ok"], -(row["loss"] or 0), -row["pairs_cut"], -(row["delay_ms"] or 0)))
    return {
        "at_s": at / SECOND,
        "baseline": _damage(baseline, slice(0)),
        "single_points": single_points,
        "cases": rows,
    }


def _failures(plan: Plan) -> list[Failure]:
    topology = plan.topology
    names = network_names(plan.scenario.topology, topology)
    failures = [Failure("link", link.id, frozenset([index])) for index, link in enumerate(topology.links)]
    failures += [Failure("node", node.name, frozenset(), index) for index, node in enumerate(topology.nodes)]
    for group in names.groups:
        failures.append(Failure("group", group, frozenset(link for link, _ in names.groups[group])))
    return failures


def _with_failures(plan: Plan, case: tuple[Failure, ...], at: int) -> Plan:
    for failure in case:
        plan = with_event(plan, {"crash" if failure.kind == "node" else "fail": failure.name}, at)
    # No routing can save a dead node's own traffic, so counting it would fail every node.
    return without_traffic_of(plan, [failure.name for failure in case if failure.kind == "node"])


def _pairs_cut(plan: Plan, case: tuple[Failure, ...]) -> int:
    """Ordered pairs of surviving nodes that had a path and now have none."""
    topology, dead = plan.topology, {failure.node for failure in case if failure.node is not None}
    left = [
        link
        for index, link in enumerate(topology.links)
        if not dead & {link.source, link.target} and not any(index in failure.links for failure in case)
    ]
    return pairs_reachable(topology, dead) - pairs_reachable(replace(topology, links=left), dead)


def _damage(outcome: Outcome, own_events: slice) -> dict[str, Any]:
    run = outcome.summary
    if run is None:
        return {
            "ok": False,
            "error": outcome.error,
            "missed": [],
            **dict.fromkeys(("loss", "recovery_s", "delay_ms", "digest")),
        }
    recoveries = [event["recovery_s"] for event in run["events"][own_events]]
    missed = [f"{check['figure']} {check['condition']}" for check in run["expect"] if not check["ok"]]
    return {
        "ok": not missed,
        "error": None,
        "missed": missed,
        "loss": run["loss"],
        "recovery_s": None if None in recoveries else max(recoveries, default=0.0),
        "delay_ms": run["delay_ms"]["mean"],
        "digest": run["digest"],
    }
