"""What counts as a find, and how long a run must be to tell. Times are in ns."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from emulator.engine.measures.summary_types import Summary
from emulator.errors import Caveat, InputError
from emulator.network.reachability import node_set
from emulator.network.units import MS, SECOND, time_text
from emulator.scenario.amend import with_duration
from emulator.scenario.expect import ExpectationResult
from emulator.scenario.faults.state import FaultState, in_time_order
from emulator.scenario.plan import Plan
from emulator.studies.search.sequences import FaultSequence, change_times
from emulator.studies.search.space import Window
from emulator.studies.search.trials import FaultTrial

# A timer that starts a little after a change must also be outlasted.
_GAPS_IN_TIMERS = 1.5
# So that packets are under way.
_LEAD = 100 * MS
_MOST_GAPS = 8
_SECOND_LOOK, _LEAST_SECOND_LOOK = 10, 10 * SECOND
# RIP's timeout, and the update that follows it. A longer timer is for housekeeping.
_LAST_LOOK = 220 * SECOND
# What a dead node's own traffic can miss only through a fault of the routing.
_OF_ROUTING = ("hops.", "dropped.max_hops", "recovery_s", "routes_", "route_changes", "pairs_", "control.")
_LOOPS, _SETTLES, _WORKS = "dropped.max_hops", "route_changes", "pairs_broken"
_AT_THE_END = (_WORKS, "routes_optimal")
_BLACK_HOLES = ("dropped.no_route", "dropped.link_down")


class CrossCheck(NamedTuple):
    """A miss stands only if this trial misses the same figure too or, as the case may be, does not."""

    trial: FaultTrial
    must_miss: bool


class Judge(ABC):
    """`timer` is the longest that the routers take over one thing. `start` is when the user wants faults."""

    window: Window
    # Of the scenario, in some runs.
    leaves_out = "a crashed node's traffic, which is left out"

    def __init__(self, plan: Plan, timer: int, start: int | None) -> None:
        self.plan, self._timer, self._start = plan, timer, start
        # How long the routers are given after a change.
        self.patience = round(_GAPS_IN_TIMERS * timer)
        self.notes: list[str] = []

    @abstractmethod
    def trial(self, faults: FaultSequence) -> FaultTrial: ...

    def second_look(self, trial: FaultTrial, missed: Collection[str], summary: Summary) -> FaultTrial | None:
        """A run that must miss too, if these figures of that one are not proof enough."""
        return None

    def cross_check(self, trial: FaultTrial) -> CrossCheck | None:
        """For a trial that has missed, and that differs from the scenario by more than its faults."""
        return None

    def last_look(self, trial: FaultTrial, missed: Collection[str]) -> FaultTrial | None:
        """A run that shows whether the routers would have mended a find, had they been given still longer."""
        return None

    def with_timer(self, timer: int) -> "Judge":
        """For routers that a last look has shown to need so long."""
        return self

    def blind_spots(self, unharmed: Summary) -> list[str]:
        """What a run with no fault shows that it cannot judge."""
        return []

    def _window(self, last_start: int, end: int) -> Window:
        start = self._start
        if start is None:
            warmup = self.plan.scenario.warmup
            ends = (end, *(demand.stop for demand in self.plan.demands if demand.stop > warmup))
            start = warmup + min(_LEAD, max(min(ends) - warmup, 0) // 4)
        else:
            last_start = start + self._timer
        if start + MS > end:
            cause = f"no fault fits between {time_text(start)} and the end of the run; make it longer"
            raise InputError(cause, "duration")
        first, gap = -(-start // MS), min(self.patience, end - start)
        return Window(first, max(min(last_start, end) // MS, first), end // MS, max(round(gap / MS), 1))


class Expectations(Judge):
    """The scenario's own, over its own length."""

    def __init__(self, plan: Plan, timer: int, start: int | None, waits_for_repairs: bool) -> None:
        super().__init__(plan, timer, start)
        self._waits_for_repairs, self._own_end = waits_for_repairs, _last_change(plan)
        if waits_for_repairs:
            self.leaves_out = "the time before the repairs, which is not judged"
        if waits_for_repairs and plan.incidents:
            self.notes.append(
                Caveat("the scenario's own events are waited out too, so their harm is not judged")
            )
        if start is not None and start < plan.scenario.warmup:
            self.notes.append(
                Caveat("the faults begin in the warm-up, and no packet of the warm-up is counted")
            )
        self.window = self._window(plan.scenario.duration, plan.scenario.duration - MS)
        if self.window.longest_gap * MS < timer:
            gap = f"{self.window.longest_gap:,} ms"
            self.notes.append(
                f"so short a run leaves gaps of only {gap}, which the routers' timers may outlast"
            )

    def trial(self, faults: FaultSequence) -> FaultTrial:
        duration, warmup = self.plan.scenario.duration, self.plan.scenario.warmup
        if not self._waits_for_repairs:
            is_of_routing = all(one.figure.startswith(_OF_ROUTING) for one in self.plan.expectations)
            return FaultTrial(faults, duration, warmup, spares_crashed=not is_of_routing)
        if faults or self.plan.incidents:
            stretch = min(_rounded_up(self._timer), duration - warmup)
            warmup = max(_rounded_up(self._calm_from(faults) + self.patience), warmup)
            duration = max(duration, warmup + stretch)
        return FaultTrial(faults, duration, warmup, judges_last_recovery=True)

    def second_look(self, trial: FaultTrial, missed: Collection[str], summary: Summary) -> FaultTrial | None:
        """Without the misses that are the search's own doing. If the run ended too soon, a longer one."""
        if not trial.faults and trial.warmup == self.plan.scenario.warmup:
            return None
        calm_from, misses = self._calm_from(trial.faults), [one for one in summary["expect"] if not one["ok"]]
        empty = [one["figure"] for one in misses if self._is_emptied(one, trial, summary)]
        early = {
            one["figure"]: end for one in misses if (end := calm_from + self._needs(one)) > trial.duration
        }
        if early and all(one["figure"] in (*empty, *early) for one in misses):
            # Any other figure would mean something else over a longer run.
            others = [one["figure"] for one in summary["expect"] if one["figure"] not in early]
            duration = _rounded_up(max(early.values()))
            return replace(trial, duration=duration, unjudged=(*trial.unjudged, *others))
        return replace(trial, unjudged=(*trial.unjudged, *empty, *early)) if empty or early else None

    def cross_check(self, trial: FaultTrial) -> CrossCheck | None:
        scenario = self.plan.scenario
        if trial.spares_crashed and trial.crashed:
            # Less traffic can change the routes.
            return CrossCheck(replace(trial, spares_crashed=False), must_miss=True)
        if trial.warmup == scenario.warmup:
            return None
        # A later stretch can have other traffic, and so miss by itself.
        if trial.faults:
            return CrossCheck(replace(trial, faults=(), unjudged=()), must_miss=False)
        return CrossCheck(FaultTrial((), scenario.duration, scenario.warmup), must_miss=True)

    def _calm_from(self, faults: FaultSequence) -> int:
        return max([self._own_end, *(at * MS for at in change_times(faults))])

    def _needs(self, miss: ExpectationResult) -> int:
        """How long after the last change a run must go on, for this to be a miss."""
        if miss["figure"].endswith("recovery_s") and miss["actual"] is None:
            bounds = (one.bound for one in self.plan.expectations if one.figure.endswith("recovery_s"))
            return max(round(max(bounds) * SECOND) + MS, self.patience)
        return self.patience if miss["figure"] in _AT_THE_END else 0

    def _is_emptied(self, miss: ExpectationResult, trial: FaultTrial, summary: Summary) -> bool:
        """Whether it has no value only because its traffic is gone, or cannot arrive."""
        figure = miss["figure"]
        if miss["actual"] is not None or figure.endswith("recovery_s"):
            return False
        keeps_crashed = trial.crashed and not (trial.spares_crashed or self._waits_for_repairs)
        return bool(keeps_crashed) or figure == "routes_optimal" or not _traffic_of(figure, summary)


def _traffic_of(figure: str, summary: Summary) -> int:
    """The packets or transfers that it is about."""
    parts = figure.split(".")
    scope: Mapping[str, Any] = summary
    if parts[0] in ("flows", "classes"):
        scope = summary["flows"][int(parts[1])] if parts[0] == "flows" else summary["classes"][parts[1]]
    count: int = scope["tcp"]["transfers"] if "tcp" in parts and "tcp" in scope else scope["sent"]
    return count


class LastingHarm(Judge):
    """Loops, black holes and moving routes, in a stretch that begins once the routers have had their time."""

    def __init__(self, plan: Plan, timer: int, start: int | None, may_partition: bool) -> None:
        super().__init__(plan, timer, start)
        if plan.topology.schedule.moves:
            raise InputError("where links move, routes never settle, so the search needs an `expect`")
        self._may_partition = may_partition
        self._long_wait = max(_SECOND_LOOK * self.patience, _LEAST_SECOND_LOOK)
        span = _MOST_GAPS * self.patience
        # An event whose `for` lies past the scenario's end may come to pass in a longer run.
        room = (start or 0) + _LEAD + span + self._long_wait + 3 * timer
        self._own_end = _last_change(with_duration(plan, plan.scenario.duration + room))
        longest = with_duration(plan, max(self._own_end, plan.scenario.duration) + 2 * room)
        if _last_change(longest) > self._own_end:
            raise InputError(
                "the scenario's own faults go on for as long as it runs, so no harm can be said to last; "
                "give them an end, or give the search an `expect`",
                "events",
            )
        last_start = max(self._own_end, plan.scenario.warmup + _LEAD, start or 0) + timer
        self.window = self._window(last_start, last_start + span)
        everyone = node_set(plan.topology.endpoints)
        reached = FaultState.at(self._own_end, plan.topology, longest.incidents).reachable()
        self._ends_whole = all(nodes & everyone == everyone for nodes in reached)

    def trial(self, faults: FaultSequence) -> FaultTrial:
        return self._after(faults, self.patience, self._timer)

    def second_look(self, trial: FaultTrial, missed: Collection[str], summary: Summary) -> FaultTrial | None:
        """Routers may only be slow, and routes that follow the load may well move for ever."""
        later = self._after(trial.faults, self._long_wait, 2 * self._timer)
        if set(missed) == {_SETTLES} and trial.has_traffic:
            return replace(later, has_traffic=False)
        return later if trial.duration < later.duration else None

    def last_look(self, trial: FaultTrial, missed: Collection[str]) -> FaultTrial | None:
        """A router that reads the clock at each tick has timers that nobody can see."""
        if _WORKS not in missed or self._long_wait >= _LAST_LOOK:
            return None
        return replace(self._after(trial.faults, _LAST_LOOK, _LEAD), gates=(), has_traffic=False)

    def with_timer(self, timer: int) -> Judge:
        return type(self)(self.plan, timer, self._start, self._may_partition)

    def blind_spots(self, unharmed: Summary) -> list[str]:
        if unharmed["sent"]:
            return []
        idle = "no packet is sent once the faults are over"
        if self.plan.router.kind.learns_from_packets:
            raise InputError(f"{idle}, and a router that learns from packets is judged by them", "traffic")
        return [f"{idle}, so only the routers' next hops are judged"]

    def figures(self, faults: FaultSequence) -> list[str]:
        """Each must be 0. A router that learns from packets knows nothing of a pair that has none."""
        of_routes = [] if self.plan.router.kind.learns_from_packets else [_WORKS, _SETTLES]
        lasting = [fault for fault in faults if fault.lasts is None and fault.verb != "drain"]
        all_can_arrive = self._ends_whole and not any(one.crashes or self._may_partition for one in lasting)
        return [*of_routes, _LOOPS, *_BLACK_HOLES * all_can_arrive]

    def gates(self, faults: FaultSequence) -> list[tuple[str, str]]:
        return [(figure, "== 0") for figure in self.figures(faults)]

    def _after(self, faults: FaultSequence, wait: int, stretch: int) -> FaultTrial:
        last = max([self._own_end, self.window.start * MS, *(at * MS for at in change_times(faults))])
        warmup = _rounded_up(last + wait)
        return FaultTrial(faults, warmup + _rounded_up(stretch), warmup, tuple(self.gates(faults)))


def _rounded_up(time: int) -> int:
    return -(-time // _LEAD) * _LEAD


def _last_change(plan: Plan) -> int:
    return max((at for at, _, _ in in_time_order(plan.incidents)), default=0)
