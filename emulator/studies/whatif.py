"""Each failure in turn, ranked by its damage."""

import itertools
import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from emulator.errors import InputError
from emulator.network.limits import check_count
from emulator.network.reachability import cut_sets
from emulator.network.topology import Topology
from emulator.network.units import SECOND
from emulator.scenario.fault_state import FaultState
from emulator.scenario.plan import Plan
from emulator.studies.failures import Failure, single_failures
from emulator.studies.job import Job, Outcome
from emulator.studies.study import MOST_RUNS, Study

# What real networks run, and it follows their metrics.
DEFAULT_ROUTER = "link-state"


def what_if(plan: Plan, kinds: Collection[str], pairs: bool, at: int | None, study: Study) -> dict[str, Any]:
    scenario = plan.scenario
    at = scenario.warmup + (scenario.duration - scenario.warmup) // 4 if at is None else at
    if at >= scenario.duration:
        raise InputError(
            f"the failures must come before the end, at {scenario.duration / SECOND:g}s", "--fail-at"
        )
    singles = single_failures(plan, kinds)
    check_count(len(singles) + pairs * math.comb(len(singles), 2), MOST_RUNS, "runs")
    cases = [(single,) for single in singles] + (list(itertools.combinations(singles, 2)) if pairs else [])
    intact = Job.of(plan, study.stays_here)
    failing = [replace(intact, failures=sum((one.events for one in case), ()), fail_at=at) for case in cases]
    baseline, *outcomes = study.run([intact, *failing])

    # Events are listed in time order, and these come last among those at their time.
    first_event = sum(incident.at <= at for incident in plan.incidents)
    rows = [
        {
            "failed": " + ".join(failure.name for failure in case),
            "label": " + ".join(failure.label for failure in case),
            "kind": "+".join(failure.kind for failure in case),
            **_damage(outcome, slice(first_event, first_event + len(job.failures))),
        }
        for case, job, outcome in zip(cases, failing, outcomes, strict=True)
    ]
    rows.sort(key=_rank)
    return {
        "router": plan.router.name,
        "sampling": plan.sampling,
        "at_s": at / SECOND,
        "baseline": _damage(baseline, slice(0)),
        "single_points": _single_points(plan.topology, singles),
        "cases": rows,
    }


def _rank(row: dict[str, Any]) -> tuple[float, ...]:
    utilisation = row["utilisation"] and row["utilisation"]["max"]
    # TCP slows down rather than lose packets, so its damage shows in what it gets done.
    tcp = row.get("tcp") or {"unfinished": 0, "completion_ms": {"mean": 0}, "goodput_bps": 0}
    return (
        row["ok"],
        -tcp["unfinished"],
        -(tcp["completion_ms"]["mean"] or 0),
        tcp["goodput_bps"],
        *(-(figure or 0) for figure in (row["loss"], row["pairs_cut"], row["delay_ms"], utilisation)),
    )


def _single_points(topology: Topology, singles: list[Failure]) -> list[str]:
    """Those that, in the intact network, leave some surviving pair with no path."""
    intact = FaultState(topology).reachable()

    def cuts_off(failure: Failure) -> bool:
        state = FaultState(topology)
        state.apply(failure.fault)
        return any(cut_sets(intact, state.reachable(), state.running_endpoints()))

    return [f"{failure.kind} {failure.label}" for failure in singles if cuts_off(failure)]


def _damage(outcome: Outcome, own_events: slice) -> dict[str, Any]:
    run = outcome.summary
    if run is None:
        return {
            "ok": False,
            "error": outcome.error,
            "missed": [],
            **dict.fromkeys(
                ("loss", "pairs_cut", "recovery_s", "delay_ms", "utilisation", "sla_broken", "digest")
            ),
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
        "utilisation": run["utilisation"],
        "sla_broken": run["sla_broken"],
        "digest": run["digest"],
        **({"tcp": run["tcp"]} if "tcp" in run else {}),
    }
