"""Each failure in turn, ranked by its damage."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from emulator.engine.measures.summary import longest
from emulator.engine.measures.summary_types import Summary
from emulator.errors import Caveat, InputError
from emulator.network.limits import check_count
from emulator.network.reachability import cut_sets
from emulator.network.topology import Topology
from emulator.network.units import SECOND
from emulator.planning.failures.failure import Failure, together
from emulator.planning.failures.peaks import Peak
from emulator.scenario.amend import with_failures, within
from emulator.scenario.expect import ExpectationResult, missed, subject_of
from emulator.scenario.faults.changes import LinkAdded, LinkFailure
from emulator.scenario.faults.state import FaultState, in_time_order
from emulator.scenario.notes import Notes, notes_as_json, notes_from_json
from emulator.scenario.plan import Plan
from emulator.studies.failures import single_failures
from emulator.studies.figures import KEPT, has_acks, rank, without_acks
from emulator.studies.job import Job, Outcome
from emulator.studies.peaks import peaks_of
from emulator.studies.study import MOST_RUNS, Study

_AT_THE_PEAK = ("loss", "delay_ms", "utilisation", "peak_utilisation", "sla_broken")
# The figures that hold for any stretch. The others, such as `sent`, mean nothing for a part of a run.
_OF_A_STRETCH = (*_AT_THE_PEAK, "pairs_cut", "cost_ms", "hops", "stretch")


@dataclass(frozen=True)
class Failures:
    """`events` are verbs with their targets. With a `span`, only that is judged."""

    events: tuple[tuple[str, str], ...]
    begins_at: int
    span: Peak | None = None

    @property
    def family(self) -> Peak | None:
        return self.span

    def applied_to(self, plan: Plan) -> Plan:
        failed = with_failures(plan, self.events, self.begins_at)
        return within(failed, *self.span) if self.span else failed


def what_if(plan: Plan, kinds: Collection[str], pairs: bool, at: int | None, study: Study) -> dict[str, Any]:
    scenario, is_time_given = plan.scenario, at is not None
    at = _a_quarter_into(scenario.warmup, scenario.duration) if at is None else at
    if at >= scenario.duration:
        raise InputError(
            f"the failures must come before the end, at {scenario.duration / SECOND:g}s", "--fail-at"
        )
    singles = single_failures(plan, kinds, at)
    check_count(len(singles) + pairs * math.comb(len(singles), 2), MOST_RUNS, "runs")
    cases = [(), *((single,) for single in singles), *(itertools.combinations(singles, 2) if pairs else ())]
    intact, peaks = Job.of(plan, study.has_classes), peaks_of(plan, cases)

    changes = {at for at, _, _ in in_time_order(plan.incidents)}
    changes |= {at for demand in plan.demands for at in demand.change_times[1:]}

    def runs_of(case: tuple[Failure, ...], its_peaks: list[Peak]) -> list[Failures]:
        """The whole run, one for each peak, and one from the start if the failure would miss something."""
        whole = Failures(together(case).events, at)
        if is_time_given:
            return [whole]
        # A link that an event adds cannot fail before it is there.
        earliest = max((_added_at(plan, link) for one in case for link in one.links), default=0)
        at_peaks = [
            replace(whole, begins_at=max(min(at, _a_quarter_into(*peak)), earliest), span=peak)
            for peak in its_peaks
            if max(earliest, peak[0]) < peak[1] - 1
        ]
        start = max(earliest, scenario.warmup)
        is_late = any(start < change <= at for change in changes)
        return [whole, *at_peaks, *[replace(whole, begins_at=start)] * is_late]

    planned = list(map(runs_of, cases, peaks))
    jobs = [replace(intact, amendment=one) for of_case in planned for one in of_case]
    as_it_is, *finished = study.run([intact, *jobs])
    outcomes, notes = iter(finished), Notes(plan.notes)
    notes.add(
        *(note for one in (as_it_is, *finished) if one.summary for note in notes_from_json(one.summary))
    )
    # Events are listed in time order, and these come last among those at their time.
    first_event = sum(incident.at <= at for incident in plan.incidents)
    unharmed, *harmed = ([(one, next(outcomes)) for one in of_case] for of_case in planned)
    baseline = _damage(unharmed, as_it_is, first_event)
    rows = [
        {
            "failed": failure.name,
            "label": failure.label,
            "kind": failure.kind,
            **_damage(runs, runs[0][1], first_event),
        }
        for failure, runs in zip(map(together, cases[1:]), harmed, strict=True)
    ]
    rows.sort(key=rank)
    return {
        "router": plan.router.name,
        "handed": plan.router.handed,
        "sampling": plan.sampling,
        "at_s": at / SECOND,
        "varies": any(map(_stretches, (unharmed, *harmed))),
        "baseline": baseline,
        "single_points": _single_points(plan.topology, singles),
        "cases": rows,
        **notes_as_json([*notes, *(_late_failures(at, peaks[1:]) if is_time_given else ())]),
    }


def _a_quarter_into(start: int, end: int) -> int:
    return start + (end - start) // 4


def _added_at(plan: Plan, link: int) -> int:
    if link < len(plan.topology.links):
        return 0
    times = [at for at, _, change in in_time_order(plan.incidents) if isinstance(change, LinkAdded)]
    return times[link - len(plan.topology.links)]


def _late_failures(at: int, peaks: list[list[Peak]]) -> list[str]:
    if not (passed := [start for of_case in peaks for start, end in of_case if end <= at]):
        return []
    late = (
        f"the failures at {at / SECOND:g} s come after a peak of the traffic, at {min(passed) / SECOND:g} s"
    )
    return [Caveat(f"{late}; with no time given, each is also judged at its peak")]


def _single_points(topology: Topology, singles: list[Failure]) -> list[str]:
    """Those that, in the intact network, leave some surviving pair with no path."""
    intact = FaultState(topology).reachable()

    def cuts_off(failure: Failure) -> bool:
        state = FaultState(topology)
        directions = [(link, way) for link in failure.links for way in (True, False)]
        state.apply(LinkFailure(0, directions, nodes=failure.nodes))
        return any(cut_sets(intact, state.reachable(), state.running_endpoints()))

    return [f"{failure.kind} {failure.label}" for failure in singles if cuts_off(failure)]


def _damage(runs: list[tuple[Failures, Outcome]], gated: Outcome, first_event: int) -> dict[str, Any]:
    """Of one case, whose first run counts from the failures' time to the end.

    `gated` is held to every expectation. It is that run, or with nothing failed, the scenario's own.
    """
    summaries, whole = (
        [(failures, outcome.summary) for failures, outcome in runs if outcome.summary],
        gated.summary,
    )
    if not whole or len(summaries) < len(runs):
        error = gated.error or next(outcome.error for _, outcome in runs if not outcome.summary)
        unknown = [*_AT_THE_PEAK, "at_s", "classes", "whole_run"]
        unknown += ["pairs_cut", "unrouted_bps", "recovery_s", "digest", "lost_bytes", "losses"]
        return {"ok": False, "error": error, "missed": [], "missed_values": [], **dict.fromkeys(unknown)}
    (failures, run), others = summaries[0], _stretches(runs)
    # Of runs that are as bad, a peak says best when that is.
    judged = sorted([(failures, run), *others], key=lambda one: not one[0].span)
    worst, _ = max(judged, key=lambda one: _harm(one[1]))
    checks = (check for _, one in judged if one["loss"] is not None for check in _of_a_stretch(one))
    unmet = _worst_misses([*whole["expect"], *checks])
    recoveries = [
        event["recovery_s"] for event in run["events"][first_event : first_event + len(failures.events)]
    ]
    return {
        "ok": not unmet,
        "error": None,
        "missed": list(unmet),
        "missed_values": list(unmet.values()),
        "at_s": max(worst.begins_at, worst.span[0] if worst.span else 0) / SECOND,
        **_figures([summary for _, summary in judged]),
        "whole_run": _figures([whole]) | {"digest": whole["digest"]} if others or whole is not run else None,
        "pairs_cut": max(summary["pairs_cut"] for _, summary in summaries),
        "unrouted_bps": max(summary["unrouted_bps"] for _, summary in summaries),
        "recovery_s": longest(recoveries),
        "lost_bytes": run.get("lost_bytes"),
        "losses": run.get("losses"),
        **{key: part for key, part in sorted(run.items()) if key in KEPT},
    }


def _stretches(runs: list[tuple[Failures, Outcome]]) -> list[tuple[Failures, Summary]]:
    """A case's runs after its first. One in which no packet ended says nothing."""
    return [
        (failures, one.summary)
        for failures, one in runs[1:]
        if one.summary and one.summary["loss"] is not None
    ]


def _figures(runs: list[Summary]) -> dict[str, Any]:
    """Each from the run in which it is worst."""

    def most(values: Iterable[float | None]) -> float | None:
        return max((value for value in values if value is not None), default=None)

    def fared(holders: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if all("loss" in one for one in holders):
            found["loss"] = most(one["loss"] for one in holders)
        found["delay_ms"] = most(one["delay_ms"]["mean"] for one in holders)
        if has_acks(holders):
            found["without_acks"] = fared(list(map(without_acks, holders)))
        return found

    return {
        **fared(runs),
        "utilisation": max((run["utilisation"] for run in runs), key=lambda link: link["max"] or 0),
        "peak_utilisation": max((run["peak_utilisation"] for run in runs), key=lambda link: link["max"] or 0),
        "sla_broken": most(run["sla_broken"] for run in runs),
        "classes": {name: fared([run["classes"][name] for run in runs]) for name in runs[0]["classes"]},
    }


def _harm(run: Summary) -> tuple[float, ...]:
    """Rounded, so that chance seldom decides."""
    loss, utilisation = run["loss"] or 0, run["utilisation"]["max"] or 0
    return len(missed(_of_a_stretch(run))), round(loss, 2), run["sla_broken"] or 0, round(utilisation, 2)


def _worst_misses(checks: list[ExpectationResult]) -> dict[str, float | None]:
    """Each expectation that is missed, with the value that is furthest from meeting it."""
    values = defaultdict(list)
    for check in checks:
        for words in missed([check]):
            values[words, check["condition"].startswith(">")].append(check["actual"])
    return {
        words: (min if is_floor else max)((one for one in found if one is not None), default=None)
        for (words, is_floor), found in values.items()
    }


def _of_a_stretch(run: Summary) -> list[ExpectationResult]:
    return [check for check in run["expect"] if subject_of(check["figure"]) in _OF_A_STRETCH]
