"""What the plan has in store: changes to the network and the traffic, and the times to look at them."""

from collections import deque

from emulator.network.units import NEVER
from emulator.scenario.faults.changes import Change
from emulator.scenario.faults.state import in_time_order
from emulator.scenario.plan import Plan


class Agenda:
    """From `start` on. A turning point is a change to the traffic, or to whether packets count."""

    def __init__(self, plan: Plan, start: int) -> None:
        self._end = plan.scenario.duration
        self._changes = deque(timed for timed in in_time_order(plan.incidents) if timed[0] >= start)
        times = {at for demand in plan.demands for at in demand.change_times}
        self.traffic_changes_at = {at for at in times if at < self._end}
        # What a study judges is no part of the scenario, so these leave it out.
        self.own_turning_points = times | {0, plan.scenario.warmup}
        times = self.own_turning_points | {plan.judged_from}
        self._turning_points = deque(sorted(at for at in times if at >= start))
        # Flows' routes are noted just before an incident's first change. A flap also gets a look before its
        # second, to show the route while the link is down.
        self.looks_at = {at for one in plan.incidents for at, _ in one.changes[:2]}

    @property
    def next_change(self) -> int:
        return self._changes[0][0] if self._changes else NEVER

    @property
    def next_at(self) -> int:
        """The next change or turning point, or the end."""
        return min(self._end, self.next_change, self._turning_points[0] if self._turning_points else NEVER)

    def take_changes(self, now: int) -> list[tuple[int, Change]]:
        """Each with its incident."""
        due = []
        while self.next_change == now:
            due.append(self._changes.popleft()[1:])
        return due

    def take_turning_point(self, now: int) -> bool:
        is_due = bool(self._turning_points) and self._turning_points[0] == now
        if is_due:
            self._turning_points.popleft()
        return is_due
