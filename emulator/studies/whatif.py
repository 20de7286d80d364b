"""Each failure in turn, ranked by its damage."""

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from emulator.errors import InputError
from emulator.network.limits import check_count
from emulator.network.reachability import cut_sets
from emulator.network.topology import Topology
from emulator.network.units import SECOND
from emulator.scenario.changes import Fault, LinkFailure, NodeFailure
from emulator.scenario.fault_state import FaultState
from emulator.scenario.names import network_names
from emulator.scenario.plan import Plan
from emulator.studies.job import Job, Outcome
from emulator.studies.study import MOST_RUNS, Study

KINDS = ("links", "nodes", "groups")
# What real networks run, and it follows their metrics.
DEFAULT_ROUTER = "link-state"


@dataclass(frozen=True)
class Failure:
    kind: str
    name: str
    links: frozenset[int]
    node: int | None = None

    @property
    def event(self) -> tuple[str, str]:
        return "crash" if self.kind == "node" else "fail", self.name

    @property
    def fault(self) -> Fault:
        directions = [(link, forward) for link in self.links for forward in (True, False)]
        return LinkFailure(0, directions) if self.node is None else NodeFailure(0, self.node)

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
    intact = Job.of(plan)
    failing = (replace(intact, failures=tuple(one.event for one in case), fail_at=at) for case in cases)
    baseline, *outcomes = study.run([intact, *failing])

    # Events are listed in time order, and these come last among those at their time.
    first_event = sum(incident.at <= at for incident in plan.incidents)
    rows = [
        {
            "failed": " + ".join(failure.name for failure in case),
            "label": " + ".join(failure.label(plan.topology) for failure in case),
            "kind": "+".join(failure.kind for failure in case),
            **_damage(outcome, slice(first_event, first_event + len(case))),
        }
        for case, outcome in zip(cases, outcomes, strict=True)
    ]
    rows.sort(key=lambda row: (row["ok"], *(-(row[key] or 0) for key in ("loss", "pairs_cut", "delay_ms"))))
    return {
        "router": plan.router.name,
        "at_s": at / SECOND,
        "baseline": _damage(baseline, slice(0)),
        "single_points": _single_points(plan.topology, singles),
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


def _single_points(topology: Topology, singles: list[Failure]) -> list[str]:
    """Those that, in the intact network, leave some surviving pair with no path."""
    intact = FaultState(topology).reachable()

    def cuts_off(failure: Failure) -> bool:
        state = FaultState(topology)
        state.apply(failure.fault)
        return any(cut_sets(intact, state.reachable(), state.running_nodes()))

    return [f"{failure.kind} {failure.label(topology)}" for failure in singles if cuts_off(failure)]


def _damage(outcome: Outcome, own_events: slice) -> dict[str, Any]:
    run = outcome.summary
    if run is None:
        return {
            "ok": False,
            "error": outcome.error,
            "missed": [],
            **dict.fromkeys(("loss", "pairs_cut", "recovery_s", "delay_ms", "digest")),
        }
    recoveries = [event["recovery_s"] for event in run["events"][own_events]]
    missed = [f"{check['figure']} {check['condition']}" for check in run["expect"] if not check["ok"]]
    return {
        "ok": not missed,
        "error": None,
        "missed": missed,
        "loss": run["loss"],
        "pairs_cut": run["pairs_cut"],
        "recovery_s": None if None in recoveries else max(filter(None, recoveries), default=0.0),
        "delay_ms": run["delay_ms"]["mean"],
        "digest": run["digest"],
    }
